import re
import shlex
from collections import Counter
from functools import cache

import pytest

from m1nd_cli import commands
from m1nd_cli.app import command_tree
from m1nd_cli.verbs import ALIASES, verbs
from m1nd_runtime.tools import all_tools
from tests.docs.pages import PAGES, blocks, prose, read, steps
from tests.support import CHECKOUT

LONGEST_CELL = 300


def anchors(page):
    """As GitHub makes them from headings."""
    slugs = Counter(
        re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        for heading in re.findall(r"(?m)^#+ (.+)", prose(page))
    )
    return {f"{slug}-{turn}" if turn else slug for slug, count in slugs.items() for turn in range(count)}


def links(page):
    text = re.sub(r"`[^`]+`", "code", prose(page))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", text) if "://" not in link]


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = (CHECKOUT / page).parent / path if path else CHECKOUT / page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_to_a_page_and_a_heading(page):
    assert [link for link in links(page) if not leads_somewhere(page, link)] == []


def test_the_readme_lists_every_page():
    assert set(PAGES) - {link.partition("#")[0] for link in links("README.md")} == {"README.md"}


def long_cells(text):
    """An escaped bar is a part of its cell."""
    rows = re.findall(r"(?m)^ *\|.*", text)
    cells = [cell.strip() for row in rows for cell in re.split(r"(?<!\\)\|", row)]
    return [cell for cell in cells if len(cell) > LONGEST_CELL]


@pytest.mark.parametrize("page", PAGES)
def test_no_table_cell_holds_a_paragraph(page):
    assert long_cells(prose(page)) == []


@cache
def tree():
    return command_tree(verbs())


def unknown_words(line):
    """The subcommands, flags and tool of an `m1nd` command line that do not exist."""
    words = shlex.split(line, comments=True)[1:]
    words = [ALIASES.get(words[0], words[0]), *words[1:]]
    verb, command = words[0], tree()
    while words and hasattr(command, "commands") and re.fullmatch(r"[a-z][a-z-]*", words[0]):
        if words[0] not in command.commands:
            return words[:1]
        command = command.commands[words.pop(0)]
    if command is tree():
        return []
    if hasattr(command, "commands"):
        module = getattr(commands, verb.replace("-", "_"))
        command = command.commands.get(getattr(module, "DEFAULT_SUBCOMMAND", None), command)
    known = {"--help", *(flag for each in command.params for flag in (*each.opts, *each.secondary_opts))}
    named = [word for word in words if re.fullmatch(r"--[a-z-]+", word)]
    if verb == "call":
        known |= {tool.name for tool in all_tools()}
        named += [word for word in words[:1] if word.islower()]
    return [word for word in named if word not in known]


@pytest.mark.parametrize("page", PAGES)
def test_every_command_and_flag_that_is_named_exists(page):
    lines = [step.command for block in blocks(page) for step in steps(block)]
    lines += re.findall(r"`([^`]+)`", prose(page))
    assert {
        line: words for line in lines if line.startswith("m1nd ") and (words := unknown_words(line))
    } == {}
    modules = re.findall(r"python -m (tests[\w.]+)", read(page))
    assert [each for each in modules if not (CHECKOUT / f"{each.replace('.', '/')}.py").exists()] == []


def test_these_checks_notice_what_is_wrong():
    lines = ("m1nd reviews", "m1nd review --base main", "m1nd memory recal x", "m1nd call south")
    assert list(map(unknown_words, lines)) == [["reviews"], ["--base"], ["recal"], ["south"]]
    assert not leads_somewhere("README.md", "docs/hosts.md#no-such-heading")
    full = "x" * LONGEST_CELL
    assert long_cells(f"| {full} | {full} |\n\n{full} in a paragraph") == []
    assert long_cells(f"| a | {full}\\|b |") == [f"{full}\\|b"]
