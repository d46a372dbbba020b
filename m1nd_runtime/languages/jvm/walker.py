"""Reading bodies by walking them. `visit_<node type>` records a node's uses and returns its value.

A lambda's parameters have the types that its callee asks for, so a call hands them down as it is walked.
The walk meets declarations in order, so a dictionary of the locals in sight takes the place of byte ranges.
"""

from collections.abc import Iterable, Mapping
from typing import ClassVar, NamedTuple

from tree_sitter import Node

from m1nd_runtime.languages.base.choices import one_of
from m1nd_runtime.languages.base.dispatch import UNSPELLED, DispatchReader, Rule
from m1nd_runtime.languages.base.reader import CALLS, UNKNOWN_VALUE
from m1nd_runtime.languages.facts import (
    CALL,
    LIBRARY,
    NEW,
    RESULT,
    UNKNOWN,
    BindingForm,
    Expression,
    Facts,
    Use,
    as_is,
    called,
    generic,
    new_binding,
    parameter,
    passing,
)
from m1nd_runtime.languages.jvm import FAMILY

STRING: Expression = (LIBRARY, "String", NEW)
BOOLEAN: Expression = (LIBRARY, "Boolean", NEW)
LAST = -1
"""The position of a lambda that follows the parentheses."""

_LONGEST_VALUE = 20
_LONGEST_ARGUMENT = 4
_MAX_ARGUMENTS = 6


class Argument(NamedTuple):
    position: int | None
    """This is None if the argument is passed by name."""
    node: Node


class Walker(DispatchReader):
    FAMILY = FAMILY
    RULE_PREFIX = "visit_"
    MAX_DEPTH = 110
    NULLS = frozenset({"null_literal"})
    LAMBDAS: ClassVar[frozenset[str]] = frozenset()
    """Node types that `read_lambda` takes."""
    LITERAL_TYPES: ClassVar[Mapping[str, str]] = {}
    """Node types of literals, each with its class among the stubs."""
    SKIPPED: ClassVar[frozenset[str]] = frozenset()
    """Node types that hold no uses."""

    @classmethod
    def listed_rules(cls) -> Mapping[str, Rule]:
        return {
            **dict.fromkeys(cls.SKIPPED, cls._skip),
            **dict.fromkeys(cls.LITERAL_TYPES, cls.literal),
            **dict.fromkeys(cls.LAMBDAS, cls._lone_lambda),
        }

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.locals: dict[str, str] = {}
        """The local variables in sight, each with its own name."""
        self.expected_result: Expression | None = None
        """The type that the current function declares, for a lambda that it returns."""

    def read(self, root: Node, matches: list[tuple[int, dict[str, list[Node]]]]) -> Facts:
        self.walk(root.named_children)
        self.end_of_file()
        return super().read(root, matches)

    def end_of_file(self) -> None:
        raise NotImplementedError

    def read_lambda(self, node: Node, expected: Expression) -> Expression:
        """Walk a lambda that is given where a `expected` is expected. Returns its result."""
        raise NotImplementedError

    def type_of(self, node: Node | None) -> Expression:
        """Record the uses in a type, and return it."""
        return self.nested(self.read_type, node) if node else UNKNOWN_VALUE

    def read_type(self, node: Node) -> Expression:
        """A language reads its types here, and `type_of` keeps it from going too deep."""
        raise NotImplementedError

    # Walking

    visit = DispatchReader.dispatch

    def without_rule(self, node: Node) -> None:
        for child in node.named_children:
            self.visit(child)

    def walk(self, nodes: Iterable[Node]) -> Expression:
        """Visit the nodes, and return the last one's value."""
        last = UNKNOWN_VALUE
        for node in nodes:
            value = self.visit(node)
            last = last if node.is_extra else value
        return last

    def block(self, node: Node) -> Expression:
        outer, self.locals = self.locals, dict(self.locals)
        last = self.walk(node.named_children)
        self.locals = outer
        return last

    def value_for(self, node: Node | None, declared: Expression | None) -> Expression:
        """The value of a node that stands where that type is expected."""
        if node is None or node.type not in self.LAMBDAS:
            return self.visit(node)
        self.nested(self.read_lambda, node, self.instance(declared) if declared else UNKNOWN_VALUE)
        return UNKNOWN_VALUE

    def literal(self, node: Node) -> Expression:
        self.walk(node.named_children)
        return (LIBRARY, self.LITERAL_TYPES[node.type], NEW)

    # Locals

    def local(self, name: str, how: int, expression: Expression) -> None:
        self.locals[name] = self.new_local(UNSPELLED, new_binding((how, expression, self.scope)))

    def typed_local(self, name: str, declared: Expression | None, value: Expression = UNKNOWN_VALUE) -> None:
        self.local(name, BindingForm.DECLARED if declared else BindingForm.ASSIGNED, declared or value)

    def link(self, value: Expression) -> Expression:
        """The value as the next link of a chain takes it."""
        return value if len(value) <= _LONGEST_VALUE else self.temporary(BindingForm.ALIAS, value)

    def choice(self, branches: list[Expression]) -> Expression:
        return self.shortened(one_of(branches), 1)

    def from_inner_scope(self, value: Expression, scope: str) -> Expression:
        """A value from the inner `scope`, as the current scope can spell it."""
        return value if value == UNKNOWN_VALUE else self.temporary(BindingForm.ALIAS, value, scope)

    def instance(self, declared: Expression) -> Expression:
        return self.temporary(BindingForm.DECLARED, declared)

    # Uses

    def record_use(self, relation: str, expression: Expression, name: Node) -> None:
        self.facts.uses.append(Use(relation, expression, self.scope, self.scope, name.start_point[0] + 1))

    def call(
        self, callee: Expression, arguments: list[Argument], name: Node | None, count: int | None = None
    ) -> Expression:
        """Record a call at `name`, walk its arguments, and return its result."""
        count = len(arguments) if count is None else count
        known: list[Expression] = []
        lambdas: list[Argument] = []
        for argument in arguments:
            position, node = argument
            if self.is_lambda(node):
                lambdas.append(argument)
            elif (
                (value := self.visit(node)) != UNKNOWN_VALUE
                and position is not None
                and position < _MAX_ARGUMENTS
            ):
                known.append((parameter(position), *self.shortened(value, _LONGEST_ARGUMENT)))
        shapes = [(parameter(at), self.lambda_shape(node)) for at, node in lambdas if at is not None]
        chosen = passing(callee, count, known + shapes)
        if name is not None:
            self.record_use(CALLS, chosen, name)
        for position, node in lambdas:
            if position is None:
                self.nested(self.read_lambda, node, UNKNOWN_VALUE)
                continue
            expected = self.temporary(BindingForm.ALIAS, (*chosen, parameter(position)))
            result = self.nested(self.read_lambda, node, expected)
            returned = () if result == UNKNOWN_VALUE else self.shortened(result, _LONGEST_ARGUMENT)
            known.append((parameter(position), self.lambda_shape(node), *returned))
        return self.link((*(passing(callee, count, known) if lambdas else chosen), CALL))

    def is_lambda(self, node: Node) -> bool:
        return node.type in self.LAMBDAS

    def lambda_shape(self, node: Node) -> str:
        """RESULT, with the count of a lambda's parameters if its syntax settles that."""
        return RESULT

    def _skip(self, node: Node) -> None:
        return None

    def _lone_lambda(self, node: Node) -> None:
        self.read_lambda(node, UNKNOWN_VALUE)

    def too_deep(self, node: Node) -> Expression:
        """What is nested too deeply to follow is still a possible use of every name in it."""
        pending = [node]
        while pending:
            node = pending.pop()
            pending += node.named_children
            if node.type.endswith("identifier") and not node.named_child_count:
                self.record_use(CALLS, (UNKNOWN, self.text(node)), node)
        return UNKNOWN_VALUE


def library_type(name: str, *arguments: Expression) -> Expression:
    return generic((LIBRARY, name), arguments)


def applied(base: Expression, arguments: list[Expression]) -> Expression:
    """A generic type. Wildcards at the end are left out, so that their parameters keep their bounds."""
    while arguments and arguments[-1] == UNKNOWN_VALUE:
        arguments.pop()
    return generic(base, arguments)


def library_instance(name: str, *values: Expression) -> Expression:
    """An instance of a library's generic class that holds these values."""
    return (*library_type(name, *map(as_is, values)), NEW)


def item_of(iterable: Expression) -> Expression:
    return (*iterable, called("iterator", 0), CALL, called("next", 0), CALL)


def child_of(node: Node | None, *types: str) -> Node | None:
    for child in node.children if node else ():
        if child.type in types:
            return child
    return None
