"""Who uses a symbol, also where the call names something else: the method that it overrides, or its class."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from m1nd_runtime.graph.references import members_of
from m1nd_runtime.index.snapshot import Edge, Node, Snapshot
from m1nd_runtime.languages.catalog import languages
from m1nd_runtime.languages.conventions import CONSTRUCT_BY_DECLARING, is_constructor
from m1nd_runtime.languages.facts import TYPE_KINDS, Relation, SymbolKind

EXACT, INFERRED, AMBIGUOUS = RESOLUTIONS = ("exact", "inferred", "ambiguous")


class Usage(NamedTuple):
    """`edge.source` uses `used`.

    The edge's target differs from `used` if the use names a base's method, or a constructor's class.
    """

    edge: Edge
    used: int
    resolution: str
    is_dispatched: bool = False
    """The call names an overridden method, so whether it gets here depends on the object."""


def weakest(*resolutions: str) -> str:
    return max(resolutions, key=RESOLUTIONS.index)


def usages_of(snapshot: Snapshot, nodes: list[Node]) -> list[Usage]:
    edges = snapshot.edges_to(node.id for node in nodes)
    found = [
        Usage(edge, edge.target, edge.resolution) for edge in edges if edge.relation != Relation.CONTAINS
    ]
    constructors = [node for node in nodes if constructs(snapshot, node)]
    methods = {node.id for node in nodes if node.kind == SymbolKind.FUNCTION} - {
        node.id for node in constructors
    }
    for constructor in constructors:
        classes = [each.id for each in constructed_by(snapshot, constructor)]
        found += [
            Usage(edge, constructor.id, edge.resolution)
            for edge in snapshot.edges_to(classes, Relation.CALLS)
        ]
        found += _declaring(snapshot, constructor, classes)
    return found + _dispatched(snapshot, methods)


def users_by_proxy(snapshot: Snapshot, constructors: Iterable[Node], methods: set[int]) -> set[int]:
    """Return those users from `usages_of` that name a constructor's class or an overridden method."""
    usages, called = _dispatched(snapshot, methods), set()
    for constructor in constructors:
        classes = [each.id for each in constructed_by(snapshot, constructor)]
        usages += _declaring(snapshot, constructor, classes)
        called.update(classes)
    return snapshot.users_of(called, Relation.CALLS) | {usage.edge.source for usage in usages}


def _declaring(snapshot: Snapshot, constructor: Node, classes: list[int]) -> list[Usage]:
    if snapshot.files[constructor.file_id].language not in CONSTRUCT_BY_DECLARING:
        return []
    return [
        Usage(edge, constructor.id, weakest(edge.resolution, INFERRED))
        for edge in snapshot.edges_to(classes, Relation.REFERENCES)
        if edge.source != edge.target
    ]


def parts_of(snapshot: Snapshot, node: Node) -> list[Node]:
    """Return a node's members, including those that other files add to a type, as a Rust `impl` does."""
    members = members_of(snapshot, node)
    language = languages().get(snapshot.files[node.file_id].language or "")
    if node.kind not in TYPE_KINDS or language is None or not language.has_extensions:
        return members
    namesakes = {each.file_id for each in snapshot.nodes_named(node.name) if each.kind in TYPE_KINDS}
    users = {edge.source_file for edge in snapshot.edges_to([node.id])} - namesakes
    return members + [each for each in snapshot.nodes_under(node.name) if each.file_id in users]


def constructs(snapshot: Snapshot, node: Node) -> bool:
    return node.kind == SymbolKind.FUNCTION and is_constructor(
        snapshot.files[node.file_id].language, node.qualified
    )


def spelling_of(snapshot: Snapshot, node: Node) -> str:
    """Return the name by which a node is used, which for a constructor is that of its class."""
    return node.qualified.split(".")[-2] if constructs(snapshot, node) else node.name


def owner_of(snapshot: Snapshot, node: Node) -> Node | None:
    """The definition that holds `node`, unless that is just its file."""
    holders = snapshot.nodes(edge.source for edge in snapshot.edges_to([node.id], Relation.CONTAINS))
    owner = next((each for each in holders.values() if not each.is_file), None)
    if owner or "." not in node.qualified:
        return owner
    # The member is defined apart from its type, in a file that uses or includes the type's file.
    linked = {edge.target_file for edge in snapshot.edges_from_files([node.file_id])}
    types = [each for each in snapshot.nodes_named(node.qualified.split(".")[-2]) if each.kind in TYPE_KINDS]
    return next((each for each in types if each.file_id in linked), None)


def constructed_by(snapshot: Snapshot, constructor: Node) -> list[Node]:
    """Return a constructor's class, and then the classes that inherit the constructor."""
    owner = owner_of(snapshot, constructor)
    found = frontier = [owner] if owner else []
    while frontier:
        if not (subclasses := snapshot.users_of((each.id for each in frontier), Relation.INHERITS)):
            break
        holders = {edge.target: edge.source for edge in snapshot.edges_from(subclasses, Relation.CONTAINS)}
        ending = f".{constructor.name}"
        with_own = {holders[each] for each, _, _, name in snapshot.outlines(holders) if name.endswith(ending)}
        frontier = list(snapshot.nodes(subclasses - with_own - {each.id for each in found}).values())
        found = found + frontier
    return found


def overridden_by(snapshot: Snapshot, methods: Iterable[int]) -> dict[int, set[int]]:
    """Map each method that these override, directly or not, to those of them that override it."""
    below: dict[int, set[int]] = defaultdict(set)
    frontier = {method: {method} for method in methods}
    while frontier:
        following: dict[int, set[int]] = defaultdict(set)
        for edge in snapshot.edges_from(frontier, Relation.OVERRIDES):
            if new := frontier[edge.source] - below[edge.target] - {edge.target}:
                below[edge.target] |= new
                following[edge.target] |= new
        frontier = following
    return below


def family_of(snapshot: Snapshot, method: Node) -> set[int]:
    """The method, those that it overrides and those that override it: all that a rename must take along."""
    found = {method.id, *overridden_by(snapshot, [method.id])}
    frontier = {method.id}
    while frontier := {edge.source for edge in snapshot.edges_to(frontier, Relation.OVERRIDES)} - found:
        found |= frontier
    return found


def _dispatched(snapshot: Snapshot, methods: set[int]) -> list[Usage]:
    below = overridden_by(snapshot, methods)
    edges = snapshot.edges_to(below)
    # An override that calls what it overrides goes up to its base, and never across to a sibling.
    upward = {(edge.source, edge.target) for edge in edges if edge.relation == Relation.OVERRIDES}
    return [
        Usage(edge, method, weakest(edge.resolution, INFERRED), is_dispatched=True)
        for edge in edges
        if edge.relation in (Relation.CALLS, Relation.REFERENCES) and (edge.source, edge.target) not in upward
        for method in below[edge.target]
    ]
