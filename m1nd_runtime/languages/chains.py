"""The base of readers that take an expression apart with one method for each type of node.

`value_call` gives the value of a `call` node. Each link of a chain is a use of its own, so values are
remembered. Local variables need no scopes: each declaration or assignment is a name of its own, and the
place where a variable is read tells which of them it can be.
"""

from bisect import bisect_right, insort
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, NamedTuple

from tree_sitter import Node

from m1nd_runtime.languages.comments import text_before
from m1nd_runtime.languages.declaring import DeclaringReader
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
    BindingForm,
    Expression,
    Relation,
    SymbolKind,
    Use,
    as_is,
    either,
    kind_of,
    parent_of,
    passing,
    tagged,
)
from m1nd_runtime.languages.reader import UNKNOWN_VALUE, Parts, first_sentence

CALLS, REFERENCES = Relation.CALLS.value, Relation.REFERENCES.value

MOST_ARGUMENTS = 40
"""Past this, a call is a table of data, whose arguments are not worth holding against its parameters."""

_MAX_DEPTH = 60
_MAX_STEPS = 200
_MOST_RIVALS = 5
_MOST_LOOKED_AT = 200
_OPAQUE_KINDS = HOLDER_KINDS | {SymbolKind.FUNCTION.value}


class _Local(NamedTuple):
    start: int
    version: str
    sure_until: int
    """Past this it may or may not hold: it was assigned in a branch."""
    until: int


class ChainReader(DeclaringReader):
    LINE_COMMENT: ClassVar[bytes] = b"//"
    FUNCTIONS_SEE_OUTER_LOCALS: ClassVar[bool] = True

    _values: ClassVar[Mapping[str, Callable[[Any, Node], Expression]]]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls._values = {name[6:]: getattr(cls, name) for name in dir(cls) if name.startswith("value_")}

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.handled: set[int] = set()
        """Nodes that an outer one has dealt with, such as a callee."""
        self._known: dict[int, Expression] = {}
        self._depth = 0
        self._locals: dict[tuple[str, str], list[_Local]] = {}
        self._local_count = 0
        self._postponed: list[tuple[str, Callable[[], None]]] = []

    def expression(self, node: Node | None) -> Expression:
        if node is None:
            return UNKNOWN_VALUE
        if (known := self._known.get(node.id)) is not None:
            return known
        read = self._values.get(node.type)
        if read is None or self._depth > _MAX_DEPTH:
            return (LITERAL,) if node.type in self.LITERALS else UNKNOWN_VALUE
        self._depth += 1
        found = read(self, node)
        self._depth -= 1
        self._known[node.id] = found
        return found

    def part(self, node: Node, field: str) -> Expression:
        return self.expression(node.child_by_field_name(field))

    def inner_value(self, node: Node) -> Expression:
        """For brackets and the like: the value of the first thing inside."""
        return self.expression(next((each for each in node.named_children if not each.is_extra), None))

    def one_of(self, nodes: Iterable[Node | None]) -> Expression:
        # A branch may declare variables that have not been read yet, so nothing is remembered of it.
        known, self._known = self._known, {}
        values = [self.expression(each) for each in nodes if each and each.type not in self.NULLS]
        self._known = known
        return any_of(values)

    def later(self, action: Callable[[], None]) -> None:
        """Do this in the scope at hand, once all of the file's variables and members are known."""
        self._postponed.append((self.scope, action))

    def finish(self) -> None:
        for scope, action in self._postponed:
            self.scope = scope
            action()
        # Each language says for itself which members can override.
        self._methods.clear()

    def note_override(self, name: str, node: Node) -> None:
        """The member at hand overrides whatever its type's bases have under this name."""
        holder, bindings = parent_of(self.scope), self.facts.bindings
        if (holder, BASES) in bindings or (holder, EXTENDED) in bindings:
            self.use_from(Relation.OVERRIDES, (name,), node, self.scope)

    def name_of(self, node: Node, field: str = "name") -> str:
        name = node.child_by_field_name(field)
        return self.text(name) if name else ""

    def on_named(self, node: Node, parts: Parts) -> None:
        """A bare name, which is a use unless it is a local variable."""
        if node.id not in self.handled and not self.local(self.text(node), node):
            self.use(REFERENCES, self.expression(node), node)

    def on_member(self, node: Node, parts: Parts) -> None:
        if node.id not in self.handled:
            self.use(REFERENCES, self.expression(node), node)

    def use_from(self, relation: Relation, expression: Expression, node: Node, user: str) -> None:
        self.facts.uses.append(Use(relation.value, expression, self.scope, user, node.end_point[0] + 1))

    def holding(self, value: Expression) -> Binding:
        return Binding(BindingForm.ASSIGNED, value, self.scope)

    def of_type(self, declared: Expression) -> Binding:
        return Binding(BindingForm.DECLARED, declared, self.scope)

    def with_arguments(self, callee: Expression, count: int, given: Iterable[Expression]) -> Expression:
        """Each of `given` is a parameter's name and what it gets; see `facts.passing`."""
        known = [each for each in given if each[1] not in (UNKNOWN, LITERAL)]
        return passing(callee, count, known) if known and callee[0] != UNKNOWN else callee

    def shortened(self, value: Expression) -> Expression:
        """By way of a name, so that a chain of calls does not hold the whole of each argument."""
        if len(value) < 4 or value[0] == UNKNOWN:
            return value
        self._local_count += 1
        name = tagged("value", f"v{self._local_count}")
        self.facts.bindings[self.scope, name] = [Binding(BindingForm.ALIAS, value, self.scope)]
        return (name,)

    # Local variables

    def add_local(
        self, name: str, binding: Binding, start: int, until: int, sure_until: int | None = None
    ) -> str:
        """Returns the name under which this one meaning is bound."""
        self._local_count += 1
        version = tagged(name, f"v{self._local_count}")
        self.facts.bindings[self.scope, version] = [binding]
        local = _Local(start, version, until if sure_until is None else sure_until, until)
        insort(self._locals.setdefault((self.scope, name), []), local, key=_start_of)
        return version

    def add_empty_local(self, name: str, start: int, until: int) -> None:
        """It is a variable from here on, but holds nothing that could rival a later value."""
        insort(
            self._locals.setdefault((self.scope, name), []), _Local(start, "", until, until), key=_start_of
        )

    def add_local_holding(
        self,
        name: str,
        value: Callable[[], Expression],
        start: int,
        until: int,
        sure_until: int | None = None,
    ) -> None:
        version = self.add_local(name, self.holding(UNKNOWN_VALUE), start, until, sure_until)
        self.later(lambda: self.facts.bindings.update({(self.scope, version): [self.holding(value())]}))

    def local(self, name: str, node: Node) -> Expression | None:
        """What the name means at this node, if it is a local variable there."""
        scope, position = self.scope, node.start_byte
        while True:
            if (listed := self._locals.get((scope, name))) and (found := _reaching(listed, position)):
                return found
            if not scope or (not self.FUNCTIONS_SEE_OUTER_LOCALS and kind_of(scope) in _OPAQUE_KINDS):
                return None
            scope = parent_of(scope)

    # Comments

    def comment_above(self, node: Node) -> str:
        return text_before(self.source, node.start_byte, self.LINE_COMMENT)

    def summary_of(self, node: Node) -> str:
        comment = self.comment_above(node).strip()
        return "" if not comment or comment.startswith("@") else first_sentence(comment)

    def spell_signature(self, first: Node, body: Node | None, whole: Node) -> None:
        """Have the last definition's signature begin at `first`, past its attributes."""
        end = body.start_byte if body else whole.end_byte
        head = self.source[first.start_byte : min(end, first.start_byte + 640)].decode(errors="ignore")
        words = " ".join(head.split()).replace("( ", "(").replace(" )", ")").removesuffix(";")
        self.facts.definitions[-1] = self.facts.definitions[-1]._replace(signature=words[:160])


def step(value: Expression, name: str) -> Expression:
    """A member of a value. Of a chain on an unknown value, only the last name can still be of use."""
    return (UNKNOWN, name) if value[0] == UNKNOWN or len(value) > _MAX_STEPS else (*value, name)


def then(value: Expression, *steps: str) -> Expression:
    """Like `step`, for steps that the source does not spell."""
    return UNKNOWN_VALUE if value[0] == UNKNOWN or len(value) > _MAX_STEPS else (*value, *steps)


def result_of(callee: Expression) -> Expression:
    return then(callee, CALL)


def instance_of(declared: Expression) -> Expression:
    return declared[:-1] if declared[-1] == AS_IS else then(declared, NEW)


def any_of(values: list[Expression]) -> Expression:
    values = list(dict.fromkeys(values))
    if len(values) == 1:
        return values[0]
    if not values or any(each[0] == UNKNOWN for each in values) or sum(map(len, values)) > _MAX_STEPS:
        return UNKNOWN_VALUE
    return either(map(as_is, values))


def enclosing(node: Node, types: frozenset[str]) -> Node:
    """The nearest node of these types around this one, or else the root."""
    while (parent := node.parent) is not None:
        node = parent
        if node.type in types:
            break
    return node


def _start_of(local: _Local) -> int:
    return local.start


def _reaching(listed: list[_Local], position: int) -> Expression | None:
    last = bisect_right(listed, position, key=_start_of)
    rivals: list[Expression] = []
    for local in reversed(listed[max(last - _MOST_LOOKED_AT, 0) : last]):
        if position < local.until:
            rivals.append((local.version,))
            if position < local.sure_until:
                break
    else:
        if last > _MOST_LOOKED_AT:
            return UNKNOWN_VALUE
    if not rivals:
        return None
    return UNKNOWN_VALUE if len(rivals) > _MOST_RIVALS else any_of([each for each in rivals if each[0]])
