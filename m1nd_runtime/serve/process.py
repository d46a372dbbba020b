"""One server process: open what it listens on, serve until told to stop, and leave nothing behind."""

import asyncio
import os
import secrets
import signal
import sys
import threading
import time
from collections.abc import Coroutine
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from m1nd_runtime.serve.instances import Instance, find_owner, registered
from m1nd_runtime.serve.monitor import monitor
from m1nd_runtime.serve.service import Service
from m1nd_runtime.serve.settings import Settings
from m1nd_runtime.serve.stdio import claim_stdio, parent_gone, serve_stdio
from m1nd_runtime.version import __version__
from m1nd_runtime.workspace.binding import real_path

if TYPE_CHECKING:
    from m1nd_runtime.serve.bridge import Bridge

_STOPPING_SECONDS = 4.0


@dataclass(frozen=True)
class Transports:
    stdio: bool
    http: tuple[str, int] | None = None
    socket: str | None = None
    attach: str | None = None
    opens_browser: bool = False

    @property
    def mode(self) -> str:
        return "bridge" if self.attach else "owner" if self.http else "socket" if self.socket else "stdio"


async def serve(settings: Settings, transports: Transports, parent: int) -> None:
    binding = settings.binding
    instance = Instance(
        os.getpid(),
        __version__,
        os.path.abspath(sys.argv[0]),
        transports.mode,
        str(binding.workspace.root),
        time.time(),
        socket=transports.socket,
        runtime_dir=settings.runtime_dir and str(real_path(os.path.expanduser(settings.runtime_dir))),
    )
    service = Service(settings)
    backend = _bridge(settings, transports.attach) if transports.attach else service
    # Everything that can be refused is opened before anything is served.
    with ExitStack() as resources:
        if transports.http:
            from m1nd_runtime.memory.jspace.leases import interval_seconds
            from m1nd_runtime.serve.http.owner import bind_port, serve_http, url_of
            from m1nd_runtime.serve.keys import KeyFiles

            if binding.workspace.refusal:
                raise binding.workspace.refusal
            upkeep_seconds = interval_seconds()
            port = bind_port(*transports.http, settings)
            instance = replace(instance, url=url_of(port), has_dashboard=settings.has_dashboard)
            key, files = (
                settings.api_key or secrets.token_urlsafe(),
                KeyFiles(url_of(port), settings.registry_dir),
            )
            if not settings.api_key and resources.enter_context(files.published(key)):
                instance = replace(instance, key_file=str(files.key))
        work: list[Coroutine[Any, Any, object]] = [] if transports.attach else [monitor(service)]
        if transports.socket:
            from m1nd_runtime.serve.unix_socket import bind_socket, serve_socket

            work.append(serve_socket(backend, binding, bind_socket(transports.socket)))
        if transports.http:
            work.append(serve_http(service, port, key, upkeep_seconds))
        if transports.stdio:
            work += [serve_stdio(backend, binding, claim_stdio()), parent_gone(parent)]
        resources.enter_context(registered(instance, settings.registry_dir))
        _announce(instance, files.dashboard() if instance.has_dashboard else None, transports.opens_browser)
        try:
            await _until_one_ends([*work, _stop_signal()])
        finally:
            await backend.close()


def _announce(instance: Instance, dashboard: str | None, opens_browser: bool) -> None:
    if places := [each for each in (instance.url and f"{instance.url}/mcp", instance.socket) if each]:
        parts = [
            f"m1nd-mcp: serving {instance.root} at {' and '.join(places)}",
            instance.key_file and f"its key is in {instance.key_file}",
            dashboard and f"the dashboard is at {dashboard}",
        ]
        print("; ".join(filter(None, parts)), file=sys.stderr, flush=True)
    if dashboard and opens_browser:
        from m1nd_runtime.serve.browser import open_in_browser

        threading.Thread(target=open_in_browser, args=[dashboard], daemon=True).start()


def _bridge(settings: Settings, attach: str) -> "Bridge":
    from m1nd_runtime.serve.bridge import Bridge

    if attach.lower() != "auto":
        return Bridge(settings, lambda: attach)
    return Bridge(
        settings, lambda: find_owner(settings.binding.workspace, settings.runtime_dir, settings.registry_dir)
    )


async def _stop_signal() -> None:
    stop = asyncio.Event()
    for name in ("SIGTERM", "SIGINT", "SIGHUP"):
        # A signal that the parent had ignored, as nohup does, stays ignored. Windows has no such handlers.
        with suppress(AttributeError, NotImplementedError):
            if signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
                asyncio.get_running_loop().add_signal_handler(getattr(signal, name), stop.set)
    await stop.wait()


async def _until_one_ends(work: list[Coroutine[Any, Any, object]]) -> None:
    ended, running = await asyncio.wait(map(asyncio.create_task, work), return_when=asyncio.FIRST_COMPLETED)
    for task in running:
        task.cancel()
    if running:
        await asyncio.wait(running, timeout=_STOPPING_SECONDS)
    for task in ended:
        task.result()
