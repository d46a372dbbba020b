"""Tools that walk the graph a step at a time."""

from typing import TYPE_CHECKING, Annotated, Literal, TypedDict

from m1nd_runtime.tools.common import NodeType, Offset, Words
from m1nd_runtime.tools.parameters import About
from m1nd_runtime.tools.registry import Tier, tool

if TYPE_CHECKING:
    from m1nd_runtime.graph.references import Ambiguous
    from m1nd_runtime.investigations.perspectives import Affinities, Closed, Inspected, PerspectiveList
    from m1nd_runtime.investigations.route_details import Peek
    from m1nd_runtime.investigations.walks import Comparison, PerspectiveView, RouteSuggestion
    from m1nd_runtime.runtime.call import Call

WalkId = Annotated[str, About("From perspective_start.")]
Version = Annotated[int, About("From the reply that listed the routes.")]
RouteId = Annotated[str | None, About("A route's id.")]
RouteIndex = Annotated[int | None, About("Or its number.", 1)]
Relation = Literal["calls", "references", "imports", "inherits", "implements", "overrides", "contains"]

_WALK = {"perspective_id": "perspective_1f2e3d4c"}
_ROUTE = {**_WALK, "route_set_version": 1234, "route_index": 1}


class LensArgument(TypedDict, total=False):
    relations: tuple[Relation, ...]
    direction: Literal["in", "out", "both"]
    node_types: tuple[NodeType, ...]
    scope: str


@tool(tier=Tier.FULL, writes=True, example={"query": "how are totals rounded"}, masks=("query", "lens"))
def perspective_start(
    call: "Call",
    query: Words,
    anchor_node: Annotated[str | None, About("Start here, instead of at what the query finds.")] = None,
    lens: Annotated[LensArgument | None, About("Narrows the routes. direction: in, out or both.")] = None,
    agent_id: str = "default",
) -> "PerspectiveView | Ambiguous":
    """Open a walk through the graph, kept across restarts. Its routes lead to callers, callees and members,
    ranked by the query."""
    from m1nd_runtime.investigations.records import Lens
    from m1nd_runtime.investigations.walks import start

    return start(call, agent_id, query, anchor_node, Lens(**lens or {}))


@tool(tier=Tier.FULL, example=_WALK)
def perspective_routes(
    call: "Call",
    perspective_id: WalkId,
    page: Annotated[int, About("Which page.", 1)] = 1,
    page_size: Annotated[int, About("Routes on a page.", 1, 10)] = 6,
    route_set_version: Annotated[int | None, About("To be told if the routes have changed since.")] = None,
) -> "PerspectiveView":
    """Where a walk stands, and a page of its routes in the code as it is now."""
    from m1nd_runtime.investigations.perspectives import routes

    return routes(call, perspective_id, page, page_size, route_set_version)


@tool(tier=Tier.FULL, example=_ROUTE)
def perspective_inspect(
    call: "Call",
    perspective_id: WalkId,
    route_set_version: Version,
    route_id: RouteId = None,
    route_index: RouteIndex = None,
) -> "Inspected":
    """One route: the line that makes it, and its target's signature, users and memories."""
    from m1nd_runtime.investigations.perspectives import inspect
    from m1nd_runtime.investigations.walks import RouteChoice

    return inspect(call, perspective_id, RouteChoice(route_set_version, route_id, route_index))


@tool(tier=Tier.FULL, example=_ROUTE)
def perspective_peek(
    call: "Call",
    perspective_id: WalkId,
    route_set_version: Version,
    route_id: RouteId = None,
    route_index: RouteIndex = None,
) -> "Peek":
    """The source at a route's target, without moving."""
    from m1nd_runtime.investigations.perspectives import peek
    from m1nd_runtime.investigations.walks import RouteChoice

    return peek(call, perspective_id, RouteChoice(route_set_version, route_id, route_index))


@tool(tier=Tier.FULL, writes=True, example=_ROUTE)
def perspective_follow(
    call: "Call",
    perspective_id: WalkId,
    route_set_version: Version,
    route_id: RouteId = None,
    route_index: RouteIndex = None,
) -> "PerspectiveView":
    """Move to a route's target, and get the routes from there."""
    from m1nd_runtime.investigations.walks import RouteChoice, follow

    return follow(call, perspective_id, RouteChoice(route_set_version, route_id, route_index))


@tool(tier=Tier.FULL, example=_ROUTE)
def perspective_affinity(
    call: "Call",
    perspective_id: WalkId,
    route_set_version: Version,
    route_id: RouteId = None,
    route_index: RouteIndex = None,
) -> "Affinities":
    """Likely links of a route's target that no edge shows: unresolved uses of its name, what its callers
    also call, and files that change with it."""
    from m1nd_runtime.investigations.perspectives import affinity
    from m1nd_runtime.investigations.walks import RouteChoice

    return affinity(call, perspective_id, RouteChoice(route_set_version, route_id, route_index))


@tool(tier=Tier.FULL, example={**_WALK, "route_set_version": 1234})
def perspective_suggest(
    call: "Call", perspective_id: WalkId, route_set_version: Version
) -> "RouteSuggestion":
    """A walk's best next step: a route that it has not visited, or going back."""
    from m1nd_runtime.investigations.perspectives import suggest

    return suggest(call, perspective_id, route_set_version)


@tool(tier=Tier.FULL, writes=True, example=_WALK, masks=("branch_name",))
def perspective_branch(
    call: "Call",
    perspective_id: WalkId,
    branch_name: Annotated[str | None, About("A name for the fork.", max_chars=200)] = None,
    agent_id: str | None = None,
) -> "PerspectiveView":
    """Fork a walk where it stands. The two then move apart."""
    from m1nd_runtime.investigations.walks import branch

    return branch(call, agent_id, perspective_id, branch_name)


@tool(tier=Tier.FULL, writes=True, example=_WALK)
def perspective_back(call: "Call", perspective_id: WalkId) -> "PerspectiveView":
    """Undo a walk's last step."""
    from m1nd_runtime.investigations.walks import back

    return back(call, perspective_id)


@tool(
    tier=Tier.FULL,
    example={"perspective_id_a": "perspective_1f2e3d4c", "perspective_id_b": "perspective_5b6a7980"},
)
def perspective_compare(call: "Call", perspective_id_a: WalkId, perspective_id_b: WalkId) -> "Comparison":
    """What two walks both visited, what only one did, and where they parted."""
    from m1nd_runtime.investigations.walks import compare

    return compare(call, perspective_id_a, perspective_id_b)


@tool(tier=Tier.FULL, example={})
def perspective_list(call: "Call", offset: Offset = 0, agent_id: str = "default") -> "PerspectiveList":
    """The open walks of this agent_id, newest first."""
    from m1nd_runtime.investigations.perspectives import open_walks
    from m1nd_runtime.reply.budget import Window

    return open_walks(call, agent_id, Window(50, offset))


@tool(tier=Tier.FULL, destructive=True, example=_WALK, on_code=False)
def perspective_close(call: "Call", perspective_id: WalkId) -> "Closed":
    """End a walk. Its branches stay; trail_save first keeps what it visited."""
    from m1nd_runtime.investigations.perspectives import close

    return close(call, perspective_id)
