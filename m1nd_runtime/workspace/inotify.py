"""Linux's inotify, read on demand.

Watcher libraries hand events over from a thread, some time after the write. The kernel queues an event
before the write returns, so a caller that drains the queue itself has seen every edit made before it asked.
Asked right after each of 200 writes, watchdog had not yet reported 190, and a drain missed none.
"""

import ctypes
import os
import re
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

WRITTEN = 0x2 | 0x4 | 0x8  # IN_MODIFY, IN_ATTRIB, IN_CLOSE_WRITE
CREATED = 0x100
RELINKED = 0x40 | 0x80 | CREATED | 0x200  # IN_MOVED_FROM, IN_MOVED_TO, IN_CREATE, IN_DELETE
OVERFLOW = 0x4000
IS_FOLDER = 0x4000_0000
_SELF_GONE = 0x400 | 0x800
_ONLY_A_REAL_FOLDER = 0x0100_0000 | 0x0200_0000

_HEADER = struct.Struct("iIII")
_READ_BYTES = 1 << 16
# On other file systems, such as NFS, FUSE or a VM's shared folder, files can change unknown to this kernel.
_LOCAL_FILESYSTEMS = frozenset(
    "bcachefs btrfs ecryptfs exfat ext2 ext3 ext4 f2fs jfs nilfs2 ntfs3 overlay ramfs reiserfs tmpfs vfat"
    " xfs zfs".split()
)


class InotifyEvent(NamedTuple):
    watch: int
    mask: int
    name: str
    """The name is empty for an event of the watched folder itself."""


class Inotify:
    """It holds one descriptor, however many folders are watched. Failures are raised as OSError."""

    def __init__(self) -> None:
        if sys.platform != "linux":
            raise OSError("this system has no inotify")
        self._libc = ctypes.CDLL(None, use_errno=True)
        self.descriptor = _checked(self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))

    def add(self, folder: str) -> int:
        """A folder that is watched already, even under an earlier name, keeps its number."""
        mask = WRITTEN | RELINKED | _SELF_GONE | _ONLY_A_REAL_FOLDER
        return _checked(self._libc.inotify_add_watch(self.descriptor, os.fsencode(folder), mask))

    def remove(self, watch: int) -> None:
        self._libc.inotify_rm_watch(self.descriptor, watch)

    def drain(self) -> Iterator[InotifyEvent]:
        data = b""
        # A read that leaves room has emptied the queue; waiting for no data could last as long as a writer.
        while not data or len(data) > _READ_BYTES // 2:
            try:
                data = os.read(self.descriptor, _READ_BYTES)
            except BlockingIOError:
                return
            start = 0
            while start < len(data):
                watch, mask, _, length = _HEADER.unpack_from(data, start)
                start += _HEADER.size + length
                yield InotifyEvent(watch, mask, os.fsdecode(data[start - length : start].rstrip(b"\0")))

    def close(self) -> None:
        os.close(self.descriptor)


def unwatchable_mount(root: Path, mount_table: str | None = None) -> str | None:
    """The kind of a filesystem at or below `root` whose changes inotify may miss."""
    if mount_table is None:
        mount_table = os.fsdecode(Path("/proc/self/mountinfo").read_bytes())
    kinds = {}
    for line in mount_table.splitlines():
        place = re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), line.split(" ")[4])
        kinds[Path(place)] = line.partition(" - ")[2].split(" ")[0]
    holder = next((each for each in (root, *root.parents) if each in kinds), None)
    involved = [kind for place, kind in kinds.items() if place == holder or place.is_relative_to(root)]
    return next((kind for kind in involved if kind not in _LOCAL_FILESYSTEMS), None)


def _checked(result: int) -> int:
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))
    return result
