"""The base of every language's `runner.py`, which finds a file's single tests and the command for each."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, ClassVar, Protocol

from m1nd_runtime.languages.catalog import languages
from m1nd_runtime.languages.paths import nearest_folder

if TYPE_CHECKING:
    from tree_sitter import Node

_REGEX_SYNTAX = re.compile(r"[\\^$.*+?()\[\]{}|/]")


class RunnerFiles(Protocol):
    def exists(self, path: str) -> bool: ...

    def text(self, path: str) -> str | None: ...

    def names_in(self, folder: str) -> list[str]: ...


@dataclass(frozen=True)
class SingleTest:
    path: str
    names: tuple[str, ...]
    """The names of its classes or suites from the outside in, then its own."""
    lines: range
    suites: tuple[range, ...] = ()
    """The lines of those suites, whose set-up code runs for it."""
    may_be_skipped: bool = False
    selector: str = ""
    """Whatever else its runner needs to pick it out."""


class Runner:
    LANGUAGES: ClassVar[tuple[str, ...]]
    SEPARATOR: ClassVar[str] = "."
    INLINE_MARK: ClassVar[str | None] = None
    """Text that shows a source file to hold tests of its own."""

    def __init__(self, files: RunnerFiles) -> None:
        self.files = files

    def tests_in(self, path: str, root: "Node") -> Iterator[SingleTest]:
        """The file's tests, without those that are always skipped."""
        raise NotImplementedError

    def command(self, test: SingleTest) -> str | None:
        """A command for a POSIX shell in the workspace's root, or None if the project does not show how tests
        run."""
        raise NotImplementedError

    def nearest(self, path: str, *names: str) -> str | None:
        """The closest folder above `path` that holds one of these files; "" is the root."""
        return nearest_folder(path, lambda folder: any(self.has(folder, name) for name in names))

    def has(self, folder: str, name: str) -> bool:
        return self.files.exists(posixpath.join(folder, name))

    def read(self, folder: str, name: str) -> str:
        return self.files.text(posixpath.join(folder, name)) or ""


@cache
def runner_of(language: str | None) -> type[Runner] | None:
    """A language joins by having, beside its reader, a `runner.py` that exports `RUNNER`."""
    known = languages().get(language or "")
    if known is None or not (known.reader.folder / "runner.py").exists():
        return None
    runner: type[Runner] = import_module(f"{__package__}.{known.reader.folder.name}.runner").RUNNER
    return runner if language in runner.LANGUAGES else None


def lines_of(node: "Node") -> range:
    return range(node.start_point[0] + 1, node.end_point[0] + 2)


def below(folder: str, path: str) -> str:
    """`path` as an argument of a command that runs in `folder`. It can never be taken for an option."""
    relative = path.removeprefix(f"{folder}/") if folder else path
    return f"./{relative}" if relative.startswith(("-", "@")) else relative


def shell(*words: str, folder: str | None = "") -> str:
    """A subshell keeps the caller's own folder as it was."""
    line = shlex.join(words)
    return f"(cd {shlex.quote(below('', folder))} && {line})" if folder else line


def literal_pattern(text: str) -> str:
    """Unlike `re.escape`, this leaves spaces alone, and holds in every runner's dialect."""
    return _REGEX_SYNTAX.sub(r"\\\g<0>", text)
