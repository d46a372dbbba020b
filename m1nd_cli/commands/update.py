"""`m1nd update`: check for a newer m1nd, install it, or go back."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from m1nd_cli.hosts.options import Binary, Yes
from m1nd_cli.options import Json, exit_if_failed
from m1nd_cli.output import print_json
from m1nd_cli.running import run_on
from m1nd_cli.update.choices import Channel, Transport

if TYPE_CHECKING:
    from m1nd_cli.update.records import UpdateReport

app = typer.Typer(
    help="""Check for a newer m1nd, install it, or go back.

    An update comes only from the folder or git URL that this install came from, or from an index that you
    name.

    \b
    Examples:
      m1nd update
      m1nd update apply --channel beta --yes
      m1nd update rollback
    """
)
DEFAULT_SUBCOMMAND = "check"

ChannelOption = Annotated[Channel, typer.Option("--channel", help="beta also takes pre-releases.")]
IndexUrl = Annotated[
    str | None,
    typer.Option("--index-url", metavar="URL", help="A package index that you trust, or M1ND_UPDATE_INDEX."),
]


def _printer(as_json: bool) -> Callable[["UpdateReport"], None]:
    """Return a function that prints a report and exits. Its imports are done before any file is replaced."""
    from m1nd_cli.update.view import show_update

    def print_and_exit(report: "UpdateReport") -> None:
        (print_json if as_json else show_update)(report)
        exit_if_failed(report)

    return print_and_exit


def _diagnosis(repo: str) -> object:
    from m1nd_cli.install import diagnose

    return run_on(repo, None, diagnose)


@app.command("plan", help="List what apply would do.")
@app.command()
def check(
    context: typer.Context,
    channel: ChannelOption = Channel.latest,
    index_url: IndexUrl = None,
    binary: Binary = None,
    as_json: Json = False,
) -> None:
    """Say whether there is a newer version. With the origin out of reach, that is unknown, and it exits 1."""
    from m1nd_cli.update import flow

    _printer(as_json)(flow.inspect_install(context.info_name or "check", channel, index_url, binary).report)


@app.command()
def status(
    channel: ChannelOption = Channel.latest,
    index_url: IndexUrl = None,
    binary: Binary = None,
    as_json: Json = False,
) -> None:
    """Check, and list the servers that this install is running."""
    from m1nd_cli.update import flow

    survey = flow.inspect_install("status", channel, index_url, binary)
    _printer(as_json)(flow.with_status(survey, _diagnosis(".") if as_json else None))


@app.command()
def apply(
    yes: Yes = False,
    channel: ChannelOption = Channel.latest,
    index_url: IndexUrl = None,
    no_skills: Annotated[
        bool, typer.Option("--no-skills", help="Leave installed skills as they are.")
    ] = False,
    kill: Annotated[
        bool, typer.Option("--kill/--no-kill", help="Stop this install's servers afterwards.")
    ] = False,
    no_runtime: Annotated[bool, typer.Option("--no-runtime", hidden=True)] = False,
    binary: Binary = None,
    as_json: Json = False,
) -> None:
    """Back up this version, install the newer one and verify it. If it fails, this one is put back."""
    from m1nd_cli.update import flow

    show, survey = _printer(as_json), flow.inspect_install("apply", channel, index_url, binary)
    show(
        flow.apply(survey, runtime=not no_runtime, skills=not no_skills, kill=kill) if yes else survey.report
    )


@app.command()
def verify(
    repo: Annotated[
        str | None,
        typer.Option("--repo", "--project", metavar="DIR", help="A project to try, instead of a sample."),
    ] = None,
    transport: Annotated[
        Transport, typer.Option("--transport", help="How to reach the server.")
    ] = Transport.stdio,
    binary: Binary = None,
    as_json: Json = False,
) -> None:
    """Start the server and ask it a real question."""
    from m1nd_cli.update import flow
    from m1nd_runtime.workspace.binding import Workspace

    root = Workspace.at(repo).root if repo else None
    survey = flow.inspect_install("verify", Channel.latest, None, binary, ask_origin=False)
    _printer(as_json)(flow.verify(survey, root, transport, _diagnosis(repo or ".") if as_json else None))


@app.command()
def rollback(binary: Binary = None, as_json: Json = False) -> None:
    """Put back the version from before the last update. Needs no network."""
    from m1nd_cli.update import flow

    show = _printer(as_json)
    show(flow.rollback(flow.inspect_install("rollback", Channel.latest, None, binary, ask_origin=False)))
