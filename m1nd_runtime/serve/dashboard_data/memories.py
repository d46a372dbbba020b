"""What the dashboard's Memory view reads and does beyond the tools, whose replies are cut for an agent."""

from collections.abc import Mapping
from dataclasses import replace

from m1nd_runtime.memory import reading, reanchoring
from m1nd_runtime.memory.anchors.freshness import check_freshness
from m1nd_runtime.memory.banks import open_bank
from m1nd_runtime.memory.storage.store import Filter
from m1nd_runtime.memory.views import MemoryRow, Page, page, rows_of
from m1nd_runtime.reply.budget import Window
from m1nd_runtime.runtime.call import Call

_PAGE = 30


def record(call: Call, memory_id: str) -> reading.MemoryDetail:
    """Read a memory with all of its text, evidence and diffs."""
    with open_bank(call) as bank:
        detail = reading.detail(bank, memory_id, None)
        (status,) = check_freshness(
            bank.working_tree, [bank.find(detail.row.id, active=False)], whole_diffs=True
        ).values()
    return replace(detail, row=replace(detail.row, evidence=status.findings or None))


def search_inactive(call: Call, state: str, query: str, offset: int) -> Page[MemoryRow]:
    """The retired or archived memories that hold the most of the query's words. No index has those."""
    words = set(query.casefold().split())
    with open_bank(call) as bank:
        memories = bank.store.select(Filter(state=state))
        texts = (" ".join((each.id, each.wording, *each.tags)).casefold() for each in memories)
        scores = [sum(word in text for word in words) for text in texts]
        most = max([1, *scores])
        found = [memory for memory, count in zip(memories, scores, strict=True) if count == most]
        return page(rows_of(bank, found[offset : offset + _PAGE]), len(found), Window(_PAGE, offset))


def still_holds(call: Call, memory_id: str, moved: Mapping[str, str]) -> dict[str, int]:
    call.check_writable("Anchoring a memory")
    call.prepare_to_write()
    with open_bank(call) as bank:
        return {"version": reanchoring.still_holds(bank, memory_id, "dashboard", moved).version}
