"""What `m1nd hosts` reports. Most names are those of m1nd 1.2, whose scripts read them."""

from dataclasses import dataclass, field
from pathlib import Path

from m1nd_cli.handshake import Probe
from m1nd_runtime.wire import KEEP_NULL


@dataclass(frozen=True)
class HostRuntimeFacts:
    package_version: str
    binary: Path
    version: str | None = field(metadata=KEEP_NULL)
    current: bool
    default_install_path: Path
    path_binary: Path | None = field(metadata=KEEP_NULL)
    path_version: str | None = field(metadata=KEEP_NULL)
    path_runtime_current: bool


@dataclass(frozen=True)
class WorkspaceFacts:
    project_dir: Path
    m1nd_workspace_root: str | None = field(metadata=KEEP_NULL)
    matches_project: bool
    status: str
    recommendation: str


@dataclass(frozen=True)
class PackFacts:
    install_kind: str
    target_root: Path | None = field(metadata=KEEP_NULL)
    rule_file: Path | None = field(metadata=KEEP_NULL)
    required: list[Path]
    missing: list[Path]
    differing: list[Path]
    installed: bool


@dataclass(frozen=True)
class BinaryFacts:
    path: str
    exists: bool
    version: str | None
    current: bool
    matches_selected: bool


@dataclass(frozen=True)
class ConfigCandidate:
    file: Path
    scope: str
    exists: bool
    mentions_m1nd: bool
    mentions_workspace_root: bool
    mentions_project_dir: bool
    runtime_bindings: list[BinaryFacts]


@dataclass(frozen=True)
class ConfigFacts:
    status: str
    file: Path | None
    candidates: list[ConfigCandidate]
    expected_command: Path
    snippet_command: str
    note: str
    workspace_configured: bool | None = None
    runtime_bindings: list[BinaryFacts] | None = None
    runtime_binding_status: str | None = None
    selected_runtime_configured: bool | None = None
    selected_runtime_configured_current: bool | None = None
    current_runtime_configured: bool | None = None


@dataclass(frozen=True)
class PathShadow:
    status: str
    blocking: bool
    path_binary: Path | None
    path_version: str | None
    selected_runtime_configured_current: bool
    message: str


@dataclass(frozen=True)
class HostStatus:
    host: str
    state: str
    detail: str
    readiness: str
    """`ready`, `attention`, or `unused` for one of `all` that nobody set up here."""
    missing_parts: list[str]
    found: bool
    trust: str | None
    probe: Probe | None
    hooks: list[str] | None
    agent_pack: PackFacts
    config: ConfigFacts
    workspace: WorkspaceFacts
    path_shadow: PathShadow
    warnings: list[str]
    next_actions: list[str]
    host_rebind_proven: bool = False


@dataclass(frozen=True)
class ReadinessSummary:
    host_count: int
    ready_count: int
    attention_count: int
    overall_readiness: str
    host_rebind_proven: bool = False


@dataclass(frozen=True)
class ReportHeader:
    schema: str
    package_name: str
    package_version: str
    project_dir: Path
    host_selection: str


@dataclass(frozen=True)
class HostAction:
    id: str
    kind: str
    host: str | None = None
    description: str | None = None
    ok: bool | None = None
    changed: bool | None = None
    file: Path | None = None
    installed: list[Path] | None = None
    snippet: str | None = None


@dataclass(frozen=True)
class HostFileChange:
    file: Path
    action: str
    diff: str | None
    backup: Path | None
