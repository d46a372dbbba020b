"""What feedback does to the questions that it was given on, and to all others.

python -m tests.benchmarks.feedback CASES.jsonl TREES [--least-cases 4]

Each release's cases are split in two. One half is taught with a single `learn` each, naming the fixed file;
then both halves are asked. The halves then swap. A reworded question is a report's first line alone.
"""

import argparse
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import mean

from m1nd_runtime.runtime.call import Call
from m1nd_runtime.runtime.runtime import Runtime
from m1nd_runtime.tools import dispatch
from tests.benchmarks.cases import load_cases, tree_of


def rank(call, query, case):
    arguments = {
        "query": query,
        "top_k": 50,
        "group_by_file": True,
        "min_score": 0,
        "max_output_chars": 99_999,
    }
    paths = [hit.file_path for hit in dispatch(call, "seek", arguments).result.results]
    return paths.index(case["file"]) + 1 if case["file"] in paths else float("inf")


def title(case):
    return case["query"].strip().partition("\n")[0]


def replay(call, cases, ranks):
    def ask(case):
        return rank(call, case["query"], case), rank(call, title(case), case)

    before = [ask(case) for case in cases]
    for half in (0, 1):
        for case in cases[half::2]:
            dispatch(
                call, "learn", {"query": case["query"], "feedback": "correct", "node_ids": [case["file"]]}
            )
        for number, case in enumerate(cases):
            names = ("repeated", "reworded") if number % 2 == half else ("other", "other, first line")
            for name, old, new in zip(names, before[number], ask(case), strict=True):
                ranks[name].append((old, new))
        dispatch(call, "learn_reset", {"all": True})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases")
    parser.add_argument("trees")
    parser.add_argument("--least-cases", type=int, default=2, help="leave out releases with fewer")
    arguments = parser.parse_args()
    by_release, ranks = defaultdict(list), defaultdict(list)
    for case in load_cases(arguments.cases):
        by_release[case["release"]].append(case)
    for release, cases in by_release.items():
        if len(cases) >= arguments.least_cases:
            print(release, len(cases))
            runtime = Runtime(tree_of(arguments.trees, release))
            # The index is the usual one, but the feedback must not land among the user's own.
            with tempfile.TemporaryDirectory() as folder:
                runtime.folders = replace(runtime.folders, data=Path(folder))
                Call(runtime).run(lambda call, cases=cases: replay(call, cases, ranks))
                runtime.release()
    print(
        "| Questions | Cases | First, before | after | MRR, before | after | Rose | Fell |\n"
        + "|---" * 8
        + "|"
    )
    for name, pairs in ranks.items():
        sides = list(zip(*pairs, strict=True))
        cells = [f"{mean(each == 1 for each in side):.0%}" for side in sides]
        cells += [f"{mean(1 / each for each in side):.3f}" for side in sides]
        cells += [str(sum(new < old for old, new in pairs)), str(sum(new > old for old, new in pairs))]
        print(f"| {name} | {len(pairs)} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
