"""Walks, trails and locks on disk: one JSON record each."""

import json
import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import asdict, fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args, get_origin, get_type_hints

from m1nd_runtime.errors import NotFound, close_names, did_you_mean
from m1nd_runtime.investigations.marks import Mark
from m1nd_runtime.investigations.records import Lock, Perspective, Trail
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.state.durable import DurableFile

if TYPE_CHECKING:
    from m1nd_runtime.runtime.call import Call
    from m1nd_runtime.runtime.runtime import Runtime

Record = TypeVar("Record", Perspective, Trail, Lock)

_MIGRATIONS = [
    """CREATE TABLE records (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, body TEXT NOT NULL
    )"""
]
_KINDS: dict[type, str] = {Perspective: "perspective", Trail: "trail", Lock: "lock"}


def new_id(kind: type) -> str:
    return f"{_KINDS[kind]}_{os.urandom(4).hex()}"


def now_ms() -> int:
    return time.time_ns() // 1_000_000


class InvestigationStore:
    def __init__(self, folder: Path) -> None:
        self._file = DurableFile(folder / "investigations.db", "The store of investigations", _MIGRATIONS)

    def writing(self) -> AbstractContextManager[object]:
        return self._file.write()

    def put(self, record: Record) -> Record:
        with self._file.write() as db:
            db.execute(
                "INSERT INTO records (id, kind, body) VALUES (?, ?, ?)"
                " ON CONFLICT (id) DO UPDATE SET body = excluded.body",
                (record.id, _KINDS[type(record)], json.dumps(asdict(record))),
            )
        return record

    def get(self, kind: type[Record], record_id: str) -> Record:
        if found := self._select(kind, "AND id = ?", record_id.strip()):
            return found[0]
        known = [each.id for each in self.all(kind)]
        newest = f"The newest are {', '.join(known[:5])}." if known else "This project has none."
        raise NotFound(
            f"There is no {_KINDS[kind]} {clip(record_id, 60)!r}.",
            did_you_mean(close_names(record_id, known, cutoff=0.9), newest),
        )

    def all(self, kind: type[Record]) -> list[Record]:
        """List the records of a kind, newest first."""
        return self._select(kind, "ORDER BY number DESC")

    def change(self, kind: type[Record], record_id: str, changed: Callable[[Record], Record]) -> Record:
        """No other writer comes between the read and the write."""
        with self._file.write():
            return self.put(changed(self.get(kind, record_id)))

    def remove(self, kind: type[Record], record_id: str) -> Record:
        record = self.get(kind, record_id)
        with self._file.write() as db:
            db.execute("DELETE FROM records WHERE id = ?", (record.id,))
        return record

    def close(self) -> None:
        self._file.close()

    def _select(self, kind: type[Record], condition: str, *values: str) -> list[Record]:
        if not self._file.exists():
            return []
        with self._file.read() as db:
            rows = db.execute(f"SELECT body FROM records WHERE kind = ? {condition}", (_KINDS[kind], *values))
            return [_deserialized(kind, json.loads(body)) for (body,) in rows]


def store_of(call: "Call") -> InvestigationStore:
    return call.runtime.keep(_open)


def _open(runtime: "Runtime") -> InvestigationStore:
    return InvestigationStore(runtime.folders.data)


_hints = cache(get_type_hints)


def _deserialized(kind: Any, plain: Any) -> Any:
    if kind is Mark:
        return Mark(*plain)
    if get_origin(kind) is tuple:
        return tuple(_deserialized(get_args(kind)[0], each) for each in plain)
    if isinstance(kind, type) and is_dataclass(kind):
        names = [each.name for each in fields(kind) if each.name in plain]
        return kind(**{name: _deserialized(_hints(kind)[name], plain[name]) for name in names})
    return plain
