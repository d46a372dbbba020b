"""Matching a value with an expected type: how well it fits, and what the type parameters must be."""

from typing import TYPE_CHECKING, Final

from m1nd_runtime.index.inference.values import Form, Value, Values, all_of
from m1nd_runtime.languages.facts import HEAD, TYPE_PARAMETERS, SymbolKind, kind_of
from m1nd_runtime.languages.library import is_library

if TYPE_CHECKING:
    from m1nd_runtime.index.inference.evaluator import Evaluator

Solved = dict[tuple[str, str], Values]

MISMATCH: Final = -1
UNDECIDED: Final = 0
SAME: Final = 100
"""The score of the same type. An ancestor scores one less for each step that it lies away."""

_OBJECTS = (Form.INSTANCE, Form.SELF, Form.SUPER, Form.TYPE_PARAMETER, Form.FOREIGN)
_TYPE_ARGUMENT_MISMATCH = 30
_MAX_DEPTH = 3


class Matching:
    def __init__(self, evaluator: "Evaluator") -> None:
        self._evaluator = evaluator

    def objects(self, values: Values, depth: int = 0) -> Values:
        """Replace each variable by what it holds, and each singleton by its instance."""
        if len(values) == 1 and values[0].form in _OBJECTS:
            return values
        return all_of([self._object(value, depth) for value in values])

    def closeness(self, wanted: Values, actual: Values) -> int:
        if len(wanted) != 1 or not actual:
            return UNDECIDED
        return max(self._closeness(wanted[0], each) for each in actual)

    def solve(self, wanted: Values, actual: Values, owner: Value, solved: Solved, depth: int = 0) -> None:
        """Note what the type parameters of `owner` must be for `actual` to be what is `wanted`."""
        if len(wanted) != 1 or not actual or depth > _MAX_DEPTH:
            return
        pattern = wanted[0]
        if pattern.form == Form.TYPE_PARAMETER:
            if pattern.path == owner.path and pattern.scope.rpartition(HEAD)[0] == self.generic(owner):
                plain = [each.as_form(Form.INSTANCE) if each.form == Form.SELF else each for each in actual]
                solved.setdefault(pattern[1:3], tuple(plain))
        elif pattern.type_arguments and len(actual) == 1:
            lineage = self._evaluator.members.lineage(actual[0])
            known = next((dict(each.type_arguments) for each in lineage if each[1:3] == pattern[1:3]), {})
            for key, inner in pattern.type_arguments:
                self.solve(inner, known.get(key, ()), owner, solved, depth + 1)

    def generic(self, callee: Value) -> str | None:
        """The scope that declares a callee's type parameters. A later parameter list has its function's."""
        scope = callee.scope
        while kind_of(scope).isdigit():
            scope = scope.rpartition("/")[0]
        return scope if self._evaluator.bindings(callee.path, scope, TYPE_PARAMETERS) else None

    def _type_argument_penalty(self, wanted: Value, actual: Value) -> int:
        """Type arguments only rank types, and never rule one out, since their variance is not known."""
        known = dict(actual.type_arguments)
        inner = [
            self._closeness(values[0]._replace(type_arguments=()), known[key][0])
            for key, values in wanted.type_arguments
            if len(values) == 1 and known.get(key)
        ]
        return _TYPE_ARGUMENT_MISMATCH if MISMATCH in inner else -sum(each > UNDECIDED for each in inner)

    def _object(self, value: Value, depth: int) -> Values:
        if value.form in _OBJECTS:
            return (value,)
        kind = kind_of(value.scope) if value.form == Form.SYMBOL else None
        if depth < _MAX_DEPTH and (value.form == Form.PROPERTY or kind == SymbolKind.VARIABLE):
            return self.objects(self._evaluator.value_of(value), depth + 1)
        return (value.as_form(Form.INSTANCE),) if kind == SymbolKind.MODULE else ()

    def _closeness(self, wanted: Value, actual: Value) -> int:
        members = self._evaluator.members
        if wanted.form == Form.TYPE_PARAMETER:
            bound = next((each for each in members.lineage(wanted) if each.form != Form.TYPE_PARAMETER), None)
            return (
                min(self._closeness(bound._replace(type_arguments=()), actual), SAME // 2)
                if bound
                else UNDECIDED
            )
        if not wanted.path or not actual.path or wanted.form not in _OBJECTS or is_unnamed(wanted):
            return UNDECIDED
        lineage = members.lineage(actual)
        for distance, each in enumerate(lineage):
            if each[1:3] == wanted[1:3]:
                return SAME - distance - self._type_argument_penalty(wanted, each)
        if any(not each.path for each in lineage) or lineage[-1].form == Form.TYPE_PARAMETER:
            return UNDECIDED
        # A library's type derives from none of the project's, but its other ancestors are not all known.
        is_open = wanted.form == Form.FOREIGN or (
            is_library(wanted.path) and kind_of(wanted.scope) != SymbolKind.CLASS
        )
        may_derive = any(
            each.form == Form.FOREIGN or (wanted.form == Form.FOREIGN and is_library(each.path))
            for each in lineage
        )
        return UNDECIDED if is_open and may_derive else MISMATCH


def is_unnamed(value: Value) -> bool:
    """Return whether the value is of a function type, or of a class without a name."""
    return value.form == Form.INSTANCE and kind_of(value.scope).isdigit()


def with_type_arguments(value: Value, solved: Solved) -> Value:
    return (
        value._replace(type_arguments=tuple((solved | dict(value.type_arguments)).items()))
        if solved
        else value
    )


def is_presumed(member: Values | None) -> bool:
    """Return whether the member is only presumed, because a library's type may have it."""
    return bool(member and member[0].form == Form.FOREIGN_MEMBER)
