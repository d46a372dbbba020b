"""What the MCP server costs, through real processes.

    python -m tests.benchmarks.server start|fresh|share|load TREE
    python -m tests.benchmarks.server warm TREE --edit FILE --symbol NAME ... [--question WORDS]

All but `start` work on a copy of the tree. `warm` and `share` start from no index; the others keep
theirs under M1ND_HOME. Times are compared only within one run.
"""

import argparse
import json
import os
import random
import shutil
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

import psutil

from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.listing import list_workspace
from tests import serving
from tests.serving import M1ND_MCP, Owner, Wire, connected

serving.PATIENCE = 900

BARE_SERVER = """
import anyio, mcp_types
from mcp.server import Server
from mcp.server.stdio import stdio_server

async def list_tools(context, params):
    return mcp_types.ListToolsResult(tools=[mcp_types.Tool(name="echo", input_schema={"type": "object"})])

async def main():
    server = Server("bare", on_list_tools=list_tools)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())

anyio.run(main)
"""


def timed(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def megabytes(process):
    return round(psutil.Process(process.pid).memory_info().rss / 2**20)


@contextmanager
def copy_of(tree):
    with tempfile.TemporaryDirectory() as folder:
        yield Path(shutil.copytree(tree, f"{folder}/tree", symlinks=True))


def start(options):
    """From the start to the reply to tools/list, against the SDK's low-level server with one tool."""

    def once(program, env=None):
        began = time.perf_counter()
        with Wire(options.tree, program=program, env=env) as server:
            listed = server.greet().ask("tools/list")["result"]
            seconds = time.perf_counter() - began
        return seconds, len(listed["tools"]), len(json.dumps(listed, separators=(",", ":")))

    pairs = [(once([M1ND_MCP])[0], once([sys.executable, "-P", "-c", BARE_SERVER])[0]) for _ in range(11)]
    ours, bare = (median(each) for each in zip(*pairs, strict=True))
    lists = {tier: once([M1ND_MCP], {"M1ND_TOOL_TIER": tier})[1:] for tier in ("core", "default", "full")}
    return {"m1nd_s": ours, "bare_s": bare, "ratio": ours / bare, "tools_and_bytes": lists}


def warm(options):
    """Round trips over stdio, in stat sweeps of the tree. Those after an edit include the index's update."""
    with copy_of(options.tree) as tree, Wire(tree, env={"M1ND_HOME": tree.parent / "state"}) as server:
        time.sleep(2.5)  # Until the copy's files are old enough to have stamps.
        server.greet().call("ingest")
        workspace = Workspace.at(tree)

        def ask(tool, arguments, *, edits):
            if edits:
                with open(tree / options.edit, "a") as file:
                    file.write("\n")
            seconds = timed(lambda: replies.append(server.call(tool, **arguments)))
            assert not replies[-1].keys() & {"error", "candidates"}, replies[-1]
            return seconds

        def measure(tool, **arguments):
            first = ask(tool, arguments, edits=True)
            edited = median(ask(tool, arguments, edits=True) for _ in range(5))
            again = median(ask(tool, arguments, edits=False) for _ in range(5))
            sweep = median(timed(lambda: list_workspace(workspace)) for _ in range(3))
            times = {"never_asked": first, "after_an_edit": edited, "again": again}
            return {name: seconds / sweep for name, seconds in times.items()} | {"sweep_ms": sweep * 1000}

        replies = []
        # A server's first two questions load its code and fill its tables.
        for _ in range(2):
            ask("impact", {"node_id": options.edit, "only": "mentions"}, edits=True)
        found = {f"impact {symbol}": measure("impact", node_id=symbol) for symbol in options.symbol}
        return found | {
            "surgical_context_v2": measure("surgical_context_v2", symbol=options.symbol[0]),
            "search": measure("search", query=options.symbol[0].rpartition(".")[2]),
            "seek": measure("seek", query=options.question),
            "north": measure("north", task=options.question),
        }


def fresh(options):
    """A thousand edits of equal length, made in five ways, each followed at once by a question."""
    dice, stale, times = random.Random(0), 0, []
    with copy_of(options.tree) as tree, Wire(tree) as server:
        server.greet().call("ingest")
        path = tree / "probe_0" / "probe.py"
        path.parent.mkdir()
        path.write_text("")
        for number in range(1000, 2000):
            way, text = dice.randrange(5), f"def probe_{number}(): ...\n"
            before = path.stat()
            if way == 0:
                path.with_suffix(".tmp").write_text(text)
                path.with_suffix(".tmp").replace(path)
            elif way == 1:
                path.unlink()
            elif way == 2:
                path = path.parent.rename(tree / f"probe_{number}") / path.name
            if way:
                path.write_text(text)
            if way == 3:
                os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
            began = time.perf_counter()
            reply = server.call("surgical_context", symbol=f"probe_{number}")
            times.append(time.perf_counter() - began)
            stale += reply.get("file_path") != path.relative_to(tree).as_posix()
    return {"edits": len(times), "stale": stale, "median_ms": median(times) * 1000}


def share(options):
    """Six servers on a tree with no index: the files that each parsed, and what they use once idle."""
    with copy_of(options.tree) as tree, ExitStack() as stack:
        env = {"M1ND_HOME": tree.parent / "state", "M1ND_IDLE_SECONDS": 8}
        servers = [stack.enter_context(Wire(tree, env=env)) for _ in range(6)]
        time.sleep(2.5)  # Until the copy's files are old enough to have stamps.
        started = [megabytes(each.greet().process) for each in servers]
        for server in servers:
            server.begin("tools/call", name="ingest")
        parsed = [server.result()["files_parsed"] for server in servers]
        for server in servers:
            server.call("north", task="where are errors handled")
        in_use = [megabytes(each.process) for each in servers]
        time.sleep(12)

        def cpu():
            return sum(sum(psutil.Process(each.process.pid).cpu_times()[:2]) for each in servers)

        before = cpu()
        time.sleep(10)
        memory = {"started": started, "in_use": in_use, "idle": [megabytes(each.process) for each in servers]}
        return {"files_parsed": parsed, "cpu_s_in_10_s_idle": cpu() - before, "rss_mb": memory}


def load(options):
    """Sixteen SDK clients on one owner. Each edits a file, finds its edit, asks, and writes twice."""
    with copy_of(options.tree) as tree, Owner(tree, env={"M1ND_HOME": tree.parent / "state"}) as owner:
        with connected(f"{owner.url}/mcp") as agent:
            mission = agent.call("mission_start", task="load")["mission_id"]
        done, memory, errors, keys = threading.Event(), [], [], []

        def client(number):
            mode = ["legacy", "auto"][number % 2]
            with connected(f"{owner.url}/mcp", mode=mode, validate_tool_results=False) as agent:
                for turn in range(10**6):
                    if done.is_set():
                        return
                    name = f"load_{number}_{turn}"
                    (tree / f"load_{number}.py").write_text(f"def {name}(): ...\n")
                    try:
                        assert agent.call("impact", node_id=name)["source_label"] == name
                        assert agent.call("seek", query=f"request error {name}")["results"]
                        agent.call("boot_memory", action="set", key=f"client {number}", value=name)
                        agent.call("mission_event", mission_id=mission, event="seek", payload=name)
                        keys.append((number, name))
                    except Exception as error:
                        errors.append(repr(error))

        with ThreadPoolExecutor(16) as threads:
            running = [threads.submit(client, number) for number in range(16)]
            for _ in range(10):
                time.sleep(options.seconds / 10)
                memory.append(megabytes(owner.process))
            done.set()
            for each in running:
                each.result()
        with connected(f"{owner.url}/mcp", validate_tool_results=False) as agent:
            lost = len(keys) - agent.call("mission_next", mission_id=mission)["event_count"]
            for number, name in dict(keys).items():
                lost += (
                    agent.call("boot_memory", action="get", key=f"client {number}")["entry"]["value"] != name
                )
    return {
        "calls": 4 * len(keys),
        "errors": len(errors),
        "first": errors[:1],
        "lost_writes": lost,
        "rss_mb": memory,
    }


if __name__ == "__main__":
    measures = {each.__name__: each for each in (start, warm, fresh, share, load)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("tree", type=lambda given: Path(given).resolve())
    parser.add_argument("--symbol", nargs="+", help="for warm: names that each mean one definition")
    parser.add_argument("--edit", help="for warm: a source file, to which blank lines are added")
    parser.add_argument("--question", default="the session expires too early after a login", help="for warm")
    parser.add_argument("--seconds", type=float, default=60, help="for load")
    given = parser.parse_args()
    print(
        json.dumps(
            json.loads(
                json.dumps(measures[given.measure](given)), parse_float=lambda text: round(float(text), 2)
            )
        )
    )
