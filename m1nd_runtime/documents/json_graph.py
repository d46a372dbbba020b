"""A graph that a JSON file describes: `{"nodes": [{"id", "label"}], "edges": [{"source", "target"}]}`.

Its nodes are the file's sections. An edge leads to another of them, or names code.
"""

import json
import re
from dataclasses import dataclass

from m1nd_runtime.documents.outline import Outline, Reference, ReferenceStyle, Section
from m1nd_runtime.wire import clip

_MEMBER = re.compile(r'"(id|target)"\s*:\s*("(?:[^"\\]++|\\.)*+")')
_NODE_ID = re.compile(r"file::(?P<path>.+?)(?:::[a-z]+::(?P<name>.+))?")


@dataclass(frozen=True)
class JsonGraph:
    sections: tuple[Section, ...]
    edges: list[tuple[str, str, str, int]]
    """Each edge between the graph's own nodes is a source, a target, a relation and a line."""


def read_json_graph(text: str) -> JsonGraph:
    """Raises ValueError, with the fault, for any other JSON."""
    nodes, edges = _checked(text)
    lines = _lines(text)
    named: dict[str, Outline] = {name: Outline() for name in nodes}
    own = []
    for source, target, relation in edges:
        line = (lines.get(("target", target)) or [1]).pop()
        if target in nodes:
            own.append((source, target, relation, line))
        else:
            _name_code(named[source], target, line)
    sections = []
    for name, label in nodes.items():
        line = lines.get(("id", name), [1])[-1]
        sections.append(Section(name, clip(label, 120), 1, line, line, tuple(named[name].references)))
    return JsonGraph(tuple(sections), own)


def _name_code(outline: Outline, target: str, line: int) -> None:
    found = _NODE_ID.fullmatch(target)
    if found and found["name"]:
        module = found["path"].rpartition(".")[0].removesuffix("/__init__").removesuffix("/index")
        outline.references.append(
            Reference(f"{module.replace('/', '.')}.{found['name']}", line, ReferenceStyle.ROLE, True)
        )
    elif found or "/" in target:
        outline.add_link(f"/{target.removeprefix('file::')}", line)
    else:
        outline.add_span(target, line, ReferenceStyle.ROLE)


def _checked(text: str) -> tuple[dict[str, str], list[tuple[str, str, str]]]:
    try:
        whole = json.loads(text)
        json.dumps(whole, ensure_ascii=False).encode()
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not (isinstance(whole, dict) and all(isinstance(whole.get(key), list) for key in ("nodes", "edges"))):
        raise ValueError("it needs the lists `nodes` and `edges`")
    nodes: dict[str, str] = {}
    for number, node in enumerate(whole["nodes"]):
        name = node.get("id") if isinstance(node, dict) else None
        if not isinstance(name, str) or not 0 < len(name) <= 200 or name in nodes:
            raise ValueError(f"nodes[{number}] needs an `id` of its own, of up to 200 characters")
        nodes[name] = " ".join(str(node.get("label") or name).split())
    edges = []
    for number, edge in enumerate(whole["edges"]):
        source, target = (edge.get(end) if isinstance(edge, dict) else None for end in ("source", "target"))
        if not (isinstance(source, str) and isinstance(target, str)):
            raise ValueError(f"edges[{number}] needs a `source` and a `target`")
        if source not in nodes:
            raise ValueError(
                f"edges[{number}] has the `source` {clip(source, 60)!r}, which is no node's `id`"
            )
        relation = edge.get("relation", "references")
        if not (isinstance(relation, str) and re.fullmatch(r"[A-Za-z][\w -]{0,59}", relation)):
            raise ValueError(f"edges[{number}] needs a few plain words as its `relation`")
        edges.append((source, target, relation))
    return nodes, edges


def _lines(text: str) -> dict[tuple[str, str], list[int]]:
    """The lines of each id and target, last first."""
    found: dict[tuple[str, str], list[int]] = {}
    line, position = 1, 0
    for member in _MEMBER.finditer(text):
        line, position = line + text.count("\n", position, member.start()), member.start()
        found.setdefault((member[1], json.loads(member[2], strict=False)), []).append(line)
    return {key: lines[::-1] for key, lines in found.items()}
