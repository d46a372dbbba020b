"""Missions on disk. A move is read, judged and recorded in one transaction, together with its receipt."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from m1nd_runtime.errors import InvalidInput, NotFound, close_names, did_you_mean
from m1nd_runtime.missions.model import (
    Artifact,
    Charter,
    Entry,
    Evidence,
    EvidenceClass,
    Handoff,
    Mission,
    MissionClaim,
    MissionClosure,
    MissionEvent,
)
from m1nd_runtime.redaction import redact_json, redact_name
from m1nd_runtime.wire import INLINE, clip, to_wire
from m1nd_runtime.workspace.state.compaction import compact
from m1nd_runtime.workspace.state.durable import DurableFile

MAX_ENTRIES = 2_000

_FORMAT_1 = """
CREATE TABLE missions (id TEXT PRIMARY KEY, charter TEXT NOT NULL, updated_ns INTEGER NOT NULL);
CREATE TABLE entries (
    mission_id TEXT NOT NULL REFERENCES missions,
    number INTEGER NOT NULL,
    kind TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (mission_id, number)
);
CREATE TABLE receipts (
    scope TEXT NOT NULL,
    operation_key TEXT NOT NULL,
    request_digest TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (scope, operation_key)
);
"""


@dataclass(frozen=True)
class Submission:
    """What makes a move safe to repeat, and safe beside other agents' moves."""

    agent_id: str | None
    request: Mapping[str, object]
    operation_key: str | None = None
    expected_revision: int | None = None


@dataclass(frozen=True)
class Receipt:
    body: object = field(metadata=INLINE)
    replayed: bool | None = None


# These names are a part of the stored format.
_KINDS = {MissionEvent: "event", MissionClaim: "claim", Handoff: "handoff", MissionClosure: "closure"}
# Where a mission's texts are: the table, the column, and the test for its rows.
_TEXTS = (
    ("missions", "charter", "id = :id"),
    ("entries", "body", "mission_id = :id"),
    ("receipts", "body", "instr(scope, :id || ':') = 1"),
)


_AGENT_FIELDS = frozenset({"agent_id", "recipient", "recipient_agent_id"})
_MATCHED_FIELDS = frozenset(
    """id mission_id parent_id parent_mission_id repo leads artifacts hashed_files event_digest light_memory
    graph_state context_guard""".split()
)


class MissionStore:
    def __init__(self, folder: Path) -> None:
        self._file = DurableFile(folder / "missions.db", "The mission store", [_FORMAT_1])

    def erase(self, mission_ids: Collection[str], scrub: Callable[[str], str]) -> None:
        """Take a purged memory's text out. A mission keeps its course and its evidence."""
        if not (mission_ids and self._file.exists()):
            return
        with self._file.write() as db:
            for table, column, test in _TEXTS:
                for mission_id in mission_ids:
                    query = f"SELECT rowid, {column} FROM {table} WHERE {test}"
                    for row, body in db.execute(query, {"id": mission_id}).fetchall():
                        left = json.dumps(_scrubbed(json.loads(body), scrub))
                        db.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (left, row))
        compact(self._file.path)

    def close(self) -> None:
        self._file.close()

    def start(self, submission: Submission, make: Callable[[int], tuple[Charter, object]]) -> Receipt:
        """`make` takes the time in milliseconds, which is later than that of any other mission here."""
        with self._file.write() as db:

            def begin() -> object:
                (last,) = db.execute("SELECT coalesce(max(updated_ns), 0) FROM missions").fetchone()
                now = max(time.time_ns(), last + 1_000_000)
                charter, reply = make(now // 1_000_000)
                if charter.parent_id:
                    _load(db, charter.parent_id)
                db.execute(
                    "INSERT INTO missions VALUES (?, ?, ?)", (charter.id, json.dumps(asdict(charter)), now)
                )
                return reply

            return _once(db, f"start:{submission.agent_id or ''}", submission, begin)

    def move(self, mission_id: str, submission: Submission, make: Callable[[Mission], object]) -> Receipt:
        """`make` adds entries to the mission and returns the reply. If it raises, nothing is recorded."""
        if not self._file.exists():
            raise _no_mission(mission_id, [])
        with self._file.write() as db:
            mission = _admitted(_load(db, mission_id), submission.agent_id)

            def record() -> object:
                _check_open(mission)
                _check_view(mission, submission)
                known = len(mission.entries)
                reply = make(mission)
                for number, entry in enumerate(mission.entries[known:], known + 1):
                    if (
                        number > MAX_ENTRIES
                        and isinstance(entry, MissionEvent | MissionClaim)
                        and not _is_first_sweep(mission, entry)
                    ):
                        raise InvalidInput(
                            f"{mission_id} holds {MAX_ENTRIES} entries, which is the limit.",
                            "Close it, and start another with it as parent_mission_id.",
                        )
                    row = (mission_id, number, _KINDS[type(entry)], json.dumps(asdict(entry)))
                    db.execute("INSERT INTO entries VALUES (?, ?, ?, ?)", row)
                db.execute(
                    "UPDATE missions SET updated_ns = max(updated_ns, ?) WHERE id = ?",
                    (time.time_ns(), mission_id),
                )
                return reply

            return _once(db, f"{mission_id}:{submission.agent_id or ''}", submission, record)

    def view(self, mission_id: str, submission: Submission) -> Mission:
        mission = _admitted(self.get(mission_id), submission.agent_id)
        _check_view(mission, submission)
        return mission

    def get(self, mission_id: str) -> Mission:
        if not self._file.exists():
            raise _no_mission(mission_id, [])
        with self._file.read() as db:
            return _load(db, mission_id)

    def recent(self, limit: int) -> tuple[list[Mission], int]:
        """Give the missions that changed last, and how many there are in all."""
        if not self._file.exists():
            return [], 0
        with self._file.read() as db:
            ids = [row[0] for row in db.execute("SELECT id FROM missions ORDER BY updated_ns DESC")]
            return [_load(db, each) for each in ids[:limit]], len(ids)

    def latest(self, *, prefer_open: bool) -> Mission | None:
        if not self._file.exists():
            return None
        is_closed = "EXISTS (SELECT 1 FROM entries WHERE mission_id = id AND kind = 'closure')"
        with self._file.read() as db:
            query = f"SELECT id FROM missions ORDER BY ? AND {is_closed}, updated_ns DESC LIMIT 1"
            row = db.execute(query, (prefer_open,)).fetchone()
            return _load(db, row[0]) if row else None


def _once(db: sqlite3.Connection, scope: str, submission: Submission, work: Callable[[], object]) -> Receipt:
    key = submission.operation_key
    if not key:
        return Receipt(work())
    digest = hashlib.sha256(json.dumps(submission.request, sort_keys=True).encode()).hexdigest()
    query = "SELECT request_digest, body FROM receipts WHERE scope = ? AND operation_key IN (?, ?)"
    if earlier := db.execute(query, (scope, key, redact_name(key))).fetchone():
        if earlier[0] != digest:
            raise InvalidInput(
                f"The operation_key {clip(key, 60)!r} was used for another request. Nothing was recorded.",
                "Repeat that request exactly, or give this one a new key.",
            )
        return Receipt(_masked(json.loads(earlier[1])), replayed=True)
    reply = to_wire(work())
    db.execute(
        "INSERT INTO receipts VALUES (?, ?, ?, ?)", (scope, redact_name(key), digest, json.dumps(reply))
    )
    return Receipt(reply)


def _is_first_sweep(mission: Mission, entry: Entry) -> bool:
    """A full mission still takes its first sweep, because a bug hunt could not close without it."""
    return entry is next(
        (each for each in mission.events if each.evidence.evidence_class is EvidenceClass.SWEEP), None
    )


def _admitted(mission: Mission, agent_id: str | None) -> Mission:
    if not mission.admits(agent_id):
        raise InvalidInput(
            f"{mission.charter.id} belongs to the agent {mission.charter.agent_id!r}, and "
            + (f"was not handed to {agent_id!r}." if agent_id else "this call gave no agent_id."),
            "Pass your own agent_id. Another agent needs a mission_handoff that names it as recipient.",
        )
    return mission


def _check_open(mission: Mission) -> None:
    if mission.closure:
        raise InvalidInput(
            f"{mission.charter.id} is closed ({mission.closure.outcome}), so it takes no more.",
            "Start another with it as parent_mission_id.",
        )


def _check_view(mission: Mission, submission: Submission) -> None:
    if submission.expected_revision not in (None, mission.revision):
        raise InvalidInput(
            f"This move was made on an outdated view: revision {submission.expected_revision}, while the"
            f" mission is at {mission.revision}. Nothing was recorded.",
            "Call mission_next without expected_revision to see where it stands, and decide again.",
        )


def _no_mission(mission_id: str, known: list[str]) -> NotFound:
    return NotFound(
        f"This project has no mission {clip(mission_id, 80)!r}.",
        did_you_mean(close_names(mission_id, known) or known[:3], "mission_start begins one."),
    )


def _load(db: sqlite3.Connection, mission_id: str) -> Mission:
    row = db.execute("SELECT charter FROM missions WHERE id = ?", (mission_id,)).fetchone()
    if row is None:
        recent = db.execute("SELECT id FROM missions ORDER BY updated_ns DESC LIMIT 200")
        raise _no_mission(mission_id, [name for (name,) in recent])
    rows = db.execute("SELECT kind, body FROM entries WHERE mission_id = ? ORDER BY number", (mission_id,))
    entries = [_entry(kind, _masked(json.loads(body))) for kind, body in rows]
    return Mission(Charter(**_masked(json.loads(row[0]))), entries)


def _masked(stored: dict[str, Any]) -> dict[str, Any]:
    """An earlier release stored what it was given. Ids, paths and hashes must still match, so they stay."""
    clean = {}
    for name, value in stored.items():
        if name in _AGENT_FIELDS:
            clean[name] = value and redact_name(value)
        elif name in _MATCHED_FIELDS:
            clean[name] = value
        elif name == "evidence":
            clean[name] = _masked(value)
        else:
            clean[name] = redact_json(value)
    return clean


def _entry(kind: str, stored: dict[str, Any]) -> Entry:
    if kind == "event":
        found = stored["evidence"]
        evidence = Evidence(EvidenceClass(found["evidence_class"]), _artifacts(found), found["problem"])
        stored["evidence"] = evidence
        return MissionEvent(**stored)
    if kind == "claim":
        stored.update(refs=tuple(stored["refs"]), artifacts=_artifacts(stored))
        return MissionClaim(**stored)
    return Handoff(**stored) if kind == "handoff" else MissionClosure(**stored)


def _artifacts(stored: dict[str, Any]) -> tuple[Artifact, ...]:
    return tuple(Artifact(**each) for each in stored["artifacts"])


def _scrubbed(value: object, scrub: Callable[[str], str]) -> object:
    if isinstance(value, dict):
        return {name: _scrubbed(each, scrub) for name, each in value.items()}
    if isinstance(value, list):
        return [_scrubbed(each, scrub) for each in value]
    return scrub(value) if isinstance(value, str) else value
