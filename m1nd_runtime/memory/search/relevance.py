"""Choosing the memories that bear on a task or on some code."""

import os
from collections.abc import Sequence

from m1nd_runtime.memory.anchors.freshness import AnchorCheck, EvidenceStatus, check_freshness
from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.record import BOOT, Memory
from m1nd_runtime.memory.search.query import parse
from m1nd_runtime.memory.search.ranking import rank
from m1nd_runtime.memory.search.surfaced import SurfacedMemory
from m1nd_runtime.memory.storage.store import ONLY_ACTIVE, Filter
from m1nd_runtime.wire import clip

_MOST_CHECKED = 200
_MOST_BOOT_ENTRIES = 10
_CLAIM_CHARS = 320


def relevant_memories(
    bank: Bank, task: str | None, paths: Sequence[str], node_ids: Sequence[str], limit: int, briefing: bool
) -> list[SurfacedMemory]:
    # A node id is `file::<path>` or `file::<path>::<kind>::<name>`.
    targets = [
        (parts[1], parts[3] if len(parts) > 3 else "")
        for parts in (each.split("::") for each in node_ids)
        if len(parts) > 1
    ]
    targets += [(path, "") for path in paths]
    store, tree = bank.store, bank.working_tree
    with store.reading():
        ranked = rank(store, parse(task), ONLY_ACTIVE, limit) if task else None
        top = max(ranked.scores.values(), default=1.0) if ranked else 1.0
        by_words = (
            {each: score / top for each, score in ranked.scores.items() if each in ranked.answers}
            if ranked
            else {}
        )
        names = {name.rpartition(".")[2] for _, name in targets if name}
        cited = store.citing({tree.stored(path) for path, _ in targets}, names, _MOST_CHECKED)
        if targets:
            # What was in a file that is gone may be in one of these now.
            local = ((path, tree.local(path)) for path in store.cited_paths())
            gone = [path for path, here in local if here and not os.path.lexists(tree.workspace.root / here)]
            cited += store.citing(gone, (), _MOST_CHECKED // 4)
        boot = store.select(Filter(kinds=(BOOT,)), _MOST_BOOT_ENTRIES) if briefing else []
        if len(boot) == _MOST_BOOT_ENTRIES < (total := store.count(Filter(kinds=(BOOT,)))):
            bank.notify(f"These are the newest {len(boot)} of {total} boot entries; `boot_memory` lists all.")
        newest = store.select(ONLY_ACTIVE, limit + len(boot)) if briefing else []
        memories = store.get([*list(by_words)[: 4 * limit], *cited]) | {
            each.id: each for each in (*boot, *newest)
        }
        superseded = bank.successors(memories)
    memories = {
        each.id: each for each in memories.values() if each.id not in superseded and each.status != "refuted"
    }
    statuses = check_freshness(tree, memories.values())
    if briefing:
        memories = {
            each: memory
            for each, memory in memories.items()
            if not (statuses[each].branch and statuses[each].is_stale)
        }
    first = [each for each in boot if each.id in memories]
    closest = {
        each.id: _closest(each, statuses[each.id], targets, bank)
        for each in memories.values()
        if each not in first
    }
    scores = {each: found[0] + by_words.get(each, 0) for each, found in closest.items()}
    ids = sorted(
        (each for each in scores if scores[each]),
        key=lambda each: (-round(scores[each], 2), -memories[each].importance, -memories[each].created_at),
    )
    chosen = [memories[each] for each in ids] or [
        each for each in newest if each.id in closest and each.kind != BOOT
    ][:3]
    return [
        _surfaced(bank, each, statuses[each.id], closest.get(each.id, (0, None))[1])
        for each in (*first, *chosen[:limit])
    ]


def _closest(
    memory: Memory, status: EvidenceStatus, targets: list[tuple[str, str]], bank: Bank
) -> tuple[float, AnchorCheck | None]:
    """Give how near a memory's evidence is to the code in question, from 0 to 1, and the nearest piece."""
    best: tuple[float, AnchorCheck | None] = (0.0, None)
    for anchor, finding in zip(memory.evidence, status.findings, strict=True):
        for position, (path, name) in enumerate(targets):
            if path == finding.path or bank.working_tree.stored(path) == anchor.path:
                own, theirs = f"{finding.symbol}.", f"{name}."
                if not finding.symbol or not name:
                    nearness = 0.6
                else:
                    is_nested = own.startswith(theirs) or theirs.startswith(own)
                    nearness = 1.0 if own == theirs else 0.7 * is_nested
                nearness *= (1.2 if finding.is_stale else 1) / (1 + position / 20)
                best = max(best, (nearness, finding), key=lambda pair: pair[0])
    return best


def _surfaced(
    bank: Bank, memory: Memory, status: EvidenceStatus, finding: AnchorCheck | None
) -> SurfacedMemory:
    finding = finding or next((each for each in status.findings if each.path), None)
    is_titled = memory.label and not memory.note and memory.label != memory.text
    return SurfacedMemory(
        id=memory.id,
        kind=memory.kind,
        claim=clip(f"{memory.label}: {memory.text}" if is_titled else memory.text, _CLAIM_CHARS),
        source_agent=memory.author,
        age_ms=max(0, bank.now - memory.created_at),
        stale=status.is_stale,
        stale_reason=status.reason and clip(status.reason, 200),
        anchored_to=finding.place if finding else None,
        evidence_fresh=status.is_fresh,
        confidence=memory.confidence,
        branch=status.branch,
    )
