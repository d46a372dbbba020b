"""One connection: it gives up on a silent server, and carries any text."""

import re
import selectors
import time
from typing import Any

import psycopg

from m1nd_runtime.memory.storage.postgres.address import Address

# PostgreSQL's text cannot hold a NUL. This spelling of it keeps order and prefixes.
_ESCAPES = str.maketrans({"\0": "\1\2", "\1": "\1\3"})
_ESCAPED = re.compile("\1([\2\3])")
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


class ServerTimeout(psycopg.OperationalError):
    pass


class DatabaseConnection(psycopg.Connection[Any]):
    timeout_seconds = 10.0
    """A statement waits this many seconds for an answer.

    A frozen server still acknowledges packets, so TCP would never tell.
    """
    search_path = ""

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        """Run one exchange, as psycopg does but with a deadline, which its earlier releases lack."""
        deadline = time.monotonic() + self.timeout_seconds
        try:
            events = next(gen)
            with _Selector() as selector:
                socket = selector.register(self.pgconn.socket, events).fd
                while (left := deadline - time.monotonic()) > 0:
                    for _, ready in selector.select(min(left, 60)):
                        selector.modify(socket, gen.send(ready))
        except StopIteration as end:
            return end.value
        raise ServerTimeout(f"no answer in {self.timeout_seconds:.0f} seconds")

    def rows(self, query: str, *values: object) -> list[Any]:
        """Give the rows of the last statement. Sending several at once saves trips to the server."""
        cursor = self.execute(query.encode(), [_stored(each) for each in values] or None)
        while cursor.nextset():
            pass
        return [tuple(map(_loaded, row)) for row in cursor.fetchall()] if cursor.description else []


def connect(address: Address) -> DatabaseConnection:
    # With values bound here, each plan fits its terms, and a pooler has no prepared statements to lose.
    options: dict[str, Any] = address.options
    return DatabaseConnection.connect(autocommit=True, cursor_factory=psycopg.ClientCursor, **options)


def storable(text: str) -> str:
    if not text.isascii():
        text = text.encode(errors="replace").decode()
    return text.translate(_ESCAPES) if "\0" in text or "\1" in text else text


def _stored(value: object) -> object:
    if isinstance(value, list):
        return list(map(_stored, value))
    return storable(value) if isinstance(value, str) else value


def _loaded(value: object) -> object:
    if isinstance(value, str) and "\1" in value:
        return _ESCAPED.sub(lambda match: chr(ord(match[1]) - 2), value)
    return value
