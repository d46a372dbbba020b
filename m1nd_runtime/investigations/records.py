"""What is stored. The fields are the file's format, so a new one needs a default and none may go."""

from dataclasses import dataclass

from m1nd_runtime.investigations.marks import Mark


@dataclass(frozen=True)
class Lens:
    """A filter for routes. An empty field lets everything through."""

    relations: tuple[str, ...] = ()
    node_types: tuple[str, ...] = ()
    direction: str = "both"
    scope: str | None = None


@dataclass(frozen=True)
class Perspective:
    id: str
    agent_id: str
    query: str
    lens: Lens
    path: tuple[Mark, ...] = ()
    """The path leads from the first step to the focus. It is empty while the walk stands at its query."""
    visited: tuple[Mark, ...] = ()
    """This includes the nodes that the walk went back from."""
    name: str | None = None
    branched_from: str | None = None


@dataclass(frozen=True)
class TrailClaim:
    statement: str
    confidence: float
    agent_id: str
    supporting: tuple[Mark, ...] = ()
    contradicting: tuple[Mark, ...] = ()
    from_hypotheses: tuple[str, ...] = ()


@dataclass(frozen=True)
class Visit:
    mark: Mark
    annotation: str | None = None
    relevance: float = 0.5


@dataclass(frozen=True)
class ConflictSide:
    trail_id: str
    agent_id: str
    statement: str
    confidence: float


@dataclass(frozen=True)
class TrailConflict:
    reason: str
    sides: tuple[ConflictSide, ...]


@dataclass(frozen=True)
class Trail:
    id: str
    agent_id: str
    label: str
    saved_at_ms: int
    summary: str | None = None
    hypotheses: tuple[TrailClaim, ...] = ()
    conclusions: tuple[TrailClaim, ...] = ()
    open_questions: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    visits: tuple[Visit, ...] = ()
    conflicts: tuple[TrailConflict, ...] = ()
    merged_from: tuple[str, ...] = ()
    state: str = "saved"

    @property
    def marks(self) -> list[Mark]:
        claims = (*self.hypotheses, *self.conclusions)
        cited = (mark for claim in claims for mark in (*claim.supporting, *claim.contradicting))
        return list(dict.fromkeys([*(visit.mark for visit in self.visits), *cited]))


@dataclass(frozen=True)
class LockedNode:
    """A node of a lock's baseline."""

    mark: Mark
    own_digest: str
    """The digest of its lines, without those of the region's nodes inside it."""
    is_root: bool = False


@dataclass(frozen=True)
class Lock:
    id: str
    agent_id: str
    worktree: str
    scope: str
    radius: int
    query: str | None = None
    nodes: tuple[LockedNode, ...] = ()
    edges: tuple[tuple[str, ...], ...] = ()
    """Each edge is a source, a relation and a target."""
    baseline_at_ms: int = 0
    strategy: str = "manual"
