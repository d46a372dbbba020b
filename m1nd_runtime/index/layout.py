"""Which files and folders there are, as resolution asks: from a list in memory, or from the index."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import Protocol


class Layout(Protocol):
    def has_file(self, path: str) -> bool: ...

    def language(self, path: str) -> str | None: ...

    def has_folder(self, path: str) -> bool: ...

    def files_in(self, folder: str) -> list[str]:
        """Return the sorted paths of a folder's files. `files_ending` sorts its result too."""

    def files_ending(self, ending: str) -> list[str]: ...


class ListedLayout:
    """A layout held in memory, for large jobs, worker processes and trees that are not on disk."""

    def __init__(self, languages: Mapping[str, str | None]) -> None:
        self._languages = languages

    def has_file(self, path: str) -> bool:
        return path in self._languages

    def language(self, path: str) -> str | None:
        return self._languages.get(path)

    def has_folder(self, path: str) -> bool:
        return path in self._folders

    def files_in(self, folder: str) -> list[str]:
        return self._by_folder.get(folder, [])

    def files_ending(self, ending: str) -> list[str]:
        return self._by_ending.get(ending, [])

    @cached_property
    def _folders(self) -> set[str]:
        return folders_of(self._languages)

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in sorted(self._languages):
            found[path.rpartition("/")[0]].append(path)
        return dict(found)

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in sorted(self._languages):
            for ending in endings_of(path):
                found[ending].append(path)
        return dict(found)


class StoredLayout:
    """A layout read from the index, for small jobs, since its cost does not grow with the tree."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._answers: dict[tuple[str, ...], list[str]] = {}

    def has_file(self, path: str) -> bool:
        return bool(self._select("coalesce(language, '')", "path = ?", path))

    def language(self, path: str) -> str | None:
        return "".join(self._select("coalesce(language, '')", "path = ?", path)) or None

    def has_folder(self, path: str) -> bool:
        # "0" sorts right after "/", so the range holds every path inside the folder.
        return bool(self._select("path", "path > ? AND path < ? LIMIT 1", f"{path}/", f"{path}0"))

    def files_in(self, folder: str) -> list[str]:
        return self._select("path", "folder = ?", folder)

    def files_ending(self, ending: str) -> list[str]:
        named = self._select("path", "name = ?", ending.rpartition("/")[2])
        return [path for path in named if ending in endings_of(path)] if "/" in ending else named

    def _select(self, column: str, condition: str, *values: str) -> list[str]:
        key = (condition, *values)
        if key not in self._answers:
            query = f"SELECT {column} FROM files WHERE +skipped IS NULL AND {condition}"
            try:
                self._answers[key] = sorted(each for (each,) in self._db.execute(query, values))
            except UnicodeEncodeError:
                # A manifest's escapes can spell half a character, which no path holds.
                self._answers[key] = []
        return self._answers[key]


def endings_of(path: str) -> Collection[str]:
    return {path.rpartition("/")[2], "/".join(path.split("/")[-2:])}


def folders_of(paths: Iterable[str]) -> set[str]:
    folders: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in folders:
            folders.add(path)
    return folders
