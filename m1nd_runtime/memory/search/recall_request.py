"""A recall as a caller asks for it: its filters are parsed, and an empty answer points to other stores."""

from dataclasses import dataclass, replace

from m1nd_runtime.memory.banks import open_bank
from m1nd_runtime.memory.record import kinds_from
from m1nd_runtime.memory.search.recall import RecallResult, recall
from m1nd_runtime.memory.times import parse_time
from m1nd_runtime.reply.budget import Window
from m1nd_runtime.runtime.call import Call


@dataclass(frozen=True, kw_only=True)
class RecallRequest:
    query: str
    limit: int
    offset: int = 0
    intent: str | None = None
    kinds: tuple[str, ...] = ()
    source: str | None = None
    author: str | None = None
    tags: tuple[str, ...] = ()
    since: str | None = None
    until: str | None = None
    namespace: str | None = None
    workspace: str | None = None
    with_precursors: bool = False


def answer_recall(call: Call, request: RecallRequest, agent: str) -> RecallResult:
    with open_bank(call, embeddings=True) as bank:
        wanted = replace(
            bank.scope(agent, workspace=request.workspace, namespace=request.namespace),
            kinds=kinds_from(request.kinds),
            source=request.source or None,
            author=request.author or None,
            tags=request.tags,
            since=parse_time(request.since) if request.since else None,
            until=parse_time(request.until) if request.until else None,
        )
        window = Window(request.limit, request.offset)
        found = recall(
            bank, request.query, wanted, window, request.intent, precursors=request.with_precursors
        )
    if not found.results:
        from m1nd_runtime.memory.storage.related_stores import memory_kept_apart

        if elsewhere := memory_kept_apart(call.runtime):
            call.notify(str(elsewhere))
    return found
