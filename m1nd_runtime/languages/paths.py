"""Paths inside a project. They use `/` on every system, and the root is ""."""

import posixpath
from collections.abc import Callable, Iterator


def folders_above(path: str) -> Iterator[str]:
    """The folders above a path, the nearest first and the root last."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def upwards_from(folder: str) -> Iterator[str]:
    """The folder itself, then those above it."""
    yield folder
    yield from folders_above(folder)


def nearest_folder(path: str, is_wanted: Callable[[str], bool]) -> str | None:
    return next(filter(is_wanted, folders_above(path)), None)


def by_depth(path: str) -> tuple[int, str]:
    """A key that sorts the nearest to the root first."""
    return path.count("/"), path


def joined(*parts: str) -> str:
    path = posixpath.normpath(posixpath.join(*parts))
    return "" if path == "." else path
