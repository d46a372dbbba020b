"""Times, which memory keeps as milliseconds since 1970: reading what people write, and showing them."""

import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.wire import clip

DAY_MS = 86_400_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def moment(milliseconds: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=milliseconds)


def iso_time(milliseconds: int) -> str:
    return moment(milliseconds).isoformat(timespec="seconds").replace("+00:00", "Z")


def parse_time(given: object) -> int:
    """Read ISO 8601, which is UTC unless it says otherwise, or seconds or milliseconds since 1970."""
    text = str(given).strip()
    try:
        if text.replace(".", "", 1).isdigit() and len(text) > 8:
            milliseconds = round(float(text) * (1000 if float(text) < 1e11 else 1))
        else:
            parsed = _written_date(text) or datetime.fromisoformat(text.upper())
            milliseconds = (parsed.replace(tzinfo=parsed.tzinfo or UTC) - _EPOCH) // timedelta(milliseconds=1)
        moment(milliseconds)
    except (ValueError, OverflowError):
        raise InvalidInput(
            f"{clip(text, 60)!r} is not a time.", "Write it as 2026-03-01 or 2026-03-01T14:30:00Z."
        ) from None
    return milliseconds


def _written_date(text: str) -> datetime | None:
    """Read only the forms that have one meaning, unlike 01/02/2024."""
    for form in () if "-" in text else ("%Y/%m/%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"):
        with suppress(ValueError):
            return datetime.strptime(text.replace(",", ""), form)
    return None
