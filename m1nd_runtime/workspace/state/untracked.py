"""Keeping state that lies inside a checkout away from git, without hiding any of the user's files."""

import os
import re
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.git import repository_mark

_HEADING = b"# m1nd's state, which is private and does not belong in a repository.\n"
_EVERYTHING = _HEADING + b"*\n"
_DATABASES = "projects memory missions feedback investigations federation jspace extractions"
_KEY = "[0-9a-f]" * 16
STATE_FILES = (
    *(f"{name}.db{ending}" for name in _DATABASES.split() for ending in ("", "-wal", "-shm", "-journal")),
    *"agent-memory memory-stores active-memory-store hosts.json hosts.lock backups/hosts".split(),
    *"projects/????????-????-????-????-???????????? projects/unregistered-* team/in-use".split(),
    *"checkpoints/graph-*.jsonl instances/*-[0-9]*.* monitoring/main.db* history/*.db*".split(),
    *(f"{folder}/{_KEY}*" for folder in "worktrees previews writes daemons monitoring hooks".split()),
    f"team/{'[0-9a-f]' * 12}",
    "watched-documents-*.json",
)
"""All that m1nd writes in a cache or data folder, for where that folder is also the user's."""


def keep_from_git(folder: Path, workspace_root: Path | None = None) -> None:
    """Have git ignore the state in a cache or data folder. Below `workspace_root`, git may yet come."""
    top, _ = repository_mark(folder) or (None, None)
    # A repository in the home folder is for its settings, and its owner chooses what goes in.
    is_in_checkout = top is not None and not Workspace(top).refusal
    if not (is_in_checkout or (workspace_root and folder.is_relative_to(workspace_root))):
        return
    # Where this cannot be written, neither can the state, and that write says why.
    with suppress(OSError):
        file = folder / ".gitignore"
        if not os.path.lexists(file):
            rules = _rules("") + b"/.gitignore\n" if is_shared(folder) else _EVERYTHING
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with file.open("xb") as stream:
                stream.write(rules)
        elif top and not file.read_bytes().startswith(_HEADING):
            _exclude_locally(top, folder)


def state_in(folder: Path) -> list[Path]:
    """What listing leaves out: a state folder, or only m1nd's part of one that it shares with the user."""
    with suppress(OSError):
        if (folder / ".gitignore").read_bytes() != _EVERYTHING:
            return [folder / name for name in STATE_FILES if not re.search(r"[*?\[]", name)]
    return [folder]


def is_shared(folder: Path) -> bool:
    """Whether the user has files there, or may well put some: `--runtime-dir .` means their `data/`."""
    # The user may have a folder with a name such as `projects`, so a folder is judged by what is in it.
    nested = {name.partition("/")[0] for name in STATE_FILES if "/" in name}
    paths = [
        path
        for name in _names_in(folder)
        for path in ([f"{name}/{each}" for each in _names_in(folder / name)] if name in nested else [name])
    ]
    if not all(any(fnmatchcase(path, pattern) for pattern in STATE_FILES) for path in paths):
        return True
    beside = {name for name in _names_in(folder.parent) if not name.startswith(".") or name == ".git"}
    return folder.name != "m1nd" and not beside <= {"cache", "data"}


def _names_in(folder: Path) -> list[str]:
    return os.listdir(folder) if os.path.isdir(folder) else []


def _rules(prefix: str) -> bytes:
    return _HEADING + b"".join(os.fsencode(f"{prefix}/{name}\n") for name in STATE_FILES)


def _exclude_locally(top: Path, folder: Path) -> None:
    """The folder's `.gitignore` is the user's, so the rules go in the clone's own list."""
    if checkout := Workspace(top).checkout:
        file = checkout.common_dir / "info" / "exclude"
        file.parent.mkdir(exist_ok=True)
        rules = _rules(re.sub(r"([\\*?\[])", r"\\\1", f"/{folder.relative_to(top).as_posix()}"))
        if not (file.exists() and rules in file.read_bytes()):
            with file.open("ab") as stream:
                stream.write(b"\n" + rules)
