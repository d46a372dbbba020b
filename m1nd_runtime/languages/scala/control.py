"""Scala's control flow, all of which has a value."""

from tree_sitter import Node

from m1nd_runtime.languages.base.choices import NO_VALUE
from m1nd_runtime.languages.base.reader import UNKNOWN_VALUE
from m1nd_runtime.languages.facts import CALL, RESULT, Expression, called, parameter, passing
from m1nd_runtime.languages.jvm.walker import child_of
from m1nd_runtime.languages.scala.expressions import CASES, ScalaExpressions
from m1nd_runtime.languages.syntax import children_of


class ScalaControl(ScalaExpressions):
    def visit_match_expression(self, node: Node) -> Expression:
        subject, body = self.visit(node.child_by_field_name("value")), node.child_by_field_name("body")
        return self.cases(body, subject) if body else UNKNOWN_VALUE

    def visit_if_expression(self, node: Node) -> Expression:
        values = [self.visit(each) for each in children_of(node)]
        return self.choice(values[1:])

    def visit_try_expression(self, node: Node) -> Expression:
        values = [(each.type, self.visit(each)) for each in children_of(node)]
        return self.choice([value for kind, value in values if kind != "finally_clause"])

    def visit_catch_clause(self, node: Node) -> Expression:
        if cases := child_of(node, *CASES):
            return self.cases(cases, UNKNOWN_VALUE)
        with self.inside(self.scope):
            self.match(pattern := node.child_by_field_name("pattern"), UNKNOWN_VALUE)
            return self.walk(each for each in node.named_children if each != pattern)

    def visit_throw_expression(self, node: Node) -> Expression:
        self.walk(node.named_children)
        return NO_VALUE

    visit_return_expression = visit_throw_expression

    def visit_for_expression(self, node: Node) -> Expression:
        listed, mappers = child_of(node, "enumerators"), list[Expression]()
        with self.inside(self.scope):
            for step in children_of(listed) if listed else ():
                parts = children_of(step)
                if len(parts) < 2:
                    self.walk(parts)
                    continue
                value = self.visit(parts[1])
                if child_of(step, "<-"):
                    mappers.append(mapper := (*self.shortened(value, 1), called("map", 1)))
                    value = (*mapper, parameter(0), parameter(0))
                self.match(parts[0], value)
                self.walk(parts[2:])
            item = self.shortened(self.walk(each for each in node.named_children if each != listed), 1)
        return (
            self.link((*passing(mappers[0], 1, [(parameter(0), RESULT, *item)]), CALL))
            if mappers
            else UNKNOWN_VALUE
        )
