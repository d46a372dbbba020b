"""Reaching definitions: which declarations or assignments of a local variable a read of it can see.

Each declaration or assignment is a *version*, bound under a name of its own. Blocks then need no scopes.
"""

from bisect import bisect_right, insort
from collections.abc import Container, Hashable
from operator import itemgetter

from tree_sitter import Node

from m1nd_runtime.languages.facts import UNKNOWN

_MAX_SCANNED = 1000
"""This keeps a function with thousands of assignments to one name from taking quadratic time."""
_START = itemgetter(0)


class Versions(dict[Hashable, list[tuple[int, int, int, str]]]):
    """Each variable's versions, in the order of the bytes at which they start."""

    def add(
        self, variable: Hashable, version: str, start: int, until: int, sure_until: int | None = None
    ) -> None:
        """Past `sure_until`, the end of its branch, the version no longer hides the earlier ones."""
        row = (start, until if sure_until is None else sure_until, until, version)
        rows = self.setdefault(variable, [])
        if rows and start < rows[-1][0]:
            insort(rows, row, key=_START)
        else:
            rows.append(row)

    def reaching(self, variable: Hashable, position: int) -> list[str]:
        """The versions that the variable may have at a byte, the latest first."""
        rows, found = self[variable], []
        # Source is read in order, so nearly every read is of the last version.
        start, sure_until, _, version = rows[-1]
        if start <= position < sure_until:
            return [version]
        at = bisect_right(rows, position, key=_START)
        floor = at - _MAX_SCANNED
        while at:
            if at == floor:
                return [UNKNOWN]
            at -= 1
            _, sure_until, until, version = rows[at]
            if position < until:
                found.append(version)
                if position < sure_until:
                    break
        return found


def branch_end(node: Node, blocks: Container[str], forks: Container[str]) -> int:
    """The byte up to which the code after `node` runs only if `node` has run.

    `forks` are the node types, such as `a && b`, of which only the first child always runs.
    """
    while (parent := node.parent) is not None:
        if parent.type in forks and parent.named_child(0) != node:
            break
        node = parent
        if node.type in blocks:
            break
    return node.end_byte
