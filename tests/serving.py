"""Real servers, and two clients for them: the SDK's own, and one that sends whatever bytes it is given."""

import json
import os
import queue
import re
import shutil
import subprocess
import sysconfig
import threading
import time
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

M1ND_MCP = shutil.which("m1nd-mcp", path=sysconfig.get_path("scripts"))
PATIENCE = 90
HELLO = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def environment(**variables):
    """Without the variables by which a host that runs these tests would name its own project."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not re.search(r"(WORKSPACE|PROJECT|REPO)_(ROOT|DIR)$|^VSCODE_|^INIT_CWD$", name)
    }
    return inherited | {name: str(value) for name, value in variables.items()}


def wait_until(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return result


class ToolError(Exception):
    pass


class Agent:
    """The SDK's client, for tests that are not asynchronous."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def tools(self):
        return self.portal.call(self.client.list_tools).tools

    def call(self, tool_name, on_progress=None, **arguments):
        result = self.portal.call(
            lambda: self.client.call_tool(tool_name, arguments, progress_callback=on_progress)
        )
        reply = json.loads(result.content[0].text)
        if result.is_error:
            raise ToolError(reply["error"])
        return reply


@contextmanager
def connected(server, **options):
    client = Client(server, read_timeout_seconds=PATIENCE, **options)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Agent(portal, client)


def stdio(folder, *flags, env=None, program=(M1ND_MCP,), **options):
    command, *arguments = map(str, [*program, *flags])
    server = StdioServerParameters(command=command, args=arguments, cwd=folder, env=environment(**env or {}))
    return connected(server, **options)


class Wire:
    """A server process, spoken to line by line."""

    def __init__(self, folder, *flags, env=None, program=(M1ND_MCP,)):
        self.process = subprocess.Popen(
            [*map(str, [*program, *flags])],
            cwd=folder,
            env=environment(**env or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.notifications = []
        self._lines = queue.SimpleQueue()
        self._next_id = 0
        threading.Thread(target=lambda: [*map(self._lines.put, self.process.stdout)], daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()

    def send(self, data):
        self.process.stdin.write(data if isinstance(data, bytes) else json.dumps(data).encode() + b"\n")
        self.process.stdin.flush()

    def line(self):
        return self._lines.get(timeout=PATIENCE)

    def reply(self):
        while "id" not in (message := json.loads(self.line())):
            self.notifications.append(message)
        return message

    def begin(self, method, **params):
        self._next_id += 1
        self.send({"jsonrpc": "2.0", "id": self._next_id, "method": method, "params": params})
        return self._next_id

    def ask(self, method, **params):
        self.begin(method, **params)
        return self.reply()

    def greet(self):
        self.hello = self.ask("initialize", **HELLO)["result"]
        self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        return self

    def result(self):
        return json.loads(self.reply()["result"]["content"][0]["text"])

    def call(self, tool_name, **arguments):
        self.begin("tools/call", name=tool_name, arguments=arguments)
        return self.result()


class Owner:
    def __init__(self, folder, *flags, env=None):
        self.process = subprocess.Popen(
            [M1ND_MCP, "--serve", "--port", "0", *map(str, flags)],
            cwd=folder,
            env=environment(**env or {}),
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        announcement = self.process.stderr.readline()
        assert " at http://" in announcement, announcement
        self.announcement = announcement.strip()
        self.url, self.port = re.search(r"(http://\S+:(\d+))/mcp", announcement).groups()
        self.log = []
        threading.Thread(target=lambda: self.log.extend(self.process.stderr), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()
