"""`activate`: the best matches for a query, together with the code that the graph ties to them."""

from dataclasses import dataclass, field, replace

from m1nd_runtime.graph.activation import NodeActivation, spread
from m1nd_runtime.graph.pagerank import pagerank
from m1nd_runtime.graph.scopes import scope_filter
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import Node, Snapshot, SymbolSpan
from m1nd_runtime.reply.budget import Cut, Window, fit
from m1nd_runtime.retrieval.feedback_signals import FeedbackSignals
from m1nd_runtime.retrieval.findings import RankedSpan, group_by_file
from m1nd_runtime.retrieval.ranking import ROLE_WEIGHTS
from m1nd_runtime.retrieval.seek import ECHO_CHARS, SeekRequest, rank_matches, spans_of, why_no_rows
from m1nd_runtime.retrieval.sufficiency import Sufficiency, judge_sufficiency
from m1nd_runtime.wire import INLINE, clip

_SEEDS = 6
_STRUCTURAL_SHARE = 0.3
_LEAST_SCORE = 0.01


@dataclass(frozen=True)
class Seed:
    node_id: str
    label: str
    relevance: float


@dataclass(frozen=True)
class Provenance:
    source_path: str
    line_start: int
    line_end: int
    excerpt: str | None


@dataclass(frozen=True)
class Activated:
    node_id: str
    label: str
    type: str
    activation: float
    dimensions: dict[str, float]
    """`semantic` is the match in words, `structural` what arrives through the graph."""
    pagerank: float
    tags: list[str]
    provenance: Provenance
    why: str | None
    symbols: list[SymbolSpan] | None


@dataclass(frozen=True)
class ActivateResult:
    activated: list[Activated]
    filtering_reason: str | None
    seeds: list[Seed]
    sufficiency: Sufficiency
    total_activated: int
    cut: Cut = field(metadata=INLINE)
    query: str


def activate(
    snapshot: Snapshot, request: SeekRequest, window: Window, feedback: FeedbackSignals | None = None
) -> ActivateResult:
    found = rank_matches(snapshot, replace(request, by_file=False, min_score=0.0), feedback)
    matches = {finding.node.id: finding for finding in reversed(found.findings)}
    seeds = {finding.node.id: matches[finding.node.id].score for finding in found.findings[:_SEEDS]}
    reached = spread(snapshot, seeds)
    nodes = snapshot.nodes([*matches, *reached])
    in_scope = scope_filter(snapshot, request.scope)
    top = max(seeds.values(), default=0.0)

    dimensions: dict[int, dict[str, float]] = {}
    findings = []
    for node in nodes.values():
        match = matches.get(node.id)
        # Tests call everything, so that they do is no reason to read them first.
        role_weight = ROLE_WEIGHTS[Role(snapshot.files[node.file_id].role)]
        structural = top * role_weight * reached[node.id].energy if node.id in reached else 0.0
        structural *= (1 + min(0.0, found.node_weights.get(node, 0.0))) ** 2
        dimensions[node.id] = {"semantic": match.score if match else 0.0, "structural": structural}
        score = (1 - _STRUCTURAL_SHARE) * dimensions[node.id]["semantic"] + _STRUCTURAL_SHARE * structural
        if in_scope(node.path) and (match or score >= _LEAST_SCORE):
            match = match or RankedSpan(
                node, node.line_start, node.line_end, 0.0, _describe_edge(node, reached[node.id], nodes), {}
            )
            findings.append(replace(match, score=score))
    findings.sort(key=lambda finding: -finding.score)
    if request.by_file:
        findings = group_by_file(findings)

    ranks = pagerank(snapshot) if findings else {}
    rows = (
        Activated(
            node_id=each.node.node_id,
            label=each.node.label,
            type=each.node.type.capitalize(),
            activation=each.score,
            dimensions=dimensions[each.node.id],
            pagerank=ranks.get(each.node.id, 0.0),
            tags=[snapshot.files[each.node.file_id].role],
            provenance=Provenance(
                each.node.path,
                each.line_start,
                each.line_end,
                None if request.by_file else each.node.signature or None,
            ),
            why=each.why,
            symbols=spans_of(each) if request.by_file else None,
        )
        for each in findings[window.offset : window.end]
    )
    activated, cut = fit(rows, len(findings), window)
    return ActivateResult(
        activated=activated,
        filtering_reason=found.why_empty or (None if activated else why_no_rows(len(findings), window)),
        seeds=[Seed(nodes[node].node_id, nodes[node].label, relevance) for node, relevance in seeds.items()],
        sufficiency=judge_sufficiency(
            [each.score for each in findings],
            window.offset + len(activated),
            is_partial=bool(found.presence.subject),
        ),
        total_activated=len(findings),
        cut=cut,
        query=clip(request.text, ECHO_CHARS),
    )


def _describe_edge(node: Node, reached: NodeActivation, nodes: dict[int, Node]) -> str:
    edge = reached.edge
    if edge.source == node.id:
        return f"{edge.relation} {nodes[edge.target].label}"
    return f"{nodes[edge.source].label} {edge.relation} it"
