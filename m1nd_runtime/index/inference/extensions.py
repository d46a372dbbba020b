"""Members that are added to a type from outside its definition, often in another file."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from m1nd_runtime.index.inference.values import Form, TypeArguments, Value, Values, distinct, inferred
from m1nd_runtime.languages.facts import (
    ADDED_TO,
    ANY_TYPE,
    APART,
    BASES,
    EXTENDED,
    SymbolKind,
    kind_of,
    plain_name,
    symbol_of,
)
from m1nd_runtime.languages.library import is_library

if TYPE_CHECKING:
    from m1nd_runtime.index.inference.evaluator import Evaluator

_NO_TYPES = frozenset({SymbolKind.VARIABLE.value, SymbolKind.FUNCTION.value})


class Extensions:
    def __init__(self, evaluator: "Evaluator") -> None:
        self._evaluator = evaluator

    def member(self, owner: Value, step: str, on_class: bool | None) -> Values | None:
        step = step.removeprefix(APART)
        holders = self._holders(_name_of(owner), plain_name(step))
        return self._declared(
            [each for holder in holders for each in self._if_extending(holder, owner)], step, on_class
        )

    def member_of_anything(self, lineage: Values, step: str) -> Values | None:
        """Find a member that an extension of a bare type parameter adds to every type."""
        if not lineage or kind_of(lineage[0].scope) in _NO_TYPES:
            return None
        holders = self._holders(ANY_TYPE, plain_name(step))
        found = self._declared(holders, step, None)
        if found is None:
            holders, found = self._member_of_blanket_base(step)
        if not found:
            return found
        # If the type is not seen to meet the parameter's bounds, the member may well be its own.
        return found if any(self._may_extend(each, lineage) for each in holders) else ()

    def bases(self, owner: Value) -> Values:
        """Return the bases that extensions add, such as an implemented trait or a mixin."""
        return tuple(
            base for each in self.adding_to(owner, BASES) for base in self._evaluator.members.bases(each)
        )

    def adding_to(self, owner: Value, what: str) -> list[Value]:
        """Return the type's extensions that add to its BASES or SHAPES."""
        type_name = _name_of(owner)
        return [
            each
            for holder in self._holders(type_name, what + type_name)
            if holder[1:3] != owner[1:3]
            for each in self._if_extending(holder, owner)
        ]

    def _member_of_blanket_base(self, step: str) -> tuple[list[Value], Values | None]:
        """Find a member of a base that an extension gives to every type. Return that extension too."""
        evaluator = self._evaluator
        for holder, found in evaluator.memoized_for_file(
            "", (ANY_TYPE, BASES, step), [], _blanket_base_members, step
        ):
            if evaluator.choose("", [holder.path]):
                return [holder], inferred(found)
        return [], None

    def _may_extend(self, holder: Value, lineage: Values) -> bool:
        members = self._evaluator.members
        own = {each[1:3] for each in lineage}
        bounds = [bound for each in members.bases(holder, EXTENDED) for bound in members.bases(each)]
        return all(bound[1:3] in own for bound in bounds)

    def _declared(self, holders: list[Value], step: str, on_class: bool | None) -> Values | None:
        evaluator = self._evaluator
        found = [(each.path, evaluator.members.declared_by(each, step, on_class)) for each in holders]
        offered = [(path, values) for path, values in found if values is not None]
        if not offered:
            return None
        paths = list(dict.fromkeys(path for path, _ in offered))
        chosen = evaluator.choose(plain_name(step), paths)
        values = [value for path, values in offered if path in chosen for value in values]
        return (tuple(values) if len(chosen) == 1 else distinct(values)) if chosen else None

    def _holders(self, type_name: str, name: str) -> list[Value]:
        if not type_name:
            return []
        evaluator = self._evaluator
        place = f"{ADDED_TO}{evaluator.language.family}:{type_name}"
        return [
            Value(Form.INSTANCE, path, binding.scope)
            for path in evaluator.lookups.declared(name).get(place, ())
            for binding in evaluator.bindings(path, place, name) or ()
        ]

    def _if_extending(self, holder: Value, owner: Value) -> Iterator[Value]:
        """Yield the extension if the type that it names is the owner, and not another of the same name."""
        for extended in self._evaluator.members.bases(holder, EXTENDED):
            if extended[1:3] == owner[1:3] or extended.form == owner.form == Form.FOREIGN:
                yield holder._replace(type_arguments=_matched(extended.type_arguments, owner.type_arguments))
                return


def _blanket_base_members(evaluator: "Evaluator", step: str) -> list[tuple[Value, Values]]:
    members = evaluator.members
    return [
        (holder, found)
        for holder in members.extensions._holders(ANY_TYPE, BASES + ANY_TYPE)
        for base in members.bases(holder)
        if base.form == Form.INSTANCE and not is_library(base.path)
        if (found := members.declared_by(base, step, None))
    ]


def _name_of(owner: Value) -> str:
    """Return the name under which a type is extended, or "" for what cannot be extended."""
    if owner.form == Form.FOREIGN:
        return owner.path
    return "" if kind_of(owner.scope) in _NO_TYPES else symbol_of(owner.scope).name


def _matched(pattern: TypeArguments, actual: TypeArguments) -> TypeArguments:
    """In `impl<U> Crate<U>`, `U` stands for whatever the crate at hand was given."""
    known = dict(actual)
    return actual + tuple(
        (values[0][1:3], known[key])
        for key, values in pattern
        if key in known and len(values) == 1 and values[0].form == Form.TYPE_PARAMETER
    )
