"""JSON, with comments, and with trailing commas where the host takes them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from m1nd_cli.hosts.formats.tree import Key, KeyPath, Tree, UnusableConfig
from m1nd_runtime.jsonc import STRING, blank_comments, blank_trailing_commas
from m1nd_runtime.workspace.line_ends import common_head_and_tail

_STRING_OR_CONSTANT = re.compile(rf"{STRING}|(NaN|Infinity)")
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: Key
    start: int
    value_start: int
    end: int
    comma: int | None


class _Container(NamedTuple):
    opening: int
    closing: int
    members: list[_Member]

    def find(self, key: Key) -> _Member:
        # Of two members with one key, parsers keep the last.
        return next(member for member in reversed(self.members) if member.key == key)


@dataclass(frozen=True)
class Json:
    trailing_commas: bool = False
    name: str = "JSON"

    def parse(self, text: str) -> Tree:
        if (plain := _as_plain_json(text)) is not None:
            return plain
        code, strict = _without_extras(text)
        if not code.strip():
            return {}
        if not self.trailing_commas and strict != code:
            sound_lines, _ = common_head_and_tail(code.split("\n"), strict.split("\n"))
            raise UnusableConfig("trailing comma", sound_lines + 1)
        try:
            tree = json.loads(strict)
        except json.JSONDecodeError as error:
            reason = error.msg.removesuffix(" at").removesuffix(" starting")
            raise UnusableConfig(reason[0].lower() + reason[1:], error.lineno) from error
        except ValueError as error:
            raise UnusableConfig("a number is too long") from error
        if constant := next((match for match in _STRING_OR_CONSTANT.finditer(code) if match[1]), None):
            raise UnusableConfig(
                f"{constant[0]} is not a JSON value", code.count("\n", 0, constant.start()) + 1
            )
        if not isinstance(tree, dict):
            raise UnusableConfig("the top level is not an object", 1)
        return tree

    def insert(self, text: str, path: KeyPath, value: Any) -> Iterator[str]:
        if not _without_extras(text)[0].strip():
            text = (text if text.strip() else "") + "{}\n"
        box = _container(text, path[:-1])
        label = "" if isinstance(path[-1], int) else f"{_dumps(path[-1])}: "
        last = box.members[-1] if box.members else None
        inside = text[box.opening + 1 : box.closing]
        place = box.opening + 1 + len(inside.rstrip())
        outer, step = _indent_at(text, box.opening), _indent_step(text)
        if last and "\n" not in inside:
            added = f" {label}{_dumps(value)}"
        else:
            is_own_line = last and "\n" in text[box.opening : last.start]
            indent = _indent_at(text, last.start) if last and is_own_line else outer + step
            added = f"\n{indent}{label}{_laid_out(value, indent, step)}"
            if "\n" not in inside:
                added += f"\n{outer}"
        if last is None:
            yield text[:place] + added + text[place:]
        elif last.comma is not None:
            yield text[:place] + added + "," + text[place:]
        else:
            yield text[: last.end] + "," + text[last.end : place] + added + text[place:]

    def replace(self, text: str, path: KeyPath, value: Any) -> Iterator[str]:
        member = _container(text, path[:-1]).find(path[-1])
        written = _laid_out(value, _indent_at(text, member.start), _indent_step(text))
        yield text[: member.value_start] + written + text[member.end :]

    def drop(self, text: str, path: KeyPath) -> Iterator[str]:
        box = _container(text, path[:-1])
        member = box.find(path[-1])
        head, tail = text[: member.start], text[member.end :]
        if member.comma is not None:
            tail = text[member.end : member.comma] + text[member.comma + 1 :]
        elif len(box.members) > 1 and (comma := box.members[-2].comma) is not None:
            head = head[:comma] + head[comma + 1 :]
        head = head.rstrip(" \t")
        if head.endswith("\n") and re.match(r"[ \t]*\n", tail):
            head, tail = head[:-1], tail.lstrip(" \t")
        elif head.endswith("\n"):
            head += _indent_at(text, member.start)
            tail = tail.lstrip(" \t")
        if len(head.rstrip()) == box.opening + 1 and tail.lstrip()[0] in "}]":
            head, tail = head.rstrip(), tail.lstrip()
        yield head + tail
        if isinstance(path[-1], str) and sum(each.key == path[-1] for each in box.members) > 1:
            yield from self.drop(head + tail, path)


def has_comments(text: str) -> bool:
    return _without_extras(text)[0] != text


def render(value: Any) -> str:
    return _laid_out(value, "", "  ") + "\n"


@lru_cache(maxsize=4)
def _as_plain_json(text: str) -> Tree | None:
    """Most files need no blanking, and skipping it matters for Claude Code's file of several megabytes."""
    try:
        tree = json.loads(text, parse_constant=int)
    except ValueError:
        return None
    return tree if isinstance(tree, dict) else None


def _without_extras(text: str) -> tuple[str, str]:
    """The text without its comments, and without trailing commas either."""
    if _as_plain_json(text) is not None:
        return text, text
    code = blank_comments(text)
    return code, blank_trailing_commas(code)


def _container(text: str, path: KeyPath) -> _Container:
    code, strict = _without_extras(text)
    box = _scan(code, strict, _skip(code, 0))
    for key in path:
        box = _scan(code, strict, box.find(key).value_start)
    return box


def _scan(code: str, strict: str, opening: int) -> _Container:
    members: list[_Member] = []
    place = _skip(code, opening + 1)
    while code[place] not in "}]":
        key: Key = len(members)
        value_start = place
        if code[opening] == "{":
            key, after_key = _DECODER.raw_decode(strict, place)
            value_start = _skip(code, _skip(code, after_key) + 1)
        end = _DECODER.raw_decode(strict, value_start)[1]
        after = _skip(code, end)
        comma = after if code[after] == "," else None
        members.append(_Member(key, place, value_start, end, comma))
        place = after if comma is None else _skip(code, comma + 1)
    return _Container(opening, place, members)


def _skip(code: str, place: int) -> int:
    match = _SPACE.match(code, place)
    return match.end() if match else place


def _indent_at(text: str, place: int) -> str:
    line = text[text.rfind("\n", 0, place) + 1 : place]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _indent_step(text: str) -> str:
    first = re.search(r'(?m)^([ \t]+)"', text)
    return first[1] if first else "  "


def _dumps(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _laid_out(value: Any, indent: str, step: str) -> str:
    """Each member gets a line, but a list of plain values stays on one."""
    inner = indent + step
    if isinstance(value, dict) and value:
        rows, ends = [f"{_dumps(key)}: {_laid_out(item, inner, step)}" for key, item in value.items()], "{}"
    elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
        rows, ends = [_laid_out(item, inner, step) for item in value], "[]"
    else:
        return _dumps(value)
    return f"{ends[0]}\n{inner}" + f",\n{inner}".join(rows) + f"\n{indent}{ends[1]}"
