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
from m1nd_runtime.index.inference.stack import DEEP, MAX_DEPTH, with_room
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
_NOT_YET: Any = object()
UP_TO_THE_ASKER: Any = object()
"""What the commons answer where files may differ."""


class Evaluator:
    """Serves one file. Its memo is not shared, so where a cycle gets cut never depends on other files."""

    def __init__(
        self,
        lookups: Lookups,
        modules: Modules,
        path: str,
        language: Language,
        commons: "Evaluator | None" = None,
    ) -> None:
        """`commons` works out what lies in other files."""
        self._commons = commons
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
        """The steps from `at` on, given what those before stand for."""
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
                    values = self.arguments.passed_to(values, site, passed, is_last=at == end)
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
        """A value of the type that `expression` names."""
        values = self.evaluate(expression, path, scope)
        return values if expression[-1] == AS_IS else self.types.instances(values)

    def member_of(self, values: Values, name: str) -> Values:
        if name.startswith(THROUGH):
            return all_of([self._through(value, name.removeprefix(THROUGH)) for value in values])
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
        """What calling each value runs, where that is not the value itself."""
        return all_of([self._callee(value) for value in values])

    def held(self, value: Value) -> Values:
        """What a variable holds, or a function or property returns."""
        found = substitute(self.bound(value.path, value.scope, RESULT) or (), value.given)
        return inferred(found) if value.inferred or value.form == Form.PROPERTY else found

    # Bindings

    def bindings(self, path: str, scope: str, name: str) -> list[Binding] | None:
        if path == self.path:
            return self._own.get((scope, name))
        return self.lookups.bindings(path, scope, name)

    def bound(self, path: str, scope: str, name: str) -> Values | None:
        """None if the scope does not bind the name."""
        bindings = self.bindings(path, scope, name)
        return None if bindings is None else self.meant_by(bindings, path, scope, name)

    def meant_by(self, bindings: list[Binding], path: str, scope: str, name: str) -> Values:
        """`bindings` are all that the scope has for the name."""
        if len(bindings) == 1:
            how, expression, own = bindings[0]
            if how in _FORMS:
                return (new_value((_FORMS[how], path, own, (), False)),)
            if expression == _NOTHING_KNOWN:
                return ()
        return self.about(path, (path, scope, name), (), Evaluator._combine_bound, path, scope, name)

    def _combine_bound(self, path: str, scope: str, name: str) -> Values:
        return self.combine(self.bindings(path, scope, name) or [], path)

    def combine(self, bindings: list[Binding], path: str) -> Values:
        """A declaration outranks what is assigned later. Rivals are a tie."""
        if len(bindings) == 1:
            return self.meaning(bindings[0], path)
        firm = [each for each in bindings if each.how != BindingForm.ASSIGNED]
        # An import promises nothing once its name is assigned to.
        counted = firm if any(each.how != BindingForm.ALIAS for each in firm) else bindings
        meanings = [self.meaning(each, path) for each in counted]
        if len(counted) > len(firm):
            return all_of(meanings) if firm else self._union(meanings)
        found = [value for values in meanings for value in values]
        # The overloads of one function are one candidate, however many they are.
        return distinct(found) or (tuple(found) if are_overloads(found) else ())

    def meaning(self, binding: Binding, path: str) -> Values:
        how, expression, scope = binding
        if how in _FORMS:
            return (new_value((_FORMS[how], path, scope, (), False)),)
        if how == BindingForm.DECLARED:
            values = self.typed(expression, path, scope)
            # A variable that is declared to hold a class may hold any of its subclasses.
            return inferred(values) if values and values[0].form == Form.SYMBOL else values
        values = self.evaluate(expression, path, scope)
        return inferred(self._settled(values)) if values and how != BindingForm.ALIAS else values

    def once(self, key: Hashable, in_a_cycle: Any, compute: Callable[..., T], *arguments: Any) -> T:
        known: T = self._memo.get(key, _NOT_YET)
        if known is not _NOT_YET:
            return known
        if self._depth > MAX_DEPTH:
            return in_a_cycle  # type: ignore[no-any-return]
        if self._depth == DEEP:
            compute = with_room(compute)
        self._memo[key] = in_a_cycle
        self._depth += 1
        result = self._memo[key] = compute(*arguments)
        self._depth -= 1
        return result

    def about(
        self, path: str, key: Hashable, in_a_cycle: Any, compute: Callable[..., T], *arguments: Any
    ) -> T:
        """Like `once`, for what lies in `path`. `compute` is first handed whoever is to work it out."""
        if (commons := self._commons) and path != self.path:
            found: T = commons.once(key, in_a_cycle, compute, commons, *arguments)
            if found is not UP_TO_THE_ASKER:
                return found
        return self.once(key, in_a_cycle, compute, self, *arguments)

    def choose(self, name: str, paths: list[str]) -> list[str]:
        """Of the files that publish a name, those that this file can mean."""
        return self.modules.choose(name, paths, self.path)

    def forget(self) -> None:
        """The evaluator and its parts refer to each other, so the memo would wait for the collector."""
        self._memo.clear()
        self._own = {}

    def language_of(self, path: str) -> Language:
        return self.language if path == self.path else self.modules.language_of(path) or self.language

    def _settled(self, values: Values) -> Values:
        """What is left to keep in a variable: a property's result, and nothing of a library's attribute."""
        for value in values:
            if value.form == Form.FOREIGN_MEMBER:
                return ()
            if value.form == Form.PROPERTY:
                return all_of([self.held(each) if each.form == Form.PROPERTY else (each,) for each in values])
        return values

    def _through(self, value: Value, name: str) -> Values:
        if value.form == Form.SYMBOL and kind_of(value.scope) == _VARIABLE:
            held = self.held(value)
            return self.once((value, THROUGH, name), (), self.member_of, held, THROUGH + name)
        if value.form >= Form.EXTERNAL:
            # A library's type that has no stand-in may wrap one of the project's.
            return ()
        found = self.members.find(value, name)
        return (value,) if found is None or found == FOREIGN_MEMBER else found

    def _special_root(self, expression: Expression, path: str, scope: str) -> tuple[Values, int]:
        """The root's values, and where the steps begin."""
        root = expression[0]
        if root == MODULE:
            return self.once((MODULE, expression[1], path), (), self._module, expression[1], path), 2
        if root == NAMESPACE:
            return (self.members.namespaces.named(expression[1], self.language_of(path)),), 2
        if root == HERE:
            own = expression[1]
            form = Form.SYMBOL if ":" in own.rpartition("/")[2] else Form.INSTANCE if own else Form.MODULE
            return (Value(form, path, own),), 2
        if root in (EITHER, FIRST_KNOWN) and len(expression) > 1:
            options, at = _arguments(expression, 2)
            found = (self._settled(self.typed(option, path, scope)) for option in options)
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
        results = [self.about(each.path, (each, CALL), (), Evaluator._call, each) for each in values]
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
            held = self.held(value)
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
        return self.held(function) if self.language.is_static else inferred(self.held(function))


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
    form, path, scope, given, is_inferred = receiver
    if form in (Form.INSTANCE, Form.SELF, Form.TYPE_PARAMETER, Form.SUPER) or kind_of(scope) in TYPE_KINDS:
        form = {Form.SYMBOL: Form.INSTANCE, Form.SUPER: Form.SELF}.get(form, form)
        return Value(form, path, scope, given, is_inferred or result.inferred)
    return result.as_form(Form.INSTANCE)


def _arguments(expression: Expression, at: int) -> tuple[list[Expression], int]:
    """The expressions from `at` to the bracket that closes them, and the place after that."""
    found, start, depth = [], at, 1
    while depth:
        step = expression[at]
        depth += (step == OPEN) - (step == CLOSE)
        at += 1
        if not depth or (depth == 1 and step == NEXT):
            found.append(expression[start : at - 1])
            start = at
    return found, at
