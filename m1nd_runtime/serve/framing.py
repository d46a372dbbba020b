"""Cutting a byte stream into JSON-RPC messages, one a line."""

import re
from collections.abc import Iterator

from m1nd_runtime.errors import InvalidInput

_HEADER = re.compile(rb"(?i)content-(?:length|type):")


class UnsupportedFraming(InvalidInput):
    """The connection must end, or a client that frames with headers would wait forever for its reply."""


class Framing:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._line = bytearray()
        self._is_too_long = False

    def feed(self, data: bytes) -> Iterator[bytes | None]:
        """Yield the messages that `data` completes. One over the limit is never held whole, and is None."""
        *endings, rest = data.split(b"\n")
        for ending in endings:
            self._append(ending)
            line = None if self._is_too_long else bytes(self._line.strip())
            self._line, self._is_too_long = bytearray(), False
            if line and _HEADER.match(line):
                raise UnsupportedFraming(
                    "The client frames its messages with Content-Length headers, which MCP does not use.",
                    "Send one JSON-RPC message on each line.",
                )
            if line != b"":
                yield line
        self._append(rest)

    def _append(self, data: bytes) -> None:
        self._line += data
        if len(self._line) > self._limit:
            self._line, self._is_too_long = bytearray(), True
