"""`agent next` for a query: which command suits it. The first rule that matches wins."""

import re
from dataclasses import dataclass, field

from m1nd_cli.agent import wording
from m1nd_cli.agent.actions import DIRECT_PROOF, ActionRoute, Trigger, next_action
from m1nd_cli.agent.choices import Mode, ToolChoice
from m1nd_cli.agent.envelope import CommandOutcome
from m1nd_cli.agent.readiness import get_an_index
from m1nd_cli.agent.session import AgentSession
from m1nd_runtime.retrieval.overview_query import may_ask_for_a_map
from m1nd_runtime.wire import clip

ECHO_CHARS = 500
_ASKS_FOR_A_REVIEW = re.compile(
    r"(?:please )?review (?:my|this|these|the) (?:branch|changes?|diff|edits?|pull request|PR)\.?", re.I
)
_ASKS_FOR_USES = re.compile(
    r"(?:(?:who|what) (?:calls|uses|depends on)|(?:find )?(?:all |the )?(?:callers|uses) of|rename)"
    r" `?(?P<name>[^\W\d][\w.:]{0,200}?)(?:\(\))?`?(?: to \S+)?[.?]?",
    re.I,
)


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
    session: AgentSession, query: str, mode: Mode | None, tool: ToolChoice, tokens: int
) -> CommandOutcome:
    is_deep = wording.is_broad_task(query) and not wording.is_report(query)
    mode = mode or (Mode.deep if is_deep else Mode.short)
    echo = clip(query, ECHO_CHARS)
    if session.call.workspace.refusal:
        return CommandOutcome(Routed("needs_ingest", echo, mode), get_an_index(session), ok=False)
    asked = ("--query", wording.as_argument(query))
    is_plain = not (wording.is_path_like(query) or wording.is_identifier(query))
    # A report may mention any number of files; which of them matters is for the ranking to say.
    anchor = None if "\n" in query else wording.named_file(session.call.workspace, query)

    if tool is ToolChoice.auto and _ASKS_FOR_A_REVIEW.fullmatch(query.strip()):
        kind, route = "review_request", ActionRoute(DIRECT_PROOF, "review_changes")
        command = session.tool_command("review_changes")
        summary = "Review the uncommitted changes. For a branch, pass its base as `since`."
    elif (
        tool is ToolChoice.auto
        and (uses := _ASKS_FOR_USES.fullmatch(query.strip()))
        and _is_a_name(uses["name"])
    ):
        kind, route = "uses_of_a_name", ActionRoute(DIRECT_PROOF, "impact")
        command = session.tool_command("impact", node_id=uses["name"])
        summary = f"List what uses {uses['name']}."
    elif tool is ToolChoice.auto and is_plain and not anchor and may_ask_for_a_map(query):
        kind, route = "first_contact_broad_task", ActionRoute("first_minute", mode=mode)
        command = session.command("agent", "first-minute", *asked, "--mode", mode)
        summary = "Get the lie of the land first."
    elif tool is ToolChoice.auto and anchor:
        kind, route = "exact_path", ActionRoute("context")
        command = session.command("agent", "context", *asked, "--anchor", anchor, "--tokens", str(tokens))
        summary = f"Read {anchor} with its surroundings."
    else:
        kind = _orientation_trigger(query, tool)
        chosen = wording.tool_for(query, mode) if tool is ToolChoice.auto else tool
        route = ActionRoute("orient", chosen, mode)
        command = session.command("agent", "orient", *asked, "--mode", mode, "--tool", chosen)
        summary = f"Find the files with {chosen}."
    return CommandOutcome(
        Routed(kind, echo, mode), next_action(Trigger(kind, "query", echo), route, command, summary)
    )


def _is_a_name(word: str) -> bool:
    """In "what uses memory", the last word is a topic."""
    return not (word.isalpha() and word.islower())


def _orientation_trigger(query: str, tool: ToolChoice) -> str:
    if tool is not ToolChoice.auto:
        return "explicit_tool_override"
    if wording.is_glob(query):
        return "glob_query"
    if wording.is_path_like(query):
        return "needs_orientation_before_context"
    if wording.is_identifier(query):
        return "exact_identifier"
    return (
        "broad_task" if wording.is_broad_task(query) and not wording.is_report(query) else "natural_language"
    )
