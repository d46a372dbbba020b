"""Ranking by words.

The weights for notes were chosen with tests/benchmarks/memory_notes.py, and those for conversations with
tests/benchmarks/memory_recall.py.
"""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, takewhile
from typing import NamedTuple

from m1nd_runtime.memory.record import Memory
from m1nd_runtime.memory.search.conversation import is_conversation, turn_of
from m1nd_runtime.memory.search.query import RecallQuery, is_typo
from m1nd_runtime.memory.storage.store import ONLY_ACTIVE, Filter, MemoryStore, RankingEntry
from m1nd_runtime.memory.words import ASKS, DATED, EXPLAINS, GENERIC_TERMS, SPEAKER, label_of, terms_of

POOL = 30
CONTEXT_FOR = 10
"""How many of the best matches lend their words to the turns around them, if they are in a conversation."""
SAME_SESSION_MS = 3_600_000
FROM_QUESTION = 0.9
FROM_BEFORE = (0.5, 0.4)
FROM_AFTER = (0.4, 0.25)
ECHO = 0.2
"""A word adds this share when both a memory and its surroundings hold it."""
SAME_SESSION = 0.5
"""A turn gains this share of the best match that was made within the same hour."""
LENGTH_PRIOR = 0.05
SATURATION = 0.6
LENGTH_NORM = 0.3
BY_SPEAKER = 1.6
IN_PERIOD = 2.0
FITS_INTENT = 1.5
ASKING = 0.9
LEAST_SHARE = 0.3
"""The best memory must hold this share of a query's weight to be an answer at all."""
LEAST_SHARE_OF_SEVERAL = 0.25
"""This share is enough when it holds more than one of the words."""
LEAST_OWN_SHARE = 0.35
"""A long query, such as a bug report, may instead hold this share of the memory."""
NEAR_BEST = 0.6
"""A note that lacks one of the best match's terms needs this share of the best score to be shown."""
ADDS_TO_BEST = 0.35
"""This share is enough when it holds several of the query's terms, or one that no better match has."""
GENERIC = 0.3
"""A word that could stand in a note or a task on any topic keeps this share of its weight."""
UNSEEN = 0.5
_TOPICLESS = GENERIC_TERMS.union(
    terms_of("code current earlier key known latest list open past previous project recent show team user")
)
_MOST_TERMS = 32
_MOST_TYPOS = 3
_LONG_WORD = 7
_MARKER_FOR_INTENT = {"when": DATED, "why": EXPLAINS}


class Surroundings(NamedTuple):
    """The turns around a memory, nearest first."""

    before: list[RankingEntry]
    after: list[RankingEntry]


@dataclass
class Ranked:
    scores: dict[str, float] = field(default_factory=dict)
    """The best score comes first."""
    shares: dict[str, float] = field(default_factory=dict)
    """The share of the query that each memory holds. It is 0 for one that is here for its neighbour."""
    answers: set[str] = field(default_factory=set)
    """The ids of the memories that hold enough of the query to stand alone."""
    people: set[str] = field(default_factory=set)
    """The terms for the authors of the best matches, and for those who speak in their conversations."""
    corrected: dict[str, str] = field(default_factory=dict)
    unknown: list[str] = field(default_factory=list)
    """The query's words that no memory holds."""


def rank(store: MemoryStore, question: RecallQuery, wanted: Filter, limit: int) -> Ranked:
    counts = store.frequencies(question.terms)
    absent = [term for term, count in counts.items() if not count and term.isalpha() and len(term) > 3]
    absent = absent if len(absent) <= _MOST_TYPOS else []
    # A short word is often one letter from another real word, so it is only doubted as a last resort.
    ranked = _Ranking(
        store, question, wanted, counts, [each for each in absent if len(each) >= _LONG_WORD]
    ).run(limit)
    if not ranked.answers and any(len(each) < _LONG_WORD for each in absent):
        retried = _Ranking(store, question, wanted, counts, absent).run(limit)
        return retried if retried.answers else ranked
    return ranked


def answers_among(entries: list[RankingEntry], store: MemoryStore, question: RecallQuery) -> list[str]:
    """Rank memories that the store's search leaves out, and give those that would answer, best first."""
    counts = store.frequencies(question.terms)
    pool = []
    for entry in entries:
        if held := [term for term in counts if f" {term} " in entry.terms]:
            pool.append(entry)
            counts |= {term: counts[term] + 1 for term in held}
    return _Ranking(store, question, ONLY_ACTIVE, counts, []).answers_among(pool)


def prior(entry: RankingEntry, question: RecallQuery, people: Collection[str]) -> float:
    """How well a memory suits the question, apart from the words that they share."""
    terms = entry.terms
    factor = float(terms.count(" ") ** LENGTH_PRIOR)
    if (name := _speaker(entry)) in question.terms and name in people:
        factor *= BY_SPEAKER
    if question.period and question.period.holds(entry.created_at):
        factor *= IN_PERIOD
    if question.intent in _MARKER_FOR_INTENT and f" {_MARKER_FOR_INTENT[question.intent]} " in terms:
        factor *= FITS_INTENT
    return factor * ASKING if f" {ASKS} " in terms else factor


class _Ranking:
    def __init__(
        self,
        store: MemoryStore,
        question: RecallQuery,
        wanted: Filter,
        counts: dict[str, int],
        doubted: list[str],
    ) -> None:
        self._store, self._question, self._wanted = store, question, wanted
        self._counts = dict(counts)
        self._meant: dict[str, str] = {}
        for term in doubted:
            if near := store.frequencies(each for each in store.terms_like(term) if is_typo(term, each)):
                self._meant[term] = max(near, key=near.__getitem__)
                self._counts |= near
        size = store.size()
        terms = dict.fromkeys(self._meant.get(term, term) for term in counts)
        rarity = {term: math.log(1 + (size + 1) / (max(self._counts[term], 1) + 0.5)) for term in terms}
        # A query with no topic, such as "recent decisions", asks for the notes under a heading.
        self._generic = frozenset() if terms.keys() <= _TOPICLESS else GENERIC_TERMS
        rarity |= {term: rarity[term] * GENERIC for term in rarity.keys() & self._generic}
        known = sorted((term for term in terms if self._counts[term]), key=lambda term: -rarity[term])
        self._rarity = {term: rarity[term] for term in known[:_MOST_TERMS]}
        # The more a store holds, the more a word that it has never seen says of another topic.
        unseen_weight = 1 + UNSEEN * min(1, size / 200)
        # A path or a compound counts as one word of the query, however many terms it has.
        self._part = dict.fromkeys(terms, 0.0)
        for word in question.words.values():
            for term in (self._meant.get(each, each) for each in word):
                self._part[term] += rarity[term] / len(word) * (1 if self._counts[term] else unseen_weight)
        self._whole = sum(self._part.values())
        self._held: dict[str, dict[str, float]] = {}
        self._usual_length = 1.0

    def run(self, limit: int) -> Ranked:
        words = self._question.words
        ranked = Ranked(
            corrected={
                word: self._meant[terms[0]] for word, terms in words.items() if terms[0] in self._meant
            },
            unknown=[
                word
                for word, terms in words.items()
                if not any(self._counts[self._meant.get(t, t)] for t in terms)
            ],
        )
        pool = self._store.search(self._rarity, self._wanted, max(POOL, 2 * limit))
        if (period := self._question.period) and period.year:
            since, until = period.span(period.year)
            within = replace(
                self._wanted,
                since=max(since, self._wanted.since or since),
                until=min(until, self._wanted.until or until),
            )
            pool += [each for each in self._store.search(self._rarity, within, POOL // 2) if each not in pool]
        if not pool:
            return ranked
        self._usual_length = _usual_length(pool)
        entries = {entry.id: entry for entry in pool}
        own = {entry.id: sum(self._weights(entry).values()) for entry in pool}
        # Who speaks is not known yet, so here any label may be a speaker's.
        upper_bounds = {
            entry.id: own[entry.id] * prior(entry, self._question, self._question.terms) for entry in pool
        }
        best = sorted(pool, key=lambda entry: -upper_bounds[entry.id])[:CONTEXT_FOR]
        lent: dict[str, dict[str, float]] = {}
        speakers: set[str] = set()
        memories = self._store.get(entry.id for entry in best if _speaker(entry))
        for each, around in self._conversations(best, memories).items():
            self._lend(entries[each], around, lent)
            entries |= {other.id: other for other in chain(*around)}
            speakers.update(map(_speaker, chain([entries[each]], *around)))
        ranked.people = speakers | {
            _speaker(entries[each.id]) for each in memories.values() if not label_of(each.text)
        }
        scores = {}
        for entry in entries.values():
            held, borrowed = self._weights(entry), lent.get(entry.id, {})
            total = sum(
                max(held.get(term, 0), borrowed.get(term, 0))
                + ECHO * min(held.get(term, 0), borrowed.get(term, 0))
                for term in self._rarity
            )
            if _speaker(entry) in speakers:
                session_best = max((own[each.id] for each in _same_session(entry, best)), default=0)
                total += SAME_SESSION * session_best * total / (total + 1)
            scores[entry.id] = total * prior(entry, self._question, ranked.people)
            ranked.shares[entry.id] = self._share(entry, held) if held else 0
            if held and self._answers(entry, held.keys() | borrowed.keys()):
                ranked.answers.add(entry.id)
        order = sorted(entries.values(), key=lambda entry: (-scores[entry.id], -entry.created_at))
        ranked.scores = {entry.id: scores[entry.id] for entry in self._on_topic(order, scores, speakers)}
        return ranked

    def answers_among(self, pool: list[RankingEntry]) -> list[str]:
        self._usual_length = _usual_length(pool)
        scores = {entry.id: sum(self._weights(entry).values()) for entry in pool}
        order = sorted(pool, key=lambda entry: -scores[entry.id])
        on_topic = self._on_topic(order, scores, set()) if order else ()
        return [entry.id for entry in on_topic if self._answers(entry, set(self._weights(entry)))]

    def _on_topic(
        self, order: list[RankingEntry], scores: dict[str, float], speakers: set[str]
    ) -> Iterator[RankingEntry]:
        """A note says what it is about, so one that only shares a stray word is about something else."""
        covered: set[str] = set()
        best = self._weights(order[0]).keys() - self._generic
        for entry in order:
            held = self._weights(entry).keys() - self._generic
            least = ADDS_TO_BEST if len(held) > 1 or held - covered else NEAR_BEST
            if held >= best or _speaker(entry) in speakers or scores[entry.id] >= least * scores[order[0].id]:
                covered |= held
                yield entry

    def _share(self, entry: RankingEntry, terms: Iterable[str]) -> float:
        period = self._question.period
        dated = period.words if period and period.holds(entry.created_at) else ()
        return sum(self._part.get(term, 0) for term in {*terms, *dated}) / self._whole

    def _answers(self, entry: RankingEntry, terms: set[str]) -> bool:
        if terms <= self._generic:
            return False
        if self._share(entry, terms) >= (LEAST_SHARE_OF_SEVERAL if len(terms) > 1 else LEAST_SHARE):
            return True
        held = len(self._weights(entry).keys() - self._generic)
        return held > 1 and held >= LEAST_OWN_SHARE * _word_count(entry)

    def _weights(self, entry: RankingEntry) -> dict[str, float]:
        """Give the BM25 weight of each of the query's terms that the memory holds."""
        if entry.id not in self._held:
            terms = entry.terms.split()
            damping = SATURATION * (1 - LENGTH_NORM + LENGTH_NORM * len(terms) / self._usual_length)
            self._held[entry.id] = {
                term: rarity * count * (SATURATION + 1) / (count + damping)
                for term, rarity in self._rarity.items()
                if (count := terms.count(term))
            }
        return self._held[entry.id]

    def _conversations(self, best: list[RankingEntry], known: dict[str, Memory]) -> dict[str, Surroundings]:
        """Give the turns before and after each of these memories that is part of a conversation."""
        labelled = [entry for entry in best if entry.id in known and turn_of(known[entry.id])]
        around = {
            entry.id: self._store.around(entry.id, self._wanted, len(FROM_BEFORE)) for entry in labelled
        }
        near = {other.id for sides in around.values() for other in chain(*sides) if _speaker(other)}
        memories = known | self._store.get(near - known.keys()) if near else known
        turns = {each: turn for each, memory in memories.items() if (turn := turn_of(memory))}
        found = {}
        for entry in labelled:
            before, after = (
                list(takewhile(lambda other: other.id in turns, _same_session(entry, side)))
                for side in around[entry.id]
            )
            if is_conversation([turns[each.id] for each in (*reversed(before), entry, *after)]):
                found[entry.id] = Surroundings(before, after)
        return found

    def _lend(self, entry: RankingEntry, around: Surroundings, lent: dict[str, dict[str, float]]) -> None:
        """What was said around a turn is often about the same thing, without naming it again."""
        forward = (FROM_QUESTION if f" {ASKS} " in entry.terms else FROM_BEFORE[0], *FROM_BEFORE[1:])
        parts = (*zip(around.after, forward, strict=False), *zip(around.before, FROM_AFTER, strict=False))
        for other, part in parts:
            borrowed = lent.setdefault(other.id, {})
            for term, weight in self._weights(entry).items():
                borrowed[term] = max(borrowed.get(term, 0), part * weight)


def _usual_length(pool: list[RankingEntry]) -> float:
    return sum(entry.terms.count(" ") for entry in pool) / max(len(pool), 1)


def _same_session(entry: RankingEntry, others: Iterable[RankingEntry]) -> list[RankingEntry]:
    return [each for each in others if abs(each.created_at - entry.created_at) <= SAME_SESSION_MS]


def _speaker(entry: RankingEntry) -> str:
    return entry.terms.partition(f" {SPEAKER}")[2].partition(" ")[0]


def _word_count(entry: RankingEntry) -> int:
    return len(set(entry.terms.partition(" :")[0].split()))
