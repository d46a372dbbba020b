"""The base of readers for languages whose variables may be assigned anew, or narrowed, in a branch.

A read of a variable has the value of each version that reaches it. Chains of calls carry their arguments,
which choose among overloads.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import ClassVar

from tree_sitter import Node

from m1nd_runtime.languages.base.choices import MAX_STEPS, one_of
from m1nd_runtime.languages.base.comments import text_before
from m1nd_runtime.languages.base.dispatch import Rule
from m1nd_runtime.languages.base.expressions import ExpressionReader
from m1nd_runtime.languages.base.reader import REFERENCES, UNKNOWN_VALUE, Parts, first_sentence
from m1nd_runtime.languages.facts import (
    AS_IS,
    BASES,
    CALL,
    EXTENDED,
    HOLDER_KINDS,
    LITERAL,
    NEW,
    UNKNOWN,
    Binding,
    Expression,
    Relation,
    SymbolKind,
    Use,
    kind_of,
    parent_of,
    passing,
)

MAX_ARGUMENTS = 40
"""A call with more arguments is a table of data, and they are not worth matching to its parameters."""

_MAX_VERSIONS = 5
_LONGEST_ARGUMENT = 3
_OPAQUE_KINDS = HOLDER_KINDS | {SymbolKind.FUNCTION.value}


class ChainReader(ExpressionReader):
    MAX_DEPTH = 60
    LITERALS = frozenset()
    LINE_COMMENT: ClassVar[bytes] = b"//"
    FUNCTIONS_SEE_OUTER_LOCALS: ClassVar[bool] = True

    @classmethod
    def listed_rules(cls) -> Mapping[str, Rule]:
        return dict.fromkeys(cls.LITERALS, lambda reader, node: (LITERAL,))

    def field_value(self, node: Node, field: str) -> Expression:
        return self.expression(node.child_by_field_name(field))

    def inner_value(self, node: Node) -> Expression:
        """Parentheses and the like have the value of the first thing inside."""
        return self.expression(next((each for each in node.named_children if not each.is_extra), None))

    def finish(self) -> None:
        super().finish()
        # Each language says for itself which members can override.
        self._methods.clear()

    def note_override(self, name: str, node: Node) -> None:
        """The current member overrides whatever its type's bases have under this name."""
        holder, bindings = parent_of(self.scope), self.facts.bindings
        if (holder, BASES) in bindings or (holder, EXTENDED) in bindings:
            self.use_from(Relation.OVERRIDES, (name,), node, self.scope)

    def name_of(self, node: Node, field: str = "name") -> str:
        name = node.child_by_field_name(field)
        return self.text(name) if name else ""

    def on_named(self, node: Node, parts: Parts) -> None:
        """A bare name is a use unless it is a local variable."""
        if node.id not in self.handled and not self.local(self.text(node), node):
            self.use(REFERENCES, self.expression(node), node)

    def on_member(self, node: Node, parts: Parts) -> None:
        if node.id not in self.handled:
            self.use(REFERENCES, self.expression(node), node)

    def use_from(self, relation: Relation, expression: Expression, node: Node, user: str) -> None:
        self.facts.uses.append(Use(relation.value, expression, self.scope, user, node.end_point[0] + 1))

    def with_arguments(self, callee: Expression, count: int, given: Iterable[Expression]) -> Expression:
        """Each of `given` is a parameter's name and what it gets; see `facts.passing`."""
        known = [each for each in given if each[1] not in (UNKNOWN, LITERAL)]
        return passing(callee, count, known) if known and callee[0] != UNKNOWN else callee

    def abridged(self, value: Expression) -> Expression:
        """A long value gets a name, so that a chain of calls does not hold the whole of each argument."""
        return value if value[0] == UNKNOWN else self.shortened(value, _LONGEST_ARGUMENT)

    # Local variables

    def add_local(
        self, name: str, binding: Binding, start: int, until: int, sure_until: int | None = None
    ) -> None:
        self.versions.add((self.scope, name), self.new_local(name, binding), start, until, sure_until)

    def add_empty_local(self, name: str, start: int, until: int) -> None:
        """The name is a variable from here on, but holds nothing that could compete with a later value."""
        self.versions.add((self.scope, name), "", start, until)

    def add_deferred_local(
        self,
        name: str,
        value: Callable[[], Expression],
        start: int,
        until: int,
        sure_until: int | None = None,
    ) -> None:
        self.versions.add((self.scope, name), self.deferred_local(name, value), start, until, sure_until)

    def local(self, name: str, node: Node) -> Expression | None:
        """What the name means at this node, if it is a local variable there."""
        scope, versions = self.scope, self.versions
        while True:
            if (scope, name) in versions and (found := versions.reaching((scope, name), node.start_byte)):
                if len(found) == 1 and found[0]:
                    return (found[0],)
                return UNKNOWN_VALUE if len(found) > _MAX_VERSIONS else one_of((v,) for v in found if v)
            if not scope or (not self.FUNCTIONS_SEE_OUTER_LOCALS and kind_of(scope) in _OPAQUE_KINDS):
                return None
            scope = parent_of(scope)

    # Comments

    def comment_above(self, node: Node) -> str:
        return text_before(self.source, node.start_byte, self.LINE_COMMENT)

    def summary_of(self, node: Node) -> str:
        comment = self.comment_above(node).strip()
        return "" if not comment or comment.startswith("@") else first_sentence(comment)

    def set_signature(self, first: Node, body: Node | None, whole: Node) -> None:
        """Have the last definition's signature begin at `first`, past its attributes."""
        end = body.start_byte if body else whole.end_byte
        head = self.source[first.start_byte : min(end, first.start_byte + 640)].decode(errors="ignore")
        words = " ".join(head.split()).replace("( ", "(").replace(" )", ")").removesuffix(";")
        self.facts.definitions[-1] = self.facts.definitions[-1]._replace(signature=words[:160])


def step(value: Expression, name: str) -> Expression:
    """A member of a value. In a chain on an unknown value, only the last name is still useful."""
    return (UNKNOWN, name) if value[0] == UNKNOWN or len(value) > MAX_STEPS else (*value, name)


def then(value: Expression, *steps: str) -> Expression:
    """This is `step` for steps that the source does not spell."""
    return UNKNOWN_VALUE if value[0] == UNKNOWN or len(value) > MAX_STEPS else (*value, *steps)


def result_of(callee: Expression) -> Expression:
    return then(callee, CALL)


def instance_of(declared: Expression) -> Expression:
    return declared[:-1] if declared[-1] == AS_IS else then(declared, NEW)
