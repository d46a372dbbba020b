"""The workspace's history: HEAD's first-parent line, with every file under the name that it has now.

A merge stands for its whole branch, so that a pull request is one change however it was merged.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from m1nd_runtime.history.cache import CommitTable, HistoryCache
from m1nd_runtime.history.log import CommitLog, LogEntry
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.git import Checkout, GitFailed, head_commit

RECENT_COMMITS = 4_000
"""How far back is read unless a question reaches further. Older commits would weigh next to nothing."""
ALL_COMMITS = 200_000
BULK_FILES = 20
"""A larger commit is a bulk change, such as a reformat or a licence change, and ties nothing together."""

_SUBFOLDER_FACTOR = 10
"""How many times more commits may be read to find enough that touch a workspace below git's root."""
_FIRST_BATCH = 64
_BOT_NAMES = r"dependabot|renovate|greenkeeper|pyup|snyk-|github-actions|pre-commit-ci|release-please"
_BOT_AUTHOR = re.compile(rf"\[bot\]|(?<![a-z])bot(?![a-z.])|{_BOT_NAMES}|weblate|transifex|crowdin", re.I)
# A merge queue's bot merges people's work, and people merge bots' work: the branch tells which it is.
_BOT_BRANCH = re.compile(rf"^Merge .*[/' ](?:{_BOT_NAMES})", re.I)
_FIX = re.compile(
    r"(?<![\w/.-])(?:(?:bug|hot)?fix(?:e[sd]|ing)?|bugs?|regression|crash(?:es)?|revert(?:s|ed)?)\b"
    r"|/(?:bug|hot)?fix[/_-]",
    re.I,
)
_NO_DEFECT = re.compile(
    r"^(?:docs?|style|chore|ci|test|feat|refactor|build)(?:\(.*?\))?!?:"
    r"|\b(?:typos?|spelling|lint(?:ing|er)?|formatting|docstrings?|whitespace)\b"
    # Some projects close every ticket with "Fixed #1 -- Added ...".
    r"|^Fixed #[\d, #]+-- (?:Add|Allow|Deprecat|Doc|Implement|Improv|Remov)",
    re.I,
)


class Commit(NamedTuple):
    entry: LogEntry
    files: tuple[str, ...]
    """What it changed in the workspace. A file that was only moved is not among them."""
    added: frozenset[str]
    is_bulk: bool
    is_bot: bool

    @property
    def is_evidence(self) -> bool:
        return not (self.is_bulk or self.is_bot)

    @property
    def is_fix(self) -> bool:
        return bool(_FIX.search(self.entry.subject)) and not _NO_DEFECT.search(self.entry.subject)


@dataclass
class History:
    commits: list[Commit] = field(default_factory=list)
    """The commits that touch the workspace, oldest first."""
    renames: dict[str, str] = field(default_factory=dict)
    """Maps each name that a file once had to its latest."""
    deleted: dict[str, int] = field(default_factory=dict)
    """For a file that HEAD lacks, the place in `commits` of its deletion."""
    prefix: str = ""
    """The workspace's folder as git spells it, with a slash."""
    problem: str | None = None
    """Why there are no commits."""
    is_shallow: bool = False
    is_whole: bool = True
    """This is False if reading stopped at its limit."""
    newly_read: int = 0

    @cached_property
    def commit_indexes(self) -> dict[str, list[int]]:
        """For each file, the indexes in `commits` of those that are evidence about it."""
        return self._commit_indexes(by_bots=False)

    @cached_property
    def bot_commit_indexes(self) -> dict[str, list[int]]:
        return self._commit_indexes(by_bots=True)

    def _commit_indexes(self, *, by_bots: bool) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, commit in enumerate(self.commits):
            if commit.is_bot == by_bots and not commit.is_bulk:
                for path in commit.files:
                    places[path].append(place)
        return dict(places)

    @property
    def key(self) -> str:
        """The key is the same for two histories only if they hold the same commits."""
        return f"{self.commits[0].entry.sha}..{self.commits[-1].entry.sha}:{self.prefix!a}"

    @property
    def caveat(self) -> str | None:
        if self.is_shallow and not self.problem:
            return (
                f"This is a shallow clone, with {len(self.commits)} commits to go by. "
                "`git fetch --unshallow` brings the rest."
            )
        return self.problem


def read_history(
    workspace: Workspace, cache: HistoryCache, *, most: int = RECENT_COMMITS, head: str | None = None
) -> History:
    checkout = workspace.checkout
    if checkout is None:
        cause = f"git cannot be used here ({workspace.git_problem})" if workspace.git_problem else None
        return History(problem=f"There is no history: {cause or 'this folder is not in a git repository'}.")
    start = head or head_commit(workspace.root)
    if start is None:
        return History(problem="There is no history: this branch has no commits yet.")
    folder = workspace.root.relative_to(checkout.top).as_posix()
    prefix = "" if folder == "." else f"{folder}/"
    try:
        history = cache.use(lambda table: _walk(table, checkout, start, prefix, most))
    except GitFailed as failure:
        return History(problem=f"git cannot read the history ({failure}).")
    if not history.commits:
        history.problem = (
            "There is no history: this is a shallow clone. `git fetch --unshallow` brings it."
            if history.is_shallow
            else "There is no history: no commit touches this folder."
        )
    return history


def _walk(table: CommitTable, checkout: Checkout, sha: str, prefix: str, most: int) -> History:
    log, boundary = CommitLog(checkout), _shallow_boundary(checkout)
    marker = b"\0" + prefix.encode(errors="surrogateescape")
    entries: list[LogEntry] = []
    fresh: dict[str, LogEntry] = {}
    allowance = most * (_SUBFOLDER_FACTOR if prefix else 1)
    # At a shallow clone's edge git shows the whole tree as added, which is no change that anyone made.
    while sha and sha not in boundary and len(entries) < most and allowance:
        entry = fresh.get(sha) or table.entry(sha)
        if entry is None:
            read = log.entries(sha, _count_unread(table, log, sha, min(most, allowance)))
            fresh |= {each.sha: each for each in read}
            table.add(each for each in read if each.sha not in boundary)
            entry = fresh[sha]
        if marker in entry.changes:
            entries.append(entry)
        sha, allowance = entry.parent, allowance - 1
    history = _follow_renames(entries, prefix)
    history.is_shallow, history.is_whole = sha in boundary, not sha or sha in boundary
    history.newly_read = len(fresh)
    return history


def _count_unread(table: CommitTable, log: CommitLog, start: str, most: int) -> int:
    """How many commits from `start` back are not in the cache. Listing ids costs far less than diffs."""
    for count in () if table.is_empty() else (min(_FIRST_BATCH, most), most):
        line = log.first_parents(start, count)
        unread = sum(1 for _ in takewhile(lambda sha: table.entry(sha) is None, line))
        if unread < count:
            return max(1, unread)
    return most


def _shallow_boundary(checkout: Checkout) -> frozenset[str]:
    try:
        return frozenset((checkout.common_dir / "shallow").read_text(errors="replace").split())
    except OSError:
        return frozenset()


def _follow_renames(newest_first: Sequence[LogEntry], prefix: str) -> History:
    history = History(prefix=prefix)
    latest_name: dict[str, str | None] = {}
    seen: set[str] = set()
    for age, entry in enumerate(newest_first):
        changes = list(entry.changed())
        files, added, moves = [], [], []
        for status, path, before in changes:
            name = latest_name.get(path, path)
            if before != path:
                moves.append((before, path, name))
            if name is None or not name.startswith(prefix):
                continue
            name = name[len(prefix) :]
            if status == "D" and name not in seen:
                history.deleted[name] = len(newest_first) - 1 - age
            seen.add(name)
            if status != "R100":
                files.append(name)
            if status == "A":
                added.append(name)
        if moves:
            # Before a move, whatever had the new name was another file.
            latest_name |= {path: None for _, path, _ in moves} | {before: name for before, _, name in moves}
        is_bot = _BOT_BRANCH.match(entry.subject) if entry.is_merge else _BOT_AUTHOR.search(entry.author)
        # A first commit is an import of whatever was there, however small.
        is_bulk = len(changes) > BULK_FILES or not entry.parent
        history.commits.append(Commit(entry, tuple(files), frozenset(added), is_bulk, bool(is_bot)))
    history.commits.reverse()
    history.renames = dict(_within(prefix, latest_name.items()))
    return history


def _within(prefix: str, moves: Iterable[tuple[str, str | None]]) -> Iterable[tuple[str, str]]:
    for old, new in moves:
        if new and old != new and old.startswith(prefix) and new.startswith(prefix):
            yield old[len(prefix) :], new[len(prefix) :]
