"""Standard output and error as every command needs them: UTF-8, and unharmed by a reader that leaves."""

import errno
import io
import os
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

# Windows reports a closed pipe as an invalid argument.
_READER_LEFT = (errno.EPIPE, errno.EINVAL if os.name == "nt" else errno.ECONNRESET)


class _Pipe(io.FileIO):
    """Drops what nobody reads, so that `m1nd … | head -1` finishes its work and exits with its verdict."""

    def write(self, data: "ReadableBuffer", /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in _READER_LEFT:
                raise
            return memoryview(data).nbytes


def prepared(stream: TextIO) -> TextIO:
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    if not stream.isatty():
        stream = io.TextIOWrapper(
            io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False)),
            encoding="utf-8",
            line_buffering=stream.line_buffering or stream.write_through,
        )
    # Whatever the locale says, JSON is UTF-8, and an odd byte in a path must not end a reply.
    stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")
    return stream
