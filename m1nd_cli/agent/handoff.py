"""`agent handoff`: where a mission stands, for whoever goes on with it. It changes nothing."""

from dataclasses import dataclass, field, replace

from m1nd_cli.agent.actions import DIRECT_PROOF, ActionRoute, Trigger, next_action
from m1nd_cli.agent.envelope import CommandOutcome
from m1nd_cli.agent.session import AgentSession
from m1nd_runtime.missions.lifecycle import latest_handoff
from m1nd_runtime.missions.packets import HandoffPacket
from m1nd_runtime.wire import INLINE

_SCHEMA = "m1nd-agent-handoff-v0"


@dataclass(frozen=True)
class NoMission:
    resume_hint: str
    summary: str = "This project has no mission, so there is nothing to hand over."
    verified_claims: tuple[()] = ()
    open_hypotheses: tuple[()] = ()
    dead_paths: tuple[()] = ()
    schema: str = _SCHEMA


@dataclass(frozen=True)
class HandoffSummary:
    packet: HandoffPacket | NoMission = field(metadata=INLINE)
    source: str


@dataclass(frozen=True)
class HandoffAnswer:
    handoff: HandoffSummary


def handoff(session: AgentSession, source: str) -> CommandOutcome:
    packet = latest_handoff(session.call, source)
    trigger = Trigger("mission_handoff" if packet else "no_mission", "prior_agent_payload")
    if packet is None:
        command = session.command("agent", "first-minute")
        action = next_action(trigger, ActionRoute("first_minute"), command, "Begin afresh.")
        hint = "Work that is recorded with mission_start and mission_verify can be handed over."
        return CommandOutcome(HandoffAnswer(HandoffSummary(NoMission(hint), source)), action)
    agent = packet.recipient_agent_id or packet.identity.agent_id
    command = session.tool_command(
        "mission_next", mission_id=packet.identity.mission_id, **({"agent_id": agent} if agent else {})
    )
    action = next_action(trigger, ActionRoute(DIRECT_PROOF), command, packet.next_required_move.move.why)
    return CommandOutcome(HandoffAnswer(HandoffSummary(replace(packet, schema=_SCHEMA), source)), action)
