"""What a file or symbol uses, and what uses it."""

from collections import Counter
from dataclasses import dataclass

from m1nd_runtime.graph.users import usages_of
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import Edge, Node, Snapshot
from m1nd_runtime.languages.facts import Relation

_MAX_FRONTIER = 300
_STRONGEST_FIRST = ["overrides", "inherits", "implements", "calls", "references", "imports"]


@dataclass(frozen=True)
class Neighbour:
    node: Node
    edge: Edge
    """This is the strongest of the edges that lead to the node."""
    sites: int
    hops: int
    is_test: bool


def neighbours(snapshot: Snapshot, members: list[Node], *, incoming: bool, radius: int) -> list[Neighbour]:
    """List the nearest first. At one distance, uses come before bare imports, and the most used first."""
    seen = {node.id for node in members}
    frontier = members
    found: list[Neighbour] = []
    for hops in range(1, radius + 1):
        first: dict[int, Edge] = {}
        sites: Counter[int] = Counter()
        if incoming:
            uses = [each.edge._replace(resolution=each.resolution) for each in usages_of(snapshot, frontier)]
        else:
            edges = snapshot.edges_from(node.id for node in frontier)
            uses = [edge for edge in edges if edge.relation != Relation.CONTAINS]
        for edge in sorted(
            uses,
            key=lambda edge: (_STRONGEST_FIRST.index(edge.relation), edge.line, edge.resolution),
        ):
            other = edge.source if incoming else edge.target
            if other not in seen:
                first.setdefault(other, edge)
                sites[other] += 1
        level = [
            Neighbour(
                node, first[node.id], sites[node.id], hops, snapshot.files[node.file_id].role == Role.TEST
            )
            for node in snapshot.nodes(first).values()
        ]
        # An import says nothing more where the same file also has a real use.
        in_use = {each.node.file_id for each in level if each.edge.relation != Relation.IMPORTS}
        level = [
            each
            for each in level
            if each.edge.relation != Relation.IMPORTS or each.node.file_id not in in_use
        ]
        level.sort(key=lambda each: (each.edge.relation == Relation.IMPORTS, -each.sites))
        found += level
        seen.update(first)
        frontier = [each.node for each in level if not each.node.is_file][:_MAX_FRONTIER]
    return found
