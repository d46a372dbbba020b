"""The owner's schedule."""

import asyncio
import logging

from m1nd_runtime.serve.service import Service

_FIRST_SECONDS = 60.0
"""An owner that runs only for a while each day still gets its turn."""


async def run_upkeep(service: Service, interval_seconds: float) -> None:
    from m1nd_runtime.memory.jspace.activity import start_recording

    await service.view(start_recording)
    wait = min(_FIRST_SECONDS, interval_seconds)
    while interval_seconds and not service.settings.read_only:
        await asyncio.sleep(wait)
        from m1nd_runtime.memory.upkeep.schedule import run_what_is_due

        answer = await service.view(lambda call: run_what_is_due(call, interval_seconds))
        if answer.error_code:
            logging.warning("Upkeep will be tried again: %s", answer.text)
        # A lease lasts two turns, so a failed renewal must not wait for the next one.
        is_unfinished = answer.is_indexing or answer.error_code
        wait = min(_FIRST_SECONDS, interval_seconds) if is_unfinished else interval_seconds
