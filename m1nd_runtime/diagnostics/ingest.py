"""`ingest`: bring the index up to date, and account for every file that was left out."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from m1nd_runtime.documents.summary import DocumentSummary
from m1nd_runtime.graph.scopes import scope_filter
from m1nd_runtime.index.report import IndexChanges
from m1nd_runtime.index.snapshot import Snapshot
from m1nd_runtime.reply.budget import Cut, Window, page_of
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.survey.coverage import Omission, omissions, skipped_counts
from m1nd_runtime.wire import INLINE

if TYPE_CHECKING:
    from m1nd_runtime.memory.transfer.importing import Imported


@dataclass(frozen=True)
class IngestResult:
    files_scanned: int
    files_indexed: int
    files_parsed: int
    """This counts the files that this call found added or changed."""
    nodes_created: int
    edges_created: int
    node_count: int
    edge_count: int
    changes: dict[str, int]
    skipped: dict[str, int]
    omissions: list[Omission]
    total_omissions: int
    cut: Cut = field(metadata=INLINE)
    git_problem: str | None
    adapter: str = "code"
    documents: DocumentSummary | None = None


def ingest(snapshot: Snapshot, scope: str, window: Window, built: IndexChanges | None = None) -> IngestResult:
    changes = built or snapshot.changes
    in_scope = scope_filter(snapshot, scope)
    found = [each for each in omissions(snapshot) if in_scope(each.file_path)]
    shown, cut = page_of(found, window)
    return IngestResult(
        files_scanned=len(snapshot.files) + len(snapshot.skipped),
        files_indexed=len(snapshot.files),
        files_parsed=changes.added + changes.modified,
        nodes_created=changes.nodes_gained,
        edges_created=changes.edges_gained,
        node_count=snapshot.node_count,
        edge_count=snapshot.edge_count,
        changes={"added": changes.added, "modified": changes.modified, "removed": changes.removed},
        skipped=skipped_counts(snapshot),
        omissions=shown,
        total_omissions=len(found),
        cut=cut,
        git_problem=snapshot.git_problem,
    )


def ingest_with_adapter(
    call: Call,
    scope: str,
    adapter: str,
    window: Window,
    *,
    as_notes: bool,
    namespace: str | None,
    agent: str | None,
) -> "IngestResult | Imported":
    """Notes go into memory. Documents are indexed with the code, so their adapters only add a report."""
    if as_notes:
        from m1nd_runtime.memory.memorize import ingest_notes

        return ingest_notes(call, scope, namespace, agent)
    snapshot = call.snapshot
    result = ingest(snapshot, scope, window, call.caller.built)
    if adapter not in ("universal", "json"):
        return result
    from m1nd_runtime.documents.queries import json_graphs, summary

    if adapter == "json":
        return replace(result, adapter=adapter, documents=json_graphs(snapshot, scope))
    return replace(result, adapter=adapter, documents=summary(snapshot, scope_filter(snapshot, scope)))
