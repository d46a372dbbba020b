"""`agent context`: one file or symbol with its surroundings, within a budget."""

from dataclasses import dataclass, field, replace

from m1nd_cli.agent.actions import DIRECT_PROOF, ActionRoute, Trigger, next_action
from m1nd_cli.agent.envelope import CommandOutcome, ProofBoundary
from m1nd_cli.agent.query_text import as_argument, echo, named_file
from m1nd_cli.agent.readiness import build_index_action
from m1nd_cli.agent.session import AgentSession
from m1nd_runtime.diagnostics.trust import Trust
from m1nd_runtime.errors import NotFound
from m1nd_runtime.limits import CHARS_PER_TOKEN
from m1nd_runtime.retrieval.classification import QueryKind, classify
from m1nd_runtime.retrieval.context import Ambiguous, SurgicalContextV2
from m1nd_runtime.retrieval.seek import SeekResult
from m1nd_runtime.tools import Reply
from m1nd_runtime.wire import INLINE, KEEP_NULL

_LEAST_CHARS = 1_000
_NAMES_TRIED = 5


@dataclass(frozen=True)
class CapsuleRequest:
    query: str
    anchor: str | None
    allow_discovery: bool
    tokens: int
    may_build: bool

    @property
    def chars(self) -> int:
        return max(_LEAST_CHARS, self.tokens * CHARS_PER_TOKEN)


@dataclass(frozen=True)
class CapsuleAnswer:
    summary: str
    selected_file: str | None = field(metadata=KEEP_NULL)
    context_confidence: str
    query: str
    max_output_chars: int
    proof_boundary: ProofBoundary
    needs_orientation_first: bool | None = None
    switch_to_direct_proof: bool | None = None


@dataclass(frozen=True)
class Capsule:
    reply: Reply = field(metadata=INLINE)
    capsule_truncated: bool
    connected_files_truncated: bool


def context(session: AgentSession, request: CapsuleRequest) -> CommandOutcome:
    anchor = request.anchor or named_file(session.call.workspace, request.query)
    if not (anchor or request.allow_discovery or classify(request.query).code_names):
        return _needs_orientation(session, request)
    trust = session.check_trust(may_build=request.may_build)
    # The summary says that a name was not found, even if something else is shown instead.
    warnings: list[str] = []
    outcome = _select_and_read(session, request, anchor, trust, warnings)
    answer = outcome.answer
    assert isinstance(answer, CapsuleAnswer)
    return replace(outcome, answer=replace(answer, summary=" ".join([*warnings[:1], answer.summary])))


def _select_and_read(
    session: AgentSession, request: CapsuleRequest, anchor: str | None, trust: Trust, warnings: list[str]
) -> CommandOutcome:
    if trust.graph_state is None:
        return CommandOutcome(
            _answer(request, "needs_ingest", trust.reason or ""), build_index_action(session), ok=False
        )
    names = classify(request.query).code_names[:_NAMES_TRIED]
    if anchor:
        confidence = "direct_anchor"
        # A line or a node id already says which symbol is meant.
        is_exact = anchor.rpartition(":")[2].isdigit() or "::" in anchor
        names = [name for name in names if not is_exact and name not in anchor.split("/")]
        reply = _by_name(session, request, names, anchor, warnings)
        if reply is None or isinstance(reply.result, Ambiguous):
            warnings += ["Several symbols there have that name, so this is the whole file."] if reply else []
            reply = _read(session, request, file_path=anchor)
    else:
        confidence = "identifier_anchor" if names else "discovery_allowed"
        reply = _by_name(session, request, names, None, warnings) or _by_discovery(session, request, names)
    if isinstance(reply.result, SurgicalContextV2):
        return _ready(session, request, confidence, reply, reply.result)
    if isinstance(reply.result, Ambiguous):
        summary = f"{reply.result.total_candidates} symbols have that name. Choose one as --anchor."
        first = reply.result.candidates[0].node_id
        command = session.command("agent", "context", "--query", names[0], "--anchor", first)
        action = next_action(
            Trigger("identifier_anchor_ambiguous", "query"),
            ActionRoute("context"),
            command,
            "Read the first of them.",
        )
        return CommandOutcome(
            _answer(request, "identifier_anchor_ambiguous", summary), action, [reply], ok=False
        )
    confidence = "identifier_anchor_not_found" if names else "discovery_allowed_no_anchor"
    answer = replace(
        _answer(request, confidence, getattr(reply.result, "filtering_reason", "")),
        switch_to_direct_proof=True,
    )
    command = session.command("agent", "first-minute", "--query", as_argument(request.query))
    action = next_action(
        Trigger(confidence, "query"),
        ActionRoute(DIRECT_PROOF),
        command,
        "Check the spelling, or look for what is related.",
    )
    return CommandOutcome(answer, action, [reply], ok=False)


def _read(session: AgentSession, request: CapsuleRequest, **target: str | None) -> Reply:
    return session.ask(
        "surgical_context_v2",
        **target,
        max_connected_files=10,
        max_lines_per_file=60,
        max_output_chars=request.chars,
    )


def _by_name(
    session: AgentSession, request: CapsuleRequest, names: list[str], within: str | None, warnings: list[str]
) -> Reply | None:
    for name in names:
        try:
            return _read(session, request, file_path=within, symbol=name)
        except NotFound as error:
            warnings.append(str(error))
    return None


def _by_discovery(session: AgentSession, request: CapsuleRequest, names: list[str]) -> Reply:
    """Read the first place that holds a name, or else the best match. Failing both, return the search."""
    reply = None
    for name in names:
        reply = session.ask("search", query=name, top_k=1, case_sensitive=True)
        for row in getattr(reply.result, "results", ()):
            return _read(session, request, file_path=f"{row.file_path}:{row.line_number}")
    if reply is None or request.allow_discovery:
        reply = session.ask("seek", query=request.query, top_k=1)
        for hit in reply.result.results if isinstance(reply.result, SeekResult) else ():
            return _read(session, request, file_path=f"{hit.file_path}:{hit.line_start}")
    return reply


def _ready(
    session: AgentSession, request: CapsuleRequest, confidence: str, reply: Reply, result: SurgicalContextV2
) -> CommandOutcome:
    source = result.source
    capsule = Capsule(reply, source.truncated, len(result.connected_files) < result.total_connected_files)
    if source.next_offset is None:
        command = session.tool_command("surgical_context", symbol=source.node_id)
        advice = "Prove it by running the code. Before an edit, this lists the callers and tests."
    else:
        command = session.tool_command("view", file_path=source.file_path, offset=source.next_offset)
        advice = "The budget cut the source short. This reads on."
    summary = f"{source.file_path}, lines {source.line_start} to {source.line_end} of {source.line_count}."
    action = next_action(
        Trigger("context_capsule_ready", "query"), ActionRoute(DIRECT_PROOF), command, advice
    )
    return CommandOutcome(_answer(request, confidence, summary, source.file_path), action, [capsule])


def _needs_orientation(session: AgentSession, request: CapsuleRequest) -> CommandOutcome:
    confidence = "needs_orientation_first"
    summary = "The query names no file or symbol. Orient first, or pass --anchor or --allow-discovery."
    route = "first_minute" if classify(request.query).kind is QueryKind.OVERVIEW else "orient"
    command = session.command("agent", route.replace("_", "-"), "--query", as_argument(request.query))
    action = next_action(
        Trigger("needs_orientation_before_context", "query"), ActionRoute(route), command, "Find an anchor."
    )
    return CommandOutcome(
        replace(_answer(request, confidence, summary), needs_orientation_first=True), action, ok=False
    )


def _answer(request: CapsuleRequest, confidence: str, summary: str, path: str | None = None) -> CapsuleAnswer:
    proved = "This is the file's text as it stands now." if path else "Nothing."
    boundary = ProofBoundary(proved, ["how the code behaves when it runs", "uses that could not be resolved"])
    return CapsuleAnswer(summary, path, confidence, echo(request.query), request.chars, boundary)
