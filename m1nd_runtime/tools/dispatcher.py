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
    from m1nd_runtime.runtime.call import Call
    from m1nd_runtime.workspace.worktrees import Worktree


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
    """The call that is really meant, which for a tool that forwards is the one inside."""
    while (declared := find_tool(name)).forwards:
        accepted = declared.accept(arguments)
        outer = {key: arguments[key] for key in ("agent_id", "root") if arguments.get(key) is not None}
        name, arguments = accepted["tool"], outer | accepted.get("arguments", {})
    return declared, arguments


def dispatch(call: "Call", name: str, arguments: Mapping[str, object]) -> Reply:
    from m1nd_runtime.workspace.worktrees import describe_worktree, worktree_for, worktree_roots

    declared, arguments = unwrap(name, arguments)
    accepted = declared.accept(arguments)
    began = time.monotonic()
    if writes := declared.writes_with(accepted):
        call.check_writable(declared.name)
    root = accepted.pop("root", None)
    targets = {name: accepted[name] for name in declared.targets if name in accepted}
    if not writes and any("::file::" in each for each in targets.values()):
        from m1nd_runtime.federation.membership import follow_prefix

        root, targets = follow_prefix(call, root, targets)
        accepted |= targets
    if root:
        from m1nd_runtime.federation.membership import member_workspace

        # A federated repository may be asked about, but is not this server's to change.
        member = None if writes else member_workspace(call, root)
        call = call.beside(member or worktree_for(call.workspace, root))
    roots = worktree_roots(call.workspace) if declared.on_code else []
    if len(roots) > 1 and declared.edits_files and writes and not root:
        raise InvalidInput(
            f"{declared.name}: `root` is missing, and this repository has several worktrees.",
            f"Name the one to change: {', '.join(map(str, roots[:10]))}.",
        )
    reply = _run(call, declared, accepted, str(arguments.get("agent_id") or ""))
    return replace(
        reply,
        worktree=describe_worktree(call.workspace) if len(roots) > 1 else None,
        notices=call.take_notices() or None,
        elapsed_ms=round((time.monotonic() - began) * 1000),
    )


def _run(call: "Call", declared: Tool, accepted: dict[str, Any], agent: str) -> Reply:
    scope = accepted.get("scope")
    try:
        if call.caller.elsewhere and not declared.any_binding:
            call.check_binding()
        result = declared.run(call, **accepted)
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
        return Reply(empty, "blocked", *blocked_contract(call, declared.name, scope, error))
    if call.caller.server and declared.on_code and declared.shows != "nothing":
        from m1nd_runtime.diagnostics.shown_files import note_shown

        with suppress(BindingError):
            note_shown(call, agent, result, was_read=declared.shows == "source")
    if declared.rows is None:
        return Reply(result)
    # A tool that judges its own proof state keeps it.
    state = None if getattr(result, "proof_state", None) else "triaging"
    if accepted.get("verbose"):
        from m1nd_runtime.diagnostics.contract import long_contract

        count = len(getattr(result, declared.rows, None) or ())
        return Reply(result, state, long_contract(call, declared.name, count, scope))
    return Reply(result, state, Contract("full_trust"))
