"""A checkout's place in git, and its files' earlier versions. A server keeps the answers between calls."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from m1nd_runtime.memory.anchors.content import Content, content_of
from m1nd_runtime.workspace import git
from m1nd_runtime.workspace.text import read_bytes

if TYPE_CHECKING:
    from m1nd_runtime.runtime.runtime import Runtime

_COMMIT = re.compile(r"[0-9a-f]{40,64}")
_LATER_COMMITS_TRIED = 3


class GitHistory:
    def __init__(self, runtime: "Runtime") -> None:
        self.workspace = runtime.workspace
        self._head: tuple[object, tuple[str, str]] = (None, ("", ""))
        self._contained: dict[tuple[str, str], bool] = {}
        self._earlier = lru_cache(maxsize=64)(self._find_earlier)

    def earlier(self, stored: str, digest: str, commit: str) -> Content | None:
        """Give the file that had this digest: at `commit`, or when its edits were next committed."""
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
        """Give the commit and the branch.

        Asking git would cost more than a write, so it is asked on a change.
        """
        if self.workspace.checkout is None:
            return "", ""
        mark = self._mark(self.workspace.checkout.common_dir)
        if mark is None or mark != self._head[0]:
            root = self.workspace.root
            self._head = (mark, (git.head_commit(root) or "", git.current_branch(root) or ""))
        return self._head[1]

    def missing_commits(self, commits: Iterable[str]) -> set[str]:
        """Give the commits, of those asked for, that this checkout does not contain."""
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
        """Give a value that changes whenever HEAD moves, or None if git's way of keeping references hides
        that.
        """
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
