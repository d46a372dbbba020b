"""Saving, resuming, merging and listing trails."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.investigations import merging, trail_status
from m1nd_runtime.investigations.marks import UNCHECKED, TrackedNode, tracked_node
from m1nd_runtime.investigations.records import Perspective, Trail, TrailClaim, Visit
from m1nd_runtime.investigations.store import new_id, now_ms, store_of
from m1nd_runtime.investigations.symbol_tracker import SymbolTracker
from m1nd_runtime.investigations.trail_status import ResumedTrail, TrailHeader
from m1nd_runtime.limits import REPLY_CHARS
from m1nd_runtime.memory.record import Memory
from m1nd_runtime.memory.similarity import SimilarityMatch, disagreement
from m1nd_runtime.reply.budget import Cut, Window, fit
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.wire import INLINE, clip

Fields = Mapping[str, Any]
_SIDES = ("supporting_nodes", "contradicting_nodes")
_MOST_UNRESOLVED = 20


@dataclass(frozen=True)
class TrailDraft:
    label: str
    summary: str | None
    hypotheses: Sequence[Fields]
    conclusions: Sequence[Fields]
    open_questions: Sequence[str]
    tags: Sequence[str]
    visited: Sequence[Fields]
    boosts: Mapping[str, object]


@dataclass(frozen=True)
class SavedTrail:
    header: TrailHeader = field(metadata=INLINE)
    unresolved: list[TrackedNode] | None
    """These references are kept as text, but never checked."""
    archived: list[str] | None


@dataclass(frozen=True)
class TrailList:
    trails: list[TrailHeader]
    total: int
    cut: Cut = field(metadata=INLINE)


def save(call: Call, agent: str, draft: TrailDraft) -> SavedTrail:
    boosts = {name: _weight(name, weight) for name, weight in draft.boosts.items() if name.strip()}
    store, tracker = store_of(call), SymbolTracker(call)
    claims = (*draft.hypotheses, *draft.conclusions)
    cited = [name for each in claims for side in _SIDES for name in each.get(side, ())]
    marks = tracker.mark([*(each["node_external_id"] for each in draft.visited), *boosts, *cited])

    def claim(given: Fields) -> TrailClaim:
        sides = (tuple(marks[name] for name in given.get(side, ()) if name in marks) for side in _SIDES)
        supporting, contradicting = sides
        sources = tuple(given.get("from_hypotheses", ()))
        return TrailClaim(
            given["statement"],
            given.get("confidence", 0.5),
            agent,
            supporting,
            contradicting,
            sources,
        )

    seen = [
        Visit(
            marks[each["node_external_id"]],
            each.get("annotation") or None,
            each.get("relevance", 0.5),
        )
        for each in draft.visited
    ] or [
        Visit(mark)
        for walk in store.all(Perspective)[::-1]
        if walk.agent_id == agent
        for mark in walk.visited
    ]
    visits = {visit.mark.node_id: visit for visit in seen}
    for name, weight in boosts.items():
        mark = marks[name]
        visits[mark.node_id] = replace(visits.get(mark.node_id, Visit(mark)), relevance=weight)
    trail = Trail(
        id=new_id(Trail),
        agent_id=agent,
        label=draft.label.strip(),
        saved_at_ms=now_ms(),
        summary=draft.summary or None,
        hypotheses=tuple(map(claim, draft.hypotheses)),
        conclusions=tuple(map(claim, draft.conclusions)),
        open_questions=tuple(draft.open_questions),
        tags=tuple(draft.tags),
        visits=tuple(visits.values()),
    )
    locations = tracker.locate(trail.marks)
    unresolved = [
        tracked_node(mark, location) for mark, location in locations.items() if location.status == UNCHECKED
    ]
    archived = trail_status.save(store, trail)
    return SavedTrail(
        trail_status.header_of(trail, locations), unresolved[:_MOST_UNRESOLVED] or None, archived or None
    )


def _weight(name: str, weight: object) -> float:
    if isinstance(weight, bool) or not isinstance(weight, int | float) or not 0 <= weight <= 1:
        raise InvalidInput(
            f"trail_save: the boost of {clip(name, 60)!r} is not a number from 0 to 1.",
            'Give `activation_boosts` as {"Cart.total": 0.8}.',
        )
    return float(weight)


def resume(call: Call, trail_id: str, chars: int | None, *, force: bool) -> ResumedTrail:
    def activated(trail: Trail) -> Trail:
        return replace(trail, state=trail_status.ACTIVE) if trail.state == trail_status.SAVED else trail

    store, tracker = store_of(call), SymbolTracker(call)
    trail = store.get(Trail, trail_id)
    locations = tracker.locate(trail.marks)
    if not force:
        trail_status.refuse_if_mostly_gone(trail, locations)
    if trail.state == trail_status.SAVED and call.runtime.may_store:
        trail = store.change(Trail, trail.id, activated)
    return trail_status.resumed(trail, locations, chars or REPLY_CHARS)


def merge(call: Call, agent: str, trail_ids: Sequence[str], label: str | None) -> ResumedTrail:
    ids = list(dict.fromkeys(each.strip() for each in trail_ids))
    if len(ids) < 2:
        raise InvalidInput("A merge needs two different trails.", "`trail_list` shows the ids.")
    store, tracker = store_of(call), SymbolTracker(call)
    sources = [store.get(Trail, each) for each in ids]
    locations = tracker.locate(mark for trail in sources for mark in trail.marks)
    trail = merging.merged(sources, locations, _disagreement, agent, label and label.strip())
    with store.writing():
        for source in sources:
            store.put(replace(source, state=trail_status.MERGED))
        store.put(trail)
    return trail_status.resumed(trail, locations, REPLY_CHARS)


def _disagreement(one: str, other: str) -> str | None:
    return disagreement(Memory(one), SimilarityMatch(Memory(other), 0))


def list_trails(
    call: Call, agent: str | None, status: str | None, tags: Sequence[str], window: Window
) -> TrailList:
    store, tracker = store_of(call), SymbolTracker(call)
    wanted = [
        trail
        for trail in store.all(Trail)
        if agent in (None, trail.agent_id)
        and set(tags) <= set(trail.tags)
        and (status or trail.state != trail_status.ARCHIVED)
    ]
    locations = tracker.locate(mark for trail in wanted for mark in trail.marks)
    headers = (trail_status.header_of(trail, locations) for trail in wanted)
    rows = [
        replace(each, summary=each.summary and clip(each.summary, 200))
        for each in headers
        if status in (None, each.status)
    ]
    kept, cut = fit(rows[window.offset :], len(rows), window)
    return TrailList(kept, len(rows), cut)
