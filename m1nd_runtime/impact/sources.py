"""The workspace's files as text and as syntax trees, kept with the snapshot that they belong to."""

from collections import defaultdict
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.languages.catalog import languages
from m1nd_runtime.wire import clip

if TYPE_CHECKING:
    from tree_sitter import Node as SyntaxNode

_CHARS_KEPT = 32_000_000
_FILES_KEPT = 500
_EXCERPT_CHARS = 80


class Sources:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._texts: dict[str, str | None] = {}
        self._chars = 0
        self.nodes = lru_cache(_FILES_KEPT)(self._nodes)
        self.lines = lru_cache(_FILES_KEPT)(self._lines)

    @cached_property
    def problems(self) -> dict[str, str]:
        return self.snapshot.problems()

    def exists(self, path: str) -> bool:
        return path in self.snapshot.files_by_path or path in self.snapshot.skipped

    def text(self, path: str) -> str | None:
        if path not in self._texts:
            if self._chars > _CHARS_KEPT:
                self._texts, self._chars = {}, 0
            text = self._texts[path] = self.snapshot.text(path)
            self._chars += len(text or "")
        return self._texts[path]

    def names_in(self, folder: str) -> list[str]:
        return self.snapshot.keep_across_edits(_folders).get(folder, [])

    def excerpt(self, path: str, line: int, name: str) -> str:
        """The line, or the part of a long one that holds the name."""
        text = " ".join("".join(self.lines(path)[line - 1 : line]).split())
        start = max(0, min(text.find(name) + (len(name) - _EXCERPT_CHARS) // 2, len(text) - _EXCERPT_CHARS))
        return clip(f"…{text[start + 1 :]}" if start else text, _EXCERPT_CHARS)

    def _lines(self, path: str) -> list[str]:
        return (self.text(path) or "").split("\n")

    def _nodes(self, path: str) -> list[Node]:
        file = self.snapshot.files_by_path.get(path)
        return self.snapshot.nodes_in(file.id) if file else []

    def language(self, path: str) -> str | None:
        """The language in which the index parsed the file, if it did."""
        file = self.snapshot.files_by_path.get(path)
        is_parsed = file and file.language in languages() and path not in self.snapshot.plain_text_paths
        return file.language if file and is_parsed else None

    def finds_uses(self, path: str) -> bool:
        """Return whether m1nd reads the file's uses. In some languages it reads only the definitions."""
        language = languages().get(self.language(path) or "")
        return language is not None and language.finds_uses

    def tree(self, path: str) -> "SyntaxNode | None":
        """Parse the file. The tree is not cached, as it takes many times the memory of its text."""
        language, text = self.language(path), self.text(path)
        if language is None or text is None:
            return None
        from m1nd_runtime.languages.syntax import parse_tree

        return parse_tree(language, text.encode())


def _folders(snapshot: Snapshot) -> dict[str, list[str]]:
    found = defaultdict(list)
    for path in snapshot.files_by_path:
        folder, _, name = path.rpartition("/")
        found[folder].append(name)
    return found
