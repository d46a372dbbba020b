"""Reading spans: m1nd's own short form, and OpenTelemetry's OTLP in JSON."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from m1nd_runtime.errors import InvalidInput, NotFound
from m1nd_runtime.limits import MAX_READ_BYTES
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.text import decode, read_bytes

_ERROR_CODES = (2, "2", "STATUS_CODE_ERROR")
_LARGEST = 2**64


class Span(NamedTuple):
    name: str
    duration_us: float
    """The duration of one call."""
    calls: int
    is_error: bool
    attributes: Mapping[str, object]


@dataclass(frozen=True)
class Malformed:
    where: str
    name: str | None
    problem: str


@dataclass
class Spans:
    service: str | None = None
    """If given, OTLP spans of other services are left out."""
    good: list[Span] = field(default_factory=list)
    malformed: list[Malformed] = field(default_factory=list)
    of_other_services: int = 0

    def add_short(self, item: object, where: str) -> None:
        try:
            span = _object(_parsed(item))
            count = _number(span, "count", 1)
            if count < 1 or count != int(count):
                raise ValueError("`count` is not a whole number from 1")
            is_error, attributes = span.get("is_error") or False, span.get("attributes") or {}
            if not isinstance(is_error, bool):
                raise ValueError("`is_error` is neither true nor false")
            if not isinstance(attributes, Mapping):
                raise ValueError("`attributes` is not an object")
            self.good.append(
                Span(_name(span), _number(span, "duration_us", 0), int(count), is_error, attributes)
            )
        except ValueError as error:
            self._reject(item, where, error)

    def add_file(self, workspace: Workspace, given: str) -> None:
        """One JSON document, or one on each line as the collector's file exporter writes them."""
        path = workspace.relative(given)
        try:
            text = decode(read_bytes(str(workspace.root / path), MAX_READ_BYTES))
        except OSError as error:
            raise NotFound(
                f"{path or '.'} cannot be read ({error.strerror or error}).", "Name an OTLP JSON file."
            ) from None
        content = text.content if text else ""
        documents: list[tuple[str, object]] = []
        try:
            documents.append((path, json.loads(content)))
        except (ValueError, RecursionError):
            for number, line in enumerate(content.split("\n"), 1):
                try:
                    documents += [(f"{path}:{number}", json.loads(line))] if line.strip() else []
                except (ValueError, RecursionError):
                    self.malformed.append(Malformed(f"{path}:{number}", None, "not valid JSON"))
        if not any(isinstance(each, Mapping) and "resourceSpans" in each for _, each in documents):
            raise InvalidInput(
                f"{path} is not OTLP JSON: it has no `resourceSpans`, or is cut short.",
                "Export traces as JSON, not protobuf, or pass them as `spans`.",
            )
        for where, document in documents:
            self.add_otlp(document, where)

    def add_otlp(self, document: object, where: str) -> None:
        number = 0
        for resource in self._listed(document, "resourceSpans", where, is_required=True):
            service = None
            with suppress(ValueError):
                service = _attributes(_object(_object(resource).get("resource"))).get("service.name")
            for scope in self._listed(resource, "scopeSpans", where):
                for item in self._listed(scope, "spans", where):
                    number += 1
                    if self.service and service not in (None, self.service):
                        self.of_other_services += 1
                    else:
                        self._add_otlp_span(item, f"{where} span {number}")

    def _add_otlp_span(self, item: object, where: str) -> None:
        try:
            span = _object(item)
            start, end = (_number(span, f"{edge}TimeUnixNano") for edge in ("start", "end"))
            if end < start:
                raise ValueError("it ends before it starts")
            status = span.get("status")
            is_error = isinstance(status, Mapping) and status.get("code") in _ERROR_CODES
            self.good.append(Span(_name(span), (end - start) / 1000, 1, is_error, _attributes(span)))
        except ValueError as error:
            self._reject(item, where, error)

    def _listed(self, holder: object, key: str, where: str, *, is_required: bool = False) -> Iterator[object]:
        items = holder.get(key, None if is_required else []) if isinstance(holder, Mapping) else None
        if isinstance(items, list):
            yield from items
        else:
            self.malformed.append(Malformed(where, None, f"no list of `{key}`"))

    def _reject(self, item: object, where: str, error: ValueError) -> None:
        name = item.get("name") if isinstance(item, Mapping) else None
        self.malformed.append(
            Malformed(where, clip(_text(name), 80) if isinstance(name, str) else None, str(error))
        )


def read_spans(
    workspace: Workspace,
    short: Sequence[object],
    *,
    otlp: Mapping[str, object] | None,
    otlp_path: str | None,
    service: str | None,
) -> Spans:
    if not (short or otlp_path or otlp):
        raise InvalidInput("runtime_overlay was given no spans.", "Pass `spans`, `otlp_path` or `otlp`.")
    spans = Spans(service)
    for number, span in enumerate(short):
        spans.add_short(span, f"spans[{number}]")
    if otlp:
        spans.add_otlp(otlp, "otlp")
    if otlp_path:
        spans.add_file(workspace, otlp_path)
    return spans


def _object(item: object) -> Mapping[str, Any]:
    if not isinstance(item, Mapping):
        raise ValueError("not an object")
    return item


def _parsed(item: object) -> object:
    """Some hosts send each item of a list as JSON text."""
    with suppress(ValueError, RecursionError):
        return json.loads(item) if isinstance(item, str) else item
    return item


def _text(value: str) -> str:
    """JSON can spell half of a surrogate pair, which can be neither looked up nor printed."""
    return value.encode(errors="replace").decode()


def _name(span: Mapping[str, Any]) -> str:
    name = span.get("name")
    if not isinstance(name, str) or not name.strip():
        raise ValueError("`name` is missing or not text")
    return _text(name.strip())


def _number(span: Mapping[str, Any], key: str, default: int | None = None) -> float:
    """An integer stays one, as nanoseconds since 1970 are past a float's precision."""
    value = default if span.get(key) is None else span[key]
    if isinstance(value, str):
        with suppress(ValueError):
            value = int(value) if value.isdigit() else float(value)
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < _LARGEST:
        raise ValueError(f"`{key}` is {'missing' if value is None else 'not a number from 0'}")
    return value


def _attributes(holder: Mapping[str, Any]) -> dict[str, object]:
    listed = holder.get("attributes") or []
    if not isinstance(listed, list):
        raise ValueError("`attributes` is not a list")
    return {
        str(each.get("key")): next(iter(each["value"].values()), None)
        for each in listed
        if isinstance(each, Mapping) and isinstance(each.get("value"), Mapping)
    }
