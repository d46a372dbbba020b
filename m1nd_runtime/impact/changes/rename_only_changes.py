"""The changed symbols in which nothing changed but the spelling of what was renamed."""

import re
from collections import defaultdict
from collections.abc import Mapping

from m1nd_runtime.graph.users import usages_of
from m1nd_runtime.impact.changes.symbols import ChangeKind, SymbolChange
from m1nd_runtime.index.snapshot import Node, Snapshot

_WORD = re.compile(r"(\w+)")


def rename_only_changes(snapshot: Snapshot, nodes: Mapping[SymbolChange, Node]) -> set[SymbolChange]:
    """Each new spelling must be a resolved use, so a namesake that was renamed by mistake stands out."""
    renames = {
        node: (each.old.name, node.name)
        for each, node in nodes.items()
        if each.old and each.change is ChangeKind.RENAMED
    }
    by_id = {node.id: names for node, names in renames.items()}
    lines_using: dict[tuple[int, tuple[str, str]], set[int]] = defaultdict(set)
    for usage in usages_of(snapshot, list(renames)):
        lines_using[usage.edge.source, by_id[usage.used]].add(usage.edge.line)

    def follows(each: SymbolChange, node: Node) -> bool:
        respelt = _lines_respelt(each.old.own_text, each.latest.own_text) if each.old else {}
        return bool(respelt) and all(
            count <= len(lines_using[node.id, names]) for names, count in respelt.items()
        )

    return {
        each
        for each, node in nodes.items()
        if renames and each.change is ChangeKind.MODIFIED and follows(each, node)
    }


def _lines_respelt(old: str, new: str) -> dict[tuple[str, str], int]:
    """The number of lines in which each piece became another. Empty if the texts differ in shape."""
    old_lines, new_lines = old.split("\n"), new.split("\n")
    if len(old_lines) != len(new_lines):
        return {}
    counts: dict[tuple[str, str], int] = defaultdict(int)
    for before, after in zip(map(_WORD.split, old_lines), map(_WORD.split, new_lines), strict=True):
        if len(before) != len(after):
            return {}
        for pair in {pair for pair in zip(before, after, strict=True) if pair[0] != pair[1]}:
            counts[pair] += 1
    return counts
