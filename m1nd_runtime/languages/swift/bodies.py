"""Local variables, patterns and uses within Swift's function bodies."""

from tree_sitter import Node

from m1nd_runtime.languages.base.chains import instance_of, step, then
from m1nd_runtime.languages.base.reader import CALLS, REFERENCES, UNKNOWN_VALUE, Parts
from m1nd_runtime.languages.facts import (
    SUPER,
    UNKNOWN,
    Expression,
    parameter,
    spelling,
    tagged,
    without_arguments,
)
from m1nd_runtime.languages.swift.types import TYPES
from m1nd_runtime.languages.swift.values import AS_VALUE, SwiftValues, operand
from m1nd_runtime.languages.syntax import child_of_type, children_of, enclosing

BLOCKS = frozenset({"statements"})
_DECLARES_ITS_NAMES = TYPES | frozenset(
    "navigation_suffix value_argument_label parameter lambda_parameter function_declaration identifier"
    " protocol_function_declaration tuple_type_item enum_entry enum_type_parameters call_suffix pattern"
    " constructor_suffix attribute computed_setter willset_clause didset_clause macro_invocation"
    " availability_condition".split()
)
_TAKES_A_FUNCTION = frozenset(
    "map flatMap compactMap filter forEach sink reduce action perform use by where using completion"
    " completionHandler handler execute receiveValue".split()
)
_KEYWORDS = frozenset({"defer", "type", "repeat", "#expect", "#require"})


class SwiftBodies(SwiftValues):
    # Patterns

    def bind_pattern(
        self, tokens: list[Node], value: Expression, reach: tuple[int, int], *, binds: bool
    ) -> None:
        """The grammar gives a pattern's parts as a flat list. Without `binds`, a name is compared."""
        kinds = [each.type for each in tokens]
        binds = binds or "value_binding_pattern" in kinds
        declared = next(
            (each for each in tokens if each.type in TYPES or each.type == "type_annotation"), None
        )
        if "." in kinds[:-1]:
            name = tokens[kinds.index(".") + 1]
            self.handled.add(name.id)
            value = step(self.annotation(declared) if declared else value, self.text(name))
            self.use(REFERENCES, value, name)
        elif declared is not None:
            value = instance_of(self.annotation(declared))
        inner = [each for each in tokens if each.type == "pattern"]
        for position, each in enumerate(inner):
            member = parameter(position) if "." in kinds else str(position)
            is_part = "." in kinds or len(inner) > 1
            self.bind_pattern(each.children, then(value, member) if is_part else value, reach, binds=binds)
        for name in (
            each for each in tokens if each.type == "simple_identifier" and each.id not in self.handled
        ):
            self.handled.add(name.id)
            if binds and not inner:
                self.add_local(self.text(name), self.assigned(value), *reach)
            elif not inner and not self.local(self.text(name), name):
                self.use(REFERENCES, (self.text(name),), name)

    def on_conditions(self, node: Node, parts: Parts) -> None:
        body_end = next((each.end_byte for each in node.children if each.type == "}"), node.end_byte)
        until = enclosing(node, BLOCKS).end_byte if node.type == "guard_statement" else body_end
        clause: list[Node] = []
        depth = 0
        for each in node.children[1:]:
            depth += (each.type == "(") - (each.type == ")")
            if depth or each.type not in (",", "{", "else"):
                clause.append(each)
                continue
            if clause and clause[0].type in ("case", "value_binding_pattern"):
                self._bind_condition(clause, until)
            if each.type != ",":
                return
            clause = []

    def _bind_condition(self, clause: list[Node], until: int) -> None:
        kinds = [each.type for each in clause]
        # `if let door` unwraps the name that is already there.
        if "=" in kinds[:-1]:
            at = kinds.index("=")
            self.bind_pattern(
                clause[:at], self.expression(clause[at + 1]), (clause[-1].end_byte, until), binds=False
            )

    def on_for(self, node: Node, parts: Parts) -> None:
        pattern, source = node.child_by_field_name("item"), node.child_by_field_name("collection")
        if pattern is not None and source is not None:
            tokens = [*pattern.children, *children_of(node, "type_annotation")]
            item, reach = then(self.expression(source), "first"), (source.end_byte, node.end_byte)
            self.bind_pattern(tokens, item, reach, binds=not any(each.type == "case" for each in tokens))

    def on_switch_entry(self, node: Node, parts: Parts) -> None:
        subject = self.field_value(node.parent or node, "expr")
        for listed in children_of(node, "switch_pattern"):
            for pattern in listed.named_children:
                self.bind_pattern(pattern.children, subject, (pattern.end_byte, node.end_byte), binds=False)

    def on_catch(self, node: Node, parts: Parts) -> None:
        if pattern := node.child_by_field_name("error"):
            self.bind_pattern(pattern.children, UNKNOWN_VALUE, (pattern.end_byte, node.end_byte), binds=False)
        else:
            self.add_local("error", self.assigned(UNKNOWN_VALUE), node.start_byte, node.end_byte)

    def on_setter(self, node: Node, parts: Parts) -> None:
        given = child_of_type(node, "simple_identifier")
        name = self.text(given) if given else "oldValue" if node.type == "didset_clause" else "newValue"
        self.add_local(name, self.of_type(self.results.get(self.scope, UNKNOWN_VALUE)), *node.byte_range)

    # Uses

    def on_invocation(self, node: Node, parts: Parts) -> None:
        target = operand(node.named_child(0))
        if target is None:
            return
        (callee, function), name = self.callee(node), self.last_name(target)
        if spelling(function[-1]) == "subscript":
            self.use(CALLS, function, node)
            return
        self.handled.update(each.id for each in (target, name) if each)
        if name == target and (self.text(target) in _KEYWORDS or self.local(self.text(target), target)):
            return
        if callee == function:
            listed = self.arguments(node)
            if name and listed and listed[0][1].child_by_field_name("reference_specifier"):
                self.use(REFERENCES, self.named(target, tagged(self.text(name), AS_VALUE)), name)
            elif name:
                self.use(CALLS, self.with_call_arguments(node, callee), name)
        elif callee in (("self",), (SUPER,)):
            self.use(CALLS, function, name or target)
        else:
            self.use(CALLS, without_arguments(callee), name or target)
            # It may lie in an extension, even of a library's type.
            if function[0] != UNKNOWN:
                self.use(REFERENCES, self.with_call_arguments(node, function), name or target)

    on_creation = on_invocation

    def on_navigation(self, node: Node, parts: Parts) -> None:
        if node.id not in self.handled and (name := self.last_name(node)) and self.text(name) != "self":
            self.handled.add(name.id)
            self._read(node, name, node.parent)

    on_implicit_member = on_navigation

    def on_identifier(self, node: Node, parts: Parts) -> None:
        if node.id in self.handled or self.local(self.text(node), node):
            return
        if (parent := node.parent) is not None and parent.type not in _DECLARES_ITS_NAMES:
            self._read(node, node, parent)

    def _read(self, node: Node, name: Node, parent: Node | None) -> None:
        value = self.expression(node)
        if parent is not None and value[-1][:1].islower() and self._takes_a_function(parent):
            value = (*value[:-1], tagged(value[-1], AS_VALUE))
        self.use(REFERENCES, value, name)

    def _takes_a_function(self, argument: Node) -> bool:
        if argument.type != "value_argument":
            return argument.type == "selector_expression"
        if label := self.name_of(argument):
            return label in _TAKES_A_FUNCTION
        target = operand(enclosing(argument, frozenset({"call_expression"})).named_child(0))
        name = self.last_name(target) if target else None
        return name is not None and self.text(name) in _TAKES_A_FUNCTION

    def on_type_name(self, node: Node, parts: Parts) -> None:
        if node.id not in self.handled and (named := without_arguments(self.annotation(node))) != ("Self",):
            self.use(REFERENCES, named, node.named_child(0) or node)
            if len(children_of(node, "type_identifier")) > 1:
                self.use(REFERENCES, named[:1], node.named_children[0])
