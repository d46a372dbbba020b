"""`timeline`: the commits that changed a file or a symbol, through its renames."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

from m1nd_runtime.history.commits import Commit, History
from m1nd_runtime.history.log import CommitLog
from m1nd_runtime.history.period import Period, day_of
from m1nd_runtime.index.snapshot import Node, Snapshot, node_id_of
from m1nd_runtime.reply.budget import Cut, Window, fit
from m1nd_runtime.wire import INLINE
from m1nd_runtime.workspace.git import GitFailed, blob_at
from m1nd_runtime.workspace.text import decode_masked, split_lines

_PARTNERS = 10


@dataclass(frozen=True)
class TimelineEntry:
    commit: str
    date: str
    author: str
    subject: str
    tags: list[str] | None
    """A tag is `fix`, `added`, `bulk` or `bot`."""
    lines_added: int | None
    lines_deleted: int | None


@dataclass(frozen=True)
class CochangedFile:
    file_path: str
    co_change_count: int
    share: float


@dataclass(frozen=True)
class Timeline:
    node_id: str
    changes: list[TimelineEntry]
    """The newest commit comes first."""
    filtering_reason: str | None
    commit_count: int
    fix_count: int
    author_count: int
    former_paths: list[str] | None
    co_changed_with: list[CochangedFile] | None
    depth: str
    note: str | None
    cut: Cut = field(metadata=INLINE)


def commits_of_symbol(snapshot: Snapshot, symbol: Node) -> set[str] | None:
    """The ids of the commits that changed the symbol's lines, or None if those are not as HEAD has them."""
    workspace = snapshot.workspace
    blob = blob_at(workspace.root, "HEAD", symbol.path) if workspace.checkout else None
    committed = decode_masked(symbol.path, blob) if blob else None
    if committed is None or workspace.checkout is None:
        return None
    then = split_lines(committed.content)
    lines = split_lines(snapshot.text(symbol.path) or "")[symbol.line_start - 1 : symbol.line_end]
    starts = [start for start in range(len(then)) if then[start : start + len(lines)] == lines]
    if not lines or not starts:
        return None
    first = min(starts, key=lambda start: abs(start - symbol.line_start)) + 1
    path = (workspace.root / symbol.path).relative_to(workspace.checkout.top).as_posix()
    try:
        return CommitLog(workspace.checkout).touching_lines(path, first, first + len(lines) - 1)
    except GitFailed:
        return None


def timeline(
    snapshot: Snapshot,
    history: History,
    path: str,
    period: Period,
    window: Window,
    *,
    symbol: Node | None = None,
    only: set[str] | None = None,
    with_companions: bool = True,
    with_churn: bool = True,
) -> Timeline:
    """`only` holds the symbol's own commits, where they are known."""
    commits = [
        commit
        for commit in reversed(period.commits(history))
        if path in commit.files and (only is None or commit.entry.sha in only)
    ]
    former = sorted(old for old, new in history.renames.items() if new == path)
    page = commits[window.offset : window.end]
    churn: dict[str, tuple[int, int]] = {}
    if with_churn and page and (checkout := snapshot.workspace.checkout):
        # A partial clone lacks the contents to count.
        with suppress(GitFailed):
            names = [history.prefix + each for each in (path, *former)]
            churn = CommitLog(checkout).line_counts([commit.entry.sha for commit in page], names)
    changes, cut = fit(
        (_change(each, path, churn.get(each.entry.sha)) for each in page), len(commits), window
    )
    notes = [history.caveat if history.commits else None]
    if symbol and commits:
        notes.append(
            "Line counts are the whole file's."
            if only is not None
            else f"git cannot trace {symbol.label} as it stands on disk, so this is the whole file's history."
        )
    return Timeline(
        node_id=symbol.node_id if symbol else node_id_of(path),
        changes=changes,
        filtering_reason=None if commits else period.why_empty(history, "It was not changed"),
        commit_count=len(commits),
        fix_count=sum(commit.is_fix and commit.is_evidence for commit in commits),
        author_count=len({commit.entry.author for commit in commits if not commit.is_bot}),
        former_paths=former or None,
        co_changed_with=_cochanged_files(history, path, commits) if with_companions else None,
        depth=period.name,
        note=" ".join(filter(None, notes)) or None,
        cut=cut,
    )


def _change(commit: Commit, path: str, churn: tuple[int, int] | None) -> TimelineEntry:
    entry = commit.entry
    marks = {
        "fix": commit.is_fix,
        "added": path in commit.added,
        "bulk": commit.is_bulk,
        "bot": commit.is_bot,
    }
    tags = [tag for tag, applies in marks.items() if applies]
    name = entry.author.rpartition(" <")[0] or entry.author
    return TimelineEntry(
        entry.sha[:12], day_of(entry.time), name, entry.subject, tags or None, *churn or (None, None)
    )


def _cochanged_files(history: History, path: str, commits: list[Commit]) -> list[CochangedFile]:
    evidence = [commit for commit in commits if commit.is_evidence]
    counts = Counter(
        other
        for commit in evidence
        for other in commit.files
        if other != path and other not in history.deleted
    )
    best = sorted(counts, key=lambda other: (-counts[other], other))[:_PARTNERS]
    return [CochangedFile(other, counts[other], counts[other] / len(evidence)) for other in best]
