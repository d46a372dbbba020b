"""What can go wrong around a m1nd at work. Each raises if something is lost, and returns what it counted.

Each takes a folder that holds M1ND_HOME as `state`, the kind of session, seeded dice and a number of rounds.
"""

import gc
import itertools
import json
import os
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from m1nd_runtime.workspace.listing import CLOCK_TICK_NS
from tests.faults.arguments import Caller
from tests.faults.sessions import Cli, Ended, Refused, Server, Stepper, Writes
from tests.serving import wait_until
from tests.support import CHECKOUT, SHOP, Repo, many_modules, need

SESSIONS = {"cli": Cli, "server": Server}
QUESTIONS = [
    ("seek", {"query": "step total"}),
    ("search", {"query": "step1"}),
    ("north", {"task": "totals are rounded before tax"}),
    ("impact", {"node_id": "step1"}),
    ("surgical_context_v2", {"symbol": "step2"}),
    ("batch_view", {"files": ["big/*.py"]}),
    ("review_changes", {}),
    ("predict", {"changed_node": "shop/cart.py"}),
    ("audit", {}),
    ("twins", {}),
    ("metrics", {}),
    ("document_drift", {}),
    ("recall", {"query": "seen again"}),
]
_INDEXING = ("update", "first", "worktree")
# The largest is enough for worker processes, and for a server to index on a thread of its own.
_EDIT_SIZES = (1, 1, 5, 5, 30, 130)
_DISK_BYTES = 64 * 2**20


def _project(folder):
    return Repo(folder / "shop").write(SHOP).write(many_modules(32)).commit()


def _edit(repo, dice, sizes=_EDIT_SIZES):
    count, mark = dice.choice(sizes), dice.randrange(10**9)
    repo.write({path: f"{text}def mark{mark}(): ...\n" for path, text in many_modules(count).items()})


def _index(repo, session, dice, how=None, sizes=_EDIT_SIZES):
    """An update, a first build, or a new worktree's, which starts from a copy of another's index."""
    how = how or dice.choice(_INDEXING)
    if how == "worktree":
        repo.git("worktree", "add", "-q", "--detach", tree := repo.root.with_name(f"tree{dice.random()}"))
        session.call("seek", query="vat", root=str(tree))
        return
    _edit(repo, dice, sizes)
    if how == "first":
        shutil.rmtree(repo.runtime().user_folders.cache, ignore_errors=True)
    session.call("ingest")


def _assert_sound(repo, writes, since=0, index=True):
    # A note's file that m1nd wrote and did not get to record must not pass for somebody's edit.
    assert repo.call("recent").get("notices") is None
    assert writes.lost(repo, since) == []
    for tree in map(Repo, repo.root.parent.glob("tree*")):
        assert tree.export() == tree.cold_export()
        repo.git("worktree", "remove", tree.root)
    assert not index or repo.export() == repo.cold_export()
    for store in repo.runtime().user_folders.data.rglob("*.db"):
        with closing(sqlite3.connect(store)) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)], store


def kills(folder, start, dice, rounds):
    repo, writes, counts = _project(folder), Writes(), Counter()
    for _ in range(rounds):
        since, doing = len(writes.acknowledged), "starting"
        with start(repo) as session, suppress(Ended):
            timer = threading.Timer(dice.uniform(0, dice.choice([0.02, 0.1, 0.4])), session.process.kill)
            # Counted in calls and then in time, so that a slow machine is not always killed at its first.
            calls_left = dice.choice([1, 3, 6, 12])
            while True:
                if calls_left == 0:
                    timer.start()
                calls_left -= 1
                if dice.random() < 0.2:
                    doing = "indexing"
                    _index(repo, session, dice)
                else:
                    doing = "writing"
                    writes.make(session, dice.choice(Writes.KINDS))
        assert calls_left < 0, "it ended by itself"
        counts[f"kills while {doing}"] += 1
        _assert_sound(repo, writes, since)
    assert writes.lost(repo) == []
    return counts + Counter({"acknowledged writes": len(writes.acknowledged)})


def kills_at_each_step(folder, dice, works=(*_INDEXING, *Writes.KINDS)):
    repo, writes, counts = Repo(folder / "shop").write(SHOP).commit(), Writes(), Counter()
    with Stepper(repo) as session:
        for work in works:
            for session.last_step in itertools.count(1):
                since = len(writes.acknowledged)
                try:
                    if work in _INDEXING:
                        _index(repo, session, dice, work, sizes=[3])
                    else:
                        writes.make(session, work)
                    break
                except Ended:
                    counts["kills"] += 1
                    _assert_sound(repo, writes, max(0, since - 1), index=work in _INDEXING)
                    if work not in _INDEXING:
                        writes.make(repo, work)
    _assert_sound(repo, writes)
    return counts + Counter({"acknowledged writes": len(writes.acknowledged)})


def _mount(*arguments):
    subprocess.run(["mount", *map(str, arguments)], check=True)


def _small_disk(folder):
    (state := folder / "state").mkdir()
    _mount("-t", "tmpfs", "-o", f"size={_DISK_BYTES}", "tmpfs", state)
    return state


@contextmanager
def _filled(disk, free_bytes, free_files=None):
    def shrink():
        room = os.statvfs(disk)
        # A size of 0 would mean no limit.
        size = max(1, (room.f_blocks - room.f_bfree) * room.f_frsize + free_bytes)
        files = 100_000 if free_files is None else room.f_files - room.f_ffree + free_files
        command = ["mount", "-o", f"remount,size={size},nr_inodes={files}", disk]
        return subprocess.run(command, stderr=subprocess.DEVNULL).returncode == 0

    # It fails if a server's bookkeeping has taken more room in between.
    wait_until(shrink, seconds=10)
    yield
    _mount("-o", f"remount,size={_DISK_BYTES},nr_inodes=100000", disk)


@contextmanager
def _read_only(disk):
    _mount("--bind", "-o", "ro", disk, disk)
    yield
    subprocess.run(["umount", "--lazy", disk], check=True)


def _work_through(trouble, folder, start, dice, rounds, cause):
    """Each call works or names the cause, and once that is gone the same process works again."""
    repo, disk, writes, counts = _project(folder), _small_disk(folder), Writes(), Counter()
    with start(repo) as session:
        for number in range(rounds):
            since = len(writes.acknowledged)
            with trouble(disk, number):
                for step in dice.sample([*Writes.KINDS, "index", *dice.sample(QUESTIONS, 3)], 8):
                    try:
                        if step == "index":
                            _index(repo, session, dice)
                        elif step in Writes.KINDS:
                            writes.make(session, step)
                        else:
                            session.call(step[0], **step[1])
                        counts["calls that worked"] += 1
                    except Refused as refusal:
                        assert re.search(cause, str(refusal)), refusal  # noqa: PT017
                        counts["calls refused with the cause"] += 1
            for kind in dice.sample(Writes.KINDS, 3):
                writes.make(session, kind)
            assert "damaged" not in str(session.call("ingest").get("notices"))
            _assert_sound(repo, writes, since)
    assert writes.lost(repo) == []
    return counts + Counter({"acknowledged writes": len(writes.acknowledged)})


def full_disk(folder, start, dice, rounds):
    def trouble(disk, number):
        if number % 4 == 1:
            return _filled(disk, _DISK_BYTES // 2, free_files=dice.randrange(4))
        return _filled(disk, dice.choice([0, 4096, 2**15, 2**16, 2**17]) + 4096 * dice.randrange(3))

    return _work_through(
        trouble, folder, start, dice, rounds, "(?i)(is full|no space left).* free some space"
    )


def read_only(folder, start, dice, rounds):
    cause = "(?i)read-only file system.* make that folder writable"
    return _work_through(lambda disk, _: _read_only(disk), folder, start, dice, rounds, cause)


def first_read_while_read_only(folder, start, dice, rounds):
    """Each file is then opened for reading alone. That must not outlast the cause."""
    repo, disk, writes, counts = _project(folder), _small_disk(folder), Writes(), Counter()
    # Its open connections keep what it wrote in each database's log.
    with Server(repo) as holder:
        for kind in Writes.KINDS:
            writes.make(holder, kind)
        for _ in range(rounds):
            time.sleep(CLOCK_TICK_NS / 1e9)
            for _ in range(2):
                holder.call("seek", query="vat")
            with start(repo) as session:
                with _read_only(disk):
                    for ask in [lambda call: call("seek", query="vat"), *dict(writes.acknowledged).values()]:
                        with suppress(Refused):
                            counts["reads that worked"] += bool(ask(session.call))
                _index(repo, session, dice, "update", sizes=(1,))
                for kind in Writes.KINDS:
                    writes.make(session, kind)
    assert writes.lost(repo) == []
    return counts


def every_tool_without_room(folder, start, dice, rounds):
    disk = _small_disk(folder)
    with closing(Caller(folder, dice.random(), oddness=[0])) as caller:
        for number in range(rounds):
            caller.make_things()
            caller.runtime.release()
            with _read_only(disk) if number % 2 else _filled(disk, dice.choice([0, 2**15, 2**17])):
                caller.call_each_tool()
                caller.runtime.release()
    return _told(caller, "is full|No space left|read-only file system")


def every_tool_on_damaged_stores(folder, start, dice, rounds):
    """What is damaged here is the user's data, so it is named and left as it is."""
    data, sound = folder / "state/data", folder / "sound"
    with closing(Caller(folder, dice.random(), oddness=[0])) as caller:
        caller.call_each_tool()
        for _ in range(rounds):
            caller.runtime.release()
            gc.collect()  # It closes the stores.
            shutil.copytree(data, sound)
            for file in sorted(data.glob("projects/**/*")):
                if file.is_file() and dice.random() < 0.5:
                    _spoil(file, dice)
            caller.call_each_tool()
            caller.runtime.release()
            gc.collect()
            shutil.rmtree(data)
            sound.rename(data)
    return _told(caller, "damaged|cannot be read")


def _told(caller, cause):
    told = [each for each in caller.failures if each.blames_the_state and re.search(cause, each.kind)]
    assert len(told) == len(caller.failures), {
        each.kind: each for each in caller.failures if each not in told
    }
    return Counter({"calls that worked": caller.answered.total(), "calls refused with the cause": len(told)})


def _spoil(file, dice):
    size = file.stat().st_size
    how = dice.choice(["truncated", "truncated", "emptied", "overwritten", "deleted"])
    if how == "deleted":
        file.unlink()
    elif how == "overwritten":
        with file.open("r+b") as stream:
            stream.seek(dice.randrange(size + 1) // 4096 * 4096)
            stream.write(dice.randbytes(4096))
    else:
        os.truncate(file, dice.randrange(size + 1) if how == "truncated" else 0)
    return how


def spoiled_caches(folder, start, dice, rounds):
    repo, writes, counts = _project(folder), Writes(), Counter()

    def answers(call):
        replies = [call(tool, **arguments) for tool, arguments in (*QUESTIONS[:2], *QUESTIONS[3:5])]
        replies.append(call("timeline", node="shop/cart.py"))
        return [{**each, "elapsed_ms": 0, "notices": None} for each in replies]

    with start(repo) as session:
        for number in range(rounds):
            writes.make(session, Writes.KINDS[number % len(Writes.KINDS)])
            _edit(repo, dice)
            expected = answers(session.call)
            # SQLite maps a -shm file into memory, and the system ends a process whose mapped file shrinks.
            files = [each for each in sorted((folder / "state/cache").rglob("*")) if each.is_file()]
            files = [each for each in files if not each.name.endswith("-shm")]
            large = sorted(files, key=lambda each: each.stat().st_size)[-3:]
            spoiled = {each: _spoil(each, dice) for each in sorted({dice.choice(files), dice.choice(large)})}
            counts["files spoiled"] += len(spoiled)
            assert answers(session.call) == expected, spoiled
            _edit(repo, dice)
            session.call("ingest")
            assert repo.export() == repo.cold_export(), spoiled
    _assert_sound(repo, writes)
    return counts


def branch_switches(folder, start, dice, rounds):
    repo, counts = _project(folder), Counter()
    repo.git("checkout", "-q", "-b", "other")
    repo.git("rm", "-q", "-r", "big", "docs")
    shorter = {path: text.partition("\n\n")[2] for path, text in many_modules(20).items()}
    repo.write(shorter | {"docs": "A file now.\n", "big/m30.py/a.py": "def only_on_other(): ...\n"}).commit()
    branch, failures = ["other"], []

    def switch(stop, pause):
        try:
            while not stop.wait(pause):
                branch[0] = "main" if branch[0] == "other" else "other"
                repo.git("checkout", "-q", branch[0])
                counts["switches"] += 1
        except AssertionError as error:
            failures.append(error)

    with start(repo) as session:
        for _ in range(rounds):
            stop = threading.Event()
            switcher = threading.Thread(target=switch, args=(stop, dice.choice([0, 0.01, 0.05])))
            switcher.start()
            try:
                for tool, arguments in dice.sample(QUESTIONS, 6):
                    # Halfway through a checkout a file or a symbol can be missing, and that is the answer.
                    try:
                        session.call(tool, **arguments)
                        counts["questions answered"] += 1
                    except Refused as refusal:
                        assert re.search(r"step\d|big/|changing", str(refusal)), refusal  # noqa: PT017
                        counts["questions about what was just gone"] += 1
            finally:
                stop.set()
                switcher.join()
            assert failures == [], "m1nd got in git's way"
            hits = session.call("seek", query="only_on_other")["results"]
            assert ("only_on_other" in [each["label"] for each in hits]) == (branch[0] == "other")
            assert repo.export() == repo.cold_export()
    return counts


ON_A_DISK_OF_THEIR_OWN = (full_disk, read_only, first_read_while_read_only, every_tool_without_room)


def suffer(disaster, folder, session, seed, rounds):
    if disaster not in ON_A_DISK_OF_THEIR_OWN:
        return disaster(Path(folder), SESSIONS[session], random.Random(seed), rounds)
    # In a mount namespace, which no other process sees and which ends with this one.
    command = [need("unshare"), "--map-root-user", "--mount", sys.executable, "-m", __name__]
    arguments = map(str, [disaster.__name__, folder, session, seed, rounds])
    done = subprocess.run([*command, *arguments], cwd=CHECKOUT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-6_000:]
    return Counter(json.loads(done.stdout))


if __name__ == "__main__":
    name, folder, session, seed, rounds = sys.argv[1:]
    print(json.dumps(globals()[name](Path(folder), SESSIONS[session], random.Random(int(seed)), int(rounds))))
