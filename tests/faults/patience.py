"""A limit on CPU time, which unlike the clock does not depend on how busy the machine is."""

import signal
from contextlib import contextmanager


class TooSlow(BaseException):
    pass


@contextmanager
def cpu_limit(seconds):
    def give_up(*_):
        raise TooSlow(f"over {seconds} s of CPU")

    former = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, former)
