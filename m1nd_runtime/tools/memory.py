"""Tools that write and find memories."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Annotated, Literal, NotRequired, TypedDict

from m1nd_runtime.limits import MAX_QUERY_CHARS
from m1nd_runtime.memory.vocabulary import (
    MAX_LABEL_CHARS,
    MAX_NAME_CHARS,
    MAX_TEXT_CHARS,
    Intent,
    Kind,
    LinkType,
    NoteState,
)
from m1nd_runtime.tools.common import Offset, Scope
from m1nd_runtime.tools.parameters import About
from m1nd_runtime.tools.registry import Tier, tool

if TYPE_CHECKING:
    from m1nd_runtime.memory.bank import Bank
    from m1nd_runtime.memory.boot import BootReply
    from m1nd_runtime.memory.linking import LinkResult
    from m1nd_runtime.memory.memorize import Memorized
    from m1nd_runtime.memory.search.recall import RecallResult
    from m1nd_runtime.memory.upkeep.cross_verify import CrossCheck
    from m1nd_runtime.memory.writing import MemoryWrite
    from m1nd_runtime.runtime.call import Call

AN_ID = "m3f9c2a71b4d0"
MemoryId = Annotated[str, About("A memory's id.", max_chars=MAX_NAME_CHARS)]
Query = Annotated[str, About("A question, or plain words.", max_chars=MAX_QUERY_CHARS)]
Limit = Annotated[int, About("Most results.", 1, 100)]
Namespace = Annotated[
    str | None, About("A namespace within the project.", max_chars=MAX_NAME_CHARS, listed=False)
]
Workspace = Annotated[
    str | None, About("A further grouping, beside the namespace.", max_chars=MAX_NAME_CHARS, listed=False)
]
Tags = Annotated[tuple[str, ...], About("Tags.", max_chars=100, max_items=20)]
Evidence = Annotated[
    tuple[str, ...], About("The code it rests on: path, path:line or a symbol.", max_items=50)
]
Expires = Annotated[
    str | None, About("When it should go: a date, a span such as 30d, or never.", max_chars=100)
]
Weight = Annotated[float, About("The link's strength.", 0, 1)]


def bank_of(call: "Call", *, embeddings: bool = False) -> AbstractContextManager["Bank"]:
    from m1nd_runtime.memory.banks import open_bank

    return open_bank(call, embeddings=embeddings)


@tool(
    tier=Tier.FULL,
    writes=True,
    example={"text": "Totals are rounded once, after tax.", "evidence": ["Cart.total"]},
)
def remember(
    call: "Call",
    text: Annotated[str, About("One thing worth knowing later.", max_chars=MAX_TEXT_CHARS)],
    category: Annotated[Kind, About("What kind of thing it is.")] = "general",
    importance: Annotated[int, About("4 and 5 are never collected.", 1, 5)] = 3,
    tags: Tags = (),
    entities: Annotated[
        tuple[str, ...],
        About("Names it is about, besides those found in it.", max_chars=MAX_NAME_CHARS, max_items=50),
    ] = (),
    evidence: Evidence = (),
    source: Annotated[
        str, About("Who said it: user, agent, external, or a name.", max_chars=MAX_NAME_CHARS)
    ] = "agent",
    created_at: Annotated[str | None, About("When it was learned, in ISO 8601. Default now.")] = None,
    supersedes: Annotated[
        tuple[str, ...], About("Ids of the memories that this corrects.", max_items=50)
    ] = (),
    confidence: Annotated[str | None, About("0 to 1, or low, medium, high, certain.")] = None,
    expires_at: Expires = None,
    namespace: Namespace = None,
    agent_id: str = "default",
) -> "MemoryWrite":
    """Store one memory. With evidence, it is flagged stale when that code changes. Nothing is replaced
    unless you say so: `candidates` are memories that it resembles or contradicts."""
    from m1nd_runtime.memory import writing
    from m1nd_runtime.memory.drafts import NewMemory

    new = NewMemory(
        text=text,
        kind=category,
        importance_level=importance,
        confidence=confidence,
        author=agent_id,
        source=source,
        tags=tags,
        entities=entities,
        evidence=evidence,
        created_at=created_at,
        expires=expires_at,
    )
    with bank_of(call, embeddings=True) as bank:
        return writing.remember(bank, new, bank.scope(agent_id, namespace=namespace), supersedes)


@tool(tier=Tier.CORE, rows="results", example={"query": "why are totals rounded after tax"})
def recall(
    call: "Call",
    query: Query,
    limit: Limit = 10,
    intent: Annotated[Intent | None, About("Default: read from the query.")] = None,
    category: Annotated[tuple[str, ...], About("Only these kinds, such as decision.", listed=False)] = (),
    node_types: Annotated[tuple[str, ...], About("The same as `category`.", listed=False)] = (),
    source: Annotated[str | None, About("Only from this source.", listed=False)] = None,
    author: Annotated[str | None, About("Only by this agent.", listed=False)] = None,
    tags: Annotated[tuple[str, ...], About("Only with all of these tags.", listed=False)] = (),
    since: Annotated[str | None, About("Only from this time on.", listed=False)] = None,
    until: Annotated[str | None, About("Only before this time.", listed=False)] = None,
    namespace: Namespace = None,
    workspace: Workspace = None,
    dependence_expansion: Annotated[bool, About("Add what the hits rest on.", listed=False)] = False,
    offset: Offset = 0,
    agent_id: str = "default",
) -> "RecallResult":
    """Find what earlier work learned, with its author, age, and whether the code it cites has changed
    since (`stale`). A question that no memory answers gets nothing. Retract a wrong one with `forget`."""
    from m1nd_runtime.memory.search.recall_request import RecallRequest, answer_recall

    request = RecallRequest(
        query=query,
        limit=limit,
        offset=offset,
        intent=intent,
        kinds=(*category, *node_types),
        source=source,
        author=author,
        tags=tags,
        since=since,
        until=until,
        namespace=namespace,
        workspace=workspace,
        with_precursors=dependence_expansion,
    )
    return answer_recall(call, request, agent_id)


@tool(
    tier=Tier.FULL,
    on_code=False,
    writes=True,
    example={"source": AN_ID, "target": "m80d1c55e02af", "type": "causal"},
)
def link(
    call: "Call",
    source: Annotated[str, About("A memory's id: the cause, or the one that supersedes.")],
    target: Annotated[str, About("Another memory's id.")],
    type: Annotated[LinkType, About("How they relate.")] = "semantic",
    weight: Weight = 1.0,
    note: Annotated[str, About("Why they are linked.", max_chars=MAX_LABEL_CHARS)] = "",
    remove: Annotated[bool, About("Remove this link instead.")] = False,
) -> "LinkResult":
    """Link two memories, so that recalling one leads to the other."""
    from m1nd_runtime.memory import linking

    with bank_of(call) as bank:
        return linking.link(bank, source, target, type, weight, note, remove=remove)


@tool(tier=Tier.FULL, on_code=False, destructive=True, example={"id": AN_ID})
def forget(
    call: "Call",
    id: MemoryId,
    reason: Annotated[str, About("Why it is wrong; kept in its history.", max_chars=MAX_LABEL_CHARS)] = "",
    agent_id: str = "default",
) -> "MemoryWrite":
    """Retract a memory, so that it no longer surfaces anywhere. `restore` undoes it."""
    from m1nd_runtime.memory import writing

    with bank_of(call) as bank:
        return writing.forget(bank, id, agent_id, reason)


@tool(tier=Tier.FULL, on_code=False, writes=True, example={"id": AN_ID})
def restore(
    call: "Call",
    id: MemoryId,
    version: Annotated[int | None, About("An earlier version to go back to.", 1)] = None,
    agent_id: str = "default",
) -> "MemoryWrite":
    """Bring back a forgotten or archived memory, or an earlier version of one."""
    from m1nd_runtime.memory import writing

    with bank_of(call) as bank:
        return writing.restore(bank, id, agent_id, version)


class ClaimFields(TypedDict):
    label: Annotated[str, About("", max_chars=MAX_LABEL_CHARS)]
    text: NotRequired[Annotated[str, About("", max_chars=MAX_TEXT_CHARS)]]
    evidence: NotRequired[Annotated[tuple[str, ...], About("path, path:line or symbol", max_items=50)]]
    confidence: NotRequired[Annotated[str, About("low, medium, high or 0-1")]]
    kind: NotRequired[Literal["entity", "state", "event"]]
    ambiguity: NotRequired[Annotated[str, About("", max_chars=MAX_LABEL_CHARS)]]
    depends_on: NotRequired[Annotated[tuple[str, ...], About("", max_chars=MAX_LABEL_CHARS, max_items=50)]]


@tool(
    tier=Tier.CORE,
    writes=True,
    example={
        "node_label": "Rounding",
        "claims": [
            {"label": "once", "text": "Totals are rounded once, after tax.", "evidence": ["Cart.total"]}
        ],
    },
)
def memorize(
    call: "Call",
    node_label: Annotated[str, About("The note's name. Its other claims stay.", max_chars=MAX_LABEL_CHARS)],
    claims: Annotated[tuple[ClaimFields, ...], About("What you learned.", max_items=100)],
    title: Annotated[str, About("A heading for the claims.", max_chars=MAX_LABEL_CHARS, listed=False)] = "",
    state: Annotated[NoteState, About("How far you checked it.", listed=False)] = "authored",
    output_path: Annotated[
        str | None, About("Also write the note to this .light.md file in the workspace.", listed=False)
    ] = None,
    replace: Annotated[
        bool, About("Archive your earlier claims of this note that these omit.", listed=False)
    ] = False,
    namespace: Namespace = None,
    agent_id: str = "default",
) -> "Memorized":
    """Save what you learned for later agents, anchored to code. It surfaces beside that code, and is
    flagged stale when the code changes."""
    from m1nd_runtime.memory import memorize as engine

    return engine.memorize(
        call,
        node_label,
        [engine.claim_from(each, section=title) for each in claims],
        author=agent_id,
        state=state,
        namespace=namespace,
        output_path=output_path,
        replace=replace,
    )


@tool(
    tier=Tier.FULL,
    writes=True,
    reads_when={"action": ("get", "list", "status")},
    example={"action": "set", "key": "test_command", "value": "pytest -q"},
)
def boot_memory(
    call: "Call",
    action: Annotated[Literal["set", "get", "list", "delete", "status"], About("What to do.")],
    key: Annotated[str | None, About("The entry's name.", max_chars=MAX_NAME_CHARS)] = None,
    value: Annotated[object, About("Any JSON.")] = None,
    tags: Tags = (),
    source_refs: Evidence = (),
    agent_id: str = "default",
) -> "BootReply":
    """Keep the few values that every session should start with. `north` shows them first."""
    from m1nd_runtime.memory import boot

    with bank_of(call) as bank:
        return boot.boot_memory(bank, action, key, value, tags, source_refs, agent_id)


@tool(tier=Tier.ESSENTIAL, example={"check": ["evidence_freshness"]})
def cross_verify(
    call: "Call",
    scope: Scope = None,
    check: Annotated[tuple[Literal["existence", "evidence_freshness"], ...], About("Default: all.")] = (),
    offset: Offset = 0,
) -> "CrossCheck":
    """List the memories whose cited code has changed since they were made, with what changed."""
    from m1nd_runtime.memory.upkeep import cross_verify as engine

    return engine.cross_verify(call, scope, check, offset)
