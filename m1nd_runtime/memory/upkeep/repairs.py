"""Mending the graph of memories: merging repeats, and adding, moving or dropping links."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import get_args

from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.expiry import deadlines
from m1nd_runtime.memory.record import ARCHIVED, SUPERSEDES, Link, Memory
from m1nd_runtime.memory.similarity import SimilarityMatch, find_similar
from m1nd_runtime.memory.storage.store import Filter
from m1nd_runtime.memory.upkeep.graph import MemoryGraph
from m1nd_runtime.memory.upkeep.plans import PlannedChange, UpkeepPlan, UpkeepReport, report
from m1nd_runtime.memory.vocabulary import Repair
from m1nd_runtime.wire import clip

MERGED_INTO = "merged_into"
_MOST_EXAMINED = 1_000
_NOISE = 0.3


def repair(
    bank: Bank, names: Sequence[str], wanted: Filter, author: str, *, dry_run: bool = True
) -> UpkeepReport:
    changes: list[PlannedChange] = []
    for name in [name for name in get_args(Repair) if name in names or not names]:
        plan = _REPAIRS[name](bank, MemoryGraph(bank, wanted))
        changes += plan.changes
        if plan.changes and not dry_run:
            plan.apply(bank, author)
    return report(changes, dry_run)


def is_related(other: SimilarityMatch) -> bool:
    return other.overlap >= 0.15 or other.cosine >= 0.45


def _merge_duplicates(bank: Bank, graph: MemoryGraph) -> UpkeepPlan:
    plan = UpkeepPlan()
    groups = graph.duplicates()
    superseded = bank.successors(each.id for group in groups for each in group)
    ends = deadlines(bank.store, [each for group in groups for each in group])
    replacements: dict[str, str] = {}
    for group in groups:
        # What was meant to last must not be merged into something that expires sooner.
        kept, *others = sorted(group, key=lambda each: (each.id in superseded, -ends.get(each.id, math.inf)))
        for each in others:
            evidence = {anchor.cited: anchor for anchor in (*each.evidence, *kept.evidence)}
            kept = replace(
                kept, evidence=tuple(evidence.values()), tags=tuple(dict.fromkeys(kept.tags + each.tags))
            )
            kept = replace(
                kept, importance=max(kept.importance, each.importance), pinned=kept.pinned or each.pinned
            )
            plan.revised.append((replace(each, state=ARCHIVED), f"archived: merged into {kept.id}"))
            plan.links.append(Link(each.id, kept.id, MERGED_INTO, 1.0, "repair"))
            plan.changes.append(PlannedChange("merge", each.id, kept.id, clip(each.text, 120)))
            replacements[each.id] = kept.id
        if kept != graph.memories[kept.id]:
            plan.revised.append((kept, "took in its duplicates"))
    plan.links += _inherited(graph, replacements)
    return plan


def _inherited(graph: MemoryGraph, replacements: dict[str, str]) -> list[Link]:
    """Links are copied and not moved, so that a memory that is restored still has its own."""
    known = {link[:3] for link in graph.every_link}
    moved = (
        link._replace(
            source=replacements.get(link.source, link.source),
            target=replacements.get(link.target, link.target),
        )
        for link in graph.every_link
        if link.is_deliberate
        and link.type != MERGED_INTO
        and not (link.type == SUPERSEDES and link.target in replacements)
    )
    return [
        link
        for link in moved
        if link[:3] not in known and link.source != link.target and {*link[:2]} <= graph.memories.keys()
    ]


def _repair_orphan_edges(bank: Bank, graph: MemoryGraph) -> UpkeepPlan:
    """Links to a memory that was merged away or superseded are given to what took its place."""
    plan = UpkeepPlan()
    replacements = {
        link.source: link.target
        for link in graph.every_link
        if link.type == MERGED_INTO and link.source not in graph.memories
    }
    replacements |= {
        link.target: link.source
        for link in graph.every_link
        if link.type == SUPERSEDES and link.target not in graph.memories
    }
    for link in _inherited(graph, replacements):
        plan.link(link, "repoint")
    ends = {end for link in graph.every_link for end in link[:2]} - graph.memories.keys()
    lost = ends - bank.store.usage(ends).keys()
    for link in graph.every_link:
        if lost.intersection(link[:2]):
            plan.unlink(link)
    return plan


def _join(bank: Bank, graph: MemoryGraph, is_meant: Callable[[list[Memory]], bool]) -> UpkeepPlan:
    plan = UpkeepPlan()
    components = graph.components()
    home = {each.id: position for position, group in enumerate(components) for each in group}
    joined: set[frozenset[int]] = set()
    for group in [group for group in reversed(components) if is_meant(group)][:_MOST_EXAMINED]:
        own = home[group[0].id]
        offers = [
            (other, memory)
            for memory in group[:5]
            for other in find_similar(bank, memory, 10)
            if is_related(other) and home.get(other.memory.id, own) != own
        ]
        if offers:
            other, memory = max(offers, key=lambda offer: offer[0].similarity)
            if (pair := frozenset((own, home[other.memory.id]))) not in joined:
                joined.add(pair)
                plan.link(Link(memory.id, other.memory.id, "relates_to", 0.5, "repair"))
    return plan


_REPAIRS: dict[str, Callable[[Bank, MemoryGraph], UpkeepPlan]] = {
    "merge-duplicates": _merge_duplicates,
    "repair-orphan-edges": _repair_orphan_edges,
    "link-orphans": lambda bank, graph: _join(bank, graph, lambda group: len(group) == 1),
    "connect-components": lambda bank, graph: _join(bank, graph, lambda group: len(group) > 1),
}


def refine(bank: Bank, memory_id: str, feedback: str, author: str) -> UpkeepReport:
    memory, plan = bank.find(memory_id), UpkeepPlan()
    links = bank.store.links_of([memory.id])
    if feedback == "missing_context":
        linked = {link.other(memory.id) for link in links if link.type != "temporal"}
        for other in [
            each
            for each in find_similar(bank, memory, 20)
            if is_related(each) and each.memory.id not in linked
        ][:5]:
            plan.link(Link(memory.id, other.memory.id, "relates_to", round(other.similarity, 3)))
    elif feedback == "too_much_noise":
        for link in [link for link in links if link.weight < _NOISE and link.type != SUPERSEDES][-20:]:
            plan.unlink(link)
    elif not 50 <= (size := len(memory.text.encode())) <= 2_000:
        advice = "too short to stand alone: add to it" if size < 50 else "too long for one memory: split it"
        plan.changes.append(PlannedChange("flag", memory.id, None, f"{size} bytes is {advice}"))
    plan.apply(bank, author)
    return report(plan.changes, False)
