"""Scala's names, calls, lambdas and blocks."""

from collections.abc import Iterator
from itertools import count
from typing import ClassVar

from tree_sitter import Node

from m1nd_runtime.languages.base.choices import NO_VALUE
from m1nd_runtime.languages.base.reader import CALLS, REFERENCES, UNKNOWN_VALUE
from m1nd_runtime.languages.facts import (
    CALL,
    NEW,
    SUPER,
    Expression,
    called,
    generic,
    parameter,
    passing,
)
from m1nd_runtime.languages.jvm.walker import BOOLEAN, STRING, Argument, child_of, library_instance
from m1nd_runtime.languages.scala.types import ScalaTypes
from m1nd_runtime.languages.syntax import children_of

THIS, BASE = "this", "super"
"""These are kept among the locals of a class's body."""

_BUILT_IN = frozenset("== != eq ne".split())
_NEVER_RETURN = frozenset({("sys", "error"), ("sys", "exit"), ("fail",)})
_BLOCKS = ("block", "indented_block", "colon_argument")
CASES = ("case_block", "indented_cases")
_SCOPED = frozenset(
    "import_declaration function_definition class_definition object_definition trait_definition "
    "enum_definition type_definition extension_definition given_definition".split()
)
_LED_BY = {
    "field_expression": "value",
    "call_expression": "function",
    "generic_function": "function",
    "infix_expression": "left",
}
_LONGEST_LEAD = 12
_PRECEDENCE = ("|", "^", "&", "=!", "<>", ":", "+-", "*/%")


class ScalaExpressions(ScalaTypes):
    LAMBDAS = frozenset({"lambda_expression", *CASES})
    LITERAL_TYPES: ClassVar = {
        "integer_literal": "Number",
        "floating_point_literal": "Number",
        "character_literal": "Char",
        "boolean_literal": "Boolean",
        "string": "String",
    }
    SKIPPED = frozenset("comment block_comment modifiers access_modifier end_marker".split())

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self._placeholders: Iterator[Expression] = iter(())

    # Names and members

    def visit_identifier(self, node: Node) -> Expression:
        name = self.name_of(node)
        if own := self.locals.get(name):
            return (own,)
        if name in (THIS, BASE, "_"):
            return (SUPER,) if name == BASE else UNKNOWN_VALUE
        self.record_use(REFERENCES, (name,), node)
        return NO_VALUE if name == "???" else (name,)

    visit_operator_identifier = visit_identifier

    def visit_wildcard(self, node: Node) -> Expression:
        return next(self._placeholders, UNKNOWN_VALUE)

    def visit_field_expression(self, node: Node) -> Expression:
        holder, field = self.visit(node.child_by_field_name("value")), node.child_by_field_name("field")
        if field is None or self.text(field) == THIS:
            return (*holder, NEW)
        self.record_use(REFERENCES, found := (*holder, self.name_of(field)), field)
        return self.link(found)

    def visit_postfix_expression(self, node: Node) -> Expression:
        holder, name = self.visit(node.children[0]), node.children[-1]
        if self.text(name) in ("_", "*"):
            return UNKNOWN_VALUE
        self.record_use(REFERENCES, found := (*holder, self.name_of(name)), name)
        return self.link(found)

    def visit_generic_function(self, node: Node) -> Expression:
        function = node.children[0]
        types = [self.type_of(each) for each in children_of(node.children[-1])]
        spelled = self.text(function.child_by_field_name("field") or function)
        value = self.visit(function)
        if types and spelled in ("asInstanceOf", BASE):
            return self.instance(types[0])
        return self.link(generic(value, types))

    # Calls

    def visit_call_expression(self, node: Node) -> Expression:
        function, listed, types = node.children[0], node.children[-1], list[Expression]()
        arguments = self.arguments_of(listed)
        if child_of(listed, "using"):
            value = self.visit(function)
            self.walk(each.node for each in arguments)
            return value
        if function.type == "generic_function" and function.children[0].type in (
            "identifier",
            "field_expression",
        ):
            types = [self.type_of(each) for each in children_of(function.children[-1])]
            function = function.children[0]
        name, holder = function, tuple[str, ...]()
        if function.type == "field_expression":
            name, holder = function.children[-1], self.visit(function.children[0])
        elif not function.type.endswith("identifier") or self.name_of(function) in self.locals:
            is_constructor = self.text(name) == THIS if name.type == "identifier" else False
            return self.call(
                self.shortened(self.visit(function), 0), arguments, None if is_constructor else listed
            )
        callee = generic((*holder, called(self.name_of(name), len(arguments))), types)
        result = self.call(callee, arguments, name)
        return NO_VALUE if (*holder, self.name_of(name)) in _NEVER_RETURN else result

    def arguments_of(self, listed: Node) -> list[Argument]:
        if listed.type not in ("arguments", "tuple_expression", "parenthesized_expression"):
            return [Argument(0, listed)]
        return [
            Argument(None, each.children[-1])
            if each.type == "assignment_expression" and each.children[0].type == "identifier"
            else Argument(position, each)
            for position, each in enumerate(children_of(listed))
        ]

    def visit_infix_expression(self, node: Node) -> Expression:
        """The grammar knows no precedence, so the run of operators is grouped anew."""
        run = [node]
        while run[-1].children[0].type == node.type:
            run.append(run[-1].children[0])
        operands: list[Node | Expression] = [self.visit(run[-1].children[0])]
        waiting: list[Node] = []
        for each in [*reversed(run), None]:
            operator = each and each.child_by_field_name("operator")
            while waiting and (operator is None or _binds_first(self.text(waiting[-1]), self.text(operator))):
                right, left = operands.pop(), operands.pop()
                operands.append(self._operation(self._operand(left), waiting.pop(), right))
            if each and operator:
                waiting.append(operator)
                operands.append(each.children[-1])
        return self._operand(operands[0])

    def _operand(self, operand: Node | Expression) -> Expression:
        return self.visit(operand) if isinstance(operand, Node) else operand

    def _operation(self, left: Expression, operator: Node, right: Node | Expression) -> Expression:
        name = self.name_of(operator)
        if name in _BUILT_IN or name == "with" or (left == STRING and name == "+"):
            self._operand(right)
            return BOOLEAN if name in _BUILT_IN else left
        if name.endswith(":"):
            left, right = self._operand(right), left
        if isinstance(right, Node):
            arguments = [Argument(0, right)] if name == "->" else self.arguments_of(right)
            return self.call((*left, called(name, len(arguments))), arguments, operator)
        callee = passing((*left, called(name, 1)), 1, [(parameter(0), *self.shortened(right, 1))])
        self.record_use(CALLS, callee, operator)
        return self.link((*callee, CALL))

    # Lambdas

    def is_lambda(self, node: Node) -> bool:
        if node.type in _BLOCKS:
            first = next(iter(children_of(node)), None)
            if child_of(node, "=>") or first is None:
                return first is not None
            node = first
        return node.type in self.LAMBDAS or _has_placeholder(node)

    def read_lambda(self, node: Node, expected: Expression) -> Expression:
        outer = self.locals, self._placeholders, self.expected_result
        self.locals, self.expected_result = dict(self.locals), None
        result = self._lambda(node, expected)
        self.locals, self._placeholders, self.expected_result = outer
        return result

    def _lambda(self, node: Node, expected: Expression) -> Expression:
        parts, rest = children_of(node), list[Node]()
        if node.type in _BLOCKS and parts and not child_of(node, "=>"):
            # In braces, the statements after a lambda's first are its siblings.
            node, rest = parts[0], parts[1:]
            parts = children_of(node)
        if node.type in CASES:
            return self.cases(node, (*expected, parameter(0)))
        arrow = child_of(node, "=>", "?=>")
        if arrow is None:
            self._placeholders = ((*expected, parameter(position)) for position in count())
            return self.walk([node, *rest])
        heads = [each for each in parts if each.start_byte < arrow.start_byte]
        for position, each in enumerate(children_of(heads[0]) or heads[:1] if heads else ()):
            name = each.child_by_field_name("name") or each
            written = each.child_by_field_name("type") or (heads[-1] if len(heads) > 1 else None)
            self.typed_local(
                self.name_of(name), written and self.type_of(written), (*expected, parameter(position))
            )
        return self.statements([*parts[len(heads) :], *rest])

    def cases(self, node: Node, subject: Expression) -> Expression:
        subject, values = self.shortened(subject, 2), []
        for clause in (each for each in node.named_children if each.type == "case_clause"):
            outer, self.locals = self.locals, dict(self.locals)
            pattern = clause.child_by_field_name("pattern")
            self.match(pattern, subject)
            values.append(self.statements([each for each in clause.named_children if each != pattern]))
            self.locals = outer
        return self.choice(values)

    # Blocks

    def statements(self, nodes: list[Node]) -> Expression:
        """Statements that define or import something get a scope for it."""
        is_scoped = any(each.type in _SCOPED for each in nodes)
        with self.inside(scope := self.unnamed_scope() if is_scoped else self.scope, self.expected_result):
            value = self.walk(nodes)
        return self.from_inner_scope(value, scope) if is_scoped else value

    def visit_block(self, node: Node) -> Expression:
        parts = children_of(node)
        if parts and parts[0].type == "lambda_expression":
            self.read_lambda(node, UNKNOWN_VALUE)
            return UNKNOWN_VALUE
        return self.statements(parts)

    visit_indented_block = visit_colon_argument = visit_block

    # Other values

    def visit_parenthesized_expression(self, node: Node) -> Expression:
        return self.walk(node.named_children)

    visit_prefix_expression = visit_parenthesized_expression

    def visit_ascription_expression(self, node: Node) -> Expression:
        self.visit(node.children[0])
        return self.instance(self.type_of(node.children[-1]))

    def visit_tuple_expression(self, node: Node) -> Expression:
        values = [self.shortened(self.visit(each), 1) for each in children_of(node)]
        return self.link(library_instance(f"Tuple{len(values)}", *values))

    def visit_interpolated_string_expression(self, node: Node) -> Expression:
        self.walk(node.named_children[1:])
        return STRING if self.text(node.children[0]) in ("s", "f", "raw") else UNKNOWN_VALUE


def _binds_first(earlier: str, later: str) -> bool:
    first, second = _rank(earlier), _rank(later)
    return first > second or (first == second and not later.endswith(":"))


def _rank(operator: str) -> int:
    if operator.endswith("=") and not operator.startswith("=") and operator not in ("<=", ">=", "!="):
        return -2
    ranks = (rank for rank, initials in enumerate(_PRECEDENCE) if operator[:1] in initials)
    return -1 if operator[:1].isalpha() else next(ranks, len(_PRECEDENCE))


def _has_placeholder(node: Node) -> bool:
    """Whether the node is a lambda such as `_.name`, `_ + _` or `open(_)`."""
    for _ in range(_LONGEST_LEAD):
        lead = node.child_by_field_name(_LED_BY[node.type]) if node.type in _LED_BY else None
        if node.type == "prefix_expression":
            lead = node.children[-1]
        if lead is None:
            return False
        last = node.children[-1]
        if "wildcard" in (lead.type, last.type) or (last.type == "arguments" and child_of(last, "wildcard")):
            return True
        if (
            node.type == "infix_expression"
            and last.type == "field_expression"
            and last.children[0].type == "wildcard"
        ):
            return True
        node = lead
    return False
