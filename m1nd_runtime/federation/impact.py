"""`impact` where a project has siblings: the answer from the member with the node, and its users abroad."""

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


class _Way(NamedTuple):
    """How a node was got to."""

    resolution: str
    has_crossed: bool


class _StandIn(NamedTuple):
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
    view: FederatedView, repo: str, node: Node, question: report.ImpactRequest, pages: Pages
) -> tuple[report.Impact, list[str]]:
    snapshot = view.snapshots[repo]
    nodes = members_of(snapshot, node)
    beyond = report.FederatedRows(_shown(view, repo), gaps=view.gaps)
    if question.direction != "forward":
        beyond.rows += [
            report.ImpactRow(each, False, _shown(view, holder))
            for holder, each in _dependents(view, repo, nodes, question.max_hops)
        ]
        beyond.possible += [
            report.UseSite(path, line, repo=_shown(view, holder))
            for holder, path, line in view.possible_users(repo, spelling_of(snapshot, node))
        ]
    if question.direction != "reverse":
        own = {each.id for each in nodes}
        used = view.outlook(repo).resolve([snapshot.files[node.file_id]]).crossings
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
            beyond.rows.append(report.ImpactRow(reached, True, _shown(view, each.target_repo)))
    found, nearest = report.impact(snapshot, node, question, pages, beyond)
    return found, nearest if repo == view.home else []


def _shown(view: FederatedView, repo: str) -> str | None:
    return None if repo == view.home else repo


def _dependents(
    view: FederatedView, repo: str, start: list[Node], max_hops: int
) -> Iterator[tuple[str, Reached]]:
    """Those whose way here crosses between members, ring by ring. The member's own report has the rest."""
    seen = {(repo, node.id) for node in start}
    ring = {repo: dict.fromkeys(start, _Way(EXACT, False))}
    for hops in range(1, max_hops + 1):
        following: dict[str, dict[Node, _Way]] = defaultdict(dict)
        for holder, ways in ring.items():
            within = [(holder, each) for each in reach(view.snapshots[holder], list(ways), 1)]
            for member, each in [*within, *_users_abroad(view, holder, list(ways))]:
                if (member, each.node.id) in seen or (each.is_import and hops > 1):
                    continue
                seen.add((member, each.node.id))
                before = ways[each.previous]
                way = _Way(
                    weakest(before.resolution, each.resolution), before.has_crossed or member != holder
                )
                if way.has_crossed:
                    yield member, replace(each, hops=hops, resolution=way.resolution)
                if not (each.node.is_file or is_own_class(each.node, each.previous)):
                    following[member][each.node] = way
        ring = following


def _users_abroad(view: FederatedView, repo: str, nodes: list[Node]) -> Iterator[tuple[str, Reached]]:
    stand_ins = {each.named.id: each for each in _stand_ins(view.snapshots[repo], nodes)}
    by_user: dict[tuple[str, Node], list[CrossRepoEdge]] = defaultdict(list)
    for member, use in view.users(repo, [each.named for each in stand_ins.values()]):
        if use.relation == Relation.CALLS or not stand_ins[use.target.id].must_be_called:
            by_user[member, use.source].append(use)
    for (member, user), uses in by_user.items():
        best = min(uses, key=lambda use: (use.relation != Relation.CALLS, RESOLUTIONS.index(use.resolution)))
        named, used, resolution, _ = stand_ins[best.target.id]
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


def _stand_ins(snapshot: Snapshot, nodes: list[Node]) -> Iterator[_StandIn]:
    """The surest last. No member uses another's tests."""
    offered = {node.id: node for node in nodes if snapshot.files[node.file_id].role != Role.TEST}
    constructors = [node for node in offered.values() if constructs(snapshot, node)]
    methods = [
        each.id for each in offered.values() if each.kind == SymbolKind.FUNCTION and each not in constructors
    ]
    below = overridden_by(snapshot, methods)
    for base in snapshot.nodes(below).values():
        if overrides := sorted((offered[each] for each in below[base.id]), key=lambda each: each.node_id):
            yield _StandIn(base, overrides[0], INFERRED, True)
    for node in constructors:
        yield from (_StandIn(each, node, EXACT, True) for each in constructed_by(snapshot, node))
    yield from (_StandIn(node, node, EXACT, False) for node in offered.values())
