"""`m1nd doctor`: check the install, this project's index and the hosts."""

from typing import Annotated

import typer

from m1nd_cli.hosts.options import Binary
from m1nd_cli.options import Json, Repo, RuntimeDir
from m1nd_cli.output import print_json, say, say_next
from m1nd_cli.running import run_on

_MARKS = {"ok": "green", "warn": "yellow", "fail": "bold red"}


def doctor(
    repo: Repo = ".",
    check: Annotated[
        bool, typer.Option("--check", help="Exit 1 on a failure, 2 if the checks cannot run.")
    ] = False,
    binary: Binary = None,
    runtime_dir: RuntimeDir = None,
    as_json: Json = False,
) -> None:
    """Try the server, grammars, SQLite, git, state folders, packs, PATH, config, manifest, index and hosts.

    Each failure comes with the command that mends it.

    \b
    Examples:
      m1nd doctor
      m1nd doctor --check --json
    """
    from m1nd_cli.install import diagnose

    report = run_on(repo, runtime_dir, lambda call: diagnose(call, binary))
    if as_json:
        print_json(report)
    else:
        say((f"m1nd {report.package_version}", "bold"))
        for each in report.checks:
            say((f"{each.status:5}", _MARKS[each.status]), f"{each.id:13}", each.detail)
        say_next(report.next_actions)
    if check and not report.ok:
        raise typer.Exit(1)
