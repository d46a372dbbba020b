"""Signals from the graph: what the best files use, and what matching tests exercise."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping

from m1nd_runtime.index.snapshot import Snapshot
from m1nd_runtime.index.words import terms_of
from m1nd_runtime.languages.catalog import module_path
from m1nd_runtime.languages.facts import Relation
from m1nd_runtime.retrieval.lexical import PassageMatch, Scores

PATH_LIKENESS = 5.0
"""A test's path tells its subject better than its calls do. Chosen with tests/benchmarks/localisation.py."""

_FOLLOWED = frozenset({Relation.CALLS, Relation.INHERITS, Relation.IMPLEMENTS, Relation.REFERENCES})
_TEST_AFFIX = re.compile(r"^tests?_|[._-](?:tests?|spec)$")


def propagate(
    top_files: Mapping[int, float], links: Mapping[tuple[int, int], int]
) -> tuple[Scores, dict[int, int]]:
    """Share each top file's weight among the files that it links to. Also return who gave each the most.

    A report describes where a fault shows, which is often one call away from where it lies.
    """
    scores: Scores = defaultdict(float)
    largest: dict[int, tuple[float, int]] = {}
    for top_file, weight in top_files.items():
        strengths = {other: math.sqrt(count) for (one, other), count in links.items() if one == top_file}
        total = math.fsum(strengths.values())
        for file_id, strength in strengths.items():
            credit = weight * strength / total
            scores[file_id] += credit
            if credit > largest.get(file_id, (0.0, 0))[0]:
                largest[file_id] = (credit, top_file)
    return scores, {file_id: top_file for file_id, (_, top_file) in largest.items()}


def exercised_by(
    snapshot: Snapshot, tests: list[tuple[int, PassageMatch]], candidates: list[int]
) -> tuple[Scores, dict[int, str]]:
    """Score the candidates that the matching tests call or are named after. Also return each one's test."""
    scores: Scores = defaultdict(float)
    through: dict[int, str] = {}
    edges = snapshot.edges_from_files({file_id for file_id, _ in tests})
    modules = {file_id: module_path(snapshot.files[file_id].path) for file_id in candidates}
    module_terms = {file_id: set(terms_of(module).split()) for file_id, module in modules.items()}
    for test_id, match in tests:
        path = snapshot.files[test_id].path
        lines = range(match.passage.line_start, match.passage.line_end + 1)
        called = {
            edge.target_file
            for edge in edges
            if edge.source_file == test_id and edge.line in lines and edge.relation in _FOLLOWED
        } - {test_id}
        subjects = {_TEST_AFFIX.sub("", part) for part in module_path(path).split("/")[-2:]}
        test_terms = set(terms_of(module_path(path)).split()) - {"test"}
        for file_id, terms in module_terms.items():
            link = (file_id in called) / math.sqrt(len(called) or 1)
            link += modules[file_id].rpartition("/")[2] in subjects
            likeness = len(terms & test_terms) / (len(terms | test_terms) or 1)
            scores[file_id] += match.score * (link + PATH_LIKENESS * likeness)
            if link:
                through.setdefault(file_id, path)
    return scores, through
