"""A mission and what has been recorded in it. Entries are only ever added."""

import hashlib
import json
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class EvidenceClass(StrEnum):
    DIRECT = "direct"
    SWEEP = "direct_coverage_sweep"
    GRAPH = "graph_orientation"
    OTHER = "inferred_or_unclassified"

    @property
    def is_direct(self) -> bool:
        return self in (EvidenceClass.DIRECT, EvidenceClass.SWEEP)


@dataclass(frozen=True)
class Artifact:
    """A cited file, as it was when it was cited."""

    path: str
    sha256: str
    line: int | None = None


@dataclass(frozen=True)
class Evidence:
    evidence_class: EvidenceClass
    artifacts: tuple[Artifact, ...] = ()
    problem: str | None = None
    """Says why this is not the direct evidence that it claims to be."""


@dataclass(frozen=True)
class MissionEvent:
    id: str
    kind: str
    body: dict[str, Any]
    evidence: Evidence
    agent_id: str | None


@dataclass(frozen=True)
class MissionClaim:
    id: str
    text: str
    refs: tuple[str, ...]
    grade: str
    artifacts: tuple[Artifact, ...]
    confidence: float | None
    agent_id: str | None

    @property
    def is_verified(self) -> bool:
        return self.grade == "direct"


@dataclass(frozen=True)
class Handoff:
    id: str
    summary: str | None
    recipient: str | None
    agent_id: str | None


@dataclass(frozen=True)
class MissionClosure:
    outcome: str
    summary: str | None
    agent_id: str | None


Entry = MissionEvent | MissionClaim | Handoff | MissionClosure


@dataclass(frozen=True)
class Charter:
    """What a mission was started with."""

    id: str
    agent_id: str | None
    repo: str
    task: str
    mode: str
    budget: str
    risk: str
    parent_id: str | None
    leads: list[str]
    """The ids of the nodes that best matched the task."""
    graph_state: dict[str, Any]
    context_guard: dict[str, Any]


@dataclass
class Mission:
    charter: Charter
    entries: list[Entry] = field(default_factory=list)

    @property
    def revision(self) -> int:
        return len(self.entries) + 1

    @property
    def events(self) -> list[MissionEvent]:
        return [each for each in self.entries if isinstance(each, MissionEvent)]

    @property
    def handoffs(self) -> list[Handoff]:
        return [each for each in self.entries if isinstance(each, Handoff)]

    @property
    def closure(self) -> MissionClosure | None:
        return next((each for each in self.entries if isinstance(each, MissionClosure)), None)

    @property
    def claims(self) -> list[MissionClaim]:
        """Each claim appears once, as its latest verification or else as its latest attempt."""
        current: dict[str, MissionClaim] = {}
        for claim in self.entries:
            if isinstance(claim, MissionClaim):
                earlier = current.get(claim.text)
                current[claim.text] = (
                    earlier if earlier and earlier.is_verified > claim.is_verified else claim
                )
        return list(current.values())

    @property
    def has_sweep(self) -> bool:
        return any(each.evidence.evidence_class is EvidenceClass.SWEEP for each in self.events)

    @property
    def event_digest(self) -> str:
        text = json.dumps([[each.id, each.body] for each in self.events], sort_keys=True)
        return f"hash64:{hashlib.sha256(text.encode()).hexdigest()[:16]}"

    def admits(self, agent_id: str | None) -> bool:
        """A mission that was started, or handed on, without a name is open to all."""
        names = {self.charter.agent_id, *(each.recipient for each in self.handoffs)}
        return None in names or agent_id in names
