"""Kotlin's names, calls, lambdas and operators."""

from typing import ClassVar

from tree_sitter import Node

from m1nd_runtime.languages.base.choices import NO_VALUE, one_of
from m1nd_runtime.languages.base.reader import REFERENCES, UNKNOWN_VALUE
from m1nd_runtime.languages.facts import (
    ANY_COUNT,
    CALL,
    LIBRARY,
    NEW,
    RECEIVER,
    RESULT,
    SUPER,
    Binding,
    BindingForm,
    Expression,
    called,
    generic,
    parameter,
    uncalled,
)
from m1nd_runtime.languages.jvm.walker import LAST, Argument, child_of, library_type
from m1nd_runtime.languages.kotlin.types import TYPES, KotlinTypes
from m1nd_runtime.languages.syntax import children_of

LABEL = "@"
"""Among the locals, this begins the name of a `this@label`."""

_NUMBERS = ("integer", "hex", "bin", "real", "long", "unsigned")
_OPERATORS = {"+": "plus", "-": "minus", "*": "times", "/": "div", "%": "rem"}
_NEVER_RETURN = frozenset({"error", "TODO", "fail", "exitProcess"})
_WITHOUT_IT = frozenset(
    "apply run with lazy runCatching synchronized withLock buildString buildList buildSet buildMap sequence "
    "getOrPut ifEmpty require check launch async runBlocking withContext coroutineScope".split()
)
"""These functions' lambdas take nothing, so `it` in them is that of a lambda further out."""


class KotlinExpressions(KotlinTypes):
    LAMBDAS = frozenset({"lambda_literal", "anonymous_function", "callable_reference"})
    LITERAL_TYPES: ClassVar = {
        **{f"{kind}_literal": "Number" for kind in _NUMBERS},
        "character_literal": "Char",
        "boolean_literal": "Boolean",
        "string_literal": "String",
    }
    SKIPPED = frozenset("line_comment multiline_comment string_content label".split())

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.narrowed: dict[str, Expression] = {}
        """The property that a local stands for while a test has narrowed its type."""
        self.before_cast: dict[str, str] = {}
        """Each local that a smart cast has made, with the variable as it was declared."""
        self._expired_casts: set[str] = set()
        self.callable_locals: set[str] = set()
        self.returned: dict[str, list[tuple[Expression, str]]] = {}
        """Each open lambda's label has the values that `return@label` gives, each with its scope."""
        self._labels: dict[int, str] = {}

    def function_body(self, node: Node | None) -> Expression:
        """The value of a body that is an expression."""
        if node is None or not child_of(node, "="):
            self.walk(node.named_children if node else ())
            return UNKNOWN_VALUE
        return self.value_for(next(iter(children_of(node)), None), self.expected_result)

    def declare_variables(self, node: Node, value: Expression) -> None:
        """Declare one variable, or several that destructure a value."""
        if node.type == "multi_variable_declaration":
            whole = self.shortened(value, 1)
            for number, each in enumerate(children_of(node), 1):
                self.declare_variables(each, (*whole, called(f"component{number}", 0), CALL))
        elif name := child_of(node, "simple_identifier"):
            self.typed_local(self.name_of(name), self.declared_type(node), value)

    # Names and members

    def visit_simple_identifier(self, node: Node) -> Expression:
        name = self.name_of(node)
        if own := self.locals.get(name):
            if own in self.narrowed:
                self.record_use(REFERENCES, self.narrowed[own], node)
            return (self.before_cast[own] if own in self._expired_casts else own,)
        if name == "this":
            return (RECEIVER,)
        self.record_use(REFERENCES, found := (uncalled(name),), node)
        return found

    visit_interpolated_identifier = visit_simple_identifier

    def visit_this_expression(self, node: Node) -> Expression:
        if not node.named_child_count:
            return (RECEIVER,)
        own = self.locals.get(LABEL + self.text(node.named_children[-1]))
        return (own,) if own else UNKNOWN_VALUE

    def visit_super_expression(self, node: Node) -> Expression:
        if chosen := self.declared_type(node):
            return self.instance(chosen)
        return (self.locals["super"],) if "super" in self.locals else (SUPER,)

    def visit_navigation_expression(self, node: Node) -> Expression:
        return self.member(self.visit(node.named_child(0)), node.children[-1])

    def member(self, holder: Expression, suffix: Node) -> Expression:
        name = child_of(suffix, "simple_identifier")
        if name is None:
            return UNKNOWN_VALUE
        spelled = self.name_of(name)
        is_reference = suffix.children[0].type == "::"
        self.record_use(
            REFERENCES,
            found := (*holder, called(spelled, ANY_COUNT) if is_reference else uncalled(spelled)),
            name,
        )
        return UNKNOWN_VALUE if is_reference else self.link(found)

    def visit_callable_reference(self, node: Node) -> Expression:
        if node.children[-1].type != "class":
            self.read_lambda(node, UNKNOWN_VALUE)
            return UNKNOWN_VALUE
        return (*library_type("KClass", self._holder_of(node)), NEW)

    # Calls

    def visit_call_expression(self, node: Node) -> Expression:
        callee, suffix = node.children[0], node.children[-1]
        arguments = self.arguments_of(suffix)
        if callee.type == "call_expression" and len(arguments) == 1 and arguments[0].position == LAST:
            # The grammar sometimes sets a trailing lambda apart from the parentheses before it.
            callee, suffix = callee.children[0], callee.children[-1]
            arguments = self.arguments_of(suffix) + arguments
        name = callee if callee.type == "simple_identifier" else None
        holder: Expression = ()
        if callee.type == "navigation_expression":
            holder, name = (
                self.visit(callee.named_child(0)),
                child_of(callee.children[-1], "simple_identifier"),
            )
        if name is None:
            return self.call(holder or self.shortened(self.visit(callee), 1), arguments, None)
        spelled = self.name_of(name)
        for each in arguments:
            self._labels[each.node.id] = spelled
        if not holder and self.locals.get(spelled) in self.callable_locals:
            return self.call((self.locals[spelled],), arguments, name)
        found = (*holder, called(spelled, len(arguments)))
        if types := child_of(suffix, "type_arguments"):
            found = generic(found, [self.type_of(each) for each in children_of(types)])
        result = self.call(found, arguments, name)
        return NO_VALUE if not holder and spelled in _NEVER_RETURN else result

    def arguments_of(self, suffix: Node) -> list[Argument]:
        found: list[Argument] = []
        for part in suffix.named_children:
            if part.type == "value_arguments":
                for each in children_of(part):
                    if values := children_of(each):
                        found.append(Argument(None if child_of(each, "=") else len(found), values[-1]))
            elif part.type == "annotated_lambda":
                found.append(Argument(LAST, part.children[-1]))
                if label := child_of(part, "label"):
                    self._labels[-part.children[-1].id] = self.text(label).strip("@")
        return found

    def is_lambda(self, node: Node) -> bool:
        return node.type in self.LAMBDAS and node.children[-1].type != "class"

    def lambda_shape(self, node: Node) -> str:
        listed = child_of(node, "lambda_parameters")
        return called(RESULT, len(children_of(listed))) if listed else RESULT

    def read_lambda(self, node: Node, expected: Expression) -> Expression:
        if node.type == "callable_reference":
            return self._reference(node)
        label = self._labels.pop(-node.id, None) or self._labels.pop(node.id, "")
        scope = self.unnamed_scope()
        self.bind(scope, RECEIVER, Binding(BindingForm.ALIAS, (*expected, RECEIVER), self.scope))
        outer, self.returned = self.returned, {**self.returned, label: []}
        with self.inside(scope):
            self.local(LABEL + label, BindingForm.ALIAS, (RECEIVER,))
            listed = child_of(node, "lambda_parameters")
            if node.type == "anonymous_function":
                self.parameters(child_of(node, "function_value_parameters"))
            elif listed is None and label not in _WITHOUT_IT:
                self.typed_local("it", None, (*expected, parameter(0)))
            for position, each in enumerate(children_of(listed) if listed else ()):
                self.declare_variables(each, (*expected, parameter(position)))
            result = self.visit(child_of(node, "statements", "function_body"))
        results, self.returned = [*self.returned[label], (result, scope)], outer
        return one_of([self.from_inner_scope(*each) for each in results])

    def _reference(self, node: Node) -> Expression:
        name = node.children[-1]
        holder = self._holder_of(node)
        if name.type == "class":
            return UNKNOWN_VALUE
        if holder and not self.locals.get(self.text(node.children[0])):
            holder = self.instance(holder) if self.text(node.children[0])[:1].isupper() else holder
        self.record_use(REFERENCES, found := (*holder, called(self.name_of(name), ANY_COUNT)), name)
        return (*found, CALL)

    def _holder_of(self, reference: Node) -> Expression:
        """What stands before `::`, which the grammar takes for a type whatever it is."""
        first = reference.children[0]
        return self.visit_simple_identifier(first) if first.is_named else ()

    # Operators

    def visit_infix_expression(self, node: Node) -> Expression:
        if len(parts := children_of(node)) != 3:
            return self.walk(parts)
        callee = (*self.visit(parts[0]), called(self.name_of(parts[1]), 1))
        return self.call(callee, [Argument(0, parts[2])], parts[1])

    def visit_additive_expression(self, node: Node) -> Expression:
        # A sum of hundreds of strings is common, so the left side is followed without recursion.
        sums = [node]
        while sums[-1].children[0].type == node.type:
            sums.append(sums[-1].children[0])
        value = self.visit(sums[-1].children[0])
        for each in reversed(sums):
            operator, right = child_of(each, *_OPERATORS), each.children[-1]
            if operator is None or value[0] == LIBRARY or right.type == "integer_literal":
                self.visit(right)
            else:
                value = self.call(
                    (*value, called(_OPERATORS[operator.type], 1)), [Argument(0, right)], operator
                )
        return value

    visit_multiplicative_expression = visit_additive_expression

    def visit_indexing_expression(self, node: Node) -> Expression:
        return self._indexed(self.visit(node.children[0]), node.children[-1], "get")

    def visit_directly_assignable_expression(self, node: Node) -> Expression:
        parts = children_of(node)
        value = self.visit(parts[0]) if parts else UNKNOWN_VALUE
        for part in parts[1:]:
            if part.type == "navigation_suffix":
                value = self.member(value, part)
            elif part.type == "indexing_suffix":
                value = self._indexed(value, part, "set" if part == parts[-1] else "get")
            else:
                self.walk(each.node for each in self.arguments_of(part))
                value = UNKNOWN_VALUE
        return value

    def visit_assignment(self, node: Node) -> None:
        target, value = self.visit(node.children[0]), node.children[-1]
        if self.is_lambda(value):
            self.nested(self.read_lambda, value, self.shortened(target, 0))
        else:
            self.visit(value)
        if len(target) == 1 and target[0] in self.before_cast:
            self._expired_casts.add(target[0])

    def _indexed(self, holder: Expression, suffix: Node, method: str) -> Expression:
        arguments = [Argument(*each) for each in enumerate(children_of(suffix))]
        count = len(arguments) + (method == "set")
        return self.call((*holder, called(method, count)), arguments, suffix, count)

    def visit_elvis_expression(self, node: Node) -> Expression:
        return self.choice(
            [self.visit(each) for each in node.children if each.type != "?:" and not each.is_extra]
        )

    def visit_as_expression(self, node: Node) -> Expression:
        self.visit(node.children[0])
        return (
            self.instance(self.type_of(node.children[-1]))
            if node.children[-1].type in TYPES
            else UNKNOWN_VALUE
        )

    def visit_parenthesized_expression(self, node: Node) -> Expression:
        return self.walk(node.named_children)

    visit_postfix_expression = visit_prefix_expression = visit_parenthesized_expression
    visit_function_body = function_body
