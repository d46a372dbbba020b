"""What a language's own rules reject in an overlay: syntax errors, and calls that do not fit."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from m1nd_runtime.graph.users import AMBIGUOUS
from m1nd_runtime.impact.changes.data_syntax import data_errors
from m1nd_runtime.impact.changes.overlay import Overlay, UseTarget
from m1nd_runtime.index.snapshot import Node
from m1nd_runtime.languages.catalog import extension_of, languages
from m1nd_runtime.languages.checks import SyntaxChecks, checks_for
from m1nd_runtime.languages.facts import (
    TYPE_KINDS,
    VARIANT,
    BindingForm,
    Relation,
    Use,
    parent_of,
    spelling,
    symbol_of,
    without_arguments,
)


@dataclass(frozen=True)
class Diagnostic:
    kind: str
    file_path: str
    line: int
    message: str
    repo: str | None = None
    """The federated repository that holds the file, if that is not the bound one."""


Overrides = dict[tuple[str, str], list[tuple[str, str]]]
"""The overrides that a call of each method may run. Methods are named by path and qualified name."""


def new_diagnostics(now: Iterable[Diagnostic], before: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Return the diagnostics that were not there before. Lines move, so the messages are compared."""
    found = list(now)
    allowed = Counter(each.message for each in before) if found else Counter()
    new = []
    for each in found:
        allowed[each.message] -= 1
        if allowed[each.message] < 0:
            new.append(each)
    return new


class FileInspection:
    def __init__(self, overlay: Overlay) -> None:
        self.overlay = overlay
        self.checks = cache(self._checks)
        self.passed_on = cache(lambda path: checks.passed_on() if (checks := self.checks(path)) else set())
        self.spreading_lines = cache(self._spreading_lines)
        self.signatures = cache(lambda path: checks.signatures() if (checks := self.checks(path)) else {})

    def syntax_errors(self, path: str) -> list[Diagnostic]:
        checks, text = self.checks(path), self.overlay.text(path)
        found = checks.syntax_errors() if checks else data_errors(extension_of(path), text) if text else []
        return [Diagnostic("syntax_error", path, line, message) for line, message in found]

    def is_stub(self, node: Node) -> bool:
        """Whether a method leaves its work to those that override it."""
        checks, rows = self.checks(node.path), self.overlay.symbols(node.path)
        row = next((each for each in rows if each[:2] == (node.kind, node.qualified)), None)
        return bool(checks and row and checks.is_stub(row.line_start, row.line_end))

    def is_decorated(self, made: UseTarget) -> bool:
        row = next((each for each in self.overlay.symbols(made.path) if each[:2] == made.symbol), None)
        lines = (self.overlay.text(made.path) or "").split("\n")
        return row is None or lines[row.line_start - 1].lstrip().startswith("@")

    def knows_signatures(self, path: str) -> bool:
        checks = self.checks(path)
        return checks is not None and checks.KNOWS_SIGNATURES

    def can_check_calls(self, path: str, callee: Node) -> bool:
        """Whether `call_errors` would see a call in this file that passes the wrong arguments to `callee`."""
        if self.knows_signatures(path):
            return callee.qualified in self.signatures(callee.path)
        bindings = (each for listed in self.overlay.bindings(callee.path).values() for each in listed)
        counted = (each for each in bindings if each.how == BindingForm.DEFINITION and each.expression)
        return any(symbol_of(each.scope).qualified == callee.qualified for each in counted)

    def call_errors(self, path: str, overrides: Overrides) -> Iterator[Diagnostic]:
        checks = self.checks(path)
        if checks is None:
            return
        yield from (
            Diagnostic("call_does_not_fit", path, *each) for each in checks.misfits_with_the_language()
        )
        uses = [use for use in self.overlay.uses(path) if use.relation == Relation.CALLS]
        if not checks.KNOWS_SIGNATURES:
            yield from self._wrong_counts(path, uses)
            return
        callees: dict[tuple[int, str], set[UseTarget | None]] = {}
        for use, target in zip(uses, self._callees(path, uses, checks.CONSTRUCTOR), strict=True):
            callees.setdefault((use.line, spelling(use.expression[-1])), set()).add(target)
        for call in checks.calls() if uses else ():
            target, *others = callees.get((call.line, call.name), {None})
            if target is None or others:
                continue
            named = (target.path, target.symbol.qualified)
            for home, qualified in [named, *(() if call.is_static else overrides.get(named, ()))]:
                reasons = [signature.misfit(call) for signature in self.signatures(home).get(qualified, ())]
                if reasons and all(reasons):
                    yield Diagnostic(
                        "call_does_not_fit", path, call.line, f"calling {qualified}, {reasons[-1]}"
                    )
                    break

    def _spreading_lines(self, path: str) -> set[int]:
        """Return the lines that have a call whose arguments cannot be counted."""
        checks = self.checks(path)
        return {call.line for call in (checks.calls() if checks else ()) if call.is_spread}

    def _checks(self, path: str) -> SyntaxChecks | None:
        language, text = self.overlay.languages.get(path), self.overlay.text(path)
        if language not in languages() or text is None or self.overlay.is_plain_text(path):
            return None
        return checks_for(language or "", text)

    def _callees(self, path: str, uses: list[Use], constructor: str) -> list[UseTarget | None]:
        """Return the one function that each call runs.

        A class's is its constructor, or else the class itself.
        """
        found = [_only(each.targets) for each in self.overlay.resolve(path, uses)]
        making = {at: uses[at] for at, each in enumerate(found) if each and each.symbol.kind in TYPE_KINDS}
        asked = [use._replace(expression=(*use.expression, constructor)) for use in making.values()]
        for at, outcome in zip(making, self.overlay.resolve(path, asked), strict=True):
            made, runs = found[at], _only(outcome.targets)
            # A class that inherits its constructor may get another from a decorator or a metaclass.
            is_generated = made and runs and parent_of(runs.scope) != made.scope and self.is_decorated(made)
            found[at] = made if is_generated or runs is None else runs
        return found

    def _wrong_counts(self, path: str, uses: list[Use]) -> Iterator[Diagnostic]:
        """Compare each call's argument count with its overloads, where the facts have those counts."""
        for use, outcome in zip(uses, self.overlay.resolve(path, uses), strict=True):
            name, _, count = without_arguments(use.expression)[-1].partition(VARIANT)
            target = _only(outcome.targets)
            if target is None or target.resolution != "exact" or not count.isdigit():
                continue
            fits = [
                each.expression
                for listed in self.overlay.bindings(target.path).values()
                for each in listed
                if each.how == BindingForm.DEFINITION
                and each.scope.partition(VARIANT)[0] == target.scope.partition(VARIANT)[0]
            ]
            fits = [each for each in fits if each]
            if fits and not any(int(least) <= int(count) <= int(most or count) for least, most, *_ in fits):
                message = f"calling {target.symbol.qualified}, no `{spelling(name)}` takes {count} arguments"
                yield Diagnostic("call_does_not_fit", path, use.line, message)


def signatures_differ(was: FileInspection, now: FileInspection, node: Node) -> bool:
    """Compare the parsed signatures, which also cover clipped ones and generated constructors."""
    return was.signatures(node.path).get(node.qualified) != now.signatures(node.path).get(node.qualified)


def _only(targets: list[UseTarget]) -> UseTarget | None:
    return targets[0] if len(targets) == 1 and targets[0].resolution != AMBIGUOUS else None
