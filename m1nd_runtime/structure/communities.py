"""`refactor_plan`: groups of code that hold together, and the edges to cut to take one out."""

import random
import threading
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import igraph

from m1nd_runtime.index.resolver import Resolution
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import File, Node, Snapshot
from m1nd_runtime.languages.catalog import languages
from m1nd_runtime.languages.facts import Relation
from m1nd_runtime.reply.budget import Cut, Window, fit, page_of
from m1nd_runtime.wire import INLINE

_SEED = 1
_ITERATIONS = 10
_FILES_FOR_SYMBOLS = 12
"""Up to this many files are divided by their symbols, and more by whole files."""
_MEMBERS = Window(12, max_chars=1_000)
_EDGES = Window(6, max_chars=1_200)
_RISKS = ((0.5, "high"), (0.25, "medium"), (-1.0, "low"))
# igraph has one generator for the whole process.
_GENERATOR = threading.Lock()

EdgeWeights = Counter[tuple[Node, Node]]


@dataclass(frozen=True)
class InterfaceEdge:
    source: str
    target: str
    weight: int
    """The distinct uses that it stands for."""


@dataclass(frozen=True)
class Risk:
    level: str
    incoming: int
    outgoing: int
    is_cyclic: bool
    """The community both uses the rest and is used by it, so extracting it would make an import cycle."""


@dataclass(frozen=True)
class Community:
    community_id: int
    extracted_nodes: list[str]
    """The most central nodes come first."""
    extracted_labels: list[str]
    size: int
    interface_edges: list[InterfaceEdge]
    """The edges to cut, heaviest first."""
    total_interface_edges: int
    cohesion: float
    """The share of its edges' weight that stays inside it."""
    coupling: float
    risk: Risk


@dataclass(frozen=True)
class RefactorPlan:
    candidates: list[Community]
    filtering_reason: str | None
    granularity: str
    graph_modularity: float | None
    num_communities: int
    total_candidates: int
    nodes_analyzed: int
    cut: Cut = field(metadata=INLINE)


def refactor_plan(
    snapshot: Snapshot,
    in_scope: Callable[[str], bool],
    granularity: str | None,
    least_size: int,
    window: Window,
    *,
    only: int | None = None,
) -> RefactorPlan:
    """With `only`, the reply's room goes to that one community."""
    files = [file for file in snapshot.files.values() if file.language in languages() and in_scope(file.path)]
    files = [file for file in files if file.role == Role.SOURCE] or files
    granularity = granularity or ("symbol" if len(files) <= _FILES_FOR_SYMBOLS else "file")
    edge_weights = _edge_weights(snapshot, files, by_file=granularity == "file")
    groups, modularity = _leiden(edge_weights)
    room = (
        (_MEMBERS, _EDGES) if only is None else (Window(500, max_chars=5_000), Window(500, max_chars=7_000))
    )
    group_of = {node: number for number, group in enumerate(groups) for node in group}
    touching: dict[int, EdgeWeights] = defaultdict(Counter)
    for pair, weight in edge_weights.items():
        for number in {group_of[node] for node in pair}:
            touching[number][pair] = weight
    found = [
        _community(number, group, touching[number], *room)
        for number, group in enumerate(groups)
        if len(group) >= least_size and len(groups) > 1 and only in (None, number)
    ]
    found.sort(key=lambda each: (-each.cohesion * min(1.0, each.size / 10), each.community_id))
    rows, cut = page_of(found, window)
    why_empty = (
        f"The {len(group_of)} connected {granularity}s here form {len(groups)} communities, and none"
        f"{'' if only is None else f' with the id {only}'} of {least_size} or more can be split off."
    )
    return RefactorPlan(
        candidates=rows,
        filtering_reason=None if found else why_empty,
        granularity=granularity,
        graph_modularity=modularity,
        num_communities=len(groups),
        total_candidates=len(found),
        nodes_analyzed=len(group_of),
        cut=cut,
    )


def _edge_weights(snapshot: Snapshot, files: list[File], *, by_file: bool) -> EdgeWeights:
    nodes = {node.id: node for node in snapshot.nodes_in(*(file.id for file in files))}
    named = {(node.file_id, node.qualified): node for node in nodes.values()}
    tops = Counter((node.file_id, node.qualified.partition(".")[0]) for node in nodes.values())

    def unit(node: Node) -> Node:
        parts = node.qualified.split(".")
        # A class moves whole, unless it is most of the scope: then its methods are what is to be divided.
        depth = 0 if by_file else 2 if 2 * tops[node.file_id, parts[0]] > len(nodes) else 1
        return named.get((node.file_id, ".".join(parts[:depth])), node)

    units = {number: unit(node) for number, node in nodes.items()}
    pairs = {
        (edge.source, edge.target)
        for edge in snapshot.edges_from_files(file.id for file in files)
        if edge.target in units
        and edge.relation != Relation.CONTAINS
        and edge.resolution != Resolution.AMBIGUOUS
    }
    return Counter(
        (units[source], units[target])
        for source, target in pairs
        if units[source] != units[target]
        and (by_file or not (units[source].is_file or units[target].is_file))
    )


def _leiden(edge_weights: EdgeWeights) -> tuple[list[list[Node]], float | None]:
    """Return the communities, largest first.

    Nodes are ordered by id, so that equal graphs give equal plans.
    """
    nodes = sorted({node for pair in edge_weights for node in pair}, key=lambda node: node.node_id)
    if not nodes:
        return [], None
    vertices = {node: number for number, node in enumerate(nodes)}
    undirected: Counter[tuple[int, ...]] = Counter()
    for pair, weight in edge_weights.items():
        undirected[tuple(sorted(vertices[node] for node in pair))] += weight
    edges = sorted(undirected)
    graph, weights = igraph.Graph(len(nodes), edges), [undirected[edge] for edge in edges]
    with _GENERATOR:
        igraph.set_random_number_generator(random.Random(_SEED))
        try:
            clustering = graph.community_leiden("modularity", weights=weights, n_iterations=_ITERATIONS)
        finally:
            igraph.set_random_number_generator(random)
    groups = [
        [nodes[number] for number in members]
        for members in sorted(clustering, key=lambda each: (-len(each), each))
    ]
    return groups, graph.modularity(clustering.membership, weights=weights)


def _community(
    number: int, group: list[Node], edge_weights: EdgeWeights, member_room: Window, edge_room: Window
) -> Community:
    members = set(group)
    centrality: Counter[Node] = Counter()
    crossing, outgoing = [], 0
    for (source, target), weight in edge_weights.items():
        if source in members and target in members:
            centrality.update({source: weight, target: weight})
        else:
            crossing.append(InterfaceEdge(source.node_id, target.node_id, weight))
            outgoing += weight * (source in members)
    crossing.sort(key=lambda edge: (-edge.weight, edge.source, edge.target))
    cut_weight = sum(edge.weight for edge in crossing)
    coupling = cut_weight / edge_weights.total()
    central = sorted(group, key=lambda node: -centrality[node])
    shown, _ = fit((node.node_id for node in central), len(central), member_room)
    level = next(name for above, name in _RISKS if coupling > above)
    return Community(
        community_id=number,
        extracted_nodes=shown,
        extracted_labels=[node.label for node in central[: len(shown)]],
        size=len(group),
        interface_edges=fit(crossing, len(crossing), edge_room)[0],
        total_interface_edges=len(crossing),
        cohesion=1 - coupling,
        coupling=coupling,
        risk=Risk(level, cut_weight - outgoing, outgoing, 0 < outgoing < cut_weight),
    )
