"""A lock's baseline, and what has changed in its region since. A lock blocks no edit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.graph.references import find_nodes
from m1nd_runtime.index.snapshot import Node
from m1nd_runtime.investigations.marks import (
    CHANGED,
    MISSING,
    MOVED,
    UNCHANGED,
    TrackedNode,
    current_id,
    tracked_node,
)
from m1nd_runtime.investigations.records import Lock, LockedNode
from m1nd_runtime.investigations.regions import edges_of, own_digests, region_of
from m1nd_runtime.investigations.store import now_ms
from m1nd_runtime.investigations.symbol_tracker import SymbolTracker
from m1nd_runtime.wire import clip

MOST_NODES = 1_000
ADDED, REMOVED = "added", "removed"
_QUERY_HITS = 10


@dataclass(frozen=True)
class EdgeChange:
    status: str
    source: str
    relation: str
    target: str


@dataclass(frozen=True)
class RegionChanges:
    nodes: list[TrackedNode]
    edges: list[EdgeChange]


def roots_for(tracker: SymbolTracker, lock: Lock, references: Sequence[str]) -> list[Node]:
    roots = []
    for reference in references:
        nodes = find_nodes(tracker.snapshot, reference)
        if len(nodes) > 1:
            raise InvalidInput(
                f"{clip(reference, 100)} can mean {len(nodes)} things.",
                f"Name one, such as {', '.join(each.node_id for each in nodes[:3])}.",
            )
        roots += nodes
    if lock.query:
        hits = list(tracker.relevance(lock.query))[:_QUERY_HITS]
        if not hits:
            raise InvalidInput("The query finds nothing to lock.", "Try other words, or the scope `node`.")
        roots += hits
    return roots


def with_baseline(tracker: SymbolTracker, lock: Lock, roots: Sequence[Node]) -> Lock:
    nodes = region_of(tracker.snapshot, roots, lock.radius, MOST_NODES)
    if len(nodes) > MOST_NODES:
        raise InvalidInput(
            f"This region has over {MOST_NODES} nodes, which is the most that a lock holds.",
            "Use a smaller radius or fewer roots, or several locks.",
        )
    marks = tracker.mark(node.node_id for node in nodes)
    digest = own_digests(tracker.snapshot, nodes)
    return replace(
        lock,
        nodes=tuple(LockedNode(marks[node.node_id], digest(node), node in roots) for node in nodes),
        edges=tuple(sorted(edges_of(tracker.snapshot, nodes))),
        baseline_at_ms=now_ms(),
    )


def surviving_roots(tracker: SymbolTracker, lock: Lock) -> list[Node]:
    locations = tracker.locate(locked.mark for locked in lock.nodes if locked.is_root)
    return [location.node for location in locations.values() if location.node]


def changes_in(tracker: SymbolTracker, lock: Lock) -> RegionChanges:
    snapshot = tracker.snapshot
    locations = tracker.locate(locked.mark for locked in lock.nodes)
    kept = [location.node for location in locations.values() if location.node]
    roots = [node for locked in lock.nodes if locked.is_root and (node := locations[locked.mark].node)]
    # A new neighbour shows as an edge. Only what is new inside the roots is a new node.
    added = sorted(set(region_of(snapshot, roots, 0, MOST_NODES)) - set(kept), key=lambda node: node.node_id)
    digest = own_digests(snapshot, kept + added)
    nodes = []
    for locked in lock.nodes:
        location = locations[locked.mark]
        if (
            location.status == CHANGED
            and location.node
            and locked.own_digest
            and digest(location.node) == locked.own_digest
        ):
            has_moved = location.node.node_id != locked.mark.node_id
            location = replace(location, status=MOVED if has_moved else UNCHANGED, reason=None, diff=None)
        if location.status != UNCHANGED:
            nodes.append(tracked_node(locked.mark, location))
    nodes += [TrackedNode(node.node_id, ADDED, node.line_start) for node in added]
    order = [MISSING, CHANGED, ADDED, MOVED]
    nodes.sort(key=lambda each: order.index(each.status) if each.status in order else len(order))

    renamed = {mark.node_id: current_id(mark, location) for mark, location in locations.items()}
    before = {tuple(renamed.get(part, part) for part in edge) for edge in lock.edges}
    after = edges_of(snapshot, kept + added)
    edges = [EdgeChange(REMOVED, *edge) for edge in sorted(before - after)]
    return RegionChanges(nodes, edges + [EdgeChange(ADDED, *edge) for edge in sorted(after - before)])
