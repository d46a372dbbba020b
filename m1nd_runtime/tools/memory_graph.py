"""Tools that list a store's memories and links, and measure their graph."""

from typing import TYPE_CHECKING, Annotated, Literal

from m1nd_runtime.memory.vocabulary import LinkType
from m1nd_runtime.tools.common import Offset
from m1nd_runtime.tools.memory import Limit, MemoryId, Namespace, Workspace, bank_of
from m1nd_runtime.tools.parameters import About
from m1nd_runtime.tools.registry import Tier, tool

if TYPE_CHECKING:
    from m1nd_runtime.memory.upkeep.analytics import Analytics, MemoryEdge
    from m1nd_runtime.memory.views import MemoryRow, Page
    from m1nd_runtime.runtime.call import Call


@tool(tier=Tier.FULL, example={"type": ["decision"]})
def list_nodes(
    call: "Call",
    type: Annotated[tuple[str, ...], About("Only these kinds, such as decision.")] = (),
    state: Annotated[Literal["active", "forgotten", "archived"], About("Which memories.")] = "active",
    limit: Limit = 50,
    offset: Offset = 0,
    workspace: Workspace = None,
    namespace: Namespace = None,
    agent_id: str = "default",
) -> "Page[MemoryRow]":
    """List memories by kind and state, newest first. It also shows those that `restore` can bring back."""

    from m1nd_runtime.memory import reading

    with bank_of(call) as bank:
        scope = bank.scope(agent_id, workspace=workspace, namespace=namespace)
        return reading.listing(bank, scope, limit, offset, kinds=type, state=state)


@tool(tier=Tier.FULL, on_code=False, example={"edge_type": "depends_on"})
def list_edges(
    call: "Call",
    node_id: MemoryId | None = None,
    edge_type: Annotated[LinkType | None, About("Only links of this type.")] = None,
    limit: Limit = 100,
    offset: Offset = 0,
    namespace: Namespace = None,
    agent_id: str = "default",
) -> "Page[MemoryEdge]":
    """List the links between active memories, or those of one memory."""
    from m1nd_runtime.memory.upkeep.analytics import edges
    from m1nd_runtime.reply.budget import Window

    with bank_of(call) as bank:
        return edges(
            bank, bank.scope(agent_id, namespace=namespace), node_id, edge_type, Window(limit, offset)
        )


@tool(tier=Tier.FULL, on_code=False, example={})
def memory_analytics(call: "Call", namespace: Namespace = None, agent_id: str = "default") -> "Analytics":
    """The shape of the graph of memories: counts by type, density, components and hubs."""
    from m1nd_runtime.memory.upkeep.analytics import analytics

    with bank_of(call) as bank:
        return analytics(bank, bank.scope(agent_id, namespace=namespace))
