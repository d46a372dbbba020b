"""The daemon in real servers. It is observed with daemon_status, which never ticks."""

import json
import sys
import time
from pathlib import Path

import httpx
import pytest

from m1nd_runtime.monitoring.daemon import _switch
from tests.investigations.moves import edit
from tests.serving import PATIENCE, Owner, Wire, connected, wait_until
from tests.support import Repo, many_modules

WITHOUT_INOTIFY = (
    sys.executable,
    "-c",
    "import m1nd_runtime.workspace.inotify as i; i.unwatchable_mount = lambda root: 'nfs'\n"
    "from m1nd_cli.server import main; main()",
)


def status(shop):
    return shop.call("daemon_status")


def wakings(process):
    lines = "".join(each.read_text() for each in Path(f"/proc/{process.pid}/task").glob("*/status"))
    return sum(int(line.split()[1]) for line in lines.split("\n") if line.startswith("voluntary_ctxt"))


def test_a_server_ticks_on_an_edit_sleeps_otherwise_and_leaves_nothing_behind(shop):
    with Wire(shop.root, "--stdio") as server:
        assert server.greet().call("daemon_start", poll_interval_ms=25)["ticks_by_itself"]
        edit(shop, "shop/tax.py", "def vat", "def levy")
        wait_until(lambda: status(shop)["open_alerts"] == 1)
        shop.write({"shop/new/folder.py": "", "shop/tax.py": "def vat(amount): ...\n"})
        wait_until(lambda: status(shop)["open_alerts"] == 0)

        def sleeps():
            before = wakings(server.process)
            time.sleep(1)
            return wakings(server.process) == before

        wait_until(sleeps)
        assert status(shop)["ticks_by_itself"]
        server.process.stdin.close()
        assert server.process.wait(30) == 0
    assert (status(shop)["active"], status(shop)["ticks_by_itself"]) == (True, False)


@pytest.mark.parametrize("options", [{}, {"program": WITHOUT_INOTIFY}], ids=["inotify", "sweeps"])
def test_a_new_server_takes_up_a_started_daemon_unasked_and_lets_go_when_it_is_stopped(shop, options):
    shop.call("daemon_start", poll_interval_ms=25)
    edit(shop, "shop/tax.py", "def vat", "def levy")
    with Wire(shop.root, "--stdio", **options) as server:
        wait_until(lambda: status(shop)["open_alerts"] == 1)
        edit(shop, "shop/utils.py", "def log", "def say")
        wait_until(lambda: status(shop)["open_alerts"] == 2)
        server.greet().call("daemon_stop")
        switch = shop.run(_switch)
        wait_until(lambda: not switch.is_claimed())


def test_the_owner_ticks_for_each_worktree_and_tells_its_listeners(shop, tmp_path):
    shop.commit().git("worktree", "add", "-q", tmp_path / "second")
    second = Repo(tmp_path / "second")
    with (
        Owner(shop.root) as owner,
        httpx.Client(base_url=owner.url, trust_env=False, timeout=PATIENCE) as http,
    ):
        for repo in (shop, second):
            started = http.post(
                "/api/tools/daemon_start", json={"poll_interval_ms": 25, "root": str(repo.root)}
            )
            assert started.json()["ticks_by_itself"]
        with http.stream("GET", "/api/events") as stream:
            lines = stream.iter_lines()
            next(lines)
            events = (json.loads(line[6:]) for line in lines if line.startswith("data: "))
            alerts = (each for each in events if each["event_type"] == "alerts_changed")
            for repo in (second, shop):
                edit(repo, "shop/tax.py", "def vat", "def levy")
                event = next(alerts)
                assert (event["root"], event["raised"]) == (str(repo.root), 1)
            with connected(f"{owner.url}/mcp") as agent:
                mended = {"file_path": "shop/tax.py", "new_content": "def vat(amount): ...\n"}
                agent.call("run_tool", tool="apply", arguments=mended, root=str(shop.root))
            assert next(alerts)["resolved"] == 1
        assert (status(shop)["open_alerts"], status(second)["open_alerts"], owner.log) == (0, 1, [])


def test_of_two_servers_one_ticks_and_the_other_takes_over_even_after_a_kill(shop):
    with Wire(shop.root, "--stdio") as first, Wire(shop.root, "--stdio") as second:
        first.greet().call("daemon_start", poll_interval_ms=25)
        wait_until(lambda: status(shop)["ticks_by_itself"])
        second.greet().call("daemon_status")
        first.process.kill()
        first.process.wait()
        # So many new files are indexed on a thread of their own, and the tick must wait for that.
        shop.write(many_modules(300))
        edit(shop, "shop/tax.py", "def vat", "def levy")
        second.call("daemon_status")
        wait_until(lambda: status(shop)["open_alerts"] == 1)
        assert second.call("alerts_list")["total"] == 1
