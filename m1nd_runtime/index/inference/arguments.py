"""What a call's arguments tell: which overload is meant, and what its type parameters stand for."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from m1nd_runtime.index.inference.matching import (
    MISMATCH,
    SAME,
    UNDECIDED,
    Solved,
    is_unnamed,
    with_type_arguments,
)
from m1nd_runtime.index.inference.values import Form, Value, Values, inferred, substitute
from m1nd_runtime.languages.facts import (
    BASES,
    HOLDER_KINDS,
    IMPLIED,
    LABELLED,
    RESULT,
    TYPE_KINDS,
    VARIANT,
    Expression,
    SymbolKind,
    kind_of,
    parameter,
    parent_of,
    symbol_of,
)
from m1nd_runtime.languages.library import is_library

if TYPE_CHECKING:
    from m1nd_runtime.index.inference.evaluator import Evaluator

_FUNCTION = SymbolKind.FUNCTION.value


class CallSite(NamedTuple):
    """A call, as `facts.passing` describes it."""

    arity: str
    arguments: list[Expression]
    receiver: Values
    path: str
    scope: str
    name: str = ""
    """The step that named the callee."""


class CallArguments:
    def __init__(self, evaluator: "Evaluator") -> None:
        self._evaluator = evaluator

    def _call_method(self, values: Values, site: CallSite) -> Values | None:
        """The method that runs when an object, or a class with a companion, is called."""
        evaluator = self._evaluator
        name = evaluator.language_of(site.path).call_member
        first = values[0]
        if not name or len(values) > 1 or first.form >= Form.MODULE or is_function(first):
            return None
        found = evaluator.members.find(first, f"{name}{VARIANT}{site.arity}", is_probe=True)
        if not found or not all(map(is_function, found)):
            return None
        is_class = first.form == Form.SYMBOL and kind_of(first.scope) in TYPE_KINDS
        if is_class:
            own = {each[1:3] for each in evaluator.members.lineage(first)}
            if (found[0].path, parent_of(found[0].scope)) in own or self._best(found, site)[0] == MISMATCH:
                return None
        return found

    def resolve_overloads(
        self, values: Values, site: CallSite, passed: list[Values] | None, *, is_last: bool
    ) -> Values:
        """Return the callees that fit the arguments best.

        If more steps follow, their type parameters are filled in from the arguments.
        """
        if method := self._call_method(values, site):
            if passed is not None:
                passed.append(values)
            values = method
        if not site.arguments:
            return values
        values = self._best_overloads(values, site)
        return values if is_last else tuple([self._specialised(each, site) for each in values])

    def _best_overloads(self, values: Values, site: CallSite) -> Values:
        evaluator, first = self._evaluator, values[0]
        has_receivers = evaluator.language_of(site.path).has_receivers
        if any(map(is_function, values)):
            other_groups = [*self._inherited_overloads(first, site), *self._added_overloads(first, site)]
            if len(values) == 1 and not other_groups and not has_receivers:
                return values
            score, best = self._best(values, site)
        elif has_receivers and first.form == Form.SYMBOL and kind_of(first.scope) == SymbolKind.VARIABLE:
            other_groups, best = [], values
            score = self._best(held, site)[0] if (held := evaluator.value_of(first)) else UNDECIDED
        else:
            return values
        for others in other_groups:
            other_score, other_best = self._best(others, site)
            # A library stub's parameter types are too rough to beat a method that fits at all.
            if other_score > score and (score == MISMATCH or not is_library(other_best[0].path)):
                score, best = other_score, inferred(other_best) if first.inferred else other_best
        return self._outer_overloads(first, site) or best if score == MISMATCH and has_receivers else best

    def _outer_overloads(self, rejected: Value, site: CallSite) -> Values:
        """Find an extension or outer function of the same name that takes the arguments."""
        receivers = self._evaluator.receivers
        place = (f"{symbol_of(rejected.scope).name}{VARIANT}{site.arity}", site.path, site.scope)
        for others in (
            receivers.extensions(site.receiver, *place) if site.receiver else receivers.bare(*place)
        ):
            if (
                others
                and all(map(is_function, others))
                and (found := self._best(others, site))[0] != MISMATCH
            ):
                return found[1]
        return ()

    def _inherited_overloads(self, method: Value, site: CallSite) -> Iterator[Values]:
        evaluator, holder = self._evaluator, parent_of(method.scope)
        if kind_of(holder) not in HOLDER_KINDS or not evaluator.bindings(method.path, holder, BASES):
            return
        step = f"{symbol_of(method.scope).name}{VARIANT}{site.arity}"
        for base in evaluator.members.lineage(
            Value(Form.INSTANCE, method.path, holder, method.type_arguments)
        )[1:]:
            found = evaluator.members.declared_by(base, step, None) if base.form < Form.MODULE else None
            if found and all(map(is_function, found)):
                yield found

    def _added_overloads(self, method: Value, site: CallSite) -> Iterator[Values]:
        """Yield the overloads that extensions add to the receiver's type, which its own method would hide."""
        evaluator = self._evaluator
        if not evaluator.language.has_extensions or VARIANT not in site.name:
            return
        own = Value(Form.INSTANCE, method.path, parent_of(method.scope), method.type_arguments)
        receiver = evaluator.matching.objects(site.receiver)[:1] or (own,)
        for owner in evaluator.members.lineage(receiver[0]):
            found = evaluator.members.extensions.member(owner, site.name, None)
            if found and all(map(is_function, found)):
                yield found

    def _best(self, values: Values, site: CallSite) -> tuple[int, Values]:
        scores = [self._score(each, site) for each in values]
        top = max(scores)
        return top, tuple([each for each, score in zip(values, scores, strict=True) if score == top])

    def _score(self, callee: Value, site: CallSite) -> int:
        total = 0
        for argument in site.arguments:
            wanted = self._parameter_types(callee, argument[0])
            if not wanted:
                if self._lacks_label(callee, argument[0]):
                    return MISMATCH
                continue
            if argument[1:3] == IMPLIED:
                found = self._evaluator.member_of(wanted, argument[-1])
                closeness = SAME if found and found[0].form < Form.MODULE else UNDECIDED
            elif argument[1].startswith(RESULT):
                closeness = self._takes_a_function(wanted[0], argument[1].partition(VARIANT)[2])
            else:
                closeness = self._evaluator.matching.closeness(
                    wanted, self._argument_values(argument[1:], site)
                )
            if closeness == MISMATCH:
                return MISMATCH
            total += closeness
        return total

    def _lacks_label(self, callee: Value, name: str) -> bool:
        is_labelled = name.startswith(LABELLED) and is_function(callee) and not is_library(callee.path)
        return is_labelled and self._evaluator.bindings(callee.path, callee.scope, name) is None

    def _takes_a_function(self, wanted: Value, count: str) -> int:
        """Score a lambda against a parameter's type. `count` is the number of its parameters, if known."""
        if wanted.form != Form.INSTANCE:
            return UNDECIDED
        evaluator = self._evaluator
        for each in evaluator.members.lineage(wanted):
            if each.form == Form.INSTANCE and evaluator.bindings(each.path, each.scope, RESULT) is not None:
                return MISMATCH if count and not self._has_parameters(each, int(count)) else SAME
        return MISMATCH if kind_of(wanted.scope) == SymbolKind.CLASS or is_library(wanted.path) else UNDECIDED

    def _has_parameters(self, function: Value, count: int) -> bool:
        def has(position: int) -> bool:
            return self._evaluator.bindings(function.path, function.scope, parameter(position)) is not None

        return not has(count) and (not count or has(count - 1))

    def _specialised(self, callee: Value, site: CallSite) -> Value:
        matching, members = self._evaluator.matching, self._evaluator.members
        if not (callee.form == Form.SYMBOL or is_unnamed(callee)) or not matching.generic(callee):
            return callee
        solved: Solved = {}
        for argument in site.arguments:
            wanted = self._parameter_types(callee, argument[0])
            if len(wanted) != 1 or not (
                wanted[0].type_arguments or wanted[0].form == Form.TYPE_PARAMETER or is_unnamed(wanted[0])
            ):
                continue
            actual = argument[1:]
            if actual[0].startswith(RESULT):
                is_function_type = len(actual) > 1 and wanted[0].form == Form.INSTANCE
                wanted, actual = (is_function_type and members.find(wanted[0], RESULT)) or (), actual[1:]
            if wanted:
                matching.solve(wanted, self._argument_values(actual, site), callee, solved)
        return with_type_arguments(callee, solved)

    def _parameter_types(self, callee: Value, name: str) -> Values:
        if callee.form >= Form.MODULE:
            return ()
        return substitute(
            self._evaluator.lookup(callee.path, callee.scope, name) or (), callee.type_arguments
        )

    def _argument_values(self, expression: Expression, site: CallSite) -> Values:
        evaluator = self._evaluator
        key = (expression, site.path, site.scope)
        return evaluator.matching.objects(evaluator.memoized(key, (), evaluator.evaluate, *key))


def is_function(value: Value) -> bool:
    return value.form == Form.SYMBOL and kind_of(value.scope) == _FUNCTION
