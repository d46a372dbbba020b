"""Calling a tool by name, and the bookkeeping around its result."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from m1nd_runtime.errors import BindingError, InvalidInput, explain_path
from m1nd_runtime.tools.registry import Tool, find_tool
from m1nd_runtime.wire import INLINE

if TYPE_CHECKING:
    from m1nd_runtime.diagnostics.contract import BlockedDetails, LongContract
    from m1nd_runtime.runtime.runtime import Runtime
    from m1nd_runtime.workspace.worktrees import Worktree

_SHOW_SOURCE = ("view", "batch_view", "surgical_context", "surgical_context_v2")
_RECALL = ("recall", "ask")


@dataclass(frozen=True)
class Contract:
    trust_mode: str


@dataclass(frozen=True)
class Reply:
    result: object = field(metadata=INLINE)
    proof_state: str | None = None
    agent_runtime_contract: "Contract | LongContract | None" = None
    blocked: "BlockedDetails | None" = field(default=None, metadata=INLINE)
    worktree: "Worktree | None" = None
    """Which one answered, where the repository has several."""
    notices: list[str] | None = None
    elapsed_ms: int = 0


def unwrap(name: str, arguments: Mapping[str, object]) -> tuple[Tool, Mapping[str, object]]:
    """The call that is really meant, which for `run_tool` is the one inside."""
    while (declared := find_tool(name)).name == "run_tool":
        accepted = declared.accept(arguments)
        outer = {key: arguments[key] for key in ("agent_id", "root") if arguments.get(key) is not None}
        name, arguments = accepted["tool"], outer | accepted.get("arguments", {})
    return declared, arguments


def call_tool(runtime: "Runtime", name: str, arguments: Mapping[str, object]) -> Reply:
    from m1nd_runtime.workspace.worktrees import describe_worktree, worktree_for, worktree_roots

    declared, arguments = unwrap(name, arguments)
    accepted = declared.accept(arguments)
    began = time.monotonic()
    runtime.follow_project()
    if declared.writes_with(accepted):
        runtime.check_writable(declared.name)
    root = accepted.pop("root", None)
    # `impact` gives ids of other repositories, and crosses between them by itself.
    if "::file::" in repr(accepted) and declared.name != "impact" and not declared.writes_with(accepted):
        from m1nd_runtime.federation.membership import follow_prefix

        root, accepted = follow_prefix(runtime, root, accepted)
    if root:
        from m1nd_runtime.federation.membership import member_workspace

        # A federated repository may be asked about, but is not this server's to change.
        member = None if declared.writes_with(accepted) else member_workspace(runtime, root)
        runtime = runtime.beside(member or worktree_for(runtime.workspace, root))
    roots = worktree_roots(runtime.workspace) if declared.on_code else []
    if len(roots) > 1 and declared.edits_files and declared.writes_with(accepted) and not root:
        raise InvalidInput(
            f"{declared.name}: `root` is missing, and this repository has several worktrees.",
            f"Name the one to change: {', '.join(map(str, roots[:10]))}.",
        )
    reply = _run(runtime, declared, accepted, str(arguments.get("agent_id") or ""))
    notices = runtime.take_notices()
    if unused := [name for name in declared.without_effect if arguments.get(name) is not None]:
        notices.append(f"Accepted, but without effect in this m1nd: {', '.join(unused)}.")
    return replace(
        reply,
        worktree=describe_worktree(runtime.workspace) if len(roots) > 1 else None,
        notices=notices or None,
        elapsed_ms=round((time.monotonic() - began) * 1000),
    )


def _run(runtime: "Runtime", declared: Tool, accepted: dict[str, Any], agent: str) -> Reply:
    scope = accepted.get("scope")
    try:
        if runtime.caller.elsewhere and not declared.any_binding:
            runtime.check_binding()
        result = declared.run(runtime, **accepted)
    except OSError as error:
        if explained := explain_path(error):
            raise explained from error
        raise
    except BindingError as error:
        if declared.rows is None:
            raise
        from m1nd_runtime.diagnostics.contract import blocked_contract

        # "Wrong repository" is an answer, and must never read as "nothing there".
        empty = {declared.rows: [], "filtering_reason": str(error)}
        return Reply(empty, "blocked", *blocked_contract(runtime, declared.name, scope, error))
    if runtime.caller.server and declared.on_code and declared.name != "am_i_stale":
        from m1nd_runtime.diagnostics.shown_files import note_shown

        with suppress(BindingError):
            note_shown(runtime, agent, result, was_read=declared.name in _SHOW_SOURCE)
    if declared.rows is None:
        return Reply(result)
    if declared.name in _RECALL and not getattr(result, declared.rows):
        from m1nd_runtime.memory.storage.related_stores import memory_kept_apart

        if found := memory_kept_apart(runtime):
            runtime.notify(str(found))
    # A tool that judges its own proof state keeps it.
    state = None if getattr(result, "proof_state", None) else "triaging"
    if accepted.get("verbose"):
        from m1nd_runtime.diagnostics.contract import long_contract

        count = len(getattr(result, declared.rows, None) or ())
        return Reply(result, state, long_contract(runtime, declared.name, count, scope))
    return Reply(result, state, Contract("full_trust"))
