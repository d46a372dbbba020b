"""Bringing back all that an owner's upkeep archived, and nothing that a person put away."""

from dataclasses import dataclass

from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.expiry import has_given_expiry
from m1nd_runtime.memory.record import ACTIVE, ARCHIVED, FORGOTTEN, UPKEEP, Memory
from m1nd_runtime.memory.repeats import normal_form
from m1nd_runtime.memory.storage.store import Filter
from m1nd_runtime.memory.views import MemoryMention, mention
from m1nd_runtime.memory.writing import restore

_BY_AGE_OR_DISUSE = ("archived: expired", "archived: effective importance")


@dataclass(frozen=True)
class Unarchived:
    dry_run: bool
    total: int
    restored: list[MemoryMention]
    """On a dry run, these are the memories that would be restored."""
    left: list[MemoryMention]
    """Upkeep archived these too, but each has a reason to stay there."""


def undo_upkeep(bank: Bank, author: str, *, dry_run: bool) -> Unarchived:
    restored: dict[tuple[str, ...], Memory] = {}
    left = []
    if bank.store.exists():
        with bank.store.reading() if dry_run else bank.store.writing():
            for memory in bank.store.select(Filter(state=ARCHIVED)):
                if memory.changed_by != UPKEEP or not memory.change.startswith(_BY_AGE_OR_DISUSE):
                    continue
                said = (memory.key, *_scope(memory), normal_form(memory.text))
                if said in restored:
                    left.append(mention(memory, f"it was stored again as {restored[said].id}"))
                elif reason := _reason_to_stay(bank, memory):
                    left.append(mention(memory, reason))
                else:
                    restored[said] = memory
            for memory in () if dry_run else restored.values():
                restore(bank, memory.id, author)
    return Unarchived(dry_run, len(restored), list(map(mention, restored.values())), left)


def _scope(memory: Memory) -> tuple[str, ...]:
    return memory.namespace, memory.workspace, memory.label


def _reason_to_stay(bank: Bank, memory: Memory) -> str | None:
    if has_given_expiry(bank.store.versions(memory.id)):
        return "it was given that expiry"
    for repeat in () if memory.key else bank.store.with_text(memory.text):
        if _scope(repeat) == _scope(memory):
            if repeat.state == ACTIVE:
                return f"it was stored again as {repeat.id}"
            if repeat.state == FORGOTTEN and repeat.updated_at >= memory.updated_at:
                return f"the same text was retracted since, as {repeat.id}"
    return None
