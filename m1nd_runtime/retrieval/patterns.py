"""Finding the lines that match a literal or a regular expression, in bounded time."""

import math
import re
import time
from collections.abc import Iterator

import regex

from m1nd_runtime import limits
from m1nd_runtime.errors import InvalidInput

_MOST_REPEATS = 100_000
_LITERAL_ADVICE = 'To find the text as it stands, use mode "literal".'


class LinePattern:
    def __init__(self, text: str, *, is_regex: bool, case_sensitive: bool, multiline: bool) -> None:
        # A literal of several lines can match in no other way.
        self._multiline = multiline or (not is_regex and "\n" in text)
        self._folds = not (is_regex or case_sensitive)
        self._literal = _folded(text) if self._folds else text
        self._deadline = time.monotonic() + limits.SEARCH_SECONDS
        flags = regex.MULTILINE | (0 if case_sensitive else regex.IGNORECASE)
        # `regex` prepares a literal in time that grows with the cube of its length, and ignores its timeout.
        self._compiled = _compile(text, flags | (regex.DOTALL if multiline else 0)) if is_regex else None

    def matches(self, content: str, path: str) -> Iterator[tuple[int, int]]:
        """Yield the index of each matching line, and the column where the match starts."""
        if self._folds:
            content = _folded(content)
        deadline = min(self._deadline, time.monotonic() + limits.REGEX_SECONDS)
        line, position = 0, 0
        while position < len(content) and (span := self._search(content, position, deadline, path)):
            first, last = span
            if first == len(content) and content.endswith("\n"):
                return
            line += content.count("\n", position, first)
            start = content.rfind("\n", 0, first) + 1
            end = content.find("\n", first)
            end = len(content) if end < 0 else end
            if self._multiline or last <= end or self._search(content[start:end], 0, deadline, path):
                yield line, first - start
            line, position = line + 1, end + 1

    def _search(self, text: str, position: int, deadline: float, path: str) -> tuple[int, int] | None:
        if self._compiled is None:
            first = text.find(self._literal, position)
            return None if first < 0 else (first, first + len(self._literal))
        try:
            if (remaining := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            match = self._compiled.search(text, position, timeout=remaining)
        except (TimeoutError, MemoryError) as error:
            raise InvalidInput(
                f"The regular expression ran out of time in {path} (the limit is {limits.REGEX_SECONDS:g} s"
                f" a file and {limits.SEARCH_SECONDS:g} s in all).",
                "Remove nested repeats such as (a+)+, or narrow the scope.",
            ) from error
        return match.span() if match else None


def _folded(text: str) -> str:
    """Fold case and keep each character in its place. Plain `lower` turns a dotted I into two."""
    if text.isascii():
        return text.lower()
    return text.replace("\u0130", "i").lower().replace("\u03c2", "\u03c3")


def _compile(text: str, flags: int) -> "regex.Pattern[str]":
    if len(text) > limits.MAX_PATTERN_CHARS:
        raise InvalidInput(
            f"The regular expression is longer than {limits.MAX_PATTERN_CHARS} characters.", _LITERAL_ADVICE
        )
    # Counted repeats are unrolled when compiling, which no timeout covers.
    of_groups = [int(count) for count in re.findall(r"[)}]\{(\d+)", text)]
    of_atoms = [int(count) for count in re.findall(r"(?<![)}])\{(\d+)", text)]
    if math.prod(filter(None, of_groups)) * max([1, *of_atoms]) > _MOST_REPEATS:
        raise InvalidInput(
            f"The regular expression repeats more than {_MOST_REPEATS} times.", "Use + or * instead."
        )
    try:
        return regex.compile(text, flags)
    except (regex.error, RecursionError, ValueError, OverflowError, KeyError) as error:
        raise InvalidInput(
            f"The query is not a valid regular expression ({error}).", _LITERAL_ADVICE
        ) from error
