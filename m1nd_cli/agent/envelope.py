"""The outer envelope, `m1nd-agent-cli-v0`, which every `m1nd agent` command prints."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from m1nd_cli.agent.actions import ActionEnvelope
from m1nd_cli.agent.session import AgentSession, CallRecord
from m1nd_runtime.diagnostics.trust import GraphState
from m1nd_runtime.wire import INLINE, KEEP_NULL
from m1nd_runtime.workspace.binding import BindingKind, binding_kind

WORKSPACE_VARIABLE = "M1ND_WORKSPACE_ROOT"

_USAGE_MODES = {
    BindingKind.AMBIGUOUS: "scope_before_retrieval",
    BindingKind.FILE_LEVEL: "partial_scope_orientation",
    BindingKind.FULL_REPO: "full_repo_truth",
    BindingKind.NESTED: "partial_scope_orientation",
    BindingKind.WRONG: "rebind_or_isolated_cli",
}


@dataclass(frozen=True)
class CommandOutcome:
    """What one subcommand adds to the envelope."""

    answer: object
    action: ActionEnvelope
    results: list[object] = field(default_factory=list)
    ok: bool = True
    next_actions: list[str] | None = None
    """By default this is the action's command."""
    extra: dict[str, str] = field(default_factory=dict)

    def with_fields(self, **fields: str) -> "CommandOutcome":
        return replace(self, extra=self.extra | fields)

    def with_hints(self, query: str) -> "CommandOutcome":
        """Add the deeper tools that the query's words call for, if any."""
        from m1nd_runtime.answers.analysis_suggestions import suggest_capabilities

        return replace(self, action=replace(self.action, hints=suggest_capabilities(query)))


@dataclass(frozen=True)
class ProofBoundary:
    m1nd_proved: str
    still_needs_direct_proof: list[str]


@dataclass(frozen=True)
class ScopeAlignment:
    """The `ambient` fields are about a host's server; the others about this command's own runtime."""

    requested_repo: Path
    ambient_workspace_root: str | None = field(metadata=KEEP_NULL)
    ambient_binding_kind: str
    ambient_recommended_usage_mode: str
    binding_kind: str = BindingKind.FULL_REPO
    agent_runtime_binding_kind: str = BindingKind.FULL_REPO
    partial_scope: bool = False
    scope_reliability: str = "repo_wide"
    recommended_usage_mode: str = _USAGE_MODES[BindingKind.FULL_REPO]
    reason: str = "This command is bound to --repo, whatever the environment says."


@dataclass(frozen=True)
class RuntimeInfo:
    binary: str | None = field(metadata=KEEP_NULL)
    version: str | None = field(metadata=KEEP_NULL)
    runtime_root: Path | None = field(metadata=KEEP_NULL)


@dataclass(frozen=True)
class TrustVerdict:
    verdict: str
    needs_ingest: bool | None
    """Only `agent trust` gives this. It is the state before that command built anything."""
    reason: str | None
    gaps: list[str] | None


@dataclass(frozen=True)
class Envelope:
    schema: str
    ok: bool
    command: str
    repo: Path
    answer: object = field(metadata=INLINE)
    extra: dict[str, str] = field(metadata=INLINE)
    next_actions: list[str]
    notices: list[str] | None
    trust: TrustVerdict | None = field(metadata=KEEP_NULL)
    action: ActionEnvelope
    hints: object = field(metadata=INLINE)
    results: list[object]
    calls: list[CallRecord]
    graph_state: GraphState | None = field(metadata=KEEP_NULL)
    scope_alignment: ScopeAlignment
    runtime: RuntimeInfo
    agent_id: str
    non_claims: list[str]

    @property
    def failed(self) -> bool:
        return not self.ok


def build_envelope(
    session: AgentSession, command: str, agent_id: str | None, outcome: CommandOutcome
) -> Envelope:
    ambient = os.environ.get(WORKSPACE_VARIABLE) or None
    ambient_kind = binding_kind(Path(ambient) if ambient else None, session.root)
    trust = session.trust
    state = trust.graph_state if trust else None
    return Envelope(
        schema="m1nd-agent-cli-v0",
        ok=outcome.ok,
        command=command,
        repo=session.root,
        answer=outcome.answer,
        extra=outcome.extra,
        next_actions=outcome.next_actions or [outcome.action.action.command],
        notices=session.notices or None,
        trust=TrustVerdict(
            trust.trust_mode,
            trust.needed_ingest if command == "trust" else None,
            trust.reason,
            trust.gaps or None,
        )
        if trust
        else None,
        action=outcome.action,
        hints=outcome.action.hints,
        results=outcome.results,
        calls=session.calls,
        graph_state=state,
        scope_alignment=ScopeAlignment(session.root, ambient, ambient_kind, _USAGE_MODES[ambient_kind]),
        runtime=RuntimeInfo(session.binary, session.version, session.runtime_root),
        agent_id=agent_id or f"m1nd-agent-{command}",
        non_claims=["Nothing in the repository was run.", "This says nothing of a host's MCP connection."],
    )
