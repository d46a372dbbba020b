"""Whether something was said while working on this project."""

import os
from collections.abc import Sequence
from pathlib import Path

from m1nd_runtime.memory.storage.team_identity import remote_of
from m1nd_runtime.workspace.binding import Workspace, real_path
from m1nd_runtime.workspace.remotes import name_of_remote


class Attribution:
    def __init__(self, workspace: Workspace, also: Sequence[str], unattributed: bool) -> None:
        """`also` are folders as transcripts name them, which may be gone or on another machine."""
        self._checkout = workspace.checkout
        self._top = self._checkout.top if self._checkout else workspace.root
        self._remote = remote_of(workspace)
        self._also = [_as_prefix(os.path.expanduser(each)) for each in also]
        self._unattributed = unattributed
        self._judged: dict[tuple[str, str], bool] = {}

    def is_ours(self, folder: str, remote: str) -> bool:
        if (folder, remote) not in self._judged:
            self._judged[folder, remote] = self._judge(folder, remote)
        return self._judged[folder, remote]

    def _judge(self, folder: str, remote: str) -> bool:
        if not folder:
            return self._unattributed
        if _as_prefix(folder).startswith(tuple(self._also)):
            return True
        if "\0" in folder + remote:
            return False
        if not os.path.isabs(folder) or not os.path.isdir(folder):
            if remote and self._remote:
                return name_of_remote(remote, self._top) == self._remote
            return os.path.isabs(folder) and real_path(folder).is_relative_to(self._top)
        there = Workspace(real_path(Path(folder)))
        if there.checkout is None:
            return there.root.is_relative_to(self._top)
        # A worktree or another clone is this project. A repository that merely lies inside it is not.
        is_worktree = self._checkout and there.checkout.common_dir == self._checkout.common_dir
        return bool(is_worktree or (self._remote and remote_of(there) == self._remote))


def _as_prefix(folder: str) -> str:
    return folder.replace("\\", "/").rstrip("/") + "/"
