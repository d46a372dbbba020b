"""Where m1nd keeps things: indexes in the cache folder, the user's data in the data folder."""

import errno
import hashlib
import os
import stat
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from m1nd_runtime.errors import StateError
from m1nd_runtime.workspace.binding import real_path
from m1nd_runtime.workspace.state.privacy import make_state_private
from m1nd_runtime.workspace.state.untracked import keep_from_git

HOME_VARIABLE = "M1ND_HOME"
RUNTIME_DIR_VARIABLE = "M1ND_RUNTIME_DIR"
# The write that failed has been undone, which frees a little.
_NEARLY_FULL_BYTES = 1024 * 1024
_NEARLY_FULL_FILES = 8
_ALLOW_WRITING = (
    "What is stored can still be read. To change it, make that folder writable; in an agent's sandbox, add it"
    " to the writable folders or run the command outside"
)


@dataclass(frozen=True)
class StateFolders:
    cache: Path
    data: Path
    read_only_cache: Path | None = None
    """Where the cache belongs, if that cannot be written and `cache` is a temporary folder."""

    @classmethod
    def under(cls, folder: str | Path) -> "StateFolders":
        return cls._usable(*_under(folder))

    @classmethod
    def for_user(cls) -> "StateFolders":
        return cls._usable(*_users_folders())

    @classmethod
    def _usable(cls, cache: Path, data: Path) -> "StateFolders":
        """Only the cache has a stand-in. Data that went to a temporary folder would be lost."""
        for folder in (cache, data):
            make_state_private(folder)
        if is_read_only(cache) and (private := _private_temporary_folder()):
            return cls(private / path_key(cache), data, cache)
        return cls(cache, data)

    def of_project(self, project_id: str) -> "StateFolders":
        return StateFolders(
            project_folder(self.cache, project_id),
            project_folder(self.data, project_id),
            self.read_only_cache and project_folder(self.read_only_cache, project_id),
        )


def _under(folder: str | Path) -> tuple[Path, Path]:
    home = real_path(os.path.expanduser(folder))
    return home / "cache", home / "data"


def _users_folders() -> tuple[Path, Path]:
    if home := os.environ.get(HOME_VARIABLE):
        return _under(home)
    import platformdirs

    cache = real_path(platformdirs.user_cache_dir("m1nd", appauthor=False))
    data = real_path(platformdirs.user_data_dir("m1nd", appauthor=False))
    # Containers often give both one volume. Pruning a project's cache would then take its data too.
    return cache / "cache" if cache == data else cache, data


def project_folder(users_folder: Path, project_id: str) -> Path:
    return users_folder / "projects" / project_id


def is_read_only(folder: Path) -> bool:
    """Whether this process is forbidden to write in the folder, or to make it. A full disk is not that."""
    nearest = _nearest_existing(folder)
    if not os.path.isdir(nearest):
        return False
    if not os.access(nearest, os.W_OK):
        return True
    # Linux's sandbox, Landlock, does not show in `access`. A file with no name tries it and leaves nothing.
    try:
        if hasattr(os, "O_TMPFILE"):
            os.close(os.open(nearest, os.O_TMPFILE | os.O_WRONLY, 0o600))
    except OSError as error:
        return error.errno in (errno.EACCES, errno.EPERM, errno.EROFS)
    return False


def _nearest_existing(place: Path) -> Path:
    return place if os.path.exists(place) or place == place.parent else _nearest_existing(place.parent)


def _private_temporary_folder() -> Path | None:
    """The folder is the same on each call. Another user may have taken its name, or left a link there."""
    import tempfile

    with suppress(OSError):
        shared = real_path(tempfile.gettempdir())
        usual = shared / f"m1nd-{os.getuid() if hasattr(os, 'getuid') else 'cache'}"
        with suppress(FileExistsError):
            usual.mkdir(mode=0o700)
        if _is_private(usual):
            return usual
        made_before = filter(_is_private, sorted(shared.glob(f"{usual.name}-*")))
        return next(made_before, None) or Path(tempfile.mkdtemp(prefix=f"{usual.name}-", dir=shared))
    return None


def _is_private(folder: Path) -> bool:
    with suppress(OSError):
        status = folder.lstat()
        # On Windows each user has a temporary folder of their own.
        is_own = not hasattr(os, "getuid") or (status.st_uid == os.getuid() and not status.st_mode & 0o077)
        return stat.S_ISDIR(status.st_mode) and is_own
    return False


def path_key(path: Path) -> str:
    """A short, stable folder name for state that belongs to `path`."""
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:16]


def ensure_folder(folder: Path) -> Path:
    for own in _users_folders():
        if folder.is_relative_to(own):
            keep_from_git(own)
    # An index holds the words of private code, so only its owner may read it.
    try:
        # `parents=True` would make the folders above it with the usual mode.
        missing = takewhile(lambda each: not os.path.exists(each), folder.parents)
        for each in reversed([folder, *missing]):
            each.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise unusable_state(folder, error) from error
    return folder


def unusable_state(place: Path, error: Exception) -> StateError:
    given = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
    reason, remedy = _fault_of(place) or (given, "Make that folder writable and check the disk's free space")
    # Another M1ND_HOME is not offered: it would work, with an empty memory.
    return StateError(f"m1nd cannot keep its state in {place} ({reason}).", f"{remedy}.")


def _fault_of(place: Path) -> tuple[str, str] | None:
    """SQLite says only "disk I/O error" or "unable to open database file", so the system is asked."""
    folder = _nearest_existing(place)
    with suppress(OSError, AttributeError):  # Windows has no `statvfs`.
        disk = os.statvfs(folder)
        if disk.f_flag & os.ST_RDONLY:
            return "it is on a read-only file system", _ALLOW_WRITING
        if disk.f_blocks and disk.f_bavail * disk.f_frsize < _NEARLY_FULL_BYTES:
            return "the disk is full", "Free some space"
        if disk.f_files and disk.f_favail < _NEARLY_FULL_FILES:
            return "the disk is full: it has no room for more files", "Free some space by deleting files"
    if is_read_only(folder):
        return f"this user may not write to {folder}", _ALLOW_WRITING
    return None
