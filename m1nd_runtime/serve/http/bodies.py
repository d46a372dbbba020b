"""Reading a request's body, and turning an answer into a response."""

import json
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.serve.backend import Answer
from m1nd_runtime.serve.settings import MAX_MESSAGE_BYTES

_STATUSES = {
    "not_found": 404,
    "too_large": 413,
    "rate_limited": 429,
    "internal_error": 500,
    "unavailable": 503,
}


class BodyTooLarge(InvalidInput):
    pass


async def body_of(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_MESSAGE_BYTES:
            raise BodyTooLarge(
                f"The body is over the limit of {MAX_MESSAGE_BYTES // 2**20} MiB.", "Send less."
            )
    return bytes(body)


async def object_in(request: Request) -> dict[str, Any]:
    body = await body_of(request)
    try:
        # Given bytes, `json` also reads a byte order mark and UTF-16, as PowerShell writes them.
        given = json.loads(body) if body.strip() else {}
    except (ValueError, RecursionError) as error:
        why = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise InvalidInput(f"The body is not JSON ({why}).", "Send one object, in UTF-8.") from None
    if not isinstance(given, dict):
        raise InvalidInput("The body is not a JSON object.", "Send the arguments as one.")
    return given


def respond(answer: Answer, status: int = 200) -> Response:
    if answer.is_indexing:
        return Response(answer.text, 503, {"Retry-After": "2"}, "application/json")
    if answer.error_code:
        status = _STATUSES.get(answer.error_code, 400)
    return Response(answer.text, status, media_type="application/json")
