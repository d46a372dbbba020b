"""Making the schema where there is none, and upgrading it when asked."""

import math

import psycopg

from m1nd_runtime.errors import StateError
from m1nd_runtime.memory.storage.postgres import schema
from m1nd_runtime.memory.storage.postgres.connection import DatabaseConnection

LOCKS = 0x6D316E64
"""The first half of m1nd's advisory locks. The second is 0 for the schema, or else a namespace's hash."""

# A plain query, since the session's cache of names may not yet know what another has just made.
_INSPECT = """
SELECT (SELECT array_agg(c.relname::text) FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE n.nspname = 'm1nd' AND c.relkind = 'r'),
       (SELECT string_agg(DISTINCT extnamespace::regnamespace::text, ', ') FROM pg_extension
        WHERE extname IN ('vector', 'pg_trgm'))"""


def prepare(db: DatabaseConnection, title: str) -> None:
    """An existing schema is left as it is, so that one person's newer m1nd cannot lock out the rest."""
    if "format" not in _inspect(db):
        upgrade(db, title, only_if_absent=True)


def upgrade(db: DatabaseConnection, title: str, *, only_if_absent: bool = False) -> int:
    """Give the format that the database had before.

    It is one transaction, and processes that start together take turns.
    """
    db.timeout_seconds = 120 if only_if_absent else math.inf
    db.rows("BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(%s, 0)", LOCKS)
    tables = _inspect(db)
    if tables and "format" not in tables:
        raise StateError(
            f"{title} has a schema m1nd with another program's tables; it was left as it is.",
            "Use another database.",
        )
    if not tables:
        _install(db, title)
        _inspect(db)
    version = int(db.rows("SELECT version FROM m1nd.format")[0][0]) if tables else 0
    if version < len(schema.MIGRATIONS) and not (tables and only_if_absent):
        # Every transaction reads this table first, so this waits for those under way and holds off the rest.
        db.rows(f"SET LOCAL search_path = {db.search_path}" + ("; LOCK TABLE format" if tables else ""))
        for migration in schema.MIGRATIONS[version:]:
            db.rows(migration)
        db.rows("UPDATE format SET version = %s", len(schema.MIGRATIONS))
    db.rows("COMMIT")
    return version


def check_format(version: int, title: str) -> None:
    ours = len(schema.MIGRATIONS)
    if version > ours:
        raise StateError(
            f"{title} has format {version}, from a newer m1nd; this one reads {ours}. It was left as it is.",
            "Upgrade m1nd.",
        )
    if version < ours:
        raise StateError(
            f"{title} has format {version}, and this m1nd needs {ours}. It was left as it is.",
            "Once the whole team has this release, run `m1nd memory migrate --schema`.",
        )


def _inspect(db: DatabaseConnection) -> list[str]:
    ((tables, extensions),) = db.rows(_INSPECT)
    db.search_path = ", ".join(filter(None, ("m1nd", extensions)))
    return list(tables or ())


def _install(db: DatabaseConnection, title: str) -> None:
    ((encoding,),) = db.rows("SHOW server_encoding")
    if encoding != "UTF8":
        raise StateError(
            f"{title} is encoded as {encoding}, which cannot hold every memory.",
            "Make one with `createdb --encoding UTF8 --template template0`.",
        )
    for name in schema.EXTENSIONS:
        try:
            db.rows(f"CREATE EXTENSION IF NOT EXISTS {name}")
        except psycopg.errors.InsufficientPrivilege:
            raise StateError(
                f"{title} lacks the extension {name}, and this role may not add it.",
                "Have a superuser run `CREATE EXTENSION vector; CREATE EXTENSION pg_trgm;` in that database.",
            ) from None
        except (psycopg.errors.FeatureNotSupported, psycopg.errors.UndefinedFile):
            raise StateError(
                f"{title} is on a server without the extension {name}.",
                "Install pgvector and PostgreSQL's contrib modules there.",
            ) from None
    ((version,),) = db.rows("SELECT extversion FROM pg_extension WHERE extname = 'vector'")
    if tuple(map(int, version.split(".")[:2])) < schema.LEAST_PGVECTOR:
        raise StateError(
            f"{title} has pgvector {version}, and m1nd needs 0.8 or later.",
            "Install a newer one, and run `ALTER EXTENSION vector UPDATE`.",
        )
    # An administrator may have made it for a role that cannot, and IF NOT EXISTS asks for that right too.
    if not db.rows("SELECT 1 FROM pg_namespace WHERE nspname = 'm1nd'"):
        db.rows("CREATE SCHEMA m1nd")
