"""/api/v1: the project's memory over REST. `views.py` lists the routes."""

import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.serve.backend import Answer, Peer, failure, sendable
from m1nd_runtime.serve.http.bodies import body_of, object_in, respond
from m1nd_runtime.serve.http.openapi import document
from m1nd_runtime.serve.http.rate import RateLimit
from m1nd_runtime.serve.http.routes import json_response
from m1nd_runtime.serve.http.views import AGENT_HEADER, NAMESPACE_HEADERS, PREFIX, VIEWS, RestRoute
from m1nd_runtime.serve.service import Service
from m1nd_runtime.tools import Reply, Tool
from m1nd_runtime.version import __version__

if TYPE_CHECKING:
    from m1nd_runtime.runtime.call import Call

Handler = Callable[[Request], Awaitable[Response]]


def routes(service: Service) -> list[BaseRoute]:
    peer, limit = Peer("rest", "http"), RateLimit(service.settings.requests_per_minute)

    async def openapi(request: Request) -> Response:
        return json_response(document(needs_key=bool(service.settings.api_key)))

    handlers: dict[str, dict[str, Handler]] = {
        "/openapi.json": {"GET": openapi},
        "/health": {"GET": partial(_health, service)},
        "/export": {"GET": partial(_export, service)},
        "/import": {"POST": partial(_import, service)},
    }
    for view in VIEWS:
        handlers.setdefault(view.path, {})[view.method] = partial(_call, service, peer, view)
    return [
        Route(PREFIX + path, _limited(limit, each), methods=list(each)) for path, each in handlers.items()
    ]


def _limited(limit: RateLimit, handlers: dict[str, Handler]) -> Handler:
    async def handle(request: Request) -> Response:
        if wait := limit.wait_for(request.client.host if request.client else ""):
            error = InvalidInput(
                f"This address has made {limit.per_minute} requests within a minute.",
                f"Wait {wait} s, or start the owner with a higher M1ND_RATE_LIMIT.",
            )
            response = respond(failure(error, "rate_limited"))
            response.headers["Retry-After"] = str(wait)
            return response
        return await handlers["GET" if request.method == "HEAD" else request.method](request)

    return handle


async def _call(service: Service, peer: Peer, view: RestRoute, request: Request) -> Response:
    tool, query = view.tool, request.query_params
    given: dict[str, Any] = {
        name: values[0] if len(values := query.getlist(name)) == 1 else values for name in query
    }
    given |= await object_in(request) if view.has_body else {}
    from_headers = {"agent_id": _header(request, AGENT_HEADER)}
    if "namespace" in tool.parameters:
        from_headers["namespace"] = _header(request, *NAMESPACE_HEADERS)
    arguments = given | {name: given.get(name) or value for name, value in from_headers.items()}
    arguments |= {**request.path_params, **view.fixed}
    answer = await service.call(peer, tool.name, arguments)
    if answer.error_code == "invalid_input" and (name := _field_at_fault(tool, arguments)):
        answer = _with_field(answer, name)
    reply = json.loads(answer.text) if view.creates else {}
    if reply.get("action") != "added":
        return respond(answer)
    response = respond(answer, 201)
    response.headers["Location"] = f"{PREFIX}{view.path}/{reply['id']}"
    return response


def _header(request: Request, *names: str) -> str | None:
    """Starlette reads a header as Latin-1, but curl sends UTF-8."""
    value = next(filter(None, map(request.headers.get, names)), "")
    try:
        return value.encode("latin-1").decode() or None
    except UnicodeError:
        return value


def _field_at_fault(tool: Tool, arguments: Mapping[str, object]) -> str | None:
    """The fields are tried in the tool's own order, to find the one that its message is about."""
    required = {name: tool.example[name] for name, each in tool.parameters.items() if each.is_required}
    for name, value in arguments.items():
        try:
            tool.accept(required | ({} if value is None else {name: value}))
        except InvalidInput:
            return name[:200]
    return next((name for name in required if arguments.get(name) is None), None)


def _with_field(answer: Answer, name: str) -> Answer:
    return replace(answer, text=sendable(json.dumps(json.loads(answer.text) | {"field": name})))


async def _health(service: Service, request: Request) -> Response:
    def read_health(call: "Call") -> dict[str, object]:
        from m1nd_runtime.memory.banks import open_bank
        from m1nd_runtime.memory.storage.store import ONLY_ACTIVE

        with open_bank(call) as bank:
            memories = bank.store.count(ONLY_ACTIVE)
        return {
            "status": "ok",
            "version": __version__,
            "memories": memories,
            "read_only": call.runtime.read_only,
        }

    return respond(await service.view(read_health))


async def _export(service: Service, request: Request) -> Response:
    from m1nd_runtime.memory.transfer.request_bodies import exported

    headers = {"Content-Disposition": 'attachment; filename="memory.jsonl"'}
    return Response(sendable(await service.run(exported)), 200, headers, "application/x-ndjson")


async def _import(service: Service, request: Request) -> Response:
    from m1nd_runtime.memory.transfer.request_bodies import imported

    data, author = await body_of(request), (_header(request, AGENT_HEADER) or "default")[:200]
    for name, value in request.query_params.multi_items():
        if name != "dry_run" or value.lower() not in ("true", "false"):
            error = InvalidInput("An import takes only dry_run=true or false.", "Nothing was imported.")
            return respond(_with_field(failure(error), name[:200]))
    dry_run = request.query_params.get("dry_run", "").lower() == "true"

    def run_import(call: "Call") -> Reply:
        return Reply(imported(call, data, author, dry_run=dry_run), notices=call.take_notices() or None)

    return respond(await service.view(run_import))
