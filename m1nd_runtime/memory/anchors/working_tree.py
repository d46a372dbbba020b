"""The code that memories are about: its files as they are now, and its place in git."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

from m1nd_runtime.errors import M1ndError
from m1nd_runtime.limits import MAX_READ_BYTES
from m1nd_runtime.memory.record import digest_of
from m1nd_runtime.workspace import git
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.text import decode, read_bytes, split_lines

if TYPE_CHECKING:
    from collections.abc import Callable

    from m1nd_runtime.index.snapshot import Snapshot

T = TypeVar("T")
_COMMIT = re.compile(r"[0-9a-f]{40,64}")
_LATER_COMMITS_TRIED = 3


class ReadsIndex(Protocol):
    def __call__(self, answer: "Callable[[Snapshot], T]") -> T: ...


class Content(NamedTuple):
    lines: list[str]
    """A binary file has none."""
    digest: str


def content_of(data: bytes) -> Content:
    """Line ends, encoding and trailing spaces are how a file was saved, not what it says."""
    text = decode(data)
    if text is None:
        return Content([], digest_of(data.decode("latin-1")))
    lines = [line.rstrip() for line in split_lines(text.content)]
    return Content(lines, digest_of("\n".join(lines).strip("\n")))


class WorkingTree:
    def __init__(self, workspace: Workspace, read_index: ReadsIndex) -> None:
        self.workspace = workspace
        self.read_index = read_index
        self._head: tuple[object, tuple[str, str]] = (None, ("", ""))
        self._contained: dict[tuple[str, str], bool] = {}
        self._earlier = lru_cache(maxsize=64)(self._find_earlier)
        self.traced: dict[object, object] = {}
        """What comparing tokens has shown, by the anchor and the content that it was compared with."""

    @cached_property
    def _prefix(self) -> str:
        top = self.workspace.checkout.top if self.workspace.checkout else self.workspace.root
        return "".join(f"{part}/" for part in self.workspace.root.relative_to(top).parts)

    def stored(self, path: str) -> str:
        """A path below the bound root, as anchors hold it."""
        return self._prefix + path

    def local(self, stored: str) -> str | None:
        """None for a path that lies or leads outside the bound root."""
        try:
            path = stored.removeprefix(self._prefix)
            self.workspace.relative(path)
        except M1ndError:
            return None
        return path if stored.startswith(self._prefix) else None

    def content(self, path: str) -> Content | None:
        try:
            return content_of(read_bytes(self.workspace.root / self.workspace.relative(path), MAX_READ_BYTES))
        except (OSError, M1ndError):
            return None

    def earlier(self, stored: str, digest: str, commit: str) -> Content | None:
        """A file as it was when it had this digest: at `commit`, or when its edits were next committed."""
        return self._earlier(stored, digest, commit, self.head()[0])

    def _find_earlier(self, stored: str, digest: str, commit: str, head: str) -> Content | None:
        checkout = self.workspace.checkout
        if checkout is None or not head:
            return None
        known = [commit] if _COMMIT.fullmatch(commit) else []

        def commits() -> Iterator[str]:
            yield from known
            span = [head, *(f"^{each}" for each in known), "--", f":(literal){stored}"]
            with suppress(git.GitFailed):
                later = git.run_git(checkout.top, "rev-list", "--ignore-missing", "--reverse", *span)
                yield from later.decode().split()[:_LATER_COMMITS_TRIED]

        for each in commits():
            data = git.blob_at(checkout.top, each, stored)
            if data is not None and (content := content_of(data)).digest == digest:
                return content
        return None

    def head(self) -> tuple[str, str]:
        """The commit and the branch. Asking git would cost more than a write, so it is asked on a change."""
        if self.workspace.checkout is None:
            return "", ""
        mark = self._mark(self.workspace.checkout.common_dir)
        if mark is None or mark != self._head[0]:
            root = self.workspace.root
            self._head = (mark, (git.head_commit(root) or "", git.current_branch(root) or ""))
        return self._head[1]

    def lacking(self, commits: Iterable[str]) -> set[str]:
        """Those of the commits that this checkout does not contain."""
        asked = {commit for commit in commits if _COMMIT.fullmatch(commit)}
        head = self.head()[0] if asked else ""
        if not head:
            return set()
        if new := {commit for commit in asked - {head} if (head, commit) not in self._contained}:
            try:
                known = self._listed("--no-walk", *new)
                beyond = self._listed(*new, f"^{head}")
            except git.GitFailed:
                return set()
            self._contained |= {(head, commit): commit in known - beyond for commit in new}
        return {commit for commit in asked - {head} if not self._contained[head, commit]}

    def _listed(self, *arguments: str) -> set[str]:
        revisions = "".join(f"{each}\n" for each in arguments if each[0] != "-").encode()
        options = [each for each in arguments if each[0] == "-"]
        output = git.run_git(
            self.workspace.root, "rev-list", "--ignore-missing", *options, "--stdin", stdin=revisions
        )
        return set(output.decode().split())

    @cached_property
    def _git_dir(self) -> Path | None:
        try:
            answer = git.run_git(self.workspace.root, "rev-parse", "--absolute-git-dir")
        except git.GitFailed:
            return None
        return Path(os.fsdecode(answer).removesuffix("\n"))

    def _mark(self, common: Path) -> object:
        """What changes whenever HEAD moves, or None if git keeps its references in a way that hides that."""
        try:
            if self._git_dir is None or (common / "reftable").exists():
                return None
            head = os.fsdecode(read_bytes(self._git_dir / "HEAD", 4096)).strip()
            if not head.startswith("ref: refs/"):
                return head
            loose = common / head.removeprefix("ref: ")
            if loose.exists():
                return head, read_bytes(loose, 4096)
            packed = (common / "packed-refs").stat()
        except OSError:
            return None
        return head, packed.st_mtime_ns, packed.st_ino
