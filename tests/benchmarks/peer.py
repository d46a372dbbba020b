"""m1nd against codegraph, as whole processes, in turn, each on a fresh copy of a tree.

    npm install @colbymchenry/codegraph@1.6.1
    python -m tests.benchmarks.peer TREE node_modules/.bin/codegraph --edit FILE --symbol NAME [--rounds 3]

NAME is a function that FILE defines, and no other file does. Each edit adds a caller of it, which the answer
must name. Both run with their defaults, so m1nd's answer also has indirect callers, tests and documents.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path
from statistics import median

from tests.benchmarks.processes import REPORT, add_caller, copy_tree, first_minute, megabytes_in, run
from tests.support import M1ND

QUESTIONS = [
    "Where are database migrations applied inside a transaction?",
    "The cache key ignores the query parameters",
    "How is a date column converted when it is read back?",
]
EDITS = 3
OFFLINE = {
    "DO_NOT_TRACK": 1,
    "CODEGRAPH_TELEMETRY": 0,
    "CODEGRAPH_NO_UPDATE_CHECK": 1,
    "CODEGRAPH_NO_DOWNLOAD": 1,
}


class M1nd:
    def __init__(self, tree, home, options):
        self.tree, self.state = tree, home

    def cold(self):
        return self.ask(REPORT)

    def ask(self, question):
        return first_minute(self.tree, self.state, question)

    def callers(self, symbol):
        return run([M1ND, "call", "impact", json.dumps({"node_id": symbol})], self.tree, M1ND_HOME=self.state)


class Codegraph:
    def __init__(self, tree, home, options):
        self.tree, self.state = tree, tree / ".codegraph"
        self._home, self._program = home, os.path.abspath(options.codegraph)

    def cold(self):
        return self._run("init", "-y").then(self.ask(REPORT))

    def ask(self, question):
        return self._run("explore", question)

    def callers(self, symbol):
        return self._run("sync").then(self._run("callers", symbol))

    def _run(self, *arguments):
        return run([self._program, *arguments], self.tree, HOME=self._home, **OFFLINE)


def measure(kind, options):
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as home:
        tree = copy_tree(options.tree, Path(scratch) / "tree")
        tool = kind(tree, home, options)
        cold = tool.cold()
        size = megabytes_in(tool.state)
        asked, edited = [tool.ask(question) for question in QUESTIONS], []
        for _ in range(EDITS):
            caller = add_caller(tree / options.edit, options.symbol)
            edited.append(tool.callers(options.symbol))
            if caller not in edited[-1].output:
                raise SystemExit(f"{kind.__name__} did not name the new caller. Take a symbol with fewer.")
    return {
        "Cold index and first answer, s": cold.seconds,
        "A question, index present, s": median(each.seconds for each in asked),
        "Edit one file, then its callers, s": median(each.seconds for each in edited),
        "Peak memory, all processes, MB": max(each.megabytes for each in [cold, *asked, *edited]),
        "Index on disk, MB": size,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree")
    parser.add_argument("codegraph")
    parser.add_argument("--edit", required=True)
    parser.add_argument("--symbol", required=True)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    rounds = []
    for number in range(options.rounds):
        found = {kind: measure(kind, options) for kind in (M1nd, Codegraph)[:: -1 if number % 2 else 1]}
        rounds.append((found[M1nd], found[Codegraph]))
    print("| | m1nd | codegraph | Ratio: median (range) |\n|---|---|---|---|")
    for row in rounds[0][0]:
        ours, theirs = (median(pair[side][row] for pair in rounds) for side in (0, 1))
        ratios = [pair[0][row] / pair[1][row] for pair in rounds]
        spread = f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        digits = 0 if row.endswith("MB") else 2
        print(f"| {row} | {ours:.{digits}f} | {theirs:.{digits}f} | {spread} |")


if __name__ == "__main__":
    main()
