"""Cutting a byte stream into JSON-RPC messages: one a line, or each after a Content-Length header."""

from collections.abc import Iterator

_LENGTH_HEADER = b"content-length:"


class Framing:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._buffer = bytearray()
        self._searched = 0
        self._announced: int | None = None
        self._body_left: int | None = None
        self._is_skipping = False
        self._uses_headers = False

    def feed(self, data: bytes) -> Iterator[bytes | None]:
        """The messages that `data` completes; None for one over the limit, which is never held whole."""
        self._buffer += data
        while (body := self._take_line() if self._body_left is None else self._take_body()) is not False:
            if body is not True:
                yield body

    def frame(self, message: bytes) -> bytes:
        """A reply is framed as the last request was."""
        return (
            b"Content-Length: %d\r\n\r\n%b" % (len(message), message)
            if self._uses_headers
            else message + b"\n"
        )

    # Both return False when more bytes are needed, and True after consuming something that is no message.

    def _take_line(self) -> bytes | bool | None:
        end = self._buffer.find(b"\n", self._searched)
        if end < 0:
            if len(self._buffer) > self._limit:
                self._is_skipping = True
                self._buffer.clear()
            self._searched = len(self._buffer)
            return False
        line = bytes(self._buffer[:end]).strip()
        del self._buffer[: end + 1]
        was_skipping, self._is_skipping, self._searched = self._is_skipping, False, 0
        if was_skipping or end > self._limit:
            return None
        if not line:
            self._body_left, self._announced = self._announced, None
            self._is_skipping = (self._body_left or 0) > self._limit
            return True
        header = line[:40].lower()
        if (
            header.startswith(_LENGTH_HEADER)
            and (length := header.removeprefix(_LENGTH_HEADER).strip()).isdigit()
        ):
            self._announced = int(length)
            return True
        if header.startswith(b"content-type:"):
            return True
        self._uses_headers, self._announced = False, None
        return line

    def _take_body(self) -> bytes | bool | None:
        assert self._body_left is not None
        if len(self._buffer) < self._body_left:
            if self._is_skipping:
                self._body_left -= len(self._buffer)
                self._buffer.clear()
            return False
        body = None if self._is_skipping else bytes(self._buffer[: self._body_left])
        del self._buffer[: self._body_left]
        self._body_left, self._is_skipping, self._uses_headers = None, False, True
        return body
