"""The whole graph as text. The same files always give the same bytes, wherever and whenever indexed."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from m1nd_runtime.index.snapshot import Snapshot

Format = Literal["jsonl", "graphml", "dot"]

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_GRAPHML_KEYS = {
    "node": {"kind": "string", "name": "string", "path": "string", "line_start": "int", "line_end": "int"},
    "edge": {"relation": "string", "resolution": "string", "line": "int"},
}


class ExportedEdge(NamedTuple):
    source: str
    target: str
    relation: str
    resolution: str
    line: int


class ExportedNode(NamedTuple):
    node_id: str
    kind: str
    name: str
    path: str
    line_start: int
    line_end: int
    label: str


def export_graph(
    snapshot: Snapshot,
    form: Format,
    more_nodes: Iterable[ExportedNode] = (),
    more_links: Iterable[ExportedEdge] = (),
) -> list[str]:
    """The index's nodes and edges, with those that a feature derives."""
    nodes = {
        node.id: ExportedNode(
            node_id=node.node_id,
            kind=node.kind,
            name=node.name,
            path=node.path,
            line_start=node.line_start,
            line_end=node.line_end,
            label=node.label,
        )
        for node in snapshot.all_nodes()
    }
    links = [
        ExportedEdge(
            nodes[edge.source].node_id, nodes[edge.target].node_id, edge.relation, edge.resolution, edge.line
        )
        for edge in snapshot.all_edges()
    ]
    return list(_WRITERS[form](sorted([*nodes.values(), *more_nodes]), sorted([*links, *more_links])))


def _attributes(node: ExportedNode) -> dict[str, str | int]:
    return {name: getattr(node, name) for name in _GRAPHML_KEYS["node"]}


def _jsonl(nodes: list[ExportedNode], links: list[ExportedEdge]) -> Iterator[str]:
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    lines = [encode({"type": "node", "id": node.node_id, **_attributes(node)}) for node in nodes]
    lines += [encode({"type": "edge", **link._asdict()}) for link in links]
    # Some readers take these for line ends.
    return (line.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029") for line in sorted(lines))


def _graphml(nodes: list[ExportedNode], links: list[ExportedEdge]) -> Iterator[str]:
    from xml.sax.saxutils import escape, quoteattr

    def legal(value: str | int) -> str:
        return _NOT_IN_XML.sub(lambda match: f"\\u{ord(match[0]):04x}", str(value))

    def data(values: dict[str, str | int]) -> str:
        return "".join(f'<data key="{key}">{escape(legal(value))}</data>' for key, value in values.items())

    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    for owner, keys in _GRAPHML_KEYS.items():
        yield from (
            f'<key id="{key}" for="{owner}" attr.name="{key}" attr.type="{kind}"/>'
            for key, kind in keys.items()
        )
    yield '<graph id="m1nd" edgedefault="directed">'
    for node in nodes:
        yield f"<node id={quoteattr(legal(node.node_id))}>{data(_attributes(node))}</node>"
    for link in links:
        ends = f"source={quoteattr(legal(link.source))} target={quoteattr(legal(link.target))}"
        yield f"<edge {ends}>{data({key: getattr(link, key) for key in _GRAPHML_KEYS['edge']})}</edge>"
    yield "</graph>"
    yield "</graphml>"


def _dot(nodes: list[ExportedNode], links: list[ExportedEdge]) -> Iterator[str]:
    def quoted(text: str) -> str:
        return json.dumps(text, ensure_ascii=False)

    yield "digraph m1nd {"
    for node in nodes:
        yield f"  {quoted(node.node_id)} [label={quoted(node.label)}, kind={quoted(node.kind)}];"
    for link in links:
        details = f"label={quoted(link.relation)}, resolution={link.resolution}, line={link.line}"
        yield f"  {quoted(link.source)} -> {quoted(link.target)} [{details}];"
    yield "}"


_WRITERS: dict[Format, Callable[[list[ExportedNode], list[ExportedEdge]], Iterator[str]]] = {
    "jsonl": _jsonl,
    "graphml": _graphml,
    "dot": _dot,
}
