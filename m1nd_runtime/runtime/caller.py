"""Who makes a call, and through what."""

from dataclasses import dataclass, field
from pathlib import Path

from m1nd_runtime.index.report import IndexChanges, Progress


@dataclass(frozen=True)
class ServerFacts:
    transport: str
    tool_tier: str
    started_at: float
    queries_processed: int
    active_sessions: list[str]


@dataclass(frozen=True)
class Caller:
    root_source: str = "argument"
    """How the workspace was chosen."""
    passed_over: tuple[str, ...] = ()
    elsewhere: Path | None = None
    """The caller's own workspace, when that is another repository than the one served."""
    server: ServerFacts | None = None
    indexing: Progress | None = None
    """Set for a report that must not wait for an index that is being built."""
    shown: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each agent of this connection, the digest of each file as the agent last saw it."""
    built: IndexChanges | None = None
    """What a long update that this call waited for did to the index."""
