"""How m1nd's costs grow from one project to a tree of many.

    python -m tests.benchmarks.scale PROJECT OTHER... --edit FILE --symbol NAME

The large tree holds copies of PROJECT and all the others, side by side. FILE is in PROJECT, and defines the
function NAME. Lines are those of the files that m1nd parses. Both servers run at once and are asked in turn.

A line's cost depends on its language and density, so each project is also indexed alone, before the large
tree and after it. The large tree should cost no more than their sum.
"""

import argparse
import os
import shutil
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from unittest import mock

import psutil

from m1nd_runtime.languages.catalog import languages
from m1nd_runtime.runtime.runtime import Runtime
from tests import serving
from tests.benchmarks.peer import QUESTIONS
from tests.benchmarks.processes import add_caller, first_minute, let_files_age, megabytes_in
from tests.serving import Wire
from tests.support import read_index

serving.PATIENCE = 900
ROUNDS = 15
COLD = "Cold index and first answer, s"


def lines_and_files(tree, state):
    def count(snapshot):
        files = snapshot.files.values()
        return sum(file.lines for file in files if file.language in languages()), len(files)

    with mock.patch.dict(os.environ, M1ND_HOME=str(state)):
        return read_index(Runtime(tree), count)


def seconds_alone(projects):
    seconds = []
    for project in projects:
        with tempfile.TemporaryDirectory() as state:
            seconds.append(first_minute(project, state).seconds)
    return seconds


def cold(tree, state):
    built = first_minute(tree, state)
    lines, files = lines_and_files(tree, state)
    return {
        "Lines of code": lines,
        "Files": files,
        COLD: built.seconds,
        "Its peak memory, MB": built.megabytes,
        "Index on disk, MB": megabytes_in(state),
        "A question from the command line, s": median(
            first_minute(tree, state, each).seconds for each in QUESTIONS
        ),
    }


def one_round(server, file, node_id, question):
    """Milliseconds, each from the edit, if there is one, to the reply."""

    def timed(tool, *, edits, **arguments):
        began = time.perf_counter()
        caller = add_caller(file, node_id.rpartition("::")[2]) if edits else None
        reply = server.call(tool, **arguments)
        seconds = time.perf_counter() - began
        if "error" in reply or (tool == "impact" and caller and caller not in str(reply)):
            raise SystemExit(f"{tool} did not answer as it should: {reply}")
        return seconds * 1000

    original = file.read_bytes()
    found = {
        "Server: an edit, then `impact`, ms": timed("impact", edits=True, node_id=node_id),
        "Server: `impact` again, ms": timed("impact", edits=False, node_id=node_id),
        "Server: an edit, then `seek`, ms": timed("seek", edits=True, query=question),
        "Server: `seek` again, ms": timed("seek", edits=False, query=question),
    }
    file.write_bytes(original)
    return found


def served(trees, states, project, options):
    edited = f"{project}/{options.edit}"
    node_id = f"file::{edited}::fn::{options.symbol}"
    with ExitStack() as stack:
        servers = [
            stack.enter_context(Wire(tree, env={"M1ND_HOME": state})).greet()
            for tree, state in zip(trees, states, strict=True)
        ]
        rounds = [[], []]
        for number in range(ROUNDS):
            for server, tree, found in zip(servers, trees, rounds, strict=True):
                found.append(one_round(server, tree / edited, node_id, QUESTIONS[number % len(QUESTIONS)]))
        return [
            {row: median(each[row] for each in found) for row in found[0]}
            | {"Server: memory, MB": psutil.Process(server.process.pid).memory_info().rss / 1e6}
            for server, found in zip(servers, rounds, strict=True)
        ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="+", type=Path)
    parser.add_argument("--edit", required=True)
    parser.add_argument("--symbol", required=True)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        trees = [Path(scratch, name) for name in ("one", "many")]
        states = [Path(scratch, f"{tree.name}-state") for tree in trees]
        for tree, projects in zip(trees, (options.projects[:1], options.projects), strict=True):
            for project in projects:
                shutil.copytree(
                    project, tree / project.name, symlinks=True, ignore=shutil.ignore_patterns(".git")
                )
        let_files_age()
        parts = [trees[1] / project.name for project in options.projects]
        before = seconds_alone(parts)
        built = list(map(cold, trees, states))
        after = seconds_alone(parts)
        built[0][COLD] = median([before[0], built[0][COLD], after[0]])
        warm = served(trees, states, options.projects[0].name, options)
    one, many = (first | second for first, second in zip(built, warm, strict=True))
    print(f"| | {options.projects[0].name} | All {len(options.projects)} | Ratio |\n|---|---|---|---|")
    for row in one:
        digits = 1 if one[row] < 100 else 0
        print(f"| {row} | {one[row]:,.{digits}f} | {many[row]:,.{digits}f} | {many[row] / one[row]:.2f} |")
    alone = (sum(before) + sum(after)) / 2
    print(f"\nEach alone, summed: {sum(before):.0f} s before, {sum(after):.0f} s after.")
    print(f"The large tree costs {many[COLD] / alone:.2f} of their mean.")


if __name__ == "__main__":
    main()
