"""Running a job on all cores.

`multiprocessing` is not used. Forking is unsafe in a process with threads, and its other way of starting
workers puts the working folder on their import path, which would run a repository's `signal.py`.
"""

import os
import pickle
import queue
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

from m1nd_runtime.errors import StateError

Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCH_SIZE = 32
_BATCHES_AHEAD = 8


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool:
    def __init__(self) -> None:
        self._workers: list[_Worker] = []

    def map(
        self,
        job: Callable[[Item], Result],
        items: Iterable[Item],
        *,
        workers: int,
        on_crash: Callable[[Item], Result],
    ) -> Iterator[list[Result]]:
        """Yield batches of results in the order of the items. With no workers the job runs in this process.

        `job` is pickled once for each worker. `on_crash` stands in for it on an item that kills one.
        """
        remaining = iter(items)
        batches = iter(lambda: list(islice(remaining, _BATCH_SIZE)), [])
        count = min(workers, usable_cores())
        if count == 0:
            yield from ([job(item) for item in batch] for batch in batches)
            return
        self._workers += [_Worker() for _ in range(count - len(self._workers))]
        idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
        for worker in self._workers[:count]:
            idle.put(worker)

        def run(batch: list[Item]) -> list[Result | None]:
            worker = idle.get()
            try:
                return worker.run(job, batch)
            finally:
                idle.put(worker)

        def finish(batch: list[Item], future: Future[list[Result | None]]) -> list[Result]:
            pairs = zip(batch, future.result(), strict=True)
            return [on_crash(item) if result is None else result for item, result in pairs]

        threads = ThreadPoolExecutor(count)
        try:
            running: deque[tuple[list[Item], Future[list[Result | None]]]] = deque()
            for batch in batches:
                running.append((batch, threads.submit(run, batch)))
                if len(running) > _BATCHES_AHEAD * count:
                    yield finish(*running.popleft())
            while running:
                yield finish(*running.popleft())
        finally:
            threads.shutdown(cancel_futures=True)

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()


class _Worker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._job: object = None

    def run(self, job: Callable[[Item], Result], batch: list[Item]) -> list[Result | None]:
        results = self._exchange(job, batch)
        if results is not None:
            return results
        if self._exchange(job, []) is None:
            raise StateError("m1nd's indexing process does not start.", "`m1nd doctor` checks the install.")
        # A grammar is C code, and may have crashed. One item at a time finds the one that did it.
        return [(self._exchange(job, [item]) or [None])[0] for item in batch]

    def stop(self) -> None:
        if process := self._process:
            self._process = self._job = None
            process.kill()
            with suppress(OSError):
                process.communicate()

    def _exchange(self, job: object, batch: list[Item]) -> list[Any] | None:
        try:
            if self._process is None:
                command = [sys.executable, "-P", "-m", "m1nd_runtime.index.worker"]
                self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            assert self._process.stdin is not None
            assert self._process.stdout is not None
            pickle.dump((None if job is self._job else job, batch), self._process.stdin)
            self._process.stdin.flush()
            self._job = job
            results: list[Any] = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.stop()
            return None
        return results
