"""How healthy a store is, and which command would mend what."""

from dataclasses import dataclass

from m1nd_runtime.memory.anchors.freshness import UNRESOLVED, check_freshness
from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.expiry import deadlines
from m1nd_runtime.memory.storage.store import Filter
from m1nd_runtime.memory.upkeep.conflicts import open_conflicts
from m1nd_runtime.memory.upkeep.graph import MemoryGraph


@dataclass(frozen=True)
class Quality:
    score: int | None
    grade: str | None
    memories: int
    links: int
    anchored: int
    stale: int
    unresolved_evidence: int
    conflicts: int
    duplicates: int
    expired: int
    orphans: int
    components: int
    largest_component: int
    advice: list[str]


def quality(bank: Bank, wanted: Filter) -> Quality:
    graph = MemoryGraph(bank, wanted)
    memories, components = graph.memories.values(), graph.components()
    statuses = check_freshness(bank.working_tree, (each for each in memories if each.evidence)).values()
    anchored = sum(bool(each.anchors) for each in memories)
    stale = sum(each.is_stale for each in statuses)
    unresolved = sum(finding.status == UNRESOLVED for each in statuses for finding in each.findings)
    conflicts = open_conflicts(bank, wanted).total
    duplicates = sum(len(group) - 1 for group in graph.duplicates())
    ends = deadlines(bank.store, [each for each in memories if not each.anchors])
    expired = sum(end <= bank.now for end in ends.values())
    orphans, count = sum(len(group) == 1 for group in components), len(memories)
    largest = len(components[0]) if components else 0
    # Being wrong weighs more than being unconnected.
    faults = [
        (35, stale / (anchored or 1)),
        (25, 2 * conflicts / (count or 1)),
        (20, duplicates / (count or 1)),
        (10, expired / (count or 1)),
        (10, orphans / count if count > 1 else 0),
    ]
    score = round(100 - sum(weight * min(share, 1) for weight, share in faults)) if count else None
    advice = {
        "`m1nd memory verify` shows what changed under the stale memories.": stale,
        "`m1nd memory conflicts` lists the pairs that disagree.": conflicts,
        "`m1nd memory repair merge-duplicates` merges those that say the same.": duplicates,
        "`m1nd memory gc --rule expired` archives those that have expired, unless in use.": expired,
        "`m1nd memory repair link-orphans` links the unlinked to their nearest.": orphans > 1,
    }
    return Quality(
        score=score,
        grade=None if score is None else "FDCBA"[min(4, max(0, score // 10 - 5))],
        memories=count,
        links=len(graph.links),
        anchored=anchored,
        stale=stale,
        unresolved_evidence=unresolved,
        conflicts=conflicts,
        duplicates=duplicates,
        expired=expired,
        orphans=orphans,
        components=len(components),
        largest_component=largest,
        advice=[line for line, applies in advice.items() if applies],
    )
