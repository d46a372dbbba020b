import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from m1nd_runtime.errors import InvalidInput, NotFound
from m1nd_runtime.runtime.runtime import Runtime
from tests.investigations.moves import VAT, edit, move_tax
from tests.support import call_tool

RULES = {
    "xray.manifest.json": json.dumps(
        {"ratified": True, "forbid": [["shop/storage", "shop/utils"], ["shop/scale", "shop/tax"]]}
    )
}


def tick(repo):
    reply = repo.call("daemon_tick")
    return [each["kind"] for each in reply["raised"]], [each["kind"] for each in reply["resolved"]]


def listed(repo, **arguments):
    return repo.call("alerts_list", **arguments)["alerts"]


QUIET = ([], [])


def test_a_dangling_use_is_raised_once_and_resolved_when_the_last_is_mended(shop):
    shop.call("daemon_start")
    edit(shop, "shop/utils.py", "def log", "def say")
    assert tick(shop) == (["dangling_use"], [])
    [alert] = listed(shop)
    assert (alert["severity"], alert["file_path"], alert["line"]) == ("error", "shop/cart.py", 2)
    assert alert["message"].startswith("7 uses of")
    for path in ("shop/cart.py", "shop/tax.py"):
        edit(shop, path, "log", "say")
        assert tick(shop) == QUIET
    assert listed(shop)[0]["evidence"] == ["shop/storage.py:1", "shop/storage.py:7"]
    edit(shop, "shop/storage.py", "log", "say")
    assert tick(shop) == ([], ["dangling_use"])
    assert (listed(shop), shop.call("daemon_status")["unacked_alerts"]) == ([], 0)
    [past] = listed(shop, include_resolved=True)
    assert (past["alert_id"], past["status"]) == (alert["alert_id"], "resolved")


def test_a_use_that_may_still_work_is_a_warning_with_its_doubt_and_north_mentions_it(shop):
    shop.write({"gift.py": "from shop.cart import Cart\nclass Gift(Cart):\n    def total(self): ...\n"})
    shop.call("daemon_start")
    edit(shop, "shop/cart.py", "def total", "def sum")
    [alert] = listed(shop)
    assert (alert["severity"], "Gift still has it" in alert["message"]) == ("warning", True)
    assert "alerts_list" in shop.call("north", task="totals")["notices"][0]


def test_code_that_came_after_the_start_is_watched_too(shop):
    shop.call("daemon_start")
    shop.write({"a.py": "def new(): ...\n", "b.py": "from a import new\n"})
    assert tick(shop) == QUIET
    (shop.root / "a.py").unlink()
    assert tick(shop) == (["dangling_use"], [])


def test_a_whole_move_and_an_ordinary_edit_raise_nothing(shop):
    shop.call("remember", text="The rate is flat", evidence=["vat"])
    shop.call("daemon_start")
    move_tax(shop)
    edit(shop, "shop/cart.py", ", 2)", ", 3)")
    reply = shop.call("daemon_tick", max_files=2)
    assert (reply["raised"], reply["changed_files_detected"], len(reply["changed_files"])) == ([], 3, 2)


def test_a_file_that_does_not_parse_neither_raises_nor_resolves(shop):
    shop.call("daemon_start")
    shop.write({"shop/utils.py": "def (message:\n"})
    assert tick(shop) == QUIET
    shop.write({"shop/utils.py": "def say(message): ...\n"})
    assert tick(shop) == (["dangling_use"], [])
    shop.write({"shop/utils.py": "def (message:\n"})
    assert tick(shop) == QUIET


def test_an_acknowledged_alert_stays_away_until_its_cause_comes_back(shop):
    shop.call("remember", text="The rate is flat", evidence=["vat"])
    shop.call("daemon_start")
    edit(shop, "shop/tax.py", "* RATE", "* RATE * 2")
    [alert] = listed(shop)
    with pytest.raises(NotFound, match="alert_9"):
        shop.call("alerts_ack", alert_ids=[alert["alert_id"], "alert_9"])
    assert shop.call("alerts_ack", alert_ids=[alert["alert_id"]], agent_id="ada")["acked"] == 1
    edit(shop, "shop/tax.py", "* 2", "* 3")
    assert (listed(shop), listed(shop, include_acked=True)[0]["acked_by"]) == ([], "ada")
    edit(shop, "shop/tax.py", " * 3", "")
    assert tick(shop) == ([], ["stale_memory"])
    edit(shop, "shop/tax.py", "* RATE", "* RATE * 2")
    assert tick(shop) == (["stale_memory"], [])


def test_only_a_new_violation_is_raised(shop):
    shop.write(RULES).call("daemon_start")
    (shop.root / "shop/storage").mkdir()
    (shop.root / "shop/storage.py").rename(shop.root / "shop/storage/__init__.py")
    assert tick(shop) == QUIET
    edit(shop, "shop/scale.py", "def weigh", "from shop.tax import vat\ndef weigh")
    assert tick(shop) == (["boundary_violation"], [])
    shop.write({"xray.manifest.json": "{"})
    reply = shop.call("daemon_tick")
    assert (reply["resolved"], "not valid JSON" in reply["not_checked"]["boundary_violation"]) == ([], True)
    shop.write(RULES)
    edit(shop, "shop/scale.py", "from shop.tax import vat\n", "")
    assert tick(shop) == ([], ["boundary_violation"])


def test_a_lock_raises_as_its_strategy_says(shop):
    held = {"lock_id": shop.call("lock_create", scope="node", root_nodes=["vat"])["lock_id"]}
    assert "stopped" in shop.call("lock_watch", **held, strategy="on_ingest")["notices"][0]
    shop.call("daemon_start")
    edit(shop, "shop/tax.py", "* RATE", "* RATE * 2")
    assert tick(shop) == (["lock_changed"], [])
    assert VAT in listed(shop)[0]["message"]
    shop.call("lock_rebase", **held)
    assert tick(shop) == ([], ["lock_changed"])
    edit(shop, "shop/tax.py", "* 2", "* 3")
    for strategy in ("manual", "on_learn"):
        shop.call("lock_watch", **held, strategy=strategy)
        assert tick(shop) == QUIET
    shop.call("learn", query="tax", feedback="correct", node_ids=["vat"])
    assert [each["status"] for each in listed(shop, include_resolved=True)] == ["open", "resolved"]


def test_watch_paths_narrow_what_is_raised_even_once_they_are_deleted(shop):
    with pytest.raises(NotFound, match="matches nothing"):
        shop.call("daemon_start", watch_paths=["nowhere"])
    assert not shop.call("daemon_status")["active"]
    shop.call("daemon_start", watch_paths=["shop/storage.py", "tests"])
    edit(shop, "shop/tax.py", "def vat", "def levy")
    (shop.root / "shop/storage.py").unlink()
    assert tick(shop) == QUIET
    edit(shop, "shop/cart.py", "class Cart", "class Basket")
    assert "dangling_use" in tick(shop)[0]


def test_without_a_server_it_says_that_nothing_ticks(shop, m1nd, monkeypatch):
    monkeypatch.chdir(shop.root)
    started = m1nd("call", "daemon_start").json
    assert (started["active"], started["ticks_by_itself"], "No server" in started["note"]) == (
        True,
        False,
        True,
    )
    edit(shop, "shop/tax.py", "def vat", "def levy")
    unchecked = call_tool(Runtime(shop.root, read_only=True), "alerts_list", {}).result
    assert (unchecked.alerts, "read-only" in unchecked.note) == ([], True)
    assert m1nd("call", "alerts_list").json["total"] == 1


def test_stopping_keeps_the_alerts_and_a_new_start_judges_them_again(shop):
    shop.call("daemon_start")
    edit(shop, "shop/tax.py", "def vat", "def levy")
    tick(shop)
    assert shop.call("daemon_stop")["open_alerts"] == 1
    with pytest.raises(InvalidInput, match="daemon_start"):
        tick(shop)
    assert "stopped" in shop.call("alerts_list")["note"]
    assert shop.call("daemon_start")["open_alerts"] == 1
    shop.call("daemon_stop")
    edit(shop, "shop/tax.py", "def levy", "def vat")
    assert shop.call("daemon_start")["open_alerts"] == 0


def test_each_worktree_has_its_own_daemon(shop, tmp_path):
    shop.commit().git("worktree", "add", "-q", tmp_path / "other")
    shop.call("daemon_start")
    assert not shop.call("daemon_status", root=str(tmp_path / "other"))["active"]


def test_the_first_format_still_opens(shop):
    folder = shop.runtime().folders.data / "monitoring"
    folder.mkdir(parents=True)
    with closing(sqlite3.connect(folder / "main.db")) as db:
        db.executescript((Path(__file__).parent / "monitoring-v1.sql").read_text())
    edit(shop, "shop/tax.py", "def vat", "def levy")
    assert [(each["alert_id"], each["status"]) for each in listed(shop)] == [("alert_1", "open")]
    edit(shop, "shop/tax.py", "def levy", "def vat")
    assert tick(shop) == ([], ["dangling_use"])
