"""`why`: how two pieces of code are connected, and whether any step is a guess."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from m1nd_runtime.graph.references import Ambiguous, find_one, innermost
from m1nd_runtime.graph.users import AMBIGUOUS, EXACT, RESOLUTIONS, parts_of, usages_of
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.languages.facts import Relation

UNRESOLVED = "unresolved"
_MAX_GUESSED_NAMES = 200


@dataclass(frozen=True)
class PathStep:
    source: str
    target: str
    """What `source` uses or holds, whichever way the path runs."""
    relation: str
    resolution: str
    file_path: str
    line: int
    via: str | None
    """The overridden method that the call spells."""


@dataclass(frozen=True)
class GraphPath:
    nodes: list[str]
    relations: list[str]
    hops: int
    direction: str
    """This is `forward` if the source leads to the target, `reverse` for the opposite, or `mixed`."""
    steps: list[PathStep]


@dataclass(frozen=True)
class DanglingEdge:
    source: str
    target: str
    relation: str
    reason: str


@dataclass(frozen=True)
class PathClosure:
    state: str
    dangling_edges: list[DanglingEdge]
    why: str


@dataclass(frozen=True)
class Connection:
    found: bool
    paths: list[GraphPath]
    closure: PathClosure
    reason: str | None
    source: str
    target: str


class _Link(NamedTuple):
    user: int
    used: int
    relation: str
    resolution: str
    line: int
    named: int | None = None


class _SearchMode(NamedTuple):
    """The direction of a search, and the kinds of edge that it may follow."""

    direction: str
    allows_ambiguous: bool = False
    allows_unresolved: bool = False


# A path of certain steps wins over a shorter one that is not, so `blocked` means that there is no other.
_SEARCH_MODES = (
    _SearchMode("forward"),
    _SearchMode("reverse"),
    _SearchMode("forward", allows_ambiguous=True),
    _SearchMode("reverse", allows_ambiguous=True),
    _SearchMode("forward", allows_ambiguous=True, allows_unresolved=True),
    _SearchMode("reverse", allows_ambiguous=True, allows_unresolved=True),
    _SearchMode("mixed"),
    _SearchMode("mixed", allows_ambiguous=True),
)


def why(snapshot: Snapshot, source: str, target: str, max_hops: int) -> Connection | Ambiguous:
    start, end = find_one(snapshot, source, "source"), find_one(snapshot, target, "target")
    if isinstance(start, Ambiguous):
        return start
    return end if isinstance(end, Ambiguous) else _connect(snapshot, start, end, max_hops)


def _connect(snapshot: Snapshot, source: Node, target: Node, max_hops: int) -> Connection:
    ours, theirs = parts_of(snapshot, source), parts_of(snapshot, target)
    is_nested = bool(set(ours) & set(theirs))
    if is_nested:
        inner, outer = (source, ours) if len(ours) < len(theirs) else (target, theirs)
        ours, theirs = ([each for each in side if each not in outer] or [inner] for side in (ours, theirs))
    for mode in _SEARCH_MODES:
        start, goal = (ours, theirs) if mode.direction == "reverse" else (theirs, ours)
        if is_nested and mode.direction == "mixed":
            start, goal = [target], [source]
        if (found := _search(snapshot, start, goal, mode, max_hops)) is not None:
            ids, links = (found[0][::-1], found[1][::-1]) if mode.direction == "reverse" else found
            return _described(snapshot, source, target, mode, ids, links)
    reason = f"Nothing connects them within {max_hops} hops. A call by reflection would not show."
    return Connection(
        False,
        [],
        PathClosure("no_path", [], "There is no path to vouch for."),
        reason,
        source.node_id,
        target.node_id,
    )


def _search(
    snapshot: Snapshot, start: list[Node], goal: list[Node], mode: _SearchMode, max_hops: int
) -> tuple[list[int], list[_Link]] | None:
    """Search from what is used towards its users. The result runs from the goal to the start."""
    arrivals: dict[int, tuple[int, _Link] | None] = dict.fromkeys(node.id for node in start)
    frontier, wanted = start, {node.id for node in goal}
    for hops in range(max_hops + 1):
        # The innermost definition says most, and a file that merely imports says least.
        if met := sorted((node for node in frontier if node.id in wanted), key=lambda node: node.is_file):
            ids, links = [met[0].id], []
            while arrival := arrivals[ids[-1]]:
                ids.append(arrival[0])
                links.append(arrival[1])
            return ids, links
        order = {node.id: place for place, node in enumerate(frontier)}
        moves = sorted(
            _moves(snapshot, frontier, mode, is_first=hops == 0) if hops < max_hops else (),
            key=lambda move: (
                move[2].resolution != EXACT,
                move[2].relation != Relation.CALLS,
                order[move[0]],
                *move[2][2:5],
            ),
        )
        reached = []
        for near, far, link in moves:
            if far not in arrivals:
                arrivals[far] = (near, link)
                reached.append(far)
        frontier = list(snapshot.nodes(reached).values())
    return None


def _moves(
    snapshot: Snapshot, frontier: list[Node], mode: _SearchMode, *, is_first: bool
) -> Iterator[tuple[int, int, _Link]]:
    allowed = RESOLUTIONS if mode.allows_ambiguous else set(RESOLUTIONS) - {AMBIGUOUS}
    if mode.direction == "mixed":
        ids = {node.id for node in frontier}
        for edge in snapshot.edges_to(ids) + snapshot.edges_from(ids):
            if edge.resolution in allowed:
                near, far = (edge.source, edge.target) if edge.source in ids else (edge.target, edge.source)
                yield near, far, _Link(edge.source, edge.target, edge.relation, edge.resolution, edge.line)
        return
    for edge, used, resolution, is_dispatched in usages_of(snapshot, frontier):
        if resolution in allowed:
            named = edge.target if is_dispatched else None
            yield used, edge.source, _Link(edge.source, used, edge.relation, resolution, edge.line, named)
    # Only the last step is guessed: a chain of shared names would connect everything.
    for node in frontier[:_MAX_GUESSED_NAMES] if mode.allows_unresolved and is_first else ():
        for path, lines in snapshot.possible_uses(node.name):
            nodes = snapshot.nodes_in(snapshot.files_by_path[path].id)
            for line in lines:
                user = innermost(nodes, line).id
                yield node.id, user, _Link(user, node.id, Relation.CALLS.value, UNRESOLVED, line)


def _described(
    snapshot: Snapshot, source: Node, target: Node, mode: _SearchMode, ids: list[int], links: list[_Link]
) -> Connection:
    nodes = snapshot.nodes([*ids, *(link.named for link in links if link.named)])
    steps = [
        PathStep(
            source=nodes[link.user].label,
            target=nodes[link.used].label,
            relation=link.relation,
            resolution=link.resolution,
            file_path=nodes[link.user].path,
            line=link.line,
            via=nodes[link.named].label if link.named else None,
        )
        for link in links
    ]
    doubtful = [
        DanglingEdge(step.source, step.target, step.relation, step.resolution)
        for step in steps
        if step.resolution in (AMBIGUOUS, UNRESOLVED)
    ]
    if any(each.reason == UNRESOLVED for each in doubtful):
        closure = PathClosure(
            "blocked", doubtful, "The path ends in a use that shares the name but could not be resolved."
        )
    elif doubtful:
        closure = PathClosure(
            "blocked", doubtful, "The path rests on a use that could mean several definitions."
        )
    else:
        closure = PathClosure("closed", [], "Every step is a resolved edge.")
    path = GraphPath(
        [nodes[each].label for each in ids],
        [step.relation for step in steps],
        len(steps),
        mode.direction,
        steps,
    )
    reason = (
        "Neither leads to the other. The path runs with some edges and against others."
        if mode.direction == "mixed"
        else None
    )
    return Connection(True, [path], closure, reason, source.node_id, target.node_id)
