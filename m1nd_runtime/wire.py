"""JSON at the edge: typed records become dictionaries only here, and a caller's own JSON is checked here."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from pathlib import PurePath
from typing import Any

MAX_JSON_DEPTH = 32
_MAX_JSON_CHARS = 1_000_000

KEEP_NULL = {"keep_null": True}
"""Field metadata: write `null` for None. Other fields that are None are left out, to save tokens."""

INLINE = {"inline": True}
"""Field metadata: the fields of this record belong directly to the object that holds it."""


@dataclass(frozen=True)
class Verbatim:
    """A user's own JSON, whose numbers are not rounded."""

    value: object


def to_wire(value: object) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Verbatim):
        return value.value
    if isinstance(value, float):
        return float(f"{value:.3g}") if abs(value) < 1 else round(value, 3)
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, Mapping):
        return {key: to_wire(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_wire(item) for item in value]
    if not is_dataclass(value):
        raise TypeError(f"{type(value).__name__} has no JSON form")
    wire: dict[str, Any] = {}
    for declared in fields(value):
        item = getattr(value, declared.name)
        if declared.metadata.get("inline"):
            wire.update(to_wire(item) or {})
        elif item is not None or declared.metadata.get("keep_null"):
            wire[declared.name] = to_wire(item)
    return wire


def to_json(value: object, *, indent: int | None = None) -> str:
    separators = (",", ": ") if indent else (",", ":")
    return json.dumps(
        to_wire(value), ensure_ascii=False, allow_nan=False, indent=indent, separators=separators
    )


def has_failed(result: object) -> bool:
    """Whether the work behind a result was left undone, which its record says with a property `failed`.

    An answer that is empty or unwelcome is no failure. An inline record speaks for the one that holds it.
    """
    inline = [each for each in fields(result) if each.metadata.get("inline")] if is_dataclass(result) else []
    return getattr(result, "failed", False) is True or any(
        has_failed(getattr(result, each.name)) for each in inline
    )


def wire_size(value: object) -> int:
    """The bytes that `value` adds to a reply."""
    return len(to_json(value).encode("utf-8", "replace"))


def nests_deeper(value: object, levels: int) -> bool:
    """The parser reads JSON that is too deep for any walk by recursion, so this one goes by levels."""
    level = [value]
    for _ in range(levels + 1):
        level = [
            item
            for each in level
            if isinstance(each, Mapping | list | tuple)
            for item in (each.values() if isinstance(each, Mapping) else each)
        ]
    return bool(level)


def storable(value: object) -> Any:
    """A copy of a caller's own JSON that can be stored and sent back. Raises ValueError with the fault."""
    if nests_deeper(value, MAX_JSON_DEPTH):
        raise ValueError(f"is nested more than {MAX_JSON_DEPTH} levels deep")
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError):
        raise ValueError("must be JSON, which has no NaN or infinity") from None
    if len(text) > _MAX_JSON_CHARS:
        raise ValueError(f"has {len(text)} characters, and the limit is {_MAX_JSON_CHARS}")
    return json.loads(text.encode(errors="replace"))


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
