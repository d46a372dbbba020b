"""Checking every memory's evidence against the files."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from m1nd_runtime.memory.anchors import freshness
from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.storage.store import LIVING
from m1nd_runtime.wire import clip

_REASONS = {
    freshness.CHANGED: "evidence_changed",
    freshness.REMOVED: "evidence_changed",
    freshness.FILE_MISSING: "evidence_file_missing",
    freshness.UNRESOLVED: "unverifiable",
}


@dataclass(frozen=True)
class Doubt:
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
class Checked:
    stale_evidence: list[Doubt]
    unresolved_evidence: list[Doubt]
    evidence_checked: dict[str, int]
    """Counts the pieces of evidence by their status. Unchanged evidence does not make a claim true."""


def check_evidence(bank: Bank, in_scope: Callable[[str], bool] | None = None) -> Checked:
    memories = [each for each in bank.store.select(LIVING) if each.evidence]
    superseded = bank.successors(each.id for each in memories)
    memories = [each for each in memories if each.id not in superseded]
    standings = freshness.judge(bank.checkout, memories)
    checked = Checked([], [], Counter())
    for memory in memories:
        standing = standings[memory.id]
        for finding in standing.findings:
            if in_scope is None or in_scope(finding.path or finding.cited):
                checked.evidence_checked[finding.status] += 1
                if finding.status in _REASONS:
                    cited, age = clip(finding.cited, 200), max(0, bank.now - memory.created_at)
                    found = (_REASONS[finding.status], finding.reason, finding.diff, standing.branch)
                    doubt = Doubt(
                        memory.id, cited, clip(memory.text, 200), finding.path or cited, age, *found
                    )
                    (checked.stale_evidence if finding.is_stale else checked.unresolved_evidence).append(
                        doubt
                    )
    return checked
