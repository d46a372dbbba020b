"""What an expression can stand for, and how alternatives combine."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Final, NamedTuple

_MAX_CANDIDATES = 6
_MAX_TYPE_DEPTH = 4


class Form:
    """Plain integers, because an enum's members hash slowly and values are hashed by the million."""

    SYMBOL: Final = 0
    PROPERTY: Final = 1
    """A symbol that stands for its result, as a variable does."""
    INSTANCE: Final = 2
    SELF: Final = 3
    """An instance that is the receiver of the method at hand."""
    SUPER: Final = 4
    TYPE_PARAMETER: Final = 5
    MODULE: Final = 6
    NAMESPACE: Final = 7
    """`scope` is `family:dotted.name`."""
    EXTERNAL: Final = 8
    """A library's module, type or function. `path` is the last part of its name."""
    FOREIGN: Final = 9
    """A value of a library's type, which `path` names."""
    FOREIGN_MEMBER: Final = 10
    """A member of a library's type. It may still hold one of the project's objects."""
    OTHER: Final = 11
    """This ends a list of candidates that is not complete."""


class Value(NamedTuple):
    form: int
    path: str = ""
    scope: str = ""
    type_arguments: "TypeArguments" = ()
    inferred: bool = False
    """The value is known from an assignment or a return value, not from a declaration alone."""

    def as_form(self, form: int) -> "Value":
        return new_value((form, self[1], self[2], self[3], self[4]))


new_value: Callable[[tuple[int, str, str, "TypeArguments", bool]], Value] = partial(tuple.__new__, Value)
"""This is several times quicker than `Value`, whose constructor is Python code."""

Values = tuple[Value, ...]
"""The candidates for an expression's value. An empty tuple means that it is unknown."""

TypeArguments = tuple[tuple[tuple[str, str], Values], ...]
"""The values of type parameters, each keyed by the parameter's path and scope."""

FOREIGN: Values = (Value(Form.FOREIGN),)
FOREIGN_MEMBER: Values = (Value(Form.FOREIGN_MEMBER),)


def all_of(alternatives: Iterable[Values]) -> Values:
    """The union, unless one alternative is unknown: then the known ones would be a guess."""
    found: list[Value] = []
    for values in alternatives:
        if not values:
            return ()
        found.extend(values)
    return distinct(found)


def some_of(alternatives: Iterable[Values]) -> Values:
    """The union, marked as partial if an alternative is unknown. Each known one is still evident."""
    found: list[Value] = []
    is_partial = False
    for values in alternatives:
        known = [value for value in values if value.form != Form.OTHER]
        is_partial = is_partial or len(known) < len(values) or not values
        found += known
    union = distinct(found)
    if not is_partial:
        return union
    return (*inferred(union), Value(Form.OTHER)) if any(each.form < Form.EXTERNAL for each in union) else ()


def distinct(values: list[Value]) -> Values:
    if len(values) < 2:
        return tuple(values)
    first: dict[tuple[int, str, str], Value] = {}
    for value in values:
        key = (Form.INSTANCE if value.form == Form.SELF else value.form, value.path, value.scope)
        if key not in first or (value.type_arguments and not first[key].type_arguments):
            first[key] = value
    return tuple(first.values()) if len(first) <= _MAX_CANDIDATES else ()


def inferred(values: Values) -> Values:
    return tuple(
        [
            new_value((form, path, scope, type_arguments, True))
            for form, path, scope, type_arguments, _ in values
        ]
    )


def substitute(values: Values, type_arguments: TypeArguments, depth: int = 0) -> Values:
    """Replace type parameters with their arguments.

    Unnamed types and functions keep the arguments for later.
    """
    if not type_arguments or depth > _MAX_TYPE_DEPTH:
        return values if depth <= _MAX_TYPE_DEPTH else ()
    return all_of([_substitute(value, type_arguments, depth) for value in values])


def _substitute(value: Value, type_arguments: TypeArguments, depth: int) -> Values:
    form, path, scope, own, is_inferred = value
    if form == Form.TYPE_PARAMETER:
        found = next((values for key, values in type_arguments if key == (path, scope)), (value,))
        return inferred(found) if is_inferred else found
    if form > Form.SUPER:
        return (value,)
    filled = {key: substitute(values, type_arguments, depth + 1) for key, values in own}
    # A parameter is seen by all that lies within the definition that declares it.
    seen = {key: values for key, values in type_arguments if key[0] == path and _encloses(key[1], scope)}
    return (Value(form, path, scope, tuple((seen | filled).items()), is_inferred),)


def _encloses(parameter_scope: str, scope: str) -> bool:
    return f"{scope}/".startswith(parameter_scope[: parameter_scope.rfind("/^") + 1])
