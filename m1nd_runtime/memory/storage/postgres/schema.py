"""The PostgreSQL store's format, and its filters as SQL."""

from m1nd_runtime.memory.storage.store import Filter

EXTENSIONS = ("vector", "pg_trgm")
LEAST_PGVECTOR = (0, 8)
"""This is the first version whose index scan goes on until a filter is satisfied."""

INDEXED_WIDTHS = (384, 768, 1024, 1536, 3072, 4000)
"""An HNSW index has one width. Zeros change no cosine, so a vector is padded to the next of these, and a
new model needs neither a new index nor the right to make one."""

_FIRST = """
CREATE TABLE format (version integer NOT NULL);
INSERT INTO format VALUES (0);
-- One row for each team namespace. Every other table is divided by it.
CREATE TABLE spaces (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    memories bigint NOT NULL DEFAULT 0,
    active bigint NOT NULL DEFAULT 0,
    length bigint NOT NULL DEFAULT 0  -- of the active ones together, in terms
);
-- Every version of every memory, as `record.to_plain` gives it. Not jsonb, which cannot hold a NUL.
CREATE TABLE versions (
    seq bigint GENERATED ALWAYS AS IDENTITY,
    space integer NOT NULL,
    id text COLLATE "C" NOT NULL,
    version integer NOT NULL,
    body text NOT NULL,
    PRIMARY KEY (space, id, version)
);
CREATE INDEX versions_in_order ON versions (space, seq);
-- What the current version is found by. Only an active one has words, paths and names.
CREATE TABLE memories (
    seq bigint GENERATED ALWAYS AS IDENTITY,
    space integer NOT NULL,
    id text COLLATE "C" NOT NULL,
    version integer NOT NULL,
    state text NOT NULL,
    namespace text COLLATE "C" NOT NULL,
    workspace text NOT NULL,
    kind text NOT NULL,
    source text NOT NULL,
    author text NOT NULL,
    note text,
    key text,
    tags text[] NOT NULL,
    fingerprint text NOT NULL,
    wording text NOT NULL,  -- a digest
    created_at bigint NOT NULL,
    length integer NOT NULL,
    terms text NOT NULL,
    words tsvector,  -- each term after its space's id, so that a search reads no other project's
    paths text[],
    names text[],
    embedded_by text COLLATE "C" NOT NULL DEFAULT '',
    accesses bigint NOT NULL DEFAULT 0,
    accessed_at bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (space, id)
) WITH (fillfactor = 90);
CREATE UNIQUE INDEX memories_by_key ON memories (space, key) WHERE key IS NOT NULL;
CREATE INDEX memories_by_note ON memories USING hash (note) WHERE note IS NOT NULL;
CREATE INDEX memories_by_text ON memories (space, fingerprint);
CREATE INDEX memories_by_time ON memories (space, created_at, seq);
CREATE INDEX memories_by_kind ON memories (space, kind, created_at);
CREATE INDEX memories_in_order ON memories (space, namespace, created_at, seq);
CREATE INDEX memories_by_model ON memories (space, embedded_by) WHERE state = 'active';
CREATE INDEX memories_by_word ON memories USING gin (words) WITH (fastupdate = off);
CREATE INDEX memories_anchored ON memories (space) WHERE paths IS NOT NULL;
CREATE INDEX memories_by_path ON memories USING gin (paths) WHERE paths IS NOT NULL;
CREATE INDEX memories_by_name ON memories USING gin (names) WHERE names IS NOT NULL;
-- How many active memories hold each term. PostgreSQL's own ranking knows nothing of rarity.
CREATE TABLE vocabulary (
    space integer NOT NULL,
    term text COLLATE "C" NOT NULL,
    memories integer NOT NULL,
    PRIMARY KEY (space, term)
) WITH (fillfactor = 80);
CREATE INDEX vocabulary_by_trigram ON vocabulary USING gin (term gin_trgm_ops) WITH (fastupdate = off);
CREATE TABLE links (
    space integer NOT NULL,
    source text COLLATE "C" NOT NULL,
    target text COLLATE "C" NOT NULL,
    type text COLLATE "C" NOT NULL,
    weight double precision NOT NULL,
    origin text NOT NULL,
    note text NOT NULL,
    PRIMARY KEY (space, source, target, type)
);
CREATE INDEX links_by_target ON links (space, target);
CREATE TABLE vectors (
    space integer NOT NULL,
    id text COLLATE "C" NOT NULL,
    model text NOT NULL,
    dimensions integer NOT NULL,
    width integer NOT NULL,  -- with the padding
    embedding vector NOT NULL,
    PRIMARY KEY (space, id)
);
CREATE TABLE settings (
    space integer NOT NULL,
    site text NOT NULL,  -- the machine whose own it is, or empty
    digest text NOT NULL,  -- of the name, which may be too long for an index
    name text COLLATE "C" NOT NULL,
    value text NOT NULL,
    PRIMARY KEY (space, site, digest)
);
CREATE INDEX settings_by_name ON settings (space, left(name, 100));
""" + "".join(
    f"CREATE INDEX vectors_by_meaning_{width} ON vectors"
    f" USING hnsw ((embedding::halfvec({width})) halfvec_ip_ops) WHERE width = {width};\n"
    for width in INDEXED_WIDTHS
)

MIGRATIONS: tuple[str, ...] = (_FIRST,)
"""A released migration is never edited. A change to `words.index_terms` needs another."""

SPACE = "current_setting('m1nd.space')::integer"
"""The id of the transaction's team namespace, or 0 while that has nothing in it."""


def condition(wanted: Filter) -> tuple[str, list[object]]:
    """Give a test of the row `m` of `memories`, and its values."""
    tests = {
        "m.state = %s": wanted.state,
        "m.namespace = %s": wanted.namespace,
        "m.workspace = %s": wanted.workspace,
        "m.source = %s": wanted.source,
        "m.author = %s": wanted.author,
        "m.note = %s": wanted.note,
        "m.created_at >= %s": wanted.since,
        "m.created_at < %s": wanted.until,
        "m.kind = ANY(%s)": list(wanted.kinds) or None,
        "m.tags @> %s": list(wanted.tags) or None,
    }
    given = {test: value for test, value in tests.items() if value is not None}
    anchored = ["m.paths IS NOT NULL"] if wanted.anchored else []
    return " AND ".join([f"m.space = {SPACE}", *given, *anchored]), list(given.values())
