"""Letting go: expiry, fading importance and the user's cap. All of it goes to an archive, never away."""

import math
import os
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.graph.budget import some
from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.freshness import judge
from m1nd_runtime.memory.record import ARCHIVED, BOOT, IMPORTANCE_OF_LEVEL, Memory, Usage
from m1nd_runtime.memory.store import LIVING
from m1nd_runtime.memory.times import DAY_MS
from m1nd_runtime.memory.views import Mention, mention

CAP_VARIABLE = "M1ND_MEMORY_MAX"
LEAST_IMPORTANCE = 0.1
_TTL_DAYS = {
    "session": 30, "event": 30, "question": 30, "problem": 60, "topic": 60, "fact": 90, "advice": 90,
    "concept": 120, "decision": 180, "preference": 365,
}  # fmt: skip
_GRACE_DAYS = 14
_HALF_LIFE_DAYS = 30
_IMMUNE_ACCESSES = 3


@dataclass(frozen=True)
class Collected:
    dry_run: bool
    total: int
    archived: list[Mention]
    """On a dry run, those that would be."""
    spared: dict[str, int]
    next_step: str | None


def expiry_for(kind: str, since: int) -> int | None:
    return since + _TTL_DAYS[kind] * DAY_MS if kind in _TTL_DAYS else None


def renewed(memory: Memory, now: int) -> Memory:
    """With its whole time to live ahead of it, since someone has just vouched for it."""
    if memory.expires_at is None:
        return memory
    return replace(memory, expires_at=max(memory.expires_at, expiry_for(memory.kind, now) or 0))


def effective_importance(memory: Memory, usage: Usage, links: int, now: int) -> float:
    since = max(usage.accessed_at, memory.updated_at if memory.version > 1 else memory.created_at)
    fading = 0.5 ** (max(0, now - since) / DAY_MS / _HALF_LIFE_DAYS)
    return float(memory.importance * max(1, math.log1p(usage.accesses)) * fading * (1 + 0.1 * min(links, 5)))


def immunity(memory: Memory, usage: Usage, now: int) -> str | None:
    if memory.pinned or memory.kind == BOOT:
        return "pinned"
    if memory.importance >= IMPORTANCE_OF_LEVEL[4]:
        return "important"
    if usage.accesses >= _IMMUNE_ACCESSES or now - usage.accessed_at < _GRACE_DAYS * DAY_MS:
        return "recalled"
    return None


def collect(
    bank: Bank, author: str, threshold: float = LEAST_IMPORTANCE, *, dry_run: bool = True
) -> Collected:
    due = []
    for memory, usage, worth in _by_worth(bank):
        # A kind with a time to live gets all of it.
        if memory.expires_at is not None and memory.expires_at <= bank.now:
            due.append((memory, usage, "expired"))
        elif (
            memory.expires_at is None
            and memory.kind not in ("person", "project", "agent")
            and worth < threshold
        ):
            due.append((memory, usage, f"effective importance {worth:.2g}"))
    chosen, spared = _unprotected(bank, due)
    archived = [mention(*each) for each in chosen] if dry_run else _archive(bank, chosen, author)
    steps = (
        "Run it with --apply, or dry_run false, to archive these.",
        "`m1nd memory list --state archived` lists them; `m1nd memory restore ID` brings one back.",
    )
    return Collected(
        dry_run, len(archived), some(archived, 12_000), dict(spared), steps[not dry_run] if archived else None
    )


def enforce_cap(bank: Bank, new_ids: Collection[str]) -> list[Mention]:
    given = os.environ.get(CAP_VARIABLE, "").strip() or "0"
    if not given.isdecimal():
        raise InvalidInput(
            f"{CAP_VARIABLE} is {given!r}. Nothing was stored.",
            "Set it to a whole number, or to 0 for no cap.",
        )
    excess = bank.store.count(LIVING) - int(given) if int(given) else 0
    if excess <= 0:
        return []
    due = [
        (memory, usage, f"over the cap of {given}")
        for memory, usage, _ in _by_worth(bank)
        if memory.id not in new_ids and bank.now - memory.created_at >= DAY_MS
    ]
    archived = _archive(bank, _unprotected(bank, due)[0][: min(excess, 50)], "m1nd")
    if len(archived) < excess:
        bank.notify(
            f"The store is {excess - len(archived)} over {CAP_VARIABLE}; the rest are new or protected."
        )
    return archived


def _by_worth(bank: Bank) -> list[tuple[Memory, Usage, float]]:
    memories = bank.store.select(LIVING)[::-1]
    usage = bank.store.usage(memory.id for memory in memories)
    links = Counter(end for link in bank.store.all_links() for end in link[:2])
    rows = [
        (each, usage[each.id], effective_importance(each, usage[each.id], links[each.id], bank.now))
        for each in memories
    ]
    return sorted(rows, key=lambda row: row[2])


def _unprotected(
    bank: Bank, due: Sequence[tuple[Memory, Usage, str]]
) -> tuple[list[tuple[Memory, str]], Counter[str]]:
    shields = {
        memory.id: immunity(memory, usage, bank.now) or ("leased" if memory.id in bank.leased else None)
        for memory, usage, _ in due
    }
    standings = judge(
        bank.checkout, (memory for memory, _, _ in due if memory.anchors and not shields[memory.id])
    )
    # One from another branch may be fresh there.
    shields |= {
        each: "anchored" for each, standing in standings.items() if not standing.is_stale or standing.branch
    }
    return [(memory, why) for memory, _, why in due if not shields[memory.id]], Counter(
        filter(None, shields.values())
    )


def _archive(bank: Bank, chosen: Sequence[tuple[Memory, str]], author: str) -> list[Mention]:
    with bank.store.writing():
        current = bank.store.get(memory.id for memory, _ in chosen)
        return [
            mention(bank.revise(replace(memory, state=ARCHIVED), f"archived: {why}", author), why)
            for memory, why in chosen
            if current[memory.id].version == memory.version
        ]
