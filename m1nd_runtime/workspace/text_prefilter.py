"""Ruling out the files that cannot hold a piece of text, undecoded, and on a server unread."""

import os
import string
import time
from collections.abc import Iterable
from pathlib import Path

from m1nd_runtime.limits import MAX_READ_BYTES
from m1nd_runtime.workspace.listing import stamp_of
from m1nd_runtime.workspace.text import read_bytes

_IN_WORDS = f"{string.ascii_letters}{string.digits}_".encode()
_TO_WORDS = bytes(code if code in _IN_WORDS else 32 for code in range(256)).lower()
_LOWER_TO_ASCII = ("\N{KELVIN SIGN}".encode(), "\N{LATIN CAPITAL LETTER I WITH DOT ABOVE}".encode())
_BYTES_KEPT = 64_000_000


class TextPrefilter:
    """The first search reads every file. Later ones, which only a server makes, keep each file's distinct
    words for as long as its stamp holds."""

    def __init__(self, root: Path) -> None:
        self._root = str(root)
        self._words: dict[str, tuple[str, bytes]] = {}
        self._room = _BYTES_KEPT
        self._has_searched = False

    def may_hold(self, text: str, paths: Iterable[str]) -> list[str]:
        """The files that may hold `text` in any case. Unreadable ones stay, for the caller to report."""
        word = max(text.encode().translate(_TO_WORDS).split(), key=len, default=b"")
        if not (word and text.isascii()):
            return list(paths)
        now = time.time_ns()
        found = [path for path in paths if self._may_hold(f"{self._root}/{path}", word, now)]
        self._has_searched = True
        return found

    def _may_hold(self, place: str, word: bytes, now: int) -> bool:
        known_stamp, known = self._words.get(place, ("", b""))
        try:
            stamp = stamp_of(os.lstat(place), now) if self._has_searched else None
            if stamp == known_stamp:
                return word in known
            data = read_bytes(place, MAX_READ_BYTES)
        except OSError:
            return True
        # In UTF-16 and UTF-32, ASCII has other bytes.
        if 0 in data or any(each[0] in data and each in data for each in _LOWER_TO_ASCII):
            return True
        words = data.translate(_TO_WORDS)
        if stamp and self._room > 0:
            words = b" ".join(set(words.split()))
            self._room -= len(words) - len(known)
            self._words[place] = (stamp, words)
        return word in words
