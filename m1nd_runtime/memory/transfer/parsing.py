"""What an import holds, read and checked in full before anything is stored."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, NamedTuple, get_args

from m1nd_runtime.errors import InvalidInput, close_names, did_you_mean
from m1nd_runtime.limits import MAX_FILE_BYTES
from m1nd_runtime.memory.notes.light import MARKERS, Note
from m1nd_runtime.memory.record import (
    ACTIVE,
    ARCHIVED,
    FORGOTTEN,
    IMPORTANCE_OF_LEVEL,
    KINDS,
    SUPERSEDES,
    AccessStats,
    Anchor,
    Link,
    Memory,
    confidence_of,
)
from m1nd_runtime.memory.times import moment, parse_time
from m1nd_runtime.memory.transfer.exporting import EXPORTED_SETTINGS, FORMAT, FORMAT_VERSION
from m1nd_runtime.memory.vocabulary import EpistemicLabel, LinkType, Status
from m1nd_runtime.redaction import redact
from m1nd_runtime.wire import MAX_JSON_DEPTH, clip, nests_deeper

_ALIASES = {"content": "text", "category": "kind", "node_type": "kind"}
_CHOICES = {
    "kind": KINDS,
    "epistemic_label": get_args(EpistemicLabel),
    "status": get_args(Status),
    "state": (ACTIVE, FORGOTTEN, ARCHIVED),
}
_DETAILS = {
    "marker": str,
    "place": int,
    "note_state": str,
    "header": dict,
    "ambiguity": str,
    "section": str,
    "depends_on": list,
    "binds_to": list,
    "tests": list,
}


class IncomingLink(NamedTuple):
    where: str
    link: Link
    is_exported: bool
    """A program's links can outlive their memories. In one that was written by hand, that is a mistake."""


@dataclass
class Incoming:
    records: list[tuple[list[Memory], AccessStats]] = field(default_factory=list)
    """Each memory's versions, oldest first. Evidence with no path and no problem is yet to be anchored."""
    links: list[IncomingLink] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    former_notes: list[Note] = field(default_factory=list)
    """Older texts of the notes, oldest first."""


def located(where: str, read: Callable[[], None]) -> None:
    """Run `read`, and let its error say where the fault is."""
    try:
        read()
    except InvalidInput as error:
        raise InvalidInput(f"{where}: {error.cause} Nothing was imported.", error.way_out) from None


def bad_value(name: str, value: object, expected: str) -> InvalidInput:
    return InvalidInput(
        f"`{name}` cannot be {clip(redact(json.dumps(value, ensure_ascii=False, default=str)), 60)}.",
        f"It must be {expected}.",
    )


def check_depth(name: str, value: object) -> None:
    # With room for what an export puts around a value that a tool took.
    if nests_deeper(value, 2 * MAX_JSON_DEPTH):
        raise InvalidInput(f"`{name}` is nested more than {2 * MAX_JSON_DEPTH} levels deep.", "Flatten it.")


def read_lines(text: str, name: str) -> Incoming:
    """Read one JSON object a line, and also objects that were spread over lines or put in an array."""
    incoming, decoder = Incoming(), json.JSONDecoder(strict=False)
    # A fence comes along when the lines are copied from a chat.
    text = re.sub(r"(?m)^```\w*[ \t]*$", "", text)
    between = re.compile(r"[\s\ufeff\x1a,\[\]]*" if text.lstrip().startswith("[") else r"[\s\ufeff\x1a]*")
    promised = count = position = 0
    line = 1
    while (gap := between.match(text, position)) and gap.end() < len(text):
        line += gap[0].count("\n")
        where = f"{name}, line {line}"
        try:
            row, position = decoder.raw_decode(text, gap.end())
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", "it is nested too deep")
            raise InvalidInput(
                f"{where} is not valid JSON ({reason}). Nothing was imported.", "Mend or remove that line."
            ) from None
        line += text.count("\n", gap.end(), position)
        if isinstance(row, dict) and row.get("format") == FORMAT:
            located(where, partial(_check_header, row))
            promised += row.get("lines", 0)
        else:
            located(where, partial(_read_row, incoming, row, where))
            count += 1
    if count < promised:
        raise InvalidInput(
            f"{name} ends at line {line}, with {count} of the {promised} entries that its first line"
            " announces. Nothing was imported.",
            "Export it again; or, if you removed lines yourself, remove the first line too.",
        )
    return incoming


def _check_header(row: dict[str, Any]) -> None:
    version = row["version"] = _whole("version", row.get("version"))
    row["lines"] = _whole("lines", row.get("lines", 0))
    if version > FORMAT_VERSION:
        raise InvalidInput(f"It was exported by a newer m1nd (format {version}).", "Upgrade m1nd.")


def _read_row(incoming: Incoming, row: object, where: str) -> None:
    if not isinstance(row, dict):
        raise InvalidInput("It is not a JSON object.", 'A line looks like {"text": "The kiln runs at 900"}.')
    what = row.pop("type", "memory")
    if what == "link":
        link = link_from(
            row.get("source"),
            row.get("target"),
            row.get("link_type"),
            row.get("weight", 1),
            row.get("origin", "manual"),
            row.get("note", ""),
        )
        incoming.links.append(IncomingLink(where, link, is_exported="origin" in row))
    elif what == "setting":
        name = _text("name", row.get("name"))
        if not name.startswith(EXPORTED_SETTINGS):
            raise bad_value("name", name, "the name of an exported setting")
        incoming.settings[name] = _setting(name, row.get("value"))
    else:
        incoming.records.append(record_from(row if what == "memory" else {"kind": what, **row}))


def _setting(name: str, value: object) -> str:
    try:
        parsed = json.loads(_text("value", value))
    except (ValueError, RecursionError):
        parsed = None
    check_depth("value", parsed)
    is_context = (
        isinstance(parsed, list) and len(parsed) == 2 and all(isinstance(each, str | None) for each in parsed)
    )
    if not (is_context if name.startswith("context:") else isinstance(parsed, dict)):
        raise bad_value("value", value, "as it was exported")
    return str(value)


def link_from(
    source: object,
    target: object,
    link_type: object,
    weight: object,
    origin: object = "manual",
    note: object = "",
) -> Link:
    if link_type == "superseded_by":
        source, target, link_type = target, source, SUPERSEDES
    if link_type not in get_args(LinkType):
        raise bad_value("link_type", link_type, f"one of {', '.join(get_args(LinkType))}")
    ends = (_text("source", source), _text("target", target))
    return Link(
        *ends, str(link_type), _fraction("weight", weight), _text("origin", origin), _text("note", note)
    )


def record_from(row: dict[str, Any]) -> tuple[list[Memory], AccessStats]:
    row = dict(row)
    usage = AccessStats(
        _whole("accesses", row.pop("accesses", None) or 0),
        _time("accessed_at", row.pop("accessed_at", None) or 0),
    )
    history = row.pop("history", None) or []
    if not isinstance(history, list) or not all(isinstance(each, dict) for each in history):
        raise bad_value("history", history, "a list of earlier versions")
    versions = [_memory(each) for each in (*history, row)]
    return [
        replace(each, id=versions[-1].id, version=number) for number, each in enumerate(versions, 1)
    ], usage


def _memory(row: dict[str, Any]) -> Memory:
    values = {}
    for given, value in row.items():
        name = _ALIASES.get(given, given)
        if name not in _READERS:
            raise InvalidInput(
                f"A memory has no field {clip(given, 40)!r}.",
                did_you_mean(close_names(given, _READERS), "Move it into `details`, or remove it."),
            )
        if value is not None and value != "":
            values[name] = _READERS[name](given, value)
            if name in _CHOICES and (choice := values.pop(name).strip().lower()):
                if choice not in _CHOICES[name]:
                    raise bad_value(given, value, f"one of {', '.join(_CHOICES[name])}")
                values[name] = choice
    if not values.get("text", "").strip():
        raise InvalidInput("It has no `text`.", "Give the memory's text, or remove the line.")
    return Memory(**values)


def _text(name: str, value: object) -> str:
    if not isinstance(value, str | int) or isinstance(value, bool) or len(str(value)) > MAX_FILE_BYTES:
        raise bad_value(name, value, f"text of at most {MAX_FILE_BYTES} characters")
    return str(value).encode(errors="replace").decode()


def _texts(name: str, value: object) -> tuple[str, ...]:
    if isinstance(value, str):
        return tuple(filter(None, (_text(name, each.strip()) for each in value.split(","))))
    if not isinstance(value, list):
        raise bad_value(name, value, "a list of texts")
    return tuple(_text(name, each) for each in value)


def _number(name: str, value: Any, least: float, most: float) -> float:
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not least <= number <= most:
        raise bad_value(name, value, f"a number from {least} to {most}")
    return number


def _whole(name: str, value: object) -> int:
    return int(_number(name, value, 0, 2**31))


def _fraction(name: str, value: object) -> float:
    return _number(name, value, 0, 1)


def _importance(name: str, value: object) -> float:
    """Read a share or a level: 1 is the lowest level, and 1.0 is the highest share."""
    number = _number(name, value, 0, 5)
    return IMPORTANCE_OF_LEVEL[round(number)] if number > 1 or str(value) == "1" else number


def _time(name: str, value: object) -> int:
    # An export's small numbers are milliseconds; a time in seconds is one that someone else wrote.
    if isinstance(value, int) and not 10**9 <= value < 10**10:
        milliseconds = int(_number(name, value, -(6 * 10**13), 25 * 10**13))
        moment(milliseconds)
        return milliseconds
    return parse_time(value)


def _flag(name: str, value: object) -> bool:
    if str(value).lower() not in ("true", "false"):
        raise bad_value(name, value, "true or false")
    return str(value).lower() == "true"


def _details(name: str, value: object) -> dict[str, Any]:
    check_depth(name, value)
    try:
        json.dumps(value, allow_nan=False)
    except ValueError:
        value = str(value)
    if not isinstance(value, dict) or not all(
        isinstance(value.get(each, kind()), kind) for each, kind in _DETAILS.items()
    ):
        raise bad_value(name, value, "an object")
    words = [
        *value.get("header", {}).values(),
        *(item for each in ("depends_on", "binds_to", "tests") for item in value.get(each, ())),
    ]
    if not all(isinstance(each, str) for each in words) or value.get("marker", "entity") not in MARKERS:
        raise bad_value(name, value, "as it was exported")
    return value


def _evidence(name: str, value: object) -> tuple[Anchor, ...]:
    anchors = []
    readers = {
        each.name: _whole if each.type is int else _texts if each.default == () else _text
        for each in fields(Anchor)
    }
    for each in value if isinstance(value, list) else [value]:
        given = each if isinstance(each, dict) else {"cited": each}
        if "cited" not in given or not given.keys() <= readers.keys():
            raise bad_value(name, each, "a path, path:line or a symbol")
        read: dict[str, Any] = {
            part: readers[part](part, item) for part, item in given.items() if item is not None
        }
        anchors.append(Anchor(**read))
    return tuple(anchors)


_READERS: dict[str, Callable[[str, Any], Any]] = {each.name: _text for each in fields(Memory)} | {
    "importance": _importance,
    "confidence": lambda _, value: confidence_of(value),
    "tags": _texts,
    "entities": _texts,
    "confirmed_by": _texts,
    "evidence": _evidence,
    "pinned": _flag,
    "details": _details,
    "version": _whole,
    "created_at": _time,
    "updated_at": _time,
    "expires_at": _time,
}
