"""The chance that a commit which changes one file also changes another, from earlier commits and names."""

import math
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from functools import lru_cache
from heapq import nlargest
from typing import NamedTuple

from m1nd_runtime.history.commits import History

# Chosen with tests/benchmarks/co_change.py, whose --fit prints weights for other histories.
_CHANGES_REMEMBERED = 40
_HALF_LIFE_IN_CHANGES = 10
"""This counts the file's own changes, since its habits change as it does, in a week or in a year."""
_HALF_LIFE_IN_COMMITS = 1_500
_PRIOR_CHANGES = 2.0
"""This many changes without the partner are assumed, so that one shared commit proves little."""
_BOT_INFLUENCE = 0.5
"""Bots can bear out or weaken a habit of people by this much. They cannot make one."""
_RECENT_COMMITS = 300
_BUSY_SHARE = 1 / 3
_AFFIXES = re.compile(r"^(?:test_|_+)|[_-]?(?:tests?|spec|lock)$")


class Features(NamedTuple):
    constant: float
    share: float
    """The share of the file's changes that the partner was in, with the latest counting most."""
    log_share: float
    """The logarithm of that share, counted in people's commits alone."""
    same_stem: float
    same_folder: float
    busyness: float
    """How often the partner changes. A file in most commits, like a changelog, is likely in the next."""


WEIGHTS = Features(-2.26, 4.32, 0.35, 0.56, 0.24, 0.97)


class Partner(NamedTuple):
    path: str
    log_odds: float
    features: Features


class CochangeModel:
    """The model knows only the commits before `cut`."""

    def __init__(self, history: History, cut: int | None = None) -> None:
        self._history = history
        self._cut = len(history.commits) if cut is None else cut

    def changes_of(self, path: str) -> list[int]:
        indexes = self._history.commit_indexes.get(path, [])
        return indexes[: bisect_left(indexes, self._cut)]

    def together(self, path: str) -> Counter[str]:
        """For each other file, the commits that it shares with this one."""
        commits = self._history.commits
        return Counter(
            other for place in self.changes_of(path) for other in commits[place].files if other != path
        )

    def prior_weight(self, path: str) -> float:
        """How much the code graph counts: 1 for a file that has never changed, then less with each change."""
        return 1 - self._shares(self.changes_of(path)).get(path, 0.0)

    def partners(self, path: str, most: int, least_share: float = 0.0) -> list[Partner]:
        """The files that change with this one, the likeliest first."""
        changes, deleted = self.changes_of(path), self._history.deleted
        shares = with_bots = self._shares(changes)
        bots = self._history.bot_commit_indexes.get(path, [])
        if bots := bots[: bisect_left(bots, self._cut)][-_CHANGES_REMEMBERED:]:
            with_bots = self._shares(sorted(changes[-_CHANGES_REMEMBERED:] + bots))
        found = [
            self._partner(path, other, share, with_bots.get(other, 0.0))
            for other, share in shares.items()
            if share >= least_share and other != path and deleted.get(other, self._cut) >= self._cut
        ]
        return nlargest(most, found, key=lambda partner: (partner.log_odds, partner.path))

    def _shares(self, indexes: list[int]) -> dict[str, float]:
        """For each file, the share of these commits that it was in, with the latest counting most."""
        commits, latest = self._history.commits, indexes[: -_CHANGES_REMEMBERED - 1 : -1]
        weights = [
            0.5 ** (since / _HALF_LIFE_IN_CHANGES + (self._cut - place) / _HALF_LIFE_IN_COMMITS)
            for since, place in enumerate(latest)
        ]
        total = _PRIOR_CHANGES + sum(weights)
        shares: dict[str, float] = defaultdict(float)
        for place, weight in zip(latest, weights, strict=True):
            part = weight / total
            for other in commits[place].files:
                shares[other] += part
        return shares

    def _partner(self, path: str, other: str, share: float, with_bots: float) -> Partner:
        indexes = self._history.commit_indexes[other]
        lately = bisect_left(indexes, self._cut) - bisect_left(indexes, self._cut - _RECENT_COMMITS)
        (folder, stem), (other_folder, other_stem) = name_parts(path), name_parts(other)
        features = Features(
            1.0,
            min(max(with_bots, share * (1 - _BOT_INFLUENCE)), share * (1 + _BOT_INFLUENCE)),
            math.log(share),
            stem == other_stem,
            folder == other_folder,
            min(1.0, lately / _RECENT_COMMITS / _BUSY_SHARE),
        )
        return Partner(other, sum(map(float.__mul__, WEIGHTS, features)), features)


@lru_cache(maxsize=20_000)
def name_parts(path: str) -> tuple[str, str]:
    """The folder, and the stem that `cart.py` shares with `test_cart.py` and `cart.spec.ts`."""
    folder, _, name = path.rpartition("/")
    return folder, _AFFIXES.sub("", name.partition(".")[0].lower()) or name


def probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))
