"""Interfaces that a type implements without saying so, by having their methods."""

from typing import TYPE_CHECKING

from m1nd_runtime.index.inference.values import Form, Value, Values
from m1nd_runtime.languages.facts import (
    ADDED_TO,
    EXTENDED,
    EXTENSION,
    INTERFACES,
    SHAPES,
    Expression,
    SymbolKind,
    kind_of,
    symbol_of,
)

if TYPE_CHECKING:
    from m1nd_runtime.index.inference.evaluator import Evaluator

Shapes = dict[str, Expression]
"""For each method's name, the number of its parameters and results, and the names of their types."""


def satisfied(evaluator: "Evaluator", scope: str, method: Expression) -> Values:
    """Return the interfaces of the type that `scope` defines or extends, or their methods named `method`.

    Types are compared by their simple names, so these are inferred.
    """
    own = Value(Form.INSTANCE, evaluator.path, scope)
    types = evaluator.members.bases(own, EXTENDED) if kind_of(scope) == EXTENSION else (own,)
    plain = [Value(*each[:3]) for each in types if each.form == Form.INSTANCE]
    found = [
        each
        for whole in plain
        for each in evaluator.memoized((whole, INTERFACES), [], _search, evaluator, whole)
    ]
    for name in method:
        found = [each for interface in found for each in evaluator.members.find(interface, name) or ()]
    return tuple(dict.fromkeys(Value(Form.SYMBOL, *each[1:3], (), True) for each in found if each.scope))


def _search(evaluator: "Evaluator", whole: Value) -> list[Value]:
    offered = _shapes(evaluator, whole)
    place = f"{ADDED_TO}{evaluator.language.family}:{INTERFACES}"
    found: dict[Value, None] = {}
    names = list(offered)
    # The list grows: an interface that only joins others is published under their names.
    for name in names:
        for path in evaluator.lookups.declared(INTERFACES + name).get(place, ()):
            for binding in evaluator.bindings(path, place, INTERFACES + name) or ():
                interface = Value(Form.INSTANCE, path, binding.scope)
                if interface not in found and _fits(offered, _shapes(evaluator, interface)):
                    found[interface] = None
                    names.append(symbol_of(binding.scope).name)
    return [each for each in found if evaluator.modules.choose("", [each.path], whole.path)]


def _fits(offered: Shapes, required: Shapes) -> bool:
    for name, (counts, types) in required.items():
        own = offered.get(name)
        if own is None or own[0] != counts or (types and own[1] and own[1] != types):
            return False
    return bool(required)


def _shapes(evaluator: "Evaluator", whole: Value) -> Shapes:
    def gather() -> Shapes:
        members = evaluator.members
        # A type that is defined as another gets its fields, but none of its methods.
        lineage = (whole,) if kind_of(whole.scope) == SymbolKind.TYPE else members.lineage(whole)
        return {
            each.expression[0]: each.expression[1:]
            for owner in reversed(lineage)
            if owner.form == Form.INSTANCE
            for holder in (owner, *members.extensions.adding_to(owner, SHAPES))
            for each in evaluator.bindings(holder.path, holder.scope, SHAPES) or ()
        }

    return evaluator.memoized((whole, SHAPES), {}, gather)
