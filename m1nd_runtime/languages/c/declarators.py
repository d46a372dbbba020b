"""Taking C's declarators apart."""

from typing import NamedTuple

from tree_sitter import Node

from m1nd_runtime.languages.base.lexical import last_child
from m1nd_runtime.languages.syntax import children_of

_WITH_A_FIELD = frozenset("init_declarator pointer_declarator array_declarator function_declarator".split())
_AROUND = frozenset("reference_declarator parenthesized_declarator variadic_declarator".split())
_TRANSPARENT = frozenset({"parenthesized_declarator", "init_declarator", "attributed_declarator"})


class Declarator(NamedTuple):
    name: Node | None
    signature: Node | None
    """The function declarator nearest to the name."""
    is_function: bool
    """A declarator that has a signature but is no function is a pointer to one."""
    is_indirect: bool


def parse_declarator(node: Node | None) -> Declarator:
    signature, nearest = None, ""
    while node is not None:
        kind = node.type
        if kind in _WITH_A_FIELD:
            inner = node.child_by_field_name("declarator")
        elif kind in _AROUND:
            inner = last_child(node)
        elif kind == "attributed_declarator":
            inner = node.children[0]
        else:
            break
        signature = node if kind == "function_declarator" else signature
        node, nearest = inner, nearest if kind in _TRANSPARENT else kind
    if node is None or node.is_missing or node.type.startswith("abstract_"):
        return Declarator(None, signature, False, True)
    if cast := _conversion_in(node):
        signature = cast.child_by_field_name("declarator")
        while signature and signature.type != "abstract_function_declarator":
            signature = last_child(signature)
        return Declarator(node, signature, signature is not None, False)
    return Declarator(node, signature, nearest == "function_declarator", bool(nearest))


def parameters_of(signature: Node | None) -> list[Node]:
    listed = children_of(signature.child_by_field_name("parameters")) if signature else []
    is_void = (
        len(listed) == 1 and listed[0].child_count == 1 and listed[0].end_byte - listed[0].start_byte == 4
    )
    return [] if is_void and listed[0].children[0].text == b"void" else listed


def arity(signature: Node | None) -> tuple[int, int | None]:
    """The fewest and the most arguments."""
    kinds = [each.type for each in parameters_of(signature)]
    listed = signature.child_by_field_name("parameters") if signature else None
    is_open = any("variadic" in each for each in kinds) or any(
        each.type == "..." for each in (listed.children if listed else ())
    )
    return kinds.count("parameter_declaration"), None if is_open else len(kinds)


def _conversion_in(name: Node | None) -> Node | None:
    while name and name.type == "qualified_identifier":
        name = name.child_by_field_name("name")
    return name if name and name.type == "operator_cast" else None
