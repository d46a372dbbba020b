"""Starting an MCP server and talking to it as a host would.

The SDK's client is not used here, because importing it takes a second of CPU, and `m1nd hosts status` takes
under a third of that in all.
"""

import json
import os
import queue
import shlex
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.version import __version__
from m1nd_runtime.wire import clip

ARGUMENTS_VARIABLE = "M1ND_MCP_ARGS"
REQUEST_SECONDS = 60
_EXIT_SECONDS = 5


class NoAnswer(Exception):
    """The server did not start, ended, or said something other than a result."""


class StdioClient:
    def __init__(self, process: "subprocess.Popen[bytes]", stderr: IO[bytes]) -> None:
        self._process, self._stderr = process, stderr
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._request_id = 0
        threading.Thread(target=self._read_lines, daemon=True).start()

    def initialize(self, name: str, seconds: int = REQUEST_SECONDS) -> dict[str, Any]:
        client = {"name": name, "version": __version__}
        params = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        result = self.request("initialize", params, seconds)
        self._send(method="notifications/initialized")
        return result

    def call_tool(
        self, name: str, arguments: Mapping[str, object], seconds: int = REQUEST_SECONDS
    ) -> tuple[str, bool]:
        """The reply's text, and whether it reports an error."""
        result = self.request("tools/call", {"name": name, "arguments": dict(arguments)}, seconds)
        try:
            return "".join(each.get("text", "") for each in result["content"]), bool(result.get("isError"))
        except (LookupError, TypeError, AttributeError):
            raise NoAnswer(f"its reply to {name} is not MCP") from None

    def request(
        self, method: str, params: Mapping[str, object], seconds: int = REQUEST_SECONDS
    ) -> dict[str, Any]:
        self._request_id += 1
        self._send(id=self._request_id, method=method, params=params)
        deadline = time.monotonic() + seconds
        while True:
            try:
                line = self._lines.get(timeout=max(0, deadline - time.monotonic()))
            except queue.Empty:
                raise NoAnswer(f"it did not answer {method} within {seconds} s") from None
            if not line:
                raise NoAnswer(f"it ended before answering {method}{self._last_error_line()}")
            message = None
            with suppress(ValueError):
                message = json.loads(line)
            if not isinstance(message, dict):
                raise NoAnswer(f"it printed something that is not MCP: {line[:200]!r}")
            if message.get("id") == self._request_id and "method" not in message:
                if not isinstance(result := message.get("result"), dict):
                    error = message.get("error")
                    said = error.get("message") if isinstance(error, dict) else error
                    raise NoAnswer(f"it refused {method}: {said}")
                return result

    def _send(self, **fields: object) -> None:
        assert self._process.stdin
        # A server that has ended is reported when its answer fails to come.
        with suppress(OSError):
            self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **fields}).encode() + b"\n")
            self._process.stdin.flush()

    def _read_lines(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                self._lines.put(line)
        self._lines.put(b"")

    def _last_error_line(self) -> str:
        self._stderr.seek(0)
        last = self._stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
        return f": {clip(last, 300)}" if last else ""


@contextmanager
def start_server(
    command: Sequence[str], variables: Mapping[str, str], *, folder: Path | None = None, quiet: bool = True
) -> Iterator[StdioClient]:
    """Unless it is `quiet`, the server writes to this process's stderr."""
    with tempfile.TemporaryFile() as stderr:
        try:
            process = subprocess.Popen(
                command,
                cwd=folder,
                env={**variables, "PWD": str(folder)} if folder else variables,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr if quiet else None,
            )
        except (OSError, ValueError) as error:
            raise NoAnswer(f"it could not be started ({error})") from error
        try:
            yield StdioClient(process, stderr)
        finally:
            assert process.stdin
            with suppress(OSError):
                process.stdin.close()
            try:
                process.wait(timeout=_EXIT_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def server_arguments() -> tuple[str, ...]:
    try:
        return tuple(shlex.split(os.environ.get(ARGUMENTS_VARIABLE) or "--stdio --no-gui"))
    except ValueError as error:
        raise InvalidInput(f"{ARGUMENTS_VARIABLE} cannot be read ({error}).", "Fix or unset it.") from error
