"""Where m1nd keeps things: indexes in the cache folder, the user's data in the data folder."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from m1nd_runtime.errors import StateError
from m1nd_runtime.workspace.binding import real_path

HOME_VARIABLE = "M1ND_HOME"
RUNTIME_DIR_VARIABLE = "M1ND_RUNTIME_DIR"
# The write that failed has been undone, which frees a little.
_NEARLY_FULL_BYTES = 1024 * 1024
_NEARLY_FULL_FILES = 8


@dataclass(frozen=True)
class StateFolders:
    cache: Path
    data: Path

    @classmethod
    def under(cls, folder: str | Path) -> "StateFolders":
        home = real_path(os.path.expanduser(folder))
        return cls(home / "cache", home / "data")

    @classmethod
    def for_user(cls) -> "StateFolders":
        if home := os.environ.get(HOME_VARIABLE):
            return cls.under(home)
        import platformdirs

        cache = real_path(platformdirs.user_cache_dir("m1nd", appauthor=False))
        data = real_path(platformdirs.user_data_dir("m1nd", appauthor=False))
        # Containers often give both one volume. Pruning a project's cache would then take its data too.
        return cls(cache / "cache" if cache == data else cache, data)

    def of_project(self, project_id: str) -> "StateFolders":
        return StateFolders(self.cache / "projects" / project_id, self.data / "projects" / project_id)


def path_key(path: Path) -> str:
    """A short, stable folder name for state that belongs to `path`."""
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:16]


def ensure_folder(folder: Path) -> Path:
    # An index holds the words of private code, so only its owner may read it.
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise unusable_state(folder, error) from error
    return folder


def unusable_state(place: Path, error: Exception) -> StateError:
    given = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
    reason, remedy = _fault_of(place) or (given, "Make that folder writable and check the disk's free space")
    return StateError(
        f"m1nd cannot keep its state in {place} ({reason}).",
        f"{remedy}, or set {HOME_VARIABLE} to another folder.",
    )


def _fault_of(place: Path) -> tuple[str, str] | None:
    """SQLite says only "disk I/O error" or "unable to open database file", so the system is asked."""
    folder = next((each for each in (place, *place.parents) if os.path.exists(each)), place)
    with suppress(OSError, AttributeError):  # Windows has no `statvfs`.
        disk = os.statvfs(folder)
        if disk.f_flag & os.ST_RDONLY:
            return "it is on a read-only file system", "Allow writing there"
        if disk.f_blocks and disk.f_bavail * disk.f_frsize < _NEARLY_FULL_BYTES:
            return "the disk is full", "Free some space"
        if disk.f_files and disk.f_favail < _NEARLY_FULL_FILES:
            return "the disk is full: it has no room for more files", "Free some space by deleting files"
    if os.path.isdir(folder) and not os.access(folder, os.W_OK):
        return f"this user may not write to {folder}", "Make that folder writable"
    return None
