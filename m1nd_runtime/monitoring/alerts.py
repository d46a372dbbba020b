"""Alerts. Each is raised once for a condition, kept current, and resolved when that condition is gone."""

import json
import sqlite3
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field

from m1nd_runtime.errors import NotFound
from m1nd_runtime.wire import INLINE, clip

STALE_MEMORY, DANGLING_USE, BOUNDARY_VIOLATION, LOCK_CHANGED = (
    "stale_memory", "dangling_use", "boundary_violation", "lock_changed",
)  # fmt: skip
ERROR, WARNING = "error", "warning"
_RESOLVED_KEPT = 1_000
_RESOLUTIONS = {
    STALE_MEMORY: "The code is as it was, or the memory was anchored anew or retired.",
    DANGLING_USE: "No use of it is left dangling.",
    BOUNDARY_VIOLATION: "The dependency or its rule is gone.",
    LOCK_CHANGED: "It is as in the baseline, or the lock was rebased, released or set to manual.",
}
_CLEARED_WHEN_RESOLVED = {"evidence": None, "next_step_hint": None}
_COLUMNS = "number, kind, body, raised_at, resolved_at, acked_at, acked_by"
_OPEN_FIRST = f"resolved_at NOT NULL, json_extract(body, '$.severity') != '{ERROR}', number DESC"


@dataclass(frozen=True)
class AlertDetails:
    """The fields are the file's format, so a new one needs a default and none may go."""

    severity: str
    message: str
    file_path: str | None = None
    line: int | None = None
    evidence: list[str] | None = None
    next_step_hint: str | None = None


@dataclass(frozen=True)
class AlertCondition:
    key: str
    details: AlertDetails
    paths: tuple[str, ...] = ()
    """The files that it concerns."""
    may_raise: bool = True
    """If false, the condition only keeps open an alert that was raised before."""


@dataclass(frozen=True)
class Alert:
    alert_id: str
    kind: str
    status: str
    details: AlertDetails = field(metadata=INLINE)
    raised_at_ms: int
    resolved_at_ms: int | None
    resolution: str | None
    acked: bool
    acked_by: str | None


@dataclass
class AlertChanges:
    raised: list[Alert] = field(default_factory=list)
    resolved: list[Alert] = field(default_factory=list)


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def open_keys(db: sqlite3.Connection, kind: str) -> dict[str, int]:
    return dict(db.execute("SELECT key, number FROM alerts WHERE kind = ? AND resolved_at IS NULL", (kind,)))


def reconcile(
    db: sqlite3.Connection, kind: str, conditions: Iterable[AlertCondition], changes: AlertChanges
) -> None:
    """Raise, update and resolve the alerts of a kind. `conditions` must be all that hold now."""
    still_open, now = open_keys(db, kind), now_ms()
    raised = []
    for key, condition in {condition.key: condition for condition in conditions}.items():
        body = json.dumps(asdict(condition.details))
        if key in still_open:
            db.execute("UPDATE alerts SET body = ? WHERE number = ?", (body, still_open.pop(key)))
        elif condition.may_raise:
            query = "INSERT INTO alerts (kind, key, body, raised_at) VALUES (?, ?, ?, ?)"
            raised.append(db.execute(query, (kind, key, body, now)).lastrowid or 0)
    gone = list(still_open.values())
    db.executemany("UPDATE alerts SET resolved_at = ? WHERE number = ?", [(now, each) for each in gone])
    changes.raised += _numbered(db, raised)
    changes.resolved += _numbered(db, gone)
    if gone:
        db.execute(
            "DELETE FROM alerts WHERE number IN (SELECT number FROM alerts WHERE resolved_at NOT NULL"
            " ORDER BY resolved_at DESC, number DESC LIMIT -1 OFFSET ?)",
            (_RESOLVED_KEPT,),
        )


def stored(db: sqlite3.Connection, *, include_acked: bool) -> list[Alert]:
    """List open alerts first, then errors before warnings, and then the newest first."""
    return _select(db, "? OR acked_at IS NULL", include_acked)


def acknowledge(db: sqlite3.Connection, alert_ids: Sequence[str], agent: str) -> int:
    """Acknowledge all or none, and return how many were not acknowledged before."""
    known = {f"alert_{number}": number for (number,) in db.execute("SELECT number FROM alerts")}
    if unknown := [each for each in alert_ids if each.strip() not in known]:
        raise NotFound(
            f"There is no alert {clip(', '.join(unknown), 200)}. Nothing was acknowledged.",
            "`alerts_list` shows the ids.",
        )
    return db.executemany(
        "UPDATE alerts SET acked_at = ?, acked_by = ? WHERE number = ? AND acked_at IS NULL",
        [(now_ms(), agent, known[each.strip()]) for each in alert_ids],
    ).rowcount


def _numbered(db: sqlite3.Connection, numbers: list[int]) -> list[Alert]:
    return _select(db, "number IN (SELECT value FROM json_each(?))", json.dumps(numbers))


def _select(db: sqlite3.Connection, condition: str, value: object) -> list[Alert]:
    rows = db.execute(f"SELECT {_COLUMNS} FROM alerts WHERE {condition} ORDER BY {_OPEN_FIRST}", (value,))
    return [
        Alert(
            alert_id=f"alert_{number}",
            kind=kind,
            status="resolved" if resolved_at else "open",
            details=AlertDetails(**json.loads(body) | (_CLEARED_WHEN_RESOLVED if resolved_at else {})),
            raised_at_ms=raised_at,
            resolved_at_ms=resolved_at,
            resolution=_RESOLUTIONS.get(kind) if resolved_at else None,
            acked=acked_at is not None,
            acked_by=acked_by,
        )
        for number, kind, body, raised_at, resolved_at, acked_at, acked_by in rows
    ]
