"""The indexes in the cache folder, and deleting them. The data folder, with memory, is never touched."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from m1nd_runtime.index.storage import siblings
from m1nd_runtime.workspace.state.folders import StateFolders, unusable_state


@dataclass(frozen=True)
class StoredIndex:
    root: Path | None
    root_exists: bool
    project_id: str
    folder: Path
    bytes: int
    """The size includes a share of what the project's worktrees have in common."""
    updated_at: int


def stored_indexes() -> list[StoredIndex]:
    """List the indexes, the most recently updated first."""
    found = []
    for project in StateFolders.for_user().cache.glob("projects/*/"):
        folders = list(project.glob("worktrees/*/"))
        usage = {folder: _usage(folder) for folder in folders or [project]}
        common = _usage(project)[0] - sum(size for size, _ in usage.values())
        for folder, (size, updated) in usage.items():
            root = siblings.root_of(folder)
            exists = root is not None and os.path.isdir(root)
            found.append(
                StoredIndex(root, exists, project.name, folder, size + common // len(usage), updated)
            )
    return sorted(found, key=lambda each: -each.updated_at)


def delete_index(index: StoredIndex) -> bool:
    """Return False if a process is writing it. Deleting a project's last index deletes its whole cache."""
    project = StateFolders.for_user().of_project(index.project_id).cache
    try:
        if not siblings.delete_index(index.folder):
            return False
    except OSError as error:
        raise unusable_state(index.folder, error) from error
    if not any(siblings.index_folders(project)):
        shutil.rmtree(project, ignore_errors=True)
    return True


def _usage(folder: Path) -> tuple[int, int]:
    size = updated = 0
    for file in folder.rglob("*"):
        with suppress(OSError):
            if file.is_file() and (status := file.stat()).st_size:
                size, updated = size + status.st_size, max(updated, int(status.st_mtime))
    return size, updated
