"""Several lists in one reply. Each gets a share of its size, or one is asked for alone and paged through."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from m1nd_runtime.limits import REPLY_CHARS
from m1nd_runtime.reply.budget import Cut, Window, fit
from m1nd_runtime.wire import wire_size

T = TypeVar("T")
Row = TypeVar("Row")


@dataclass
class Pages:
    main: str
    """The list that `offset` pages through, unless `only` names another."""
    only: str | None = None
    offset: int = 0
    most: int | None = None
    """The most rows that the paged list may have."""
    chars: int = REPLY_CHARS
    totals: dict[str, int] = field(default_factory=dict, init=False)
    _cut: dict[str, int] = field(default_factory=dict, init=False)
    _used: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        # A later page would only repeat the other lists.
        self.only = self.only or (self.main if self.offset else None)

    def wants(self, name: str) -> bool:
        return self.only in (None, name)

    def end_of(self, name: str, most: int, row_chars: int = 1) -> int:
        """Return the index past which no row of a list can fit, if none is shorter than `row_chars`."""
        if not self.wants(name):
            return 0
        if name == (self.only or self.main):
            room = 1 + self.chars // row_chars
            most = min(room, self.most or (room if self.only else most))
        return self.offset + most

    def take(
        self,
        name: str,
        items: Sequence[T],
        row: Callable[[T], Row],
        *,
        most: int,
        share: float = 1.0,
        total: int | None = None,
    ) -> list[Row] | None:
        """Return the rows of one list that fit. `most` and `share` apply when the reply has several lists.
        The main list is taken last, and gets the remaining room.

        With a `total`, `items` need only be the first ones, up to `end_of`.
        """
        total = self.totals[name] = len(items) if total is None else total
        if not self.wants(name):
            return None
        chars = self.chars if self.only else max(1, min(int(self.chars * share), self.chars - self._used))
        window = Window(self.end_of(name, most) - self.offset, self.offset, max_chars=chars)
        rows, cut = fit(map(row, items[self.offset :]), total, window)
        self._used += wire_size(rows)
        if cut.next_offset is not None:
            self._cut[name] = cut.next_offset
        return rows

    def spend(self, value: object) -> None:
        self._used += wire_size(value)

    @property
    def cut(self) -> Cut:
        return Cut(bool(self._cut), self._cut.get(self.only or self.main))

    @property
    def hint(self) -> str | None:
        others = [name for name in self._cut if name != (self.only or self.main)]
        return f"Also cut: {', '.join(others)}. Pass one as `only` to page through it." if others else None
