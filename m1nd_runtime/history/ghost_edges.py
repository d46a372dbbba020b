"""`ghost_edges`: files that change together although nothing in the graph ties them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import combinations

from m1nd_runtime.history.commits import History
from m1nd_runtime.history.period import Period, day_of
from m1nd_runtime.index.snapshot import Snapshot, node_id_of
from m1nd_runtime.languages.catalog import languages
from m1nd_runtime.reply.budget import Cut, Window, page_of
from m1nd_runtime.wire import INLINE

_LEAST_TOGETHER = 2
_LEAST_STRENGTH = 0.15
_LEAST_LIFT = 2.0
"""Two busy files meet by chance, so they must meet this many times as often as chance has them."""
_BUSY_HISTORY = 50
"""In fewer commits than this, chance cannot be told from habit."""


@dataclass(frozen=True)
class GhostEdge:
    source: str
    target: str
    co_change_count: int
    strength: float
    """The smoothed Jaccard index of the two files' commits."""
    last_together: str
    both_parsed: bool
    """This is False if the graph could not have shown a link, as for a lock file or a page of the manual."""


@dataclass(frozen=True)
class GhostEdges:
    ghost_edges: list[GhostEdge]
    ghost_edges_found: int
    filtering_reason: str | None
    commits_parsed: int
    commits_ignored: int
    """Bulk commits, and those of bots."""
    co_change_pairs_injected: int
    """All pairs that changed together, linked or not."""
    depth: str
    note: str | None
    cut: Cut = field(metadata=INLINE)


def ghost_edges(
    snapshot: Snapshot,
    history: History,
    period: Period,
    in_scope: Callable[[str], bool],
    window: Window,
    *,
    code_only: bool = False,
) -> GhostEdges:
    commits = period.commits(history)
    evidence = [commit for commit in commits if commit.is_evidence]
    changes: Counter[str] = Counter()
    together: Counter[tuple[str, str]] = Counter()
    last: dict[tuple[str, str], int] = {}
    for commit in evidence:
        living = sorted(path for path in commit.files if path not in history.deleted)
        pairs = list(combinations(living, 2))
        changes.update(living)
        together.update(pairs)
        last |= dict.fromkeys(pairs, commit.entry.time)

    def strength(first: str, second: str) -> float:
        both = together[first, second]
        return both / (changes[first] + changes[second] - both + 2)

    coupled = [
        (first, second)
        for (first, second), both in together.items()
        if both >= _LEAST_TOGETHER
        and strength(first, second) >= _LEAST_STRENGTH
        and (
            len(evidence) < _BUSY_HISTORY
            or both * len(evidence) >= _LEAST_LIFT * changes[first] * changes[second]
            or both == max(changes[first], changes[second])
        )
        and (in_scope(first) or in_scope(second))
    ]
    files = [snapshot.files_by_path.get(path) for path in {path for pair in coupled for path in pair}]
    parsed = {file.path: file.id for file in files if file and file.language in languages()}
    linked = {frozenset(pair) for pair in snapshot.file_links(parsed.values())}
    ghosts = [
        GhostEdge(
            node_id_of(first),
            node_id_of(second),
            together[first, second],
            strength(first, second),
            day_of(last[first, second]),
            first in parsed and second in parsed,
        )
        for first, second in coupled
        if frozenset((parsed.get(first), parsed.get(second))) not in linked
    ]
    ghosts = [ghost for ghost in ghosts if ghost.both_parsed or not code_only]
    ghosts.sort(key=lambda ghost: (-ghost.strength, ghost.source, ghost.target))
    shown, cut = page_of(ghosts, window)
    return GhostEdges(
        ghost_edges=shown,
        ghost_edges_found=len(ghosts),
        filtering_reason=None
        if ghosts
        else period.why_empty(history, "No unlinked files often changed together"),
        commits_parsed=len(commits),
        commits_ignored=len(commits) - len(evidence),
        co_change_pairs_injected=len(together),
        depth=period.name,
        note=history.caveat if history.commits else None,
        cut=cut,
    )
