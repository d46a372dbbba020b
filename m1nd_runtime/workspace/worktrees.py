"""The worktrees of a bound repository. Subagents work in their own, and share their parent's server."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from m1nd_runtime.errors import InvalidInput, NotFound, WrongWorkspace
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace import git
from m1nd_runtime.workspace.binding import Workspace, real_path
from m1nd_runtime.workspace.state.folders import path_key


@dataclass(frozen=True)
class Worktree:
    root: Path
    branch: str | None


def worktree_for(bound: Workspace, given: str | Path, parameter: str = "root") -> Workspace:
    """The workspace that holds the folder `given`: the bound one, or another checkout of its repository."""
    if "\0" in str(given):
        raise InvalidInput(f"`{parameter}` is not a path.", "Give the folder of a worktree.")
    folder = real_path(bound.root / os.path.expanduser(given))
    if folder == bound.root and not bound.only_file:
        return bound
    if not os.path.isdir(folder):
        raise NotFound(
            f"`{parameter}` names {clip(str(folder), 200)}, which is not a folder.",
            f"Give a worktree of the bound repository: {_listed(bound)}.",
        )
    asked = Workspace(folder)
    own, other = bound.checkout, asked.checkout
    if folder.is_relative_to(bound.root) and (other is None or other == own):
        return Workspace(bound.root) if bound.only_file else bound
    if own and other and own.common_dir == other.common_dir:
        counterpart = other.top / bound.root.relative_to(own.top)
        return Workspace(counterpart if folder.is_relative_to(counterpart) else other.top)
    raise WrongWorkspace(
        f"{clip(str(folder), 200)} is not a worktree of the bound workspace {bound.root}.",
        f"Give one of {_listed(bound)}, or bind the other repository with --repo DIR.",
    )


def worktree_roots(workspace: Workspace) -> list[Path]:
    """The roots are read from git's own files, because this is asked on every call."""
    if not workspace.checkout:
        return [workspace.root]
    common = workspace.checkout.common_dir
    roots = [workspace.checkout.top, *([common.parent] if common.name == ".git" else [])]
    with suppress(OSError):
        for name in sorted(os.listdir(common / "worktrees")):
            with suppress(OSError, ValueError):
                entry = common / "worktrees" / name
                link = real_path(entry / os.fsdecode((entry / "gitdir").read_bytes()).removesuffix("\n"))
                roots += [link.parent] if link.exists() else []
    return list(dict.fromkeys(roots))


def describe_worktree(workspace: Workspace) -> Worktree:
    assert workspace.checkout
    folder = workspace.checkout.top / ".git"
    with suppress(OSError, ValueError):
        if folder.is_file():
            folder = folder.parent / os.fsdecode(folder.read_bytes()).removeprefix("gitdir: ").rstrip("\n")
        _, is_branch, branch = (folder / "HEAD").read_text("utf-8").strip().partition("ref: refs/heads/")
        # A repository that keeps its references in a table leaves this placeholder in the file.
        if branch != ".invalid":
            return Worktree(workspace.root, branch if is_branch else None)
    return Worktree(workspace.root, git.current_branch(workspace.root))


def _listed(workspace: Workspace) -> str:
    return ", ".join(map(str, worktree_roots(workspace)[:10]))


def worktree_key(workspace: Workspace) -> str:
    """Tells a project's worktrees and bound subfolders apart. The main one keeps its key when it is moved."""
    checkout = workspace.checkout
    if checkout and checkout.common_dir.parent != checkout.top:
        return path_key(workspace.root)
    if checkout and checkout.top != workspace.root:
        return path_key(workspace.root.relative_to(checkout.top))
    return "main"
