"""Tools for the global workspace."""

from typing import TYPE_CHECKING, Annotated, Literal

from m1nd_runtime.tools.memory import Limit
from m1nd_runtime.tools.parameters import About
from m1nd_runtime.tools.registry import Tier, tool

if TYPE_CHECKING:
    from m1nd_runtime.memory.jspace.feeds import LiveFeed, RawFeed
    from m1nd_runtime.memory.jspace.leases import FeedbackStatus, JspaceOverview
    from m1nd_runtime.runtime.call import Call


@tool(tier=Tier.FULL, on_code=False, example={"view": "overview"}, is_activity=False)
def jspace(
    call: "Call",
    view: Annotated[
        Literal["overview", "live", "raw"], About("The top memories, their events, or agents' recent calls.")
    ] = "overview",
    limit: Limit = 50,
) -> "JspaceOverview | LiveFeed | RawFeed":
    """Show the 25 memories that are most in use (the "global workspace"), and recent activity."""
    from m1nd_runtime.memory.jspace.feeds import show

    return show(call, view, limit)


@tool(tier=Tier.FULL, on_code=False, writes=True, reads_when={"enabled": (None,)}, example={"enabled": True})
def jspace_feedback(
    call: "Call", enabled: Annotated[bool | None, About("Leave it out to see the state.")] = None
) -> "FeedbackStatus":
    """Switch leases on or off. A lease makes a much used memory rank higher and spares it from expiry."""
    from m1nd_runtime.memory.jspace.leases import feedback

    return feedback(call, enabled)
