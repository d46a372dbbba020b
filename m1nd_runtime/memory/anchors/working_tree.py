"""The code that memories are about: its files as one call sees them."""

from functools import cached_property
from typing import TYPE_CHECKING

from m1nd_runtime.errors import M1ndError
from m1nd_runtime.limits import MAX_READ_BYTES
from m1nd_runtime.memory.anchors.content import Content, content_of
from m1nd_runtime.memory.anchors.git_history import GitHistory
from m1nd_runtime.workspace.text import read_bytes

if TYPE_CHECKING:
    from m1nd_runtime.index.snapshot import Snapshot
    from m1nd_runtime.runtime.call import Call
    from m1nd_runtime.runtime.runtime import Runtime


def _token_comparisons(runtime: "Runtime") -> dict[object, object]:
    return {}


class WorkingTree:
    def __init__(self, call: "Call") -> None:
        self.workspace = call.workspace
        self.history = call.runtime.keep(GitHistory)
        self.token_comparisons = call.runtime.keep(_token_comparisons)
        """The results of token comparisons, by the anchor and the content that it was compared with."""
        self._call = call

    @property
    def snapshot(self) -> "Snapshot":
        """Its first use brings the index up to date, so ask only when a file's digest is not enough."""
        return self._call.snapshot

    @cached_property
    def _prefix(self) -> str:
        top = self.workspace.checkout.top if self.workspace.checkout else self.workspace.root
        return "".join(f"{part}/" for part in self.workspace.root.relative_to(top).parts)

    def stored(self, path: str) -> str:
        """Turn a path below the bound root into the form that anchors hold."""
        return self._prefix + path

    def local(self, stored: str) -> str | None:
        """Turn an anchor's path into one below the bound root, or None if it leads outside."""
        try:
            path = stored.removeprefix(self._prefix)
            self.workspace.relative(path)
        except M1ndError:
            return None
        return path if stored.startswith(self._prefix) else None

    def content(self, path: str) -> Content | None:
        try:
            return content_of(read_bytes(self.workspace.root / self.workspace.relative(path), MAX_READ_BYTES))
        except (OSError, M1ndError):
            return None
