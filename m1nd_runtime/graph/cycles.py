"""Import cycles among source files."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from m1nd_runtime.index.resolver import Resolution
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import Snapshot
from m1nd_runtime.languages.facts import Relation
from m1nd_runtime.reply.budget import Window, fit

_DESCRIBED = Window(5, max_chars=2_500)
_STARTS_TRIED = 50


@dataclass(frozen=True)
class Cycle:
    file_count: int
    """The size of the group of files that all reach each other."""
    loop: list[str]
    """A short cycle within the group: each file imports the next, and the last imports the first."""


def import_cycles(snapshot: Snapshot) -> list[list[str]]:
    """Groups of files that all reach each other through imports, largest first."""
    return _groups(_import_graph(snapshot))


def describe_cycles(snapshot: Snapshot, in_scope: Callable[[str], bool]) -> tuple[list[Cycle], int]:
    """The largest few of the groups that reach into the scope, and how many there are."""
    graph = _import_graph(snapshot)
    groups = [group for group in _groups(graph) if any(map(in_scope, group))]
    cycles = (Cycle(len(group), _short_loop(graph, [*filter(in_scope, group)])) for group in groups)
    return fit(cycles, len(groups), _DESCRIBED)[0], len(groups)


def _import_graph(snapshot: Snapshot) -> Any:
    paths = {file.id: file.path for file in snapshot.files.values() if file.role == Role.SOURCE}
    pairs = {
        (paths[edge.source_file], paths[edge.target_file])
        for edge in snapshot.edges_from_files(paths, relation=Relation.IMPORTS)
        if edge.target_file in paths
        and edge.target_file != edge.source_file
        and edge.resolution != Resolution.AMBIGUOUS
    }
    if not pairs:
        return None
    import igraph

    return igraph.Graph.TupleList(sorted(pairs), directed=True)


def _groups(graph: Any) -> list[list[str]]:
    if graph is None:
        return []
    components = graph.connected_components("strong")
    groups = [sorted(graph.vs[members]["name"]) for members in components if len(members) > 1]
    return sorted(groups, key=lambda group: (-len(group), group))


def _short_loop(graph: Any, starts: list[str]) -> list[str]:
    loops = []
    for start in starts[:_STARTS_TRIED]:
        reached = set(graph.subcomponent(start, mode="out"))
        importers = [each for each in graph.predecessors(start) if each in reached]
        loops.append(min(graph.get_shortest_paths(start, importers), key=len))
    return list(graph.vs[min(loops, key=len)]["name"])
