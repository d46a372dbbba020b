"""One file's change, checked and ready to be written."""

import difflib
import os
import re
from dataclasses import dataclass

from m1nd_runtime.edits.encoding import encode_like
from m1nd_runtime.edits.unmasking import with_values_restored
from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.file_updates import UNCHANGED, FileUpdate, current_bytes, writable_path
from m1nd_runtime.workspace.text import decode, mask_credentials, split_lines, text_of

_MISTAKEN_PATH = re.compile(r"::|(?::|\.\w+#L)\d+(?:[-:]L?\d+)?$|(?:^|/)\s|\s(?:/|$)|[\x00-\x1f]")
"""A node's id, a path with a line, or one with the white space that was around it."""


@dataclass(frozen=True)
class Draft(FileUpdate):
    @property
    def text(self) -> str:
        """As a reader is shown it."""
        return mask_credentials(self.path, text_of(self.new))

    def diff(self) -> list[str]:
        former = "/dev/null" if self.old is None else f"a/{self.path}"
        sides = (self._lines(self.old or b""), self._lines(self.new))
        diff = difflib.unified_diff(*sides, former, f"b/{self.path}", lineterm="")
        return [line.partition("\n")[0] for line in diff]

    def _lines(self, data: bytes) -> list[str]:
        """A masked line has its true text after a line break, so that a change of its value is seen."""
        text = text_of(data)
        pairs = zip(split_lines(mask_credentials(self.path, text)), split_lines(text), strict=True)
        return [shown if shown == true else f"{shown}\n{true}" for shown, true in pairs]


def draft_file(workspace: Workspace, given: str, text: str) -> Draft:
    path = writable_path(workspace, given)
    if given.endswith("/"):
        raise InvalidInput(f"{clip(given, 200)} names a folder. {UNCHANGED}", "Name a file in it.")
    old = current_bytes(workspace.root, path)
    if old is None and _MISTAKEN_PATH.search(path):
        raise InvalidInput(
            f"There is no file {clip(path, 200)!r}, and that is no name for a new one. {UNCHANGED}",
            "Give the path alone. To replace one definition, name it in `symbol`.",
        )
    if old and decode(old) is None:
        raise InvalidInput(f"{path} is not text. {UNCHANGED}", "m1nd edits only text files.")
    if old is not None and not os.access(workspace.root / path, os.W_OK):
        raise InvalidInput(f"{path} is read-only. {UNCHANGED}", "Make it writable first.")
    return Draft(path, old, encode_like(path, old, with_values_restored(path, text_of(old or b""), text)))
