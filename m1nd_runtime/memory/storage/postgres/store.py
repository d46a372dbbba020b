"""A team's store: one namespace of a PostgreSQL database, as one machine sees it."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from typing import Any

from m1nd_runtime.errors import StateError
from m1nd_runtime.memory.record import AccessStats, Link, Memory, digest_of, to_json
from m1nd_runtime.memory.storage.postgres import saving, searching
from m1nd_runtime.memory.storage.postgres.database import Database, Transaction
from m1nd_runtime.memory.storage.postgres.schema import SPACE, condition
from m1nd_runtime.memory.storage.store import MACHINE_SETTINGS, Filter, MemoryStore, RankingEntry
from m1nd_runtime.memory.storage.vectors import pack, unpack

_HERE = f"space = {SPACE}"
_BODIES = "SELECT (SELECT body FROM versions v WHERE (v.space, v.id, v.version) = (m.space, m.id, m.version))"
_CURRENT = f"{_BODIES} FROM memories m WHERE m.{_HERE}"
_ENTRIES = "SELECT m.id, m.terms, m.created_at FROM memories m"
_LINKS = "SELECT l.source, l.target, l.type, l.weight, l.origin, l.note FROM links l"
_NAMED = "left(name, 100) >= %s AND left(name, 100) < %s AND starts_with(name, %s)"
_SET = "ON CONFLICT (space, site, digest) DO UPDATE SET value = excluded.value"
_AFTER_ALL = "\U0010ffff"


class PostgresStore(MemoryStore):
    is_shared = True

    def __init__(self, database: Database, site: str) -> None:
        """`site` names this machine's copy of the note files."""
        self.database = database
        self._site = site

    @property
    def place(self) -> str:
        return f"{self.database.namespace} in PostgreSQL at {self.database.address.place}"

    def exists(self) -> bool:
        with self.reading() as current:
            return bool(current.space)

    def writing(self, *, essential: bool = True) -> AbstractContextManager[Transaction]:
        return self.database.transaction(writes=True, essential=essential)

    def reading(self) -> AbstractContextManager[Transaction]:
        return self.database.transaction(writes=False)

    def close(self) -> None:
        self.database.close()

    def adopt_namespace(self, former: str) -> bool:
        """Rename the namespace `former` to this one, if this one is empty.

        Give False if both hold memories.
        """
        names = [former, self.database.namespace]
        query = "SELECT name, memories FROM spaces WHERE name = ANY(%s)"
        if not dict(self._rows(query, names)).get(former):
            return True
        with self.writing() as current:
            sizes = dict(current.db.rows(query, names))
            if former not in sizes or sizes[self.database.namespace]:
                return former not in sizes
            rename = f"DELETE FROM spaces WHERE id = {SPACE}; UPDATE spaces SET name = %s WHERE name = %s"
            current.db.rows(rename, *names[::-1])
        return True

    def optimize(self) -> None:
        # Until the server gets round to it, it would plan for empty tables.
        with suppress(StateError):
            self._change("ANALYZE memories, versions, links, vectors, vocabulary")

    def put(self, memory: Memory) -> None:
        self.put_all([memory])

    def put_all(self, versions: Sequence[Memory]) -> None:
        with self.writing() as current:
            saving.save(current, versions)

    def overwrite(self, version: Memory) -> None:
        statement = f"UPDATE versions SET body = %s WHERE {_HERE} AND id = %s AND version = %s"
        self._change(statement, to_json(version), version.id, version.version)

    def all_ids(self) -> list[str]:
        return self._column(f"SELECT id FROM memories WHERE {_HERE} ORDER BY seq")

    def erase(self, ids: Collection[str]) -> None:
        with self.writing() as current:
            saving.erase(current, list(ids))

    def compact(self) -> str | None:
        return self.database.rewrite_tables()

    def get(self, ids: Iterable[str]) -> dict[str, Memory]:
        return {each.id: each for each in self._memories(f"{_CURRENT} AND m.id = ANY(%s)", list(ids))}

    def ids_starting(self, prefix: str, limit: int) -> list[str]:
        query = f"SELECT id FROM memories WHERE {_HERE} AND id >= %s AND id < %s ORDER BY id LIMIT %s"
        return self._column(query, prefix, prefix + _AFTER_ALL, limit)

    def with_key(self, key: str) -> Memory | None:
        return next(iter(self._memories(f"{_CURRENT} AND m.key = %s", key)), None)

    def with_fingerprint(self, fingerprint: str) -> list[Memory]:
        return self._memories(f"{_CURRENT} AND m.fingerprint = %s ORDER BY m.seq", fingerprint)

    def _version_bodies(self, ids: list[str]) -> list[str]:
        return self._column(
            f"SELECT body FROM versions WHERE {_HERE} AND id = ANY(%s) ORDER BY id, version", ids
        )

    def changes(self, limit: int) -> list[Memory]:
        return self._memories(f"SELECT body FROM versions WHERE {_HERE} ORDER BY seq DESC LIMIT %s", limit)

    def select(self, wanted: Filter, limit: int | None = None, offset: int = 0) -> list[Memory]:
        test, values = condition(wanted)
        query = f"{_BODIES} FROM memories m WHERE {test} ORDER BY m.created_at DESC, m.seq DESC"
        return self._memories(f"{query} LIMIT %s OFFSET %s", *values, limit, offset)

    def count(self, wanted: Filter) -> int:
        test, values = condition(wanted)
        return int(self._column(f"SELECT count(*) FROM memories m WHERE {test}", *values)[0])

    def namespaces(self) -> dict[str, int]:
        query = f"SELECT namespace, count(*) FROM memories WHERE {_HERE} AND state = 'active'"
        return dict(self._rows(f"{query} GROUP BY 1 ORDER BY 1"))

    def usage(self, ids: Iterable[str]) -> dict[str, AccessStats]:
        query = f"SELECT id, accesses, accessed_at FROM memories WHERE {_HERE} AND id = ANY(%s)"
        return {row[0]: AccessStats(*row[1:]) for row in self._rows(query, list(ids))}

    def set_usage(self, memory_id: str, usage: AccessStats) -> None:
        statement = f"UPDATE memories SET accesses = %s, accessed_at = %s WHERE {_HERE} AND id = %s"
        self._change(statement, *usage, memory_id)

    def size(self) -> int:
        with self.reading() as current:
            return searching.totals(current)[0]

    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        with self.reading() as current:
            return searching.frequencies(current, terms)

    def terms_like(self, term: str) -> list[str]:
        with self.reading() as current:
            return searching.terms_like(current, term)

    def search(self, terms: Collection[str], wanted: Filter, limit: int) -> list[RankingEntry]:
        with self.reading() as current:
            return searching.search(current, terms, wanted, limit)

    def latest_with(self, term: str, wanted: Filter, limit: int) -> list[str]:
        with self.reading() as current:
            return searching.latest_with(current, term, wanted, limit)

    def entries(self, ids: Iterable[str], wanted: Filter) -> list[RankingEntry]:
        test, values = condition(wanted)
        asked = list(ids)
        found = {
            row[0]: row for row in self._rows(f"{_ENTRIES} WHERE m.id = ANY(%s) AND {test}", asked, *values)
        }
        return [RankingEntry(*found[each]) for each in asked if each in found]

    def around(
        self, memory_id: str, wanted: Filter, reach: int
    ) -> tuple[list[RankingEntry], list[RankingEntry]]:
        test, values = condition(wanted)
        sides = " UNION ALL ".join(
            f"(SELECT m.id, m.terms, m.created_at, m.seq, {beyond == '>'} AS later FROM memories m"
            f" WHERE {test} AND m.namespace = o.namespace AND (m.created_at, m.seq) {beyond}"
            f" (o.created_at, o.seq) ORDER BY m.created_at {order}, m.seq {order} LIMIT {reach:d})"
            for beyond, order in (("<", "DESC"), (">", "ASC"))
        )
        query = f"SELECT n.* FROM memories o, LATERAL ({sides}) n WHERE o.{_HERE} AND o.id = %s ORDER BY 3, 4"
        rows = self._rows(query, *values, *values, memory_id)
        before, after = (
            [RankingEntry(*row[:3]) for row in rows if row[4] == later] for later in (False, True)
        )
        return before[::-1], after

    def citing(self, paths: Iterable[str], names: Iterable[str], limit: int) -> list[str]:
        query = f"SELECT id FROM memories WHERE {_HERE} AND (paths && %s OR names && %s)"
        return self._column(f"{query} ORDER BY seq DESC LIMIT %s", list(paths), list(names), limit)

    def cited_paths(self) -> list[str]:
        query = f"SELECT DISTINCT unnest(paths) FROM memories WHERE {_HERE} AND paths IS NOT NULL"
        return sorted(self._column(query))

    def put_link(self, link: Link) -> None:
        self.put_links([link])

    def put_links(self, links: Sequence[Link]) -> None:
        last = {link[:3]: link._replace(weight=float(link.weight)) for link in links}
        self._change(
            f"INSERT INTO links SELECT {SPACE}, * FROM unnest(%s::text[], %s::text[], %s::text[],"
            " %s::float8[], %s::text[], %s::text[]) ON CONFLICT (space, source, target, type)"
            " DO UPDATE SET weight = excluded.weight, origin = excluded.origin, note = excluded.note",
            *([link[column] for link in last.values()] for column in range(len(Link._fields))),
        )

    def remove_link(self, link: Link) -> None:
        self._change(f"DELETE FROM links WHERE {_HERE} AND (source, target, type) = (%s, %s, %s)", *link[:3])

    def links_of(self, ids: Iterable[str], link_type: str | None = None) -> list[Link]:
        asked = list(ids)
        rows = self._rows(
            f"{_LINKS} JOIN memories s ON (s.space, s.id) = (l.space, l.source)"
            f" JOIN memories t ON (t.space, t.id) = (l.space, l.target) WHERE l.{_HERE}"
            " AND (l.source = ANY(%s) OR l.target = ANY(%s)) AND l.type = coalesce(%s, l.type)"
            " AND s.state = 'active' AND t.state = 'active' ORDER BY l.weight DESC, s.seq, t.seq, l.type",
            *(asked, asked, link_type),
        )
        return list(map(Link._make, rows))

    def all_links(self) -> Iterator[Link]:
        return map(Link._make, self._rows(f"{_LINKS} WHERE {_HERE} ORDER BY source, target, type"))

    def put_vector(self, memory_id: str, model: str, vector: Sequence[float]) -> None:
        self._change(
            f"INSERT INTO vectors VALUES ({SPACE}, %s, %s, %s, %s, %s) ON CONFLICT (space, id) DO UPDATE SET"
            " model = excluded.model, dimensions = excluded.dimensions, width = excluded.width,"
            f" embedding = excluded.embedding;"
            f" UPDATE memories SET embedded_by = %s WHERE {_HERE} AND id = %s",
            *(memory_id, model, len(vector), *searching.padded(vector), model, memory_id),
        )

    def stored_vectors(self, ids: Iterable[str]) -> Mapping[str, tuple[str, Sequence[float]]]:
        query = f"SELECT id, model, dimensions, embedding::text FROM vectors WHERE {_HERE} AND id = ANY(%s)"
        return {
            memory_id: (model, unpack(pack(json.loads(text)[:dimensions])))
            for memory_id, model, dimensions, text in self._rows(query, list(ids))
        }

    def nearest(self, model: str, vector: Sequence[float], wanted: Filter, limit: int) -> dict[str, float]:
        with self.reading() as current:
            return searching.nearest(current, model, vector, wanted, limit)

    def without_vector(self, model: str, limit: int) -> tuple[list[str], int]:
        lacking = (
            f"FROM memories WHERE {_HERE} AND state = 'active' AND (embedded_by < %s OR embedded_by > %s)"
        )
        query = f"SELECT ARRAY(SELECT id {lacking} ORDER BY seq LIMIT %s), (SELECT count(*) {lacking})"
        ((first, count),) = self._rows(query, model, model, limit, model, model)
        return first, count

    def settings(self, prefix: str) -> dict[str, str]:
        query = f"SELECT name, value FROM settings WHERE {_HERE} AND site IN ('', %s) AND {_NAMED} ORDER BY 1"
        rows = self._rows(query, self._site, *_starting(prefix))
        return {name.removeprefix(prefix): value for name, value in rows}

    def set_setting(self, name: str, value: str | None) -> None:
        address = (self._site if name.startswith(MACHINE_SETTINGS) else "", digest_of(name))
        if value is None:
            self._change(f"DELETE FROM settings WHERE {_HERE} AND site = %s AND digest = %s", *address)
        else:
            self._change(
                f"INSERT INTO settings VALUES ({SPACE}, %s, %s, %s, %s) {_SET}", *address, name, value
            )

    def set_for_other_machines(self, having: str, name: str, value: str) -> None:
        self._change(
            f"INSERT INTO settings SELECT DISTINCT space, site, %s, %s, %s FROM settings"
            f" WHERE {_HERE} AND site NOT IN ('', %s) AND {_NAMED} {_SET}",
            *(digest_of(name), name, value, self._site, *_starting(having)),
        )

    def _change(self, statement: str, *values: object) -> None:
        with self.writing() as current:
            current.db.rows(statement, *values)

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self.reading() as current:
            return current.db.rows(query, *values)

    def _column(self, query: str, *values: object) -> list[Any]:
        return [row[0] for row in self._rows(query, *values)]

    def _memories(self, query: str, *values: object) -> list[Memory]:
        return [self._load(body) for (body,) in self._rows(query, *values)]


def _starting(prefix: str) -> tuple[str, str, str]:
    # Half of what the index holds, since the server may spell a character with two.
    return prefix[:50], prefix[:50] + _AFTER_ALL, prefix
