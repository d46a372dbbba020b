"""A project's memory in the team's database."""

import os
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.memory.record import digest_of
from m1nd_runtime.memory.storage.named_stores import (
    DATABASE_VARIABLE,
    DEFAULT,
    TEAM_FOLDER,
    TEAM_MARK,
    database_url,
)
from m1nd_runtime.memory.storage.postgres.address import Address, parse_address
from m1nd_runtime.memory.storage.store import ONLY_ACTIVE, MemoryStore
from m1nd_runtime.memory.storage.team_identity import NAMESPACE_VARIABLE, named_namespace, remotes_of, site_of
from m1nd_runtime.workspace.state.folders import ensure_folder, is_read_only, unusable_state
from m1nd_runtime.workspace.state.projects import UNREGISTERED

if TYPE_CHECKING:
    from m1nd_runtime.runtime.runtime import Runtime

_ARRIVED = "arrived"


class Team:
    """One of a project's named stores, in the database."""

    def __init__(self, runtime: "Runtime", own_folder: Path, store_name: str) -> None:
        address = _address()
        # Only now, since `_address` explains a missing driver.
        from m1nd_runtime.memory.storage.postgres.database import Database
        from m1nd_runtime.memory.storage.postgres.store import PostgresStore

        suffix = "" if store_name == DEFAULT else f"#{store_name}"
        self._private = f"project/{runtime.project_id}{suffix}"

        def folder_of(namespace: str) -> Path:
            return own_folder / TEAM_FOLDER / digest_of(address.place, namespace, length=12)

        def was_used(namespace: str) -> bool:
            return os.path.exists(folder_of(namespace) / _ARRIVED)

        shared = named_namespace(runtime.workspace)
        if shared is None and (remotes := remotes_of(runtime.workspace)).main:
            # Adding the starter as `upstream` must not hand a client's memory to the starter's other clones.
            is_starter = remotes.is_only_upstream and was_used(self._private)
            shared = None if is_starter and not was_used(remotes.main + suffix) else remotes.main
        if shared is None and runtime.project_id.startswith(UNREGISTERED):
            raise unusable_state(runtime.user_folders.data, PermissionError())
        namespace = shared + suffix if shared else self._private
        self.folder = folder_of(namespace)
        """The note files lie apart from those of any other store, which would take them for edits."""
        if not is_read_only(runtime.folders.data):
            ensure_folder(runtime.folders.data)
        self.store = PostgresStore(Database(address, namespace), site_of(self.folder))
        self._project_id, self._own_folder = runtime.project_id, own_folder
        self._has_joined = not runtime.may_store

    def join(self, notify: Callable[[str], None], own_store: MemoryStore | None) -> None:
        """Say, once, what the project knew before and the team lacks. A migration passes no `own_store`."""
        if self._has_joined:
            return
        if not os.path.exists(self.folder / _ARRIVED):
            if self.store.database.namespace != self._private and not self.store.adopt_namespace(
                self._private
            ):
                notify(
                    "Memories from before this project had a remote are kept apart. To bring them in, run"
                    f" `m1nd memory migrate --to sqlite` with {NAMESPACE_VARIABLE}="
                    f"project/{self._project_id}, and then `--to postgres` without it."
                )
            self._name_former_team(notify)
            own = own_store.select(ONLY_ACTIVE, 1) if own_store else []
            if own and not self.store.get([own[0].id]):
                notify(
                    "This machine's own store has memories that the database lacks."
                    " `m1nd memory migrate --to postgres` copies them."
                )
        self._has_joined = True
        with suppress(OSError):
            (self.folder / _ARRIVED).write_text(self.store.database.namespace, "utf-8")
            (self._own_folder / TEAM_MARK).touch()

    def _name_former_team(self, notify: Callable[[str], None]) -> None:
        """A team's memory is not one member's to take along, so a change of remote leaves it behind."""
        with suppress(OSError, ValueError):
            marks = self.folder.parent.glob(f"*/{_ARRIVED}")
            former = max(marks, key=os.path.getmtime).read_text("utf-8").partition("#")[0]
            known = (self._private.partition("#")[0], self.store.database.namespace.partition("#")[0])
            if former and former not in known:
                notify(
                    f"This checkout's team was {former}, whose memories stay with its other clones. To go on"
                    " sharing them, give that name to `git config m1nd.namespace`. To copy them here, run"
                    f" `m1nd memory migrate --to sqlite` with {NAMESPACE_VARIABLE} set to it, and then"
                    " `--to postgres` without it."
                )


def upgrade_schema() -> dict[str, object]:
    address = _address()
    from m1nd_runtime.memory.storage.postgres import schema
    from m1nd_runtime.memory.storage.postgres.database import Database

    with closing(Database(address, "")) as database:
        before = database.upgrade()
    return {"database": address.place, "format_before": before, "format": len(schema.MIGRATIONS)}


def _address() -> Address:
    if not database_url():
        raise InvalidInput(
            f"{DATABASE_VARIABLE} is not set.", "Set it to postgresql://USER:PASSWORD@HOST:5432/DATABASE."
        )
    return parse_address(database_url())
