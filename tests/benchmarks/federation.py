"""How many of one Python project's imports of another resolve once they are federated, and at what cost.

    python -m tests.benchmarks.federation USER_TREE LIBRARY_TREE PACKAGE

The imports are listed with `ast`. The cost is a whole `m1nd call federate` process, with both indexes
present, against two processes that index the trees from nothing; the median of five rounds. It is given for
the default, which resolves the imports, and for `relation: "all"`, which resolves every use.
"""

import argparse
import ast
import json
import os
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.benchmarks.cases import share
from tests.support import run_m1nd


def imports_of(tree, package):
    """For each file and line, how many names are imported there."""
    found = Counter()
    for file in tree.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                module = alias.name if isinstance(node, ast.Import) else "" if node.level else node.module
                if module.partition(".")[0] == package:
                    found[file.relative_to(tree).as_posix(), alias.lineno, alias.name.rpartition(".")[2]] += 1
    return found


def timed(state, tool, tree, **arguments):
    began, used = time.perf_counter(), sum(os.times()[2:4])
    environment = os.environ | {"M1ND_HOME": state}
    done = run_m1nd("call", tool, json.dumps(arguments), "--repo", tree, env=environment, check=True)
    return time.perf_counter() - began, sum(os.times()[2:4]) - used, json.loads(done.stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("user", type=Path)
    parser.add_argument("library", type=Path)
    parser.add_argument("package")
    arguments = parser.parse_args()
    repos = [{"name": "library", "path": str(arguments.library.resolve())}]
    costs = {}
    for _ in range(5):
        with tempfile.TemporaryDirectory() as state:
            cold = [timed(state, "ingest", tree)[:2] for tree in (arguments.user, arguments.library)]
            for relation in ("all", "imports"):
                listing = {"relation": relation, "top_k": 10_000, "max_output_chars": 1_000_000}
                *spent, reply = timed(state, "federate", arguments.user, repos=repos, **listing)
                for at, clock in enumerate(("wall", "CPU")):
                    costs.setdefault((relation, clock), []).append(spent[at] / sum(each[at] for each in cold))
    reached = {
        (edge["source"].split("::")[1], edge["line"], name)
        for edge in reply["cross_repo_edges"]
        for name in edge["target"]
        .removesuffix(".py")
        .removesuffix("/__init__")
        .replace("::", "/")
        .split("/")[-1:]
    }
    wanted = imports_of(arguments.user, arguments.package)
    print(f"imports resolved: {share(len(wanted.keys() & reached), len(wanted))}")
    print(f"missed: {sorted(wanted.keys() - reached)}")
    for (relation, clock), ratios in costs.items():
        print(f"cost of {relation}, in {clock} time: {statistics.median(ratios):.2f}")


if __name__ == "__main__":
    main()
