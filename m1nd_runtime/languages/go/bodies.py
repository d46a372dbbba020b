"""The locals and the uses in Go's function bodies."""

from tree_sitter import Node

from m1nd_runtime.languages.base.lexical import instance_of, last_child, stub_type
from m1nd_runtime.languages.base.reader import CALLS, REFERENCES, UNKNOWN_VALUE, Parts
from m1nd_runtime.languages.facts import LITERAL, BindingForm, Expression
from m1nd_runtime.languages.go.expressions import FIRST, ITEM, GoExpressions
from m1nd_runtime.languages.syntax import children_of

_NAMED = frozenset({"identifier", "selector_expression"})
_COLLECTIONS = frozenset({"slice_type", "array_type", "implicit_length_array_type", "map_type"})


class GoBodies(GoExpressions):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.qualified: dict[str, dict[str, None]] = {}
        """For each name before a dot that is no local, and so may be a package, the names after it."""
        self._literals: dict[int, tuple[Expression, Node | None]] = {}
        """For the braces of a composite literal, its value and, where that is spelled out, its type."""

    def declare_parameters(self, function: Node) -> None:
        body = function.child_by_field_name("body")
        for field in ("receiver", "parameters", "result") if body else ():
            listed = function.child_by_field_name(field)
            for each in children_of(listed) if listed and listed.type == "parameter_list" else ():
                declared = self.annotation(each.child_by_field_name("type"))
                if each.type == "variadic_parameter_declaration":
                    declared = stub_type("_slice", declared)
                for name in each.children_by_field_name("name"):
                    self.declare_local(name, BindingForm.DECLARED, declared, body.start_byte if body else 0)

    def on_closure(self, node: Node, parts: Parts) -> None:
        self.declare_parameters(node)

    def on_assignment(self, node: Node, parts: Parts) -> None:
        names, right = self._declared_names(node), node.child_by_field_name("right")
        values = children_of(right) if right and right.type == "expression_list" else [right] if right else []
        for position, name in enumerate(names):
            self._declare(name, self.nth_value(values, position, len(names)), node.end_byte)

    def on_range(self, node: Node, parts: Parts) -> None:
        if names := self._declared_names(node):
            whole = self.expression(node.child_by_field_name("right"))
            for name, step in zip(names, (FIRST, ITEM), strict=False):
                self._declare(name, self.then(whole, step), node.end_byte)

    def on_type_switch(self, node: Node, parts: Parts) -> None:
        subject = node.child_by_field_name("value")
        for name in children_of(node.child_by_field_name("alias")) if subject else ():
            whole = self.deferred_value(subject or node)
            for case in node.named_children:
                if case.type in ("type_case", "default_case"):
                    types = [each for each in case.children_by_field_name("type") if each.is_named]
                    is_narrowed = len(types) == 1 and self.text(types[0]) != "nil"
                    value = instance_of(self.annotation(types[0])) if is_narrowed else whole
                    self.declare_local(name, BindingForm.ALIAS, value, case.start_byte, case.end_byte)

    def on_call(self, node: Node, parts: Parts) -> None:
        function = self.callee(node.child_by_field_name("function") or node.children[0])[0]
        if function.type in _NAMED:
            self.handled.add(function.id)
            self.use(CALLS, self.expression(function), function)

    def on_conversion(self, node: Node, parts: Parts) -> None:
        named = node.child_by_field_name("type")
        if named and named.type == "generic_type" and (callee := named.child_by_field_name("type")):
            first, *rest = self.annotation(callee)
            self.handled.add(callee.id)
            # `table[i](x)` looks the same, and there the index is no type.
            meant = self.resolve_local(first, node.start_byte)
            self.use(CALLS if meant == first else REFERENCES, (meant, *rest), callee)

    def on_selector(self, node: Node, parts: Parts) -> None:
        operand = node.child_by_field_name("operand") or node
        value = self.expression(node)
        if node.id not in self.handled:
            self.refer(value, node)
        self.handled.add(operand.id)
        if len(value) == 2 and value[0].isidentifier():
            self.qualified.setdefault(value[0], {})[value[1]] = None

    def on_qualified(self, node: Node, parts: Parts) -> None:
        named = self.annotation(node)
        self.handled.add((node.child_by_field_name("name") or node).id)
        self.qualified.setdefault(named[0], {})[named[-1]] = None
        if node.id not in self.handled:
            self.refer((self.resolve_local(named[0], node.start_byte), *named[1:]), node)

    def on_composite(self, node: Node, parts: Parts) -> None:
        if body := node.child_by_field_name("body"):
            self._literals[body.id] = (self.expression(node), node.child_by_field_name("type"))

    def on_elements(self, node: Node, parts: Parts) -> None:
        whole, spelled = self._literals.pop(node.id, (UNKNOWN_VALUE, None))
        is_collection = spelled is not None and spelled.type in _COLLECTIONS
        inner = spelled and (spelled.child_by_field_name("element") or spelled.child_by_field_name("value"))
        for element in node.named_children:
            if element.type == "keyed_element":
                key = element.children[0].child(0)
                if key and key.type == "identifier" and not is_collection:
                    self.handled.add(key.id)
                    self.refer(self.then(whole, self.text(key)), key)
                element = last_child(element) or element
            if element.child_count and (value := element.child(0)) and value.type == "literal_value":
                self._literals[value.id] = (self.then(whole, ITEM), inner)

    def _declared_names(self, node: Node) -> list[Node]:
        is_declaration = any(each.type == ":=" for each in node.children)
        return children_of(node.child_by_field_name("left")) if is_declaration else []

    def _declare(self, name: Node, value: Expression, start: int) -> None:
        is_blank = self.text(name) == "_"
        self.declare_local(name, BindingForm.ASSIGNED, (LITERAL,) if is_blank else value, start)
