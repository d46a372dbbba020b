"""The global workspace: choosing the few memories that are most in use, and leasing them."""

import math
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.memory.anchors.freshness import check_freshness
from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.banks import open_bank
from m1nd_runtime.memory.jspace.store import KEPT_DAYS, JspaceStore
from m1nd_runtime.memory.record import ACTIVE, AccessStats, Memory
from m1nd_runtime.memory.storage.store import ONLY_ACTIVE
from m1nd_runtime.memory.times import DAY_MS, now_ms
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.wire import KEEP_NULL, clip

CAPACITY = 25
INTERVAL_VARIABLE = "M1ND_UPKEEP_SECONDS"
_INTERVAL_SECONDS = 3_600.0
_LEASE_INTERVALS = 2
_EXAMINED_FOR_OVERVIEW = 2_000
"""An overview looks at the newest and the leased. A renewal, which is rare, looks at all."""
_STORING_TOOLS = ("remember", "memorize", "create_node", "create_nodes")
TEXT_CHARS = 120


@dataclass(frozen=True)
class JspaceEntry:
    id: str
    text: str
    kind: str
    score: float
    accesses: int
    confirmations: int
    stale: bool
    lease_until_ms: int | None


@dataclass(frozen=True)
class FeedbackStatus:
    enabled: bool
    interval_seconds: float
    leased: int
    renewed_at_ms: int | None = field(metadata=KEEP_NULL)


@dataclass(frozen=True)
class JspaceOverview:
    workspace: list[JspaceEntry]
    """The highest score comes first. Those without a lease are the ones that would get one."""
    capacity: int
    examined: int
    feedback: FeedbackStatus
    funnel: dict[str, int]


def interval_seconds() -> float:
    """0 means that owners run no upkeep."""
    with suppress(ValueError):
        seconds = float(os.environ.get(INTERVAL_VARIABLE) or _INTERVAL_SECONDS)
        if math.isfinite(seconds) and 0 <= seconds <= 365 * 86_400:
            return seconds
    raise InvalidInput(
        f"{INTERVAL_VARIABLE} is not a number of seconds, up to a year.",
        f"Its default is {_INTERVAL_SECONDS:.0f}, and 0 turns upkeep off.",
    )


def score_of(memory: Memory, usage: AccessStats, now: int) -> float:
    weeks = max(0, now - (memory.updated_at if memory.version > 1 else memory.created_at)) / DAY_MS / 7
    return memory.importance * (1 + usage.accesses) * (1 + len(memory.confirmed_by)) / (1 + weeks)


def _top_entries(bank: Bank, memories: list[Memory], leases: Mapping[str, int]) -> list[JspaceEntry]:
    """Give the best memories that are fit to be favoured, and those that still hold a lease."""
    fit = {
        each.id: each
        for each in memories
        if each.kind not in ("session", "event") and each.status not in ("refuted", "blocked")
    }
    usage = bank.store.usage(each.id for each in memories)
    scores = {each.id: score_of(each, usage[each.id], bank.now) for each in memories}
    best = sorted(fit, key=lambda each: -scores[each])[: 8 * CAPACITY]
    superseded = bank.successors(best)
    held = [each for each in memories if each.id in leases]
    statuses = check_freshness(bank.working_tree, [*(fit[each] for each in best), *held])
    worthy = [fit[each] for each in best if each not in superseded and not statuses[each].is_stale]
    chosen = [*held, *(each for each in worthy if each.id not in leases)][:CAPACITY]
    return [
        JspaceEntry(
            id=each.id,
            text=clip(each.label or each.text, TEXT_CHARS),
            kind=each.kind,
            score=scores[each.id],
            accesses=usage[each.id].accesses,
            confirmations=len(each.confirmed_by),
            stale=statuses[each.id].is_stale,
            lease_until_ms=leases.get(each.id),
        )
        for each in sorted(chosen, key=lambda each: -scores[each.id])
    ]


def renew_leases(call: Call) -> None:
    store = call.runtime.keep(JspaceStore)
    with open_bank(call) as bank:
        ids = [entry.id for entry in _top_entries(bank, bank.store.select(ONLY_ACTIVE), {})]
    lease_ms = round(_LEASE_INTERVALS * (interval_seconds() or _INTERVAL_SECONDS) * 1000)
    with store.file.write():
        # Somebody may have switched it off meanwhile.
        if store.loop().is_on:
            store.lease(ids, now := now_ms(), now + lease_ms, "it is no longer among the best")


def feedback(call: Call, enabled: bool | None = None) -> FeedbackStatus:
    store = call.runtime.keep(JspaceStore)
    if enabled is not None:
        store.switch(enabled, now_ms())
    if enabled:
        renew_leases(call)
    loop = store.loop()
    renewed = loop.renewed_at if loop.is_on else 0
    return FeedbackStatus(loop.is_on, interval_seconds(), len(store.leases(now_ms())), renewed or None)


def overview(call: Call) -> JspaceOverview:
    store = call.runtime.keep(JspaceStore)
    with open_bank(call) as bank:
        leases = store.leases(bank.now)
        pool = {each.id: each for each in bank.store.select(ONLY_ACTIVE, _EXAMINED_FOR_OVERVIEW)}
        pool |= {name: each for name, each in bank.store.get(leases).items() if each.state == ACTIVE}
        entries = _top_entries(bank, list(pool.values()), leases)
        by_tool = store.calls_by_tool(bank.now - KEPT_DAYS * DAY_MS)
        funnel = {
            "calls": sum(by_tool.values()),
            "calls_that_stored": sum(by_tool.get(name, 0) for name in _STORING_TOOLS),
            "memories": bank.store.count(ONLY_ACTIVE),
            "leased": sum(entry.lease_until_ms is not None for entry in entries),
        }
    return JspaceOverview(entries, CAPACITY, len(pool), feedback(call), funnel)


def change_markers(call: Call) -> dict[str, object]:
    """Give, for each kind of event, a cheap value that differs when there is something new to show."""
    with open_bank(call) as bank:
        newest = bank.store.changes(1) if bank.store.exists() else []
    return {
        "memory_changed": [(each.id, each.version) for each in newest],
        "activity": call.runtime.keep(JspaceStore).pulse(),
    }
