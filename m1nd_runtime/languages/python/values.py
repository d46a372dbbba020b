"""The part of the Python reader that knows what an expression's value is, and which names it reads."""

from typing import ClassVar

from tree_sitter import Node

from m1nd_runtime.languages.base.flow import FlowReader
from m1nd_runtime.languages.base.reader import UNKNOWN_VALUE, Parts
from m1nd_runtime.languages.facts import (
    CALL,
    CLASS_OF,
    HERE,
    LIBRARY,
    LITERAL,
    NEW,
    RESULT,
    SUPER,
    Expression,
    as_is,
    either,
    generic,
)
from m1nd_runtime.languages.python.annotations import TUPLE_ITEMS, read_annotation, tuple_of

ITEM: Expression = ("__iter__", CALL, "__next__", CALL)
_SAME_ITEMS = frozenset({b"list", b"sorted", b"reversed", b"tuple", b"set", b"frozenset", b"iter"})
_SPECIAL_CALLS = _SAME_ITEMS | {b"super", b"cast", b"type", b"next", b"enumerate", b"zip", b"deepcopy"}
_SPECIAL_CALLS |= {b"typing.cast", b"t.cast", b"copy.copy", b"copy.deepcopy"}
_LONGEST_SPECIAL = max(map(len, _SPECIAL_CALLS))
_INFORMATIVE = frozenset({"call", "identifier", "attribute"})
_COMPREHENSIONS = frozenset({"list_comprehension", "set_comprehension", "generator_expression"})


class PythonValueReader(FlowReader):
    NAMES = frozenset({"identifier"})
    MEMBERS: ClassVar = {"attribute": ("object", "attribute")}
    CALLS: ClassVar = {"call": ("function", CALL)}
    WRAPPERS = frozenset({"parenthesized_expression", "await", "type"})
    LITERALS = frozenset(
        "string concatenated_string integer float true false dictionary_comprehension".split()
    )
    DOTS_ARE_MEMBERS = True
    NULLS = frozenset({"none"})
    PATTERNS: ClassVar = {
        **dict.fromkeys(
            "pattern_list tuple_pattern list_pattern tuple list parenthesized_expression as_pattern_target"
            " list_splat_pattern dictionary_splat_pattern lambda_parameters typed_parameter".split()
        ),
        "default_parameter": "name",
        "typed_default_parameter": "name",
    }
    BLOCKS = frozenset({"block"})
    EXITS = frozenset({"return_statement", "raise_statement", "continue_statement"})

    def on_isinstance(self, node: Node, parts: Parts) -> None:
        """The test of an `if`, `elif` or `assert` may tell a name's type."""
        test = parts["test"][0]
        if self.source.find(b"isinstance(", test.start_byte, test.end_byte) < 0:
            return
        branch = node.child_by_field_name("consequence")
        if test.type == "not_operator" and branch and self.exit_of(branch):
            test, branch = test.named_children[-1], None
        while test.type == "boolean_operator" and test.children[1].type == "and":
            test = test.children[0]
        callee, arguments = test.child_by_field_name("function"), _arguments(test)
        stretch = branch or self.block_of(node)
        if callee and stretch and self.text(callee) == "isinstance" and len(arguments) == 2:
            start = test.end_byte if branch else node.end_byte
            self.narrow(self.text(arguments[0]), self.classes(arguments[1]), start, stretch.end_byte)

    def on_comprehension(self, node: Node, parts: Parts) -> None:
        self.on_scope(node, parts)
        if (item := node.child_by_field_name("body")) and item.type in _INFORMATIVE:
            self.assign(self.scope, RESULT, value=item)

    def classes(self, node: Node) -> Expression:
        """The type that `except` or `isinstance` names, by one class or a tuple of them."""
        return read_annotation(self.text(node).strip("(,) \n").replace(",", "|"))

    def annotation(self, node: Node) -> Expression:
        return read_annotation(self.text(node))

    def is_special(self, callee: Node) -> bool:
        start, end = callee.byte_range
        return end - start <= _LONGEST_SPECIAL and self.source[start:end] in _SPECIAL_CALLS

    def special_root(self, call: Node, callee: Node) -> Expression | None:
        if not self.is_special(callee):
            return None
        name = self.source[callee.start_byte : callee.end_byte]
        if name == b"super":
            return (SUPER,)
        arguments = _arguments(call)
        if not arguments or self.declaring_scope(name.decode()):
            return None
        if name.endswith(b"cast"):
            return either([self.annotation(arguments[0])])
        first = self.expression(arguments[0])
        if name in _SAME_ITEMS:
            return _container_of("Sequence", first + ITEM)
        if name in (b"enumerate", b"zip"):
            items = [as_is(self.expression(each) + ITEM) for each in arguments]
            pair = tuple_of([UNKNOWN_VALUE, items[0]] if name == b"enumerate" else items)
            return _container_of("Sequence", (*pair, NEW))
        return {b"type": (*first, CLASS_OF), b"next": first + ITEM}.get(name, first)

    def compound(self, node: Node) -> Expression | None:
        kind, inner = node.type, [each for each in node.named_children[:6] if not each.is_extra]
        if kind == "subscript":
            return self._subscript(inner)
        if kind in ("boolean_operator", "conditional_expression"):
            ends = [inner[-1]] if node.children[1].type == "and" else [inner[0], inner[-1]]
            return either(
                [as_is(self.expression(each)) for each in ends if each.type != "none"] or [UNKNOWN_VALUE]
            )
        if kind in _COMPREHENSIONS:
            # The comprehension's own scope keeps its item as its result.
            return _container_of("Sequence", (HERE, self.scope_for(node), RESULT))
        if kind in ("tuple", "expression_list", "list", "set", "dictionary"):
            return self._collection(kind, inner)
        return None

    def _subscript(self, inner: list[Node]) -> Expression:
        whole, index = self.expression(inner[0]), inner[-1]
        # A slice is of the same kind as the whole, and `Box[int]` is still `Box`.
        if index.type == "slice" or (whole[-1][:1].isupper() and not whole[-1].isupper()):
            return whole
        return (*whole, "__getitem__", CALL)

    def _collection(self, kind: str, inner: list[Node]) -> Expression:
        if kind == "dictionary":
            inner = [each.named_children[-1] for each in inner if each.type == "pair"]
        if not any(each.type in _INFORMATIVE for each in inner):
            return (LITERAL,)
        items = [as_is(self.expression(each)) for each in inner[: TUPLE_ITEMS + 1]]
        if kind in ("tuple", "expression_list"):
            return (*tuple_of(items), NEW)
        item = as_is(either(dict.fromkeys(items))) if len(items) <= TUPLE_ITEMS else UNKNOWN_VALUE
        if kind == "dictionary":
            return (*generic((LIBRARY, "Mapping"), [UNKNOWN_VALUE, item]), NEW)
        return (*generic((LIBRARY, "Sequence"), [item]), NEW)


def _container_of(container: str, item: Expression) -> Expression:
    return (*generic((LIBRARY, container), [as_is(item)]), NEW)


def _arguments(call: Node) -> list[Node]:
    listed = call.child_by_field_name("arguments")
    if listed is None or listed.type != "argument_list":
        return [listed] if listed else []
    return [each for each in listed.named_children if not each.is_extra and each.type != "keyword_argument"]
