"""From ranked files to the symbols and passages in them, each with the reason that it was chosen."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from m1nd_runtime.index.snapshot import Node
from m1nd_runtime.index.words import parts_of
from m1nd_runtime.retrieval.ranking import WEIGHTS, RankedFile, Ranking, Signal
from m1nd_runtime.wire import clip

# A file's scores lie close together; raising them to a power makes `min_score` a usable cut.
_SCORE_EXPONENT = 3
FURTHER_SYMBOL = 0.8
_TOP_LEVEL_LINES = 0.6
"""Imports and other lines outside any definition repeat a file's words without explaining them."""
_SYMBOLS_PER_FILE = 8
_WORDS_SHOWN = 5
_NOTABLE = 0.5


@dataclass(frozen=True)
class RankedSpan:
    node: Node
    line_start: int
    line_end: int
    score: float
    why: str
    signals: dict[Signal, float]
    """These are the signals of the span's file."""
    runners_up: tuple["RankedSpan", ...] = ()
    """When results are grouped by file, these are the next best spans in the same file."""


def list_findings(ranking: Ranking, confidence: float, types: Collection[str] = ()) -> list[RankedSpan]:
    """List the spans, best first. The best span of each file keeps that file's rank."""
    nodes = {
        (node.file_id, node.kind, node.qualified): node
        for node in ranking.snapshot.nodes_in(*(each.file.id for each in ranking.files))
    }
    findings: list[RankedSpan] = []
    for ranked in ranking.files:
        found = [
            each for each in _in_file(ranking, ranked, nodes, types) if not types or each.node.type in types
        ]
        found.sort(key=lambda each: (-each.score, each.line_start))
        file_score = confidence * (ranked.score / (ranking.files[0].score or 1.0)) ** _SCORE_EXPONENT
        for place, each in enumerate(found[:_SYMBOLS_PER_FILE]):
            score = file_score * each.score / found[0].score * FURTHER_SYMBOL**place
            findings.append(replace(each, score=score, why=_why(ranking, ranked, each, is_best=place == 0)))
    return sorted(findings, key=lambda each: -each.score)


def group_by_file(findings: list[RankedSpan], symbols: int = 3) -> list[RankedSpan]:
    groups: dict[int, list[RankedSpan]] = {}
    for finding in findings:
        groups.setdefault(finding.node.file_id, []).append(finding)
    grouped = []
    for best, *rest in groups.values():
        # Beside a symbol, a run of top-level lines is only the file's imports.
        further = [each for each in rest if best.node.is_file or not each.node.is_file]
        grouped.append(replace(best, runners_up=tuple(further[: symbols - 1])))
    return grouped


def _in_file(
    ranking: Ranking, ranked: RankedFile, nodes: dict[tuple[int, str, str], Node], types: Collection[str]
) -> list[RankedSpan]:
    """The spans are unsorted, their scores compare only within the file, and `why` has the matching words."""
    file_id = ranked.file.id
    whole = nodes[file_id, "file", ""]
    has_symbols = any(match.passage.qualified for match in ranked.matches)
    named = {node: vote for node, vote in ranking.named.symbols.items() if node.file_id == file_id}
    most_named = max([ranking.lexicon.headline_weight, *named.values()])
    found: dict[tuple[Node, int], RankedSpan] = {}
    for match in ranked.matches if types else ranked.matches[: 4 * _SYMBOLS_PER_FILE]:
        passage = match.passage
        node = nodes[file_id, passage.kind, passage.qualified]
        score = (
            match.score / ranked.matches[0].score * (_TOP_LEVEL_LINES if node.is_file and has_symbols else 1)
        )
        words = _words(ranking, match.terms)
        found[node, passage.line_start] = RankedSpan(
            node, passage.line_start, passage.line_end, score, words, ranked.signals
        )
    boosts = {node: vote / (most_named or 1.0) for node, vote in named.items()}
    for node, weight in ranking.frames.symbols.items():
        if node.file_id == file_id:
            boosts[node] = boosts.get(node, 0.0) + weight
    for node, boost in boosts.items():
        plain = found.get((node, node.line_start)) or RankedSpan(
            node, node.line_start, node.line_end, 0.01, "", ranked.signals
        )
        found[node, node.line_start] = replace(plain, score=plain.score + boost)
    if not found or ("file" in types and not any(node.is_file for node, _ in found)):
        found[whole, 1] = RankedSpan(whole, 1, whole.line_end, 1.0, "", ranked.signals)
    return list(found.values())


def _words(ranking: Ranking, terms: Collection[str]) -> str:
    weights, spellings = ranking.lexicon.weights, ranking.query.spellings
    best = sorted(terms, key=lambda term: (-weights[term], term))
    words = list(dict.fromkeys(spellings[term] for term in best if term in spellings))[: 3 * _WORDS_SHOWN]
    wholes = [word for word in words if not any(word != other and word in parts_of(other) for other in words)]
    return ", ".join(clip(word, 40) for word in wholes[:_WORDS_SHOWN])


def _why(ranking: Ranking, ranked: RankedFile, finding: RankedSpan, *, is_best: bool) -> str:
    node, signals, file_id = finding.node, ranked.signals, ranked.file.id
    reasons = []
    if node in ranking.frames.symbols or (is_best and Signal.TRACEBACK in signals):
        reasons.append("in the traceback")
    if node.name in ranking.explicit_names and node in ranking.named.symbols:
        reasons.append(f"defines {node.name}")
    if is_best and Signal.MENTION in signals:
        reasons.append("file named in the query")
    if finding.why:
        reasons.append(f"matches {finding.why}")
    if not is_best:
        return "; ".join(reasons) or f"defines {node.name}"
    in_path = _words(
        ranking, [term for term, found in ranking.lexicon.postings.items() if file_id in found.paths]
    )
    supports = {
        Signal.PATH: in_path and f"path has {in_path}",
        Signal.QUOTE: "holds text that the query quotes",
        Signal.TESTED: file_id in ranking.tested_through
        and f"exercised by {ranking.tested_through[file_id]}",
        Signal.CALLEE: file_id in ranking.used_through and f"used by {ranking.used_through[file_id]}",
    }
    notable = [
        signal
        for signal, text in supports.items()
        if text and signals.get(signal, 0.0) >= (_NOTABLE if reasons else 0)
    ]
    notable.sort(key=lambda signal: -WEIGHTS[signal] * signals.get(signal, 0.0))
    return (
        "; ".join([*reasons, *(str(supports[signal]) for signal in notable[:2] if signal in signals)])
        or f"defines {node.name}"
    )
