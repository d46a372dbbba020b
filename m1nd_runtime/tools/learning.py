"""Tools that take feedback, and that judge code by its record."""

from typing import TYPE_CHECKING, Annotated, Literal

from m1nd_runtime.limits import MAX_QUERY_CHARS
from m1nd_runtime.tools.common import Offset, Scope, TopK
from m1nd_runtime.tools.history import Depth
from m1nd_runtime.tools.parameters import About
from m1nd_runtime.tools.registry import Tier, tool

if TYPE_CHECKING:
    from m1nd_runtime.learning.feedback import Forgotten, Learned
    from m1nd_runtime.learning.risk import Panorama, TremorReport, TrustReport
    from m1nd_runtime.runtime.call import Call

NodeFilter = Annotated[str | None, About("Only nodes whose id holds this text.")]


@tool(
    tier=Tier.ESSENTIAL,
    writes=True,
    example={"query": "where are totals rounded", "feedback": "correct", "node_ids": ["Cart.total"]},
    masks=("query",),
)
def learn(
    call: "Call",
    query: Annotated[str, About("The question as it was asked.", max_chars=MAX_QUERY_CHARS)],
    feedback: Annotated[Literal["correct", "wrong", "partial"], About("What these nodes were for it.")],
    node_ids: Annotated[tuple[str, ...], About("Node ids, paths or names.")],
    strength: Annotated[float, About("How much this counts.", 0.01, 1, listed=False)] = 0.2,
    defect: Annotated[bool, About("False if it was not about a bug, so that `trust` ignores it.")] = True,
    agent_id: str | None = None,
) -> "Learned":
    """Say which code was right or wrong for a question. Similar questions then rank it accordingly, and
    seek's trust_envelope calibrates."""
    from m1nd_runtime.learning.feedback import FeedbackRequest
    from m1nd_runtime.monitoring import learn as engine

    return engine.learn(
        call,
        FeedbackRequest(query, feedback, node_ids, strength=strength, about_a_defect=defect, agent=agent_id),
    )


@tool(tier=Tier.FULL, destructive=True, example={"query": "where are totals rounded"}, masks=("query",))
def learn_reset(
    call: "Call",
    query: Annotated[
        str | None, About("Forget the feedback on this question.", max_chars=MAX_QUERY_CHARS)
    ] = None,
    node_ids: Annotated[tuple[str, ...], About("Forget the feedback on these nodes or files.")] = (),
    all: Annotated[bool, About("Forget all of this project's feedback.")] = False,
) -> "Forgotten":
    """Delete feedback that `learn` stored, with its effect on ranking, calibration and trust."""
    from m1nd_runtime.learning import feedback as engine

    return engine.forget(call, query, node_ids, all)


@tool(tier=Tier.FULL, rows="trust_scores", example={"node_filter": "shop/"})
def trust(
    call: "Call",
    scope: Annotated[Literal["file", "function", "class", "all"], About("The kind of node.")] = "file",
    node_filter: NodeFilter = None,
    min_history: Annotated[int, About("Least commits and reports for a score.", 0)] = 1,
    sort_by: Annotated[
        Literal["trust_asc", "trust_desc", "defects_desc", "recency"], About("The order.")
    ] = "trust_asc",
    decay_half_life_days: Annotated[
        float, About("How fast most of an event's weight fades.", 0.1, 3650)
    ] = 30.0,
    risk_cap: Annotated[float, About("The highest risk_multiplier.", 1, 3)] = 3.0,
    top_k: TopK = 20,
    offset: Offset = 0,
) -> "TrustReport":
    """How far code can be relied on, going by its fix commits, churn and feedback. Code without a record
    gets `insufficient_evidence` and no score."""
    from m1nd_runtime.learning import risk
    from m1nd_runtime.reply.budget import Window

    return risk.trust(
        call,
        Window(top_k, offset),
        scope=scope,
        node_filter=node_filter,
        least_events=min_history,
        sort_by=sort_by,
        half_life_days=decay_half_life_days,
        risk_cap=risk_cap,
    )


@tool(tier=Tier.FULL, rows="tremors", example={"window": "90d"})
def tremor(
    call: "Call",
    window: Depth = None,
    node_filter: NodeFilter = None,
    threshold: Annotated[float, About("Least magnitude to return.", 0)] = 0.1,
    min_observations: Annotated[int, About("Least commits and reports to judge by.", 2)] = 3,
    sensitivity: Annotated[float, About("Multiplies every magnitude.", 0.1, 10)] = 1.0,
    include_history: Annotated[bool, About("Add the count for each quarter of the window.")] = False,
    top_k: TopK = 20,
    offset: Offset = 0,
) -> "TremorReport":
    """Code whose commits, fixes and defect reports are speeding up or slowing down."""
    from m1nd_runtime.learning import risk
    from m1nd_runtime.reply.budget import Window

    return risk.tremor(
        call,
        Window(top_k, offset),
        depth=window,
        node_filter=node_filter,
        threshold=threshold,
        least_events=min_observations,
        sensitivity=sensitivity,
        with_history=include_history,
    )


@tool(tier=Tier.FULL, rows="modules", example={"top_n": 10})
def panoramic(call: "Call", scope: Scope = None, top_n: TopK = 50, offset: Offset = 0) -> "Panorama":
    """Source files ranked by risk, with reasons: fixes and churn, dependents, size, missing tests, cycles."""
    from m1nd_runtime.learning import risk
    from m1nd_runtime.reply.budget import Window

    return risk.panoramic(call, scope, Window(top_n, offset))
