"""What kind of place a word or a line is in, told from a syntax tree of any grammar."""

import re
from enum import Enum, auto

from tree_sitter import Node

_STRING = re.compile(r"string|str_text|heredoc|nowdoc|regex|char(?:acter)?_literal|rune_literal|(?:^|_)text$")
# Some grammars also call a callee, a member or an imported name `name`.
_USES_ITS_NAME = re.compile(
    r"invocation|call|access|scope|qualified|import|export|jsx|generic|annotation|attribute|nested|binding_exp|pattern"
)
_DEFINES = re.compile(r"function|method|class|struct|interface|enum|trait|protocol|type_(?:alias|item|spec)")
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


class SyntaxContext(Enum):
    CODE = auto()
    DEFINITION = auto()
    """The name of a function or type, where it is defined."""
    LABEL = auto()
    """The name of a variable or parameter where it is declared, of a keyword argument, or a key."""
    STRING = auto()
    COMMENT = auto()


def place_of(root: Node, start: int, end: int) -> SyntaxContext:
    """What the word between two byte offsets is a part of. An interpolation in a string is code."""
    node = root.named_descendant_for_byte_range(start, end) or root
    parent = node.parent or root
    if "comment" in node.type or "comment" in parent.type:
        return SyntaxContext.COMMENT
    is_name = "identifier" in node.type or node.type in ("name", "constant")
    if not is_name and (_STRING.search(node.type) or _STRING.search(parent.type)):
        return SyntaxContext.STRING
    is_named = any(parent.child_by_field_name(field) == node for field in ("name", "key", "declarator"))
    if not is_named or _USES_ITS_NAME.search(parent.type):
        return SyntaxContext.CODE
    return SyntaxContext.DEFINITION if _DEFINES.search(parent.type) else SyntaxContext.LABEL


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
