"""What was worked out from a file's text, kept through edits of other files."""

from collections.abc import Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class TextMemo(Generic[T]):
    """An entry is found only with the text that it was made from, so none can go stale."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._entries: dict[Hashable, tuple[int, T]] = {}

    def get(self, key: Hashable, text: str) -> T | None:
        entry = self._entries.pop(key, None)
        if entry is None or entry[0] != hash(text):
            return None
        self._entries[key] = entry
        return entry[1]

    def put(self, key: Hashable, text: str, value: T) -> T:
        """Store a value, and drop the least recently used entry if the memo is full."""
        self._entries[key] = (hash(text), value)
        if len(self._entries) > self._most:
            del self._entries[next(iter(self._entries))]
        return value
