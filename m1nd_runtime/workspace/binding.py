"""A workspace is one root folder. Every path that a caller gives is checked against it here."""

import os
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from m1nd_runtime.errors import InvalidInput, NotFound, RefusedRoot, WrongWorkspace
from m1nd_runtime.limits import MAX_PATH_CHARS
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.git import Checkout, GitFailed, find_checkout, repository_mark
from m1nd_runtime.workspace.inode import is_same_folder


class BindingKind(StrEnum):
    AMBIGUOUS = "ambiguous_scope"
    FILE_LEVEL = "file_level_binding"
    FULL_REPO = "full_repo_binding"
    NESTED = "nested_workspace_binding"
    WRONG = "wrong_workspace_binding"


def binding_kind(bound: Path | None, repository: Path) -> BindingKind:
    """How much of `repository` a runtime sees when it is bound to `bound`."""
    if bound is None:
        return BindingKind.AMBIGUOUS
    bound = real_path(bound)
    if repository.is_relative_to(bound):
        return BindingKind.FULL_REPO
    if not bound.is_relative_to(repository):
        return BindingKind.WRONG
    return BindingKind.FILE_LEVEL if bound.is_file() else BindingKind.NESTED


def real_path(path: str | Path) -> Path:
    """Like `Path.resolve`, which raises on a symlink loop in some Python versions."""
    return Path(os.path.realpath(path))


@dataclass(frozen=True)
class Workspace:
    root: Path
    only_file: str | None = None
    """The name of the one file in `root` that counts, when a host has bound m1nd to a file."""

    @property
    def bound_path(self) -> Path:
        return self.root / (self.only_file or "")

    @classmethod
    def at(cls, folder: str | Path) -> "Workspace":
        try:
            root = real_path(os.path.expanduser(folder))
        except (OSError, ValueError) as error:
            raise InvalidInput(f"{folder} cannot be opened ({error}).", "Pass a folder as --repo.") from error
        if os.path.isfile(root):
            raise InvalidInput(f"{root} is a file.", "Pass the project's folder as --repo.")
        if not os.path.isdir(root):
            raise NotFound(f"The folder {root} does not exist.", "Pass the project's folder as --repo.")
        return cls(root)

    @cached_property
    def refusal(self) -> RefusedRoot | None:
        """Why this root is not a project, if it is not."""
        home = real_path(Path.home())
        if self.root == self.root.parent or any(
            is_same_folder(self.root, each) for each in (home, *home.parents)
        ):
            what = "the home folder" if is_same_folder(self.root, home) else "above every project"
            return RefusedRoot(
                f"{self.root} is {what}, so m1nd will not index it.",
                "Name a project with --repo DIR or run m1nd inside one; over MCP, call ingest with its path.",
            )
        return None

    @cached_property
    def _git(self) -> "_CheckoutFinder":
        return _CheckoutFinder(self.root)

    @property
    def checkout(self) -> Checkout | None:
        found = self._git.ask()
        return found if isinstance(found, Checkout) else None

    @property
    def git_problem(self) -> str | None:
        """Why git could not be used, though there is a `.git` here."""
        found = self._git.ask()
        return str(found) if isinstance(found, GitFailed) else None

    def relative(self, given: str) -> str:
        """`given` as a path below the root with forward slashes; "" is the root itself."""
        if self.refusal:
            raise self.refusal
        if "\0" in given or len(given) > MAX_PATH_CHARS:
            raise InvalidInput(f"{clip(given, 80)!r} is not a path.", "Give a path inside the repository.")
        text = given.removeprefix("file::")
        if not os.path.lexists(self.root / text):
            text = os.path.expanduser(text.replace("\\", "/"))
        path = real_path(self.root / text)
        if not path.is_relative_to(self.root):
            raise WrongWorkspace(
                f"{clip(given, 200)} is outside the bound workspace {self.root}.",
                "Give a path inside it, or bind the other repository with --repo DIR.",
            )
        return "" if path == self.root else path.relative_to(self.root).as_posix()


class _CheckoutFinder:
    """Finds a root's checkout. A server outlives `git init`, so only a checkout that was found is final."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._mark: object = None
        self._found: Checkout | GitFailed | None = None

    def ask(self) -> Checkout | GitFailed | None:
        if not isinstance(self._found, Checkout) and (mark := repository_mark(self._root)) != self._mark:
            self._found, self._mark = self._find(), mark
        return self._found

    def _find(self) -> Checkout | GitFailed | None:
        try:
            checkout = find_checkout(self._root)
        except GitFailed as failure:
            return failure
        # A dotfiles repository in the home folder does not make one project of all that lies below.
        return None if checkout and Workspace(checkout.top).refusal else checkout
