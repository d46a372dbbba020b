"""Turns one file's uses into edges, and keeps what cannot be resolved as possible uses."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from enum import StrEnum

from m1nd_runtime.index.inference.evaluator import Evaluator
from m1nd_runtime.index.inference.shared_evaluator import SharedEvaluator
from m1nd_runtime.index.inference.structural import satisfied
from m1nd_runtime.index.inference.values import Form, Value, Values
from m1nd_runtime.index.lookups import Key, Lookups
from m1nd_runtime.index.modules import Modules
from m1nd_runtime.languages.facts import (
    EXTENSION,
    MODULE,
    NAMESPACE,
    OPEN,
    SATISFIED,
    Expression,
    Relation,
    SymbolKind,
    kind_of,
    parent_of,
    spelling,
    symbol_of,
    without_arguments,
)
from m1nd_runtime.languages.language import Language
from m1nd_runtime.languages.library import is_library


class Resolution(StrEnum):
    EXACT = "exact"
    INFERRED = "inferred"
    AMBIGUOUS = "ambiguous"


Link = tuple[str, str, str, str, int, str]
"""An edge whose ends are still scopes: user, target's path, target's scope, relation, line, resolution.
A plain tuple, because these cross a pipe by the hundred thousand."""


@dataclass
class ResolvedFile:
    links: list[Link] = field(default_factory=list)
    possible_uses: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    looked_up: set[Key] = field(default_factory=set)


PlainUse = tuple[str, Expression, str, str, int]
"""A `Use`, or just its fields."""
_Target = tuple[str, str, str, str]
"""A target's path, scope, relation and resolution."""
_Outcome = tuple[list[_Target], str | None]
"""The targets of a use, and the name to record as a possible use if there may be other targets."""

_ONLY_TYPES = frozenset({SymbolKind.INTERFACE.value, SymbolKind.TYPE.value})
_INTERFACE, _FUNCTION = SymbolKind.INTERFACE.value, SymbolKind.FUNCTION.value
_CALLS, _IMPORTS = Relation.CALLS.value, Relation.IMPORTS.value
_INHERITS, _IMPLEMENTS = Relation.INHERITS.value, Relation.IMPLEMENTS.value
_REFERENCES, _OVERRIDES = Relation.REFERENCES.value, Relation.OVERRIDES.value
_EXACT, _INFERRED, _AMBIGUOUS = (each.value for each in Resolution)


class Resolver:
    def __init__(self, lookups: Lookups) -> None:
        self._lookups = lookups
        self._modules = Modules(lookups)
        self._shared_evaluators: dict[Language, SharedEvaluator] = {}

    def resolve(self, path: str, uses: Iterable[PlainUse]) -> ResolvedFile:
        resolved = ResolvedFile()
        if language := self._modules.language_of(path):
            self._follow(path, language, uses, resolved)
        resolved.looked_up = self._lookups.take_keys()
        return resolved

    def _follow(
        self, path: str, language: Language, uses: Iterable[PlainUse], resolved: ResolvedFile
    ) -> None:
        evaluator = self._evaluator(path, language)
        # Uses that are spelled alike, and whose roots mean the same, are evaluated once.
        roots: dict[tuple[str, str], Values] = {}
        outcomes: dict[tuple[str, Expression, Hashable], _Outcome] = {}
        links, possible = resolved.links, resolved.possible_uses
        has_receivers = language.has_receivers
        for relation, expression, scope, user, line in uses:
            root = expression[0]
            try:
                if has_receivers or root[:1] == "<" or relation == _OVERRIDES or OPEN in expression:
                    start = None
                elif (start := roots.get((root, scope))) is None:
                    start = roots[root, scope] = evaluator.names.find(root, path, scope)
                key = (relation, expression, scope if start is None else start)
                if (outcome := outcomes.get(key)) is None:
                    outcome = outcomes[key] = _outcome(evaluator, relation, expression, scope, start)
            # Mangled source can give any expression. That must not cost the user the whole index.
            except (IndexError, ValueError, RecursionError):
                evaluator = self._evaluator(path, language)
                outcome = ([], spelling(expression[-1]))
            targets, name = outcome
            for target_path, target_scope, how, resolution in targets:
                if how == _INHERITS and kind_of(target_scope) == _INTERFACE != kind_of(user):
                    how = _IMPLEMENTS
                links.append((user, target_path, target_scope, how, line, resolution))
            if name:
                possible[name].add(line)
        evaluator.release()

    def _evaluator(self, path: str, language: Language) -> Evaluator:
        if SharedEvaluator.suits(language) and language not in self._shared_evaluators:
            self._shared_evaluators[language] = SharedEvaluator(self._lookups, self._modules, language)
        return Evaluator(self._lookups, self._modules, path, language, self._shared_evaluators.get(language))


def _outcome(
    evaluator: Evaluator, relation: str, expression: Expression, scope: str, start: Values | None
) -> _Outcome:
    """`start` is what the root means, if that is known already."""
    path = evaluator.path
    if expression[0] == SATISFIED or relation == _OVERRIDES:
        found = _implemented(evaluator, expression, scope)
        return [target for values in found for target in _targets(values, relation, path)], None
    passed: list[Values] = []
    if start is None:
        values = evaluator.evaluate(expression, path, scope, passed)
    else:
        values = (
            evaluator.follow(start, expression, 1, path, scope, passed) if start and expression[1:] else start
        )
    if not (values or passed):
        return [], _used_name(expression)
    if relation == _CALLS and values and values[0].form != Form.SYMBOL:
        values = evaluator.callees(values)
    targets = _targets(values, relation, path) if values else []
    if (
        relation == _CALLS
        and targets
        and not evaluator.language.family
        and _is_indirect(expression, values[0])
    ):
        targets = _targets(values, _REFERENCES, path)
    is_open = not (targets or _has_no_node(values, relation)) or values[-1].form == Form.OTHER
    name = _used_name(expression) if is_open else None
    # `Shop.open()` uses `Shop` too, but not when it is spelled `cls.open()` or through a local name.
    for each in passed:
        first = each[0]
        if first.form <= Form.PROPERTY and (
            not (first.inferred or expression[0] in evaluator.language.own_type_words)
            or symbol_of(first.scope).name in expression
        ):
            targets += _targets(each, _REFERENCES, path)
    if evaluator.language.naming_calls:
        targets = [
            (*each[:2], _CALLS, each[3]) if _names_a_function(*each[1:3]) else each for each in targets
        ]
    return targets, name


def _implemented(evaluator: Evaluator, expression: Expression, scope: str) -> list[Values]:
    """Return the interfaces that a type satisfies implicitly, or what a method overrides in each base."""
    if expression[0] == SATISFIED:
        return [(each,) for each in satisfied(evaluator, scope, expression[1:])]
    overridden = evaluator.members.overridden(evaluator.path, parent_of(scope), expression[-1])
    return [tuple(each for each in values if kind_of(each.scope) == kind_of(scope)) for values in overridden]


def _is_indirect(expression: Expression, callee: Value) -> bool:
    """Whether the call names a variable or attribute, such as `self.response_class()`, and not what runs.

    That makes a reference to what it holds. Another name for a module's function is still that function.
    """
    if not callee.inferred:
        return False
    symbol = symbol_of(callee.scope)
    if len(expression) == 1:
        return symbol.kind != _FUNCTION or "." in symbol.qualified
    return _used_name(expression) not in (None, symbol.name)


def _names_a_function(scope: str, relation: str) -> bool:
    return relation == _REFERENCES and kind_of(scope) == _FUNCTION


def _targets(values: Values, relation: str, path: str) -> list[_Target]:
    if len(values) == 1:
        only = values[0]
        resolution = _INFERRED if only.inferred else _EXACT
        return [(only.path, only.scope, relation, resolution)] if _is_node(only, relation, path) else []
    nodes = [value for value in values if _is_node(value, relation, path)]
    if len(nodes) > 1:
        if relation == _CALLS:
            # TypeScript lets a type and a value share a name.
            nodes = [value for value in nodes if kind_of(value.scope) not in _ONLY_TYPES] or nodes
        nodes = list({(value.path, symbol_of(value.scope)): value for value in nodes}.values())
    if len(nodes) > 1:
        return [(each.path, each.scope, relation, _AMBIGUOUS) for each in nodes]
    is_certain = not any(map(_is_external, values))
    return [
        (each.path, each.scope, relation, _EXACT if is_certain and not each.inferred else _INFERRED)
        for each in nodes
    ]


def _is_node(value: Value, relation: str, path: str) -> bool:
    if value.form <= Form.PROPERTY:
        return not is_library(value.path) and kind_of(value.scope) != EXTENSION
    return relation == _IMPORTS and value.form == Form.MODULE and value.path != path and value.path[-1] != "/"


def _is_external(value: Value) -> bool:
    return value.form >= Form.EXTERNAL or is_library(value.path)


def _has_no_node(values: Values, relation: str) -> bool:
    """Return whether the use means something that has no node: a library's name, a package or plain data."""
    return bool(values) and (
        relation == _REFERENCES or all(_is_external(each) or each.form >= Form.MODULE for each in values)
    )


def _used_name(expression: Expression) -> str | None:
    if expression[-1].isidentifier() and expression[0] not in (MODULE, NAMESPACE):
        return expression[-1]
    expression = without_arguments(expression)
    name = spelling(expression[-1])
    is_specifier = expression[0] in (MODULE, NAMESPACE) and len(expression) == 2
    return None if is_specifier or name.startswith(("<", "(")) else name
