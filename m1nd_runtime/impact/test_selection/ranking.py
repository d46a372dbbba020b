"""Which single tests are most likely to run a piece of code: by the graph, and by shared words."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import chain, zip_longest
from typing import NamedTuple

from m1nd_runtime.graph.users import parts_of
from m1nd_runtime.impact.test_selection.reachability import Reachability, TestRoute
from m1nd_runtime.impact.test_selection.suite import SuggestedTest, Suite, TestText
from m1nd_runtime.index.passages import is_field
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.index.words import terms_of
from m1nd_runtime.languages.catalog import module_path
from m1nd_runtime.languages.facts import Symbol, SymbolKind
from m1nd_runtime.languages.testing import SingleTest

_NO_ROUTE = TestRoute(0.0, 0, False)
_FILES_BY_GRAPH = 8
_FILES_BY_WORDS = 6
_FILES_COMPARED = 200
_MAX_LINES_PARSED = 9_000
_LEAST_FILES = 3
_TESTS_SAMPLED = 150
_MAX_SCORED = 300
_POOL = 100
_MAX_CODE_TERMS = 60
_SET_UP = re.compile(r"(?i)_*(?:set_?up|before|init|tear_?down|after)")
_IN_FILE_SET_UP = 0.5
_SAME_FILE = 0.5
_SAME_WORDS = 3.0
"""The penalty for resembling an earlier pick. If one test misses the code, a similar one will too."""


class TestSignals(NamedTuple):
    chance: float
    log_chance: float
    more_leads: float
    name_in_title: float
    name_in_body: float
    name_spelt: float
    owner_in_title: float
    owner_in_body: float
    module_in_path: float
    code_in_title: float
    code_in_body: float
    length: float
    typicality: float
    may_be_skipped: float


WEIGHTS = TestSignals(
    chance=2.2,
    log_chance=1.9,
    more_leads=1.6,
    name_in_title=2.3,
    name_in_body=1.5,
    name_spelt=-0.2,
    owner_in_title=2.1,
    owner_in_body=2.7,
    module_in_path=2.2,
    code_in_title=2.6,
    code_in_body=3.0,
    length=0.2,
    typicality=1.6,
    may_be_skipped=-0.8,
)
"""The weights are fitted by `tests/benchmarks/suggested_tests.py --fit`."""


class TestCandidate(NamedTuple):
    test: SingleTest
    signals: TestSignals
    evidence: str
    terms: frozenset[str]

    @property
    def score(self) -> float:
        return sum(weight * signal for weight, signal in zip(WEIGHTS, self.signals, strict=True))


def likeliest_tests(snapshot: Snapshot, node: Node, most: int) -> list[TestCandidate]:
    """Return the tests most likely to run the node, or anything inside it if it is a class or a file."""
    return best_tests(TestSelection(snapshot.keep(Suite), node, parts_of(snapshot, node)).candidates(), most)


def suggest_tests(snapshot: Snapshot, node: Node, most: int) -> list[SuggestedTest]:
    return [
        snapshot.keep(Suite).suggest(each.test, each.evidence)
        for each in likeliest_tests(snapshot, node, most)
    ]


def best_tests(candidates: list[TestCandidate], most: int) -> list[TestCandidate]:
    pool = sorted(candidates, key=lambda each: -each.score)[: max(_POOL, most)]
    scores = [each.score for each in pool]
    costs = [0.0] * len(pool)
    picked: list[TestCandidate] = []
    while pool and len(picked) < most:
        place = max(range(len(pool)), key=lambda each: scores[each] - costs[each])
        best = pool.pop(place)
        del scores[place], costs[place]
        picked.append(best)
        costs = [max(cost, _likeness(best, each)) for cost, each in zip(costs, pool, strict=True)]
    return picked


def _likeness(one: TestCandidate, other: TestCandidate) -> float:
    shared = len(one.terms & other.terms) / (len(one.terms | other.terms) or 1)
    return _SAME_WORDS * shared + _SAME_FILE * (one.test.path == other.test.path)


class TestSelection:
    def __init__(self, suite: Suite, subject: Node, targets: list[Node]) -> None:
        """`subject` gives the words, and `targets` are the nodes that count as running it."""
        self._suite = suite
        self._sources = suite.sources
        self._subject = subject
        self._reachability = Reachability(suite.sources, targets)
        module = module_path(subject.path).rpartition("/")[2]
        owner, _, name = subject.qualified.rpartition(".")
        self._spelling = re.compile(rf"(?<!\w){re.escape(name or module)}(?!\w)")
        self._name, self._owner, self._module = map(self._weighted, (name or module, owner, module))

    def candidates(self) -> list[TestCandidate]:
        """Tests that share no more than the module's name or stray words are left out."""
        found = [each for path in self._files for each in self._routes_in(path)]
        if len(found) > _MAX_SCORED:
            found.sort(key=lambda each: -self._rough_score(*each))
        candidates = []
        for test, test_text, routes in found[:_MAX_SCORED]:
            signals = self._signals(test, test_text, routes)
            if evidence := _evidence(max(routes, default=_NO_ROUTE), signals):
                candidates.append(TestCandidate(test, signals, evidence, test_text.body))
        return candidates

    def _rough_score(self, test: SingleTest, test_text: TestText, routes: list[TestRoute]) -> float:
        """Score a test roughly, without the terms of its body, which cost the most."""
        text = test_text.text.lower()
        in_text = sum(
            [share for terms in (self._name, self._owner) for term, share in terms.items() if term in text]
        )
        in_title = sum(
            [_overlap(terms, test_text.title) for terms in (self._name, self._owner, self._module)]
        )
        return 3 * max(routes, default=_NO_ROUTE).chance + in_text + in_title

    def _weighted(self, text: str) -> dict[str, float]:
        """A word that no test has tells nothing, and one that many names share, like `visit`, little."""
        rarities = {
            term: (self._suite.rarity(term) + 0.1) / math.sqrt(self._in_names[term] or 1)
            for term in terms_of(text).split()
            if self._suite.occurrences(term).in_text
        }
        total = sum(rarities.values()) + 0.1
        return {term: rarity / total for term, rarity in rarities.items()}

    @cached_property
    def _in_names(self) -> Counter[str]:
        """The terms of the names that the subject's file defines."""
        nodes = self._sources.nodes(self._subject.path)
        names = [
            each.name for each in nodes if each.qualified and not is_field(Symbol(each.kind, each.qualified))
        ]
        return Counter(terms_of(" ".join(names)).split())

    @cached_property
    def _code(self) -> dict[str, float]:
        """The words of the code itself that some tests have: its messages, options and documentation."""
        subject = self._subject
        lines = self._sources.lines(subject.path)[subject.line_start - 1 : subject.line_end]
        terms = list(dict.fromkeys(terms_of("\n".join(lines[:200])).split()))[:_MAX_CODE_TERMS]
        rarities = {
            term: self._suite.rarity(term) ** 2 for term in terms if self._suite.occurrences(term).in_text
        }
        norm = math.sqrt(sum(rarities.values()) + 1)
        return {term: rarity / norm for term, rarity in rarities.items()}

    @cached_property
    def _common(self) -> dict[str, float]:
        """The words that many of the tests have. They belong to the project's main way in."""
        tests = [each for path in self._files for each in self._suite.tests_in(path).values()]
        bodies = [each.body for each in tests[:: 1 + len(tests) // _TESTS_SAMPLED]]
        counts = Counter(term for body in bodies for term in body)
        return {term: count / len(bodies) / 5 for term, count in counts.items() if count > len(bodies) / 8}

    @cached_property
    def _files(self) -> list[str]:
        suite = self._suite
        by_graph = {
            path: max(lines.values()).chance * (1 + math.log(len(lines)) / 10)
            for path, lines in self._reachability.of_line.items()
            if suite.may_hold_tests(path)
        }
        by_words = self._by_words(by_graph)
        graph = sorted(by_graph, key=lambda path: (-by_graph[path] * (1 + by_words.get(path, 0)), path))
        words = sorted(by_words, key=lambda path: (-round(by_words[path], 6), path))
        own = [self._subject.path] if suite.may_hold_tests(self._subject.path) else []
        in_turns = chain(own, *zip_longest(graph[:_FILES_BY_GRAPH], words[:_FILES_BY_WORDS]))
        chosen: list[str] = []
        room = _MAX_LINES_PARSED
        for path in dict.fromkeys(filter(None, in_turns)):
            lines = self._sources.snapshot.files_by_path[path].lines
            if lines <= room or len(chosen) < _LEAST_FILES:
                chosen.append(path)
                room -= lines
        return chosen

    def _by_words(self, also: Collection[str]) -> dict[str, float]:
        """The weightiest terms choose the files. Common ones, which a large tree has in thousands of files,
        only add to their scores."""
        weights: dict[str, float] = defaultdict(float)
        for terms, weight in ((self._name, 1.0), (self._owner, 0.6), (self._code, 0.2)):
            for term, share in terms.items():
                weights[term] += weight * share
        scores: dict[str, float] = defaultdict(float)
        for term, share in self._module.items():
            for path in self._suite.occurrences(term).in_path:
                scores[path] += 0.7 * share
        chosen = set(also) | set(scores)
        enough = len(chosen) + _FILES_COMPARED
        for term in sorted(weights, key=lambda term: -weights[term]):
            counts = self._suite.occurrences(term).in_text
            if len(chosen) < enough:
                chosen.update(counts)
            for path in counts.keys() & chosen:
                scores[path] += weights[term] * (1 + math.log(counts[path]) / 4)
        return scores

    def _routes_in(self, path: str) -> Iterator[tuple[SingleTest, TestText, list[TestRoute]]]:
        tests = self._suite.tests_in(path)
        lines = self._reachability.of_line.get(path, {})
        set_up = self._set_up_lines(path, tests) if tests and lines else {}
        all_suites = {suite for test in tests for suite in test.suites}
        scopes = {
            line: min((each for each in all_suites if line in each), key=len, default=None) for line in set_up
        }
        for test, test_text in tests.items():
            routes = [lines[line] for line in test.lines if line in lines] if lines else []
            for line, route in set_up.items():
                if scopes[line] is None:
                    routes.append(TestRoute(route.chance * _IN_FILE_SET_UP, route.hops + 1, False))
                elif scopes[line] in test.suites:
                    routes.append(route._replace(hops=route.hops + 1))
            if path == self._subject.path and self._subject.line_start in test.lines:
                routes.append(TestRoute(1.0, 1, True))
            yield test, test_text, routes

    def _set_up_lines(self, path: str, tests: Collection[SingleTest]) -> dict[int, TestRoute]:
        """Lines outside the tests that run without being called from one."""
        inside = {line for test in tests for line in test.lines}
        for node in self._sources.nodes(path):
            if node.kind == SymbolKind.FUNCTION and not _SET_UP.match(node.name):
                inside.update(range(node.line_start, node.line_end + 1))
        return {line: route for line, route in self._reachability.of_line[path].items() if line not in inside}

    def _signals(self, test: SingleTest, test_text: TestText, routes: list[TestRoute]) -> TestSignals:
        chance = max(routes, default=_NO_ROUTE).chance
        title = test_text.title
        return TestSignals(
            chance=chance,
            log_chance=math.log10(0.01 + chance) + 2,
            more_leads=math.log1p(sum(route.chance for route in routes) - chance),
            name_in_title=_overlap(self._name, title),
            name_in_body=_overlap(self._name, test_text.body),
            name_spelt=float(bool(self._spelling.search(test_text.text))),
            owner_in_title=_overlap(self._owner, title),
            owner_in_body=_overlap(self._owner, test_text.body),
            module_in_path=_overlap(self._module, terms_of(test.path).split()),
            code_in_title=_overlap(self._code, title),
            code_in_body=_overlap(self._code, test_text.body),
            length=math.log(len(test.lines)),
            typicality=_overlap(self._common, test_text.body),
            may_be_skipped=float(test.may_be_skipped),
        )


def _overlap(weights: dict[str, float], terms: Collection[str]) -> float:
    return sum([weight for term, weight in weights.items() if term in terms])


def _evidence(route: TestRoute, signals: TestSignals) -> str:
    if route.is_resolved and route.chance > 0.1:
        return "direct" if route.hops == 1 else "indirect"
    if route.chance:
        return "possible"
    shared = (
        signals.name_in_title,
        signals.name_in_body,
        signals.owner_in_title,
        signals.code_in_title,
        signals.module_in_path,
    )
    return "words" if max(shared) > 0.2 else ""
