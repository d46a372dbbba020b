"""The one recall: words, meaning and links, fused."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.record import SUPERSEDES, Link, Memory
from m1nd_runtime.memory.search.empty_recall import explain_empty, is_empty
from m1nd_runtime.memory.search.query import RecallQuery, parse
from m1nd_runtime.memory.search.ranking import Ranked, prior, rank
from m1nd_runtime.memory.storage.store import Filter
from m1nd_runtime.memory.views import MemoryMention, MemoryRow, rows_of
from m1nd_runtime.memory.words import share_a_topic, terms_of_word, words_of
from m1nd_runtime.reply.budget import Cut, Window, fit
from m1nd_runtime.wire import INLINE, clip

if TYPE_CHECKING:
    from m1nd_runtime.memory.embeddings.semantic_index import Embedding, Familiarity

FUSION_DAMPING = 10
LEASE_GAIN = 1.08
BY_MEANING = 0.4
"""The weight of the vectors' ranks beside the words', chosen with tests/benchmarks/memory_recall.py."""
ANSWERING_COSINE = 0.4
RELATED_COSINE = 0.25
_SEEDS = 5
_LEAST_SCORE = 0.12
_DOUBTED = 0.25
"""A superseded or refuted memory keeps this share of its score."""

PRECURSORS = frozenset({"depends_on", "learned_from", "decided_by", "derived_from", "failed_due_to"})
"""Links that point from a memory to what it rests on."""
CONSEQUENCES = frozenset({"causal", "produced", "supports", "precondition_for"})
"""Links that point the other way."""
_FOLLOWED = {
    "why": dict.fromkeys(PRECURSORS | CONSEQUENCES, 0.8),
    "when": {"temporal_next": 0.6},
    "entity": {"entity": 0.4, "mentions": 0.6, "created_by": 0.6, "decided_by": 0.6, "participated_in": 0.6},
    "general": {},
}
_DELIBERATE = 0.35
"""A link that someone made passes on this share of a score."""


@dataclass(frozen=True)
class RecallResult:
    results: list[MemoryRow]
    intent: str
    cut: Cut = field(metadata=INLINE, default=Cut(False))
    namespace: str | None = None
    corrected: dict[str, str] | None = None
    unknown_words: list[str] | None = None
    mind: "Familiarity | None" = None
    filtering_reason: str | None = None
    archived: list[MemoryMention] | None = None
    """The best matches in the archive, when nothing else answers."""


def recall(
    bank: Bank,
    query: str,
    wanted: Filter,
    window: Window,
    intent: str | None = None,
    *,
    precursors: bool = False,
) -> RecallResult:
    question = parse(query, intent)
    if is_empty(bank):
        return RecallResult(
            [], question.intent, filtering_reason=explain_empty(bank, question, wanted).reason
        )
    meaning = _embed(bank, query)
    with bank.store.reading():
        ranked = rank(bank.store, question, wanted, window.end)
        scores = _fuse(bank, question, ranked, meaning, wanted, window.end)
        scores |= {each: scores[each] * LEASE_GAIN for each in bank.leased & scores.keys()}
        via = {each: "said next to a match" for each in scores if ranked.shares.get(each) == 0}
        via |= {each: "meaning" for each in scores if each not in ranked.shares}
        links = _expand(bank, scores, via, wanted, "why" if precursors else question.intent)
        memories, total = _best(bank, scores, window)
        mind = (
            bank.semantic_index.familiarity(meaning, wanted.namespace)
            if bank.semantic_index and meaning
            else None
        )
    if question.intent == "why":
        memories = _causes_first(memories, links)
    rows = [
        replace(row, via=via[row.id]) if row.id in via else row for row in rows_of(bank, memories, scores)
    ]
    rows, cut = fit(rows, total, window)
    bank.touch(row.id for row in rows)
    empty = None if total else explain_empty(bank, question, wanted)
    return RecallResult(
        results=rows,
        intent=question.intent,
        cut=cut,
        namespace=wanted.namespace,
        corrected=_as_words(ranked.corrected, memories) if ranked.corrected and rows else None,
        unknown_words=[clip(word, 40) for word in ranked.unknown[:8]] or None,
        mind=mind,
        filtering_reason=empty.reason if empty else None,
        archived=empty.archived or None if empty else None,
    )


def _as_words(corrected: dict[str, str], memories: list[Memory]) -> dict[str, str]:
    """Ranking knows only stems, such as `temperatur`, and a reader wants the word that a memory has."""
    texts = (
        text
        for each in reversed(memories)
        for text in (*(anchor.path for anchor in each.anchors), *each.tags, each.wording)
    )
    words = {terms[-1]: word for text in texts for word in words_of(text) if (terms := terms_of_word(word))}
    return {typed: words.get(stem, stem) for typed, stem in corrected.items()}


def _embed(bank: Bank, query: str) -> "Embedding | None":
    if bank.semantic_index is None or not (embedded := bank.semantic_index.embed(query)):
        return None
    done, left = bank.semantic_index.catch_up(0) if bank.read_only else bank.semantic_index.catch_up()
    if done:
        bank.notify(f"{done} memories had no vector by this model, and were embedded now.")
    if left:
        bank.notify(
            f"{left} memories have no vector by this model, and are found by words only."
            " Run `m1nd memory embed`."
        )
    return embedded[0]


def _fuse(
    bank: Bank, question: RecallQuery, ranked: Ranked, meaning: "Embedding | None", wanted: Filter, limit: int
) -> dict[str, float]:
    """Give scores from 0 to 1, or none at all if nothing answers."""
    cosines = bank.store.nearest(*meaning, wanted, max(40, 2 * limit)) if meaning else {}
    closest = max(cosines.values(), default=0.0)
    if not ranked.answers and closest < ANSWERING_COSINE:
        return {}
    top = max(ranked.scores.values(), default=1.0)
    scores = {each: score / top for each, score in ranked.scores.items() if score >= _LEAST_SCORE * top}
    if cosines:
        related = [each for each, cosine in cosines.items() if cosine >= max(RELATED_COSINE, closest / 2)]
        entries = sorted(
            bank.store.entries(related, wanted),
            key=lambda each: -cosines[each.id] * prior(each, question, ranked.people) ** 0.5,
        )
        fused = {
            each: 1 / (FUSION_DAMPING + position)
            for position, each in enumerate(scores if ranked.answers else ())
        }
        for position, entry in enumerate(entries):
            fused[entry.id] = fused.get(entry.id, 0) + BY_MEANING / (FUSION_DAMPING + position)
        scores = {each: score / max(fused.values()) for each, score in fused.items()}
    # The best of a poor field must not look like a perfect answer.
    strength = 0.4 + 0.6 * max([closest, *ranked.shares.values()])
    return {each: score * strength for each, score in sorted(scores.items(), key=lambda pair: -pair[1])}


def _expand(
    bank: Bank, scores: dict[str, float], via: dict[str, str], wanted: Filter, intent: str
) -> list[Link]:
    """Add what the best matches are linked to. A question of why follows a chain of causes."""
    seeds = list(scores)[:_SEEDS]
    seen: list[Link] = []
    for _ in range(3 if intent == "why" else 1):
        links = _trusted_links(bank, seeds, intent) if seeds else []
        seen += links
        offers: dict[str, tuple[float, str]] = {}
        for link in links:
            part = _FOLLOWED[intent].get(link.type, _DELIBERATE if link.is_deliberate else 0)
            for seed in {link.source, link.target}.intersection(seeds):
                # What replaced a match is the answer that the match once was.
                passed = 1.0 if (link.type, link.target) == (SUPERSEDES, seed) else part * min(link.weight, 1)
                other, score = link.other(seed), scores[seed] * passed
                if score > max(scores.get(other, _LEAST_SCORE / 2), offers.get(other, (0,))[0]):
                    offers[other] = (score, f"{link.type} link with {seed}")
        seeds = [entry.id for entry in bank.store.entries(offers, wanted)] if offers else []
        via |= {each: offers[each][1] for each in seeds if each not in scores}
        scores |= {each: offers[each][0] for each in seeds}
    return seen


def _trusted_links(bank: Bank, ids: list[str], intent: str) -> list[Link]:
    """A cause is guessed on a write from recent memories, which may have no more in common than a heading."""
    links = bank.store.links_of(ids)
    guessed = {each for each in links if each.type == "causal" and not each.is_deliberate and intent == "why"}
    ends = bank.store.get({end for each in guessed for end in each[:2]}) if guessed else {}
    return [
        each
        for each in links
        if each not in guessed or share_a_topic(ends[each.source].text, ends[each.target].text)
    ]


def _best(bank: Bank, scores: dict[str, float], window: Window) -> tuple[list[Memory], int]:
    if not scores:
        return [], 0
    superseded = bank.successors(scores)
    for each in superseded:
        scores[each] *= _DOUBTED
    ids = sorted(scores, key=lambda each: -scores[each])[: window.end + _SEEDS]
    memories = bank.store.get(ids)
    for memory in memories.values():
        if memory.status == "refuted":
            scores[memory.id] *= _DOUBTED
    # How often a memory was recalled plays no part, or a wrong one would entrench itself.
    ids.sort(key=lambda each: (-round(scores[each], 2), -memories[each].importance, -scores[each]))
    return [memories[each] for each in ids[window.offset : window.end]], len(scores)


def _causes_first(memories: list[Memory], links: list[Link]) -> list[Memory]:
    by_id = {memory.id: memory for memory in memories}
    causes: dict[str, list[str]] = {each: [] for each in by_id}
    for link in links:
        if link.source in by_id and link.target in by_id and link.type in PRECURSORS | CONSEQUENCES:
            cause, effect = (
                (link.source, link.target) if link.type in CONSEQUENCES else (link.target, link.source)
            )
            causes[effect].append(cause)
    ordered: dict[str, Memory] = {}

    def insert(memory_id: str, waiting: frozenset[str]) -> None:
        for cause in causes[memory_id]:
            if cause not in ordered and cause not in waiting:
                insert(cause, waiting | {memory_id})
        ordered.setdefault(memory_id, by_id[memory_id])

    for each in by_id:
        insert(each, frozenset())
    return list(ordered.values())
