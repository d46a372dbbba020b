"""Tools that answer from git's history."""

from typing import TYPE_CHECKING, Annotated, Literal

from m1nd_runtime.tools.common import Offset, Scope, TopK
from m1nd_runtime.tools.parameters import About
from m1nd_runtime.tools.registry import Tier, tool

if TYPE_CHECKING:
    from m1nd_runtime.graph.references import Ambiguous
    from m1nd_runtime.history.ghost_edges import GhostEdges
    from m1nd_runtime.history.timeline import Timeline
    from m1nd_runtime.learning.predictions import CalibrationReport, Predictions
    from m1nd_runtime.runtime.call import Call

Subject = Annotated[str, About("A symbol, or the path of any tracked file.")]
Alpha = Annotated[float, About("The share of `act` verdicts that may be wrong.", 0.01, 0.6)]
Depth = Annotated[
    Literal["7d", "30d", "90d", "1y", "all"] | None,
    About("How far back to look. By default 30d, widened until it holds enough."),
]


@tool(tier=Tier.ESSENTIAL, rows="predictions", example={"changed_node": "shop/cart.py"})
def predict(
    call: "Call",
    changed_node: Subject,
    top_k: TopK = 10,
    alpha: Alpha = 0.25,
    min_co_change_count: Annotated[int, About("Least commits in common.", 1, listed=False)] = 2,
    include_velocity: Annotated[bool, About("Add how often it changes.", listed=False)] = True,
    offset: Offset = 0,
) -> "Predictions | Ambiguous":
    """The files likely to change with this one, from git history and the graph. Each has a probability and
    a verdict; `act` has a measured error rate on this repository."""
    from m1nd_runtime.learning import predictions
    from m1nd_runtime.reply.budget import Window

    return predictions.predict(
        call,
        changed_node,
        Window(top_k, offset),
        alpha=alpha,
        least_together=min_co_change_count,
        with_velocity=include_velocity,
    )


@tool(tier=Tier.FULL, example={"alpha": 0.2})
def calibrate_predict(
    call: "Call",
    alpha: Alpha = 0.25,
    top_k: Annotated[int, About("Partners to try for each file.", 1, 20)] = 10,
) -> "CalibrationReport":
    """How well `predict` does on this repository's latest commits, and the confidence from which it says
    `act`. `predict` calibrates itself; this only shows the evidence."""
    from m1nd_runtime.learning import predictions

    return predictions.calibrate_predict(call, alpha, top_k)


@tool(tier=Tier.FULL, rows="ghost_edges", example={"depth": "all"})
def ghost_edges(
    call: "Call",
    depth: Depth = None,
    scope: Scope = None,
    code_only: Annotated[bool, About("Only pairs of parsed source files.")] = False,
    top_k: TopK = 50,
    offset: Offset = 0,
) -> "GhostEdges":
    """Pairs of files that keep changing together although no import or call ties them: hidden coupling."""
    from m1nd_runtime.history import queries
    from m1nd_runtime.reply.budget import Window

    return queries.ghost_edges(call, depth, scope, Window(top_k, offset), code_only=code_only)


@tool(tier=Tier.FULL, rows="changes", example={"node": "shop/cart.py", "depth": "90d"}, targets=("node",))
def timeline(
    call: "Call",
    node: Subject,
    depth: Depth = None,
    include_co_changes: Annotated[bool, About("Add the files that changed in the same commits.")] = True,
    include_churn: Annotated[bool, About("Add each commit's lines added and deleted.")] = True,
    top_k: TopK = 10,
    offset: Offset = 0,
) -> "Timeline | Ambiguous":
    """The commits that changed a file or a symbol, newest first and through renames, with fixes marked."""
    from m1nd_runtime.history import queries
    from m1nd_runtime.reply.budget import Window

    return queries.timeline(
        call,
        node,
        depth,
        Window(top_k, offset),
        with_companions=include_co_changes,
        with_churn=include_churn,
    )
