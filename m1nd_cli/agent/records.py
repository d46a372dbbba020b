"""Decoding another process's JSON into the typed records that the same tool gives in this one."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import MISSING, fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from m1nd_runtime.errors import StateError


def typed_reply(kind: object, value: object) -> Any:
    try:
        return from_wire(kind, value)
    except ValueError as error:
        raise StateError(
            f"The other m1nd's reply is not in this version's form ({error}).",
            "Use an m1nd-mcp of the same version, or leave out --binary and --shared-runtime.",
        ) from None


def from_wire(kind: Any, value: Any) -> Any:
    """Raise ValueError if `value` does not have the shape of `kind`."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        for option in parts:
            with suppress(ValueError):
                return from_wire(option, value)
        raise ValueError("it fits none of the forms")
    if (kind is NoneType) != (value is None) and kind is not object:
        raise ValueError("a field is missing")
    if origin in (list, tuple) and isinstance(value, list):
        kinds = [parts[0]] * len(value) if origin is list or parts[-1] is ... else parts
        return origin(from_wire(each, item) for each, item in zip(kinds, value, strict=True))
    if origin is dict and isinstance(value, Mapping):
        return {key: from_wire(parts[1], item) for key, item in value.items()}
    if isinstance(kind, type) and is_dataclass(kind):
        return _record(kind, value)
    return value


def _record(kind: Any, value: object) -> object:
    if not isinstance(value, Mapping):
        raise ValueError(f"{kind.__name__} is not an object")
    hints = get_type_hints(kind)
    found = {}
    for each in fields(kind):
        if each.metadata.get("inline"):
            found[each.name] = from_wire(hints[each.name], value)
        elif each.name in value or (each.default is MISSING and each.default_factory is MISSING):
            found[each.name] = from_wire(hints[each.name], value.get(each.name))
    return kind(**found)
