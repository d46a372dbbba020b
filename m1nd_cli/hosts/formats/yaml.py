"""YAML. ruamel.yaml parses it and says where each node is; dumping with it would reformat the file."""

import json
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from m1nd_cli.hosts.formats.tree import KeyPath, Tree, UnusableConfig


@dataclass(frozen=True)
class Yaml:
    name: str = "YAML"

    def parse(self, text: str) -> Tree:
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = _loader().load(text)
        except RecursionError:
            raise
        # Besides its own, the library raises errors of every kind, as for `%YAML 1.6` or `!!bool x`.
        except Exception as error:
            mark = getattr(error, "problem_mark", None)
            line = mark.line if mark else text.count("\n", 0, getattr(error, "position", 0))
            reason = getattr(error, "problem", None) or str(error).partition("\n")[0]
            raise UnusableConfig(reason, line + 1) from error
        if tree is not None and not isinstance(tree, dict):
            raise UnusableConfig("the top level is not a mapping", 1)
        return tree or {}

    def insert(self, text: str, path: KeyPath, value: Any) -> Iterator[str]:
        name, parent = _pair(text, path[:-1])
        entry = {str(path[-1]): value}
        if getattr(parent, "flow_style", False):
            place = text.index("{", parent.start_mark.index) + 1
            yield text[:place] + _dumps(entry)[1:-1] + (", " if parent.value else "") + text[place:]
        elif name is None:
            ending = re.search(r"(?m)^\.\.\.\s*\Z", text)
            place = ending.start() if ending else len(text)
            indent = parent.value[0][0].start_mark.column if parent and parent.value else 0
            yield text[:place] + render(entry, indent) + text[place:]
        elif parent is not None and parent.value:
            # The key goes first, since a mapping's last line may be hard to tell from the comments below.
            place = _next_line(text, name.end_mark.index)
            yield text[:place] + render(entry, parent.value[0][0].start_mark.column) + text[place:]

    def replace(self, text: str, path: KeyPath, value: Any) -> Iterator[str]:
        name, node = _pair(text, path)
        if name is None:
            return
        colon = text.index(":", name.end_mark.index) + 1
        end = max(colon, _end(text, node)) if node.value or node.id != "scalar" else colon
        if isinstance(value, dict) and value:
            rest = _next_line(text, end)
            yield text[:colon] + text[end:rest] + render(value, name.start_mark.column + 2) + text[rest:]
        yield f"{text[:colon]} {_dumps(value)}{text[end:]}"

    def drop(self, text: str, path: KeyPath) -> Iterator[str]:
        name, node = _pair(text, path)
        if name is None:
            return
        start = name.start_mark.index
        end = max(name.end_mark.index, _end(text, node))
        if _pair(text, path[:-1])[1].flow_style:
            yield text[:start] + re.sub(r"\A\s*, ?", "", text[end:])
        else:
            yield text[: text.rfind("\n", 0, start) + 1] + text[_next_line(text, end) :]


def render(mapping: Tree, indent: int = 0) -> str:
    """Values are written as JSON, which is YAML too and needs no guess at what must be quoted."""
    lines = []
    for key, item in mapping.items():
        label = " " * indent + (key if re.fullmatch(r"[A-Za-z_]\w*", key) else _dumps(key))
        is_block = isinstance(item, dict) and item
        lines.append(f"{label}:\n{render(item, indent + 2)}" if is_block else f"{label}: {_dumps(item)}\n")
    return "".join(lines)


def _loader() -> Any:
    from ruamel.yaml import YAML

    loader = YAML(typ="safe", pure=True)
    # PyYAML, with which hosts read these files, takes duplicate keys.
    loader.allow_duplicate_keys = True
    return loader


def _pair(text: str, path: KeyPath) -> tuple[Any, Any]:
    """The key's node and the value's. Both are None for a key that only a merge (<<) brings in."""
    with warnings.catch_warnings(action="ignore"):
        name, node = None, _loader().compose(text)
    for key in path:
        pairs = node.value if node is not None and node.id == "mapping" else []
        name, node = next((pair for pair in reversed(pairs) if pair[0].value == key), (None, None))
    return name, node


def _end(text: str, node: Any) -> int:
    """The offset past the node's last character. A block's own mark lies beyond the comments below it."""
    if node.id == "scalar" and not node.value and not node.style:
        return 0
    if node.id == "scalar" or node.flow_style:
        return len(text[: node.end_mark.index].rstrip())
    children = [child for pair in node.value for child in pair] if node.id == "mapping" else node.value
    return max(_end(text, child) for child in children)


def _next_line(text: str, place: int) -> int:
    return text.index("\n", place) + 1


def _dumps(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
