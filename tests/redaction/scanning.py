"""Looking for values in every file of a folder, however m1nd packs them."""

import base64
import sqlite3
import zlib
from contextlib import closing, suppress

import zstandard


def holders(folder, values):
    """Case is ignored and a beginning is enough, since ids and search terms keep no more."""
    wanted = [value[:10].lower().encode() for value in values]
    files = [file for file in folder.rglob("*") if file.is_file()]
    contents = {file: b"\n".join(_forms(file)).lower() for file in files}
    return [(file.name, each) for file, content in contents.items() for each in wanted if each in content]


def _forms(file):
    pieces = [file.read_bytes()] if file.exists() else []
    if file.suffix == ".db":
        with closing(sqlite3.connect(file)) as db:
            for (table,) in db.execute(
                "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage"
            ).fetchall():
                pieces += (cell for row in db.execute(f"SELECT * FROM {table}") for cell in row)
    for piece in pieces:
        for unpack in (bytes, zlib.decompress, zstandard.decompress, base64.b64decode):
            with suppress(zlib.error, zstandard.ZstdError, ValueError):
                yield unpack(piece) if isinstance(piece, bytes) else str(piece).encode()
