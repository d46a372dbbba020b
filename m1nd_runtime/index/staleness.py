"""Comparing a sweep with what the index holds. This runs on every call, so it imports no parser."""

import json
import sqlite3
from collections.abc import Collection
from typing import NamedTuple

from m1nd_runtime.workspace.listing import Listing

_AMONG = "WHERE path IN (SELECT value FROM json_each(?))"


class StoredFile(NamedTuple):
    id: int
    stamp: str | None
    forced: bool
    digest: str | None
    skipped: str | None
    role: str
    language: str | None


def stored_files(db: sqlite3.Connection, paths: Collection[str]) -> dict[str, StoredFile]:
    query = f"SELECT path, id, stamp, forced, digest, skipped, role, language FROM files {_AMONG}"
    return {row[0]: StoredFile._make(row[1:]) for row in db.execute(query, (json.dumps(list(paths)),))}


def suspects_in(db: sqlite3.Connection, listing: Listing, among: Collection[str] | None = None) -> set[str]:
    """The files that are new, gone, or perhaps edited. `among` holds all that can be, if that is known."""
    # A missing stamp becomes '', which equals no listed stamp, so that file is always read again.
    query = "SELECT path, coalesce(stamp, ''), forced FROM files"
    if among is None:
        rows, listed = db.execute(query), listing.files
    else:
        rows = db.execute(f"{query} {_AMONG}", (json.dumps(list(among)),))
        listed = {path: listing.files[path] for path in among if path in listing.files}
    stored: dict[str, tuple[str | None, bool]] = {row[0]: row[1:] for row in rows}
    return {path for path, _ in stored.items() ^ listed.items()}
