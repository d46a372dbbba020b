"""Keeping m1nd's state from the machine's other users, whoever made its folder and with whatever mask."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from m1nd_runtime.workspace.state.untracked import STATE_FILES, is_shared

_OTHERS = stat.S_IRWXG | stat.S_IRWXO


def make_state_private(folder: Path) -> None:
    """A cache or data folder that also holds the user's own files keeps its mode, and m1nd's are closed."""
    with suppress(OSError):
        if _open_mode(folder) is not None:
            own = (path for name in STATE_FILES for path in folder.glob(name))
            for path in own if is_shared(folder) else [folder]:
                make_private(path)


def make_private(path: Path) -> None:
    """The file is not opened, since closing a descriptor would drop SQLite's locks on it."""
    # Some file systems have no modes, and a read-only one cannot change them.
    with suppress(OSError):
        if (mode := _open_mode(path)) is not None:
            path.chmod(mode & ~_OTHERS)


def _open_mode(path: Path) -> int | None:
    """The mode of a file or folder of this user's, if it lets others in. On Windows it says nothing."""
    status = path.stat()
    is_own = hasattr(os, "geteuid") and status.st_uid == os.geteuid()
    is_stored = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
    return stat.S_IMODE(status.st_mode) if is_own and is_stored and status.st_mode & _OTHERS else None
