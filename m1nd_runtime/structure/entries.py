"""The functions that `taint_trace` starts from."""

from collections.abc import Sequence

from m1nd_runtime.graph.references import Ambiguous, find_one, members_of
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.languages.facts import SymbolKind


def find_entries(snapshot: Snapshot, references: Sequence[str]) -> list[Node] | Ambiguous:
    """A file or a class stands for all the functions in it."""
    entries: dict[Node, None] = {}
    for reference in references:
        node = find_one(snapshot, reference, "entry_nodes")
        if isinstance(node, Ambiguous):
            return node
        members = [] if node.kind == SymbolKind.FUNCTION else members_of(snapshot, node)
        entries |= dict.fromkeys([node, *(each for each in members if each.kind == SymbolKind.FUNCTION)])
    return list(entries)
