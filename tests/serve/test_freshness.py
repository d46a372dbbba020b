import json
import sys
import time
from contextlib import ExitStack

import psutil
import pytest
from filelock import FileLock

from m1nd_runtime.workspace.state.folders import ensure_folder
from tests.serving import Wire, wait_until
from tests.support import many_modules


def names(server, path="shop/tax.py"):
    return [each["name"] for each in server.call("surgical_context", file_path=path)["symbols"]]


def test_no_answer_is_stale_whoever_else_changes_the_index(shop):
    with Wire(shop.root) as server:
        server.greet()
        for number in range(100, 200):
            shop.write({"shop/tax.py": f"def v{number}(): ...\n"})
            if number % 10 == 0:
                shop.call("ingest")
            assert names(server) == [f"v{number}"]
        if sys.platform == "linux":
            freshness = server.call("health")["freshness"]
            assert (freshness["method"], freshness["sweeps"] <= 3) == ("inotify", True)
        shop.commit().git("checkout", "-q", "-b", "other")
        shop.write({"shop/tax.py": "def other(): ...\n"}).commit()
        assert names(server) == ["other"]
        shop.git("checkout", "-q", "main")
        assert names(server) == ["v199"]
        assert server.call("health")["git"]["branch"] == "main"
        index = shop.runtime().index.file.path
        index.write_bytes(index.read_bytes()[:5_000])
        assert "damaged" in server.call("ingest")["notices"][0]
        assert names(server) == ["v199"]


def test_a_slow_first_index_is_reported_and_nothing_is_done_twice(repo):
    index = repo.write(many_modules(300)).runtime().index
    with Wire(repo.root, env={"M1ND_INDEX_WAIT_SECONDS": 0.3}) as server:
        server.greet()
        with FileLock(ensure_folder(index.folder) / "lock"):
            for reply in (server.call("seek", query="step7"), server.call("mission_start", task="step7")):
                assert reply.keys() == {"status", "phase", "done", "total", "retry_after_ms", "message"}
                assert reply["status"] == "indexing"
            assert server.call("health")["indexing"]["phase"] == "Waiting for another m1nd"
            assert server.call("help")["found"]
            server.begin("tools/call", name="ingest", _meta={"progressToken": "p"})
            time.sleep(0.6)
        assert server.result()["files_parsed"] == 301
        progress = [each["params"]["progress"] for each in server.notifications]
        assert progress == sorted(set(progress)) != []
        assert server.call("seek", query="step7")["results"][0]["label"] == "step7"
    assert not (repo.runtime().folders.data / "missions.db").exists()


def test_closing_the_input_during_an_index_ends_the_server_and_its_workers(repo):
    with Wire(repo.write(many_modules(3_000)).root) as server:
        server.greet().begin("tools/call", name="ingest", _meta={"progressToken": 1})
        while json.loads(server.line())["params"]["message"] != "Reading files":
            pass
        workers = psutil.Process(server.process.pid).children()
        server.process.stdin.close()
        assert server.process.wait(15) == 0
        wait_until(lambda: not any(each.is_running() and each.status() != "zombie" for each in workers), 15)


@pytest.mark.skipif(sys.platform != "linux", reason="counts inotify descriptors")
def test_servers_that_start_together_share_one_index_and_then_rest(repo):
    repo.write(many_modules(200))
    with ExitStack() as stack:
        servers = [stack.enter_context(Wire(repo.root, env={"M1ND_IDLE_SECONDS": 1})) for _ in range(3)]
        for server in [each.greet() for each in servers]:
            server.begin("tools/call", name="ingest")
        assert sorted(server.result()["files_parsed"] for server in servers) == [0, 0, 201]
        processes = [psutil.Process(server.process.pid) for server in servers]

        def holds_a_graph():
            held = [str(file.path) for each in processes for file in each.open_files()]
            return any("index.db" in path for path in held)

        servers[0].call("health")
        assert holds_a_graph()
        wait_until(lambda: not holds_a_graph())
        time.sleep(1.5)
        before = [each.num_ctx_switches().voluntary for each in processes]
        time.sleep(1)
        assert [each.num_ctx_switches().voluntary for each in processes] == before
        repo.write({"big/m0.py": "def later(): ...\n"})
        assert names(servers[0], "big/m0.py") == ["later"]
