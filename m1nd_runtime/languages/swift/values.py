"""What Swift's expressions stand for.

Argument labels are part of a function's name, so a called name is tagged with the call's first label. A
function is bound under each label that can come first, and a property under its bare name.
"""

import re

from tree_sitter import Node

from m1nd_runtime.languages.base.chains import MAX_ARGUMENTS, ChainReader, instance_of, result_of, step, then
from m1nd_runtime.languages.base.reader import UNKNOWN_VALUE, Parts
from m1nd_runtime.languages.facts import (
    CLASS_OF,
    IMPLIED,
    LABELLED,
    LIBRARY,
    LITERAL,
    NEW,
    RESULT,
    SUPER,
    UNKNOWN,
    Expression,
    as_is,
    called,
    generic,
    parameter,
    passing,
    tagged,
)
from m1nd_runtime.languages.swift.types import TYPES, SwiftTypes, array_of
from m1nd_runtime.languages.syntax import child_of_type, children_of, enclosing

TRAILING = "{"
"""The label of a closure that follows the parentheses."""
AS_VALUE = "value:"
"""The tag of a name that may be a function which is passed, as well as a property."""

# The grammar reads `a + b.c` as `(a + b).c`.
_BIND_TOO_TIGHTLY = frozenset(
    "additive_expression multiplicative_expression comparison_expression equality_expression range_expression"
    " conjunction_expression disjunction_expression nil_coalescing_expression bitwise_operation"
    " infix_expression ternary_expression try_expression await_expression open_start_range_expression".split()
)
_PASSES_ITS_TYPE_ON = frozenset(
    "try_expression await_expression ternary_expression tuple_expression nil_coalescing_expression".split()
)
_RETURNING = frozenset(
    "function_declaration subscript_declaration computed_property lambda_literal init_declaration".split()
)
_SHORTHAND = re.compile(rb"\$\d")
_STRING: Expression = (LIBRARY, "String", NEW)


def labelled(label: str) -> str:
    """The name under which a function keeps the type of the parameter with this label."""
    return f"{LABELLED}{label}>"


def initialiser(label: str) -> str:
    return f"<init {label}>"


def is_type_name(name: str) -> bool:
    return name.lstrip("_")[:1].isupper()


def operand(node: Node | None) -> Node | None:
    """The part of a call's or a member's left side that it really belongs to."""
    while node is not None and node.named_child_count:
        is_prefixed = node.type == "prefix_expression" and node.children[0].type != "."
        if not is_prefixed and node.type not in _BIND_TOO_TIGHTLY:
            break
        node = node.named_children[-1]
    return node


class SwiftValues(SwiftTypes):
    # Names and members

    def named(self, node: Node, name: str) -> Expression:
        """Put `name` in the place of the last name of an identifier, a member or an implicit member."""
        if node.type == "simple_identifier":
            return self.local(self.text(node), node) or (name,)
        if node.type == "prefix_expression":
            return step(self.expected(node), name)
        return step(self.receiver(node), name)

    def last_name(self, node: Node) -> Node | None:
        if node.type == "navigation_expression":
            return node.named_children[-1].child_by_field_name("suffix")
        if node.type == "prefix_expression" and node.children[0].type == ".":
            return node.child_by_field_name("target")
        return node if node.type == "simple_identifier" else None

    def receiver(self, node: Node) -> Expression:
        return self.expression(operand(node.child_by_field_name("target")))

    def value_simple_identifier(self, node: Node) -> Expression:
        name = self.last_name(node)
        if name is None:
            return UNKNOWN_VALUE
        if self.text(name) == "self":
            return self.receiver(node) if name != node else self.value_self_expression(node)
        # A property wrapper's projection and its storage are the property's.
        spelled = self.text(name)
        return self.named(node, spelled if spelled[1:].isdigit() else spelled.lstrip("$"))

    value_navigation_expression = value_prefix_expression = value_simple_identifier

    def value_self_expression(self, node: Node) -> Expression:
        return ("self",)

    def value_super_expression(self, node: Node) -> Expression:
        return (SUPER,)

    def value_user_type(self, node: Node) -> Expression:
        return self.annotation(node)

    value_array_type = value_dictionary_type = value_user_type

    def value_key_path_expression(self, node: Node) -> Expression:
        if root := child_of_type(node, "type_identifier"):
            return (self.text(root), NEW)
        return then(self.expected(node), parameter(0))

    # Calls

    def arguments(self, call: Node) -> list[tuple[str, Node]]:
        """The arguments with their labels. The first trailing closure has none of its own."""
        found, label = [], TRAILING
        for each in call.named_children[-1].named_children:
            if each.type == "value_arguments":
                found += [(self.name_of(one) or "_", one) for one in children_of(each, "value_argument")]
            elif each.type == "lambda_literal":
                found.append((label, each))
            elif each.type == "simple_identifier":
                label = self.text(each)
        return found

    def callee(self, call: Node) -> tuple[Expression, Expression]:
        """What a call goes to, and what has its parameters. They differ for a type and its initialiser."""
        listed, target = self.arguments(call), operand(call.named_child(0))
        label = listed[0][0] if listed else ""
        if target is None:
            return UNKNOWN_VALUE, UNKNOWN_VALUE
        name = self.last_name(target)
        spelled = self.text(name) if name else ""
        if self.source[call.named_children[-1].start_byte : call.end_byte][:1] == b"[":
            function = then(self.expression(target), called(tagged("subscript", label), len(listed)))
        elif spelled == "init" or is_type_name(spelled) or (name is None and self._is_type(target)):
            made = self._constructed(target) if spelled == "init" else self.expression(target)
            return made, then(made, called(initialiser(label), len(listed)))
        elif name is None:
            function = self.expression(target)
        else:
            function = self.named(target, called(tagged(spelled, label), len(listed)))
        return function, function

    def with_call_arguments(self, call: Node, function: Expression, *, in_full: bool = True) -> Expression:
        """The function with its arguments, which choose among overloads and fill its type parameters.

        What tells an argument's own type cannot depend on the arguments' values in full.
        """
        listed, found, unlabelled = self.arguments(call), [], 0
        for label, each in listed[:8] if function[0] != UNKNOWN else ():
            value = self._argument(each.child_by_field_name("value") or each, in_full=in_full)
            if label != "_" or value[0] != UNKNOWN or value[:2] == IMPLIED:
                found.append((parameter(unlabelled) if label == "_" else labelled(label), *value))
            unlabelled += label == "_"
        return passing(function, len(listed), found) if found else function

    def _argument(self, value: Node, *, in_full: bool) -> Expression:
        if value.type == "lambda_literal":
            return (RESULT, *(self._closure_result(value) if in_full else ()))
        if self.source.startswith(b".", value.start_byte):
            call = first = value
            while first.type in ("call_expression", "navigation_expression"):
                call, first = first, first.named_children[0]
            if not (name := self.last_name(first)):
                return UNKNOWN_VALUE
            if first == value or call.type != "call_expression":
                return (*IMPLIED, self.text(name))
            return (*IMPLIED, tagged(self.text(name), next((label for label, _ in self.arguments(call)), "")))
        if value.type == "array_literal" or not (in_full or value.type == "simple_identifier"):
            return UNKNOWN_VALUE
        meant = self.expression(value)
        if meant[0] in (UNKNOWN, LITERAL) or self.source.startswith(b"\\", value.start_byte):
            return UNKNOWN_VALUE
        # `Door.self` tells as much as a door does.
        return self.abridged(
            instance_of(meant) if self.source.endswith(b".self", 0, value.end_byte) else meant
        )

    def _closure_result(self, closure: Node) -> Expression:
        body = children_of(child_of_type(closure, "statements"))
        if len(body) != 1 or body[0].type not in ("call_expression", "navigation_expression"):
            return ()
        self.on_closure(closure, {})
        result = self.abridged(self.expression(body[0]))
        return () if result[0] == UNKNOWN else result

    def on_closure(self, node: Node, parts: Parts) -> None:
        if node.id in self.handled:
            return
        self.handled.add(node.id)
        head, (start, end) = node.child_by_field_name("type"), node.byte_range
        listed = children_of(child_of_type(head, "lambda_function_type_parameters")) if head else []
        names = [(self.name_of(each), child_of_type(each, *TYPES)) for each in listed]
        if not names and _SHORTHAND.search(self.source, start, end):
            names = [(f"${position}", None) for position in range(3)]
        callback = self.abridged(self.expected(node)) if names else UNKNOWN_VALUE
        for position, (name, declared) in enumerate(names):
            value = self.assigned(then(callback, parameter(position)))
            self.add_local(name, self.of_type(self.annotation(declared)) if declared else value, start, end)
        for each in children_of(node.child_by_field_name("captures")):
            if (name_node := each.child_by_field_name("name")) and each.child_by_field_name("value"):
                self.handled.add(name_node.id)
                self.add_local(
                    self.text(name_node), self.assigned(self.field_value(each, "value")), each.end_byte, end
                )

    def _is_type(self, node: Node) -> bool:
        return node.type in TYPES or node.type.endswith("y_literal")

    def _constructed(self, target: Node) -> Expression:
        if target.type == "prefix_expression":
            return then(self.expected(target), CLASS_OF)
        return self.receiver(target) if target.type == "navigation_expression" else UNKNOWN_VALUE

    def value_call_expression(self, node: Node) -> Expression:
        callee, function = self.callee(node)
        if callee == function:
            return result_of(self.with_call_arguments(node, callee))
        target = node.named_children[0]
        if target.type.endswith("y_literal"):
            items = [self.expression(each) for each in children_of(target)]
            callee = generic((LIBRARY, "Array" if len(items) == 1 else "Dictionary"), items)
        return instance_of(callee)

    value_constructor_expression = value_call_expression

    def expected(self, node: Node) -> Expression:
        """A value of the type that the place of this node asks for."""
        parent = node.parent
        while parent is not None and self._passes_type_on(parent, node):
            node, parent = parent, parent.parent
        if parent is None:
            return UNKNOWN_VALUE
        kind = parent.type
        if kind in ("value_argument", "call_suffix", "constructor_suffix"):
            return self._parameter_for(parent if kind == "value_argument" else node)
        if kind == "property_declaration":
            return instance_of(self.type_in(parent))
        if kind in ("assignment", "equality_expression") and parent.named_child(0) != node:
            left = parent.named_children[0]
            return self.expression(left if kind == "assignment" else operand(left))
        if kind == "array_literal":
            return then(self._expected_once(parent), "first")
        if kind in ("control_transfer_statement", "statements"):
            is_closure = enclosing(node, _RETURNING).type == "lambda_literal"
            return UNKNOWN_VALUE if is_closure else instance_of(self.results.get(self.scope, UNKNOWN_VALUE))
        before = node.prev_named_sibling
        return instance_of(self.type_in(before)) if before and before.type == "parameter" else UNKNOWN_VALUE

    def _expected_once(self, node: Node) -> Expression:
        is_nested = node.parent is not None and node.parent.type == "array_literal"
        return UNKNOWN_VALUE if is_nested else self.expected(node)

    def _passes_type_on(self, parent: Node, node: Node) -> bool:
        if parent.type in ("call_expression", "navigation_expression"):
            # `.red.darker()` starts from the type that its end must have.
            return parent.named_child(0) == node and node.type != "lambda_literal"
        return parent.type in _PASSES_ITS_TYPE_ON and (
            parent.type != "tuple_expression" or parent.named_child_count == 1
        )

    def _parameter_for(self, argument: Node) -> Expression:
        call = enclosing(argument, frozenset({"call_expression", "constructor_expression", "attribute"}))
        if not call.type.endswith("_expression"):
            return UNKNOWN_VALUE
        if argument.parent is not None and argument.parent.named_child_count > MAX_ARGUMENTS:
            return UNKNOWN_VALUE
        unlabelled = 0
        for label, each in self.arguments(call):
            if each == argument:
                function = self.nested(
                    lambda: self.with_call_arguments(call, self.callee(call)[1], in_full=False)
                )
                function = self.abridged(function)
                return then(function, parameter(unlabelled) if label == "_" else labelled(label))
            unlabelled += label == "_"
        return UNKNOWN_VALUE

    # Other values

    def value_as_expression(self, node: Node) -> Expression:
        return instance_of(self.annotation(node.named_children[-1]))

    def value_try_expression(self, node: Node) -> Expression:
        return self.expression(node.named_children[-1]) if node.named_child_count else UNKNOWN_VALUE

    value_await_expression = value_try_expression

    def value_tuple_expression(self, node: Node) -> Expression:
        return self.inner_value(node) if len(children_of(node)) == 1 else UNKNOWN_VALUE

    def value_ternary_expression(self, node: Node) -> Expression:
        return self.choice(children_of(node)[1:])

    def value_nil_coalescing_expression(self, node: Node) -> Expression:
        # A literal, or a member such as `.none`, takes its type from the left side.
        left, right = node.named_children[0], node.named_children[-1]
        is_inferred = right.type.endswith("_literal") or self.source.startswith(b".", right.start_byte)
        return self.choice([left] if is_inferred else [left, right])

    def value_array_literal(self, node: Node) -> Expression:
        return instance_of(array_of(as_is(self.choice(children_of(node)))))

    def value_line_string_literal(self, node: Node) -> Expression:
        return _STRING

    value_multi_line_string_literal = value_raw_string_literal = value_line_string_literal
    value_postfix_expression = ChainReader.inner_value
    value_directly_assignable_expression = ChainReader.inner_value
