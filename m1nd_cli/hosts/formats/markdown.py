"""Our block in a rules file that also holds the user's text."""

import re

from m1nd_cli.hosts.formats.tree import UnusableConfig

# Link definitions show nowhere, and unlike HTML comments they do not trip a host's injection scan.
_BEGIN, _END = "[//]: # (m1nd:begin)", "[//]: # (m1nd:end)"
# Formatters respell a marker's punctuation, so any will do.
_MARKER = re.compile(r"(?m)^[^\w\n`]*m1nd:(begin|end)[^\w\n`]*\n")


def read_block(text: str) -> str | None:
    span = _span(text)
    return text[span[0].end() : span[1].start()].strip("\n") + "\n" if span else None


def put_block(text: str, body: str, ours: str) -> str:
    """`ours` is what m1nd wrote there before. Other lines in the block are moved to just below it."""
    block = f"{_BEGIN}\n\n{body}\n{_END}\n"
    span = _span(text)
    if span is None:
        return f"{text}\n{block}" if text else block
    found = read_block(text) or ""
    if wording(found) == wording(body):
        return text
    foreign = _foreign(found, ours + body)
    return text[: span[0].start()] + block + (f"\n{foreign}" if foreign else "") + text[span[1].end() :]


def drop_block(text: str, ours: str) -> str:
    span = _span(text)
    if span is None:
        return text
    head, foreign = text[: span[0].start()], _foreign(read_block(text) or "", ours)
    if not foreign and (head == "\n" or head.endswith("\n\n")):
        head = head[:-1]
    return head + foreign + text[span[1].end() :]


def wording(text: str) -> str:
    """The words alone, which a formatter leaves as they are."""
    return " ".join(re.findall(r"[^\W_]+", text))


def _foreign(block: str, ours: str) -> str:
    known = f" {wording(ours)} "
    return "".join(
        f"{line}\n" for line in block.split("\n") if wording(line) and f" {wording(line)} " not in known
    )


def _span(text: str) -> tuple[re.Match[str], re.Match[str]] | None:
    markers = list(_MARKER.finditer(text))
    if not markers:
        return None
    if [marker[1] for marker in markers] != ["begin", "end"]:
        line = text.count("\n", 0, markers[-1].start()) + 1
        raise UnusableConfig("there must be one m1nd:begin marker, then one m1nd:end", line)
    return markers[0], markers[1]
