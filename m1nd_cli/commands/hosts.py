"""`m1nd hosts`: connect agent hosts to m1nd, check them, or undo it."""

from typing import Annotated

import typer

from m1nd_cli.hosts.choices import ConfigScope
from m1nd_cli.hosts.options import (
    Binary,
    HostNames,
    HostOption,
    Pin,
    Project,
    ScopeOption,
    TierOption,
    Yes,
    selection,
)
from m1nd_cli.options import Json, exit_if_failed
from m1nd_cli.output import print_json

app = typer.Typer(
    help="""Connect agent hosts to m1nd, check them, or undo it.

    `all` is codex, claude, gemini, antigravity and generic, and each other host found on this machine or in
    the project. A host that is not installed gets user-wide files only if you name it.

    \b
    Examples:
      m1nd hosts apply claude --yes
      m1nd hosts status --probe
      m1nd hosts remove --everywhere --yes
    """
)
DEFAULT_SUBCOMMAND = "status"


@app.command()
def status(
    names: HostNames = None,
    probe: Annotated[
        bool, typer.Option("--probe", help="Start each configured server and talk to it.")
    ] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Exit 1 on a finding, 2 if the check cannot run.")
    ] = False,
    host: HostOption = None,
    project: Project = None,
    binary: Binary = None,
    as_json: Json = False,
) -> None:
    """Say of each host whether m1nd is written, shadowed, awaiting trust or connects.

    \b
    Examples:
      m1nd hosts status
      m1nd hosts status codex --probe --check
    """
    from m1nd_cli.hosts import view
    from m1nd_cli.hosts.machine import Machine
    from m1nd_cli.hosts.status import survey

    machine = Machine.at(project)
    report = survey(machine, selection(names, host, "all"), binary, probe=probe)
    if as_json:
        print_json(report)
    else:
        view.show_status(report, machine)
    if check and not report.ok:
        raise typer.Exit(1)


@app.command("recipes", hidden=True)
@app.command()
def plan(
    names: HostNames = None,
    scope: ScopeOption = ConfigScope.project,
    pin: Pin = False,
    tier: TierOption = None,
    host: HostOption = None,
    project: Project = None,
    binary: Binary = None,
    as_json: Json = False,
) -> None:
    """Print the steps for wiring a host by hand.

    \b
    Example:
      m1nd hosts plan zed
    """
    from m1nd_cli.hosts import view
    from m1nd_cli.hosts.catalog import select_hosts
    from m1nd_cli.hosts.machine import Machine
    from m1nd_cli.hosts.plan import plan
    from m1nd_cli.hosts.run import HostsRequest, read_only_run_with_ledger

    machine, chosen = Machine.at(project), selection(names, host, "all")
    job = read_only_run_with_ledger(machine, binary, HostsRequest(scope, pin, tier))
    report = plan(job, select_hosts(chosen, machine), chosen)
    if as_json:
        print_json(report)
    else:
        view.show_plan(report, machine)


@app.command()
def apply(
    names: HostNames = None,
    yes: Yes = False,
    scope: ScopeOption = ConfigScope.project,
    pin: Pin = False,
    tier: TierOption = None,
    no_config: Annotated[bool, typer.Option("--no-config", help="Leave out the server's entry.")] = False,
    no_skills: Annotated[
        bool, typer.Option("--no-skills", help="Leave out the skills and the rule.")
    ] = False,
    no_hooks: Annotated[bool, typer.Option("--no-hooks", help="Leave out the session-start hook.")] = False,
    prompt_hook: Annotated[
        bool | None, typer.Option("--prompt-hook/--no-prompt-hook", help="Also add leads to each prompt.")
    ] = None,
    no_probe: Annotated[bool, typer.Option("--no-probe", help="Do not try the server first.")] = False,
    host: HostOption = None,
    project: Project = None,
    binary: Binary = None,
    as_json: Json = False,
) -> None:
    """Give a host the server, the skills, a short rule and a hook.

    Shows the diff, and writes only with --yes. Nothing but m1nd's own entries is changed, and each changed
    file is backed up. Exits 1 if a step is blocked, or if the server does not start; then nothing is written
    for that host.

    \b
    Examples:
      m1nd hosts apply claude codex
      m1nd hosts apply cursor --tier core --yes
      m1nd hosts apply gemini --scope user --yes
    """
    from m1nd_cli.hosts import changes, view
    from m1nd_cli.hosts.catalog import select_hosts
    from m1nd_cli.hosts.machine import Machine
    from m1nd_cli.hosts.run import HostsRequest
    from m1nd_cli.runtimes import Runtimes

    machine, chosen = Machine.at(project), selection(names, host, "all")
    request = HostsRequest(
        scope=scope,
        pin=pin,
        tier=tier,
        skills=not no_skills,
        config=not no_config,
        hooks=not no_hooks,
        prompt_hook=prompt_hook,
    )
    hosts = select_hosts(chosen, machine)
    report = changes.apply(
        machine, Runtimes.find(binary), request, hosts, chosen, write=yes, probe=not no_probe
    )
    if as_json:
        print_json(report)
    else:
        view.show_changes(report, machine, done="wrote", to_do="to write")
    exit_if_failed(report)


@app.command()
def remove(
    names: HostNames = None,
    yes: Yes = False,
    scope: ScopeOption = ConfigScope.project,
    everywhere: Annotated[
        bool,
        typer.Option(
            "--everywhere",
            help="Undo all that m1nd recorded, in every project and scope, except in files that git tracks.",
        ),
    ] = False,
    host: HostOption = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Take m1nd's entries, skills, rules and hooks out again. Memory is kept.

    \b
    Examples:
      m1nd hosts remove cursor --yes
      m1nd hosts remove --everywhere --yes
    """
    from m1nd_cli.hosts import changes, view
    from m1nd_cli.hosts.catalog import select_hosts
    from m1nd_cli.hosts.machine import Machine
    from m1nd_cli.hosts.run import HostsRequest

    machine, chosen = Machine.at(project), selection(names, host, "all")
    hosts = select_hosts(chosen, None)
    report = changes.remove(machine, HostsRequest(scope), hosts, chosen, write=yes, everywhere=everywhere)
    if as_json:
        print_json(report)
    else:
        view.show_changes(report, machine, done="removed", to_do="to remove")
    exit_if_failed(report)
