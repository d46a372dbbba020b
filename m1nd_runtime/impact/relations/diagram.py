"""`diagram`: a part of the graph as Mermaid or DOT. Names are only ever written as quoted, escaped labels."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from m1nd_runtime.graph.pagerank import pagerank
from m1nd_runtime.graph.references import Ambiguous, find_one, members_of
from m1nd_runtime.graph.scopes import scope_filter
from m1nd_runtime.graph.users import AMBIGUOUS, usages_of
from m1nd_runtime.impact.reach import reach
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.languages.facts import Relation
from m1nd_runtime.wire import clip, wire_size

_LABEL_CHARS = 80
_RELATIONS_SHOWN = 2


@dataclass(frozen=True)
class Style:
    format: str
    direction: str
    show_relations: bool
    show_pagerank: bool


@dataclass(frozen=True)
class Extent:
    center: str | None
    scope: str | None
    depth: int
    max_nodes: int
    types: Collection[str]


@dataclass(frozen=True)
class Diagram:
    source: str
    format: str
    nodes_rendered: int
    edges_rendered: int
    total_nodes: int
    total_edges: int
    """The number of edges among the nodes that are drawn."""
    truncated: bool
    filtering_reason: str | None


class _Arrow(NamedTuple):
    source: int
    target: int
    """`source` and `target` are positions in the list of nodes."""
    label: str
    is_ambiguous: bool


def diagram(snapshot: Snapshot, extent: Extent, style: Style, chars: int) -> Diagram | Ambiguous:
    """Draw symbols if the centre is a symbol. Otherwise draw files, unless other types are asked for."""
    center = find_one(snapshot, extent.center, "center") if extent.center else None
    if isinstance(center, Ambiguous):
        return center
    of_files = set(extent.types) == {"file"} if extent.types else center is None or center.is_file
    everything = (
        _around(snapshot, extent, center, of_files) if center else _most_central(snapshot, extent, of_files)
    )
    nodes = everything[: extent.max_nodes]
    write = _mermaid if style.format == "mermaid" else _dot
    while True:
        labels, arrows = _labels(snapshot, nodes, style), _arrows(snapshot, nodes, style)
        if wire_size("\n".join(write(labels, [], style, False))) < chars / 2 or len(nodes) < 2:
            break
        nodes = nodes[: len(nodes) * 3 // 4]
    shown = arrows
    while wire_size(source := "\n".join(write(labels, shown, style, center is not None))) > chars and shown:
        shown = shown[: len(shown) * 3 // 4]
    is_cut = len(nodes) < len(everything) or len(shown) < len(arrows)
    reason = (
        "Some is left out: narrow the scope or depth, or raise max_nodes or max_output_chars."
        if is_cut
        else None
    )
    return Diagram(
        source=source,
        format=style.format,
        nodes_rendered=len(nodes),
        edges_rendered=len(shown),
        total_nodes=len(everything),
        total_edges=len(arrows),
        truncated=is_cut,
        filtering_reason=reason if nodes else "No node of these types is in scope.",
    )


def _around(snapshot: Snapshot, extent: Extent, center: Node, of_files: bool) -> list[Node]:
    start = members_of(snapshot, center)
    sides = [reach(snapshot, start, extent.depth, forward=forward) for forward in (False, True)]
    # Users and what is used take turns, so that a cut diagram has both.
    ranked = sorted(
        (each.is_test, each.hops, turn, side, each.node)
        for side, listed in enumerate(sides)
        for turn, each in enumerate(listed)
        if of_files or not each.is_import
    )
    is_in_scope = scope_filter(snapshot, extent.scope)
    nodes = [node for *_, node in ranked if is_in_scope(node.path)]
    if of_files:
        files = {
            node.file_id: node
            for node in snapshot.nodes_in(center.file_id, *{each.file_id for each in nodes})
            if node.is_file
        }
        return list(dict.fromkeys(files[node.file_id] for node in [center, *nodes]))
    return list(
        dict.fromkeys([center, *(node for node in nodes if not extent.types or node.type in extent.types)])
    )


def _most_central(snapshot: Snapshot, extent: Extent, of_files: bool) -> list[Node]:
    is_in_scope = scope_filter(snapshot, extent.scope)
    files = [file for file in snapshot.files.values() if is_in_scope(file.path)]
    files = [file for file in files if file.role == Role.SOURCE] or files
    ids = [file.id for file in files]
    nodes = [node for node in snapshot.nodes_in(*ids) if node.type in (extent.types or ("file",))]
    if not of_files:
        ranks = pagerank(snapshot)
        return sorted(nodes, key=lambda node: -ranks.get(node.id, 0.0))
    links = Counter(file_id for pair in snapshot.file_links(ids) for file_id in pair)
    return sorted(nodes, key=lambda node: -links[node.file_id])


def _arrows(snapshot: Snapshot, nodes: list[Node], style: Style) -> list[_Arrow]:
    """Return the arrows. The edges of a member that is not drawn go to the innermost drawn node around it."""
    places: dict[int, int] = {}
    inside: dict[int, Node] = {}
    for place, node in sorted(enumerate(nodes), key=lambda pair: len(pair[1].qualified)):
        members = {each.id: each for each in members_of(snapshot, node)}
        inside |= members
        places |= dict.fromkeys(members, place)
    relations: dict[tuple[int, int], Counter[str]] = defaultdict(Counter)
    certain = set()
    drawn = {node.id for node in nodes}
    for edge, used, resolution, _ in usages_of(snapshot, list(inside.values())):
        pair = (places.get(edge.source, -1), places[used])
        # Only a drawn method or constructor needs the calls that name something else.
        if (
            pair[0] >= 0
            and (edge.target == used or used in drawn)
            and (pair[0] != pair[1] or (edge.source == used and used in drawn))
        ):
            relations[pair][edge.relation] += 1
            certain |= {pair} if resolution != AMBIGUOUS else set()
    found = []
    for pair, counts in sorted(relations.items(), key=lambda item: (max(item[0]), item[0])):
        names = sorted(counts, key=lambda name: (name == Relation.IMPORTS, -counts[name], name))
        label = ", ".join([name for name in names if name != Relation.IMPORTS][:_RELATIONS_SHOWN] or names)
        found.append(_Arrow(*pair, label if style.show_relations else "", pair not in certain))
    return found


def _labels(snapshot: Snapshot, nodes: list[Node], style: Style) -> list[str]:
    ranks = pagerank(snapshot) if style.show_pagerank else {}
    repeated = {label for label, count in Counter(node.label for node in nodes).items() if count > 1}
    labels = []
    for node in nodes:
        label = (
            node.path
            if node.is_file
            else f"{node.label} ({node.path})"
            if node.label in repeated
            else node.label
        )
        rank = (
            max(ranks.get(each.id, 0.0) for each in members_of(snapshot, node))
            if style.show_pagerank
            else None
        )
        labels.append(clip(label[::-1], _LABEL_CHARS)[::-1] + ("" if rank is None else f" {rank:.2f}"))
    return labels


def _mermaid(labels: list[str], arrows: list[_Arrow], style: Style, has_center: bool) -> Iterator[str]:
    yield f"flowchart {style.direction}"
    for place, label in enumerate(labels):
        # Entities leave nothing to be read as syntax, Markdown or HTML.
        text = "".join(
            each
            if each.isalnum() or each in " ./-" or (each == "_" and "__" not in label and label[0] != "_")
            else f"#{ord(each)};"
            for each in label
        )
        yield f'  n{place}["{text}"]'
    for source, target, label, is_ambiguous in arrows:
        line = ("-.->" if is_ambiguous else "-->") + (f"|{label}|" if label else "")
        yield f"  n{source} {line} n{target}"
    if has_center:
        yield "  style n0 stroke-width:3px"


def _dot(labels: list[str], arrows: list[_Arrow], style: Style, has_center: bool) -> Iterator[str]:
    yield "digraph m1nd {"
    yield f"  rankdir={'TB' if style.direction == 'TD' else style.direction};"
    yield "  node [shape=box];"
    for place, label in enumerate(labels):
        text = (
            "".join(each if each.isprintable() else "?" for each in label)
            .replace("\\", "\\\\")
            .replace('"', '\\"')
            .replace("&", "&amp;")
        )
        yield f'  n{place} [label="{text}"{", penwidth=3" if has_center and not place else ""}];'
    for arrow in arrows:
        details = [f'label="{arrow.label}"'] * bool(arrow.label) + ["style=dashed"] * arrow.is_ambiguous
        yield f"  n{arrow.source} -> n{arrow.target} [{', '.join(details)}];"
    yield "}"
