"""MCP over standard input and output, for as long as the host lives."""

import asyncio
import os
import sys
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress

from m1nd_runtime.serve.backend import Backend, Peer
from m1nd_runtime.serve.stream import StreamConnection
from m1nd_runtime.workspace.discovery import WorkspaceChoice

_PARENT_CHECK_SECONDS = 2.0


def claim_stdio() -> tuple[int, int]:
    """Private descriptors for the protocol. From now on, what a library or a child prints goes to stderr."""
    wire = os.dup(0), os.dup(1)
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    os.dup2(2, 1)
    if sys.platform == "win32":
        import msvcrt

        for descriptor in wire:
            msvcrt.setmode(descriptor, os.O_BINARY)
    return wire


async def serve_stdio(backend: Backend, binding: WorkspaceChoice, wire: tuple[int, int]) -> None:
    loop = asyncio.get_running_loop()
    chunks: asyncio.Queue[bytes] = asyncio.Queue(16)
    writer = ThreadPoolExecutor(1, thread_name_prefix="m1nd-stdout")

    # Threads, because the input may be a file or a Windows pipe, neither of which an event loop can wait on.
    def read() -> None:
        data = b"-"
        with suppress(RuntimeError, CancelledError):
            while data:
                try:
                    data = os.read(wire[0], 1 << 16)
                except OSError:
                    data = b""
                asyncio.run_coroutine_threadsafe(chunks.put(data), loop).result()

    def write(data: bytes) -> None:
        while data:
            data = data[os.write(wire[1], data) :]

    threading.Thread(target=read, name="m1nd-stdin", daemon=True).start()
    connection = StreamConnection(chunks.get, lambda data: loop.run_in_executor(writer, write, data))
    await connection.serve(backend, Peer("stdio", "stdio"), binding)


async def parent_gone(parent: int) -> None:
    """A host that is killed may leave the pipes open in its other children, so their end is not enough."""
    if sys.platform == "linux":
        with suppress(OSError, AttributeError):
            gone = asyncio.Event()
            asyncio.get_running_loop().add_reader(handle := os.pidfd_open(parent), gone.set)
            await gone.wait()
            asyncio.get_running_loop().remove_reader(handle)
    while os.getppid() == parent:
        await asyncio.sleep(_PARENT_CHECK_SECONDS)
