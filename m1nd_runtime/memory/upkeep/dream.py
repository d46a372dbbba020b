"""Consolidation: links that others bear out grow, the rest fade, and clusters get a concept that names them.

It touches only links that m1nd made itself, and it invents no claim: a concept lists its members' words.
"""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass

from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.expiry import end_of_ttl
from m1nd_runtime.memory.record import DERIVED, SYSTEM, Link, Memory, digest_of
from m1nd_runtime.memory.similarity import find_similar
from m1nd_runtime.memory.storage.store import ONLY_ACTIVE, Filter
from m1nd_runtime.memory.times import iso_time
from m1nd_runtime.memory.upkeep.graph import MemoryGraph
from m1nd_runtime.memory.upkeep.plans import PlannedChange, UpkeepPlan, UpkeepReport, report
from m1nd_runtime.memory.upkeep.repairs import is_related
from m1nd_runtime.memory.words import terms_of_word, words_of

_LAST_RUN = "dream:last"
_GAIN, _LOSS, _FADED = 0.05, 0.01, 0.05
_SMALLEST_CLUSTER = 4
_MOST_ISOLATED = 50


def dream(bank: Bank, author: str, *, dry_run: bool = True) -> UpkeepReport:
    graph, plan = MemoryGraph(bank, ONLY_ACTIVE), UpkeepPlan()
    _reweigh(graph, plan)
    _link_isolated(bank, graph, plan)
    _name_clusters(bank, graph, plan)
    if not dry_run:
        with bank.store.writing():
            plan.apply(bank, author)
            counts = Counter(change.action for change in plan.changes)
            bank.store.set_setting(_LAST_RUN, json.dumps({"at": iso_time(bank.now), "changes": counts}))
    return report(plan.changes[::-1], dry_run)


def _reweigh(graph: MemoryGraph, plan: UpkeepPlan) -> None:
    """A link whose ends share a neighbour is inside a cluster."""
    around = defaultdict(set)
    for link in graph.links:
        around[link.source].add(link.target)
        around[link.target].add(link.source)
    for link in graph.every_link:
        if (
            link.is_deliberate
            or link.type not in ("entity", "semantic", "relates_to")
            or not {*link[:2]} <= graph.memories.keys()
        ):
            continue
        is_inside = not around[link.source].isdisjoint(around[link.target])
        weight = round(min(1.0, link.weight + (_GAIN if is_inside else -_LOSS)), 3)
        if weight < _FADED:
            plan.unlink(link)
        elif weight != link.weight:
            plan.link(link._replace(weight=weight), "strengthen" if is_inside else "weaken")


def _link_isolated(bank: Bank, graph: MemoryGraph, plan: UpkeepPlan) -> None:
    joined = {frozenset(link[:2]) for link in graph.every_link if link.type != "temporal"}
    for (memory,) in [group for group in graph.components() if len(group) == 1][:_MOST_ISOLATED]:
        for other in filter(is_related, find_similar(bank, memory, 3)):
            if (pair := frozenset((memory.id, other.memory.id))) not in joined:
                joined.add(pair)
                plan.link(
                    Link(
                        memory.id,
                        other.memory.id,
                        "relates_to",
                        round(0.1 + 0.3 * other.similarity, 3),
                        "dream",
                    )
                )


def _name_clusters(bank: Bank, graph: MemoryGraph, plan: UpkeepPlan) -> None:
    # Also by a concept that was forgotten, which must not be dreamt again.
    concepts = {each.id for each in bank.store.select(Filter(namespace=DERIVED, state=None))}
    covered = {
        link.target for link in graph.every_link if link.type == "contains" and link.source in concepts
    }
    for group in graph.components(link for link in graph.links if concepts.isdisjoint(link[:2])):
        if len(group) < _SMALLEST_CLUSTER or 2 * sum(each.id in covered for each in group) >= len(group):
            continue
        counts = Counter(
            word
            for each in group
            for word in dict.fromkeys(words_of(each.wording.lower()))
            if terms_of_word(word)
        )
        label = ", ".join(word for word, _ in counts.most_common(4))
        concept_id = f"m{digest_of(*sorted(each.id for each in group), length=12)}"
        if concept_id in concepts:
            continue
        text = f"{len(group)} linked memories about {label}."
        plan.created.append(
            Memory(
                text,
                concept_id,
                "concept",
                label,
                importance=0.3,
                epistemic_label="inferred",
                author=SYSTEM,
                namespace=DERIVED,
                expires_at=end_of_ttl("concept", bank.now),
            )
        )
        plan.links += [Link(concept_id, each.id, "contains", 0.8, "dream") for each in group]
        plan.changes.append(PlannedChange("concept", concept_id, None, text))


@dataclass(frozen=True)
class DreamStatus:
    last_run: str | None
    last_changes: dict[str, int] | None
    concepts: int
    next_step: str


def dream_status(bank: Bank) -> DreamStatus:
    last = json.loads(bank.store.settings(_LAST_RUN).get("", "{}"))
    step = f"{'' if last else 'No cycle has run. '}`dream` shows what one would do."
    return DreamStatus(last.get("at"), last.get("changes"), bank.store.count(Filter(namespace=DERIVED)), step)
