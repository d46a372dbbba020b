"""A closer look at where a route leads, without going there."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from m1nd_runtime.graph.references import innermost
from m1nd_runtime.graph.users import spelling_of, usages_of
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.investigations.routes import Route, RouteStep
from m1nd_runtime.languages.facts import Relation
from m1nd_runtime.limits import LINE_CHARS
from m1nd_runtime.reply.budget import fit_lines
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.text import split_lines

_PEEK_LINES, _PEEK_CHARS = 60, 6_000
_MOST_OF_A_KIND = 6
_LEAST_SHARED_CALLERS = 2


@dataclass(frozen=True)
class RouteDetails:
    route: Route
    type: str
    signature: str | None
    summary: str | None
    line_end: int
    use: str | None
    """The line that makes the edge."""
    users: int
    uses: int
    possible_uses: int


@dataclass(frozen=True)
class Peek:
    node_id: str
    file_path: str
    line_start: int
    line_end: int
    content: str
    truncated: bool


@dataclass(frozen=True)
class Affinity:
    node_id: str
    kind: str
    reason: str


def lines_of(snapshot: Snapshot, path: str) -> list[str]:
    return split_lines(snapshot.text(path) or "")


def inspect(snapshot: Snapshot, step: RouteStep) -> RouteDetails:
    node, use = step.node, None
    if step.route.at:
        path, _, line = step.route.at.rpartition(":")
        use = clip("".join(lines_of(snapshot, path)[int(line) - 1 : int(line)]).strip(), LINE_CHARS)
    possible = [] if node.is_file else snapshot.possible_uses(spelling_of(snapshot, node))
    return RouteDetails(
        route=step.route,
        type=node.type,
        signature=node.signature or None,
        summary=node.summary or None,
        line_end=node.line_end,
        use=use,
        users=len({usage.edge.source for usage in usages_of(snapshot, [node])}),
        uses=len(
            {edge.target for edge in snapshot.edges_from([node.id]) if edge.relation != Relation.CONTAINS}
        ),
        possible_uses=sum(len(each.lines) for each in possible),
    )


def peek(snapshot: Snapshot, node: Node) -> Peek:
    whole = lines_of(snapshot, node.path)[node.line_start - 1 : node.line_end]
    lines = fit_lines(whole[:_PEEK_LINES], _PEEK_CHARS)
    last = node.line_start + max(len(lines), 1) - 1
    return Peek(node.node_id, node.path, node.line_start, last, "\n".join(lines), lines != whole)


def affinities(snapshot: Snapshot, node: Node) -> list[list[Affinity]]:
    """Links that the graph has no edge for, in one list for each kind."""
    return [list(_possible_users(snapshot, node)), list(_called_together(snapshot, node))]


def best_of(kinds: list[list[Affinity]]) -> list[Affinity]:
    return [each for kind in kinds for each in kind[:_MOST_OF_A_KIND]]


def _possible_users(snapshot: Snapshot, node: Node) -> Iterator[Affinity]:
    name = "" if node.is_file else spelling_of(snapshot, node)
    for path, lines in snapshot.possible_uses(name):
        nodes = snapshot.nodes_in(snapshot.files_by_path[path].id)
        for user, line in {innermost(nodes, line): line for line in lines}.items():
            reason = f"{path}:{line} uses the name {name}, and what it means there is not known."
            yield Affinity(user.node_id, "possible_use", reason)


def _called_together(snapshot: Snapshot, node: Node) -> Iterator[Affinity]:
    callers = {edge.source for edge in snapshot.edges_to([node.id], Relation.CALLS)}
    linked = {node.id, *callers, *(edge.target for edge in snapshot.edges_from([node.id]))}
    calls = {(edge.source, edge.target) for edge in snapshot.edges_from(callers, Relation.CALLS)}
    counts = Counter(target for _, target in calls if target not in linked)
    others = snapshot.nodes(each for each, count in counts.items() if count >= _LEAST_SHARED_CALLERS)
    for other in sorted(others.values(), key=lambda each: -counts[each.id]):
        reason = f"{counts[other.id]} of the {len(callers)} callers of {node.label} call this too."
        yield Affinity(other.node_id, "called_together", reason)
