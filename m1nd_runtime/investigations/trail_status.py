"""Trails: what an investigation had found, and how much of that still stands."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.investigations.marks import (
    MISSING,
    Mark,
    NodeLocation,
    TrackedNode,
    current_id,
    tracked_node,
)
from m1nd_runtime.investigations.records import Trail, TrailClaim, TrailConflict
from m1nd_runtime.investigations.store import InvestigationStore
from m1nd_runtime.reply.budget import Window, fit
from m1nd_runtime.wire import INLINE, clip, wire_size

T = TypeVar("T")
Locations = Mapping[Mark, NodeLocation]
SAVED, ACTIVE, ARCHIVED, MERGED, STALE = "saved", "active", "archived", "merged", "stale"


@dataclass(frozen=True)
class TrailHeader:
    trail_id: str
    label: str
    agent_id: str
    status: str
    saved_at_ms: int
    summary: str | None
    tags: tuple[str, ...] | None
    merged_from: tuple[str, ...] | None
    totals: dict[str, int]
    node_status: dict[str, int]


@dataclass(frozen=True)
class ClaimStatus:
    statement: str
    confidence: float
    agent_id: str
    needs_recheck: bool | None
    """Code that it cites has changed or gone. None if it cites nothing that can be checked."""
    stale_nodes: list[str] | None
    supporting_nodes: list[str] | None
    contradicting_nodes: list[str] | None
    from_hypotheses: tuple[str, ...] | None


@dataclass(frozen=True)
class NodeStatus:
    node: TrackedNode = field(metadata=INLINE)
    annotation: str | None


@dataclass(frozen=True)
class ResumedTrail:
    header: TrailHeader = field(metadata=INLINE)
    conflicts: list[TrailConflict]
    conclusions: list[ClaimStatus]
    hypotheses: list[ClaimStatus]
    open_questions: list[str]
    nodes: list[NodeStatus]
    next_focus_node_id: str | None
    truncated: bool
    next_step_hint: str | None


def save(store: InvestigationStore, trail: Trail) -> list[str]:
    """Store a trail, archive the agent's earlier trails of this label, and return their ids."""
    with store.writing():
        earlier = [
            each
            for each in store.all(Trail)
            if (each.agent_id, each.label) == (trail.agent_id, trail.label) and each.state in (SAVED, ACTIVE)
        ]
        for each in earlier:
            store.put(replace(each, state=ARCHIVED))
        store.put(trail)
    return [each.id for each in earlier]


def header_of(trail: Trail, locations: Locations) -> TrailHeader:
    statuses = Counter(locations[mark].status for mark in _one_for_each_node(trail, locations))
    is_mostly_gone = 2 * statuses[MISSING] > statuses.total()
    totals = {
        "conflicts": len(trail.conflicts),
        "conclusions": len(trail.conclusions),
        "hypotheses": len(trail.hypotheses),
        "open_questions": len(trail.open_questions),
        "nodes": statuses.total(),
    }
    return TrailHeader(
        trail_id=trail.id,
        label=trail.label,
        agent_id=trail.agent_id,
        status=STALE if is_mostly_gone and trail.state in (SAVED, ACTIVE) else trail.state,
        saved_at_ms=trail.saved_at_ms,
        summary=trail.summary,
        tags=trail.tags or None,
        merged_from=trail.merged_from or None,
        totals=totals,
        node_status=dict(statuses),
    )


def refuse_if_mostly_gone(trail: Trail, locations: Locations) -> None:
    counts = header_of(trail, locations).node_status
    if 2 * counts.get(MISSING, 0) > sum(counts.values()):
        raise InvalidInput(
            f"{counts[MISSING]} of the {sum(counts.values())} nodes of {trail.id}"
            f" ({clip(trail.label, 60)}) are gone, so it may be about other code.",
            "Check the branch, or pass force:true to read it all the same.",
        )


def resumed(trail: Trail, locations: Locations, chars: int) -> ResumedTrail:
    head = header_of(trail, locations)
    notes = {current_id(visit.mark, locations[visit.mark]): visit for visit in trail.visits}

    def urgency(mark: Mark) -> tuple[bool, float]:
        visit = notes.get(current_id(mark, locations[mark]))
        return not locations[mark].is_stale, -(visit.relevance if visit else 0.5)

    marks = sorted(_one_for_each_node(trail, locations), key=urgency)
    nodes = [
        NodeStatus(seen, notes[seen.node_id].annotation if seen.node_id in notes else None)
        for seen in (tracked_node(mark, locations[mark]) for mark in marks)
    ]
    conclusions, hypotheses = (
        [_claim_status(claim, locations) for claim in claims]
        for claims in (trail.conclusions, trail.hypotheses)
    )
    sections = (trail.conflicts, conclusions, hypotheses, trail.open_questions, nodes)
    share = _fair_share([wire_size(each) for each in sections], max(1, chars - wire_size(head)))
    was_cut = []

    def some(rows: Sequence[T]) -> list[T]:
        kept, cut = fit(rows, len(rows), Window(len(rows), max_chars=share))
        was_cut.append(cut.truncated)
        return kept

    return ResumedTrail(
        header=head,
        conflicts=some(trail.conflicts),
        conclusions=some(conclusions),
        hypotheses=some(hypotheses),
        open_questions=some(trail.open_questions),
        nodes=some(nodes),
        next_focus_node_id=next((node.node_id for mark in marks if (node := locations[mark].node)), None),
        truncated=any(was_cut),
        next_step_hint="trail_resume with a larger max_output_chars shows the rest."
        if any(was_cut)
        else None,
    )


def _fair_share(sizes: list[int], room: int) -> int:
    """The most that any section may take, when the small ones leave what they do not need."""
    for done, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - done)):
            return max(1, share)
        room -= size
    return max(sizes)


def _one_for_each_node(trail: Trail, locations: Locations) -> list[Mark]:
    """A merged trail can hold a node as it was at several times. The one that is out of date matters."""
    marks = sorted(trail.marks, key=lambda mark: locations[mark].is_stale)
    return list({current_id(mark, locations[mark]): mark for mark in marks}.values())


def _claim_status(claim: TrailClaim, locations: Locations) -> ClaimStatus:
    def ids(marks: Sequence[Mark]) -> list[str] | None:
        return list(dict.fromkeys(current_id(mark, locations[mark]) for mark in marks)) or None

    cited = (*claim.supporting, *claim.contradicting)
    stale = ids([mark for mark in cited if locations[mark].is_stale])
    is_checked = bool(cited) and all(locations[mark].node for mark in cited)
    return ClaimStatus(
        statement=claim.statement,
        confidence=claim.confidence,
        agent_id=claim.agent_id,
        needs_recheck=True if stale else False if is_checked else None,
        stale_nodes=stale,
        supporting_nodes=ids(claim.supporting),
        contradicting_nodes=ids(claim.contradicting),
        from_hypotheses=claim.from_hypotheses or None,
    )
