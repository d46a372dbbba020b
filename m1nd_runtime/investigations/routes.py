"""The steps that a walk can take from where it stands, worked out from the graph as it is now."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from m1nd_runtime.graph.scopes import scope_filter
from m1nd_runtime.graph.users import AMBIGUOUS, EXACT, INFERRED, usages_of
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.index.words import terms_of
from m1nd_runtime.investigations.records import Lens, Perspective
from m1nd_runtime.investigations.symbol_tracker import SymbolTracker
from m1nd_runtime.languages.facts import Relation

MATCHES = "matches"
_MOST_MATCHES = 30
# Chosen by judgement, not fitted. What is not listed counts in full.
_BY_RELATION: dict[str, float] = {Relation.REFERENCES: 0.8, Relation.CONTAINS: 0.7, Relation.IMPORTS: 0.5}
_BY_RESOLUTION = {EXACT: 1.0, INFERRED: 0.9, AMBIGUOUS: 0.5}
_OFF_TOPIC, _NOT_SOURCE, _VISITED = 0.4, 0.6, 0.2


@dataclass(frozen=True)
class Route:
    route_index: int
    route_id: str
    node_id: str
    line: int
    relation: str
    direction: str | None
    """`out` if the focus uses or holds it, `in` if it uses or holds the focus."""
    score: float
    resolution: str | None = None
    at: str | None = None
    """Where the use is written."""
    visited: bool | None = None


class RouteStep(NamedTuple):
    route: Route
    node: Node


class _Link(NamedTuple):
    node: Node
    relation: str
    direction: str | None = None
    resolution: str | None = None
    at: str | None = None


def steps_from(
    tracker: SymbolTracker, walk: Perspective, focus: Node | None, visited: set[str]
) -> list[RouteStep]:
    """Give one route for each target, best first. Without a focus, the routes are what the query finds."""
    snapshot, lens = tracker.snapshot, walk.lens
    relevance = tracker.relevance(walk.query, lens.scope)
    top = max(relevance.values(), default=1.0) or 1.0
    in_scope = scope_filter(snapshot, lens.scope)

    asked = set(terms_of(walk.query).split())

    def score(link: _Link) -> float:
        value = relevance.get(link.node, 0.0) / top
        if focus:
            # `seek` gives only the best few symbols of a file, and a neighbour is rarely among them.
            shared = asked.intersection(terms_of(f"{link.node.label} {link.node.summary}").split())
            value = max(value, len(shared) / (len(shared) + 1))
            value = _OFF_TOPIC + (1 - _OFF_TOPIC) * value
            value *= _BY_RELATION.get(link.relation, 1.0) * _BY_RESOLUTION[link.resolution or EXACT]
            value *= 1.0 if snapshot.files[link.node.file_id].role == Role.SOURCE else _NOT_SOURCE
        return value * (_VISITED if link.node.node_id in visited else 1.0)

    links = _links_of(snapshot, focus, lens) if focus else (_Link(node, MATCHES) for node in relevance)
    wanted = [
        link
        for link in links
        if link.node != focus
        and in_scope(link.node.path)
        and (not lens.node_types or link.node.type in lens.node_types)
    ]
    best: dict[Node, _Link] = {}
    for link in sorted(wanted, key=lambda link: (-score(link), link.node.node_id, *map(str, link[1:]))):
        best.setdefault(link.node, link)
    origin = focus.node_id if focus else ""
    return [
        RouteStep(
            Route(
                route_index=number,
                route_id=f"route_{digest_of(origin, node.node_id)[:6]}",
                node_id=node.node_id,
                line=node.line_start,
                relation=link.relation,
                direction=link.direction,
                score=score(link),
                resolution=link.resolution,
                at=link.at,
                visited=node.node_id in visited or None,
            ),
            node,
        )
        for number, (node, link) in enumerate(list(best.items())[: None if focus else _MOST_MATCHES], 1)
    ]


def version_of(steps: list[RouteStep]) -> int:
    """The version is a hash of the routes, so it needs no counter and changes when an edit reorders them."""
    return int(digest_of(*(step.route.route_id for step in steps))[:6], 16) + 1


def digest_of(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:24]


def _links_of(snapshot: Snapshot, focus: Node, lens: Lens) -> Iterator[_Link]:
    links = []
    if lens.direction != "in":
        links += [(edge, edge.target, "out", edge.resolution) for edge in snapshot.edges_from([focus.id])]
    if lens.direction != "out":
        holders = snapshot.edges_to([focus.id], Relation.CONTAINS)
        links += [(edge, edge.source, "in", edge.resolution) for edge in holders]
        links += [(use.edge, use.edge.source, "in", use.resolution) for use in usages_of(snapshot, [focus])]
    nodes = snapshot.nodes({other for _, other, _, _ in links})
    for edge, other, direction, resolution in links:
        if lens.relations and edge.relation not in lens.relations:
            continue
        if edge.relation == Relation.CONTAINS:
            yield _Link(nodes[other], edge.relation, direction)
        else:
            at = f"{snapshot.files[edge.source_file].path}:{edge.line}"
            yield _Link(nodes[other], edge.relation, direction, resolution, at)
