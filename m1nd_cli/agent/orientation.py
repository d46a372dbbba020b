"""`agent first-minute` and `agent orient`: the files to start with."""

from dataclasses import dataclass, replace

from m1nd_cli.agent import wording
from m1nd_cli.agent.actions import DIRECT_PROOF, ActionEnvelope, ActionRoute, Trigger, next_action
from m1nd_cli.agent.anchors import StartingFile, anchors_in, groups_of, without_anchor_details
from m1nd_cli.agent.choices import Mode, ToolChoice
from m1nd_cli.agent.envelope import CommandOutcome, ProofBoundary
from m1nd_cli.agent.readiness import get_an_index
from m1nd_cli.agent.routing import ECHO_CHARS
from m1nd_cli.agent.session import AgentSession
from m1nd_runtime.answers.audit import JsonAudit
from m1nd_runtime.diagnostics.trust import Trust
from m1nd_runtime.limits import MAX_REPLY_CHARS
from m1nd_runtime.memory.search.surfaced import SurfacedMemory
from m1nd_runtime.retrieval.seek import SeekResult
from m1nd_runtime.retrieval.sufficiency import Sufficiency
from m1nd_runtime.tools import Reply
from m1nd_runtime.wire import clip

_DIRECT_PROOF = ["that one of these files is the one to change", "how the code behaves when it runs"]


@dataclass(frozen=True)
class OrientationRequest:
    query: str
    mode: Mode
    tool: ToolChoice
    top_k: int
    may_build: bool = True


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
    anchors: list[StartingFile]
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
    found, results = session.trusting(
        lambda trust: _find(session, request, trust), may_build=request.may_build
    )
    if not found.anchors:
        return CommandOutcome(
            found, _without_anchors(session, found, "orientation_not_useful"), results, ok=bool(results)
        )
    is_short = request.mode is Mode.short
    trigger, route = (
        ("orientation_short_handoff", DIRECT_PROOF) if is_short else ("orientation_useful", "context")
    )
    answer = replace(found, m1nd_usage_mode="short_audit_orientation", switch_to_direct_proof=is_short)
    return CommandOutcome(answer, _read_first(session, found.anchors[0], trigger, route), results)


def first_minute(session: AgentSession, request: OrientationRequest) -> CommandOutcome:
    def brief(trust: Trust) -> tuple[OrientationAnswer, list[object]]:
        found, results = _find(session, request, trust)
        paths = [anchor.path for anchor in found.anchors]
        return replace(found, memory=session.memories(request.query, paths) if results else []), results

    found, results = session.trusting(brief, may_build=True)
    if found.anchors:
        action = _read_first(session, found.anchors[0], "first_minute_handoff", DIRECT_PROOF)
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
        anchor_groups=groups_of(found.anchors),
        recommended_next_command=action.action.command,
        do_not=["Do not edit on a ranking alone.", "Do not keep querying in place of reading."],
        operating_contract=contract,
    )
    return CommandOutcome(answer, action, results, ok=bool(results))


def _find(
    session: AgentSession, request: OrientationRequest, trust: Trust
) -> tuple[OrientationAnswer, list[object]]:
    tool = wording.tool_for(request.query, request.mode) if request.tool is ToolChoice.auto else request.tool
    if (
        request.tool is ToolChoice.auto
        and request.query.isalpha()
        and not wording.is_code_like(request.query)
    ):
        # One plain word may be a name or a topic. Ranking serves both; a text search only the first.
        tool = wording.ranking_tool(request.mode)
    anchors: list[StartingFile] = []
    reply = None
    if trust.graph_state:
        is_auto = request.tool is ToolChoice.auto
        if is_auto and session.wants_a_map(request.query):
            tool = ToolChoice.audit
        reply = _call(session, tool, request)
        anchors = anchors_in(reply.result, session.root)
        # `*args` is no glob and `read/write` no path, yet both mean something.
        is_pattern = wording.is_glob(request.query) and any(mark in request.query for mark in "./")
        if not anchors and is_auto and tool in (ToolChoice.search, ToolChoice.glob) and not is_pattern:
            tool = ToolChoice.seek
            reply = _call(session, tool, request)
            anchors = anchors_in(reply.result, session.root)
    result = reply.result if reply else None
    proved = "These files and symbols exist as the files stand now." if anchors else "Nothing."
    found = OrientationAnswer(
        summary=trust.reason or _summary(result, anchors),
        anchors=anchors,
        sufficiency=getattr(result, "sufficiency", None),
        query=clip(request.query, ECHO_CHARS),
        mode=request.mode,
        orientation_tool=tool,
        m1nd_usage_mode="recovery_overhead",
        switch_to_direct_proof=True,
        proof_boundary=ProofBoundary(proved, _DIRECT_PROOF),
    )
    return found, [replace(reply, result=without_anchor_details(result))] if reply else []


def _call(session: AgentSession, tool: ToolChoice, request: OrientationRequest) -> Reply:
    query, top_k = request.query, request.top_k
    if tool is ToolChoice.audit:
        return session.ask("audit", depth="quick", report_format="json", top_k=top_k)
    if tool is ToolChoice.glob:
        return session.ask(
            "glob", pattern=wording.as_glob(session.call.workspace, query), top_k=top_k, sort="activation"
        )
    # The caller asked for this many files, so neither a score nor the reply's default size cuts them.
    whole = {"query": query, "top_k": top_k, "group_by_file": True, "max_output_chars": MAX_REPLY_CHARS}
    return session.ask(tool, **whole, **({"min_score": 0} if tool is ToolChoice.seek else {}))


def _summary(result: object, anchors: list[StartingFile]) -> str:
    if isinstance(result, JsonAudit):
        return (
            result.report.summary
            if anchors
            else " ".join(result.report.recommendations) or result.report.summary
        )
    if not anchors:
        return str(getattr(result, "filtering_reason", ""))
    first = anchors[0]
    named = [symbol.name for symbol in first.symbols[:1] if symbol.type != "file"]
    doubt = ""
    if isinstance(result, SeekResult):
        doubt += f' Only "{result.matched_only}" was matched.' if result.matched_only else ""
        doubt += f" It lacks: {', '.join(result.missing_words)}." if result.missing_words else ""
        doubt += f" In no indexed file: {', '.join(result.unknown_words)}." if result.unknown_words else ""
    return f"Start with {' in '.join([*named, first.path])}.{doubt}"


def _read_first(session: AgentSession, anchor: StartingFile, trigger: str, route: str) -> ActionEnvelope:
    best = anchor.symbols[0] if anchor.symbols else None
    name, place = (best.name, f"{anchor.path}:{best.line_start}") if best else (anchor.path, anchor.path)
    command = session.command("agent", "context", "--query", name, "--anchor", place)
    return next_action(
        Trigger(trigger, "orientation_result"),
        ActionRoute(route),
        command,
        f"Read {name}, then prove it by running the code.",
    )


def _without_anchors(session: AgentSession, found: OrientationAnswer, trigger: str) -> ActionEnvelope:
    if not (session.trust and session.trust.graph_state):
        return get_an_index(session)
    if found.orientation_tool == ToolChoice.audit or not session.trust.graph_state.file_count:
        command, summary = (
            session.tool_command("ingest"),
            "Check the folder. This names every file that was skipped.",
        )
    else:
        command = session.command("agent", "first-minute")
        summary = "Try other words, or grep. If this may be the wrong repository, this shows what it is."
    return next_action(Trigger(trigger, "orientation_result"), ActionRoute(DIRECT_PROOF), command, summary)
