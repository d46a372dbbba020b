"""Checking every memory's evidence against the files."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from m1nd_runtime.memory.anchors import freshness
from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.storage.store import ONLY_ACTIVE
from m1nd_runtime.wire import clip

_REASONS = {
    freshness.CHANGED: "evidence_changed",
    freshness.REMOVED: "evidence_changed",
    freshness.FILE_MISSING: "evidence_file_missing",
    freshness.UNRESOLVED: "unverifiable",
}


@dataclass(frozen=True)
class EvidenceProblem:
    id: str
    marker: str
    claim: str
    evidence_path: str
    age_ms: int
    reason: str
    detail: str | None
    diff: str | None
    branch: str | None


@dataclass(frozen=True)
class EvidenceReport:
    stale_evidence: list[EvidenceProblem]
    unresolved_evidence: list[EvidenceProblem]
    evidence_checked: dict[str, int]
    """Counts the pieces of evidence by their status. Unchanged evidence does not make a claim true."""


def check_evidence(bank: Bank, in_scope: Callable[[str], bool] | None = None) -> EvidenceReport:
    memories = [each for each in bank.store.select(ONLY_ACTIVE) if each.evidence]
    superseded = bank.successors(each.id for each in memories)
    memories = [each for each in memories if each.id not in superseded]
    statuses = freshness.check_freshness(bank.working_tree, memories)
    checked = EvidenceReport([], [], Counter())
    for memory in memories:
        status = statuses[memory.id]
        for finding in status.findings:
            if in_scope is None or in_scope(finding.path or finding.cited):
                checked.evidence_checked[finding.status] += 1
                if finding.status in _REASONS:
                    cited = clip(finding.cited, 200)
                    problems = checked.stale_evidence if finding.is_stale else checked.unresolved_evidence
                    problem = EvidenceProblem(
                        id=memory.id,
                        marker=cited,
                        claim=clip(memory.text, 200),
                        evidence_path=finding.path or cited,
                        age_ms=max(0, bank.now - memory.created_at),
                        reason=_REASONS[finding.status],
                        detail=finding.reason,
                        diff=finding.diff,
                        branch=status.branch,
                    )
                    problems.append(problem)
    return checked
