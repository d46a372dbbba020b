"""The base of readers for languages in which a local is seen from its declaration to its block's end.

A method `type_<node type>` gives the expression of a type, as `value_<node type>` gives that of a value.
"""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from tree_sitter import Node

from m1nd_runtime.languages.base.comments import summary_before
from m1nd_runtime.languages.base.dispatch import UNSPELLED
from m1nd_runtime.languages.base.expressions import ExpressionReader
from m1nd_runtime.languages.base.reader import REFERENCES, UNKNOWN_VALUE, Parts, methods_with_prefix
from m1nd_runtime.languages.facts import (
    LIBRARY,
    LITERAL,
    UNKNOWN,
    BindingForm,
    Expression,
    either,
    generic,
    new_binding,
)
from m1nd_runtime.languages.syntax import children_of

_LONG_EXPRESSION = 14


class LexicalReader(ExpressionReader):
    MAX_DEPTH = 160
    BETWEEN_DOC_AND_DEFINITION: ClassVar[tuple[bytes, ...]] = ()
    """Lines that start like this may stand between a definition and its comment."""

    _type_rules: ClassVar[Mapping[str, Callable[[Any, Node], Expression]]]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls._type_rules = methods_with_prefix(cls, "type_")

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self._block_ends = [len(source)]

    # Captures

    def on_block(self, node: Node, parts: Parts) -> None:
        self.open_block(*node.byte_range)

    def on_label(self, node: Node, parts: Parts) -> None:
        self.handled.add(node.id)

    def on_name(self, node: Node, parts: Parts) -> None:
        if node.id not in self.handled and (name := self.text(node)) == self.resolve_local(
            name, node.start_byte
        ):
            self.refer((name,), node)

    def on_stray(self, node: Node, parts: Parts) -> None:
        """Record a name in syntax that is not understood, such as a macro's own."""
        if node.id not in self.handled and (name := self.text(node)) == self.resolve_local(
            name, node.start_byte
        ):
            self.refer((UNKNOWN, name), node)

    def mark(self, place: str, name: str) -> None:
        """Publish a name with no meaning, in a place that the language's import rules know."""
        self.facts.bindings[place, name] = []

    def refer(self, expression: Expression, node: Node) -> None:
        self.use(REFERENCES, expression, node)

    # Locals

    def open_block(self, start: int, end: int) -> None:
        self.block_end(start)
        if len(self._block_ends) == 1:
            self.run_deferred()
            self.versions.clear()
        self._block_ends.append(end)

    def block_end(self, at: int) -> int:
        ends = self._block_ends
        while len(ends) > 1 and at >= ends[-1]:
            ends.pop()
        return ends[-1]

    def declare_local(self, name: Node, how: int, meaning: Expression, start: int, end: int = 0) -> None:
        """The local is visible from the byte `start` to `end`, or else to the end of its name's block."""
        self.handled.add(name.id)
        spelled = self.text(name)
        version = self.new_local(spelled, new_binding((how, meaning, self.scope)))
        self.versions.add(spelled, version, start, end or self.block_end(name.start_byte))

    def resolve_local(self, name: str, at: int) -> str:
        """The local that a name means at a byte, or else the name itself."""
        if name in self.versions and (found := self.versions.reaching(name, at)):
            return found[0]
        return name

    def deferred_value(self, node: Node) -> Expression:
        """The value of a node that may use locals which have not been read yet, as a block's last one may."""
        return (self.deferred_local(UNSPELLED, lambda: self.expression(node)),)

    # Expressions

    def annotation(self, node: Node | None) -> Expression:
        rule = node and self._type_rules.get(node.type)
        return self.nested(rule, self, node) if rule else UNKNOWN_VALUE

    def then(self, value: Expression, *steps: str) -> Expression:
        """Add steps to a value. A long chain goes on from a local, so that its length stays linear."""
        if value[0] in (UNKNOWN, LITERAL):
            return (value[0], steps[-1]) if value[0] == UNKNOWN else value
        if len(value) > _LONG_EXPRESSION and value[-1][0] in "(<":
            value = self.temporary(BindingForm.ALIAS, value)
        return (*value, *steps)

    def value_identifier(self, node: Node) -> Expression:
        return (self.resolve_local(self.text(node), node.start_byte),)

    def inner_value(self, node: Node) -> Expression:
        return self.expression(last_child(node))

    def inner_type(self, node: Node) -> Expression:
        return self.annotation(last_child(node))

    def comment_above(self, node: Node) -> str:
        return self.comment_before(node.start_byte)

    def comment_before(self, at: int) -> str:
        return summary_before(self.source, at, self.BETWEEN_DOC_AND_DEFINITION)


def last_child(node: Node) -> Node | None:
    listed = children_of(node)
    return listed[-1] if listed else None


def instance_of(annotation: Expression) -> Expression:
    return UNKNOWN_VALUE if annotation == UNKNOWN_VALUE else either([annotation])


def stub_type(name: str, *arguments: Expression) -> Expression:
    """A type from the language's file of stubs."""
    return generic((LIBRARY, name), arguments)
