"""Syntax trees on demand, and finding nodes in them."""

from collections.abc import Container, Iterator
from functools import cache
from typing import Any, cast

from tree_sitter import Node, Parser
from tree_sitter_language_pack import get_language


@cache
def parser_for(grammar: str) -> Parser:
    return Parser(get_language(cast(Any, grammar)))


def parse_tree(grammar: str, source: bytes) -> Node:
    """This is safe only for text that `parsing.parse` has accepted, whose guards against a crash it lacks."""
    return parser_for(grammar).parse(source).root_node


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field_text(node: Node, field: str) -> str:
    return text_of(node.child_by_field_name(field))


def child_of_type(node: Node, *types: str) -> Node | None:
    return next((child for child in node.named_children if child.type in types), None)


def children_of(node: Node | None, *types: str) -> list[Node]:
    """The named children of these types, or with none given, all but comments."""
    listed = node.named_children if node else []
    return [child for child in listed if (child.type in types if types else not child.is_extra)]


def enclosing(node: Node, types: Container[str]) -> Node:
    """The nearest node of these types around this one, or else the root."""
    while (parent := node.parent) is not None:
        node = parent
        if node.type in types:
            break
    return node


def outermost(root: Node, types: Container[str]) -> Iterator[Node]:
    """The nodes of these types below `root`, in source order, without looking inside them."""
    pending = root.named_children[::-1]
    while pending:
        node = pending.pop()
        if node.type in types:
            yield node
        else:
            pending += node.named_children[::-1]
