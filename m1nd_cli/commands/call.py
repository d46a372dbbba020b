"""`m1nd call`: run any tool."""

from typing import Annotated

import typer

from m1nd_cli.calling import CallRequest, run_call
from m1nd_cli.options import Json, Repo, RuntimeDir, read_stdin
from m1nd_cli.output import print_json


def call(
    tool: Annotated[
        str | None, typer.Argument(help="The tool's name. Without one, the tools are listed.")
    ] = None,
    arguments: Annotated[
        str, typer.Argument(help="A JSON object, or - to read one from standard input.")
    ] = "{}",
    repo: Repo = ".",
    runtime_dir: RuntimeDir = None,
    as_json: Json = False,
) -> None:
    """Run a tool and print its result. Exits 1 if the tool did not do what was asked.

    Example: m1nd call seek '{"query": "where are totals rounded"}'
    """
    if tool is None:
        _list_tools(as_json)
    else:
        given = read_stdin() if arguments == "-" else arguments
        raise typer.Exit(run_call(CallRequest(tool, given, repo, runtime_dir)))


def _list_tools(as_json: bool) -> None:
    from m1nd_cli.output import console, styled, wants_json
    from m1nd_runtime.tools import all_tools

    if wants_json(as_json):
        print_json(
            {
                "tools": [
                    {"name": each.name, "description": each.description, "inputSchema": each.input_schema()}
                    for each in all_tools()
                ]
            }
        )
        return
    screen = console()
    for each in all_tools():
        screen.print(
            styled((each.name, "bold"), (f"({', '.join(each.parameters)})", "dim"), f"\n{each.description}\n")
        )
