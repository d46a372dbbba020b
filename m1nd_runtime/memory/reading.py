"""Looking at memories without a query: one, its history, the newest, and the digest of a namespace."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.expiry import deadlines
from m1nd_runtime.memory.garbage_collection import effective_importance, immunity
from m1nd_runtime.memory.record import ACTIVE, ARCHIVED, FORGOTTEN, Memory, kinds_from, to_plain
from m1nd_runtime.memory.repeats import normal_form
from m1nd_runtime.memory.storage.store import ONLY_ACTIVE, Filter
from m1nd_runtime.memory.times import DAY_MS, iso_time
from m1nd_runtime.memory.views import MemoryRow, Page, page, rows_of
from m1nd_runtime.reply.budget import Window, page_of, some
from m1nd_runtime.wire import INLINE, clip

_TEXT_BYTES = 9_000
_SNAPSHOT_POOL = 2_000
_KIND_WEIGHTS = {
    "decision": 1.0, "boot_memory": 1.0, "preference": 0.9, "problem": 0.9, "advice": 0.8, "light": 0.8,
    "fact": 0.7, "person": 0.7, "project": 0.7, "topic": 0.4, "concept": 0.3,
}  # fmt: skip
_BOOKKEEPING = frozenset("version change changed_by updated_at commit branch entities expires_at".split())


@dataclass(frozen=True)
class MemoryDetail:
    row: MemoryRow = field(metadata=INLINE)
    next_offset: int | None
    summary: str | None
    source: str
    workspace: str | None
    entities: list[str] | None
    confirmed_by: tuple[str, ...] | None
    ambiguity: str | None
    pinned: bool | None
    version: int
    updated_at: str
    expires_at: str | None
    commit: str | None
    accesses: int
    links: int
    effective_importance: float
    immune: str | None


def detail(bank: Bank, memory_id: str, offset: int | None = 0) -> MemoryDetail:
    """Show the text from `offset`, as much as a reply holds. If `offset` is None, show all of it."""
    memory = bank.find(memory_id, active=False)
    usage, links = bank.store.usage([memory.id])[memory.id], len(bank.store.links_of([memory.id]))
    (row,) = rows_of(bank, [memory], chars=len(memory.text) + 10_000)
    end, deadline = len(memory.text), deadlines(bank.store, [memory]).get(memory.id)
    if offset is not None:
        text = memory.text[offset:].encode()[:_TEXT_BYTES].decode(errors="ignore")
        end = offset + len(text)
        row = replace(row, text=text, evidence=some(row.evidence or [], 4_000) or None)
    return MemoryDetail(
        row=row,
        next_offset=end if end < len(memory.text) else None,
        summary=memory.summary or None,
        source=memory.source,
        workspace=memory.workspace or None,
        entities=some(memory.entities, 1_000) or None,
        confirmed_by=memory.confirmed_by[-10:] or None,
        ambiguity=memory.details.get("ambiguity"),
        pinned=memory.pinned or None,
        version=memory.version,
        updated_at=iso_time(memory.updated_at),
        expires_at=None if deadline is None else iso_time(deadline),
        commit=memory.commit or None,
        accesses=usage.accesses,
        links=links,
        effective_importance=effective_importance(memory, usage, links, bank.now),
        immune=immunity(memory, usage, bank.now),
    )


@dataclass(frozen=True)
class MemoryVersion:
    id: str
    version: int
    change: str
    by: str
    at: str
    text: str
    changed: list[str] | None = None
    """The fields that differ from the version before."""


def _version(memory: Memory, before: Memory | None, chars: int) -> MemoryVersion:
    now, then = to_plain(memory), to_plain(before or memory)
    changed = sorted(
        name for name in (now.keys() | then.keys()) - _BOOKKEEPING if now.get(name) != then.get(name)
    )
    return MemoryVersion(
        id=memory.id,
        version=memory.version,
        change=memory.change,
        by=memory.changed_by,
        at=iso_time(memory.updated_at),
        text=clip(memory.text, chars),
        changed=changed or None,
    )


@dataclass(frozen=True)
class VersionHistory:
    id: str
    versions: list[MemoryVersion]
    """The newest version comes first."""
    total: int
    next_offset: int | None


def history(bank: Bank, memory_id: str, offset: int = 0) -> VersionHistory:
    versions = bank.store.versions(bank.find(memory_id, active=False).id)
    rows = [_version(each, before, 3_000) for each, before in zip(versions, [None, *versions], strict=False)][
        ::-1
    ]
    kept, cut = page_of(rows, Window(len(rows), offset))
    return VersionHistory(versions[0].id, kept, len(rows), cut.next_offset)


def log(bank: Bank, limit: int) -> list[MemoryVersion]:
    return [_version(each, None, 120) for each in bank.store.changes(limit)]


def listing(
    bank: Bank,
    scope: Filter,
    limit: int,
    offset: int = 0,
    *,
    kinds: Iterable[str] = (),
    state: str = ACTIVE,
    whole: bool = False,
) -> Page[MemoryRow]:
    """List memories, newest first. Unless the list is to be `whole`, it is cut to the size of a reply."""
    if state not in (ACTIVE, FORGOTTEN, ARCHIVED, "all"):
        raise InvalidInput(f"{state[:40]!r} is not a state.", "Give active, forgotten, archived or all.")
    wanted = replace(scope, kinds=kinds_from(kinds), state=None if state == "all" else state)
    rows, total = rows_of(bank, bank.store.select(wanted, limit, offset)), bank.store.count(wanted)
    return page(rows, total, Window(limit, offset, max_chars=10**9 if whole else None))


def snapshot(bank: Bank, wanted: Filter, token_budget: int) -> Page[MemoryRow]:
    """List the memories that matter most. How often a memory was recalled plays no part."""
    memories = [
        each
        for each in bank.store.select(wanted, _SNAPSHOT_POOL)
        if each.kind not in ("session", "event") and each.status not in ("blocked", "refuted")
    ]
    links = bank.store.links_of(each.id for each in memories)
    degrees = Counter(end for link in links if link.origin != "auto" for end in link[:2])
    superseded = bank.successors(each.id for each in memories)
    scores = {
        each.id: 0.35 * each.importance
        + 0.2 * _KIND_WEIGHTS.get(each.kind, 0.5)
        + 0.15 * 0.5 ** (max(0, bank.now - each.created_at) / DAY_MS / 30)
        + 0.1 * min(degrees[each.id] / 5, 1)
        + 0.1 * {"supported": 1, "open": 0.5}.get(each.status, 0.2)
        + 0.1 * min(len(each.confirmed_by) / 3, 1)
        for each in memories
        if each.id not in superseded
    }
    best: dict[tuple[str, ...], Memory] = {}
    for each in sorted((each for each in memories if each.id in scores), key=lambda each: -scores[each.id]):
        best.setdefault((each.kind, each.note, each.label, normal_form(each.text)), each)
    rows = sorted(rows_of(bank, list(best.values())[:100], scores, 400), key=lambda row: row.stale)
    return page(rows, len(best), Window(100, 0, token_budget))


@dataclass(frozen=True)
class Evolution:
    id: str
    stage: str
    score: float
    versions: int
    age_days: float
    accesses: int


def evolution(bank: Bank, memory_id: str) -> Evolution:
    memory = bank.find(memory_id, active=False)
    days = max(0, bank.now - bank.store.versions(memory.id)[0].created_at) / DAY_MS
    accesses = bank.store.usage([memory.id])[memory.id].accesses
    stage = (
        "stable"
        if memory.version >= 3 and days > 30
        else "evolving"
        if memory.version >= 2 or days > 7
        else "volatile"
    )
    return Evolution(
        memory.id,
        stage,
        memory.importance * accesses / max(days, 1) / memory.version,
        memory.version,
        days,
        accesses,
    )


def namespaces(bank: Bank, offset: int) -> Page[dict[str, object]]:
    counts = bank.store.namespaces()
    rows = [{"namespace": name, "memories": count} for name, count in counts.items()]
    return page(rows[offset:], len(rows), Window(len(rows), offset))


@dataclass(frozen=True)
class StoreStatus:
    store: str
    folder: str
    memories: int
    forgotten: int
    archived: int
    anchored: int
    namespaces: dict[str, int]
    embeddings: str
    without_vector: int | None


def status(bank: Bank) -> StoreStatus:
    states = [bank.store.count(Filter(state=state)) for state in ("forgotten", "archived")]
    model = bank.semantic_index.model() if bank.semantic_index else None
    return StoreStatus(
        store=bank.store.place,
        folder=str(bank.folder),
        memories=bank.store.count(ONLY_ACTIVE),
        forgotten=states[0],
        archived=states[1],
        anchored=bank.store.count(Filter(anchored=True)),
        namespaces=bank.store.namespaces(),
        embeddings=model or ("unavailable" if bank.semantic_index else "off"),
        without_vector=bank.store.without_vector(model, 0)[1] if model else None,
    )
