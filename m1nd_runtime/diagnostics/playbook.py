"""The steps from each trust verdict back to full trust. A step that names a tool runs as it is written."""

import shlex
from dataclasses import dataclass

from m1nd_runtime.diagnostics.selftest import Assessment, ContextGuard, Fingerprint, ToolSurface
from m1nd_runtime.diagnostics.trust import GraphState, Mismatch, TrustMode

NEXT_ACTIONS = {
    TrustMode.FULL: "proceed_with_m1nd_first",
    TrustMode.NEEDS_INGEST: "call_ingest",
    TrustMode.ORIENTATION_ONLY: "refresh_binding_for_ingest",
    TrustMode.WRONG_WORKSPACE: "select_or_bind_workspace",
    TrustMode.DEGRADED_HOST: "refresh_host_binding",
    TrustMode.STALE_SUSPECTED: "call_doctor",
}
PROJECT_PLACEHOLDER = "<the project's absolute path>"


@dataclass(frozen=True)
class PlaybookStep:
    id: str
    action: str
    reason: str
    tool: str | None = None
    arguments: dict[str, object] | None = None
    env: dict[str, str] | None = None
    """What to set in the host's entry for m1nd before restarting it."""


@dataclass(frozen=True)
class Playbook:
    trust_mode: TrustMode
    status: str
    next_action: str
    recovery_goal: str
    steps: list[PlaybookStep]
    input_trust_mode: str | None = None
    context_guard: ContextGuard | None = None
    tool_surface: ToolSurface | None = None
    graph_state: GraphState | None = None
    binding_fingerprint: Fingerprint | None = None
    non_claims: tuple[str, ...] = ("None of these steps has been run.",)
    schema: str = "m1nd-recovery-playbook-v0"


def playbook(found: Assessment, mode: TrustMode | None = None) -> Playbook:
    mode = mode or found.mode
    goal, steps = _plan(found, mode)
    return Playbook(mode, mode.status, NEXT_ACTIONS[mode], goal, steps)


def _plan(found: Assessment, mode: TrustMode) -> tuple[str, list[PlaybookStep]]:
    if mode is TrustMode.FULL:
        return "Nothing needs repair.", [_partial_binding(found) or _START]
    if mode is TrustMode.DEGRADED_HOST:
        return "Get the host to show m1nd's tools.", _refresh_host(found)
    if mode is TrustMode.WRONG_WORKSPACE:
        return "Bind the workspace that you work in.", _rebind(found.guard.workspace_binding_mismatch)
    if mode is TrustMode.STALE_SUSPECTED:
        return "Find out why a call was blocked on a filled graph.", _diagnose(found)
    reason = found.trust.reason or "It waits until the index is current."
    bind = _set_root(PROJECT_PLACEHOLDER, "That binds every later session.")
    if mode is TrustMode.ORIENTATION_ONLY:
        return "Bind a project; this host shows no tool that could.", [bind, _confirm()]
    if found.is_unbound:
        name = PlaybookStep("ingest", "Name your project.", reason, "ingest", {"path": PROJECT_PLACEHOLDER})
        return "Bind a project.", [name, _confirm()]
    return "Get a whole index.", [
        PlaybookStep("ingest", "Wait for the index.", reason, "ingest", {}),
        _confirm(),
    ]


_START = PlaybookStep(
    "proceed", "Call north with your task.", "The index is current and covers your workspace."
)


def _confirm(**arguments: object) -> PlaybookStep:
    return PlaybookStep(
        "confirm", "Check trust again.", "It should say full_trust.", "trust_selftest", arguments
    )


def _set_root(root: str, reason: str) -> PlaybookStep:
    action = f"Set M1ND_WORKSPACE_ROOT to {root} in the host's entry for m1nd, and restart that server."
    return PlaybookStep("rebind_host", action, reason, env={"M1ND_WORKSPACE_ROOT": root})


def _partial_binding(found: Assessment) -> PlaybookStep | None:
    if found.guard.binding_kind == "full_repo_binding":
        return None
    reason = f"Only {found.fingerprint.ingest_roots[0]} is indexed." if found.fingerprint.ingest_roots else ""
    return PlaybookStep("widen", "To ask about the whole repository, pass its folder as `root`.", reason)


def _refresh_host(found: Assessment) -> list[PlaybookStep]:
    hidden = ", ".join(found.surface.missing_required_tools) or "some tools"
    steps = [
        PlaybookStep(
            "refresh_host",
            "Reconnect m1nd in the host, and check its tool filter and its limit on the number of tools.",
            f"The server lists {hidden}, but the host hides that. Meanwhile run_tool reaches every tool.",
        ),
        PlaybookStep(
            "shorten_list",
            "If the host has too many tools, set M1ND_TOOL_TIER to core and restart the server.",
            "That lists eight.",
            env={"M1ND_TOOL_TIER": "core"},
        ),
    ]
    return [*steps, _confirm()]


def _rebind(mismatch: Mismatch | None) -> list[PlaybookStep]:
    if mismatch is None:
        ask = "Call this again with your project's absolute path as `scope`."
        return [PlaybookStep("name_workspace", ask, "No mismatch shows without it."), _confirm()]
    root, scope = str(mismatch.requested_workspace_hint), str(mismatch.requested_scope)
    if mismatch.is_same_repository:
        use = PlaybookStep("use_root", mismatch.suggested_fix, mismatch.message, "ingest", {"root": root})
        return [use, _confirm(root=root, scope=scope)]
    command = shlex.join(["m1nd", "agent", "first-minute", "--repo", root])
    bypass = PlaybookStep("use_cli", f"Meanwhile, run: {command}", "The command line needs no server.")
    return [_set_root(root, mismatch.message), bypass, _confirm(scope=scope)]


def _diagnose(found: Assessment) -> list[PlaybookStep]:
    seen = {"observed_tool": found.incident.tool, "observed_proof_state": found.incident.proof_state}
    return [
        PlaybookStep(
            "doctor",
            "Get the probable causes.",
            "The graph is filled, yet a call was blocked.",
            "doctor",
            {name: value for name, value in seen.items() if value},
        ),
        PlaybookStep(
            "reload",
            "Check every file again.",
            "This drops what the server holds in memory.",
            "persist",
            {"action": "load"},
        ),
        _confirm(),
    ]
