"""What new contents for some files would break. It runs neither tests nor a compiler."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from m1nd_runtime.graph.references import members_of
from m1nd_runtime.graph.users import AMBIGUOUS, owner_of
from m1nd_runtime.impact.changes.call_checks import Diagnostic, FileInspection
from m1nd_runtime.impact.changes.dangling_uses import dangling_uses
from m1nd_runtime.impact.changes.interfaces import Interfaces
from m1nd_runtime.impact.changes.overlay import Overlay
from m1nd_runtime.impact.changes.symbols import ChangeKind, SymbolChange, changed_symbols
from m1nd_runtime.impact.changes.undefined_names import UndefinedNames
from m1nd_runtime.impact.reach import reach
from m1nd_runtime.impact.test_selection.ranking import suggest_tests
from m1nd_runtime.impact.test_selection.suite import SuggestedTest
from m1nd_runtime.index.roles import Role, Roles
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.languages.catalog import languages
from m1nd_runtime.languages.conventions import is_called_implicitly
from m1nd_runtime.languages.facts import SymbolKind

_ROWS = 12
_TEST_HOPS = 4
_SYMBOLS_WITH_TESTS = 3
_ALWAYS_UNCHECKED = "Behaviour and types: no test, compiler or type checker was run."


@dataclass(frozen=True)
class Verification:
    verdict: str
    broken: list[Diagnostic] | None
    risks: list[Diagnostic] | None
    total_broken: int
    total_risks: int
    tests: list[SuggestedTest] | None
    not_checked: list[str]


@dataclass(frozen=True)
class FederatedChecks:
    """What an edit does to other repositories."""

    broken: list[Diagnostic] = field(default_factory=list)
    risks: list[Diagnostic] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)


FederationCheck = Callable[[Overlay, list[Node]], FederatedChecks]
"""This is given the edited tree, and the definitions whose signature has changed in it."""


def verify(
    snapshot: Snapshot, contents: Mapping[str, str], check_federation: FederationCheck | None = None
) -> Verification:
    return _Verifier(snapshot, contents).verification(check_federation)


class _Verifier:
    def __init__(self, snapshot: Snapshot, contents: Mapping[str, str]) -> None:
        self._snapshot = snapshot
        self._paths = sorted(contents)
        self._before = Overlay(snapshot, {})
        self._was = FileInspection(self._before)
        whole = FileInspection(Overlay(snapshot, contents))
        self._syntax = [fault for path in self._paths for fault in self._new_syntax_errors(whole, path)]
        # What follows from a file that does not parse would only bury the cause.
        unparsed = {fault.file_path for fault in self._syntax}
        self._altered = [
            path for path in self._paths if path not in unparsed and not self._is_same(whole, path)
        ]
        is_whole = len(self._altered) == len(contents)
        self._now = whole if is_whole else FileInspection(whole.overlay.only(self._altered))
        self._after = self._now.overlay
        self._roles = Roles({*snapshot.files_by_path, *contents})
        self._changes = changed_symbols(self._before, self._after)
        self._nodes = self._former_nodes()

    def verification(self, check_federation: FederationCheck | None) -> Verification:
        interfaces = Interfaces(self._was, self._now, self._nodes)
        undefined = UndefinedNames(self._was, self._now)
        federated = (
            check_federation(self._after, interfaces.with_new_signature)
            if check_federation
            else FederatedChecks()
        )
        dangling = dangling_uses(self._before, self._after)
        lost = {
            Diagnostic(
                "dangling_use", each.file_path, each.line, f"`{each.name}` meant {each.was}, which is gone"
            ): each
            for each in dangling
        }
        certain = [fault for fault, each in lost.items() if each.resolution != AMBIGUOUS]
        taken = {(fault.file_path, fault.line) for fault in certain}
        others = _not_on_lines(taken, [*undefined.broken(), *interfaces.broken()])
        broken = [*self._syntax, *certain, *others, *federated.broken]
        doubtful = [
            *(fault for fault in lost if fault not in certain),
            *interfaces.risks(),
            *undefined.risks(),
        ]
        risks = [
            *_not_on_lines({(fault.file_path, fault.line) for fault in broken}, doubtful),
            *federated.risks,
            *self._untested(),
        ]
        subjects = [node for node in self._nodes.values() if not self._is_test(node.path)][
            :_SYMBOLS_WITH_TESTS
        ]
        tests = [
            test for node in subjects for test in suggest_tests(self._snapshot, node, 3 // len(subjects))
        ]
        return Verification(
            verdict="BROKEN" if broken else "RISKY" if risks else "SAFE",
            broken=_shown(broken),
            risks=_shown(risks),
            total_broken=len(broken),
            total_risks=len(risks),
            tests=[test for place, test in enumerate(tests) if test not in tests[:place]] or None,
            not_checked=self._not_checked(is_federated=check_federation is not None) + federated.not_checked,
        )

    def _new_syntax_errors(self, now: FileInspection, path: str) -> list[Diagnostic]:
        errors = now.syntax_errors(path)
        if len(errors) <= len(self._was.syntax_errors(path)):
            return []
        # A forgiving parser may blame all that it could not place, from the file's first line on.
        old, new = ((side.text(path) or "").split("\n") for side in (self._before, now.overlay))
        first = next((at for at, pair in enumerate(zip_longest(old, new), 1) if pair[0] != pair[1]), 1)
        first = min(first, len(new))
        return [next((each for each in errors if each.line >= first), replace(errors[-1], line=first))]

    def _is_same(self, now: FileInspection, path: str) -> bool:
        old, new = self._was.checks(path), now.checks(path)
        return old is not None and new is not None and old.essence() == new.essence()

    def _former_nodes(self) -> dict[SymbolChange, Node]:
        files = self._snapshot.files_by_path
        ids = [files[path].id for path in self._altered if path in files]
        by_id = {node.node_id: node for node in self._snapshot.nodes_in(*ids)}
        return {
            each: by_id[each.old.node_id] for each in self._changes if each.old and each.old.node_id in by_id
        }

    def _untested(self) -> Iterator[Diagnostic]:
        """New code counts as tested if a changed test, or changed code that is tested, names it."""
        changes = [each for each in self._changes if each.new and each.change is not ChangeKind.MOVED]
        tested = [each for each in changes if self._is_test(each.latest.path) or self._is_reached(each)]
        for each in changes:
            new = each.latest
            is_named = each.old is None or each.change is ChangeKind.RENAMED
            is_named = is_named and any(new.name in other.latest.own_text for other in tested)
            if each not in tested and not is_named and self._roles.of(new.path) is Role.SOURCE:
                label = new.row.qualified or "the file's top level"
                yield Diagnostic(
                    "untested", new.path, new.row.line_start, f"no test is known to reach {label}"
                )

    def _is_reached(self, change: SymbolChange) -> bool:
        node = self._nodes.get(change)
        start = members_of(self._snapshot, node) if node else []
        # No call names a callback or a special method. They run with what holds them.
        while node and (owner := owner_of(self._snapshot, node)):
            is_implicit = is_called_implicitly(self._snapshot.files[node.file_id].language, node.qualified)
            node = owner if owner.kind == SymbolKind.FUNCTION or is_implicit else None
            start += [node] if node else []
        return any(each.is_test for each in reach(self._snapshot, start, _TEST_HOPS))

    def _is_test(self, path: str) -> bool:
        return self._roles.of(path) is Role.TEST

    def _not_checked(self, *, is_federated: bool) -> list[str]:
        if not self._altered:
            return (
                []
                if self._syntax
                else ["Only comments, docstrings or layout changed. Doctests were not run."]
            )
        found = [_ALWAYS_UNCHECKED]
        unread = [path for path in self._altered if not self._finds_uses(path)]
        if unread:
            found.append(
                f"What {', '.join(unread[:5])} means to the code: m1nd reads no uses in such a file."
            )
        if any(each.change is not ChangeKind.MODIFIED and each.old for each in self._changes):
            others = "repositories outside the federation" if is_federated else "other repositories"
            found.append(f"Uses of the former names in strings, configuration and {others}.")
        return found

    def _finds_uses(self, path: str) -> bool:
        language = languages().get(self._after.languages.get(path) or "")
        return language is not None and language.finds_uses


def _shown(faults: list[Diagnostic]) -> list[Diagnostic] | None:
    """Return the rows to show. If not all fit, each file gets one row before any gets a second."""
    turns: Counter[tuple[str | None, str]] = Counter()

    def turn(at: int) -> int:
        turns[file := (faults[at].repo, faults[at].file_path)] += 1
        return turns[file]

    return [faults[at] for at in sorted(sorted(range(len(faults)), key=turn)[:_ROWS])] or None


def _not_on_lines(taken: set[tuple[str, int]], faults: Iterable[Diagnostic]) -> list[Diagnostic]:
    return [each for each in dict.fromkeys(faults) if (each.file_path, each.line) not in taken]
