"""Options that the commands about hosts share."""

from typing import Annotated

import typer

from m1nd_cli.hosts.choices import ConfigScope, TierChoice
from m1nd_runtime.errors import InvalidInput

HOST_NAMES = """
    codex claude gemini antigravity cursor windsurf vscode copilot-cli zed cline roo continue opencode amazonq
    kiro hermes pi generic
""".split()
_NAMES = ", ".join(HOST_NAMES)


def _complete_host(incomplete: str) -> list[str]:
    return [name for name in (*HOST_NAMES, "all") if name.startswith(incomplete)]


HostNames = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[HOST]...", help=f"{_NAMES} or all.", autocompletion=_complete_host, show_default=False
    ),
]
HostOption = Annotated[
    str | None,
    typer.Option("--host", metavar="HOST", help="The same as naming it.", autocompletion=_complete_host),
]
Project = Annotated[
    str | None,
    typer.Option("--project", "--repo", metavar="DIR", help="The project's folder. Default: this checkout."),
]
Binary = Annotated[
    str | None,
    typer.Option("--binary", metavar="PATH", help="The m1nd-mcp to use, instead of this install's."),
]
ScopeOption = Annotated[
    ConfigScope, typer.Option("--scope", help="This project only, or every project of this user.")
]
TierOption = Annotated[
    TierChoice | None, typer.Option("--tier", help="How many tools the server lists; core is 8.")
]
Pin = Annotated[bool, typer.Option("--pin", help="Write this machine's paths into the project's file.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do it. Without this, nothing is changed.")]


def selection(names: list[str] | None, option: str | None, default: str) -> str:
    chosen = [*(names or ()), *([] if option is None else [option])]
    if not all(name.strip() for name in chosen):
        raise InvalidInput("The host's name is empty.", f"The hosts are {_NAMES}.")
    return ",".join(chosen) or default
