"""Ranked answers to a question in words: `seek`, and `focus`, which fills a token budget."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from m1nd_runtime.errors import close_names
from m1nd_runtime.graph.scopes import scope_filter
from m1nd_runtime.index.snapshot import Node, Snapshot, SymbolSpan
from m1nd_runtime.index.words import terms_of
from m1nd_runtime.languages.facts import Relation
from m1nd_runtime.limits import LINE_CHARS
from m1nd_runtime.reply.budget import Cut, Window, fit
from m1nd_runtime.retrieval.classification import classify
from m1nd_runtime.retrieval.feedback_signals import (
    FeedbackSignals,
    TrustEnvelope,
    apply_feedback,
    margin_of,
    topic_of,
)
from m1nd_runtime.retrieval.findings import RankedSpan, group_by_file, list_findings
from m1nd_runtime.retrieval.presence import Presence, judge_presence, judge_subject
from m1nd_runtime.retrieval.query import parse_query
from m1nd_runtime.retrieval.ranking import WEIGHTS, Ranking
from m1nd_runtime.retrieval.sufficiency import Sufficiency, judge_sufficiency
from m1nd_runtime.wire import INLINE, clip
from m1nd_runtime.workspace.skip_rules import SEARCHABLE
from m1nd_runtime.workspace.text import split_lines

ECHO_CHARS = 200
"""A reply repeats this much of its query."""

_LEAST_CONFIDENCE = 0.35
_CONNECTIONS = 5


@dataclass(frozen=True)
class SeekRequest:
    text: str
    scope: str | None = None
    node_types: tuple[str, ...] = ()
    min_score: float = 0.1
    by_file: bool = False
    file_pattern: str | None = None


@dataclass(frozen=True)
class RankedMatches:
    ranking: Ranking
    presence: Presence
    findings: list[RankedSpan]
    why_empty: str | None
    lead: float | None = None
    """How far the first file is ahead of the next. It is None unless feedback calibrates this ranking."""
    node_weights: Mapping[Node, float] = field(default_factory=dict)


@dataclass(frozen=True)
class RelatedNode:
    node_id: str
    label: str
    relation: str


@dataclass(frozen=True)
class Hit:
    node_id: str
    label: str
    type: str
    score: float
    file_path: str
    line_start: int
    line_end: int
    why: str | None
    excerpt: str | None = None
    intent_summary: str | None = None
    symbols: list[SymbolSpan] | None = None
    connections: list[RelatedNode] | None = None
    score_breakdown: dict[str, float] | None = None


@dataclass(frozen=True)
class SeekResult:
    results: list[Hit]
    filtering_reason: str | None
    unknown_words: list[str] | None
    missing_words: list[str] | None
    matched_only: str | None
    """The subject of a remark whose other words are not found with it."""
    sufficiency: Sufficiency
    trust_envelope: TrustEnvelope
    relevance_clearing_total: int
    total_candidates_scanned: int
    cut: Cut = field(metadata=INLINE)
    query: str
    embeddings_used: bool = False


@dataclass(frozen=True)
class Ignored:
    count: int
    scanned: int
    reason: str


@dataclass(frozen=True)
class FocusResult:
    focus_set: list[Hit]
    filtering_reason: str | None
    ignored: Ignored
    sufficiency: Sufficiency
    token_budget: int | None
    cut: Cut = field(metadata=INLINE)
    goal: str
    embeddings_used: bool = False


def rank_matches(
    snapshot: Snapshot, request: SeekRequest, feedback: FeedbackSignals | None = None
) -> RankedMatches:
    in_scope = scope_filter(snapshot, request.scope, request.file_pattern)
    ranking = Ranking(snapshot, parse_query(request.text), in_scope=in_scope)
    subject = classify(request.text).subject
    presence = judge_presence(ranking, subject)
    if not presence.is_present and subject:
        narrower = Ranking(snapshot, parse_query(subject), in_scope=in_scope)
        presence = judge_subject(presence, narrower)
        ranking = narrower if presence.is_present else ranking
    is_present = presence.is_present and bool(ranking.files)
    confidence = _LEAST_CONFIDENCE + (1 - _LEAST_CONFIDENCE) * presence.strength
    found = list_findings(ranking, confidence, request.node_types) if is_present else []
    is_narrowed = request.scope or request.file_pattern or request.node_types or presence.subject
    lead = margin_of(found) if found and not is_narrowed else None
    node_weights = feedback.node_weights(snapshot, topic_of(ranking)) if feedback else {}
    if node_weights := {node: weight for node, weight in node_weights.items() if in_scope(node.path)}:
        plain, types = found, request.node_types
        found = [each for each in apply_feedback(plain, node_weights) if not types or each.node.type in types]
        # What was measured is the plain ranking's first file, with nobody having spoken against it.
        doubted = {node.path for node, weight in node_weights.items() if weight < 0}
        if plain and (plain[0].node.path in doubted or found[0].node.path != plain[0].node.path):
            lead = None
    if not is_present and not found:
        return RankedMatches(ranking, presence, [], _why_absent(ranking, presence, request))
    if request.by_file:
        found = group_by_file(found)
    findings = [finding for finding in found if finding.score >= request.min_score]
    why_empty = None
    if not found:
        why_empty = f"The topic is here, but in no node of type {' or '.join(request.node_types)}."
    elif not findings:
        why_empty = f"The best match scores {found[0].score:.2f}, below min_score."
    return RankedMatches(ranking, presence, findings, why_empty, lead, node_weights)


def seek(
    snapshot: Snapshot,
    request: SeekRequest,
    window: Window,
    *,
    verbose: bool = False,
    feedback: FeedbackSignals | None = None,
) -> SeekResult:
    found = rank_matches(snapshot, request, feedback)
    return page_of(found, request, window, verbose=verbose, feedback=feedback)


def page_of(
    found: RankedMatches,
    request: SeekRequest,
    window: Window,
    *,
    verbose: bool = False,
    feedback: FeedbackSignals | None = None,
) -> SeekResult:
    total = len(found.findings)
    hits, cut = fit(_hits(found, found.findings[window.offset : window.end], request, verbose), total, window)
    return SeekResult(
        results=hits,
        filtering_reason=found.why_empty or (None if hits else why_no_rows(total, window)),
        unknown_words=found.presence.unknown_words or None,
        missing_words=(found.presence.missing_words or None) if hits else None,
        matched_only=found.presence.subject,
        sufficiency=judge_sufficiency(
            [each.score for each in found.findings],
            window.offset + len(hits),
            is_partial=found.presence.is_partial,
        ),
        trust_envelope=_trust_envelope(found, feedback),
        relevance_clearing_total=total,
        total_candidates_scanned=found.ranking.files_in_scope,
        cut=cut,
        query=clip(request.text, ECHO_CHARS),
    )


def focus(
    snapshot: Snapshot,
    request: SeekRequest,
    window: Window,
    *,
    verbose: bool = False,
    feedback: FeedbackSignals | None = None,
) -> FocusResult:
    found = seek(snapshot, request, window, verbose=verbose, feedback=feedback)
    left_out = max(0, found.relevance_clearing_total - window.offset - len(found.results))
    limit = "the token budget" if found.cut.budget and found.cut.budget.dropped else "top_k"
    reason = (
        f"Relevant, but ranked below what {limit} allows." if left_out else "Nothing relevant was left out."
    )
    ignored = Ignored(left_out, found.total_candidates_scanned, reason)
    return FocusResult(
        focus_set=found.results,
        filtering_reason=found.filtering_reason,
        ignored=ignored,
        sufficiency=found.sufficiency,
        token_budget=window.token_budget,
        cut=found.cut,
        goal=found.query,
    )


def why_no_rows(total: int, window: Window) -> str:
    if window.offset >= total:
        return f"The offset is past the last of {total} results."
    return f"Not one of {total} results fits the budget. Raise it."


def spans_of(finding: RankedSpan) -> list[SymbolSpan]:
    return [
        SymbolSpan(each.node.label, each.node.type, each.line_start, each.line_end)
        for each in (finding, *finding.runners_up)
    ]


def _trust_envelope(found: RankedMatches, feedback: FeedbackSignals | None) -> TrustEnvelope:
    if not found.findings:
        return TrustEnvelope("abstain")
    if feedback is None:
        return TrustEnvelope("reverify")
    if found.lead is None:
        reason = "A filter, feedback or a subject chose the first hit. Only the plain ranking is calibrated."
        return TrustEnvelope("reverify", reasons=[reason])
    return feedback.envelope(found.lead)


def _hits(
    found: RankedMatches, findings: list[RankedSpan], request: SeekRequest, verbose: bool
) -> Iterator[Hit]:
    snapshot = found.ranking.snapshot
    for finding in findings:
        node = finding.node
        breakdown = {signal.value: WEIGHTS[signal] * value for signal, value in finding.signals.items()}
        yield Hit(
            node_id=node.node_id,
            label=node.label,
            type=node.type,
            score=finding.score,
            file_path=node.path,
            line_start=finding.line_start,
            line_end=finding.line_end,
            why=finding.why,
            excerpt=None if request.by_file else node.signature or _best_line(found.ranking, finding),
            intent_summary=None if request.by_file else node.summary or None,
            symbols=spans_of(finding) if request.by_file else None,
            connections=_connections(snapshot, finding) if verbose else None,
            score_breakdown=breakdown if verbose else None,
        )


def _best_line(ranking: Ranking, finding: RankedSpan) -> str | None:
    weights = ranking.lexicon.weights
    lines = split_lines(ranking.snapshot.text(finding.node.path) or "")[
        finding.line_start - 1 : finding.line_end
    ]
    best = max(
        (line.strip()[: 4 * LINE_CHARS] for line in lines[:200]),
        key=lambda line: sum(weights.get(term, 0.0) for term in dict.fromkeys(terms_of(line).split())),
        default="",
    )
    return clip(best, LINE_CHARS // 2) or None


def _connections(snapshot: Snapshot, finding: RankedSpan) -> list[RelatedNode]:
    relations = {
        edge.target: edge.relation
        for edge in snapshot.edges_from([finding.node.id])
        if edge.relation != Relation.CONTAINS
    }
    targets = list(snapshot.nodes(relations).values())[:_CONNECTIONS]
    return [RelatedNode(node.node_id, node.label, relations[node.id]) for node in targets]


def _why_absent(ranking: Ranking, presence: Presence, request: SeekRequest) -> str:
    snapshot = ranking.snapshot
    root = snapshot.workspace.root
    place = f"{request.scope} of {root}" if request.scope else str(root)
    if not ranking.files_in_scope:
        return f"There are no indexed files in {place}."
    if not ranking.query.terms:
        return "The query has no word to rank by. `search` finds exact text and punctuation."
    sentences = [f"This topic does not seem to be in {place} ({ranking.files_in_scope} files)."]
    if presence.unknown_words:
        sentences.append(f"In no indexed file: {', '.join(presence.unknown_words)}.")
    if ranking.files and len(ranking.query.text.split()) > 1:
        sentences.append(f"The {'other ' if presence.unknown_words else ''}words occur, but not together.")
    if set_aside := sum(why in SEARCHABLE for why in snapshot.skipped.values()):
        sentences.append(f"`search` also reads the {set_aside} vendored, generated or large files set aside.")
    if len(ranking.query.text.split()) <= 4 and len(presence.unknown_words) == 1:
        word = presence.unknown_words[0]
        alike = [
            name for name in snapshot.symbol_names() if name[0] == word[0] and abs(len(name) - len(word)) < 3
        ]
        if names := close_names(word, alike, cutoff=0.8):
            sentences.append(f"Similar names: {', '.join(names)}.")
    return " ".join(sentences)
