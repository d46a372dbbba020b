"""A tool's parameters, read from its signature: their schema, and the checking of arguments.

Pydantic's models would do this too, but building them costs every command more than most tools take.

A parameter is `str`, `int`, `float`, `bool`, a `Literal`, a `TypedDict` (an object with declared fields),
a `Mapping` (any object), `object` (any JSON), or a `tuple[..., ...]` of one of these.
"""

import inspect
import json
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    NotRequired,
    Required,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

from m1nd_runtime.errors import close_names, did_you_mean
from m1nd_runtime.limits import MAX_PATH_CHARS
from m1nd_runtime.wire import clip, storable

# Hosts refuse a parameter without one type, so "any JSON" is listed as the type that can spell all others.
_JSON_TYPES = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    dict: "object",
    object: "string",
}
_BOOLEANS = {"true": True, "false": False}


@dataclass(frozen=True)
class About:
    """The second argument of `Annotated` on every parameter."""

    description: str
    least: float | None = None
    most: float | None = None
    max_chars: int = MAX_PATH_CHARS
    allow_blank: bool = False
    allow_empty: bool = False
    exact: bool = False
    """Text that is not valid Unicode is refused, and not mended."""
    max_items: int = 200
    listed: bool = True
    """False keeps a rarely used parameter out of the default tool lists. `help` still shows it."""
    listed_type: str | None = None
    """The type that callers should send for a parameter that takes any JSON, if it is not a string."""


@dataclass(frozen=True)
class Parameter:
    name: str
    about: About
    type: type
    is_list: bool
    choices: tuple[str, ...]
    is_required: bool
    default: Any
    fields: "dict[str, Parameter] | None" = None
    """The fields of an object, when they are declared."""

    def schema(self) -> dict[str, Any]:
        """The schema is flat, with defaults and ranges in words, because some hosts accept nothing richer."""
        item: dict[str, Any] = {"type": self.about.listed_type or _JSON_TYPES[self.type]}
        if self.choices:
            item["enum"] = list(self.choices)
        if self.fields:
            item = object_schema(self.fields)
        notes = [self.about.description]
        if self.about.most is not None:
            notes.append(f"{self.about.least} to {self.about.most}.")
        if self.default not in (None, (), "") and self.default is not False:
            notes.append(f"Default {json.dumps(self.default)}.")
        described = {"description": " ".join(notes)} if self.about.description else {}
        return ({"type": "array", "items": item} if self.is_list else item) | described

    def accept(self, value: object) -> Any:
        """The value in this parameter's type. Numbers, lists and objects pass as strings too.

        Raises ValueError with what is wrong, as the rest of a sentence about the parameter.
        """
        if not self.is_list:
            return self._accept_one(value)
        value = _unquoted(value, "[")
        items = value if isinstance(value, list | tuple) else [value]
        if len(items) > self.about.max_items or (self.is_required and not items):
            raise ValueError(f"must have from 1 to {self.about.max_items} items, not {len(items)}")
        accepted = []
        for number, item in enumerate(items, 1):
            try:
                accepted.append(self._accept_one(item))
            except ValueError as error:
                raise ValueError(f"item {number} {error}" if len(items) > 1 else str(error)) from None
        return tuple(accepted)

    def _accept_one(self, value: object) -> Any:
        if self.type is object:
            return storable(value)
        if self.type is dict and isinstance(unquoted := _unquoted(value, "{"), Mapping):
            return _accept_fields(self.fields, unquoted) if self.fields else storable(unquoted)
        if self.type is str and isinstance(value, str | int | float) and not isinstance(value, bool):
            return self._accept_text(str(value))
        if self.type is bool and str(value).lower() in _BOOLEANS:
            return _BOOLEANS[str(value).lower()]
        if self.type in (int, float) and isinstance(value, str | int | float) and not isinstance(value, bool):
            with suppress(ValueError, OverflowError):
                value = float(value)
            if (
                isinstance(value, float)
                and math.isfinite(value)
                and (self.type is float or value.is_integer())
            ):
                return self._in_range(self.type(value))
        raise ValueError(
            f"must be of type {_JSON_TYPES[self.type]}, not {clip(json.dumps(value, default=str), 60)}"
        )

    def _accept_text(self, text: str) -> str:
        if self.choices:
            if text.lower() not in self.choices:
                raise ValueError(f"must be one of {', '.join(self.choices)}, not {clip(text, 60)!r}")
            return text.lower()
        if len(text) > self.about.max_chars:
            raise ValueError(f"has {len(text)} characters, and the limit is {self.about.max_chars}")
        is_empty = not (text if self.about.allow_blank else text.strip())
        if self.is_required and is_empty and not self.about.allow_empty:
            raise ValueError("is empty")
        # Bytes that were not UTF-8 arrive as lone surrogates, which cannot be stored or printed.
        try:
            return text.encode(errors="strict" if self.about.exact else "replace").decode()
        except UnicodeEncodeError as error:
            raise ValueError(f"is not valid Unicode at character {error.start + 1}") from None

    def _in_range(self, number: float) -> float:
        least, most = self.about.least, self.about.most
        if least is not None and number < least:
            raise ValueError(f"must be at least {least}, not {number}")
        if number > (most if most is not None else 2**31):
            raise ValueError(f"must be at most {most or 2**31}, not {number}")
        return number


def _unquoted(value: object, opening: str) -> object:
    if isinstance(value, str) and value.lstrip().startswith(opening):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _accept_fields(fields: dict[str, Parameter], given: Mapping[str, object]) -> dict[str, Any]:
    accepted = {}
    for name, value in given.items():
        if name not in fields:
            known = did_you_mean(close_names(name, fields), f"Its fields are {', '.join(fields)}")
            raise ValueError(f"has no field {clip(name, 60)!r} ({known})")
        if value is not None:
            try:
                accepted[name] = fields[name].accept(value)
            except ValueError as error:
                raise ValueError(f"has a field `{name}` that {error}") from None
    for name, field in fields.items():
        if field.is_required and name not in accepted:
            raise ValueError(f"lacks the field `{name}`")
    return accepted


def object_schema(parameters: Mapping[str, Parameter]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {name: parameter.schema() for name, parameter in parameters.items()},
        "required": [name for name, parameter in parameters.items() if parameter.is_required],
    }


def parameter(name: str, annotation: Any, *, is_required: bool, default: object = None) -> Parameter:
    about = About("")
    while (origin := get_origin(annotation)) in (Annotated, Union, UnionType, Required, NotRequired):
        if origin is Annotated:
            annotation, about = get_args(annotation)
        else:
            (annotation,) = (option for option in get_args(annotation) if option is not NoneType)
    is_list = origin is tuple
    annotation = get_args(annotation)[0] if is_list else annotation
    choices, fields = (), None
    if get_origin(annotation) is Literal:
        annotation, choices = str, get_args(annotation)
    elif is_typeddict(annotation):
        fields = {
            key: parameter(key, hint, is_required=key in annotation.__required_keys__)
            for key, hint in get_type_hints(annotation, include_extras=True).items()
        }
        annotation = dict
    elif get_origin(annotation) in (dict, Mapping):
        annotation = dict
    return Parameter(
        name=name,
        about=about,
        type=annotation,
        is_list=is_list,
        choices=choices,
        is_required=is_required,
        default=default,
        fields=fields,
    )


def parameters_of(function: Callable[..., object]) -> dict[str, Parameter]:
    """Leave out the first parameter, which takes the call, and `agent_id`, which every tool accepts."""
    found = {}
    for name, declared in list(inspect.signature(function).parameters.items())[1:]:
        if name != "agent_id":
            is_required = declared.default is inspect.Parameter.empty
            default = None if is_required else declared.default
            found[name] = parameter(name, declared.annotation, is_required=is_required, default=default)
    return found
