"""Who may talk to the owner. Every user of the machine can reach 127.0.0.1, and so can any web page."""

import hmac
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from m1nd_runtime.serve.http.routes import json_response
from m1nd_runtime.serve.keys import UNLOCK_PATH
from m1nd_runtime.serve.socket_users import is_loopback, is_own_client

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
    " base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_PROTECTIONS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, *, key: str, admits_own_user: bool, is_local: bool) -> None:
        """A key that the user chose is asked of everybody, since a proxy of their own may stand in front."""
        self._app = app
        self._key = key
        self._admits_own_user = admits_own_user
        self._is_local = is_local

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _PROTECTIONS.items():
                    headers.setdefault(name, value)
            await send(message)

        if not (refusal := self._refusal(scope)):
            await self._app(scope, receive, protected)
            return
        status, code, message = refusal
        response = json_response({"error": message, "code": code}, status)
        if status == 401:
            response.headers["WWW-Authenticate"] = "Bearer"
        await response(scope, receive, protected)

    def _refusal(self, scope: Scope) -> tuple[int, str, str] | None:
        headers, path = Headers(scope=scope), scope["path"]
        host = headers.get("host", "").lower()
        try:
            name = None if "@" in host else urlsplit(f"//{host}").hostname
        except ValueError:
            name = None
        # On another address the machine's names are unknown, and the key does this check's job.
        if self._is_local and not is_loopback(name):
            return (
                403,
                "forbidden_host",
                "This owner answers only to 127.0.0.1 and localhost. Use one of those.",
            )
        origin = headers.get("origin")
        is_foreign = origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}")
        # An image or a script tag sends no Origin. Another port of this machine counts as the same site.
        is_from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if is_foreign or (is_from_elsewhere and path not in ("/", UNLOCK_PATH)):
            return 403, "forbidden_origin", "Pages from another origin may not call this owner."
        # The dashboard's own files hold nothing of the project, and its page is what asks for the key.
        is_public = path == "/" or path.startswith("/static/")
        if is_public or self._has_key(headers) or self._is_own_user(scope):
            return None
        key = "key, from the file that it named when it started," if self._admits_own_user else "M1ND_API_KEY"
        return 401, "unauthorized", f"Send the owner's {key} as `Authorization: Bearer KEY`."

    def _is_own_user(self, scope: Scope) -> bool:
        client, server = scope.get("client"), scope.get("server")
        return bool(self._admits_own_user and client and server and is_own_client(client, server))

    def _has_key(self, headers: Headers) -> bool:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        given = token.strip() if scheme.lower() == "bearer" else headers.get("x-api-key", "")
        return hmac.compare_digest(given.encode(), self._key.encode())
