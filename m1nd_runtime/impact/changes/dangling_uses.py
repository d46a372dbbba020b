"""The uses that one overlay of the tree leaves dangling, compared with another.

A use dangles if it resolves to nothing, and would resolve again if what was taken away were put back.
Either overlay can be the tree on disk: a review compares a commit with it, and a checked write compares
it with the new content.

    dangling_uses(Overlay(snapshot, {}), Overlay(snapshot, {"shop/tax.py": new_text}))
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from m1nd_runtime.graph.users import EXACT, INFERRED, RESOLUTIONS, weakest
from m1nd_runtime.impact.changes.dynamic_fallbacks import DynamicFallbacks, RemovedNames, names_in
from m1nd_runtime.impact.changes.overlay import Overlay, UseTarget
from m1nd_runtime.impact.changes.removed_names import removed_bindings, spellings_of
from m1nd_runtime.impact.changes.symbols import moved_files
from m1nd_runtime.languages.facts import (
    OPEN,
    STAR_IMPORTS,
    Relation,
    Use,
    spelling,
    symbol_of,
)


@dataclass(frozen=True)
class DanglingUse:
    file_path: str
    line: int
    name: str
    relation: str
    resolution: str
    """The resolution is `exact` only if nothing visible could still supply the name."""
    was: str
    """The id of the node that the use referred to."""
    label: str | None
    """The definition that holds the use."""
    doubt: str | None


class _Break(NamedTuple):
    use: Use
    target: UseTarget
    is_unknown: bool


def dangling_uses(before: Overlay, after: Overlay) -> list[DanglingUse]:
    """Return the uses that `after` leaves dangling, the exact ones first."""
    changed = sorted({*before.contents, *after.contents})
    gone = {path: before.languages[path] for path in before.files_missing_from(after)}
    lost = {path: bindings for path in changed if (bindings := removed_bindings(before, after, path))}
    if not lost and not gone:
        return []
    restored = after.with_bindings(
        {path: {**after.bindings(path), **lost.get(path, {})} for path in changed}, gone
    )
    fallbacks = DynamicFallbacks(
        after, RemovedNames(lost, gone.keys(), {path for path in changed if before.problem(path)})
    )
    snapshot = after.snapshot
    dependents = {
        snapshot.files[file_id].path
        for file_id in snapshot.files_that_asked(set(before.keys_that_differ(after)))
    }
    moved = moved_files(before, after)
    removed_names = spellings_of(lost, after)
    found: dict[tuple[str, int, str], DanglingUse] = {}
    for path in sorted(dependents.union(changed)):
        broken_imports = _broken_by_move(path, moved[path], before, after) if path in moved else ()
        for use, target, is_unknown in (*_broken(path, after, restored, removed_names), *broken_imports):
            if not fallbacks.is_supplied(path, use, target, is_unknown):
                row = _row(path, use, target, fallbacks.reason_for(path, use, target))
                found.setdefault((path, row.line, row.name), row)
    return sorted(
        found.values(), key=lambda row: (RESOLUTIONS.index(row.resolution), row.file_path, row.line, row.name)
    )


def _broken(path: str, after: Overlay, restored: Overlay, removed_names: set[str]) -> Iterator[_Break]:
    """Yield each broken use at its first broken link, which in `Gone.make()` is `Gone`."""
    links = [
        (number, use, link)
        for number, use in enumerate(after.uses(path))
        if use.relation != Relation.OVERRIDES
        for link in _links(use, removed_names)
    ]
    now = after.resolve(path, [link for _, _, link in links])
    loose = [
        (*each, outcome.is_unknown) for each, outcome in zip(links, now, strict=True) if not outcome.targets
    ]
    then = restored.resolve(path, [link for _, _, link, _ in loose])
    done = set()
    for (number, use, link, is_unknown), outcome in zip(loose, then, strict=True):
        if outcome.targets and number not in done:
            done.add(number)
            relation = use.relation if link.expression == use.expression else Relation.REFERENCES.value
            yield _Break(link._replace(relation=relation), outcome.targets[0], is_unknown)


def _links(use: Use, removed_names: set[str]) -> Iterator[Use]:
    if use.relation == Relation.IMPORTS:
        yield use
        return
    # As a call, a chain resolves to its last name alone, and not also to those that it passes through.
    call = use._replace(relation=Relation.CALLS.value)
    for length, step in enumerate(takewhile(lambda step: step != OPEN, use.expression[:-1]), 1):
        if spelling(step) in removed_names:
            yield call._replace(expression=use.expression[:length])
    names = names_in(use.expression)
    # `x.total()` is not at fault for what was assigned to `x`. A lone name may be an alias of a lost one.
    if len(names) == 1 or STAR_IMPORTS in removed_names or removed_names.intersection(names):
        yield call if use.relation == Relation.REFERENCES else use


def _broken_by_move(path: str, former_path: str, before: Overlay, after: Overlay) -> Iterator[_Break]:
    """Yield the relative imports that no longer resolve because their file moved."""
    old, new = (
        [use for use in side.uses(place) if use.relation == Relation.IMPORTS]
        for side, place in ((before, former_path), (after, path))
    )
    former_targets = {
        use.expression: each.targets for use, each in zip(old, before.resolve(former_path, old), strict=True)
    }
    for use, now in zip(new, after.resolve(path, new), strict=True):
        if not now.targets and former_targets.get(use.expression):
            yield _Break(use, former_targets[use.expression][0], now.is_unknown)


def _row(path: str, use: Use, target: UseTarget, doubt: str | None) -> DanglingUse:
    resolution = weakest(target.resolution, INFERRED if doubt else EXACT)
    name = [target.symbol.name, *names_in(use.expression)][-1]
    return DanglingUse(
        file_path=path,
        line=use.line,
        name=name,
        relation=use.relation,
        resolution=resolution,
        was=target.node_id,
        label=symbol_of(use.user).qualified or None,
        doubt=doubt,
    )
