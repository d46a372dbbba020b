"""`orient`: where to start on a task, the landmarks near it, and the first calls to make."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from m1nd_runtime.answers.audit import wants_a_map
from m1nd_runtime.graph.pagerank import pagerank
from m1nd_runtime.graph.scopes import scope_filter
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.learning.feedback import lessons
from m1nd_runtime.memory.search.surfaced import SurfacedMemory
from m1nd_runtime.memory.search.surfacing import memories_for
from m1nd_runtime.retrieval.densest_lines import densest_lines
from m1nd_runtime.retrieval.feedback_signals import FeedbackSignals
from m1nd_runtime.retrieval.seek import ECHO_CHARS, SeekRequest, answer
from m1nd_runtime.retrieval.sufficiency import Sufficiency, judge_sufficiency
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.survey.centrality import central_symbols
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.text import split_lines

_ANCHORS = 5
# On the cases of tests/benchmarks/localisation.py this drops a quarter of the leads, and no fixed file.
_SURE_LEADS, _FAINT_SHARE = 3, 0.33


@dataclass(frozen=True)
class FocusNode:
    node_id: str
    label: str
    kind: str
    path: str
    line_start: int
    line_end: int
    activation: float
    pagerank: float
    why: str
    densest_lines: tuple[int, int] | None = None
    """Of a long one: the first and the last of the lines where the task's words gather."""


@dataclass(frozen=True)
class CentralNode:
    node_id: str
    label: str
    pagerank: float


@dataclass(frozen=True)
class SuggestedCall:
    tool: str
    arguments: dict[str, object]


@dataclass(frozen=True)
class Orientation:
    focus_nodes: list[FocusNode]
    anchors: list[CentralNode]
    """The top-level definitions with the highest PageRank in the focus nodes' files."""
    suggested_first_calls: list[SuggestedCall]
    sufficiency: Sufficiency
    summary: str
    filtering_reason: str | None
    unknown_words: list[str] | None
    matched_only: str | None
    total_matches: int
    task: str
    memory_nearby: list[SurfacedMemory] | None = None


def orientation(call: Call, task: str, scope: str | None, top_k: int) -> Orientation:
    """With the project's feedback taken into account, and the memories near the focus."""

    snapshot = call.snapshot
    found = orient(snapshot, task, scope, top_k, lessons(call))
    focus = [node.node_id for node in found.focus_nodes]
    return replace(found, memory_nearby=memories_for(call, task=task, node_ids=focus))


def orient(
    snapshot: Snapshot,
    task: str,
    scope: str | None,
    top_k: int,
    learned: FeedbackSignals | None = None,
    *,
    is_brief: bool = False,
) -> Orientation:
    ranks = pagerank(snapshot)
    is_broad = wants_a_map(snapshot, task)
    why_empty = unknown_words = subject = None

    def focus_node(node: Node, lines: tuple[int, int], score: float, why: str) -> FocusNode:
        return FocusNode(
            node_id=node.node_id,
            label=node.label,
            kind=node.type,
            path=node.path,
            line_start=lines[0],
            line_end=lines[1],
            activation=score,
            pagerank=ranks.get(node.id, 0.0),
            why=why,
        )

    if is_broad:
        in_scope = scope_filter(snapshot, scope)
        central = [each for each in central_symbols(snapshot) if in_scope(each.node.path)][:top_k]
        ranked = [
            focus_node(
                each.node,
                (each.node.line_start, each.node.line_end),
                each.weight / central[0].weight,
                f"used by {each.used_by_files} files",
            )
            for each in central
        ]
        why_empty = None if ranked else "No definitions were parsed here. `audit` gives the layout."
    else:
        found = answer(snapshot, SeekRequest(task, scope), learned)
        ranked = [
            focus_node(each.node, (each.line_start, each.line_end), each.score, each.why)
            for each in found.findings
        ]
        why_empty, unknown_words = found.why_empty, found.presence.unknown_words or None
        subject = found.presence.subject
        weights = found.ranking.lexicon.weights
        ranked[:_SURE_LEADS] = [_with_densest_lines(snapshot, each, weights) for each in ranked[:_SURE_LEADS]]
    shown = ranked[:top_k]
    if is_brief and not is_broad:
        shown[_SURE_LEADS:] = [
            each for each in shown[_SURE_LEADS:] if each.activation >= _FAINT_SHARE * shown[0].activation
        ]
    paths = list(dict.fromkeys(node.path for node in shown))
    nearby = [
        node
        for node in snapshot.nodes_in(*(snapshot.files_by_path[path].id for path in paths))
        if node.qualified == node.name and not node.name.startswith("_") and node.type != "variable"
    ]
    anchors = sorted((node for node in nearby if node.id in ranks), key=lambda node: -ranks[node.id])[
        :_ANCHORS
    ]
    calls = [SuggestedCall("surgical_context_v2", {"symbol": node.node_id}) for node in shown[:2]]
    return Orientation(
        focus_nodes=shown,
        anchors=[CentralNode(node.node_id, node.label, ranks[node.id]) for node in anchors],
        suggested_first_calls=[SuggestedCall("audit", {}), *calls[:1]] if is_broad or not shown else calls,
        sufficiency=judge_sufficiency(
            [node.activation for node in ranked], len(shown), is_partial=bool(subject)
        ),
        summary=f"Start with {shown[0].label} in {shown[0].path}."
        if shown
        else "Nothing here matches the task.",
        filtering_reason=why_empty,
        unknown_words=unknown_words,
        matched_only=subject,
        total_matches=len(ranked),
        task=clip(task, ECHO_CHARS),
    )


def _with_densest_lines(snapshot: Snapshot, node: FocusNode, weights: Mapping[str, float]) -> FocusNode:
    lines = split_lines(snapshot.text(node.path) or "")[node.line_start - 1 : node.line_end]
    found = densest_lines(lines, weights)
    return (
        replace(node, densest_lines=(node.line_start + found[0], node.line_start + found[-1]))
        if found
        else node
    )
