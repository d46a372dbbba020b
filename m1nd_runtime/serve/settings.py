"""What a server was started with, and its stated limits."""

from dataclasses import dataclass
from pathlib import Path

from m1nd_runtime.tools.registry import Tier
from m1nd_runtime.workspace.discovery import WorkspaceChoice

MAX_MESSAGE_BYTES = 8 * 1024 * 1024
INDEX_WAIT_SECONDS = 45.0
"""This is below the 60 s after which several hosts give up on a call."""
IDLE_SECONDS = 300.0
REQUESTS_PER_MINUTE = 300


@dataclass(frozen=True)
class Settings:
    binding: WorkspaceChoice
    tier: Tier = Tier.ESSENTIAL
    runtime_dir: str | None = None
    registry_dir: str | None = None
    read_only: bool = False
    index_wait_seconds: float = INDEX_WAIT_SECONDS
    idle_seconds: float = IDLE_SECONDS
    api_key: str | None = None
    event_log: Path | None = None
    has_dashboard: bool = True
    requests_per_minute: int = REQUESTS_PER_MINUTE
