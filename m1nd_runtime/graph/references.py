"""From what a caller typed to files and nodes. An unknown name gets candidates, never a substitute."""

import os
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from m1nd_runtime.errors import NotFound, close_names, did_you_mean
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import File, Node, Snapshot
from m1nd_runtime.languages.catalog import module_path
from m1nd_runtime.languages.conventions import is_constructor
from m1nd_runtime.limits import REPLY_CHARS
from m1nd_runtime.reply.budget import Window, fit
from m1nd_runtime.wire import clip

_NODE_ID = re.compile(r"file::(?P<path>.+)::[a-z]+::(?P<name>[^:#]+)(?:#\d+)?", re.DOTALL)
_AT_LINE = re.compile(r"(?P<path>.+?):(?P<line>\d{1,9})(?::\d+)?", re.DOTALL)
_MAX_CANDIDATES = 50


@dataclass(frozen=True)
class NodeCandidate:
    node_id: str
    line_start: int


@dataclass(frozen=True)
class Ambiguous:
    """The reply to a name that several symbols have."""

    candidates: list[NodeCandidate]
    total_candidates: int
    filtering_reason: str

    @property
    def failed(self) -> bool:
        return True


def find_one(snapshot: Snapshot, reference: str, parameter: str) -> Node | Ambiguous:
    """The node that `reference` means. `parameter` is where the caller is told to pass a candidate."""
    return only_one(snapshot, find_nodes(snapshot, reference), parameter)


def only_one(
    snapshot: Snapshot, nodes: list[Node], parameter: str, chars: int = REPLY_CHARS
) -> Node | Ambiguous:
    if len(nodes) == 1:
        return nodes[0]
    users = Counter(edge.target for edge in snapshot.edges_to(node.id for node in nodes))
    ranked = sorted(
        nodes, key=lambda node: (snapshot.files[node.file_id].role != Role.SOURCE, -users[node.id])
    )
    rows = (NodeCandidate(node.node_id, node.line_start) for node in ranked)
    candidates, _ = fit(rows, len(nodes), Window(_MAX_CANDIDATES, max_chars=chars))
    return Ambiguous(
        candidates, len(nodes), f"{len(nodes)} symbols have this name. Pass one node_id as `{parameter}`."
    )


def members_of(snapshot: Snapshot, target: Node) -> list[Node]:
    """The target and all that is defined inside it."""
    nodes = snapshot.nodes_in(target.file_id)
    if target.is_file:
        return nodes
    return [node for node in nodes if node == target or node.qualified.startswith(f"{target.qualified}.")]


def find_file(snapshot: Snapshot, given: str) -> File:
    path = snapshot.workspace.relative(given)
    if file := snapshot.files_by_path.get(path):
        return file
    if reason := snapshot.skipped.get(path):
        raise NotFound(
            f"{path} is not in the graph ({reason}).",
            "`view` reads text that is set aside, and a `!` rule in .m1ndignore takes it in.",
        )
    if os.path.isdir(snapshot.workspace.root / path):
        raise NotFound(f"{path or '.'} is a folder.", "Name a file; `glob` lists them.")
    raise no_such_file(path, snapshot.files_by_path)


def no_such_file(path: str, known: Collection[str]) -> NotFound:
    name = path.rpartition("/")[2]
    names = {name, *close_names(name, (each.rpartition("/")[2] for each in known))}
    namesakes = [each for each in known if each.rpartition("/")[2] in names]
    candidates = (
        [each for each in namesakes if each.endswith(f"/{path}")] or close_names(path, namesakes) or namesakes
    )
    return NotFound(
        f"There is no file {clip(path, 200)} in the workspace, or it is ignored.",
        did_you_mean(sorted(candidates)[:3], "`glob` lists the files."),
    )


def find_nodes(snapshot: Snapshot, reference: str, within: File | None = None) -> list[Node]:
    """Return all that a node id, a path, `path:line`, `path::name` or a dotted name can mean, or raise."""
    if parts := _NODE_ID.fullmatch(reference):
        nodes = _named(snapshot, parts["name"], find_file(snapshot, parts["path"]))
        return [node for node in nodes if node.node_id == reference] or nodes
    path, _, name = reference.removeprefix("file::").partition("::")
    if name and reference not in snapshot.files_by_path and (path in snapshot.files_by_path or "/" in path):
        return _named(snapshot, name, find_file(snapshot, path))
    if reference not in snapshot.files_by_path and (parts := _AT_LINE.fullmatch(reference)):
        file, line = find_file(snapshot, parts["path"]), int(parts["line"])
        if not 1 <= line <= max(1, file.lines):
            raise NotFound(f"{file.path} has no line {line}.", f"It has {file.lines} lines.")
        return [innermost(snapshot.nodes_in(file.id), line)]
    if within is None and (reference in snapshot.files_by_path or re.search(r"[/\\]|^file::", reference)):
        return [node for node in snapshot.nodes_in(find_file(snapshot, reference).id) if node.is_file]
    return _named(snapshot, reference, within)


def line_in(reference: str) -> int | None:
    parts = _AT_LINE.fullmatch(reference)
    return int(parts["line"]) if parts else None


def innermost(nodes: list[Node], line: int) -> Node:
    """Return the smallest of one file's nodes that holds the line."""
    holding = [node for node in nodes if node.is_file or node.line_start <= line <= node.line_end]
    return min(
        holding, key=lambda node: (node.is_file, node.line_end - node.line_start, -len(node.qualified))
    )


def nodes_called(snapshot: Snapshot, name: str, within: File | None = None) -> list[Node]:
    """The nodes that a plain or dotted name can mean, if any. The dots may start in a module's path."""
    name = re.sub(r"::|(?<=\w)#", ".", name).removesuffix("()")
    last = name.rpartition(".")[2]
    pool = snapshot.nodes_in(within.id) if within else snapshot.nodes_named(last, name)
    return [
        node
        for node in pool
        if node.name == name
        or f".{module_path(node.path)}.{node.qualified}".replace("/", ".").endswith(f".{name}")
    ]


def _meant(snapshot: Snapshot, name: str, nodes: list[Node]) -> list[Node]:
    """Where a class names its constructor, `Till` means the class and `Till.Till` the constructor."""
    constructors = [
        node for node in nodes if is_constructor(snapshot.files[node.file_id].language, node.qualified)
    ]
    classes = {node.qualified.rpartition(".")[0] for node in constructors}
    own_classes = [node for node in nodes if node.qualified in classes]
    if not own_classes:
        return nodes
    dropped = own_classes if name.endswith(f"{own_classes[0].name}.{own_classes[0].name}") else constructors
    return [node for node in nodes if node not in dropped]


def _named(snapshot: Snapshot, name: str, within: File | None) -> list[Node]:
    if found := nodes_called(snapshot, name, within):
        return _meant(snapshot, name, found)
    last = re.split(r"[.:#]", name)[-1]
    pool = snapshot.nodes_in(within.id) if within else []
    close = [last, *close_names(last, [node.name for node in pool] if within else snapshot.symbol_names())]
    candidates = [
        node
        for each in dict.fromkeys(close)
        for node in (pool if within else snapshot.nodes_named(each))
        if node.name == each
    ]
    raise NotFound(
        f"No symbol is called {clip(name, 200)}{f' in {within.path}' if within else ''}.",
        did_you_mean([node.node_id for node in candidates[:3]], "`search` finds a name wherever it occurs."),
    )
