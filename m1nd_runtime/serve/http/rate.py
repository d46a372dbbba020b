"""A limit on requests for each address."""

import math
import time
from collections import deque
from collections.abc import Callable

_WINDOW_SECONDS = 60.0


class RateLimit:
    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        """A `per_minute` of 0 means no limit."""
        self.per_minute = per_minute
        self._clock = clock
        self._admitted: dict[str, deque[float]] = {}

    def wait_for(self, address: str) -> int:
        """Return 0 if this request is admitted, and otherwise the seconds until one would be."""
        if not self.per_minute:
            return 0
        now = self._clock()
        if address not in self._admitted:
            recent = {
                name: times for name, times in self._admitted.items() if now - times[-1] < _WINDOW_SECONDS
            }
            self._admitted = recent | {address: deque(maxlen=self.per_minute)}
        times = self._admitted[address]
        if len(times) == self.per_minute and now - times[0] < _WINDOW_SECONDS:
            return math.ceil(times[0] + _WINDOW_SECONDS - now)
        times.append(now)
        return 0
