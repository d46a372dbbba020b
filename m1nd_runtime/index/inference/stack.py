"""Room on Python's stack for a deep question.

Without it, Python's limit could end a question before the evaluator's own does, and the answer would depend
on how much stack the caller had used and on which parts were known already.
"""

import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")

MAX_DEPTH = 60
"""The deepest that evaluations may nest."""
DEEP = 6
"""Few evaluations nest deeper than this, and up to here Python's usual limit is enough."""

_MORE_FRAMES = 50 * MAX_DEPTH
_lock = threading.Lock()


def with_raised_recursion_limit(compute: Callable[..., T]) -> Callable[..., T]:
    def run(*arguments: Any) -> T:
        _move_limit(_MORE_FRAMES)
        try:
            return compute(*arguments)
        finally:
            _move_limit(-_MORE_FRAMES)

    return run


def _move_limit(frames: int) -> None:
    # All threads have one limit, so none may set it back to what it saw.
    with _lock:
        sys.setrecursionlimit(sys.getrecursionlimit() + frames)
