"""New bytes for one of the workspace's files, and the check of where they may be written."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.limits import MAX_FILE_BYTES
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.text import read_bytes

UNCHANGED = "Nothing was changed."


@dataclass(frozen=True)
class FileUpdate:
    path: str
    old: bytes | None
    """This is None for a file that is not there yet."""
    new: bytes


def digest(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha256(data).hexdigest()


def writable_path(workspace: Workspace, given: str) -> str:
    """Links are followed first, so that none can lead out of the root or into git's own files."""
    path = workspace.relative(given)
    # Some file systems ignore case and trailing dots, and Windows has short names.
    parts = [part.lower().rstrip(". ") for part in (*path.split("/"), *given.replace("\\", "/").split("/"))]
    git_folder = workspace.checkout.common_dir if workspace.checkout else None
    if {".git", "git~1"} & set(parts) or (git_folder and (workspace.root / path).is_relative_to(git_folder)):
        raise InvalidInput(f"{clip(given, 200)} is one of git's own files. {UNCHANGED}", "Use git for that.")
    if workspace.only_file and path != workspace.only_file:
        raise InvalidInput(
            f"m1nd is bound to {workspace.only_file} alone.", "Bind it to the project's folder."
        )
    return path


def current_bytes(root: Path, path: str) -> bytes | None:
    try:
        return read_bytes(root / path, MAX_FILE_BYTES)
    except FileNotFoundError:
        return None
    except OSError as error:
        reason = error.strerror or str(error)
        raise InvalidInput(
            f"{path or '.'} cannot be edited ({reason}). {UNCHANGED}", "Name a text file."
        ) from None
