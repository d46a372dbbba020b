"""Writes docs/cli.md and docs/tools.md from the commands and the tool registry.

python -m tests.docs.reference
"""

import argparse
import inspect
import json
import re
from collections import Counter, defaultdict

import typer

from m1nd_cli import server
from m1nd_cli.app import command_tree
from m1nd_cli.verbs import ALIASES, summary, verbs
from m1nd_runtime.tools import all_tools
from m1nd_runtime.tools.registry import Tier
from tests.support import CHECKOUT

REGENERATE = "python -m tests.docs.reference"
CHOICES_IN_A_CELL = 16
SHARED_BY = 6
"""An option of this many commands is explained once."""

CLI_INTRODUCTION = """\
`m1nd COMMAND --help` adds examples. Flags may stand anywhere on the line. `--json` prints one JSON value and
nothing else, and `NO_COLOR` turns off all styling. A command that prints a result exits 0, even with
`ok: false`, unless it says otherwise here. An error is one line on stderr and exit 1."""

TOOLS_INTRODUCTION = """\
A host calls these over MCP, and a shell with `m1nd call TOOL 'JSON'`. [The agent loop](agent-loop.md) says
which to use when, and how to read a reply.

- Every tool accepts `agent_id`, and `root` to name another worktree.
- Numbers, booleans and lists may be sent as strings. A wrong argument is an error that names it and shows a
  right call.
- A tier is the shortest [tool list](server.md#tool-lists) that holds the tool. `run_tool` reaches any.
- A tool that writes is refused by a `--read-only` server, except with arguments that only read."""

# Each section: the page that explains it, and its files in m1nd_runtime/tools/.
FAMILIES = {
    "Starting a task": ("agent-loop.md", "orientation help project"),
    "Finding and reading code": ("agent-loop.md", "ranking files context"),
    "What a change breaks": ("impact.md", "impact relations"),
    "Checked writes": ("writes.md", "writes"),
    "Trust and recovery": ("agent-loop.md#trust", "trust"),
    "Missions": ("agent-loop.md#missions", "missions"),
    "Memory": ("memory.md", "memory memory_nodes memory_upkeep memory_graph"),
    "The global workspace": ("dashboard.md#the-global-workspace", "jspace"),
    "History and feedback": ("history.md", "history learning"),
    "Structure": ("structure.md", "architecture analyses"),
    "Documents": ("documents.md", "documents"),
    "Several repositories": ("federation.md", "federation"),
    "Investigations": ("investigations.md", "perspectives trails"),
    "Monitoring": ("monitoring.md", "monitoring"),
}


def page(title, source, parts):
    note = f"<!-- Generated from {source} by `{REGENERATE}`. Do not edit. -->"
    return "\n\n".join([f"# {title}", note, *filter(None, parts)]) + "\n"


def prose(text):
    """Help text is plain: outside its code spans, nothing in it is Markdown."""
    pieces = re.split(r"(`[^`]+`)", " ".join(text.split()))
    return "".join(each if each.startswith("`") else re.sub(r"[*<\[~]", r"\\\g<0>", each) for each in pieces)


def table(heading, rows):
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (heading, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(heading), *lines[1:]]) if rows else ""


def commands_under(command, words):
    if not command.hidden:
        yield " ".join(words), command
        for name, each in getattr(command, "commands", {}).items():
            yield from commands_under(each, [*words, name])


def option_row(command, parameter):
    """From the parameter's own fields, since the wording of `--help` changes with Typer's version."""
    usage, _ = parameter.get_help_record(typer.Context(command))
    choices = re.search(r"[<\[]([\w-]+(?:\|[\w-]+)+)[>\]]", usage)
    notes = [prose(parameter.help or "")]
    if not parameter.opts[0].startswith("-"):
        name = choices[1] if choices else (parameter.metavar or parameter.name.upper())
        name += "..." if parameter.nargs < 0 and not name.endswith("...") else ""
    elif parameter.is_flag:
        name = " / ".join(filter(None, [", ".join(parameter.opts), ", ".join(parameter.secondary_opts)]))
    else:
        value = parameter.metavar or (choices[1] if choices else parameter.name.upper())
        name = f"{', '.join(parameter.opts)} {value}"
    if parameter.required:
        notes.append("Required.")
    elif parameter.secondary_opts and parameter.default is not None:
        notes.append(f"Default `{(parameter.opts if parameter.default else parameter.secondary_opts)[0]}`.")
    elif parameter.default:
        notes.append(f"Default `{getattr(parameter.default, 'value', parameter.default)}`.")
    return f"`{name}`", " ".join(notes)


def cli_page():
    tree = command_tree(verbs())
    commands = [each for verb in verbs() for each in commands_under(tree.commands[verb], ["m1nd", verb])]
    rows = {
        name: [option_row(command, each) for each in command.params if not each.hidden]
        for name, command in commands
    }
    counts = Counter(row for each in rows.values() for row in each if row[0].startswith("`-"))
    shared = {}
    for row, count in counts.most_common():
        if count >= SHARED_BY:
            shared.setdefault(row[0], row)
    parts = [
        CLI_INTRODUCTION,
        table(("Command", "What it does"), [(f"[`{v}`](#m1nd-{v})", prose(summary(v))) for v in verbs()]),
        "Other names: " + ", ".join(f"`{old}` for `{new}`" for old, new in ALIASES.items()) + ".",
        "## Shared options",
        table(("Option", "Meaning"), sorted(shared.values())),
    ]
    for name, command in commands:
        about = re.split(r"\x08|\n\nExample", command.help)[0]
        common = [row[0].split()[0].strip("`,") for row in rows[name] if row in shared.values()]
        parts += [
            f"{'##' if name.count(' ') == 1 else '###'} `{name}`",
            prose(about),
            table(("Option", "Meaning"), [row for row in rows[name] if row not in shared.values()]),
            common and "Shared options: " + ", ".join(f"`{flag}`" for flag in common) + ".",
        ]
    return page("Command reference", "m1nd_cli", [*parts, *server_section()])


def server_section():
    parser = server._parser()
    rows = [
        (f"`{', '.join(each.option_strings)}{value}`", prose(each.help[0].upper() + each.help[1:]) + ".")
        for each in parser._actions
        if each.help != argparse.SUPPRESS and each.dest != "help"
        for value in ["" if each.nargs == 0 else f" {each.metavar or each.dest.upper()}"]
    ]
    about = f"{parser.description} [The server](server.md) has its variables."
    return ["## `m1nd-mcp`", about, table(("Option", "Meaning"), rows)]


def choices(parameter):
    return ", ".join(f"`{each}`" for each in parameter.choices)


def long_choices(parameters, prefix=""):
    for name, parameter in parameters.items():
        if len(parameter.choices) > CHOICES_IN_A_CELL:
            yield f"The values of `{prefix}{name}` are {choices(parameter)}."
        yield from long_choices(parameter.fields or {}, f"{prefix}{name}{'[]' * parameter.is_list}.")


def parameter_rows(parameters, prefix=""):
    for name, parameter in parameters.items():
        schema = parameter.schema()
        item = schema.get("items", schema)
        kind = choices(parameter) if 0 < len(parameter.choices) <= CHOICES_IN_A_CELL else item["type"]
        about = prose(schema.get("description", ""))
        yield (
            f"`{prefix}{name}`",
            f"list of {kind}" if parameter.is_list else kind,
            f"{about} Required.".strip() if parameter.is_required else about,
        )
        yield from parameter_rows(parameter.fields or {}, f"{prefix}{name}{'[]' * parameter.is_list}.")


def tool_section(tool):
    tier = "In no list." if tool.tier is Tier.UNLISTED else f"Tier `{tool.tier.name.lower()}`."
    writes = " Edits files." if tool.edits_files else " Writes." * tool.writes
    example = f" Example: `{json.dumps(tool.example, ensure_ascii=False)}`" * bool(tool.example)
    return [
        f"### `{tool.name}`",
        prose(tool.description),
        tier + writes + example,
        table(("Parameter", "Type", "Meaning"), list(parameter_rows(tool.parameters))),
        *long_choices(tool.parameters),
    ]


def tools_page():
    by_file = defaultdict(list)
    for tool in sorted(all_tools(), key=lambda each: inspect.unwrap(each.run).__code__.co_firstlineno):
        by_file[tool.run.__module__.rpartition(".")[2]].append(tool)
    families = {
        title: [tool for file in files.split() for tool in by_file.pop(file, ())]
        for title, (_, files) in FAMILIES.items()
    }
    assert not by_file, f"Add {sorted(by_file)} to FAMILIES in {__file__}."
    index = [
        f"- [{title}]({FAMILIES[title][0]}): " + ", ".join(f"[`{each.name}`](#{each.name})" for each in tools)
        for title, tools in families.items()
    ]
    parts = [
        TOOLS_INTRODUCTION,
        "Each group links to the page that explains it:",
        "\n".join(index),
    ]
    for title, tools in families.items():
        parts += [f"## {title}", *(part for tool in tools for part in tool_section(tool))]
    return page("Tool reference", "m1nd_runtime/tools", parts)


PAGES = {"docs/cli.md": cli_page, "docs/tools.md": tools_page}

if __name__ == "__main__":
    for path, write in PAGES.items():
        (CHECKOUT / path).write_text(write(), encoding="utf-8", newline="\n")
