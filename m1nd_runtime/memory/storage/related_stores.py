"""Memory that is kept apart although it may be this project's, and how to link the two."""

import os
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from m1nd_runtime.errors import M1ndError
from m1nd_runtime.memory.storage.named_stores import STORE_FILE, TEAM_MARK, Stores, database_url
from m1nd_runtime.memory.storage.sqlite_store import SqliteStore
from m1nd_runtime.workspace.state.projects import Lookalike

if TYPE_CHECKING:
    from m1nd_runtime.runtime.runtime import Runtime

_NAMED = 3


@dataclass(frozen=True)
class KeptApart:
    finding: str
    advice: str

    def __str__(self) -> str:
        return f"{self.finding} {self.advice}"


def memory_kept_apart(runtime: "Runtime") -> KeptApart | None:
    """Say where the memory is and nothing of what is in it, since it may be another client's."""
    if runtime.has_own_folder or runtime.workspace.refusal or _is_shared_by_name(runtime):
        return None
    found = [
        each
        for each in runtime.registry.lookalikes(runtime.workspace, runtime.project_id)
        if _has_memory(runtime.user_folders.of_project(each.project).data)
    ]
    if not found:
        return None
    named = "; ".join(map(_describe, found[:_NAMED]))
    more = f"; and {len(found) - _NAMED} more in `m1nd project list`" if len(found) > _NAMED else ""
    return KeptApart(
        f"Memory that may be this project's is kept apart: {named}{more}.",
        "Only if the user confirms that it is the same project, run"
        f" `m1nd project link {found[0].project if len(found) == 1 else 'ID'}` here.",
    )


def _is_shared_by_name(runtime: "Runtime") -> bool:
    """A team's memory goes by its namespace, which a link does not change."""
    if not database_url():
        return False
    from m1nd_runtime.memory.storage.team_identity import named_namespace, remote_of

    return bool(named_namespace(runtime.workspace) or remote_of(runtime.workspace))


def _has_memory(data: Path) -> bool:
    stores = Stores(data)
    for folder in map(stores.folder, stores.names()):
        with closing(SqliteStore(folder / STORE_FILE)) as store:
            try:
                if (store.exists() and store.size()) or os.path.exists(folder / TEAM_MARK):
                    return True
            except M1ndError:
                return True  # What cannot be read now may still be wanted.
    return False


def _describe(other: Lookalike) -> str:
    if other.folder is None:
        return f"project {other.project}, whose folder is gone"
    return f"project {other.project}, which {'was' if other.is_gone else 'is'} at {other.folder}"
