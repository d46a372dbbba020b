"""The last guard on a reply's size.

Each tool pages its own rows. What it cannot foresee is a long argument that it echoes, or one stored
record that is larger than a whole reply.
"""

from collections.abc import Mapping
from typing import Any

from m1nd_runtime.limits import CHARS_PER_TOKEN, MAX_REPLY_CHARS, REPLY_BYTES, REPLY_CHARS
from m1nd_runtime.tools.dispatcher import Reply, unwrap
from m1nd_runtime.wire import Verbatim, clip, to_wire, wire_size

# The most characters of a text, items of a list within a row, and rows. Rows go last: paging counts them.
_STEPS = [
    *((chars, None, None) for chars in (8_000, 4_000, 2_000, 1_000, 500, 250)),
    *((250, items, None) for items in (50, 20, 5)),
    *((250, 5, rows) for rows in (50, 20, 5, 1)),
    (40, 1, 1),
]
_MOST_CUTS_NAMED = 5


def within_cap(reply: Reply, name: str, arguments: Mapping[str, object]) -> Verbatim:
    """The reply to this call as it is to be sent. If it had to be cut, a notice says where."""
    whole = to_wire(reply)
    size = wire_size(Verbatim(whole))
    if size <= REPLY_BYTES or size <= (cap := _cap_of(name, arguments)):
        return Verbatim(whole)
    for step in _STEPS:
        cutter = _Cutter(*step)
        cut: dict[str, Any] = {key: cutter.cut(value, key, depth=0) for key, value in whole.items()}
        cut["notices"] = [*cut.get("notices", ()), cutter.notice(size, cap)]
        if wire_size(Verbatim(cut)) <= cap:
            break
    return Verbatim(cut)


def _cap_of(name: str, arguments: Mapping[str, object]) -> int:
    tool, arguments = unwrap(name, arguments)
    given = tool.accept(arguments)
    asked: int = max(given.get("max_output_chars", 0), given.get("token_budget", 0) * CHARS_PER_TOKEN)
    return REPLY_BYTES + max(0, min(asked, MAX_REPLY_CHARS) - REPLY_CHARS)


class _Cutter:
    def __init__(self, chars: int, items: int | None, rows: int | None) -> None:
        self._chars, self._items, self._rows = chars, items, rows
        self._cuts: dict[str, str] = {}

    def cut(self, value: object, place: str, depth: int) -> object:
        if isinstance(value, str) and len(value) > self._chars:
            self._cuts.setdefault(place, f"{self._chars} of {len(value)} characters")
            return clip(value, self._chars)
        if isinstance(value, list):
            most = self._items if depth else self._rows
            return [self.cut(each, place, depth + 1) for each in self._first(value, most, place)]
        if isinstance(value, dict):
            # A record's fields all stay. An object with very many is a table.
            most = self._items and max(self._items, 50)
            return {
                clip(str(key), self._chars): self.cut(each, f"{place}.{clip(str(key), 30)}", depth)
                for key, each in self._first(list(value.items()), most, place)
            }
        return value

    def _first(self, items: list[Any], most: int | None, place: str) -> list[Any]:
        if most is not None and len(items) > most:
            self._cuts[place] = f"{most} of {len(items)} items"
        return items[:most]

    def notice(self, size: int, cap: int) -> str:
        cuts = sorted(self._cuts.items(), key=lambda each: each[0].count("."))
        named = [f"{clip(place, 60)} to {kept}" for place, kept in cuts[:_MOST_CUTS_NAMED]]
        more = f", and {len(cuts) - len(named)} more fields" if len(cuts) > len(named) else ""
        return (
            f"This reply was {size} bytes and the cap is {cap}, so it was cut: {', '.join(named)}{more}."
            " Nothing stored was cut. Ask for fewer rows, or with shorter arguments."
        )
