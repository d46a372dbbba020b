"""Changes that upkeep means to make. They are planned first, and a dry run stops there."""

from dataclasses import dataclass, field

from m1nd_runtime.errors import Busy
from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.record import Link, Memory
from m1nd_runtime.reply.budget import some


@dataclass(frozen=True)
class PlannedChange:
    action: str
    id: str
    other_id: str | None = None
    detail: str | None = None


@dataclass
class UpkeepPlan:
    changes: list[PlannedChange] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    removed: list[Link] = field(default_factory=list)
    revised: list[tuple[Memory, str]] = field(default_factory=list)
    created: list[Memory] = field(default_factory=list)

    def link(self, link: Link, action: str = "link") -> None:
        self.links.append(link)
        self.changes.append(PlannedChange(action, link.source, link.target, f"{link.type} {link.weight:.2g}"))

    def unlink(self, link: Link) -> None:
        self.removed.append(link)
        self.changes.append(
            PlannedChange("unlink", link.source, link.target, f"{link.type} {link.weight:.2g}")
        )

    def apply(self, bank: Bank, author: str) -> None:
        with bank.store.writing():
            current = bank.store.get(memory.id for memory, _ in self.revised)
            is_outdated = any(
                each.id not in current or current[each.id].version != each.version for each, _ in self.revised
            )
            if is_outdated or bank.store.get(memory.id for memory in self.created):
                raise Busy(
                    "Another process changed these memories meanwhile. Nothing was changed.", "Run it again."
                )
            for memory in self.created:
                bank.create(memory)
            for memory, change in self.revised:
                bank.revise(memory, change, author)
            for link in self.removed:
                bank.store.remove_link(link)
            for link in self.links:
                bank.store.put_link(link)


@dataclass(frozen=True)
class UpkeepReport:
    dry_run: bool
    total: int
    changes: list[PlannedChange]
    next_step: str | None


def report(changes: list[PlannedChange], dry_run: bool) -> UpkeepReport:
    step = "Run it with --apply, or dry_run false, to make these changes." if dry_run else None
    if not dry_run and any(change.action == "merge" for change in changes):
        step = "`m1nd memory restore ID` brings back a memory that was merged away."
    return UpkeepReport(dry_run, len(changes), some(changes, 14_000), step if changes else None)
