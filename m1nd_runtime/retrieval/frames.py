"""The stack frames in a pasted traceback."""

import re
from typing import NamedTuple

_MAX_FRAMES = 200
_FRAMES = (
    # Python prints the innermost frame last; JavaScript and most others print it first.
    (re.compile(r'File "(?P<path>[^"\n]{1,300})", line \d+(?:, in (?P<name>[\w<>]+))?'), True),
    (re.compile(r"(?m)^[ \t]*(?P<path>\S{1,300}\.py)c?(?::\d+:)? in (?P<name>[\w<>]+)"), True),
    (
        re.compile(
            r"\bat (?:(?:async |new )?(?P<name>[\w$.<>]{1,200}) \()?(?P<path>[^\s()]{1,300}?):\d+:\d+"
        ),
        False,
    ),
)


class QueryFrame(NamedTuple):
    path: str
    function: str | None
    depth: int
    """0 for the innermost."""


def find_frames(text: str) -> list[QueryFrame]:
    frames: list[QueryFrame] = []
    for pattern, innermost_last in _FRAMES:
        matches = list(pattern.finditer(text))
        for depth, match in enumerate((matches[::-1] if innermost_last else matches)[:_MAX_FRAMES]):
            function = match["name"].rpartition(".")[2] if match["name"] else None
            frames.append(QueryFrame(match["path"].replace("\\", "/"), function, depth))
    return frames
