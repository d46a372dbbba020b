"""What a mission hands on: a handoff for another agent, and the proof packet at its close."""

import time
from dataclasses import dataclass, field
from typing import Any

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.missions.evidence import EvidenceChecker
from m1nd_runtime.missions.findings import Findings, RejectedClaim, Shortener, VerifiedClaim, findings_of
from m1nd_runtime.missions.guidance import Advice, advise, budget_consumed, route_of
from m1nd_runtime.missions.model import Handoff, Mission, MissionClosure
from m1nd_runtime.wire import INLINE, KEEP_NULL, clip

_NOT_PROVEN = "A verified claim has direct evidence; m1nd did not judge that it follows from it."


@dataclass(frozen=True)
class MissionHeader:
    mission_id: str
    agent_id: str | None = field(metadata=KEEP_NULL)
    repo: str
    task: str
    mode: str
    route: str
    revision: int
    parent_mission_id: str | None


@dataclass(frozen=True)
class HandoffPacket:
    summary: str
    resume_hint: str
    verified_claims: list[VerifiedClaim]
    rejected_claims: list[RejectedClaim]
    open_hypotheses: list[str]
    dead_paths: list[str]
    files_read: list[str]
    tools_observed: list[str]
    graph_anchors: list[str]
    events: list[dict[str, Any]] | None
    omitted: dict[str, int] | None
    next_required_move: Advice
    phase: str
    handoff_id: str | None
    recipient_agent_id: str | None
    identity: MissionHeader = field(metadata=INLINE)
    event_digest: str
    non_claims: tuple[str, ...] = (_NOT_PROVEN,)
    schema: str = "m1nd-mission-handoff-v1"


@dataclass(frozen=True)
class ProofPacket:
    outcome: str
    completed: bool
    summary: str
    verified_claims: list[VerifiedClaim]
    rejected_claims: list[RejectedClaim]
    stale_claims: list[str]
    """The ids of verified claims whose evidence has changed since."""
    gaps: list[str]
    tools_observed: list[str]
    non_claims: list[str]
    omitted: dict[str, int] | None
    identity: MissionHeader = field(metadata=INLINE)
    event_count: int
    handoff_count: int
    budget_consumed: float
    event_digest: str
    graph_state_at_start: dict[str, Any]
    context_guard_at_start: dict[str, Any]
    light_memory: str | None = None
    schema: str = "m1nd-mission-proof-packet-v1"


def header_of(mission: Mission) -> MissionHeader:
    charter = mission.charter
    return MissionHeader(
        mission_id=charter.id,
        agent_id=charter.agent_id,
        repo=charter.repo,
        task=clip(charter.task, 1_000),
        mode=charter.mode,
        route=route_of(charter),
        revision=mission.revision,
        parent_mission_id=charter.parent_id,
    )


def add_handoff(mission: Mission, summary: str | None, recipient: str | None, agent_id: str | None) -> None:
    name = f"hnd_{len(mission.handoffs) + 1}_{time.time_ns() // 1_000_000}"
    mission.entries.append(Handoff(name, summary, recipient or None, agent_id))


def handoff_packet(
    mission: Mission, checker: EvidenceChecker, chars: int, *, include_events: bool
) -> HandoffPacket:
    found = findings_of(mission, checker)
    advice = advise(mission, found.changed_files)
    last = mission.handoffs[-1] if mission.handoffs else None
    told = (mission.closure and mission.closure.summary) or (last and last.summary)
    events = [
        {**each.body, "event_id": each.id, "evidence_class": each.evidence.evidence_class}
        for each in mission.events
    ]
    name = last.recipient if last else mission.charter.agent_id
    resume = (
        f"Call mission_next with mission_id {mission.charter.id}{f' and agent_id {name}' if name else ''}."
    )
    cut = Shortener(chars // 2 if include_events else chars * 3 // 4)
    return HandoffPacket(
        summary=told or _tally(found),
        resume_hint=advice.move.why if mission.closure else f"{resume} {advice.move.why}",
        verified_claims=cut("verified_claims", found.verified, 0.45),
        rejected_claims=cut("rejected_claims", found.rejected, 0.1),
        open_hypotheses=cut("open_hypotheses", found.open_hypotheses, 0.15),
        dead_paths=cut("dead_paths", found.dead_paths, 0.1),
        files_read=cut("files_read", found.files_read, 0.1),
        tools_observed=cut("tools_observed", found.tools_observed, 0.03),
        graph_anchors=cut("graph_anchors", found.graph_anchors, 0.07),
        events=cut("events", events[::-1], 0.5)[::-1] if include_events else None,
        omitted=cut.omitted or None,
        next_required_move=advice,
        phase=advice.phase,
        handoff_id=last.id if last else None,
        recipient_agent_id=last.recipient if last else None,
        identity=header_of(mission),
        event_digest=mission.event_digest,
    )


@dataclass(frozen=True)
class Closing:
    summary: str | None
    outcome: str | None
    """The default is `completed` if the evidence allows it, and `unresolved` if not."""
    gaps: tuple[str, ...]
    non_claims: tuple[str, ...]
    agent_id: str | None


def close(mission: Mission, found: Findings, closing: Closing, chars: int) -> ProofPacket:
    if mission.charter.mode == "bug_hunt" and not mission.has_sweep:
        raise InvalidInput(
            "A bug hunt cannot close without its sweep. The mission is still open.",
            'Check callers and edge cases, then record mission_event {"event": "coverage_sweep"}.',
        )
    lack = (
        None
        if found.has_verified_artifact
        else "No verified claim cites a file that is still as it was cited."
    )
    if lack and closing.outcome == "completed":
        raise InvalidInput(
            f"The mission cannot be completed, and is still open. {lack}",
            "Verify a claim with file_read:PATH:LINE, or close it with the outcome unresolved or declined.",
        )
    outcome = closing.outcome or ("unresolved" if lack else "completed")
    mission.entries.append(MissionClosure(outcome, closing.summary, closing.agent_id))
    stale = [each.claim_id for each in found.verified if each.stale]
    gaps = [f"Not completed. {lack}"] if lack and not closing.outcome else []
    if stale:
        files = ", ".join(clip(path, 150) for path in list(dict.fromkeys(found.changed_files))[:5])
        gaps.append(f"The evidence of {len(stale)} of the verified claims has changed since: {files}.")
    cut = Shortener(chars * 3 // 4)
    return ProofPacket(
        outcome=outcome,
        completed=outcome == "completed",
        summary=closing.summary or _tally(found),
        verified_claims=cut("verified_claims", found.verified, 0.55),
        rejected_claims=cut("rejected_claims", found.rejected, 0.12),
        stale_claims=cut("stale_claims", stale, 0.05),
        gaps=cut("gaps", [*gaps, *closing.gaps], 0.15),
        tools_observed=cut("tools_observed", found.tools_observed, 0.03),
        non_claims=cut("non_claims", [_NOT_PROVEN, *closing.non_claims], 0.1),
        omitted=cut.omitted or None,
        identity=header_of(mission),
        event_count=len(mission.events),
        handoff_count=len(mission.handoffs),
        budget_consumed=budget_consumed(mission),
        event_digest=mission.event_digest,
        graph_state_at_start=mission.charter.graph_state,
        context_guard_at_start=mission.charter.context_guard,
    )


def _tally(found: Findings) -> str:
    return (
        f"Verified claims: {len(found.verified)}. Open hypotheses: {len(found.open_hypotheses)}."
        f" Dead ends: {len(found.dead_paths)}."
    )
