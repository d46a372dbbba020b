"""Runs each command line that it is sent in a child, which is killed just before its Nth step on the disk.

A random kill seldom falls into the microseconds between a rename and the commit that records it.
"""

import contextlib
import importlib
import io
import json
import os
import pkgutil
import signal
import sqlite3
import sys

from m1nd_cli.main import run

_FILE_STEPS = ("os.rename", "os.remove", "os.truncate", "os.chmod", "shutil.copyfile")


def _die_at(last):
    taken, connect = 0, sqlite3.connect

    def step(counts):
        nonlocal taken
        if counts and (taken := taken + 1) == last:
            os.kill(os.getpid(), signal.SIGKILL)

    def traced(*arguments, **options):
        db, is_writing = connect(*arguments, **options), False

        def on_statement(sql):
            nonlocal is_writing
            if sql.startswith("BEGIN"):
                is_writing = "IMMEDIATE" in sql
            step(sql.startswith("PRAGMA wal_check") or (is_writing and sql.startswith(("BEGIN", "COMMIT"))))

        db.set_trace_callback(on_statement)
        return db

    sqlite3.connect = traced
    sys.addaudithook(
        lambda event, details: step(
            event in _FILE_STEPS or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR))
        )
    )


def main():
    # Each step is a fork, which should not have to import these again.
    for name in (
        "answers",
        "edits",
        "index",
        "investigations",
        "learning",
        "memory",
        "missions",
        "monitoring",
    ):
        package = importlib.import_module(f"m1nd_runtime.{name}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if ".postgres." not in module.name:
                importlib.import_module(module.name)
    sys.dont_write_bytecode = True
    for line in sys.stdin:
        last, arguments = json.loads(line)
        if child := os.fork():
            if os.waitpid(child, 0)[1]:
                print("null", flush=True)
            continue
        _die_at(last)
        with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(out):
            code = run(arguments)
        print(json.dumps([code, out.getvalue()]), flush=True)
        os._exit(0)


if __name__ == "__main__":
    main()
