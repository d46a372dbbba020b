"""A project's named stores. Every answer about code imports this, so it stays small."""

import os
import re
from pathlib import Path

from m1nd_runtime.errors import InvalidInput, NotFound, close_names, did_you_mean
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.atomic import write_atomically
from m1nd_runtime.workspace.state.folders import ensure_folder, unusable_state

STORE_VARIABLE = "M1ND_MEMORY_STORE"
DATABASE_VARIABLE = "M1ND_DATABASE_URL"
DEFAULT = "default"
STORE_FILE = "memory.db"
NOTES_FOLDER = "agent-memory"
TEAM_FOLDER = "team"
TEAM_MARK = "team/in-use"
"""This file is there once this machine has kept the store in PostgreSQL."""


def database_url() -> str:
    """The URL is empty unless memory is kept in PostgreSQL."""
    return os.environ.get(DATABASE_VARIABLE, "").strip()


class Stores:
    def __init__(self, data_folder: Path) -> None:
        self._data = data_folder
        self._named = data_folder / "memory-stores"
        self._choice = data_folder / "active-memory-store"

    def names(self) -> list[str]:
        named = os.listdir(self._named) if self._named.is_dir() else []
        return [DEFAULT, *sorted(name for name in named if not name.startswith("."))]

    def active(self) -> str:
        return os.environ.get(STORE_VARIABLE) or self._chosen()

    def _chosen(self) -> str:
        try:
            return self._choice.read_text(errors="replace").strip() or DEFAULT
        except OSError:
            return DEFAULT

    def folder(self, name: str | None = None) -> Path:
        """A mistyped name is an error, not a new and empty store."""
        name = name or self.active()
        if name == DEFAULT:
            return self._data
        if name not in self.names():
            raise NotFound(
                f"There is no memory store {clip(name, 60)!r}.",
                did_you_mean(close_names(name, self.names()), "`m1nd memory store create NAME` makes one."),
            )
        return self._named / name

    def create(self, name: str) -> None:
        if not re.fullmatch(r"[a-zA-Z0-9][a-zA-Z0-9_-]{0,63}", name):
            raise InvalidInput(
                f"{clip(name, 70)!r} cannot name a store.", "Use up to 64 letters, digits, - and _."
            )
        if name.lower() in map(str.lower, self.names()):
            raise InvalidInput(f"There is already a store {name}.", "Choose another name.")
        ensure_folder(self._data)
        ensure_folder(self._named / name)

    def use(self, name: str) -> None:
        self.folder(name)
        try:
            write_atomically(ensure_folder(self._data) / self._choice.name, f"{name}\n".encode())
        except OSError as error:
            raise unusable_state(self._data, error) from error

    def remove(self, name: str) -> Path:
        """The store is only moved aside, to the folder that is returned."""
        folder = self.folder(name)
        if name in (DEFAULT, self.active()):
            raise InvalidInput(
                f"The store {name} is the default or in use.",
                "`m1nd memory store use NAME` switches to another.",
            )
        # The variable only hides this choice, which would lead nowhere once that is unset.
        if name == self._chosen():
            self.use(DEFAULT)
        try:
            return folder.rename(self._named / f".removed-{name}-{os.urandom(3).hex()}")
        except OSError as error:
            raise unusable_state(folder, error) from error
