"""Listing and reading files: `glob`, `view` and `batch_view`."""

import os
from dataclasses import dataclass, field

from m1nd_runtime.errors import InvalidInput, M1ndError, NotFound
from m1nd_runtime.graph.pagerank import pagerank
from m1nd_runtime.graph.references import no_such_file
from m1nd_runtime.graph.scopes import scope_filter
from m1nd_runtime.index.conversion import Unconvertible, convert, converted_format
from m1nd_runtime.index.snapshot import File, Snapshot, node_id_of
from m1nd_runtime.languages.catalog import extension_of
from m1nd_runtime.limits import MAX_FILE_BYTES, MAX_READ_BYTES, REPLY_CHARS
from m1nd_runtime.reply.budget import Cut, Window, fit, fit_lines
from m1nd_runtime.retrieval.seek import ECHO_CHARS, why_no_rows
from m1nd_runtime.wire import INLINE, clip
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.globs import compile_glob, has_wildcard
from m1nd_runtime.workspace.listing import list_workspace
from m1nd_runtime.workspace.text import Text, decode_masked, read_bytes, split_lines

_LEAST_CHARS_PER_FILE = 1_000
_ENTRY_OVERHEAD = 500
_NAMES_IN_SUMMARY = 12


@dataclass(frozen=True)
class ListedPath:
    file_path: str
    node_id: str
    extension: str
    line_count: int
    has_connections: bool


@dataclass(frozen=True)
class GlobResult:
    files: list[ListedPath]
    total_matches: int
    filtering_reason: str | None
    skipped_matches: int | None
    """Matching files that are not indexed, such as images; `ingest` names them."""
    cut: Cut = field(metadata=INLINE)
    pattern: str
    scope_applied: bool


@dataclass(frozen=True)
class FileView:
    file_path: str
    content: str
    total_lines: int
    offset: int
    lines_returned: int
    truncated: bool
    next_offset: int | None
    guessed_encoding: str | None
    note: str | None


@dataclass(frozen=True)
class BatchEntry:
    requested: str
    view: FileView | None = field(default=None, metadata=INLINE)
    summary: str | None = None
    error: str | None = None


@dataclass(frozen=True)
class BatchResult:
    entries: list[BatchEntry]
    files_read: int
    total_files: int
    total_lines: int
    truncated: bool
    next_offset: int | None

    @property
    def failed(self) -> bool:
        return any(entry.error for entry in self.entries)


def glob(
    snapshot: Snapshot, pattern: str, scope: str | None, window: Window, *, by_rank: bool = False
) -> GlobResult:
    matches = compile_glob(_below_root(snapshot.workspace, pattern))
    in_scope = scope_filter(snapshot, scope)
    below = f"{snapshot.workspace.relative(scope)}/" if scope else ""

    def is_wanted(path: str) -> bool:
        return in_scope(path) and (matches(path) or (bool(below) and matches(path.removeprefix(below))))

    files = [file for file in snapshot.files.values() if is_wanted(file.path)]
    if by_rank:
        files = _most_used_first(snapshot, files)
    shown = files[window.offset : window.end]
    connected = snapshot.connected_files(file.id for file in shown)
    rows = (
        ListedPath(
            file.path, node_id_of(file.path), extension_of(file.path)[1:], file.lines, file.id in connected
        )
        for file in shown
    )
    listed, cut = fit(rows, len(files), window)
    skipped = sum(map(is_wanted, snapshot.skipped))
    reason = None
    if not files:
        reason = f"No indexed file under {snapshot.workspace.root} matches."
        reason += f" {skipped} that are binary or set aside do; `ingest` names them." if skipped else ""
    elif not listed:
        reason = why_no_rows(len(files), window)
    return GlobResult(
        files=listed,
        total_matches=len(files),
        filtering_reason=reason,
        skipped_matches=skipped or None,
        cut=cut,
        pattern=clip(pattern, ECHO_CHARS),
        scope_applied=bool(scope),
    )


def view(
    workspace: Workspace, given: str, *, offset: int = 0, limit: int | None = None, chars: int = REPLY_CHARS
) -> FileView:
    """This reads the disk and not the index, so it never waits for an index."""
    path = workspace.relative(given)
    try:
        form = converted_format(path)
        data = read_bytes(workspace.root / path, MAX_FILE_BYTES if form else MAX_READ_BYTES)
        text = Text(convert(form, data)) if form else decode_masked(path, data)
    except Unconvertible as error:
        raise InvalidInput(
            f"The text of {clip(path, 200)} cannot be read ({error.skip}).",
            "`document_provider_health` says what each format needs.",
        ) from None
    except (FileNotFoundError, NotADirectoryError):
        raise no_such_file(path, list_workspace(workspace).files) from None
    except OSError as error:
        if os.path.isdir(workspace.root / path):
            raise InvalidInput(f"{path or '.'} is a folder.", "Name a file; `glob` lists them.") from None
        raise InvalidInput(
            f"{clip(path, 200)} cannot be read ({error.strerror or error}).", "Choose another file."
        ) from error
    if text is None:
        raise InvalidInput(f"{path} is a binary file.", "Only text can be viewed.")
    lines = split_lines(text.content)
    asked = lines[offset : None if limit is None else offset + limit]
    numbered = fit_lines((f"{number}\t{line}" for number, line in enumerate(asked, offset + 1)), chars)
    end = offset + len(numbered)
    is_clipped = bool(asked) and numbered[0] != f"{offset + 1}\t{asked[0]}"
    note = None
    if not asked:
        note = f"The offset is past the last line, {len(lines)}." if lines else "The file is empty."
    elif is_clipped:
        note = "One line is longer than the reply. Raise max_output_chars, or `search` within it."
    has_more = end < len(lines)
    return FileView(
        file_path=path,
        content="\n".join(numbered),
        total_lines=len(lines),
        offset=offset,
        lines_returned=len(numbered),
        truncated=has_more or is_clipped,
        next_offset=end if has_more else None,
        guessed_encoding=text.guessed_encoding,
        note=note,
    )


def batch_view(
    snapshot: Snapshot, requests: tuple[str, ...], window: Window, *, lines_per_file: int, summarise: bool
) -> BatchResult:
    """One file that cannot be read does not fail the rest."""
    wanted = list({path: request for request in requests for path in _expand(snapshot, request)}.items())
    room = max(1, window.chars // (_LEAST_CHARS_PER_FILE + _ENTRY_OVERHEAD))
    chosen = wanted[window.offset : window.offset + room]
    chars = max(100, window.chars // max(1, len(chosen)) - _ENTRY_OVERHEAD)
    entries = []
    for path, request in chosen:
        try:
            if has_wildcard(path) and not os.path.exists(snapshot.workspace.root / path):
                raise NotFound("No indexed file matches this glob.", "`glob` tries patterns out.")
            shown = view(snapshot.workspace, path, limit=lines_per_file, chars=chars)
            summary = _summary(snapshot, shown.file_path) if summarise else None
            entries.append(BatchEntry(clip(request, ECHO_CHARS), shown, summary))
        except M1ndError as error:
            entries.append(BatchEntry(clip(request, ECHO_CHARS), error=str(error)))
    views = [entry.view for entry in entries if entry.view]
    end = window.offset + len(entries)
    truncated = end < len(wanted) or any(each.truncated for each in views)
    total_lines = sum(each.total_lines for each in views)
    return BatchResult(
        entries, len(views), len(wanted), total_lines, truncated, end if end < len(wanted) else None
    )


def _expand(snapshot: Snapshot, request: str) -> list[str]:
    if request in snapshot.files_by_path or not has_wildcard(request):
        return [request]
    matches = compile_glob(_below_root(snapshot.workspace, request))
    return [path for path in snapshot.files_by_path if matches(path)] or [request]


def _below_root(workspace: Workspace, pattern: str) -> str:
    return (
        f"/{workspace.relative(pattern)}" if os.path.isabs(pattern) or ".." in pattern.split("/") else pattern
    )


def _most_used_first(snapshot: Snapshot, files: list[File]) -> list[File]:
    ranks = pagerank(snapshot)
    totals = dict.fromkeys((file.id for file in files), 0.0)
    for node in snapshot.nodes_in(*totals):
        totals[node.file_id] += ranks.get(node.id, 0.0)
    return sorted(files, key=lambda file: -totals[file.id])


def _summary(snapshot: Snapshot, path: str) -> str | None:
    file = snapshot.files_by_path.get(path)
    nodes = snapshot.nodes_in(file.id) if file else []
    names = [node.name for node in nodes if node.qualified == node.name and not node.is_file]
    more = f" and {len(names) - _NAMES_IN_SUMMARY} more" if len(names) > _NAMES_IN_SUMMARY else ""
    sentences = [node.summary for node in nodes if node.is_file and node.summary]
    sentences += [f"Defines {', '.join(names[:_NAMES_IN_SUMMARY])}{more}."] if names else []
    return clip(" ".join(sentences), 300) or None
