"""The verdicts on renaming or removing a function that has a resolved caller, and on adding a comment.

    python -m tests.benchmarks.verification_losses TREE ... [--functions 50]

It needs no tests or compiler, so it serves for any language. Each loss must be BROKEN, and no comment may be.
"""

import argparse
import random
import re
import tempfile
from collections import Counter
from pathlib import Path

from m1nd_runtime.impact.changes.verification import verify
from m1nd_runtime.runtime.runtime import Runtime
from tests.support import read_index


def called_functions(snapshot):
    """Constructors and special methods are left out, since the language has defaults for them."""
    for node in sorted(snapshot.all_nodes(), key=lambda each: each.node_id):
        is_plain = node.kind == "fn" and not re.search(
            r"\b(?:__\w+__|constructor|(\w+)\.\1)$", node.qualified
        )
        if is_plain and snapshot.files[node.file_id].role == "source":
            edges = [each for each in snapshot.edges_to([node.id], "calls") if each.resolution != "ambiguous"]
            callers = snapshot.nodes(each.source for each in edges).values()
            if any(not f"{each.node_id}.".startswith(f"{node.node_id}.") for each in callers):
                yield node


def edits_of(snapshot, node):
    lines = snapshot.text(node.path).split("\n")
    head, own, tail = (
        lines[: node.line_start - 1],
        lines[node.line_start - 1 : node.line_end],
        lines[node.line_end :],
    )
    indent, is_python = re.match(r"\s*", own[0])[0], node.path.endswith(".py")
    yield "comment", [*head, f"{indent}{'#' if is_python else '//'} {node.name}( is called", *own, *tail]
    yield "remove", [*head, f"{indent}pass" if is_python else "", *tail]
    renamed = re.sub(rf"(?<![\w$]){re.escape(node.name)}(?![\w$])", r"\g<0>Anew", "\n".join(own))
    yield "rename", [*head, renamed, *tail]


def measure(snapshot, count):
    nodes, verdicts = list(called_functions(snapshot)), Counter()
    for node in random.Random(0).sample(nodes, min(count, len(nodes))):
        for kind, lines in edits_of(snapshot, node):
            found = verify(snapshot, {node.path: "\n".join(lines)})
            verdicts[f"{kind} {found.verdict}"] += 1
            if found.verdict != ("SAFE" if kind == "comment" else "BROKEN"):
                reasons = [each.message for each in found.broken or found.risks or ()]
                print(f"  {kind} {node.node_id}: {found.verdict} {reasons[:1]}", flush=True)
    return dict(sorted(verdicts.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trees", nargs="+", type=Path)
    parser.add_argument("--functions", type=int, default=50)
    options = parser.parse_args()
    for tree in options.trees:
        with tempfile.TemporaryDirectory() as state:
            runtime = Runtime(tree, runtime_dir=state)
            print(
                tree.name,
                read_index(runtime, lambda snapshot: measure(snapshot, options.functions)),
                flush=True,
            )


if __name__ == "__main__":
    main()
