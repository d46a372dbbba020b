"""What Go's expressions and types stand for."""

from tree_sitter import Node

from m1nd_runtime.languages.base.lexical import LexicalReader, instance_of, stub_type
from m1nd_runtime.languages.base.reader import UNKNOWN_VALUE
from m1nd_runtime.languages.facts import (
    CALL,
    HERE,
    LITERAL,
    RESULT,
    Binding,
    BindingForm,
    Expression,
    generic,
)
from m1nd_runtime.languages.syntax import children_of

# Fields of the stand-ins for slices, maps and channels.
ITEM = "_item"
FIRST = "_first"

_MAKERS = frozenset({("new",), ("make",)})
_LIKE_THEIR_ARGUMENT = frozenset(
    tuple(name.split("."))
    for name in "append cmp.Or maps.Clone slices.Clone slices.Concat slices.Delete slices.DeleteFunc"
    " sync.OnceValue sync.OnceValues".split()
)
_BASIC_TYPES = frozenset("any bool byte error float64 int int32 int64 rune string uint uint32 uint64".split())


def result(position: int) -> str:
    """The name under which a function keeps one of its results."""
    return f"<result {position}>" if position else RESULT


class GoExpressions(LexicalReader):
    FAMILY = "go"

    def bind_results(self, scope: str, signature: Node) -> None:
        declared = signature.child_by_field_name("result")
        for position, each in enumerate(listed_types(declared)):
            self.bind(
                scope, result(position), Binding(BindingForm.DECLARED, self.annotation(each), self.scope)
            )

    def nth_value(self, values: list[Node], position: int, names: int) -> Expression:
        """What one of the names in `a, b := ...` gets."""
        if len(values) == names or (values and not position):
            return self.expression(values[position])
        whole = self.expression(values[0]) if len(values) == 1 else UNKNOWN_VALUE
        return (*whole[:-1], result(position)) if whole[-1] == CALL else (LITERAL,)

    def callee(self, function: Node) -> tuple[Node, list[Expression]]:
        """The callee and its type arguments, which the grammar takes for an index when there is only one."""
        if function.type == "index_expression":
            operand, index = function.child_by_field_name("operand"), function.child_by_field_name("index")
            if operand and index and self._may_be_a_type(operand) and self._may_be_a_type(index):
                last = self.text(index).rpartition(".")[2].lstrip("*")
                if last[:1].isupper() or last in _BASIC_TYPES or index.type == "unary_expression":
                    return operand, [self.expression(index)]
        return function, []

    def _may_be_a_type(self, node: Node) -> bool:
        first = self.text(node)[:80].lstrip("*").partition(".")[0]
        return first.isidentifier() and self.resolve_local(first, node.start_byte) == first

    # Values

    value_parenthesized_expression = value_variadic_argument = LexicalReader.inner_value

    def value_selector_expression(self, node: Node) -> Expression:
        field = node.child_by_field_name("field")
        operand = self.expression(node.child_by_field_name("operand"))
        return self.then(operand, self.text(field)) if field else UNKNOWN_VALUE

    def value_call_expression(self, node: Node) -> Expression:
        function, given = self.callee(node.child_by_field_name("function") or node.children[0])
        callee = self.expression(function)
        if callee in _MAKERS or callee in _LIKE_THEIR_ARGUMENT:
            for first in children_of(node.child_by_field_name("arguments"))[:1]:
                if callee in _LIKE_THEIR_ARGUMENT:
                    return self.expression(first)
                named = self.annotation(first)
                return self.expression(first) if named == UNKNOWN_VALUE else instance_of(named)
        given = given or [
            self.annotation(each) for each in children_of(node.child_by_field_name("type_arguments"))
        ]
        return self.then(generic(callee, given), CALL)

    def value_type_conversion_expression(self, node: Node) -> Expression:
        named = node.child_by_field_name("type")
        if named and named.type == "generic_type":
            # It may as well be a call of a generic function.
            return self.then(self.annotation(named), CALL)
        return instance_of(self.annotation(named))

    def value_composite_literal(self, node: Node) -> Expression:
        return instance_of(self.annotation(node.child_by_field_name("type")))

    value_type_assertion_expression = value_composite_literal

    def value_unary_expression(self, node: Node) -> Expression:
        operand = self.expression(node.child_by_field_name("operand"))
        return self.then(operand, ITEM) if self.source.startswith(b"<-", node.start_byte) else operand

    def value_index_expression(self, node: Node) -> Expression:
        return self.then(self.value_slice_expression(node), ITEM)

    def value_slice_expression(self, node: Node) -> Expression:
        return self.expression(node.child_by_field_name("operand"))

    def value_binary_expression(self, node: Node) -> Expression:
        return self.expression(node.child_by_field_name("left"))

    def value_func_literal(self, node: Node) -> Expression:
        if node.child_by_field_name("result") is None:
            return (LITERAL,)
        scope = self.unnamed_scope()
        self.bind_results(scope, node)
        return (HERE, scope)

    # Types

    type_pointer_type = type_parenthesized_type = type_type_elem = LexicalReader.inner_type
    type_type_constraint = type_negated_type = LexicalReader.inner_type
    type_function_type = value_func_literal

    def type_type_identifier(self, node: Node) -> Expression:
        return (self.text(node),)

    def type_qualified_type(self, node: Node) -> Expression:
        return tuple(self.text(each) for each in children_of(node)) or UNKNOWN_VALUE

    def type_generic_type(self, node: Node) -> Expression:
        given = map(self.annotation, children_of(node.child_by_field_name("type_arguments")))
        return generic(self.annotation(node.child_by_field_name("type")), given)

    def type_slice_type(self, node: Node) -> Expression:
        return stub_type("_slice", self.annotation(node.child_by_field_name("element")))

    type_array_type = type_implicit_length_array_type = type_slice_type

    def type_map_type(self, node: Node) -> Expression:
        return stub_type(
            "_map", *[self.annotation(node.child_by_field_name(each)) for each in ("key", "value")]
        )

    def type_channel_type(self, node: Node) -> Expression:
        return stub_type("_chan", self.annotation(node.child_by_field_name("value")))

    def type_struct_type(self, node: Node) -> Expression:
        return (HERE, self.scope_for(node))

    type_interface_type = type_struct_type


def listed_types(declared: Node | None) -> list[Node | None]:
    """The type of each parameter or result, once for each name."""
    if declared is None or declared.type != "parameter_list":
        return [declared] if declared else []
    return [
        each.child_by_field_name("type")
        for each in children_of(declared)
        for _ in range(len(each.children_by_field_name("name")) or 1)
    ]
