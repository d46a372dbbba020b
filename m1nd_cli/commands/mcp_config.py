"""`m1nd mcp-config`: print a host's MCP entry, to paste by hand."""

from typing import Annotated

import typer

from m1nd_cli.hosts.options import Binary, HostNames, HostOption, TierOption, selection
from m1nd_cli.output import escape_controls
from m1nd_runtime.errors import InvalidInput


def mcp_config(
    names: HostNames = None,
    project: Annotated[
        str | None, typer.Option("--project", "--repo", metavar="DIR", help="Bind the server to this folder.")
    ] = None,
    tier: TierOption = None,
    host: HostOption = None,
    binary: Binary = None,
) -> None:
    """Print the entry in the host's own format, with full paths. The default host is generic.

    \b
    Examples:
      m1nd mcp-config codex --project .
      m1nd mcp-config zed --tier core
    """
    from m1nd_cli.hosts.catalog import select_hosts
    from m1nd_cli.hosts.entry import ROOT_VARIABLE, Launch, snippet
    from m1nd_cli.runtimes import Runtimes, absolute
    from m1nd_runtime.serve.stdio_client import server_arguments

    hosts = select_hosts(selection(names, host, "generic"), None)
    if len(hosts) > 1:
        raise InvalidInput("A snippet is for one host.", "Name one, or see them all with `m1nd hosts plan`.")
    env = {ROOT_VARIABLE: str(absolute(project))} if project else {}
    launch = Launch(str(Runtimes.find(binary).selected), server_arguments(), env)
    print(escape_controls(snippet(hosts[0], launch, tier)), end="")
