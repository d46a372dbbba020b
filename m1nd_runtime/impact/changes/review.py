"""A review of a diff: the symbols changed, their dependents, what is left dangling, and the tests to run."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import zip_longest
from typing import TypeVar

from m1nd_runtime.graph.references import innermost
from m1nd_runtime.graph.users import EXACT, spelling_of, usages_of
from m1nd_runtime.impact.caveats import problems_in
from m1nd_runtime.impact.changes.call_checks import Diagnostic
from m1nd_runtime.impact.changes.dangling_uses import DanglingUse, dangling_uses
from m1nd_runtime.impact.changes.diff import Base, Diff
from m1nd_runtime.impact.changes.overlay import Overlay
from m1nd_runtime.impact.changes.rename_only_changes import rename_only_changes
from m1nd_runtime.impact.changes.signature_changes import SignatureCheck
from m1nd_runtime.impact.changes.symbols import ChangeKind, SymbolChange, changed_symbols, moved_files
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
from m1nd_runtime.impact.reach import reach
from m1nd_runtime.impact.report import Dependent, ImpactRequest, dependent
from m1nd_runtime.impact.sources import Sources
from m1nd_runtime.impact.test_selection.ranking import likeliest_tests
from m1nd_runtime.impact.test_selection.suite import SuggestedTest, Suite
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.languages.testing import SingleTest
from m1nd_runtime.reply.budget import Cut
from m1nd_runtime.reply.paging import Pages
from m1nd_runtime.wire import INLINE, clip

T = TypeVar("T")

_MAX_NAMES = 40
_MAX_SYMBOLS_TESTED = 15
_TESTS_PER_SYMBOL = 3
_CHARS_PER_TEST = 3_000
_RARE_POSSIBLE_USES = 5
"""A name with more unresolved uses than this is mostly another symbol's."""
_UNPROVEN = ("possible", "words")
_GONE = (ChangeKind.REMOVED, ChangeKind.RENAMED, ChangeKind.MOVED)


@dataclass(frozen=True)
class ChangedFile:
    file_path: str
    change: str
    was: str | None = None


@dataclass(frozen=True)
class ChangedSymbol:
    node_id: str
    change: str
    line: int
    was: str | None
    signature_changed: bool | None
    dependents: int | None
    follows_rename: bool | None


@dataclass(frozen=True)
class NameHit:
    file_path: str
    line: int
    name: str
    kind: str | None = None
    text: str | None = None
    """The line's text, given if the hit may break the program."""


@dataclass(frozen=True)
class Review:
    dangling: list[DanglingUse] | None
    misfit_calls: list[Diagnostic] | None
    changed_symbols: list[ChangedSymbol] | None
    dependents: list[Dependent] | None
    possible_callers: list[NameHit] | None
    mentions: list[NameHit] | None
    hits: list[HitCounts] | None
    """The counts for each name that was removed, renamed or moved. `resolved` includes the dangling uses."""
    tests: list[SuggestedTest] | None
    changed_files: list[ChangedFile] | None
    completeness: str
    totals: dict[str, int]
    filtering_reason: str | None
    problems: list[str] | None
    cut: Cut = field(metadata=INLINE)
    next_step_hint: str | None
    base: Base


class Reviewer:
    def __init__(self, snapshot: Snapshot, diff: Diff) -> None:
        self._snapshot = snapshot
        self._diff = diff
        self._limits: list[str] = []
        self._sources = snapshot.keep(Sources)
        self._suite = snapshot.keep(Suite)
        self._new_lines = cache(self._find_new_lines)
        before, after = Overlay(snapshot, diff.former), Overlay(snapshot, {})
        self.moved = moved_files(before, after)
        self.changes = changed_symbols(before, after)
        self._rename_only = rename_only_changes(snapshot, self._nodes)
        self.changes.sort(key=lambda each: (each in self._rename_only, self._is_test(each.latest.path)))
        self.dangling = dangling_uses(before, after)
        self._signature_check = SignatureCheck(before, after, self._nodes)
        if unread := self._signature_check.files_not_read:
            self._limits.append(f"The calls in {unread} more files were not held against the new signatures.")

    def review(self, pages: Pages) -> Review:
        reports = self._hits_of_removed_names()
        hits = [report.totals for _, report in reports if report.counts]
        possible = self._possible_uses(reports)
        mentions = _interleave(self._mentions(name, report) for name, report in reports)
        dangling = pages.take("dangling", self.dangling, lambda row: row, most=pages.chars, share=0.3)
        call_errors = pages.take(
            "misfit_calls", self._signature_check.call_errors, lambda row: row, most=pages.chars, share=0.15
        )
        wanted = self._tests() if pages.wants("tests") else []
        tests = pages.take(
            "tests",
            wanted,
            lambda pair: self._suite.suggest(*pair),
            most=max(1, pages.chars // _CHARS_PER_TEST),
            share=0.2,
        )
        rows = pages.chars // 800
        most = min(rows, sum(hit.name in self._changed_interface_names for hit in possible) + rows // 4)
        possible_rows = pages.take("possible_callers", possible, self._with_text, most=most, share=0.15)
        mention_rows = pages.take("mentions", mentions, self._with_text, most=rows, share=0.1)
        hit_rows = pages.take("hits", hits, lambda row: row, most=rows, share=0.07)
        files = pages.take("changed_files", self._files(), lambda row: row, most=rows, share=0.07)
        untouched, updated = self._dependents()
        # A change of an interface is listed while there is room. Of bodies, which the diff shows, a few are.
        with_new_signature = [each for each in self.changes if each.alters_signature or each.change in _GONE]
        labels = {self._nodes[each].label for each in with_new_signature if each.new}
        most = sum(row.via in labels for row in untouched) + rows // 4
        dependents = pages.take("dependents", untouched, lambda row: row, most=max(1, most), share=0.17)
        most = len(with_new_signature) + rows // 2
        if most < len(self.changes):
            most = min(most, len(self.changes) - len(self._rename_only))
        symbols = pages.take("changed_symbols", self.changes, self._symbol_row, most=max(1, most))
        problems = [*(problems_in(self._sources, self._diff.former.keys()) or ()), *self._limits]
        base = self._diff.base
        return Review(
            dangling=dangling,
            misfit_calls=call_errors if pages.only else call_errors or None,
            changed_symbols=symbols,
            dependents=dependents,
            possible_callers=possible_rows,
            mentions=mention_rows,
            hits=hit_rows or None,
            tests=tests,
            changed_files=files,
            completeness="lower_bound" if possible or problems else "exact",
            totals={"dangling_exact": self.failures}
            | ({"dependents_updated": updated} if updated else {})
            | ({"following_renames": len(self._rename_only)} if self._rename_only else {})
            | {name: count for name, count in pages.totals.items() if name != "tests" or pages.wants(name)},
            filtering_reason=None
            if pages.totals["changed_files"]
            else f"The working tree is the same as {base.ref}.",
            problems=problems or None,
            cut=pages.cut,
            next_step_hint=pages.hint,
            base=base,
        )

    @property
    def failures(self) -> int:
        return sum(row.resolution == EXACT for row in self.dangling)

    def _is_test(self, path: str) -> bool:
        file = self._snapshot.files_by_path.get(path)
        return file is not None and file.role == Role.TEST

    @cached_property
    def _nodes(self) -> dict[SymbolChange, Node]:
        """The node of each changed symbol that exists now."""
        present = sorted(
            ((each, each.new) for each in self.changes if each.new),
            key=lambda pair: self._is_test(pair[1].path),
        )
        paths = {new.path for _, new in present}
        by_id = {node.node_id: node for path in paths for node in self._sources.nodes(path)}
        return {each: by_id[new.node_id] for each, new in present}

    @cached_property
    def _altered(self) -> list[tuple[SymbolChange, Node]]:
        """The changes that users of the symbol may notice."""
        return [
            (each, node)
            for each, node in self._nodes.items()
            if each.change is not ChangeKind.ADDED and each not in self._rename_only
        ]

    @cached_property
    def _changed_interface_names(self) -> set[str]:
        """The names whose unresolved uses may no longer fit."""
        gone = {each.old.name for each in self.changes if each.old and each.change in _GONE}
        return gone | {
            spelling_of(self._snapshot, node) for each, node in self._altered if each.alters_signature
        }

    @cached_property
    def _user_counts(self) -> Counter[int]:
        usages = usages_of(self._snapshot, list(self._nodes.values()))
        return Counter(
            used for used, user in {(each.used, each.edge.source) for each in usages} if used != user
        )

    def _symbol_row(self, each: SymbolChange) -> ChangedSymbol:
        was = each.old.node_id if each.old and each.change in (ChangeKind.RENAMED, ChangeKind.MOVED) else None
        users = self._user_counts[self._nodes[each].id] if each.new else None
        return ChangedSymbol(
            node_id=each.latest.node_id,
            change=each.change,
            line=each.latest.row.line_start,
            was=was,
            signature_changed=each.alters_signature or None,
            dependents=users,
            follows_rename=each in self._rename_only or None,
        )

    def _files(self) -> list[ChangedFile]:
        rows = []
        for path, former in self._diff.former.items():
            if path in self.moved:
                rows.append(ChangedFile(path, ChangeKind.MOVED, self.moved[path]))
            elif path in self._snapshot.files_by_path:
                rows.append(ChangedFile(path, ChangeKind.ADDED if former is None else ChangeKind.MODIFIED))
            elif path not in self.moved.values():
                rows.append(ChangedFile(path, ChangeKind.REMOVED))
        return rows + [ChangedFile(path, "not_analysed") for path in self._diff.not_analysed]

    def _dependents(self) -> tuple[list[Dependent], int]:
        """Return the dependents, with those of a changed signature first, and count the ones already updated.

        A user that changed elsewhere is listed, as its call may not have. So is a new call of a new
        signature, unless its arguments are known to fit.
        """
        rows: list[Dependent] = []
        updated = 0
        altered = sorted(
            self._altered, key=lambda pair: (not pair[0].alters_signature, pair[0].change not in _GONE)
        )
        for change, node in altered:
            for each in reach(self._snapshot, [node], 1):
                if each.is_import and not node.is_file:
                    continue
                is_rewritten = self._new_lines(each.node.path).issuperset(each.lines)
                if is_rewritten and (not change.alters_signature or self._signature_check.fit(each, node)):
                    updated += 1
                else:
                    rows.append(replace(dependent(each, ImpactRequest()), via=node.label, hop_distance=None))
        return rows, updated

    def _find_new_lines(self, path: str) -> set[int]:
        if path not in self._diff.former:
            return set()
        former = self._diff.former[path] or self._diff.former.get(self.moved.get(path, "")) or ""
        known = {line.strip() for line in former.split("\n")}
        return {
            number for number, line in enumerate(self._sources.lines(path), 1) if line.strip() not in known
        }

    def _mentions(self, name: str, report: HitReport) -> list[NameHit]:
        sites = mentions_in_order(self._sources, report.mentions)
        owners = [each.latest.owner for each in self.changes if each.old and each.old.name == name]
        if all(owners):
            sites = without_prose(self._sources, name, sites)
        if owners and all(owners) and self._snapshot.nodes_named(name):
            # Prose about a name that other classes still have is theirs, unless its file names this class.
            sites = [
                site
                for site in sites
                if report.mentions[site] not in (MentionKind.COMMENT, MentionKind.DOCS)
                or self._names_an_owner(site.path, name)
            ]
        return [NameHit(*site, name, report.mentions[site]) for site in sites]

    def _names_an_owner(self, path: str, name: str) -> bool:
        text = self._sources.text(path) or ""
        return any(owner in text for owner in self._owners.get(name, ()))

    @cached_property
    def _owners(self) -> dict[str, set[str]]:
        """The classes in which a member of each name changed."""
        found = defaultdict(set)
        for each in self.changes:
            if each.old and each.old.owner:
                found[each.old.name].add(each.old.owner.rpartition(".")[2])
        return found

    def _with_text(self, hit: NameHit) -> NameHit:
        if hit.kind not in (None, MentionKind.STRING):
            return hit
        return replace(hit, text=self._sources.excerpt(hit.file_path, hit.line, hit.name))

    def _hits_of_removed_names(self) -> list[tuple[str, HitReport]]:
        """Classify the hits of each removed name.

        A moved name counts too, as a string may spell its old module.
        """
        gone: dict[str, SymbolChange] = {}
        for each in self.changes:
            if each.old and each.change is not ChangeKind.MODIFIED:
                gone.setdefault(each.old.name, each)
        if len(gone) > _MAX_NAMES:
            self._limits.append(
                f"Hits are counted for {_MAX_NAMES} of the {len(gone)} names that went or moved."
            )
        found = []
        for name, each in list(gone.items())[:_MAX_NAMES]:
            known = {HitSite(row.file_path, row.line) for row in self.dangling if row.name == name}
            own = [self._nodes[each].id] if each.change is ChangeKind.MOVED else []
            found.append(
                (name, classify_hits(self._sources, HitQuery(name, own, bool(each.latest.owner), known)))
            )
        return found

    def _possible_uses(self, reports: list[tuple[str, HitReport]]) -> list[NameHit]:
        """Return the possible uses of names that are gone, have a new signature, or are rare and edited."""
        snapshot, gone = self._snapshot, {name: report.possible for name, report in reports}
        altered = {
            name: {HitSite(path, line) for path, lines in snapshot.possible_uses(name) for line in lines}
            for each, node in self._altered
            # Nobody can have meant a renamed symbol by its new name before the change.
            if (each.change is not ChangeKind.RENAMED or each.alters_signature)
            and not node.is_file
            and (name := spelling_of(snapshot, node)) not in gone
        }
        of_new_signatures = {
            name: sites for name, sites in altered.items() if name in self._changed_interface_names
        }
        edited = [(name, sites) for name, sites in altered.items() if name not in of_new_signatures]
        rare = {name: sites for name, sites in edited if len(sites) <= _RARE_POSSIBLE_USES}
        if common := [name for name, _ in edited if name not in rare]:
            names = ", ".join(clip(name, 40) for name in common[:5]) + (", …" if common[5:] else "")
            self._limits.append(f"Only the body of {names} changed; `impact` lists the many unresolved uses.")
        return [
            hit
            for group in (gone, of_new_signatures, rare)
            for hit in _interleave(self._likeliest_first(name, sites) for name, sites in group.items())
        ]

    def _likeliest_first(self, name: str, sites: set[HitSite]) -> list[NameHit]:
        ordered = one_per_file_first(self._sources, sites)
        likely = {path for path in {site.path for site in sites} if self._names_an_owner(path, name)}
        return [NameHit(*site, name) for site in sorted(ordered, key=lambda site: site.path not in likely)]

    def _tests(self) -> list[tuple[SingleTest, str]]:
        """The best test of each changed symbol, then the tests that changed, then further ones.

        Those of a broken use lead, and after them a test that is known to get there goes before a guess.
        """
        suite = self._suite
        changed = [
            (test, "changed")
            for path, former in self._diff.former.items()
            if path in self._snapshot.files_by_path
            for test, wording in suite.tests_in(path).items()
            if wording.text not in (former or self._diff.former.get(self.moved.get(path, "")) or "")
        ]
        broken = [
            innermost(self._sources.nodes(row.file_path), row.line) for row in self.dangling if row.label
        ]
        broken += [
            innermost(self._sources.nodes(row.file_path), row.line)
            for row in self._signature_check.call_errors
        ]
        broken.sort(key=lambda node: not self._is_test(node.path))
        in_tests = {(test.path, line) for test, _ in changed for line in test.lines}
        subjects = [
            node
            for node in dict.fromkeys(
                [*broken, *(node for each, node in self._nodes.items() if each not in self._rename_only)]
            )
            if (node.path, node.line_end) not in in_tests
        ]
        subjects = [node for node in subjects if not (node.is_file and self._is_test(node.path))]
        if len(subjects) > _MAX_SYMBOLS_TESTED:
            self._limits.append(f"Tests are chosen for {_MAX_SYMBOLS_TESTED} of the {len(subjects)} symbols.")
        picks = [
            [(each.test, each.evidence) for each in likeliest_tests(self._snapshot, node, _TESTS_PER_SYMBOL)]
            for node in subjects[:_MAX_SYMBOLS_TESTED]
        ]
        urgent = [each[0] for node, each in zip(subjects, picks, strict=False) if each and node in broken]
        best = _interleave([_interleave(each[:1] for each in picks), changed])
        found: dict[SingleTest, str] = {}
        for group in (urgent, best, _interleave(picks)):
            for test, evidence in sorted(group, key=lambda pair: pair[1] in _UNPROVEN):
                found.setdefault(test, evidence)
        return list(found.items())


def _interleave(lists: Iterable[list[T]]) -> list[T]:
    return [item for turn in zip_longest(*lists) for item in turn if item is not None]
