"""How often one of the first suggested tests really executes the function.

    python -m tests.benchmarks.suggested_tests TREE=calls.json ... [--sample 150] [--fit] [--misses]

Each recording comes from `record_calls.py`. The cases are a seeded sample of the source functions that at
least one test executed. `--fit` prints the weights for `impact/test_selection/ranking.py` that suit
these trees best.
"""

import argparse
import json
import random
import re
import time
from collections import defaultdict
from pathlib import Path

from m1nd_runtime.graph.references import innermost, members_of
from m1nd_runtime.impact.test_selection.ranking import WEIGHTS, TestSelection, best_tests
from m1nd_runtime.impact.test_selection.suite import Suite
from m1nd_runtime.index.words import terms_of
from m1nd_runtime.runtime.runtime import Runtime
from tests.support import read_index

FIRST = 3


def recorded_id(test):
    return "::".join([test.path, *test.names])


def executed_functions(sources, recording):
    found = defaultdict(set)
    for place, tests in recording.items():
        path, _, line = place.rpartition(":")
        file = sources.snapshot.files_by_path.get(path)
        if (
            file
            and file.role == "source"
            and (node := innermost(sources.nodes(path), int(line))).kind == "fn"
        ):
            found[node].update(tests)
    return sorted(found.items(), key=lambda case: case[0].node_id)


def by_grep(node, tests):
    word = re.compile(rf"\b{re.escape(node.name)}\b")
    return [test for test, wording in tests.items() if word.search(wording.text)][:FIRST]


def by_words(node, tests):
    terms = set(terms_of(f"{node.path} {node.qualified}").split())
    overlap = {test: len(terms & each.title) + len(terms & each.body) for test, each in tests.items()}
    return sorted(overlap, key=lambda test: -overlap[test])[:FIRST]


def measure(snapshot, recording, options, samples):
    suite = Suite(snapshot)
    every_test = {
        test: each for path in suite.test_files.values() for test, each in suite.tests_in(path).items()
    }
    cases = executed_functions(suite.sources, recording)
    cases = random.Random(0).sample(cases, min(options.sample, len(cases)))
    hits = defaultdict(int)
    began = time.process_time()
    for node, truth in cases:
        candidates = TestSelection(suite, node, members_of(snapshot, node)).candidates()
        best = best_tests(candidates, FIRST)
        samples.append([(each.signals, recorded_id(each.test) in truth) for each in candidates])
        picks = {
            "m1nd@1": [each.test for each in best[:1]],
            "m1nd@3": [each.test for each in best],
            "grep@3": by_grep(node, every_test),
            "words@3": by_words(node, every_test),
        }
        for method, tests in picks.items():
            hits[method] += any(recorded_id(test) in truth for test in tests)
        if options.misses and not any(recorded_id(each.test) in truth for each in best):
            suggested = [(each.test.names[-1], each.evidence) for each in best]
            print(f"  {node.label}: {suggested}, but run by {len(truth)} such as {min(truth)}")
    return len(cases), hits, time.process_time() - began


def fit(samples):
    """Weights under which a softmax over each case's candidates favours those that execute the function."""
    import numpy

    cases = [
        (numpy.array([row[0] for row in case]), numpy.array([row[1] for row in case])) for case in samples
    ]
    cases = [(signals, hits) for signals, hits in cases if hits.any() and not hits.all()]
    weights, momentum = numpy.zeros(len(WEIGHTS)), 0
    for _ in range(300):
        slope = -0.004 * weights
        for signals, hits in cases:
            odds = numpy.exp(signals @ weights)
            slope += (odds * hits / (odds @ hits) - odds / odds.sum()) @ signals / len(cases)
        momentum = 0.9 * momentum + slope
        weights += 0.3 * momentum
    return WEIGHTS._make(round(float(weight), 1) for weight in weights)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("projects", nargs="+", metavar="TREE=RECORDING")
    parser.add_argument("--sample", type=int, default=150)
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--misses", action="store_true")
    options = parser.parse_args()
    samples = []
    for project in options.projects:
        tree, _, file = project.partition("=")
        recording = json.loads(Path(file).read_text())
        count, hits, seconds = read_index(
            Runtime(tree), lambda snapshot, each=recording: measure(snapshot, each, options, samples)
        )
        shares = "  ".join(f"{method} {hit / count:.0%}" for method, hit in hits.items())
        print(f"{Path(tree).name:20} {count} functions  {shares}  ({seconds:.0f} s)")
    if options.fit:
        print(fit(samples))


if __name__ == "__main__":
    main()
