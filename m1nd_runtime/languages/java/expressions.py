"""Java's types and expressions."""

from typing import ClassVar

from tree_sitter import Node

from m1nd_runtime.languages.base.choices import one_of
from m1nd_runtime.languages.base.reader import CALLS, REFERENCES, UNKNOWN_VALUE
from m1nd_runtime.languages.facts import (
    ANY_COUNT,
    CALL,
    HERE,
    LIBRARY,
    NEW,
    RESULT,
    SUPER,
    Expression,
    called,
    generic,
    parameter,
    uncalled,
    without_arguments,
)
from m1nd_runtime.languages.jvm.declarations import JvmDeclarations
from m1nd_runtime.languages.jvm.walker import BOOLEAN, STRING, Argument, applied, library_type
from m1nd_runtime.languages.syntax import children_of

THIS, BASE = "this", "super"
"""These are kept among the locals of a class's body."""

_NUMBERS = (
    "decimal_integer hex_integer octal_integer binary_integer decimal_floating_point hex_floating_point"
)
_PRIMITIVES = {"integral_type": "Number", "floating_point_type": "Number", "boolean_type": "Boolean"}
_COMPARISONS = frozenset("== != < > <= >= && ||".split())


def constructor(count: int) -> str:
    """The member that stands for a class's constructors with so many parameters."""
    return f"<constructor {count}>"


class JavaExpressions(JvmDeclarations):
    LAMBDAS = frozenset({"lambda_expression", "method_reference"})
    LITERAL_TYPES: ClassVar = {
        **{f"{kind}_literal": "Number" for kind in (*_NUMBERS.split(), "character")},
        **dict.fromkeys(("true", "false"), "Boolean"),
    }
    SKIPPED = frozenset("line_comment block_comment break_statement continue_statement".split())

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.returned: list[Expression] = []
        """What the `return` statements of the current lambda give."""

    def anonymous_class(self, base: Expression, body: Node) -> str:
        raise NotImplementedError

    # Types

    def declared_type(self, node: Node | None, declarator: Node | None = None) -> Expression | None:
        """The written type, or None for `var`."""
        if node is None or self.source[node.start_byte : node.end_byte] == b"var":
            return None
        return self.array_of(self.type_of(node), declarator)

    def array_of(self, element: Expression, node: Node | None) -> Expression:
        for dimensions in node.children_by_field_name("dimensions") if node else ():
            for _ in range(
                1 if dimensions.type == "dimensions_expr" else min(self.text(dimensions).count("["), 3)
            ):
                element = library_type("Array", element)
        return element

    def read_type(self, node: Node) -> Expression:
        kind = node.type
        if kind in ("type_identifier", "identifier"):
            found: Expression = (uncalled(self.text(node)),)
        elif kind in _PRIMITIVES:
            return (LIBRARY, _PRIMITIVES[kind])
        elif kind == "array_type":
            return self.array_of(self.type_of(node.child_by_field_name("element")), node)
        elif not (parts := children_of(node)):
            return UNKNOWN_VALUE
        elif kind == "generic_type":
            return applied(self.type_of(parts[0]), [self.type_of(each) for each in children_of(parts[-1])])
        elif kind in ("scoped_type_identifier", "scoped_identifier"):
            node = parts[-1]
            found = (*self.type_of(parts[0]), self.text(node))
        else:
            # A wildcard has its bound, and an annotated type its type.
            self.walk(each for each in parts[:-1] if each.type.endswith("annotation"))
            return self.type_of(parts[-1]) if kind in ("wildcard", "annotated_type") else UNKNOWN_VALUE
        self.record_use(REFERENCES, found, node)
        return found

    visit_type_identifier = visit_generic_type = visit_scoped_type_identifier = JvmDeclarations.type_of
    visit_array_type = visit_scoped_identifier = JvmDeclarations.type_of

    def visit_annotation(self, node: Node) -> None:
        annotation = self.type_of(node.child_by_field_name("name"))
        arguments = node.child_by_field_name("arguments")
        for each in arguments.named_children if arguments else ():
            if key := each.child_by_field_name("key"):
                self.record_use(REFERENCES, (*annotation, called(self.text(key), 0)), key)
            self.visit(each.child_by_field_name("value") if key else each)

    visit_marker_annotation = visit_annotation

    # Names and members

    def visit_identifier(self, node: Node) -> Expression:
        name = self.text(node)
        if own := self.locals.get(name):
            return (own,)
        self.record_use(REFERENCES, found := (uncalled(name),), node)
        return found

    def visit_this(self, node: Node) -> Expression:
        return (self.locals[THIS],) if THIS in self.locals else UNKNOWN_VALUE

    def visit_super(self, node: Node) -> Expression:
        return (self.locals[BASE],) if BASE in self.locals else (SUPER,)

    def visit_field_access(self, node: Node) -> Expression:
        holder, field = self.visit(node.child_by_field_name("object")), node.child_by_field_name("field")
        if field is None or field.type == "this":
            return (*holder, NEW)
        self.record_use(REFERENCES, found := (*holder, uncalled(self.text(field))), field)
        return self.link(found)

    def visit_array_access(self, node: Node) -> Expression:
        array = self.visit(node.child_by_field_name("array"))
        self.visit(node.child_by_field_name("index"))
        return self.link((*array, called("get", 1), CALL))

    # Calls

    def visit_method_invocation(self, node: Node) -> Expression:
        holder, name = node.child_by_field_name("object"), node.child_by_field_name("name")
        arguments = self.arguments_of(node)
        callee: Expression = (called(self.text(name) if name else "", len(arguments)),)
        if holder is not None:
            is_interfaces = any(child.type == "super" for child in node.named_children[1:2])
            callee = (*self.visit(holder), *([NEW] if is_interfaces else []), *callee)
        if types := node.child_by_field_name("type_arguments"):
            callee = generic(callee, [self.type_of(each) for each in children_of(types)])
        return self.call(callee, arguments, name)

    def visit_object_creation_expression(self, node: Node) -> Expression:
        written, children = node.child_by_field_name("type"), node.children
        made = self.named_type(written)
        if written is None:
            return made
        if children[0].type != "new":
            made = (*self.visit(children[0]), *made)
        self.construct(made, node, written)
        if children[-1].type == "class_body":
            return (HERE, self.anonymous_class(made, children[-1]))
        return self.link((*made, NEW))

    def visit_explicit_constructor_invocation(self, node: Node) -> None:
        self.visit(node.child_by_field_name("object"))
        word = node.child_by_field_name("constructor")
        if word is not None and word.type == "super" and BASE not in self.locals:
            self.construct((SUPER,), node, word)
        else:
            self.construct(self.visit_this(node), node, None)

    def construct(self, made: Expression, call: Node, name: Node | None) -> None:
        if name is not None:
            self.record_use(CALLS, without_arguments(made), name)
        arguments = self.arguments_of(call)
        if any(self.is_lambda(each.node) for each in arguments):
            self.call((*made, constructor(len(arguments))), arguments, None)
        else:
            self.walk(each.node for each in arguments)

    def arguments_of(self, call: Node) -> list[Argument]:
        listed = call.child_by_field_name("arguments")
        return [Argument(*each) for each in enumerate(children_of(listed))] if listed else []

    def lambda_shape(self, node: Node) -> str:
        listed = node.child_by_field_name("parameters")
        if listed is None:
            return RESULT
        return called(RESULT, 1 if listed.type == "identifier" else len(children_of(listed)))

    def read_lambda(self, node: Node, expected: Expression) -> Expression:
        if node.type == "method_reference":
            return self._method_reference(node, expected)
        outer = self.locals, self.returned, self.expected_result
        self.locals, self.returned, self.expected_result = dict(self.locals), [], None
        listed, body = node.child_by_field_name("parameters"), node.child_by_field_name("body")
        for position, each in enumerate((children_of(listed) or [listed]) if listed else ()):
            if name := each if each.type == "identifier" else each.child_by_field_name("name"):
                declared = self.declared_type(each.child_by_field_name("type"))
                self.typed_local(self.text(name), declared, (*expected, parameter(position)))
        if body is not None and body.type in self.LAMBDAS:
            self.nested(self.read_lambda, body, (*expected, RESULT))
            result = UNKNOWN_VALUE
        else:
            result = self.visit(body)
        if body is not None and body.type == "block":
            result = one_of(self.returned)
        self.locals, self.returned, self.expected_result = outer
        return result

    def _method_reference(self, node: Node, expected: Expression) -> Expression:
        parts, name = children_of(node), node.children[-1]
        holder = self.visit(parts[0]) if parts else UNKNOWN_VALUE
        if name.type == "new":
            return (*holder, NEW)
        self.record_use(REFERENCES, method := (*holder, called(self.text(name), ANY_COUNT)), name)
        return (*method, CALL)

    # Other values

    def visit_string_literal(self, node: Node) -> Expression:
        return STRING

    def visit_parenthesized_expression(self, node: Node) -> Expression:
        return self.walk(node.named_children)

    def visit_cast_expression(self, node: Node) -> Expression:
        types = [self.type_of(each) for each in node.children_by_field_name("type")] or [UNKNOWN_VALUE]
        self.value_for(node.child_by_field_name("value"), types[0])
        return self.instance(types[0])

    def visit_ternary_expression(self, node: Node) -> Expression:
        self.visit(node.child_by_field_name("condition"))
        return self.choice(
            [self.visit(node.child_by_field_name(each)) for each in ("consequence", "alternative")]
        )

    def visit_assignment_expression(self, node: Node) -> Expression:
        target, value = self.visit(node.child_by_field_name("left")), node.child_by_field_name("right")
        if value is not None and self.is_lambda(value):
            self.nested(self.read_lambda, value, target)
        else:
            self.visit(value)
        return target

    def visit_binary_expression(self, node: Node) -> Expression:
        # A sum of hundreds of strings is common, so the left side is followed without recursion.
        operator, operands = node.child_by_field_name("operator"), []
        left: Node | None = node
        while left is not None and left.type == "binary_expression":
            operands.append(left.child_by_field_name("right"))
            left = left.child_by_field_name("left")
        values = [self.visit(each) for each in (left, *reversed(operands))]
        if operator is not None and operator.type in _COMPARISONS:
            return BOOLEAN
        return STRING if STRING in values else UNKNOWN_VALUE

    def visit_class_literal(self, node: Node) -> Expression:
        return (*library_type("Class", self.type_of(node.named_child(0))), NEW)

    def visit_array_creation_expression(self, node: Node) -> Expression:
        element = node.child_by_field_name("type")
        self.walk(each for each in node.named_children if each != element)
        return (*self.array_of(self.type_of(element), node), NEW)
