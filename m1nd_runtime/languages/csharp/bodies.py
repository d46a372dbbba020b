"""Local variables and uses within C#'s function bodies."""

from tree_sitter import Node

from m1nd_runtime.languages.base.chains import step, then
from m1nd_runtime.languages.base.reader import CALLS, REFERENCES, UNKNOWN_VALUE, Parts
from m1nd_runtime.languages.csharp.values import CSharpValues, item_of
from m1nd_runtime.languages.facts import (
    CLASS_OF,
    NEW,
    SUPER,
    Expression,
    spelling,
    tagged,
    without_arguments,
)
from m1nd_runtime.languages.syntax import child_of_type, children_of, enclosing

_BLOCKS = frozenset(
    "block switch_body switch_expression_arm for_statement using_statement fixed_statement catch_clause"
    " lambda_expression arrow_expression_clause constructor_declaration field_declaration"
    " property_declaration".split()
)
_QUERY = frozenset({"query_expression"})
_DESIGNATIONS = ("tuple_pattern", "parenthesized_variable_designation")


class CSharpBodies(CSharpValues):
    def on_variables(self, node: Node, parts: Parts) -> None:
        if node.id in self.handled:
            return
        declared, until = node.child_by_field_name("type"), enclosing(node, _BLOCKS).end_byte
        for each in children_of(node, "variable_declarator"):
            first, last = each.named_child(0), each.named_children[-1]
            value = self.expression(last) if last != first else UNKNOWN_VALUE
            if first is not None:
                self._declare(first, declared, value, first.start_byte, until)

    def on_foreach(self, node: Node, parts: Parts) -> None:
        target, source = node.child_by_field_name("left"), node.child_by_field_name("right")
        if target is None or source is None:
            return
        self.handled.add(target.id)
        item = item_of(self.expression(source))
        self._declare(target, node.child_by_field_name("type"), item, source.end_byte, node.end_byte)

    def on_designation(self, node: Node, parts: Parts) -> None:
        target = node.child_by_field_name("name") or child_of_type(node, *_DESIGNATIONS)
        if target is None or node.id in self.handled:
            return
        declared, parent, value = node.child_by_field_name("type"), node.parent, UNKNOWN_VALUE
        if parent is not None and parent.type == "argument":
            value = self.expected(node)
        elif parent is not None and parent.type in ("assignment_expression", "is_pattern_expression"):
            value = self.field_value(
                parent, "right" if parent.type == "assignment_expression" else "expression"
            )
        self._declare(target, declared, value, node.start_byte, enclosing(node, _BLOCKS).end_byte)

    def on_range_variable(self, node: Node, parts: Parts) -> None:
        name, listed = node.child_by_field_name("name"), children_of(node)
        if name is not None:
            source = self.expression(name.next_named_sibling) if listed[-1] != name else UNKNOWN_VALUE
            value = source if node.type == "let_clause" else item_of(source)
            until = enclosing(node, _QUERY).end_byte
            self._declare(name, node.child_by_field_name("type"), value, name.start_byte, until)

    def _declare(self, target: Node, declared: Node | None, value: Expression, start: int, end: int) -> None:
        if target.type == "identifier":
            self.add_local(self.text(target).lstrip("@"), self.typed_or_assigned(declared, value), start, end)
        elif target.type == "declaration_expression":
            self._declare(target.named_children[-1], target.child_by_field_name("type"), value, start, end)
        elif target.type in _DESIGNATIONS:
            for number, each in enumerate(children_of(target), 1):
                self._declare(each, None, then(value, f"Item{number}"), start, end)

    # Uses

    def on_invocation(self, node: Node, parts: Parts) -> None:
        function = node.child_by_field_name("function")
        if function is None:
            return
        self.handled.add(function.id)
        name = function.child_by_field_name("name") or function
        is_local = name == function and self.local(self.text(name), name)
        if not is_local and self.text(name) != "nameof":
            self.use(CALLS, self.callee(node), name.named_child(0) if name.named_child_count else name)

    def on_creation(self, node: Node, parts: Parts) -> None:
        made = self.expression(node)
        if declared := node.child_by_field_name("type"):
            self.handled.add(declared.id)
            self.use(CALLS, without_arguments(self.annotation(declared)), declared)
        else:
            named = without_arguments(made[:-1]) if made[-1] == NEW else then(made, CLASS_OF)
            self.use(CALLS, named, node.children[0])
        self._initialised(made, child_of_type(node, "initializer_expression"))

    def _initialised(self, made: Expression, initializer: Node | None) -> None:
        """In `new Door { Width = 1 }` the name is the new object's member."""
        for each in children_of(initializer, "assignment_expression"):
            left, right = each.child_by_field_name("left"), each.child_by_field_name("right")
            if left is not None and left.type == "identifier":
                member = self.values[left.id] = self._member_named(made, left)
                if right is not None and right.type == "initializer_expression":
                    self._initialised(member, right)

    def _member_named(self, owner: Expression, name: Node) -> Expression:
        self.handled.add(name.id)
        member = step(owner, self.text(name))
        self.use(REFERENCES, member, name)
        return member

    def on_with(self, node: Node, parts: Parts) -> None:
        for each in children_of(node, "with_initializer"):
            self._member_named(self.expression(node), each.named_children[0])

    def on_subpattern(self, node: Node, parts: Parts) -> None:
        name, pattern = node.named_child(0), node.parent.parent if node.parent else None
        if name is None or pattern is None or name.type != "identifier":
            return
        if pattern.child_by_field_name("type"):
            owner = self.value_object_creation_expression(pattern)
        else:
            owner = self.field_value(pattern.parent or pattern, "expression")
        self._member_named(owner, name)

    def on_chained_constructor(self, node: Node, parts: Parts) -> None:
        if keyword := next((each for each in node.children if each.type == "base"), None):
            self.use(CALLS, (SUPER,), keyword)

    def on_attribute(self, node: Node, parts: Parts) -> None:
        if (name := node.child_by_field_name("name")) is None:
            return
        self.handled.add(name.id)
        *before, last = without_arguments(self.annotation(name))
        for each in (last, tagged(f"{spelling(last)}Attribute", last[len(spelling(last)) + 1 :])):
            self.use(REFERENCES, (*before, each), name)

    def on_type_name(self, node: Node, parts: Parts) -> None:
        if outer := node.child_by_field_name("qualifier"):
            self.use(REFERENCES, without_arguments(self.expression(outer)), outer)
        if node.id not in self.handled:
            self.use(REFERENCES, without_arguments(self.annotation(node)), node)
