"""Finding a name in the text files whose words are not indexed: catalogs, and what is set aside."""

import os
import time
from collections.abc import Iterator

from m1nd_runtime.index.snapshot import Snapshot
from m1nd_runtime.languages.catalog import CATALOG
from m1nd_runtime.limits import MAX_READ_BYTES
from m1nd_runtime.workspace.listing import stamp_of
from m1nd_runtime.workspace.set_aside import SEARCHABLE
from m1nd_runtime.workspace.text import read_bytes

_WORDS_ONLY = bytes(
    code if chr(code).isascii() and f"_{chr(code)}".isidentifier() else 32 for code in range(256)
)
_BYTES_KEPT = 64_000_000


class Unindexed:
    """The first search reads every file. Later ones, which only a server makes, keep each file's distinct
    words for as long as its stamp holds."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._root = str(snapshot.workspace.root)
        self._paths = [file.path for file in snapshot.files.values() if file.language == CATALOG]
        self._paths += [path for path, why in snapshot.skipped.items() if why in SEARCHABLE]
        self._words: dict[str, tuple[str, bytes]] = {}
        self._room = 0
        self._has_searched = False

    def may_hold(self, name: str) -> list[str]:
        """With those that cannot be read, so that the caller finds that out."""
        if not (name.isascii() and name.isidentifier()):
            return self._paths
        found = list(self._search(name.encode()))
        if not self._has_searched:
            self._has_searched, self._room = True, _BYTES_KEPT
        return found

    def _search(self, word: bytes) -> Iterator[str]:
        now, spaced = time.time_ns(), b" %b " % word
        for path in self._paths:
            place = f"{self._root}/{path}"
            try:
                stamp = stamp_of(os.lstat(place), now) if self._has_searched else None
                known_stamp, words = self._words.get(path, ("", b""))
                if stamp == known_stamp:
                    may_hold = spaced in words
                else:
                    may_hold = self._read(path, read_bytes(place, MAX_READ_BYTES), stamp, word)
            except OSError:
                may_hold = True
            if may_hold:
                yield path

    def _read(self, path: str, data: bytes, stamp: str | None, word: bytes) -> bool:
        # In UTF-16 and UTF-32, ASCII has other bytes.
        if 0 in data:
            return True
        if stamp and self._room > 0:
            words = b" %b " % b" ".join(set(data.translate(_WORDS_ONLY).split()))
            self._room -= len(words) - len(self._words.get(path, ("", b""))[1])
            self._words[path] = (stamp, words)
        return word in data
