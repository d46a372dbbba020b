"""The field-report log: what agents and people noticed about m1nd. It is never sent anywhere."""

import json
import os
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from m1nd_runtime.errors import InvalidInput, StateError
from m1nd_runtime.redaction import redact
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.text import text_of

_FIELD_CHARS = 4_000


@dataclass(frozen=True)
class ReportSummary:
    file: Path
    total: int
    by_class: dict[str, int]
    by_tool: dict[str, int]
    latest: list[dict[str, str]]
    unreadable_lines: list[int]
    schema: str = "m1nd-field-reports-v0"


def log_file() -> Path:
    """M1ND_HOME does not move it: agents that were told this path append to it by themselves."""
    return Path.home() / ".m1nd" / "field-reports.jsonl"


def add(kind: str, what: str, **more: str | None) -> dict[str, str]:
    if not what.strip():
        raise InvalidInput("The report is empty.", 'Say what happened, as in "seek missed the cart".')
    texts = {name: clip(redact(text), _FIELD_CHARS) for name, text in {"what": what, **more}.items() if text}
    report = {"ts": datetime.now(UTC).isoformat(timespec="seconds"), "class": kind, **texts}
    file = log_file()
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(file, "a+b", buffering=0, opener=lambda path, flags: os.open(path, flags, 0o600)) as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - 1))
            opening = b"" if log.read(1) in (b"", b"\n") else b"\n"
            # One write, so that the reports of several agents never interleave.
            log.write(opening + json.dumps(report, ensure_ascii=False).encode(errors="replace") + b"\n")
    except OSError as error:
        raise StateError(f"{file} cannot be written ({error.strerror}).", "Make it writable.") from error
    return report


def summarise(kind: str | None, tool: str | None, limit: int) -> ReportSummary:
    file = log_file()
    try:
        data = file.read_bytes() if file.exists() else b""
    except OSError as error:
        raise StateError(f"{file} cannot be read ({error.strerror}).", "Make it readable.") from error
    reports, unreadable = [], []
    for number, line in enumerate(text_of(data).split("\n"), 1):
        try:
            if line.strip():
                reports.append(
                    {name: str(value) for name, value in json.loads(line).items() if value is not None}
                )
        except (ValueError, AttributeError, RecursionError):
            unreadable.append(number)
    chosen = [
        each for each in reports if kind in (None, each.get("class")) and tool in (None, each.get("tool"))
    ]
    return ReportSummary(
        file,
        len(chosen),
        dict(Counter(each.get("class", "unclassed") for each in chosen).most_common()),
        dict(Counter(each["tool"] for each in chosen if each.get("tool")).most_common()),
        chosen[::-1][:limit],
        unreadable,
    )
