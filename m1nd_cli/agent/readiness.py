"""`agent scope` and `agent trust`: what is bound, and whether it can be relied on."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from m1nd_cli.agent.actions import DIRECT_PROOF, ActionEnvelope, ActionRoute, Trigger, next_action
from m1nd_cli.agent.choices import DEFAULT_QUERY
from m1nd_cli.agent.envelope import WORKSPACE_VARIABLE, CommandOutcome
from m1nd_cli.agent.session import AgentSession
from m1nd_cli.shell import command_line
from m1nd_runtime import __version__
from m1nd_runtime.wire import KEEP_NULL


@dataclass(frozen=True)
class ScopeAnswer:
    package_version: str
    git_root: Path | None = field(metadata=KEEP_NULL)
    host_hints: dict[str, str | None]
    refusal: str | None


def scope(session: AgentSession) -> CommandOutcome:
    workspace = session.call.workspace
    hints = {
        "env_workspace_root": os.environ.get(WORKSPACE_VARIABLE),
        "selected_binary": session.binary,
    }
    refusal = str(workspace.refusal) if workspace.refusal else None
    answer = ScopeAnswer(__version__, workspace.checkout.top if workspace.checkout else None, hints, refusal)
    if refusal:
        return CommandOutcome(answer, build_index_action(session), ok=False)
    command = session.command("agent", "trust", "--ensure-ingest")
    return CommandOutcome(
        answer,
        next_action(
            Trigger("scope_ready", "agent_scope"), ActionRoute("trust"), command, "Index it and check trust."
        ),
    )


def trust(session: AgentSession, *, may_build: bool) -> CommandOutcome:
    found = session.check_trust(may_build=may_build)
    if found.graph_state is None:
        return CommandOutcome({}, build_index_action(session), [found], ok=not session.call.workspace.refusal)
    action = next_action(
        Trigger("trust_ready", "trust_sequence"),
        ActionRoute("orient", "seek", "short"),
        session.command("agent", "orient", "--query", DEFAULT_QUERY),
        "The index is current. Orient, with your task as the query.",
    )
    return CommandOutcome({}, action, [found])


def doctor(session: AgentSession, host: str, channel: str) -> CommandOutcome:
    from m1nd_cli.install import agent_doctor

    report = agent_doctor(session.call, host, channel, session.binary)
    answer = {name: getattr(report, name) for name in ("package_doctor", "hosts", "update", "pack")}
    command = session.command("agent", "trust", "--ensure-ingest") if report.ok else session.command("doctor")
    summary = (
        "The install works. Check trust." if report.ok else "A check failed. This shows each with its fix."
    )
    action = next_action(
        Trigger("doctor", "agent_scope"), ActionRoute("trust" if report.ok else "recover"), command, summary
    )
    return CommandOutcome(answer, action, ok=report.ok, next_actions=report.next_actions)


def build_index_action(session: AgentSession) -> ActionEnvelope:
    """Return the next action when there is no index to answer from."""
    trigger = Trigger("needs_ingest", "trust_sequence")
    if refusal := session.call.workspace.refusal:
        command = command_line("project", "list", "--json")
        return next_action(
            trigger,
            ActionRoute(DIRECT_PROOF, reason=refusal.cause),
            command,
            f"{refusal.way_out} This lists the known ones.",
        )
    command = session.command("agent", "trust", "--ensure-ingest")
    return next_action(trigger, ActionRoute("trust"), command, "Build the index. That is needed only once.")
