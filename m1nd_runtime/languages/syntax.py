"""Syntax trees on demand, and the few things that can be read from one whatever its grammar."""

import re
from collections.abc import Container, Iterator
from enum import Enum, auto
from functools import cache
from typing import Any, cast

from tree_sitter import Node, Parser
from tree_sitter_language_pack import get_language

_STRING = re.compile(r"string|str_text|heredoc|nowdoc|regex|char(?:acter)?_literal|rune_literal|(?:^|_)text$")
# Some grammars also call a callee, a member or an imported name `name`.
_USES_ITS_NAME = re.compile(
    r"invocation|call|access|scope|qualified|import|export|jsx|generic|annotation|attribute|nested|binding_exp|pattern"
)
_DEFINES = re.compile(r"function|method|class|struct|interface|enum|trait|protocol|type_(?:alias|item|spec)")
_BRANCHES = frozenset(
    """if elif elsif else_if unless guard for foreach for_in for_range enhanced_for while until do do_while
    repeat_while loop catch except rescue conditional ternary case when expression_case type_case
    communication_case switch_case switch_label switch_section switch_entry when_entry match_arm
    switch_expression_arm match_conditional""".split()
)
_NODE_SUFFIX = re.compile(r"_(?:statement|expression|clause|modifier|block|loop)$")
_SHORT_CIRCUITS = frozenset({"&&", "||", "??", "and", "or"})
_MEMBERS_APART = ("javascript", "typescript", "tsx")
_MEMBERS_NEED_NO_PREFIX = frozenset(
    "enum_body internal_module module with_statement nested_identifier nested_type_identifier".split()
)
_DECLARES_A_LOCAL = {
    ("rust", "parameter"): "pattern",
    ("rust", "let_declaration"): "pattern",
    ("go", "parameter_declaration"): "name",
    ("go", "variadic_parameter_declaration"): "name",
    ("go", "var_spec"): "name",
}
_TRY = re.compile(r"try_(?:statement|expression)|begin")


class Place(Enum):
    CODE = auto()
    DEFINITION = auto()
    """The name of a function or type, where it is defined."""
    LABEL = auto()
    """The name of a variable or parameter where it is declared, of a keyword argument, or a key."""
    STRING = auto()
    COMMENT = auto()


@cache
def _parser(grammar: str) -> Parser:
    return Parser(get_language(cast(Any, grammar)))


def parse_tree(grammar: str, source: bytes) -> Node:
    """Only for text that `parsing.parse` has accepted: its guards against a crash are not repeated."""
    return _parser(grammar).parse(source).root_node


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


def outermost(root: Node, types: Container[str]) -> Iterator[Node]:
    """The nodes of these types below `root`, in source order, without looking inside them."""
    pending = root.named_children[::-1]
    while pending:
        node = pending.pop()
        if node.type in types:
            yield node
        else:
            pending += node.named_children[::-1]


def place_of(root: Node, start: int, end: int) -> Place:
    """What the word between two byte offsets is a part of. An interpolation in a string is code."""
    node = root.named_descendant_for_byte_range(start, end) or root
    parent = node.parent or root
    if "comment" in node.type or "comment" in parent.type:
        return Place.COMMENT
    is_name = "identifier" in node.type or node.type in ("name", "constant")
    if not is_name and (_STRING.search(node.type) or _STRING.search(parent.type)):
        return Place.STRING
    is_named = any(parent.child_by_field_name(field) == node for field in ("name", "key", "declarator"))
    if not is_named or _USES_ITS_NAME.search(parent.type):
        return Place.CODE
    return Place.DEFINITION if _DEFINES.search(parent.type) else Place.LABEL


def is_never_a_member(grammar: str, root: Node, start: int, end: int) -> bool:
    """Whether the word is a variable or a parameter, as far as the grammar alone tells."""
    node = root.named_descendant_for_byte_range(start, end)
    if node is None or node.type != "identifier":
        return False
    around = node.parent
    if grammar not in _MEMBERS_APART:
        field = _DECLARES_A_LOCAL.get((grammar, around.type)) if around else None
        return bool(around and field and node in around.children_by_field_name(field))
    # A tag such as `<title>` is a member of JSX.IntrinsicElements.
    if around and around.type.startswith("jsx") and around.type.endswith("element"):
        return False
    if around and any(child.type in ("accessibility_modifier", "readonly") for child in around.children):
        return False
    while around and around.type not in _MEMBERS_NEED_NO_PREFIX:
        around = around.parent
    return around is None


def is_tried(root: Node, row: int) -> bool:
    """Whether a line, counted from 0, lies in a `try`."""
    node: Node | None = root
    while node is not None:
        if _TRY.fullmatch(node.type):
            return True
        node = next(
            (each for each in node.named_children if each.start_point[0] <= row <= each.end_point[0]), None
        )
    return False


def decision_lines(root: Node) -> list[int]:
    """A line number for each branch, loop, case, handler and short-circuit operator."""
    found = []
    pending = [root]
    while pending:
        node = pending.pop()
        if _is_branch(node.type) if node.is_named else node.type in _SHORT_CIRCUITS:
            found.append(node.start_point[0] + 1)
        pending += node.children
    return sorted(found)


@cache
def _is_branch(node_type: str) -> bool:
    # Ruby's `do` is a body, its `case` holds the `when`s, and Kotlin's `when_expression` holds its entries.
    if node_type in ("do", "do_block", "case", "when_expression", "for_clause"):
        return False
    return node_type in _BRANCHES or _NODE_SUFFIX.sub("", node_type) in _BRANCHES
