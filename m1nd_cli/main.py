"""The `m1nd` executable: exit codes, and errors as one line on stderr."""

import gc
import os
import sys

from m1nd_cli.streams import prepared
from m1nd_runtime import M1ndError, __version__
from m1nd_runtime.errors import explain_exhaustion, explain_path

_INTERRUPTED = 130


def main() -> None:
    sys.stdout, sys.stderr = prepared(sys.stdout), prepared(sys.stderr)
    # A command is short, and makes many small objects and few cycles.
    gc.set_threshold(100_000)
    code = run(sys.argv[1:])
    # Or else the interpreter would look through all of them again on its way out.
    gc.freeze()
    sys.exit(code)


def run(arguments: list[str]) -> int:
    if arguments in (["version"], ["--version"], ["-V"]):
        print(__version__)
        return 0
    if arguments[:1] == ["hook"] and not {"-h", "--help"} & set(arguments):
        from m1nd_cli.hook.front import run_hook

        return run_hook(arguments[1:])
    from m1nd_cli.verbs import COMPLETION_VARIABLE, overview

    if instruction := os.environ.get(COMPLETION_VARIABLE):
        from m1nd_cli.app import complete

        return complete(instruction)
    if arguments in ([], ["help"], ["--help"], ["-h"]):
        print(overview())
        return 0
    from m1nd_cli.output import print_error

    try:
        code = _dispatch(arguments)
        sys.stdout.flush()
    except M1ndError as error:
        print_error(str(error))
        return _failure_code(arguments)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except (OSError, MemoryError) as error:
        if not (explained := explain_exhaustion(error) or explain_path(error)):
            raise
        print_error(str(explained))
        try:
            sys.stdout.flush()
        except OSError:
            _drop_output()
        return _failure_code(arguments)
    return code


def _failure_code(arguments: list[str]) -> int:
    """For a check, exit 1 means a finding, so one that could not run exits 2."""
    is_check = "--check" in arguments or (arguments[:1] == ["xray"] and "draft" not in arguments)
    return 2 if is_check else 1


def _drop_output() -> None:
    # Python would flush stdout once more on its way out, and complain.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _dispatch(arguments: list[str]) -> int:
    from m1nd_cli.calling import plain_call, run_call

    if call := plain_call(arguments):
        return run_call(call)
    import typer

    from m1nd_cli.app import dispatch
    from m1nd_cli.output import print_error

    try:
        return dispatch(arguments)
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        command = context.command_path if context else "m1nd"
        print_error(f"{error.format_message().rstrip('.')}. See `{command} --help`.")
        return _failure_code(arguments)
    except typer.Abort:
        return _INTERRUPTED
