"""The SQLite memory store's format, and its filters as SQL."""

from m1nd_runtime.memory.storage.store import Filter

_FIRST = """
-- Every version of every memory, as `record.to_plain` gives it.
CREATE TABLE versions (
    row INTEGER PRIMARY KEY,
    id TEXT NOT NULL,
    version INTEGER NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (id, version)
);
-- What the current version is found by.
CREATE TABLE memories (
    row INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    current INTEGER NOT NULL,
    state TEXT NOT NULL,
    namespace TEXT NOT NULL,
    workspace TEXT NOT NULL,
    kind TEXT NOT NULL,
    source TEXT NOT NULL,
    author TEXT NOT NULL,
    note TEXT,
    key TEXT,
    tags TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    terms TEXT NOT NULL,
    embedded_by TEXT NOT NULL DEFAULT '',
    accesses INTEGER NOT NULL DEFAULT 0,
    accessed_at INTEGER NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX memories_by_key ON memories (key) WHERE key NOT NULL;
CREATE INDEX memories_by_note ON memories (note) WHERE note NOT NULL;
CREATE INDEX memories_by_text ON memories (fingerprint);
CREATE INDEX memories_by_time ON memories (created_at);
CREATE INDEX memories_by_kind ON memories (kind, created_at);
CREATE INDEX memories_in_order ON memories (namespace, created_at);
CREATE INDEX memories_by_model ON memories (embedded_by) WHERE state = 'active';
-- These two hold active memories only.
CREATE VIRTUAL TABLE words USING fts5(terms, content = '', tokenize = "ascii tokenchars ':+#'");
CREATE TABLE citations (id TEXT, path TEXT, name TEXT, PRIMARY KEY (id, path, name)) WITHOUT ROWID;
CREATE VIRTUAL TABLE vocabulary USING fts5vocab(words, row);
CREATE INDEX citations_by_path ON citations (path);
CREATE INDEX citations_by_name ON citations (name);
CREATE TABLE links (
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    type TEXT NOT NULL,
    weight REAL NOT NULL,
    origin TEXT NOT NULL,
    note TEXT NOT NULL,
    PRIMARY KEY (source, target, type)
) WITHOUT ROWID;
CREATE INDEX links_by_target ON links (target);
-- Rows are never reused, so a process need only load those after the last that it saw.
CREATE TABLE vectors (
    row INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    model TEXT NOT NULL,
    vector BLOB NOT NULL  -- little-endian float32
);
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
"""

MIGRATIONS = (_FIRST,)
"""A change to `words.index_terms` needs a migration too, which fills `terms` and `words` again."""


def condition(wanted: Filter) -> tuple[str, list[str | int]]:
    """Give a test of the row `m` of `memories`, and its values."""
    tests = {
        "m.state = ?": wanted.state,
        "m.namespace = ?": wanted.namespace,
        "m.workspace = ?": wanted.workspace,
        "m.source = ?": wanted.source,
        "m.author = ?": wanted.author,
        "m.note = ?": wanted.note,
        "m.created_at >= ?": wanted.since,
        "m.created_at < ?": wanted.until,
    }
    sql = [test for test, value in tests.items() if value is not None]
    values = [value for value in tests.values() if value is not None]
    if wanted.kinds:
        sql.append(f"m.kind IN ({', '.join('?' * len(wanted.kinds))})")
    sql += ["? IN (SELECT value FROM json_each(m.tags))"] * len(wanted.tags)
    if wanted.anchored:
        sql.append("m.id IN (SELECT id FROM citations)")
    return " AND ".join(sql) or "1", [*values, *wanted.kinds, *wanted.tags]
