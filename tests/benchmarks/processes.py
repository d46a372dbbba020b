"""Timing whole processes, with the memory of all that they start."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from m1nd_runtime.workspace.listing import CLOCK_TICK_NS
from tests.support import M1ND

SAMPLE_SECONDS = 0.1
REPORT = "Sorting by a related field fails with an error when the list of results is empty"


class Run(NamedTuple):
    seconds: float
    megabytes: float
    """The highest sum of resident memory over the process and its descendants."""
    output: str

    def then(self, other):
        return Run(self.seconds + other.seconds, max(self.megabytes, other.megabytes), other.output)


def run(command, folder, **variables):
    # Without its bytecode, which an installed wheel has, Python would compile m1nd on each start.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    environment |= {name: str(value) for name, value in variables.items()}
    with tempfile.TemporaryFile() as output:
        began, peak = time.perf_counter(), 0
        child = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=output
        )
        process, next_sample = psutil.Process(child.pid), began
        while child.poll() is None:
            time.sleep(0.005)
            if time.perf_counter() >= next_sample:
                next_sample += SAMPLE_SECONDS
                with suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(each.memory_info().rss for each in family))
        seconds = time.perf_counter() - began
        if child.returncode:
            raise SystemExit(f"{command} exited with {child.returncode}")
        output.seek(0)
        return Run(seconds, peak / 1e6, output.read().decode(errors="replace"))


def first_minute(tree, state, query=REPORT):
    asked = ["--query", query] if query else []
    return run([M1ND, "agent", "first-minute", "--repo", tree, "--json", *asked], tree, M1ND_HOME=state)


def copy_tree(tree, to):
    shutil.copytree(tree, to, symlinks=True)
    let_files_age()
    return Path(to)


def let_files_age():
    """A checkout is mostly older than a tick of the file clock, and is not still being written to disk."""
    if hasattr(os, "sync"):
        os.sync()
    time.sleep(CLOCK_TICK_NS / 1e9)


def megabytes_in(folder):
    return sum(file.stat().st_size for file in Path(folder).rglob("*") if file.is_file()) / 1e6


def add_caller(file, symbol):
    """Append a function that calls `symbol`, and return its name."""
    name = f"added_{time.time_ns()}"
    python, script = f"def {name}():\n    {symbol}()", f"export function {name}() {{ {symbol}() }}"
    with open(file, "a", encoding="utf-8") as opened:
        opened.write(f"\n\n{python if str(file).endswith('.py') else script}\n")
    return name
