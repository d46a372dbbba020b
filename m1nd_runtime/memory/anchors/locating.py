"""Recognising a piece of code again: by its content, wherever it stands and however it is indented."""

import os
import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from m1nd_runtime.memory.anchors.content import Content
from m1nd_runtime.memory.anchors.working_tree import WorkingTree
from m1nd_runtime.memory.record import Anchor, digest_of

if TYPE_CHECKING:
    from m1nd_runtime.index.snapshot import Node, Snapshot

_SKETCH_LINES = 12
_SHARED_SKETCH = 0.6
_FILES_COMPARED = 150
_LINES_SEARCHED = 400
_LINES_COMPARED_CLOSELY = 20


def passage(lines: Sequence[str]) -> str:
    return textwrap.dedent("\n".join([line for line in lines if line]))


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def spans_with_digest(content: Content, digest: str, length: int) -> Iterator[tuple[int, int]]:
    """Give the first and last line of each run of `length` non-blank lines with this digest."""
    numbers = [number for number, line in enumerate(content.lines, 1) if line]
    lines = [line.lstrip() for line in content.lines if line]
    for start in range(len(lines) - length + 1):
        if digest_of(*lines[start : start + length]) == digest:
            yield numbers[start], numbers[start + length - 1]


def last_line(anchor: Anchor, lines: Sequence[str], first: int) -> int:
    """Give the line where the evidence ends if it starts at `first`.

    Outside a symbol, its length counts no blank lines.
    """
    if anchor.symbol:
        return first + anchor.length - 1
    numbers = [number for number, line in enumerate(lines[first - 1 :], first) if line]
    return max(numbers[: anchor.length], default=first)


def edited_span(anchor: Anchor, then: str | None, lines: Sequence[str]) -> tuple[int, int] | None:
    """Give the first and last line of what cited lines have become, if that can be told."""
    from difflib import SequenceMatcher

    old = [line.strip() for line in (then or "").splitlines()]
    growth = len(lines) - anchor.file_lines
    reach = _LINES_SEARCHED + abs(growth) + len(old)
    numbers = [at for at, line in enumerate(lines, 1) if line and abs(at - anchor.line) <= reach]
    new = [lines[at - 1].strip() for at in numbers]
    wanted = {line for line in old if any(map(str.isalnum, line))}
    shared = list(accumulate((line in wanted for line in new), initial=0))
    words = _words(old)

    def similarity(start: int) -> float:
        run = new[start : start + len(old)]
        if len(old) > _LINES_COMPARED_CLOSELY:
            still_there = shared[start + len(run)] - shared[start]
            return 0.5 + still_there / len(old) if still_there else 0
        now = _words(run)
        return 2 * (words & now).total() / (words.total() + now.total())

    # Edits elsewhere have moved it by no more than the file grew, unless they cancel out.
    low, high = sorted((anchor.line, anchor.line + growth))
    scores = {start: similarity(start) for start in range(len(new))} if old else {}
    start = max(
        scores,
        key=lambda at: (scores[at] + 0.2 * (low <= numbers[at] <= high), -abs(numbers[at] - anchor.line)),
        default=None,
    )
    if start is None or scores[start] < 0.5:
        return (anchor.line, last_line(anchor, lines, anchor.line)) if not growth else None
    # Lines may have come or gone among them, so each end is placed by the nearest line that is still there.
    slack = abs(growth) + len(old)
    offset = max(0, start - slack)
    matcher = SequenceMatcher(None, old, new[offset : start + len(old) + slack], autojunk=False)
    kept = [
        each
        for each in matcher.get_matching_blocks()
        if wanted.intersection(old[each.a : each.a + each.size])
    ]
    if not kept and growth <= -len(old):
        return None  # They were deleted, and a neighbour looks like them.
    first = offset + kept[0].b - kept[0].a if kept else start
    last = offset + kept[-1].b - kept[-1].a + len(old) - 1 if kept else start + len(old) - 1
    return numbers[max(0, first)], numbers[min(last, len(numbers) - 1)]


def _words(lines: Sequence[str]) -> Counter[str]:
    return Counter(re.findall(r"\w+|\S", " ".join(lines)[:2000]))


def _line_hashes(content: Content) -> set[str]:
    return {digest_of(line.lstrip(), length=6) for line in content.lines if line}


def sketch_of(content: Content) -> tuple[str, ...]:
    return tuple(sorted(_line_hashes(content))[:_SKETCH_LINES])


class CodeLocator:
    """One view of the files, each read once."""

    def __init__(self, tree: WorkingTree, snapshot: "Snapshot") -> None:
        self.tree = tree
        self.snapshot = snapshot
        self._contents: dict[str, Content | None] = {}

    def content(self, path: str) -> Content | None:
        if path not in self._contents:
            self._contents[path] = self.tree.content(path)
        return self._contents[path]

    def lines_of(self, node: "Node") -> list[str]:
        content = self.content(node.path)
        return content.lines[node.line_start - 1 : node.line_end] if content else []

    def digest_of(self, node: "Node") -> str:
        return digest_of(passage(self.lines_of(node)))

    def location_hash(self, path: str, symbol: str = "") -> str:
        return digest_of(self.tree.stored(path), symbol, length=8)

    def move_candidates(self, symbol: str, length: int) -> list["Node"]:
        """A symbol may have moved to another file, or unchanged into another class."""
        return [
            node
            for node in self.snapshot.nodes_named(symbol.rpartition(".")[2])
            if not node.is_file
            and (node.qualified == symbol or node.line_end - node.line_start + 1 == length)
        ]

    def rename_candidates(self, path: str, digest: str, lines: int, sketch: Sequence[str]) -> list[str]:
        """List the other files that `path` could have been renamed to, identical ones first."""
        sketch = [each for each in sketch if ":" not in each]  # The others are no hashes of lines.
        name, ending = os.path.basename(path), os.path.splitext(path)[1]
        files = [
            file
            for file in self.snapshot.files.values()
            if file.path != path and lines / 2 - 2 <= file.lines <= 2 * lines + 10
        ]
        files.sort(
            key=lambda file: (
                not file.path.endswith(f"/{name}"),
                not file.path.endswith(ending),
                abs(file.lines - lines),
            )
        )
        found = []
        for file in files[:_FILES_COMPARED]:
            if content := self.content(file.path):
                if content.digest == digest:
                    found.append((0, file.path))
                elif len(sketch) > 1 and len(
                    _line_hashes(content).intersection(sketch)
                ) >= _SHARED_SKETCH * len(sketch):
                    found.append((1, file.path))
        return [path for _, path in sorted(found)]
