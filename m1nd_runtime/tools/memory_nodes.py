"""Tools for single memories and their links. In their names, a node is a memory and an edge is a link."""

from typing import TYPE_CHECKING, Annotated, Literal, NotRequired, TypedDict

from m1nd_runtime.memory.vocabulary import (
    MAX_LABEL_CHARS,
    MAX_TEXT_CHARS,
    EpistemicLabel,
    Kind,
    LinkType,
    Status,
)
from m1nd_runtime.tools.common import Offset
from m1nd_runtime.tools.memory import (
    AN_ID,
    Evidence,
    Expires,
    MemoryId,
    Namespace,
    Tags,
    Weight,
    Workspace,
    bank_of,
)
from m1nd_runtime.tools.parameters import About
from m1nd_runtime.tools.registry import Tier, tool

if TYPE_CHECKING:
    from m1nd_runtime.memory.drafts import NewMemory
    from m1nd_runtime.memory.linking import LinkResult
    from m1nd_runtime.memory.reading import Evolution, MemoryDetail, VersionHistory
    from m1nd_runtime.memory.search.link_traversal import Dependence, LinkStep
    from m1nd_runtime.memory.upkeep.plans import UpkeepReport
    from m1nd_runtime.memory.views import Page
    from m1nd_runtime.memory.writing import MemoryWrite
    from m1nd_runtime.runtime.call import Call

_LABEL = About("A short title.", max_chars=MAX_LABEL_CHARS)
_CONTENT = About("What should be remembered.", max_chars=MAX_TEXT_CHARS)
_SUMMARY = About("The content in a sentence.", max_chars=1_000)
_KNOWN_HOW = About("How it is known.")


class NodeFields(TypedDict):
    label: Annotated[str, _LABEL]
    type: Kind
    content: NotRequired[Annotated[str, _CONTENT]]
    summary: NotRequired[Annotated[str, _SUMMARY]]
    epistemic_label: NotRequired[EpistemicLabel]
    evidence: NotRequired[Evidence]


def _new_memory(node: NodeFields, author: str) -> "NewMemory":
    from m1nd_runtime.memory.drafts import NewMemory

    return NewMemory(
        text=node.get("content", ""),
        kind=node["type"],
        label=node["label"],
        summary=node.get("summary", ""),
        epistemic_label=node.get("epistemic_label", "unknown"),
        evidence=node.get("evidence", ()),
        author=author,
    )


@tool(
    tier=Tier.FULL,
    writes=True,
    example={"label": "Rounding", "type": "decision", "content": "Round once, after tax."},
)
def create_node(
    call: "Call",
    label: Annotated[str, _LABEL],
    type: Annotated[Kind, About("What kind of thing it is.")],
    content: Annotated[str, _CONTENT] = "",
    summary: Annotated[str, _SUMMARY] = "",
    epistemic_label: Annotated[EpistemicLabel, _KNOWN_HOW] = "unknown",
    evidence: Evidence = (),
    workspace: Workspace = None,
    namespace: Namespace = None,
    agent_id: str = "default",
) -> "MemoryWrite":
    """Store a memory under a label. A repeat gives the existing one, reinforced if another agent says it."""
    from m1nd_runtime.memory.writing import store_all

    node = NodeFields(
        label=label,
        type=type,
        content=content,
        summary=summary,
        epistemic_label=epistemic_label,
        evidence=evidence,
    )
    with bank_of(call, embeddings=True) as bank:
        return store_all(
            bank,
            [_new_memory(node, agent_id)],
            bank.scope(agent_id, workspace=workspace, namespace=namespace),
        )[0]


@tool(tier=Tier.FULL, writes=True, example={"nodes": [{"label": "Rounding", "type": "decision"}]})
def create_nodes(
    call: "Call",
    nodes: Annotated[tuple[NodeFields, ...], About("The memories.", max_items=50)],
    workspace: Workspace = None,
    namespace: Namespace = None,
    agent_id: str = "default",
) -> dict[str, list["MemoryWrite"]]:
    """Store several memories, all or none."""
    from m1nd_runtime.memory.writing import store_batch

    new = [_new_memory(node, agent_id) for node in nodes]
    with bank_of(call, embeddings=True) as bank:
        return {
            "results": store_batch(bank, new, bank.scope(agent_id, workspace=workspace, namespace=namespace))
        }


@tool(tier=Tier.FULL, example={"node_id": AN_ID})
def get_node(
    call: "Call",
    node_id: MemoryId,
    offset: Annotated[int, About("Where in a long text to go on.", 0)] = 0,
) -> "MemoryDetail":
    """One memory in full, with the state of each piece of its evidence."""
    from m1nd_runtime.memory import reading

    with bank_of(call) as bank:
        return reading.detail(bank, node_id, offset)


@tool(tier=Tier.FULL, on_code=False, example={"node_id": AN_ID})
def history(call: "Call", node_id: MemoryId, offset: Offset = 0) -> "VersionHistory":
    """Every version of a memory, newest first: who changed what, and when."""
    from m1nd_runtime.memory import reading

    with bank_of(call) as bank:
        return reading.history(bank, node_id, offset)


@tool(tier=Tier.FULL, writes=True, example={"node_id": AN_ID, "status": "supported"})
def update_node(
    call: "Call",
    node_id: MemoryId,
    label: Annotated[str | None, _LABEL] = None,
    content: Annotated[str | None, _CONTENT] = None,
    summary: Annotated[str | None, _SUMMARY] = None,
    importance: Annotated[float | None, About("From 0.8 it is never collected.", 0, 1)] = None,
    epistemic_label: Annotated[EpistemicLabel | None, _KNOWN_HOW] = None,
    status: Annotated[Status | None, About("Whether it has held up.")] = None,
    pinned: Annotated[bool | None, About("Never expire or collect it.")] = None,
    tags: Tags | None = None,
    evidence: Evidence | None = None,
    expires_at: Expires = None,
    agent_id: str = "default",
) -> "MemoryWrite":
    """Change a memory. It keeps its id, and the old version stays in its history. Giving `evidence`
    anchors it to the code as it is now, which is how a stale memory that still holds is made fresh."""
    from m1nd_runtime.memory import writing

    changes = {
        "label": label,
        "text": content,
        "summary": summary,
        "importance": importance,
        "epistemic_label": epistemic_label,
        "status": status,
        "pinned": pinned,
        "tags": tags,
    }
    with bank_of(call, embeddings=True) as bank:
        return writing.update(bank, node_id, agent_id, changes, evidence, expires_at)


@tool(tier=Tier.FULL, on_code=False, destructive=True, example={"node_id": AN_ID})
def delete_node(call: "Call", node_id: MemoryId, agent_id: str = "default") -> "MemoryWrite":
    """The same as `forget`: retract a memory. `restore` brings it back with its links."""
    from m1nd_runtime.memory import writing

    with bank_of(call) as bank:
        return writing.forget(bank, node_id, agent_id)


@tool(
    tier=Tier.FULL,
    on_code=False,
    writes=True,
    example={"source_id": AN_ID, "target_id": "m80d1c55e02af", "edge_type": "depends_on"},
)
def create_edge(
    call: "Call",
    source_id: MemoryId,
    target_id: MemoryId,
    edge_type: Annotated[LinkType, About("How the source relates to the target.")],
    weight: Weight = 1.0,
) -> "LinkResult":
    """The same as `link`: connect two memories."""
    from m1nd_runtime.memory import linking

    with bank_of(call) as bank:
        return linking.link(bank, source_id, target_id, edge_type, weight)


@tool(tier=Tier.FULL, example={"node_id": AN_ID})
def neighbors(
    call: "Call",
    node_id: MemoryId,
    depth: Annotated[int, About("How many links to follow.", 1, 5)] = 1,
    edge_type: Annotated[LinkType | None, About("Only links of this type.")] = None,
    offset: Offset = 0,
) -> "Page[LinkStep]":
    """The memories that are linked to one, nearest first."""
    from m1nd_runtime.memory.search import link_traversal

    with bank_of(call) as bank:
        return link_traversal.neighbors(bank, node_id, depth, edge_type, offset)


@tool(tier=Tier.FULL, example={"query": "round after tax"})
def dependence(
    call: "Call",
    node_id: MemoryId | None = None,
    query: Annotated[str, About("Words that find the memory, in place of its id.")] = "",
    namespace: Namespace = None,
    max_depth: Annotated[int, About("How many links to follow.", 1, 5)] = 3,
    agent_id: str = "default",
) -> "Dependence":
    """Trace what a memory rests on, and name the blind spots: what is stale, or rests on nothing."""
    from m1nd_runtime.memory.search import link_traversal

    with bank_of(call, embeddings=not node_id) as bank:
        return link_traversal.dependence(
            bank, node_id, query, bank.scope(agent_id, namespace=namespace), max_depth
        )


@tool(
    tier=Tier.FULL, on_code=False, destructive=True, example={"node_id": AN_ID, "feedback": "missing_context"}
)
def refine_connectivity(
    call: "Call",
    node_id: MemoryId,
    feedback: Annotated[
        Literal["missing_context", "too_much_noise", "granularity_mismatch"], About("What was wrong.")
    ],
    agent_id: str = "default",
) -> "UpkeepReport":
    """Act on a poor recall: link a memory to those like it, drop its weak links, or check its size."""
    from m1nd_runtime.memory.upkeep import repairs

    with bank_of(call, embeddings=True) as bank:
        return repairs.refine(bank, node_id, feedback, agent_id)


@tool(tier=Tier.FULL, on_code=False, example={"node_id": AN_ID})
def evolution(call: "Call", node_id: MemoryId) -> "Evolution":
    """Whether a memory is volatile, evolving or stable, by its age, versions and use."""
    from m1nd_runtime.memory import reading

    with bank_of(call) as bank:
        return reading.evolution(bank, node_id)
