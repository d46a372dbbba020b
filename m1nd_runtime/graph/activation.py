"""Spreading activation: personalised PageRank over the neighbourhood of some seeds."""

from collections.abc import Mapping
from typing import NamedTuple

from m1nd_runtime.index.resolver import Resolution
from m1nd_runtime.index.snapshot import Edge, Snapshot
from m1nd_runtime.languages.facts import Relation

_DAMPING = 0.55
_HOPS = 2
_MAX_FRONTIER = 150
_FAMILIAR_DEGREE = 12
_WEIGHTS = {Resolution.EXACT: 1.0, Resolution.INFERRED: 0.8, Resolution.AMBIGUOUS: 0.3}
# Following these edges would spread activation from any symbol to all the others in its file or class.
_NOT_FOLLOWED = frozenset({Relation.CONTAINS, Relation.IMPORTS})


class NodeActivation(NamedTuple):
    energy: float
    """The energy runs from 0 to 1."""
    edge: Edge
    """The edge that joins the node to its strongest neighbour."""


def spread(snapshot: Snapshot, seeds: Mapping[int, float]) -> dict[int, NodeActivation]:
    edges = _neighbourhood(snapshot, set(seeds))
    if not edges:
        return {}
    import igraph

    nodes = sorted({*seeds, *(node for pair in edges for node in pair)})
    vertices = {node: number for number, node in enumerate(nodes)}
    graph = igraph.Graph(len(nodes), [(vertices[a], vertices[b]) for a, b in edges])
    scores = graph.personalized_pagerank(
        damping=_DAMPING,
        reset=[seeds.get(node, 0.0) for node in nodes],
        weights=[_WEIGHTS[Resolution(edge.resolution)] for edge in edges.values()],
    )
    # A helper that everything calls collects energy from everywhere, and says nothing of the topic.
    energy = {
        node: score / max(1.0, degree / _FAMILIAR_DEGREE)
        for node, score, degree in zip(nodes, scores, graph.degree(), strict=True)
    }
    highest = max(energy.values())
    strongest: dict[int, tuple[float, Edge]] = {}
    for (a, b), edge in edges.items():
        for node, other in ((a, b), (b, a)):
            pull = seeds.get(other, 0.0) + energy[other]
            if node not in strongest or pull > strongest[node][0]:
                strongest[node] = (pull, edge)
    return {
        node: NodeActivation(round(energy[node] / highest, 6), edge) for node, (_, edge) in strongest.items()
    }


def _neighbourhood(snapshot: Snapshot, seeds: set[int]) -> dict[tuple[int, int], Edge]:
    edges: dict[tuple[int, int], Edge] = {}
    seen, frontier = set(seeds), seeds
    for _ in range(_HOPS):
        found = [*snapshot.edges_from(frontier), *snapshot.edges_to(frontier)]
        for edge in sorted(found, key=lambda edge: (edge.line, edge.relation)):
            if edge.relation not in _NOT_FOLLOWED and edge.source != edge.target:
                edges.setdefault((edge.source, edge.target), edge)
        frontier = {node for pair in edges for node in pair} - seen
        if len(frontier) > _MAX_FRONTIER:
            # What the seeds use is few and telling; their callers may be thousands.
            frontier &= {target for source, target in edges if source in seeds}
        seen |= frontier
    return edges
