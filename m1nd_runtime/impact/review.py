"""A review of a diff: the symbols changed, their dependents, what is left dangling, and the tests to run."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import zip_longest
from typing import TypeVar

from m1nd_runtime.graph.budget import Cut
from m1nd_runtime.graph.references import innermost
from m1nd_runtime.graph.users import EXACT, spelling_of, usages_of
from m1nd_runtime.impact.breakage import Dangling, dangling_uses
from m1nd_runtime.impact.caveats import problems_in
from m1nd_runtime.impact.changes import Change, SymbolChange, changed_symbols, moved_files
from m1nd_runtime.impact.diff import Base, Diff
from m1nd_runtime.impact.hits import (
    Account,
    HitCounts,
    Mention,
    Site,
    Subject,
    account_for,
    mentions_in_order,
    one_per_file_first,
)
from m1nd_runtime.impact.paging import Pages
from m1nd_runtime.impact.reach import reach
from m1nd_runtime.impact.report import Dependent, Question, dependent
from m1nd_runtime.impact.selection import likeliest_tests
from m1nd_runtime.impact.sources import Sources
from m1nd_runtime.impact.suite import SuggestedTest, Suite
from m1nd_runtime.impact.variant import Variant
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.languages.testing import SingleTest
from m1nd_runtime.wire import INLINE

T = TypeVar("T")

_MAX_NAMES = 40
_MAX_SYMBOLS_TESTED = 15
_TESTS_PER_SYMBOL = 3
_WENT = (Change.REMOVED, Change.RENAMED, Change.MOVED)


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


@dataclass(frozen=True)
class NameHit:
    file_path: str
    line: int
    name: str
    kind: str | None = None
    text: str | None = None
    """The line, where it may break the program."""


@dataclass(frozen=True)
class Review:
    dangling: list[Dangling] | None
    changed_symbols: list[ChangedSymbol] | None
    dependents: list[Dependent] | None
    possible_callers: list[NameHit] | None
    mentions: list[NameHit] | None
    hits: list[HitCounts] | None
    """For each name that went or moved. `resolved` includes the dangling uses."""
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
        before, after = Variant(snapshot, diff.former), Variant(snapshot, {})
        self.moved = moved_files(before, after)
        self.changes = sorted(
            changed_symbols(before, after), key=lambda each: self._is_test(each.latest.path)
        )
        self.dangling = dangling_uses(before, after)

    def review(self, pages: Pages) -> Review:
        accounts = self._names_that_went()
        hits = [account.totals for _, account in accounts if account.counts]
        possible = self._possible_uses(accounts)
        mentions = _in_turns(self._mentions(name, account) for name, account in accounts)
        dangling = pages.take("dangling", self.dangling, lambda row: row, most=pages.chars, share=0.3)
        wanted = self._tests() if pages.wants("tests") else []
        tests = pages.take(
            "tests", wanted, lambda pair: self._suite.suggest(*pair), most=pages.chars // 1_300, share=0.2
        )
        rows = pages.chars // 800
        possible_rows = pages.take("possible_callers", possible, self._with_text, most=rows, share=0.15)
        mention_rows = pages.take("mentions", mentions, self._with_text, most=rows, share=0.1)
        hit_rows = pages.take("hits", hits, lambda row: row, most=rows, share=0.07)
        files = pages.take("changed_files", self._files(), lambda row: row, most=rows, share=0.07)
        untouched, updated = self._dependents()
        # A change of an interface is listed while there is room. Of bodies, which the diff shows, a few are.
        reshaped = [each for each in self.changes if each.alters_signature or each.change in _WENT]
        labels = {self._nodes[each].label for each in reshaped if each.new}
        most = sum(row.via in labels for row in untouched) + rows // 2
        dependents = pages.take("dependents", untouched, lambda row: row, most=max(1, most), share=0.17)
        most = len(reshaped) + rows // 2
        symbols = pages.take("changed_symbols", self.changes, self._symbol_row, most=max(1, most))
        problems = [*(problems_in(self._sources, self._diff.former.keys()) or ()), *self._limits]
        base = self._diff.base
        return Review(
            dangling=dangling,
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
        """Of the changed symbols that are there now."""
        paths = {each.new.path for each in self.changes if each.new}
        by_id = {node.node_id: node for path in paths for node in self._sources.nodes(path)}
        return {each: by_id[each.new.node_id] for each in self.changes if each.new}

    @cached_property
    def _user_counts(self) -> Counter[int]:
        usages = usages_of(self._snapshot, list(self._nodes.values()))
        return Counter(
            used for used, user in {(each.used, each.edge.source) for each in usages} if used != user
        )

    def _symbol_row(self, each: SymbolChange) -> ChangedSymbol:
        was = each.old.node_id if each.old and each.change in (Change.RENAMED, Change.MOVED) else None
        users = self._user_counts[self._nodes[each].id] if each.new else None
        return ChangedSymbol(
            each.latest.node_id,
            each.change,
            each.latest.row.line_start,
            was,
            each.alters_signature or None,
            users,
        )

    def _files(self) -> list[ChangedFile]:
        rows = []
        for path, former in self._diff.former.items():
            if path in self.moved:
                rows.append(ChangedFile(path, Change.MOVED, self.moved[path]))
            elif path in self._snapshot.files_by_path:
                rows.append(ChangedFile(path, Change.ADDED if former is None else Change.MODIFIED))
            elif path not in self.moved.values():
                rows.append(ChangedFile(path, Change.REMOVED))
        return rows + [ChangedFile(path, "not_analysed") for path in self._diff.not_analysed]

    def _dependents(self) -> tuple[list[Dependent], int]:
        """Those of a changed signature first, and the number of those whose every use the change wrote.

        A user that changed elsewhere is listed, as its call may not have. So is a new call of a new
        signature, since nothing here checks its arguments.
        """
        rows: list[Dependent] = []
        updated = 0
        altered = [(each, node) for each, node in self._nodes.items() if each.change is not Change.ADDED]
        altered.sort(key=lambda pair: (not pair[0].alters_signature, pair[0].change not in _WENT))
        for change, node in altered:
            for each in reach(self._snapshot, [node], 1):
                if each.is_import and not node.is_file:
                    continue
                if not change.alters_signature and self._new_lines(each.node.path).issuperset(each.lines):
                    updated += 1
                else:
                    rows.append(replace(dependent(each, Question()), via=node.label, hop_distance=None))
        return rows, updated

    def _find_new_lines(self, path: str) -> set[int]:
        if path not in self._diff.former:
            return set()
        former = self._diff.former[path] or self._diff.former.get(self.moved.get(path, "")) or ""
        known = {line.strip() for line in former.split("\n")}
        return {
            number for number, line in enumerate(self._sources.lines(path), 1) if line.strip() not in known
        }

    def _mentions(self, name: str, account: Account) -> list[NameHit]:
        """A member called `path` or `request` is also a word of any prose. There it must be spelt as code."""
        sites = mentions_in_order(self._sources, account.mentions)
        owners = [each.latest.owner for each in self.changes if each.old and each.old.name == name]
        if name.isalpha() and name.islower() and all(owners):
            as_code = re.compile(rf"""(?:[\w)\]]\??\.|::|->|#){name}\b|(["'`]){name}(?:\(\))?\1""")
            sites = [site for site in sites if as_code.search(self._sources.lines(site.path)[site.line - 1])]
        return [NameHit(*site, name, account.mentions[site]) for site in sites]

    def _with_text(self, hit: NameHit) -> NameHit:
        if hit.kind not in (None, Mention.STRING):
            return hit
        return replace(hit, text=self._sources.excerpt(hit.file_path, hit.line, hit.name))

    def _names_that_went(self) -> list[tuple[str, Account]]:
        """A moved name counts too, since a string may spell its old module."""
        gone: dict[str, SymbolChange] = {}
        for each in self.changes:
            if each.old and each.change is not Change.MODIFIED:
                gone.setdefault(each.old.name, each)
        if len(gone) > _MAX_NAMES:
            self._limits.append(
                f"Hits are counted for {_MAX_NAMES} of the {len(gone)} names that went or moved."
            )
        found = []
        for name, each in list(gone.items())[:_MAX_NAMES]:
            known = {Site(row.file_path, row.line) for row in self.dangling if row.name == name}
            own = [self._nodes[each].id] if each.change is Change.MOVED else []
            found.append(
                (name, account_for(self._sources, Subject(name, own, bool(each.latest.owner), known)))
            )
        return found

    def _possible_uses(self, accounts: list[tuple[str, Account]]) -> list[NameHit]:
        """Of the names that went, and then of those whose code changed."""
        snapshot, gone = self._snapshot, {name: account.possible for name, account in accounts}
        altered = {
            name: {Site(path, line) for path, lines in snapshot.possible_uses(name) for line in lines}
            for each, node in self._nodes.items()
            if each.change is not Change.ADDED
            and not node.is_file
            and (name := spelling_of(snapshot, node)) not in gone
        }
        return [
            hit
            for group in (gone, altered)
            for hit in _in_turns(
                [NameHit(*site, name) for site in one_per_file_first(self._sources, sites)]
                for name, sites in group.items()
            )
        ]

    def _tests(self) -> list[tuple[SingleTest, str]]:
        """The best test of each changed symbol, then the tests that changed, then further ones."""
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
        broken.sort(key=lambda node: not self._is_test(node.path))
        in_tests = {(test.path, line) for test, _ in changed for line in test.lines}
        subjects = [
            node
            for node in dict.fromkeys([*broken, *self._nodes.values()])
            if (node.path, node.line_end) not in in_tests
        ]
        subjects = [node for node in subjects if not (node.is_file and self._is_test(node.path))]
        if len(subjects) > _MAX_SYMBOLS_TESTED:
            self._limits.append(f"Tests are chosen for {_MAX_SYMBOLS_TESTED} of the {len(subjects)} symbols.")
        picks = [
            [(each.test, each.evidence) for each in likeliest_tests(self._snapshot, node, _TESTS_PER_SYMBOL)]
            for node in subjects[:_MAX_SYMBOLS_TESTED]
        ]
        found: dict[SingleTest, str] = {}
        for test, evidence in [
            *_in_turns([_in_turns(each[:1] for each in picks), changed]),
            *_in_turns(picks),
        ]:
            found.setdefault(test, evidence)
        return list(found.items())


def _in_turns(lists: Iterable[list[T]]) -> list[T]:
    return [item for turn in zip_longest(*lists) for item in turn if item is not None]
