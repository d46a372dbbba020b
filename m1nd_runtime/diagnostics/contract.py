"""The runtime contract of a retrieval reply, in the long form that comes with a failure or `verbose`."""

from dataclasses import dataclass, replace
from pathlib import Path

from m1nd_runtime.diagnostics.trust import GraphState, Mismatch, check_trust, find_mismatch, long_graph_state
from m1nd_runtime.errors import BindingError
from m1nd_runtime.runtime.call import Call


@dataclass(frozen=True)
class ObservedCall:
    tool: str
    candidates: int
    error_text: str | None


@dataclass(frozen=True)
class WorkspaceBinding:
    requested_scope: str | None
    active_workspace_root: Path
    active_workspace_root_source: str
    workspace_match: bool
    mismatch: Mismatch | None


@dataclass(frozen=True)
class RecoveryHint:
    reason: str
    arguments: dict[str, str]
    suggested_tool: str = "recovery_playbook"
    fallback_tool: str = "doctor"


@dataclass(frozen=True)
class LongContract:
    trust_mode: str
    status: str
    proof_state: str
    workspace_root: Path
    observed: ObservedCall
    workspace_binding: WorkspaceBinding
    graph_identity: GraphState
    next_suggested_tool: str | None = None
    next_step_hint: str | None = None
    non_claims: tuple[str, ...] = ("A ranking is a lead to check, not proof.",)
    schema: str = "m1nd-agent-runtime-contract-v0"


@dataclass(frozen=True)
class BlockedDetails:
    graph_state: GraphState
    recovery: RecoveryHint

    @property
    def failed(self) -> bool:
        return True


def long_contract(call: Call, tool: str, candidates: int, scope: str | None) -> LongContract:
    state = long_graph_state(call, check_trust(call, may_build=False).graph_state)
    binding = WorkspaceBinding(scope, call.workspace.root, call.caller.root_source, True, None)
    observed = ObservedCall(tool, candidates, None)
    return LongContract(
        trust_mode="full_trust",
        status="ok",
        proof_state="triaging",
        workspace_root=call.workspace.root,
        observed=observed,
        workspace_binding=binding,
        graph_identity=state,
    )


def blocked_contract(
    call: Call, tool: str, scope: str | None, error: BindingError
) -> tuple[LongContract, BlockedDetails]:
    healthy = long_contract(call, tool, 0, scope)
    mismatch = find_mismatch(call, scope)
    contract = replace(
        healthy,
        trust_mode=error.trust_mode,
        status="blocked",
        proof_state="blocked",
        observed=ObservedCall(tool, 0, error.cause),
        workspace_binding=replace(healthy.workspace_binding, workspace_match=False, mismatch=mismatch),
        next_suggested_tool="recovery_playbook",
        next_step_hint=mismatch.suggested_fix if mismatch else error.way_out,
        non_claims=("The empty result says nothing about the code.",),
    )
    arguments = {"trust_mode": error.trust_mode} | ({"scope": scope} if scope else {})
    return contract, BlockedDetails(healthy.graph_identity, RecoveryHint(error.cause, arguments))
