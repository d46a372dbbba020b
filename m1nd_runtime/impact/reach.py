"""A breadth-first walk from some symbols to their users, or to what they use."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from m1nd_runtime.graph.users import RESOLUTIONS, Usage, usages_of, users_by_proxy, weakest
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.languages.conventions import is_constructor
from m1nd_runtime.languages.facts import TYPE_KINDS, Relation, SymbolKind

_USES = (Relation.OVERRIDES, Relation.INHERITS, Relation.IMPLEMENTS, Relation.CALLS, Relation.REFERENCES)
_RELATION_ORDER = (*_USES, Relation.IMPORTS)

_Outline = tuple[int, int, str, str]
"""A node's id, file, kind and qualified name."""


@dataclass(slots=True)
class Reached:
    node: Node
    hops: int
    relation: str
    resolution: str
    """The weakest resolution on the path to this node."""
    lines: list[int]
    """The lines of the uses, in the file of whichever end does the using."""
    previous: Node
    named: Node | None
    """The overridden method that the call spells, where it does not spell `previous`."""
    is_test: bool

    @property
    def is_import(self) -> bool:
        return self.relation == Relation.IMPORTS


class _Level(NamedTuple):
    arrived: set[int]
    size: int
    """The number of rows that the level shows."""
    onward: set[int]


def reach(snapshot: Snapshot, start: list[Node], max_hops: int, *, forward: bool = False) -> list[Reached]:
    return Traversal(snapshot, start, max_hops, forward=forward).rows()


class Traversal:
    """The nodes that a walk reaches, nearest first. Within a level, production code comes before tests and
    bare imports, and each file gets one row before any gets a second.

    Containment is never followed: a method's siblings do not depend on it, nor do its file's importers.

    A hub reaches half of a project, and a reply shows a page. So the levels are found as sets of ids, and
    the way to each node is worked out only in the levels whose rows are asked for.
    """

    def __init__(
        self, snapshot: Snapshot, start: list[Node], max_hops: int, *, forward: bool = False
    ) -> None:
        self._snapshot = snapshot
        self._is_forward = forward
        self._levels = list(self._find_levels(start, max_hops))
        self.sizes = [level.size for level in self._levels]
        """The number of rows in each level."""
        self._rows: list[list[Reached]] = []
        self._frontier = {node.id: (node, RESOLUTIONS[0]) for node in start}

    def rows(self, hops: int | None = None) -> list[Reached]:
        """Return the rows of all levels, or of the nearest `hops` levels."""
        for level in self._levels[len(self._rows) : hops]:
            self._rows.append(self._trace(level, len(self._rows) + 1))
        return [row for rows in self._rows[:hops] for row in rows]

    def _find_levels(self, start: list[Node], max_hops: int) -> Iterator[_Level]:
        seen = {node.id for node in start}
        level = [(node.id, node.file_id, node.kind, node.qualified) for node in start]
        for hops in range(1, max_hops + 1):
            by_use, by_import, by_proxy = self._neighbours(level)
            arrived = (by_use | by_import | by_proxy) - seen
            seen |= arrived
            # Further out, an import only repeats what the uses in its file say.
            size = len(arrived if hops == 1 else arrived & (by_use | by_proxy))
            outlines = self._snapshot.outlines(arrived) if hops < max_hops else []
            ends = self._own_classes(outlines, level) - by_proxy
            level = [each for each in outlines if each[2] != SymbolKind.FILE and each[0] not in ends]
            yield _Level(arrived, size, {each[0] for each in level})
            if not level:
                return

    def _neighbours(self, level: list[_Outline]) -> tuple[set[int], set[int], set[int]]:
        """Return the neighbours by a use, by an import, and by a use of a base's method or of a class."""
        snapshot, ids = self._snapshot, [each[0] for each in level]
        if self._is_forward:
            edges = snapshot.edges_from(ids)
            imported = {edge.target for edge in edges if edge.relation == Relation.IMPORTS}
            return {edge.target for edge in edges if edge.relation in _USES}, imported, set()
        files, function = snapshot.files, SymbolKind.FUNCTION.value
        functions = {each[0] for each in level if each[2] == function}
        constructors = {
            number
            for number, file_id, kind, qualified in level
            if kind == function and is_constructor(files[file_id].language, qualified)
        }
        return (
            snapshot.users_of(ids, *_USES),
            snapshot.users_of(ids, Relation.IMPORTS),
            users_by_proxy(snapshot, snapshot.nodes(constructors).values(), functions - constructors),
        )

    def _own_classes(self, arrived: list[_Outline], level: list[_Outline]) -> set[int]:
        """Return the types that only their own members link to this level. See `is_own_class`."""
        members = {
            number: (file_id, qualified) for number, file_id, _, qualified in level if "." in qualified
        }
        outermost = {(file_id, qualified.partition(".")[0]) for file_id, qualified in members.values()}
        types = {
            number: (file_id, f"{qualified}.")
            for number, file_id, kind, qualified in arrived
            if kind in TYPE_KINDS and (file_id, qualified.partition(".")[0]) in outermost
        }
        ids, own = {each[0] for each in level}, set(types)
        for edge in self._snapshot.edges_to(types) if self._is_forward else self._snapshot.edges_from(types):
            holder, other = (edge.target, edge.source) if self._is_forward else (edge.source, edge.target)
            if other in ids and edge.relation != Relation.CONTAINS:
                file_id, qualified = members.get(other, (0, ""))
                if file_id != types[holder][0] or not qualified.startswith(types[holder][1]):
                    own.discard(holder)
        return own

    def _trace(self, level: _Level, hops: int) -> list[Reached]:
        snapshot, frontier = self._snapshot, self._frontier
        steps: dict[int, list[Usage]] = defaultdict(list)
        for far, usage in _steps(snapshot, [node for node, _ in frontier.values()], self._is_forward):
            if far in level.arrived:
                steps[far].append(usage)
        named_targets = snapshot.nodes(
            {each.edge.target for listed in steps.values() for each in listed if each.is_dispatched}
        )
        arrivals = [
            _arrival(snapshot, node, steps[node.id], frontier, named_targets, hops)
            for node in snapshot.nodes(steps).values()
        ]
        self._frontier = {
            each.node.id: (each.node, each.resolution) for each in arrivals if each.node.id in level.onward
        }
        return _in_order(snapshot, [each for each in arrivals if hops == 1 or not each.is_import])


def is_own_class(user: Node, used: Node) -> bool:
    """A class body that names its own method, as in `save.alters_data = True`, does not make the class's
    users depend on it."""
    return user.kind in TYPE_KINDS and used.qualified.startswith(f"{user.qualified}.")


def _steps(snapshot: Snapshot, nodes: list[Node], forward: bool) -> list[tuple[int, Usage]]:
    if not forward:
        return [(usage.edge.source, usage) for usage in usages_of(snapshot, nodes)]
    edges = snapshot.edges_from(node.id for node in nodes)
    return [
        (edge.target, Usage(edge, edge.source, edge.resolution))
        for edge in edges
        if edge.relation != Relation.CONTAINS
    ]


def _arrival(
    snapshot: Snapshot,
    node: Node,
    usages: list[Usage],
    level: dict[int, tuple[Node, str]],
    named_targets: dict[int, Node],
    hops: int,
) -> Reached:
    def sort_key(usage: Usage) -> tuple[bool, int, int, int, str, str]:
        previous, so_far = level[usage.used]
        return (
            usage.edge.relation == Relation.IMPORTS,
            RESOLUTIONS.index(weakest(so_far, usage.resolution)),
            _RELATION_ORDER.index(usage.edge.relation),
            usage.edge.line,
            previous.node_id,
            named_targets[usage.edge.target].node_id if usage.is_dispatched else "",
        )

    best = min(usages, key=sort_key) if len(usages) > 1 else usages[0]
    previous, so_far = level[best.used]
    others = {each.edge.line for each in usages if hops == 1 or each.used == best.used} - {best.edge.line}
    return Reached(
        node=node,
        hops=hops,
        relation=best.edge.relation,
        resolution=weakest(so_far, best.resolution),
        lines=[best.edge.line, *sorted(others)],
        previous=previous,
        named=named_targets[best.edge.target] if best.is_dispatched else None,
        is_test=snapshot.files[node.file_id].role == Role.TEST,
    )


def _in_order(snapshot: Snapshot, level: list[Reached]) -> list[Reached]:
    in_use = {each.node.file_id for each in level if not each.is_import}
    turns: dict[int, int] = defaultdict(int)

    def place(each: Reached) -> tuple[bool, bool, bool, bool, int]:
        file = snapshot.files[each.node.file_id]
        turns[file.id] += not each.is_import
        is_repeat = each.is_import and file.id in in_use
        return is_repeat, each.is_test, file.role != Role.SOURCE, each.is_import, turns[file.id]

    return sorted(level, key=place)
