"""Signals from words alone: BM25 over files, their names and paths, and over the passages of the best."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Container, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from m1nd_runtime.index.passages import Passage
from m1nd_runtime.index.snapshot import File, Snapshot
from m1nd_runtime.index.storage.postings import Postings
from m1nd_runtime.index.words import terms_of
from m1nd_runtime.retrieval.classification.vocabulary import COMPLAINT_WORDS
from m1nd_runtime.retrieval.query import COMPLAINT_WEIGHT, Query

# Chosen with tests/benchmarks/localisation.py.
FILE_K1, FILE_B = 1.5, 0.6
PASSAGE_K1, PASSAGE_B = 1.2, 0.4
PASSAGE_LENGTH = 60
PROSE_DISCOUNT = 0.5
NAME_OCCURRENCES = 2
"""A word in a symbol's name counts as this many in its body."""
QUOTE_TERMS = 4
"""The shortest run of terms that counts as quoted text."""

_INFLECTED = re.compile(r"[a-z]+(?:[^su]s|ed|ing|ly)")

Scores = dict[int, float]
"""The keys are file ids."""


@dataclass(frozen=True)
class PassageMatch:
    passage: Passage
    score: float
    terms: frozenset[str]


class TermScorer:
    """One query's terms, weighed against one index."""

    def __init__(self, snapshot: Snapshot, query: Query) -> None:
        self._snapshot = snapshot
        self._query = query
        self.postings = {term: snapshot.postings(term) for term in query.terms}
        self._count, self._average_length = snapshot.text_statistics
        self.rarity = {term: self._rarity(len(found.text)) for term, found in self.postings.items()}
        self.weights = {
            term: weight * self.rarity[term] * _topicality(self.postings[term])
            for term, weight in query.terms.items()
        }
        self._headline = {term: self._topic_weight(term) for term in query.headline_terms}
        self.headline_weight = sum(self.weights[term] for term in query.headline_terms)
        self._pairs = {
            pair: min(self.weights[pair[0]], self.weights[pair[1]])
            for line in query.lines
            for pair in pairwise(line)
            if pair[0] != pair[1] and pair[0] in self.weights and pair[1] in self.weights
        }
        self._quotes = {
            tuple(line[start : start + QUOTE_TERMS])
            for line in query.lines
            for start in range(len(line) - QUOTE_TERMS + 1)
        }

    def _rarity(self, files: int) -> float:
        return math.log(1 + (max(self._count - files, 0) + 0.5) / (files + 0.5))

    def _topic_weight(self, term: str) -> float:
        query = self._query
        worth = self.weights[term] / query.terms[term]
        if term in COMPLAINT_WORDS:
            return worth * COMPLAINT_WEIGHT
        if not self.is_unknown(term):
            return worth
        # An unknown ticket number is no missing topic, and an unknown "garbles" is only a verb.
        if term in query.incidental_terms:
            return 0.0
        return worth * COMPLAINT_WEIGHT if _INFLECTED.fullmatch(query.spellings.get(term, "")) else worth

    def is_unknown(self, term: str) -> bool:
        found = self.postings[term]
        return not (found.text or found.paths)

    def headline_share(self, terms: Container[str]) -> float:
        """Return the share of the headline that `terms` account for. Rare words count most."""
        worth = self._headline
        return sum([worth[term] for term in worth if term in terms]) / (sum(worth.values()) or 1.0)

    def best_headline_share(self, matches: list[PassageMatch]) -> float:
        """Return the largest share that one top-level definition holds, its members included."""
        held: dict[str | int, set[str]] = defaultdict(set)
        for match in matches:
            held[match.passage.qualified.partition(".")[0] or match.passage.line_start] |= match.terms
        return max(map(self.headline_share, held.values()), default=0.0)

    def text_scores(self, files: Mapping[int, File]) -> Scores:
        matching = set().union(*[found.text for found in self.postings.values()])
        average = self._average_length
        damping = {id_: FILE_K1 * (1 - FILE_B + FILE_B * files[id_].length / average) for id_ in matching}
        scores: Scores = defaultdict(float)
        for term, weight in self.weights.items():
            for file_id, count in self.postings[term].text.items():
                scores[file_id] += weight * count / (count + damping[file_id])
        return scores

    def name_scores(self) -> Scores:
        scores: Scores = defaultdict(float)
        for term, weight in self.weights.items():
            for file_id, count in self.postings[term].names.items():
                scores[file_id] += weight * count / (count + 1)
        return scores

    def path_scores(self) -> Scores:
        scores: Scores = defaultdict(float)
        for term, weight in self._query.terms.items():
            found = self.postings[term].paths
            for file_id in found:
                scores[file_id] += weight * self._rarity(len(found))
        return scores

    def pair_scores(self, found: Mapping[int, set[tuple[str, str]]]) -> Scores:
        """A pair that few of the files have counts most."""
        holders = Counter(pair for pairs in found.values() for pair in pairs)
        worth = {
            pair: self._pairs[pair] * math.log(1 + len(found) / count) for pair, count in holders.items()
        }
        return {file_id: math.fsum(worth[pair] for pair in pairs) for file_id, pairs in found.items()}

    def match_passages(self, file_id: int) -> tuple[list[PassageMatch], set[tuple[str, str]], float]:
        """Return the file's matching passages (best first), its word pairs and its score for quotes."""
        weights = self.weights
        matches = []
        pairs: set[tuple[str, str]] = set()
        quotes: set[tuple[str, ...]] = set()
        for passage in self._snapshot.passages(file_id):
            terms = passage.terms.split()
            counts = Counter(filter(weights.__contains__, terms))
            if len(counts) > 1 and (adjacent := self._pairs.keys() & pairwise(terms)):
                pairs |= adjacent
                quotes |= self._quotes.intersection(
                    zip(*(terms[n:] for n in range(QUOTE_TERMS)), strict=False)
                )
            own, owners = _name_terms(passage.qualified)
            for term in filter(weights.__contains__, own):
                counts[term] += NAME_OCCURRENCES
            if not counts:
                continue
            counts.update(filter(weights.__contains__, owners))
            damping = PASSAGE_K1 * (1 - PASSAGE_B + PASSAGE_B * len(terms) / PASSAGE_LENGTH)
            score = sum([weights[term] * count / (count + damping) for term, count in counts.items()])
            matches.append(PassageMatch(passage, score, frozenset(counts)))
        matches.sort(key=lambda match: (-match.score, match.passage.line_start))
        quoted = {term for quote in quotes for term in quote}
        return (
            matches,
            pairs,
            math.fsum(self.rarity.get(term, 0.0) for term in quoted),
        )


def _topicality(found: Postings) -> float:
    """Words like "strange" are rare in code, yet name nothing. A project's own terms appear in its names."""
    share_in_names = len(found.names) / max(1, len(found.text))
    return 1 - PROSE_DISCOUNT * (1 - min(1.0, math.sqrt(3 * share_in_names)))


@lru_cache(maxsize=50_000)
def _name_terms(qualified: str) -> tuple[list[str], list[str]]:
    owner, _, name = qualified.rpartition(".")
    return terms_of(name).split(), terms_of(owner).split()
