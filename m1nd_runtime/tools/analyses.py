"""Tools that analyse structure: taint paths, duplicates, communities and run-time hot spots."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Literal

from m1nd_runtime.tools.common import MaxChars, Offset, Scope, TopK
from m1nd_runtime.tools.parameters import About
from m1nd_runtime.tools.registry import Tier, tool

if TYPE_CHECKING:
    from m1nd_runtime.graph.references import Ambiguous
    from m1nd_runtime.runtime.call import Call
    from m1nd_runtime.structure.communities import RefactorPlan
    from m1nd_runtime.structure.overlay import SpanOverlay
    from m1nd_runtime.structure.taint import Taint
    from m1nd_runtime.structure.twins import Twins

# These replies have further lists beside the one that is paged.
_ROWS_CHARS = 11_000


@tool(tier=Tier.FULL, rows="leaks", example={"entry_nodes": ["shop/cli.py"]})
def taint_trace(
    call: "Call",
    entry_nodes: Annotated[tuple[str, ...], About("Functions, classes or files where the data comes in.")],
    taint_type: Annotated[
        Literal["user_input", "sensitive_data", "custom"],
        About("Look for injection sinks, for logs and requests, or by your patterns."),
    ] = "user_input",
    boundary_patterns: Annotated[tuple[str, ...], About("Parts of names that mark further validators.")] = (),
    sink_patterns: Annotated[
        tuple[str, ...], About("Further sinks, such as db.run or .render_*.", max_chars=200)
    ] = (),
    max_depth: Annotated[int, About("Most calls in a path.", 0, 50)] = 15,
    top_k: TopK = 20,
    offset: Offset = 0,
) -> "Taint | Ambiguous":
    """Call paths from entry points to known sinks (commands, SQL, eval, files, requests), with the validators
    on the way. It is reachability, not data flow."""
    from m1nd_runtime.reply.budget import Window
    from m1nd_runtime.structure import taint

    return taint.trace(
        call.snapshot,
        entry_nodes,
        taint.Search.of(taint_type, boundary_patterns, sink_patterns, max_depth),
        Window(top_k, offset, max_chars=_ROWS_CHARS),
    )


@tool(tier=Tier.FULL, rows="pairs", example={"similarity_threshold": 0.9})
def twins(
    call: "Call",
    similarity_threshold: Annotated[float, About("Least similarity; 1 is the same structure.", 0.5, 1)] = 0.8,
    scope: Scope = None,
    node_types: Annotated[tuple[Literal["function", "class"], ...], About("What to compare.")] = (
        "function",
    ),
    include_tests: Annotated[bool, About("Compare tests and examples too.")] = False,
    top_k: TopK = 50,
    offset: Offset = 0,
    max_output_chars: MaxChars = None,
) -> "Twins":
    """Pairs of functions with the same or nearly the same structure, whatever their names, literals and
    comments. Accessors and other trivial functions are left out."""
    from m1nd_runtime.graph.scopes import scope_filter
    from m1nd_runtime.reply.budget import Window
    from m1nd_runtime.structure.twins import find_twins

    return find_twins(
        call.snapshot,
        scope_filter(call.snapshot, scope),
        similarity_threshold,
        Window(top_k, offset, max_chars=max_output_chars),
        kinds=node_types or ("function",),
        with_tests=include_tests,
    )


@tool(tier=Tier.FULL, rows="candidates", example={"scope": "shop"})
def refactor_plan(
    call: "Call",
    scope: Scope = None,
    granularity: Annotated[
        Literal["file", "symbol"] | None, About("What to group. By default symbols for up to 12 files.")
    ] = None,
    max_communities: Annotated[int, About("Most communities to return.", 1, 100)] = 10,
    min_community_size: Annotated[int, About("Least members of a community.", 1)] = 3,
    community_id: Annotated[int | None, About("Show only this community, at length.", 0)] = None,
    offset: Offset = 0,
) -> "RefactorPlan":
    """Groups of files or symbols that hold together (Leiden communities), each with the edges to cut to
    make it a module of its own. The same code gives the same plan."""
    from m1nd_runtime.graph.scopes import scope_filter
    from m1nd_runtime.reply.budget import Window
    from m1nd_runtime.structure import communities

    window = Window(max_communities, offset)
    return communities.refactor_plan(
        call.snapshot,
        scope_filter(call.snapshot, scope),
        granularity,
        min_community_size,
        window,
        only=community_id,
    )


@tool(
    tier=Tier.FULL,
    rows="hot_nodes",
    example={"spans": [{"name": "Cart.total", "duration_us": 1200, "count": 30}]},
)
def runtime_overlay(
    call: "Call",
    spans: Annotated[
        tuple[object, ...],
        About(
            "Objects of name, duration_us (of one call), count, is_error and attributes.",
            max_items=50_000,
            listed_type="object",
        ),
    ] = (),
    otlp_path: Annotated[str | None, About("A file of OTLP JSON traces in the workspace.")] = None,
    otlp: Annotated[Mapping[str, object] | None, About("An OTLP JSON document.")] = None,
    service_name: Annotated[str | None, About("Only this service's OTLP spans.")] = None,
    mapping_strategy: Annotated[
        Literal["label_match", "code_attribute", "exact_id"],
        About("Map by code.* attributes and then names, by attributes only, or by node ids as names."),
    ] = "label_match",
    top_k: TopK = 20,
    offset: Offset = 0,
) -> "SpanOverlay":
    """Map spans from a real run to the code: where the time and the errors are. Spans that are malformed or
    match nothing are counted and named. Nothing is stored."""
    from m1nd_runtime.reply.budget import Window
    from m1nd_runtime.structure.overlay import overlay
    from m1nd_runtime.structure.spans import read_spans

    given = read_spans(call.workspace, spans, otlp=otlp, otlp_path=otlp_path, service=service_name)
    return overlay(call.snapshot, given, mapping_strategy, Window(top_k, offset, max_chars=_ROWS_CHARS))
