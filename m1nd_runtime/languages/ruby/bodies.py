"""Variables and calls within Ruby's method bodies."""

from collections.abc import Callable

from tree_sitter import Node

from m1nd_runtime.languages.base.chains import instance_of, step, then
from m1nd_runtime.languages.base.choices import NO_VALUE
from m1nd_runtime.languages.base.reader import CALLS, REFERENCES, UNKNOWN_VALUE, Parts
from m1nd_runtime.languages.base.variables import branch_end
from m1nd_runtime.languages.facts import (
    LIBRARY,
    RESULT,
    UNKNOWN,
    Binding,
    BindingForm,
    Expression,
    SymbolKind,
    enclosing_class,
    kind_of,
    parameter,
)
from m1nd_runtime.languages.ruby.values import RubyValues, setter
from m1nd_runtime.languages.syntax import child_of_type, children_of, enclosing

CLOSURES = frozenset("block do_block lambda method singleton_method class module singleton_class".split())
_BRANCHES = CLOSURES | frozenset(
    "then else do if_modifier unless_modifier while_modifier until_modifier conditional binary".split()
)
_FORKS = frozenset({"conditional"})
_MAY_BE_RESCUED = frozenset({"begin", "body_statement", "rescue_modifier"})
_BRANCHES_AND_RESCUES = _BRANCHES | _MAY_BE_RESCUED
_GROUPS = frozenset(
    "left_assignment_list destructured_left_assignment rest_assignment destructured_parameter"
    " exception_variable array_pattern find_pattern hash_pattern alternative_pattern"
    " parenthesized_pattern".split()
)
_TYPE_TESTS = frozenset({"is_a?", "kind_of?", "instance_of?"})
_YIELD_THEIR_RECEIVER = frozenset({"tap", "then", "yield_self"})
_CHANGE_SELF = frozenset({"instance_eval", "instance_exec", "class_eval", "module_eval", "class_exec"})


class RubyBodies(RubyValues):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.typed_results: set[str] = set()
        """The scopes of methods whose comment says what they return."""
        self._ends: dict[tuple[str, str], int] = {}

    def add_parameters(
        self, listed: Node | None, until: int, value_of: Callable[[int, str], Expression]
    ) -> None:
        for position, each in enumerate(children_of(listed)):
            name = each.child_by_field_name("name") or each
            is_plain = "splat" not in each.type and each.type != "block_parameter"
            value = value_of(position, self.text(name)) if is_plain else UNKNOWN_VALUE
            default = each.child_by_field_name("value")
            if value == UNKNOWN_VALUE and default is not None and self.name_of(default, "method") == "new":
                value = self.expression(default)
            self._declare(name, value, each.start_byte, until, until)

    def _declare(self, target: Node, value: Expression, start: int, until: int, sure: int) -> None:
        if target.type in ("identifier", "hash_key_symbol"):
            self.handled.add(target.id)
            self.add_local(self.text(target), self.assigned(value), start, until, sure)
        elif target.type in _GROUPS:
            for each in children_of(target):
                self._declare(
                    each, value if target.type == "exception_variable" else UNKNOWN_VALUE, start, until, sure
                )
        elif target.type == "instance_variable":
            self._assign_variable(target, lambda: value)
        elif target.type == "as_pattern" and (tested := target.child_by_field_name("value")):
            self._declare(tested, UNKNOWN_VALUE, start, until, sure)
            self._declare(target.named_children[-1], self._instance_if_constant([tested]), start, until, sure)
        elif target.type.endswith(("_parameter", "keyword_pattern")) and target.named_child_count:
            self._declare(target.named_children[-1], UNKNOWN_VALUE, start, until, sure)

    def _instance_if_constant(self, tested: list[Node]) -> Expression:
        is_one_class = len(tested) == 1 and tested[0].type in ("constant", "scope_resolution")
        # A constant in capitals holds a value, which `===` compares.
        is_one_class = is_one_class and not self.text(tested[0]).rpartition(":")[2].isupper()
        return instance_of(self.expression(tested[0])) if is_one_class else UNKNOWN_VALUE

    def on_closure(self, node: Node, parts: Parts) -> None:
        call = node.parent if node.type != "lambda" else None
        name = self.name_of(call, "method") if call else ""

        def value_of(position: int, _: str) -> Expression:
            if call is None or call.type != "call":
                return UNKNOWN_VALUE
            if name in _YIELD_THEIR_RECEIVER:
                return self.field_value(call, "receiver")
            callee = then(self.value_call(call), "initialize") if name == "new" else self.callee(call)
            return then(callee, parameter(position))

        self.add_parameters(node.child_by_field_name("parameters"), node.end_byte, value_of)
        if call is None or call.type != "call":
            return
        if name in _CHANGE_SELF and call.child_by_field_name("receiver"):
            self.add_local(
                "self", self.assigned(self.field_value(call, "receiver")), node.start_byte, node.end_byte
            )
        elif kind_of(self.scope) in (SymbolKind.CLASS, SymbolKind.MODULE) and not call.child_by_field_name(
            "receiver"
        ):
            # What a class's macros are given, as by `test` or `before_save`, runs on an instance.
            self.add_local(
                "self", Binding(BindingForm.INSTANCE, (), self.scope), node.start_byte, node.end_byte
            )

    def on_assignment(self, node: Node, parts: Parts) -> None:
        target, value = node.child_by_field_name("left"), node.child_by_field_name("right")
        if target is None or value is None:
            return
        operator = self.name_of(node, "operator")
        if target.type == "call":
            self._call_setter(target, is_read_too=bool(operator))
            if self.name_of(target, "receiver") == "self" and value.type not in self.NULLS and not operator:
                # The setter is nearly always an attribute's.
                self._assign_variable(
                    target, lambda: self.expression(value), f"@{self.name_of(target, 'method')}"
                )
        elif target.type == "identifier":
            self._assign_local(node, target, value, operator)
        elif target.type in ("instance_variable", "class_variable"):
            if value.type not in self.NULLS and operator in ("", "||="):
                self._assign_variable(target, lambda: self.expression(value))
        else:
            self._declare(target, UNKNOWN_VALUE, node.end_byte, *self._reach(node))

    def _call_setter(self, target: Node, *, is_read_too: bool) -> None:
        if not is_read_too:
            self.handled.add(target.id)
        self.use(
            CALLS, step(self.field_value(target, "receiver"), setter(self.name_of(target, "method"))), target
        )

    def _assign_local(self, node: Node, target: Node, value: Node, operator: str) -> None:
        name = self.text(target)
        self.handled.add(target.id)
        until, sure = self._reach(node)
        # Unless it is already a variable further out, a block's variable ends with the block.
        if self.local(name, target) is None:
            self.add_empty_local(name, target.start_byte, until)
            self._ends[self.scope, name] = until
        until = max(until, self._ends.get((self.scope, name), 0))
        if value.type not in self.NULLS and operator in ("", "||="):
            sure = node.end_byte if operator else sure
            self.add_deferred_local(name, lambda: self.expression(value), node.end_byte, until, sure)

    def _reach(self, node: Node) -> tuple[int, int]:
        return enclosing(node, CLOSURES).end_byte, _sure_until(node)

    def _assign_variable(self, target: Node, value: Callable[[], Expression], name: str = "") -> None:
        if holder := enclosing_class(self.scope):
            name = self.variable_name(name or self.text(target), target)
            self.defer(lambda: self._add_variable(holder, name, value()))

    def _add_variable(self, holder: str, name: str, value: Expression) -> None:
        # In `@a = @b = nil` the first gets a nil too, which says nothing of what it holds later.
        if value is not NO_VALUE:
            self.add_member(holder, name, self.assigned(value))

    def on_for(self, node: Node, parts: Parts) -> None:
        if pattern := node.child_by_field_name("pattern"):
            self.on_pattern(pattern, parts)

    def on_pattern(self, node: Node, parts: Parts) -> None:
        until = enclosing(node, CLOSURES).end_byte
        self._declare(node, UNKNOWN_VALUE, node.start_byte, until, until)

    def on_rescue(self, node: Node, parts: Parts) -> None:
        caught = self._instance_if_constant(children_of(node.child_by_field_name("exceptions")))
        for variable in node.children_by_field_name("variable"):
            self._declare(variable, caught, variable.start_byte, node.end_byte, node.end_byte)

    def on_when(self, node: Node, parts: Parts) -> None:
        subject = node.parent.child_by_field_name("value") if node.parent else None
        tested = [
            each for pattern in node.children_by_field_name("pattern") for each in pattern.named_children
        ]
        self._narrow(subject, tested, node.start_byte, node.end_byte)

    def _narrow(self, subject: Node | None, tested: list[Node], start: int, end: int) -> None:
        if subject is None or subject.type != "identifier" or not self.local(self.text(subject), subject):
            return
        if (value := self._instance_if_constant(tested)) != UNKNOWN_VALUE:
            self.add_local(self.text(subject), self.assigned(value), start, end)

    def _narrow_by_test(self, call: Node) -> None:
        subject, tested, test = call.child_by_field_name("receiver"), self.arguments(call), call
        while (outer := test.parent) is not None and self.name_of(outer, "operator") in ("&&", "and"):
            self._narrow(subject, tested, test.end_byte, outer.end_byte)
            test = outer
        if outer is None or outer.child_by_field_name("condition") != test:
            return
        body = outer.child_by_field_name("consequence") or outer.child_by_field_name("body")
        if body is not None and outer.type in ("if", "elsif", "conditional"):
            self._narrow(subject, tested, body.start_byte, body.end_byte)
        elif (
            body
            and outer.type == "unless_modifier"
            and self.text(body).startswith(("return", "next", "raise"))
        ):
            self._narrow(subject, tested, outer.end_byte, enclosing(outer, _BRANCHES).end_byte)

    def on_return(self, node: Node, parts: Parts) -> None:
        for listed in children_of(node):
            values = children_of(listed)
            self.add_results(values if len(values) == 1 else [listed])

    def add_results(self, bodies: list[Node]) -> None:
        if kind_of(self.scope) == SymbolKind.FUNCTION and self.scope not in self.typed_results:
            self.defer(lambda: self._bind_results(bodies))

    def _bind_results(self, bodies: list[Node]) -> None:
        for tail in (tail for body in bodies for tail in self.tails(body)):
            self.bind(self.scope, RESULT, self.assigned(self.expression(tail)))

    def on_yield(self, node: Node, parts: Parts) -> None:
        for position, each in enumerate(
            value for listed in children_of(node) for value in children_of(listed)
        ):
            self.bind(self.scope, parameter(position), self.assigned(self.expression(each)))

    # Uses

    def on_invocation(self, node: Node, parts: Parts) -> None:
        method = node.child_by_field_name("method")
        if method is not None:
            self.handled.add(method.id)
        name = self.text(method) if method else ""
        if node.id in self.handled or name == "class":
            return
        if name in _TYPE_TESTS:
            self._narrow_by_test(node)
        elif name == "method" and (listed := self.arguments(node)) and (named := self.symbol(listed[0])):
            holder = (
                self.field_value(node, "receiver")
                if node.child_by_field_name("receiver")
                else self.value_self(node)
            )
            self.use(REFERENCES, step(holder, named), listed[0])
        elif name == "new" and (receiver := node.child_by_field_name("receiver")):
            if receiver.type in ("constant", "scope_resolution"):
                self.handled.add(receiver.id)
            elif self.callee(node)[0] == UNKNOWN:
                self.use(CALLS, (UNKNOWN, name), method or node)
                return
        self.use(CALLS, self.callee(node), method or node)

    def on_bare_name(self, node: Node, parts: Parts) -> None:
        name = self.text(node)
        if node.id not in self.handled and not self.local(name, node):
            self.use(CALLS, self.value_self(node) if name == "new" else self.own_method(name, node), node)

    def on_constant(self, node: Node, parts: Parts) -> None:
        is_handled = node.id in self.handled
        # The whole path is one use, which reaches each constant on the way.
        if node.type == "scope_resolution":
            self.handled.update(each.id for each in children_of(node, "constant", "scope_resolution"))
        if not is_handled:
            self.use(REFERENCES, self.expression(node), node)

    def on_subscript(self, node: Node, parts: Parts) -> None:
        holder = self.field_value(node, "object")
        if holder[0] not in (UNKNOWN, LIBRARY):
            is_written = node.parent is not None and node.parent.child_by_field_name("left") == node
            is_written = is_written and node.parent is not None and node.parent.type == "assignment"
            self.use(CALLS, step(holder, setter("[]") if is_written else "[]"), node)

    def on_super(self, node: Node, parts: Parts) -> None:
        if node.id not in self.handled:
            self.use(CALLS, self.overridden(), node)

    def on_symbol_block(self, node: Node, parts: Parts) -> None:
        self.use(CALLS, (UNKNOWN, self.text(node)[1:]), node)


def _sure_until(assignment: Node) -> int:
    """The end of its branch, or the `rescue` that an exception may reach before the assignment has run."""
    outer = enclosing(assignment, _BRANCHES_AND_RESCUES)
    if outer.type == "rescue_modifier":
        return assignment.end_byte
    if outer.type in _MAY_BE_RESCUED and (rescue := child_of_type(outer, "rescue")):
        return rescue.start_byte
    return branch_end(assignment, _BRANCHES, _FORKS)
