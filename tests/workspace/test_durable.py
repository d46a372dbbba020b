import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from m1nd_runtime.errors import Busy, StateError
from m1nd_runtime.workspace.state.durable import DurableFile

NOTES = """
CREATE TABLE notes (body TEXT UNIQUE);  -- a comment; with a semicolon
CREATE TABLE log (body TEXT);
CREATE TRIGGER logged AFTER INSERT ON notes BEGIN INSERT INTO log VALUES (new.body || ';'); END;
"""
OPEN = f"""
import os, sys, pathlib
from m1nd_runtime.workspace.state.durable import DurableFile
store = DurableFile(pathlib.Path(sys.argv[1]), "The store", [{NOTES!r}])
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data ?#%/notes.db"


def opened(path, *later):
    return DurableFile(path, "The store", [NOTES, *later])


def add(store, body):
    with store.write() as db:
        db.execute("INSERT INTO notes (body) VALUES (?)", (body,))


def bodies(store):
    with store.read() as db:
        return [body for (body,) in db.execute("SELECT body FROM notes ORDER BY body")]


def test_only_the_migrations_that_are_due_run(path):
    add(opened(path), "a")
    later = opened(path, lambda db: db.execute("UPDATE notes SET body = body || '!'"))
    assert bodies(later) == bodies(opened(path, "DROP TABLE notes")) == ["a!"]


def test_a_failed_migration_changes_nothing(path):
    add(opened(path), "a")
    with pytest.raises(sqlite3.OperationalError):
        bodies(opened(path, "DELETE FROM notes", "NOT SQL"))
    assert bodies(opened(path)) == ["a"]


def test_nested_writes_stand_or_fall_together(path):
    store = opened(path)

    def add_twice():
        with store.write():
            add(store, "a")
            add(store, "a")

    with pytest.raises(sqlite3.IntegrityError):
        add_twice()
    assert bodies(store) == []


def test_a_newer_format_is_refused_untouched_even_with_its_log_left_behind(path):
    crash = "with store.write() as db: db.execute('PRAGMA user_version = 7')\nos._exit(0)"
    subprocess.run([sys.executable, "-c", OPEN + crash, path], check=True)
    files = [path, path.with_name("notes.db-wal")]
    before = [file.read_bytes() for file in files]
    with pytest.raises(StateError, match=r"newer m1nd \(format 7"):
        add(opened(path), "a")
    assert [file.read_bytes() for file in files] == before


def test_a_running_process_notices_a_migration_by_a_newer_one(path):
    old = opened(path)
    add(old, "a")
    add(opened(path, "ALTER TABLE notes ADD author"), "b")
    with pytest.raises(StateError, match="newer"):
        add(old, "c")


@pytest.mark.parametrize("content", ["noise", "foreign"])
def test_what_is_not_our_database_is_left_alone(path, content):
    path.parent.mkdir()
    if content == "noise":
        path.write_bytes(b"noise" * 500)
    else:
        with closing(sqlite3.connect(path)) as db:
            db.execute("CREATE TABLE theirs (x)")
    before = path.read_bytes()
    with pytest.raises(StateError, match="damaged"):
        add(opened(path), "a")
    assert path.read_bytes() == before


def test_a_full_disk_is_an_error_and_loses_nothing(path):
    store = opened(path)
    add(store, "a")
    with store.read() as db:
        db.execute("PRAGMA max_page_count = 8")
    with pytest.raises(StateError, match="disk is full"):
        add(store, "x" * 100_000)
    store.check()
    assert bodies(store) == ["a"]


def test_a_held_lock_is_reported(path, monkeypatch):
    monkeypatch.setattr("m1nd_runtime.workspace.state.durable.BUSY_SECONDS", 0.05)
    with opened(path).write(), pytest.raises(Busy, match="locked"):
        add(opened(path), "a")


def test_a_write_goes_to_the_file_that_is_there_now(path, tmp_path):
    store = opened(path)
    add(store, "a")
    path.parent.rename(tmp_path / "moved")
    add(store, "b")
    assert bodies(opened(path)) == ["b"]


def test_processes_and_threads_that_start_together_lose_nothing(path):
    write = "with store.write() as db: db.execute('INSERT INTO notes VALUES (?)', sys.argv[2:])"
    children = [subprocess.Popen([sys.executable, "-c", OPEN + write, path, f"p{n}"]) for n in range(6)]
    store = opened(path)
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(lambda n: add(store, f"t{n}"), range(30)))
    assert [child.wait() for child in children] == [0] * 6
    assert len(bodies(store)) == 36
