"""Global PageRank: how much of the source leans on each node. It is kept until their links change."""

from m1nd_runtime.index.snapshot import Snapshot

_DAMPING = 0.85


def pagerank(snapshot: Snapshot) -> dict[int, float]:
    """Return the ranks by node id, scaled so that the highest is 1.

    A node that no source file uses has none.
    """
    ranks = snapshot.stored_ranks()
    if ranks is None:
        ranks = _compute(snapshot)
        snapshot.store_ranks(ranks)
    return ranks


def _compute(snapshot: Snapshot) -> dict[int, float]:
    pairs = snapshot.source_links()
    if not pairs:
        return {}
    import igraph

    vertices = {node: number for number, node in enumerate({node for pair in pairs for node in pair})}
    graph = igraph.Graph(len(vertices), [(vertices[a], vertices[b]) for a, b in pairs], directed=True)
    scores = graph.pagerank(damping=_DAMPING)
    highest = max(scores)
    # The ranks are rounded, so that the order of row ids cannot show in the last digits.
    return {target: round(scores[vertices[target]] / highest, 6) for _, target in pairs}
