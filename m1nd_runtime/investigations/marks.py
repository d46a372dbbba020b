"""A node as it was at one moment, and finding it again."""

from dataclasses import dataclass
from typing import NamedTuple

from m1nd_runtime.index.snapshot import Node

UNCHANGED, MOVED, CHANGED, MISSING = "unchanged", "moved", "changed", "missing"
UNCHECKED = "unchecked"
"""It named nothing when it was saved, or lies outside the bound folder."""


class Mark(NamedTuple):
    node_id: str
    anchor: str
    """Memory's anchor for the node, as JSON."""


@dataclass(frozen=True)
class Whereabouts:
    status: str
    node: Node | None = None
    reason: str | None = None
    diff: str | None = None

    @property
    def is_stale(self) -> bool:
        return self.status in (CHANGED, MISSING)


def id_now(mark: Mark, place: Whereabouts) -> str:
    return place.node.node_id if place.node else mark.node_id


@dataclass(frozen=True)
class Sighting:
    """A marked node, as replies show it."""

    node_id: str
    status: str
    line: int | None = None
    was: str | None = None
    reason: str | None = None
    diff: str | None = None


def sighting(mark: Mark, place: Whereabouts, *, with_diff: bool = True) -> Sighting:
    now = id_now(mark, place)
    return Sighting(
        now,
        place.status,
        place.node.line_start if place.node else None,
        mark.node_id if now != mark.node_id else None,
        place.reason,
        place.diff if with_diff else None,
    )
