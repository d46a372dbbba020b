"""Following an expression from its root, step by step.

It follows only what the source shows: scopes, imports, bases, declared types and evident values.
Where those run out the answer is "unknown", never a symbol that happens to have the same name.
"""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from m1nd_runtime.index.inference.arguments import CallArguments, CallSite
from m1nd_runtime.index.inference.matching import Matching
from m1nd_runtime.index.inference.members import Members
from m1nd_runtime.index.inference.names import NameResolver
from m1nd_runtime.index.inference.receivers import Receivers
from m1nd_runtime.index.inference.stack import DEEP, MAX_DEPTH, with_raised_recursion_limit
from m1nd_runtime.index.inference.types import Types
from m1nd_runtime.index.inference.values import (
    FOREIGN,
    FOREIGN_MEMBER,
    Form,
    Value,
    Values,
    all_of,
    distinct,
    inferred,
    new_value,
    some_of,
    substitute,
)
from m1nd_runtime.index.lookups import Lookups
from m1nd_runtime.index.modules import Modules
from m1nd_runtime.languages.facts import (
    ARGUMENTS,
    AS_IS,
    CALL,
    CLOSE,
    EITHER,
    FIRST_KNOWN,
    HERE,
    LIBRARY,
    LITERAL,
    MODULE,
    NAMESPACE,
    NEW,
    NEXT,
    OPEN,
    RESULT,
    SUPER,
    THROUGH,
    TYPE_KINDS,
    UNKNOWN,
    Binding,
    BindingForm,
    Expression,
    SymbolKind,
    enclosing_class,
    kind_of,
    symbol_of,
)
from m1nd_runtime.languages.language import Language

T = TypeVar("T")
_ROOTS = frozenset({MODULE, NAMESPACE, HERE, LIBRARY, SUPER, EITHER, FIRST_KNOWN, LITERAL, UNKNOWN})
_VARIABLE = SymbolKind.VARIABLE.value
_NOTHING_KNOWN = (UNKNOWN,)
_NOT_COMPUTED: Any = object()
DEPENDS_ON_THE_FILE: Any = object()
"""The shared evaluator answers this where the result depends on which file asks."""


class Evaluator:
    """Evaluates the expressions of one file.

    Its memo is not shared, so where a cycle is cut never depends on other files.
    """

    def __init__(
        self,
        lookups: Lookups,
        modules: Modules,
        path: str,
        language: Language,
        shared_evaluator: "Evaluator | None" = None,
    ) -> None:
        """`shared_evaluator` evaluates what is defined in other files."""
        self._shared_evaluator = shared_evaluator
        self.lookups = lookups
        self.modules = modules
        self.path = path
        self.language = language
        self.names = NameResolver(self)
        self.members = Members(self)
        self.types = Types(self)
        self._union = all_of if language.is_static else some_of
        self.matching = Matching(self)
        self.arguments = CallArguments(self)
        self.receivers = Receivers(self)
        self._own = lookups.own_bindings(path)
        self._memo: dict[Hashable, Any] = {}
        self._depth = 0

    def evaluate(
        self, expression: Expression, path: str, scope: str, passed: list[Values] | None = None
    ) -> Values:
        """`passed` collects what each name after the last call stood for, on the way to the last."""
        if expression[0] in _ROOTS:
            values, at = self._special_root(expression, path, scope)
        else:
            values, at = self.names.find(expression[0], path, scope), 1
        return self.follow(values, expression, at, path, scope, passed) if at < len(expression) else values

    def follow(
        self,
        values: Values,
        expression: Expression,
        at: int,
        path: str,
        scope: str,
        passed: list[Values] | None,
    ) -> Values:
        """Evaluate the steps from `at` on. `values` is what the steps before them stand for."""
        receiver: Values = ()
        name, end = expression[0], len(expression)
        # An extension may be known where its receiver is not.
        has_receivers = self.language.family and self.language_of(path).has_receivers
        while at < end and (values or has_receivers):
            step = expression[at]
            at += 1
            if step == OPEN:
                arguments, at = _arguments(expression, at)
                if values and arguments[0][0] == ARGUMENTS:
                    site = CallSite(arguments[0][1], arguments[1:], receiver, path, scope, name)
                    values = self.arguments.resolve_overloads(values, site, passed, is_last=at == end)
                elif values:
                    values = self.types.applied(values, [self.typed(each, path, scope) for each in arguments])
            elif step in (CALL, NEW):
                values = self._on_receiver(self._result_of(values, step), receiver)
                if passed:
                    passed.clear()
            elif step != AS_IS:
                if passed is not None and not self.language.notes_every_name:
                    passed.append(values)
                receiver, name = values, step
                if has_receivers:
                    values = self.receivers.member(values, step, path, scope)
                elif len(values) == 1 and step[:1] != "<":
                    values = self.members.find(values[0], step) or ()
                else:
                    values = self.member_of(values, step)
        return values

    def typed(self, expression: Expression, path: str, scope: str) -> Values:
        """Return a value of the type that `expression` names."""
        values = self.evaluate(expression, path, scope)
        return values if expression[-1] == AS_IS else self.types.instances(values)

    def member_of(self, values: Values, name: str) -> Values:
        if name.startswith(THROUGH):
            return all_of([self._unwrapped(value, name.removeprefix(THROUGH)) for value in values])
        if len(values) == 1:
            return self.members.find(values[0], name) or ()
        found = [self.members.find(value, name) for value in values]
        # A candidate that plainly lacks the member cannot be the one that is meant here.
        kept = [
            each or ()
            for value, each in zip(values, found, strict=True)
            if each is not None or not self.members.are_all_known(value)
        ]
        return self._union(kept) if len(kept) == len(found) else inferred(self._union(kept))

    def callees(self, values: Values) -> Values:
        """Return what a call of each value runs, which for a module or `super` is not the value itself."""
        return all_of([self._callee(value) for value in values])

    def value_of(self, value: Value) -> Values:
        """Return what a variable holds, or what a function or property returns."""
        found = substitute(self.lookup(value.path, value.scope, RESULT) or (), value.type_arguments)
        return inferred(found) if value.inferred or value.form == Form.PROPERTY else found

    # Bindings

    def bindings(self, path: str, scope: str, name: str) -> list[Binding] | None:
        if path == self.path:
            return self._own.get((scope, name))
        return self.lookups.bindings(path, scope, name)

    def lookup(self, path: str, scope: str, name: str) -> Values | None:
        """Return the values of a name in one scope, or None if the scope does not bind the name."""
        bindings = self.bindings(path, scope, name)
        return None if bindings is None else self.evaluate_bindings(bindings, path, scope, name)

    def evaluate_bindings(self, bindings: list[Binding], path: str, scope: str, name: str) -> Values:
        """Evaluate `bindings`, which must be all that the scope has for the name."""
        if len(bindings) == 1:
            how, expression, own = bindings[0]
            if how in _FORMS:
                return (new_value((_FORMS[how], path, own, (), False)),)
            if expression == _NOTHING_KNOWN:
                return ()
        return self.memoized_for_file(
            path, (path, scope, name), (), Evaluator._combine_in_scope, path, scope, name
        )

    def _combine_in_scope(self, path: str, scope: str, name: str) -> Values:
        return self.combine(self.bindings(path, scope, name) or [], path)

    def combine(self, bindings: list[Binding], path: str) -> Values:
        """Join the values of a name's bindings.

        A declaration outranks later assignments, and bindings of equal rank are all candidates.
        """
        if len(bindings) == 1:
            return self.evaluate_binding(bindings[0], path)
        declared = [each for each in bindings if each.how != BindingForm.ASSIGNED]
        # An import promises nothing once its name is assigned to.
        counted = declared if any(each.how != BindingForm.ALIAS for each in declared) else bindings
        alternatives = [self.evaluate_binding(each, path) for each in counted]
        if len(counted) > len(declared):
            return all_of(alternatives) if declared else self._union(alternatives)
        found = [value for values in alternatives for value in values]
        # The overloads of one function are one candidate, however many they are.
        return distinct(found) or (tuple(found) if are_overloads(found) else ())

    def evaluate_binding(self, binding: Binding, path: str) -> Values:
        how, expression, scope = binding
        if how in _FORMS:
            return (new_value((_FORMS[how], path, scope, (), False)),)
        if how == BindingForm.DECLARED:
            values = self.typed(expression, path, scope)
            # A variable that is declared to hold a class may hold any of its subclasses.
            return inferred(values) if values and values[0].form == Form.SYMBOL else values
        values = self.evaluate(expression, path, scope)
        return inferred(self._assigned_values(values)) if values and how != BindingForm.ALIAS else values

    def memoized(self, key: Hashable, on_cycle: Any, compute: Callable[..., T], *arguments: Any) -> T:
        known: T = self._memo.get(key, _NOT_COMPUTED)
        if known is not _NOT_COMPUTED:
            return known
        if self._depth > MAX_DEPTH:
            return on_cycle  # type: ignore[no-any-return]
        if self._depth == DEEP:
            compute = with_raised_recursion_limit(compute)
        self._memo[key] = on_cycle
        self._depth += 1
        result = self._memo[key] = compute(*arguments)
        self._depth -= 1
        return result

    def memoized_for_file(
        self, path: str, key: Hashable, on_cycle: Any, compute: Callable[..., T], *arguments: Any
    ) -> T:
        """Like `memoized`, for a question about the file at `path`.

        The first argument of `compute` is the evaluator that answers: the shared one if it can, or else this
        one.
        """
        if (shared_evaluator := self._shared_evaluator) and path != self.path:
            found: T = shared_evaluator.memoized(key, on_cycle, compute, shared_evaluator, *arguments)
            if found is not DEPENDS_ON_THE_FILE:
                return found
        return self.memoized(key, on_cycle, compute, self, *arguments)

    def choose(self, name: str, paths: list[str]) -> list[str]:
        """Return those of the files that publish a name which this file can refer to."""
        return self.modules.choose(name, paths, self.path)

    def release(self) -> None:
        """Free the memo now.

        The evaluator and its parts refer to each other, so it would otherwise wait for the garbage collector.
        """
        self._memo.clear()
        self._own = {}

    def language_of(self, path: str) -> Language:
        return self.language if path == self.path else self.modules.language_of(path) or self.language

    def _assigned_values(self, values: Values) -> Values:
        """Return what an assignment stores: a property's result, and nothing for a library's attribute."""
        for value in values:
            if value.form == Form.FOREIGN_MEMBER:
                return ()
            if value.form == Form.PROPERTY:
                return all_of(
                    [self.value_of(each) if each.form == Form.PROPERTY else (each,) for each in values]
                )
        return values

    def _unwrapped(self, value: Value, name: str) -> Values:
        if value.form == Form.SYMBOL and kind_of(value.scope) == _VARIABLE:
            held = self.value_of(value)
            return self.memoized((value, THROUGH, name), (), self.member_of, held, THROUGH + name)
        if value.form >= Form.EXTERNAL:
            # A library's type that has no stub may wrap one of the project's.
            return ()
        found = self.members.find(value, name)
        return (value,) if found is None or found == FOREIGN_MEMBER else found

    def _special_root(self, expression: Expression, path: str, scope: str) -> tuple[Values, int]:
        """Return the root's values, and the position at which the steps begin."""
        root = expression[0]
        if root == MODULE:
            return self.memoized((MODULE, expression[1], path), (), self._module, expression[1], path), 2
        if root == NAMESPACE:
            return (self.members.namespaces.named(expression[1], self.language_of(path)),), 2
        if root == HERE:
            own = expression[1]
            form = Form.SYMBOL if ":" in own.rpartition("/")[2] else Form.INSTANCE if own else Form.MODULE
            return (Value(form, path, own),), 2
        if root in (EITHER, FIRST_KNOWN) and len(expression) > 1:
            options, at = _arguments(expression, 2)
            found = (self._assigned_values(self.typed(option, path, scope)) for option in options)
            return self._union(found) if root == EITHER else next(filter(None, found), ()), at
        if root == SUPER and (owner := enclosing_class(scope)):
            return (Value(Form.SUPER, path, owner),), 1
        return _PLAIN_ROOTS.get(root, ()), 1

    def _module(self, specifier: str, importer: str) -> Values:
        found = self.modules.find(specifier, importer)
        if isinstance(found, str):
            return (Value(Form.MODULE, found),)
        return (Value(Form.EXTERNAL),) if found else ()

    def _callee(self, value: Value) -> Values:
        if value.form == Form.MODULE and (default := self.language.default_export):
            return tuple(v for v in self.members.find(value, default) or () if v.form != Form.MODULE)
        if value.form == Form.SUPER:
            return tuple(
                base.as_form(Form.SYMBOL)
                for base in self.members.bases(value)[:1]
                if base.form == Form.INSTANCE
            )
        return (value,)

    def _on_receiver(self, results: Values, receiver: Values) -> Values:
        if len(results) != 1 or results[0].form != Form.SELF:
            return results
        if len(receiver) == 1 and kind_of(receiver[0].scope) == _VARIABLE:
            receiver = self.matching.objects(receiver)
        return (_as_receiver(results[0], receiver[0]),) if len(receiver) == 1 else results

    def _result_of(self, values: Values, step: str) -> Values:
        if step == NEW and (made := self.types.instances(self.callees(values), constructed=True)):
            return made
        if len(values) > 1 and self.language.is_static:
            # A module may share its name with a function.
            values = tuple(
                each
                for each in values
                if each.form != Form.MODULE and kind_of(each.scope) != SymbolKind.MODULE
            )
        results = [
            self.memoized_for_file(each.path, (each, CALL), (), Evaluator._call, each) for each in values
        ]
        if len(results) == 1:
            return results[0]
        # Overloads that say nothing of their result do not cast doubt on those that do.
        return self._union([each for each in results if each] if are_overloads(values) else results)

    def _call(self, value: Value) -> Values:
        form, kind = value.form, kind_of(value.scope)
        if form == Form.MODULE:
            return self._result_of(tuple(each for each in self._callee(value) if each != value), CALL)
        if form == Form.PROPERTY or (form == Form.SYMBOL and kind == _VARIABLE):
            # Where a variable cannot be called, what was called is its accessor.
            held = self.value_of(value)
            return self._result_of(held, CALL) if self.language.variables_are_callable else held
        if form == Form.SYMBOL:
            return self.types.instances((value,)) if kind in TYPE_KINDS else self._returned(value)
        if form in (Form.INSTANCE, Form.SELF, Form.TYPE_PARAMETER):
            name = self.language.call_member
            method = self.members.find(value, name) if name else None
            return self._result_of(method, CALL) if method else self.members.find(value, RESULT) or ()
        # What a library returns may be one of the project's own objects.
        return ()

    def _returned(self, function: Value) -> Values:
        return self.value_of(function) if self.language.is_static else inferred(self.value_of(function))


_PLAIN_ROOTS = {LITERAL: FOREIGN, LIBRARY: (Value(Form.EXTERNAL),)}
_FORMS = {
    BindingForm.DEFINITION: Form.SYMBOL,
    BindingForm.OWN_CLASS: Form.SYMBOL,
    BindingForm.PROPERTY: Form.PROPERTY,
    BindingForm.INSTANCE: Form.SELF,
    BindingForm.TYPE_PARAMETER: Form.TYPE_PARAMETER,
}


def are_overloads(values: Values | list[Value]) -> bool:
    return len({(value.form, value.path, symbol_of(value.scope)) for value in values}) == 1


def _as_receiver(result: Value, receiver: Value) -> Value:
    """A method that returns its own receiver returns whatever it was called on."""
    form, path, scope, type_arguments, is_inferred = receiver
    if form in (Form.INSTANCE, Form.SELF, Form.TYPE_PARAMETER, Form.SUPER) or kind_of(scope) in TYPE_KINDS:
        form = {Form.SYMBOL: Form.INSTANCE, Form.SUPER: Form.SELF}.get(form, form)
        return Value(form, path, scope, type_arguments, is_inferred or result.inferred)
    return result.as_form(Form.INSTANCE)


def _arguments(expression: Expression, at: int) -> tuple[list[Expression], int]:
    """Return the expressions from `at` to their closing bracket, and the position after that bracket."""
    found, start, depth = [], at, 1
    while depth:
        step = expression[at]
        depth += (step == OPEN) - (step == CLOSE)
        at += 1
        if not depth or (depth == 1 and step == NEXT):
            found.append(expression[start : at - 1])
            start = at
    return found, at
