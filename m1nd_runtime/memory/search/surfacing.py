"""The memories to show beside an answer about code."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from m1nd_runtime.errors import BindingError, M1ndError
from m1nd_runtime.memory.search.surfaced import SurfacedMemory
from m1nd_runtime.memory.storage.named_stores import NOTES_FOLDER, STORE_FILE, TEAM_MARK, Stores, database_url

if TYPE_CHECKING:
    from m1nd_runtime.runtime.call import Call


def memories_for(
    call: "Call",
    *,
    task: str | None = None,
    paths: Iterable[str] = (),
    node_ids: Iterable[str] = (),
    limit: int = 3,
    briefing: bool = False,
) -> list[SurfacedMemory]:
    """Give the memories anchored to the nodes or files, best first, and those that the task's words find.

    A `briefing` starts a piece of work: it adds boot memory, and leaves out what belongs to another branch.
    Trouble with memory is a notice, since it must not cost the answer about code.
    """
    try:
        folder = Stores(call.runtime.folders.data).folder()
        signs = (STORE_FILE, NOTES_FOLDER, TEAM_MARK)
        if not database_url() and not any(os.path.exists(folder / name) for name in signs):
            return []
        from m1nd_runtime.memory.banks import open_bank
        from m1nd_runtime.memory.search.relevance import relevant_memories

        with open_bank(call) as bank:
            return relevant_memories(bank, task, list(paths), list(node_ids), limit, briefing)
    except BindingError:
        return []
    except M1ndError as error:
        call.notify(f"No memories are shown. {error}")
        return []
