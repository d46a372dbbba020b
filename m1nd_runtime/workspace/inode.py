"""Recognising a folder under another spelling, or after it has been moved."""

import os
import struct
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

_AT_FDCWD = -100
_STATX_BTIME = 0x800
_STATX_SIZE = 256
_STATX_BTIME_OFFSET = 80


def is_same_folder(one: str | Path, other: str | Path) -> bool:
    try:
        return os.path.samefile(one, other)
    except OSError:
        return False


def change_stamp(path: Path) -> str:
    """The stamp differs once the file has been written or replaced, and is empty if there is no file."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    # The ctime is left out: under root, SQLite sets a log's owner even to read it.
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"


def inode_mark(folder: Path) -> str | None:
    """A mark that survives a move and is never shared by two folders; None where there is none.

    The inode number alone will not do: a filesystem hands that of a deleted folder to the next one made.
    """
    status = os.stat(folder)
    born = _linux_birth_time(folder) if sys.platform == "linux" else getattr(status, "st_birthtime", None)
    if born is None and sys.platform == "win32":
        born = status.st_ctime
    return None if born is None else f"{status.st_ino}:{born}"


@cache
def _statx() -> Callable[..., int] | None:
    import ctypes

    return getattr(ctypes.CDLL(None), "statx", None)


def _linux_birth_time(folder: Path) -> int | None:
    # Python's os.stat does not report it on Linux.
    import ctypes

    statx, buffer = _statx(), ctypes.create_string_buffer(_STATX_SIZE)
    if statx is None or statx(_AT_FDCWD, os.fsencode(folder), 0, _STATX_BTIME, buffer):
        return None
    if not struct.unpack_from("I", buffer)[0] & _STATX_BTIME:
        return None
    seconds, nanoseconds = struct.unpack_from("qI", buffer, _STATX_BTIME_OFFSET)
    return int(seconds * 10**9 + nanoseconds)
