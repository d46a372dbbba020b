"""The default store: one SQLite file."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from m1nd_runtime.memory.record import ACTIVE, AccessStats, Link, Memory, fingerprint_of, to_json
from m1nd_runtime.memory.storage.sqlite_schema import MIGRATIONS, condition
from m1nd_runtime.memory.storage.store import ONLY_ACTIVE, Filter, MemoryStore, RankingEntry
from m1nd_runtime.memory.storage.vectors import VectorTable, pack, unpack
from m1nd_runtime.memory.words import index_terms
from m1nd_runtime.workspace.state.compaction import compact
from m1nd_runtime.workspace.state.durable import DurableFile

_LISTED = "(SELECT value FROM json_each(?))"
_BODIES = "SELECT v.body FROM memories m CROSS JOIN versions v ON v.row = m.current"
_ENTRIES = "SELECT m.id, m.terms, m.created_at FROM"
_COLUMNS = """id current state namespace workspace kind source author note key tags fingerprint created_at
    terms""".split()
_UPSERT = (
    f"INSERT INTO memories ({', '.join(_COLUMNS)}) VALUES ({', '.join('?' * len(_COLUMNS))})"
    f" ON CONFLICT (id) DO UPDATE SET {', '.join(f'{each} = excluded.{each}' for each in _COLUMNS[1:])}"
)
_AFTER_ALL = "\U0010ffff"


class SqliteStore(MemoryStore):
    def __init__(self, path: Path) -> None:
        self.file = DurableFile(path, "The memory store", MIGRATIONS)
        self._loaded: dict[str, VectorTable] = {}

    @property
    def place(self) -> str:
        return str(self.file.path)

    def exists(self) -> bool:
        return self.file.exists()

    @contextmanager
    def writing(self, *, essential: bool = True) -> Iterator[object]:
        try:
            with self.file.write(essential=essential) as db:
                yield db
        except BaseException:
            # The rows of vectors that were rolled back will be given to others.
            self._loaded.clear()
            raise

    def reading(self) -> AbstractContextManager[object]:
        return self.file.read()

    def close(self) -> None:
        self._loaded.clear()
        self.file.close()

    def put(self, memory: Memory) -> None:
        terms = index_terms(memory)
        with self.file.write() as db:
            old = db.execute("SELECT row, state, terms FROM memories WHERE id = ?", (memory.id,)).fetchone()
            if old and self.get([memory.id])[memory.id].wording != memory.wording:
                db.execute("DELETE FROM vectors WHERE id = ?", (memory.id,))
                db.execute("UPDATE memories SET embedded_by = '' WHERE id = ?", (memory.id,))
            if old and old[1] == ACTIVE:
                db.execute("INSERT INTO words (words, rowid, terms) VALUES ('delete', ?, ?)", old[::2])
                db.execute("DELETE FROM citations WHERE id = ?", (memory.id,))
            current = db.execute(
                "INSERT INTO versions (id, version, body) VALUES (?, ?, ?)",
                (memory.id, memory.version, to_json(memory)),
            ).lastrowid
            where = (memory.state, memory.namespace, memory.workspace, memory.kind, memory.source)
            whose = (memory.author, memory.note or None, memory.key or None, json.dumps(memory.tags))
            what = (fingerprint_of(memory.text), memory.created_at, terms)
            added = db.execute(_UPSERT, (memory.id, current, *where, *whose, *what)).lastrowid
            if memory.state == ACTIVE:
                db.execute(
                    "INSERT INTO words (rowid, terms) VALUES (?, ?)", (old[0] if old else added, terms)
                )
                db.executemany(
                    "INSERT OR IGNORE INTO citations VALUES (?, ?, ?)",
                    [(memory.id, each.path, each.symbol.rpartition(".")[2]) for each in memory.anchors],
                )

    def overwrite(self, version: Memory) -> None:
        statement = "UPDATE versions SET body = ? WHERE id = ? AND version = ?"
        self._change(statement, to_json(version), version.id, version.version)

    def all_ids(self) -> list[str]:
        return self._column("SELECT id FROM memories ORDER BY row")

    def erase(self, ids: Collection[str]) -> None:
        listed = _listed(ids)
        with self.file.write() as db:
            for table in ("versions", "memories", "citations", "vectors"):
                db.execute(f"DELETE FROM {table} WHERE id IN {_LISTED}", (listed,))
            db.execute(
                f"DELETE FROM links WHERE source IN {_LISTED} OR target IN {_LISTED}", (listed, listed)
            )
            # A deletion only adds a marker, which spells the term, to the index's segments.
            db.execute("INSERT INTO words (words) VALUES ('delete-all')")
            db.execute(
                "INSERT INTO words (rowid, terms) SELECT row, terms FROM memories WHERE state = 'active'"
            )
        self._loaded.clear()

    def compact(self) -> None:
        compact(self.file.path)

    def get(self, ids: Iterable[str]) -> dict[str, Memory]:
        return {each.id: each for each in self._memories(f"{_BODIES} WHERE m.id IN {_LISTED}", _listed(ids))}

    def ids_starting(self, prefix: str, limit: int) -> list[str]:
        query = "SELECT id FROM memories WHERE id >= ? AND id < ? ORDER BY id LIMIT ?"
        return self._column(query, prefix, prefix + _AFTER_ALL, limit)

    def with_key(self, key: str) -> Memory | None:
        return next(iter(self._memories(f"{_BODIES} WHERE m.key = ?", key)), None)

    def with_fingerprint(self, fingerprint: str) -> list[Memory]:
        return self._memories(f"{_BODIES} WHERE m.fingerprint = ? ORDER BY m.row", fingerprint)

    def _version_bodies(self, ids: list[str]) -> list[str]:
        return self._column(
            f"SELECT body FROM versions WHERE id IN {_LISTED} ORDER BY id, version", _listed(ids)
        )

    def changes(self, limit: int) -> list[Memory]:
        return self._memories("SELECT body FROM versions ORDER BY row DESC LIMIT ?", limit)

    def select(self, wanted: Filter, limit: int | None = None, offset: int = 0) -> list[Memory]:
        test, values = condition(wanted)
        query = f"{_BODIES} WHERE {test} ORDER BY m.created_at DESC, m.row DESC LIMIT ? OFFSET ?"
        return self._memories(query, *values, -1 if limit is None else limit, offset)

    def count(self, wanted: Filter) -> int:
        test, values = condition(wanted)
        return int(sum(self._column(f"SELECT count(*) FROM memories m WHERE {test}", *values)))

    def namespaces(self) -> dict[str, int]:
        return dict(self._rows("SELECT namespace, count(*) FROM memories WHERE state = 'active' GROUP BY 1"))

    def usage(self, ids: Iterable[str]) -> dict[str, AccessStats]:
        rows = self._rows(
            f"SELECT id, accesses, accessed_at FROM memories WHERE id IN {_LISTED}", _listed(ids)
        )
        return {row[0]: AccessStats(*row[1:]) for row in rows}

    def set_usage(self, memory_id: str, usage: AccessStats) -> None:
        self._change("UPDATE memories SET accesses = ?, accessed_at = ? WHERE id = ?", *usage, memory_id)

    def size(self) -> int:
        return int(sum(self._column("SELECT coalesce(max(row), 0) FROM memories")))

    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        with self.file.read() as db:
            query = "SELECT count(*) FROM words WHERE words MATCH ?"
            return {term: db.execute(query, (_any_of([term]),)).fetchone()[0] for term in terms}

    def terms_like(self, term: str) -> list[str]:
        # Reading the vocabulary counts each term's memories, so a large store is read more narrowly.
        letters = 1 if self.size() < 5_000 else 2
        starts = dict.fromkeys((term[:letters], (term[0] + term[2:])[:letters]))
        query = "SELECT term FROM vocabulary WHERE term >= ? AND term < ?"
        return [found for start in starts for found in self._column(query, start, start + _AFTER_ALL)]

    def search(self, terms: Collection[str], wanted: Filter, limit: int) -> list[RankingEntry]:
        if not terms:
            return []
        if replace(wanted, namespace=None, workspace=None) == ONLY_ACTIVE:
            # Looking at every match's row costs more than ranking it, and most stores have one namespace.
            test, values = condition(wanted)
            matches = "SELECT rowid, bm25(words) AS score FROM words WHERE words MATCH ?"
            best = f"({matches} ORDER BY 2, 1 DESC LIMIT ?) w CROSS JOIN memories m ON m.row = w.rowid"
            query = f"SELECT m.id, m.terms, m.created_at, {test} FROM {best} ORDER BY score, m.row DESC"
            rows = self._rows(query, *values, _any_of(terms), limit)
            if len(rows) < limit or all(row[3] for row in rows):
                return [RankingEntry(*row[:3]) for row in rows if row[3]]
        return self._matching(terms, wanted, "bm25(words), m.row DESC", limit)

    def latest_with(self, term: str, wanted: Filter, limit: int) -> list[str]:
        return [entry.id for entry in self._matching([term], wanted, "words.rowid DESC", limit)]

    def _matching(self, terms: Collection[str], wanted: Filter, order: str, limit: int) -> list[RankingEntry]:
        test, values = condition(wanted)
        query = (
            f"{_ENTRIES} words CROSS JOIN memories m ON m.row = words.rowid WHERE words MATCH ? AND {test}"
        )
        return self._entries(f"{query} ORDER BY {order} LIMIT ?", _any_of(terms), *values, limit)

    def entries(self, ids: Iterable[str], wanted: Filter) -> list[RankingEntry]:
        test, values = condition(wanted)
        query = f"{_ENTRIES} json_each(?) j CROSS JOIN memories m ON m.id = j.value WHERE {test}"
        return self._entries(query, _listed(ids), *values)

    def around(
        self, memory_id: str, wanted: Filter, reach: int
    ) -> tuple[list[RankingEntry], list[RankingEntry]]:
        test, values = condition(wanted)
        start = f"{_ENTRIES} memories m INDEXED BY memories_in_order WHERE {test} AND m.namespace = ?"
        with self.file.read() as db:
            place = db.execute("SELECT namespace, created_at, row FROM memories WHERE id = ?", (memory_id,))
            # It may have been purged since it was found.
            namespace, created_at, row = place.fetchone() or (None, 0, 0)

            def side(beyond: str, order: str) -> list[RankingEntry]:
                # Two queries, since one would scan all that share a time, as a whole import may.
                tied = (
                    f"{start} AND m.created_at = ? AND m.row {beyond} ? ORDER BY m.row {order} LIMIT {reach}"
                )
                found = db.execute(tied, (*values, namespace, created_at, row)).fetchall()
                if len(found) < reach:
                    rest = f"{start} AND m.created_at {beyond} ? ORDER BY m.created_at {order}, m.row {order}"
                    found += db.execute(f"{rest} LIMIT {reach}", (*values, namespace, created_at))
                return list(map(RankingEntry._make, found[:reach]))

            return side("<", "DESC"), side(">", "ASC")

    def citing(self, paths: Iterable[str], names: Iterable[str], limit: int) -> list[str]:
        cited = f"SELECT id FROM citations WHERE path IN {_LISTED} OR name IN {_LISTED}"
        query = f"SELECT id FROM memories WHERE id IN ({cited}) ORDER BY +row DESC LIMIT ?"
        return self._column(query, _listed(paths), _listed(names), limit)

    def cited_paths(self) -> list[str]:
        return self._column("SELECT DISTINCT path FROM citations ORDER BY path")

    def put_link(self, link: Link) -> None:
        self._change("INSERT OR REPLACE INTO links VALUES (?, ?, ?, ?, ?, ?)", *link)

    def remove_link(self, link: Link) -> None:
        self._change("DELETE FROM links WHERE source = ? AND target = ? AND type = ?", *link[:3])

    def links_of(self, ids: Iterable[str], link_type: str | None = None) -> list[Link]:
        listed = _listed(ids)
        rows = self._rows(
            "SELECT l.* FROM links l CROSS JOIN memories s ON s.id = l.source CROSS JOIN memories t"
            f" ON t.id = l.target WHERE (l.source IN {_LISTED} OR l.target IN {_LISTED})"
            " AND l.type = coalesce(?, l.type) AND s.state = 'active' AND t.state = 'active'"
            " ORDER BY l.weight DESC, s.row, t.row, l.type",
            *(listed, listed, link_type),
        )
        return list(map(Link._make, rows))

    def all_links(self) -> Iterator[Link]:
        return map(Link._make, self._rows("SELECT * FROM links ORDER BY source, target, type"))

    def put_vector(self, memory_id: str, model: str, vector: Sequence[float]) -> None:
        with self.file.write() as db:
            db.execute("REPLACE INTO vectors VALUES (NULL, ?, ?, ?)", (memory_id, model, pack(vector)))
            db.execute("UPDATE memories SET embedded_by = ? WHERE id = ?", (model, memory_id))

    def stored_vectors(self, ids: Iterable[str]) -> dict[str, tuple[str, Sequence[float]]]:
        rows = self._rows(f"SELECT id, model, vector FROM vectors WHERE id IN {_LISTED}", _listed(ids))
        return {memory_id: (model, unpack(vector)) for memory_id, model, vector in rows}

    def nearest(self, model: str, vector: Sequence[float], wanted: Filter, limit: int) -> dict[str, float]:
        table = self._loaded.setdefault(model, VectorTable())
        test, values = condition(wanted)
        still_true = (
            "SELECT v.row, m.id FROM json_each(?) j CROSS JOIN vectors v ON v.row = j.value"
            f" CROSS JOIN memories m ON m.id = v.id WHERE v.model = ? AND {test}"
        )
        found: dict[str, float] = {}
        with self.file.read() as db:
            table.extend(
                db.execute("SELECT row, vector FROM vectors WHERE row > ? AND model = ?", (table.last, model))
            )
            ranked = table.ranked(vector)
            while len(found) < limit and (batch := dict(islice(ranked, 2 * limit))):
                ids = dict(db.execute(still_true, (json.dumps(list(batch)), model, *values)))
                found |= {ids[row]: cosine for row, cosine in batch.items() if row in ids}
        return dict(islice(found.items(), limit))

    def without_vector(self, model: str, limit: int) -> tuple[list[str], int]:
        side = (
            "SELECT row, id FROM memories INDEXED BY memories_by_model WHERE state = 'active' AND embedded_by"
        )
        lacking = f"({side} < ? UNION ALL {side} > ?)"
        first = self._column(f"SELECT id FROM {lacking} ORDER BY row LIMIT ?", model, model, limit)
        return first, sum(self._column(f"SELECT count(*) FROM {lacking}", model, model))

    def settings(self, prefix: str) -> dict[str, str]:
        rows = self._rows("SELECT * FROM settings WHERE name >= ? AND name < ?", prefix, prefix + _AFTER_ALL)
        return {name.removeprefix(prefix): value for name, value in rows}

    def set_setting(self, name: str, value: str | None) -> None:
        if value is None:
            self._change("DELETE FROM settings WHERE name = ?", name)
        else:
            self._change("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, value)

    def _change(self, statement: str, *values: object) -> None:
        with self.file.write() as db:
            db.execute(statement, values)

    def _rows(self, query: str, *values: object) -> list[Any]:
        # A mere question does not create the file.
        if not self.exists():
            return []
        with self.file.read() as db:
            return db.execute(query, values).fetchall()

    def _column(self, query: str, *values: object) -> list[Any]:
        return [row[0] for row in self._rows(query, *values)]

    def _memories(self, query: str, *values: object) -> list[Memory]:
        return [self._load(body) for (body,) in self._rows(query, *values)]

    def _entries(self, query: str, *values: object) -> list[RankingEntry]:
        return list(map(RankingEntry._make, self._rows(query, *values)))


def _listed(values: Iterable[str]) -> str:
    return json.dumps(list(values))


def _any_of(terms: Iterable[str]) -> str:
    return " OR ".join(['"' + term.replace('"', '""') + '"' for term in terms])
