"""How a server learns, for one stat, that a folder's daemon is started; and which server ticks it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from m1nd_runtime.workspace.atomic import write_atomically
from m1nd_runtime.workspace.state.folders import ensure_folder, is_read_only, path_key, unusable_state

if TYPE_CHECKING:
    from filelock import BaseFileLock

# A process that asks who ticks holds the lock for a moment.
_CLAIM_SECONDS = 0.3


class DaemonSwitch:
    """This is only a hint. The store says whether the daemon is started, and each tick updates the hint."""

    def __init__(self, data_folder: Path, root: Path) -> None:
        self._file = data_folder / "daemons" / path_key(root)

    def interval_ms(self) -> int | None:
        """The interval is None while the daemon is stopped."""
        with suppress(OSError, ValueError):
            return int(self._file.read_bytes())
        return None

    def set(self, interval_ms: int | None) -> None:
        try:
            if interval_ms is None:
                self._file.unlink(missing_ok=True)
            elif interval_ms != self.interval_ms():
                ensure_folder(self._file.parent)
                write_atomically(self._file, str(interval_ms).encode())
        except OSError as error:
            raise unusable_state(self._file.parent, error) from error

    def claim(self, seconds: float = _CLAIM_SECONDS) -> "BaseFileLock | None":
        """Take the right to tick, unless another server has it. The system frees a dead server's lock."""
        from filelock import FileLock, Timeout

        lock = FileLock(f"{self._file}.lock", thread_local=False)
        try:
            lock.acquire(timeout=seconds)
        except Timeout:
            return None
        return lock

    def is_claimed(self) -> bool:
        # Asking means taking the lock, which a process in a sandbox may not.
        if not os.path.exists(f"{self._file}.lock") or is_read_only(self._file.parent):
            return False
        if lock := self.claim(0):
            lock.release()
        return lock is None
