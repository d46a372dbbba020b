"""The tools that an agent begins with."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Literal

from m1nd_runtime.limits import REPLY_CHARS
from m1nd_runtime.tools.common import MaxChars, Scope, Words
from m1nd_runtime.tools.parameters import About
from m1nd_runtime.tools.registry import Tier, tool

if TYPE_CHECKING:
    from m1nd_runtime.answers.delegate import Brief
    from m1nd_runtime.answers.north import NorthPacket
    from m1nd_runtime.answers.starting_files import StartingFiles
    from m1nd_runtime.runtime.call import Call


@tool(tier=Tier.CORE, example={"task": "totals are rounded before tax"}, any_binding=True)
def north(
    call: "Call",
    task: Words,
    top_k: Annotated[int, About("Most focus nodes.", 1, 50)] = 8,
    scope: Scope = None,
    verbose: Annotated[bool, About("Add the binding's fingerprint.", listed=False)] = False,
) -> "NorthPacket":
    """Call first on any task: where to start, what earlier work learned, one next move, and what m1nd
    cannot vouch for."""
    from m1nd_runtime.answers import north as engine

    return engine.north_with_alerts(call, task, scope, top_k, verbose=verbose)


@tool(tier=Tier.FULL, example={"task": "totals are rounded before tax"}, any_binding=True)
def delegate(
    call: "Call",
    task: Words,
    scope: Scope = None,
    token_budget: Annotated[int, About("Most tokens for the brief, at 4 characters each.", 1, 50_000)] = 2000,
) -> "Brief":
    """north's packet as a self-contained Markdown brief, to paste into a subagent's prompt."""
    from m1nd_runtime.answers import delegate as engine

    return engine.delegate(call, task, scope, token_budget)


@tool(tier=Tier.UNLISTED, rows="files", example={"task": "totals are rounded before tax"})
def starting_files(
    call: "Call",
    task: Words,
    top_k: Annotated[int, About("Most files.", 1, 50)] = 8,
    method: Annotated[
        Literal["audit", "glob", "search", "seek", "activate"] | None,
        About("The tool to search with. By default the form of the task decides."),
    ] = None,
    deep: Annotated[bool, About("Also follow the graph from the matches.")] = False,
    with_memory: Annotated[bool, About("Add the memories to read before starting.")] = False,
    max_output_chars: MaxChars = None,
) -> "StartingFiles":
    """north's leads as files. `m1nd agent first-minute` and `m1nd agent orient` print this reply."""
    from m1nd_runtime.answers import starting_files as engine
    from m1nd_runtime.answers.leads import LeadRequest

    # The reply names each file twice, in `files` and in `tool_reply`, so each gets half of the room.
    chars = (max_output_chars or REPLY_CHARS) // 2 or 1
    request = LeadRequest(task=task, top_k=top_k, method=method, is_deep=deep, max_chars=chars)
    return engine.starting_files(call, request, with_memory=with_memory)


@tool(
    tier=Tier.CORE,
    example={"tool": "help", "arguments": {"intent": "find dead code"}},
    destructive=True,
    on_code=False,
    forwards=True,
)
def run_tool(
    call: "Call",
    tool: Annotated[str, About("A tool's name. `help` lists all and shows their parameters.")],
    arguments: Annotated[Mapping[str, object] | None, About("Its arguments.")] = None,
) -> object:
    """Run any m1nd tool, also one that is not listed."""
    raise AssertionError("`unwrap` replaces this call with the one that it holds.")
