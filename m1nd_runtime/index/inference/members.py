"""What follows a dot: a module's exports, and a type's members through its bases."""

from typing import TYPE_CHECKING

from m1nd_runtime.index.inference.extensions import Extensions
from m1nd_runtime.index.inference.namespaces import Namespaces
from m1nd_runtime.index.inference.overloads import fitting
from m1nd_runtime.index.inference.values import (
    FOREIGN_MEMBER,
    Form,
    Value,
    Values,
    all_of,
    inferred,
    new_value,
    substitute,
)
from m1nd_runtime.languages.facts import (
    ANY_MEMBER,
    BASES,
    CLASS_OF,
    EXTENDED,
    PASSED_ON,
    TYPE_KINDS,
    VARIANT,
    Binding,
    SymbolKind,
    kind_of,
    plain_name,
)
from m1nd_runtime.languages.library import is_library

if TYPE_CHECKING:
    from m1nd_runtime.index.inference.evaluator import Evaluator

_VARIABLE = SymbolKind.VARIABLE.value
_CLASS, _TYPE, _MODULE = SymbolKind.CLASS.value, SymbolKind.TYPE.value, SymbolKind.MODULE.value
_OF_A_CLASS = (Form.SYMBOL, Form.INSTANCE, Form.SELF)
_MAX_LINEAGE = 64


class Members:
    def __init__(self, evaluator: "Evaluator") -> None:
        self._evaluator = evaluator
        self.namespaces = Namespaces(evaluator)
        self.extensions = Extensions(evaluator)

    def find(self, value: Value, step: str, *, is_probe: bool = False) -> Values | None:
        """Return the member's values, or None if it cannot be seen.

        With `is_probe`, a library's type is not presumed to have the member.
        """
        form, path, scope, type_arguments, is_inferred = value
        if form >= Form.NAMESPACE:
            if form == Form.EXTERNAL:
                return None if is_probe else self._of_library(value, step)
            if form == Form.NAMESPACE:
                return self.namespaces.member(value, step, is_probe=is_probe)
            if form >= Form.FOREIGN_MEMBER:
                return ()
        plain = new_value((form, path, scope, type_arguments, False)) if is_inferred else value
        found = self._evaluator.memoized_for_file(path, (plain, step), None, _search, plain, step)
        if found is None and VARIANT in step and not is_probe and form != Form.SELF:
            return self.find(value, plain_name(step))
        return inferred(found) if is_inferred and found else found

    def are_all_known(self, value: Value) -> bool:
        """Whether a member that was not found is sure not to be there."""
        if value.form == Form.SYMBOL and kind_of(value.scope) == SymbolKind.FUNCTION:
            return self._evaluator.language.is_static
        is_plain = value.form in (Form.INSTANCE, Form.SELF) and ":" in value.scope.rpartition("/")[2]
        return is_plain and all(each.form == Form.INSTANCE for each in self.lineage(value))

    def overridden(self, path: str, scope: str, step: str) -> list[Values]:
        """Return the nearest member of that name for each base of a type."""
        own, evaluator = new_value((Form.INSTANCE, path, scope, (), False)), self._evaluator
        # Most methods override nothing, which one look at all inherited names shows.
        if not evaluator.language.family and f".{step}" not in evaluator.memoized(
            (own, "names"), (), self._inherited_names, own
        ):
            return []
        bases = self.bases(own) or [base for whole in self.bases(own, EXTENDED) for base in self.bases(whole)]
        return [found for base in bases if (found := self._find_in_lineage(self.lineage(base), step, None))]

    def bases(self, value: Value, name: str = BASES) -> Values:
        """Return the direct bases as instances. A base that cannot be seen is returned as foreign."""
        found: list[Value] = []
        for binding in self._evaluator.bindings(value.path, value.scope, name) or ():
            found += self._base(binding, value)
        return tuple(found)

    def lineage(self, value: Value) -> Values:
        """The type and its ancestors in lookup order; a shared base comes after all that derive from it."""
        if value.form >= Form.MODULE:
            return (value,)
        form = Form.TYPE_PARAMETER if value.form == Form.TYPE_PARAMETER else Form.INSTANCE
        own = new_value((form, value.path, value.scope, (), False))
        found = self._evaluator.memoized_for_file(own.path, (own, BASES), (own,), _linearise, own)
        if not value.type_arguments:
            return found
        type_arguments = value.type_arguments
        inherited = [
            each
            for base in found[1:]
            for filled in substitute((base,), type_arguments)[:1] or (Value(Form.FOREIGN),)
            for each in (self._wrapped_lineage(filled) if base.form == Form.TYPE_PARAMETER else (filled,))
        ]
        return (own._replace(type_arguments=type_arguments), *inherited)

    def declared_by(self, owner: Value, step: str, on_class: bool | None) -> Values | None:
        """Return the member as the owner's own scope binds it, ignoring bases."""
        evaluator = self._evaluator
        name, _, arguments = step.partition(VARIANT)
        stored = name if name[:1] == "<" else f".{name}"
        bindings = evaluator.bindings(owner.path, owner.scope, stored)
        if bindings is None:
            return None
        if evaluator.language.has_class_side and on_class is not None:
            bindings = [each for each in bindings if each.expression[2:] != ("" if on_class else "static",)]
        elif arguments or len(bindings) > 1:
            is_callable = evaluator.language.variables_are_callable
            bindings = fitting(bindings, arguments, variables_are_callable=is_callable, on_class=on_class)
        else:
            found = evaluator.evaluate_bindings(bindings, owner.path, owner.scope, stored)
            return substitute(found, owner.type_arguments) if owner.type_arguments else found
        if not bindings:
            return None
        key = (owner.path, owner.scope, step, on_class, 0)
        return substitute(
            evaluator.memoized(key, (), evaluator.combine, bindings, owner.path), owner.type_arguments
        )

    def _inherited_names(self, own: Value) -> frozenset[str]:
        names_in = self._evaluator.lookups.member_names
        return frozenset().union(
            *[names_in(each.path, each.scope) for each in self.lineage(own)[1:] if each.form < Form.MODULE]
        )

    def _sole_base(self, value: Value) -> Value | None:
        """Return the base if there is just one plain one.

        Lookups then go straight to it, so that its other subclasses share the memo.
        """
        bases = self.bases(value)
        if (
            len(bases) != 1
            or bases[0].form != Form.INSTANCE
            or bases[0].type_arguments
            or is_library(bases[0].path)
        ):
            return None
        return bases[0]

    def _wrapped_lineage(self, value: Value) -> Values:
        """Return the lineage of the type inside a wrapper such as `Box<T>`."""
        return self._evaluator.memoized((value, EXTENDED), (), self.lineage, value)

    def _search(self, value: Value, step: str) -> Values | None:
        evaluator, form = self._evaluator, value.form
        if form == Form.MODULE:
            return self._export(value, step)
        if step == CLASS_OF and form in (Form.INSTANCE, Form.SELF):
            return (value.as_form(Form.SYMBOL),) if ":" in value.scope.rpartition("/")[2] else ()
        if form == Form.SYMBOL and evaluator.language.family and kind_of(value.scope) in TYPE_KINDS:
            # A companion's members come before those of instances.
            companions = self._reexported(value, step)
            if companions is not None and companions != FOREIGN_MEMBER:
                return companions
        is_plain = not (
            value.type_arguments or evaluator.language.family or evaluator.language.has_index_types
        )
        if (
            is_plain
            and form in _OF_A_CLASS
            and kind_of(value.scope) == _CLASS
            and (
                base := evaluator.memoized((value.path, value.scope, BASES, 0), None, self._sole_base, value)
            )
        ):
            found = self.declared_by(value, step, None)
            return self.find(base, step) if found is None else found
        lineage = self.lineage(value)
        if form == Form.SUPER:
            whole = {each[1:3] for each in (value, *self.bases(value, EXTENDED))}
            lineage = tuple(each for each in lineage if each[1:3] not in whole)
        found = None if form == Form.PROPERTY else self._find_in_lineage(lineage, step, form == Form.SYMBOL)
        if found is not None:
            return found
        if form == Form.PROPERTY or (form == Form.SYMBOL and kind_of(value.scope) == _VARIABLE):
            return evaluator.member_of(evaluator.value_of(value), step)
        if form == Form.SYMBOL and kind_of(value.scope) == _TYPE and (held := evaluator.value_of(value)):
            return evaluator.member_of(held, step)
        return self._fallback_member(value, lineage, step)

    def _fallback_member(self, value: Value, lineage: Values, step: str) -> Values | None:
        """Look for a member that neither the type nor its bases declare."""
        evaluator = self._evaluator
        has_index = value.form == Form.INSTANCE and evaluator.language.has_index_types and step[0] != "<"
        if has_index and (found := self._find_in_lineage(lineage, ANY_MEMBER, None)) is not None:
            return found
        for owner in lineage if evaluator.language.has_class_side else ():
            # A class's constants are those of its namespace, and of its ancestors'.
            if owner.form < Form.MODULE and (found := self._reexported(owner, step)) is not None:
                return found
        if kind_of(value.scope) == _MODULE:
            return self._reexported(value, step)
        return FOREIGN_MEMBER if self._is_left_to_a_library(value, lineage) else None

    def _find_in_lineage(self, lineage: Values, step: str, on_class: bool | None) -> Values | None:
        is_certain = True
        has_extensions = self._evaluator.language.has_extensions
        for owner in lineage:
            found = self.declared_by(owner, step, on_class) if owner.form < Form.MODULE else None
            if found is None and has_extensions:
                found = self.extensions.member(owner, step, on_class)
            if found is not None:
                return found if is_certain or not found else inferred(found)
            # A base that cannot be seen may have a member of the same name.
            is_certain = is_certain and owner.form < Form.MODULE
        return self.extensions.member_of_anything(lineage, step) if has_extensions else None

    def _is_left_to_a_library(self, value: Value, lineage: Values) -> bool:
        if value.form == Form.FOREIGN or is_library(value.path):
            return all(each.form != Form.TYPE_PARAMETER for each in lineage) and all(
                each.path for each in lineage[1:]
            )
        # Elsewhere a subclass or a mixin may supply the member.
        return self._evaluator.language.is_static and any(
            is_library(each.path) or (each.form == Form.FOREIGN and each.path) for each in lineage
        )

    def _of_library(self, value: Value, step: str) -> Values:
        evaluator = self._evaluator
        if step.startswith("<parameter"):
            # What a library hands to a callback may be one of the project's own objects.
            return ()
        if evaluator.language.has_extensions and value.path:
            added = self.extensions.member(value.as_form(Form.FOREIGN), step, True)
            if added is not None:
                return added
        return evaluator.types.external(plain_name(step))

    def _export(self, module: Value, step: str) -> Values | None:
        evaluator = self._evaluator
        name, language = plain_name(step), evaluator.language
        if language.folder_is_package and module.path.endswith("/"):
            return self.namespaces.in_folder(module.path[:-1], step)
        export = evaluator.modules.export(module.path, name)
        if export and (values := evaluator.combine(export.bindings, export.path)):
            return values
        if submodule := evaluator.modules.submodule(module.path, name, language):
            return (Value(Form.MODULE, submodule),)
        if export:
            return ()
        default = language.default_export
        if default is None:
            return self._reexported(module, step) if language.family else None
        # CommonJS: without a default export the module is its own; with one, its members are that one's.
        if name == default:
            return (module,)
        return all_of([self.find(whole, step) or () for whole in evaluator.callees((module,))])

    def _reexported(self, module: Value, step: str) -> Values | None:
        evaluator, path = self._evaluator, module.path
        for binding in evaluator.bindings(path, module.scope, PASSED_ON) or ():
            for source in evaluator.memoized(
                (path, binding, PASSED_ON), (), evaluator.evaluate_binding, binding, path
            ):
                if (found := self.find(source, step, is_probe=True)) is not None:
                    return found
        return None

    def _base(self, binding: Binding, derived: Value) -> Values:
        found = self._evaluator.typed(binding.expression, derived.path, binding.scope)
        if not found and kind_of(derived.scope) != _VARIABLE:
            # A module can be mixed in, though it is no type.
            named = self._evaluator.evaluate(binding.expression, derived.path, binding.scope)
            found = tuple(
                each for each in named if each.form == Form.SYMBOL and kind_of(each.scope) == _MODULE
            )
        if not found or found[0].form not in (Form.SYMBOL, Form.INSTANCE, Form.TYPE_PARAMETER, Form.FOREIGN):
            return (Value(Form.FOREIGN, "", ".".join(binding.expression)),)
        form, path, scope, type_arguments, _ = found[0]
        return (Value(Form.INSTANCE if form == Form.SYMBOL else form, path, scope, type_arguments),)

    def _linearise(self, own: Value) -> Values:
        bases = self.bases(own)
        if self._evaluator.language.has_extensions:
            bases = (*self.bases(own, EXTENDED), *bases, *self.extensions.bases(own))
        ancestors = [each for base in bases for each in self.lineage(base) if each[:3] != own[:3]]
        last = {each[:3]: each for each in reversed(ancestors)}
        return (own, *reversed(last.values()))[:_MAX_LINEAGE]


# These two are passed to `Evaluator.memoized_for_file`, which decides whose `Members` is used.


def _search(evaluator: "Evaluator", value: Value, step: str) -> Values | None:
    return evaluator.members._search(value, step)


def _linearise(evaluator: "Evaluator", own: Value) -> Values:
    return evaluator.members._linearise(own)
