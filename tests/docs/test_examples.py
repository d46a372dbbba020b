"""Runs the examples of the README and the manual. docs/contributing.md says how they are written."""

import json
import os
import re
import shlex
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.docs.pages import PAGES, blocks, steps
from tests.hosts.conftest import HOST_VARIABLES
from tests.memory.test_embeddings import run_with_the_hub
from tests.postgres import postgres_server
from tests.support import M1ND, SHOP, Repo, need

SHOWN_PORT = "1337"
SHOWN_DATABASE = "postgresql://USER:PASSWORD@db.example.com/memory"
TRANSCRIPT_LINE = {
    "type": "user",
    "sessionId": "s1",
    "timestamp": "2026-03-01T12:00:00.000Z",
    "message": {"role": "user", "content": "Never round totals before the tax is added."},
}
SIBLING = """
    #- pyproject.toml
    [project]
    name = "werkzeug"
    #- werkzeug/__init__.py
    def secure_filename(name): ...
"""


def examples(page):
    return [each for each in blocks(page) if each.is_run and each.language in ("sh", "console", "python")]


def shows(output, shown):
    """Layout is no part of an example, since a terminal's width changes it."""
    pattern = ".*?".join(re.escape(" ".join(piece.split())) for piece in shown.split("..."))
    return re.search(pattern, " ".join(output.split())) is not None


class Terminal:
    def __init__(self, m1nd, monkeypatch):
        self._m1nd = m1nd
        self._monkeypatch = monkeypatch
        self._printed = ""
        self.running = ExitStack()
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self._port = probe.getsockname()[1]

    def run(self, command):
        command = re.sub(r'"(\w+)": "[^"]*…"', self._latest, command).replace(SHOWN_PORT, str(self._port))
        words = [os.path.expanduser(word) for word in shlex.split(command, comments=True)]
        if words[-1] == "&":
            return self._serve(words[:-1])
        if words[0] == "export":
            return self._export(*words[1].split("=", 1))
        if words[0] == "m1nd" and "M1ND_EMBED_MODEL" in os.environ:
            done = run_with_the_hub(*words[1:])
            code, out, err = done.returncode, done.stdout, done.stderr
        elif words[0] == "m1nd" and not {"|", ">", "&&"} & set(words):
            # In this process, as starting one for each example would take most of the time.
            self._monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
            code, out, err = self._m1nd(*words[1:])
        else:
            need(words[0])
            done = subprocess.run(command, shell=True, capture_output=True, text=True, timeout=120)
            code, out, err = done.returncode, done.stdout, done.stderr
        assert code == 0, f"{command}\n{out}{err}"
        self._printed += out
        return out

    def _latest(self, match):
        values = re.findall(rf'"{match[1]}": ?("[^"]*"|\d+)', self._printed)
        assert values, f"No earlier reply gave {match[1]}."
        return f'"{match[1]}": {values[-1]}'

    def _export(self, name, value):
        if value == SHOWN_DATABASE:
            value = self.running.enter_context(postgres_server()).url()
        self._monkeypatch.setenv(name, value)
        return ""

    def _serve(self, words):
        server = self.running.enter_context(subprocess.Popen(words, stdin=subprocess.DEVNULL))
        self.running.callback(server.kill)
        deadline = time.monotonic() + 120
        while server.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self._port)) == 0:
                    return ""
            time.sleep(0.1)
        pytest.fail(f"{words} did not begin to listen.")


@pytest.fixture
def terminal(m1nd, home, tmp_path, monkeypatch):
    for name in list(os.environ):
        if name in HOST_VARIABLES or name.endswith(("_ROOT", "_PROJECT_DIR")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", os.pathsep.join([str(Path(M1ND).parent), os.defpath]))
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    shop = Repo(tmp_path / "shop").write(SHOP).commit()
    shop.git("update-ref", "refs/remotes/origin/main", "HEAD")
    Repo(tmp_path / "werkzeug").write(SIBLING)
    Repo(home).write(
        {".claude/projects/shop/s1.jsonl": json.dumps(TRANSCRIPT_LINE | {"cwd": str(shop.root)})}
    )
    monkeypatch.chdir(shop.root)
    terminal = Terminal(m1nd, monkeypatch)
    with terminal.running:
        yield terminal


# The benchmarks take real projects and many minutes.
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page) and page != "docs/benchmarks.md"])
def test_a_page_s_examples_run_and_print_what_it_shows(terminal, page):
    for block in examples(page):
        if block.language == "python":
            exec(block.text, {})
        for command, shown in steps(block):
            output = terminal.run(command)
            assert shows(output, shown), f"{command}\nprinted:\n{output}\nbut {page} shows:\n{shown}"


def test_an_example_that_shows_something_else_is_noticed():
    assert shows("2 uses left\n  dangling. More", "2 uses ... dangling.")
    assert not shows("2 uses left dangling.", "1 use left dangling.")
    assert not shows("b a", "a ... b")
