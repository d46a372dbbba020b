"""Memories as replies show them: always with the id, the author, the age and whether they are stale."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from m1nd_runtime.memory.anchors.freshness import AnchorCheck, EvidenceStatus, check_freshness
from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.record import ACTIVE, GLOBAL, Memory
from m1nd_runtime.memory.times import DAY_MS, iso_time
from m1nd_runtime.memory.vocabulary import MAX_LABEL_CHARS
from m1nd_runtime.reply.budget import Cut, Window, fit, some
from m1nd_runtime.wire import INLINE, clip

T = TypeVar("T")
ROW_CHARS = 1_200
_ROW_EVIDENCE = 5


@dataclass(frozen=True)
class MemoryRow:
    id: str
    text: str
    score: float | None
    stale: bool
    stale_reason: str | None
    kind: str
    label: str | None
    note: str | None
    author: str
    created_at: str
    age_days: int
    importance: float
    confidence: float | None
    epistemic_label: str | None
    status: str | None
    namespace: str | None
    tags: list[str] | None
    evidence: list[AnchorCheck] | None
    branch: str | None
    superseded_by: str | None
    state: str | None
    text_chars: int | None
    """It is set when the text was cut; `get_node` has all of it."""
    via: str | None = None
    """Says how the memory was reached, when not by its own words."""


@dataclass(frozen=True)
class Page(Generic[T]):
    results: list[T]
    total: int
    cut: Cut = field(metadata=INLINE)


def page(rows: Iterable[T], total: int, window: Window) -> Page[T]:
    """`rows` start at the window's offset."""
    kept, cut = fit(rows, total, window)
    return Page(kept, total, cut)


def rows_of(
    bank: Bank, memories: Sequence[Memory], scores: Mapping[str, float] | None = None, chars: int = ROW_CHARS
) -> list[MemoryRow]:
    statuses = check_freshness(bank.working_tree, memories)
    successors = bank.successors(memory.id for memory in memories)
    return [
        _row(
            bank,
            memory,
            statuses[memory.id],
            (scores or {}).get(memory.id),
            successors.get(memory.id),
            chars,
        )
        for memory in memories
    ]


def _row(
    bank: Bank,
    memory: Memory,
    status: EvidenceStatus,
    score: float | None,
    successor: str | None,
    chars: int,
) -> MemoryRow:
    findings = status.findings
    if chars <= ROW_CHARS:
        worst_first = sorted(findings, key=lambda each: not each.is_stale)[:_ROW_EVIDENCE]
        findings = [
            replace(each, cited=clip(each.cited, 200), diff=None if position else each.diff)
            for position, each in enumerate(worst_first)
        ]
    return MemoryRow(
        id=memory.id,
        text=clip(memory.text, chars),
        score=score,
        stale=status.is_stale,
        stale_reason=status.reason,
        kind=memory.kind,
        label=clip(memory.label, MAX_LABEL_CHARS) if memory.label not in ("", memory.text) else None,
        note=clip(memory.note, MAX_LABEL_CHARS) or None,
        author=memory.author,
        created_at=iso_time(memory.created_at),
        age_days=max(0, bank.now - memory.created_at) // DAY_MS,
        importance=memory.importance,
        confidence=memory.confidence,
        epistemic_label=None if memory.epistemic_label == "unknown" else memory.epistemic_label,
        status=None if memory.status == "open" else memory.status,
        namespace=None if memory.namespace == GLOBAL else memory.namespace,
        tags=some(memory.tags, 1_000) or None,
        evidence=findings or None,
        branch=status.branch,
        superseded_by=successor,
        state=None if memory.state == ACTIVE else memory.state,
        text_chars=len(memory.text) if len(memory.text) > chars else None,
    )


@dataclass(frozen=True)
class MemoryMention:
    """A memory that an action was about, or may be about next."""

    id: str
    text: str
    reason: str | None = None


def mention(memory: Memory, reason: str | None = None) -> MemoryMention:
    return MemoryMention(memory.id, clip(memory.text, 120), reason)
