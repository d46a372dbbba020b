"""Turning the `scope` that a caller gave into a filter for paths."""

import os
from collections.abc import Callable

from m1nd_runtime.errors import NotFound, close_names, did_you_mean
from m1nd_runtime.index.snapshot import Snapshot
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.globs import compile_glob, has_wildcard


def everywhere(path: str) -> bool:
    return True


def scope_filter(snapshot: Snapshot, scope: str | None, pattern: str | None = None) -> Callable[[str], bool]:
    """A test for paths, from a folder, a file, a glob or the start of a path, and from a further glob."""
    in_scope = _in_scope(snapshot, snapshot.workspace.relative(scope or ""))
    if not pattern:
        return in_scope
    matches = compile_glob(pattern)
    return lambda path: in_scope(path) and matches(path)


def _in_scope(snapshot: Snapshot, start: str) -> Callable[[str], bool]:
    place = snapshot.workspace.root / start
    if not start:
        return everywhere
    if os.path.isdir(place):
        return lambda path: path.startswith(f"{start}/")
    if os.path.exists(place):
        return lambda path: path == start
    if has_wildcard(start):
        return compile_glob(start)
    if any(path.startswith(start) for path in snapshot.files_by_path):
        return lambda path: path.startswith(start)
    folders = {path.rpartition("/")[0] for path in snapshot.files_by_path}
    candidates = sorted(folder for folder in folders if folder.endswith(f"/{start}"))[:3]
    raise NotFound(
        f"The scope {clip(start, 200)} matches nothing in the workspace.",
        did_you_mean(candidates or close_names(start, folders), "Give a folder, a file or a glob."),
    )
