"""Tools that keep an investigation, and a region's baseline, for later."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Literal, NotRequired, TypedDict

from m1nd_runtime.limits import MAX_QUERY_CHARS
from m1nd_runtime.tools.common import MaxChars, Offset
from m1nd_runtime.tools.parameters import About
from m1nd_runtime.tools.registry import Tier, tool

if TYPE_CHECKING:
    from m1nd_runtime.investigations.locks import LockDiff, Locked, Released
    from m1nd_runtime.investigations.trail_status import ResumedTrail
    from m1nd_runtime.investigations.trails import SavedTrail, TrailList
    from m1nd_runtime.runtime.call import Call

Statement = Annotated[str, About("One sentence.", max_chars=1_000)]
Share = Annotated[float, About("Default 0.5.", 0, 1)]
Nodes = Annotated[tuple[str, ...], About("Node ids, paths or names.", max_items=50)]
Tags = Annotated[tuple[str, ...], About("Tags.", max_chars=100, max_items=20)]
LockId = Annotated[str, About("From lock_create.")]

_LOCK = {"lock_id": "lock_1f2e3d4c"}


class Hypothesis(TypedDict):
    statement: Statement
    confidence: NotRequired[Share]
    supporting_nodes: NotRequired[Nodes]
    contradicting_nodes: NotRequired[Nodes]


class Conclusion(TypedDict):
    statement: Statement
    confidence: NotRequired[Share]
    supporting_nodes: NotRequired[Nodes]
    from_hypotheses: NotRequired[tuple[str, ...]]


class Visited(TypedDict):
    node_external_id: Annotated[str, About("A node id, path or name.")]
    annotation: NotRequired[Statement]
    relevance: NotRequired[Share]


@tool(
    tier=Tier.FULL,
    writes=True,
    example={
        "label": "totals are a cent off",
        "hypotheses": [{"statement": "Tax is rounded twice", "supporting_nodes": ["Cart.total"]}],
    },
    masks=(
        "label",
        "hypotheses",
        "conclusions",
        "open_questions",
        "tags",
        "summary",
        "visited_nodes",
        "activation_boosts",
    ),
)
def trail_save(
    call: "Call",
    label: Annotated[str, About("Its name. Your earlier trail of this name is archived.", max_chars=200)],
    hypotheses: Annotated[tuple[Hypothesis, ...], About("What may be true.", max_items=100)] = (),
    conclusions: Annotated[tuple[Conclusion, ...], About("What was settled.", max_items=100)] = (),
    open_questions: Annotated[tuple[str, ...], About("What is left to find out.", max_chars=1_000)] = (),
    tags: Tags = (),
    summary: Annotated[str | None, About("Where things stand.", max_chars=2_000)] = None,
    visited_nodes: Annotated[
        tuple[Visited, ...], About("By default, all that your open perspectives visited.")
    ] = (),
    activation_boosts: Annotated[
        Mapping[str, object] | None,
        About("A relevance from 0 to 1 for each node, which orders them on resume."),
    ] = None,
    agent_id: str = "default",
) -> "SavedTrail":
    """Store an unfinished investigation, anchored to the code that it rests on."""
    from m1nd_runtime.investigations.trails import TrailDraft, save

    draft = TrailDraft(
        label=label,
        summary=summary,
        hypotheses=hypotheses,
        conclusions=conclusions,
        open_questions=open_questions,
        tags=tags,
        visited=visited_nodes,
        boosts=activation_boosts or {},
    )
    return save(call, agent_id, draft)


@tool(tier=Tier.FULL, example={"trail_id": "trail_1f2e3d4c"})
def trail_resume(
    call: "Call",
    trail_id: Annotated[str, About("From trail_save or trail_list.")],
    force: Annotated[bool, About("Even if over half of its nodes are gone.")] = False,
    max_output_chars: MaxChars = None,
) -> "ResumedTrail":
    """Resume a saved investigation: where its code is now, what has changed, and which claims to recheck."""
    from m1nd_runtime.investigations.trails import resume

    return resume(call, trail_id, max_output_chars, force=force)


@tool(
    tier=Tier.FULL, writes=True, example={"trail_ids": ["trail_1f2e3d4c", "trail_5b6a7980"]}, masks=("label",)
)
def trail_merge(
    call: "Call",
    trail_ids: Annotated[tuple[str, ...], About("Two or more.", max_items=10)],
    label: Annotated[str | None, About("The new trail's name.", max_chars=200)] = None,
    agent_id: str = "default",
) -> "ResumedTrail":
    """Join trails into a new one. Claims that conflict are both kept, and shown with the reason."""
    from m1nd_runtime.investigations.trails import merge

    return merge(call, agent_id, trail_ids, label)


@tool(tier=Tier.FULL, example={})
def trail_list(
    call: "Call",
    filter_agent_id: Annotated[str | None, About("Only this agent's.")] = None,
    filter_status: Annotated[
        Literal["active", "saved", "archived", "stale", "merged"] | None,
        About("By default, all but archived."),
    ] = None,
    filter_tags: Annotated[tuple[str, ...], About("Only those with all of these.")] = (),
    offset: Offset = 0,
) -> "TrailList":
    """The saved investigations, newest first, with how much of their code has changed."""
    from m1nd_runtime.investigations.trails import list_trails
    from m1nd_runtime.reply.budget import Window

    return list_trails(call, filter_agent_id, filter_status, filter_tags, Window(50, offset))


@tool(
    tier=Tier.UNLISTED,
    writes=True,
    example={"scope": "subgraph", "root_nodes": ["Cart.total"]},
    masks=("query",),
)
def lock_create(
    call: "Call",
    scope: Annotated[Literal["node", "subgraph", "query_neighborhood", "path"], About("The region's shape.")],
    root_nodes: Nodes,
    radius: Annotated[int | None, About("Uses to follow. Default 1 for a subgraph, else 0.", 0, 4)] = None,
    query: Annotated[str | None, About("Its best hits join the roots.", max_chars=MAX_QUERY_CHARS)] = None,
    path_nodes: Nodes = (),
    agent_id: str = "default",
) -> "Locked":
    """Take a baseline of a region of the graph. It blocks no edit."""
    from m1nd_runtime.investigations.locks import create

    return create(call, agent_id, scope, root_nodes, radius=radius, query=query, path=path_nodes)


@tool(tier=Tier.UNLISTED, writes=True, example={**_LOCK, "strategy": "on_ingest"})
def lock_watch(
    call: "Call",
    lock_id: LockId,
    strategy: Annotated[
        Literal["manual", "on_ingest", "on_learn"], About("Never, on each tick of the daemon, or on `learn`.")
    ],
) -> "Locked":
    """Choose when a change inside a lock raises an alert."""
    from m1nd_runtime.monitoring.daemon import watch_lock

    return watch_lock(call, lock_id, strategy)


@tool(tier=Tier.UNLISTED, example=_LOCK)
def lock_diff(call: "Call", lock_id: LockId, max_output_chars: MaxChars = None) -> "LockDiff":
    """The nodes and edges of a lock's region that have changed since its baseline."""
    from m1nd_runtime.investigations.locks import diff

    return diff(call, lock_id, max_output_chars)


@tool(tier=Tier.UNLISTED, destructive=True, example=_LOCK)
def lock_rebase(call: "Call", lock_id: LockId) -> "Locked":
    """Make the present state a lock's baseline."""
    from m1nd_runtime.investigations.locks import rebase

    return rebase(call, lock_id)


@tool(tier=Tier.UNLISTED, destructive=True, example=_LOCK, on_code=False)
def lock_release(call: "Call", lock_id: LockId) -> "Released":
    """Drop a lock."""
    from m1nd_runtime.investigations.locks import release

    return release(call, lock_id)
