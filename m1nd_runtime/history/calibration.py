"""From past predictions and how they turned out, to the confidence at which `act` keeps its promise.

The promise is that at least 1 - alpha of `act` verdicts are right. A threshold is accepted only if a lower
confidence bound on its precision clears that. A measured precision that merely does is often luck.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

DEFAULT_ALPHA = 0.25
LEAST_OCCASIONS = 15
"""With fewer occasions, the bound's normal approximation is not to be trusted."""

_NORMAL_QUANTILES = {0.8: 0.8416, 0.9: 1.2816}


class PredictionVerdict(StrEnum):
    ACT = "act"
    REVERIFY = "reverify"
    ABSTAIN = "abstain"


class Trial(NamedTuple):
    confidence: float
    was_right: bool
    occasion: int
    """Trials of one occasion, such as a commit, are not independent."""


@dataclass(frozen=True)
class ThresholdMetrics:
    threshold: float
    coverage: float
    precision: float
    lower_bound: float
    predictions: int
    occasions: int


@dataclass(frozen=True)
class ConfidenceGate:
    alpha: float
    accepted: ThresholdMetrics | None
    closest: ThresholdMetrics | None
    """The threshold that came nearest, if none was accepted."""

    def allows(self, confidence: float) -> bool:
        return self.accepted is not None and confidence >= self.accepted.threshold

    def why_closed(self, occasions: str) -> str:
        promise, best = f"{1 - self.alpha:.0%}", self.closest
        if best is None or best.occasions < LEAST_OCCASIONS:
            return (
                f"Too little to promise {promise}: {best.occasions if best else 0} {occasions} tested a "
                f"confident prediction, and at least {LEAST_OCCASIONS} must."
            )
        return (
            f"Confident predictions were right {best.precision:.0%} of the time in {best.occasions} "
            f"{occasions}, which assures only {best.lower_bound:.0%}, not {promise}."
        )


def calibrate(
    trials: Sequence[Trial], alpha: float, thresholds: Sequence[float], level: float
) -> ConfidenceGate:
    """The first of the rising `thresholds` whose one-sided bound, at this level, keeps the promise.

    Each threshold gives luck another chance, so they should be few, and fixed beforehand.
    """
    tried = [measured for threshold in thresholds if (measured := measure(trials, threshold, level))]
    enough = [each for each in tried if each.occasions >= LEAST_OCCASIONS]
    if accepted := next((each for each in enough if each.lower_bound >= 1 - alpha), None):
        return ConfidenceGate(alpha, accepted, None)
    return ConfidenceGate(
        alpha, None, max(enough or tried[:1], key=lambda each: each.lower_bound, default=None)
    )


def measure(trials: Sequence[Trial], threshold: float, level: float) -> ThresholdMetrics | None:
    above = [trial for trial in trials if trial.confidence >= threshold]
    if not above:
        return None
    sizes = Counter(trial.occasion for trial in above)
    hits = Counter(trial.occasion for trial in above if trial.was_right)
    precision = hits.total() / len(above)
    # What the trials are worth as independent ones: by the variance between occasions, and where that
    # says nothing, as if each occasion's were all right or all wrong.
    effective = len(above) ** 2 / sum(size**2 for size in sizes.values())
    variance = sum((hits[each] - precision * size) ** 2 for each, size in sizes.items()) / len(above) ** 2
    if variance:
        effective = max(effective, min(len(above), precision * (1 - precision) / variance))
    bound = _wilson_lower_bound(precision, effective, _NORMAL_QUANTILES[level])
    return ThresholdMetrics(threshold, len(above) / len(trials), precision, bound, len(above), len(sizes))


def _wilson_lower_bound(share: float, count: float, z: float) -> float:
    spread = z * math.sqrt(share * (1 - share) / count + z**2 / (4 * count**2))
    return max(0.0, (share + z**2 / (2 * count) - spread) / (1 + z**2 / count))
