"""What `m1nd update` and `m1nd restart` report. Most names are those of m1nd 1.2, whose scripts read them."""

from dataclasses import dataclass, field
from pathlib import Path

from m1nd_runtime.wire import KEEP_NULL


@dataclass(frozen=True)
class UpdateAction:
    id: str
    kind: str
    description: str
    ok: bool | None = None
    target_binary: Path | None = None
    backup_binary: Path | None = None
    restored_version: str | None = None


@dataclass(frozen=True)
class UpdateSource:
    """Where updates come from, which need not be an index."""

    ok: bool
    package: str
    kind: str
    source: str | None = field(metadata=KEEP_NULL)
    dist_tags: dict[str, str]
    version: str | None = field(metadata=KEEP_NULL)
    latest_version: str | None = field(metadata=KEEP_NULL)
    error: str | None = field(metadata=KEEP_NULL)


@dataclass(frozen=True)
class InstallFacts:
    platform: str
    arch: str
    installer: str
    binary: Path
    target_binary: Path
    default_install_path: Path
    path_binary: Path | None = field(metadata=KEEP_NULL)
    path_version: str | None = field(metadata=KEEP_NULL)
    path_matches_selected: bool


@dataclass(frozen=True)
class PackState:
    ok: bool
    missing: list[str]


@dataclass(frozen=True)
class ServerProcess:
    pid: int
    command: str
    mode: str
    version: str
    root: str
    state: str = "running"


@dataclass(frozen=True)
class StatusSummary:
    readiness: str
    install_current: bool
    package_runtime_match: bool
    path_runtime_match: bool
    agent_pack_ok: bool
    planned_action_count: int
    blocked_action_count: int
    blocking_action_count: int
    active_runtime_process_count: int
    host_rebind_state: str
    host_rebind_proven: bool = False


@dataclass(frozen=True)
class UpdateVerification:
    repo: Path | None = field(metadata=KEEP_NULL)
    transport: str
    doctor: object
    smoke: object


@dataclass
class UpdateReport:
    schema: str
    ok: bool
    command: str
    package_name: str
    package_version: str
    runtime_version: str | None = field(metadata=KEEP_NULL)
    runtime_parsed_version: str | None = field(metadata=KEEP_NULL)
    latest_version: str | None = field(metadata=KEEP_NULL)
    target_version: str
    channel: str
    install_state: str
    registry: UpdateSource
    runtime: InstallFacts
    agent_pack: PackState
    planned_actions: list[UpdateAction] = field(default_factory=list)
    applied_actions: list[UpdateAction] = field(default_factory=list)
    blocked_actions: list[UpdateAction] = field(default_factory=list)
    requires_host_rebind: bool = False
    dry_run: bool = True
    next_actions: list[str] = field(default_factory=list)
    non_claims: tuple[str, ...] = ("A host that is open keeps its server until it restarts it.",)
    runtime_version_after: str | None = None
    doctor: object = None
    live_runtime_processes: list[ServerProcess] | None = None
    status_summary: StatusSummary | None = None
    verify: UpdateVerification | None = None

    @property
    def failed(self) -> bool:
        return not self.ok


@dataclass
class RestartActions:
    build_requested: bool
    install_requested: bool
    kill_requested: bool
    built: bool = False
    installed: bool = False
    stopped_processes: list[ServerProcess] = field(default_factory=list)


@dataclass
class RestartReport:
    schema: str
    ok: bool
    package_version: str
    source_dir: Path | None = field(metadata=KEEP_NULL)
    source_buildable: bool
    source_version: str | None
    target_binary: Path
    before_version: str | None = field(metadata=KEEP_NULL)
    after_version: str | None = field(metadata=KEEP_NULL)
    dry_run: bool
    actions: RestartActions
    visible_runtime_processes: list[ServerProcess]
    error: str | None = None
    next_actions: list[str] = field(default_factory=list)
    non_claims: tuple[str, ...] = ("Only the host can start its server again, and m1nd cannot see it do so.",)

    @property
    def failed(self) -> bool:
        return not self.ok
