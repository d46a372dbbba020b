"""What `impact`'s direct callers and `search` cost, as a multiple of `grep -n` for the same lines.

    python -m tests.benchmarks.tokens TREE ... [--sample 60]

The names are a seeded sample of the source functions that have a caller. Tokens are counted as everywhere
in m1nd, at four bytes each. The overhead is what a reply has besides its rows.
"""

import argparse
import random
from pathlib import Path
from statistics import median

from m1nd_runtime.limits import CHARS_PER_TOKEN
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.runtime.runtime import Runtime
from m1nd_runtime.tools import dispatch
from m1nd_runtime.wire import to_wire, wire_size


def as_grep_prints(snapshot, places):
    return sum(
        len(f"{path}:{line}:{snapshot.text(path).split(chr(10))[line - 1]}\n".encode())
        for path, line in places
    )


def costs(call, snapshot, node):
    reply = to_wire(
        dispatch(call, "impact", {"node_id": node.node_id, "max_hops": 1, "only": "blast_radius"})
    )
    rows = reply["blast_radius"]
    places = {(row["file_path"], line) for row in rows for line in (row["line"], *row.get("more_lines", ()))}
    if places:
        yield "impact", wire_size(rows), as_grep_prints(snapshot, places), wire_size(reply)
    reply = to_wire(dispatch(call, "search", {"query": node.name}))
    rows = reply["results"]
    places = {(row["file_path"], row["line_number"]) for row in rows}
    yield "search", wire_size(rows), as_grep_prints(snapshot, places), wire_size(reply)


def measure(call, count):
    snapshot = call.snapshot
    called = {edge.target for edge in snapshot.all_edges() if edge.relation == "calls"}
    nodes = [
        node
        for node in snapshot.nodes(called).values()
        if node.kind == "fn" and snapshot.files[node.file_id].role == "source"
    ]
    return [
        cost
        for node in random.Random(0).sample(nodes, min(count, len(nodes)))
        for cost in costs(call, snapshot, node)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("trees", nargs="+", type=Path)
    parser.add_argument("--sample", type=int, default=60)
    options = parser.parse_args()
    for tree in options.trees:
        found = Call(Runtime(tree)).run(lambda call: measure(call, options.sample))
        for tool in ("impact", "search"):
            rows, grep, whole = zip(*(cost[1:] for cost in found if cost[0] == tool), strict=True)
            ratios = [ours / theirs for ours, theirs in zip(rows, grep, strict=True)]
            overhead = (
                median(total - listed for total, listed in zip(whole, rows, strict=True)) / CHARS_PER_TOKEN
            )
            print(
                f"{tree.name:16} {tool:7} in all {sum(rows) / sum(grep):.2f}  median {median(ratios):.2f}"
                f"  worst {max(ratios):.2f}  overhead {overhead:.0f} tokens"
            )


if __name__ == "__main__":
    main()
