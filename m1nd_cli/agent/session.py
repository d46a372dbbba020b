"""One `m1nd agent` command's use of its runtime: the calls it makes and the commands it suggests."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from m1nd_cli.shell import command_line
from m1nd_runtime import __version__
from m1nd_runtime.diagnostics.trust import Trust, check_trust
from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.tools import Reply, dispatch, find_tool
from m1nd_runtime.wire import to_json
from m1nd_runtime.workspace.binding import real_path

if TYPE_CHECKING:
    from m1nd_runtime.memory.search.surfaced import SurfacedMemory

T = TypeVar("T")


@dataclass(frozen=True)
class CallRecord:
    tool: str
    isError: bool  # noqa: N815 (the contract's spelling)
    candidate_count: int
    proof_state: str | None


@dataclass
class AgentSession:
    call: Call
    runtime_dir: str | None
    binary: str | None = None
    is_shared: bool = False
    version: str | None = __version__
    """Of the m1nd that runs the tools; unknown of another process until it has been asked."""
    runtime_root: Path | None = None
    trust: Trust | None = None
    calls: list[CallRecord] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    @property
    def root(self) -> Path:
        return self.call.workspace.root

    def trusting(self, steps: Callable[[Trust], T], *, may_build: bool) -> T:
        """Establish trust, then run `steps` on that same view of the files."""
        self.trust = trust = check_trust(self.call, may_build=may_build)
        self.notices += self.call.take_notices()
        self.runtime_root = self.call.runtime.index.folder if trust.graph_state else None
        return steps(trust)

    def wants_a_map(self, query: str) -> bool:
        from m1nd_runtime.answers.audit import wants_a_map

        return wants_a_map(self.call.snapshot, query)

    def memories(self, task: str, paths: list[str]) -> list["SurfacedMemory"]:
        from m1nd_runtime.memory.search.surfacing import memories_for

        found = memories_for(self.call, task=task, paths=paths, limit=5, briefing=True)
        self.notices += self.call.take_notices()
        return found

    def run(self, tool: str, arguments: dict[str, object]) -> Reply:
        return dispatch(self.call, tool, arguments)

    def ask(self, tool: str, **arguments: object) -> Reply:
        reply = self.run(tool, arguments)
        rows = find_tool(tool).rows
        count = len(getattr(reply.result, rows, ())) if rows else 1
        self.calls.append(CallRecord(tool, False, count, reply.proof_state))
        return reply

    def command(self, *words: str) -> str:
        """A command about this repository. `words` are its name and then its own flags."""
        names = next((count for count, word in enumerate(words) if word.startswith("--")), len(words))
        folder = self.runtime_dir and real_path(os.path.expanduser(self.runtime_dir))
        state = ("--runtime-dir", str(folder)) if folder else ()
        engine = [*(("--binary", self.binary) if self.binary else ()), *["--shared-runtime"] * self.is_shared]
        place = ["--repo", str(self.root), *(engine if words[0] == "agent" else ())]
        return command_line(*words[:names], *place, *words[names:], *state, "--json")

    def tool_command(self, tool: str, **arguments: object) -> str:
        return self.command("call", tool, to_json(arguments))


def open_session(call: Call, runtime_dir: str | None, binary: str | None, *, is_shared: bool) -> AgentSession:
    if binary and is_shared:
        raise InvalidInput("--binary and --shared-runtime each say who runs the tools.", "Give only one.")
    if not (binary or is_shared):
        return AgentSession(call, runtime_dir)
    from m1nd_cli.agent.remote import RemoteSession
    from m1nd_runtime.serve.client import find_executable

    return RemoteSession(call, runtime_dir, binary and find_executable(binary), is_shared, version=None)
