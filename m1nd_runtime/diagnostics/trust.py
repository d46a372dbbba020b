"""Whether a runtime's answers can be relied on right now."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import TypeVar

from m1nd_runtime.index.snapshot import Snapshot
from m1nd_runtime.runtime.runtime import Runtime
from m1nd_runtime.survey.coverage import gaps
from m1nd_runtime.workspace.binding import BindingKind, Workspace, binding_kind, real_path

T = TypeVar("T")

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


def check_trust(runtime: Runtime, *, may_build: bool) -> Trust:
    """An index that exists is always brought up to date. `may_build` allows the wait for a first one."""
    return with_trust(runtime, lambda trust: trust, may_build=may_build)


def with_trust(runtime: Runtime, steps: Callable[[Trust], T], *, may_build: bool) -> T:
    """Run `steps` on the same view of the files that the verdict is about."""
    if refusal := runtime.workspace.refusal:
        return steps(Trust(TrustMode.NEEDS_INGEST, True, reason=str(refusal)))
    is_new = not runtime.index.exists()
    if mismatch := find_mismatch(runtime, None):
        return steps(Trust(TrustMode.WRONG_WORKSPACE, is_new, reason=mismatch.message))
    if progress := runtime.caller.indexing:
        reason = f"The index is being built: {progress.phase.lower()}, {progress.done} of {progress.total}."
        return steps(Trust(TrustMode.NEEDS_INGEST, True, reason=reason))
    if is_new and not may_build:
        return steps(Trust(TrustMode.NEEDS_INGEST, True, reason="This workspace has not been indexed yet."))

    def judge(snapshot: Snapshot) -> Trust:
        counts = (snapshot.node_count, snapshot.edge_count, len(snapshot.files))
        state = GraphState(*counts, True, snapshot.generation, snapshot.workspace.root)
        found = gaps(snapshot)
        if name := snapshot.workspace.only_file:
            found = [f"m1nd is bound to the one file {name}, and has seen nothing else."]
        elif not snapshot.files:
            found.append("The workspace holds no file that can be indexed.")
        return Trust(TrustMode.FULL, is_new, state, [*runtime.caller.passed_over, *found])

    return runtime.read(lambda snapshot: steps(judge(snapshot)))


def long_graph_state(runtime: Runtime, state: GraphState | None) -> GraphState:
    """With where things are kept. Without a `state`, it describes a graph that is not there to ask."""
    workspace = runtime.workspace
    index = None if workspace.refusal else runtime.index
    return replace(
        state or GraphState(0, 0, 0, False, 0, workspace.root),
        workspace_root_source=runtime.caller.root_source,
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


def find_mismatch(runtime: Runtime, scope: str | None) -> Mismatch | None:
    workspace = runtime.workspace
    asked = runtime.caller.elsewhere
    if asked is None and scope and "\0" not in scope:
        asked = real_path(workspace.root / os.path.expanduser(scope))
    if asked is None or workspace.refusal:
        return None
    if asked.is_relative_to(workspace.bound_path) and not runtime.caller.elsewhere:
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
