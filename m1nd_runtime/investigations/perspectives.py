"""The questions about a walk, which leave it where it is. `walks.py` moves it."""

from dataclasses import dataclass, field

from m1nd_runtime.index.snapshot import node_id_of
from m1nd_runtime.investigations import route_details, walks
from m1nd_runtime.investigations.marks import current_id
from m1nd_runtime.investigations.records import Perspective
from m1nd_runtime.investigations.route_details import Affinity, Peek, RouteDetails
from m1nd_runtime.investigations.store import store_of
from m1nd_runtime.investigations.symbol_tracker import SymbolTracker
from m1nd_runtime.investigations.walks import (
    PerspectiveRow,
    PerspectiveView,
    RouteChoice,
    RouteSuggestion,
    position_of,
)
from m1nd_runtime.memory.search.surfaced import SurfacedMemory
from m1nd_runtime.memory.search.surfacing import memories_for
from m1nd_runtime.reply.budget import Cut, Window, fit
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.wire import INLINE


@dataclass(frozen=True)
class Inspected:
    details: RouteDetails = field(metadata=INLINE)
    memory_nearby: list[SurfacedMemory] | None


@dataclass(frozen=True)
class Affinities:
    node_id: str
    affinities: list[Affinity]
    total: int
    note: str


@dataclass(frozen=True)
class PerspectiveList:
    perspectives: list[PerspectiveRow]
    total: int
    cut: Cut = field(metadata=INLINE)


@dataclass(frozen=True)
class Closed:
    perspective_id: str
    closed: bool = True


def routes(call: Call, walk_id: str, page: int, page_size: int, version: int | None) -> PerspectiveView:
    view = position_of(call, walk_id).view(page, page_size)
    _notify_if_outdated(call, version, view.route_set_version)
    return view


def suggest(call: Call, walk_id: str, version: int) -> RouteSuggestion:
    suggestion = position_of(call, walk_id).suggest()
    _notify_if_outdated(call, version, suggestion.route_set_version)
    return suggestion


def peek(call: Call, walk_id: str, choice: RouteChoice) -> Peek:
    node = position_of(call, walk_id).choose(choice).node
    return route_details.peek(call.snapshot, node)


def inspect(call: Call, walk_id: str, choice: RouteChoice) -> Inspected:
    step = position_of(call, walk_id).choose(choice)
    nearby = memories_for(call, node_ids=[step.node.node_id])
    return Inspected(route_details.inspect(call.snapshot, step), nearby or None)


def affinity(call: Call, walk_id: str, choice: RouteChoice) -> Affinities:
    from m1nd_runtime.learning.predictions import missed_cochanges

    node = position_of(call, walk_id).choose(choice).node
    cochanges = missed_cochanges(call, [node.path]) if call.workspace.checkout else []
    kinds = [
        *route_details.affinities(call.snapshot, node),
        [Affinity(node_id_of(each.file_path), "changed_together", each.reason) for each in cochanges],
    ]
    note = (
        "These are leads, and no edge proves them."
        if any(kinds)
        else "No unresolved use, shared callers or history suggests a link."
    )
    return Affinities(node.node_id, route_details.best_of(kinds), sum(map(len, kinds)), note)


def open_walks(call: Call, agent: str, window: Window) -> PerspectiveList:
    store, tracker = store_of(call), SymbolTracker(call)
    own = [walk for walk in store.all(Perspective) if walk.agent_id == agent]
    shown = own[window.offset : window.end]
    locations = tracker.locate(walk.path[-1] for walk in shown if walk.path)
    rows = (
        walks.row_of(walk, current_id(walk.path[-1], locations[walk.path[-1]]) if walk.path else None)
        for walk in shown
    )
    kept, cut = fit(rows, len(own), window)
    return PerspectiveList(kept, len(own), cut)


def close(call: Call, walk_id: str) -> Closed:
    return Closed(store_of(call).remove(Perspective, walk_id).id)


def _notify_if_outdated(call: Call, given: int | None, present: int) -> None:
    if given not in (None, present):
        call.notify(f"The routes have changed since version {given}. This reply is about the present ones.")
