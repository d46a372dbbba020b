"""Ranking files for a query. Cheap signals pick candidates; costlier ones are computed for those only."""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from m1nd_runtime.graph.scopes import everywhere
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import File, Snapshot
from m1nd_runtime.retrieval.graph_signals import exercised_by, propagate
from m1nd_runtime.retrieval.lexical import PassageMatch, Scores, TermScorer
from m1nd_runtime.retrieval.mentions import PathFinder, named_files, named_symbols, traceback_frames
from m1nd_runtime.retrieval.query import Query


class Signal(StrEnum):
    TEXT = "text"
    NAMES = "defined_names"
    PATH = "path_words"
    IDENTIFIER = "exact_identifiers"
    MENTION = "mentioned_files"
    TRACEBACK = "traceback_frames"
    SYMBOL = "best_symbol"
    FURTHER = "further_symbols"
    HEADLINE = "headline_in_one_class"
    PAIRS = "word_pairs"
    QUOTE = "quoted_text"
    CALLEE = "used_by_leaders"
    CALLER = "uses_leaders"
    TESTED = "matching_tests"


# Each signal runs from 0 to 1. Chosen with tests/benchmarks/localisation.py, which reports what each adds.
WEIGHTS: Mapping[Signal, float] = {
    Signal.TEXT: 1.5,
    Signal.NAMES: 1.0,
    Signal.PATH: 3.0,
    Signal.IDENTIFIER: 1.7,
    Signal.MENTION: 3.1,
    Signal.TRACEBACK: 2.0,
    Signal.SYMBOL: 3.1,
    Signal.FURTHER: 1.2,
    Signal.HEADLINE: 1.8,
    Signal.PAIRS: 1.5,
    Signal.QUOTE: 2.2,
    Signal.CALLEE: 1.4,
    Signal.CALLER: 0.7,
    Signal.TESTED: 1.3,
}
# The best of several weak matches must not score 1, so 1 takes at least this share of the headline's weight.
_FLOORS: dict[Signal, float] = {
    Signal.TEXT: 0.3,
    Signal.NAMES: 0.2,
    Signal.PATH: 0.3,
    Signal.SYMBOL: 0.3,
    Signal.FURTHER: 0.3,
    Signal.PAIRS: 0.3,
    Signal.TESTED: 1.0,
}
ROLE_WEIGHTS: Mapping[Role, float] = {
    Role.SOURCE: 1.0,
    Role.OTHER: 0.6,
    Role.EXAMPLE: 0.5,
    Role.TEST: 0.4,
    Role.DOCS: 0.4,
    Role.TRANSLATION: 0.3,
}
_ROLE_WEIGHT_WHEN_ASKED_FOR = 1.7
MOST_FILES = 50
_TEST_FILES, _TEST_PASSAGES = 6, 8
_TOP_FILES, _ODDS_PER_POINT = 8, 0.7
_FURTHER_PASSAGES = 5
_WEAK_MENTION = 0.3
_FULL_QUOTE = 25.0


@dataclass(frozen=True)
class RankedFile:
    file: File
    score: float
    signals: dict[Signal, float]
    matches: list[PassageMatch]


class Ranking:
    def __init__(
        self,
        snapshot: Snapshot,
        query: Query,
        *,
        in_scope: Callable[[str], bool] = everywhere,
        weights: Mapping[Signal, float] = WEIGHTS,
        role_weights: Mapping[Role, float] = ROLE_WEIGHTS,
    ) -> None:
        self.snapshot = snapshot
        self.query = query
        self.lexicon = TermScorer(snapshot, query)
        self._weights = weights
        by_role = {
            role.value: usual + query.roles.get(role, 0.0) * (_ROLE_WEIGHT_WHEN_ASKED_FOR - usual)
            for role, usual in role_weights.items()
        }
        self._file_weights: Scores = {}
        for role, ids in snapshot.keep_across_edits(_ids_by_role).items():
            wanted = (
                ids if in_scope is everywhere else [id_ for id_ in ids if in_scope(snapshot.files[id_].path)]
            )
            self._file_weights.update(dict.fromkeys(wanted, by_role[role]))
        self._signals: dict[Signal, Scores] = {}
        self._matches: dict[int, list[PassageMatch]] = {}

        self._add_whole_file_signals()
        totals = self._totals()
        self.files_in_scope = len(self._file_weights)
        self._candidates = self._top_scoring(totals, totals, MOST_FILES)
        tests = totals.keys() & snapshot.keep_across_edits(_ids_by_role).get(Role.TEST, ())
        matching_tests = self._top_scoring(tests, totals, _TEST_FILES)
        self._add_passage_signals()
        self._add_test_signal(matching_tests)
        self._add_neighbour_signals()
        self.files = [self._ranked(file_id) for file_id in self._best_first(set(self._candidates))]

    @property
    def names_known_code(self) -> bool:
        """Whether the query spells out a symbol, a file or a stack frame of this project."""
        mentioned = max(self._signals.get(Signal.MENTION, {}).values(), default=0.0)
        return self.named.is_explicit or Signal.TRACEBACK in self._signals or mentioned > _WEAK_MENTION

    @cached_property
    def explicit_names(self) -> set[str]:
        return {part for name in self.query.names if name.looks_like_code for part in name.parts}

    def is_wanted(self, file_id: int) -> bool:
        return self._file_weights[file_id] >= 1

    def _add_whole_file_signals(self) -> None:
        snapshot, query, lexicon = self.snapshot, self.query, self.lexicon
        finder = snapshot.keep_across_edits(PathFinder)
        self.named = named_symbols(snapshot, query, lexicon, self._file_weights)
        self.frames = traceback_frames(snapshot, query, finder)
        self._add(Signal.TEXT, lexicon.text_scores(snapshot.files))
        self._add(Signal.NAMES, lexicon.name_scores())
        self._add(Signal.PATH, lexicon.path_scores())
        # A name decides a query that is just that name, and counts for little in a long report.
        self._add(
            Signal.IDENTIFIER,
            self.named.files,
            full=max([sum(lexicon.weights.values()), *self.named.files.values()]),
        )
        self._add(Signal.MENTION, named_files(query, finder, self._file_weights), full=1.0)
        self._add(Signal.TRACEBACK, self.frames.files, full=1.0)

    def _add_passage_signals(self) -> None:
        best, further, headline, pairs, quotes = {}, {}, {}, {}, {}
        for file_id in self._candidates:
            matches, pairs[file_id], quotes[file_id] = self.lexicon.match_passages(file_id)
            self._matches[file_id] = matches
            best[file_id] = matches[0].score if matches else 0.0
            further[file_id] = sum(match.score for match in matches[1 : 1 + _FURTHER_PASSAGES])
            headline[file_id] = self.lexicon.best_headline_share(matches)
        self._add(Signal.SYMBOL, best)
        self._add(Signal.FURTHER, further)
        self._add(Signal.HEADLINE, headline, full=1.0)
        self._add(Signal.PAIRS, self.lexicon.pair_scores(pairs))
        self._add(Signal.QUOTE, quotes, full=max([_FULL_QUOTE, *quotes.values()]))

    def _add_test_signal(self, matching_tests: list[int]) -> None:
        tests = [
            (file_id, match)
            for file_id in matching_tests
            for match in self._matches.get(file_id) or self.lexicon.match_passages(file_id)[0]
        ]
        tests.sort(key=lambda test: -test[1].score)
        sources = [id_ for id_ in self._candidates if self.snapshot.files[id_].role == Role.SOURCE]
        scores, self.tested_through = exercised_by(self.snapshot, tests[:_TEST_PASSAGES], sources)
        self._add(Signal.TESTED, scores)

    def _add_neighbour_signals(self) -> None:
        scores = {id_: self._score(id_) for id_ in self._best_first(set(self._candidates))[:_TOP_FILES]}
        best = max(scores.values(), default=0.0)
        odds = {id_: math.exp((score - best) * _ODDS_PER_POINT) for id_, score in scores.items()}
        top_files = {id_: each / sum(odds.values()) for id_, each in odds.items()}
        files, links = self.snapshot.files, self.snapshot.file_links(self._candidates)
        used, main_sources = propagate(top_files, links)
        self.used_through = {file_id: files[top_file].path for file_id, top_file in main_sources.items()}
        self._add(Signal.CALLEE, used)
        backwards = {(b, a): count for (a, b), count in links.items() if files[a].role == Role.SOURCE}
        self._add(Signal.CALLER, propagate(top_files, backwards)[0])

    def _add(self, signal: Signal, scores: Scores, *, full: float | None = None) -> None:
        """Scale so that the best file of the kind that is wanted gets 1, unless `full` says what 1 is."""
        file_weights = self._file_weights
        kept = {file_id: score for file_id, score in scores.items() if score > 0 and file_id in file_weights}
        if kept:
            floor = _FLOORS.get(signal, 0.0) * self.lexicon.headline_weight
            full = full or max([floor, *(score * file_weights[file_id] for file_id, score in kept.items())])
            self._signals[signal] = {file_id: score / full for file_id, score in kept.items()}

    def _score(self, file_id: int) -> float:
        parts = [self._weights[signal] * scores.get(file_id, 0.0) for signal, scores in self._signals.items()]
        return sum(parts) * self._file_weights[file_id]

    def _totals(self) -> Scores:
        """Compute `_score` for every file that has a signal. A call for each file would be too slow."""
        sums: Scores = defaultdict(float)
        for signal, scores in self._signals.items():
            weight = self._weights[signal]
            for file_id, score in scores.items():
                sums[file_id] += weight * score
        return {file_id: total * self._file_weights[file_id] for file_id, total in sums.items()}

    def _top_scoring(self, file_ids: Collection[int], totals: Scores, count: int) -> list[int]:
        least = min(heapq.nlargest(count, map(totals.__getitem__, file_ids)), default=0.0)
        files = self.snapshot.files
        leading = [file_id for file_id in file_ids if totals[file_id] >= least]
        return sorted(leading, key=lambda file_id: (-totals[file_id], files[file_id].path))[:count]

    def _best_first(self, file_ids: set[int]) -> list[int]:
        files = self.snapshot.files
        return sorted(file_ids, key=lambda file_id: (-self._score(file_id), files[file_id].path))

    def _ranked(self, file_id: int) -> RankedFile:
        signals = {signal: scores[file_id] for signal, scores in self._signals.items() if file_id in scores}
        return RankedFile(self.snapshot.files[file_id], self._score(file_id), signals, self._matches[file_id])


def _ids_by_role(snapshot: Snapshot) -> dict[str, list[int]]:
    found = defaultdict(list)
    for file in snapshot.files.values():
        found[file.role].append(file.id)
    return found
