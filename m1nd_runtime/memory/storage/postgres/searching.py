"""The searches that the server's full-text, trigram and HNSW indexes answer."""

import math
from collections.abc import Collection, Iterable, Sequence

from m1nd_runtime.memory.storage.postgres.database import Transaction
from m1nd_runtime.memory.storage.postgres.saving import lexeme
from m1nd_runtime.memory.storage.postgres.schema import INDEXED_WIDTHS, SPACE, condition
from m1nd_runtime.memory.storage.store import Filter, RankingEntry

MOST_SCORED = 3_000
"""Terms that would bring more rows than this are common, and at first count only beside another."""
EXACT_UP_TO = 2_000
"""Up to this many vectors are all compared, so that none is missed."""
_MOST_PAIRED = 12
_SATURATION, _LENGTH_NORM = 1.2, 0.75
"""BM25's usual constants, as in SQLite."""


def frequencies(current: Transaction, terms: Iterable[str]) -> dict[str, int]:
    counts = dict.fromkeys(terms, 0)
    if counts:
        query = f"SELECT term, memories FROM vocabulary WHERE space = {SPACE} AND term = ANY(%s)"
        counts |= dict(current.db.rows(query, list(counts)))
    return {term: count + current.terms[term] for term, count in counts.items()}


def totals(current: Transaction) -> tuple[int, int, int]:
    """Count all memories, the active ones, and the active ones' terms."""
    rows = current.db.rows(f"SELECT memories, active, length FROM spaces WHERE id = {SPACE}")
    memories, active, length = rows[0] if rows else (0, 0, 0)
    pending = current.totals
    return memories + pending["memories"], active + pending["active"], length + pending["length"]


def terms_like(current: Transaction, term: str) -> list[str]:
    current.settle_counts()
    # Two swapped letters in the middle of four leave one trigram of nine.
    query = (
        "SET LOCAL pg_trgm.similarity_threshold = 0.1; SELECT term FROM vocabulary"
        f" WHERE space + 0 = {SPACE} AND term %% %s AND memories > 0 AND abs(length(term) - %s) <= 1"
    )
    return sorted(found for (found,) in current.db.rows(query, term, len(term)))


def search(current: Transaction, terms: Collection[str], wanted: Filter, limit: int) -> list[RankingEntry]:
    counts = {term: count for term, count in frequencies(current, terms).items() if count}
    if not counts:
        return []
    _, active, length = totals(current)
    rarest = sorted(counts, key=counts.__getitem__)
    spelled = [lexeme(current.space, term) for term in rarest]
    rarity = [max(1e-6, math.log((active - counts[term] + 0.5) / (counts[term] + 0.5))) for term in rarest]
    held = " + ".join(f"(m.words @@ %s::tsquery)::integer * {each!r}::float8" for each in rarity)
    per_term = _SATURATION * _LENGTH_NORM * active / length
    damping = f"{1 + _SATURATION * (1 - _LENGTH_NORM)}::float8 + m.length * {per_term!r}::float8"
    test, values = condition(wanted)
    query = (
        f"SELECT m.id, m.terms, m.created_at FROM memories m WHERE m.words @@ %s::tsquery AND {test}"
        f" ORDER BY ({held}) / ({damping}) DESC, m.seq DESC LIMIT %s"
    )
    rows: list[tuple[str, str, int]] = []
    for matching in dict.fromkeys((_narrow(spelled, sorted(counts.values())), " | ".join(spelled))):
        if len(rows) < limit:
            rows = current.db.rows(query, matching, *values, *spelled, limit)
    return list(map(RankingEntry._make, rows))


def _narrow(spelled: list[str], counts: list[int]) -> str:
    """Match any rare term, or any two common ones. Both lists start with the rarest."""
    rare = sum(sum(counts[: end + 1]) <= MOST_SCORED for end in range(len(counts)))
    common = spelled[rare : rare + _MOST_PAIRED]
    pairs = [f"{each} & ({' | '.join(common[at + 1 :])})" for at, each in enumerate(common[:-1])]
    return " | ".join([*spelled[:rare], *pairs] or spelled)


def latest_with(current: Transaction, term: str, wanted: Filter, limit: int) -> list[str]:
    test, values = condition(wanted)
    query = (
        f"SELECT m.id FROM memories m WHERE m.words @@ %s::tsquery AND {test} ORDER BY m.seq DESC LIMIT %s"
    )
    return [found for (found,) in current.db.rows(query, lexeme(current.space, term), *values, limit)]


def padded(vector: Sequence[float]) -> tuple[int, str]:
    """Give a vector's width in the store, and its text."""
    width = next((each for each in INDEXED_WIDTHS if each >= len(vector)), len(vector))
    return width, f"[{','.join(map(repr, map(float, vector)))}{',0' * (width - len(vector))}]"


def nearest(
    current: Transaction, model: str, vector: Sequence[float], wanted: Filter, limit: int
) -> dict[str, float]:
    width, text = padded(vector)
    test, values = condition(wanted)
    query = (
        "SELECT v.id, -(v.embedding <#> %s::vector) FROM vectors v JOIN memories m USING (space, id)"
        f" WHERE v.width = {width} AND v.model = %s AND {test} ORDER BY"
    )
    rows: list[tuple[str, float]] = []
    if width in INDEXED_WIDTHS and totals(current)[0] > EXACT_UP_TO:
        rows = current.db.rows(
            "SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.ef_search = 200;"
            f" {query} v.embedding::halfvec({width}) <#> %s::halfvec({width}) LIMIT %s",
            *(text, model, *values, text, limit),
        )
    # The index gives up before it has found enough of what a narrow filter lets through.
    if len(rows) < limit:
        rows = current.db.rows(f"{query} 2 DESC LIMIT %s", text, model, *values, limit)
    return dict(sorted(rows, key=lambda row: -row[1]))
