"""What taking in some documents came to. Every `ingest` names these records, so they import nothing."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SkippedDocument:
    file_path: str
    reason: str
    way_out: str


@dataclass(frozen=True)
class DocumentSummary:
    documents: int
    formats: dict[str, int]
    sections: int
    bindings: int
    skipped: list[SkippedDocument]
    total_skipped: int
