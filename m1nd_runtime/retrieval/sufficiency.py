"""Whether a reply holds what there is to find, or the agent should read on."""

from dataclasses import dataclass

_WEAK = 0.18
_RIVAL_SHARE = 0.5
"""An omitted hit that scores this share of the best one may still be the answer."""


@dataclass(frozen=True)
class Sufficiency:
    state: str
    """It is `sufficient`, `gathering` if more is worth fetching, or `saturated` if nothing more will help."""
    top_score: float
    captured: float
    why: str


def judge_sufficiency(scores: list[float], shown: int, *, is_partial: bool = False) -> Sufficiency:
    """`scores` are of all the hits, best first, and the first `shown` have been returned."""
    if not scores:
        return Sufficiency(
            "saturated", 0.0, 0.0, "Nothing matches. Try other words, or `search` for exact text."
        )
    captured = sum(scores[:shown]) / (sum(scores) or 1.0)
    if scores[0] < _WEAK:
        return Sufficiency("saturated", scores[0], captured, "Only weak matches. Read them with doubt.")
    rivals = sum(score >= _RIVAL_SHARE * scores[0] for score in scores[shown:])
    if rivals:
        why = f"{rivals} more score at least half the best. Page on, or narrow the query."
        return Sufficiency("gathering", scores[0], captured, why)
    if is_partial:
        return Sufficiency("saturated", scores[0], captured, "The best hits hold only a part of the query.")
    return Sufficiency("sufficient", scores[0], captured, "Nothing left out scores half the best.")
