"""`agent next` for a query: which command suits it. The first rule that matches wins."""

from dataclasses import dataclass, field

from m1nd_cli.agent.actions import DIRECT_PROOF, ActionRoute, Trigger, next_action
from m1nd_cli.agent.choices import Mode, ToolChoice
from m1nd_cli.agent.envelope import CommandOutcome
from m1nd_cli.agent.query_text import as_argument, echo, named_file
from m1nd_cli.agent.readiness import build_index_action
from m1nd_cli.agent.session import AgentSession
from m1nd_runtime.answers.search_method import method_for
from m1nd_runtime.retrieval.classification import QueryKind, classify

_TRIGGERS = {
    QueryKind.GLOB: "glob_query",
    QueryKind.PATH: "needs_orientation_before_context",
    QueryKind.NAME: "exact_identifier",
    QueryKind.WORD: "exact_identifier",
    QueryKind.BROAD_TASK: "broad_task",
}


@dataclass(frozen=True)
class Routed:
    route_reason: str
    query: str | None = None
    mode: str | None = None
    observed: object = None
    switch_to_direct_proof: bool | None = None
    operating_contract: dict[str, str] = field(
        default_factory=lambda: {
            "first_move": "Run next_actions[0].",
            "context_rule": "Ask for context once you have a file or a name to anchor it.",
            "final_truth": "The source and its tests decide; m1nd only points at them.",
        }
    )


def route_query(
    session: AgentSession, text: str, mode: Mode | None, tool: ToolChoice, tokens: int
) -> CommandOutcome:
    query = classify(text)
    mode = mode or (Mode.deep if query.is_broad_task else Mode.short)
    if session.call.workspace.refusal:
        return CommandOutcome(Routed("needs_ingest", echo(text), mode), build_index_action(session), ok=False)
    query_flag = ("--query", as_argument(text))
    # A report may mention any number of files; which of them matters is for the ranking to say.
    anchor = None if "\n" in text else named_file(session.call.workspace, text)
    is_auto = tool is ToolChoice.auto

    if is_auto and query.kind is QueryKind.REVIEW_REQUEST:
        trigger, route = "review_request", ActionRoute(DIRECT_PROOF, "review_changes")
        command = session.tool_command("review_changes")
        summary = "Review the uncommitted changes. For a branch, pass its base as `since`."
    elif is_auto and query.kind is QueryKind.USES_OF_NAME:
        trigger, route = "uses_of_a_name", ActionRoute(DIRECT_PROOF, "impact")
        command = session.tool_command("impact", node_id=query.target)
        summary = f"List what uses {query.target}."
    elif is_auto and anchor:
        trigger, route = "exact_path", ActionRoute("context")
        command = session.command(
            "agent", "context", *query_flag, "--anchor", anchor, "--tokens", str(tokens)
        )
        summary = f"Read {anchor} with its surroundings."
    elif is_auto and query.may_ask_for_overview:
        trigger, route = "first_contact_broad_task", ActionRoute("first_minute", mode=mode)
        command = session.command("agent", "first-minute", *query_flag, "--mode", mode)
        summary = "Get the lie of the land first."
    else:
        trigger = _TRIGGERS.get(query.kind, "natural_language") if is_auto else "explicit_tool_override"
        method = method_for(query.kind, is_deep=mode is Mode.deep) if is_auto else tool.value
        route = ActionRoute("orient", method, mode)
        command = session.command("agent", "orient", *query_flag, "--mode", mode, "--tool", method)
        summary = f"Find the files with {method}."
    action = next_action(Trigger(trigger, "query", echo(text)), route, command, summary)
    return CommandOutcome(Routed(trigger, echo(text), mode), action)
