"""`search`: grep over the files as they are on disk, source first, with a true total."""

import math
from collections import Counter
from collections.abc import Generator
from dataclasses import dataclass, field

from m1nd_runtime.graph.references import innermost, nodes_called
from m1nd_runtime.graph.scopes import scope_filter
from m1nd_runtime.index.conversion import converted_format
from m1nd_runtime.index.notebooks import NOTEBOOK
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import Node, Snapshot, SymbolSpan
from m1nd_runtime.limits import LINE_CHARS
from m1nd_runtime.reply.budget import Cut, Window, fit
from m1nd_runtime.retrieval.patterns import LinePattern
from m1nd_runtime.retrieval.ranking import ROLE_WEIGHTS
from m1nd_runtime.retrieval.seek import ECHO_CHARS, SeekRequest, seek, why_no_rows
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.runtime.runtime import Runtime
from m1nd_runtime.wire import INLINE, clip
from m1nd_runtime.workspace.skip_rules import SEARCHABLE, Skip
from m1nd_runtime.workspace.text import split_lines
from m1nd_runtime.workspace.text_prefilter import TextPrefilter

_LINES_PLACED = 20
_IN_PATH, _DEFINES = 3.0, 10.0
_ROLE_ORDER = [Role.SOURCE, Role.TEST, Role.EXAMPLE, Role.OTHER, Role.DOCS, Role.TRANSLATION]


@dataclass(frozen=True)
class TextQuery:
    text: str
    mode: str = "literal"
    scope: str | None = None
    filename_pattern: str | None = None
    case_sensitive: bool = False
    invert: bool = False
    multiline: bool = False
    count_only: bool = False
    context_lines: int = 0
    include_set_aside: bool = False
    by_file: bool = False


@dataclass(frozen=True)
class LineMatch:
    file_path: str
    line_number: int
    matched_line: str
    context_before: list[str] | None = None
    context_after: list[str] | None = None
    node_id: str | None = None
    label: str | None = None
    type: str | None = None
    score: float | None = None
    symbols: list[SymbolSpan] | None = None
    why: str | None = None


@dataclass(frozen=True)
class SearchResult:
    results: list[LineMatch]
    total_matches: int
    match_count: int | None
    files_matched: int | None
    filtering_reason: str | None
    set_aside_matches: int | None
    """Lines in vendored, generated and minified files, which `include_set_aside` lists."""
    not_searched: dict[str, int] | None
    cut: Cut = field(metadata=INLINE)
    query: str
    mode: str
    scope_applied: bool


@dataclass(frozen=True)
class _FileMatches:
    path: str
    lines: list[tuple[int, int]]
    """Each line's index, and the column of its match."""
    defined: list[Node]


def search(call: Call, query: TextQuery, window: Window, *, verbose: bool = False) -> SearchResult:
    snapshot = call.snapshot
    if query.mode == "semantic":
        return _semantic_search(snapshot, query, window)
    is_wanted = scope_filter(snapshot, query.scope, query.filename_pattern)
    paths = list(filter(is_wanted, snapshot.keep_across_edits(_source_first)))
    left_out = {path: why for path, why in snapshot.skipped.items() if is_wanted(path) and why != Skip.BINARY}
    set_aside = [path for path, why in left_out.items() if why in SEARCHABLE]
    found, unread = _scan(snapshot, query, [*paths, *set_aside], call.runtime.keep(_prefilter))
    not_searched = [why for path, why in left_out.items() if why not in SEARCHABLE]
    not_searched += [
        Skip.TOO_LARGE if left_out.get(path) == Skip.TOO_LARGE else Skip.UNREADABLE for path in unread
    ]

    hidden = 0
    # A scope that holds nothing else can only have meant the files that are set aside.
    if paths and not query.include_set_aside:
        hidden = sum(len(each.lines) for each in found if each.path in left_out)
        found = [each for each in found if each.path not in left_out]
    total = sum(len(each.lines) for each in found)
    if query.by_file:
        found.sort(key=lambda each: -_file_score(snapshot, each, query.text))
        rows, count = (_file_row(snapshot, each) for each in found[window.offset : window.end]), len(found)
    else:
        rows, count = _line_rows(snapshot, found, window.offset, query.context_lines, verbose), total
    results, cut = ([], Cut(False)) if query.count_only else fit(rows, count, window)

    reason = None
    if not found:
        reason = f"No line matches in the {len(paths)} files searched under {snapshot.workspace.root}."
        reason += " Files that are set aside match: pass include_set_aside." if hidden else ""
    elif not results and not query.count_only:
        reason = why_no_rows(count, window)
    return SearchResult(
        results=results,
        total_matches=total,
        match_count=total if query.count_only else None,
        files_matched=len(found),
        filtering_reason=reason,
        set_aside_matches=hidden or None,
        not_searched=dict(Counter(why.value for why in not_searched)) or None,
        cut=cut,
        query=clip(query.text, ECHO_CHARS),
        mode=query.mode,
        scope_applied=bool(query.scope),
    )


def _prefilter(runtime: Runtime) -> TextPrefilter:
    return TextPrefilter(runtime.workspace.root)


def _source_first(snapshot: Snapshot) -> list[str]:
    return [file.path for role in _ROLE_ORDER for file in snapshot.files.values() if file.role == role]


def _converted_files(snapshot: Snapshot) -> set[str]:
    """The prefilter reads bytes, so it must not rule out files whose text is converted from them."""
    files = snapshot.files.values()
    return {file.path for file in files if file.language == NOTEBOOK or converted_format(file.path)}


def _scan(
    snapshot: Snapshot, query: TextQuery, paths: list[str], prefilter: TextPrefilter
) -> tuple[list[_FileMatches], list[str]]:
    """Return the files that match, and those that could not be read."""
    pattern = LinePattern(
        query.text,
        is_regex=query.mode == "regex",
        case_sensitive=query.case_sensitive,
        multiline=query.multiline,
    )
    # `Cart.total` is defined in a file that never spells it so.
    defined = (
        [node for node in nodes_called(snapshot, query.text) if not node.is_file] if query.by_file else []
    )
    defining_paths = {node.path for node in defined}
    if query.mode == "literal" and not query.invert:
        kept = {
            *prefilter.may_hold(query.text, paths),
            *defining_paths,
            *snapshot.keep_across_edits(_converted_files),
        }
        paths = [path for path in paths if path in kept]
    found, unread = [], []
    for path in paths:
        if (content := snapshot.text(path)) is None:
            unread.append(path)
        elif (
            lines := _matching_lines(pattern, content, path, invert=query.invert)
        ) or path in defining_paths:
            found.append(_FileMatches(path, lines, [node for node in defined if node.path == path]))
    return found, unread


def _file_score(snapshot: Snapshot, found: _FileMatches, text: str) -> float:
    file = snapshot.files_by_path.get(found.path)
    evidence = math.log(2 + len(found.lines)) + _IN_PATH * (text.lower() in found.path.lower())
    return (evidence + _DEFINES * bool(found.defined)) * (ROLE_WEIGHTS[Role(file.role)] if file else 0.0)


def _matching_lines(pattern: LinePattern, content: str, path: str, *, invert: bool) -> list[tuple[int, int]]:
    found = list(pattern.matches(content, path))
    if not invert:
        return found
    matching = {line for line, _ in found}
    return [(line, 0) for line in range(len(split_lines(content))) if line not in matching]


def _line_rows(
    snapshot: Snapshot, found: list[_FileMatches], skip: int, context: int, verbose: bool
) -> Generator[LineMatch, None, None]:
    for each in found:
        shown, skip = each.lines[skip:], max(0, skip - len(each.lines))
        lines = split_lines(snapshot.text(each.path) or "") if shown else []
        nodes = _nodes_of(snapshot, each.path) if shown and verbose else []
        for index, column in shown:
            node = innermost(nodes, index + 1) if nodes else None
            before, after = lines[max(0, index - context) : index], lines[index + 1 : index + 1 + context]
            yield LineMatch(
                file_path=each.path,
                line_number=index + 1,
                matched_line=_clip_around("".join(lines[index : index + 1]), column),
                context_before=[clip(line, LINE_CHARS) for line in before] if context else None,
                context_after=[clip(line, LINE_CHARS) for line in after] if context else None,
                node_id=node.node_id if node else None,
                label=node.label if node else None,
                type=node.type if node else None,
            )


def _file_row(snapshot: Snapshot, found: _FileMatches) -> LineMatch:
    path, defined = found.path, found.defined
    nodes = _nodes_of(snapshot, path)
    enclosing = [innermost(nodes, index + 1) for index, _ in found.lines[:_LINES_PLACED]] if nodes else []
    index, column = (defined[0].line_start - 1, 0) if defined else found.lines[0]
    spans = [node.span for node in dict.fromkeys([*defined, *enclosing]) if not node.is_file][:3]
    count = f"{len(found.lines)} matching line{'' if len(found.lines) == 1 else 's'}"
    return LineMatch(
        path,
        index + 1,
        _clip_around("".join(split_lines(snapshot.text(path) or "")[index : index + 1]), column),
        symbols=spans or [SymbolSpan(path.rpartition("/")[2], "file", index + 1, index + 1)],
        why=f"defines {defined[0].label}; {count}" if defined else count,
    )


def _nodes_of(snapshot: Snapshot, path: str) -> list[Node]:
    file = snapshot.files_by_path.get(path)
    return snapshot.nodes_in(file.id) if file else []


def _clip_around(line: str, column: int) -> str:
    start = max(0, column - LINE_CHARS // 3) if len(line) > LINE_CHARS else 0
    return ("…" if start else "") + clip(line[start : start + LINE_CHARS + 1], LINE_CHARS)


def _semantic_search(snapshot: Snapshot, query: TextQuery, window: Window) -> SearchResult:
    found = seek(
        snapshot,
        SeekRequest(query.text, query.scope, by_file=query.by_file, file_pattern=query.filename_pattern),
        window,
    )
    rows = [
        LineMatch(
            file_path=hit.file_path,
            line_number=hit.line_start,
            matched_line=hit.excerpt or "",
            context_before=None,
            context_after=None,
            node_id=hit.node_id,
            label=hit.label,
            type=hit.type,
            score=hit.score,
        )
        for hit in found.results
    ]
    total = found.relevance_clearing_total
    return SearchResult(
        results=[] if query.count_only else rows,
        total_matches=total,
        match_count=total if query.count_only else None,
        files_matched=None,
        filtering_reason=found.filtering_reason,
        set_aside_matches=None,
        not_searched=None,
        cut=found.cut,
        query=found.query,
        mode=query.mode,
        scope_applied=bool(query.scope),
    )
