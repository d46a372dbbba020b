"""What a transport needs from whatever runs the tools: this process, or the owner behind a bridge."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from m1nd_runtime.errors import InvalidInput, M1ndError, NotFound, RefusedRoot, WrongWorkspace
from m1nd_runtime.index.report import Progress
from m1nd_runtime.wire import to_json
from m1nd_runtime.workspace.discovery import WorkspaceChoice

OnProgress = Callable[[Progress], Awaitable[None]]

# What a bridge tells its owner with each call.
SESSION_HEADER = "m1nd-session"
ROOT_HEADER = "m1nd-workspace"
GUESS_HEADER = "m1nd-workspace-is-guess"

ERROR_CODES: dict[type[M1ndError], str] = {
    InvalidInput: "invalid_input",
    NotFound: "not_found",
    RefusedRoot: "needs_ingest",
    WrongWorkspace: "wrong_workspace_binding",
}


@dataclass
class Peer:
    """One client, for as long as it stays connected."""

    id: str
    transport: str
    binding: WorkspaceChoice | None = None
    """Where it works, if it has said so."""
    is_bridge: bool = False
    name: str | None = None
    """What the client calls itself, such as its host's name."""
    is_dashboard: bool = False
    """The calls of a person at the dashboard do not count as an agent's activity."""
    shown: dict[str, dict[str, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Answer:
    text: str
    """A JSON object."""
    error_code: str | None = None
    is_indexing: bool = False


class Backend(Protocol):
    async def list_tools(self) -> list[dict[str, Any]]: ...

    async def call(
        self, peer: Peer, name: str, arguments: Mapping[str, object], on_progress: OnProgress | None = None
    ) -> Answer: ...


def failure(error: M1ndError, code: str | None = None) -> Answer:
    code = code or next(
        (code for kind, code in ERROR_CODES.items() if isinstance(error, kind)), "unavailable"
    )
    return Answer(sendable(to_json({"error": str(error), "code": code})), code)


def sendable(text: str) -> str:
    """A path that is not UTF-8 holds lone surrogates, which no transport can carry."""
    return text if text.isascii() else text.encode(errors="replace").decode()
