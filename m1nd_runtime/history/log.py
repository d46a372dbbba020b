"""Reading commits through GitPython, so that nothing in a repository's configuration is run or obeyed."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from m1nd_runtime.workspace.git import Checkout, GitFailed

if TYPE_CHECKING:
    from m1nd_runtime.workspace.gitpython import SafeGit

# The first three would each run a program that the repository names. The rest pin the output's form.
_SAFE_LOG_OPTIONS = (
    "--no-ext-diff --no-textconv --no-show-signature --no-notes --no-color --no-decorate --encoding=UTF-8"
).split()
_PLAIN_CONFIG = (
    "log.mailmap=false",
    "log.follow=false",
    "log.showRoot=true",
    "log.diffMerges=separate",
    "diff.relative=false",
    f"diff.orderFile={os.devnull}",
)
_HEADER = "--format=%x00%H%x00%P%x00%ct%x00%an <%ae>%x00%s"
_TEXT_CHARS = 200
_IDS_PER_CALL = 400
"""This keeps a command line within what Windows allows."""


class LogEntry(NamedTuple):
    """One commit, as a change to its first parent."""

    sha: str
    parent: str
    is_merge: bool
    time: int
    author: str
    subject: str
    changes: bytes
    """The output of `--name-status`, with NUL between its fields."""

    def changed(self) -> Iterator[tuple[str, str, str]]:
        """For each file its status (such as A, M, D or R100), its path, and its path before."""
        fields = iter(self.changes.decode(errors="backslashreplace").split("\0") if self.changes else ())
        for status in fields:
            before = next(fields)
            yield status, next(fields) if status[0] == "R" else before, before


class CommitLog:
    """A checkout's commits. Each method raises GitFailed where git will not answer."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout

    def first_parents(self, start: str, count: int) -> list[str]:
        return self._run("rev-list", "--first-parent", f"-n{count}", start, "--").decode().split()

    def entries(self, start: str, count: int) -> list[LogEntry]:
        """`count` commits of the first-parent line from `start` back."""
        arguments = ("--name-status", f"-n{count}", start, "--")
        try:
            output = self._diffs("-M", *arguments)
        except GitFailed:
            # A partial clone lacks the contents that an edited file's rename is recognised by.
            output = self._diffs("-M100%", *arguments)
        return [_entry(header, fields) for header, fields in _records(output)]

    def line_counts(self, shas: Sequence[str], paths: Sequence[str]) -> dict[str, tuple[int, int]]:
        """Maps each commit to the lines that it added and deleted in these files. Binary files have none."""
        counts: dict[str, tuple[int, int]] = {}
        for start in range(0, len(shas), _IDS_PER_CALL):
            batch = shas[start : start + _IDS_PER_CALL]
            for header, fields in _records(
                self._diffs("-M", "--numstat", "--no-walk=unsorted", *batch, "--", *paths)
            ):
                rows = [row for row in (field.split(b"\t") for field in fields) if len(row) > 2]
                if rows := [row for row in rows if row[0].isdigit()]:
                    added, deleted = (sum(int(row[column]) for row in rows) for column in (0, 1))
                    counts[header[0].decode()] = added, deleted
        return counts

    def touching_lines(self, path: str, first: int, last: int) -> set[str]:
        """The commits that changed what are now these lines of HEAD's file."""
        lines = f"-L{first},{last}:{path}"
        output = self._run(
            "log", *_SAFE_LOG_OPTIONS, "--first-parent", "-s", "--format=%x00%H%x00", lines, "HEAD"
        )
        return {sha.decode(errors="replace") for sha in output.split(b"\0")[1::2]}

    def _diffs(self, *arguments: str) -> bytes:
        return self._run("log", *_SAFE_LOG_OPTIONS, "--first-parent", "-m", "-z", _HEADER, *arguments)

    def _run(self, *arguments: str) -> bytes:
        settings = [word for setting in _PLAIN_CONFIG for word in ("-c", setting)]
        status, output, stderr = self._git.execute(
            ["git", "--no-pager", "--literal-pathspecs", *settings, *arguments],
            with_extended_output=True,
            with_exceptions=False,
            stdout_as_string=False,
            strip_newline_in_stdout=False,
            # A commit is cached by its id, so its id must say all there is to it.
            env={"GIT_NO_REPLACE_OBJECTS": "1", "GIT_FLUSH": "0"},
        )
        if status:
            raise GitFailed(stderr.strip().partition("\n")[0] or f"git {arguments[0]} failed", status)
        return bytes(output)

    @cached_property
    def _git(self) -> "SafeGit":
        from m1nd_runtime.workspace.gitpython import SafeGit

        return SafeGit(self._checkout.top)


def _records(output: bytes) -> Iterator[tuple[list[bytes], list[bytes]]]:
    """Each commit's five header fields and its files' fields. Only the field before a header is empty."""
    fields = output.split(b"\0")
    start = 1
    while start + 5 <= len(fields):
        end = fields.index(b"", start + 5)
        files = fields[start + 5 : end]
        if files:
            files[0] = files[0].removeprefix(b"\n")
        yield fields[start : start + 5], files
        start = end + 1


def _entry(header: list[bytes], fields: list[bytes]) -> LogEntry:
    sha, parents, time, author, subject = (field.decode(errors="replace") for field in header)
    parent, _, others = parents.partition(" ")
    seconds = int(time) if time.isdigit() and len(time) < 12 else 0
    return LogEntry(
        sha=sha,
        parent=parent,
        is_merge=bool(others),
        time=seconds,
        author=author[:_TEXT_CHARS],
        subject=subject[:_TEXT_CHARS],
        changes=b"\0".join(fields),
    )
