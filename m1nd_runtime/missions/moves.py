"""The moves within a mission. Each adds its entries to the mission and returns its reply."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.missions.evidence import EvidenceChecker, kind_of
from m1nd_runtime.missions.findings import MISSING_PROOF, findings_of
from m1nd_runtime.missions.guidance import Move, advise, budget_consumed, route_of
from m1nd_runtime.missions.model import EvidenceClass, Mission, MissionClaim, MissionEvent
from m1nd_runtime.wire import clip, storable, wire_size

MAX_EVENT_BYTES = 8_000
_NOT_SEEN = ("m1nd checks cited files, but did not see them read or any command run.",)


@dataclass(frozen=True)
class Recorded:
    event_id: str
    event: dict[str, Any]
    problem: str | None
    mission_id: str
    revision: int
    event_count: int
    budget_consumed: float
    event_digest: str
    non_claims: tuple[str, ...] = ("An event proves nothing until a claim cites it.",)
    schema: str = "m1nd-mission-event-v1"


@dataclass(frozen=True)
class NextStep:
    move: Move
    do_not: tuple[str, ...]
    soft_warning: str | None
    phase: str
    route: str
    last_event: dict[str, str] | None
    mission_id: str
    step_id: str
    revision: int
    event_count: int
    budget_consumed: float
    dissent_allowed: bool = True
    dissent_protocol: str = "To make another move, record a `dissent` event that says why."
    non_claims: tuple[str, ...] = _NOT_SEEN
    schema: str = "m1nd-mission-next-v0"


@dataclass(frozen=True)
class RefusedRef:
    ref: str
    reason: str


@dataclass(frozen=True)
class ClaimVerdict:
    verdict: str
    evidence_grade: str
    missing: list[str]
    refused_refs: list[RefusedRef] | None
    hashed_files: list[str]
    next_required_move: Move
    claim_id: str
    mission_id: str
    revision: int
    non_claims: tuple[str, ...] = (*_NOT_SEEN, "Whether the evidence supports the claim is your judgement.")
    schema: str = "m1nd-mission-verify-v0"


def event_body(event: object, **details: object) -> dict[str, Any]:
    """An event is an object, or a word that names its kind."""
    event = _unquoted(event)
    if not (event.strip() if isinstance(event, str) else isinstance(event, Mapping) and event):
        raise InvalidInput(
            "`event` must be a kind or an object, and not empty.",
            'A right one is "file_read:shop/cart.py:12", or {"type": "test_run", "test": "test_total"}.',
        )
    body = dict(event) if isinstance(event, Mapping) else {"event": event}
    details["payload"] = _unquoted(details.get("payload"))
    body |= {name: value for name, value in details.items() if value is not None}
    if (size := wire_size(body)) > MAX_EVENT_BYTES:
        raise InvalidInput(
            f"The `event` has {size} bytes, and the limit is {MAX_EVENT_BYTES}.",
            "Record what was done and found, not the whole output.",
        )
    return body


def _unquoted(value: object) -> object:
    """Some hosts can only send an object as text."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            return storable(json.loads(value))
    return value


def record(
    mission: Mission, checker: EvidenceChecker, body: dict[str, Any], agent_id: str | None
) -> Recorded:
    event = MissionEvent(
        f"evt_{len(mission.events) + 1}", kind_of(body)[0], body, checker.event(body), agent_id
    )
    mission.entries.append(event)
    return Recorded(
        event_id=event.id,
        event=body | {"evidence_class": event.evidence.evidence_class},
        problem=event.evidence.problem,
        mission_id=mission.charter.id,
        revision=mission.revision,
        event_count=len(mission.events),
        budget_consumed=budget_consumed(mission),
        event_digest=mission.event_digest,
    )


def next_step(mission: Mission, checker: EvidenceChecker, recorded: Recorded | None = None) -> NextStep:
    advice = advise(mission, findings_of(mission, checker).changed_files)
    last = None
    if recorded:
        last = {"event_id": recorded.event_id, "evidence_class": recorded.event["evidence_class"]}
        last |= {"problem": recorded.problem} if recorded.problem else {}
    return NextStep(
        move=advice.move,
        do_not=advice.do_not,
        soft_warning=advice.soft_warning,
        phase=advice.phase,
        route=route_of(mission.charter),
        last_event=last,
        mission_id=mission.charter.id,
        step_id=f"step_{mission.revision}",
        revision=mission.revision,
        event_count=len(mission.events),
        budget_consumed=budget_consumed(mission),
    )


def verify(
    mission: Mission,
    checker: EvidenceChecker,
    text: str,
    refs: tuple[str, ...],
    confidence: float | None,
    agent_id: str | None,
) -> ClaimVerdict:
    judged = {ref: checker.reference(ref, mission.events) for ref in refs}
    direct = {ref: found for ref, found in judged.items() if found.evidence_class.is_direct}
    has_graph = any(found.evidence_class is EvidenceClass.GRAPH for found in judged.values())
    grade = "direct" if direct else "graph_only" if has_graph else "inferred"
    artifacts = tuple(dict.fromkeys(artifact for found in direct.values() for artifact in found.artifacts))
    number = sum(isinstance(each, MissionClaim) for each in mission.entries) + 1
    name = f"clm_{number}_{time.time_ns() // 1_000_000}"
    # A citation that proved false is not carried into the proof packet beside the true ones.
    kept = tuple(ref for ref, found in judged.items() if not (direct and found.problem))
    mission.entries.append(
        MissionClaim(
            id=name,
            text=text.strip(),
            refs=kept,
            grade=grade,
            artifacts=artifacts,
            confidence=confidence,
            agent_id=agent_id,
        )
    )
    refused = [
        RefusedRef(clip(ref, 200), found.problem or "it is not a read of the source or a run")
        for ref, found in judged.items()
        if ref not in direct
    ]
    if not direct:
        move = Move("read_file", "Read the source or run it, then cite file_read:PATH:LINE or test_run:NAME.")
    elif mission.charter.mode == "bug_hunt" and not mission.has_sweep:
        move = Move("mission_next", "A bug hunt still needs its sweep.")
    else:
        move = Move("claim_or_close", "Verify further claims, or close the mission.")
    return ClaimVerdict(
        verdict="verified_for_mission" if direct else "insufficient_evidence",
        evidence_grade=grade,
        missing=[] if direct else [MISSING_PROOF],
        refused_refs=refused or None,
        hashed_files=list(dict.fromkeys(each.path for each in artifacts))[:50],
        next_required_move=move,
        claim_id=name,
        mission_id=mission.charter.id,
        revision=mission.revision,
    )
