"""Saving edited text with the line ends that the file had, however they are mixed."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

_MOST_LINES_COMPARED = 20_000
"""difflib takes seconds over more, so a longer change is paired line by line."""


def normalize_line_ends(text: str) -> str:
    """A lone carriage return ends a line only in a file that has no line feed."""
    return text.replace("\r\n" if "\n" in text else "\r", "\n") if "\r" in text else text


def restore_line_ends(old: str, new: str, shown: Callable[[str], str] = str) -> str:
    """`new`, which has "\\n" line ends, with those of `old`.

    A line that stays or is replaced keeps its own end, and an added line gets the commonest. `shown` gives
    an old line as its editor saw it. Where that is unchanged, the old line itself is kept.
    """
    *pieces, last = re.split(r"(\r\n|\n)" if "\n" in old else r"(\r)", old)
    old_lines, old_ends = [*pieces[::2], last], pieces[1::2]
    usual = max(counts := Counter(old_ends), key=counts.__getitem__, default="\n")
    seen = list(map(shown, old_lines))
    lines = (new.replace("\r", "\n") if usual == "\r" else new).split("\n")
    ends = [usual] * (len(lines) - 1) + [""]
    if len(counts) > 1 or seen != old_lines:
        for was, now in _paired_lines(seen, lines):
            if lines[now] == seen[was]:
                lines[now] = old_lines[was]
            if ends[now] and was < len(old_ends):
                ends[now] = old_ends[was]
    return "".join(line + end for line, end in zip(lines, ends, strict=True))


def common_head_and_tail(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How many lines at the start, and how many others at the end, are the same in both."""
    shorter = min(len(old), len(new))
    head = next((at for at in range(shorter) if old[at] != new[at]), shorter)
    return head, next((at for at in range(shorter - head) if old[-1 - at] != new[-1 - at]), shorter - head)


def _paired_lines(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The index of each old line that stays or is replaced, with that of the new line in its place."""
    from difflib import SequenceMatcher

    head, tail = common_head_and_tail(old, new)
    pairs = [(at, at) for at in range(head)] + [(len(old) - at, len(new) - at) for at in range(1, tail + 1)]
    was, now = old[head : len(old) - tail], new[head : len(new) - tail]
    blocks = [(0, len(was), 0, len(now))]
    if len(was) + len(now) <= _MOST_LINES_COMPARED:
        blocks = [opcode[1:] for opcode in SequenceMatcher(None, was, now).get_opcodes()]
    for old_start, old_end, new_start, new_end in blocks:
        size = min(old_end - old_start, new_end - new_start)
        pairs += [(head + old_start + step, head + new_start + step) for step in range(size)]
    return pairs
