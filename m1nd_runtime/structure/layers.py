"""Layers as the imports show them: `layers`, `layer_inspect`, and a manifest drafted from them."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from graphlib import TopologicalSorter

import igraph

from m1nd_runtime.errors import NotFound
from m1nd_runtime.graph.cycles import Cycle, describe_cycles
from m1nd_runtime.graph.scopes import scope_filter
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import Snapshot
from m1nd_runtime.languages.catalog import languages
from m1nd_runtime.reply.budget import Cut, Window, page_of, some
from m1nd_runtime.structure.dependencies import dependencies, first_of_each_pair
from m1nd_runtime.structure.manifest import Manifest
from m1nd_runtime.structure.modules import natural_modules
from m1nd_runtime.structure.violations import Violation, violations_among
from m1nd_runtime.structure.xray import Traffic
from m1nd_runtime.wire import INLINE

_LAYERS_CHARS = 6_000
_EDGES_CHARS = 4_000


@dataclass(frozen=True)
class Layer:
    level: int
    """Level 0 is the lowest, and the others depend on it."""
    modules: list[str]
    module_count: int
    file_count: int


@dataclass(frozen=True)
class Layers:
    layers: list[Layer]
    filtering_reason: str | None
    violations: list[Violation] | None
    """Dependencies that point up."""
    total_violations: int
    total_dependencies: int
    import_cycles: list[Cycle]
    total_import_cycles: int
    cut: Cut = field(metadata=INLINE)


@dataclass(frozen=True)
class LayerMember:
    module: str
    file_count: int
    uses: int
    used_by: int
    """`uses` and `used_by` count modules."""


@dataclass(frozen=True)
class LayerDetails:
    level: int
    modules: list[LayerMember]
    total_modules: int
    depends_on: list[Traffic] | None
    used_by: list[Traffic] | None
    points_up: list[Traffic] | None
    total_edges: int
    cut: Cut = field(metadata=INLINE)


@dataclass(frozen=True)
class DraftedManifest:
    ratified: bool
    layer_order: list[str | list[str]]
    forbid: list[list[str]]
    require_exists: list[str]


@dataclass(frozen=True)
class DraftReply:
    manifest: DraftedManifest
    total_violations: int
    """The number of violations that the present code would have under this manifest."""
    next_step: str


class Layering:
    def __init__(self, snapshot: Snapshot, scope: str | None, most: int, *, with_tests: bool = False) -> None:
        in_scope = scope_filter(snapshot, scope)
        self._snapshot, self._in_scope = snapshot, in_scope
        roles = (Role.SOURCE, Role.TEST) if with_tests else (Role.SOURCE,)
        files = [
            file
            for file in snapshot.files.values()
            if file.role in roles and file.language in languages() and in_scope(file.path)
        ]
        module_of = natural_modules([file.path for file in files])
        modules = {file.path: module_of(file.path) for file in files}
        self._dependencies = [
            each
            for each in first_of_each_pair(dependencies(snapshot, files))
            if modules.get(each.target.path, modules[each.path]) != modules[each.path]
        ]
        self._sizes = Counter(modules.values())
        self._traffic = Counter(
            (modules[each.path], modules[each.target.path]) for each in self._dependencies
        )
        self._levels = _levels(self._traffic, most)
        layers = defaultdict(list)
        for module in sorted(self._levels):
            layers[self._levels[module]].append(module)
        self._layers = [layers[level] for level in sorted(layers)]

    def report(self, window: Window, *, with_violations: bool) -> Layers:
        violations = self._violations()
        rows, cut = page_of(violations, window)
        room = _LAYERS_CHARS // max(1, len(self._layers))
        cycles, total_cycles = describe_cycles(self._snapshot, self._in_scope)
        why_empty = f"None of the {len(self._sizes)} modules of parsed source here depends on another."
        return Layers(
            layers=[
                Layer(
                    level,
                    some(names, room),
                    len(names),
                    sum(self._sizes[each] for each in names),
                )
                for level, names in enumerate(self._layers)
            ],
            filtering_reason=None if self._layers else why_empty,
            violations=rows if with_violations else None,
            total_violations=len(violations),
            total_dependencies=len(self._dependencies),
            import_cycles=cycles,
            total_import_cycles=total_cycles,
            cut=cut if with_violations else Cut(False),
        )

    def inspect(self, level: int, window: Window, *, with_edges: bool) -> LayerDetails:
        if level >= len(self._layers):
            known = f"The levels are 0 to {len(self._layers) - 1}." if self._layers else "`layers` says why."
            raise NotFound(f"There is no layer {level}.", known)
        uses, used_by = (Counter(pair[end] for pair in self._traffic) for end in (0, 1))
        members = [
            LayerMember(name, self._sizes[name], uses[name], used_by[name]) for name in self._layers[level]
        ]
        members.sort(key=lambda each: -each.used_by)
        rows, cut = page_of(members, window)
        traffic = [Traffic(*pair, count) for pair, count in sorted(self._traffic.items())]
        traffic.sort(key=lambda each: -each.count)
        ends = [(each, self._levels[each.from_module], self._levels[each.to_module]) for each in traffic]

        def edges(wanted: Callable[[int, int], bool]) -> list[Traffic] | None:
            found = [each for each, user, used in ends if wanted(user, used)]
            return some(found, _EDGES_CHARS) if with_edges else None

        return LayerDetails(
            level=level,
            modules=rows,
            total_modules=len(members),
            depends_on=edges(lambda user, used: user == level >= used),
            used_by=edges(lambda user, used: user > level == used),
            points_up=edges(lambda user, used: user < used and level in (user, used)),
            total_edges=sum(level in (user, used) for _, user, used in ends),
            cut=cut,
        )

    def draft(self) -> DraftReply:
        if not self._layers:
            raise NotFound(
                "No module here depends on another, so there is nothing to draft.", "Widen the scope."
            )
        order: list[str | list[str]] = [names if len(names) > 1 else names[0] for names in self._layers]
        return DraftReply(
            DraftedManifest(False, order, [], []),
            len(self._violations()),
            "Save it as xray.manifest.json and correct it. It only warns until a person ratifies it.",
        )

    def _violations(self) -> list[Violation]:
        return violations_among(Manifest(layer_order=tuple(map(tuple, self._layers))), self._dependencies)


def _levels(traffic: Counter[tuple[str, str]], most: int) -> dict[str, int]:
    """Put each module one level above the highest that it uses, ignoring the lightest edges of cycles."""
    pairs = sorted(traffic)
    if not pairs:
        return {}
    graph = igraph.Graph.TupleList(pairs, directed=True)
    backwards = {pairs[each] for each in graph.feedback_arc_set([traffic[pair] for pair in pairs])}
    below: dict[str, set[str]] = {module: set() for pair in pairs for module in pair}
    for user, used in set(pairs) - backwards:
        below[user].add(used)
    levels: dict[str, int] = {}
    for module in TopologicalSorter(below).static_order():
        levels[module] = 1 + max((levels[used] for used in below[module]), default=-1)
    depth = max(levels.values()) + 1
    return {module: level * min(most, depth) // depth for module, level in levels.items()}
