"""What Swift's types stand for. An optional is taken for what it wraps."""

from tree_sitter import Node

from m1nd_runtime.languages.base.chains import ChainReader
from m1nd_runtime.languages.base.reader import UNKNOWN_VALUE
from m1nd_runtime.languages.facts import (
    HERE,
    LIBRARY,
    RESULT,
    Expression,
    as_is,
    generic,
    parameter,
)
from m1nd_runtime.languages.syntax import child_of_type, children_of

TYPES = frozenset(
    "user_type optional_type array_type dictionary_type tuple_type function_type opaque_type existential_type"
    " metatype protocol_composition_type".split()
)
_SEE_THROUGH_TYPES = frozenset("optional_type opaque_type existential_type type_annotation metatype".split())


def array_of(item: Expression) -> Expression:
    return generic((LIBRARY, "Array"), [item])


class SwiftTypes(ChainReader):
    FAMILY = "swift"
    LITERALS = frozenset({"boolean_literal", "real_literal", "integer_literal"})
    NULLS = frozenset({"nil"})

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.results: dict[str, Expression] = {}
        """The declared result of each function and property."""

    def text(self, node: Node) -> str:
        return super().text(node).strip("`")

    def annotation(self, node: Node | None) -> Expression:
        while node is not None and node.type in _SEE_THROUGH_TYPES:
            node = child_of_type(node, *TYPES)
        if node is None:
            return UNKNOWN_VALUE
        if node.type == "user_type":
            return self._user_type(node)
        if node.type in ("array_type", "dictionary_type"):
            name = "Array" if node.type == "array_type" else "Dictionary"
            return generic((LIBRARY, name), map(self.annotation, children_of(node, *TYPES)))
        items = children_of(node, "tuple_type_item")
        if len(items) == 1:
            return self.type_in(items[0])
        return self.nested(self._unnamed_type, node)

    def type_in(self, node: Node) -> Expression:
        return self.annotation(child_of_type(node, "type_annotation", *TYPES))

    def _user_type(self, node: Node) -> Expression:
        found: Expression = ()
        for each in node.named_children:
            if each.type == "type_arguments":
                arguments = [self.annotation(argument) for argument in children_of(each, *TYPES)]
                found = arguments[0] if found == ("Optional",) and arguments else generic(found, arguments)
            elif not found or self.text(each) not in ("Type", "Protocol"):
                found = (*found, self.text(each))
        return found if found and found not in (("Any",), ("AnyObject",)) else UNKNOWN_VALUE

    def _unnamed_type(self, node: Node) -> Expression:
        scope = self.scope_for(node)
        listed = children_of(node, "tuple_type_item", *TYPES)
        if node.type == "function_type" and listed:
            self.bind(scope, RESULT, self.of_type(self.annotation(listed[-1])))
            given = [self.type_in(each) for each in children_of(listed[0], "tuple_type_item")]
            for position, declared in enumerate(
                given if listed[0].type == "tuple_type" else [self.annotation(listed[0])]
            ):
                self.bind(scope, parameter(position), self.of_type(declared))
        elif node.type == "protocol_composition_type":
            for each in listed:
                self.add_base(scope, self.annotation(each))
        else:
            for position, each in enumerate(listed):
                label = child_of_type(each, "simple_identifier")
                for name in (str(position), *([self.text(label)] if label else [])):
                    self.bind(scope, f".{name}", self.of_type(self.type_in(each)))
        return as_is((HERE, scope))
