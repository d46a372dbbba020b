"""What an owner does on a schedule. Turns are claimed in the memory store, which all owners share."""

import os
from collections.abc import Callable
from typing import get_args

from m1nd_runtime.errors import InvalidInput, M1ndError
from m1nd_runtime.memory import garbage_collection
from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.banks import open_bank
from m1nd_runtime.memory.jspace.leases import renew_leases
from m1nd_runtime.memory.jspace.store import JspaceStore, LeaseEvent
from m1nd_runtime.memory.record import UPKEEP
from m1nd_runtime.memory.storage.store import ONLY_ACTIVE
from m1nd_runtime.memory.times import now_ms
from m1nd_runtime.memory.upkeep import conflicts, dream
from m1nd_runtime.memory.vocabulary import GcRule
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.wire import clip

GC_VARIABLE = "M1ND_MEMORY_GC"
_LAST_RUN = "upkeep:last"
_INTERVALS_BETWEEN_RUNS = 24

_TASKS: dict[str, Callable[[Bank], str]] = {
    "expiry": lambda bank: (
        f"{garbage_collection.collect(bank, UPKEEP, _gc_rule(), dry_run=False).total} archived"
    ),
    "dream": lambda bank: f"{dream.dream(bank, UPKEEP, dry_run=False).total} changes",
    "conflicts": lambda bank: f"{conflicts.detect(bank, ONLY_ACTIVE).total} open",
}


def run_what_is_due(call: Call, interval_seconds: float) -> list[str]:
    """Give a line for each chore that this owner did."""
    interval_ms = interval_seconds * 1000
    store = call.runtime.keep(JspaceStore)
    loop = store.loop()
    # Leases come first, since they spare memories from expiry. Timers may wake a little early.
    if loop.is_on and now_ms() - loop.renewed_at >= 0.9 * interval_ms:
        renew_leases(call)
    with open_bank(call) as bank:
        if not (bank.store.exists() and bank.store.size()):
            return []
        if _is_due(bank, interval_ms):
            call.prepare_to_write()
        if not _claim(bank, interval_ms):
            return []
    done = [f"{name}: {_do(call, task)}" for name, task in _TASKS.items()]
    store.note(LeaseEvent(now_ms(), "upkeep", None, "; ".join(done)))
    return done


def _gc_rule() -> GcRule:
    given = os.environ.get(GC_VARIABLE, "").strip().lower() or "expired"
    rules: tuple[GcRule, ...] = get_args(GcRule)
    for rule in rules:
        if rule == given:
            return rule
    raise InvalidInput(
        f"{GC_VARIABLE} is {clip(given, 40)!r}, not one of {', '.join(rules)}.", "Set it to one."
    )


def _since_last_run(bank: Bank) -> int | None:
    last = bank.store.settings(_LAST_RUN).get("", "")
    return bank.now - int(last) if last.isdecimal() else None


def _is_due(bank: Bank, interval_ms: float) -> bool:
    return (_since_last_run(bank) or 0) >= _INTERVALS_BETWEEN_RUNS * interval_ms


def _claim(bank: Bank, interval_ms: float) -> bool:
    """The first owner only starts the clock, so that a look at the dashboard archives nothing."""
    with bank.store.writing():
        is_due = _is_due(bank, interval_ms)
        if is_due or _since_last_run(bank) is None:
            bank.store.set_setting(_LAST_RUN, str(bank.now))
        return is_due


def _do(call: Call, task: Callable[[Bank], str]) -> str:
    try:
        with open_bank(call, embeddings=True) as bank:
            return task(bank)
    except M1ndError as error:
        return f"failed ({error.cause})"
