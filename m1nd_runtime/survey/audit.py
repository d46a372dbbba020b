"""`audit`: the project map, with measurements of its structure and of the index's coverage."""

from collections import Counter
from dataclasses import dataclass, field

from m1nd_runtime.graph.cycles import import_cycles
from m1nd_runtime.graph.scopes import scope_filter
from m1nd_runtime.index.snapshot import TYPE_NAMES, Snapshot
from m1nd_runtime.languages.catalog import languages
from m1nd_runtime.languages.facts import Relation
from m1nd_runtime.survey.centrality import central_symbols
from m1nd_runtime.survey.coverage import gaps, skipped_counts
from m1nd_runtime.survey.identity import describe
from m1nd_runtime.survey.project_map import (
    KeyFile,
    ProjectIdentity,
    ProjectLayout,
    identity_of,
    key_files,
    layout_of,
)
from m1nd_runtime.wire import KEEP_NULL
from m1nd_runtime.workspace import git

_GRADES = {"parsing": (0.99, 0.97, 0.9, 0.75), "resolution": (0.9, 0.75, 0.6, 0.4)}
"""The least share for A, B, C and D."""


@dataclass(frozen=True)
class Inventory:
    files: int
    lines: int
    files_by_role: dict[str, int]
    nodes_by_type: dict[str, int]
    node_count: int
    edge_count: int


@dataclass(frozen=True)
class ImportCycle:
    files: int
    examples: list[str]


@dataclass(frozen=True)
class Integrity:
    parsed_files: int
    partly_parsed_files: int
    resolved_uses: int
    possible_uses: int
    """Unresolved uses of a name that the project defines."""
    import_cycles: int
    largest_import_cycles: list[ImportCycle]


@dataclass(frozen=True)
class GitState:
    branch: str | None = field(metadata=KEEP_NULL)
    head: str | None = field(metadata=KEEP_NULL)


@dataclass(frozen=True)
class IndexCoverage:
    skipped: dict[str, int]
    gaps: list[str]


@dataclass(frozen=True)
class AuditReport:
    identity: ProjectIdentity
    topology: ProjectLayout
    key_files: list[KeyFile] | None
    inventory: Inventory
    structural_integrity: Integrity | None
    health_grades: dict[str, str] | None
    git_state: GitState | None = field(metadata=KEEP_NULL)
    filesystem_verification: IndexCoverage
    recommendations: list[str]

    @property
    def summary(self) -> str:
        layout = self.topology
        languages = ", ".join(each.language for each in layout.languages[:3])
        sentences = [
            f"{self.identity.name}: {self.inventory.files} files" + (f" ({languages})" if languages else ""),
            (self.identity.description or "").rstrip("."),
            f"Main packages: {', '.join(each.path for each in layout.packages[:5])}"
            if layout.packages
            else "",
            f"Tests: {layout.tests.commands[0].command}" if layout.tests.commands else "",
        ]
        return ". ".join(filter(None, sentences))


def audit(
    snapshot: Snapshot, scope: str | None, *, measure: bool, include_git: bool, top_k: int
) -> AuditReport:
    in_scope = scope_filter(snapshot, scope)
    facts = describe(snapshot)
    central = central_symbols(snapshot)
    files = [file for file in snapshot.files.values() if in_scope(file.path)]
    integrity = _integrity(snapshot) if measure else None
    root = snapshot.workspace.root
    has_git = include_git and snapshot.workspace.checkout is not None
    return AuditReport(
        identity=identity_of(snapshot, facts),
        topology=layout_of(snapshot, facts, central, in_scope),
        key_files=key_files(snapshot, facts, central, in_scope, top_k),
        inventory=Inventory(
            len(files),
            sum(file.lines for file in files),
            dict(Counter(file.role for file in files).most_common()),
            {TYPE_NAMES[kind]: count for kind, count in snapshot.kind_counts().items()},
            snapshot.node_count,
            snapshot.edge_count,
        ),
        structural_integrity=integrity,
        health_grades=_grades(integrity) if integrity else None,
        git_state=GitState(git.current_branch(root), git.head_commit(root)) if has_git else None,
        filesystem_verification=IndexCoverage(skipped_counts(snapshot), [*facts.problems, *gaps(snapshot)]),
        recommendations=_recommendations(snapshot, integrity),
    )


def _integrity(snapshot: Snapshot) -> Integrity:
    cycles = import_cycles(snapshot)
    counts = snapshot.edge_counts()
    return Integrity(
        parsed_files=sum(file.language in languages() for file in snapshot.files.values()),
        partly_parsed_files=len(snapshot.problems()),
        resolved_uses=sum(
            count
            for (relation, _), count in counts.items()
            if relation not in (Relation.CONTAINS, Relation.IMPORTS)
        ),
        possible_uses=snapshot.possible_use_count(),
        import_cycles=len(cycles),
        largest_import_cycles=[ImportCycle(len(cycle), cycle[:3]) for cycle in cycles[:3]],
    )


def _grades(integrity: Integrity) -> dict[str, str]:
    """These grade how far the index can be relied on, not the code."""
    fractions = {
        "parsing": (integrity.parsed_files - integrity.partly_parsed_files, integrity.parsed_files),
        "resolution": (integrity.resolved_uses, integrity.resolved_uses + integrity.possible_uses),
    }
    return {
        name: "ABCDF"[sum(good / total < least for least in _GRADES[name])] if total else "N/A"
        for name, (good, total) in fractions.items()
    }


def _recommendations(snapshot: Snapshot, integrity: Integrity | None) -> list[str]:
    advice = []
    if not snapshot.files:
        advice.append("There is no text file to index here. Check that this is the project's folder.")
    if integrity and integrity.possible_uses:
        advice.append(
            "Some uses could not be resolved: before a rename, check `possible_callers` and `search`."
        )
    if integrity and integrity.partly_parsed_files:
        advice.append("Read the files that were parsed only in part directly; `ingest` names them.")
    return advice
