"""What the expressions and types of C and C++ stand for. A pointer is taken for what it points to."""

from typing import ClassVar

from tree_sitter import Node

from m1nd_runtime.languages.base.lexical import LexicalReader, instance_of, last_child
from m1nd_runtime.languages.base.reader import UNKNOWN_VALUE
from m1nd_runtime.languages.c.directives import Directives
from m1nd_runtime.languages.facts import (
    CALL,
    HERE,
    LIBRARY,
    LITERAL,
    NAMESPACE,
    THROUGH,
    Expression,
    as_is,
    called,
    first_known,
    generic,
    without_arguments,
)
from m1nd_runtime.languages.syntax import children_of

# Members that stand for what an operator gives; see library.cpp.txt.
ARROW, DEREF, ITEM, EACH = "_arrow", "_deref", "_item", "_each"
CASTS = frozenset({"static_cast", "dynamic_cast", "reinterpret_cast", "const_cast"})

_TEMPLATES = frozenset({"template_type", "template_function", "template_method"})
_PASSED_ON = frozenset({(LIBRARY, "move"), (LIBRARY, "forward"), (LIBRARY, "as_const")})


class CExpressions(Directives):
    IS_CPP: ClassVar[bool] = False
    NULLS = frozenset({"null"})

    def segments(self, node: Node | None) -> list[tuple[str, Node | None]]:
        """The names in `a::b<T>::c`, each with its template arguments. A leading `::` is an empty name."""
        found: list[tuple[str, Node | None]] = []
        pending = [node]
        while pending:
            node = pending.pop()
            if node is None:
                found.append(("", None))
            elif node.type == "qualified_identifier":
                pending += [last_child(node), node.child_by_field_name("scope")]
            elif node.type in ("nested_namespace_specifier", "dependent_name"):
                pending += children_of(node)[::-1] or [None]
            elif node.type in _TEMPLATES:
                found.append((self.text(node.children[0]), node.child_by_field_name("arguments")))
            else:
                found.append((self._spelling(node), None))
        return found

    def path(self, node: Node | None, arguments: int | None = None) -> Expression:
        """A qualified name as an expression. With a count of arguments, it is a callee."""
        listed = self.segments(node)
        found: Expression = ()
        for position, (name, given) in enumerate(listed, 1):
            if position < len(listed) and (name == "std" or not name) and found in ((), (NAMESPACE, "")):
                found = (LIBRARY,) if name else (NAMESPACE, "")
                continue
            if not name:
                return UNKNOWN_VALUE
            step = called(name, arguments) if position == len(listed) and arguments is not None else name
            found = generic((*found, step), map(self.annotation, children_of(given)))
        return found

    def callee(self, call: Node) -> Expression:
        function = call.child_by_field_name("function") or call.children[0]
        count = len(children_of(call.child_by_field_name("arguments")))
        if function.type == "field_expression":
            return self._member(function, count)
        if function.type == "identifier":
            return (called(self.resolve_local(self.text(function), call.start_byte), count),)
        if function.type in ("qualified_identifier", "template_function"):
            return self.path(function, count)
        return self.expression(function)

    def through(self, value: Expression, member: str) -> Expression:
        return self.then(value, THROUGH + member) if self.IS_CPP and value != ("this",) else value

    def _spelling(self, node: Node) -> str:
        if node.child_count == 0:
            return self.text(node)
        words = self.text(node)[:200].split()
        if node.type == "operator_cast":
            return " ".join(words).partition("(")[0].strip()
        return "".join(words).replace(".", "")

    def _member(self, node: Node, arguments: int | None) -> Expression:
        whole, named = (
            self.expression(node.child_by_field_name("argument")),
            node.child_by_field_name("field"),
        )
        if self.IS_CPP and any(each.type == "->" for each in node.children):
            whole = self.through(whole, ARROW)
        steps = self.path(named, arguments)
        if named and named.type == "qualified_identifier":
            return steps
        return (whole[0], steps[0]) if whole[0] == UNKNOWN_VALUE[0] else self.then(whole, *steps)

    # Values

    value_qualified_identifier = value_template_function = path
    value_parenthesized_expression = value_update_expression = LexicalReader.inner_value
    value_co_await_expression = LexicalReader.inner_value

    def value_this(self, node: Node) -> Expression:
        return ("this",)

    def value_string_literal(self, node: Node) -> Expression:
        return (LITERAL,)

    def value_field_expression(self, node: Node) -> Expression:
        return self._member(node, None)

    def value_call_expression(self, node: Node) -> Expression:
        function = node.child_by_field_name("function") or node.children[0]
        if function.type == "template_function" and self.text(function.children[0]) in CASTS:
            return instance_of(self.annotation(last_child(function.children[-1])))
        if function.type == "qualified_identifier" and without_arguments(self.path(function)) in _PASSED_ON:
            return self.inner_value(node.children[-1])
        return self.then(self.callee(node), CALL)

    def value_pointer_expression(self, node: Node) -> Expression:
        inner = self.inner_value(node)
        return self.through(inner, DEREF) if node.children[0].type == "*" else inner

    def value_subscript_expression(self, node: Node) -> Expression:
        return self.through(self.expression(node.child_by_field_name("argument")), ITEM)

    def value_cast_expression(self, node: Node) -> Expression:
        return instance_of(self.annotation(node.child_by_field_name("type")))

    value_new_expression = value_compound_literal_expression = value_cast_expression

    def value_binary_expression(self, node: Node) -> Expression:
        is_step = node.children[1].type in ("+", "-", "=")
        return self.expression(node.child_by_field_name("left")) if is_step else UNKNOWN_VALUE

    value_assignment_expression = value_binary_expression

    def value_conditional_expression(self, node: Node) -> Expression:
        # GNU's `a ?: b` leaves the middle out.
        first = node.child_by_field_name("consequence") or node.child_by_field_name("condition")
        branches = [first, node.child_by_field_name("alternative")]
        if self.IS_CPP:
            # The common type may be a base of the one that is known. C has no such conversion.
            return self.choice(each for each in branches if each and each.type != "number_literal")
        return first_known([as_is(self.expression(each)) for each in branches])

    # Types

    type_qualified_identifier = type_template_type = type_template_function = path
    type_dependent_type = LexicalReader.inner_type

    def type_type_identifier(self, node: Node) -> Expression:
        return (self.text(node),)

    type_identifier = type_type_identifier

    def type_primitive_type(self, node: Node) -> Expression:
        return (LITERAL,)

    type_sized_type_specifier = type_primitive_type

    def type_type_descriptor(self, node: Node) -> Expression:
        return self.annotation(node.child_by_field_name("type"))

    def type_struct_specifier(self, node: Node) -> Expression:
        name = node.child_by_field_name("name")
        return self.annotation(name) if name else (HERE, self.scope_for(node))

    type_union_specifier = type_class_specifier = type_struct_specifier

    def type_enum_specifier(self, node: Node) -> Expression:
        return self.annotation(node.child_by_field_name("name"))

    def type_decltype(self, node: Node) -> Expression:
        return as_is(self.inner_value(node))
