"""The base of readers for languages in which a local is seen from its declaration to its block's end.

Every local gets a tagged name of its own in its function's scope, so blocks need no scopes, and a name
that is declared anew never mixes with the earlier one.

A method `value_<node type>` gives the expression of such a node, and `type_<node type>` that of a type.
"""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from tree_sitter import Node

from m1nd_runtime.languages.comments import summary_before
from m1nd_runtime.languages.declaring import DeclaringReader
from m1nd_runtime.languages.facts import (
    LIBRARY,
    LITERAL,
    UNKNOWN,
    Binding,
    BindingForm,
    Expression,
    Relation,
    either,
    generic,
    tagged,
)
from m1nd_runtime.languages.reader import UNKNOWN_VALUE, Parts
from m1nd_runtime.languages.syntax import children_of

Rule = Callable[[Any, Node], Expression]

_MAX_DEPTH = 160
_LONG_EXPRESSION = 14
_REFERENCES = Relation.REFERENCES.value


class LexicalReader(DeclaringReader):
    BETWEEN_DOC_AND_DEFINITION: ClassVar[tuple[bytes, ...]] = ()
    """How the lines start that may part a definition from its comment."""

    _value_rules: ClassVar[Mapping[str, Rule]]
    _type_rules: ClassVar[Mapping[str, Rule]]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        names = dir(cls)
        cls._value_rules = {name[6:]: getattr(cls, name) for name in names if name.startswith("value_")}
        cls._type_rules = {name[5:]: getattr(cls, name) for name in names if name.startswith("type_")}

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.handled: set[int] = set()
        """Nodes that are no use by themselves: declared names, callees, and the start of a longer name."""
        self._locals: dict[str, list[tuple[int, int, str]]] = {}
        self._local_count = 0
        self._block_ends = [len(source)]
        self._values: dict[int, Expression] = {}
        self._depth = 0
        self._postponed: list[tuple[str, str, Node]] = []

    # Captures

    def on_block(self, node: Node, parts: Parts) -> None:
        self.open_block(*node.byte_range)

    def on_label(self, node: Node, parts: Parts) -> None:
        self.handled.add(node.id)

    def on_name(self, node: Node, parts: Parts) -> None:
        if node.id not in self.handled and (name := self.text(node)) == self.meant(name, node.start_byte):
            self.refer((name,), node)

    def on_stray(self, node: Node, parts: Parts) -> None:
        """A name in syntax that is not understood, as a macro's own may be."""
        if node.id not in self.handled and (name := self.text(node)) == self.meant(name, node.start_byte):
            self.refer((UNKNOWN, name), node)

    def mark(self, place: str, name: str) -> None:
        """Publish a name with no meaning, in a place that the language's import rules know."""
        self.facts.bindings[place, name] = []

    def refer(self, expression: Expression, node: Node) -> None:
        self.use(_REFERENCES, expression, node)

    # Locals

    def open_block(self, start: int, end: int) -> None:
        self.block_end(start)
        if len(self._block_ends) == 1:
            self._forget_locals()
        self._block_ends.append(end)

    def block_end(self, at: int) -> int:
        ends = self._block_ends
        while len(ends) > 1 and at >= ends[-1]:
            ends.pop()
        return ends[-1]

    def declare_local(self, name: Node, how: int, meaning: Expression, start: int, end: int = 0) -> None:
        """It is seen from the byte `start` to `end`, or else to the end of the block that its name is in."""
        self.handled.add(name.id)
        spelled = self.text(name)
        seen = (start, end or self.block_end(name.start_byte), self._keep(spelled, how, meaning))
        self._locals.setdefault(spelled, []).append(seen)

    def meant(self, name: str, at: int) -> str:
        """The local that a name means at a byte, or else the name itself."""
        for start, end, local in reversed(self._locals.get(name, ())):
            if start <= at < end:
                return local
        return name

    def postponed(self, node: Node) -> Expression:
        """The value of a node that may use locals which have not been read yet, as a block's last one may."""
        name = self._new_local("<value>")
        self._postponed.append((self.scope, name, node))
        return (name,)

    def finish(self) -> None:
        self._forget_locals()

    def _forget_locals(self) -> None:
        here = self.scope
        while self._postponed:
            self.scope, name, node = self._postponed.pop()
            self.bind(self.scope, name, Binding(BindingForm.ASSIGNED, self.expression(node), self.scope))
        self.scope = here
        self._locals.clear()

    def _new_local(self, name: str) -> str:
        self._local_count += 1
        return tagged(name, self._local_count)

    def _keep(self, name: str, how: int, meaning: Expression) -> str:
        local = self._new_local(name)
        self.facts.bindings[self.scope, local] = [Binding(how, meaning, self.scope)]
        return local

    # Expressions

    def expression(self, node: Node | None) -> Expression:
        if node is None:
            return UNKNOWN_VALUE
        found = self._values.get(node.id)
        if found is None:
            found = self._values[node.id] = self._by_rule(self._value_rules, node)
        return found

    def annotation(self, node: Node | None) -> Expression:
        return UNKNOWN_VALUE if node is None else self._by_rule(self._type_rules, node)

    def then(self, value: Expression, *steps: str) -> Expression:
        """With further steps. A long chain goes on from a local, so that its length stays linear."""
        if value[0] in (UNKNOWN, LITERAL):
            return (value[0], steps[-1]) if value[0] == UNKNOWN else value
        if len(value) > _LONG_EXPRESSION and value[-1][0] in "(<":
            value = (self._keep("<value>", BindingForm.ALIAS, value),)
        return (*value, *steps)

    def value_identifier(self, node: Node) -> Expression:
        return (self.meant(self.text(node), node.start_byte),)

    def inner_value(self, node: Node) -> Expression:
        return self.expression(last_child(node))

    def inner_type(self, node: Node) -> Expression:
        return self.annotation(last_child(node))

    def _by_rule(self, rules: Mapping[str, Rule], node: Node) -> Expression:
        rule = rules.get(node.type)
        if rule is None or self._depth > _MAX_DEPTH:
            return UNKNOWN_VALUE
        self._depth += 1
        found = rule(self, node)
        self._depth -= 1
        return found

    def comment_above(self, node: Node) -> str:
        return self.comment_before(node.start_byte)

    def comment_before(self, at: int) -> str:
        return summary_before(self.source, at, self.BETWEEN_DOC_AND_DEFINITION)


def last_child(node: Node) -> Node | None:
    listed = children_of(node)
    return listed[-1] if listed else None


def instance_of(annotation: Expression) -> Expression:
    return UNKNOWN_VALUE if annotation == UNKNOWN_VALUE else either([annotation])


def stand_in(name: str, *arguments: Expression) -> Expression:
    """A type from the language's file of stubs."""
    return generic((LIBRARY, name), arguments)
