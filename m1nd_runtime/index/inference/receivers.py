"""Extensions that are found like any other name, by import or by scope, and then chosen by their receiver."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from m1nd_runtime.index.inference.arguments import is_function
from m1nd_runtime.index.inference.matching import (
    MISMATCH,
    UNDECIDED,
    Solved,
    is_presumed,
    with_type_arguments,
)
from m1nd_runtime.index.inference.values import FOREIGN_MEMBER, Form, Value, Values, all_of, inferred
from m1nd_runtime.languages.facts import (
    COMPANION,
    HEAD,
    HOLDER_KINDS,
    NO_CALL,
    PASSED_ON,
    RECEIVED,
    RECEIVER,
    VARIANT,
    called,
    kind_of,
    parent_of,
)
from m1nd_runtime.languages.library import is_library

if TYPE_CHECKING:
    from m1nd_runtime.index.inference.evaluator import Evaluator
    from m1nd_runtime.index.inference.names import LookupLayer


class Receivers:
    def __init__(self, evaluator: "Evaluator") -> None:
        self._evaluator = evaluator

    def member(self, receiver: Values, step: str, path: str, scope: str) -> Values:
        """Evaluate the name after a dot. The receiver may be unknown."""
        evaluator = self._evaluator
        if step[0] == "<":
            found = evaluator.member_of(receiver, step) if receiver else ()
            is_absent = step == RECEIVER and receiver and not found and receiver[0].form == Form.INSTANCE
            return FOREIGN_MEMBER if is_absent else found
        if receiver and is_function(receiver[0]):
            receiver = all_of([evaluator.value_of(each) for each in receiver])
        own = self.own_member(receiver[0], step, path) if receiver else None
        if own and not self._are_extensions(own):
            return own if len(receiver) == 1 else evaluator.member_of(receiver, step)
        if receiver and receiver[0].form == Form.NAMESPACE:
            return evaluator.member_of(receiver, step)
        added = next(self.extensions(receiver, step, path, scope), None)
        if added is not None:
            return added
        return evaluator.member_of(receiver, step) if receiver else ()

    def own_member(self, receiver: Value, step: str, path: str) -> Values | None:
        """Find a member that the receiver is seen to have, directly or by way of its getter."""
        evaluator = self._evaluator
        # A variable's members are looked up with less care for the count of arguments.
        if receiver.form <= Form.PROPERTY and self._is_not_a_type(receiver):
            held = evaluator.matching.objects((receiver,))
            receiver = held[0] if len(held) == 1 else receiver
        found = evaluator.members.find(receiver, step, is_probe=True)
        if found is not None and not is_presumed(found):
            return found
        prefix = evaluator.language_of(path).getter_prefix
        name, _, arguments = step.partition(VARIANT)
        if prefix and arguments == NO_CALL:
            getter = called(f"{prefix}{name[0].upper()}{name[1:]}", 0)
            found = evaluator.members.find(receiver, getter, is_probe=True) or ()
            return tuple(each.as_form(Form.PROPERTY) for each in found if is_function(each)) or None
        return None

    def extensions(self, receiver: Values, step: str, path: str, scope: str) -> Iterator[Values]:
        """Yield the extensions that fit, the nearest first.

        An empty result comes last if another visible extension may be meant.
        """
        actual = self._evaluator.matching.objects(receiver) or tuple(
            each.as_form(Form.INSTANCE)
            for each in receiver
            if each.form == Form.SYMBOL and not self._is_not_a_type(each)
        )
        # What a library's name stands for is not known, only that it is no object of the project.
        is_foreign = any(each.form == Form.EXTERNAL for each in receiver)
        guesses: list[Values] = []
        in_doubt = False
        for layer in self._layers(step, path, scope):
            closeness, found = self._fitting(layer.values, actual)
            if closeness == MISMATCH:
                continue
            is_stub = is_library(found[0].path)
            if closeness > UNDECIDED or (actual and self._takes_anything(found[0])):
                if not (is_stub and (guesses or in_doubt) and closeness == UNDECIDED):
                    yield inferred(found) if receiver[0].inferred else found
            elif not is_stub and not is_foreign and _is_named_explicitly(layer, found, path):
                guesses.append(inferred(found))
            else:
                in_doubt = in_doubt or not is_stub
        yield from filter(None, [self._of_companions(actual, step), *guesses])
        if in_doubt:
            yield ()

    def _of_companions(self, actual: Values, step: str) -> Values:
        """Find the extensions that a type's companion offers, which need no import."""
        evaluator = self._evaluator
        for owner in evaluator.members.lineage(actual[0]) if len(actual) == 1 else ():
            if owner.form == Form.INSTANCE and evaluator.bindings(owner.path, owner.scope, PASSED_ON):
                offered = evaluator.members.find(owner.as_form(Form.SYMBOL), step, is_probe=True)
                closeness, found = self._fitting(offered or (), actual)
                if closeness > UNDECIDED:
                    return found
        return ()

    def bare(self, step: str, path: str, scope: str) -> Iterator[Values]:
        """Yield what a name without a dot may mean.

        An extension counts only if an implicit receiver fits it.
        """
        if step == RECEIVER:
            around = self.around(path, scope)
            yield (around[0] or inferred(next(filter(None, around), ()))) if around else ()
            return
        guesses: list[Values] = []
        for layer in self._evaluator.names.layers(step, path, scope):
            plain = tuple(each for each in layer.values if not self._are_extensions((each,)))
            for receiver in self.around(path, scope) if len(plain) < len(layer.values) else ():
                closeness, found = self._fitting(layer.values, receiver)
                if closeness > UNDECIDED or (receiver and found and self._takes_anything(found[0])):
                    yield found
                elif closeness == UNDECIDED:
                    guesses.append(inferred(found) if _is_named_explicitly(layer, found, path) else ())
            if plain or not layer.values:
                yield plain
        yield from guesses

    def around(self, path: str, scope: str) -> list[Values]:
        """The objects whose members need no prefix here, the nearest first. Some may be unknown."""
        return self._evaluator.memoized((path, scope, RECEIVER, 0), [], self._around, path, scope)

    def of_scope(self, path: str, scope: str) -> list[Values]:
        """Return the implicit receivers that one scope adds.

        A type adds itself, its companion and its ancestors' companions.
        """
        return self._evaluator.memoized((path, scope, RECEIVER, 1), [], self._of_scope, path, scope)

    def _of_scope(self, path: str, scope: str) -> list[Values]:
        evaluator = self._evaluator
        if not evaluator.names.is_holder(path, scope):
            found = evaluator.lookup(path, scope, RECEIVER)
            return [] if found is None or is_presumed(found) else [evaluator.matching.objects(found)]
        own = Value(Form.SELF, path, scope)
        owners = [
            each for each in evaluator.members.lineage(own) if each.form == Form.INSTANCE and each.scope
        ]
        companions = [evaluator.lookup(each.path, each.scope, COMPANION) for each in owners]
        return [(own,), *(evaluator.matching.objects(each) for each in companions if each)]

    def _around(self, path: str, scope: str) -> list[Values]:
        outer = parent_of(scope.removesuffix(HEAD))
        return [*self.of_scope(path, scope), *self.around(path, outer)] if scope else []

    def _layers(self, step: str, path: str, scope: str) -> list["LookupLayer"]:
        def with_extensions() -> list["LookupLayer"]:
            layers = self._evaluator.names.layers(step, path, scope)
            return [each for each in layers if any(self._has(value, RECEIVED) for value in each.values)]

        return self._evaluator.memoized((step, path, scope, RECEIVED), [], with_extensions)

    def _fitting(self, offered: Values, actual: Values) -> tuple[int, Values]:
        """Return the best score and the extensions that reach it, with their type parameters filled in."""
        evaluator, matching = self._evaluator, self._evaluator.matching
        best, found = MISMATCH, list[Value]()
        for each in offered:
            wanted = evaluator.lookup(each.path, each.scope, RECEIVED) if each.form <= Form.PROPERTY else None
            closeness = MISMATCH if wanted is None else matching.closeness(wanted, actual)
            if wanted is None or closeness == MISMATCH or closeness < best:
                continue
            if closeness > best:
                best, found = closeness, []
            solved: Solved = {}
            matching.solve(wanted, actual, each, solved)
            found.append(with_type_arguments(each, solved))
        if best == UNDECIDED and actual:
            found = [each for each in found if self._takes_anything(each)] or found
        return best, tuple(found)

    def _takes_anything(self, extension: Value) -> bool:
        evaluator = self._evaluator
        wanted = evaluator.lookup(extension.path, extension.scope, RECEIVED) or ()
        return any(each.form == Form.TYPE_PARAMETER and not evaluator.members.bases(each) for each in wanted)

    def _are_extensions(self, values: Values) -> bool:
        return all(self._has(each, RECEIVED) and self._has(each, RECEIVER) for each in values)

    def _has(self, value: Value, name: str) -> bool:
        return (
            value.form <= Form.PROPERTY
            and self._evaluator.bindings(value.path, value.scope, name) is not None
        )

    def _is_not_a_type(self, value: Value) -> bool:
        return kind_of(value.scope) not in HOLDER_KINDS


def _is_named_explicitly(layer: "LookupLayer", found: Values, path: str) -> bool:
    """A file that imports or defines an extension by name is taken to mean it."""
    return layer.is_named or found[0].path == path
