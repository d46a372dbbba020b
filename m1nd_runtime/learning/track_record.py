"""Commits and feedback, joined into one record of events for each node."""

import time
from collections import defaultdict
from collections.abc import Collection
from typing import TYPE_CHECKING

from m1nd_runtime.errors import StateError
from m1nd_runtime.history.commits import History
from m1nd_runtime.history.period import Period
from m1nd_runtime.languages.facts import SymbolKind
from m1nd_runtime.learning.feedback import feedback_store
from m1nd_runtime.learning.store import FeedbackTarget, FeedbackVerdict
from m1nd_runtime.learning.tremor import tremor_of
from m1nd_runtime.learning.trust import NO_EVIDENCE, EventKind, TrustEvent, TrustScore, score_trust

if TYPE_CHECKING:
    from m1nd_runtime.runtime.call import Call

_EVENT_KINDS = {
    FeedbackVerdict.CORRECT: EventKind.DEFECT,
    FeedbackVerdict.WRONG: EventKind.FALSE_ALARM,
    FeedbackVerdict.PARTIAL: EventKind.PARTIAL,
}
_VELOCITY_WEEKS = 90 / 7


class TrackRecord:
    """What has happened to each node. Commits speak of files; feedback of a node and of its file."""

    def __init__(self, call: "Call | None", history: History, paths: Collection[str] | None = None) -> None:
        self.events: dict[FeedbackTarget, list[TrustEvent]] = defaultdict(list)
        for path in history.commit_indexes if paths is None else paths:
            commits = (history.commits[place] for place in history.commit_indexes.get(path, ()))
            self.events[whole_file(path)] = [
                TrustEvent(commit.entry.time, EventKind.FIX if commit.is_fix else EventKind.CHANGE)
                for commit in commits
                if path not in commit.added
            ]
        self.present: float = max((commit.entry.time for commit in history.commits[-20:]), default=0.0)
        if call:
            self._add_feedback(call, history)

    def of_file(self, path: str) -> list[TrustEvent]:
        return self.events.get(whole_file(path), [])

    def _add_feedback(self, call: "Call", history: History) -> None:
        try:
            feedback = feedback_store(call).feedback()
        except StateError as error:
            call.notify(f"Feedback was not consulted: {error}")
            return
        # A verdict that is repeated on one question is one piece of evidence, and the latest holds.
        latest: dict[tuple[int, FeedbackTarget], TrustEvent] = {}
        for each in feedback:
            path = each.target.path
            path = path if path in history.commit_indexes else history.renames.get(path, path)
            for target in (each.target._replace(path=path), whole_file(path)) if each.about_a_defect else ():
                latest[each.question, target] = TrustEvent(
                    each.time, _EVENT_KINDS[FeedbackVerdict(each.verdict)]
                )
        for (_, target), event in latest.items():
            self.events[target].append(event)
        # One report on a dormant project must not make all of its commits look old.
        self.present = self.present or max((event.time for event in latest.values()), default=0.0)


def trust_of_files(call: "Call", history: History, paths: Collection[str]) -> dict[str, TrustScore]:
    record = TrackRecord(call, history, paths)
    return {path: score_trust(record.of_file(path), record.present) for path in paths}


def velocity_of(history: History, path: str) -> tuple[float, str] | None:
    """Commits a week in the last 90 days, and their trend."""
    if not history.commits:
        return None
    start = Period.named("90d").start
    events = [event for event in TrackRecord(None, history, [path]).of_file(path) if event.time >= start]
    trend = tremor_of("", "", events, start, time.time()).direction if len(events) > 2 else NO_EVIDENCE
    return len(events) / _VELOCITY_WEEKS, trend.lower()


def whole_file(path: str) -> FeedbackTarget:
    return FeedbackTarget(path, SymbolKind.FILE.value, "")
