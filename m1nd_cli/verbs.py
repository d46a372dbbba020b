"""Which verbs there are, and the help screen that lists them. No verb is imported for either."""

import os
import re

from m1nd_cli import commands

COMPLETION_VARIABLE = "_M1ND_COMPLETE"
ALIASES = {"host": "hosts", "init": "install-skills", "/restart": "restart", "demo": "smoke"}

_FOLDER = os.path.dirname(commands.__file__)
_SETTING_UP = ("hosts", "doctor", "install-skills", "mcp-config", "completion")
_UPKEEP = (
    "update",
    "restart",
    "cache",
    "project",
    "reports",
    "smoke",
    "hook",
    "pack-check",
    "pack-routing-check",
    "version",
)
_INTRODUCTION = """\
Usage: m1nd COMMAND [OPTIONS]

A local code graph that tells coding agents where to start, and what it does
not know."""
_EXAMPLES = """\
Examples:
  m1nd hosts apply claude          show what would connect Claude Code here
  m1nd hosts apply claude --yes    do it
  m1nd hosts status --probe        start the server as each host would
  m1nd agent first-minute --query "where are totals rounded"

`m1nd COMMAND --help` explains a command. --json prints JSON and nothing else."""


def verbs() -> list[str]:
    files = sorted(name for name in os.listdir(_FOLDER) if re.fullmatch(r"[a-z][a-z_]*\.py", name))
    return [name.removesuffix(".py").replace("_", "-") for name in files]


def summary(verb: str) -> str:
    """Read the summary from the file's first line, which has the form `m1nd VERB`: what it does."""
    with open(os.path.join(_FOLDER, f"{verb.replace('-', '_')}.py"), encoding="utf-8") as file:
        text = file.readline().strip().strip('"').partition("`: ")[2]
    return text[:1].upper() + text[1:]


def overview() -> str:
    known = verbs()
    sections = {
        "Set up": [verb for verb in _SETTING_UP if verb in known],
        "Use": [verb for verb in known if verb not in (*_SETTING_UP, *_UPKEEP)],
        "Look after": [verb for verb in _UPKEEP if verb in known],
    }
    width = max(map(len, known))
    listed = [
        "\n".join([f"{title}:", *(f"  {verb:{width}}  {summary(verb)}" for verb in members)])
        for title, members in sections.items()
    ]
    return "\n\n".join([_INTRODUCTION, *listed, _EXAMPLES])
