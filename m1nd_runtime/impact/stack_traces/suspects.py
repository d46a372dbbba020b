"""`trace`: from a stack trace to the code that is most likely at fault."""

import os
import time
from dataclasses import dataclass

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.impact.reach import reach
from m1nd_runtime.impact.risk import risk_level, risk_of_spread
from m1nd_runtime.impact.sources import Sources
from m1nd_runtime.impact.stack_traces.frames import FrameMapper, MappedFrame
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.languages.traces import read_trace
from m1nd_runtime.limits import LINE_CHARS
from m1nd_runtime.reply.budget import Window, page_of
from m1nd_runtime.wire import clip

_DEPTH_DECAY = 0.7
_WEIGHT_OF_DEPTH, _WEIGHT_OF_RECENCY, _WEIGHT_OF_CENTRALITY = 0.75, 0.2, 0.05
_IN_A_TEST = 0.5
_FRESH_CHECKOUT_SECONDS = 120
_CALLERS = 3
_UNMAPPED = 8
_CHAIN = 20
_MAX_DISTINCT_FRAMES = 300


@dataclass(frozen=True)
class SuspectSignals:
    trace_depth_score: float
    recency_score: float
    centrality_score: float


@dataclass(frozen=True)
class Suspect:
    node_id: str
    label: str
    type: str
    file_path: str
    line: int | None
    """The frame's line, or None if the code has moved since."""
    line_start: int
    source_line: str | None
    suspiciousness: float
    signals: SuspectSignals
    related_callers: list[str]


@dataclass(frozen=True)
class UnmappedFrame:
    file: str
    line: int | None
    function: str | None
    reason: str


@dataclass(frozen=True)
class FixScope:
    files_to_inspect: list[str]
    estimated_blast_radius: int
    risk_level: str


@dataclass(frozen=True)
class TraceDiagnosis:
    suspects: list[Suspect]
    total_suspects: int
    language_detected: str
    error_type: str | None
    error_message: str | None
    frames_parsed: int
    frames_mapped: int
    causal_chain: list[str]
    """The project's frames, from the outermost in."""
    fix_scope: FixScope | None
    unmapped_frames: list[UnmappedFrame]
    total_unmapped: int
    filtering_reason: str | None
    truncated: bool
    next_offset: int | None


def diagnose(
    snapshot: Snapshot, text: str, language: str | None, window_hours: float, window: Window
) -> TraceDiagnosis:
    trace = read_trace(text, language)
    if trace is None:
        raise InvalidInput(
            f"The text has no stack frame of {language or 'Python, JavaScript, Rust, Go or the JVM'}.",
            "Pass the whole trace with its line breaks. For a bare message, use `seek` or `search`.",
        )
    sources = snapshot.keep(Sources)
    frames = list(dict.fromkeys(trace.frames))[:_MAX_DISTINCT_FRAMES]
    mapper = FrameMapper(sources, frames)
    places = {frame: mapper.place(frame) for frame in frames}
    mapped: dict[Node, MappedFrame] = {}
    for place in places.values():
        if isinstance(place, MappedFrame):
            mapped.setdefault(place.node, place)
    suspects = sorted(
        (_suspect(sources, place, depth, window_hours) for depth, place in enumerate(mapped.values())),
        key=lambda each: -each.suspiciousness,
    )
    rows, cut = page_of(suspects, Window(window.top_k, window.offset, max_chars=10_000))
    unmapped = [
        UnmappedFrame(clip(frame.path, 200), frame.line, frame.function and clip(frame.function, 100), why)
        for frame, why in places.items()
        if isinstance(why, str)
    ]
    return TraceDiagnosis(
        suspects=rows,
        total_suspects=len(suspects),
        language_detected=trace.language,
        error_type=trace.error_type and clip(trace.error_type, 200),
        error_message=trace.error_message and clip(trace.error_message, LINE_CHARS),
        frames_parsed=len(trace.frames),
        frames_mapped=sum(isinstance(places.get(frame), MappedFrame) for frame in trace.frames),
        causal_chain=[clip(node.label, 100) for node in list(mapped)[:_CHAIN][::-1]],
        fix_scope=_fix_scope(snapshot, suspects, list(mapped)) if suspects else None,
        unmapped_frames=unmapped[:_UNMAPPED],
        total_unmapped=len(unmapped),
        filtering_reason=None if suspects else f"No frame lies in {snapshot.workspace.root}.",
        truncated=cut.truncated,
        next_offset=cut.next_offset,
    )


def _suspect(sources: Sources, place: MappedFrame, depth: int, window_hours: float) -> Suspect:
    node, snapshot = place.node, sources.snapshot
    callers = [each for each in reach(snapshot, [node], 1) if not each.is_import and not each.is_test]
    signals = SuspectSignals(
        _DEPTH_DECAY**depth, _recency(snapshot, node.path, window_hours), len(callers) / (len(callers) + 5)
    )
    score = (
        _WEIGHT_OF_DEPTH * signals.trace_depth_score
        + _WEIGHT_OF_RECENCY * signals.recency_score
        + _WEIGHT_OF_CENTRALITY * signals.centrality_score
    )
    lines = (sources.text(node.path) or "").split("\n")
    return Suspect(
        node_id=node.node_id,
        label=node.label,
        type=node.type,
        file_path=node.path,
        line=place.line,
        line_start=node.line_start,
        source_line=clip("".join(lines[place.line - 1 : place.line]).strip(), 160) if place.line else None,
        suspiciousness=score * (_IN_A_TEST if snapshot.files[node.file_id].role == Role.TEST else 1.0),
        signals=signals,
        related_callers=[each.node.label for each in callers[:_CALLERS]],
    )


def _recency(snapshot: Snapshot, path: str, window_hours: float) -> float:
    """Return 1 for a file that was just edited, falling to 0 over the window. A checkout is no edit."""
    root = snapshot.workspace.root
    try:
        edited = os.stat(root / path).st_mtime
        others = sorted(
            os.stat(root / each).st_mtime
            for each in list(snapshot.files_by_path)[:: 1 + len(snapshot.files) // 20]
        )
    except OSError:
        return 0.0
    if not window_hours or edited - others[len(others) // 4] < _FRESH_CHECKOUT_SECONDS:
        return 0.0
    return round(min(1.0, max(0.0, 1 - (time.time() - edited) / 3600 / window_hours)), 2)


def _fix_scope(snapshot: Snapshot, suspects: list[Suspect], nodes: list[Node]) -> FixScope:
    first = next(node for node in nodes if node.node_id == suspects[0].node_id)
    spread = len(reach(snapshot, [first], 2))
    files = list(dict.fromkeys(each.file_path for each in suspects))[:5]
    return FixScope(files, spread, risk_level(risk_of_spread(spread)))
