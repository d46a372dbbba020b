"""Writing versions of memories, many to a statement, since each trip to a server costs."""

import json
from collections.abc import Sequence

from m1nd_runtime.memory.record import ACTIVE, Memory, digest_of, fingerprint_of, to_json
from m1nd_runtime.memory.storage.postgres.connection import storable
from m1nd_runtime.memory.storage.postgres.database import Transaction
from m1nd_runtime.memory.storage.postgres.schema import SPACE
from m1nd_runtime.memory.words import index_terms

_COLUMNS = """version state namespace workspace kind source author note key tags fingerprint wording
    created_at length terms words paths names""".split()
# All parts of a statement see the tables as they were before it, so `old` is the version that is replaced.
_PUT = f"""
INSERT INTO versions (space, id, version, body)
SELECT {SPACE}, * FROM unnest(%s::text[], %s::integer[], %s::text[]);
WITH new AS (SELECT * FROM json_populate_recordset(NULL::memories, %s::json)),
old AS (SELECT id, state, terms, wording FROM memories WHERE space = {SPACE} AND id = ANY(%s)),
reworded AS (
    DELETE FROM vectors WHERE space = {SPACE}
    AND id = ANY(ARRAY(SELECT id FROM old JOIN new USING (id) WHERE old.wording <> new.wording))
),
written AS (
    INSERT INTO memories AS m (space, id, {", ".join(_COLUMNS)})
    SELECT {SPACE}, id, {", ".join(_COLUMNS)} FROM new
    ON CONFLICT (space, id) DO UPDATE SET {", ".join(f"{each} = excluded.{each}" for each in _COLUMNS)},
    embedded_by = CASE WHEN m.wording = excluded.wording THEN m.embedded_by ELSE '' END
)
SELECT state, terms FROM old"""
_ERASE = f"""
DELETE FROM versions WHERE space = {SPACE} AND id = ANY(%s);
DELETE FROM vectors WHERE space = {SPACE} AND id = ANY(%s);
DELETE FROM links WHERE space = {SPACE} AND (source = ANY(%s) OR target = ANY(%s));
DELETE FROM memories WHERE space = {SPACE} AND id = ANY(%s) RETURNING state, terms"""


def lexeme(space: int, term: str) -> str:
    """Spell a term as a tsvector or tsquery does. No parser sees it, so both stores have the same terms."""
    return f"'{space}/" + term.replace("\\", "\\\\").replace("'", "''") + "'"


def save(current: Transaction, versions: Sequence[Memory]) -> None:
    newest = {memory.id: memory for memory in versions}
    terms = {memory.id: index_terms(memory) for memory in newest.values()}
    replaced = current.db.rows(
        _PUT,
        [each.id for each in versions],
        [each.version for each in versions],
        [to_json(each) for each in versions],
        json.dumps([_row(each, terms[each.id], current.space) for each in newest.values()]),
        list(newest),
    )
    current.totals["memories"] += len(newest) - len(replaced)
    _count_terms(current, replaced, -1)
    _count_terms(current, [(each.state, terms[each.id]) for each in newest.values()], 1)


def erase(current: Transaction, ids: list[str]) -> None:
    erased = current.db.rows(_ERASE, *[ids] * 5)
    current.totals["memories"] -= len(erased)
    _count_terms(current, erased, -1)
    current.settle_counts()
    current.db.rows(f"DELETE FROM vocabulary WHERE space = {SPACE} AND memories <= 0")


def _count_terms(current: Transaction, rows: Sequence[tuple[str, str]], sign: int) -> None:
    for held in (terms.split() for state, terms in rows if state == ACTIVE):
        current.totals.update(active=sign, length=sign * len(held))
        current.terms.update(dict.fromkeys(held, sign))


def _row(memory: Memory, terms: str, space: int) -> dict[str, object]:
    named = ("id", "state", "namespace", "workspace", "kind", "source", "author")
    row: dict[str, object] = {name: storable(getattr(memory, name)) for name in named}
    row |= {
        "version": memory.version,
        "note": storable(memory.note) or None,
        "key": storable(memory.key) or None,
        "tags": list(map(storable, memory.tags)),
        "fingerprint": fingerprint_of(memory.text),
        "wording": digest_of(memory.wording),
        "created_at": memory.created_at,
        "length": len(terms.split()),
        "terms": terms,
    }
    if memory.state == ACTIVE:
        row["words"] = " ".join(lexeme(space, term) for term in set(terms.split()))
        row["paths"] = [storable(each.path) for each in memory.anchors] or None
        row["names"] = [storable(each.symbol.rpartition(".")[2]) for each in memory.anchors] or None
    return row
