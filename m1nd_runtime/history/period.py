"""The stretch of time that a question about history covers."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple, TypeVar

from m1nd_runtime.history.commits import Commit, History

T = TypeVar("T")

DAY = 86_400
_DAYS = {"7d": 7, "30d": 30, "90d": 90, "1y": 365, "all": None}
_WIDENING = ("30d", "90d", "1y", "all")


class Period(NamedTuple):
    name: str
    start: float
    """The start is in seconds since the epoch. Every period ends now."""

    @classmethod
    def named(cls, name: str) -> "Period":
        days = _DAYS[name]
        return cls(name, 0.0 if days is None else time.time() - days * DAY)

    def commits(self, history: History) -> list[Commit]:
        return [commit for commit in history.commits if commit.entry.time >= self.start]

    def why_empty(self, history: History, nothing: str, parameter: str = "depth") -> str:
        if history.problem:
            return history.problem
        if not self.start:
            return f"{nothing} in {len(history.commits)} commits."
        latest = day_of(history.commits[-1].entry.time)
        return (
            f"{nothing} in the {len(self.commits(history))} commits of the last {self.name}; the "
            f'latest commit is of {latest}. Try {parameter}="all".'
        )


def widen(given: str | None, answer: Callable[[Period], T], is_enough: Callable[[T], bool]) -> T:
    """The answer for the period given. With none, for the shortest from 30 days up that has enough."""
    for name in (given,) if given else _WIDENING:
        found = answer(Period.named(name))
        if is_enough(found):
            break
    return found


def day_of(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).date().isoformat()
