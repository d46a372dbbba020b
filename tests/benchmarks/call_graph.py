"""The call graph against an independent oracle, and the share of call sites that resolve.

    python -m tests.benchmarks.call_graph TREE [--oracle SITES.jsonl] [--show 30]

An oracle (see oracles/) prints a line for each call site: `{"path", "line", "name", "targets"}`. `name` is
the name as called, and `targets` a list of `[path, name]` for the definitions in the tree, `[]` for one
outside it, or null if the oracle cannot tell. Paths are relative to the tree. A constructor's name is its
class's. Only the files that the oracle reports on are compared.

An edge is (caller file, callee file, callee name), across files; ambiguous edges do not count. Precision is
given over all of m1nd's edges, and over those left when the sites that the oracle cannot judge are dropped.
"""

import argparse
import random
from collections import Counter, defaultdict

from m1nd_runtime.index.declarations import ListedDeclarations
from m1nd_runtime.index.extraction import extract
from m1nd_runtime.index.lookups import Lookups
from m1nd_runtime.index.resolver import Resolver
from m1nd_runtime.index.storage.packing import unpack_bindings, unpack_uses
from m1nd_runtime.languages.catalog import languages
from m1nd_runtime.runtime.runtime import Runtime
from tests.benchmarks.cases import load_cases, share
from tests.support import read_index


def edges_of(snapshot):
    """Each edge with its lines."""
    nodes = {node.id: node for node in snapshot.all_nodes()}
    found = defaultdict(list)
    for edge in snapshot.all_edges():
        if (
            edge.relation == "calls"
            and edge.resolution != "ambiguous"
            and edge.source_file != edge.target_file
        ):
            found[nodes[edge.source].path, nodes[edge.target].path, nodes[edge.target].name].append(edge.line)
    return found


def compare(snapshot, sites, show):
    sites = [site for site in sites if site["path"] in snapshot.files_by_path]
    expected, unjudged, judged = defaultdict(list), set(), set()
    for site in sites:
        if site["targets"] is None:
            unjudged.add((site["path"], site["line"]))
        else:
            judged.add((site["path"], site["line"], site["name"]))
        for path, name in site["targets"] or ():
            if path != site["path"] and path in snapshot.files_by_path:
                expected[site["path"], path, name].append(site["line"])
    covered = {site["path"] for site in sites}
    found = {edge: lines for edge, lines in edges_of(snapshot).items() if edge[0] in covered}
    right, extra = found.keys() & expected.keys(), found.keys() - expected.keys()
    wrong = {
        edge
        for edge in extra
        if any((edge[0], line) not in unjudged or (edge[0], line, edge[2]) in judged for line in found[edge])
    }
    print(f"precision {share(len(right), len(found))}", end="; ")
    print(f"where the oracle can judge {share(len(right), len(right) + len(wrong))}", end="; ")
    print(f"recall {share(len(right), len(expected))}")
    missed = expected.keys() - right
    for title, edges, lines in (
        ("wrong", wrong, found),
        ("unjudged", extra - wrong, found),
        ("missed", missed, expected),
    ):
        for path, target, name in sorted(random.Random(0).sample(sorted(edges), min(show, len(edges)))):
            line = lines[path, target, name][0]
            code = snapshot.text(path).split("\n")[line - 1].strip()
            print(f"{title} {path}:{line} -> {target}::{name} | {code[:100]}")


def outcomes(snapshot):
    """For each language, how many call sites become an edge, a tie, a possible use, or are a library's."""
    files = {path: file.language for path, file in snapshot.files_by_path.items()}
    read = {path: extract(snapshot.text(path), language) for path, language in files.items() if language}
    declarations = ListedDeclarations((*each, path) for path in read for each in read[path].published)
    resolver = Resolver(Lookups(files, lambda path: unpack_bindings(read[path].bindings), declarations))
    defined = set(snapshot.symbol_names())
    counts, unresolved = defaultdict(Counter), Counter()
    for path in (path for path in read if files[path] in languages()):
        calls = [use for use in unpack_uses(read[path].uses) if use.relation == "calls"]
        resolved = resolver.resolve(path, [use._replace(line=number) for number, use in enumerate(calls)])
        by_site = dict.fromkeys(range(len(calls)), "external")
        for name, numbers in resolved.possible_uses.items():
            by_site |= dict.fromkeys(
                numbers, "possible" if name in defined else "no such name in the project"
            )
            unresolved[name] += len(numbers) * (name in defined)
        for _, _, _, relation, number, resolution in resolved.links:
            if relation == "calls":
                by_site[number] = "tie" if resolution == "ambiguous" else "edge"
        counts[languages()[files[path]].title].update(by_site.values())
    return counts, unresolved


def report_shares(snapshot, show):
    counts, unresolved = outcomes(snapshot)
    for title, count in sorted(counts.items()):
        open_to_doubt = count["edge"] + count["tie"] + count["possible"]
        if open_to_doubt:
            print(
                f"{title}: resolved {share(count['edge'], open_to_doubt)} of the calls that may be to the",
                end=" ",
            )
            print(f"project; {dict(count)}")
    print(f"{len(snapshot.problems())} files parsed only in part; {len(snapshot.skipped)} skipped")
    if show:
        print("most often unresolved:", unresolved.most_common(show))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree")
    parser.add_argument("--oracle", help="compare with this, instead of counting the sites that resolve")
    parser.add_argument("--show", type=int, default=0, help="print this many examples of each kind of miss")
    arguments = parser.parse_args()
    runtime = Runtime(arguments.tree)
    if arguments.oracle:
        read_index(runtime, lambda snapshot: compare(snapshot, load_cases(arguments.oracle), arguments.show))
    else:
        read_index(runtime, lambda snapshot: report_shares(snapshot, arguments.show))


if __name__ == "__main__":
    main()
