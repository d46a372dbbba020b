"""What an agent can do to a mission that has begun. Each is one transaction, and is safe to repeat."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from m1nd_runtime.limits import REPLY_CHARS
from m1nd_runtime.missions import lifecycle, moves, packets
from m1nd_runtime.missions.evidence import EvidenceChecker
from m1nd_runtime.missions.model import Mission
from m1nd_runtime.missions.store import Receipt, Submission
from m1nd_runtime.runtime.call import Call


@dataclass(frozen=True)
class MoveOptions:
    agent_id: str | None
    operation_key: str | None
    expected_revision: int | None


def next_step(
    call: Call, mission_id: str, options: MoveOptions, last_event: Mapping[str, object] | None
) -> Receipt:
    if not last_event:
        submission = Submission(options.agent_id, {}, expected_revision=options.expected_revision)
        mission = lifecycle.store_of(call).view(mission_id, submission)
        return Receipt(moves.next_step(mission, lifecycle.checker_for(call, mission)))
    body = moves.event_body(last_event)

    def make(mission: Mission, checker: EvidenceChecker) -> object:
        return moves.next_step(mission, checker, moves.record(mission, checker, body, options.agent_id))

    return _move(call, mission_id, options, {"next": body}, make)


def record_event(
    call: Call, mission_id: str, options: MoveOptions, event: object, **details: object
) -> Receipt:
    body = moves.event_body(event, **details)

    def make(mission: Mission, checker: EvidenceChecker) -> object:
        return moves.record(mission, checker, body, options.agent_id)

    return _move(call, mission_id, options, {"event": body}, make)


def verify_claim(
    call: Call,
    mission_id: str,
    options: MoveOptions,
    claim: str,
    refs: tuple[str, ...],
    confidence: float | None,
) -> Receipt:
    def make(mission: Mission, checker: EvidenceChecker) -> object:
        return moves.verify(mission, checker, claim, refs, confidence, options.agent_id)

    return _move(call, mission_id, options, {"verify": [claim, refs, confidence]}, make)


def hand_off(
    call: Call,
    mission_id: str,
    options: MoveOptions,
    summary: str | None,
    recipient: str | None,
    *,
    include_events: bool,
) -> Receipt:
    def make(mission: Mission, checker: EvidenceChecker) -> object:
        packets.add_handoff(mission, summary, recipient, options.agent_id)
        return packets.handoff_packet(mission, checker, REPLY_CHARS, include_events=include_events)

    return _move(call, mission_id, options, {"handoff": [summary, recipient, include_events]}, make)


def close(
    call: Call, mission_id: str, options: MoveOptions, closing: packets.Closing, *, remember: bool
) -> Receipt:
    def make(mission: Mission, checker: EvidenceChecker) -> object:
        return lifecycle.close(call, mission, closing, remember=remember)

    return _move(call, mission_id, options, {"close": [vars(closing), remember]}, make)


def _move(
    call: Call,
    mission_id: str,
    options: MoveOptions,
    request: Mapping[str, object],
    make: Callable[[Mission, EvidenceChecker], object],
) -> Receipt:
    """A hash of `request` is stored with the receipt, so its shape must not change."""
    submission = Submission(options.agent_id, request, options.operation_key, options.expected_revision)
    return lifecycle.store_of(call).move(
        mission_id, submission, lambda mission: make(mission, lifecycle.checker_for(call, mission))
    )
