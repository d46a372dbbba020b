"""The replies of `trust_selftest`, `session_handshake` and `recovery_playbook`: views of one assessment."""

from dataclasses import dataclass, replace

from m1nd_runtime.diagnostics.playbook import NEXT_ACTIONS, Playbook, playbook
from m1nd_runtime.diagnostics.selftest import (
    Assessment,
    ContextGuard,
    Fingerprint,
    HostTools,
    ReportedFailure,
    ToolSurface,
    assess,
)
from m1nd_runtime.diagnostics.trust import GraphState, TrustMode
from m1nd_runtime.runtime.call import Call


@dataclass(frozen=True)
class Handshake:
    trust_mode: TrustMode
    can_ingest: bool
    can_retrieve: bool
    can_recover: bool
    next_action: str
    gaps: list[str] | None
    context_guard: ContextGuard
    tool_surface: ToolSurface
    graph_state: GraphState | None
    binding_fingerprint: Fingerprint | None
    doctor_recovery: dict[str, str] | None
    used_probe: bool = False
    schema: str = "m1nd-session-handshake-v0"


@dataclass(frozen=True)
class SelftestChecks:
    binding_fingerprint_present: bool
    graph_populated: bool
    host_surface_complete: bool
    needs_ingest: bool
    wrong_workspace_binding: bool
    stale_binding_suspected: bool
    suspicious_retrieval_evidence: bool
    recovery_playbook_attached: bool


@dataclass(frozen=True)
class Selftest:
    verdict: TrustMode
    ok: bool
    status: str
    next_action: str
    recovery_playbook: Playbook | None
    checks: SelftestChecks
    session_handshake: Handshake
    graph_state: GraphState
    binding_fingerprint: Fingerprint
    non_claims: tuple[str, ...] = (
        "What the host shows is known only from what you report.",
        "Trust is about the binding and the index, not about any one answer.",
    )
    schema: str = "m1nd-trust-selftest-v0"

    @property
    def failed(self) -> bool:
        return not self.ok


def handshake(call: Call, host: HostTools, scope: str | None) -> Handshake:
    return _handshake_of(assess(call, host, ReportedFailure(), scope))


def _handshake_of(found: Assessment) -> Handshake:
    is_degraded = found.surface.degraded_host_tool_surface
    return Handshake(
        trust_mode=found.mode,
        can_ingest=found.can_ingest,
        can_retrieve=found.graph_state.finalized and not found.guard.wrong_workspace_binding,
        can_recover="recovery_playbook" not in found.surface.missing_required_tools,
        next_action=playbook(found).steps[0].action,
        gaps=found.trust.gaps or None,
        context_guard=found.guard,
        tool_surface=found.surface,
        graph_state=found.graph_state,
        binding_fingerprint=found.fingerprint,
        doctor_recovery={"suggested_tool": "doctor"} if is_degraded else None,
    )


def selftest(call: Call, host: HostTools, incident: ReportedFailure, scope: str | None) -> Selftest:
    found = assess(call, host, incident, scope)
    is_ok = found.mode is TrustMode.FULL
    was_blocked = (found.incident.proof_state or "").lower() == "blocked"
    checks = SelftestChecks(
        binding_fingerprint_present=True,
        graph_populated=found.is_populated,
        host_surface_complete=not found.surface.degraded_host_tool_surface,
        needs_ingest=not found.graph_state.finalized,
        wrong_workspace_binding=found.guard.wrong_workspace_binding,
        stale_binding_suspected=found.mode is TrustMode.STALE_SUSPECTED,
        suspicious_retrieval_evidence=found.is_populated and (was_blocked or found.incident.candidates == 0),
        recovery_playbook_attached=not is_ok,
    )
    return Selftest(
        verdict=found.mode,
        ok=is_ok,
        status=found.mode.status,
        next_action=NEXT_ACTIONS[found.mode],
        recovery_playbook=None if is_ok else playbook(found),
        checks=checks,
        # The reply holds these two already.
        session_handshake=replace(_handshake_of(found), graph_state=None, binding_fingerprint=None),
        graph_state=found.graph_state,
        binding_fingerprint=found.fingerprint,
    )


def recovery(
    call: Call, host: HostTools, incident: ReportedFailure, scope: str | None, reported: str | None
) -> Playbook:
    """What is observed now outranks what was reported, except for faults that only the caller can see."""
    found = assess(call, host, incident, scope)
    mode = found.mode
    unseen = (TrustMode.DEGRADED_HOST, TrustMode.WRONG_WORKSPACE, TrustMode.STALE_SUSPECTED)
    if mode is TrustMode.FULL and reported in unseen:
        mode = TrustMode(reported)
    return replace(
        playbook(found, mode),
        input_trust_mode=reported,
        context_guard=found.guard,
        tool_surface=found.surface,
        graph_state=found.graph_state,
        binding_fingerprint=found.fingerprint,
    )
