"""Whether cited code whose text differs was only laid out anew."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from m1nd_runtime.memory.anchors.content import Content
from m1nd_runtime.memory.anchors.locating import indent_of, last_line
from m1nd_runtime.memory.anchors.token_hashes import TokenHash, token_hash_of, unique_span_of
from m1nd_runtime.memory.anchors.working_tree import WorkingTree
from m1nd_runtime.memory.record import Anchor

if TYPE_CHECKING:
    from m1nd_runtime.index.snapshot import Node

_CLOSING_LINES = 3


@dataclass(frozen=True)
class OriginalEvidence:
    """Evidence as it was when it was cited.

    An anchor without a token hash is given one from the file as git has it. Failing that, its excerpt is put
    back into the file as it is now, because a method or a few lines cannot be parsed alone.
    """

    tree: WorkingTree
    anchor: Anchor
    commit: str

    @cached_property
    def content(self) -> Content | None:
        return self.tree.history.earlier(self.anchor.path, self.anchor.file_digest, self.commit)

    @cached_property
    def _token_hash(self) -> TokenHash | None:
        anchor = self.anchor
        if stored := TokenHash.stored_in(anchor.sketch):
            return stored
        if self.content is None:
            return None
        lines = self.content.lines
        if not anchor.line:
            return token_hash_of(anchor.path, lines)
        found = token_hash_of(anchor.path, lines, anchor.line, last_line(anchor, lines, anchor.line))
        return found if anchor.symbol or (found and unique_span_of(found, anchor.path, lines)) else None

    @property
    def _excerpt(self) -> list[str]:
        """The excerpt is used only when neither a token hash nor the file's old content is known."""
        return [] if self._token_hash or self.content else (self.anchor.excerpt or "").splitlines()

    def is_file(self, path: str, lines: Sequence[str]) -> bool:
        if self._excerpt:
            return self._fits(path, lines, 1, len(lines))
        return self._token_hash is not None and self._token_hash == token_hash_of(path, lines)

    def is_symbol(self, node: "Node", lines: Sequence[str]) -> bool:
        first, last = node.line_start, node.line_end
        if self._excerpt:
            return self._fits(node.path, lines, first, last)
        if self._token_hash is None:
            return False
        if self._token_hash == token_hash_of(node.path, lines, first, last):
            return True
        # It may have shared its only line with other code, or do so now.
        place = (self.anchor.length == 1 or first == last) and unique_span_of(
            self._token_hash, node.path, lines
        )
        return bool(place and place[0] <= first and last <= place[1])

    def place_in(self, path: str, lines: Sequence[str]) -> tuple[int, int] | None:
        if self._excerpt:
            return next(
                (each for each in self._places_by_words(lines) if self._fits(path, lines, *each)), None
            )
        return self._token_hash and unique_span_of(self._token_hash, path, lines)

    def _places_by_words(self, lines: Sequence[str]) -> Iterator[tuple[int, int]]:
        """Give the lines that hold the excerpt's words, if only one place does, and then with closing
        brackets.
        """
        wanted = re.findall(r"\w+", "\n".join(self._excerpt).lower())
        found = [(word, at) for at, line in enumerate(lines, 1) for word in re.findall(r"\w+", line.lower())]
        words = [word for word, _ in found]
        starts = [
            at
            for at, word in enumerate(words)
            if [word] == wanted[:1] and words[at : at + len(wanted)] == wanted
        ]
        if len(starts) == 1:
            first, last = found[starts[0]][1], found[starts[0] + len(wanted) - 1][1]
            for before in range(min(2, first)):
                for after in range(min(_CLOSING_LINES, len(lines) - last + 1)):
                    yield first - before, last + after

    def _fits(self, path: str, lines: Sequence[str], first: int, last: int) -> bool:
        """Whether the excerpt can stand for these lines. It has no blank lines, so they lose theirs."""
        before, now, after = (
            [line for line in part if line]
            for part in (lines[: first - 1], lines[first - 1 : last], lines[last:])
        )
        if not now:
            return False
        margin = indent_of(now[0])[: max(0, len(indent_of(now[0])) - len(indent_of(self._excerpt[0])))]
        then = [margin + line for line in self._excerpt]
        current, former = (
            token_hash_of(path, [*before, *part, *after], len(before) + 1, len(before) + len(part))
            for part in (now, then)
        )
        return current is not None and current == former
