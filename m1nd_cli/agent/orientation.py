"""`agent first-minute` and `agent orient`: the files to start with."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from m1nd_cli.agent.actions import DIRECT_PROOF, ActionEnvelope, ActionRoute, Trigger, next_action
from m1nd_cli.agent.choices import Mode, ToolChoice
from m1nd_cli.agent.envelope import CommandOutcome, ProofBoundary
from m1nd_cli.agent.query_text import echo
from m1nd_cli.agent.readiness import build_index_action
from m1nd_cli.agent.session import AgentSession
from m1nd_runtime.answers.search_method import method_for
from m1nd_runtime.answers.starting_files import StartingFile, StartingFiles
from m1nd_runtime.limits import MAX_REPLY_CHARS
from m1nd_runtime.memory.search.surfaced import SurfacedMemory
from m1nd_runtime.retrieval.classification import classify
from m1nd_runtime.retrieval.sufficiency import Sufficiency
from m1nd_runtime.wire import INLINE, to_wire

_DIRECT_PROOF = ["that one of these files is the one to change", "how the code behaves when it runs"]


@dataclass(frozen=True)
class OrientationRequest:
    query: str
    mode: Mode
    tool: ToolChoice
    top_k: int
    may_build: bool = True


@dataclass(frozen=True)
class AnchorFile:
    file: StartingFile = field(metadata=INLINE)
    absolute_path: Path
    group: str
    source: str = "orientation_result"


@dataclass(frozen=True)
class OperatingContract:
    schema: str
    role: str
    max_graph_calls_before_direct_proof: int
    proven_by_m1nd: list[str]
    requires_direct_proof: list[str]
    stop_conditions: list[str]


@dataclass(frozen=True)
class OrientationAnswer:
    summary: str
    anchors: list[AnchorFile]
    sufficiency: Sufficiency | None
    query: str
    mode: str
    orientation_tool: str
    m1nd_usage_mode: str
    switch_to_direct_proof: bool
    proof_boundary: ProofBoundary
    memory: list[SurfacedMemory] | None = None
    anchor_groups: dict[str, list[str]] | None = None
    recommended_next_command: str | None = None
    do_not: list[str] | None = None
    operating_contract: OperatingContract | None = None


def orient(session: AgentSession, request: OrientationRequest) -> CommandOutcome:
    found, results = _ask(session, request, with_memory=False)
    if not found.anchors:
        return CommandOutcome(
            found, _without_anchors(session, found, "orientation_not_useful"), results, ok=bool(results)
        )
    is_short = request.mode is Mode.short
    trigger, route = (
        ("orientation_short_handoff", DIRECT_PROOF) if is_short else ("orientation_useful", "context")
    )
    answer = replace(found, m1nd_usage_mode="short_audit_orientation", switch_to_direct_proof=is_short)
    return CommandOutcome(answer, _read_first(session, found.anchors[0].file, trigger, route), results)


def first_minute(session: AgentSession, request: OrientationRequest) -> CommandOutcome:
    found, results = _ask(session, request, with_memory=True)
    if found.anchors:
        action = _read_first(session, found.anchors[0].file, "first_minute_handoff", DIRECT_PROOF)
        found = replace(found, m1nd_usage_mode="first_minute_orientation")
    else:
        action = _without_anchors(session, found, "first_minute_recovery_or_direct_proof")
    contract = OperatingContract(
        "m1nd-agent-operating-contract-v0",
        "orientation_and_routing",
        3 if request.mode is Mode.deep else 2,
        [found.proof_boundary.m1nd_proved],
        _DIRECT_PROOF,
        ["You have a file to read.", "Two queries have found nothing."],
    )
    answer = replace(
        found,
        memory=found.memory or [],
        anchor_groups=_paths_by_group(found.anchors),
        recommended_next_command=action.action.command,
        do_not=["Do not edit on a ranking alone.", "Do not keep querying in place of reading."],
        operating_contract=contract,
    )
    return CommandOutcome(answer, action, results, ok=bool(results))


def _ask(
    session: AgentSession, request: OrientationRequest, *, with_memory: bool
) -> tuple[OrientationAnswer, list[object]]:
    """Return the answer, and the envelope's `results`, which are empty if there was no index to ask."""
    trust = session.check_trust(may_build=request.may_build)
    method = None if request.tool is ToolChoice.auto else request.tool.value
    is_deep = request.mode is Mode.deep
    nothing = OrientationAnswer(
        summary=trust.reason or "",
        anchors=[],
        sufficiency=None,
        query=echo(request.query),
        mode=request.mode,
        orientation_tool=method or method_for(classify(request.query).kind, is_deep=is_deep),
        m1nd_usage_mode="recovery_overhead",
        switch_to_direct_proof=True,
        proof_boundary=ProofBoundary("Nothing.", _DIRECT_PROOF),
    )
    if not trust.graph_state:
        return nothing, []
    reply = session.ask(
        "starting_files",
        task=request.query,
        top_k=request.top_k,
        method=method,
        deep=is_deep,
        with_memory=with_memory,
        # The user asked for this many files, so the default size of a reply must not cut them.
        max_output_chars=MAX_REPLY_CHARS,
    )
    found = reply.result
    if not isinstance(found, StartingFiles):
        # The call was blocked, as it is for a glob that leads out of the repository.
        return replace(nothing, summary=to_wire(found).get("filtering_reason", "")), [reply]
    proved = "These files and symbols exist as the files stand now." if found.files else "Nothing."
    answer = replace(
        nothing,
        summary=found.summary,
        anchors=[AnchorFile(file, session.root / file.path, _group_of(file.path)) for file in found.files],
        sufficiency=found.sufficiency,
        orientation_tool=found.method,
        proof_boundary=ProofBoundary(proved, _DIRECT_PROOF),
        memory=found.memory,
    )
    return answer, [replace(reply, result=found.tool_reply)]


def _group_of(path: str) -> str:
    return "/".join(path.split("/")[:-1][:2]) or "root"


def _paths_by_group(anchors: list[AnchorFile]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for anchor in anchors:
        groups.setdefault(anchor.group, []).append(anchor.file.path)
    return groups


def _read_first(session: AgentSession, anchor: StartingFile, trigger: str, route: str) -> ActionEnvelope:
    best = anchor.symbols[0]
    name, place = best.name, f"{anchor.path}:{best.line_start}"
    command = session.command("agent", "context", "--query", name, "--anchor", place)
    return next_action(
        Trigger(trigger, "orientation_result"),
        ActionRoute(route),
        command,
        f"Read {name}, then prove it by running the code.",
    )


def _without_anchors(session: AgentSession, found: OrientationAnswer, trigger: str) -> ActionEnvelope:
    if not (session.trust and session.trust.graph_state):
        return build_index_action(session)
    if found.orientation_tool == ToolChoice.audit or not session.trust.graph_state.file_count:
        command, summary = (
            session.tool_command("ingest"),
            "Check the folder. This names every file that was skipped.",
        )
    else:
        command = session.command("agent", "first-minute")
        summary = "Try other words, or grep. If this may be the wrong repository, this shows what it is."
    return next_action(Trigger(trigger, "orientation_result"), ActionRoute(DIRECT_PROOF), command, summary)
