"""From types to their values: aliases, type arguments, and the stubs of the standard library."""

from typing import TYPE_CHECKING

from m1nd_runtime.index.inference.values import Form, Value, Values, all_of, inferred
from m1nd_runtime.languages.facts import (
    RESULT,
    TYPE_KINDS,
    TYPE_PARAMETERS,
    BindingForm,
    SymbolKind,
    kind_of,
    spelling,
)
from m1nd_runtime.languages.library import library_path

if TYPE_CHECKING:
    from m1nd_runtime.index.inference.evaluator import Evaluator

_MAY_BE_ALIASES = frozenset({SymbolKind.TYPE.value, SymbolKind.VARIABLE.value})


class Types:
    def __init__(self, evaluator: "Evaluator") -> None:
        self._evaluator = evaluator

    def instances(self, types: Values, *, constructed: bool = False) -> Values:
        if len(types) > 1:
            # A type and a value may share a name.
            types = tuple(each for each in types if _is_type(each)) or types
        return all_of([self._instance(each, constructed) for each in types])

    def applied(self, generics: Values, arguments: list[Values]) -> Values:
        """The types or functions with their type parameters filled in."""
        return tuple(self._apply(each, arguments) for each in generics)

    def external(self, name: str) -> Values:
        """Evaluate a library's name. Its stub, if there is one, tells which types pass through it."""
        evaluator = self._evaluator
        stub = evaluator.lookup(library_path(evaluator.language), "", name)
        if stub and kind_of(stub[0].scope) == SymbolKind.VARIABLE:
            # The variable may be an alias of another stub.
            held = tuple(each._replace(inferred=False) for each in evaluator.value_of(stub[0]))
            stub = held if held and _is_type(held[0]) else stub
        return stub or (Value(Form.EXTERNAL, spelling(name)),)

    def _instance(self, value: Value, constructed: bool) -> Values:
        if value.form == Form.EXTERNAL:
            return (value.as_form(Form.FOREIGN),)
        if value.form != Form.SYMBOL:
            return (value,) if value.form in (Form.TYPE_PARAMETER, Form.SELF) or not constructed else ()
        evaluator, kind = self._evaluator, kind_of(value.scope)
        if kind in _MAY_BE_ALIASES and evaluator.bindings(value.path, value.scope, RESULT) is not None:
            return evaluator.memoized((value, "alias"), (), self._aliased, value)
        return (value.as_form(Form.INSTANCE),) if kind in TYPE_KINDS or constructed else ()

    def _aliased(self, alias: Value) -> Values:
        held = self._evaluator.value_of(alias)
        if kind_of(alias.scope) == SymbolKind.TYPE:
            return held
        # A variable may hold a class, or a value that could be anything's.
        bindings = self._evaluator.bindings(alias.path, alias.scope, RESULT) or ()
        if all(each.how == BindingForm.DECLARED for each in bindings):
            return inferred(held)
        return inferred(self.instances(held)) if all(map(_is_type, held)) else ()

    def _apply(self, value: Value, arguments: list[Values]) -> Value:
        if value.form > Form.INSTANCE:
            return value
        listed = self._evaluator.bindings(value.path, value.scope, TYPE_PARAMETERS) or ()
        filled_in = {
            (value.path, each.scope): values for each, values in zip(listed, arguments, strict=False)
        }
        return (
            value._replace(type_arguments=tuple((dict(value.type_arguments) | filled_in).items()))
            if filled_in
            else value
        )


def _is_type(value: Value) -> bool:
    return value.form in (Form.EXTERNAL, Form.TYPE_PARAMETER) or (
        value.form == Form.SYMBOL and kind_of(value.scope) in TYPE_KINDS
    )
