"""Calling a subcommand straight from its declaration, when its command line is plainly right.

Typer checks values with pydantic, whose import takes a third of the time of a question. Help, mistakes and
every other kind of line are left to typer.
"""

import inspect
from collections.abc import Callable
from enum import Enum
from types import SimpleNamespace
from typing import Any, get_args

import typer
from typer.models import OptionInfo


def direct_call(app: typer.Typer, line: list[str]) -> tuple[Callable[..., object], dict[str, Any]] | None:
    """The function and its arguments. Of a context, the function gets only the `info_name`."""
    functions = {
        each.name or each.callback.__name__.replace("_", "-"): each.callback
        for each in app.registered_commands
        if each.callback
    }
    if not line or (function := functions.get(line[0])) is None:
        return None
    given: dict[str, Any] = {}
    flags: dict[object, tuple[str, Any, OptionInfo]] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.annotation is typer.Context:
            given[name] = SimpleNamespace(info_name=line[0])
            continue
        kind, option = (*get_args(parameter.annotation), None, None)[:2]
        if not isinstance(option, OptionInfo) or option.envvar or option.callback:
            return None
        given[name] = parameter.default
        # Inside `Annotated`, the first flag takes the place of the default.
        flags |= dict.fromkeys([option.default, *(option.param_decls or ())], (name, kind, option))
    words = iter(line[1:])
    try:
        for word in words:
            name, kind, option = flags[word]
            given[name] = True if kind is bool else _value(next(words), kind, option)
    except (KeyError, StopIteration, ValueError):
        return None
    return None if inspect.Parameter.empty in given.values() else (function, given)


def _value(word: str, kind: Any, option: OptionInfo) -> object:
    if kind in (str, str | None):
        # Bytes that were not UTF-8 raise here.
        return word.encode().decode()
    if isinstance(kind, type) and issubclass(kind, Enum):
        return kind(word)
    if kind is int and word.isascii() and word.isdigit():
        number = int(word)
        if (option.min is None or number >= option.min) and (option.max is None or number <= option.max):
            return number
    raise ValueError(word)
