"""Which team a checkout belongs to, and which machine this is."""

import os
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from m1nd_runtime.workspace import git
from m1nd_runtime.workspace.atomic import write_atomically
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.remotes import Remotes, read_remotes
from m1nd_runtime.workspace.state.folders import ensure_folder, is_read_only, unusable_state

NAMESPACE_VARIABLE = "M1ND_TEAM_NAMESPACE"


def named_namespace(workspace: Workspace) -> str | None:
    """The team's name, if the user has given one."""
    if named := os.environ.get(NAMESPACE_VARIABLE, "").strip():
        return named
    with suppress(git.GitFailed):
        if workspace.checkout:
            named = git.run_git(workspace.checkout.top, "config", "m1nd.namespace").decode(errors="replace")
    return named.strip() or None


def remotes_of(workspace: Workspace) -> Remotes:
    with suppress(git.GitFailed):
        if workspace.checkout:
            return read_remotes(workspace.checkout.top)
    return Remotes()


def remote_of(workspace: Workspace) -> str | None:
    return remotes_of(workspace).main


def site_of(folder: Path) -> str:
    """Give a name for this folder's note files. It lies among them, so that it is lost when they are."""
    file = folder / "site"
    try:
        if not file.exists():
            if is_read_only(folder):
                return "at-nowhere"
            with FileLock(ensure_folder(folder) / "site.lock"):
                if not file.exists():
                    write_atomically(file, os.urandom(8).hex().encode())
        return f"at-{file.read_text(errors='replace').strip()}"
    except OSError as error:
        raise unusable_state(folder, error) from error
