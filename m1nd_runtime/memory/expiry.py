"""When a memory's time is up.

By itself a memory expires only if somebody gave it an expiry, or if it is a record of something passing: a
session, an event, or a concept that `dream` made. The other kinds' time to live counts only when asked for.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.memory.record import DERIVED, SYSTEM, Memory
from m1nd_runtime.memory.storage.store import MemoryStore
from m1nd_runtime.memory.times import DAY_MS, parse_time
from m1nd_runtime.wire import clip

_TTL_DAYS = {
    "session": 30, "event": 30, "question": 30, "problem": 60, "topic": 60, "fact": 90, "advice": 90,
    "concept": 120, "decision": 180, "preference": 365,
}  # fmt: skip
_TRANSIENT_KINDS = ("session", "event")
_GIVEN = "given_expiry"
"""The detail that tells a chosen expiry from a default one of the same length."""
_CLOCK_SLACK_MS = 60_000
"""MindBank reads the clock once for a node's creation, and again for its default expiry."""
_UNIT_MS = {"h": DAY_MS // 24, "d": DAY_MS, "w": 7 * DAY_MS}


def parse_expiry(given: str, now: int) -> int | None:
    """Read a time, a span such as `30d`, or `never`."""
    text = given.strip().lower()
    if text == "never":
        return None
    if span := re.fullmatch(r"([0-9]{1,5}) *(h|hours?|d|days?|w|weeks?)", text):
        return now + int(span[1]) * _UNIT_MS[span[2][0]]
    try:
        return parse_time(given)
    except InvalidInput:
        raise InvalidInput(
            f"{clip(given, 60)!r} is not an expiry. Nothing was changed.",
            "Give a date such as 2026-03-01, a span such as 12h, 30d or 2w, or `never`.",
        ) from None


def end_of_ttl(kind: str, since: int) -> int | None:
    return since + _TTL_DAYS[kind] * DAY_MS if kind in _TTL_DAYS else None


def expiry_for(kind: str, since: int) -> int | None:
    """The expiry that a new memory gets when nobody gives it one."""
    return end_of_ttl(kind, since) if kind in _TRANSIENT_KINDS else None


def is_transient(memory: Memory) -> bool:
    return memory.kind in _TRANSIENT_KINDS or (memory.namespace, memory.author) == (DERIVED, SYSTEM)


def is_marked_to_expire(memory: Memory) -> bool:
    return memory.expires_at is not None and memory.details.get(_GIVEN) == memory.expires_at


def with_expiry(memory: Memory, given: int | None) -> Memory:
    details = {name: value for name, value in memory.details.items() if name != _GIVEN}
    return replace(memory, expires_at=given, details=details if given is None else details | {_GIVEN: given})


def renewed(memory: Memory, now: int) -> Memory:
    """Give the memory its whole time to live again, since someone has just vouched for it."""
    if memory.expires_at is None or is_marked_to_expire(memory):
        return memory
    return replace(memory, expires_at=max(memory.expires_at, end_of_ttl(memory.kind, now) or 0))


def revived(memory: Memory, now: int) -> Memory:
    """Take away an expiry that would send the memory straight back to the archive."""
    if is_marked_to_expire(memory) and (memory.expires_at or 0) > now:
        return memory
    return replace(with_expiry(memory, None), expires_at=expiry_for(memory.kind, now))


def has_given_expiry(versions: Sequence[Memory]) -> bool:
    """Stored records may carry their kind's default, which is a time to live after one of their writes."""
    expires_at = versions[-1].expires_at
    if expires_at is None:
        return False
    defaults = (
        end_of_ttl(each.kind, since) for each in versions for since in (each.created_at, each.updated_at)
    )
    return is_marked_to_expire(versions[-1]) or not any(
        abs(default - expires_at) <= _CLOCK_SLACK_MS for default in defaults if default is not None
    )


def deadlines(store: MemoryStore, memories: Sequence[Memory], *, every_kind: bool = False) -> dict[str, int]:
    """Give the time at which each memory expires, if it does.

    With `every_kind`, each kind's time to live counts.
    """
    asked = [each for each in memories if every_kind or each.expires_at is not None or is_transient(each)]
    histories = store.histories(each.id for each in asked if each.version > 1)
    found = {each.id: _deadline(histories.get(each.id, [each]), every_kind) for each in asked}
    return {memory_id: deadline for memory_id, deadline in found.items() if deadline is not None}


def _deadline(versions: Sequence[Memory], every_kind: bool) -> int | None:
    memory = versions[-1]
    if not (every_kind or is_transient(memory) or has_given_expiry(versions)):
        return None
    if memory.expires_at is not None:
        return memory.expires_at
    vouched = [
        each.updated_at
        for before, each in pairwise(versions)
        if each.text != before.text or each.change.startswith(("confirmed", "restored"))
    ]
    # A mined memory is dated when it was said, which may be long before it was stored.
    stored = versions[0].updated_at if "mined" in memory.details else memory.created_at
    return end_of_ttl(memory.kind, max([stored, *vouched]))
