"""Keeping replies small, and saying what was left out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from m1nd_runtime.limits import CHARS_PER_TOKEN, MAX_REPLY_CHARS, REPLY_CHARS
from m1nd_runtime.wire import wire_size

T = TypeVar("T")


@dataclass(frozen=True)
class Window:
    """The part of a list that a caller asked for."""

    top_k: int
    offset: int = 0
    token_budget: int | None = None
    max_chars: int | None = None

    @property
    def end(self) -> int:
        return self.offset + self.top_k

    @property
    def chars(self) -> int:
        asked = [self.token_budget and self.token_budget * CHARS_PER_TOKEN, self.max_chars]
        return min(min(filter(None, asked), default=REPLY_CHARS), MAX_REPLY_CHARS)


@dataclass(frozen=True)
class Budget:
    token_budget: int
    tokens_used: int
    dropped: int
    """Rows that `top_k` allowed but the budget did not."""


@dataclass(frozen=True)
class Cut:
    truncated: bool
    next_offset: int | None = None
    budget: Budget | None = None


def fit(rows: Iterable[T], total: int, window: Window) -> tuple[list[T], Cut]:
    """Return as many of `rows` as the window has room for. The rows start at the window's offset.

    Without a budget of the caller's the first row is always kept, so that paging cannot stall.
    """
    kept: list[T] = []
    used = 0
    for row in rows:
        size = wire_size(row) + 1
        is_full = used + size > window.chars and (bool(kept) or window.chars < REPLY_CHARS)
        if is_full or len(kept) == window.top_k:
            break
        kept.append(row)
        used += size
    end = window.offset + len(kept)
    budget = None
    if window.token_budget is not None:
        budget = Budget(
            window.token_budget, -(-used // CHARS_PER_TOKEN), max(0, min(total, window.end) - end)
        )
    return kept, Cut(end < total, end if end < total else None, budget)


def page_of(rows: Sequence[T], window: Window) -> tuple[list[T], Cut]:
    """The window's part of a whole list."""
    return fit(rows[window.offset :], len(rows), window)


def some(rows: Sequence[T], chars: int, most: int | None = None) -> list[T]:
    """Return the first rows that fit, for a list that is not paged.

    The reply must also give the true count.
    """
    return fit(rows, len(rows), Window(len(rows) if most is None else most, max_chars=chars))[0]


def fit_lines(lines: Iterable[str], chars: int) -> list[str]:
    """Return the first lines that fit. A first line that is too long is clipped, and says by how much."""
    kept: list[str] = []
    for line in lines:
        size = wire_size(line)
        if size > chars:
            if not kept:
                shown = line[: max(0, len(line) * (chars - 40) // size)]
                while shown and wire_size(shown) > chars - 40:
                    shown = shown[: len(shown) // 2]
                kept.append(f"{shown}… [{len(line) - len(shown)} more characters]")
            break
        kept.append(line)
        chars -= size
    return kept
