"""Replacing a file so that a reader sees the old bytes or the new, and never a part."""

import errno
import os
import stat
from contextlib import suppress
from pathlib import Path


def write_atomically(file: Path, data: bytes, *, new_mode: int = 0o666) -> None:
    """A symlink stays one, and an existing file keeps its mode and owner."""
    target = Path(os.path.realpath(file))
    status = target.stat() if target.exists() else None
    if status and not stat.S_ISREG(status.st_mode):
        # Renaming would put a file in the place of a pipe or a device.
        raise OSError(errno.EINVAL, "not a regular file", str(file))
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    # The new file is private until it has its mode, since a config may hold keys.
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    descriptor = os.open(draft, flags, 0o600 if status else new_mode)
    try:
        with open(descriptor, "wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(descriptor)
        if status:
            with suppress(OSError, AttributeError):
                os.chown(draft, status.st_uid, status.st_gid)
            os.chmod(draft, stat.S_IMODE(status.st_mode))
        os.replace(draft, target)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
