"""Declaring once the flags that a group of commands shares, and the work around each of them."""

import inspect
from collections.abc import Callable
from typing import Any

Command = Callable[..., None]


def run_by(runner: Command) -> Callable[[Callable[..., object]], Command]:
    """A decorator. The command takes the function's flags and then the runner's.

    The runner's last parameter is `work`. What it passes to that becomes the function's first argument.
    """
    shared = list(inspect.signature(runner).parameters.values())[:-1]

    def declare(function: Callable[..., object]) -> Command:
        own = list(inspect.signature(function).parameters.values())[1:]

        def command(**given: Any) -> None:
            flags = {each.name: given.pop(each.name) for each in own}
            runner(**given, work=lambda first: function(first, **flags))

        parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared)]
        vars(command)["__signature__"] = inspect.Signature(parameters)
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        command.__name__, command.__doc__ = function.__name__, function.__doc__
        return command

    return declare
