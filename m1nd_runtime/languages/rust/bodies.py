"""The locals, patterns and uses in Rust's function bodies."""

from tree_sitter import Node

from m1nd_runtime.languages.base.lexical import instance_of
from m1nd_runtime.languages.base.reader import CALLS, UNKNOWN_VALUE, Parts
from m1nd_runtime.languages.facts import (
    CALL,
    BindingForm,
    Expression,
    as_is,
    first_known,
    parameter,
)
from m1nd_runtime.languages.rust.expressions import EACH, UNWRAPPED, RustExpressions
from m1nd_runtime.languages.rust.types import field
from m1nd_runtime.languages.syntax import children_of

_NAMED = frozenset({"identifier", "scoped_identifier", "field_expression"})
_PAYLOADS = {"Some": UNWRAPPED, "Ok": UNWRAPPED, "Err": ("unwrap_err", CALL)}
_SAME_VALUE = frozenset(
    "mut_pattern ref_pattern reference_pattern captured_pattern or_pattern range_pattern".split()
)


class RustBodies(RustExpressions):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.patterns_end = 0
        """Up to this byte, a macro's arguments hold patterns, which look like constructions."""
        self._callbacks: dict[int, Expression] = {}
        """For a closure that is an argument, the parameter that it is passed as."""

    def declare_pattern(
        self, pattern: Node | None, how: int, value: Expression, start: int, end: int = 0
    ) -> None:
        pending = [(pattern, value)] if pattern else []
        while pending:
            node, value = pending.pop()
            kind = node.type
            if kind in ("identifier", "self", "shorthand_field_identifier"):
                if self.text(node)[:1].isupper():
                    self.refer((self.text(node),), node)
                else:
                    self.declare_local(node, how, value, start, end)
            elif kind == "scoped_identifier":
                self.refer(self.path(node), node)
            else:
                pending += self._parts(node, value)

    def declare_parameter(self, node: Node, start: int, end: int = 0) -> Expression:
        declared = self.declared_type(node.child_by_field_name("type"))
        self.declare_pattern(
            node.child_by_field_name("pattern"), BindingForm.ALIAS, instance_of(declared), start, end
        )
        return declared

    def on_if(self, node: Node, parts: Parts) -> None:
        # What its condition binds is not seen in the `else`.
        self.open_block(node.start_byte, parts["consequence"][0].end_byte)

    def on_closure(self, node: Node, parts: Parts) -> None:
        passed_as = self._callbacks.pop(node.id, UNKNOWN_VALUE)
        for position, each in enumerate(children_of(node.child_by_field_name("parameters"))):
            if each.type == "parameter":
                self.declare_parameter(each, each.end_byte)
            else:
                self.declare_pattern(
                    each, BindingForm.ASSIGNED, (*passed_as, parameter(position)), each.end_byte
                )

    def on_let(self, node: Node, parts: Parts) -> None:
        declared, how = node.child_by_field_name("type"), BindingForm.ASSIGNED
        if declared and self.text(declared) != "Vec<_>":
            how, value = BindingForm.ALIAS, instance_of(self.declared_type(declared))
        else:
            value = self.expression(node.child_by_field_name("value"))
            if declared and value[-2:] == ("collect", CALL):
                value = (*value[:-2], "to_vec", CALL)
        self.declare_pattern(node.child_by_field_name("pattern"), how, value, node.end_byte)

    def on_for(self, node: Node, parts: Parts) -> None:
        if body := node.child_by_field_name("body"):
            each = self.then(self.expression(node.child_by_field_name("value")), *EACH)
            self.declare_pattern(
                node.child_by_field_name("pattern"), BindingForm.ASSIGNED, each, *body.byte_range
            )

    def on_match(self, node: Node, parts: Parts) -> None:
        value = self.expression(node.child_by_field_name("value"))
        for arm in children_of(node.child_by_field_name("body")):
            if (guarded := arm.child_by_field_name("pattern")) and guarded.child_count:
                self.declare_pattern(guarded.children[0], BindingForm.ASSIGNED, value, *arm.byte_range)

    def on_call(self, node: Node, parts: Parts) -> None:
        function = node.child_by_field_name("function") or node.children[0]
        callee = self.callee(function)
        if function.type == "generic_function":
            function = function.child_by_field_name("function") or function
        if function.type not in _NAMED:
            return
        self.handled.add(function.id)
        if node.start_byte < self.patterns_end and callee[-1][:1].isupper():
            self.refer(callee, function)
        else:
            self.use(CALLS, callee, function)
        if self.source.find(b"|", function.end_byte, node.end_byte) > 0:
            for position, each in enumerate(children_of(node.child_by_field_name("arguments"))):
                if each.type == "closure_expression":
                    self._callbacks[each.id] = (*callee, parameter(position))

    def on_field(self, node: Node, parts: Parts) -> None:
        if node.id not in self.handled and not self.text(node.children[-1]).isdigit():
            self.refer(self.expression(node), node)

    def on_construction(self, node: Node, parts: Parts) -> None:
        named = self.annotation(node.child_by_field_name("name"))
        for each in children_of(node.child_by_field_name("body")):
            is_short = each.type == "shorthand_field_initializer"
            if name := each.children[-1] if is_short else each.child_by_field_name("field"):
                self.refer((*named, field(self.text(name))), name)

    def on_path(self, node: Node, parts: Parts) -> None:
        if node.id not in self.handled:
            self.refer(self.path(node), node)

    def on_type_path(self, node: Node, parts: Parts) -> None:
        self.handled.add(node.children[-1].id)
        self.on_path(node, parts)

    def on_type_name(self, node: Node, parts: Parts) -> None:
        if node.id not in self.handled and (name := self.text(node)) not in ("Self", "_"):
            self.refer((name,), node)

    def _parts(self, pattern: Node, value: Expression) -> list[tuple[Node, Expression]]:
        kind, inner = pattern.type, children_of(pattern)
        if kind in _SAME_VALUE:
            return [(each, value) for each in inner]
        if kind == "slice_pattern":
            item = self.then(value, "index", CALL)
            return [(each, value if each.type == "captured_pattern" else item) for each in inner]
        if kind == "struct_pattern" and inner:
            return self._by_name(self.annotation(inner[0]), inner[1:])
        if kind == "tuple_struct_pattern" and inner:
            named = self.annotation(inner[0])
            if len(named) == 1 and (payload := _PAYLOADS.get(named[0])):
                return [(each, self.then(value, *payload)) for each in inner[1:]]
            self.refer(named, inner[0])
            value = self._matched(named, value)
        elif kind != "tuple_pattern":
            return []
        return self._by_position(pattern, value)

    def _matched(self, named: Expression, value: Expression) -> Expression:
        """A variant, by way of the value where that is known, since only it has the type arguments."""
        if len(named) < 2 or value == UNKNOWN_VALUE or not named[-1].isidentifier():
            return named
        return first_known([as_is(self.then(value, named[-1])), as_is(named)])

    def _by_position(self, pattern: Node, whole: Expression) -> list[tuple[Node, Expression]]:
        found, position = [], 0
        # `_` is no named node, so the commas are counted.
        for each in pattern.children[pattern.type == "tuple_struct_pattern" :]:
            position += each.type == ","
            if each.type == "remaining_field_pattern":
                whole = UNKNOWN_VALUE
            elif each.is_named:
                found.append((each, self.then(whole, field(position))))
        return found

    def _by_name(self, named: Expression, fields: list[Node]) -> list[tuple[Node, Expression]]:
        found = []
        for each in fields:
            if name := each.child_by_field_name("name"):
                value = (*named, field(self.text(name)))
                self.refer(value, name)
                found.append((each.child_by_field_name("pattern") or name, value))
        return found
