"""A node as it was at one moment, and finding it again."""

from dataclasses import dataclass
from typing import NamedTuple

from m1nd_runtime.index.snapshot import Node

UNCHANGED, MOVED, CHANGED, MISSING = "unchanged", "moved", "changed", "missing"
UNCHECKED = "unchecked"
"""The mark named nothing when it was saved, or lies outside the bound folder."""


class Mark(NamedTuple):
    node_id: str
    anchor: str
    """Memory's anchor for the node, as JSON."""


@dataclass(frozen=True)
class NodeLocation:
    status: str
    node: Node | None = None
    reason: str | None = None
    diff: str | None = None

    @property
    def is_stale(self) -> bool:
        return self.status in (CHANGED, MISSING)


def current_id(mark: Mark, location: NodeLocation) -> str:
    return location.node.node_id if location.node else mark.node_id


@dataclass(frozen=True)
class TrackedNode:
    """A marked node, as replies show it."""

    node_id: str
    status: str
    line: int | None = None
    was: str | None = None
    reason: str | None = None
    diff: str | None = None


def tracked_node(mark: Mark, location: NodeLocation, *, with_diff: bool = True) -> TrackedNode:
    now = current_id(mark, location)
    return TrackedNode(
        now,
        location.status,
        location.node.line_start if location.node else None,
        mark.node_id if now != mark.node_id else None,
        location.reason,
        location.diff if with_diff else None,
    )
