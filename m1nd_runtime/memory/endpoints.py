"""A model behind an HTTP address: Ollama's own API, or an OpenAI-compatible one such as `…/v1`."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import httpx


class EndpointFailed(Exception):
    """It quotes neither the address nor the answer, since either may hold a key."""


@dataclass(frozen=True)
class Api:
    """One kind of request, and the variables with which the user sets it up."""

    ollama_path: str
    openai_path: str
    url_variable: str
    key_variable: str
    timeout_seconds: float


class Endpoint:
    def __init__(self, api: Api, model: str, url: str) -> None:
        """`url` is the whole address, or its start: a bare host means Ollama."""
        url = url.rstrip("/")
        if not url.endswith((api.ollama_path, api.openai_path)):
            url += api.openai_path if "/" in url.partition("://")[2] else api.ollama_path
        self.is_ollama = url.endswith(api.ollama_path)
        self._api, self._model, self._url = api, model, url

    def ask(self, request: dict[str, object]) -> Any:
        """The answer's JSON. Raises ValueError if it is not JSON."""
        import httpx

        name = self._api.url_variable
        try:
            reply = self._client.post(self._url, json={"model": self._model, **request})
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise EndpointFailed(f"{name} cannot be reached ({type(error).__name__})") from None
        if reply.status_code != httpx.codes.OK:
            raise EndpointFailed(f"{name} answered {reply.status_code} for the model {self._model!r}")
        return reply.json()

    @cached_property
    def _client(self) -> "httpx.Client":
        import httpx

        key = os.environ.get(self._api.key_variable, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise EndpointFailed(f"{self._api.key_variable} holds a character that is not printable ASCII")
        # A proxy from the environment cannot reach this machine's own ports.
        is_local = httpx.URL(self._url).host in ("localhost", "127.0.0.1", "::1")
        return httpx.Client(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(self._api.timeout_seconds, connect=5),
            trust_env=not is_local,
        )
