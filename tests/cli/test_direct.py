"""An `agent` command that skips typer's parser gets the arguments that typer would have given it."""

import subprocess
import sys

import pytest

from m1nd_cli.app import command_tree
from m1nd_cli.commands.agent import app
from m1nd_cli.direct import direct_call

LINES = [
    ["first-minute", "--query", "--json", "--top-k", "50", "--mode", "deep", "--project", "a b", "--json"],
    ["first-minute", "--query", "one", "--query", "", "--shared-runtime", "--runtime-dir", "é"],
    ["orient", "--query", "x", "--skip-ingest"],
    ["next", "--query", "x"],
    ["context", "--query", "x", "--tokens", "900"],
    ["scope"],
]


@pytest.mark.parametrize("line", LINES, ids=" ".join)
def test_a_plain_line_means_what_it_means_to_typer(line):
    _, given = direct_call(app, line)
    parsed = command_tree(["agent"]).commands["agent"].commands[line[0]].make_context(line[0], line[1:])
    assert (given.pop("context").info_name, given) == (parsed.info_name, parsed.params)


@pytest.mark.parametrize(
    "rest",
    [
        "-h",
        "word",
        "--query",
        "--query=x",
        "--top-k 0",
        "--top-k 51",
        "--top-k ²",
        "--mode no",
        "--query \udcff",
    ],
    ids=ascii,
)
def test_any_other_line_is_left_to_typer(rest):
    assert direct_call(app, ["first-minute", *rest.split()]) is None


def test_a_question_imports_no_pydantic(shop):
    program = "import sys; from m1nd_cli.main import run; run(sys.argv[1:]); print(*sys.modules)"
    line = ["agent", "first-minute", "--query", "rounded totals", "--repo", shop.root]
    done = subprocess.run([sys.executable, "-c", program, *line], capture_output=True, text=True, check=True)
    reply, modules = done.stdout.splitlines()
    assert ("shop/cart.py" in reply, "pydantic" in modules.split()) == (True, False)
