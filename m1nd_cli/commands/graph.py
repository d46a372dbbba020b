"""`m1nd graph`: the code graph itself."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from m1nd_cli.options import Repo, RuntimeDir, bound_runtime
from m1nd_cli.output import harmless, print_error

app = typer.Typer(help="The code graph itself.")


class Format(StrEnum):
    jsonl = "jsonl"
    graphml = "graphml"
    dot = "dot"


@app.command()
def export(
    repo: Repo = ".",
    form: Annotated[Format, typer.Option("--format", help="The file format.")] = Format.jsonl,
    runtime_dir: RuntimeDir = None,
) -> None:
    """Print every node and edge, sorted. The same files always give the same bytes."""
    from m1nd_runtime.documents.graph_export import export_all

    with bound_runtime(repo, runtime_dir) as runtime:
        lines = runtime.read(lambda snapshot: export_all(snapshot, form.value))
    for notice in runtime.take_notices():
        print_error(notice)
    sys.stdout.writelines(f"{harmless(line)}\n" for line in lines)
