"""Which definitions a newcomer should know.

PageRank alone names the helpers: everything leans on `gettext` and `cached_property`. What a project is
about is both widely used and substantial, so the two are multiplied.
"""

import math
import re
from collections import defaultdict
from dataclasses import dataclass

from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.languages.facts import SymbolKind

_SUPPORT = re.compile(
    r"(?:^|[/_.-])(?:utils?|utilities|helpers?|compat|constants|exceptions|errors|types|typing|test|testing"
    r"|scripts|tools|migrations|templates?-\w+|static|assets|bin|d)(?:[/_.-]|$)|^setup\.py$|\.config\.\w+$",
    re.I,
)
_SUPPORT_WEIGHT = 0.2
_KIND_WEIGHTS = {
    SymbolKind.CLASS: 1.0,
    SymbolKind.STRUCT: 1.0,
    SymbolKind.TRAIT: 0.6,
    SymbolKind.FUNCTION: 0.8,
    SymbolKind.INTERFACE: 0.4,
    SymbolKind.MODULE: 0.4,
}
_OTHER_KINDS = 0.2
_TEST_USER = 0.3
_LONGEST_COUNTED = 1_500


@dataclass(frozen=True)
class CentralSymbol:
    node: Node
    weight: float
    used_by_files: int


def is_support(path: str) -> bool:
    return _SUPPORT.search(path) is not None


def central_symbols(snapshot: Snapshot) -> list[CentralSymbol]:
    """The source's top-level definitions, most central first. A use of a member is a use of its owner."""
    sources = [file.id for file in snapshot.files.values() if file.role == Role.SOURCE]
    nodes = [node for node in snapshot.nodes_in(*sources) if not node.is_file]
    tops = {(node.file_id, node.qualified): node for node in nodes if "." not in node.qualified}
    owners = {node.id: tops.get((node.file_id, node.qualified.partition(".")[0])) for node in nodes}
    users: dict[Node, set[int]] = defaultdict(set)
    ends = {top: top.line_end - top.line_start + 1 for top in tops.values()}
    for node in nodes:
        # `app.use = function` lies outside the lines of `app`, yet is a part of it.
        if (owner := owners[node.id]) and node.line_start > owner.line_end and node.qualified.count(".") == 1:
            ends[owner] += node.line_end - node.line_start + 1
    for node_id, file_id in snapshot.users():
        if owner := owners.get(node_id):
            users[owner].add(file_id)
    found = []
    for node, lines in ends.items():
        in_source = sum(snapshot.files[file_id].role == Role.SOURCE for file_id in users[node])
        reach = 0.5 + in_source + _TEST_USER * (len(users[node]) - in_source)
        is_object = lines > node.line_end - node.line_start + 1
        weight = (reach * min(lines, _LONGEST_COUNTED)) ** 0.5 * math.log(2 + lines)
        weight *= 1.0 if is_object else _KIND_WEIGHTS.get(SymbolKind(node.kind), _OTHER_KINDS)
        if is_support(node.path) or node.name.startswith("_") or node.name.endswith(("Error", "Exception")):
            weight *= _SUPPORT_WEIGHT
        found.append(CentralSymbol(node, weight, len(users[node])))
    return sorted(found, key=lambda each: -each.weight)
