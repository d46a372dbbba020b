"""`m1nd restart`: stop running servers, after a reinstall if asked."""

from typing import Annotated

import typer

from m1nd_cli.hosts.options import Yes
from m1nd_cli.options import Json, exit_if_failed
from m1nd_cli.output import print_json
from m1nd_runtime.errors import InvalidInput


def restart(
    source: Annotated[
        str | None,
        typer.Option("--source", "--build-from", metavar="DIR", help="A checkout of m1nd to install first."),
    ] = None,
    yes: Yes = False,
    kill: Annotated[bool, typer.Option("--kill/--no-kill", help="Stop this install's servers.")] = True,
    install: Annotated[bool, typer.Option("--install/--no-install", hidden=True)] = True,
    build: Annotated[bool, typer.Option("--build/--no-build", hidden=True)] = True,
    binary: Annotated[str | None, typer.Option("--binary", hidden=True)] = None,
    as_json: Json = False,
) -> None:
    """Stop the servers that this install registered, so that hosts start new ones.

    With --source, that checkout is installed and verified first. `m1nd update rollback` undoes it.

    \b
    Examples:
      m1nd restart --yes
      m1nd restart --source ~/src/m1nd --yes
    """
    from m1nd_cli.runtimes import absolute, is_same_file, own_server
    from m1nd_cli.update.restart import restart
    from m1nd_cli.update.view import show_restart

    if binary and not is_same_file(absolute(binary), own_server()):
        raise InvalidInput(f"{binary} belongs to another install.", "Run the m1nd that stands beside it.")
    report = restart(source, write=yes, install=install and build, kill=kill)
    if as_json:
        print_json(report)
    else:
        show_restart(report)
    exit_if_failed(report)
