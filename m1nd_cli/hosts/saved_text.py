"""A config file's text with plain line ends, and what it takes to save it again as it was saved."""

import codecs
import json
from dataclasses import dataclass
from functools import cached_property

from m1nd_runtime.workspace.line_ends import normalize_line_ends, restore_line_ends


@dataclass(frozen=True)
class SavedText:
    data: bytes

    @property
    def has_bom(self) -> bool:
        return self.data.startswith(codecs.BOM_UTF8)

    @property
    def wide_encoding(self) -> str | None:
        """UTF-16 or UTF-32, which Windows PowerShell writes and no host reads."""
        codec = json.detect_encoding(self.data)
        return None if codec.startswith("utf-8") else codec[:6].upper()

    @cached_property
    def text(self) -> str:
        """Its last line always ends, so that an edit need not care whether the file's does."""
        text = normalize_line_ends(self._decoded)
        return text if text.endswith("\n") or not text else text + "\n"

    def encode(self, text: str, *, keep_bom: bool = True) -> bytes:
        """`text` with this file's line ends and byte order mark."""
        if self.text != normalize_line_ends(self._decoded):
            text = text.removesuffix("\n")
        codec = "utf-8-sig" if keep_bom and self.has_bom else "utf-8"
        return restore_line_ends(self._decoded, text).encode(codec, "surrogateescape")

    @cached_property
    def _decoded(self) -> str:
        # A byte that is not UTF-8, such as Latin-1 in a comment, is carried through untouched.
        return self.data.decode("utf-8-sig", "surrogateescape")
