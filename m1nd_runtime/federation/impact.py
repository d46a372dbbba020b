"""`impact` in a federation: the answer from the member that has the node, and its users in the others."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from m1nd_runtime.federation.cross_repo_edges import CrossRepoEdge
from m1nd_runtime.federation.view import FederatedView
from m1nd_runtime.graph.references import Ambiguous, NodeCandidate, members_of, only_one
from m1nd_runtime.graph.users import (
    EXACT,
    INFERRED,
    RESOLUTIONS,
    constructed_by,
    constructs,
    overridden_by,
    spelling_of,
    weakest,
)
from m1nd_runtime.impact import report
from m1nd_runtime.impact.reach import Reached, is_own_class, reach
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.languages.facts import Relation, SymbolKind
from m1nd_runtime.reply.paging import Pages

_MOST_CANDIDATES = 50


class _PathState(NamedTuple):
    """How certain the path to a node is, and whether it has crossed between members."""

    resolution: str
    has_crossed: bool


class _UseTarget(NamedTuple):
    """What a use may name, and so reach `used`: the node itself, its class, or a method that it overrides."""

    named: Node
    used: Node
    resolution: str
    must_be_called: bool


def find(view: FederatedView, reference: str) -> tuple[str, Node] | Ambiguous:
    found = view.find(reference)
    if len(found) == 1:
        return found[0]
    if all(repo == view.home for repo, _ in found):
        ambiguous = only_one(view.snapshots[view.home], [node for _, node in found], "node_id")
        assert isinstance(ambiguous, Ambiguous)
        return ambiguous
    candidates = [
        NodeCandidate(view.node_id(repo, node), node.line_start) for repo, node in found[:_MOST_CANDIDATES]
    ]
    return Ambiguous(candidates, len(found), f"{len(found)} symbols have this name. Pass one as `node_id`.")


def impact(
    view: FederatedView, repo: str, node: Node, request: report.ImpactRequest, pages: Pages
) -> tuple[report.Impact, list[str]]:
    snapshot = view.snapshots[repo]
    nodes = members_of(snapshot, node)
    federated = report.FederatedRows(_repo_label(view, repo), gaps=view.gaps)
    if request.direction != "forward":
        federated.rows += [
            report.ImpactRow(each, False, _repo_label(view, repo_name))
            for repo_name, each in _dependents(view, repo, nodes, request.max_hops)
        ]
        federated.possible += [
            report.UseSite(path, line, repo=_repo_label(view, repo_name))
            for repo_name, path, line in view.possible_users(repo, spelling_of(snapshot, node))
        ]
    if request.direction != "reverse":
        own = {each.id for each in nodes}
        used = view.resolver_for(repo).resolve([snapshot.files[node.file_id]]).cross_edges
        for each in {each.target.node_id: each for each in used[::-1] if each.source.id in own}.values():
            reached = Reached(
                node=each.target,
                hops=1,
                relation=each.relation,
                resolution=each.resolution,
                lines=[each.line],
                previous=each.source,
                named=None,
                is_test=False,
            )
            federated.rows.append(report.ImpactRow(reached, True, _repo_label(view, each.target_repo)))
    found, nearest = report.impact(snapshot, node, request, pages, federated)
    return found, nearest if repo == view.home else []


def _repo_label(view: FederatedView, repo: str) -> str | None:
    return None if repo == view.home else repo


def _dependents(
    view: FederatedView, repo: str, start: list[Node], max_hops: int
) -> Iterator[tuple[str, Reached]]:
    """Search in breadth for dependents whose path crosses members. The member's own report has the rest."""
    seen = {(repo, node.id) for node in start}
    frontier = {repo: dict.fromkeys(start, _PathState(EXACT, False))}
    for hops in range(1, max_hops + 1):
        following: dict[str, dict[Node, _PathState]] = defaultdict(dict)
        for repo_name, states in frontier.items():
            within = [(repo_name, each) for each in reach(view.snapshots[repo_name], list(states), 1)]
            for member, each in [*within, *_users_in_other_members(view, repo_name, list(states))]:
                if (member, each.node.id) in seen or (each.is_import and hops > 1):
                    continue
                seen.add((member, each.node.id))
                before = states[each.previous]
                state = _PathState(
                    weakest(before.resolution, each.resolution), before.has_crossed or member != repo_name
                )
                if state.has_crossed:
                    yield member, replace(each, hops=hops, resolution=state.resolution)
                if not (each.node.is_file or is_own_class(each.node, each.previous)):
                    following[member][each.node] = state
        frontier = following


def _users_in_other_members(
    view: FederatedView, repo: str, nodes: list[Node]
) -> Iterator[tuple[str, Reached]]:
    targets = {each.named.id: each for each in _use_targets(view.snapshots[repo], nodes)}
    by_user: dict[tuple[str, Node], list[CrossRepoEdge]] = defaultdict(list)
    for member, use in view.users(repo, [each.named for each in targets.values()]):
        if use.relation == Relation.CALLS or not targets[use.target.id].must_be_called:
            by_user[member, use.source].append(use)
    for (member, user), uses in by_user.items():
        best = min(uses, key=lambda use: (use.relation != Relation.CALLS, RESOLUTIONS.index(use.resolution)))
        named, used, resolution, _ = targets[best.target.id]
        yield (
            member,
            Reached(
                node=user,
                hops=1,
                relation=best.relation,
                resolution=weakest(best.resolution, resolution),
                lines=[best.line, *sorted({use.line for use in uses} - {best.line})],
                previous=used,
                named=named if resolution != EXACT else None,
                is_test=view.snapshots[member].files[user.file_id].role == Role.TEST,
            ),
        )


def _use_targets(snapshot: Snapshot, nodes: list[Node]) -> Iterator[_UseTarget]:
    """The most certain targets come last, so that they win. No member uses another's tests."""
    importable = {node.id: node for node in nodes if snapshot.files[node.file_id].role != Role.TEST}
    constructors = [node for node in importable.values() if constructs(snapshot, node)]
    methods = [
        each.id
        for each in importable.values()
        if each.kind == SymbolKind.FUNCTION and each not in constructors
    ]
    below = overridden_by(snapshot, methods)
    for base in snapshot.nodes(below).values():
        if overrides := sorted((importable[each] for each in below[base.id]), key=lambda each: each.node_id):
            yield _UseTarget(base, overrides[0], INFERRED, True)
    for node in constructors:
        yield from (_UseTarget(each, node, EXACT, True) for each in constructed_by(snapshot, node))
    yield from (_UseTarget(node, node, EXACT, False) for node in importable.values())
