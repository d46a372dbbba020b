"""`orient`: where to start on a task, the central symbols near it, and the first calls to make."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from m1nd_runtime.answers.leads import LeadRequest, find_leads
from m1nd_runtime.graph.pagerank import pagerank
from m1nd_runtime.index.snapshot import Snapshot
from m1nd_runtime.memory.search.surfaced import SurfacedMemory
from m1nd_runtime.memory.search.surfacing import memories_for
from m1nd_runtime.retrieval.densest_lines import densest_lines
from m1nd_runtime.retrieval.findings import RankedSpan
from m1nd_runtime.retrieval.seek import ECHO_CHARS
from m1nd_runtime.retrieval.sufficiency import Sufficiency, judge_sufficiency
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.text import split_lines

_ANCHORS = 5
# On the cases of tests/benchmarks/localisation.py this drops a quarter of the leads, and no fixed file.
_SURE_LEADS, _WEAK_SHARE = 3, 0.33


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
    """In a long symbol, the first and the last of the lines where the task's words are most frequent."""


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
    """The reply of the `orient` tool, which adds the memories near the focus nodes."""
    found = orient(call, task, scope, top_k)
    focus = [node.node_id for node in found.focus_nodes]
    return replace(found, memory_nearby=memories_for(call, task=task, node_ids=focus))


def orient(call: Call, task: str, scope: str | None, top_k: int, *, drop_weak: bool = False) -> Orientation:
    snapshot = call.snapshot
    leads = find_leads(call, LeadRequest(task=task, scope=scope, top_k=top_k))
    is_overview = leads.method == "audit"
    # An overview names each key file once, so none of its spans is a rival that was left out.
    spans = leads.spans[:top_k] if is_overview else leads.spans
    ranks = pagerank(snapshot)
    shown = [_focus_node(span, ranks) for span in spans[:top_k]]
    shown[:_SURE_LEADS] = [
        _with_densest_lines(snapshot, each, leads.term_weights) for each in shown[:_SURE_LEADS]
    ]
    if drop_weak:
        shown[_SURE_LEADS:] = [
            each for each in shown[_SURE_LEADS:] if each.activation >= _WEAK_SHARE * shown[0].activation
        ]
    calls = [SuggestedCall("surgical_context_v2", {"symbol": node.node_id}) for node in shown[:2]]
    subject = leads.presence.subject if leads.presence else None
    return Orientation(
        focus_nodes=shown,
        anchors=_central_nodes(snapshot, shown, ranks),
        suggested_first_calls=[SuggestedCall("audit", {}), *calls[:1]] if is_overview or not shown else calls,
        sufficiency=judge_sufficiency([span.score for span in spans], len(shown), is_partial=bool(subject)),
        summary=f"Start with {shown[0].label} in {shown[0].path}."
        if shown
        else "Nothing here matches the task.",
        filtering_reason=leads.why_empty,
        unknown_words=(leads.presence.unknown_words or None) if leads.presence else None,
        matched_only=subject,
        total_matches=len(spans),
        task=clip(task, ECHO_CHARS),
    )


def _focus_node(span: RankedSpan, ranks: Mapping[int, float]) -> FocusNode:
    node = span.node
    return FocusNode(
        node_id=node.node_id,
        label=node.label,
        kind=node.type,
        path=node.path,
        line_start=span.line_start,
        line_end=span.line_end,
        activation=span.score,
        pagerank=ranks.get(node.id, 0.0),
        why=span.why,
    )


def _central_nodes(
    snapshot: Snapshot, focus: list[FocusNode], ranks: Mapping[int, float]
) -> list[CentralNode]:
    file_ids = dict.fromkeys(snapshot.files_by_path[node.path].id for node in focus)
    public = [
        node
        for node in snapshot.nodes_in(*file_ids)
        if node.qualified == node.name and not node.name.startswith("_") and node.type != "variable"
    ]
    ranked = sorted((node for node in public if node.id in ranks), key=lambda node: -ranks[node.id])
    return [CentralNode(node.node_id, node.label, ranks[node.id]) for node in ranked[:_ANCHORS]]


def _with_densest_lines(snapshot: Snapshot, node: FocusNode, weights: Mapping[str, float]) -> FocusNode:
    if not weights:
        return node
    lines = split_lines(snapshot.text(node.path) or "")[node.line_start - 1 : node.line_end]
    found = densest_lines(lines, weights)
    if not found:
        return node
    return replace(node, densest_lines=(node.line_start + found[0], node.line_start + found[-1]))
