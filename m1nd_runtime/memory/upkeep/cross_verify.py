"""Comparing the graph and the memories' evidence with the files on disk."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from m1nd_runtime.errors import NotFound
from m1nd_runtime.graph.scopes import scope_filter
from m1nd_runtime.index.snapshot import Snapshot, node_id_of
from m1nd_runtime.memory.banks import open_bank
from m1nd_runtime.memory.upkeep.evidence_report import EvidenceProblem, EvidenceReport, check_evidence
from m1nd_runtime.reply.budget import some

if TYPE_CHECKING:
    from m1nd_runtime.runtime.call import Call

CHECKS = ("existence", "evidence_freshness")


@dataclass(frozen=True)
class UnindexedFile:
    external_id: str
    reason: str


@dataclass(frozen=True)
class GraphVsDisk:
    """The index catches up before every answer, so all that can differ is what it leaves out by rule."""

    missing_from_graph: list[UnindexedFile]
    missing_from_graph_total: int


@dataclass(frozen=True)
class CrossCheck:
    stale_evidence_count: int
    stale_evidence: list[EvidenceProblem]
    next_offset: int | None
    unresolved_evidence: list[EvidenceProblem] | None
    evidence_checked: dict[str, int]
    stale_confidence: float
    scope: str | None
    checks_run: Sequence[str]
    graph_vs_disk: GraphVsDisk


def cross_verify(call: "Call", scope: str | None, checks: Sequence[str], offset: int) -> CrossCheck:
    checks = checks or CHECKS

    def compare(snapshot: Snapshot) -> tuple[Callable[[str], bool], list[UnindexedFile], int]:
        try:
            in_scope = scope_filter(snapshot, scope)
        except NotFound:
            # What is no longer on disk is just where evidence goes stale.
            start = call.workspace.relative(scope or "")
            if not any(path.startswith(bank.working_tree.stored(start)) for path in cited):
                raise
            return lambda path: path.startswith(start), [], 0
        left_out = [
            UnindexedFile(node_id_of(path), why) for path, why in snapshot.skipped.items() if in_scope(path)
        ]
        return in_scope, left_out if "existence" in checks else [], sum(map(in_scope, snapshot.files_by_path))

    with open_bank(call) as bank:
        cited = bank.store.cited_paths()
        in_scope, left_out, files = compare(call.snapshot)
        checked = (
            check_evidence(bank, in_scope if scope else None)
            if CHECKS[-1] in checks
            else EvidenceReport([], [], {})
        )
    shown = some(checked.stale_evidence[offset:], 11_000)
    return CrossCheck(
        stale_evidence_count=len(checked.stale_evidence),
        stale_evidence=shown,
        next_offset=offset + len(shown) if offset + len(shown) < len(checked.stale_evidence) else None,
        unresolved_evidence=some(checked.unresolved_evidence, 3_000) or None,
        evidence_checked=checked.evidence_checked,
        stale_confidence=min(
            1.0, len({each.evidence_path for each in checked.stale_evidence}) / max(files, 1)
        ),
        scope=scope,
        checks_run=checks,
        graph_vs_disk=GraphVsDisk(some(left_out, 1_500), len(left_out)),
    )
