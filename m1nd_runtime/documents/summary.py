"""The summary of some indexed documents. Every `ingest` imports this module, so it imports little."""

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
