import json
import os
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from m1nd_runtime.errors import Busy
from m1nd_runtime.index.pool import Pool
from tests.support import many_modules, run_m1nd

PAUSES_HALFWAY = """
import sys
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.runtime.runtime import Runtime

def pause(progress):
    if progress.phase == sys.argv[2] and progress.done * 2 >= progress.total:
        print("halfway", flush=True)
        sys.stdin.read()

Call(Runtime(sys.argv[1]), on_progress=pause).run(Call.catch_up)
"""


@pytest.fixture
def paused_writer():
    started = []

    def start(repo, phase):
        command = [sys.executable, "-c", PAUSES_HALFWAY, repo.root, phase]
        started.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        assert started[-1].stdout.readline() == "halfway\n"
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.mark.parametrize("phase", ["Reading files", "Linking uses"])
@pytest.mark.parametrize("had_index", [False, True])
def test_the_next_call_finishes_what_a_killed_one_began(repo, paused_writer, phase, had_index):
    if had_index:
        repo.write({"big/m0.py": "def gone(): ...\n"}).export()
    writer = paused_writer(repo.write(many_modules(200)), phase)
    workers = psutil.Process(writer.pid).children()
    writer.kill()
    writer.wait()
    changes = repo.read(lambda snapshot: snapshot.changes)
    assert changes.added + changes.modified == 201
    assert changes.parsed <= 100
    assert repo.export() == repo.cold_export()
    assert workers
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline and any(map(is_alive, workers)):
        time.sleep(0.05)
    assert not any(map(is_alive, workers))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_busy_index_is_waited_for_and_never_taken_for_damaged(shop, paused_writer, monkeypatch):
    shop.export()
    writer = paused_writer(shop.write({"new.py": "def fresh(): ...\n"}), "Linking uses")
    monkeypatch.setattr("m1nd_runtime.limits.LOCK_WAIT_SECONDS", 0.2)
    with pytest.raises(Busy, match="Nothing is damaged"):
        shop.export()
    writer.communicate()
    reply = shop.call("seek", query="fresh")
    assert (reply["results"][0]["file_path"], "notices" in reply) == ("new.py", False)


def test_processes_that_start_together_build_the_index_once(repo):
    repo.write(many_modules(120))
    with ThreadPoolExecutor(4) as threads:
        runs = list(threads.map(lambda _: run_m1nd("call", "ingest", "--repo", repo.root), range(4)))
    replies = [json.loads(run.stdout) for run in runs]
    assert sorted(reply["files_parsed"] for reply in replies) == [0, 0, 0, 121]
    assert {(reply["edge_count"], "notices" in reply) for reply in replies} == {
        (replies[0]["edge_count"], False)
    }


def test_each_of_several_editors_sees_its_own_edit(shop):
    def edit_and_ask(editor):
        for turn in range(3):
            name = f"edit_{'abcd'[editor]}{'xyz'[turn]}"
            shop.write({f"shop/by_{editor}.py": f"def {name}(): ...\n"})
            done = run_m1nd("call", "surgical_context", json.dumps({"symbol": name}), "--repo", shop.root)
            assert done.returncode == 0, done.stderr
            assert "notices" not in json.loads(done.stdout)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(edit_and_ask, range(4)))
    assert shop.export() == shop.cold_export()


def test_a_full_disk_is_an_error_and_the_next_call_works(repo):
    def no_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    done = run_m1nd("call", "ingest", "--repo", repo.write(many_modules(200)).root, preexec_fn=no_room)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "free space" in done.stderr
    assert repo.export() == repo.cold_export()


def test_an_item_that_crashes_a_worker_is_the_only_one_lost():
    items = [
        "1 + 1",
        f"__import__('os').kill(__import__('os').getpid(), {int(signal.SIGKILL)})",
        "print('noise') or 3",
    ]
    with closing(Pool()) as pool:
        assert list(pool.map(eval, items, workers=2, on_crash=lambda item: "lost")) == [[2, "lost", 3]]
    assert not psutil.Process(os.getpid()).children()
