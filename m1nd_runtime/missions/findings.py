"""What a mission has established, tried and left open, checked against the files as they are now."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from m1nd_runtime.missions.evidence import READS, EvidenceChecker, kind_of
from m1nd_runtime.missions.model import EvidenceClass, Mission, MissionClaim, MissionEvent
from m1nd_runtime.reply.budget import some
from m1nd_runtime.wire import clip

T = TypeVar("T")

MISSING_PROOF = "direct_source_read_or_runtime_probe"
_DEAD = frozenset("dead_end dead_path irrelevant no_match not_found refuted ruled_out".split())
_TELLING_KEYS = ("hypothesis", "summary", "note", "text", "query", "target", "path", "file", "file_path")


@dataclass(frozen=True)
class ChangedEvidence:
    path: str
    reason: str


@dataclass(frozen=True)
class VerifiedClaim:
    claim_id: str
    claim: str
    evidence_refs: tuple[str, ...]
    evidence_grade: str
    artifacts: list[str]
    """The files that were hashed. Without any, the evidence is a run that m1nd was only told of."""
    stale: bool
    evidence_changed: list[ChangedEvidence] | None


@dataclass(frozen=True)
class RejectedClaim:
    claim_id: str
    claim: str
    verdict: str = "insufficient_evidence"
    missing: tuple[str, ...] = (MISSING_PROOF,)


@dataclass(frozen=True)
class Findings:
    verified: list[VerifiedClaim]
    rejected: list[RejectedClaim]
    open_hypotheses: list[str]
    dead_paths: list[str]
    files_read: list[str]
    tools_observed: list[str]
    graph_anchors: list[str]

    @property
    def changed_files(self) -> list[str]:
        return [each.path for claim in self.verified for each in claim.evidence_changed or ()]

    @property
    def has_verified_artifact(self) -> bool:
        return any(claim.artifacts and not claim.stale for claim in self.verified)


def findings_of(mission: Mission, checker: EvidenceChecker) -> Findings:
    claims, events = mission.claims, mission.events
    verified = [_checked(claim, checker) for claim in claims if claim.is_verified]
    dead = [_summary_of(event) for event in events if _is_dead(event)]
    raised = [
        _summary_of(event) for event in events if event.kind == "hypothesis" or "hypothesis" in _flat(event)
    ]
    raised += [claim.text for claim in claims if not claim.is_verified]
    settled = {*dead, *(claim.claim for claim in verified)}
    cited = [artifact for event in events if event.kind in READS for artifact in event.evidence.artifacts]
    cited += [artifact for claim in claims for artifact in claim.artifacts]
    queried = [
        str(value)
        for event in events
        if event.evidence.evidence_class is EvidenceClass.GRAPH
        for key in ("node_id", "target")
        if (value := _flat(event).get(key))
    ]
    return Findings(
        verified=verified,
        rejected=[RejectedClaim(claim.id, claim.text) for claim in claims if not claim.is_verified],
        open_hypotheses=[text for text in dict.fromkeys(raised) if text not in settled],
        dead_paths=list(dict.fromkeys(dead)),
        files_read=list(dict.fromkeys(artifact.path for artifact in cited)),
        tools_observed=list(dict.fromkeys(event.kind for event in events if event.kind)),
        graph_anchors=list(dict.fromkeys(clip(each, 300) for each in [*queried, *mission.charter.leads])),
    )


class Shortener:
    """Cuts each list of a reply to its share of the room, and counts what it left out."""

    def __init__(self, chars: int) -> None:
        self._chars = chars
        self.omitted: dict[str, int] = {}

    def __call__(self, name: str, rows: Sequence[T], share: float) -> list[T]:
        kept = some(rows, int(self._chars * share))
        if len(kept) < len(rows):
            self.omitted[name] = len(rows) - len(kept)
        return kept


def _checked(claim: MissionClaim, checker: EvidenceChecker) -> VerifiedClaim:
    changed = [ChangedEvidence(*each) for each in checker.changes(claim.artifacts).items()]
    locations = [f"{each.path}:{each.line}" if each.line else each.path for each in claim.artifacts]
    return VerifiedClaim(
        claim_id=claim.id,
        claim=claim.text,
        evidence_refs=claim.refs,
        evidence_grade=claim.grade,
        artifacts=locations,
        stale=bool(changed),
        evidence_changed=changed or None,
    )


def _flat(event: MissionEvent) -> Mapping[str, object]:
    payload = event.body.get("payload")
    return {**(payload if isinstance(payload, dict) else {}), **event.body}


def _is_dead(event: MissionEvent) -> bool:
    return event.kind in _DEAD or kind_of({"event": _flat(event).get("outcome")})[0] in _DEAD


def _summary_of(event: MissionEvent) -> str:
    body = _flat(event)
    told = (body.get(key) for key in (*_TELLING_KEYS, "payload"))
    return clip(
        next((each for each in told if isinstance(each, str) and each), kind_of(body)[1] or event.kind), 500
    )
