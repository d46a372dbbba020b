"""Syntax that the grammar does not know, blanked out so that the code around it parses."""

import re

_UNKNOWN = re.compile(
    rb"^[ \t]*#(?:if|elseif|else|endif|warning|error)\b.*"
    rb"|(?<=throws)\([\w.]+\)"
    rb"|(?<=nonisolated)\(\w+\)"
    rb"|(?<=[ (\[])(?:await|unsafe|consume|consuming|borrowing|sending|isolated) "
    rb"(?=[A-Za-z_(@\[])(?!in\b|else\b|as\b|is\b)"
    rb"|(?<=: )~(?=[A-Z])|(?<=[&,] )~(?=[A-Z])"
    rb"|@(?:retroactive|unchecked|preconcurrency)\b"
    rb"|@(?:Sendable|MainActor|escaping|autoclosure|concurrent)(?= [(@])",
    re.MULTILINE,
)
_EMPTY_TUPLE = re.compile(rb"(?<=[(,:=] )\(\)(?=[,)\n])|(?<=\()\(\)(?=[,)])|(?<=return )\(\)")
_EMPTY_ATTRIBUTE = re.compile(rb"(@\w+)\(\)")
_MACRO = re.compile(rb"#(?=(?:expect|require|Preview|Predicate)\b|_\w)")


def prepare(source: bytes) -> bytes:
    """Every byte keeps its place. Both sides of an `#if` are read."""
    source = _UNKNOWN.sub(lambda found: b" " * len(found[0]), source)
    source = _EMPTY_ATTRIBUTE.sub(rb"\1  ", source)
    return _MACRO.sub(b"_", _EMPTY_TUPLE.sub(b"_0", source))
