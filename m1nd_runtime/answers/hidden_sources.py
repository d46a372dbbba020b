"""Source files that a change takes out of the graph, where no architecture rule can see them."""

import tempfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PurePosixPath

from m1nd_runtime.impact.changes.diff import Base, file_at_base
from m1nd_runtime.index.snapshot import Snapshot
from m1nd_runtime.languages.catalog import CONFIG_FILE, language_of, languages, mapped_language
from m1nd_runtime.languages.mapping import read_mapping
from m1nd_runtime.limits import MAX_FILE_BYTES
from m1nd_runtime.structure.manifest import enclosing
from m1nd_runtime.workspace.git import list_files
from m1nd_runtime.workspace.ignore import IgnoreRules
from m1nd_runtime.workspace.text import decode, read_bytes

IGNORE_FILE = ".m1ndignore"


def hidden_sources(snapshot: Snapshot, base: Base, modules: Collection[str]) -> list[str]:
    """The files of these modules that the base's settings read as code, and the present ones do not."""
    root, indexed = snapshot.workspace.root, snapshot.files_by_path
    listed = list_files(root)
    unread = [
        path
        for path in (*listed.tracked, *listed.untracked)
        if (path not in indexed or indexed[path].language != language_of(path))
        and language_of(path) in languages()
        and any(module in modules for module in enclosing(path))
    ]
    if not (excluded := _excluded(root, unread)):
        return []
    with tempfile.TemporaryDirectory() as former:
        for path in (CONFIG_FILE, *(str(PurePosixPath(each, IGNORE_FILE)) for each in _folders(excluded))):
            if data := file_at_base(snapshot, base, path):
                Path(former, path).parent.mkdir(parents=True, exist_ok=True)
                Path(former, path).write_bytes(data)
        return sorted(excluded - _excluded(Path(former), excluded))


def _excluded(root: Path, paths: Collection[str]) -> set[str]:
    """Those that the settings below `root` ignore, or give another language."""
    rules, text = IgnoreRules(root, IGNORE_FILE), None
    for folder in _folders(paths):
        rules.load(folder)
    with suppress(OSError):
        text = decode(read_bytes(root / CONFIG_FILE, MAX_FILE_BYTES))
    endings = read_mapping(text.content).endings if text else {}
    return {
        path
        for path in paths
        if mapped_language(path, endings) not in (None, language_of(path))
        or rules.verdict(path, is_folder=False)
        or any(rules.verdict(folder, is_folder=True) for folder in _folders([path]) if folder)
    }


def _folders(paths: Collection[str]) -> set[str]:
    return {
        "/".join(parts[:depth])
        for path in paths
        for parts in [path.split("/")]
        for depth in range(len(parts))
    }
