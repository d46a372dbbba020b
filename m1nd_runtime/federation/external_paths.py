"""Mentions of paths that lie outside the workspace."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from m1nd_runtime.index.snapshot import Snapshot
from m1nd_runtime.wire import clip

# Other absolute paths are too often routes, such as /api/users.
_PLACES = "home|Users|root|opt|srv|mnt|media|Volumes|work|workspace|workspaces|data|tmp|var|etc|usr"
_SEGMENTS = r"[\w.@+-]+(?:[/\\]{1,2}[\w.@+-]+)*"
_PATH = re.compile(
    rf"(?<![\w./\\~-])(?:(?:\.\.[/\\]{{1,2}})+|~/|/(?:{_PLACES})/|[A-Za-z]:\\{{1,2}}(?=\w{{2}})){_SEGMENTS}"
)
_PATH_MARKERS = ("../", "..\\", "~/", ":\\", *(f"/{place}/" for place in _PLACES.split("|")))


@dataclass(frozen=True)
class ExternalPath:
    file_path: str
    line: int
    path: str
    """The path as the file spells it."""
    resolved: Path | None
    """This is None for a path of another operating system."""
    exists: bool


def outside_references(snapshot: Snapshot, in_scope: Callable[[str], bool]) -> Iterator[ExternalPath]:
    """What is mentioned is never read: it is only asked whether it is there."""
    root = snapshot.workspace.root
    for path in filter(in_scope, snapshot.files_by_path):
        text = snapshot.text(path) or ""
        if not any(sign in text for sign in _PATH_MARKERS):
            continue
        for number, line in enumerate(text.split("\n"), 1):
            if line.startswith("#!"):
                continue
            for written in dict.fromkeys(each.rstrip(".") for each in _PATH.findall(line)):
                place = _place(root, path, written)
                if place is None or not place.is_relative_to(root):
                    is_there = place is not None and os.path.exists(place)
                    yield ExternalPath(path, number, clip(written, 300), place, is_there)


def _place(root: Path, mentioned_in: str, written: str) -> Path | None:
    if written[1] == ":" and os.name != "nt":
        return None
    plain = os.path.expanduser(re.sub(r"\\+", "/", written))
    return Path(os.path.normpath(root / posixpath.dirname(mentioned_in) / plain))
