"""Reading a file as text, however it was saved."""

import codecs
import os
import re
import stat
from pathlib import Path
from typing import NamedTuple

from m1nd_runtime.redaction.credential_files import credential_kind, may_hold_credentials

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CODECS_AFTER = {
    "\ufeff".encode(each): each for each in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
}
_SNIFF_BYTES = 8_000
_DECLARED_CODING = re.compile(rb"\A(?:[^\n]*\n)?[ \t]*(?:#|//)[^\n]*?coding[:=][ \t]*([-\w.]+)")
_CONTROL_BYTES = bytes(set(range(32)) - set(b"\t\n\r\f\x1b"))
# Never follow a link that replaced the file after it was listed, and never wait on a pipe.
_OPEN_FLAGS = os.O_RDONLY | sum(getattr(os, name, 0) for name in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))


class Text(NamedTuple):
    content: str
    """With "\\n" line ends and no byte order mark."""
    guessed_encoding: str | None = None
    """Set when the bytes are not valid in any encoding that the file declares."""


class FileTooLarge(OSError):
    pass


def read_bytes(path: str | Path, limit: int) -> bytes:
    with open(os.open(path, _OPEN_FLAGS), "rb", buffering=0) as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):
            raise OSError("not a regular file")
        if status.st_size > limit:
            raise FileTooLarge(f"larger than {limit // 2**20} MiB")
        return file.readall()


def decode(data: bytes) -> Text | None:
    """The text in `data`, or None if it is binary."""
    text = _decode(data)
    if text is None or "\r" not in text.content:
        return text
    line_end = "\r\n" if "\n" in text.content else "\r"
    return text._replace(content=text.content.replace(line_end, "\n"))


def decode_masked(path: str, data: bytes) -> Text | None:
    """For whatever is shown or indexed: a credential's value is masked, and every line keeps its number."""
    text = decode(data)
    return text and text._replace(content=mask_credentials(path, text.content))


def mask_credentials(path: str, content: str) -> str:
    if not may_hold_credentials(path, content):
        return content
    from m1nd_runtime.redaction import with_masks
    from m1nd_runtime.redaction.files import value_spans

    return with_masks(content, value_spans(credential_kind(path, content), content))


def storage_of(data: bytes) -> tuple[bytes, str]:
    """The byte order mark of text, and the codec of what follows it."""
    for mark, _ in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return mark, _CODECS_AFTER[mark]
    text = _decode(data)
    if text and text.guessed_encoding:
        return b"", text.guessed_encoding
    declared = _DECLARED_CODING.match(data[:500])
    is_as_declared = declared and text and _as_declared(data) == text
    return b"", declared[1].decode() if declared and is_as_declared else "utf-8"


def split_lines(content: str) -> list[str]:
    """Lines as editors and grep count them; `str.splitlines` also breaks at form feeds."""
    return content.removesuffix("\n").split("\n") if content else []


def _decode(data: bytes) -> Text | None:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return Text(data.decode(encoding, "replace"))
    head = data[:_SNIFF_BYTES]
    # A stray NUL in a string literal does not make a source file binary.
    if head.count(0) > len(head) // 200:
        return _unmarked_utf16(data, head)
    try:
        return Text(data.decode())
    except UnicodeDecodeError:
        pass
    if b"\0" in head or len(head.translate(None, _CONTROL_BYTES)) < 0.95 * len(head):
        return None
    return _as_declared(data) or _guess(data)


def _unmarked_utf16(data: bytes, head: bytes) -> Text | None:
    """Source in UTF-16 is mostly ASCII, so every second byte is zero and the others are printable."""
    for encoding, low, high in (("utf-16-le", head[::2], head[1::2]), ("utf-16-be", head[1::2], head[::2])):
        if high.count(0) > 0.7 * len(high) > 1 and len(low.translate(None, _CONTROL_BYTES)) > 0.95 * len(low):
            return Text(data.decode(encoding, "replace"), encoding)
    return None


def _as_declared(data: bytes) -> Text | None:
    declared = _DECLARED_CODING.match(data[:500])
    if declared is None:
        return None
    try:
        content = data.decode(declared[1].decode())
        content.encode()  # Some codecs let lone surrogates through, which cannot be stored.
    except (LookupError, ValueError):
        return None
    return Text(content)


def _guess(data: bytes) -> Text:
    content = data.decode(errors="replace")
    broken = content.count("\ufffd")
    if len(content) - len(content.encode("ascii", "ignore")) >= 2 * broken:
        return Text(content, "utf-8")
    try:
        return Text(data.decode("cp1252"), "cp1252")
    except UnicodeDecodeError:
        return Text(data.decode("latin-1"), "latin-1")
