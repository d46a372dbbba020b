"""The nodes and edges that a lock covers."""

from collections.abc import Callable, Iterable
from functools import cache

from m1nd_runtime.graph.users import parts_of, usages_of
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.investigations.route_details import lines_of
from m1nd_runtime.investigations.routes import digest_of
from m1nd_runtime.languages.facts import Relation


def region_of(snapshot: Snapshot, roots: Iterable[Node], radius: int, most: int) -> list[Node]:
    """The roots with their members, and what is within `radius` uses. It stops growing past `most`."""
    found = {each.id: each for root in roots for each in parts_of(snapshot, root)}
    frontier = list(found.values())
    for _ in range(radius):
        if len(found) > most:
            break
        links = [(edge.target, edge.relation) for edge in snapshot.edges_from(each.id for each in frontier)]
        links += [(usage.edge.source, usage.edge.relation) for usage in usages_of(snapshot, frontier)]
        # An import would bring in a whole file, and with it every edit of that file.
        near = {other for other, relation in links if relation not in (Relation.CONTAINS, Relation.IMPORTS)}
        added = snapshot.nodes(near - found.keys())
        found |= added
        frontier = list(added.values())
    return sorted(found.values(), key=lambda node: (node.path, node.line_start, node.node_id))


def edges_of(snapshot: Snapshot, nodes: Iterable[Node]) -> set[tuple[str, ...]]:
    """Take every edge that starts or ends in the region, so that a new caller from outside counts."""
    ids = [node.id for node in nodes]
    edges = [
        edge
        for edge in (*snapshot.edges_from(ids), *snapshot.edges_to(ids))
        if edge.relation != Relation.CONTAINS
    ]
    ends = snapshot.nodes({end for edge in edges for end in (edge.source, edge.target)})
    return {(ends[edge.source].node_id, edge.relation, ends[edge.target].node_id) for edge in edges}


def own_digests(snapshot: Snapshot, nodes: list[Node]) -> Callable[[Node], str]:
    """So that an edit of a method is not reported again for its class and its file."""
    lines = cache(lambda path: lines_of(snapshot, path))

    def digest(node: Node) -> str:
        inner = {
            number
            for each in nodes
            if each.path == node.path
            and not each.is_file
            and (node.is_file or each.qualified.startswith(f"{node.qualified}."))
            for number in range(each.line_start, each.line_end + 1)
        }
        own = enumerate(lines(node.path)[node.line_start - 1 : node.line_end], node.line_start)
        # With no members there is nothing to subtract, and the tracker's verdict stands.
        kept = [line.rstrip() for number, line in own if number not in inner and line.strip()]
        return digest_of(*kept) if inner else ""

    return digest
