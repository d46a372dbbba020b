"""The ties between questions and code that feedback has strengthened or weakened.

A tie's weight lies between -1 and 1. Each verdict moves it a part of the way to one end, so it is bounded
however often one is repeated, and it fades by half in 90 days.
"""

import hashlib
import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from heapq import nlargest

from m1nd_runtime.learning.store import (
    Feedback,
    FeedbackQuery,
    FeedbackStore,
    FeedbackTarget,
    FeedbackVerdict,
    Terms,
)

HALF_LIFE_SECONDS = 90 * 86_400
SAME_QUESTION = 0.95

# Chosen with tests/benchmarks/feedback.py.
_TERMS_KEPT = 40
_UNRELATED, _ALIKE = 0.35, 0.75
"""Up to the first similarity a question teaches nothing about another, and from the second in full."""
_SHARPNESS = 6
"""This makes one verdict of the default strength enough to change the first hit."""
_NEGLIGIBLE = 0.02
_PARTLY = 0.4


def fingerprint(weights: Mapping[str, float]) -> Terms:
    kept = nlargest(_TERMS_KEPT, weights, key=lambda term: (weights[term], term))
    length = math.hypot(*(weights[term] for term in kept)) or 1.0
    return {hashlib.sha256(term.encode()).hexdigest()[:12]: round(weights[term] / length, 4) for term in kept}


def similarity(first: Terms, second: Terms) -> float:
    return sum(weight * second.get(term, 0.0) for term, weight in first.items())


def same_question(store: FeedbackStore, terms: Terms) -> FeedbackQuery | None:
    """Weights drift as the code changes, so the same terms are the same question whatever they weigh."""
    for question in store.questions_sharing(terms):
        if question.terms.keys() == terms.keys() or similarity(terms, question.terms) >= SAME_QUESTION:
            return question
    return None


def node_weights(store: FeedbackStore, terms: Terms, now: float) -> dict[FeedbackTarget, float]:
    """How strongly, from -1 to 1, feedback on similar questions draws this one to each node."""
    closeness = {}
    for question in store.questions_sharing(terms):
        alike = 1.0 if question.terms.keys() == terms.keys() else similarity(terms, question.terms)
        if alike > _UNRELATED:
            closeness[question.id] = min(1.0, (alike - _UNRELATED) / (_ALIKE - _UNRELATED))
    by_target = defaultdict(list)
    for each in store.feedback(closeness) if closeness else ():
        by_target[each.target].append(each)
    found = {target: _pull(feedback, closeness, now) for target, feedback in by_target.items()}
    return {target: pull for target, pull in found.items() if abs(pull) >= _NEGLIGIBLE}


def _pull(feedback: Sequence[Feedback], closeness: Mapping[int, float], now: float) -> float:
    weight, then = 0.0, feedback[0].time
    for each in feedback:
        step = 1 - (1 - each.strength) ** _SHARPNESS
        # A loosely similar question can only ever pull as far as it is similar.
        end = closeness[each.question] * {FeedbackVerdict.WRONG: -1, FeedbackVerdict.PARTIAL: _PARTLY}.get(
            FeedbackVerdict(each.verdict), 1
        )
        weight *= _decay(each.time - then)
        if weight * end <= 0 or abs(weight) < abs(end):
            weight += step * (end - weight) * (closeness[each.question] if weight * end < 0 else 1)
        then = each.time
    return weight * _decay(now - then)


def _decay(seconds: float) -> float:
    return float(0.5 ** (max(0.0, seconds) / HALF_LIFE_SECONDS))


def judge_first_hit(
    store: FeedbackStore, question: FeedbackQuery, verdict: str, paths: Collection[str]
) -> None:
    """Note what the verdict on these files says of the file that `seek` had put first."""
    if question.first_path in paths:
        store.judge_first_hit(question.id, verdict == FeedbackVerdict.CORRECT, overrule=True)
    elif question.first_path and verdict == FeedbackVerdict.CORRECT:
        # The answer lay elsewhere. That another file was wrong would say nothing.
        store.judge_first_hit(question.id, False, overrule=False)
