"""Names in a manifest that stand for nothing. A rule about one can never be broken."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from m1nd_runtime.errors import InvalidInput, close_names
from m1nd_runtime.index.snapshot import Snapshot
from m1nd_runtime.languages.facts import MODULE
from m1nd_runtime.structure.manifest import Manifest, enclosing
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.git import GitFailed, run_git

_MOST_NAMED = 10


def modules_holding(paths: Iterable[str]) -> frozenset[str]:
    return frozenset(name for path in paths for name in enclosing(path))


def require_known_modules(
    snapshot: Snapshot, manifest: Manifest, *, new_file: str = "", planned_imports: Iterable[str] = ()
) -> None:
    """Raise if a ratified manifest names an unknown module. A draft may describe what is yet to be built."""
    if not manifest.ratified or snapshot.workspace.only_file:
        return
    present = modules_holding([*snapshot.files_by_path, new_file])
    unknown = {*manifest.modules} - present - {*manifest.libraries}
    if unknown:
        unknown -= modules_holding(_paths_outside_the_graph(snapshot))
    # What a rule only forbids may be a library, which shows in that something imports it.
    own = {name for group in manifest.layer_order + manifest.independent for name in group}
    if maybe_libraries := unknown - own - {user for user, _ in manifest.forbid}:
        imported = modules_holding(map(_as_path, {*planned_imports, *_specifiers(snapshot)}))
        unknown -= {name for name in maybe_libraries if _as_path(name) in imported}
    if unknown:
        raise _explained(manifest, sorted(unknown), present)


def _paths_outside_the_graph(snapshot: Snapshot) -> Iterator[str]:
    """Files that were skipped, that `.m1ndignore` hides, or that a sparse checkout leaves out."""
    root = snapshot.workspace.root
    yield from snapshot.skipped
    with suppress(GitFailed):
        for record in run_git(root, "ls-files", "-z", "-t").split(b"\0")[:-1]:
            path = os.fsdecode(record[2:])
            if path not in snapshot.files_by_path and (record[:1] == b"S" or os.path.lexists(root / path)):
                yield path


def _specifiers(snapshot: Snapshot) -> Iterator[str]:
    for file_id, file in snapshot.files.items():
        for use in snapshot.uses(file_id) if file.language else ():
            if use.expression[:1] == (MODULE,):
                yield use.expression[1]


def _as_path(specifier: str) -> str:
    return re.sub(r"::|[.\\]", "/", specifier)


def _explained(manifest: Manifest, unknown: list[str], present: frozenset[str]) -> InvalidInput:
    title = "The inline manifest" if manifest.source == "inline" else manifest.source.removeprefix("file:")
    names = [
        clip(name, 80) + "".join(f" (did you mean {near}?)" for near in close_names(name, present)[:1])
        for name in unknown[:_MOST_NAMED]
    ]
    return InvalidInput(
        f"{title} is ratified, but has rules for what is not in the project: {', '.join(names)}.",
        "Correct each name or remove its rules. If it is a library, list it under `libraries`.",
    )
