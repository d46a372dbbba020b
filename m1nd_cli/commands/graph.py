"""`m1nd graph`: the code graph itself."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from m1nd_cli.options import Repo, RuntimeDir
from m1nd_cli.output import escape_controls
from m1nd_cli.running import run_on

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

    lines = run_on(repo, runtime_dir, lambda call: export_all(call.snapshot, form.value))
    sys.stdout.writelines(f"{escape_controls(line)}\n" for line in lines)
