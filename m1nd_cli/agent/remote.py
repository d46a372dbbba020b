"""`--binary` and `--shared-runtime`: the same session, with its tools run by another process over MCP."""

from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from m1nd_cli.agent.records import typed_reply
from m1nd_cli.agent.session import AgentSession, CallRecord
from m1nd_runtime.answers.seek import SeekReply
from m1nd_runtime.answers.starting_files import StartingFiles
from m1nd_runtime.diagnostics.trust import GraphState, Trust, TrustMode
from m1nd_runtime.errors import StateError
from m1nd_runtime.retrieval.context import Ambiguous, SurgicalContextV2
from m1nd_runtime.retrieval.search import SearchResult
from m1nd_runtime.serve import client
from m1nd_runtime.tools.dispatcher import Contract, Reply
from m1nd_runtime.workspace.binding import Workspace

_RESULTS: dict[str, object] = {
    "search": SearchResult,
    "seek": SeekReply,
    "starting_files": StartingFiles,
    "surgical_context_v2": SurgicalContextV2 | Ambiguous,
}


def remote_tools(
    workspace: Workspace, binary: str | None, runtime_dir: str | None
) -> AbstractContextManager[client.Call]:
    if binary:
        return client.executable_tools(binary, workspace, runtime_dir)
    return client.owner_tools(workspace, runtime_dir)


@dataclass
class RemoteSession(AgentSession):
    _connection: ExitStack = field(default_factory=ExitStack, init=False)

    def check_trust(self, *, may_build: bool) -> Trust:
        """This also connects, so a command that needs no tools starts no process."""
        if self.call.workspace.refusal:
            return super().check_trust(may_build=may_build)
        tools = remote_tools(self.call.workspace, self.binary, self.runtime_dir)
        self._call_tool = self._connection.enter_context(tools)
        self.trust = self._remote_trust(may_build)
        return self.trust

    def close(self) -> None:
        self._connection.close()

    def run(self, tool: str, arguments: dict[str, object]) -> Reply:
        body = self._ask(tool, **arguments)
        if body.get("proof_state") == "blocked":
            return Reply(body, "blocked")
        contract = body.get("agent_runtime_contract")
        return Reply(
            typed_reply(_RESULTS[tool], body),
            body.get("proof_state"),
            Contract(contract["trust_mode"]) if contract else None,
            elapsed_ms=body.get("elapsed_ms", 0),
        )

    def _ask(self, tool: str, **arguments: object) -> dict[str, Any]:
        body = self._call_tool(tool, arguments)
        if body.get("status") == "indexing":
            self._call_tool("ingest", {})
            body = self._call_tool(tool, arguments)
        self.notices += body.get("notices", ())
        return body

    def _remote_trust(self, may_build: bool) -> Trust:
        def ask(tool: str, **arguments: object) -> dict[str, Any]:
            self.calls.append(CallRecord(tool, False, 1, None))
            return self._ask(tool, **arguments)

        health = ask("health", build_index=False)
        fingerprint = typed_reply(dict[str, object], health.get("binding_fingerprint"))
        self.version = str(fingerprint.get("binary_version"))
        is_new = health.get("trust_mode") == TrustMode.NEEDS_INGEST
        if is_new and not may_build:
            return Trust(TrustMode.NEEDS_INGEST, True, reason="This workspace has not been indexed yet.")
        handshake = ask("session_handshake", scope=str(self.root))
        if not handshake.get("can_retrieve"):
            raise StateError(f"That m1nd does not serve {self.root}.", str(handshake.get("next_action")))
        state = typed_reply(GraphState, handshake.get("graph_state"))
        self.runtime_root = Path(state.runtime_root)
        return Trust(TrustMode(handshake["trust_mode"]), is_new, state, handshake.get("gaps"))
