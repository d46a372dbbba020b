"""The files as the last tick saw them. The index keeps no text, and git has only what was committed."""

import json
import sqlite3
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field

from m1nd_runtime.index.snapshot import Snapshot
from m1nd_runtime.languages.catalog import languages
from m1nd_runtime.limits import MAX_FILE_BYTES
from m1nd_runtime.workspace.text import decode_masked, read_bytes

OldTexts = dict[str, str | None]
"""The text that each file had, or None if it did not exist."""


@dataclass
class BaselineChange:
    changed: list[str] = field(default_factory=list)
    old_texts: OldTexts = field(default_factory=dict)
    """Only the changed files that can affect how a name resolves are here."""


def advance(db: sqlite3.Connection, snapshot: Snapshot, digests: Mapping[str, str]) -> BaselineChange:
    """Make the snapshot's files the baseline, and say how they were before."""
    before = dict(db.execute("SELECT path, digest FROM baseline"))
    change = BaselineChange()
    for path in sorted({*before, *snapshot.files_by_path}):
        file, digest = snapshot.files_by_path.get(path), digests.get(path, "")
        # A file that is set aside, for its size for instance, still defines what it did.
        if (file and before.get(path) == digest) or path in snapshot.skipped:
            continue
        row = db.execute("SELECT text FROM baseline WHERE path = ?", (path,)).fetchone()
        if file is None:
            db.execute("DELETE FROM baseline WHERE path = ?", (path,))
        else:
            text = None
            if file.language in languages() or snapshot.bindings(file.id):
                text = _indexed_text(snapshot, path)
                if text is None:
                    continue  # It has changed again since the snapshot, so another tick is due.
            db.execute("INSERT OR REPLACE INTO baseline VALUES (?, ?, ?)", (path, digest, text))
        change.changed.append(path)
        if row is None:
            change.old_texts[path] = None
        elif row[0] is not None or file is None:
            change.old_texts[path] = zlib.decompress(row[0]).decode() if row[0] else ""
    return change


def clear(db: sqlite3.Connection) -> None:
    db.execute("DELETE FROM baseline")


def breaking_edits(db: sqlite3.Connection) -> list[OldTexts]:
    """Return the old texts of each edit that still leaves a use dangling, oldest first."""
    rows = db.execute("SELECT former FROM losses ORDER BY number")
    return [json.loads(zlib.decompress(old_texts)) for (old_texts,) in rows]


def save_breaking_edits(db: sqlite3.Connection, kept: list[OldTexts]) -> None:
    db.execute("DELETE FROM losses")
    rows = [(zlib.compress(json.dumps(old_texts).encode(), 1),) for old_texts in kept]
    db.executemany("INSERT INTO losses (former) VALUES (?)", rows)


def _indexed_text(snapshot: Snapshot, path: str) -> bytes | None:
    try:
        data = read_bytes(snapshot.workspace.root / path, MAX_FILE_BYTES)
    except OSError:
        return None
    text = decode_masked(path, data) if snapshot.has_read(path, data) else None
    return zlib.compress(text.content.encode(errors="replace"), 1) if text else None
