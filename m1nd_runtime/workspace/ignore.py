"""Ignore files in git's syntax: `.m1ndignore` always, and `.gitignore` where git cannot be asked."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.limits import MAX_FILE_BYTES
from m1nd_runtime.workspace.globs import compile_glob
from m1nd_runtime.workspace.text import decode, read_bytes, split_lines

_TRAILING_SPACES = re.compile(r"(?<![\\ ]) +$")


class _Rule(NamedTuple):
    ignores: bool
    folders_only: bool
    is_for_name: bool
    matches: Callable[[str], bool]


class IgnoreRules:
    """The rules of every file called `file_name` in a tree, loaded as their folders are entered."""

    def __init__(self, root: Path, file_name: str) -> None:
        self.file_name = file_name
        self._root = root
        self._rules: dict[str, list[_Rule]] = {}

    def load(self, folder: str) -> None:
        try:
            text = decode(read_bytes(self._root / folder / self.file_name, MAX_FILE_BYTES))
        except OSError:
            return
        if text:
            self._rules[folder] = [rule for line in split_lines(text.content) if (rule := _parse(line))]

    def verdict(self, path: str, *, is_folder: bool) -> bool | None:
        """True if `path` itself is ignored, False if a `!` rule names it, None if no rule does."""
        if not self._rules:
            return None
        folder, name = path, path.rpartition("/")[2]
        while folder:
            folder = folder.rpartition("/")[0]
            below = path[len(folder) + 1 :] if folder else path
            for ignores, folders_only, is_for_name, matches in reversed(self._rules.get(folder, ())):
                if (is_folder or not folders_only) and matches(name if is_for_name else below):
                    return ignores
        return None


def _parse(line: str) -> _Rule | None:
    pattern = _TRAILING_SPACES.sub("", line)
    if not pattern.strip("!/") or pattern.startswith("#"):
        return None
    glob = pattern.removeprefix("!").removesuffix("/")
    # A pattern without a slash holds at any depth, and matching the name alone is several times quicker.
    is_for_name = "/" not in glob
    try:
        matches = compile_glob(f"/{glob}" if is_for_name else glob, braces=False)
    except InvalidInput:
        return None  # git, too, lets a malformed pattern match nothing.
    return _Rule(not pattern.startswith("!"), pattern.endswith("/"), is_for_name, matches)
