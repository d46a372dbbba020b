"""Where feedback on earlier questions enters a ranking. Retrieval does not know how it is kept."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.retrieval.findings import RankedSpan
from m1nd_runtime.retrieval.ranking import Ranking

_DAMPING = 0.4
"""The other results lose this share of their score when feedback has called one node right."""


@dataclass(frozen=True)
class TrustEnvelope:
    """Whether the first hit's file can be taken as the answer. Only feedback can make that `act`."""

    verdict: str
    calibrated: bool = False
    score: float | None = None
    reasons: list[str] | None = None


class FeedbackSignals(Protocol):
    def node_weights(self, snapshot: Snapshot, topic: Mapping[str, float]) -> Mapping[Node, float]:
        """Weigh nodes from -1, if they were wrong for such a question, to 1, if they were right."""

    def envelope(self, lead: float) -> TrustEnvelope: ...


def topic_of(ranking: Ranking) -> dict[str, float]:
    """Weigh each of the query's terms by its place in the query and its rarity in the project."""
    return {term: weight * ranking.lexicon.rarity[term] for term, weight in ranking.query.terms.items()}


def margin_of(findings: Sequence[RankedSpan]) -> float:
    """Return how far the first file is ahead of the next, from 0 to 1."""
    first = findings[0]
    rival = next((each.score for each in findings if each.node.path != first.node.path), 0.0)
    return round(first.score - rival, 4)


def apply_feedback(findings: Sequence[RankedSpan], node_weights: Mapping[Node, float]) -> list[RankedSpan]:
    """Sort again with feedback. Praise of a file lifts its best span, and blame lowers all its spans."""
    found = list(findings)
    of_files = {node.file_id: weight for node, weight in node_weights.items() if node.is_file}
    for node, weight in node_weights.items():
        is_there = any(
            each.node.file_id == node.file_id if node.is_file else each.node == node for each in found
        )
        if weight > 0 and not is_there:
            found.append(RankedSpan(node, node.line_start, node.line_end, 0.0, "", {}))
    damping = 1 - _DAMPING * max([0.0, *node_weights.values()])
    seen: set[int] = set()
    moved = []
    for each in found:
        of_file = of_files.get(each.node.file_id, 0.0)
        if of_file > 0 and each.node.file_id in seen:
            of_file = 0.0
        weight = of_file if each.node.is_file else node_weights.get(each.node, of_file)
        if weight >= 0:
            seen.add(each.node.file_id)
        score = each.score * damping
        if weight:
            # Scores fall off steeply from the first, so sinking it takes more than lifting another.
            score = score + weight * (1 - score) if weight > 0 else score * (1 + weight) ** 2
            said = f"feedback on a similar question called it {'right' if weight > 0 else 'wrong'}"
            each = replace(each, why="; ".join(filter(None, [said, each.why])))
        moved.append(replace(each, score=score))
    return sorted(moved, key=lambda each: -each.score)
