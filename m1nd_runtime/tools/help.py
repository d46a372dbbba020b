"""The tool that explains the others."""

from typing import TYPE_CHECKING, Annotated, Literal

from m1nd_runtime.limits import MAX_QUERY_CHARS
from m1nd_runtime.tools.guidance import Help, Stage, guide
from m1nd_runtime.tools.parameters import About
from m1nd_runtime.tools.registry import Tier, tool
from m1nd_runtime.tools.trust import tier_of

if TYPE_CHECKING:
    from m1nd_runtime.runtime.call import Call


@tool(tier=Tier.ESSENTIAL, example={"tool_name": "north"}, any_binding=True, on_code=False)
def help(
    call: "Call",
    tool_name: Annotated[str | None, About("A tool to explain, with all its parameters.")] = None,
    intent: Annotated[str | None, About("What you want to do, to get the tools for it.")] = None,
    stage: Annotated[Stage | None, About("Where you are in your work.", listed=False)] = None,
    mode: Annotated[
        Literal["overview", "tool", "route", "recovery", "workflow"] | None,
        About("By default it follows from the other arguments.", listed=False),
    ] = None,
    error_text: Annotated[
        str | None, About("An error to get past.", max_chars=MAX_QUERY_CHARS, listed=False)
    ] = None,
    recent_tools: Annotated[tuple[str, ...], About("Just called, so suggested last.", listed=False)] = (),
    max_suggestions: Annotated[int, About("Most tools to suggest.", 1, 20, listed=False)] = 3,
    render: Annotated[Literal["full", "compact", "none"], About("How much text.", listed=False)] = "full",
) -> Help:
    """Names every tool, listed or not; explains one; or picks those for an intent."""
    return guide(
        tier_of(call),
        tool_name=tool_name,
        intent=intent,
        stage=stage,
        mode=mode,
        error_text=error_text,
        recent_tools=recent_tools,
        max_suggestions=max_suggestions,
        render=render,
    )
