"""Masking secrets, before anything reaches a store or a log.

`shapes.py` finds the secrets that give themselves away, and `announced.py` those that a name or a command
points to. Both leave identifiers, words and references alone, as `values.py` judges them. Every pattern is
bounded, so the time is linear in the text. `files.py` does the same for credential files.

The rules are imported when first needed, since most commands mask nothing.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

MASK = "[REDACTED]"
MASKED_NOTICE = f"Something that looks like a secret was masked as {MASK} before it was stored."

Span = tuple[int, int]

_HARMLESS = re.compile(r"(?s:.){0,7}|[a-zA-Z0-9_.-]{8,18}")
"""Shorter than `pwd=1234`, or a name that is shorter than any token. Most of what passes here is."""


def secret_spans(text: str) -> list[Span]:
    from m1nd_runtime.redaction.announced import announced_secrets
    from m1nd_runtime.redaction.shapes import shaped_secrets

    return merged([*shaped_secrets(text), *announced_secrets(text)])


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that touch or overlap as one."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        elif start < end:
            joined.append((start, end))
    return joined


def with_masks(text: str, spans: list[Span]) -> str:
    starts, ends = [0, *(end for _, end in spans)], [*(start for start, _ in spans), len(text)]
    return MASK.join(text[start:end] for start, end in zip(starts, ends, strict=True))


@lru_cache(256)  # A write checks its text when it arrives, and again when it is saved.
def redact(text: str) -> str:
    return text if _HARMLESS.fullmatch(text) else with_masks(text, secret_spans(text))


def redact_json(value: Any) -> Any:
    """Also makes text storable: bytes that were not UTF-8 arrive as lone surrogates."""
    if isinstance(value, str):
        return redact(value if value.isascii() else value.encode(errors="replace").decode())
    if isinstance(value, list | tuple):
        return type(value)(map(redact_json, value))
    if isinstance(value, dict):
        from m1nd_runtime.redaction.announced import is_secret_field

        return {
            redact_json(name): MASK
            if isinstance(item, str) and is_secret_field(name, item)
            else redact_json(item)
            for name, item in value.items()
        }
    return value


def redact_name(name: str) -> str:
    """For a name by which something is found again: two names stay two, though both are masked."""
    import hashlib

    clean = redact(name)
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
    return name if clean == name else f"{clean}-{digest}"
