"""Masking secrets, before anything reaches the store, its history or a note."""

import re
from functools import lru_cache
from typing import Any

MASK = "[REDACTED]"

_SHAPES = re.compile(
    r"""-----BEGIN[ A-Z0-9]*\ PRIVATE\ KEY(?:\ BLOCK)?-----
        (?:(?s:.){0,20000}?-----END[ A-Z0-9]*-----|(?:(?:\s|\\n)*[A-Za-z0-9+/=]{16,})*)
    |(?<![A-Za-z0-9])(?:
        sk-(?:[A-Za-z0-9]{20,}|(?:proj|ant|svcacct|admin|or)-[\w-]{16,}|(?=[\w-]{0,200}\d)[\w-]{32,})
        |[sr]k_(?:live|test)_[A-Za-z0-9]{16,}
        |(?:AKIA|ASIA)[A-Z0-9]{16}
        |gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{22,}|glpat-[\w-]{20,}
        |xox[abeprs]-[\w-]{10,}|AIza[\w-]{35}|hf_[A-Za-z0-9]{30,}|npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{40,}
        |eyJ(?:(?![-_]eyJ)[\w-]){6,}+\.[\w-]{6,}\.[\w-]*
        |hooks\.slack\.com/services/[\w/]{20,}
    )""",
    re.VERBOSE | re.ASCII,
)
_NAMES = r"passw(?:or)?d|passphrase|pwd|secret|(?:api|access|secret|private)[ _-]?key|token"
_SECRET_NAME = re.compile(rf"(?:{_NAMES})$", re.IGNORECASE)
# The first group of each is what announces the secret, and stays.
_ANNOUNCED = (
    re.compile(r"(://[^\s:/@]*:)[^\s/]+(?=@)"),
    re.compile(r"(?i)(\bbearer\s+)(?=[\w.~+/-]{0,200}\d|[\w.~+/]{24})[\w.~+/-]{8,}=*"),
    re.compile(r"(?i)(authorization[\"']?\s*[:=]\s*[\"']?(?:bearer|basic|token)\s+)[\w.~+/-]{6,}=*"),
    re.compile(
        rf"""(?ix)((?:{_NAMES})["']?[ \t]*(?::=|=>|[:=])[ \t]*)
        (?!["']?(?:\[REDACTED|\$[{{(]|(?-i:\$[A-Z_]+\b)|<)|[=:])
        (?![a-z_][a-z_.]*[(\[]|(?:none|null|true|false|string)\b)  # code, as in token = issue(user)
        (?!(?:(?<=token:\ )|(?<=secret:\ ))(?-i:[a-z]{{1,12}}\ [a-z]))  # prose, as in "the token: keep it"
        (?:"[^"\n]{{4,}}"|'[^'\n]{{4,}}'|\S{{4,}})"""
    ),
)


@lru_cache(256)  # A write checks its text when it arrives, and again when it is saved.
def redact(text: str) -> str:
    # Most of what passes here is a short name. The shortest secret is `pwd=1234`.
    if len(text) < 8:
        return text
    text = _SHAPES.sub(MASK, text)
    for pattern in _ANNOUNCED:
        text = pattern.sub(lambda match: match[1] + MASK, text)
    return text


def redact_json(value: Any) -> Any:
    """Also makes text storable: bytes that were not UTF-8 arrive as lone surrogates."""
    if isinstance(value, str):
        return redact(value if value.isascii() else value.encode(errors="replace").decode())
    if isinstance(value, list | tuple):
        return type(value)(map(redact_json, value))
    if isinstance(value, dict):
        return {
            redact_json(name): MASK
            if item and isinstance(item, str) and _SECRET_NAME.search(name)
            else redact_json(item)
            for name, item in value.items()
        }
    return value
