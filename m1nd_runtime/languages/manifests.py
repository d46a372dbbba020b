"""Reading manifests that anyone may have written: no key can be trusted to hold the right type."""

import json
from collections.abc import Callable
from typing import Any

from m1nd_runtime.jsonc import blank_comments, blank_trailing_commas


def load_jsonc(text: str | None) -> Any:
    """JSON with comments and trailing commas, or None if `text` is not that."""
    try:
        return _parse_jsonc(text or "")
    except (ValueError, RecursionError):
        return None


def jsonc_fault(text: str) -> str | None:
    return json_fault(text if text.strip() else "{}", _parse_jsonc)


def json_fault(text: str, parse: Callable[[str], Any] = json.loads) -> str | None:
    try:
        parse(text)
    except json.JSONDecodeError as error:
        return f"not valid JSON at line {error.lineno}"
    except (ValueError, RecursionError):
        return "not valid JSON"
    return None


def _parse_jsonc(text: str) -> Any:
    return json.loads(blank_trailing_commas(blank_comments(text)))


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: Any, *keys: str) -> str | None:
    found = dig(value, *keys)
    return found if isinstance(found, str) else None
