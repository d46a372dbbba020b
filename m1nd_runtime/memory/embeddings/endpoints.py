"""A model behind an HTTP address: Ollama's own API, or an OpenAI-compatible one such as `…/v1`."""

import math
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

if TYPE_CHECKING:
    import httpx

BRIEF_WAIT = 10.0
"""A request waits this many seconds for a busy server while someone waits for an answer."""
LONG_WAIT = 300.0
"""A command whose whole job needs the server waits this many seconds."""
_MAY_BE_THE_INPUT = (400, 413, 422, 500)
"""llama.cpp answers 500 to a long text, DashScope 400 to a large batch, and others 413 or 422."""
_MOST_TRIES = 8


class EndpointFailed(Exception):
    """The message quotes neither the address nor the answer, since either may hold a key."""


class InputRefused(EndpointFailed):
    """The server works, but not for this request. A smaller one may pass."""


@dataclass(frozen=True)
class Api:
    """One kind of request, and the variables with which the user sets it up."""

    ollama_path: str
    openai_path: str
    url_variable: str
    key_variable: str
    timeout_seconds: float
    smallest_request: Mapping[str, object]
    """A server that refuses this too is at fault itself."""


class Endpoint:
    def __init__(self, api: Api, model: str, url: str) -> None:
        """`url` is the whole address, or its start: a bare host or `…/api` means Ollama."""
        address, mark, query = url.partition("?")
        address = address.rstrip("/")
        path = address.partition("://")[2].partition("/")[2]
        self._is_azure = "api-version=" in query
        if address.endswith((api.ollama_path, api.openai_path)):
            ending = ""
        elif self._is_azure and path in ("", "openai"):
            address = address.removesuffix("/openai") if path else address
            ending = f"/openai/deployments/{quote(model, safe='', errors='replace')}{api.openai_path}"
        elif path.rpartition("/")[2] == "api" and not self._is_azure:
            ending = api.ollama_path.removeprefix("/api")
        else:
            ending = api.openai_path if path else api.ollama_path
        self.is_ollama = (address + ending).endswith(api.ollama_path)
        self._api, self._model, self._url = api, model, address + ending + mark + query
        self._busy_until = 0.0

    def ask(self, request: Mapping[str, object], wait: float) -> Any:
        """Give the answer's JSON. Raises ValueError if it is not JSON."""
        reply = self._post(request, wait)
        if reply.is_success:
            return reply.json()
        is_the_input = (
            reply.status_code in _MAY_BE_THE_INPUT and self._post(self._api.smallest_request, wait).is_success
        )
        raise (InputRefused if is_the_input else EndpointFailed)(
            f"{self._api.url_variable} answered {reply.status_code} for the model {self._model!r}"
        )

    def _post(self, request: Mapping[str, object], wait: float) -> "httpx.Response":
        """A busy server is not asked before the time that it names, by this call or a later one."""
        import httpx

        name = self._api.url_variable
        for tries in range(_MOST_TRIES):
            pause = max(0, self._busy_until - time.monotonic())
            if pause > wait:
                raise EndpointFailed(f"{name} is busy, and asks for a wait of {math.ceil(pause)} s")
            time.sleep(pause)
            wait -= pause
            try:
                reply = self._client.post(self._url, json={"model": self._model, **request})
            except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
                raise EndpointFailed(f"{name} cannot be reached ({type(error).__name__})") from None
            asked = None if reply.is_success else _retry_after(reply.headers)
            if asked is None and reply.status_code != httpx.codes.TOO_MANY_REQUESTS:
                break
            self._busy_until = time.monotonic() + (2**tries if asked is None else asked)
        return reply

    @cached_property
    def _client(self) -> "httpx.Client":
        import httpx

        key = os.environ.get(self._api.key_variable, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise EndpointFailed(f"{self._api.key_variable} holds a character that is not printable ASCII")
        # Azure takes a key in a header of its own, and only an Entra token, which is a JWT, as a bearer.
        is_azure_key = self._is_azure and not key.startswith("eyJ")
        headers = {"api-key": key} if is_azure_key else {"Authorization": f"Bearer {key}"}
        # A proxy from the environment cannot reach this machine's own ports.
        is_local = httpx.URL(self._url).host in ("localhost", "127.0.0.1", "::1")
        return httpx.Client(
            headers=headers if key else {},
            timeout=httpx.Timeout(self._api.timeout_seconds, connect=5),
            trust_env=not is_local,
        )


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """Give the wait in seconds. The header holds a number of them, or a date."""
    from email.utils import parsedate_to_datetime

    given = headers.get("Retry-After", "")
    with suppress(ValueError):
        return seconds if math.isfinite(seconds := float(given)) else None
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(given).timestamp() - time.time()
    return None
