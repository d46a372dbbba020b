"""The closed lists of the memory record. Every tool declaration imports this, so it stays small."""

from typing import Literal

Kind = Literal[
    "general", "fact", "decision", "preference", "insight", "context", "advice", "problem", "question",
    "concept", "topic", "event", "session", "person", "agent", "project",
]  # fmt: skip

EpistemicLabel = Literal["observed", "inferred", "assumed", "recommended", "unknown"]
Status = Literal["open", "supported", "refuted", "inconclusive", "blocked"]
Intent = Literal["why", "when", "entity", "who", "general"]
NoteState = Literal["outdated", "authored", "verified"]
"""The weakest state comes first."""

LinkType = Literal[
    "temporal", "entity", "causal", "semantic", "supersedes", "contains", "relates_to", "depends_on",
    "decided_by", "participated_in", "produced", "contradicts", "supports", "temporal_next", "mentions",
    "learned_from", "tested_by", "invalidated_by", "derived_from", "assumed", "superseded_by", "refined_by",
    "merged_into", "created_by", "reviewed_by", "executed_by", "failed_due_to", "incompatible_with",
    "precondition_for",
]  # fmt: skip

GcRule = Literal["expired", "ttl", "all"]
Repair = Literal["merge-duplicates", "repair-orphan-edges", "link-orphans", "connect-components"]

MAX_TEXT_CHARS = 50_000
MAX_LABEL_CHARS = 500
MAX_NAME_CHARS = 200
"""This limits a tag, an entity, an author or a namespace."""
