"""The index's SQLite file: its schema, and telling whether it can be believed."""

import shutil
import sqlite3
from contextlib import suppress
from pathlib import Path

from m1nd_runtime.index.fingerprint import code_fingerprint
from m1nd_runtime.workspace.state.mounts import leave_write_ahead_log

_BUSY_SECONDS = 30

SCHEMA = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,
    stamp TEXT,
    forced INTEGER NOT NULL,
    digest TEXT,
    skipped TEXT,
    role TEXT NOT NULL,
    language TEXT,
    lines INTEGER NOT NULL,
    length INTEGER NOT NULL,
    problem TEXT,
    is_plain_text INTEGER NOT NULL,
    guessed_encoding TEXT,
    generation INTEGER NOT NULL,
    folder TEXT NOT NULL,
    name TEXT NOT NULL
);
CREATE INDEX files_by_generation ON files (generation);
CREATE INDEX files_by_folder ON files (folder);
CREATE INDEX files_by_name ON files (name);
CREATE INDEX files_skipped ON files (path) WHERE skipped NOT NULL;
CREATE INDEX files_with_problems ON files (path) WHERE problem NOT NULL;
CREATE INDEX files_with_guesses ON files (path) WHERE guessed_encoding NOT NULL;
CREATE TABLE contents (file_id INTEGER PRIMARY KEY, bindings BLOB, uses BLOB, passages BLOB, tokens BLOB);
CREATE TABLE nodes (
    id INTEGER PRIMARY KEY,
    file_id INTEGER NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    qualified TEXT NOT NULL,
    line_start INTEGER NOT NULL,
    line_end INTEGER NOT NULL,
    signature TEXT NOT NULL,
    summary TEXT NOT NULL
);
CREATE INDEX nodes_by_file ON nodes (file_id);
CREATE TABLE edges (
    source INTEGER NOT NULL,
    target INTEGER NOT NULL,
    relation TEXT NOT NULL,
    line INTEGER NOT NULL,
    resolution TEXT NOT NULL,
    PRIMARY KEY (source, target, relation, line)
) WITHOUT ROWID;
-- Uses that could not be resolved: neither guessed into an edge nor dropped.
CREATE TABLE possible_uses (
    file_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    lines TEXT NOT NULL,
    PRIMARY KEY (file_id, name)
) WITHOUT ROWID;
-- The names that files publish in namespaces, or add to types.
CREATE TABLE declarations (
    name TEXT NOT NULL,
    place TEXT NOT NULL,
    file_id INTEGER NOT NULL,
    PRIMARY KEY (name, place, file_id)
) WITHOUT ROWID;
CREATE INDEX declarations_by_file ON declarations (file_id);
CREATE VIRTUAL TABLE words USING fts5(
    tokens, content = '', detail = none, columnsize = 0, tokenize = "ascii tokenchars ':'"
);
CREATE VIRTUAL TABLE word_places USING fts5vocab(words, instance);
-- For each file, the keys of what resolving it looked up elsewhere.
CREATE VIRTUAL TABLE lookups USING fts5(keys, detail = none, columnsize = 0, tokenize = ascii);
CREATE TABLE ranks (node_id INTEGER PRIMARY KEY, pagerank REAL NOT NULL);
"""


SOURCE_LINKS = (
    "SELECT e.source, e.target FROM files f CROSS JOIN nodes n CROSS JOIN edges e WHERE +f.role = 'source'"
    " AND n.file_id = f.id AND e.source = n.id AND e.relation != 'contains' AND e.target != e.source"
)
"""This selects the edges that leave source files, which are all that PageRank depends on."""

_READERS_INDEXES = {"nodes": "name", "edges": "target", "possible_uses": "name"}


class IndexFile:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "index.db"
        self._seal = folder / "seal"

    def connect(self) -> sqlite3.Connection:
        leave_write_ahead_log(self.path, _BUSY_SECONDS)
        db = sqlite3.connect(self.path, timeout=_BUSY_SECONDS, isolation_level=None)
        try:
            db.executescript(
                "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32000; PRAGMA temp_store = MEMORY"
            )
        except sqlite3.Error:
            db.close()
            raise
        return db

    def is_sealed(self) -> bool:
        """Return whether the file is as m1nd last left it.

        Checking every page would cost more than a query.
        """
        try:
            return self._seal.read_text(errors="replace") == self._mark()
        except OSError:
            return False

    def was_built(self) -> bool:
        return self._seal.exists()

    def sealed_at(self) -> float:
        with suppress(OSError):
            return self._seal.stat().st_mtime
        return 0.0

    def seal(self, db: sqlite3.Connection) -> None:
        # Readers are not waited for. Pages that they hold back are written later, which causes one full
        # check.
        db.executescript("PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)")
        db.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")
        self._seal.write_text(self._mark())

    def copy_from(self, other: "IndexFile") -> None:
        """Copy another index as plain bytes, since SQLite cannot open a file where it may not write.

        A copy of a file that changed meanwhile is never sealed.
        """
        self.discard(keep_as_damaged=False)
        before, is_trusted = other._mark(), other.is_sealed()
        for ending in ("", "-wal", "-journal"):
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{other.path}{ending}", f"{self.path}{ending}")
        if other._mark() == before:
            # A seal that does not match makes the next reader check the whole copy.
            self._seal.write_text(self._mark() if is_trusted else "")

    def discard(self, *, keep_as_damaged: bool) -> None:
        with suppress(FileNotFoundError):
            if keep_as_damaged:
                self.path.replace(self.path.with_suffix(".damaged"))
        for file in (self._seal, *(Path(f"{self.path}{each}") for each in ("", "-wal", "-shm", "-journal"))):
            file.unlink(missing_ok=True)

    def _mark(self) -> str:
        status = self.path.stat()
        return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def read_meta(db: sqlite3.Connection) -> dict[str, str | int]:
    """Return the index's metadata, which is empty until a first index has been committed."""
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'meta'").fetchone():
        return {}
    return dict(db.execute("SELECT key, value FROM meta").fetchall())


def write_meta(db: sqlite3.Connection, **values: str | int) -> None:
    db.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", values.items())


def renew(db: sqlite3.Connection, mark: str) -> None:
    """Give a mark a new random value, which invalidates whatever was cached under the old one."""
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, hex(randomblob(8)))", (mark,))


def read_blob(db: sqlite3.Connection, file_id: int, column: str) -> bytes:
    row = db.execute(f"SELECT {column} FROM contents WHERE file_id = ?", (file_id,)).fetchone()
    return bytes(row[0]) if row else b""


def create_schema(db: sqlite3.Connection) -> None:
    # The statements run one at a time, because `executescript` would commit the open transaction.
    for statement in SCHEMA.split(";\n"):
        db.execute(statement)
    db.execute("INSERT INTO words (words, rank) VALUES ('hashsize', 16000000)")
    write_meta(db, fingerprint=code_fingerprint(), layout="", generation=0, node_count=0, edge_count=0)


def create_readers_indexes(db: sqlite3.Connection) -> None:
    """Call this after the first rows are in, since sorting them once is quicker than keeping them sorted."""
    for table, column in _READERS_INDEXES.items():
        db.execute(f"CREATE INDEX IF NOT EXISTS {table}_by_{column} ON {table} ({column})")


def check_integrity(db: sqlite3.Connection) -> None:
    (finding,) = db.execute("PRAGMA integrity_check(1)").fetchone()
    if finding != "ok":
        raise sqlite3.DatabaseError("its integrity check failed")
    for table in ("words", "lookups"):
        db.execute(f"INSERT INTO {table} ({table}) VALUES ('integrity-check')")


def is_damage(error: sqlite3.Error) -> bool:
    """Busy, full and read-only are not damage, and must never cost an index."""
    code = getattr(error, "sqlite_errorcode", None)
    if code is None:
        return not isinstance(error, sqlite3.ProgrammingError | sqlite3.InterfaceError)
    # SQLITE_ERROR is how a lost table shows, SQLITE_CONSTRAINT how a stray row does.
    damage = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)
    # A short read means that the write-ahead log was cut off.
    return code & 0xFF in damage or code == sqlite3.SQLITE_IOERR_SHORT_READ
