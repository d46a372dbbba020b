"""A file's content as anchors compare it."""

from typing import NamedTuple

from m1nd_runtime.memory.record import digest_of
from m1nd_runtime.workspace.text import decode, split_lines


class Content(NamedTuple):
    lines: list[str]
    """A binary file has no lines."""
    digest: str


def content_of(data: bytes) -> Content:
    """Line ends, encoding and trailing spaces are how a file was saved, not what it says."""
    text = decode(data)
    if text is None:
        return Content([], digest_of(data.decode("latin-1")))
    lines = [line.rstrip() for line in split_lines(text.content)]
    return Content(lines, digest_of("\n".join(lines).strip("\n")))
