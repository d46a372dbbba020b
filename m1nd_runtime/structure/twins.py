"""`twins`: functions with the same structure, whatever their names.

Similarity is the Jaccard index of two shapes' grams. Two sets that reach a threshold must share one of
their few rarest grams (prefix filtering), so only such pairs are compared, and none is missed.
"""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain, combinations, islice, product

from m1nd_runtime.index.pool import Pool, usable_cores
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.languages.catalog import languages
from m1nd_runtime.reply.budget import Cut, Window, fit
from m1nd_runtime.structure.shapes import Shape, ShapeSource, shapes_of
from m1nd_runtime.wire import INLINE

_FILES_FOR_WORKERS = 200
_ALL_PAIRS_UP_TO = 6
"""In a larger family of identical shapes, each member is paired with the first only."""

Shaped = tuple[Node, Shape]


@dataclass(frozen=True)
class Twin:
    node_a_id: str
    node_a_label: str
    node_b_id: str
    node_b_label: str
    similarity: float
    lines: tuple[int, int]
    """The lengths of the two definitions."""
    shared_properties: list[str]


@dataclass(frozen=True)
class Twins:
    pairs: list[Twin]
    """The most similar pairs come first, and among equals the largest."""
    filtering_reason: str | None
    total_pairs: int
    nodes_analyzed: int
    signatures_computed: int
    """The number of definitions that are not trivial."""
    pairs_compared: int
    cut: Cut = field(metadata=INLINE)


def find_twins(
    snapshot: Snapshot,
    in_scope: Callable[[str], bool],
    threshold: float,
    window: Window,
    *,
    kinds: Sequence[str] = ("function",),
    with_tests: bool = False,
) -> Twins:
    files = [file for file in snapshot.files.values() if file.language in languages() and in_scope(file.path)]
    if not with_tests:
        files = [file for file in files if file.role == Role.SOURCE] or files
    nodes = [node for node in snapshot.nodes_in(*(file.id for file in files)) if node.type in kinds]
    by_digest: dict[int, list[Shaped]] = defaultdict(list)
    for node, shape in _shapes(snapshot, nodes):
        by_digest[shape.digest].append((node, shape))
    families = list(by_digest.values())
    similar, compared = similar_sets(
        [frozenset(array("q", family[0][1].grams)) for family in families], threshold
    )
    pairs = [(1.0, *pair) for family in families for pair in _within(family)]
    # The same grams can come in another order or number, which is not the same structure.
    pairs += [
        (min(similarity, 0.99), *pair)
        for first, second, similarity in similar
        for pair in _between(families[first], families[second])
    ]
    pairs = [
        (similarity, a, b)
        for similarity, a, b in pairs
        if similarity >= threshold and not _overlap(a[0], b[0])
    ]
    pairs.sort(key=lambda pair: (-pair[0], -pair[1][1].size, pair[1][0].node_id, pair[2][0].node_id))
    rows, cut = fit((_twin(*pair) for pair in islice(pairs, window.offset, None)), len(pairs), window)
    shaped = sum(map(len, families))
    why_empty = (
        f"No two reach {threshold}, of {shaped} definitions that are not trivial ({len(nodes)} in all)."
    )
    return Twins(
        pairs=rows,
        filtering_reason=None if pairs else why_empty,
        total_pairs=len(pairs),
        nodes_analyzed=len(nodes),
        signatures_computed=shaped,
        pairs_compared=compared,
        cut=cut,
    )


def _shapes(snapshot: Snapshot, nodes: list[Node]) -> Iterator[Shaped]:
    by_file = defaultdict(list)
    for node in nodes:
        by_file[node.file_id].append(node)
    sources = (
        ShapeSource(
            snapshot.files[file_id].language or "",
            snapshot.text(snapshot.files[file_id].path) or "",
            [(node.line_start, node.line_end) for node in members],
        )
        for file_id, members in by_file.items()
    )
    workers = usable_cores() if len(by_file) >= _FILES_FOR_WORKERS and usable_cores() > 1 else 0
    with closing(Pool()) as pool:
        batches = pool.map(shapes_of, sources, workers=workers, on_crash=lambda source: [])
        for members, shapes in zip(by_file.values(), chain.from_iterable(batches), strict=True):
            yield from ((node, shape) for node, shape in zip(members, shapes, strict=False) if shape)


def similar_sets(sets: list[frozenset[int]], threshold: float) -> tuple[list[tuple[int, int, float]], int]:
    """The pairs that reach the threshold, and how many were compared to find them."""
    frequency = Counter(chain.from_iterable(sets))
    rarity = {
        gram: place for place, gram in enumerate(sorted(frequency, key=lambda gram: (frequency[gram], gram)))
    }
    holders: dict[int, list[int]] = defaultdict(list)
    found, compared = [], 0
    # The smallest sets come first, so that a set is only looked up by larger ones and needs fewer grams
    # indexed.
    for number in sorted(range(len(sets)), key=lambda number: len(sets[number])):
        grams, size = sets[number], len(sets[number])
        rarest = sorted(map(rarity.__getitem__, grams))
        least = math.ceil(threshold * size - 1e-9)
        for other in set(chain.from_iterable(holders.get(gram, ()) for gram in rarest[: size - least + 1])):
            if len(sets[other]) >= least:
                compared += 1
                shared = len(grams & sets[other])
                if (similarity := shared / (size + len(sets[other]) - shared)) >= threshold:
                    found.append((min(number, other), max(number, other), similarity))
        for gram in rarest[: size - math.ceil(2 * threshold / (1 + threshold) * size - 1e-9) + 1]:
            holders[gram].append(number)
    return found, compared


def _within(family: list[Shaped]) -> Iterator[tuple[Shaped, Shaped]]:
    if len(family) <= _ALL_PAIRS_UP_TO:
        return combinations(family, 2)
    # A renamed copy is paired with its own original, if that is not the family's first.
    firsts: dict[int, Shaped] = {}
    partners = [firsts.setdefault(member[1].naming, member) for member in family]
    return (
        (family[0] if partner is member else partner, member)
        for partner, member in zip(partners[1:], family[1:], strict=True)
    )


def _between(first: list[Shaped], second: list[Shaped]) -> Iterator[tuple[Shaped, Shaped]]:
    return (
        product(first, second)
        if len(first) * len(second) <= _ALL_PAIRS_UP_TO
        else iter([(first[0], second[0])])
    )


def _overlap(first: Node, second: Node) -> bool:
    """Return whether two nodes share lines, as a function and one defined inside it do."""
    return (
        first.path == second.path
        and first.line_start <= second.line_end
        and second.line_start <= first.line_end
    )


def _twin(similarity: float, first: Shaped, second: Shaped) -> Twin:
    (a, a_shape), (b, b_shape) = first, second
    is_identical = a_shape.digest == b_shape.digest
    properties = {
        "same_structure": is_identical,
        "consistent_renaming": is_identical and a_shape.naming == b_shape.naming,
        "similar_structure": not is_identical,
        "same_name": a.name == b.name,
        "same_file": a.path == b.path,
    }
    lines = a.line_end - a.line_start + 1, b.line_end - b.line_start + 1
    shared = [name for name, holds in properties.items() if holds]
    return Twin(
        node_a_id=a.node_id,
        node_a_label=a.label,
        node_b_id=b.node_id,
        node_b_label=b.label,
        similarity=similarity,
        lines=lines,
        shared_properties=shared,
    )
