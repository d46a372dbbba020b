"""Rewrites of valid TypeScript that the bundled grammar does not take. None changes the source's length."""

import re

_BLANKED = re.compile(
    rb"(?<=\bexport )type(?= \*)"  # export type * from
    rb"|(?<=[<,\s])(?:in out|out|in)(?= [A-Z]\w*(?: extends\b| =|[,>]))"  # a type parameter's variance
)
# A pattern that starts with a literal is sought many times quicker, and most files match none of these.
_HINTS = [re.compile(each) for each in (rb"export type \*", rb"in [A-Z]\w*(?: e| =|[,>])", rb"out [A-Z]")]
_GENERIC_SIGNATURE = re.compile(rb"<(?<=[ \t]<)(?=[A-Z]\w*(?: extends\b| =|,|>\()|const |\n)")
_ENDS_A_TYPE = re.compile(rb"[\w\])}'\"]|(?<!=)>")
_REACH = 4_000


def repair(source: bytes) -> bytes:
    repaired = bytearray(source)
    for found in _BLANKED.finditer(source) if any(hint.search(source) for hint in _HINTS) else ():
        if found[0] == b"type" or source[max(0, found.start() - 200) : found.start()].rstrip()[-1:] in (
            b"<",
            b",",
        ):
            repaired[found.start() : found.end()] = b" " * len(found[0])
    # With no semicolon before it, a generic call signature is read as the previous type's arguments.
    for found in _GENERIC_SIGNATURE.finditer(source):
        line_start = source.rfind(b"\n", 0, found.start()) + 1
        if not source[line_start : found.start()].strip():
            before = _code_before(source[max(0, line_start - _REACH) : line_start])
            if before and _ENDS_A_TYPE.match(before, len(before) - 1):
                repaired[found.start() - 1] = ord(";")
    return bytes(repaired)


def _code_before(text: bytes) -> bytes:
    """The code before a place, without the comments and spaces at its end."""
    while True:
        text = text.rstrip()
        last_line = text[text.rfind(b"\n") + 1 :]
        if text.endswith(b"*/"):
            text = text[: max(0, text.rfind(b"/*"))]
        elif b"//" in last_line:
            text = text[: len(text) - len(last_line) + last_line.find(b"//")]
        else:
            return text
