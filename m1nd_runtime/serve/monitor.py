"""Ticking the started daemons of this server's worktrees. Between edits it sleeps on inotify."""

import asyncio
import logging
import math
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from m1nd_runtime.errors import M1ndError
from m1nd_runtime.monitoring.switch import DaemonSwitch
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.installation import ensure_unchanged
from m1nd_runtime.workspace.state.folders import RUNTIME_DIR_VARIABLE, StateFolders
from m1nd_runtime.workspace.state.untracked import state_in

if TYPE_CHECKING:
    from m1nd_runtime.monitoring.daemon import Tick
    from m1nd_runtime.runtime.call import Call
    from m1nd_runtime.serve.service import Service

# The host's handshake comes first.
_START_DELAY_SECONDS = 1.0
# Without inotify, sweeping may take a twentieth of the time, however large the tree.
_PAUSE_PER_SWEEP = 20


async def monitor(service: "Service") -> None:
    """This never returns. After each call it checks which daemons are started."""
    tasks: dict[Workspace, asyncio.Task[None]] = {}
    with suppress(TimeoutError):
        await asyncio.wait_for(service.called.wait(), _START_DELAY_SECONDS)
    own = service.settings.runtime_dir or os.environ.get(RUNTIME_DIR_VARIABLE)
    folders = StateFolders.under(own) if own else StateFolders.for_user()
    try:
        while True:
            service.called.clear()
            served = (
                () if service.settings.read_only else {service.settings.binding.workspace, *service.lanes}
            )
            switches = {each: DaemonSwitch(folders.data, each.root) for each in served}
            started = {each for each, switch in switches.items() if switch.interval_ms()}
            for workspace in [each for each, task in tasks.items() if task.done() or each not in started]:
                tasks.pop(workspace).cancel()
            for workspace in started - tasks.keys():
                tasks[workspace] = asyncio.create_task(
                    _watch(service, workspace, switches[workspace], folders)
                )
            await service.called.wait()
    finally:
        for task in tasks.values():
            task.cancel()


async def _watch(
    service: "Service", workspace: Workspace, switch: DaemonSwitch, folders: StateFolders
) -> None:
    """This has a watcher of its own, because an idle lane closes the one that it has."""
    from m1nd_runtime.workspace.watcher import Watcher

    loop, thread = asyncio.get_running_loop(), ThreadPoolExecutor(1, thread_name_prefix="m1nd-monitor")
    claim = watcher = None
    try:
        if not (claim := await loop.run_in_executor(thread, switch.claim)):
            return
        watcher, seen = Watcher(replace(workspace), state_in(folders.cache) + state_in(folders.data)), None
        while switch.interval_ms() and os.path.isdir(workspace.root):
            began = time.monotonic()
            version = await loop.run_in_executor(thread, watcher.poll)
            pause = _PAUSE_PER_SWEEP * (time.monotonic() - began) if watcher.descriptor is None else 0
            if version != seen:
                seen = version
                await _tick(service, workspace)
            if watcher.descriptor is not None and watcher.is_settled:
                await _readable(watcher.descriptor)
            await asyncio.sleep(max((switch.interval_ms() or 0) / 1000, pause))
    except Exception:
        logging.exception("The daemon of %s stopped ticking; the next call starts it again", workspace.root)
    finally:
        if claim:
            claim.release()
        if watcher:
            thread.submit(watcher.close)
        thread.shutdown(wait=False)


async def _readable(descriptor: int) -> None:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(descriptor)


async def _tick(service: "Service", workspace: Workspace) -> None:
    from m1nd_runtime.runtime.caller import Caller

    def work(call: "Call") -> "Tick | None":
        from m1nd_runtime.monitoring.daemon import tick

        return tick(call)

    ensure_unchanged()
    try:
        done = await service.perform(workspace, Caller(), work, patience=math.inf)
    except M1ndError as error:
        logging.warning("The daemon of %s could not tick: %s", workspace.root, error)
        service.events.publish("error", message=str(error))
        return
    if done and (done.alerts_raised or done.alerts_resolved):
        counts = {"raised": done.alerts_raised, "resolved": done.alerts_resolved}
        service.events.publish("alerts_changed", root=workspace.root, **counts)
