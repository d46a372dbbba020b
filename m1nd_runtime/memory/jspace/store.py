"""What the global workspace keeps on this machine: its leases, its events, and the agents' recent calls."""

import sqlite3
from collections.abc import Collection
from contextlib import suppress
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING

from m1nd_runtime.errors import StateError
from m1nd_runtime.memory.times import DAY_MS, now_ms
from m1nd_runtime.workspace.state.durable import DurableFile

if TYPE_CHECKING:
    from m1nd_runtime.runtime.runtime import Runtime

KEPT_DAYS = 30
_MOST_CALLS = 20_000
_CALLS_BETWEEN_PRUNING = 100

_FORMAT_1 = """
CREATE TABLE loop (is_on INTEGER NOT NULL, renewed_at INTEGER NOT NULL);
INSERT INTO loop VALUES (0, 0);
CREATE TABLE leases (memory_id TEXT PRIMARY KEY, until INTEGER NOT NULL);
CREATE TABLE events (at INTEGER NOT NULL, kind TEXT NOT NULL, memory_id TEXT, detail TEXT);
CREATE TABLE calls (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    at INTEGER NOT NULL,
    agent TEXT NOT NULL,
    tool TEXT NOT NULL,
    subject TEXT,
    error TEXT,
    elapsed_ms INTEGER NOT NULL
);
"""


@dataclass(frozen=True)
class AgentCall:
    at_ms: int
    agent: str
    tool: str
    subject: str | None
    error: str | None
    elapsed_ms: int


@dataclass(frozen=True)
class LeaseEvent:
    at_ms: int
    kind: str
    memory_id: str | None
    detail: str | None
    text: str | None = None


@dataclass(frozen=True)
class AgentActivity:
    name: str
    calls: int
    last_tool: str
    last_at_ms: int


@dataclass(frozen=True)
class FeedbackLoop:
    is_on: bool
    renewed_at: int


class JspaceStore:
    def __init__(self, runtime: "Runtime") -> None:
        self.file = DurableFile(runtime.folders.data / "jspace.db", "The global workspace", [_FORMAT_1])

    def close(self) -> None:
        self.file.close()

    def loop(self) -> FeedbackLoop:
        rows = self._rows("SELECT is_on, renewed_at FROM loop")
        return FeedbackLoop(bool(rows[0][0]), rows[0][1]) if rows else FeedbackLoop(False, 0)

    def leases(self, now: int) -> dict[str, int]:
        """A lease ends by the clock, whether or not anything is running to end it."""
        return {row[0]: row[1] for row in self._rows("SELECT * FROM leases WHERE until > ?", now)}

    def switch(self, is_on: bool, now: int) -> None:
        with self.file.write() as db:
            if self.loop().is_on != is_on:
                db.execute("UPDATE loop SET is_on = ?, renewed_at = 0", (is_on,))
                self.note(LeaseEvent(now, "feedback", None, "switched on" if is_on else "switched off"))
            if not is_on:
                self.lease((), now, now, "the loop was switched off")

    def lease(self, ids: Collection[str], now: int, until: int, why_others_left: str) -> None:
        with self.file.write() as db:
            held = self.leases(now)
            events = [
                *self._lapsed(now),
                *(LeaseEvent(now, "left", each, why_others_left) for each in held if each not in ids),
                *(LeaseEvent(now, "entered", each, None) for each in ids if each not in held),
            ]
            for event in events:
                self.note(event)
            db.execute("DELETE FROM leases")
            db.executemany("INSERT INTO leases VALUES (?, ?)", ((each, until) for each in ids))
            db.execute("UPDATE loop SET renewed_at = ?", (now,))

    def note(self, event: LeaseEvent) -> None:
        with self.file.write() as db:
            db.execute("INSERT INTO events VALUES (?, ?, ?, ?)", astuple(event)[:4])
            db.execute("DELETE FROM events WHERE at < ?", (event.at_ms - KEPT_DAYS * DAY_MS,))

    def events(self, now: int, limit: int) -> list[LeaseEvent]:
        rows = self._rows("SELECT * FROM events ORDER BY at DESC, rowid DESC LIMIT ?", limit)
        return [*self._lapsed(now), *(LeaseEvent(*row) for row in rows)]

    def record(self, call: AgentCall) -> None:
        with self.file.write(essential=False) as db:
            number = db.execute("INSERT INTO calls VALUES (NULL, ?, ?, ?, ?, ?, ?)", astuple(call)).lastrowid
            if number and number % _CALLS_BETWEEN_PRUNING == 0:
                oldest = (number - _MOST_CALLS, call.at_ms - KEPT_DAYS * DAY_MS)
                db.execute("DELETE FROM calls WHERE number <= ? OR at < ?", oldest)

    def calls(self, since: int, limit: int) -> list[AgentCall]:
        rows = self._rows("SELECT * FROM calls WHERE at >= ? ORDER BY number DESC LIMIT ?", since, limit)
        return [AgentCall(*row[1:]) for row in rows]

    def calls_by_tool(self, since: int) -> dict[str, int]:
        """Count only the calls that succeeded."""
        query = "SELECT tool, count(*) FROM calls WHERE at >= ? AND error IS NULL GROUP BY 1 ORDER BY 2 DESC"
        return {row[0]: row[1] for row in self._rows(query, since)}

    def agents(self, since: int, limit: int) -> list[AgentActivity]:
        # Beside a lone max(), SQLite takes the other columns from the row that has it.
        query = "SELECT agent, count(*), tool, max(at) FROM calls WHERE at >= ? GROUP BY 1 ORDER BY 4 DESC"
        return [AgentActivity(*row) for row in self._rows(f"{query} LIMIT ?", since, limit)]

    def pulse(self) -> object:
        """Give a value that differs whenever a call or an event has been added."""
        return self._rows("SELECT (SELECT max(number) FROM calls), (SELECT max(rowid) FROM events)")

    def _lapsed(self, now: int) -> list[LeaseEvent]:
        rows = self._rows("SELECT * FROM leases WHERE until <= ?", now)
        return [LeaseEvent(row[1], "left", row[0], "its lease lapsed") for row in rows]

    def _rows(self, query: str, *values: int) -> list[sqlite3.Row]:
        if not self.file.exists():
            return []
        with self.file.read() as db:
            return db.execute(query, values).fetchall()


def leased_ids(runtime: "Runtime") -> frozenset[str]:
    """Trouble with this file must not cost a recall; the `jspace` tool reports it."""
    with suppress(StateError):
        return frozenset(runtime.keep(JspaceStore).leases(now_ms()))
    return frozenset()
