"""What a bare name means: the scopes around it from the inside out, then what the file takes in wholesale."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from m1nd_runtime.index.inference.matching import is_presumed
from m1nd_runtime.index.inference.overloads import fitting
from m1nd_runtime.index.inference.values import Form, Value, Values, all_of
from m1nd_runtime.languages.facts import (
    BASES,
    HEAD,
    HOLDER_KINDS,
    IN_PACKAGES,
    NAMESPACE,
    OPENED,
    VARIANT,
    Binding,
    BindingForm,
    SymbolKind,
    kind_of,
    plain_name,
)
from m1nd_runtime.languages.language import Language
from m1nd_runtime.languages.library import library_path

if TYPE_CHECKING:
    from m1nd_runtime.index.inference.evaluator import Evaluator

_CLASS = SymbolKind.CLASS.value


class LookupLayer(NamedTuple):
    """What one scope, receiver or opened namespace has under a name."""

    values: Values
    is_named: bool
    """The file defines or imports it by name."""


class NameResolver:
    def __init__(self, evaluator: "Evaluator") -> None:
        self._evaluator = evaluator

    def find(self, step: str, path: str, scope: str) -> Values:
        evaluator = self._evaluator
        if evaluator.language.family or VARIANT in step:
            return evaluator.memoized_for_file(path, (step, scope, path, 0), (), _search, step, path, scope)
        # Where only scopes decide, walking them is quicker than remembering the walk.
        if kind_of(scope) == _CLASS and (member := self._in_class_body(step, path, scope)):
            return member
        while (bindings := evaluator.bindings(path, scope, step)) is None:
            if not scope:
                return evaluator.memoized(
                    (step, path, 0), (), self._unbound, step, path, evaluator.language_of(path)
                )
            scope = scope.removesuffix(HEAD).rpartition("/")[0]
        return evaluator.evaluate_bindings(bindings, path, scope, step)

    def layers(self, step: str, path: str, scope: str) -> Iterator[LookupLayer]:
        """Yield all that a name may mean in a language with implicit receivers, the nearest first."""
        evaluator, start = self._evaluator, scope
        language = evaluator.language_of(path)
        packages_only = step.endswith(VARIANT + IN_PACKAGES)
        step = plain_name(step) if packages_only else step
        while True:
            if (found := self._bound_in(step, path, scope, language)) is not None:
                yield LookupLayer(found, True)
            if not scope:
                break
            for receiver in evaluator.receivers.of_scope(path, scope):
                each = [evaluator.receivers.own_member(value, step, path) for value in receiver]
                if any(found is not None for found in each):
                    yield LookupLayer(
                        all_of([found or () for found in each]) if len(each) > 1 else each[0] or (), True
                    )
            scope = scope.removesuffix(HEAD).rpartition("/")[0]
        for holder in self._opened_in_order(path, start, packages_only):
            found = evaluator.members.find(holder[0], step, is_probe=True) if len(holder) == 1 else None
            if found is not None and not is_presumed(found):
                yield LookupLayer(found, False)
        if found := self._bound_in(step, library_path(language), "", language):
            yield LookupLayer(found, False)

    def is_holder(self, path: str, scope: str) -> bool:
        """Return whether the scope is a type's body. An anonymous class is recognised by its having bases."""
        kind = kind_of(scope)
        return kind in HOLDER_KINDS or (
            kind.isdigit() and self._evaluator.bindings(path, scope, BASES) is not None
        )

    def _in_class_body(self, name: str, path: str, scope: str) -> Values | None:
        evaluator, member = self._evaluator, f".{name}"
        if not evaluator.language_of(path).class_body_sees_members:
            return None
        bindings = evaluator.bindings(path, scope, member)
        # In `Door = Door`, the second is the one outside.
        if not bindings or all(each.expression[:1] == (name,) and each.scope == scope for each in bindings):
            return None
        return evaluator.evaluate_bindings(bindings, path, scope, member)

    def _search(self, step: str, path: str, start: str) -> Values:
        evaluator = self._evaluator
        language = evaluator.language_of(path)
        name, _, arguments = step.partition(VARIANT)
        if language.has_receivers:
            return self._among_receivers(step, path, start, language)
        if kind_of(start) == _CLASS and (member := self._in_class_body(name, path, start)):
            return member
        scope = start
        while (found := self._in_scope(name, arguments, path, scope, language)) is None and scope:
            scope = (scope[: -len(HEAD)] if scope.endswith(HEAD) else scope).rpartition("/")[0]
        if found is None and language.family:
            found = self._in_opened_namespaces(step, path, start, language)
        if found is None:
            # No function takes that many arguments, as far as can be told: the name alone decides.
            return self.find(name, path, start) if arguments else self._unbound(name, path, language)
        return found

    def _among_receivers(self, step: str, path: str, scope: str, language: Language) -> Values:
        receivers = self._evaluator.receivers
        found = next(receivers.bare(step, path, scope), None)
        if found is not None:
            return found
        name, _, arguments = step.partition(VARIANT)
        if arguments in ("", IN_PACKAGES):
            return self._unbound(name, path, language)
        # The name may be a member of a receiver, or of an imported object, that is not known.
        is_in_doubt = not all(receivers.around(path, scope)) or not all(
            self._opened_in_order(path, scope, False)
        )
        found = self.find(name, path, scope)
        return () if is_in_doubt and found and found[0].form == Form.EXTERNAL else found

    def _bound_in(self, step: str, path: str, scope: str, language: Language) -> Values | None:
        evaluator = self._evaluator
        name, _, arguments = step.partition(VARIANT)
        bindings = evaluator.bindings(path, scope, name)
        if bindings is None:
            return None
        chosen = fitting(bindings, arguments, variables_are_callable=language.variables_are_callable)
        if not chosen and (bindings or arguments):
            return None
        if arguments:
            chosen = [_as_used(each, arguments) for each in chosen]
        if language.has_receivers and len(chosen) > 1:
            # Overloads from several places are told apart later, by their receivers and arguments.
            return tuple(value for each in chosen for value in evaluator.evaluate_binding(each, path))
        return evaluator.combine(chosen, path)

    def _in_scope(
        self, name: str, arguments: str, path: str, scope: str, language: Language
    ) -> Values | None:
        evaluator = self._evaluator
        bindings = evaluator.bindings(path, scope, name)
        if bindings is not None:
            if not language.family:
                return evaluator.evaluate_bindings(bindings, path, scope, name)
            if (found := self._bound_in(_step(name, arguments), path, scope, language)) is not None:
                return found
        if language.members_need_no_prefix and self.is_holder(path, scope):
            step = _step(name, arguments)
            found = evaluator.members.find(Value(Form.SELF, path, scope), step)
            # What an unseen base may or may not have does not end the search.
            return None if is_presumed(found) else found
        return None

    def _in_opened_namespaces(self, step: str, path: str, scope: str, language: Language) -> Values | None:
        for holder in self._opened(path, scope):
            found = self._evaluator.members.find(holder, step, is_probe=True)
            if found is not None and not is_presumed(found):
                return found
        if language.folder_is_package:
            package = Value(Form.MODULE, path.rpartition("/")[0] + "/")
            return self._evaluator.members.find(package, step, is_probe=True)
        return None

    def _opened(self, path: str, scope: str) -> list[Value]:
        evaluator = self._evaluator
        found: list[Value] = []
        while True:
            # Entries are evaluated one by one, so that one may be spelled by way of an earlier one.
            for binding in evaluator.bindings(path, scope, OPENED) or ():
                found += evaluator.memoized(
                    (path, binding, OPENED), (), evaluator.evaluate_binding, binding, path
                )
            if not scope:
                return found + evaluator.memoized((path, OPENED), [], self._prelude, path)
            scope = scope.rpartition("/")[0]

    def _opened_in_order(self, path: str, scope: str, packages_only: bool) -> Iterator[Values]:
        """Yield the wildcard imports lazily, since each may depend on earlier ones only."""
        evaluator = self._evaluator
        while True:
            skips_objects = packages_only
            for binding in evaluator.bindings(path, scope, OPENED) or ():
                if binding.expression[0] == NAMESPACE or not skips_objects:
                    found = evaluator.memoized(
                        (path, binding, OPENED), None, evaluator.evaluate_binding, binding, path
                    )
                    skips_objects = skips_objects or found is None
                    if found and (
                        found[0].form == Form.PROPERTY or kind_of(found[0].scope) == SymbolKind.VARIABLE
                    ):
                        # If what it holds is unknown, it must not seem to have every name.
                        found = evaluator.matching.objects(found)
                    yield from () if found is None else (found,)
            if not scope:
                return
            scope = scope.rpartition("/")[0]

    def _prelude(self, path: str) -> list[Value]:
        opened = self._evaluator.modules.prelude(path)
        return [
            value for source, binding in opened for value in self._evaluator.evaluate_binding(binding, source)
        ]

    def _unbound(self, name: str, path: str, language: Language) -> Values:
        evaluator = self._evaluator
        if language.exports_top_level and (export := evaluator.modules.starred(path, name)):
            return evaluator.memoized((path, name), (), evaluator.combine, export.bindings, export.path)
        is_stub = evaluator.bindings(library_path(language), "", name) is not None
        if name in language.builtins or (language.is_static and not evaluator.lookups.declared(name)):
            # The code compiles, so a name that no file of the project publishes is a library's.
            return evaluator.types.external(name)
        if is_stub and language.is_static:
            return evaluator.types.external(name)
        return ()


def _search(evaluator: "Evaluator", step: str, path: str, scope: str) -> Values:
    return evaluator.names._search(step, path, scope)


def _step(name: str, arguments: str) -> str:
    return f"{name}{VARIANT}{arguments}" if arguments else name


def _as_used(binding: Binding, arguments: str) -> Binding:
    """An import stands for those of the overloads that fit the call."""
    how, expression, _ = binding
    if (
        how != BindingForm.ALIAS
        or len(expression) < 3
        or expression[0] != NAMESPACE
        or not expression[-1].isidentifier()
    ):
        return binding
    return binding._replace(expression=(*expression[:-1], _step(expression[-1], arguments)))
