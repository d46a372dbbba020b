"""What the dashboard draws of the code: the files, the memories pinned to them, and a node's neighbours."""

from collections import Counter
from dataclasses import dataclass

from m1nd_runtime.graph.references import find_nodes, members_of
from m1nd_runtime.graph.users import RESOLUTIONS
from m1nd_runtime.index.snapshot import Edge, Node, Snapshot, node_id_of
from m1nd_runtime.memory.anchors.freshness import check_freshness
from m1nd_runtime.memory.banks import open_bank
from m1nd_runtime.memory.storage.store import Filter
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.text import split_lines

_MOST_PINNED = 2_000
_MOST_NEIGHBOURS = 200
_MOST_FOUND = 200
_MOST_SOURCE_LINES = 2_000
_SOURCE_LINE_CHARS = 1_000


@dataclass(frozen=True)
class FileTree:
    files: list[str]
    plain: list[str]
    """These files are only text, and so have no symbols to unfold."""
    nodes: int
    edges: int


@dataclass(frozen=True)
class Pin:
    id: str
    text: str
    kind: str
    author: str
    path: str
    symbol: str | None
    line: int | None
    stale: bool
    """Whether the whole memory is stale. It may cite other code too."""
    reason: str | None
    """How this piece of its evidence has changed."""
    diff: str | None


@dataclass(frozen=True)
class Pins:
    pins: list[Pin]
    shown: int
    total: int
    """This counts the memories that cite code. Only the newest are `shown`."""


@dataclass(frozen=True)
class TreeSymbol:
    id: str
    name: str
    type: str
    path: str
    line: int
    line_end: int


@dataclass(frozen=True)
class Found:
    symbols: list[TreeSymbol]
    total: int


@dataclass(frozen=True)
class TreeNeighbour:
    id: str
    name: str
    path: str
    relation: str
    resolution: str
    """The most certain of the edges that it stands for, or `possible` for a name that was not resolved."""
    count: int


@dataclass(frozen=True)
class Neighbourhood:
    node: TreeSymbol
    signature: str
    summary: str
    source: list[str] | None
    """A symbol's first lines."""
    used_by: list[TreeNeighbour]
    used_by_total: int
    uses: list[TreeNeighbour]
    uses_total: int
    possible: list[TreeNeighbour]
    possible_total: int


def files(snapshot: Snapshot) -> FileTree:
    unparsed = {each.id: each.path for each in snapshot.files.values() if each.language is None}
    outlined = {node.file_id for node in snapshot.nodes_in(*unparsed) if not node.is_file}
    plain = [path for file_id, path in unparsed.items() if file_id not in outlined]
    return FileTree(list(snapshot.files_by_path), plain, snapshot.node_count, snapshot.edge_count)


def pins(call: Call) -> Pins:
    wanted = Filter(anchored=True)
    with open_bank(call) as bank:
        newest = bank.store.select(wanted, _MOST_PINNED)
        superseded = bank.successors(each.id for each in newest)
        # Agents are not shown these beside the code either.
        memories = [each for each in newest if each.id not in superseded and each.status != "refuted"]
        total = bank.store.count(wanted) - len(newest) + len(memories)
        statuses = check_freshness(bank.working_tree, memories)
    found = [
        Pin(
            id=each.id,
            text=clip(each.text, 400),
            kind=each.kind,
            author=each.author,
            path=at.path,
            symbol=at.symbol,
            line=at.line,
            stale=statuses[each.id].is_stale,
            reason=at.reason,
            diff=at.diff,
        )
        for each in memories
        for at in statuses[each.id].findings
        if at.path
    ]
    return Pins(found, len(memories), total)


def symbols(snapshot: Snapshot, reference: str) -> list[TreeSymbol]:
    members = members_of(snapshot, find_nodes(snapshot, reference)[0])
    return [_symbol(node) for node in members if not node.is_file]


def find_symbols(snapshot: Snapshot, query: str) -> Found:
    """Every word is in its path or name, and the end of one in its own name. Exact names lead."""
    words = query.lower().replace("::", " ").removesuffix("()").split()
    ends = {word.rpartition(".")[2] for word in words if "/" not in word} - {""}
    names = [name for name in snapshot.symbol_names() if any(end in name.lower() for end in ends)]
    nodes = [
        node
        for node in snapshot.nodes_named(*names)
        if not node.is_file and all(word in f"{node.path} {node.qualified}".lower() for word in words)
    ]
    nodes.sort(key=lambda node: (node.name.lower() not in ends, len(node.name)))
    return Found([_symbol(node) for node in nodes[:_MOST_FOUND]], len(nodes))


def neighbourhood(snapshot: Snapshot, reference: str) -> Neighbourhood:
    """A class stands for its members too, and a file for all that it defines."""
    node = find_nodes(snapshot, reference)[0]
    inside = {each.id for each in members_of(snapshot, node)}
    used_by = _neighbours(snapshot, node, inside, [(each.source, each) for each in snapshot.edges_to(inside)])
    uses = _neighbours(snapshot, node, inside, [(each.target, each) for each in snapshot.edges_from(inside)])
    possible = [
        TreeNeighbour(
            node_id_of(path),
            f"{path.rpartition('/')[2]}:{lines[0]}",
            path,
            "uses the name",
            "possible",
            len(lines),
        )
        for path, lines in ([] if node.is_file else snapshot.possible_uses(node.name))
    ]
    return Neighbourhood(
        node=_symbol(node),
        signature=node.signature,
        summary=node.summary,
        source=None if node.is_file else _source(snapshot, node),
        used_by=used_by[:_MOST_NEIGHBOURS],
        used_by_total=len(used_by),
        uses=uses[:_MOST_NEIGHBOURS],
        uses_total=len(uses),
        possible=possible[:_MOST_NEIGHBOURS],
        possible_total=len(possible),
    )


def _source(snapshot: Snapshot, node: Node) -> list[str]:
    lines = split_lines(snapshot.text(node.path) or "")[node.line_start - 1 : node.line_end]
    return [clip(line, _SOURCE_LINE_CHARS) for line in lines[:_MOST_SOURCE_LINES]]


def _neighbours(
    snapshot: Snapshot, centre: Node, inside: set[int], ends: list[tuple[int, Edge]]
) -> list[TreeNeighbour]:
    crossing = [(end, edge) for end, edge in ends if end not in inside and edge.relation != "contains"]
    nodes = snapshot.nodes({end for end, _ in crossing})
    groups: dict[tuple[str, str, str], list[Edge]] = {}
    for end, edge in crossing:
        other = nodes[end]
        name = other.path.rpartition("/")[2] if centre.is_file or other.is_file else other.label
        key = (node_id_of(other.path) if centre.is_file else other.node_id, name, other.path)
        groups.setdefault(key, []).append(edge)
    found = [
        TreeNeighbour(
            *key,
            Counter(sorted(edge.relation for edge in edges)).most_common(1)[0][0],
            min((edge.resolution for edge in edges), key=RESOLUTIONS.index),
            len(edges),
        )
        for key, edges in groups.items()
    ]
    return sorted(
        found,
        key=lambda each: (
            snapshot.files_by_path[each.path].role != "source",
            each.relation == "imports",
            -each.count,
            each.id,
        ),
    )


def _symbol(node: Node) -> TreeSymbol:
    return TreeSymbol(node.node_id, node.label, node.type, node.path, node.line_start, node.line_end)
