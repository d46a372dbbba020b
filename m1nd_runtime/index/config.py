"""The project's mapping of extensions, as the workspace has it now and as the index last saw it."""

import json
import sqlite3
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from m1nd_runtime.index.storage.database import read_meta, write_meta
from m1nd_runtime.languages.catalog import CONFIG_FILE
from m1nd_runtime.limits import MAX_FILE_BYTES
from m1nd_runtime.workspace.listing import Listing
from m1nd_runtime.workspace.text import decode, read_bytes


def current_endings(root: Path, listing: Listing) -> Mapping[str, str]:
    """Read the config only if it is listed, since a change to an unlisted file would go unseen."""
    if CONFIG_FILE in listing.files:
        from m1nd_runtime.languages.mapping import read_mapping

        with suppress(OSError):
            if text := decode(read_bytes(root / CONFIG_FILE, MAX_FILE_BYTES)):
                return read_mapping(text.content).endings
    return {}


def indexed_endings(db: sqlite3.Connection) -> Mapping[str, str]:
    endings: dict[str, str] = json.loads(str(read_meta(db).get("endings", "{}")))
    return endings


def record_endings(db: sqlite3.Connection, endings: Mapping[str, str]) -> None:
    write_meta(db, endings=json.dumps(dict(endings)))
