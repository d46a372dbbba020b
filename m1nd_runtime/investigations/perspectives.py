"""A walk's answers that draw on memory and history."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from m1nd_runtime.index.snapshot import node_id_of
from m1nd_runtime.investigations import route_details, walks
from m1nd_runtime.investigations.marks import id_now
from m1nd_runtime.investigations.records import Perspective
from m1nd_runtime.investigations.route_details import Affinity, Details
from m1nd_runtime.investigations.store import InvestigationStore
from m1nd_runtime.investigations.symbol_tracker import SymbolTracker, store_of, tracked
from m1nd_runtime.investigations.walks import PerspectiveRow, Position, RouteChoice
from m1nd_runtime.memory.search.surfaced import SurfacedMemory
from m1nd_runtime.memory.search.surfacing import memories_for
from m1nd_runtime.reply.budget import Cut, Window, fit
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.wire import INLINE

T = TypeVar("T")


@dataclass(frozen=True)
class Inspected:
    details: Details = field(metadata=INLINE)
    memory_nearby: list[SurfacedMemory] | None


@dataclass(frozen=True)
class Affinities:
    node_id: str
    affinities: list[Affinity]
    total: int
    note: str


@dataclass(frozen=True)
class Open:
    perspectives: list[PerspectiveRow]
    total: int
    cut: Cut = field(metadata=INLINE)


@dataclass(frozen=True)
class Closed:
    perspective_id: str
    closed: bool = True


def at(call: Call, walk_id: str, look: Callable[[Position], T]) -> T:
    walk = store_of(call).get(Perspective, walk_id)
    return tracked(call, lambda _, tracker: look(Position(tracker, walk)))


def inspect(call: Call, walk_id: str, choice: RouteChoice) -> Inspected:
    def look(position: Position) -> Inspected:
        step = position.choose(choice)
        nearby = memories_for(call, node_ids=[step.node.node_id])
        return Inspected(route_details.inspect(position.tracker.snapshot, step), nearby or None)

    return at(call, walk_id, look)


def affinity(call: Call, walk_id: str, choice: RouteChoice) -> Affinities:
    from m1nd_runtime.learning.predictions import left_out

    def look(position: Position) -> Affinities:
        node, snapshot = position.choose(choice).node, position.tracker.snapshot
        habits = left_out(call, snapshot, [node.path]) if call.workspace.checkout else []
        kinds = [
            *route_details.affinities(snapshot, node),
            [Affinity(node_id_of(each.file_path), "changed_together", each.reason) for each in habits],
        ]
        note = (
            "These are leads, and no edge proves them."
            if any(kinds)
            else "No unresolved use, shared callers or history suggests a link."
        )
        return Affinities(node.node_id, route_details.best_of(kinds), sum(map(len, kinds)), note)

    return at(call, walk_id, look)


def open_walks(call: Call, agent: str, window: Window) -> Open:
    def look(store: InvestigationStore, tracker: SymbolTracker) -> Open:
        own = [walk for walk in store.all(Perspective) if walk.agent_id == agent]
        shown = own[window.offset : window.end]
        places = tracker.locate(walk.path[-1] for walk in shown if walk.path)
        rows = (
            walks.listed(walk, id_now(walk.path[-1], places[walk.path[-1]]) if walk.path else None)
            for walk in shown
        )
        kept, cut = fit(rows, len(own), window)
        return Open(kept, len(own), cut)

    return tracked(call, look)


def close(call: Call, walk_id: str) -> Closed:
    return Closed(store_of(call).remove(Perspective, walk_id).id)
