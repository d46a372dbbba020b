"""Tools for a store as a whole: overviews, an agent's pinned context, and upkeep."""

from typing import TYPE_CHECKING, Annotated, Literal

from m1nd_runtime.memory.vocabulary import MAX_NAME_CHARS, GcRule, Repair
from m1nd_runtime.tools.common import Offset
from m1nd_runtime.tools.memory import Limit, Namespace, Query, Workspace, bank_of
from m1nd_runtime.tools.parameters import About
from m1nd_runtime.tools.registry import Tier, tool

if TYPE_CHECKING:
    from m1nd_runtime.memory.context import MemoryContext
    from m1nd_runtime.memory.garbage_collection import Collected
    from m1nd_runtime.memory.search.recall import RecallResult
    from m1nd_runtime.memory.sessions import SessionClusters
    from m1nd_runtime.memory.upkeep.conflicts import Conflicts
    from m1nd_runtime.memory.upkeep.dream import DreamStatus
    from m1nd_runtime.memory.upkeep.plans import UpkeepReport
    from m1nd_runtime.memory.upkeep.quality import Quality
    from m1nd_runtime.memory.views import MemoryRow, Page
    from m1nd_runtime.runtime.call import Call

DryRun = Annotated[bool, About("Only say what would change.")]
_UNLESS_APPLIED = {"dry_run": (True, None)}


@tool(tier=Tier.FULL, rows="results", example={"query": "why are totals rounded after tax"})
def ask(
    call: "Call",
    query: Query,
    node_types: Annotated[tuple[str, ...], About("Only these kinds, such as decision.")] = (),
    dependence_expansion: Annotated[bool, About("Add what the hits rest on.")] = False,
    workspace: Workspace = None,
    namespace: Namespace = None,
    agent_id: str = "default",
) -> "RecallResult":
    """The five memories that best answer a question. No language model is involved."""
    from m1nd_runtime.memory.search.recall_request import RecallRequest, answer_recall

    request = RecallRequest(
        query=query,
        limit=5,
        kinds=node_types,
        namespace=namespace,
        workspace=workspace,
        with_precursors=dependence_expansion,
    )
    return answer_recall(call, request, agent_id)


@tool(tier=Tier.FULL, example={"limit": 10})
def recent(
    call: "Call",
    limit: Limit = 10,
    offset: Offset = 0,
    workspace: Workspace = None,
    namespace: Namespace = None,
    agent_id: str = "default",
) -> "Page[MemoryRow]":
    """The newest memories."""
    from m1nd_runtime.memory import reading

    with bank_of(call) as bank:
        return reading.listing(
            bank, bank.scope(agent_id, workspace=workspace, namespace=namespace), limit, offset
        )


@tool(tier=Tier.FULL, example={})
def snapshot(
    call: "Call",
    token_budget: Annotated[int, About("Most tokens for the results.", 100, 4_000)] = 2_000,
    workspace: Workspace = None,
    namespace: Namespace = None,
    agent_id: str = "default",
) -> "Page[MemoryRow]":
    """The memories that matter most, within a token budget, to start a session with."""
    from m1nd_runtime.memory import reading

    with bank_of(call) as bank:
        return reading.snapshot(
            bank, bank.scope(agent_id, workspace=workspace, namespace=namespace), token_budget
        )


@tool(
    tier=Tier.FULL,
    on_code=False,
    writes=True,
    reads_when={"action": ("list", None)},
    example={"action": "list"},
)
def conflicts(
    call: "Call",
    action: Annotated[
        Literal["list", "detect"], About("`detect` looks again through the newest memories.")
    ] = "list",
    namespace: Namespace = None,
    agent_id: str = "default",
) -> "Conflicts":
    """Pairs of memories that may not both be true."""
    from m1nd_runtime.memory.upkeep.conflicts import detect, open_conflicts

    find = detect if action == "detect" else open_conflicts

    with bank_of(call, embeddings=action == "detect") as bank:
        return find(bank, bank.scope(agent_id, namespace=namespace))


@tool(tier=Tier.FULL, on_code=False, example={})
def cluster_sessions(
    call: "Call",
    threshold: Annotated[
        float | None, About("Least similarity. Default 0.85 by meaning, 0.4 by words.", 0, 1)
    ] = None,
    namespace: Namespace = None,
    agent_id: str = "default",
) -> "SessionClusters":
    """Group the latest 100 memories of the kind `session` by similarity."""
    from m1nd_runtime.memory import sessions

    with bank_of(call, embeddings=True) as bank:
        return sessions.cluster_sessions(bank, bank.scope(agent_id, namespace=namespace), threshold)


@tool(tier=Tier.FULL, on_code=False, example={})
def mine_sessions(call: "Call", workspace: Workspace = None, agent_id: str = "default") -> dict[str, int]:
    """Count the memories of the kind `session`, and those that others were learned from. It reads no
    transcript."""
    from m1nd_runtime.memory import sessions

    with bank_of(call) as bank:
        return sessions.session_counts(bank, bank.scope(agent_id, workspace=workspace))


@tool(tier=Tier.FULL, on_code=False, example={})
def list_namespaces(call: "Call", offset: Offset = 0) -> "Page[dict[str, object]]":
    """The project's namespaces, each with its number of memories."""
    from m1nd_runtime.memory import reading

    with bank_of(call) as bank:
        return reading.namespaces(bank, offset)


@tool(tier=Tier.FULL, on_code=False, writes=True, example={"namespace": "billing"})
def set_context(
    call: "Call",
    workspace: Annotated[str | None, About("The workspace to pin.", max_chars=MAX_NAME_CHARS)] = None,
    namespace: Annotated[str | None, About("The namespace to pin.", max_chars=MAX_NAME_CHARS)] = None,
    agent_id: str = "default",
) -> "MemoryContext":
    """Pin the namespace and workspace that this agent's memory calls use. With neither, unpin them."""
    from m1nd_runtime.memory.context import pin_context

    with bank_of(call) as bank:
        return pin_context(bank.store, agent_id, workspace, namespace)


@tool(tier=Tier.FULL, on_code=False, example={})
def get_context(call: "Call", agent_id: str = "default") -> "MemoryContext":
    """The namespace and workspace that this agent has pinned."""
    from m1nd_runtime.memory.context import context_of

    with bank_of(call) as bank:
        return context_of(bank.store, agent_id)


@tool(tier=Tier.FULL, example={})
def memory_quality(call: "Call", namespace: Namespace = None, agent_id: str = "default") -> "Quality":
    """Grade the memories: how many are stale, in conflict, repeated, expired or unlinked."""
    from m1nd_runtime.memory.upkeep.quality import quality

    with bank_of(call) as bank:
        return quality(bank, bank.scope(agent_id, namespace=namespace))


@tool(tier=Tier.FULL, destructive=True, reads_when=_UNLESS_APPLIED, example={})
def memory_gc(
    call: "Call",
    threshold: Annotated[float, About("The effective importance below which a memory goes.", 0, 1)] = 0.1,
    dry_run: DryRun = True,
    rule: Annotated[
        GcRule,
        About(
            "`expired`: sessions, events and what was given an expiry. `ttl`: also what is past its kind's"
            " time to live. `all`: also the faded."
        ),
    ] = "all",
    agent_id: str = "default",
) -> "Collected":
    """Archive the memories that have expired or faded. Important, pinned, recalled and still anchored ones
    are spared, and `restore` brings any back."""
    from m1nd_runtime.memory.garbage_collection import collect

    with bank_of(call) as bank:
        return collect(bank, agent_id, rule, threshold, dry_run=dry_run)


@tool(
    tier=Tier.FULL,
    on_code=False,
    destructive=True,
    reads_when=_UNLESS_APPLIED,
    example={"repairs": ["merge-duplicates"]},
)
def memory_repair(
    call: "Call",
    repairs: Annotated[tuple[Repair, ...], About("Default: all.")] = (),
    dry_run: DryRun = True,
    namespace: Namespace = None,
    agent_id: str = "default",
) -> "UpkeepReport":
    """Merge memories that say the same, and mend or add links."""
    from m1nd_runtime.memory.upkeep.repairs import repair

    with bank_of(call, embeddings=True) as bank:
        return repair(bank, repairs, bank.scope(agent_id, namespace=namespace), agent_id, dry_run=dry_run)


@tool(tier=Tier.FULL, on_code=False, writes=True, reads_when=_UNLESS_APPLIED, example={})
def dream(call: "Call", dry_run: DryRun = True, agent_id: str = "default") -> "UpkeepReport":
    """Consolidate the memories: reweigh automatic links, link isolated memories, and name clusters."""
    from m1nd_runtime.memory.upkeep import dream as engine

    with bank_of(call, embeddings=True) as bank:
        return engine.dream(bank, agent_id, dry_run=dry_run)


@tool(tier=Tier.FULL, on_code=False, example={})
def dream_status(call: "Call") -> "DreamStatus":
    """When the memories were last consolidated, and what that changed."""
    from m1nd_runtime.memory.upkeep import dream as engine

    with bank_of(call) as bank:
        return engine.dream_status(bank)
