"""GitPython, set up so that a repository cannot make it run or fetch anything.

Importing this takes 50 ms, so it is imported only where it is used. GitPython's `Repo`, `Commit` and `Blob`
are not used, because they refuse SHA-256 ids, and `Repo` obeys an inherited GIT_DIR.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from m1nd_runtime.workspace.git import SAFE_VARIABLES, GitFailed, git_command, run_git

try:
    from git import Git, GitError
except ImportError as error:
    raise GitFailed("GitPython cannot find git") from error


class SafeGit(Git):
    """Raises GitFailed where git will not answer."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._command = git_command(folder)
        places = run_git(folder, "rev-parse", "--show-toplevel", "--git-dir", "--git-common-dir")
        top, git_dir, common_dir = (folder / os.fsdecode(line) for line in places.split(b"\n")[:3])
        # GitPython passes on our own environment, which under a git hook points at another repository.
        self.update_environment(
            **SAFE_VARIABLES,
            GIT_DIR=str(git_dir),
            GIT_COMMON_DIR=str(common_dir),
            GIT_WORK_TREE=str(top),
            GIT_OBJECT_DIRECTORY=str(common_dir / "objects"),
            GIT_INDEX_FILE=str(git_dir / "index"),
        )

    def read_objects(self, object_ids: Sequence[str]) -> list[bytes]:
        try:
            objects = [self.get_object_data(each) for each in object_ids]
        except (ValueError, OSError) as error:
            raise GitFailed(str(error)) from error
        finally:
            # GitPython would keep its `git cat-file` running, which in a server means for days.
            self.clear_cache()
        if any(len(data) != size for _, _, size, data in objects):
            raise GitFailed("an object is damaged")
        return [data for *_, data in objects]

    def execute(self, command: Any, *arguments: Any, **options: Any) -> Any:
        """Every process that GitPython starts comes through here, and so gets the safe settings."""
        try:
            return super().execute([*self._command, *command[1:]], *arguments, **options)
        except (GitError, OSError) as error:
            raise GitFailed(str(error)) from error

    def _parse_object_header(self, header_line: str) -> tuple[str, str, int]:
        """GitPython's own accepts only the 40 digits of SHA-1."""
        object_id, kind, size = header_line.split()
        return object_id, kind, int(size)
