"""`m1nd reports`: note where m1nd was wrong or useful, and sum it up."""

import os
from enum import StrEnum
from typing import Annotated

import typer

from m1nd_cli.options import AgentId, Json, Repo, read_stdin
from m1nd_cli.output import print_json, say
from m1nd_runtime.wire import clip

app = typer.Typer(
    help="""Add to and summarise ~/.m1nd/field-reports.jsonl, which is never sent anywhere.

    \b
    Examples:
      m1nd reports add "impact missed a caller" --class bug --tool impact
      m1nd reports --class bug
    """
)
DEFAULT_SUBCOMMAND = "summary"


class ReportKind(StrEnum):
    bug = "bug"
    honesty = "honesty"
    friction = "friction"
    win = "win"
    memory_misdelivery = "memory_misdelivery"


Tool = Annotated[str | None, typer.Option("--tool", metavar="NAME", help="The tool or command concerned.")]


@app.command()
def add(
    what: Annotated[str, typer.Argument(help="What happened; - reads standard input.")],
    kind: Annotated[
        ReportKind, typer.Option("--class", help="honesty is a claim that was not true.")
    ] = ReportKind.friction,
    tool: Tool = None,
    expected: Annotated[str | None, typer.Option(metavar="TEXT", help="What should have happened.")] = None,
    snippet: Annotated[
        str | None, typer.Option(metavar="TEXT", help="A piece of the call or the reply.")
    ] = None,
    repo: Repo = ".",
    agent_id: AgentId = None,
    as_json: Json = False,
) -> None:
    """Add one report."""
    from m1nd_cli import reports

    text = read_stdin() if what == "-" else what
    folder = os.path.abspath(repo)
    report = reports.add(
        kind, text, agent=agent_id, repo=folder, tool=tool, expected=expected, snippet=snippet
    )
    if as_json:
        print_json({"ok": True, "file": reports.log_file(), "report": report})
    else:
        say(f"Added to {reports.log_file()}")


@app.command()
def summary(
    kind: Annotated[ReportKind | None, typer.Option("--class", help="Only reports of this class.")] = None,
    tool: Tool = None,
    limit: Annotated[int, typer.Option(min=0, help="How many of the latest to show.")] = 10,
    as_json: Json = False,
) -> None:
    """Count the reports by class and tool, and show the latest."""
    from m1nd_cli import reports

    found = reports.summarise(kind, tool, limit)
    if as_json:
        print_json(found)
        return
    say((f"{found.total} {'report' if found.total == 1 else 'reports'}", "bold"), f" in {found.file}")
    for label, counts in (("class", found.by_class), ("tool", found.by_tool)):
        if counts:
            say((f"By {label}: ", "dim"), ", ".join(f"{name} {count}" for name, count in counts.items()))
    for each in found.latest:
        about = " ".join(filter(None, [each.get("ts", "")[:10], each.get("class"), each.get("tool")]))
        say((f"{about}: ", "dim"), clip(" ".join(each.get("what", "").split()), 200))
    if found.unreadable_lines:
        say(
            (
                f"Skipped, as not JSON objects: line {', '.join(map(str, found.unreadable_lines[:20]))}",
                "yellow",
            )
        )
