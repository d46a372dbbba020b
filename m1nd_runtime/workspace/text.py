"""Reading a file as text, however it was saved.

The standard library tells UTF-8, UTF-16 and UTF-32 apart. A statistical detector is not used for the rest,
because a misread changes the hashes that memories are anchored by. Of 120 source files in Windows-1252,
charset-normalizer misread 58 and chardet 14. Held to a list of encodings, chardet reads them all, but its
first guess takes 110 ms, it passes over `coding:` comments, and one stray byte makes it garble UTF-8.
"""

import json
import os
import re
import stat
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from m1nd_runtime.redaction.credential_files import credential_kind, may_hold_credentials
from m1nd_runtime.workspace.line_ends import normalize_line_ends

_MARKED_CODECS = ("utf-8-sig", "utf-16", "utf-32")
_SNIFF_BYTES = 8_000
_DECLARED_CODING = re.compile(rb"\A(?:[^\n]*\n)?[ \t]*(?:#|//)[^\n]*?coding[:=][ \t]*([-\w.]+)")
_UNDEFINED_IN_CP1252 = re.compile(rb"[\x81\x8d\x8f\x90\x9d]")
_CONTROL_BYTES = bytes(set(range(32)) - set(b"\t\n\r\f\x1b"))
# Never follow a link that replaced the file after it was listed, and never wait on a pipe.
_OPEN_FLAGS = os.O_RDONLY | sum(getattr(os, name, 0) for name in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))


class Text(NamedTuple):
    content: str
    """It has "\\n" line ends and no byte order mark."""
    guessed_encoding: str | None = None
    """This is set when the bytes are not valid in UTF-8 or in any encoding that the file declares."""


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
    codec, head = json.detect_encoding(data), data[:_SNIFF_BYTES]
    if codec in _MARKED_CODECS:
        return _text(data, codec)
    if codec != "utf-8":
        return _text(data, codec, is_guess=True) if _is_mostly_ascii(head.decode(codec, "replace")) else None
    # A stray NUL in a string literal does not make a source file binary.
    if head.count(0) > len(head) // 200:
        return None
    with suppress(UnicodeDecodeError):
        return Text(normalize_line_ends(data.decode()))
    if 0 in head or not _is_printable(head):
        return None
    declared = _declared_codec(data)
    return _text(data, declared or _legacy_codec(data), is_guess=not declared)


def text_of(data: bytes) -> str:
    """The text in `data`, even if it looks binary."""
    return (decode(data) or Text(data.decode(errors="replace"))).content


def decode_masked(path: str, data: bytes) -> Text | None:
    """Whatever is shown or indexed comes from here. Credentials are masked, and lines keep their numbers."""
    text = decode(data)
    return text and text._replace(content=mask_credentials(path, text.content))


def mask_credentials(path: str, content: str) -> str:
    if not may_hold_credentials(path, content):
        return content
    from m1nd_runtime.redaction import with_masks
    from m1nd_runtime.redaction.files import value_spans

    return with_masks(content, value_spans(credential_kind(path, content), content))


def saved_encoding(data: bytes) -> tuple[bytes, str]:
    """A text file's byte order mark, and the codec in which to write what follows it."""
    codec = json.detect_encoding(data)
    if codec in _MARKED_CODECS:
        unmarked = "utf-8" if codec == "utf-8-sig" else f"{codec}-{'le' if data[0] == 0xFF else 'be'}"
        return "\ufeff".encode(unmarked), unmarked
    text, declared = decode(data), _declared_codec(data)
    # A file that is ASCII so far must get new text in the encoding that it declares.
    if text and declared and _text(data, declared).content == text.content:
        return b"", declared
    return b"", (text and text.guessed_encoding) or "utf-8"


def split_lines(content: str) -> list[str]:
    """Lines as editors and grep count them; `str.splitlines` also breaks at form feeds."""
    return content.removesuffix("\n").split("\n") if content else []


def _text(data: bytes, codec: str, *, is_guess: bool = False) -> Text:
    return Text(normalize_line_ends(data.decode(codec, "replace")), codec if is_guess else None)


def _is_mostly_ascii(content: str) -> bool:
    """Many binary files begin with a zero as UTF-16 does, but only text goes on in printable ASCII."""
    narrow = content.encode("ascii", "ignore")
    return len(narrow) > 0.7 * len(content) and _is_printable(narrow)


def _is_printable(data: bytes) -> bool:
    return len(data.translate(None, _CONTROL_BYTES)) >= 0.95 * len(data)


def _declared_codec(data: bytes) -> str | None:
    """The codec that a `coding:` comment names, if the bytes are valid in it."""
    if declared := _DECLARED_CODING.match(data[:500]):
        with suppress(LookupError, ValueError):
            # Some codecs let lone surrogates through, which cannot be stored.
            data.decode(codec := declared[1].decode()).encode()
            return codec
    return None


def _legacy_codec(data: bytes) -> str:
    """Browsers assume Windows-1252 too. But one stray byte must not garble a file that is mostly UTF-8."""
    content = data.decode(errors="replace")
    if len(content) - len(content.encode("ascii", "ignore")) >= 2 * content.count("\ufffd"):
        return "utf-8"
    return "latin-1" if _UNDEFINED_IN_CP1252.search(data) else "cp1252"
