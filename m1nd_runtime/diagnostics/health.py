"""`health` and `doctor`: the state of this process, and the probable causes of a bad reply."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from m1nd_runtime.diagnostics.playbook import playbook
from m1nd_runtime.diagnostics.selftest import (
    TRUST_TOOLS,
    Assessment,
    ContextGuard,
    Fingerprint,
    HostTools,
    ReportedFailure,
    ToolSurface,
    assess,
)
from m1nd_runtime.diagnostics.trust import GraphState, TrustMode
from m1nd_runtime.index.report import Progress
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.wire import KEEP_NULL, clip
from m1nd_runtime.workspace import git
from m1nd_runtime.workspace.binding import BindingKind
from m1nd_runtime.workspace.worktrees import describe_worktree

_CAUSES_BY_ERROR_TEXT = {
    "transport closed": "The host lost an earlier server process. This one is alive, so call again.",
    "outside the bound workspace": "The call named a path in another repository or worktree.",
    "not a worktree": "The call's `root` belongs to another repository.",
    "read-only": "The server was started with --read-only or M1ND_READ_ONLY.",
    "indexing": "The first index was still being built. `ingest` waits for it.",
    "timeout": "A first index can outlast a host's timeout. It goes on, and `ingest` waits for it.",
    "timed out": "A first index can outlast a host's timeout. It goes on, and `ingest` waits for it.",
}


@dataclass(frozen=True)
class IndexFreshness:
    method: str
    """`inotify`, or `sweep` where every call looks at every file."""
    reason: str | None = None
    sweeps: int | None = None


@dataclass(frozen=True)
class SurfaceContract:
    full_registry_tool_count: int
    advertised_tool_count: int
    tool_tier: str
    required_agent_trust_tools: tuple[str, ...]
    required_host_visible_tools: list[str]
    minimum_safe_tool_count: int
    degraded_if_missing_any: list[str]
    recovery_tool: str = "recovery_playbook"
    diagnostic_tool: str = "doctor"
    schema: str = "m1nd-tool-surface-contract-v0"


@dataclass(frozen=True)
class Health:
    status: str
    """`ok` whenever the process answers; `trust_mode` says whether its graph can be used."""
    trust_mode: TrustMode
    indexing: dict[str, object] | None
    node_count: int
    edge_count: int
    freshness: IndexFreshness | None
    read_only: bool
    queries_processed: int
    uptime_seconds: float
    memory_usage_bytes: int | None = field(metadata=KEEP_NULL)
    active_sessions: list[str]
    git: dict[str, str | None] | None = field(metadata=KEEP_NULL)
    binding_fingerprint: Fingerprint
    host_binding_alignment: ContextGuard
    tool_surface_contract: SurfaceContract


@dataclass(frozen=True)
class Diagnostics:
    graph_has_nodes: bool
    graph_finalized: bool
    has_ingest_roots: bool
    workspace_root_known: bool
    agent_session_known: bool
    stale_binding_suspected: bool
    degraded_host_tool_surface: bool
    wrong_workspace_binding: bool


@dataclass(frozen=True)
class ReplyDiagnosis:
    status: str
    trust_mode: TrustMode
    probable_causes: list[str]
    next_actions: list[str]
    warnings: list[str]
    diagnostics: Diagnostics
    observed: ReportedFailure
    tool_surface: ToolSurface
    context_guard: ContextGuard
    graph_state: GraphState
    runtime_state: dict[str, object]
    session_state: dict[str, object]
    transport_clues: dict[str, object]
    agent_id: str | None = field(metadata=KEEP_NULL)
    non_claims: tuple[str, ...] = ("The host's own configuration was not read; `m1nd doctor` does that.",)
    schema: str = "m1nd-doctor-v0"


def health(call: Call, host: HostTools, tier: str, tool_count: int, *, may_build: bool) -> Health:
    found = assess(call, host, ReportedFailure(), None, may_build=may_build)
    server, workspace, required = call.caller.server, call.workspace, found.surface.required_tools
    return Health(
        status="ok",
        trust_mode=found.mode,
        indexing=Progress._asdict(call.caller.indexing) if call.caller.indexing else None,
        node_count=found.graph_state.node_count,
        edge_count=found.graph_state.edge_count,
        freshness=_freshness(call),
        read_only=call.runtime.read_only,
        queries_processed=server.queries_processed if server else 1,
        uptime_seconds=time.time() - server.started_at if server else 0.0,
        memory_usage_bytes=_resident_bytes(),
        active_sessions=server.active_sessions if server else [],
        git={"branch": describe_worktree(workspace).branch, "head": git.head_commit(workspace.root)}
        if workspace.checkout
        else None,
        binding_fingerprint=found.fingerprint,
        host_binding_alignment=found.guard,
        tool_surface_contract=SurfaceContract(
            full_registry_tool_count=tool_count,
            advertised_tool_count=len(host.listed),
            tool_tier=tier,
            required_agent_trust_tools=TRUST_TOOLS,
            required_host_visible_tools=required,
            minimum_safe_tool_count=len(required),
            degraded_if_missing_any=required,
        ),
    )


def diagnose(
    call: Call, host: HostTools, incident: ReportedFailure, scope: str | None, agent_id: str | None
) -> ReplyDiagnosis:
    found = assess(call, host, incident, scope)
    server, state, seen = call.caller.server, found.graph_state, found.incident
    warnings = _warnings(call, found)
    sessions = server.active_sessions if server else []
    return ReplyDiagnosis(
        status="warn" if warnings and found.mode is TrustMode.FULL else found.mode.status,
        trust_mode=found.mode,
        probable_causes=_probable_causes(found),
        next_actions=[step.action for step in playbook(found).steps if step.tool != "doctor"],
        warnings=warnings,
        diagnostics=Diagnostics(
            graph_has_nodes=found.is_populated,
            graph_finalized=state.finalized,
            has_ingest_roots=not found.is_unbound,
            workspace_root_known=not found.is_unbound,
            agent_session_known=agent_id in sessions,
            stale_binding_suspected=found.mode is TrustMode.STALE_SUSPECTED,
            degraded_host_tool_surface=found.surface.degraded_host_tool_surface,
            wrong_workspace_binding=found.guard.wrong_workspace_binding,
        ),
        observed=ReportedFailure(
            seen.tool, seen.proof_state, seen.candidates, seen.error_text and clip(seen.error_text, 300)
        ),
        tool_surface=found.surface,
        context_guard=found.guard,
        graph_state=state,
        runtime_state={
            "version": found.fingerprint.binary_version,
            "read_only": call.runtime.read_only,
            "freshness": _freshness(call),
        },
        session_state={"active_sessions": sessions},
        transport_clues={"transport": server.transport if server else "cli", "process_id": os.getpid()},
        agent_id=agent_id,
    )


def _probable_causes(found: Assessment) -> list[str]:
    seen, mismatch = found.incident, found.guard.workspace_binding_mismatch
    causes = [
        cause for phrase, cause in _CAUSES_BY_ERROR_TEXT.items() if phrase in (seen.error_text or "").lower()
    ]
    if found.surface.degraded_host_tool_surface:
        causes.append("The host filters or caps its tools, or shows a list from an earlier server.")
    if mismatch:
        causes.append(mismatch.message)
    elif found.trust.reason:
        causes.append(found.trust.reason)
    elif found.mode is TrustMode.STALE_SUSPECTED:
        causes.append(
            f"The graph of {found.graph_state.workspace_root} is current, so the blocked call named"
            " something that is not in it, or went to another server."
        )
    elif seen.candidates == 0:
        causes.append("The index is current, so the topic is absent, or is in a file that was set aside.")
    return list(dict.fromkeys(causes))


def _warnings(call: Call, found: Assessment) -> list[str]:
    warnings = [*call.caller.passed_over, *filter(None, [found.fingerprint.binary_drift])]
    if found.guard.binding_kind in (BindingKind.NESTED, BindingKind.FILE_LEVEL):
        warnings.append(f"Only {call.workspace.bound_path} is indexed, not the whole repository.")
    if problem := call.workspace.git_problem:
        warnings.append(f"git did not answer: {clip(problem, 200)}")
    freshness = _freshness(call)
    if freshness and freshness.reason and "limit" in freshness.reason:
        warnings.append(f"Calls are slower, because {freshness.reason}. Answers are still current.")
    return warnings


def _freshness(call: Call) -> IndexFreshness | None:
    if call.workspace.refusal:
        return None
    if not (cache := call.runtime.index.snapshot_cache):
        return IndexFreshness("sweep")
    watcher = cache.watcher
    return IndexFreshness("sweep" if watcher.problem else "inotify", watcher.problem, watcher.sweeps)


def _resident_bytes() -> int | None:
    with suppress(OSError):
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    return None
