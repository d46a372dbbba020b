"""What indexing tells its caller, while it runs and afterwards."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple


class Progress(NamedTuple):
    phase: str
    done: int
    total: int
    """The total is 0 when it is not known."""


OnProgress = Callable[[Progress], None]


@dataclass
class IndexChanges:
    """Counts of files, and the net growth of the graph."""

    added: int = 0
    modified: int = 0
    removed: int = 0
    parsed: int = 0
    """The files that were parsed again, and not taken from the cache."""
    resolved: int = 0
    nodes_gained: int = 0
    edges_gained: int = 0
