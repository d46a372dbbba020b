"""The first sentence of a JSDoc comment."""

import re

from tree_sitter import Node

from m1nd_runtime.languages.base.reader import first_sentence

_MARKS = re.compile(r"^[ \t]*/?\*+/?|\*/", re.MULTILINE)
_REACH = 3_000
_STATEMENT_WORDS = re.compile(rb"(?:\s|export|default|declare|const|let|var)*")


def documentation(source: bytes, node: Node) -> str:
    start = node.start_byte
    end = source.rfind(b"*/", max(0, start - 60), start)
    if end < 0 or not _STATEMENT_WORDS.fullmatch(source, end + 2, start):
        return ""
    opening = source.rfind(b"/*", max(0, end - _REACH), end)
    if opening < 0 or not source.startswith(b"/**", opening):
        return ""
    return _prose(source[opening:end].decode(errors="replace"))


def overview(comment: str) -> str:
    """The summary of a comment that says that it is about the whole file."""
    comment = comment[:_REACH]
    is_overview = "@module" in comment or "@file" in comment or "@packageDocumentation" in comment
    return _prose(re.sub(r"@\w+", "", comment)) if is_overview else ""


def _prose(comment: str) -> str:
    text = _MARKS.sub("", comment).strip()
    return "" if text.startswith("@") else first_sentence(text)
