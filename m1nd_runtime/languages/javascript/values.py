"""The part of the JavaScript reader that knows what an expression's value is, and what is expected of it."""

from typing import ClassVar

from tree_sitter import Node

from m1nd_runtime.languages.base.reader import CALLS, UNKNOWN_VALUE, Parts
from m1nd_runtime.languages.facts import (
    BASES,
    CALL,
    HERE,
    LIBRARY,
    LITERAL,
    NEW,
    RESULT,
    SUPER,
    UNKNOWN,
    Binding,
    BindingForm,
    Expression,
    as_is,
    either,
    generic,
    parameter,
)
from m1nd_runtime.languages.javascript.modules import FUNCTION_VALUES
from m1nd_runtime.languages.javascript.types import ITEM, TUPLE_ITEMS, TypeReader

_INFORMATIVE = frozenset({"identifier", "new_expression", "call_expression", "member_expression"})
_PASS_THEIR_ARGUMENT = frozenset({b"Object.freeze", b"Promise.resolve", b"Array.from", b"Object.assign"})
_MAX_CONTEXT_DEPTH = 4


class ScriptValueReader(TypeReader):
    NAMES = frozenset(
        "identifier type_identifier this shorthand_property_identifier"
        " shorthand_property_identifier_pattern".split()
    )
    MEMBERS: ClassVar = {
        "member_expression": ("object", "property"),
        "nested_type_identifier": ("module", "name"),
        "nested_identifier": ("object", "property"),
    }
    CALLS: ClassVar = {"call_expression": ("function", CALL), "new_expression": ("constructor", NEW)}
    WRAPPERS = frozenset(
        "parenthesized_expression await_expression non_null_expression satisfies_expression"
        " instantiation_expression".split()
    )
    LITERALS = frozenset("string template_string number true false regex".split())
    NULLS = frozenset({"null", "undefined"})
    PATTERNS: ClassVar = {
        **dict.fromkeys(("object_pattern", "array_pattern", "rest_pattern")),
        "pair_pattern": "value",
        "assignment_pattern": "left",
        "object_assignment_pattern": "left",
    }
    BLOCKS = frozenset({"statement_block"})
    EXITS = frozenset({"return_statement", "throw_statement", "continue_statement"})

    def on_invocation(self, node: Node, parts: Parts) -> None:
        callee = parts["callee"][0]
        if module := self.required_module(node, callee):
            self.use_import(module, node)
        else:
            self.on_call(callee, parts)

    def on_element(self, node: Node, parts: Parts) -> None:
        # A lower-case name is an HTML tag.
        if node.type != "identifier" or not self.text(node)[:1].islower():
            self.use(CALLS, self.expression(node), node)

    def on_object(self, node: Node, parts: Parts) -> None:
        """An object literal's entries become members, if anything has kept it as a value."""
        if holder := self.reserved_scope(node):
            for key, item in self.object_entries(node):
                if not self.is_definition(item):
                    self.assign(holder, f".{key}", value=item)
            for spread in reversed([each for each in node.named_children if each.type == "spread_element"]):
                spread_value = as_is(self.expression(spread.named_child(0)))
                self.bind(holder, BASES, Binding(BindingForm.ALIAS, spread_value, self.scope))

    def on_guard(self, node: Node, parts: Parts) -> None:
        """The test of an `if` may tell a name's class."""
        test, branch = parts["test"][0], node.child_by_field_name("consequence")
        if branch is None or self.source.find(b"instanceof", test.start_byte, test.end_byte) < 0:
            return
        test = _bare(test)
        start, stretch = test.start_byte, branch
        if test.type == "unary_expression" and self.exit_of(branch):
            test, start, stretch = _bare(test.children[-1]), node.end_byte, self.block_of(node) or node
        while test.type == "binary_expression" and test.children[1].type == "&&":
            test = _bare(test.children[0])
        if test.type == "binary_expression" and test.children[1].type == "instanceof":
            name, _, named_class = test.children[:3]
            self.narrow(
                self.text(name), self.expression(named_class), max(start, test.end_byte), stretch.end_byte
            )

    def expression(self, node: Node | None) -> Expression:
        if node is not None and self.source.startswith(b"super", node.start_byte):
            if node.type == "super":
                return (SUPER,)
            receiver, member = node.child_by_field_name("object"), node.child_by_field_name("property")
            if receiver and member and receiver.type == "super":
                return (SUPER, self.text(member))
        return super().expression(node)

    def special_root(self, call: Node, callee: Node) -> Expression | None:
        if given := call.child_by_field_name("type_arguments"):
            return (*self.applied(self.expression(callee), given), self.CALLS[call.type][1])
        spelling = self.source[callee.start_byte : callee.end_byte]
        listed = call.child_by_field_name("arguments")
        if spelling in _PASS_THEIR_ARGUMENT and listed and listed.named_child_count:
            first = listed.named_children[0]
            return self.expression(first) if first.type != "object" or listed.named_child_count == 1 else None
        if spelling.endswith(b".bind"):
            return self.expression(callee.child_by_field_name("object"))
        if spelling == b"Object.values" and listed and listed.named_child_count:
            return _array_of((*self.expression(listed.named_children[0]), ITEM))
        return self.required_module(call, callee)

    def compound(self, node: Node) -> Expression | None:
        kind = node.type
        if kind == "object" or kind in FUNCTION_VALUES:
            return (HERE, self.scope_for(node))
        if kind == "super":
            return (SUPER,)
        inner = [each for each in node.named_children[: TUPLE_ITEMS + 1] if not each.is_extra]
        if kind == "array":
            return self._array(inner)
        if not inner:
            return None
        if kind == "as_expression":
            return self.expression(inner[0]) if len(inner) == 1 else either([self.annotation(inner[-1])])
        if kind == "subscript_expression":
            index = inner[-1]
            return (*self.expression(inner[0]), self.string(index) if index.type == "string" else ITEM)
        if kind in ("assignment_expression", "sequence_expression"):
            return self.expression(inner[-1])
        return self._choice(node, inner)

    def expected(self, node: Node, depth: int = 0) -> Expression:
        """A value of the type that the place of `node` calls for. It tells a callback's parameters."""
        parent = node.parent
        if parent is None or depth > _MAX_CONTEXT_DEPTH:
            return UNKNOWN_VALUE
        kind = parent.type
        if kind == "arguments" and parent.parent:
            return self._expected_argument(
                parent.parent, [each for each in parent.named_children if not each.is_extra].index(node)
            )
        if kind in ("as_expression", "satisfies_expression"):
            return either([self.annotation(parent.named_children[-1])])
        if declared := parent.child_by_field_name("type"):
            return either([self.annotation(declared)])
        if kind in ("return_statement", "arrow_function"):
            return (HERE, self.function_scope, RESULT)
        if kind == "assignment_expression":
            return self.expression(parent.child_by_field_name("left"))
        if kind == "object":
            key = node.child_by_field_name("key") or node.child_by_field_name("name")
            return _step(self.expected(parent, depth + 1), self.text(key)) if key else UNKNOWN_VALUE
        if kind in ("pair", "parenthesized_expression", "ternary_expression", "array"):
            whole = self.expected(parent, depth + (kind != "pair"))
            return _step(whole, ITEM) if kind == "array" else whole
        return self._expected_attribute(parent)

    def is_definition(self, value: Node | None) -> bool:
        while (
            value is not None and value.type in (*self.WRAPPERS, "as_expression") and value.named_child_count
        ):
            value = value.named_child(0)
        return value is not None and (value.type in FUNCTION_VALUES or value.type == "class")

    def _expected_argument(self, call: Node, position: int) -> Expression:
        callee = self.expression(call.named_children[0])
        if callee[-1] == "then" and position == 0 and len(callee) > 1:
            return (*generic((LIBRARY, "Consumer"), [as_is(callee[:-1])]), NEW)
        given = call.child_by_field_name("type_arguments")
        return _step(self.applied(callee, given) if given else callee, parameter(position))

    def _expected_attribute(self, braces: Node) -> Expression:
        attribute = braces.parent if braces.type == "jsx_expression" else None
        element = attribute.parent if attribute and attribute.type == "jsx_attribute" else None
        component = element.child_by_field_name("name") if element else None
        if attribute is None or component is None or self.text(component)[:1].islower():
            return UNKNOWN_VALUE
        return _step(_step(self.expression(component), parameter(0)), self.text(attribute.children[0]))

    def _choice(self, node: Node, inner: list[Node]) -> Expression | None:
        operator = node.child_by_field_name("operator")
        if node.type == "ternary_expression":
            options = inner[1:]
        elif operator and operator.type in ("||", "??", "&&", "||=", "??="):
            options = inner[-1:] if operator.type == "&&" else inner
        else:
            return None
        values = [self.expression(each) for each in options if each.type not in self.NULLS]
        return either([as_is(each) for each in values if each != (LITERAL,)] or [(LITERAL,)])

    def _array(self, items: list[Node]) -> Expression:
        if items and items[0].type == "spread_element":
            return _array_of((*self.expression(items[0].named_child(0)), ITEM))
        if not any(each.type in _INFORMATIVE for each in items):
            return (LITERAL,)
        values = dict.fromkeys(as_is(self.expression(each)) for each in items)
        return _array_of(either(values)) if len(items) <= TUPLE_ITEMS else _array_of(UNKNOWN_VALUE)


def _array_of(item: Expression) -> Expression:
    return (*generic((LIBRARY, "Array"), [as_is(item)]), NEW)


def _step(value: Expression, step: str) -> Expression:
    return UNKNOWN_VALUE if value[0] in (UNKNOWN, LITERAL) else (*value, step)


def _bare(node: Node) -> Node:
    while node.type == "parenthesized_expression" and node.named_child_count:
        node = node.named_children[0]
    return node
