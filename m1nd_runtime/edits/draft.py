"""One file's change, checked and ready to be written."""

import difflib
import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from m1nd_runtime.edits.encoding import encode_like
from m1nd_runtime.edits.unmasking import with_values_restored
from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.limits import MAX_FILE_BYTES
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.text import decode, mask_credentials, read_bytes, split_lines

_UNCHANGED = "Nothing was changed."
_MISTAKEN_PATH = re.compile(r"::|(?::|\.\w+#L)\d+(?:[-:]L?\d+)?$|(?:^|/)\s|\s(?:/|$)|[\x00-\x1f]")
"""A node's id, a path with a line, or one with the white space that was around it."""


@dataclass(frozen=True)
class Draft:
    path: str
    old: bytes | None
    """None for a file that is not there yet."""
    new: bytes

    @property
    def text(self) -> str:
        """As a reader is shown it."""
        return mask_credentials(self.path, _text_of(self.new))

    def diff(self) -> list[str]:
        former = "/dev/null" if self.old is None else f"a/{self.path}"
        sides = (self._lines(self.old or b""), self._lines(self.new))
        diff = difflib.unified_diff(*sides, former, f"b/{self.path}", lineterm="")
        return [line.partition("\n")[0] for line in diff]

    def _lines(self, data: bytes) -> list[str]:
        """A masked line has its true text after a line break, so that a change of its value is seen."""
        text = _text_of(data)
        pairs = zip(split_lines(mask_credentials(self.path, text)), split_lines(text), strict=True)
        return [shown if shown == true else f"{shown}\n{true}" for shown, true in pairs]


def digest(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha256(data).hexdigest()


def writable_path(workspace: Workspace, given: str) -> str:
    """Links are followed first, so that none can lead out of the root or into git's own files."""
    path = workspace.relative(given)
    # Some file systems ignore case and trailing dots, and Windows has short names.
    parts = [part.lower().rstrip(". ") for part in (*path.split("/"), *given.replace("\\", "/").split("/"))]
    git_folder = workspace.checkout.common_dir if workspace.checkout else None
    if {".git", "git~1"} & set(parts) or (git_folder and (workspace.root / path).is_relative_to(git_folder)):
        raise InvalidInput(f"{clip(given, 200)} is one of git's own files. {_UNCHANGED}", "Use git for that.")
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
            f"{path or '.'} cannot be edited ({reason}). {_UNCHANGED}", "Name a text file."
        ) from None


def draft_file(workspace: Workspace, given: str, text: str) -> Draft:
    path = writable_path(workspace, given)
    if given.endswith("/"):
        raise InvalidInput(f"{clip(given, 200)} names a folder. {_UNCHANGED}", "Name a file in it.")
    old = current_bytes(workspace.root, path)
    if old is None and _MISTAKEN_PATH.search(path):
        raise InvalidInput(
            f"There is no file {clip(path, 200)!r}, and that is no name for a new one. {_UNCHANGED}",
            "Give the path alone. To replace one definition, name it in `symbol`.",
        )
    if old and decode(old) is None:
        raise InvalidInput(f"{path} is not text. {_UNCHANGED}", "m1nd edits only text files.")
    if old is not None and not os.access(workspace.root / path, os.W_OK):
        raise InvalidInput(f"{path} is read-only. {_UNCHANGED}", "Make it writable first.")
    return Draft(path, old, encode_like(path, old, with_values_restored(path, _text_of(old or b""), text)))


def _text_of(data: bytes) -> str:
    text = decode(data)
    return text.content if text else data.decode(errors="replace")
