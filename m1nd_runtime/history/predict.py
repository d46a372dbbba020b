"""`predict`: the files that are likely to change with one, each with a probability and a verdict."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from m1nd_runtime.history.calibration import ConfidenceGate, PredictionVerdict, calibrate, measure
from m1nd_runtime.history.commits import History
from m1nd_runtime.history.model import CochangeModel, name_parts, probability
from m1nd_runtime.history.replay import PARTNERS_TRIED, Replay

REVERIFY_FLOOR = 0.3
"""Below this confidence a prediction is not worth a look."""

# Chosen with tests/benchmarks/co_change.py. At 90%, `act` was hardly more often right and, on most
# projects, never given.
CONFIDENCE_LEVEL = 0.8
_THRESHOLD_PARTS = (1.0, 0.84, 0.68, 0.52)
"""Each threshold is 1 - part * alpha, so no row is `act` whose confidence is less than the promise."""

# Where history is silent, tests/benchmarks/co_change.py --links measures how often these change along.
_NAMESAKE_CHANCE = 0.22
_LINKED_CHANCE = 0.5
_MOST_PARTNERS = 1_000
_CURVE = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


@dataclass(frozen=True)
class CochangeCandidate:
    path: str
    confidence: float
    verdict: PredictionVerdict
    together: int
    coupling: float
    """The smoothed Jaccard index of the two files' commits."""
    link: str | None
    reason: str


@dataclass(frozen=True)
class PredictionCalibration:
    calibrated: bool
    target_alpha: float
    tau: float | None
    tau_reverify_floor: float
    measured_precision: float | None
    precision_lower_bound: float | None
    coverage: float | None
    n: int
    reason: str | None
    confidence_level: float = CONFIDENCE_LEVEL
    signal: str = "predict"


@dataclass(frozen=True)
class CurvePoint:
    threshold: float
    coverage: float
    precision: float
    lower_bound: float


class Predictor:
    def __init__(self, history: History, replay: Replay, alpha: float) -> None:
        self.history = history
        self.replay = replay
        self.model = CochangeModel(history)
        thresholds = [round(1 - alpha * part, 3) for part in _THRESHOLD_PARTS]
        self.gate: ConfidenceGate = calibrate(replay.trials, alpha, thresholds, CONFIDENCE_LEVEL)

    def candidates(
        self,
        path: str,
        links: Mapping[str, str],
        exists: Callable[[str], bool],
        *,
        least_together: int = 2,
    ) -> list[CochangeCandidate]:
        """The likeliest come first. `links` says how the graph ties other files to this one."""
        changes, together = len(self.model.changes_of(path)), self.model.together(path)
        partners = self.model.partners(path, _MOST_PARTNERS)
        chances = {
            each.path: probability(each.log_odds + self.replay.shift)
            for each in partners
            if together[each.path] >= least_together or each.path in links
        }
        proven = {each.path for each in partners[:PARTNERS_TRIED]}
        prior_weight = self.model.prior_weight(path)
        found = []
        for other in filter(exists, chances.keys() | links.keys()):
            from_history = chances.get(other, 0.0)
            # The graph speaks only as far as history is silent, and the replay has not tested it.
            prior = prior_weight * link_chance(path, other, len(links)) if other in links else 0.0
            confidence = max(from_history, prior)
            verdict = (
                PredictionVerdict.REVERIFY if confidence >= REVERIFY_FLOOR else PredictionVerdict.ABSTAIN
            )
            if self.history.problem:
                verdict = PredictionVerdict.ABSTAIN
            elif other in proven and self.gate.allows(from_history):
                verdict = PredictionVerdict.ACT
            both = together[other]
            either = changes + len(self.model.changes_of(other)) - both
            reasons = [self._evidence(path, other, both), links.get(other)]
            reason = "; ".join(filter(None, reasons))
            found.append(
                CochangeCandidate(
                    path=other,
                    confidence=confidence,
                    verdict=verdict,
                    together=both,
                    coupling=both / (either + 2),
                    link=links.get(other),
                    reason=reason,
                )
            )
        return sorted(found, key=lambda each: (-each.confidence, each.path))

    def calibration(self) -> PredictionCalibration:
        accepted = self.gate.accepted
        shown = accepted or self.gate.closest
        return PredictionCalibration(
            calibrated=accepted is not None,
            target_alpha=self.gate.alpha,
            tau=accepted.threshold if accepted else None,
            tau_reverify_floor=REVERIFY_FLOOR,
            measured_precision=shown.precision if shown else None,
            precision_lower_bound=shown.lower_bound if shown else None,
            coverage=accepted.coverage if accepted else None,
            n=len(self.replay.trials),
            reason=None if accepted else self.history.problem or self.gate.why_closed("later commits"),
        )

    def curve(self) -> list[CurvePoint]:
        points = filter(
            None, (measure(self.replay.trials, threshold, CONFIDENCE_LEVEL) for threshold in _CURVE)
        )
        return [
            CurvePoint(each.threshold, each.coverage, each.precision, each.lower_bound) for each in points
        ]

    def summary(self) -> str:
        accepted = self.gate.accepted
        if accepted is None:
            return f"No prediction is `act`. {self.calibration().reason}"
        return (
            f"From confidence {accepted.threshold:.2f} a prediction is `act`. In the latest "
            f"{self.replay.test_commits} commits, each predicted from earlier ones, "
            f"{accepted.precision:.0%} of {accepted.predictions} such were right: at least "
            f"{accepted.lower_bound:.0%}, with {CONFIDENCE_LEVEL:.0%} confidence."
        )

    def _evidence(self, path: str, other: str, both: int) -> str | None:
        changes = self.model.changes_of(path)
        if not both:
            return f"in none of its {len(changes)} commits" if changes else None
        latest = changes[-10:]
        lately = sum(other in self.history.commits[place].files for place in latest)
        recent = f", and {lately} of the last {len(latest)}" if len(changes) > len(latest) else ""
        return f"in {both} of its {len(changes)} commits{recent}"


def link_chance(path: str, other: str, links: int) -> float:
    """One of many linked files is less likely to change along than one of few."""
    is_namesake = name_parts(path)[1] == name_parts(other)[1]
    return max(_NAMESAKE_CHANCE * is_namesake, _LINKED_CHANCE / float(links**0.5))
