"""One `m1nd agent` command's use of its runtime: the calls it makes and the commands it suggests."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from m1nd_cli.shell import command_line
from m1nd_runtime import __version__
from m1nd_runtime.diagnostics.trust import Trust, check_trust
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.tools import Reply, dispatch, find_tool
from m1nd_runtime.wire import to_json
from m1nd_runtime.workspace.binding import real_path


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
    """The version of the m1nd that runs the tools. Another process's is None until it has been asked."""
    runtime_root: Path | None = None
    trust: Trust | None = None
    calls: list[CallRecord] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    @property
    def root(self) -> Path:
        return self.call.workspace.root

    def check_trust(self, *, may_build: bool) -> Trust:
        """Find out whether there is an index to answer from. The tools then see the same files."""
        self.trust = trust = check_trust(self.call, may_build=may_build)
        self.notices += self.call.take_notices()
        self.runtime_root = self.call.runtime.index.folder if trust.graph_state else None
        return trust

    def close(self) -> None:
        """Release the connection to another process, if the session has one."""

    def run(self, tool: str, arguments: dict[str, object]) -> Reply:
        return dispatch(self.call, tool, arguments)

    def ask(self, tool: str, **arguments: object) -> Reply:
        """Run a tool and record the call. Its notices move to the envelope."""
        reply = self.run(tool, arguments)
        rows = find_tool(tool).rows
        count = len(getattr(reply.result, rows, ())) if rows else 1
        self.calls.append(CallRecord(tool, False, count, reply.proof_state))
        self.notices += reply.notices or ()
        return replace(reply, notices=None)

    def command(self, *words: str) -> str:
        """Return a command about this repository. `words` are its name and then its own flags."""
        names = next((count for count, word in enumerate(words) if word.startswith("--")), len(words))
        folder = self.runtime_dir and real_path(os.path.expanduser(self.runtime_dir))
        state = ("--runtime-dir", str(folder)) if folder else ()
        engine = [*(("--binary", self.binary) if self.binary else ()), *["--shared-runtime"] * self.is_shared]
        place = ["--repo", str(self.root), *(engine if words[0] == "agent" else ())]
        return command_line(*words[:names], *place, *words[names:], *state, "--json")

    def tool_command(self, tool: str, **arguments: object) -> str:
        return self.command("call", tool, to_json(arguments))
