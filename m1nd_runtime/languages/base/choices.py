"""The value of a choice: a conditional, `??`, a `switch` or `try` expression, a list's items."""

from collections.abc import Iterable

from m1nd_runtime.languages.base.reader import UNKNOWN_VALUE
from m1nd_runtime.languages.facts import UNKNOWN, Expression, as_is, either

NO_VALUE: Expression = (UNKNOWN,)
"""The value of a branch that throws, jumps or gives null. It equals `UNKNOWN_VALUE` and differs only by
identity, so code that does not ask for it treats it as unknown, which is safe."""

MAX_STEPS = 200


def one_of(branches: Iterable[Expression]) -> Expression:
    """One unknown branch makes the whole unknown, because it may hold an object of any class.

    It stops reading `branches` as soon as that is settled.
    """
    distinct: dict[Expression, None] = {}
    steps = 0
    for value in branches:
        if value is NO_VALUE or value in distinct:
            continue
        distinct[value] = None
        steps += len(value)
        if value[0] == UNKNOWN or (steps > MAX_STEPS and len(distinct) > 1):
            return UNKNOWN_VALUE
    return either(map(as_is, distinct)) if len(distinct) > 1 else next(iter(distinct), NO_VALUE)
