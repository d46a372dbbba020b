"""With a read-only home, as in an agent's sandbox, questions work and writes say why they cannot."""

import gc
import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest

from m1nd_runtime.errors import M1ndError
from m1nd_runtime.runtime.runtime import Runtime
from m1nd_runtime.tools import all_tools
from m1nd_runtime.tools.dispatcher import unwrap
from m1nd_runtime.workspace.state.folders import StateFolders
from tests.faults.arguments import Caller
from tests.faults.sessions import Refused, Server
from tests.serving import M1ND_MCP, wait_until
from tests.support import CHECKOUT, M1ND, need
from tests.workspace.test_succession import in_the_first_format

FACT = "Totals are rounded after tax because the auditor said so"
# Landlock, which Codex uses, forbids writes that `access` calls allowed. Its calls are 444 to 446.
LANDLOCK = """
import ctypes, os, struct, sys
call, writes = ctypes.CDLL(None).syscall, 0x1FF2
rules = call(444, struct.pack("Q", writes), 8, 0)
for folder in (os.environ["TMPDIR"], "/dev"):
    assert call(445, rules, 1, struct.pack("=Qi", writes, os.open(folder, os.O_PATH)), 0) == 0
assert ctypes.CDLL(None).prctl(38, 1, 0, 0, 0) == call(446, rules, 0) == 0
os.execv(sys.argv[1], sys.argv[1:])
"""


class Sandbox:
    def __init__(self, kind, home):
        self.kind, self.home = kind, home

    def around(self, *command):
        if self.kind == "mount":
            script = 'mount --bind -o ro "$HOME" "$HOME" && exec "$@"'
            return [need("unshare"), "--map-root-user", "--mount", "sh", "-c", script, "sh", *command]
        if self.kind == "landlock":
            return [sys.executable, "-c", LANDLOCK, *command]
        subprocess.run(["chmod", "-R", "a-w", self.home], check=True)
        powers = [f"--{each}=-dac_override,-dac_read_search" for each in ("bounding-set", "inh-caps")]
        return [*([need("setpriv"), *powers] if os.geteuid() == 0 else []), *command]

    def run(self, repo, *arguments, given=""):
        command = self.around(M1ND, *arguments)
        return subprocess.run(
            command, cwd=repo.root, input=given, capture_output=True, text=True, timeout=120
        )

    def json(self, repo, *arguments):
        done = self.run(repo, *arguments, "--json")
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    def server(self, repo):
        return Server(repo, self.around(M1ND_MCP))

    def hook(self, repo):
        """As a new session, since nothing is said twice to one."""
        given = json.dumps({"session_id": os.urandom(4).hex()})
        return self.run(repo, "hook", "claude", "SessionStart", given=given).stdout

    def hook_without_a_deadline(self, repo):
        request = {
            "host": "claude",
            "if_wired": False,
            "folder": str(repo.root),
            "session": "s",
            "source": None,
            "prompt": None,
        }
        command = self.around(sys.executable, "-P", "-m", "m1nd_cli.hook.worker")
        return subprocess.run(command, input=json.dumps(request), capture_output=True, text=True).stdout


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    monkeypatch.delenv("M1ND_HOME")
    (folder := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


@pytest.fixture(params=["mount", "permissions", "landlock"])
def sandbox(request, home):
    return Sandbox(request.param, home)


@pytest.fixture
def mounted(home):
    return Sandbox("mount", home)


def texts(reply):
    return [row["text"] for row in reply["results"]]


def test_a_project_that_was_used_before_has_its_memory_and_index(sandbox, shop, temporary):
    shop.commit().call("remember", text=FACT, evidence=["shop/cart.py"])
    assert "current graph" in sandbox.hook_without_a_deadline(shop)
    shop.write({"shop/cart.py": "def grand_total(): ...\n"})
    first = sandbox.json(shop, "agent", "first-minute", "--query", "grand_total rounded after tax")
    assert FACT in json.dumps(first)
    assert "grand_total" in json.dumps(first)
    recalled = sandbox.json(shop, "memory", "recall", "auditor")
    assert (texts(recalled), recalled["results"][0]["stale"], recalled.get("notices")) == ([FACT], True, None)
    refused = sandbox.run(shop, "memory", "remember", "Rent is due")
    assert (refused.returncode, "sandbox" in refused.stderr, "M1ND_HOME" in refused.stderr) == (
        1,
        True,
        False,
    )
    (private,) = temporary.iterdir()
    assert (private.stat().st_mode & 0o777, len(list(private.rglob("index.db")))) == (0o700, 1)
    assert not any(b"auditor" in each.read_bytes() for each in private.rglob("*") if each.is_file())


@pytest.mark.parametrize("has_others", [False, True])
def test_a_project_that_was_never_seen_is_answered(sandbox, shop, repo, temporary, has_others):
    if has_others:
        repo.write({"a.py": ""}).call("remember", text=FACT)
    shop.commit()
    wait_until(lambda: "current graph" in sandbox.hook(shop), seconds=120)
    inode = next(temporary.rglob("index.db")).stat().st_ino
    assert "vat" in json.dumps(sandbox.json(shop, "agent", "first-minute", "--query", "value added tax"))
    with sandbox.server(shop) as server:
        assert server.call("seek", query="vat")["results"][0]["label"] == "vat"
        assert server.call("recall", query="auditor")["results"] == []
        with pytest.raises(Refused, match="make that folder writable"):
            server.call("remember", text="Rent is due")
    assert [each.stat().st_ino for each in temporary.rglob("index.db")] == [inode]


@pytest.mark.parametrize("writer", ["running", "killed", "killed, and its shared memory is lost"])
def test_what_is_still_in_the_log_is_read(sandbox, shop, writer):
    with Server(shop) as outside:
        outside.call("remember", text=FACT)
        data = shop.runtime().folders.data
        if writer != "running":
            outside.process.kill()
            outside.process.wait()
        if "lost" in writer:
            (data / "memory.db-shm").unlink()
        assert b"auditor" not in (data / "memory.db").read_bytes()
        assert texts(sandbox.json(shop, "memory", "recall", "auditor")) == [FACT]


def test_a_server_inside_sees_what_is_stored_outside_meanwhile(mounted, shop):
    with mounted.server(shop.commit()) as inside:
        for count, text in enumerate(["The kiln runs at 900", "Ana owns the kiln", "The kiln is blue"]):
            assert len(inside.call("recall", query="kiln")["results"]) == count
            shop.call("remember", text=text)


def ask_every_question(folder):
    """In a mount namespace, in one process that was at work before its home became read-only."""
    with closing(Caller(folder, 1, oddness=[0])) as caller:
        caller.call_each_tool()
        caller.make_things()
        caller.runtime.release()
        gc.collect()  # It closes the stores.
        subprocess.run(["mount", "--bind", "-o", "ro", Path.home(), Path.home()], check=True)
        caller.runtime = Runtime(caller.repo.root)
        caller.answered.clear()
        for tool in all_tools():
            arguments = caller.values.arguments(tool)
            with suppress(M1ndError):
                meant, given = unwrap(tool.name, arguments)
                if not meant.writes_with(meant.accept(given)):
                    caller.call(tool.name, arguments)
    print(json.dumps([len(caller.answered), sorted({each.tool for each in caller.failures})]))


def test_every_question_is_answered(tmp_path):
    script = f"from tests.faults.test_sandbox import *; ask_every_question({str(tmp_path)!r})"
    command = [need("unshare"), "--map-root-user", "--mount", sys.executable, "-c", script]
    done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    answered, failed = json.loads(done.stdout)
    assert (answered > 50, failed) == (True, [])


def test_a_registry_of_the_first_format_is_read_without_being_migrated(mounted, shop):
    shop.commit().call("remember", text=FACT)
    in_the_first_format(shop)
    assert texts(mounted.json(shop, "memory", "recall", "auditor")) == [FACT]
    with closing(sqlite3.connect(shop.runtime().registry.file)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)


def test_memory_that_may_not_even_be_read_is_not_called_empty(home, shop):
    shop.call("remember", text=FACT)
    shop.runtime().user_folders.data.chmod(0)
    done = Sandbox("permissions", home).run(shop, "memory", "recall", "auditor")
    assert (done.returncode, "Nothing has been" in done.stdout) == (1, False)


@pytest.mark.parametrize("squatter", ["link", "open folder", "another's folder"])
def test_a_name_that_is_taken_in_the_temporary_folder_is_not_used(mounted, shop, temporary, squatter):
    # In the mount namespace this user is root.
    taken, trap = temporary / "m1nd-0", temporary / "trap"
    trap.mkdir(mode=0o700)
    if squatter == "link":
        taken.symlink_to(trap)
    else:
        taken.mkdir(mode=0o700)
        if squatter == "another's folder" and os.geteuid() == 0:
            os.chown(taken, 12345, 12345)
        else:
            taken.chmod(0o777)
    for _ in range(2):
        mounted.json(shop, "call", "ingest")
    (used,) = temporary.glob("m1nd-0-*")
    assert (list(taken.iterdir()), used.stat().st_mode & 0o777) == ([], 0o700)


def test_a_writable_home_needs_no_temporary_folder(temporary):
    assert (StateFolders.for_user().read_only_cache, list(temporary.iterdir())) == (None, [])
