"""Putting a credential file's values back into new text, whose author saw them masked."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.redaction import MASK, Span, with_masks
from m1nd_runtime.redaction.credential_files import credential_kind
from m1nd_runtime.redaction.files import value_spans

_Place = tuple[str, str]
"""The nearest lines above and below that the old file has only once."""


def with_values_restored(path: str, old: str, new: str) -> str:
    """A mask gets the value that it stood for. If that cannot be told for certain, the edit is refused."""
    if MASK not in new:
        return new
    kind = credential_kind(path, old) or credential_kind(path, new)
    spans = value_spans(credential_kind(path, old), old)
    if not (kind or spans):
        return new
    shown, lines = with_masks(old, spans).split("\n"), new.replace("\r\n", "\n").split("\n")
    values = _values_by_line(old, spans)
    landmarks = {line for line, count in Counter(map(_normalized, shown)).items() if count == 1 and line}
    old_rows, new_rows = _rows_by_text(shown, landmarks), _rows_by_text(lines, landmarks)
    for text, places in new_rows.items():
        old_places = old_rows.get(text, {})
        choices = {values.get(row, ()) for rows in old_places.values() for row in rows}
        for place, rows in places.items():
            if len(choices) == 1:
                found = [*choices] * len(rows)
            elif len(old_places.get(place, ())) == len(rows):
                found = [values.get(row, ()) for row in old_places[place]]
            elif kind or choices or text.strip("\"'\\n +") == MASK:
                raise _unknown_value(path, rows[0])
            else:
                continue  # Source that holds a key may also speak of the mask.
            for row, own in zip(rows, found, strict=True):
                lines[row] = _filled(path, row, lines[row], own)
    return "\n".join(lines)


def _values_by_line(text: str, spans: list[Span]) -> dict[int, tuple[str, ...]]:
    found: dict[int, tuple[str, ...]] = defaultdict(tuple)
    row = position = 0
    for start, end in spans:
        row, position = row + text.count("\n", position, start), start
        found[row] += (text[start:end],)
    return found


def _normalized(line: str) -> str:
    """A line is the same though it is indented, commented out, exported or followed by a comma."""
    return line.strip().lstrip("# ").removeprefix("export ").rstrip(",")


def _rows_by_text(lines: list[str], landmarks: set[str]) -> dict[str, dict[_Place, list[int]]]:
    texts = [_normalized(line) for line in lines]
    above = list(_last_landmarks(texts, landmarks, within_section=False))
    below = list(_last_landmarks(texts[::-1], landmarks, within_section=True))[::-1]
    found: dict[str, dict[_Place, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, text in enumerate(texts):
        if MASK in text:
            found[text][above[row], below[row]].append(row)
    return found


def _last_landmarks(texts: list[str], landmarks: set[str], *, within_section: bool) -> Iterator[str]:
    last = ""
    for text in texts:
        if within_section and (text in ("", "---") or (text.startswith("[") and MASK not in text)):
            last = ""
        elif text in landmarks:
            last = text
        yield last


def _filled(path: str, row: int, line: str, values: tuple[str, ...]) -> str:
    first, *rest = line.split(MASK)
    if not values:
        return line  # The file itself has the mask's letters here.
    if len(rest) != len(values):
        raise _unknown_value(path, row)
    return first + "".join(value + after for value, after in zip(values, rest, strict=True))


def _unknown_value(path: str, row: int) -> InvalidInput:
    return InvalidInput(
        f"Line {row + 1} of the new {path} holds {MASK}, and m1nd cannot tell which value that stands for."
        " Nothing was changed.",
        "Leave masked lines and their headings as they were shown, or write the real value.",
    )
