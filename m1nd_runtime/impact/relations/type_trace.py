"""`type_trace`: where a type is made, extended, named and used."""

from collections import Counter
from dataclasses import dataclass, field, replace

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.graph.references import Ambiguous, find_nodes, only_one
from m1nd_runtime.graph.users import constructs, parts_of
from m1nd_runtime.impact.caveats import problems_in
from m1nd_runtime.impact.hits import one_per_file_first
from m1nd_runtime.impact.reach import Reached, reach
from m1nd_runtime.impact.report import UseSite, hits_of
from m1nd_runtime.impact.sources import Sources
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.languages.facts import TYPE_KINDS, Relation, SymbolKind
from m1nd_runtime.reply.budget import Cut, Window, fit
from m1nd_runtime.wire import INLINE

_DERIVES = (Relation.INHERITS, Relation.IMPLEMENTS)
_POSSIBLE_ROWS = 15


@dataclass(frozen=True)
class TypeUse:
    label: str | None
    file_path: str | None
    """The path is None inside a group, which names the file."""
    line: int
    usage: str
    resolution: str
    hop_distance: int
    via: str | None


@dataclass(frozen=True)
class FileGroup:
    file_path: str
    usages: list[TypeUse]


@dataclass(frozen=True)
class TypeTrace:
    usages: list[TypeUse] | None
    file_groups: list[FileGroup] | None
    total_usages: int
    total_files: int
    by_usage: dict[str, int]
    completeness: str | None
    possible_uses: list[UseSite] | None
    total_possible_uses: int | None
    filtering_reason: str | None
    problems: list[str] | None
    cut: Cut = field(metadata=INLINE)
    target: str
    direction: str


def type_trace(
    snapshot: Snapshot, reference: str, direction: str, max_hops: int, window: Window, *, by_file: bool
) -> TypeTrace | Ambiguous:
    nodes = find_nodes(snapshot, reference)
    types = [node for node in nodes if node.kind in TYPE_KINDS or node.kind == SymbolKind.MODULE]
    if not types:
        raise InvalidInput(
            f"{nodes[0].node_id} is a {nodes[0].type}, not a type.", "`impact` gives the uses of any symbol."
        )
    node = only_one(snapshot, types, "target")
    if isinstance(node, Ambiguous):
        return node
    sources = snapshot.keep(Sources)
    found = _uses(snapshot, node, max_hops) if direction != "reverse" else []
    found += _made_of(snapshot, node, max_hops) if direction != "forward" else []
    rows, cut = fit((_row(*each) for each in found[window.offset :]), len(found), window)
    hits = hits_of(sources, node) if direction != "reverse" else None
    possible = one_per_file_first(sources, hits.possible) if hits else []
    return TypeTrace(
        usages=None if by_file else rows,
        file_groups=_grouped(rows) if by_file else None,
        total_usages=len(found),
        total_files=len({each.node.path for each, _, _ in found}),
        by_usage=dict(Counter(usage for _, usage, _ in found).most_common()),
        completeness=("lower_bound" if possible else "exact") if hits else None,
        possible_uses=[UseSite(*site) for site in possible[:_POSSIBLE_ROWS]] if hits else None,
        total_possible_uses=len(possible) if hits else None,
        filtering_reason=None if found else f"No resolved use connects {node.label} with other code.",
        problems=problems_in(sources, [node.path]),
        cut=cut,
        target=node.node_id,
        direction=direction,
    )


def _uses(snapshot: Snapshot, start: Node, max_hops: int) -> list[tuple[Reached, str, int]]:
    """A value of a subtype or of an alias is one of the type, so their uses follow a hop later."""
    found = []
    seen, frontier = {start.id}, [start]
    for hops in range(1, max_hops + 1):
        users = reach(snapshot, [each for node in frontier for each in parts_of(snapshot, node)], 1)
        # A call of an overridden method has been listed under the type that it names.
        found += [(each, _usage(snapshot, each), hops) for each in users if each.named is None]
        frontier = [
            each.node
            for each in users
            if each.node.id not in seen and (each.relation in _DERIVES or each.node.kind == SymbolKind.TYPE)
        ]
        seen.update(node.id for node in frontier)
    return found


def _usage(snapshot: Snapshot, each: Reached) -> str:
    used = each.previous
    if each.relation == Relation.CALLS and (used.kind in TYPE_KINDS or constructs(snapshot, used)):
        return "constructs"
    return each.relation if used.kind in TYPE_KINDS or each.relation == Relation.OVERRIDES else "uses_member"


def _made_of(snapshot: Snapshot, start: Node, max_hops: int) -> list[tuple[Reached, str, int]]:
    """Return the types that `start` derives from or names."""
    found = []
    seen, frontier = {start.id}, [start]
    for hops in range(1, max_hops + 1):
        used = reach(
            snapshot, [each for node in frontier for each in parts_of(snapshot, node)], 1, forward=True
        )
        types = [each for each in used if each.node.kind in TYPE_KINDS and each.node.id not in seen]
        found += [(each, "base" if each.relation in _DERIVES else "part", hops) for each in types]
        frontier = [each.node for each in types]
        seen.update(node.id for node in frontier)
    return found


def _row(each: Reached, usage: str, hops: int) -> TypeUse:
    node, is_part = each.node, usage in ("base", "part")
    via = each.previous.label if hops > 1 or usage in ("uses_member", "part") else None
    line = node.line_start if is_part else each.lines[0]
    return TypeUse(
        label=None if node.is_file else node.label,
        file_path=node.path,
        line=line,
        usage=usage,
        resolution=each.resolution,
        hop_distance=hops,
        via=via,
    )


def _grouped(rows: list[TypeUse]) -> list[FileGroup]:
    groups: dict[str, FileGroup] = {}
    for row in rows:
        path = row.file_path or ""
        groups.setdefault(path, FileGroup(path, [])).usages.append(replace(row, file_path=None))
    return list(groups.values())
