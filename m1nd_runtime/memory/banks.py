"""Opening a project's memory for one call."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from m1nd_runtime.errors import StateError
from m1nd_runtime.memory.anchors.working_tree import WorkingTree
from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.jspace.store import leased_ids
from m1nd_runtime.memory.secret_scan import scanned
from m1nd_runtime.memory.storage.named_stores import (
    DATABASE_VARIABLE,
    NOTES_FOLDER,
    STORE_FILE,
    TEAM_MARK,
    Stores,
    database_url,
)
from m1nd_runtime.memory.storage.sqlite_store import SqliteStore
from m1nd_runtime.memory.storage.store import MemoryStore, Unreachable
from m1nd_runtime.workspace.inode import change_stamp

if TYPE_CHECKING:
    from m1nd_runtime.memory.embeddings.embedders import Embedder
    from m1nd_runtime.memory.storage.teams import Team
    from m1nd_runtime.runtime.call import Call
    from m1nd_runtime.runtime.runtime import Runtime


class Banks:
    """What stays warm between calls: connections, loaded vectors and the model."""

    def __init__(self, runtime: "Runtime") -> None:
        self.stores = Stores(runtime.folders.data)
        self.chosen: str | None = None
        """A store that was named on the command line."""
        self._open: dict[Path, MemoryStore] = {}
        self._runtime = runtime
        self._teams: dict[Path, tuple[object, Team]] = {}
        self._embedders: dict[tuple[str, str], Embedder] = {}

    def store(self, folder: Path) -> MemoryStore:
        if folder not in self._open:
            self._open[folder] = SqliteStore(folder / STORE_FILE)
        return self._open[folder]

    def team(self, folder: Path) -> "Team":
        """The team is looked up again when git's settings change, since the remote may have changed."""
        settings = (database_url(), self._git_settings())
        known = self._teams.get(folder)
        if known is None or known[0] != settings:
            from m1nd_runtime.memory.storage.teams import Team

            self._teams[folder] = (settings, Team(self._runtime, folder, self.chosen or self.stores.active()))
            if known:
                known[1].store.close()
        return self._teams[folder][1]

    def _git_settings(self) -> str | None:
        checkout = self._runtime.workspace.checkout
        return change_stamp(checkout.common_dir / "config") if checkout else None

    def embedder(self) -> "Embedder | None":
        choice = (
            os.environ.get("M1ND_EMBED_MODEL", "").strip(),
            os.environ.get("M1ND_EMBED_URL", "").strip(),
        )
        if any(choice) and choice not in self._embedders:
            from m1nd_runtime.memory.embeddings.embedders import make_embedder

            self._embedders = {choice: make_embedder(*choice)}
        return self._embedders.get(choice)

    def close(self) -> None:
        for store in (*self._open.values(), *(team.store for _, team in self._teams.values())):
            store.close()


@contextmanager
def open_bank(call: "Call", *, embeddings: bool = False, local: bool = False) -> Iterator[Bank]:
    """Notes edited by hand are taken in first, and the files of changed notes are written last.

    `local` asks for this machine's own store even when a database is set.
    """
    banks = call.runtime.keep(Banks)
    folder = banks.stores.folder(banks.chosen)
    if database_url() and not local:
        team = banks.team(folder)
        team.join(call.notify, banks.store(folder))
        store: MemoryStore = team.store
        folder = team.folder
    else:
        store = banks.store(folder)
        if not local and os.path.exists(folder / TEAM_MARK):
            call.notify(
                f"{DATABASE_VARIABLE} is not set here, so this is the machine's own store and not the team's."
                f" Set it; or, to leave the team's, delete {folder / TEAM_MARK}."
            )
    bank = Bank(store, WorkingTree(call), folder, call.notify, read_only=not call.runtime.may_store)
    bank.leased = leased_ids(call.runtime)
    if embeddings and (embedder := banks.embedder()):
        from m1nd_runtime.memory.embeddings.semantic_index import SemanticIndex

        bank.semantic_index = SemanticIndex(embedder, bank.store, call.notify)
    has_notes = store.is_shared or os.path.isdir(folder / NOTES_FOLDER)
    with scanned(bank):
        if not bank.read_only and (has_notes or store.settings("note-")):
            _mirror_notes(bank, take_in=True)
        yield bank
    if any(memory.note for memory in bank.written.values()):
        _mirror_notes(bank, take_in=False)
    if bank.semantic_index and bank.written:
        # The write is stored, and must not be reported as failed.
        try:
            bank.semantic_index.catch_up()
        except StateError as error:
            bank.notify(f"Vectors will be made on a later call. {error}")


def _mirror_notes(bank: Bank, *, take_in: bool) -> None:
    from m1nd_runtime.memory.notes import files

    # What was asked for is done, or can still be: the files catch up on a later call.
    try:
        if bank.store.is_shared:
            files.join_team(bank)
        if take_in:
            files.take_in_edits(bank)
        files.write_files(bank)
    except StateError as error:
        if take_in and isinstance(error, Unreachable):
            raise
        bank.notify(f"The note files are not up to date. {error}")
