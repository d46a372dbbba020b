"""What a change would break, joined with what earlier work learned about the same code."""

from collections.abc import Callable
from dataclasses import dataclass, field

from m1nd_runtime.documents.docs_to_update import DocSectionCache
from m1nd_runtime.documents.views import DocToUpdate
from m1nd_runtime.federation.membership import members
from m1nd_runtime.graph.references import Ambiguous, find_one
from m1nd_runtime.impact import report
from m1nd_runtime.index.snapshot import Node
from m1nd_runtime.memory.search.surfaced import SurfacedMemory
from m1nd_runtime.memory.search.surfacing import memories_for
from m1nd_runtime.reply.paging import Pages
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.wire import INLINE

_DOCS = "docs_to_update"
_DOC_ROWS = 6


@dataclass(frozen=True)
class ImpactReply:
    impact: report.Impact = field(metadata=INLINE)
    docs_to_update: list[DocToUpdate] | None
    total_docs_to_update: int | None
    memory_nearby: list[SurfacedMemory] | None


def impact(
    call: Call, reference: str, request: report.ImpactRequest, pages: Pages
) -> ImpactReply | Ambiguous:
    if any(each.root for each in members(call)):
        return _across_repositories(call, reference, request, pages)
    node = find_one(call.snapshot, reference, "node_id")
    if isinstance(node, Ambiguous):
        return node
    return _with_docs_and_memories(
        call,
        node,
        request,
        pages,
        lambda own: report.impact(call.snapshot, node, request, own, report.FederatedRows()),
    )


def _across_repositories(
    call: Call, reference: str, request: report.ImpactRequest, pages: Pages
) -> ImpactReply | Ambiguous:
    from m1nd_runtime.federation import impact as federated_impact
    from m1nd_runtime.federation.federate import read_all

    view = read_all(call)
    found = federated_impact.find(view, reference)
    if isinstance(found, Ambiguous):
        return found
    repo, node = found
    return _with_docs_and_memories(
        call,
        node if repo == view.home else None,
        request,
        pages,
        lambda own: federated_impact.impact(view, repo, node, request, own),
    )


def _with_docs_and_memories(
    call: Call,
    documented: Node | None,
    request: report.ImpactRequest,
    pages: Pages,
    find_impact: Callable[[Pages], tuple[report.Impact, list[str]]],
) -> ImpactReply:
    """Join the graph's answer with the documents that name the node and the memories near its users."""
    is_wanted = request.direction != "forward" and pages.wants(_DOCS)
    docs = call.snapshot.keep(DocSectionCache).sections(documented) if documented and is_wanted else []
    is_shown = bool(docs) or pages.only == _DOCS
    rows = pages.take(_DOCS, docs, lambda row: row, most=_DOC_ROWS, share=0.08) if is_shown else None
    found, nearest = find_impact(pages)
    memories = None if pages.only else memories_for(call, node_ids=nearest)
    return ImpactReply(found, rows, len(docs) if is_shown else None, memories or None)
