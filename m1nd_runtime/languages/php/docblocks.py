"""The types that PHPDoc comments spell, such as `list<Door>|null`."""

import re
from collections.abc import Iterator

_TAG = re.compile(r"@(?:(?:phpstan|psalm)-)?([\w-]+)[ \t]+")
_NAME = re.compile(r"\$this|\\?[^\W\d][\w\\-]*")
_VARIABLE = re.compile(r"[ \t]*(?:&|\.\.\.)*\$(\w+)")
_LONGEST_TYPE = 400


def tags_of(comment: str) -> Iterator[tuple[str, str, str, str]]:
    """Each tag with its type, the variable that it names if any, and the rest of its line."""
    for tag in _TAG.finditer(comment):
        rest = comment[tag.end() : tag.end() + _LONGEST_TYPE]
        if first := _VARIABLE.match(rest) if not rest.startswith("$this") else None:
            yield tag[1], leading_type(rest[first.end() :].lstrip(" \t")), first[1], ""
            continue
        spelled = leading_type(rest)
        variable = _VARIABLE.match(rest, len(spelled))
        yield (
            tag[1],
            spelled,
            variable[1] if variable else "",
            rest[len(spelled) :].partition("\n")[0].strip(),
        )


def leading_type(text: str) -> str:
    depth = 0
    for at, char in enumerate(text):
        depth += (char in "<({[") - (char in ">)}]")
        if (
            char.isspace()
            and depth <= 0
            and text[at - 1 : at] not in ("|", ":")
            and text[at + 1 : at + 2] != "|"
        ):
            return text[:at]
    return text


def split_outside_brackets(text: str, separator: str) -> list[str]:
    if separator not in text:
        return [text.strip()]
    found, start, depth = [], 0, 0
    for at, char in enumerate(text):
        depth += (char in "<({[") - (char in ">)}]")
        if char == separator and not depth:
            found.append(text[start:at].strip())
            start = at + 1
    return [*found, text[start:].strip()]


def name_and_arguments(text: str) -> tuple[str, list[str]] | None:
    """A class's name and type arguments, or None for shapes, callables, literals and whatever else is no
    class."""
    name = _NAME.match(text)
    rest = text[name.end() :] if name else ""
    if name is None or (rest and (rest[0], rest[-1]) != ("<", ">")):
        return None
    return name[0], split_outside_brackets(rest[1:-1], ",") if rest else []
