"""Which file depends on which, as far as a rule about architecture cares."""

from collections.abc import Iterable
from typing import NamedTuple

from m1nd_runtime.index.resolver import Resolution
from m1nd_runtime.index.snapshot import File, Node, Snapshot
from m1nd_runtime.languages.facts import Relation


class Dependency(NamedTuple):
    path: str
    line: int
    relation: str
    target: Node


def dependencies(snapshot: Snapshot, files: Iterable[File]) -> list[Dependency]:
    """Return the files' dependencies: imports first, then by path and line.

    Besides imports, any certain use of a top-level name counts, because some languages need no import. A
    method call does not: the object may have been handed over by a module that is allowed to know it.
    """
    edges = [
        edge
        for edge in snapshot.edges_from_files(file.id for file in files)
        if edge.source_file != edge.target_file
        and (
            edge.resolution == Resolution.EXACT
            or (edge.relation == Relation.IMPORTS and edge.resolution != Resolution.AMBIGUOUS)
        )
    ]
    nodes = snapshot.nodes({edge.target for edge in edges})
    found = [
        Dependency(snapshot.files[edge.source_file].path, edge.line, edge.relation, nodes[edge.target])
        for edge in edges
        if edge.relation == Relation.IMPORTS or "." not in nodes[edge.target].qualified
    ]
    return sorted(found, key=lambda each: (each.relation != Relation.IMPORTS, *each[:3], each.target.node_id))


def first_of_each_pair(found: Iterable[Dependency]) -> list[Dependency]:
    """Keep the first dependency of each file on each other file."""
    pairs: dict[tuple[str, str], Dependency] = {}
    for each in found:
        pairs.setdefault((each.path, each.target.path), each)
    return list(pairs.values())
