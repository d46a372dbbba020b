"""The command tree. A verb is a file in `commands/`, and only the verb that runs is imported."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import typer

from m1nd_cli import commands
from m1nd_cli.direct import direct_call
from m1nd_cli.verbs import ALIASES, COMPLETION_VARIABLE, overview, verbs
from m1nd_runtime.errors import InvalidInput, close_names, did_you_mean

_HELP_FLAGS = ("-h", "--help")


def command_tree(names: list[str]) -> Any:
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": list(_HELP_FLAGS)},
    )
    for name in names:
        module = _module(name)
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command(name)(getattr(module, name.replace("-", "_")))
    return typer.main.get_group(app)


def dispatch(arguments: list[str]) -> int:
    arguments = [*arguments[1:], "--help"] if arguments[:1] == ["help"] else arguments
    position = _verb_position(arguments)
    if position is None:
        if stray := [each for each in arguments if each not in (*_HELP_FLAGS, "--json")]:
            raise InvalidInput(f"{stray[0]} needs a command.", "See `m1nd --help`.")
        print(overview())
        return 0
    verb = ALIASES.get(arguments[position], arguments[position])
    if verb not in verbs():
        near = [f"`m1nd {name}`" for name in close_names(verb, verbs(), cutoff=0.6)]
        raise InvalidInput(f"There is no command {verb[:80]!r}.", did_you_mean(near, "See `m1nd --help`."))
    rest = [*arguments[:position], *arguments[position + 1 :]]
    if verb == "agent" and (call := direct_call(_module(verb).app, rest)):
        return _run_directly(*call)
    root = command_tree([verb])
    code = root.main(
        _commands_first(root.commands[verb], verb, rest),
        prog_name="m1nd",
        standalone_mode=False,
        windows_expand_args=False,
    )
    return code if isinstance(code, int) else 0


def _run_directly(function: Callable[..., object], given: dict[str, Any]) -> int:
    try:
        function(**given)
    except typer.Exit as stop:
        return stop.exit_code
    return 0


def complete(instruction: str) -> int:
    from typer import completion

    completion.completion_init()  # type: ignore[attr-defined]
    return completion.shell_complete(command_tree(verbs()), {}, "m1nd", COMPLETION_VARIABLE, instruction)


def _module(verb: str) -> Any:
    return import_module(f"{commands.__name__}.{verb.replace('-', '_')}")


def _verb_position(arguments: list[str]) -> int | None:
    """Flags may stand before the verb. Only then must every command be asked which flags take a value."""
    words = [place for place, argument in enumerate(arguments) if not argument.startswith("-")]
    if not words or words[0] == 0:
        return words[0] if words else None
    takes_value = _value_flags(command_tree(verbs()))
    return next((place for place in words if arguments[place - 1] not in takes_value), None)


def _commands_first(command: Any, verb: str, arguments: list[str]) -> list[str]:
    """Flags may stand anywhere, also before the subcommand that they belong to."""
    takes_value = _value_flags(command)
    path, rest = [verb], []
    remaining = iter(arguments)
    for argument in remaining:
        if argument in takes_value:
            rest += [argument, *[value for value in [next(remaining, None)] if value is not None]]
        elif argument == "help" and hasattr(command, "commands"):
            rest.append("--help")
        elif argument.startswith("-") or not hasattr(command, "commands"):
            rest.append(argument)
        else:
            path.append(argument)
            command = command.commands.get(argument)
    if hasattr(command, "commands") and not set(rest) & set(_HELP_FLAGS):
        default = getattr(_module(verb), "DEFAULT_SUBCOMMAND", None)
        return [*path, default, *rest] if default and path == [verb] else [*path, *(rest or ["--help"])]
    return [*path, *rest]


def _value_flags(command: Any) -> set[str]:
    own = {flag for each in command.params if not getattr(each, "is_flag", True) for flag in each.opts}
    return own.union(*map(_value_flags, getattr(command, "commands", {}).values()))
