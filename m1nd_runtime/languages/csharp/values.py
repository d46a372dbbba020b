"""What C#'s expressions stand for."""

import re
from collections.abc import Iterable

from tree_sitter import Node

from m1nd_runtime.languages.base.chains import MAX_ARGUMENTS, ChainReader, instance_of, result_of, step, then
from m1nd_runtime.languages.base.reader import UNKNOWN_VALUE, Parts
from m1nd_runtime.languages.csharp.types import ARRAY, KEYWORD_TYPES, CSharpTypes
from m1nd_runtime.languages.facts import (
    CALL,
    HERE,
    LIBRARY,
    LITERAL,
    NEW,
    RESULT,
    SUPER,
    UNKNOWN,
    Binding,
    Expression,
    as_is,
    called,
    generic,
    parameter,
    tagged,
)
from m1nd_runtime.languages.syntax import child_of_type, children_of, enclosing

INDEXER = "this[]"
CONSTRUCTOR = "<constructor>"
_STRING: Expression = (LIBRARY, tagged("String", 0), NEW)
_CONDITIONAL_ACCESS = frozenset({"conditional_access_expression"})
_PASSES_ITS_TYPE_ON = frozenset(
    "parenthesized_expression conditional_expression switch_expression switch_expression_arm"
    " binary_expression".split()
)
_CALLS = frozenset(
    "invocation_expression object_creation_expression implicit_object_creation_expression"
    " constructor_initializer".split()
)
_TARGET_TYPED = frozenset({"implicit_object_creation_expression", "collection_expression"})
"""In a choice, `new()` and `[]` take their type from the other branches."""
_DECLARING = re.compile(rb"\b(?:is|out|switch|from)\s")
_RETURNING = frozenset(
    "method_declaration local_function_statement property_declaration indexer_declaration"
    " operator_declaration conversion_operator_declaration lambda_expression"
    " anonymous_method_expression".split()
)


class CSharpValues(CSharpTypes):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self._callees: dict[tuple[int, bool], Expression] = {}

    # Names and members

    def value_identifier(self, node: Node) -> Expression:
        name = self.text(node).lstrip("@")
        return self.local(name, node) or (name,)

    def value_generic_name(self, node: Node) -> Expression:
        return self.annotation(node)

    def value_this(self, node: Node) -> Expression:
        return ("this",)

    def value_base(self, node: Node) -> Expression:
        return (SUPER,)

    def value_member_access_expression(self, node: Node) -> Expression:
        name = node.child_by_field_name("name")
        if name is None:
            return UNKNOWN_VALUE
        if name.type == "generic_name":
            return self._type_step(self._receiver(node), name)
        return step(self._receiver(node), self.text(name).lstrip("@"))

    value_member_binding_expression = value_member_access_expression
    value_qualified_name = value_alias_qualified_name = value_member_access_expression

    def _receiver(self, node: Node) -> Expression:
        if not node.type.endswith("binding_expression"):
            return self._qualifier(node)
        whole = enclosing(node, _CONDITIONAL_ACCESS)
        # In `a?.b?.c` the first binding lies within the condition of the second.
        while (condition := whole.child_by_field_name("condition")) and node.start_byte < condition.end_byte:
            whole = enclosing(whole, _CONDITIONAL_ACCESS)
        return self.expression(condition)

    def value_conditional_access_expression(self, node: Node) -> Expression:
        return self.expression(node.named_children[-1])

    def value_element_access_expression(self, node: Node) -> Expression:
        is_slice = any(
            child.type == "range_expression"
            for argument in children_of(node.child_by_field_name("subscript"))
            for child in argument.named_children
        )
        is_initialised = node.parent is not None and self._is_initialiser_key(node, node.parent)
        holder = self.expression(enclosing(node, _CALLS)) if is_initialised else self._receiver(node)
        return holder if is_slice else then(holder, INDEXER, CALL)

    def _is_initialiser_key(self, node: Node, parent: Node) -> bool:
        """Whether this is the key in `new Map { ["key"] = value }`."""
        return "binding" in node.type and parent.type == "assignment_expression"

    value_element_binding_expression = value_element_access_expression

    # Calls

    def callee(self, call: Node, *, with_results: bool = True) -> Expression:
        """The callee with its arguments. A lambda's result cannot be part of what tells its parameters'
        types."""
        if (found := self._callees.get((call.id, with_results))) is not None:
            return found
        listed = children_of(child_of_type(call, "argument_list"), "argument")
        given = [
            (parameter(position), *self._argument(each.named_children[-1], with_results=with_results))
            for position, each in enumerate(listed[:8] if self.depth < 30 else ())
            if each.named_child_count == 1
        ]
        found = self.with_arguments(self._function(call, len(listed)), len(listed), given)
        self._callees[call.id, with_results] = found
        return found

    def _function(self, call: Node, count: int) -> Expression:
        function = call.child_by_field_name("function")
        if function is None:
            made = (SUPER,) if call.type == "constructor_initializer" else self.expression(call)
            return then(made, called(CONSTRUCTOR, count))
        is_bare = function.type in ("identifier", "generic_name")
        name = function if is_bare else function.child_by_field_name("name")
        if name is None:
            return self.expression(function)
        spelled, types = self._name_and_arguments(name)
        if is_bare:
            return generic(self.local(spelled, name) or (called(spelled, count),), types)
        return generic(step(self._receiver(function), called(spelled, count)), types)

    def _argument(self, node: Node, *, with_results: bool) -> Expression:
        if node.type == "implicit_object_creation_expression":
            return UNKNOWN_VALUE
        if node.type != "lambda_expression":
            return self.abridged(self.choice([node]) if self._declares(node) else self.expression(node))
        listed = self.parameters_of(node.child_by_field_name("parameters"))
        function, body = called(RESULT, len(listed)), node.child_by_field_name("body")
        if not with_results or body is None or body.type == "block" or self._declares(body):
            return (function,)
        self.on_lambda(node, {})
        result = self.abridged(self.expression(body))
        return (function,) if result[0] == UNKNOWN else (function, *result)

    def _declares(self, node: Node) -> bool:
        return _DECLARING.search(self.source, *node.byte_range) is not None

    def parameters_of(self, listed: Node | None) -> list[tuple[str, Node | None, bool]]:
        """Each parameter's name and type, and whether it may be left out."""
        if listed is None:
            return []
        if listed.type == "implicit_parameter":
            return [(self.text(listed), None, False)]
        found = [
            (self.name_of(each), each.child_by_field_name("type"), any(c.type == "=" for c in each.children))
            for each in children_of(listed, "parameter")
        ]
        # The grammar gives a `params` array no node of its own.
        if rest := self.name_of(listed):
            found.append((rest, listed.child_by_field_name("type"), True))
        return found

    def on_lambda(self, node: Node, parts: Parts) -> None:
        if node.id in self.handled:
            return
        self.handled.add(node.id)
        listed = self.parameters_of(node.child_by_field_name("parameters"))
        callback = self.abridged(self.expected(node)) if listed else UNKNOWN_VALUE
        for position, (name, declared, _) in enumerate(listed):
            binding = self.typed_or_assigned(declared, then(callback, parameter(position)))
            self.add_local(name, binding, node.start_byte, node.end_byte)

    def typed_or_assigned(self, declared: Node | None, value: Expression) -> Binding:
        is_implicit = declared is None or declared.type == "implicit_type"
        return self.assigned(value) if is_implicit else self.of_type(self.annotation(declared))

    def value_invocation_expression(self, node: Node) -> Expression:
        return (
            _STRING if self.source.startswith(b"nameof(", node.start_byte) else result_of(self.callee(node))
        )

    def value_object_creation_expression(self, node: Node) -> Expression:
        return instance_of(self.type_of(node))

    value_cast_expression = value_array_creation_expression = value_object_creation_expression
    value_default_expression = value_object_creation_expression

    def value_implicit_object_creation_expression(self, node: Node) -> Expression:
        return self.expected(node)

    def value_as_expression(self, node: Node) -> Expression:
        return instance_of(self.type_of(node, "right"))

    def expected(self, node: Node) -> Expression:
        """A value of the type that the place of this node asks for."""
        while (parent := node.parent) is not None and parent.type in _PASSES_ITS_TYPE_ON:
            node = parent
        outer = parent.parent if parent else None
        if parent is None or outer is None:
            return UNKNOWN_VALUE
        if parent.type in ("variable_declarator", "property_declaration"):
            return instance_of(self.type_of(outer if parent.type == "variable_declarator" else parent))
        if parent.type == "assignment_expression" and parent.child_by_field_name("left") != node:
            return self.field_value(parent, "left")
        if parent.type in ("return_statement", "arrow_expression_clause"):
            owner = enclosing(parent, _RETURNING)
            declared = instance_of(self.type_of(owner, "returns" if "method_d" in owner.type else "type"))
            return then(declared, "Result") if "async" in self.modifiers(owner) else declared
        if parent.type in ("initializer_expression", "expression_element"):
            return self._item_for(parent, outer)
        return self._parameter_for(parent, outer) if parent.type == "argument" else UNKNOWN_VALUE

    def _item_for(self, listed: Node, outer: Node) -> Expression:
        if "creation" in outer.type and not outer.type.startswith("implicit_array"):
            made = self.expression(outer)
            return item_of(made) if "array" in outer.type else then(made, called("Add", 1), parameter(0))
        whole = listed if listed.type == "initializer_expression" else outer.parent
        is_flat = (
            whole and whole.parent and not whole.parent.type.endswith(("_element", "initializer_expression"))
        )
        return item_of(self.expected(whole)) if whole and is_flat else UNKNOWN_VALUE

    def _parameter_for(self, argument: Node, listed: Node) -> Expression:
        call = listed.parent
        if call is None or argument.child_by_field_name("name") or call.type not in _CALLS:
            return UNKNOWN_VALUE
        if listed.named_child_count > MAX_ARGUMENTS:
            return UNKNOWN_VALUE
        position = children_of(listed, "argument").index(argument)
        return then(self.callee(call, with_results=False), parameter(position))

    def modifiers(self, node: Node) -> set[str]:
        return {self.text(each) for each in children_of(node, "modifier")}

    # Other values

    def value_await_expression(self, node: Node) -> Expression:
        return then(self.inner_value(node), "Result")

    def value_binary_expression(self, node: Node) -> Expression:
        operator = self.name_of(node, "operator")
        if operator in ("==", "!=", "<", ">", "<=", ">=", "&&", "||"):
            return _keyword_value("bool")
        return self._choice(children_of(node)) if operator == "??" else UNKNOWN_VALUE

    def value_integer_literal(self, node: Node) -> Expression:
        return _keyword_value("int") if self.text(node).isdigit() else (LITERAL,)

    def value_boolean_literal(self, node: Node) -> Expression:
        return _keyword_value("bool")

    def value_conditional_expression(self, node: Node) -> Expression:
        return self._choice(children_of(node)[1:])

    def value_switch_expression(self, node: Node) -> Expression:
        return self._choice(arm.named_children[-1] for arm in children_of(node, "switch_expression_arm"))

    def _choice(self, branches: Iterable[Node]) -> Expression:
        listed = list(branches)
        return self.choice([each for each in listed if each.type not in _TARGET_TYPED] or listed)

    def value_assignment_expression(self, node: Node) -> Expression:
        return self.field_value(node, "left")

    def value_implicit_array_creation_expression(self, node: Node) -> Expression:
        items = children_of(node.named_children[-1]) if node.named_children else []
        return instance_of(generic(ARRAY, [as_is(self.choice(items))]))

    def value_anonymous_object_creation_expression(self, node: Node) -> Expression:
        return (HERE, self.scope_for(node))

    def value_typeof_expression(self, node: Node) -> Expression:
        return (LIBRARY, tagged("Type", 0), NEW)

    def value_string_literal(self, node: Node) -> Expression:
        return _STRING

    value_verbatim_string_literal = value_raw_string_literal = value_string_literal
    value_interpolated_string_expression = value_string_literal
    value_parenthesized_expression = value_postfix_unary_expression = ChainReader.inner_value
    value_with_expression = value_checked_expression = value_ref_expression = ChainReader.inner_value


def _keyword_value(keyword: str) -> Expression:
    return (LIBRARY, tagged(KEYWORD_TYPES[keyword], 0), NEW)


def item_of(collection: Expression) -> Expression:
    return then(collection, called("GetEnumerator", 0), CALL, "Current")
