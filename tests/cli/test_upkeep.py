"""`m1nd reports`, `m1nd cache`, help and completion."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from filelock import FileLock

from m1nd_cli.app import command_tree
from m1nd_cli.hosts.catalog import HOSTS
from m1nd_cli.hosts.options import HOST_NAMES
from m1nd_cli.verbs import summary, verbs
from tests.support import M1ND, need


def test_reports_are_added_and_summed_up_beside_lines_that_agents_wrote(m1nd, home):
    assert m1nd("reports", "--json").json["total"] == 0
    log = home / ".m1nd/field-reports.jsonl"
    log.parent.mkdir()
    log.write_bytes(b'\xef\xbb\xbf{"class": "win", "tool": "north", "ts": 5}\r\n\n[1]\n{"what": "cut sh')
    m1nd(
        "reports",
        "add",
        "two\nlines \x1b[2J",
        "--class",
        "bug",
        "--tool",
        "north",
        "--snippet",
        "API_KEY=q7Rk2xVb9LmT4w",
    )
    found = m1nd("reports", "--json").json
    assert (found["by_class"], found["by_tool"], found["unreadable_lines"]) == (
        {"win": 1, "bug": 1},
        {"north": 2},
        [3, 4],
    )
    assert (found["latest"][0]["what"], "q7Rk2xVb9LmT4w" in log.read_text()) == ("two\nlines \x1b[2J", False)
    shown = m1nd("reports", "--class", "bug").out
    assert (shown.startswith("1 report in"), "\x1b" in shown, m1nd("reports", "add", " ").code) == (
        True,
        False,
        1,
    )


def test_prune_takes_the_indexes_of_folders_that_are_gone_and_never_memory(m1nd, shop, repo):
    repo.write({"a.py": "x = 1\n"}).export()
    shop.call("remember", text="Totals are rounded once.", evidence=["Cart.total"])
    shutil.rmtree(repo.root)

    def roots():
        return {each["root"]: each["root_exists"] for each in m1nd("cache", "--json").json["indexes"]}

    assert "--yes" in m1nd("cache", "prune").out
    assert roots() == {str(shop.root): True, str(repo.root): False}
    assert m1nd("cache", "prune", "--older-than", 1, "--yes", "--json").json["bytes"] > 0
    with FileLock(shop.runtime().index.folder / "lock"):
        assert "in use" in m1nd("cache", "prune", "--all", "--yes").out
    assert roots() == {str(shop.root): True}
    m1nd("cache", "prune", "--repo", shop.root, "--yes")
    assert roots() == {}
    assert "rounded once" in json.dumps(shop.call("recall", query="totals rounded"))


def test_every_verb_has_a_line_in_the_help_and_help_of_its_own(m1nd):
    overview = m1nd("--help").out
    for verb in verbs():
        assert summary(verb)
        assert f"  {verb} " in overview
        assert m1nd("help", verb).out.startswith(f"Usage: m1nd {verb}")


def test_the_help_names_every_host():
    assert list(HOSTS) == HOST_NAMES


def test_every_example_in_the_help_names_real_commands_and_flags():
    def check(command):
        for words in (
            line.split() for line in (command.help or "").split("\n") if line.strip().startswith("m1nd ")
        ):
            used = root
            for word in words[1:]:
                used = getattr(used, "commands", {}).get(word, used)
            reach = [used, *getattr(used, "commands", {}).values()]
            flags = {flag for each in reach for option in each.params for flag in option.opts}
            assert used is not root, words
            assert {word for word in words if word.startswith("--")} <= flags, words
        for each in getattr(command, "commands", {}).values():
            check(each)

    root = command_tree(verbs())
    check(root)


@pytest.mark.parametrize(
    ("arguments", "unused"),
    [
        (["--help"], "typer rich"),
        (["hook", "claude", "prompt"], "typer rich m1nd_runtime.runtime"),
        (["hosts", "--help"], "rich m1nd_cli.hosts.catalog m1nd_cli.commands.agent"),
        (["hosts", "status", "--json"], "rich httpx mcp tomlkit ruamel.yaml igraph sqlite3"),
    ],
)
def test_a_command_imports_only_what_it_uses(arguments, unused, tmp_path):
    program = "import sys; from m1nd_cli.main import run; run(sys.argv[1:]); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments], cwd=tmp_path, input="", capture_output=True, text=True
    )
    loaded = set(done.stdout.splitlines()[-1].split())
    assert ("m1nd_cli.main" in loaded, loaded & set(unused.split())) == (True, set())


@pytest.mark.parametrize(
    ("line", "offered"), [("hos", "hosts"), ("hosts apply cur", "cursor"), ("hosts apply --ti", "--tier")]
)
def test_bash_completes_verbs_hosts_and_flags(line, offered):
    script = f"""eval "$(m1nd completion bash)"
        COMP_WORDS=(m1nd {line}); COMP_CWORD={len(line.split())}
        _m1nd_completion m1nd; echo "${{COMPREPLY[@]}}"
    """
    path = os.pathsep.join([os.path.dirname(M1ND), os.environ["PATH"]])
    done = subprocess.run(
        [need("bash"), "-c", script], env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == (f"{offered}\n", "")


def test_no_color_is_heeded(m1nd, shop, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[32m" in m1nd("hosts", "apply", "zed", "--pin", "--project", shop.root).out
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in m1nd("hosts", "apply", "zed", "--pin", "--project", shop.root).out
