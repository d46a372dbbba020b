"""`surgical_context` and its second version: one file or symbol with its surroundings, within a budget."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, zip_longest

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.graph.references import Ambiguous as Ambiguous
from m1nd_runtime.graph.references import find_file, find_nodes, line_in, members_of, only_one
from m1nd_runtime.graph.users import constructs, spelling_of
from m1nd_runtime.index.snapshot import Node, Snapshot, SymbolSpan
from m1nd_runtime.languages.facts import Relation, SymbolKind
from m1nd_runtime.limits import LINE_CHARS
from m1nd_runtime.reply.budget import Window, fit, fit_lines
from m1nd_runtime.retrieval.surroundings import Neighbour, neighbours
from m1nd_runtime.wire import INLINE, clip, wire_size
from m1nd_runtime.workspace.text import split_lines

# These are shares of the budget. The source also gets whatever the lists leave over.
_SYMBOLS_SHARE = 0.15
_SURROUNDINGS_SHARE = 0.4
_FIXED_CHARS = 450
_ROWS_PER_LIST = 25
_LINES_BEFORE_A_USE = 4
_IN_THE_SAME_FILE = 3
_LINES_OF_A_TYPE = 12
# Excerpts are brief by default. Most neighbours have no part in a task, and each can be asked for by name.
_LINES_OF_A_SHORT_CALLEE = 8
_LINES_OF_A_HEAD = 4
_BRIEF_LINES_BEFORE_A_USE = 1


@dataclass(frozen=True)
class ContextRequest:
    file_path: str | None
    symbol: str | None
    radius: int = 1
    include_tests: bool = True


@dataclass(frozen=True)
class SourceExcerpt:
    file_path: str
    node_id: str
    file_contents: str
    """The focused symbol's lines, or the whole file's."""
    line_start: int
    line_end: int
    line_count: int
    """This counts the lines of the whole file."""
    truncated: bool
    next_offset: int | None
    """Pass this to `view` as `offset` to read on."""
    focused_symbol: SymbolSpan | None
    symbols: list[SymbolSpan]
    total_symbols: int
    problem: str | None


@dataclass(frozen=True)
class Related:
    node_id: str
    label: str
    file_path: str
    line: int
    relation: str
    resolution: str
    edge_weight: int
    """The number of places where the use occurs."""
    hops: int | None


@dataclass(frozen=True)
class PossibleCaller:
    file_path: str
    line: int


@dataclass(frozen=True)
class SurgicalContext:
    source: SourceExcerpt = field(metadata=INLINE)
    callers: list[Related]
    callees: list[Related]
    tests: list[Related]
    possible_callers: list[PossibleCaller]
    """Uses of the same name that could not be resolved."""
    totals: dict[str, int]
    suggested_tests: Sequence[object] | None = None
    """`answers/context.py` fills it in."""


@dataclass(frozen=True)
class ConnectedFile:
    node_id: str
    label: str
    file_path: str
    relation_type: str
    edge_weight: int
    line_start: int
    source_excerpt: str
    excerpt_lines: int
    truncated: bool


@dataclass(frozen=True)
class SurgicalContextV2:
    source: SourceExcerpt = field(metadata=INLINE)
    same_file: list[ConnectedFile] | None
    """The functions beside a symbol that it calls, and then those that call it."""
    total_same_file: int | None
    connected_files: list[ConnectedFile]
    total_connected_files: int
    total_possible_callers: int
    total_lines: int
    proof_state: str = "ready_to_edit"


def surgical_context(snapshot: Snapshot, node: Node, request: ContextRequest, chars: int) -> SurgicalContext:
    groups = _surroundings(snapshot, node, request)
    possible = _possible_callers(snapshot, node)
    lists = sum(map(bool, (*groups.values(), possible))) or 1
    window = Window(_ROWS_PER_LIST, max_chars=max(1, int(chars * _SURROUNDINGS_SHARE / lists)))
    rows = {
        name: fit((_related(each, name) for each in group), len(group), window)[0]
        for name, group in groups.items()
    }
    possible_rows, _ = fit(possible, len(possible), window)
    totals = {name: len(group) for name, group in groups.items()} | {"possible_callers": len(possible)}
    source = _source(snapshot, node, request, chars - wire_size([rows, possible_rows]))
    return SurgicalContext(source, rows["callers"], rows["callees"], rows["tests"], possible_rows, totals)


def surgical_context_v2(
    snapshot: Snapshot, request: ContextRequest, chars: int, *, most_files: int, lines_per_file: int | None
) -> SurgicalContextV2 | Ambiguous:
    """Without `lines_per_file` the excerpts are brief."""
    node = locate(snapshot, request, chars)
    if isinstance(node, Ambiguous):
        return node
    groups = _surroundings(snapshot, node, request)
    # Long callees come first, since they do the work. The most called ones are only accessors.
    groups["callees"].sort(
        key=lambda each: (
            each.hops,
            each.edge.relation == Relation.IMPORTS,
            each.node.line_start - each.node.line_end if each.node.kind == SymbolKind.FUNCTION else 0,
        )
    )
    beside, elsewhere = _in_the_same_file(node, groups), _one_in_each_other_file(node, groups)
    room = int(chars * _SURROUNDINGS_SHARE)
    rows = room // (2 * _FIXED_CHARS)
    near = beside[: min(_IN_THE_SAME_FILE, rows - bool(elsewhere and most_files and rows > 1))]
    excerpts: list[ConnectedFile] = []
    chosen = [*near, *elsewhere[: min(most_files, rows - len(near))]]
    for shown, (relation, each) in enumerate(chosen):
        # A helper beside the symbol is the likeliest to be needed whole, so it may take two rows' room.
        turns = max(1, (len(chosen) - shown) / (2 if shown < len(near) else 1))
        share = int((room - wire_size(excerpts)) / turns) - _FIXED_CHARS
        excerpts.append(_connected(snapshot, each, relation, lines_per_file, share))
    source = _source(snapshot, node, request, chars - wire_size(excerpts))
    return SurgicalContextV2(
        source,
        same_file=excerpts[: len(near)] or None,
        total_same_file=len(beside) or None,
        connected_files=excerpts[len(near) :],
        total_connected_files=len(elsewhere),
        total_possible_callers=len(_possible_callers(snapshot, node)),
        total_lines=source.line_end - source.line_start + 1 + sum(each.excerpt_lines for each in excerpts),
    )


def _in_the_same_file(node: Node, groups: dict[str, list[Neighbour]]) -> list[tuple[str, Neighbour]]:
    return [
        (name.removesuffix("s"), each)
        for name in ("callees", "callers")
        for each in groups[name]
        if each.node.file_id == node.file_id and each.node.kind == SymbolKind.FUNCTION
    ]


def _one_in_each_other_file(node: Node, groups: dict[str, list[Neighbour]]) -> list[tuple[str, Neighbour]]:
    """The groups take turns, so that a few files show a caller, a callee and a test. Functions come first."""
    ordered = {
        name: sorted(
            group, key=lambda each: (each.hops, name == "callees" and each.node.kind != SymbolKind.FUNCTION)
        )
        for name, group in groups.items()
    }
    by_file: dict[int, tuple[str, Neighbour]] = {}
    for turn in zip_longest(*ordered.values()):
        for name, each in zip(ordered, turn, strict=True):
            if each and each.node.file_id != node.file_id:
                by_file.setdefault(each.node.file_id, (name.removesuffix("s"), each))
    return list(by_file.values())


def locate(snapshot: Snapshot, request: ContextRequest, chars: int) -> Node | Ambiguous:
    if request.symbol:
        nodes = find_nodes(
            snapshot, request.symbol, find_file(snapshot, request.file_path) if request.file_path else None
        )
    elif request.file_path:
        is_bare = ":" not in request.file_path and "/" not in request.file_path
        nodes = find_nodes(snapshot, f"./{request.file_path}" if is_bare else request.file_path)
    else:
        raise InvalidInput(
            "Neither file_path nor symbol was given.", 'Pass one, as in {"file_path": "shop/cart.py"}.'
        )
    return only_one(snapshot, nodes, "symbol", chars)


def _surroundings(snapshot: Snapshot, node: Node, request: ContextRequest) -> dict[str, list[Neighbour]]:
    members = members_of(snapshot, node)
    users = neighbours(snapshot, members, incoming=True, radius=request.radius)
    return {
        "callers": [each for each in users if not each.is_test],
        "callees": neighbours(snapshot, members, incoming=False, radius=request.radius),
        "tests": [each for each in users if each.is_test and request.include_tests],
    }


def _possible_callers(snapshot: Snapshot, node: Node) -> list[PossibleCaller]:
    """Each file's first use comes first, so that a cut list still names as many files as it can."""
    uses = [] if node.is_file else snapshot.possible_uses(spelling_of(snapshot, node))
    places = sorted((turn, use.path, line) for use in uses for turn, line in enumerate(use.lines))
    return [PossibleCaller(path, line) for _, path, line in places]


def _related(each: Neighbour, group: str) -> Related:
    node, edge = each.node, each.edge
    line = node.line_start if group == "callees" else edge.line
    hops = each.hops if each.hops > 1 else None
    return Related(
        node_id=node.node_id,
        label=node.label,
        file_path=node.path,
        line=line,
        relation=edge.relation,
        resolution=edge.resolution,
        edge_weight=each.sites,
        hops=hops,
    )


def _connected(
    snapshot: Snapshot, each: Neighbour, relation: str, most_lines: int | None, chars: int
) -> ConnectedFile:
    node = each.node
    lines = split_lines(snapshot.text(node.path) or "")
    if each.edge.relation == Relation.OVERRIDES:
        relation = "overridden" if relation == "callee" else "override"
    if relation in ("caller", "test"):
        before = _LINES_BEFORE_A_USE if most_lines else _BRIEF_LINES_BEFORE_A_USE
        start, count = max(node.line_start, each.edge.line - before), 2 * before + 1
    elif node.kind != SymbolKind.FUNCTION:
        start, count = node.line_start, min(_LINES_OF_A_TYPE, _lines_before_methods(snapshot, node))
    elif most_lines or node.line_end - node.line_start < _LINES_OF_A_SHORT_CALLEE:
        start, count = node.line_start, len(lines)
    else:
        start, count = _head(node, lines)
    wanted = lines[start - 1 : node.line_end][: min(count, most_lines or count)]
    shown = fit_lines((clip(line, LINE_CHARS) for line in wanted), chars)
    is_cut = len(shown) <= node.line_end - node.line_start
    return ConnectedFile(
        node_id=node.node_id,
        label=node.label,
        file_path=node.path,
        relation_type=relation,
        edge_weight=each.sites,
        line_start=start,
        source_excerpt="\n".join(shown),
        excerpt_lines=len(shown),
        truncated=is_cut,
    )


def _head(node: Node, lines: list[str]) -> tuple[int, int]:
    """Return the first line and the length of a function's declaration, after any decorators."""
    own = lines[node.line_start - 1 : node.line_end]
    skipped = next(
        (n for n, line in enumerate(own) if node.name in line and not line.lstrip().startswith("@")), 0
    )
    head = own[skipped : skipped + _LINES_OF_A_HEAD]
    depths = accumulate(line.count("(") - line.count(")") for line in head)
    return node.line_start + skipped, next((n for n, depth in enumerate(depths, 1) if depth <= 0), len(head))


def _lines_before_methods(snapshot: Snapshot, node: Node) -> int:
    """A user of a class needs its fields and its constructor, and not the bodies of its other methods."""
    starts = [
        each.line_start
        for each in members_of(snapshot, node)
        if each.kind == SymbolKind.FUNCTION and not constructs(snapshot, each)
    ]
    return max(1, min(starts, default=node.line_end + 1) - node.line_start)


def _source(snapshot: Snapshot, node: Node, request: ContextRequest, chars: int) -> SourceExcerpt:
    inside = [each for each in members_of(snapshot, node) if each != node]
    # Where not all fit, the outer definitions are the ones to keep.
    outer_first = sorted(inside, key=lambda each: each.qualified.count("."))
    window = Window(len(inside), max_chars=max(1, int(chars * _SYMBOLS_SHARE)))
    symbols, _ = fit((each.span for each in outer_first), len(inside), window)
    all_lines = split_lines(snapshot.text(node.path) or "")
    room = max(100, chars - _FIXED_CHARS - 2 * len(node.node_id) - wire_size(symbols))
    start, asked = node.line_start, line_in(request.file_path or "")
    if (
        asked
        and start + len(fit_lines(all_lines[start - 1 : node.line_end], room)) <= asked + _LINES_BEFORE_A_USE
    ):
        lead = all_lines[max(start, asked - _LINES_BEFORE_A_USE) - 1 : asked - 1]
        start = asked - (len(lead) if wire_size(lead) < room / 2 else 0)
    lines = all_lines[start - 1 : node.line_end]
    shown = fit_lines(lines, room)
    end = start + len(shown) - 1
    return SourceExcerpt(
        file_path=node.path,
        node_id=node.node_id,
        file_contents="\n".join(shown),
        line_start=start,
        line_end=end,
        line_count=len(all_lines),
        truncated=shown != lines or start > node.line_start,
        next_offset=end if len(shown) < len(lines) else None,
        focused_symbol=None if node.is_file else node.span,
        symbols=sorted(symbols, key=lambda span: span.line_start),
        total_symbols=len(inside),
        problem=snapshot.problems().get(node.path),
    )
