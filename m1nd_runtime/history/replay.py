"""Trying the model on this repository: each of the latest commits is predicted from earlier ones only."""

import json
from typing import NamedTuple

from m1nd_runtime.history.cache import HistoryCache
from m1nd_runtime.history.calibration import Trial
from m1nd_runtime.history.commits import History
from m1nd_runtime.history.model import CochangeModel, Partner, probability

# Chosen with tests/benchmarks/co_change.py.
_TEST_COMMITS = 1_200
_FOLDS = 12
"""The model is frozen for each fold, so that what is measured includes its going out of date."""
_LEAST_SHARE = 0.25
"""Fainter partners never come near `act`, and are most of the work."""
_PRIOR_PRECISION = 8.0
"""How firmly the general weights are held against this repository's trials."""
_TRIAL_WEIGHT = 0.3
"""One trial counts this much, since those of one commit stand or fall together."""

PARTNERS_TRIED = 10


class Replay(NamedTuple):
    trials: list[Trial]
    shift: float
    """This is added to the model's log odds, to make its confidence fit this repository."""
    test_commits: int
    split_time: int | None


def replay(history: History, top_k: int = PARTNERS_TRIED) -> Replay:
    commits = history.commits
    tested = [place for place, commit in enumerate(commits) if commit.is_evidence and commit.files]
    tested = tested[max(len(tested) // 8, len(tested) - _TEST_COMMITS, 1) :]
    size = -(-len(tested) // _FOLDS) or 1
    outcomes = []
    for start in range(0, len(tested), size):
        model = CochangeModel(history, tested[start])
        known: dict[str, list[Partner]] = {}
        for place in tested[start : start + size]:
            files = commits[place].files
            for path in files:
                if path not in known:
                    known[path] = model.partners(path, top_k, _LEAST_SHARE)
                outcomes += [(each.log_odds, each.path in files, place) for each in known[path]]
    shift = _fit_shift([(log_odds, hit) for log_odds, hit, _ in outcomes])
    trials = [Trial(round(probability(odds + shift), 4), hit, place) for odds, hit, place in outcomes]
    return Replay(trials, shift, len(tested), commits[tested[0]].entry.time if tested else None)


def cached_replay(history: History, cache: HistoryCache, top_k: int = PARTNERS_TRIED) -> Replay:
    if not history.commits:
        return replay(history)
    stored = cache.use(
        lambda table: table.memoized(
            f"{history.key}:{top_k}", lambda: json.dumps(replay(history, top_k)).encode()
        )
    )
    trials, *rest = json.loads(stored)
    return Replay(list(map(Trial._make, trials)), *rest)


def _fit_shift(outcomes: list[tuple[float, bool]]) -> float:
    """Newton's method on the likelihood, with a normal prior around no shift."""
    shift, hits = 0.0, sum(hit for _, hit in outcomes)
    for _ in range(4):
        chances = [probability(log_odds + shift) for log_odds, _ in outcomes]
        slope = _TRIAL_WEIGHT * (hits - sum(chances)) - _PRIOR_PRECISION * shift
        step = slope / (_TRIAL_WEIGHT * sum(chance * (1 - chance) for chance in chances) + _PRIOR_PRECISION)
        shift += max(-1.0, min(1.0, step))
    return shift
