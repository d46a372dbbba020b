"""A memory as it appears beside an answer about code. Every such answer imports this, so it stays small."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SurfacedMemory:
    id: str
    """This is the id that `forget` takes."""
    kind: str
    claim: str
    source_agent: str
    age_ms: int
    stale: bool
    stale_reason: str | None = None
    anchored_to: str | None = None
    evidence_fresh: bool | None = None
    """Whether what it cites is unchanged, which does not make it true. None if it cites nothing."""
    confidence: float | None = None
    branch: str | None = None
    """The branch on which the memory was made, if this checkout does not contain that commit."""
