"""The time and memory of `agent first-minute`, against the floor of just parsing the same tree.

    python -m tests.benchmarks.speed TREE [--rounds 5]

The floor parses every Python file and runs one capture query on it, on one core, with the files already
in memory. Each round measures the floor and then whole m1nd processes, on a committed copy of the tree.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from tree_sitter import Parser, Query, QueryCursor
from tree_sitter_language_pack import get_language

from tests.benchmarks.processes import Run, add_caller, copy_tree, first_minute, let_files_age, megabytes_in

CAPTURES = """
(function_definition name: (identifier) @definition)
(class_definition name: (identifier) @definition)
(call function: (_) @call)
"""


def floor(sources):
    language = get_language("python")
    parser, query = Parser(language), Query(language, CAPTURES)
    began = time.perf_counter()
    for source in sources:
        QueryCursor(query).captures(parser.parse(source).root_node)
    return Run(time.perf_counter() - began, 0, "")


def git(tree, *arguments):
    settings = ["-c", "user.name=m1nd", "-c", "user.email=m1nd@example.invalid", "-c", "gc.auto=0"]
    subprocess.run(["git", *settings, *arguments], cwd=tree, check=True, capture_output=True)


def one_round(tree, sources, edited):
    with tempfile.TemporaryDirectory() as state:
        found = {"Floor": floor(sources), "Cold": first_minute(tree, state)}
        size = megabytes_in(state)
        found["Repeat"] = first_minute(tree, state)
        found["Repeat, broad query"] = first_minute(tree, state, None)
        add_caller(edited, "print")
        found["After an edit to the largest source file"] = first_minute(tree, state)
        second = tree.with_name("second")
        git(tree, "worktree", "add", "--detach", second)
        let_files_age()
        found["A second worktree"] = first_minute(second, state)
        git(tree, "worktree", "remove", second)
        first_minute(tree, state)
        if len(list(Path(state).rglob("index.db"))) != 1:
            raise SystemExit("The index of the deleted worktree was not pruned.")
    return found, size


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        tree = copy_tree(arguments.tree, Path(scratch) / "tree")
        for command in (["init"], ["add", "--all"], ["commit", "--allow-empty", "--message", "All"]):
            git(tree, *command)
        let_files_age()
        files = sorted(tree.rglob("*.py"))
        sources = [file.read_bytes() for file in files]
        edited = max(
            (file for file in files if "test" not in str(file.relative_to(tree))),
            key=lambda file: file.stat().st_size,
        )
        rounds, sizes = zip(*(one_round(tree, sources, edited) for _ in range(arguments.rounds)), strict=True)
    print("| Step | Median seconds | Times the floor: median (range) | Of cold | Peak MB |")
    print("|---|---|---|---|---|")
    for step in rounds[0]:
        seconds = median(each[step].seconds for each in rounds)
        ratios = [each[step].seconds / each["Floor"].seconds for each in rounds]
        of_cold = median(each[step].seconds / each["Cold"].seconds for each in rounds)
        peak = "" if step == "Floor" else f"{max(each[step].megabytes for each in rounds):.0f}"
        ratio = f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        print(f"| {step} | {seconds:.2f} | {ratio} | {of_cold:.2f} | {peak} |")
    print(f"\n{len(files)} Python files; {max(sizes):.0f} MB of index and extraction cache on disk.")


if __name__ == "__main__":
    main()
