"""Garbage collection by expiry, fading importance and the user's cap. It archives, and never deletes."""

import math
import os
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.memory.anchors.freshness import check_freshness
from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.expiry import deadlines, is_marked_to_expire
from m1nd_runtime.memory.record import ARCHIVED, BOOT, IMPORTANCE_OF_LEVEL, SYSTEM, AccessStats, Memory
from m1nd_runtime.memory.storage.store import ONLY_ACTIVE
from m1nd_runtime.memory.times import DAY_MS
from m1nd_runtime.memory.views import MemoryMention, mention
from m1nd_runtime.memory.vocabulary import GcRule
from m1nd_runtime.reply.budget import some

CAP_VARIABLE = "M1ND_MEMORY_MAX"
LEAST_IMPORTANCE = 0.1
_GRACE_DAYS = 14
_HALF_LIFE_DAYS = 30
_IMMUNE_ACCESSES = 3


@dataclass(frozen=True)
class Collected:
    dry_run: bool
    total: int
    archived: list[MemoryMention]
    """On a dry run, these are the memories that would be archived."""
    spared: dict[str, int]
    next_step: str | None


def effective_importance(memory: Memory, usage: AccessStats, links: int, now: int) -> float:
    since = max(usage.accessed_at, memory.updated_at if memory.version > 1 else memory.created_at)
    fading = 0.5 ** (max(0, now - since) / DAY_MS / _HALF_LIFE_DAYS)
    return float(memory.importance * max(1, math.log1p(usage.accesses)) * fading * (1 + 0.1 * min(links, 5)))


def immunity(memory: Memory, usage: AccessStats, now: int) -> str | None:
    if memory.pinned or memory.kind == BOOT:
        return "pinned"
    if _has_ended(memory, now):
        return None
    if memory.importance >= IMPORTANCE_OF_LEVEL[4]:
        return "important"
    if usage.accesses >= _IMMUNE_ACCESSES or now - usage.accessed_at < _GRACE_DAYS * DAY_MS:
        return "recalled"
    return None


def _has_ended(memory: Memory, now: int) -> bool:
    """Whoever gave it an expiry meant it to go then, however much it is used."""
    return is_marked_to_expire(memory) and (memory.expires_at or 0) <= now


def collect(
    bank: Bank, author: str, rule: GcRule, threshold: float = LEAST_IMPORTANCE, *, dry_run: bool = True
) -> Collected:
    """`expired` takes what expires by itself, `ttl` adds every kind's time to live, and `all` the faded."""
    rows, due = _by_importance(bank), []
    ends = deadlines(bank.store, [memory for memory, _, _ in rows], every_kind=rule != "expired")
    for memory, usage, importance in rows:
        # A kind with a time to live gets all of it.
        if memory.id in ends:
            if ends[memory.id] <= bank.now:
                due.append((memory, usage, "expired"))
        elif rule == "all" and memory.kind not in ("person", "project", "agent") and importance < threshold:
            due.append((memory, usage, f"effective importance {importance:.2g}"))
    chosen, spared = _unprotected(bank, due)
    archived = [mention(*each) for each in chosen] if dry_run else _archive(bank, chosen, author)
    steps = (
        "Run it with --apply, or dry_run false, to archive these.",
        "`m1nd memory list --state archived` lists them; `m1nd memory restore ID` brings one back.",
    )
    return Collected(
        dry_run, len(archived), some(archived, 12_000), dict(spared), steps[not dry_run] if archived else None
    )


def enforce_cap(bank: Bank, new_ids: Collection[str]) -> list[MemoryMention]:
    given = os.environ.get(CAP_VARIABLE, "").strip() or "0"
    if not given.isdecimal():
        raise InvalidInput(
            f"{CAP_VARIABLE} is {given!r}. Nothing was stored.",
            "Set it to a whole number, or to 0 for no cap.",
        )
    excess = bank.store.count(ONLY_ACTIVE) - int(given) if int(given) else 0
    if excess <= 0:
        return []
    due = [
        (memory, usage, f"over the cap of {given}")
        for memory, usage, _ in _by_importance(bank)
        if memory.id not in new_ids and bank.now - memory.created_at >= DAY_MS
    ]
    archived = _archive(bank, _unprotected(bank, due)[0][: min(excess, 50)], SYSTEM)
    if len(archived) < excess:
        bank.notify(
            f"The store is {excess - len(archived)} over {CAP_VARIABLE}; the rest are new or protected."
        )
    return archived


def _by_importance(bank: Bank) -> list[tuple[Memory, AccessStats, float]]:
    memories = bank.store.select(ONLY_ACTIVE)[::-1]
    usage = bank.store.usage(memory.id for memory in memories)
    links = Counter(end for link in bank.store.all_links() for end in link[:2])
    rows = [
        (each, usage[each.id], effective_importance(each, usage[each.id], links[each.id], bank.now))
        for each in memories
        if each.id in usage
    ]
    return sorted(rows, key=lambda row: row[2])


def _unprotected(
    bank: Bank, due: Sequence[tuple[Memory, AccessStats, str]]
) -> tuple[list[tuple[Memory, str]], Counter[str]]:
    spareable = [(each, usage) for each, usage, _ in due if each.pinned or not _has_ended(each, bank.now)]
    protections = {
        memory.id: immunity(memory, usage, bank.now) or ("leased" if memory.id in bank.leased else None)
        for memory, usage in spareable
    }
    statuses = check_freshness(
        bank.working_tree, (each for each, _ in spareable if each.anchors and not protections[each.id])
    )
    # One from another branch may be fresh there.
    protections |= {
        each: "anchored" for each, status in statuses.items() if not status.is_stale or status.branch
    }
    return [(memory, why) for memory, _, why in due if not protections.get(memory.id)], Counter(
        filter(None, protections.values())
    )


def _archive(bank: Bank, chosen: Sequence[tuple[Memory, str]], author: str) -> list[MemoryMention]:
    with bank.store.writing():
        current = bank.store.get(memory.id for memory, _ in chosen)
        return [
            mention(bank.revise(replace(memory, state=ARCHIVED), f"archived: {why}", author), why)
            for memory, why in chosen
            if memory.id in current and current[memory.id].version == memory.version
        ]
