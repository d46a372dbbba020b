"""Transactions within one team namespace, on connections that mend themselves."""

import math
import threading
import time
import weakref
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field

import psycopg

from m1nd_runtime.errors import Busy, StateError
from m1nd_runtime.memory.storage.named_stores import DATABASE_VARIABLE
from m1nd_runtime.memory.storage.postgres import schema, setup
from m1nd_runtime.memory.storage.postgres.address import Address
from m1nd_runtime.memory.storage.postgres.connection import DatabaseConnection, ServerTimeout, connect
from m1nd_runtime.memory.storage.postgres.schema import SPACE
from m1nd_runtime.memory.storage.store import Unreachable

BUSY_SECONDS = 60.0
HANDSHAKE_SECONDS = 4.0
BACKOFF_SECONDS = 10.0
"""After a timeout, calls fail at once for this long, so that answers about code do not each wait for one."""
_BRIEF_SECONDS = 0.5
_STATEMENT_SECONDS = 120.0

# The idle limit frees the team's write lock from a laptop that was closed in the middle of a write.
_BEGIN = """BEGIN ISOLATION LEVEL {isolation}; SET LOCAL search_path = {path}; SET LOCAL jit = off;
SET LOCAL random_page_cost = 1.1; SET LOCAL idle_in_transaction_session_timeout = '50s';
SELECT version, set_config('m1nd.space', coalesce((SELECT id FROM spaces WHERE name = %s), 0)::text, true)
FROM m1nd.format"""
_LOCK = """SET LOCAL lock_timeout = %s; SELECT pg_advisory_xact_lock(%s, %s);
INSERT INTO spaces (name) SELECT %s WHERE NOT EXISTS (SELECT FROM spaces WHERE name = %s);
SELECT set_config('m1nd.space', id::text, true) FROM spaces WHERE name = %s"""
_TALLY = f"""UPDATE spaces SET memories = memories + %s, active = active + %s, length = length + %s
WHERE id = {SPACE};
INSERT INTO vocabulary AS v SELECT {SPACE}, * FROM unnest(%s::text[], %s::integer[])
ON CONFLICT (space, term) DO UPDATE SET memories = v.memories + excluded.memories"""
# The planner's statistics hold sample values, so they are made again too.
_REWRITE = "VACUUM (FULL, ANALYZE) " + ", ".join(
    f"m1nd.{table}" for table in ("memories", "versions", "vocabulary", "links", "vectors", "settings")
)
_OWNS_TABLES = """SELECT bool_and(pg_has_role(relowner, 'USAGE')) FROM pg_class
WHERE relnamespace = 'm1nd'::regnamespace AND relkind = 'r'"""


@dataclass
class Transaction:
    db: DatabaseConnection
    space: int
    writes: bool
    totals: Counter[str] = field(default_factory=Counter)
    terms: Counter[str] = field(default_factory=Counter)
    """Changes to counts wait here, since a row that one long import updates again and again gets slow."""

    def settle_counts(self) -> None:
        if self.totals or self.terms:
            changed = {term: change for term, change in self.terms.items() if change}
            totals = [self.totals[name] for name in ("memories", "active", "length")]
            self.db.rows(_TALLY, *totals, list(changed), list(changed.values()))
            self.totals.clear()
            self.terms.clear()


class Database:
    """It is safe to share between threads. Nothing is opened until asked."""

    def __init__(self, address: Address, namespace: str) -> None:
        self.address = address
        self.namespace = namespace
        self.title = f"The memory database at {address.place}"
        self._idle: list[DatabaseConnection] = []
        self._thread = threading.local()
        self._backoff: tuple[float, StateError] | None = None
        weakref.finalize(self, _close_all, self._idle)

    def close(self) -> None:
        _close_all(self._idle)

    def upgrade(self) -> int:
        """Give the format that the database had before."""
        try:
            db = connect(self.address)
            try:
                version = setup.upgrade(db, self.title)
            finally:
                db.close()
        except psycopg.Error as error:
            raise self._explain(error) from None
        setup.check_format(max(version, len(schema.MIGRATIONS)), self.title)
        return version

    def rewrite_tables(self) -> str | None:
        """Deleted rows stay in a table's files until it is rewritten. Gives what is left to do, if any."""
        try:
            with closing(connect(self.address)) as db:
                db.timeout_seconds = math.inf
                if db.rows(_OWNS_TABLES) != [(True,)]:
                    return (
                        "No query can find the erased rows now, but their bytes stay in the server's files"
                        f" until the tables' owner runs `{_REWRITE}`."
                    )
                db.rows("SET lock_timeout = %s", f"{BUSY_SECONDS:.0f}s")
                db.rows(_REWRITE)
        except psycopg.Error as error:
            raise self._explain(error) from None
        return None

    @contextmanager
    def transaction(self, *, writes: bool, essential: bool = True) -> Iterator[Transaction]:
        """A transaction within another of the same thread is part of that one.

        A reader sees one moment, and never waits.
        """
        if outer := getattr(self._thread, "transaction", None):
            assert outer.writes or not writes, "a read transaction cannot become a write"
            yield outer
            return
        if self._backoff and time.monotonic() < self._backoff[0]:
            raise Unreachable(*self._backoff[1].args)
        is_committing = False
        try:
            current = self._thread.transaction = self._begin(writes)
            try:
                if writes:
                    self._lock(current, essential)
                yield current
                current.settle_counts()
                if current.db.info.transaction_status != psycopg.pq.TransactionStatus.INTRANS:
                    # COMMIT would roll it back and report no error.
                    raise psycopg.OperationalError("the transaction was aborted")
                is_committing = writes
                current.db.rows("COMMIT")
            finally:
                self._thread.transaction = None
                self._give_back(current.db)
        except psycopg.Error as error:
            # The driver's error is not chained, since its text has not been scrubbed.
            raise self._explain(error, is_committing) from None

    def _begin(self, writes: bool) -> Transaction:
        while True:
            try:
                db, is_new = self._idle.pop(), False
            except IndexError:
                db, is_new = connect(self.address), True
            try:
                if is_new:
                    setup.prepare(db, self.title)
                db.timeout_seconds = HANDSHAKE_SECONDS
                isolation = "READ COMMITTED" if writes else "REPEATABLE READ READ ONLY"
                begin = _BEGIN.format(isolation=isolation, path=db.search_path.replace("%", "%%"))
                ((version, space),) = db.rows(begin, self.namespace)
                setup.check_format(version, self.title)
            except BaseException as error:
                db.close()
                # One that lay idle through a restart of the server is no reason to fail.
                if is_new or isinstance(error, ServerTimeout) or not isinstance(error, psycopg.Error):
                    raise
            else:
                db.timeout_seconds = _STATEMENT_SECONDS
                return Transaction(db, int(space), writes)

    def _lock(self, current: Transaction, essential: bool) -> None:
        wait = f"{(BUSY_SECONDS if essential else _BRIEF_SECONDS) * 1000:.0f}ms"
        lock = zlib.crc32(self.namespace.encode(errors="replace")) >> 1 | 1
        hurry = "" if essential else "SET LOCAL synchronous_commit = off; "
        ((space,),) = current.db.rows(hurry + _LOCK, wait, setup.LOCKS, lock, *[self.namespace] * 3)
        current.space = int(space)

    def _give_back(self, db: DatabaseConnection) -> None:
        status = psycopg.pq.TransactionStatus
        if db.info.transaction_status in (status.INTRANS, status.INERROR):
            db.timeout_seconds = HANDSHAKE_SECONDS
            with suppress(psycopg.Error):
                db.rows("ROLLBACK")
        if db.info.transaction_status == status.IDLE:
            self._idle.append(db)
        else:
            db.close()

    def _explain(self, error: psycopg.Error, is_committing: bool = False) -> StateError:
        errors = psycopg.errors
        said = self.address.scrub(error.diag.message_primary or str(error)).strip().partition("\n")[0]
        reason = " ".join(said.rpartition("failed: ")[2].removeprefix("FATAL:").split())[:200]
        if isinstance(error, errors.LockNotAvailable):
            return Busy(
                f"{self.title} is locked by another writer. Nothing was changed.",
                "Try again when that one has finished.",
            )
        if isinstance(error, errors.InsufficientPrivilege | errors.ReadOnlySqlTransaction):
            return StateError(
                f"{self.title} does not allow this ({reason}). Nothing was changed.",
                "Have its owner grant this role the use of the schema m1nd and its tables.",
            )
        if error.sqlstate and not error.sqlstate.startswith(("08", "57", "25P03")):
            return StateError(
                f"{self.title} refused a statement ({reason}). Nothing was changed.",
                "The server's log says more.",
            )
        outcome = "It is not known whether this was stored" if is_committing else "Nothing was changed"
        explained = Unreachable(
            f"{self.title} cannot be used ({reason}). {outcome}, and no local store stands in for it.",
            f"Check the server and {DATABASE_VARIABLE}, then try again: m1nd reconnects by itself.",
        )
        if isinstance(error, ServerTimeout | errors.ConnectionTimeout) and not is_committing:
            self._backoff = (time.monotonic() + BACKOFF_SECONDS, explained)
        return explained


def _close_all(idle: list[DatabaseConnection]) -> None:
    with suppress(IndexError):
        while True:
            idle.pop().close()
