"""Memories of the kind `session`: which are alike, and which have been learned from."""

from dataclasses import dataclass, replace

from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.record import Memory
from m1nd_runtime.memory.similarity import overlap
from m1nd_runtime.memory.storage.store import Filter
from m1nd_runtime.memory.storage.vectors import dot
from m1nd_runtime.memory.views import MemoryMention, mention
from m1nd_runtime.memory.words import terms_of
from m1nd_runtime.reply.budget import some


@dataclass(frozen=True)
class SessionClusters:
    clusters: list[list[MemoryMention]]
    total: int
    sessions: int
    compared_by: str


def cluster_sessions(bank: Bank, wanted: Filter, threshold: float | None) -> SessionClusters:
    """Each of the latest sessions joins the first cluster whose founder it is like."""
    sessions = bank.store.select(replace(wanted, kinds=("session",)), 100)
    model = bank.semantic_index.model() if bank.semantic_index else None
    vectors = bank.store.vectors((each.id for each in sessions), model) if model else {}
    by_meaning = bool(sessions) and len(vectors) == len(sessions)
    terms = {each.id: set(terms_of(each.wording)) for each in sessions}
    least = threshold if threshold is not None else 0.85 if by_meaning else 0.4

    def is_like(one: str, other: str) -> bool:
        return (
            dot(vectors[one], vectors[other]) if by_meaning else overlap(terms[one], terms[other])
        ) >= least

    groups: list[list[Memory]] = []
    for session in sessions:
        if group := next((group for group in groups if is_like(group[0].id, session.id)), None):
            group.append(session)
        else:
            groups.append([session])
    clusters = [some(list(map(mention, group)), 6_000) for group in groups if len(group) > 1]
    return SessionClusters(
        some(clusters, 15_000), len(clusters), len(sessions), "meaning" if by_meaning else "words"
    )


def session_counts(bank: Bank, wanted: Filter) -> dict[str, int]:
    ids = {each.id for each in bank.store.select(replace(wanted, kinds=("session",)))}
    links = bank.store.links_of(ids)
    mined = {link.target for link in links if link.type == "learned_from"} | {
        link.source for link in links if link.type == "produced"
    }
    return {"sessions": len(ids), "mined": len(ids & mined), "unmined": len(ids - mined)}
