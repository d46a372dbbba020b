"""The verdicts of `edit_preview` on generated edits of a Python project, against its tests and mypy.

    python -m tests.benchmarks.verification TREE SOURCE_FOLDER [--each 10] [--show] [--judged FILE]

An edit *fails* if mypy reports more errors than before or a test that passed no longer does. It runs on a
copy, with the pytest and mypy of this interpreter. Judging takes most of the time, and `--judged` keeps its
results for the next run.
"""

import argparse
import ast
import difflib
import hashlib
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

from m1nd_runtime.graph.references import innermost
from tests.support import Repo

VERDICTS = ("SAFE", "RISKY", "BROKEN")


def spliced(lines, node, text):
    head, tail = (
        lines[node.lineno - 1].encode()[: node.col_offset],
        lines[node.end_lineno - 1].encode()[node.end_col_offset :],
    )
    return [*lines[: node.lineno - 1], head.decode() + text + tail.decode(), *lines[node.end_lineno :]]


def edits_of_function(lines, node):
    at, indent = node.lineno - 1, " " * node.col_offset
    first = min([node.lineno, *(each.lineno for each in node.decorator_list)]) - 1
    yield "comment", [*lines[:first], f"{indent}# {node.name}( is called elsewhere", *lines[first:]]
    yield "layout", [*lines[:at], lines[at].replace("(", f"(\n{indent}        ", 1), *lines[at + 1 :]]
    if not node.name.startswith("__") and not any(
        "overload" in ast.unparse(each) for each in node.decorator_list
    ):
        yield (
            "rename",
            [*lines[:at], lines[at].replace(f"def {node.name}", f"def {node.name}_2"), *lines[at + 1 :]],
        )
        yield "remove", [*lines[:first], f"{indent}pass", *lines[node.end_lineno :]]
    taken = node.args
    if taken.args and not (taken.defaults or taken.vararg):
        last = taken.args[-1]
        yield "new required parameter", spliced(lines, last, f"{ast.unparse(last)}, extra: int")
        yield "new optional parameter", spliced(lines, last, f"{ast.unparse(last)}, extra: int = 0")
    yield "syntax error", [*lines[:at], lines[at].replace("(", "((", 1), *lines[at + 1 :]]


def edits_of(text):
    lines = text.split("\n")
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.FunctionDef):
            yield from edits_of_function(lines, node)
        elif isinstance(node, ast.Import | ast.ImportFrom) and "__future__" not in ast.unparse(node):
            yield "import removed", spliced(lines, node, "pass")
        elif isinstance(node, ast.If) and "TYPE_CHECKING" not in ast.unparse(node.test):
            yield "condition negated", spliced(lines, node.test, f"not ({ast.unparse(node.test)})")
        elif isinstance(node, ast.Call) and node.args:
            shorter = ast.Call(node.func, node.args[:-1], node.keywords)
            yield "argument dropped", spliced(lines, node, ast.unparse(shorter))


class Judge:
    def __init__(self, tree, source):
        self.tree, self.source = tree, source
        self.errors = self.type_errors()
        self.left_out = [
            f"--deselect={name}" for name in re.findall(r"^(?:FAILED|ERROR) (\S+)", self.tests().stdout, re.M)
        ]
        if self.tests("-x", *self.left_out).returncode:
            raise SystemExit("The project's tests do not run here. Install what they need.")

    def run(self, *arguments):
        environment = os.environ | {"PYTHONPATH": str(self.source.parent), "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "-m", *map(str, arguments)]
        return subprocess.run(
            command, cwd=self.tree, env=environment, capture_output=True, text=True, timeout=120
        )

    def tests(self, *arguments):
        return self.run("pytest", "-q", "-p", "no:cacheprovider", *arguments)

    def type_errors(self):
        return self.run("mypy", "--cache-dir", self.tree.parent / "mypy", self.source).stdout.count(
            ": error:"
        )

    def fails(self, file, text):
        former = file.read_bytes()
        file.write_text(text)
        try:
            return self.type_errors() > self.errors or self.tests("-x", *self.left_out).returncode != 0
        except subprocess.TimeoutExpired:
            return True
        finally:
            file.write_bytes(former)


def show(kind, fails, verification, file, text):
    print(f"  {kind}: {verification['verdict']}, and it {'fails' if fails else 'passes'}: {file.name}")
    changed = difflib.unified_diff(file.read_text().split("\n"), text.split("\n"), n=0, lineterm="")
    faults = [*(verification.get("broken") or ()), *(verification.get("risks") or ())]
    for line in [*list(changed)[2:6], *(each["message"] for each in faults[:2])]:
        print("   ", line)


def has_resolved_caller(tree, file, text):
    """Whether the index has a sure call of the first definition that differs."""
    pairs = zip(file.read_text().split("\n"), text.split("\n"), strict=False)
    line = next(number for number, (old, new) in enumerate(pairs, 1) if old != new)

    def look(snapshot):
        nodes = snapshot.nodes_in(snapshot.files_by_path[file.relative_to(tree).as_posix()].id)
        node = innermost(nodes, line)
        edges = snapshot.edges_to([node.id], "calls")
        return any(edge.resolution != "ambiguous" and edge.source != node.id for edge in edges)

    return Repo(tree).read(look)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree")
    parser.add_argument("source")
    parser.add_argument("--each", type=int, default=10, help="edits of each kind")
    parser.add_argument("--show", action="store_true", help="print the edits whose verdict is off")
    parser.add_argument("--judged", type=Path, help="a JSON file that keeps which edits fail")
    arguments = parser.parse_args()
    kept = arguments.judged
    judged = json.loads(kept.read_text()) if kept and kept.exists() else {}
    with tempfile.TemporaryDirectory() as scratch:
        tree = shutil.copytree(arguments.tree, Path(scratch) / "tree")
        judge, by_kind = cache(lambda: Judge(tree, tree / arguments.source)), {}
        for file in sorted((tree / arguments.source).rglob("*.py")):
            for kind, lines in () if "tests" in file.relative_to(tree).parts else edits_of(file.read_text()):
                by_kind.setdefault(kind, []).append((file, "\n".join(lines)))
        total, called = Counter(), Counter()
        print(f"| Edit | Fails: {' / '.join(VERDICTS)} | Passes: {' / '.join(VERDICTS)} |\n|---|---|---|")
        for kind, edits in by_kind.items():
            counts = Counter()
            for file, text in random.Random(0).sample(edits, min(arguments.each, len(edits))):
                reply = Repo(tree).call("edit_preview", file_path=str(file), new_content=text)
                key = hashlib.sha256(text.encode()).hexdigest()
                if key not in judged:
                    judged[key] = judge().fails(file, text)
                    if kept:
                        kept.write_text(json.dumps(judged))
                verdict = reply["verification"]["verdict"]
                counts[judged[key], verdict] += 1
                if kind in ("rename", "remove") and has_resolved_caller(tree, file, text):
                    called[verdict] += 1
                if arguments.show and verdict != ("BROKEN" if judged[key] else "SAFE"):
                    show(kind, judged[key], reply["verification"], file, text)
            total += counts
            print_row(kind, counts)
        print_row("**all**", total)
        print(f"Renamed or removed with a resolved caller: {dict(called)}")


def print_row(name, counts):
    cells = [" / ".join(str(counts[fails, verdict]) for verdict in VERDICTS) for fails in (True, False)]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
