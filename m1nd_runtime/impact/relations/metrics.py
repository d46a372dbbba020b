"""`metrics`: the size, branching and connectedness of files and symbols."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from m1nd_runtime.graph.pagerank import pagerank
from m1nd_runtime.graph.references import members_of
from m1nd_runtime.impact.sources import Sources
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.languages.facts import Relation, SymbolKind
from m1nd_runtime.reply.budget import Cut, Window, fit
from m1nd_runtime.wire import INLINE

_CODE_ROLES = (Role.SOURCE, Role.TEST, Role.EXAMPLE)


@dataclass(frozen=True)
class MetricsRow:
    node_id: str
    type: str
    loc: int
    complexity: int | None
    """This counts one for each function and one for each branch. It is None for a file that is not parsed."""
    function_count: int | None
    in_degree: int
    out_degree: int
    """The degrees count distinct definitions outside the node, or for a file distinct other files."""
    pagerank: float


@dataclass(frozen=True)
class MetricsSummary:
    total_files: int
    total_loc: int
    total_functions: int
    total_entries: int


@dataclass(frozen=True)
class Metrics:
    entries: list[MetricsRow]
    summary: MetricsSummary
    filtering_reason: str | None
    cut: Cut = field(metadata=INLINE)


def metrics(
    snapshot: Snapshot, is_in_scope: Callable[[str], bool], types: Collection[str], sort: str, window: Window
) -> Metrics:
    in_scope = [file for file in snapshot.files.values() if is_in_scope(file.path)]
    # A lock file or a changelog would lead every list, unless nothing else was asked about.
    files = [file for file in in_scope if file.role in _CODE_ROLES] or in_scope
    everything = snapshot.nodes_in(*(file.id for file in files))
    nodes = [node for node in everything if node.type in types]
    calculator = _MetricsCalculator(snapshot, everything)
    keys: dict[str, Callable[[Node], float | str]] = {
        "loc_desc": lambda node: node.line_start - node.line_end,
        "complexity_desc": lambda node: -(calculator.complexity(node) or 0),
        "pagerank_desc": lambda node: -calculator.rank(node),
        "name_asc": lambda node: node.path if node.is_file else node.label,
    }
    nodes.sort(key=keys[sort])
    entries, cut = fit(map(calculator.entry, nodes[window.offset :]), len(nodes), window)
    functions = sum(node.kind == SymbolKind.FUNCTION for node in everything)
    summary = MetricsSummary(len(files), sum(file.lines for file in files), functions, len(nodes))
    reason = f"The {len(files)} files in scope have {len(nodes)} nodes of these types."
    return Metrics(entries, summary, None if entries else reason, cut)


class _MetricsCalculator:
    def __init__(self, snapshot: Snapshot, nodes: list[Node]) -> None:
        self._snapshot = snapshot
        self._sources = snapshot.keep(Sources)
        self._ranks = pagerank(snapshot)
        self._decisions: dict[str, list[int] | None] = {}
        self._functions: dict[str, list[int]] = defaultdict(list)
        self._file_ranks: dict[str, float] = defaultdict(float)
        for node in nodes:
            self._file_ranks[node.path] = max(self._file_ranks[node.path], self._ranks.get(node.id, 0.0))
            if node.kind == SymbolKind.FUNCTION:
                self._functions[node.path].append(node.line_start)

    def rank(self, node: Node) -> float:
        """Return a node's PageRank. A file has the rank of its most central definition."""
        return self._file_ranks[node.path] if node.is_file else self._ranks.get(node.id, 0.0)

    def complexity(self, node: Node) -> int | None:
        if node.path not in self._decisions:
            from m1nd_runtime.languages.decisions import decision_lines

            root = self._sources.tree(node.path)
            self._decisions[node.path] = decision_lines(root) if root else None
        decisions = self._decisions[node.path]
        return (
            None
            if decisions is None
            else _within(decisions, node) + max(1, _within(self._functions[node.path], node))
        )

    def entry(self, node: Node) -> MetricsRow:
        snapshot = self._snapshot
        inside = {each.id for each in members_of(snapshot, node)}
        into = [
            edge
            for edge in snapshot.edges_to(inside)
            if edge.source not in inside and edge.relation != Relation.CONTAINS
        ]
        out = [
            edge
            for edge in snapshot.edges_from(inside)
            if edge.target not in inside and edge.relation != Relation.CONTAINS
        ]
        return MetricsRow(
            node_id=node.node_id,
            type=node.type,
            loc=snapshot.files[node.file_id].lines if node.is_file else node.line_end - node.line_start + 1,
            complexity=self.complexity(node),
            function_count=None
            if node.kind == SymbolKind.FUNCTION
            else _within(self._functions[node.path], node),
            in_degree=len({edge.source_file if node.is_file else edge.source for edge in into}),
            out_degree=len({edge.target_file if node.is_file else edge.target for edge in out}),
            pagerank=self.rank(node),
        )


def _within(lines: list[int], node: Node) -> int:
    return bisect_right(lines, node.line_end) - bisect_left(lines, node.line_start)
