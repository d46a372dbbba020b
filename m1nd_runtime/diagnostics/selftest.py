"""The trust verdict of one connection: the binding, the graph, and what the caller says of its host."""

import os
import sys
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from m1nd_runtime.diagnostics.trust import (
    GraphState,
    Mismatch,
    Trust,
    TrustMode,
    check_trust,
    find_mismatch,
    long_graph_state,
    own_binding_kind,
)
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.version import __version__
from m1nd_runtime.wire import KEEP_NULL
from m1nd_runtime.workspace.build_version import build_commit, version_drift

TRUST_TOOLS = ("health", "trust_selftest", "recovery_playbook", "doctor", "ingest", "seek", "help")


@dataclass(frozen=True)
class HostTools:
    """The tools that this server lists, and those that the caller says its host shows."""

    listed: Collection[str] = ()
    observed_count: int | None = None
    available: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()


@dataclass(frozen=True)
class ReportedFailure:
    """A reply that made the caller doubt."""

    tool: str | None = None
    proof_state: str | None = None
    candidates: int | None = None
    error_text: str | None = None


@dataclass(frozen=True)
class ToolSurface:
    status: str
    tool_count: int
    required_tools: list[str]
    required_tools_present: list[str]
    missing_required_tools: list[str]
    degraded_host_tool_surface: bool


@dataclass(frozen=True)
class ContextGuard:
    wrong_workspace_binding: bool
    binding_kind: str
    workspace_binding_mismatch: Mismatch | None
    schema: str = "m1nd-context-guard-v0"


@dataclass(frozen=True)
class Fingerprint:
    process_id: int
    current_exe: str
    binary_version: str
    binary_git_sha: str | None = field(metadata=KEEP_NULL)
    binary_drift: str | None
    workspace_root: Path
    workspace_root_source: str
    runtime_root: Path | None = field(metadata=KEEP_NULL)
    graph_path: Path | None = field(metadata=KEEP_NULL)
    graph_path_exists: bool
    ingest_roots: list[Path]
    graph_generation: int
    node_count: int
    edge_count: int
    graph_finalized: bool
    schema: str = "m1nd-binding-fingerprint-v0"


@dataclass(frozen=True)
class Assessment:
    mode: TrustMode
    trust: Trust
    graph_state: GraphState
    fingerprint: Fingerprint
    guard: ContextGuard
    surface: ToolSurface
    incident: ReportedFailure
    can_ingest: bool
    is_unbound: bool

    @property
    def is_populated(self) -> bool:
        return self.graph_state.node_count > 0


def assess(
    call: Call,
    host: HostTools,
    incident: ReportedFailure,
    scope: str | None,
    *,
    may_build: bool = True,
) -> Assessment:
    mismatch = find_mismatch(call, scope)
    trust = check_trust(call, may_build=may_build and mismatch is None)
    state = long_graph_state(call, trust.graph_state)
    shown = _shown(host)
    tools = _tool_surface(host, shown)
    can_ingest = not host.listed or bool(shown & {"ingest", "run_tool"})
    if tools.degraded_host_tool_surface:
        mode = TrustMode.DEGRADED_HOST
    elif mismatch:
        mode = TrustMode.WRONG_WORKSPACE
    elif trust.graph_state is None:
        mode = TrustMode.NEEDS_INGEST if can_ingest else TrustMode.ORIENTATION_ONLY
    elif (incident.proof_state or "").lower() == "blocked" and state.node_count:
        mode = TrustMode.STALE_SUSPECTED
    else:
        mode = TrustMode.FULL
    kind = mismatch.binding_kind if mismatch else own_binding_kind(call.workspace)
    guard = ContextGuard(mismatch is not None, kind, mismatch)
    is_unbound = call.workspace.refusal is not None
    return Assessment(
        mode=mode,
        trust=trust,
        graph_state=state,
        fingerprint=fingerprint(call, state),
        guard=guard,
        surface=tools,
        incident=incident,
        can_ingest=can_ingest,
        is_unbound=is_unbound,
    )


def fingerprint(call: Call, state: GraphState) -> Fingerprint:
    is_bound = call.workspace.refusal is None
    return Fingerprint(
        process_id=os.getpid(),
        current_exe=os.path.abspath(sys.argv[0]),
        binary_version=__version__,
        binary_git_sha=build_commit(),
        binary_drift=version_drift(),
        workspace_root=state.workspace_root,
        workspace_root_source=call.caller.root_source,
        runtime_root=state.runtime_root,
        graph_path=call.runtime.index.file.path if is_bound else None,
        graph_path_exists=bool(state.graph_path_exists),
        ingest_roots=[call.workspace.bound_path] if is_bound else [],
        graph_generation=state.graph_generation,
        node_count=state.node_count,
        edge_count=state.edge_count,
        graph_finalized=state.finalized,
    )


def _shown(host: HostTools) -> set[str]:
    def ours(names: tuple[str, ...]) -> set[str]:
        """Hosts put the server's name in front, as in `mcp__m1nd__seek`."""
        return {name.rpartition("m1nd")[2].lstrip("_-./:") for name in names}

    return (ours(host.available) or set(host.listed)) - ours(host.missing)


def _tool_surface(host: HostTools, shown: set[str]) -> ToolSurface:
    # A tool that this server left out of its list is no fault of the host's.
    required = [name for name in TRUST_TOOLS if name in host.listed]
    missing = [name for name in required if name not in shown]
    count = len(shown) if host.observed_count is None else host.observed_count
    is_degraded = bool(missing) or count < len(required)
    present = [name for name in required if name in shown]
    return ToolSurface("degraded" if is_degraded else "ok", count, required, present, missing, is_degraded)
