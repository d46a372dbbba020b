"""What a change would break, joined with what earlier work learned about the same code."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from m1nd_runtime.documents.docs_to_update import Documented
from m1nd_runtime.documents.views import DocToUpdate
from m1nd_runtime.federation.membership import members
from m1nd_runtime.graph.references import Ambiguous, find_one
from m1nd_runtime.impact import report
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.memory.search.surfaced import SurfacedMemory
from m1nd_runtime.memory.search.surfacing import memories_for
from m1nd_runtime.reply.paging import Pages
from m1nd_runtime.runtime.runtime import Runtime
from m1nd_runtime.wire import INLINE

if TYPE_CHECKING:
    from m1nd_runtime.federation.view import FederatedView

_DOCS = "docs_to_update"
_DOC_ROWS = 6


@dataclass(frozen=True)
class ImpactReply:
    impact: report.Impact = field(metadata=INLINE)
    docs_to_update: list[DocToUpdate] | None
    total_docs_to_update: int | None
    memory_nearby: list[SurfacedMemory] | None


def impact(
    runtime: Runtime, reference: str, question: report.ImpactRequest, pages: Pages
) -> ImpactReply | Ambiguous:
    def answer(snapshot: Snapshot) -> ImpactReply | Ambiguous:
        node = find_one(snapshot, reference, "node_id")
        if isinstance(node, Ambiguous):
            return node
        return joined(
            sections(snapshot, node),
            lambda own: report.impact(snapshot, node, question, own, report.FederatedRows()),
        )

    def answer_for_all(view: "FederatedView") -> ImpactReply | Ambiguous:
        found = federated_impact.find(view, reference)
        if isinstance(found, Ambiguous):
            return found
        repo, node = found
        return joined(
            sections(view.snapshots[repo], node) if repo == view.home else [],
            lambda own: federated_impact.impact(view, repo, node, question, own),
        )

    def sections(snapshot: Snapshot, node: Node) -> list[DocToUpdate]:
        is_wanted = question.direction != "forward" and pages.wants(_DOCS)
        return snapshot.keep(Documented).sections(node) if is_wanted else []

    def joined(
        docs: list[DocToUpdate], ask: Callable[[Pages], tuple[report.Impact, list[str]]]
    ) -> ImpactReply:
        # A copy, because an answer starts again if the index proves damaged.
        own = replace(pages)
        is_shown = bool(docs) or pages.only == _DOCS
        rows = own.take(_DOCS, docs, lambda row: row, most=_DOC_ROWS, share=0.08) if is_shown else None
        found, nearest = ask(own)
        memories = None if pages.only else memories_for(runtime, node_ids=nearest)
        return ImpactReply(found, rows, len(docs) if is_shown else None, memories or None)

    if not any(each.root for each in members(runtime)):
        return runtime.read(answer)
    from m1nd_runtime.federation import federate
    from m1nd_runtime.federation import impact as federated_impact

    return federate.read_all(runtime, answer_for_all)
