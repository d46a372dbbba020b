"""Following links: a memory's neighbours, and what it rests on."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.record import Link
from m1nd_runtime.memory.search.recall import CONSEQUENCES, PRECURSORS, recall
from m1nd_runtime.memory.storage.store import Filter
from m1nd_runtime.memory.views import MemoryMention, MemoryRow, Page, page, rows_of
from m1nd_runtime.reply.budget import Window, some
from m1nd_runtime.wire import INLINE

_MOST_VISITED = 500
_PAGE = 50


@dataclass(frozen=True)
class LinkStep:
    row: MemoryRow = field(metadata=INLINE)
    edge_type: str
    direction: str
    """It is `out` if the link points at this memory from `from_id`."""
    from_id: str
    weight: float
    depth: int


def _walk(
    bank: Bank, start: str, depth: int, follows: Callable[[Link, str], bool]
) -> dict[str, tuple[Link, int]]:
    """Give each memory that is reached, with the link that led to it first.

    Links that someone made come first.
    """
    reached: dict[str, tuple[Link, int]] = {}
    front = {start}
    for level in range(1, depth + 1):
        before = set(reached)
        for link in sorted(bank.store.links_of(front), key=lambda link: not link.is_deliberate):
            for end in front.intersection(link[:2]):
                if link.other(end) != start and follows(link, end) and len(reached) < _MOST_VISITED:
                    reached.setdefault(link.other(end), (link, level))
        front = reached.keys() - before
    return reached


def _steps(bank: Bank, reached: dict[str, tuple[Link, int]], offset: int = 0) -> list[LinkStep]:
    ids = list(reached)[offset : offset + _PAGE]
    memories = bank.store.get(ids)
    return [
        LinkStep(
            row=row,
            edge_type=link.type,
            direction="out" if link.target == row.id else "in",
            from_id=link.other(row.id),
            weight=link.weight,
            depth=level,
        )
        for row in rows_of(bank, [memories[each] for each in ids], chars=300)
        for link, level in [reached[row.id]]
    ]


def neighbors(
    bank: Bank, memory_id: str, depth: int = 1, link_type: str | None = None, offset: int = 0
) -> Page[LinkStep]:
    reached = _walk(bank, bank.find(memory_id).id, depth, lambda link, _: link_type in (None, link.type))
    return page(_steps(bank, reached, offset), len(reached), Window(_PAGE, offset))


@dataclass(frozen=True)
class Dependence:
    id: str | None
    precursors: list[LinkStep]
    total: int = 0
    influence_modes: dict[str, int] | None = None
    critical_depth: int | None = None
    """The depth within which nine tenths of the influence lies."""
    coverage: float | None = None
    """The share of it and its precursors that rest on a link or on evidence, and are not in doubt."""
    blind_spots: list[MemoryMention] | None = None
    filtering_reason: str | None = None


def dependence(bank: Bank, memory_id: str | None, query: str, wanted: Filter, depth: int) -> Dependence:
    if not (memory_id or query.strip()):
        raise InvalidInput("dependence needs `node_id` or `query`.", "Give one of them.")
    if not memory_id:
        found = recall(bank, query, wanted, Window(1), "general")
        if not found.results:
            return Dependence(None, [], filtering_reason=found.filtering_reason)
        memory_id = found.results[0].id
    start = bank.find(memory_id)
    resting: set[str] = set()

    def is_precursor(link: Link, end: str) -> bool:
        rests = link.type in (PRECURSORS if link.source == end else CONSEQUENCES)
        if rests:
            resting.add(end)
        return rests

    # One level further shows whether the last ones rest on anything.
    reached = {
        each: step
        for each, step in _walk(bank, start.id, depth + 1, is_precursor).items()
        if step[1] <= depth
    }
    steps = _steps(bank, reached)
    influence: Counter[int] = Counter()
    for link, level in reached.values():
        influence[level] += round(1000 * link.weight / level)
    rows = [*rows_of(bank, [start], chars=300), *(step.row for step in steps)]
    spots = [
        MemoryMention(row.id, row.text[:120], doubt)
        for row in rows
        if (doubt := _doubt(row, row.id in resting))
    ]
    enough = 0.9 * influence.total()
    return Dependence(
        id=start.id,
        precursors=some(steps, 11_000),
        total=len(reached),
        influence_modes=dict(Counter(link.type for link, _ in reached.values())),
        critical_depth=next(
            level for level in range(depth + 1) if sum(influence[each] for each in range(level + 1)) >= enough
        ),
        coverage=1 - len(spots) / len(rows),
        blind_spots=some(spots, 4_000),
    )


def _doubt(row: MemoryRow, rests: bool) -> str | None:
    if row.stale or row.superseded_by or row.status == "refuted":
        return "stale" if row.stale else "superseded" if row.superseded_by else "refuted"
    is_grounded = rests or row.epistemic_label == "observed" or any(each.path for each in row.evidence or ())
    return None if is_grounded else "rests on no other memory and no evidence"
