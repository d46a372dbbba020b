"""`m1nd install-skills`: install the agent skills and the rule, with no server."""

from typing import Annotated

import typer

from m1nd_cli.hosts.choices import ConfigScope
from m1nd_cli.hosts.options import HostNames, HostOption, Project, ScopeOption, selection
from m1nd_cli.options import Json, exit_if_failed
from m1nd_cli.output import print_error, print_json, say


def install_skills(
    names: HostNames = None,
    scope: ScopeOption = ConfigScope.project,
    refresh: Annotated[
        bool, typer.Option("--refresh", help="Update every copy that m1nd has installed, and add none.")
    ] = False,
    host: HostOption = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Install the skills and the always-loaded rule where a host loads them. The default host is generic.

    \b
    Examples:
      m1nd install-skills claude
      m1nd install-skills codex --scope user
    """
    from m1nd_cli.hosts import changes, view
    from m1nd_cli.hosts.machine import Machine

    machine = Machine.at(project)
    chosen = None if refresh else selection(names, host, "generic")
    rows = changes.install_skills(machine, scope, chosen)
    if as_json:
        print_json(rows)
    elif not rows:
        say("No skills are recorded as installed.")
    else:
        view.show_installed(rows, machine)
    for row in rows:
        if row.error:
            print_error(row.error)
    exit_if_failed(*rows)
