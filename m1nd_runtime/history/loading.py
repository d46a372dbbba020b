"""A runtime's history, read as far back as a question needs."""

from functools import partial
from typing import TYPE_CHECKING

from m1nd_runtime.history.cache import HistoryCache
from m1nd_runtime.history.commits import ALL_COMMITS, RECENT_COMMITS, History, read_history
from m1nd_runtime.history.period import Period

if TYPE_CHECKING:
    from m1nd_runtime.runtime.call import Call


def history_cache(call: "Call") -> HistoryCache:
    return HistoryCache(call.runtime.index.project_cache)


def history_of(call: "Call", period: Period | None = None) -> History:
    """The recent commits, or all of them if `period` reaches further back."""
    read = partial(read_history, call.workspace, history_cache(call))
    history = read(most=RECENT_COMMITS)
    if period and not history.is_whole and history.commits and history.commits[0].entry.time >= period.start:
        return read(most=ALL_COMMITS)
    return history
