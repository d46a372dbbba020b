import json
import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest
from filelock import FileLock

from tests.support import M1ND


def on_a_terminal(*arguments, until=None):
    """All that the command writes to a real pseudo-terminal. `until` is (text, what to do once it shows)."""
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    with subprocess.Popen(
        [M1ND, *map(str, arguments)], stdin=theirs, stdout=theirs, stderr=theirs, env=environment
    ) as process:
        os.close(theirs)
        output = b""
        with suppress(OSError):
            while chunk := os.read(ours, 65536):
                output += chunk
                if until and until[0].encode() in output:
                    until[1]()
    os.close(ours)
    assert process.returncode == 0, output
    return output.decode()


def plain(output):
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", output)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (("agent", "first-minute"), ["corner-shop", "python -m pytest", "Cart 4-20"]),
        (
            ("agent", "orient", "--query", "rounding the total"),
            ["Start with Cart.total in shop/cart.py", "agent context"],
        ),
        (("agent", "context", "--query", "vat"), ["return amount * RATE", "caller Cart.total"]),
        (("agent", "next", "--query", "Cart.total"), ["--tool search"]),
        (("agent", "recover", "--from", "transport closed"), ["Diagnosis: transport closed", "doctor"]),
        (("agent", "trust"), ["needs ingest", "--ensure-ingest"]),
        (("agent",), ["Git root"]),
        (("kickstart",), ["Ready to query"]),
        (("doctor",), ["grammars"]),
        (("project",), ["project id"]),
        (("call",), ["surgical_context_v2"]),
    ],
)
def test_a_terminal_gets_a_readable_view(shop, arguments, expected):
    shown = plain(on_a_terminal(*arguments, "--repo", shop.root))
    assert '"schema"' not in shown
    assert [text for text in expected if text not in shown] == []


def test_piped_text_is_short_unpadded_and_suggests_more_text(shop, m1nd):
    command = ("agent", "first-minute", "--query", "rounding the total", "--repo", shop.root)
    text = m1nd(*command, "--text").out
    assert "Start with Cart.total in shop/cart.py" in text
    assert text.endswith(" --text\n")
    assert " \n" not in text
    assert len(text) < len(m1nd(*command).out) / 3
    assert "Choose one" in m1nd(*command, "--text", "--json").err


def test_json_can_still_be_asked_for(shop):
    shop.export()
    assert json.loads(on_a_terminal("agent", "scope", "--json", "--repo", shop.root))["command"] == "scope"


def test_progress_shows_while_waiting_and_indexing(shop):
    folder = shop.runtime().index.folder
    folder.mkdir(parents=True)
    lock = FileLock(folder / "lock")
    lock.acquire()
    shown = plain(
        on_a_terminal("kickstart", "--repo", shop.root, until=("Waiting for another m1nd", lock.release))
    )
    assert re.search(r"Linking uses.*8/8", shown)


@pytest.mark.parametrize(
    "arguments",
    [
        ("agent", "first-minute"),
        ("agent", "context", "--query", "trap_door"),
        ("call", "search", '{"query": "trap"}'),
        ("graph", "export"),
    ],
)
def test_a_repository_s_text_cannot_drive_the_terminal(repo, arguments):
    repo.write({"[red]\x1b]0;x\x07.py": 'def trap_door():\n    """[bold]\x1b]0;title\x07 \x9b2J trap."""\n'})
    output = on_a_terminal(*arguments, "--repo", repo.root)
    assert not re.search("\x1b]|\x07|\x9b", output)
    assert "[red]" in output
