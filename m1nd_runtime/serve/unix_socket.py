"""MCP over a Unix socket that only its owner can open: one JSON-RPC message a line."""

import asyncio
import itertools
import os
import socket
import stat
from contextlib import suppress

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.serve.backend import Backend, Peer
from m1nd_runtime.serve.framing import UnsupportedFraming
from m1nd_runtime.serve.stream import StreamConnection
from m1nd_runtime.workspace.discovery import WorkspaceChoice

_ANOTHER = "Give another path to --socket."


def bind_socket(path: str) -> socket.socket:
    if not hasattr(socket, "AF_UNIX"):
        raise InvalidInput("This system has no Unix sockets.", "Use --serve instead of --socket.")
    listener = socket.socket(socket.AF_UNIX)
    # The mode comes from the mask, so that there is no moment at which others could connect.
    mask = os.umask(0o177)
    try:
        _clear_leftover(path)
        listener.bind(path)
        listener.listen()
    except OSError as error:
        raise InvalidInput(
            f"The socket {path} cannot be made ({error.strerror or error}).", _ANOTHER
        ) from None
    finally:
        os.umask(mask)
    return listener


def _clear_leftover(path: str) -> None:
    if not os.path.lexists(path):
        return
    if not stat.S_ISSOCK(os.lstat(path).st_mode):
        raise InvalidInput(f"{path} exists and is not a socket, so it was left alone.", _ANOTHER)
    with socket.socket(socket.AF_UNIX) as probe:
        try:
            probe.connect(path)
        except ConnectionRefusedError:
            os.unlink(path)
            return
    raise InvalidInput(f"The socket {path} is in use by another server.", f"Stop that one. Or: {_ANOTHER}")


async def serve_socket(backend: Backend, binding: WorkspaceChoice, listener: socket.socket) -> None:
    numbers = itertools.count(1)
    path = listener.getsockname()

    async def serve_client(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        async def receive() -> bytes:
            with suppress(OSError):
                return await reader.read(1 << 16)
            return b""

        async def send(data: bytes) -> None:
            writer.write(data)
            await writer.drain()

        try:
            await StreamConnection(receive, send).serve(
                backend, Peer(f"socket-{next(numbers)}", "socket"), binding
            )
        except UnsupportedFraming:
            pass  # That client has been told why, and the others are still served.
        finally:
            writer.close()

    server = await asyncio.start_unix_server(serve_client, sock=listener)
    try:
        await asyncio.Event().wait()
    finally:
        server.close()
        with suppress(OSError):
            os.unlink(path)
