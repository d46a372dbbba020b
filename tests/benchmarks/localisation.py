"""How often the file that a fix changed is among the first that m1nd names.

`agent first-minute` and `north` share one engine. `north` names fewer files, as its leads are symbols.

python -m tests.benchmarks.localisation CASES.jsonl TREES [--signals]
"""

import argparse
import json

from m1nd_runtime.index.roles import Role
from m1nd_runtime.retrieval.query import parse_query
from m1nd_runtime.retrieval.ranking import ROLE_WEIGHTS, WEIGHTS, Ranking, Signal
from tests.benchmarks.cases import for_each_case, load_cases, share, tree_of
from tests.support import run_m1nd

CUTS = (1, 3, 5, 10)


def rank_of(case, paths):
    return paths.index(case["file"]) + 1 if case["file"] in paths else float("inf")


def first_minute_files(tree, query):
    arguments = ("agent", "first-minute", "--repo", tree, "--top-k", max(CUTS), "--query", "-")
    done = run_m1nd(*arguments, input=query, check=True)
    return [anchor["path"] for anchor in json.loads(done.stdout)["anchors"]]


def north_files(tree, query):
    """The files of the focus nodes, with the default arguments that an agent passes."""
    done = run_m1nd("call", "north", "-", "--repo", tree, input=json.dumps({"task": query}), check=True)
    return list(dict.fromkeys(node["path"] for node in json.loads(done.stdout)["context"]["focus_nodes"]))


def variants():
    """Each signal added to those before it, and each taken from the whole."""
    nothing, flat = dict.fromkeys(Signal, 0.0), dict.fromkeys(Role, 1.0)
    weights = nothing | {Signal.TEXT: WEIGHTS[Signal.TEXT]}
    yield ("added", Signal.TEXT), (weights, flat)
    yield ("added", "source_first"), (weights, ROLE_WEIGHTS)
    yield ("removed", "source_first"), (WEIGHTS, flat)
    for signal in Signal:
        if signal is not Signal.TEXT:
            weights = weights | {signal: WEIGHTS[signal]}
            yield ("added", signal), (weights, ROLE_WEIGHTS)
        yield ("removed", signal), ({**WEIGHTS, signal: 0.0}, ROLE_WEIGHTS)


def ranks_of_variants(snapshot, case):
    query = parse_query(case["query"])
    return {
        name: rank_of(
            case,
            [
                each.file.path
                for each in Ranking(snapshot, query, weights=weights, role_weights=role_weights).files
            ],
        )
        for name, (weights, role_weights) in variants()
    }


def report_signals(cases, trees):
    results = for_each_case(cases, trees, ranks_of_variants)

    def cells(key):
        ranks = [result[key] for result in results]
        hits = [f"{sum(rank <= cut for rank in ranks) / len(ranks):.1%}" for cut in (1, 5)]
        return " / ".join([*hits, f"{sum(1 / rank for rank in ranks) / len(ranks):.3f}"])

    print("\n| Signal | Added to those above | Taken from the whole |\n|---|---|---|")
    for how, name in results[0]:
        if how == "added":
            print(f"| `{name}` | {cells(('added', name))} | {cells(('removed', name))} |")


def report_ranks(title, find_files, cases, trees):
    groups = {}
    for case in cases:
        rank = rank_of(case, find_files(tree_of(trees, case["release"]), case["query"]))
        for name in ("all", case["release"].partition("==")[0]):
            groups.setdefault(name, []).append(rank)
    print(f"\n| `{title}` | {' | '.join(f'Top {cut}' for cut in CUTS)} |\n|{'---|' * (len(CUTS) + 1)}")
    for name, ranks in groups.items():
        shares = [share(sum(rank <= cut for rank in ranks), len(ranks)) for cut in CUTS]
        print(f"| {name} | {' | '.join(shares)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases")
    parser.add_argument("trees")
    parser.add_argument("--signals", action="store_true", help="also report first / top five / MRR by signal")
    arguments = parser.parse_args()
    cases = load_cases(arguments.cases)
    report_ranks("agent first-minute", first_minute_files, cases, arguments.trees)
    report_ranks("north", north_files, cases, arguments.trees)
    if arguments.signals:
        report_signals(cases, arguments.trees)


if __name__ == "__main__":
    main()
