import json
import random
import resource
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from m1nd_runtime.memory.storage.sqlite_store import SqliteStore
from m1nd_runtime.runtime.runtime import Runtime
from tests.support import call_tool, run_m1nd

WRITER = """
import sys
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.runtime.runtime import Runtime
from m1nd_runtime.tools import dispatch

def call_tool(runtime, tool, arguments):
    return Call(runtime).run(lambda call: dispatch(call, tool, arguments))
runtime, name = Runtime(sys.argv[1]), sys.argv[2]
for n in range(int(sys.argv[3])):
    if n % 4 == 3:
        claims = [{"label": "c", "text": f"note {n} of {name}"}]
        (made,) = call_tool(runtime, "memorize", {"node_label": f"{name} {n}", "claims": claims}).result.ids
    else:
        made = call_tool(runtime, "remember", {"text": f"fact {n} of {name}" if n else "shared"}).result.id
    print(made, flush=True)
"""


def writer(shop, name, count):
    return subprocess.Popen(
        [sys.executable, "-c", WRITER, shop.root, name, str(count)], stdout=subprocess.PIPE, text=True
    )


def stored(memory):
    return {row["id"]: row for row in memory("list", "--limit", 10_000).json["results"]}


def test_eight_writers_lose_nothing_and_repeat_nothing(shop, memory):
    writers = [writer(shop, f"w{n}", 20) for n in range(8)]
    acknowledged = {each for process in writers for each in process.communicate()[0].split()}
    assert [process.returncode for process in writers] == [0] * 8
    assert (stored(memory).keys(), len(acknowledged)) == (acknowledged, 8 * 19 + 1)
    assert len(list(shop.runtime().folders.data.glob("agent-memory/*"))) == 8 * 5


def test_an_acknowledged_write_survives_a_kill(shop, memory):
    dice, acknowledged = random.Random(1), set()
    for round_number in range(4):
        writers = [writer(shop, f"r{round_number}w{n}", 10_000) for n in range(2)]
        acknowledged |= {process.stdout.readline().strip() for process in writers}
        for process in writers:
            time.sleep(dice.uniform(0.01, 0.1))
            process.kill()
            acknowledged |= set(process.communicate()[0].split())
    rows, data = stored(memory), shop.runtime().folders.data
    assert acknowledged <= rows.keys()
    assert len(list(data.glob("agent-memory/*.light.md"))) == sum("note" in row for row in rows.values())
    SqliteStore(data / "memory.db").file.check()


def test_a_disk_without_room_is_an_error_and_the_store_is_intact(shop, memory, tmp_path):
    kept = memory("remember", "The kiln runs at 900").json["id"]
    (tmp_path / "big").write_text(
        "\n".join(json.dumps({"text": f"{n} " + "clay " * 2_000}) for n in range(60))
    )
    limit = (300_000, 300_000)
    ran = run_m1nd(
        "memory",
        "import",
        tmp_path / "big",
        "--repo",
        shop.root,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit),
    )
    assert (ran.returncode, "free space" in ran.stderr, "Traceback" in ran.stderr) == (1, True, False)
    assert list(stored(memory)) == [kept]


def test_a_store_of_the_first_format_opens(agent, shop):
    agent.runtime.folders.data.mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("memory-v1.db"), agent.runtime.folders.data / "memory.db")
    new, old = agent.recall(query="rounding of totals")["results"]
    assert (new["text"], old["superseded_by"]) == ("Totals are rounded once, after tax", new["id"])
    assert [each["status"] for each in new["evidence"]] == ["unchanged"] * 3
    shop.write({"shop/cart.py": "# Moved down.\n" + (shop.root / "shop/cart.py").read_text()})
    assert agent.show(new["id"])["stale"] is False
    assert agent.texts(agent.found("降温")[0]) == ["窑炉用fan降温", "窑炉用水降温"]
    assert agent.boot_memory(action="get", key="tests")["entry"]["value"] == {"run": "pytest"}
    assert agent.remember(text=new["text"])["action"] == "skipped"
    assert agent.note("Kiln", "It runs at 950")["superseded"]


def test_a_newer_store_is_refused_untouched(shop, memory):
    memory("remember", "The kiln runs at 900")
    with closing(sqlite3.connect(file := shop.runtime().folders.data / "memory.db")) as db:
        db.execute("PRAGMA user_version = 99")
    before = file.read_bytes()
    for arguments in (["remember", "more"], ["recall", "kiln"], ["gc", "--apply"]):
        assert "newer m1nd" in memory(*arguments).err
    assert (file.read_bytes(), memory("verify", "--check").code) == (before, 2)


def test_memory_outlives_the_index(agent, memory):
    claim = agent.learn("Tax is a fifth", evidence=["vat"])
    shutil.rmtree(agent.runtime.folders.cache)
    assert list(stored(memory)) == [claim]


def test_recall_writes_nothing_when_read_only_and_does_not_wait_for_a_writer(agent, shop):
    claim = agent.learn("Tax is a fifth")
    assert call_tool(Runtime(shop.root, read_only=True), "recall", {"query": "tax"}).result.results
    with SqliteStore(agent.runtime.folders.data / "memory.db").writing():
        assert agent.found("tax") == [claim]
    assert agent.show(claim)["accesses"] == 0
