"""`m1nd call` reads a plain command line by itself, and must read it as typer does."""

import json
import subprocess
import sys

import pytest

from m1nd_cli import calling
from m1nd_cli.app import dispatch
from m1nd_cli.commands import call as command


@pytest.mark.parametrize(
    "line",
    [
        ["seek"],
        ["seek", '{"query": "-x"}', "--json"],
        ["--repo", "a b", "seek", "{}", "--runtime-dir", "state"],
        ["seek", "--repo", "first", "--project", "last", ""],
        ["seek", "--repo", "--json"],
    ],
)
def test_a_plain_line_means_what_it_means_to_typer(line, monkeypatch):
    calls = []
    monkeypatch.setattr(command, "run_call", calls.append)
    dispatch(["call", *line])
    assert calls == [calling.plain_call(["call", *line])]


@pytest.mark.parametrize(
    "line",
    ["call", "call seek -", "call seek -h", "call seek --repo", "call a b c", "call a --repo=b", "seek"],
)
def test_any_other_line_is_left_to_typer(line):
    assert calling.plain_call(line.split()) is None


def test_impact_imports_neither_typer_nor_other_families_and_languages(shop):
    shop.export()
    program = "import sys; from m1nd_cli.main import run; run(sys.argv[1:]); print(*sys.modules)"
    line = ["call", "impact", '{"node_id": "Cart.total"}', "--repo", shop.root]
    done = subprocess.run([sys.executable, "-c", program, *line], capture_output=True, text=True, check=True)
    reply, modules = done.stdout.splitlines()
    assert json.loads(reply)["tests"]
    unused = {"typer", "pydantic", "igraph", "m1nd_runtime.tools.memory", "m1nd_runtime.languages.go.runner"}
    assert not unused & set(modules.split())
