"""The one way from what a writer gives to a memory record."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from m1nd_runtime.memory.expiry import is_transient, parse_expiry
from m1nd_runtime.memory.record import ANONYMOUS, GLOBAL, IMPORTANCE_OF_LEVEL, Anchor, Memory, confidence_of
from m1nd_runtime.memory.times import parse_time


@dataclass(frozen=True, kw_only=True)
class NewMemory:
    """A memory as its writer gives it, before its values are parsed and its evidence is anchored."""

    text: str = ""
    """Without a text, the label is the text."""
    kind: str = "general"
    label: str = ""
    summary: str = ""
    note: str = ""
    importance_level: int = 3
    confidence: str | float | None = None
    epistemic_label: str = "unknown"
    author: str = ANONYMOUS
    source: str = ""
    tags: tuple[str, ...] = ()
    entities: tuple[str, ...] = ()
    evidence: Sequence[str] = ()
    details: dict[str, Any] = field(default_factory=dict)
    created_at: str | int | None = None
    """It is a time as people write it, or milliseconds since 1970. The default is the time of the write."""
    expires: str | None = None

    def to_record(
        self, anchors: Mapping[str, Anchor], *, now: int, namespace: str | None, workspace: str | None = None
    ) -> Memory:
        created_at = self.created_at or 0
        record = Memory(
            self.text.strip() or self.label.strip(),
            kind=self.kind,
            label=self.label.strip(),
            summary=self.summary.strip(),
            note=self.note,
            importance=IMPORTANCE_OF_LEVEL[self.importance_level],
            confidence=None if self.confidence in (None, "") else confidence_of(self.confidence),
            epistemic_label=self.epistemic_label,
            author=self.author,
            source=self.source.strip() or "agent",
            namespace=namespace or GLOBAL,
            workspace=workspace or "",
            tags=self.tags,
            entities=self.entities,
            evidence=tuple(anchors[cited] for cited in dict.fromkeys(self.evidence) if cited in anchors),
            details=self.details,
            created_at=parse_time(created_at) if isinstance(created_at, str) else created_at,
            expires_at=parse_expiry(self.expires, now) if self.expires else None,
        )
        # A session or an event expires by its kind, so only a pin can make it last.
        is_to_last = bool(self.expires) and record.expires_at is None and is_transient(record)
        return replace(record, pinned=True) if is_to_last else record
