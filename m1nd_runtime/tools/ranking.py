"""Tools that answer a question in words."""

from typing import TYPE_CHECKING, Annotated

from m1nd_runtime.tools.common import (
    ByFile,
    MaxChars,
    MinScore,
    NodeTypes,
    Offset,
    Scope,
    TokenBudget,
    TopK,
    Words,
)
from m1nd_runtime.tools.parameters import About
from m1nd_runtime.tools.registry import Tier, tool

if TYPE_CHECKING:
    from m1nd_runtime.answers.orient import Orientation
    from m1nd_runtime.retrieval.activate import ActivateResult
    from m1nd_runtime.retrieval.seek import FocusResult, SeekResult
    from m1nd_runtime.runtime.call import Call

Verbose = Annotated[bool, About("Add each hit's score breakdown and connections.")]


@tool(tier=Tier.CORE, rows="results", example={"query": "where are totals rounded"})
def seek(
    call: "Call",
    query: Words,
    top_k: TopK = 8,
    scope: Scope = None,
    node_types: NodeTypes = (),
    min_score: MinScore = 0.1,
    group_by_file: ByFile = False,
    token_budget: TokenBudget = None,
    max_output_chars: MaxChars = None,
    offset: Offset = 0,
    verbose: Verbose = False,
) -> "SeekResult":
    """Find the code that a description, a name or a bug report is about, best first. A topic that is not
    in the repository gets no results, and the reason."""
    from m1nd_runtime.answers import seek as engine
    from m1nd_runtime.reply.budget import Window
    from m1nd_runtime.retrieval.seek import SeekRequest

    request = SeekRequest(query, scope, node_types, min_score, group_by_file)
    window = Window(top_k, offset, token_budget, max_output_chars)
    return engine.seek(call, request, window, verbose=verbose)


@tool(tier=Tier.FULL, rows="focus_set", example={"goal": "round totals after tax", "token_budget": 500})
def focus(
    call: "Call",
    goal: Words,
    token_budget: TokenBudget = 2000,
    top_k: TopK = 60,
    scope: Scope = None,
    node_types: NodeTypes = (),
    min_score: MinScore = 0.1,
    offset: Offset = 0,
    verbose: Verbose = False,
) -> "FocusResult":
    """The symbols that matter most to a goal, as many as fit a token budget, and what was left out."""
    from m1nd_runtime.answers import seek as engine
    from m1nd_runtime.reply.budget import Window
    from m1nd_runtime.retrieval.seek import SeekRequest

    request = SeekRequest(goal, scope, node_types, min_score)
    window = Window(top_k, offset, token_budget)
    return engine.focus(call, request, window, verbose=verbose)


@tool(tier=Tier.ESSENTIAL, rows="activated", example={"query": "cart totals"})
def activate(
    call: "Call",
    query: Words,
    top_k: TopK = 8,
    scope: Scope = None,
    group_by_file: ByFile = False,
    token_budget: TokenBudget = None,
    max_output_chars: MaxChars = None,
    offset: Offset = 0,
) -> "ActivateResult":
    """The best matches for a query together with the code that calls and inheritance tie to them, even
    where it shares no word with the query."""
    from m1nd_runtime.answers import seek as engine
    from m1nd_runtime.reply.budget import Window
    from m1nd_runtime.retrieval.seek import SeekRequest

    request = SeekRequest(query, scope, by_file=group_by_file)
    return engine.activate(call, request, Window(top_k, offset, token_budget, max_output_chars))


@tool(tier=Tier.FULL, rows="focus_nodes", example={"task": "totals are rounded before tax"})
def orient(
    call: "Call",
    task: Words,
    top_k: Annotated[int, About("Most focus nodes to return.", 1, 50)] = 8,
    scope: Scope = None,
) -> "Orientation":
    """Where to start on a task: the focus nodes, the central symbols near them, and first calls."""
    from m1nd_runtime.answers import orient as engine

    return engine.orientation(call, task, scope, top_k)
