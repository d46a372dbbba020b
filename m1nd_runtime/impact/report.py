"""`impact`: what depends on a symbol or file, what might, and the tests to run."""

from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import accumulate, zip_longest
from typing import NamedTuple

from m1nd_runtime.graph.references import members_of
from m1nd_runtime.graph.users import constructed_by, constructs, family_of, owner_of, parts_of
from m1nd_runtime.impact.caveats import broken_manifests, problems_in
from m1nd_runtime.impact.hits import (
    HitCounts,
    HitQuery,
    HitReport,
    HitSite,
    MentionKind,
    classify_hits,
    mentions_in_order,
    one_per_file_first,
    without_prose,
)
from m1nd_runtime.impact.reach import Reached, Traversal
from m1nd_runtime.impact.sources import Sources
from m1nd_runtime.impact.test_selection.ranking import suggest_tests
from m1nd_runtime.impact.test_selection.suite import SuggestedTest
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.languages.catalog import languages, module_path
from m1nd_runtime.languages.conventions import is_called_implicitly
from m1nd_runtime.languages.facts import Relation, SymbolKind
from m1nd_runtime.reply.budget import Cut
from m1nd_runtime.reply.paging import Pages
from m1nd_runtime.wire import INLINE

DECAY = 0.55
_INDIRECT_ROWS = 5
_DIRECT_ROWS = 150
_SITE_ROWS = 20
_TEST_ROWS, _TEST_ROWS_ALONE = 3, 50
_MORE_LINES = 20
_ROWS_FOR_CHAINS = 1_000
"""A chain is sought only in the nearest levels that together hold this many dependents."""
_ROW_CHARS = 60
"""No dependent's row is shorter than this."""
_NODES_KEPT = 8


@dataclass(frozen=True)
class ImpactRequest:
    direction: str = "reverse"
    max_hops: int = 5
    with_chains: bool = True
    verbose: bool = False


@dataclass(frozen=True)
class Dependent:
    label: str | None
    """The label is None at the top level of a file."""
    file_path: str
    line: int
    resolution: str
    hop_distance: int | None
    relation: str | None
    """The relation is left out for a call."""
    more_lines: list[int] | None
    via: str | None
    direction: str | None
    node_id: str | None
    type: str | None
    signal_strength: float | None
    repo: str | None = None
    """The federated repository that holds the dependent, if that is not the bound one."""


@dataclass(frozen=True)
class UseSite:
    file_path: str
    line: int
    kind: str | None = None
    repo: str | None = None
    text: str | None = None
    """The line's text, so that the file need not be opened to judge the use."""


class ImpactRow(NamedTuple):
    reached: Reached
    is_forward: bool
    repo: str | None


@dataclass
class FederatedRows:
    """What federated repositories add to an answer. `repo` is that of the node, if not the bound one."""

    repo: str | None = None
    rows: list[ImpactRow] = field(default_factory=list)
    possible: list[UseSite] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Chain:
    path: list[str]
    relations: list[str]
    cumulative_strength: float


@dataclass(frozen=True)
class Impact:
    blast_radius: list[Dependent] | None
    completeness: str | None
    incomplete_because: list[str] | None
    possible_callers: list[UseSite] | None
    mentions: list[UseSite] | None
    tests: list[SuggestedTest] | None
    causal_chains: list[Chain] | None
    total_blast_nodes: int
    totals: dict[str, int]
    hits: HitCounts | None
    max_hops_reached: int
    filtering_reason: str | None
    problems: list[str] | None
    cut: Cut = field(metadata=INLINE)
    next_step_hint: str | None
    source: str
    source_label: str
    source_line: int
    direction: str


class _ResultCache:
    """Caches the results for the last few nodes, since a caller that pages asks about one node many times."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.walks = lru_cache(_NODES_KEPT)(partial(_walks, snapshot))
        self.hits = lru_cache(_NODES_KEPT)(partial(hits_of, snapshot.keep(Sources)))
        self.tests = lru_cache(_NODES_KEPT)(partial(suggest_tests, snapshot))


def impact(
    snapshot: Snapshot, node: Node, request: ImpactRequest, pages: Pages, federated: FederatedRows
) -> tuple[Impact, list[str]]:
    """Return the reply, and the ids of the node and of its nearest dependents."""
    sources = snapshot.keep(Sources)
    cached = snapshot.keep(_ResultCache)
    walks = cached.walks(node, request.direction, request.max_hops)
    sizes = [sum(each) for each in zip_longest(*(walk.sizes for walk in walks.values()), fillvalue=0)]
    direct = sizes[0] + sum(row.reached.hops == 1 for row in federated.rows)
    total = sum(sizes) + len(federated.rows)
    most = min(_DIRECT_ROWS, direct + _INDIRECT_ROWS)
    with_chains = request.with_chains and not pages.only
    own = _nearest(walks, _hops_to_trace(sizes, pages.end_of("blast_radius", most, _ROW_CHARS), with_chains))
    rows = _joined(own, federated) if federated.rows or federated.repo else own
    wants_users = request.direction != "forward"
    hits = cached.hits(node) if wants_users else None
    reasons = _gaps(sources, node, hits) if hits else _forward_gaps(snapshot, node)
    reasons += federated.gaps
    if federated.possible:
        reasons.append(f"{len(federated.possible)} more possible uses are in federated repositories.")
    possible = mentions = tests = None
    if hits:
        possible, mentions = site_lists(sources, hits, pages, federated)
    if wants_users and pages.wants("tests"):
        best = cached.tests(node, _TEST_ROWS_ALONE if pages.only else _TEST_ROWS)
        tests = pages.take("tests", best, lambda row: row, most=_TEST_ROWS, share=0.2)
    chains = _chains([row.reached for row in own]) if with_chains else []
    pages.spend(chains)
    listed = pages.take(
        "blast_radius",
        rows,
        lambda row: dependent(row.reached, request, is_forward=row.is_forward, repo=row.repo),
        most=most,
        total=total,
    )
    paths = {node.path, *(site.path for site in (hits.possible if hits else ()))}
    totals = {"direct": direct} | {
        name: pages.totals[name] for name in ("possible_callers", "mentions") if hits
    }
    totals |= Counter(f"in_{row.repo}" for row in federated.rows if row.repo)
    if federated.repo and any(sizes):
        totals[f"in_{federated.repo}"] = totals.get(f"in_{federated.repo}", 0) + sum(sizes)
    answer = Impact(
        blast_radius=listed,
        completeness="lower_bound" if reasons else "exact",
        incomplete_because=reasons or None,
        possible_callers=possible,
        mentions=mentions,
        tests=tests,
        causal_chains=chains or None,
        total_blast_nodes=total,
        totals=totals,
        hits=hits.totals if hits and not pages.only else None,
        max_hops_reached=max(
            [
                0,
                *(hops for hops, size in enumerate(sizes, 1) if size),
                *(row.reached.hops for row in federated.rows),
            ]
        ),
        filtering_reason=_why_empty(node, wants_users, total, bool(listed or listed is None), pages.offset),
        problems=problems_in(sources, paths),
        cut=pages.cut,
        next_step_hint=pages.hint,
        source=_id_in(federated.repo, node),
        source_label=node.label,
        source_line=node.line_start,
        direction=request.direction,
    )
    return answer, [node.node_id, *(row.reached.node.node_id for row in own[:20] if row.reached.hops == 1)]


def _joined(own: list[ImpactRow], federated: FederatedRows) -> list[ImpactRow]:
    """Merge the rows of all repositories.

    In each level, production code comes before tests, and then the bound repository comes before the others.
    """
    rows = [*(row._replace(repo=federated.repo) for row in own), *federated.rows]
    return sorted(
        rows,
        key=lambda row: (row.reached.hops, row.reached.is_import, row.reached.is_test, row.repo is not None),
    )


def _id_in(repo: str | None, node: Node) -> str:
    return f"{repo}::{node.node_id}" if repo else node.node_id


def _walks(snapshot: Snapshot, node: Node, direction: str, max_hops: int) -> dict[bool, Traversal]:
    """Return one traversal for each direction asked for. The key is true for the forward one."""
    ways = {"reverse": [False], "forward": [True], "both": [False, True]}[direction]
    members = parts_of(snapshot, node)
    return {way: Traversal(snapshot, members, max_hops, forward=way) for way in ways}


def _hops_to_trace(sizes: list[int], rows_shown: int, with_chains: bool) -> int:
    ends = list(accumulate(sizes))
    for_chains = bisect_right(ends, _ROWS_FOR_CHAINS) if with_chains else 0
    return max(1 + bisect_left(ends, rows_shown), for_chains)


def _nearest(walks: dict[bool, Traversal], hops: int) -> list[ImpactRow]:
    rows = [ImpactRow(each, way, None) for way, walk in walks.items() for each in walk.rows(hops)]
    return sorted(rows, key=lambda row: row.reached.hops)


def dependent(
    each: Reached, request: ImpactRequest, *, is_forward: bool = False, repo: str | None = None
) -> Dependent:
    node, verbose = each.node, request.verbose
    via = each.previous if each.hops > 1 else each.named
    return Dependent(
        label=None if node.is_file and not verbose else node.label,
        file_path=node.path,
        line=node.line_start if is_forward else each.lines[0],
        resolution=each.resolution,
        hop_distance=each.hops,
        relation=None if each.relation == Relation.CALLS and not verbose else each.relation,
        more_lines=None if is_forward else each.lines[1 : 1 + _MORE_LINES] or None,
        via=via.label if via else None,
        direction=("forward" if is_forward else "reverse") if request.direction == "both" else None,
        node_id=_id_in(repo, node) if verbose or repo else None,
        type=node.type if verbose else None,
        signal_strength=DECAY**each.hops if verbose else None,
        repo=repo,
    )


def hits_of(sources: Sources, node: Node) -> HitReport:
    """Classify the hits of the name by which a node is used.

    A constructor is used by its class's name, and a file by its module's.
    """
    snapshot = sources.snapshot
    classes = constructed_by(snapshot, node) if constructs(snapshot, node) else []
    if node.is_file:
        members = sources.nodes(node.path)
        own = {each.id for each in members}
        importers = {snapshot.files[edge.source_file].path for edge in snapshot.edges_to(own)}
        subject = HitQuery(
            module_path(node.path).rpartition("/")[2] or node.name, own, False, importers=importers
        )
        also = [each for each in members if each.qualified and "." not in each.qualified]
    else:
        named = classes[0] if classes else node
        owner = owner_of(snapshot, named)
        is_member = owner.kind != SymbolKind.FUNCTION if owner else "." in named.qualified
        namesakes = {each.id for each in members_of(snapshot, named) if constructs(snapshot, each)}
        subject = HitQuery(named.name, family_of(snapshot, named) | namesakes, is_member)
        also = classes[1:]
    hits = classify_hits(sources, subject)
    for name in {each.name for each in also} - {subject.name}:
        hits.possible.update(
            HitSite(path, line) for path, lines in snapshot.possible_uses(name) for line in lines
        )
    return hits


def site_lists(
    sources: Sources, hits: HitReport, pages: Pages, federated: FederatedRows
) -> tuple[list[UseSite] | None, list[UseSite] | None]:
    """Return the possible uses and the mentions, with room for at least one in each file."""
    possible = one_per_file_first(sources, hits.possible)
    mentions = mentions_in_order(sources, hits.mentions)
    total_mentions = len(mentions)
    if hits.is_member and total_mentions > _SITE_ROWS and not pages.only:
        mentions = without_prose(sources, hits.name, mentions)
    places = [*(UseSite(*site, repo=federated.repo) for site in possible), *federated.possible]
    files = len({(place.repo, place.file_path) for place in places})

    def with_text(place: UseSite) -> UseSite:
        if place.repo != federated.repo or place.kind not in (None, MentionKind.STRING):
            return place
        return replace(place, text=sources.excerpt(place.file_path, place.line, hits.name))

    has_room = files <= _SITE_ROWS or pages.only
    return (
        pages.take(
            "possible_callers",
            places,
            lambda place: with_text(place) if has_room else place,
            most=max(_SITE_ROWS, files),
            share=0.35,
        ),
        pages.take(
            "mentions",
            mentions,
            lambda site: with_text(UseSite(*site, hits.mentions[site], federated.repo)),
            most=min(_SITE_ROWS, len(mentions)),
            share=0.16,
            total=total_mentions,
        ),
    )


def _gaps(sources: Sources, node: Node, hits: HitReport) -> list[str]:
    language = sources.snapshot.files[node.file_id].language
    reasons = []
    if count := len(hits.possible):
        reasons.append(f"{count} possible {'use is' if count == 1 else 'uses are'} not resolved.")
    if is_called_implicitly(language, node.qualified):
        reasons.append("The language calls this method without naming it.")
    if (known := languages().get(language or "")) and not known.finds_uses:
        reasons.append(f"m1nd reads only the definitions in {known.title}.")
    if broken_manifests(sources, [node.path]):
        reasons.append("A manifest is broken; see problems.")
    if hits.unread:
        reasons.append(f"{len(hits.unread)} of the files cannot be read, such as {hits.unread[0]}.")
    return reasons


def _forward_gaps(snapshot: Snapshot, own: Node) -> list[str]:
    unresolved = snapshot.possible_uses_in(own.file_id)
    names = sorted(
        name
        for name, lines in unresolved.items()
        if any(own.line_start <= line <= own.line_end for line in lines)
    )
    more = f" and {len(names) - 10} more" if len(names) > 10 else ""
    return [f"Its uses of {', '.join(names[:10])}{more} are not resolved."] if names else []


def _chains(rows: list[Reached]) -> list[Chain]:
    """The longest way through production code, if any leads past a direct dependent."""
    ends = [each for each in rows if each.hops > 1 and not each.is_test]
    if not ends:
        return []
    by_id = {each.node.id: each for each in rows}
    steps = [max(ends, key=lambda each: each.hops)]
    while steps[-1].hops > 1 and by_id[steps[-1].previous.id].hops < steps[-1].hops:
        steps.append(by_id[steps[-1].previous.id])
    labels = [steps[-1].previous.label, *(each.node.label for each in reversed(steps))]
    return [Chain(labels, [each.relation for each in reversed(steps)], DECAY ** steps[0].hops)]


def _why_empty(node: Node, wants_users: bool, total: int, has_rows: bool, offset: int) -> str | None:
    if has_rows:
        return None
    if total:
        return (
            f"The offset is past the {total} rows." if offset >= total else "No row fits in max_output_chars."
        )
    return (
        f"No resolved use leads to {node.label}."
        if wants_users
        else f"{node.label} has no resolved use of other code."
    )
