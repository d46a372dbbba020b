"""`m1nd smoke`: start the server and ask it about a project."""

from typing import Annotated

import typer

from m1nd_cli.hosts.options import Binary
from m1nd_cli.options import Json, Repo
from m1nd_cli.output import print_json, say
from m1nd_cli.update.choices import Transport


def smoke(
    repo: Repo = ".",
    transport: Annotated[
        Transport, typer.Option("--transport", help="How to reach the server.")
    ] = Transport.stdio,
    binary: Binary = None,
    as_json: Json = False,
) -> None:
    """Index the project into throwaway state through a real server, and call north. Exits 1 if that fails."""
    from m1nd_cli.runtimes import Runtimes
    from m1nd_cli.update import verify
    from m1nd_runtime.workspace.binding import Workspace

    root = Workspace.at(repo).root
    result = verify.smoke(Runtimes.find(binary).selected, root, transport)
    if as_json:
        print_json(result)
    elif result.ok:
        say(("ok ", "green"), f"m1nd {result.version} answers north over {transport}, in {root}")
    else:
        say(("fail ", "bold red"), result.stderr)
    raise typer.Exit(0 if result.ok else 1)
