"""What a call's arguments tell: which overload is meant, and what its type parameters stand for."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from m1nd_runtime.index.inference.matching import CLASH, SAME, UNDECIDED, Solved, is_unnamed, with_given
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

    def _run_by(self, values: Values, site: CallSite) -> Values | None:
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
            if (found[0].path, parent_of(found[0].scope)) in own or self._best(found, site)[0] == CLASH:
                return None
        return found

    def passed_to(
        self, values: Values, site: CallSite, passed: list[Values] | None, *, is_last: bool
    ) -> Values:
        """The callees that fit best. Unless nothing follows, they know what they were given."""
        if method := self._run_by(values, site):
            if passed is not None:
                passed.append(values)
            values = method
        if not site.arguments:
            return values
        values = self._chosen(values, site)
        return values if is_last else tuple([self._specialised(each, site) for each in values])

    def _chosen(self, values: Values, site: CallSite) -> Values:
        evaluator, first = self._evaluator, values[0]
        has_receivers = evaluator.language_of(site.path).has_receivers
        if any(map(is_function, values)):
            rivals = [*self._rivals(first, site), *self._added_overloads(first, site)]
            if len(values) == 1 and not rivals and not has_receivers:
                return values
            score, best = self._best(values, site)
        elif has_receivers and first.form == Form.SYMBOL and kind_of(first.scope) == SymbolKind.VARIABLE:
            rivals, best = [], values
            score = self._best(held, site)[0] if (held := evaluator.held(first)) else UNDECIDED
        else:
            return values
        for others in rivals:
            rival_score, rival = self._best(others, site)
            # A stand-in's parameters are too roughly told to outbid a method that fits at all.
            if rival_score > score and (score == CLASH or not is_library(rival[0].path)):
                score, best = rival_score, inferred(rival) if first.inferred else rival
        return self._further_out(first, site) or best if score == CLASH and has_receivers else best

    def _further_out(self, misfit: Value, site: CallSite) -> Values:
        """A function of the same name that takes the arguments: an extension, or one in an outer scope."""
        receivers = self._evaluator.receivers
        place = (f"{symbol_of(misfit.scope).name}{VARIANT}{site.arity}", site.path, site.scope)
        for others in (
            receivers.extensions(site.receiver, *place) if site.receiver else receivers.bare(*place)
        ):
            if others and all(map(is_function, others)) and (found := self._best(others, site))[0] != CLASH:
                return found[1]
        return ()

    def _rivals(self, method: Value, site: CallSite) -> Iterator[Values]:
        """The inherited overloads of a method."""
        evaluator, holder = self._evaluator, parent_of(method.scope)
        if kind_of(holder) not in HOLDER_KINDS or not evaluator.bindings(method.path, holder, BASES):
            return
        step = f"{symbol_of(method.scope).name}{VARIANT}{site.arity}"
        for base in evaluator.members.lineage(Value(Form.INSTANCE, method.path, holder, method.given))[1:]:
            found = evaluator.members.declared_by(base, step, None) if base.form < Form.MODULE else None
            if found and all(map(is_function, found)):
                yield found

    def _added_overloads(self, method: Value, site: CallSite) -> Iterator[Values]:
        """Those that extensions give the receiver's type. A method of its own would hide them."""
        evaluator = self._evaluator
        if not evaluator.language.has_extensions or VARIANT not in site.name:
            return
        own = Value(Form.INSTANCE, method.path, parent_of(method.scope), method.given)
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
            wanted = self._wanted(callee, argument[0])
            if not wanted:
                if self._lacks_label(callee, argument[0]):
                    return CLASH
                continue
            if argument[1:3] == IMPLIED:
                found = self._evaluator.member_of(wanted, argument[-1])
                closeness = SAME if found and found[0].form < Form.MODULE else UNDECIDED
            elif argument[1].startswith(RESULT):
                closeness = self._takes_a_function(wanted[0], argument[1].partition(VARIANT)[2])
            else:
                closeness = self._evaluator.matching.closeness(wanted, self._actual(argument[1:], site))
            if closeness == CLASH:
                return CLASH
            total += closeness
        return total

    def _lacks_label(self, callee: Value, name: str) -> bool:
        is_labelled = name.startswith(LABELLED) and is_function(callee) and not is_library(callee.path)
        return is_labelled and self._evaluator.bindings(callee.path, callee.scope, name) is None

    def _takes_a_function(self, wanted: Value, count: str) -> int:
        """`count` is that of the lambda's parameters, where it is known."""
        if wanted.form != Form.INSTANCE:
            return UNDECIDED
        evaluator = self._evaluator
        for each in evaluator.members.lineage(wanted):
            if each.form == Form.INSTANCE and evaluator.bindings(each.path, each.scope, RESULT) is not None:
                return CLASH if count and not self._has_parameters(each, int(count)) else SAME
        return CLASH if kind_of(wanted.scope) == SymbolKind.CLASS or is_library(wanted.path) else UNDECIDED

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
            wanted = self._wanted(callee, argument[0])
            if len(wanted) != 1 or not (
                wanted[0].given or wanted[0].form == Form.TYPE_PARAMETER or is_unnamed(wanted[0])
            ):
                continue
            actual = argument[1:]
            if actual[0].startswith(RESULT):
                is_function_type = len(actual) > 1 and wanted[0].form == Form.INSTANCE
                wanted, actual = (is_function_type and members.find(wanted[0], RESULT)) or (), actual[1:]
            if wanted:
                matching.solve(wanted, self._actual(actual, site), callee, solved)
        return with_given(callee, solved)

    def _wanted(self, callee: Value, name: str) -> Values:
        if callee.form >= Form.MODULE:
            return ()
        return substitute(self._evaluator.bound(callee.path, callee.scope, name) or (), callee.given)

    def _actual(self, expression: Expression, site: CallSite) -> Values:
        evaluator = self._evaluator
        key = (expression, site.path, site.scope)
        return evaluator.matching.objects(evaluator.once(key, (), evaluator.evaluate, *key))


def is_function(value: Value) -> bool:
    return value.form == Form.SYMBOL and kind_of(value.scope) == _FUNCTION
