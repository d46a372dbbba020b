"""Where a change to a workspace's listing can come from: folders to watch, and a few files outside them."""

import os
import stat
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from m1nd_runtime.workspace import git
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.ignore import IgnoreRules
from m1nd_runtime.workspace.inotify import Inotify
from m1nd_runtime.workspace.listing import Listing
from m1nd_runtime.workspace.skip_rules import TOOL_FOLDERS

RULE_FILES = (".gitignore", ".m1ndignore")


def watch_folders(
    source: Inotify, workspace: Workspace, listing: Listing, own_folders: Collection[Path]
) -> dict[int, str]:
    """Watch each folder in which a file that counts could appear, even one that is empty now."""
    root, prefix = workspace.root, os.path.join(workspace.root, "")
    ignored = _ignored_by_git(workspace) if not listing.git_problem else None
    rules = [IgnoreRules(root, name) for name in (RULE_FILES if ignored is None else RULE_FILES[1:])]
    left_out = {os.path.join(each, "").removeprefix(prefix) for each in own_folders} | (ignored or set())
    folders: dict[int, str] = {}
    pending = [""]
    while pending:
        folder = pending.pop()
        try:
            folders[source.add(prefix + folder.removesuffix("/"))] = folder
            entries = [] if folder in listing.skipped else list(os.scandir(prefix + folder))
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            continue  # The parent's watch reports when the folder can be read again.
        for each in rules:
            if any(entry.name == each.file_name for entry in entries):
                each.load(folder.removesuffix("/"))
        pending += [
            f"{folder}{entry.name}/"
            for entry in entries
            if entry.is_dir(follow_symlinks=False)
            and entry.name not in TOOL_FOLDERS
            and f"{folder}{entry.name}/" not in left_out
            and not any(each.verdict(folder + entry.name, is_folder=True) for each in rules)
        ]
    return folders


def _ignored_by_git(workspace: Workspace) -> set[str] | None:
    """The folders that a rule excludes, or None where git does not decide."""
    if not workspace.checkout:
        return None
    try:
        output = git.run_git(
            workspace.root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
        )
    except git.GitFailed:
        return set()
    paths = [os.fsdecode(path) for path in output.split(b"\0")]
    # git also names a folder whose files merely happen to be ignored, but then it names those as well.
    parents = {path.removesuffix("/").rpartition("/")[0] + "/" for path in paths}
    return {path for path in paths if path.endswith("/")} - parents


def unwatched_inputs(workspace: Workspace) -> list[str]:
    """The few things outside the watched folders that decide which files count."""
    root, checkout = workspace.root, workspace.checkout
    if checkout is None:
        return [str(root), *(str(folder / ".git") for folder in root.parents)]
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "git"
    paths = [root, settings / "ignore", settings / "config", Path.home() / ".gitconfig"]
    paths += [checkout.common_dir / "config", checkout.common_dir / "info" / "exclude"]
    paths += [folder / ".gitignore" for folder in root.parents if folder.is_relative_to(checkout.top)]
    for question in (("rev-parse", "--git-path", "index"), ("config", "--path", "core.excludesFile")):
        with suppress(git.GitFailed):
            paths.append(root / os.fsdecode(git.run_git(root, *question)).removesuffix("\n"))
    return [str(path) for path in paths]


def stamp_of_input(path: str) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return None
    identity = (status.st_dev, status.st_ino)
    return identity if stat.S_ISDIR(status.st_mode) else (identity, status.st_size, status.st_ctime_ns)
