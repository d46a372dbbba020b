"""What `federate` reports: the members, and the edges between them."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from m1nd_runtime.federation.cross_repo_edges import CrossRepoEdge
from m1nd_runtime.federation.view import AbsentMember, FederatedView
from m1nd_runtime.index.roles import Role
from m1nd_runtime.languages.facts import Relation
from m1nd_runtime.reply.budget import Cut, Window, fit
from m1nd_runtime.wire import INLINE

ALL = "all"


@dataclass(frozen=True)
class Repo:
    name: str
    path: Path
    node_count: int
    edge_count: int
    files_parsed: int
    """This counts what this call parsed, so it is 0 where the member's own index was current."""


@dataclass(frozen=True)
class Pair:
    source_repo: str
    target_repo: str
    relations: dict[str, int]


@dataclass(frozen=True)
class CrossEdge:
    source: str
    target: str
    relation: str
    resolution: str
    line: int


@dataclass(frozen=True)
class FederationSummary:
    repos: list[Repo]
    absent: list[AbsentMember] | None
    incomplete_because: list[str] | None
    links: list[Pair] | None
    cross_repo_edge_count: int | None
    cross_repo_edges: list[CrossEdge] | None
    filtering_reason: str | None
    cut: Cut | None = field(metadata=INLINE)


def summarise(view: FederatedView, window: Window, relation: str, *, with_edges: bool) -> FederationSummary:
    repos = [
        Repo(
            name,
            each.workspace.root,
            each.node_count,
            each.edge_count,
            each.changes.added + each.changes.modified,
        )
        for name, each in view.snapshots.items()
    ]
    if not with_edges:
        return FederationSummary(
            repos=repos,
            absent=view.absent or None,
            incomplete_because=view.gaps or None,
            links=None,
            cross_repo_edge_count=None,
            cross_repo_edges=None,
            filtering_reason=None,
            cut=None,
        )
    # Imports are what joins the members, and take a tenth of the time that all uses do. But a language with
    # namespaces can use a sibling without one.
    cross_edges = _cross_edges(view, only_imports=True) if relation == Relation.IMPORTS else []
    is_partial = bool(cross_edges)
    if not is_partial:
        cross_edges, relation = (
            _cross_edges(view, only_imports=False),
            relation.replace(Relation.IMPORTS, ALL),
        )
    edges: list[CrossEdge] = []
    counts: dict[tuple[str, str], Counter[str]] = {}
    for repo, each in cross_edges:
        counts.setdefault((repo, each.target_repo), Counter())[each.relation] += 1
        if relation in (ALL, each.relation):
            ends = view.node_id(repo, each.source), view.node_id(each.target_repo, each.target)
            edges.append(CrossEdge(*ends, each.relation, each.resolution, each.line))
    shown, cut = fit(edges[window.offset : window.end], len(edges), window)
    links = [Pair(*pair, dict(sorted(count.items()))) for pair, count in counts.items()]
    reason = 'Only imports are counted; relation:"all" counts every use.' if is_partial else None
    if len(view.snapshots) == 1:
        reason = "There is no other member to read. Pass `repos`, or call `federate_auto`."
    elif not counts:
        reason = (
            "No member imports a package that another member's manifest or source declares."
            " Each `path` must be the folder that holds the manifest, or one above it."
        )
    return FederationSummary(
        repos=repos,
        absent=view.absent or None,
        incomplete_because=view.gaps or None,
        links=links,
        cross_repo_edge_count=len(edges),
        cross_repo_edges=shown,
        filtering_reason=reason,
        cut=cut,
    )


def _cross_edges(view: FederatedView, *, only_imports: bool) -> list[tuple[str, CrossRepoEdge]]:
    """The edges from production code come first."""
    found = [
        (repo, each)
        for repo in (view.snapshots if len(view.snapshots) > 1 else ())
        for each in view.resolver_for(repo)
        .resolve(view.resolver_for(repo).affected_files, only_imports=only_imports)
        .cross_edges
    ]
    return sorted(
        found, key=lambda row: view.snapshots[row[0]].files[row[1].source.file_id].role != Role.SOURCE
    )
