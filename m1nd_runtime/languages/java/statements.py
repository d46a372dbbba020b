"""Java's statements, and the variables that they declare."""

from tree_sitter import Node

from m1nd_runtime.languages.base.reader import REFERENCES
from m1nd_runtime.languages.facts import Expression, either, uncalled
from m1nd_runtime.languages.java.expressions import JavaExpressions
from m1nd_runtime.languages.jvm.walker import Walker, child_of, item_of
from m1nd_runtime.languages.syntax import children_of


class JavaStatements(JavaExpressions):
    visit_block = visit_for_statement = visit_catch_clause = visit_switch_rule = Walker.block
    visit_try_with_resources_statement = Walker.block

    def visit_local_variable_declaration(self, node: Node) -> None:
        self.visit(child_of(node, "modifiers"))
        shared = self.declared_type(node.child_by_field_name("type"))
        for declarator in node.children_by_field_name("declarator"):
            self._variable(declarator, shared and self.array_of(shared, declarator))

    def visit_resource(self, node: Node) -> None:
        if written := node.child_by_field_name("type"):
            self._variable(node, self.declared_type(written))
        else:
            self.walk(node.named_children)

    def visit_enhanced_for_statement(self, node: Node) -> None:
        items, name = self.visit(node.child_by_field_name("value")), node.child_by_field_name("name")
        with self.inside(self.scope, self.expected_result):
            declared = self.declared_type(node.child_by_field_name("type"), node)
            self.typed_local(self.text(name) if name else "", declared, item_of(items))
            self.visit(node.child_by_field_name("body"))

    def visit_catch_formal_parameter(self, node: Node) -> None:
        listed, name = child_of(node, "catch_type"), node.child_by_field_name("name")
        if listed and name and (types := [self.type_of(each) for each in children_of(listed)]):
            self.typed_local(self.text(name), types[0] if len(types) == 1 else either(types))

    def visit_return_statement(self, node: Node) -> None:
        self.returned += [self.value_for(each, self.expected_result) for each in children_of(node)]

    def visit_labeled_statement(self, node: Node) -> None:
        self.walk(node.named_children[1:])

    # Patterns. Their variables stay in sight to the end of the block, as after `if (!(x instanceof Y y))`.

    def visit_instanceof_expression(self, node: Node) -> None:
        self.visit(node.child_by_field_name("left"))
        self.visit(node.child_by_field_name("pattern"))
        declared = self.type_of(node.child_by_field_name("right"))
        if name := node.child_by_field_name("name"):
            self.typed_local(self.text(name), declared)

    def visit_type_pattern(self, node: Node) -> None:
        if len(parts := children_of(node)) > 1:
            self.typed_local(self.text(parts[-1]), self.declared_type(parts[-2]))

    visit_record_pattern_component = visit_type_pattern

    def visit_switch_expression(self, node: Node) -> None:
        subject, body = self.visit(node.child_by_field_name("condition")), node.child_by_field_name("body")
        if body is None:
            return
        for case in body.named_children:
            for label in (each for each in case.named_children if each.type == "switch_label"):
                for name in (each for each in label.named_children if each.type == "identifier"):
                    # An enum's constant is named here without its enum.
                    self.record_use(REFERENCES, (*subject, uncalled(self.text(name))), name)
        self.block(body)

    def _variable(self, declarator: Node, declared: Expression | None) -> None:
        value = self.value_for(declarator.child_by_field_name("value"), declared)
        if name := declarator.child_by_field_name("name"):
            self.typed_local(self.text(name), declared, value)
