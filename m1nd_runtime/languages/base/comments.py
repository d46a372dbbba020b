"""The comment above a definition, read from the text, since grammars disagree on whose child it is."""

import re

from m1nd_runtime.languages.base.reader import first_sentence

_MAX_INDENT = 200
_MAX_LINES_SUMMED_UP = 400
_MAX_LINES_KEPT = 200
_SLASHES_AND_STARS = re.compile(r"^\s*(?:/[/*]+!?|\*+(?!/))|\*+/\s*$")
_ANY_MARKS = re.compile(r"^[ \t]*(?:/\*+|//+|#+|\*+(?!/)) ?|\*+/\s*\Z", re.MULTILINE)
_BRIEF = re.compile(r"^[@\\]brief\s+")


def summary_before(source: bytes, at: int, passed_over: tuple[bytes, ...]) -> str:
    """The first sentence of the comment that ends on the line before the byte `at`.

    `passed_over` is how the lines start that may part a definition from its comment.
    """
    is_in_block = False
    lines: list[bytes] = []
    end = source.rfind(b"\n", max(0, at - _MAX_INDENT), at)
    for _ in range(_MAX_LINES_SUMMED_UP):
        if end <= 0:
            break
        start = source.rfind(b"\n", 0, end) + 1
        line, end = source[start:end].strip(), start - 1
        if is_in_block or (not lines and line.endswith(b"*/")):
            is_in_block = b"/*" not in line
            if not is_in_block and not line.startswith(b"/*"):
                return ""
            lines.append(line)
            if not is_in_block:
                break
        elif line.startswith(passed_over):
            continue
        elif line.startswith(b"//") and not line.startswith(b"//!"):
            lines.append(line)
        else:
            break
    return prose(b"\n".join(reversed(lines)).decode(errors="replace")) if lines else ""


def prose(comment: str) -> str:
    """The first sentence of a comment in C's style."""
    text = "\n".join([_SLASHES_AND_STARS.sub("", line) for line in comment.split("\n")[:12]]).strip()
    return first_sentence(_BRIEF.sub("", text))


def text_before(source: bytes, at: int, line_mark: bytes) -> str:
    """All of the comment that ends just before the byte `at` or on the line above, for the tags in it."""
    end = source.rfind(b"\n", 0, at) + 1
    if source[end:at][-40:].rstrip().endswith(b"*/"):
        start = end = at
    else:
        start = end
        for _ in range(_MAX_LINES_KEPT):
            above = source.rfind(b"\n", 0, max(start - 1, 0)) + 1
            if not source[above:start].lstrip().startswith(line_mark):
                break
            start = above
    if start == end and source[max(end - 4, 0) : at].rstrip().endswith(b"*/"):
        start = max(source.rfind(b"/*", 0, end), 0)
    return _ANY_MARKS.sub("", source[start:end].decode(errors="replace")) if start < end else ""
