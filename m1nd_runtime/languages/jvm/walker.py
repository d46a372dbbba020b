"""Reading bodies by walking them. `visit_<node type>` records a node's uses and returns its value.

A lambda's parameters have the types that its callee asks for, so a call hands them down as it is walked.
Every local variable gets a name of its own, which spares the resolver all block scopes.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, NamedTuple

from tree_sitter import Node

from m1nd_runtime.languages.declaring import DeclaringReader
from m1nd_runtime.languages.facts import (
    CALL,
    LIBRARY,
    NEW,
    RESULT,
    UNKNOWN,
    Binding,
    BindingForm,
    Expression,
    Facts,
    Relation,
    Use,
    as_is,
    called,
    either,
    generic,
    parameter,
    passing,
)
from m1nd_runtime.languages.jvm import FAMILY
from m1nd_runtime.languages.reader import UNKNOWN_VALUE

CALLS, REFERENCES = Relation.CALLS.value, Relation.REFERENCES.value
STRING: Expression = (LIBRARY, "String", NEW)
BOOLEAN: Expression = (LIBRARY, "Boolean", NEW)
LAST = -1
"""The position of a lambda that follows the parentheses."""

_LOCAL = "("
_DEEPEST = 110
"""Well within Python's stack, at a few frames for each level."""
_LONGEST_VALUE = 20
_LONGEST_ARGUMENT = 4
_MOST_ARGUMENTS = 6
_MOST_BRANCHES = 4


class Argument(NamedTuple):
    position: int | None
    """None if it is passed by name."""
    node: Node


class Walker(DeclaringReader):
    FAMILY = FAMILY
    LAMBDAS: ClassVar[frozenset[str]]
    """Node types that `read_lambda` takes."""
    LITERAL_TYPES: ClassVar[Mapping[str, str]]
    """Node types of literals, each with its class among the stubs."""
    SKIPPED: ClassVar[frozenset[str]]
    """Node types that hold no uses."""

    _visitors: ClassVar[Mapping[str, Callable[[Any, Node], Expression | None]]]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls._visitors = {
            **dict.fromkeys(getattr(cls, "SKIPPED", ()), Walker._skip),
            **dict.fromkeys(getattr(cls, "LITERAL_TYPES", ()), Walker.literal),
            **dict.fromkeys(getattr(cls, "LAMBDAS", ()), Walker._lone_lambda),
            **{name[6:]: getattr(cls, name) for name in dir(cls) if name.startswith("visit_")},
        }

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.locals: dict[str, str] = {}
        """The local variables in sight, each with its own name."""
        self.wanted_result: Expression | None = None
        """The type that the function at hand declares, for a lambda that it returns."""
        self._counts: dict[str, int] = {}
        self._depth = 0

    def read(self, root: Node, matches: list[tuple[int, dict[str, list[Node]]]]) -> Facts:
        self.walk(root.named_children)
        self.end_of_file()
        return super().read(root, matches)

    def end_of_file(self) -> None:
        raise NotImplementedError

    def read_lambda(self, node: Node, wanted: Expression) -> Expression:
        """Walk a lambda that is given where a `wanted` is expected. Returns its result."""
        raise NotImplementedError

    def type_of(self, node: Node | None) -> Expression:
        """Record the uses in a type, and return it."""
        return self.nested(self.read_type, node) if node else UNKNOWN_VALUE

    def read_type(self, node: Node) -> Expression:
        """A language's part of `type_of`, which keeps it from going too deep."""
        raise NotImplementedError

    # Walking

    def visit(self, node: Node | None) -> Expression:
        if node is None:
            return UNKNOWN_VALUE
        if self._depth > _DEEPEST:
            return self._names_only(node)
        self._depth += 1
        found = None
        if visitor := self._visitors.get(node.type):
            found = visitor(self, node)
        else:
            for child in node.named_children:
                self.visit(child)
        self._depth -= 1
        return found or UNKNOWN_VALUE

    def walk(self, nodes: Iterable[Node]) -> Expression:
        """Returns the last one's value."""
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

    def nested(self, read: Callable[..., Expression], *arguments: Any) -> Expression:
        """For what recurses without `visit`, such as types and patterns."""
        if self._depth > _DEEPEST:
            return UNKNOWN_VALUE
        self._depth += 1
        found = read(*arguments)
        self._depth -= 1
        return found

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
        self.locals[name] = self.own_name(name, how, expression)

    def own_name(self, name: str, how: int, expression: Expression) -> str:
        count = self._counts[name] = self._counts.get(name, 0) + 1
        own = f"{_LOCAL}{name} {count}"
        self.facts.bindings[self.scope, own] = [Binding(how, expression, self.scope)]
        return own

    def typed_local(self, name: str, declared: Expression | None, value: Expression = UNKNOWN_VALUE) -> None:
        self.local(name, BindingForm.DECLARED if declared else BindingForm.ASSIGNED, declared or value)

    def short(self, value: Expression, longest: int = _LONGEST_VALUE) -> Expression:
        """A long value gets a name, so that each link of a chain need not spell out all before it."""
        return value if len(value) <= longest else (self.own_name("", BindingForm.ALIAS, value),)

    def carried_out(self, value: Expression, scope: str) -> Expression:
        """A value from the inner `scope`, as the scope at hand can spell it."""
        if value == UNKNOWN_VALUE:
            return value
        own = self.own_name("", BindingForm.ALIAS, value)
        self.facts.bindings[self.scope, own] = [Binding(BindingForm.ALIAS, value, scope)]
        return (own,)

    def instance(self, declared: Expression) -> Expression:
        return (self.own_name("", BindingForm.DECLARED, declared),)

    # Uses

    def note(self, relation: str, expression: Expression, name: Node) -> None:
        self.facts.uses.append(Use(relation, expression, self.scope, self.scope, name.start_point[0] + 1))

    def call(
        self, callee: Expression, arguments: list[Argument], name: Node | None, count: int | None = None
    ) -> Expression:
        """Record a call at `name`, walk its arguments, and return its result."""
        count = len(arguments) if count is None else count
        told: list[Expression] = []
        lambdas: list[Argument] = []
        for argument in arguments:
            position, node = argument
            if self.is_lambda(node):
                lambdas.append(argument)
            elif (
                (value := self.visit(node)) != UNKNOWN_VALUE
                and position is not None
                and position < _MOST_ARGUMENTS
            ):
                told.append((parameter(position), *self.short(value, _LONGEST_ARGUMENT)))
        shapes = [(parameter(at), self.lambda_shape(node)) for at, node in lambdas if at is not None]
        chosen = passing(callee, count, told + shapes)
        if name is not None:
            self.note(CALLS, chosen, name)
        for position, node in lambdas:
            if position is None:
                self.nested(self.read_lambda, node, UNKNOWN_VALUE)
                continue
            wanted = (self.own_name("", BindingForm.ALIAS, (*chosen, parameter(position))),)
            result = self.nested(self.read_lambda, node, wanted)
            returned = () if result == UNKNOWN_VALUE else self.short(result, _LONGEST_ARGUMENT)
            told.append((parameter(position), self.lambda_shape(node), *returned))
        return self.short((*(passing(callee, count, told) if lambdas else chosen), CALL))

    def is_lambda(self, node: Node) -> bool:
        return node.type in self.LAMBDAS

    def lambda_shape(self, node: Node) -> str:
        """RESULT, with the count of a lambda's parameters if its syntax settles that."""
        return RESULT

    def _skip(self, node: Node) -> None:
        return None

    def _lone_lambda(self, node: Node) -> None:
        self.read_lambda(node, UNKNOWN_VALUE)

    def _names_only(self, top: Node) -> Expression:
        """What is nested too deeply to follow is still a possible use of every name in it."""
        pending = [top]
        while pending:
            node = pending.pop()
            pending += node.named_children
            if node.type.endswith("identifier") and not node.named_child_count:
                self.note(CALLS, (UNKNOWN, self.text(node)), node)
        return UNKNOWN_VALUE


def library_type(name: str, *arguments: Expression) -> Expression:
    return generic((LIBRARY, name), arguments)


def applied(base: Expression, arguments: list[Expression]) -> Expression:
    """A generic type. Wildcards at the end are left out, so that their parameters keep their bounds."""
    while arguments and arguments[-1] == UNKNOWN_VALUE:
        arguments.pop()
    return generic(base, arguments)


def made_of(name: str, *values: Expression) -> Expression:
    """An instance of a library's generic class that holds these values."""
    return (*library_type(name, *map(as_is, values)), NEW)


def item_of(iterable: Expression) -> Expression:
    return (*iterable, called("iterator", 0), CALL, called("next", 0), CALL)


def one_of(values: Iterable[Expression]) -> Expression:
    """The value of a choice. Branches that are unknown mostly throw, return or give null."""
    known = list(dict.fromkeys(each for each in values if each != UNKNOWN_VALUE))[:_MOST_BRANCHES]
    return either(map(as_is, known)) if len(known) > 1 else known[0] if known else UNKNOWN_VALUE


def child_of(node: Node | None, *types: str) -> Node | None:
    for child in node.children if node else ():
        if child.type in types:
            return child
    return None
