"""History joined with the graph: what is likely to change too."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from m1nd_runtime.errors import StateError
from m1nd_runtime.graph.references import Ambiguous, members_of
from m1nd_runtime.history.calibration import DEFAULT_ALPHA, PredictionVerdict
from m1nd_runtime.history.links import linked_files
from m1nd_runtime.history.loading import history_cache, history_of
from m1nd_runtime.history.predict import CochangeCandidate, CurvePoint, PredictionCalibration, Predictor
from m1nd_runtime.history.replay import PARTNERS_TRIED, cached_replay
from m1nd_runtime.history.target import find_target, is_on_disk
from m1nd_runtime.index.snapshot import node_id_of
from m1nd_runtime.learning.track_record import trust_of_files, velocity_of
from m1nd_runtime.reply.budget import Cut, Window, fit
from m1nd_runtime.wire import INLINE

if TYPE_CHECKING:
    from m1nd_runtime.runtime.call import Call

_USUALLY = 0.5
_MOST_LEFT_OUT = 10


@dataclass(frozen=True)
class MissedCochange:
    file_path: str
    changes_with: str
    confidence: float
    verdict: str
    reason: str


@dataclass(frozen=True)
class Prediction:
    node_id: str
    label: str
    file_path: str
    confidence: float
    verdict: str
    source: str
    """`co_change`, `structural`, or `both`."""
    co_change_count: int
    coupling_strength: float
    trust_band: str
    trust_tier: str
    trust_score: float | None
    reason: str


@dataclass(frozen=True)
class Velocity:
    velocity: float
    """Commits a week, over the last 90 days."""
    trend: str


@dataclass(frozen=True)
class Predictions:
    changed_node: str
    verdict: str
    """The best of the rows' verdicts."""
    predictions: list[Prediction]
    note: str | None
    co_change_count: int
    structural_fallback_count: int
    velocity: Velocity | None
    calibration: PredictionCalibration
    commits_parsed: int
    commits_newly_read: int
    cut: Cut = field(metadata=INLINE)


@dataclass(frozen=True)
class CalibrationReport:
    summary: str
    calibration: PredictionCalibration = field(metadata=INLINE)
    act_predictions: int
    test_commits: int
    commits_parsed: int
    split_timestamp: int | None
    precision_coverage_curve: list[CurvePoint]
    note: str | None


def predictor_of(call: "Call", alpha: float = DEFAULT_ALPHA, top_k: int = PARTNERS_TRIED) -> Predictor:
    history = history_of(call)
    return Predictor(history, cached_replay(history, history_cache(call), top_k), alpha)


def missed_cochanges(call: "Call", paths: Collection[str]) -> list[MissedCochange]:
    """The files that usually change with these and are not among them, likeliest first."""
    try:
        predictor = predictor_of(call)
    except StateError as error:
        call.notify(f"History was not consulted: {error}")
        return []
    history = predictor.history
    changed = {path if path in history.commit_indexes else history.renames.get(path, path) for path in paths}
    found = [
        MissedCochange(each.path, path, each.confidence, each.verdict, each.reason)
        for path in sorted(changed)
        for each in predictor.candidates(path, {}, partial(is_on_disk, call.snapshot))
        if each.confidence >= _USUALLY and each.path not in changed
    ]
    best: dict[str, MissedCochange] = {}
    for each in sorted(found, key=lambda each: (-each.confidence, each.file_path)):
        best.setdefault(each.file_path, each)
    return list(best.values())[:_MOST_LEFT_OUT]


def predict(
    call: "Call",
    reference: str,
    window: Window,
    *,
    alpha: float,
    least_together: int,
    with_velocity: bool,
) -> Predictions | Ambiguous:
    snapshot, predictor = call.snapshot, predictor_of(call, alpha)
    history = predictor.history
    subject = find_target(snapshot, history, reference, "changed_node")
    if isinstance(subject, Ambiguous):
        return subject
    path, symbol = subject
    links = linked_files(snapshot, path, members_of(snapshot, symbol) if symbol else None)
    found = predictor.candidates(path, links, partial(is_on_disk, snapshot), least_together=least_together)
    page = found[window.offset : window.end]
    trust = trust_of_files(call, history, [each.path for each in page])
    rows, cut = fit(
        (
            Prediction(
                node_id=node_id_of(each.path),
                label=each.path.rpartition("/")[2],
                file_path=each.path,
                confidence=each.confidence,
                verdict=each.verdict,
                source=("both" if each.link else "co_change") if each.together else "structural",
                co_change_count=each.together,
                coupling_strength=each.coupling,
                trust_band=trust[each.path].band,
                trust_tier=trust[each.path].tier,
                trust_score=trust[each.path].score,
                reason=each.reason,
            )
            for each in page
        ),
        len(found),
        window,
    )
    notes = [history.caveat, _why_unsure(predictor, path, found)]
    if symbol and history.commits:
        notes.append(f"History is that of {path}; links are those of {symbol.label}.")
    from_history = sum(bool(each.together) for each in found)
    velocity = velocity_of(history, path) if with_velocity else None
    return Predictions(
        changed_node=symbol.node_id if symbol else node_id_of(path),
        verdict=next(
            (each for each in PredictionVerdict if any(row.verdict == each for row in found)),
            PredictionVerdict.ABSTAIN,
        ),
        predictions=rows,
        note=" ".join(filter(None, notes)) or None,
        co_change_count=from_history,
        structural_fallback_count=len(found) - from_history,
        velocity=Velocity(*velocity) if velocity else None,
        calibration=predictor.calibration(),
        commits_parsed=len(history.commits),
        commits_newly_read=history.newly_read,
        cut=cut,
    )


def calibrate_predict(call: "Call", alpha: float, top_k: int) -> CalibrationReport:
    predictor = predictor_of(call, alpha, top_k)
    accepted = predictor.gate.accepted
    return CalibrationReport(
        summary=predictor.summary(),
        calibration=predictor.calibration(),
        act_predictions=accepted.predictions if accepted else 0,
        test_commits=predictor.replay.test_commits,
        commits_parsed=len(predictor.history.commits),
        split_timestamp=predictor.replay.split_time,
        precision_coverage_curve=predictor.curve(),
        note=predictor.history.caveat if predictor.history.commits else None,
    )


def _why_unsure(predictor: Predictor, path: str, found: list[CochangeCandidate]) -> str | None:
    changes = len(predictor.model.changes_of(path))
    if predictor.history.problem:
        return "The rows rest on the graph alone." if found else None
    if not changes:
        rest = "the rows rest on the graph alone" if found else "the graph ties no file to it"
        return f"No commit read says anything of it, leaving out bulk commits and bots', and {rest}."
    if not found:
        return (
            f"No file changed with it often enough in its {changes} commits, and the graph ties none to it."
        )
    if found[0].verdict == PredictionVerdict.ABSTAIN:
        return f"No file changes with it reliably, going by its {changes} commits."
    return None
