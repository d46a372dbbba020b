"""Tools that describe the graph: a path through it, a type's uses, its measures, and a picture of it."""

from typing import TYPE_CHECKING, Annotated, Literal

from m1nd_runtime.limits import REPLY_CHARS
from m1nd_runtime.tools.common import MaxChars, NodeTypes, Offset, Scope, TopK
from m1nd_runtime.tools.parameters import About
from m1nd_runtime.tools.registry import Tier, tool

if TYPE_CHECKING:
    from m1nd_runtime.graph.references import Ambiguous
    from m1nd_runtime.impact.relations.diagram import Diagram
    from m1nd_runtime.impact.relations.metrics import Metrics
    from m1nd_runtime.impact.relations.paths import Connection
    from m1nd_runtime.impact.relations.type_trace import TypeTrace
    from m1nd_runtime.runtime.call import Call

Reference = Annotated[str, About("A name, dotted name, path, path:line or node id.")]


@tool(tier=Tier.ESSENTIAL, example={"source": "main", "target": "vat"}, targets=("source", "target"))
def why(
    call: "Call",
    source: Reference,
    target: Reference,
    max_hops: Annotated[int, About("Longest path.", 1, 20)] = 6,
) -> "Connection | Ambiguous":
    """Show how two pieces of code are connected, and whether any step is a guess."""
    from m1nd_runtime.impact.relations import paths as engine

    return engine.why(call.snapshot, source, target, max_hops)


@tool(tier=Tier.FULL, example={"target": "Cart"}, targets=("target",))
def type_trace(
    call: "Call",
    target: Reference,
    direction: Annotated[
        Literal["forward", "reverse", "both"],
        About("forward: where it is used. reverse: the types that it is made of."),
    ] = "forward",
    max_hops: Annotated[int, About("Most steps through subtypes and aliases.", 1, 10)] = 4,
    top_k: TopK = 50,
    group_by_file: Annotated[bool, About("Return file_groups in place of usages.")] = True,
    offset: Offset = 0,
) -> "TypeTrace | Ambiguous":
    """Find where a class, struct, interface or enum is constructed, extended, named and used, also through
    its subtypes."""
    from m1nd_runtime.impact.relations import type_trace as engine
    from m1nd_runtime.reply.budget import Window

    window = Window(top_k, offset, max_chars=REPLY_CHARS - 2_000)
    return engine.type_trace(call.snapshot, target, direction, max_hops, window, by_file=group_by_file)


@tool(tier=Tier.FULL, example={"scope": "shop", "node_types": ["function"], "sort": "complexity_desc"})
def metrics(
    call: "Call",
    scope: Scope = None,
    node_types: NodeTypes = ("file",),
    top_k: TopK = 50,
    sort: Annotated[
        Literal["loc_desc", "complexity_desc", "pagerank_desc", "name_asc"],
        About("The order of the entries."),
    ] = "loc_desc",
    offset: Offset = 0,
) -> "Metrics":
    """Measure files or symbols: lines, cyclomatic complexity, users, things used, and PageRank."""
    from m1nd_runtime.graph.scopes import scope_filter
    from m1nd_runtime.impact.relations import metrics as engine
    from m1nd_runtime.reply.budget import Window

    types, window = node_types or ("file",), Window(top_k, offset)
    return engine.metrics(call.snapshot, scope_filter(call.snapshot, scope), types, sort, window)


@tool(tier=Tier.FULL, example={"center": "Cart.total"}, targets=("center",))
def diagram(
    call: "Call",
    center: Annotated[
        str | None, About("A symbol or file to draw around. Without one, the most linked files.")
    ] = None,
    scope: Scope = None,
    format: Annotated[Literal["mermaid", "dot"], About("The diagram's language.")] = "mermaid",
    max_nodes: Annotated[int, About("Most nodes to draw.", 1, 300)] = 30,
    depth: Annotated[int, About("Most steps from the center.", 1, 6)] = 2,
    node_types: NodeTypes = (),
    show_relations: Annotated[bool, About("Label the arrows.")] = True,
    show_pagerank: Annotated[bool, About("Add each node's PageRank.")] = False,
    direction: Annotated[
        Literal["td", "tb", "lr", "bt", "rl"], About("Top down, left to right, and so on.")
    ] = "td",
    max_output_chars: MaxChars = None,
) -> "Diagram | Ambiguous":
    """Draw a symbol or file with its users and uses, or the links between files, as Mermaid or DOT."""
    from m1nd_runtime.impact.relations import diagram as engine

    extent = engine.Extent(center, scope, depth, max_nodes, node_types)
    style = engine.Style(format, direction.upper(), show_relations, show_pagerank)
    return engine.diagram(call.snapshot, extent, style, max_output_chars or REPLY_CHARS)
