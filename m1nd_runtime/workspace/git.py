"""The few git queries that binding and listing need, run so that a repository cannot run anything.

These are on the path of every call, so they use git directly: importing GitPython takes 50 ms, and
each of them under 10 ms. None of them reads a working file's contents, which is what starts filters.
"""

import os
import shutil
import subprocess
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from m1nd_runtime.workspace.inode import is_same_folder

_TIMEOUT_SECONDS = 120
_SAFE_CONFIG = ("core.fsmonitor=false", f"core.hooksPath={os.devnull}")
# With no protocol allowed, a partial clone cannot start a fetch, whose command it could choose.
SAFE_VARIABLES = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
    "LC_ALL": "C",
}
# A hook that calls m1nd inherits variables such as GIT_DIR, which point at another repository.
_KEPT_VARIABLES = ("GIT_CONFIG_", "GIT_CEILING_DIRECTORIES", "GIT_EXEC_PATH")
_GITLINK_MODE = b"160000"


class GitFailed(Exception):
    """git is absent, or would not answer. Callers fall back to working without it."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Checkout:
    top: Path
    common_dir: Path


@dataclass(frozen=True)
class GitFiles:
    """Paths relative to the folder that was asked about, with forward slashes."""

    tracked: list[str]
    untracked: list[str]
    submodules: list[str]
    nested_repositories: list[str]


def git_command(folder: Path) -> list[str]:
    """The start of every command line. A git that a relative PATH entry finds may be the repository's."""
    program = shutil.which("git")
    if program is None or not os.path.isabs(program):
        raise GitFailed("git is not installed")
    return [program, *(word for setting in _SAFE_CONFIG for word in ("-c", setting)), "-C", str(folder)]


def run_git(folder: Path, *arguments: str, stdin: bytes | None = None) -> bytes:
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_KEPT_VARIABLES)
    } | SAFE_VARIABLES
    try:
        done = subprocess.run(
            [*git_command(folder), *arguments],
            env=environment,
            input=stdin or b"",
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitFailed(str(error)) from error
    if done.returncode:
        message = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise GitFailed(message or f"git {arguments[0]} failed", done.returncode)
    return done.stdout


def _line(folder: Path, *arguments: str) -> str | None:
    try:
        return os.fsdecode(run_git(folder, *arguments)).strip() or None
    except GitFailed:
        return None


def repository_mark(folder: Path) -> tuple[Path, int] | None:
    """The nearest folder at or above this one that has a `.git`, and when that last changed."""
    for each in (folder, *folder.parents):
        with suppress(OSError):
            return each, os.stat(each / ".git").st_mtime_ns
    return None


def find_checkout(folder: Path) -> Checkout | None:
    """The checkout that `folder` is a part of. A folder that the checkout ignores is no part of it."""
    if repository_mark(folder) is None:
        return None
    answer = os.fsdecode(run_git(folder, "rev-parse", "--show-toplevel", "--git-common-dir"))
    reported_top, _, common_dir = answer.removesuffix("\n").partition("\n")
    # Compared as folders and not as text, since some systems ignore case.
    top = next((each for each in (folder, *folder.parents) if is_same_folder(each, reported_top)), None)
    if top is None:
        raise GitFailed("core.worktree points at another folder")
    if folder != top and _line(folder, "check-ignore", str(folder)):
        return None
    return Checkout(top, (folder / common_dir).resolve())


def list_files(folder: Path, only: Collection[str] = ()) -> GitFiles:
    files = GitFiles([], [], [], [])
    flags = ("-z", "-t", "--stage", "--cached", "--others", "--exclude-standard")
    output = run_git(folder, "--literal-pathspecs", "ls-files", *flags, "--", *only)
    # A dictionary, because a path in conflict is listed once for each side.
    tracked: dict[str, bytes] = {}
    for record in output.split(b"\0")[:-1]:
        if record.startswith(b"? "):
            path = os.fsdecode(record[2:])
            (files.nested_repositories if path.endswith("/") else files.untracked).append(path.rstrip("/"))
        else:
            tracked[os.fsdecode(record.partition(b"\t")[2])] = record[2:8]
    for path, mode in tracked.items():
        (files.submodules if mode == _GITLINK_MODE else files.tracked).append(path)
    return files


def root_commit(folder: Path) -> str | None:
    return _line(folder, "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--")


def head_commit(folder: Path) -> str | None:
    return _line(folder, "rev-parse", "--verify", "--quiet", "HEAD")


def has_commit(folder: Path, commit: str) -> bool:
    return _line(folder, "rev-parse", "--verify", "--quiet", f"{commit}^{{commit}}") is not None


def current_branch(folder: Path) -> str | None:
    return _line(folder, "symbolic-ref", "--quiet", "--short", "HEAD")


def read_blob(folder: Path, name: str) -> bytes:
    return run_git(folder, "cat-file", "blob", name)


def blob_at(folder: Path, commit: str, path: str) -> bytes | None:
    """A file below `folder` as a commit stores it, with no filter applied. None if it is not there."""
    try:
        return read_blob(folder, f"{commit}:./{path}")
    except GitFailed:
        return None
