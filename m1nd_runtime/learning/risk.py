"""`trust`, `tremor` and `panoramic`: code judged by its record."""

import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from m1nd_runtime.graph.scopes import scope_filter
from m1nd_runtime.history.loading import history_of
from m1nd_runtime.history.period import Period, widen
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import Snapshot, node_id_of
from m1nd_runtime.languages.facts import SymbolKind
from m1nd_runtime.learning.panoramic import RiskyModule, rank_modules
from m1nd_runtime.learning.store import FeedbackTarget
from m1nd_runtime.learning.track_record import TrackRecord, whole_file
from m1nd_runtime.learning.tremor import Tremor, tremor_of
from m1nd_runtime.learning.trust import NO_EVIDENCE, TrustEvent, TrustRow, trust_row
from m1nd_runtime.reply.budget import Cut, Window, page_of
from m1nd_runtime.wire import INLINE

if TYPE_CHECKING:
    from m1nd_runtime.runtime.call import Call

_KINDS = {"file": SymbolKind.FILE, "function": SymbolKind.FUNCTION, "class": SymbolKind.CLASS}
_ORDERS: dict[str, Callable[[TrustRow], float]] = {
    "trust_asc": lambda row: row.trust_score or 0.0,
    "trust_desc": lambda row: -(row.trust_score or 0.0),
    "defects_desc": lambda row: -row.defect_count,
    "recency": lambda row: float("inf") if row.last_defect_age_hours is None else row.last_defect_age_hours,
}


@dataclass(frozen=True)
class TrustSummary:
    total_nodes_with_history: int
    high_risk_count: int
    medium_risk_count: int
    low_risk_count: int
    unknown_count: int
    mean_trust: float | None


@dataclass(frozen=True)
class TrustReport:
    trust_scores: list[TrustRow]
    evidence: str
    filtering_reason: str | None
    summary: TrustSummary
    scope: str
    note: str | None
    cut: Cut = field(metadata=INLINE)


@dataclass(frozen=True)
class TremorReport:
    tremors: list[Tremor]
    evidence: str
    filtering_reason: str | None
    total_tremors: int
    window: str
    threshold: float
    total_nodes_analyzed: int
    nodes_with_sufficient_data: int
    cut: Cut = field(metadata=INLINE)


@dataclass(frozen=True)
class Panorama:
    modules: list[RiskyModule]
    filtering_reason: str | None
    total_modules: int
    note: str | None
    cut: Cut = field(metadata=INLINE)


def trust(
    call: "Call",
    window: Window,
    *,
    scope: str,
    node_filter: str | None,
    least_events: int,
    sort_by: str,
    half_life_days: float,
    risk_cap: float,
) -> TrustReport:
    targets = _targets(call.snapshot, scope, node_filter)
    history = history_of(call)
    record, now = TrackRecord(call, history), time.time()

    def row(target: FeedbackTarget, events: list[TrustEvent]) -> TrustRow:
        return trust_row(
            *_named(target), events, record.present, now, half_life_days=half_life_days, risk_cap=risk_cap
        )

    known = [each for each in targets if len(record.events.get(each, ())) >= max(1, least_events)]
    rows = sorted((row(each, record.events[each]) for each in known), key=_ORDERS[sort_by])
    bands = Counter(each.trust_band for each in rows)
    mean = sum(each.trust_score or 0.0 for each in rows) / len(rows) if rows else None
    summary = TrustSummary(
        len(rows), bands["high"], bands["medium"], bands["low"], len(targets) - len(rows), mean
    )
    if node_filter or not least_events:
        # Whoever asks about a node is told that nothing is known of it.
        rows += [row(each, []) for each in targets if not record.events.get(each)]
    shown, cut = page_of(rows, window)
    why_empty = f"None of {len(targets)} nodes has {max(1, least_events)} or more commits or `learn` reports."
    notes = [history.caveat, scope != "file" and "Commits count for files; a symbol's evidence is feedback."]
    return TrustReport(
        trust_scores=shown,
        evidence="sufficient" if known else NO_EVIDENCE,
        filtering_reason=None if known else why_empty,
        summary=summary,
        scope=scope,
        note=" ".join(str(note) for note in notes if note) or None,
        cut=cut,
    )


def tremor(
    call: "Call",
    window: Window,
    *,
    depth: str | None,
    node_filter: str | None,
    threshold: float,
    least_events: int,
    sensitivity: float,
    with_history: bool,
) -> TremorReport:
    targets = _targets(call.snapshot, "all", node_filter)

    def report(period: Period) -> TremorReport:
        history = history_of(call, period)
        record, now = TrackRecord(call, history), time.time()
        times = [event.time for events in record.events.values() for event in events]
        # A half of the window that lies before the project began, or after it ended, would be no lull.
        start = max(period.start, min(times, default=0.0))
        end = now if period.start else max(times, default=now)
        # Nor would the time before a file was added.
        added_at = {path: commit.entry.time for commit in history.commits for path in commit.added}
        starts = {
            target: max(start, min([added_at.get(target.path, 0), *(event.time for event in events)]))
            for target, events in record.events.items()
        }
        observed = {
            target: [event for event in record.events[target] if event.time >= starts[target]]
            for target in targets
            if target in record.events
        }
        measured = [
            tremor_of(
                *_named(target),
                events,
                starts[target],
                end,
                sensitivity=sensitivity,
                with_history=with_history,
            )
            for target, events in observed.items()
            if len(events) >= least_events
        ]
        found = [each for each in measured if each.magnitude >= threshold]
        found.sort(key=lambda each: (each.direction != "Accelerating", -each.magnitude, each.node_id))
        shown, cut = page_of(found, window)
        why_empty = f"The {len(measured)} nodes with enough observations change at a steady rate."
        if not measured:
            why_empty = period.why_empty(history, f"No node has {least_events} observations", "window")
        return TremorReport(
            tremors=shown,
            evidence="sufficient" if measured else NO_EVIDENCE,
            filtering_reason=None if found else why_empty,
            total_tremors=len(found),
            window=period.name,
            threshold=threshold,
            total_nodes_analyzed=sum(map(bool, observed.values())),
            nodes_with_sufficient_data=len(measured),
            cut=cut,
        )

    return widen(depth, report, lambda found: found.nodes_with_sufficient_data > 0)


def panoramic(call: "Call", scope: str | None, window: Window) -> Panorama:
    snapshot, history = call.snapshot, history_of(call)
    record = TrackRecord(call, history)
    events = {target.path: each for target, each in record.events.items() if target.kind == SymbolKind.FILE}
    ranked = rank_modules(snapshot, events, record.present, scope_filter(snapshot, scope))
    shown, cut = page_of(ranked, window)
    why_empty = None if ranked else f"There are no source files in {scope or 'the workspace'}."
    note = (
        f"{history.problem} The ranking rests on the graph and feedback."
        if history.problem
        else history.caveat
    )
    return Panorama(shown, why_empty, len(ranked), note, cut)


def _named(target: FeedbackTarget) -> tuple[str, str]:
    return node_id_of(*target), target.qualified or target.path


def _targets(snapshot: Snapshot, scope: str, node_filter: str | None) -> list[FeedbackTarget]:
    """Take source code, or whatever the filter picks. A changelog is in every fix, and is not at fault."""
    code = {file.path for file in snapshot.files.values() if file.role == Role.SOURCE}
    targets: Iterable[FeedbackTarget] = map(whole_file, snapshot.files_by_path)
    if scope != "file":
        nodes = (node for node in snapshot.all_nodes() if scope == "all" or node.kind == _KINDS[scope])
        targets = (FeedbackTarget(node.path, node.kind, node.qualified) for node in nodes)
    if node_filter:
        return [target for target in targets if node_filter in node_id_of(*target)]
    return [target for target in targets if target.path in code]
