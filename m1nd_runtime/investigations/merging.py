"""Joining trails. Where they disagree both sides are kept and shown, and neither is chosen."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, product
from typing import TypeVar

from m1nd_runtime.investigations.marks import Mark, current_id
from m1nd_runtime.investigations.records import ConflictSide, Trail, TrailClaim, TrailConflict, Visit
from m1nd_runtime.investigations.store import new_id, now_ms
from m1nd_runtime.investigations.trail_status import Locations
from m1nd_runtime.wire import clip

T = TypeVar("T")
Disagreement = Callable[[str, str], str | None]
"""Why two statements may not both be true."""

_FAR_APART = 0.3


def merged(
    trails: Sequence[Trail], locations: Locations, disagreement: Disagreement, agent: str, label: str | None
) -> Trail:
    found = _union(
        *(trail.conflicts for trail in trails),
        *(_conflicts(one, other, locations, disagreement) for one, other in combinations(trails, 2)),
    )
    disputed = {_normalized(side.statement) for conflict in found for side in conflict.sides}
    visits: dict[str, Visit] = {}
    for visit in (visit for trail in trails for visit in trail.visits):
        first = visits.setdefault(key := current_id(visit.mark, locations[visit.mark]), visit)
        # The older mark of a node that has changed since must not pass for current.
        mark = visit.mark if locations[visit.mark].is_stale else first.mark
        notes = _union(*(each.annotation.split(" | ") for each in (first, visit) if each.annotation))
        visits[key] = Visit(mark, " | ".join(notes) or None, max(first.relevance, visit.relevance))
    return Trail(
        id=new_id(Trail),
        agent_id=agent,
        label=label or clip(" + ".join(_union(trail.label for trail in trails)), 200),
        saved_at_ms=now_ms(),
        summary=clip(" ".join(_union(trail.summary for trail in trails if trail.summary)), 4_000) or None,
        hypotheses=_joined(_union(*(trail.hypotheses for trail in trails)), disputed),
        conclusions=_joined(_union(*(trail.conclusions for trail in trails)), disputed),
        open_questions=_union(*(trail.open_questions for trail in trails)),
        tags=_union(*(trail.tags for trail in trails)),
        visits=tuple(visits.values()),
        conflicts=found,
        merged_from=tuple(trail.id for trail in trails),
    )


def _conflicts(
    one: Trail, other: Trail, locations: Locations, disagreement: Disagreement
) -> Iterator[TrailConflict]:
    def ids(marks: Iterable[Mark]) -> set[str]:
        return {current_id(mark, locations[mark]) for mark in marks}

    for ours, theirs in product(one.hypotheses + one.conclusions, other.hypotheses + other.conclusions):
        crossed = ids(ours.supporting) & ids(theirs.contradicting)
        crossed |= ids(ours.contradicting) & ids(theirs.supporting)
        if _normalized(ours.statement) != _normalized(theirs.statement):
            reason = disagreement(ours.statement, theirs.statement)
            if reason and (ours.confidence < 0.5) != (theirs.confidence < 0.5):
                continue  # One doubts the opposite of what the other believes.
        elif crossed:
            reason = f"{min(crossed)} is evidence for it in one and against it in the other"
        else:
            is_far = round(abs(ours.confidence - theirs.confidence), 6) > _FAR_APART
            reason = "their confidences are far apart" if is_far else None
        if reason:
            sides = ((one, ours), (other, theirs))
            yield TrailConflict(
                reason,
                tuple(
                    ConflictSide(trail.id, each.agent_id, each.statement, each.confidence)
                    for trail, each in sides
                ),
            )


def _joined(claims: Sequence[TrailClaim], disputed: set[str]) -> tuple[TrailClaim, ...]:
    """Claims that agree become one, with all of their evidence and the lower confidence."""
    joined: dict[object, TrailClaim] = {}
    for claim in claims:
        key = claim if _normalized(claim.statement) in disputed else _normalized(claim.statement)
        first = joined.setdefault(key, claim)
        joined[key] = replace(
            first,
            confidence=min(first.confidence, claim.confidence),
            agent_id=", ".join(_union(first.agent_id.split(", "), claim.agent_id.split(", "))),
            supporting=_union(first.supporting, claim.supporting),
            contradicting=_union(first.contradicting, claim.contradicting),
            from_hypotheses=_union(first.from_hypotheses, claim.from_hypotheses),
        )
    return tuple(joined.values())


def _normalized(statement: str) -> str:
    return " ".join(statement.casefold().split()).removesuffix(".")


def _union(*groups: Iterable[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(each for group in groups for each in group))
