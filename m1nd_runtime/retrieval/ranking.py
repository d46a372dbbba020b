"""Ranking files for a query. Cheap signals pick candidates; dearer ones are computed for those only."""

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
from m1nd_runtime.retrieval.lexical import Lexicon, PassageMatch, Scores
from m1nd_runtime.retrieval.mentions import PathFinder, named_files, named_symbols, traceback_frames
from m1nd_runtime.retrieval.neighbours import exercised_by, share_out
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
# The best of a weak lot must not get full marks. Below this share of the headline's weight it does not.
_FLOORS: dict[Signal, float] = {
    Signal.TEXT: 0.3,
    Signal.NAMES: 0.2,
    Signal.PATH: 0.3,
    Signal.SYMBOL: 0.3,
    Signal.FURTHER: 0.3,
    Signal.PAIRS: 0.3,
    Signal.TESTED: 1.0,
}
STANDING: Mapping[Role, float] = {
    Role.SOURCE: 1.0,
    Role.OTHER: 0.6,
    Role.EXAMPLE: 0.5,
    Role.TEST: 0.4,
    Role.DOCS: 0.4,
    Role.TRANSLATION: 0.3,
}
_STANDING_WHEN_ASKED_FOR = 1.7
MOST_FILES = 50
_TEST_FILES, _TEST_PASSAGES = 6, 8
_LEADERS, _ODDS_PER_POINT = 8, 0.7
_FURTHER_PASSAGES = 5
_MERE_NAMESAKE = 0.3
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
        standing: Mapping[Role, float] = STANDING,
    ) -> None:
        self.snapshot = snapshot
        self.query = query
        self.lexicon = Lexicon(snapshot, query)
        self._weights = weights
        by_role = {
            role.value: usual + query.roles.get(role, 0.0) * (_STANDING_WHEN_ASKED_FOR - usual)
            for role, usual in standing.items()
        }
        self._standing: Scores = {}
        for role, ids in snapshot.keep_across_edits(_ids_by_role).items():
            wanted = (
                ids if in_scope is everywhere else [id_ for id_ in ids if in_scope(snapshot.files[id_].path)]
            )
            self._standing.update(dict.fromkeys(wanted, by_role[role]))
        self._signals: dict[Signal, Scores] = {}
        self._matches: dict[int, list[PassageMatch]] = {}

        self._add_whole_file_signals()
        totals = self._totals()
        self.files_in_scope = len(self._standing)
        self._candidates = self._leading(totals, totals, MOST_FILES)
        tests = totals.keys() & snapshot.keep_across_edits(_ids_by_role).get(Role.TEST, ())
        matching_tests = self._leading(tests, totals, _TEST_FILES)
        self._add_passage_signals()
        self._add_test_signal(matching_tests)
        self._add_neighbour_signals()
        self.files = [self._ranked(file_id) for file_id in self._best_first(set(self._candidates))]

    @property
    def names_something(self) -> bool:
        """Whether the query spells out a symbol, a file or a stack frame of this project."""
        mentioned = max(self._signals.get(Signal.MENTION, {}).values(), default=0.0)
        return self.named.is_explicit or Signal.TRACEBACK in self._signals or mentioned > _MERE_NAMESAKE

    @cached_property
    def explicit_names(self) -> set[str]:
        return {part for name in self.query.names if name.looks_like_code for part in name.parts}

    def is_wanted(self, file_id: int) -> bool:
        return self._standing[file_id] >= 1

    def _add_whole_file_signals(self) -> None:
        snapshot, query, lexicon = self.snapshot, self.query, self.lexicon
        finder = snapshot.keep_across_edits(PathFinder)
        self.named = named_symbols(snapshot, query, lexicon, self._standing)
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
        self._add(Signal.MENTION, named_files(query, finder, self._standing), full=1.0)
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
        scores = {id_: self._score(id_) for id_ in self._best_first(set(self._candidates))[:_LEADERS]}
        best = max(scores.values(), default=0.0)
        odds = {id_: math.exp((score - best) * _ODDS_PER_POINT) for id_, score in scores.items()}
        leaders = {id_: each / sum(odds.values()) for id_, each in odds.items()}
        files, links = self.snapshot.files, self.snapshot.file_links(self._candidates)
        used, givers = share_out(leaders, links)
        self.used_through = {file_id: files[leader].path for file_id, leader in givers.items()}
        self._add(Signal.CALLEE, used)
        backwards = {(b, a): count for (a, b), count in links.items() if files[a].role == Role.SOURCE}
        self._add(Signal.CALLER, share_out(leaders, backwards)[0])

    def _add(self, signal: Signal, scores: Scores, *, full: float | None = None) -> None:
        """Scale so that the best file of the kind that is wanted gets 1, unless `full` says what 1 is."""
        standing = self._standing
        kept = {file_id: score for file_id, score in scores.items() if score > 0 and file_id in standing}
        if kept:
            floor = _FLOORS.get(signal, 0.0) * self.lexicon.headline_weight
            full = full or max([floor, *(score * standing[file_id] for file_id, score in kept.items())])
            self._signals[signal] = {file_id: score / full for file_id, score in kept.items()}

    def _score(self, file_id: int) -> float:
        parts = [self._weights[signal] * scores.get(file_id, 0.0) for signal, scores in self._signals.items()]
        return sum(parts) * self._standing[file_id]

    def _totals(self) -> Scores:
        """What `_score` gives for each file that has any signal, without a call for each."""
        sums: Scores = defaultdict(float)
        for signal, scores in self._signals.items():
            weight = self._weights[signal]
            for file_id, score in scores.items():
                sums[file_id] += weight * score
        return {file_id: total * self._standing[file_id] for file_id, total in sums.items()}

    def _leading(self, file_ids: Collection[int], totals: Scores, count: int) -> list[int]:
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
