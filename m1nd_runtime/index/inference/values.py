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
    """It is the library's own, but may hold one of the project's objects."""
    OTHER: Final = 11
    """Stands last among candidates that are not all there are."""


class Value(NamedTuple):
    form: int
    path: str = ""
    scope: str = ""
    given: "Given" = ()
    inferred: bool = False
    """It rests on an assignment or a return value, not on a declaration alone."""

    def as_form(self, form: int) -> "Value":
        return new_value((form, self[1], self[2], self[3], self[4]))


new_value: Callable[[tuple[int, str, str, "Given", bool]], Value] = partial(tuple.__new__, Value)
"""Several times quicker than `Value`, whose constructor is Python code."""

Values = tuple[Value, ...]
"""The candidates. None at all means unknown."""

Given = tuple[tuple[tuple[str, str], Values], ...]
"""What type parameters stand for, each by its path and scope."""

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
        if key not in first or (value.given and not first[key].given):
            first[key] = value
    return tuple(first.values()) if len(first) <= _MAX_CANDIDATES else ()


def inferred(values: Values) -> Values:
    return tuple([new_value((form, path, scope, given, True)) for form, path, scope, given, _ in values])


def substitute(values: Values, given: Given, depth: int = 0) -> Values:
    """Put what is given in the place of type parameters. Unnamed types and functions keep it for later."""
    if not given or depth > _MAX_TYPE_DEPTH:
        return values if depth <= _MAX_TYPE_DEPTH else ()
    return all_of([_substitute(value, given, depth) for value in values])


def _substitute(value: Value, given: Given, depth: int) -> Values:
    form, path, scope, own, is_inferred = value
    if form == Form.TYPE_PARAMETER:
        found = next((values for key, values in given if key == (path, scope)), (value,))
        return inferred(found) if is_inferred else found
    if form > Form.SUPER:
        return (value,)
    filled = {key: substitute(values, given, depth + 1) for key, values in own}
    # A parameter is seen by all that lies within the definition that declares it.
    seen = {key: values for key, values in given if key[0] == path and _encloses(key[1], scope)}
    return (Value(form, path, scope, tuple((seen | filled).items()), is_inferred),)


def _encloses(parameter_scope: str, scope: str) -> bool:
    return f"{scope}/".startswith(parameter_scope[: parameter_scope.rfind("/^") + 1])
