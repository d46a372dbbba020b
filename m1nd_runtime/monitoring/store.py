"""One worktree's daemon on disk."""

import json
import sqlite3
from dataclasses import asdict, dataclass, field
from pathlib import Path

from m1nd_runtime.workspace.state.durable import DurableFile

_MIGRATIONS = [
    """
    CREATE TABLE daemon (id INTEGER PRIMARY KEY CHECK (id = 1), body TEXT NOT NULL);
    CREATE TABLE alerts (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        kind TEXT NOT NULL,
        key TEXT NOT NULL,
        body TEXT NOT NULL,
        raised_at INTEGER NOT NULL,
        resolved_at INTEGER,
        acked_at INTEGER,
        acked_by TEXT
    );
    CREATE UNIQUE INDEX one_open_alert_for_a_cause ON alerts (kind, key) WHERE resolved_at IS NULL;
    CREATE TABLE baseline (path TEXT PRIMARY KEY, digest TEXT NOT NULL, text BLOB);
    CREATE TABLE losses (number INTEGER PRIMARY KEY, former BLOB NOT NULL)
    """
]


@dataclass(frozen=True)
class Daemon:
    """The fields are the file's format, so a new one needs a default and none may go."""

    active: bool = False
    watch_paths: list[str] = field(default_factory=list)
    poll_interval_ms: int = 500
    started_at_ms: int | None = None
    last_tick_ms: int | None = None
    tick_count: int = 0
    old_violations: list[str] | None = None
    """The keys of those that were there at the start. None until the manifest could be read."""
    not_checked: dict[str, str] = field(default_factory=dict)
    """Why the last tick could not look for a kind of alert."""


def monitor_file(folder: Path, worktree: str) -> DurableFile:
    return DurableFile(folder / "monitoring" / f"{worktree}.db", "The store of alerts", _MIGRATIONS)


def read_daemon(file: DurableFile) -> Daemon:
    if not file.exists():
        return Daemon()
    with file.read() as db:
        row = db.execute("SELECT body FROM daemon").fetchone()
    return Daemon(**json.loads(row[0])) if row else Daemon()


def write_daemon(db: sqlite3.Connection, daemon: Daemon) -> None:
    db.execute("INSERT OR REPLACE INTO daemon VALUES (1, ?)", (json.dumps(asdict(daemon)),))
