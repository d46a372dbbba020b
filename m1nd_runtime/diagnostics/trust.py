"""Whether a runtime's answers can be relied on right now."""

import os
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from m1nd_runtime.runtime.call import Call
from m1nd_runtime.survey.coverage import gaps
from m1nd_runtime.workspace.binding import BindingKind, Workspace, binding_kind, real_path

_RELIABILITY = {
    BindingKind.FILE_LEVEL: ("document_context_only", "partial_scope_orientation"),
    BindingKind.NESTED: ("partial_subtree_truth", "partial_scope_orientation"),
    BindingKind.WRONG: ("wrong_workspace", "isolated_probe_after_wrong_workspace_binding"),
}


class TrustMode(StrEnum):
    FULL = "full_trust"
    NEEDS_INGEST = "needs_ingest"
    ORIENTATION_ONLY = "orientation_only"
    WRONG_WORKSPACE = "wrong_workspace_binding"
    DEGRADED_HOST = "degraded_host_tool_surface"
    STALE_SUSPECTED = "stale_binding_suspected"

    @property
    def status(self) -> str:
        is_blocked = self in (TrustMode.NEEDS_INGEST, TrustMode.WRONG_WORKSPACE)
        return "ok" if self is TrustMode.FULL else "blocked" if is_blocked else "warn"


@dataclass(frozen=True)
class GraphState:
    node_count: int
    edge_count: int
    file_count: int
    finalized: bool
    graph_generation: int
    workspace_root: Path
    workspace_root_source: str | None = None
    runtime_root: Path | None = None
    ingest_root_count: int | None = None
    graph_path_exists: bool | None = None


@dataclass(frozen=True)
class Trust:
    trust_mode: TrustMode
    needed_ingest: bool
    """There was no index when the question was asked."""
    graph_state: GraphState | None = None
    gaps: list[str] | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Mismatch:
    """The caller asks about more, or other, code than is bound."""

    binding_kind: BindingKind
    partial_scope: bool
    scope_reliability: str
    recommended_usage_mode: str
    requested_scope: Path
    requested_workspace_hint: Path
    active_workspace_root: Path
    message: str
    suggested_fix: str
    is_same_repository: bool
    code: str = TrustMode.WRONG_WORKSPACE
    schema: str = "m1nd-workspace-binding-mismatch-v0"


def check_trust(call: Call, *, may_build: bool) -> Trust:
    """An index that exists is always brought up to date. `may_build` allows the wait for a first one."""
    if refusal := call.workspace.refusal:
        return Trust(TrustMode.NEEDS_INGEST, True, reason=str(refusal))
    is_new = not call.runtime.index.exists()
    if mismatch := find_mismatch(call, None):
        return Trust(TrustMode.WRONG_WORKSPACE, is_new, reason=mismatch.message)
    if progress := call.caller.indexing:
        reason = f"The index is being built: {progress.phase.lower()}, {progress.done} of {progress.total}."
        return Trust(TrustMode.NEEDS_INGEST, True, reason=reason)
    if is_new and not may_build:
        return Trust(TrustMode.NEEDS_INGEST, True, reason="This workspace has not been indexed yet.")
    snapshot = call.snapshot
    counts = (snapshot.node_count, snapshot.edge_count, len(snapshot.files))
    state = GraphState(*counts, True, snapshot.generation, snapshot.workspace.root)
    found = gaps(snapshot)
    if name := snapshot.workspace.only_file:
        found = [f"m1nd is bound to the one file {name}, and has seen nothing else."]
    elif not snapshot.files:
        found.append("The workspace holds no file that can be indexed.")
    return Trust(TrustMode.FULL, is_new, state, [*call.caller.passed_over, *found])


def long_graph_state(call: Call, state: GraphState | None) -> GraphState:
    """Add where the index is kept. Without a `state`, this describes a graph that is not built yet."""
    workspace = call.workspace
    index = None if workspace.refusal else call.runtime.index
    return replace(
        state or GraphState(0, 0, 0, False, 0, workspace.root),
        workspace_root_source=call.caller.root_source,
        runtime_root=index.folder if index else None,
        ingest_root_count=1 if index else 0,
        graph_path_exists=bool(index and index.exists()),
    )


def own_binding_kind(workspace: Workspace) -> BindingKind:
    """How much of its own repository the workspace covers."""
    if workspace.refusal:
        return BindingKind.AMBIGUOUS
    return binding_kind(workspace.bound_path, repository_of(workspace))


def repository_of(workspace: Workspace) -> Path:
    return workspace.checkout.top if workspace.checkout else workspace.root


def find_mismatch(call: Call, scope: str | None) -> Mismatch | None:
    workspace = call.workspace
    asked = call.caller.elsewhere
    if asked is None and scope and "\0" not in scope:
        asked = real_path(workspace.root / os.path.expanduser(scope))
    if asked is None or workspace.refusal:
        return None
    if asked.is_relative_to(workspace.bound_path) and not call.caller.elsewhere:
        return None
    other = Workspace(next(each for each in (asked, *asked.parents) if os.path.isdir(each)))
    kind = binding_kind(workspace.bound_path, repository_of(other))
    if kind is BindingKind.FULL_REPO or other.refusal:
        kind = BindingKind.WRONG
    own = workspace.checkout
    is_same = bool(own and other.checkout and own.common_dir == other.checkout.common_dir)
    is_same |= bool(workspace.only_file) and other.root == workspace.root
    hint = asked if other.refusal else repository_of(other)
    return Mismatch(
        kind,
        kind is not BindingKind.WRONG,
        *_RELIABILITY[kind],
        requested_scope=asked,
        requested_workspace_hint=hint,
        active_workspace_root=workspace.bound_path,
        message=f"m1nd is bound to {workspace.bound_path}, which does not cover {asked}.",
        suggested_fix=f"Pass root={hint} with each call."
        if is_same
        else f"Start a server with M1ND_WORKSPACE_ROOT={hint}, or use `m1nd agent --repo`.",
        is_same_repository=is_same,
    )
