"""A memory as it appears beside an answer about code. Light, since every such answer imports it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SurfacedMemory:
    id: str
    """What `forget` takes."""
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
    """Where it was made, if this checkout does not contain that commit."""
