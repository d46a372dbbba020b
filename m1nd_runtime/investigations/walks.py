"""Perspectives: a walk through the graph that can go back, fork, and be compared with another."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from m1nd_runtime.errors import InvalidInput, NotFound
from m1nd_runtime.graph.references import Ambiguous, find_one
from m1nd_runtime.index.snapshot import Node
from m1nd_runtime.investigations.marks import TrackedNode, current_id, tracked_node
from m1nd_runtime.investigations.records import Lens, Perspective
from m1nd_runtime.investigations.routes import Route, RouteStep, steps_from, version_of
from m1nd_runtime.investigations.store import new_id, store_of
from m1nd_runtime.investigations.symbol_tracker import SymbolTracker
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.wire import clip

PAGE_SIZE = 6
_SHOWN_STEPS = 10
_MOST_COMPARED = 40


@dataclass(frozen=True)
class RouteChoice:
    """A route as the caller names it."""

    version: int
    route_id: str | None
    index: int | None


@dataclass(frozen=True)
class PerspectiveView:
    perspective_id: str
    focus: TrackedNode | None
    routes: list[Route]
    route_set_version: int
    total_routes: int
    page: int
    total_pages: int
    depth: int
    path: list[str] | None
    """Only the last steps are shown."""
    filtering_reason: str | None
    branch_name: str | None
    branched_from: str | None


@dataclass(frozen=True)
class RouteSuggestion:
    perspective_id: str
    next_suggested_tool: str
    why: str
    route: Route | None
    route_set_version: int


class Position:
    """A walk, laid over the code as it is now."""

    def __init__(self, tracker: SymbolTracker, walk: Perspective) -> None:
        self.tracker, self.walk = tracker, walk
        self._locations = tracker.locate(walk.visited + walk.path)
        self.path = [current_id(mark, self._locations[mark]) for mark in walk.path]
        self.visited = list(dict.fromkeys(current_id(mark, self._locations[mark]) for mark in walk.visited))
        self.focus = self._locations[walk.path[-1]].node if walk.path else None

    @cached_property
    def steps(self) -> list[RouteStep]:
        if self.walk.path and self.focus is None:
            return []
        return steps_from(self.tracker, self.walk, self.focus, set(self.visited))

    def view(self, page: int = 1, page_size: int = PAGE_SIZE) -> PerspectiveView:
        walk, pages = self.walk, -(-len(self.steps) // page_size)
        routes = [step.route for step in self.steps[(page - 1) * page_size :][:page_size]]
        return PerspectiveView(
            perspective_id=walk.id,
            focus=tracked_node(walk.path[-1], self._locations[walk.path[-1]]) if walk.path else None,
            routes=routes,
            route_set_version=version_of(self.steps),
            total_routes=len(self.steps),
            page=page,
            total_pages=pages,
            depth=len(walk.path),
            path=self.path[-_SHOWN_STEPS:] or None,
            filtering_reason=None
            if routes
            else f"The last page is {pages}."
            if pages
            else self._why_no_routes(),
            branch_name=walk.name,
            branched_from=walk.branched_from,
        )

    def choose(self, choice: RouteChoice) -> RouteStep:
        """An id always means one target. An index does only in the list that the caller saw."""
        if (choice.route_id is None) == (choice.index is None):
            raise InvalidInput("A route is named by `route_id` or by `route_index`.", "Give exactly one.")
        for step in self.steps:
            if step.route.route_id == choice.route_id:
                return step
        if choice.version != version_of(self.steps):
            raise InvalidInput(
                f"Route set {choice.version} is out of date: the walk has moved, or the code has changed.",
                "Call perspective_routes for the present routes.",
            )
        if choice.index is not None and choice.index <= len(self.steps):
            return self.steps[choice.index - 1]
        raise NotFound(
            f"There is no route {clip(str(choice.route_id or choice.index), 60)} here.",
            f"perspective_routes lists the {len(self.steps)} that there are.",
        )

    def suggest(self) -> RouteSuggestion:
        route = next((step.route for step in self.steps if not step.route.visited), None)
        if route:
            tool, why = "perspective_follow", "It is the best-ranked route that this walk has not visited."
        elif self.walk.path:
            tool, why = "perspective_back", "Every route from here has been visited."
        else:
            tool, why = "perspective_close", "All that the query finds has been visited."
        why = why if self.steps else self._why_no_routes()
        return RouteSuggestion(self.walk.id, tool, why, route, version_of(self.steps))

    def _why_no_routes(self) -> str:
        narrowed = "" if self.walk.lens == Lens() else " through this lens"
        if not self.walk.path:
            return f"The query finds nothing{narrowed}. Try other words, or give an anchor_node."
        if self.focus is None:
            return "The focus is no longer in the graph. perspective_back returns to the step before."
        return f"No resolved edge leads on from here{narrowed}. `impact` also finds unresolved uses."


def position_of(call: Call, walk_id: str) -> Position:
    walk = store_of(call).get(Perspective, walk_id)
    return Position(SymbolTracker(call), walk)


def start(call: Call, agent: str, query: str, anchor: str | None, lens: Lens) -> PerspectiveView | Ambiguous:
    tracker = SymbolTracker(call)
    walk = Perspective(new_id(Perspective), agent, query, lens)
    if anchor:
        node = find_one(tracker.snapshot, anchor, "anchor_node")
        if isinstance(node, Ambiguous):
            return node
        walk = _with_step(tracker, walk, node)
    # A lens that is refused must leave no walk behind.
    view = Position(tracker, walk).view()
    store_of(call).put(walk)
    return view


def follow(call: Call, walk_id: str, choice: RouteChoice) -> PerspectiveView:
    store, tracker = store_of(call), SymbolTracker(call)

    def forward(walk: Perspective) -> Perspective:
        return _with_step(tracker, walk, Position(tracker, walk).choose(choice).node)

    with store.writing():
        return Position(tracker, store.change(Perspective, walk_id, forward)).view()


def back(call: Call, walk_id: str) -> PerspectiveView:
    store, tracker = store_of(call), SymbolTracker(call)

    def backward(walk: Perspective) -> Perspective:
        if not walk.path:
            raise InvalidInput(f"{walk.id} is at its query, so there is no step to undo.", "Follow a route.")
        return replace(walk, path=walk.path[:-1])

    with store.writing():
        return Position(tracker, store.change(Perspective, walk_id, backward)).view()


def branch(call: Call, agent: str | None, walk_id: str, name: str | None) -> PerspectiveView:
    tracker = SymbolTracker(call)
    walk = store_of(call).get(Perspective, walk_id)
    fork = replace(
        walk, id=new_id(Perspective), agent_id=agent or walk.agent_id, name=name, branched_from=walk.id
    )
    view = Position(tracker, fork).view()
    store_of(call).put(fork)
    return view


def _with_step(tracker: SymbolTracker, walk: Perspective, node: Node) -> Perspective:
    mark = tracker.mark([node.node_id])[node.node_id]
    others = tuple(each for each in walk.visited if each.node_id != mark.node_id)
    return replace(walk, path=(*walk.path, mark), visited=(*others, mark))


@dataclass(frozen=True)
class Comparison:
    shared_nodes: list[str]
    unique_to_a: list[str]
    unique_to_b: list[str]
    totals: dict[str, int]
    parted_after: str | None
    """The last step of the start that their paths have in common."""
    shared_next: list[str]
    """What both could step to now, and neither has visited."""


def compare(call: Call, one_id: str, other_id: str) -> Comparison:
    one, other = position_of(call, one_id), position_of(call, other_id)
    ahead = {step.route.node_id for step in other.steps if not step.route.visited}
    lists = {
        "shared_nodes": [each for each in one.visited if each in other.visited],
        "unique_to_a": [each for each in one.visited if each not in other.visited],
        "unique_to_b": [each for each in other.visited if each not in one.visited],
        "shared_next": [
            step.route.node_id for step in one.steps if not step.route.visited and step.route.node_id in ahead
        ],
    }
    common = list(takewhile(lambda pair: pair[0] == pair[1], zip(one.path, other.path, strict=False)))
    return Comparison(
        **{name: rows[:_MOST_COMPARED] for name, rows in lists.items()},
        totals={name: len(rows) for name, rows in lists.items()},
        parted_after=common[-1][0] if common else None,
    )


@dataclass(frozen=True)
class PerspectiveRow:
    perspective_id: str
    query: str
    focus_node_id: str | None
    depth: int
    visited: int
    branch_name: str | None
    branched_from: str | None


def row_of(walk: Perspective, focus: str | None) -> PerspectiveRow:
    counts = len(walk.path), len(walk.visited)
    return PerspectiveRow(walk.id, clip(walk.query, 200), focus, *counts, walk.name, walk.branched_from)
