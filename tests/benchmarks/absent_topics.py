"""How often `seek` answers about a topic that is absent, and refuses one that is present.

    python -m tests.benchmarks.absent_topics TREES --project django==5.2 ... [--cases CASES.jsonl ...]

The topics and questions are in topics.json. Those under `held_out` were written after the thresholds
were chosen; do not tune on them.
"""

import argparse
import json
from pathlib import Path

from m1nd_runtime.reply.budget import Window
from m1nd_runtime.retrieval.seek import SeekRequest, seek
from tests.benchmarks.cases import for_each_case, load_cases, share

TOPICS = json.loads(Path(__file__).with_name("topics.json").read_text(encoding="utf-8"))


def files_found(snapshot, case):
    return [
        hit.file_path for hit in seek(snapshot, SeekRequest(case["query"], by_file=True), Window(5)).results
    ]


def report(title, cases, trees, is_counted, verbose):
    results = for_each_case(cases, trees, files_found)
    counted = [case for case, files in zip(cases, results, strict=True) if is_counted(case, files)]
    print(f"| {title} | {share(len(counted), len(cases))} |")
    for case in counted if verbose else ():
        print(f"    {case['release']}: {case['query'].splitlines()[0]}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trees")
    parser.add_argument("--project", action="append", required=True, help="a release that topics.json knows")
    parser.add_argument("--cases", action="append", default=[], help="localisation cases, as present topics")
    parser.add_argument("--verbose", action="store_true", help="list each wrong verdict")
    arguments = parser.parse_args()
    rows = []
    absent = {
        "held out": TOPICS["held_out"],
        "keywords": TOPICS["absent"],
        "all words but one are common": TOPICS["near"],
        "whole sentences": TOPICS["sentences"],
        "short remarks": TOPICS["absent_remarks"],
    }
    for title, topics in absent.items():
        cases = [{"release": release, "query": topic} for release in arguments.project for topic in topics]
        rows.append((f"False answers: absent topics, {title}", cases, lambda case, files: bool(files)))
    short = {
        title: [
            {"release": release, "query": query, "file": file}
            for release in arguments.project
            for query, file in TOPICS[key][release.partition("==")[0]]
        ]
        for title, key in (("short questions", "present"), ("short remarks", "remarks"))
    }
    present = dict(short)
    for file in map(Path, arguments.cases):
        present[file.stem] = load_cases(file)
        present[f"{file.stem}, first line only"] = [
            case | {"query": case["query"].splitlines()[0]} for case in present[file.stem]
        ]
    rows += [
        (f"False refusals: {title}", cases, lambda case, files: not files) for title, cases in present.items()
    ]
    rows += [
        (
            f"{title.capitalize()} whose answer is not in the top five",
            cases,
            lambda case, files: not any(case["file"] in path for path in files),
        )
        for title, cases in short.items()
    ]
    print("| Measure | Share |\n|---|---|")
    for title, cases, is_counted in rows:
        report(title, cases, arguments.trees, is_counted, arguments.verbose)


if __name__ == "__main__":
    main()
