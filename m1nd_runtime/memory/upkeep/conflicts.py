"""Memories that may not both be true. m1nd points them out; a person or an agent decides."""

from dataclasses import dataclass

from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.record import Link
from m1nd_runtime.memory.similarity import SimilarityMatch, disagreement, find_similar
from m1nd_runtime.memory.storage.store import Filter
from m1nd_runtime.memory.views import MemoryMention, mention
from m1nd_runtime.redaction import redact
from m1nd_runtime.reply.budget import some

CONTRADICTS = "contradicts"
MOST_EXAMINED = 2_000


@dataclass(frozen=True)
class Conflict:
    newer: MemoryMention
    older: MemoryMention
    reason: str


@dataclass(frozen=True)
class Conflicts:
    conflicts: list[Conflict]
    total: int
    examined: int | None
    next_step: str | None


def detect(bank: Bank, wanted: Filter) -> Conflicts:
    """Examine the newest memories, and record what disagrees as `contradicts` links."""
    memories = bank.store.select(wanted, MOST_EXAMINED)
    found = {
        frozenset((memory.id, other.memory.id)): Link(
            memory.id, other.memory.id, CONTRADICTS, other.similarity, "auto", reason
        )
        for memory in reversed(memories)
        for other in find_similar(bank, memory)
        if (reason := disagreement(memory, other))
    }
    with bank.store.writing():
        known = bank.store.links_of([each.id for each in memories], CONTRADICTS)
        for link in known:
            if link.is_deliberate:
                found.pop(frozenset(link[:2]), None)
            else:
                bank.store.remove_link(link)
        for link in found.values():
            bank.store.put_link(link)
    return open_conflicts(bank, wanted, len(memories))


def open_conflicts(bank: Bank, wanted: Filter, examined: int | None = None) -> Conflicts:
    """A conflict is settled once either side is forgotten, superseded or refuted, or reworded to agree."""
    links = [link for link in bank.store.all_links() if link.type in (CONTRADICTS, "incompatible_with")]
    ids = {entry.id for entry in bank.store.entries({end for link in links for end in link[:2]}, wanted)}
    memories = bank.store.get(ids - bank.successors(ids).keys())
    conflicts = []
    for link in links:
        if link.source in memories and link.target in memories:
            older, newer = sorted(
                (memories[link.target], memories[link.source]), key=lambda each: each.created_at
            )
            reason = (
                (redact(link.note) or f"linked as {link.type}")
                if link.is_deliberate
                else disagreement(newer, SimilarityMatch(older, 0, link.weight))
            )
            # Refuting one side settles it, unless both sides say the same.
            if reason and ("refuted" not in (older.status, newer.status) or "refuted" in reason):
                conflicts.append((newer.created_at, Conflict(mention(newer), mention(older), reason)))
    rows = [conflict for _, conflict in sorted(conflicts, key=lambda pair: -pair[0])]
    step = "`forget` the wrong one, or `link` the right one to it as `supersedes`." if rows else None
    return Conflicts(some(rows, 14_000), len(rows), examined, step)
