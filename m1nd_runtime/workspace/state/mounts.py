"""Network mounts, where SQLite's write-ahead log is unsafe: it rests on memory that all processes share."""

import os
import re
import sqlite3
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

# FUSE can hide any protocol, as with sshfs and rclone, and the rollback journal is safe on all of them.
_SHARED = (
    rb"nfs4?|cifs|smb3|smbfs|9p|afs|coda|ceph|lustre|gpfs|beegfs|gfs2|ocfs2|pvfs2|wekafs|panfs"
    rb"|virtiofs|vboxsf|prl_fs|drvfs|fakeowner|fuse|fuse\.(?!fuse-overlayfs).*"
)
_DRIVE_REMOTE = 4
_MNT_LOCAL = 0x1000
_STATFS_SIZE = 2168
_STATFS_FLAGS = slice(64, 68)
_known: dict[tuple[Path, int], bool] = {}


def is_on_network(folder: Path) -> bool:
    try:
        key = (folder, os.stat(folder).st_dev)
        if key not in _known:
            _known[key] = _ask_system(os.path.realpath(folder))
    except OSError:
        return False
    return _known[key]


def journal_mode_in(folder: Path) -> str:
    return "DELETE" if is_on_network(folder) else "WAL"


def leave_write_ahead_log(
    file: Path, seconds: float, check: Callable[[sqlite3.Connection], object] = lambda db: None
) -> None:
    """On a network mount, fold in the log of a file that has one, and give it a rollback journal.

    Call it before connecting. `check` may raise to leave the file as it is.
    """

    def switch() -> None:
        with closing(sqlite3.connect(file, timeout=0, isolation_level=None)) as db:
            # With this lock SQLite reads the log without shared memory, which the mount may not offer.
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
            check(db)
            db.execute("PRAGMA journal_mode = DELETE")

    if is_on_network(file.parent) and os.path.exists(file):
        retry_while_busy(switch, seconds)


def retry_while_busy(switch: Callable[[], object], seconds: float) -> None:
    """SQLite does not wait for the lock that a change of journal needs, so its callers must."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            switch()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            # Two processes that wake together would get in each other's way again.
            time.sleep(0.005 + os.urandom(1)[0] / 20_000)
        else:
            return


def file_system_of(folder: bytes, mount_table: bytes) -> bytes:
    """Reads Linux's table of mounts, in which a later mount covers those at or below its place."""
    found = b""
    for line in mount_table.splitlines():
        with suppress(ValueError):
            _, escaped, kind, _ = line.split(b" ", 3)
            place = escaped.decode("unicode_escape").encode("latin-1") if b"\\" in escaped else escaped
            # The root is not always listed first, and covers nothing.
            if (folder + b"/").startswith(place + b"/") or (place == b"/" and not found):
                found = kind
    return found


def _ask_system(folder: str) -> bool:
    if sys.platform == "linux":
        table = Path("/proc/self/mounts").read_bytes()
        return re.fullmatch(_SHARED, file_system_of(os.fsencode(folder), table)) is not None
    import ctypes

    if sys.platform == "win32":
        return bool(ctypes.windll.kernel32.GetDriveTypeW(Path(folder).anchor) == _DRIVE_REMOTE)
    if sys.platform == "darwin":
        library, status = ctypes.CDLL(None), ctypes.create_string_buffer(_STATFS_SIZE)
        statfs = getattr(library, "statfs$INODE64", None) or library.statfs
        is_known = statfs(os.fsencode(folder), status) == 0
        return is_known and not int.from_bytes(status.raw[_STATFS_FLAGS], sys.byteorder) & _MNT_LOCAL
    return False
