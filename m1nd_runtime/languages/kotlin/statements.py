"""Kotlin's control flow, and the smart casts that follow from it."""

from typing import NamedTuple

from tree_sitter import Node

from m1nd_runtime.languages.base.choices import NO_VALUE
from m1nd_runtime.languages.base.reader import UNKNOWN_VALUE
from m1nd_runtime.languages.facts import RECEIVER, Binding, BindingForm, Expression, uncalled
from m1nd_runtime.languages.jvm.walker import BOOLEAN, child_of, item_of
from m1nd_runtime.languages.kotlin.expressions import KotlinExpressions
from m1nd_runtime.languages.syntax import children_of

_VARIABLES = ("variable_declaration", "multi_variable_declaration")


class Cast(NamedTuple):
    name: str
    type: Expression
    holds_if: bool
    """The outcome of the condition under which the name has that type."""


class KotlinStatements(KotlinExpressions):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self._casts: dict[int, list[Cast]] = {}
        """The keys are the ids of conditions."""

    def visit_statements(self, node: Node) -> Expression:
        return self.block(node)

    def visit_control_structure_body(self, node: Node) -> Expression:
        return self.walk(node.named_children)

    def visit_for_statement(self, node: Node) -> None:
        variables, body = child_of(node, *_VARIABLES), child_of(node, "control_structure_body")
        items = self.walk(each for each in node.named_children if each not in (variables, body))
        with self.inside(self.scope, self.expected_result):
            if variables:
                self.declare_variables(variables, item_of(items))
            self.visit(body)

    def visit_try_expression(self, node: Node) -> Expression:
        values = [(each.type, self.visit(each)) for each in children_of(node)]
        return self.choice([value for kind, value in values if kind != "finally_block"])

    def visit_catch_block(self, node: Node) -> Expression:
        with self.inside(self.scope, self.expected_result):
            self.declare_variables(node, UNKNOWN_VALUE)
            return self.visit(child_of(node, "statements"))

    def visit_jump_expression(self, node: Node) -> Expression:
        values = [self.value_for(each, self.expected_result) for each in children_of(node)]
        label = child_of(node, "label")
        if label and len(values) > 1 and self.text(label) in self.returned:
            self.returned[self.text(label)].append((values[-1], self.scope))
        return NO_VALUE

    # Conditions

    def visit_check_expression(self, node: Node) -> Expression:
        subject, test = node.children[0], child_of(node, "is", "!is")
        self.visit(subject)
        tested = self.visit(node.children[-1])
        if test and subject.type in ("simple_identifier", "this_expression"):
            self._casts[node.id] = [Cast(self.text(subject), tested, test.type == "is")]
        return BOOLEAN

    def visit_conjunction_expression(self, node: Node) -> Expression:
        left, right = node.children[0], node.children[-1]
        goes_on_if = node.type == "conjunction_expression"
        self.visit(left)
        self._branch(right, self._casts_if(left, goes_on_if))
        self._casts[node.id] = self._casts_if(left, goes_on_if) + self._casts_if(right, goes_on_if)
        return BOOLEAN

    visit_disjunction_expression = visit_conjunction_expression

    def visit_if_expression(self, node: Node) -> Expression:
        values: list[Expression] = []
        at: Node | None = node
        # A long run of `else if` is followed without recursion.
        while at is not None:
            condition, then, otherwise = map(
                at.child_by_field_name, ("condition", "consequence", "alternative")
            )
            self.visit(condition)
            values.append(self._branch(then, self._casts_if(condition, True)))
            at = otherwise.children[0] if otherwise and otherwise.child_count == 1 else None
            if at is None or at.type != "if_expression":
                at = None
                values.append(self._branch(otherwise, self._casts_if(condition, False)))
            if otherwise is None and len(values) == 2 and _leaves(then):
                self._narrow(self._casts_if(condition, False))
        return self.choice(values)

    def visit_when_expression(self, node: Node) -> Expression:
        with self.inside(self.scope, self.expected_result):
            name = self._subject(child_of(node, "when_subject"))
            values = [self._entry(each, name) for each in node.named_children if each.type != "when_subject"]
        return self.choice(values)

    def _subject(self, node: Node | None) -> str | None:
        """The name that a `when` tests."""
        if node is None or not (parts := children_of(node)):
            return None
        value, variable = self.visit(parts[-1]), child_of(node, "variable_declaration")
        if variable:
            self.declare_variables(variable, value)
            return self.text(variable.children[0])
        return self.text(parts[-1]) if parts[-1].type in ("simple_identifier", "this_expression") else None

    def _entry(self, node: Node, subject: str | None) -> Expression:
        body = child_of(node, "control_structure_body")
        tests = [test for each in children_of(node) if each != body for test in children_of(each)]
        casts: list[Cast] = []
        for test in tests:
            if test.type != "type_test":
                self.visit(test)
                casts = self._casts_if(test, True)
            elif (tested := self.declared_type(test)) and subject and child_of(test, "is"):
                casts = [Cast(subject, tested, True)]
        return self._branch(body, casts if len(tests) == 1 else [])

    def _casts_if(self, condition: Node | None, outcome: bool) -> list[Cast]:
        casts = self._casts.get(condition.id, ()) if condition else ()
        return [each for each in casts if each.holds_if == outcome]

    def _branch(self, body: Node | None, casts: list[Cast]) -> Expression:
        if not casts:
            return self.visit(body)
        scope = self.scope
        if own := next((each for each in casts if each.name == "this"), None):
            scope = self.unnamed_scope()
            self.bind(scope, RECEIVER, Binding(BindingForm.DECLARED, own.type, self.scope))
        with self.inside(scope, self.expected_result):
            self._narrow(casts)
            value = self.visit(body)
        return self.from_inner_scope(value, scope)

    def _narrow(self, casts: list[Cast]) -> None:
        for name, narrower, _ in casts:
            own = self.locals.get(name)
            read = self.narrowed.get(own) if own else (uncalled(name),)
            self.typed_local(name, narrower)
            if own:
                self.before_cast[self.locals[name]] = self.before_cast.get(own, own)
            if read:
                self.narrowed[self.locals[name]] = read


def _leaves(body: Node | None) -> bool:
    while body is not None and body.type in ("control_structure_body", "statements"):
        body = next(reversed(children_of(body)), None)
    return body is not None and body.type == "jump_expression"
