"""Missions joined to the graph, which gives their first leads, and to memory, which keeps their results."""

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from m1nd_runtime.answers.orient import orientation
from m1nd_runtime.diagnostics.selftest import ContextGuard
from m1nd_runtime.diagnostics.trust import check_trust, own_binding_kind
from m1nd_runtime.graph.references import nodes_called
from m1nd_runtime.limits import MAX_REPLY_CHARS, REPLY_CHARS
from m1nd_runtime.missions import packets
from m1nd_runtime.missions.evidence import EvidenceChecker
from m1nd_runtime.missions.findings import VerifiedClaim, findings_of
from m1nd_runtime.missions.guidance import BUDGETS, BudgetEnvelope
from m1nd_runtime.missions.model import Charter, Mission
from m1nd_runtime.missions.store import MissionStore, Receipt, Submission
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.runtime.runtime import Runtime
from m1nd_runtime.wire import INLINE, to_wire
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.worktrees import worktree_for

_LEADS = 3


@dataclass(frozen=True)
class MissionRequest:
    repo: str
    task: str
    mode: str
    budget: str
    risk: str
    parent_id: str | None


@dataclass(frozen=True)
class StarterMove:
    tool: str
    target: str
    why: str


@dataclass(frozen=True)
class StartedMission:
    identity: packets.MissionHeader = field(metadata=INLINE)
    starter_moves: list[StarterMove]
    trust: dict[str, object]
    context_guard: ContextGuard
    budget_envelope: BudgetEnvelope
    expected_phases: tuple[str, ...] = ("locate", "verify", "report")
    non_goals: tuple[str, ...] = ("Reading the whole repository.", "Proving anything from the graph alone.")
    non_claims: tuple[str, ...] = ("The starter moves are leads, not findings.",)
    schema: str = "m1nd-mission-start-v0"


def _open_store(runtime: Runtime) -> MissionStore:
    return MissionStore(runtime.folders.data)


def store_of(call: Call) -> MissionStore:
    call.check_binding()
    return call.runtime.keep(_open_store)


def checker_for(call: Call, mission: Mission) -> EvidenceChecker:
    in_worktree = _worktree_call(call, mission)

    def find_test(name: str) -> str | None:
        nodes = nodes_called(in_worktree.snapshot, name)
        return f"{nodes[0].path}:{nodes[0].line_start}" if len(nodes) == 1 else None

    return EvidenceChecker(in_worktree.workspace, find_test)


def _worktree_call(call: Call, mission: Mission) -> Call:
    """Evidence is about the worktree that the mission began in, unless that has been moved or removed."""
    repo = mission.charter.repo
    return call.beside(Workspace(Path(repo))) if os.path.isdir(repo) else call


def start(call: Call, request: MissionRequest, agent_id: str | None, operation_key: str | None) -> Receipt:
    store = store_of(call)
    in_worktree = call.beside(worktree_for(call.workspace, request.repo, "repo"))
    trust = check_trust(in_worktree, may_build=True)
    focus = orientation(in_worktree, request.task, None, _LEADS).focus_nodes
    leads = [StarterMove("surgical_context_v2", node.node_id, node.why) for node in focus]
    guard = ContextGuard(False, own_binding_kind(in_worktree.workspace), None)
    slug = "-".join(re.findall("[a-z0-9]+", request.task[:200].lower()))[:32].rstrip("-") or "mission"

    def make(now_ms: int) -> tuple[Charter, StartedMission]:
        charter = Charter(
            id=f"msn_{now_ms}_{slug}",
            agent_id=agent_id,
            repo=str(in_worktree.workspace.root),
            task=request.task,
            mode=request.mode,
            budget=request.budget,
            risk=request.risk,
            parent_id=request.parent_id,
            leads=[each.target for each in leads],
            graph_state=to_wire(trust.graph_state),
            context_guard=to_wire(guard),
        )
        return charter, StartedMission(
            packets.header_of(Mission(charter)),
            leads or [StarterMove("audit", ".", "Nothing matches the task's words, so begin with the map.")],
            {"scope_ok": True, "graph_freshness": "current", "binding": trust.trust_mode},
            guard,
            BUDGETS[request.budget],
        )

    return store.start(Submission(agent_id, vars(request), operation_key), make)


def close(call: Call, mission: Mission, closing: packets.Closing, *, remember: bool) -> packets.ProofPacket:
    found = findings_of(mission, checker_for(call, mission))
    packet = packets.close(mission, found, closing, REPLY_CHARS)
    if not remember:
        return packet
    if current := [claim for claim in found.verified if not claim.stale]:
        return replace(
            packet, light_memory=_remember(_worktree_call(call, mission), mission, current, closing)
        )
    return replace(packet, gaps=[*packet.gaps, "No memory was written, because no verified claim stands."])


def _remember(call: Call, mission: Mission, claims: list[VerifiedClaim], closing: packets.Closing) -> str:
    from m1nd_runtime.memory.memorize import NoteClaim, memorize

    notes = [
        NoteClaim(label=each.claim_id, text=each.claim, evidence=tuple(each.artifacts)) for each in claims
    ]
    # The label is the mission's own id, by which a purge finds the mission again.
    return str(memorize(call, mission.charter.id, notes, author=closing.agent_id, state="verified").path)


def latest_handoff(call: Call, source: str) -> packets.HandoffPacket | None:
    """`source` is a mission's id, `mission` for the latest open one, or `last-run` for the latest of all."""
    store = store_of(call)
    is_latest = source in ("mission", "last-run")
    mission = store.latest(prefer_open=source == "mission") if is_latest else store.get(source)
    if mission is None:
        return None
    return packets.handoff_packet(mission, checker_for(call, mission), MAX_REPLY_CHARS, include_events=False)
