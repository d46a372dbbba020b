"""Scala's methods, values and extensions."""

from typing import NamedTuple

from tree_sitter import Node

from m1nd_runtime.languages.base.reader import UNKNOWN_VALUE
from m1nd_runtime.languages.facts import (
    HERE,
    RECEIVED,
    RESULT,
    Binding,
    BindingForm,
    Expression,
    SymbolKind,
    kind_of,
)
from m1nd_runtime.languages.jvm.declarations import fit_of
from m1nd_runtime.languages.jvm.walker import child_of
from m1nd_runtime.languages.scala.control import ScalaControl
from m1nd_runtime.languages.scala.expressions import THIS
from m1nd_runtime.languages.syntax import children_of

_MEMBER_LISTS = ("template_body", "with_template_body", "enum_body", "compilation_unit")


class Extension(NamedTuple):
    """An `extension` or an implicit class, whose methods are offered in the scope around it."""

    body: str
    offered_in: str
    type_parameters: Node | None
    receiver: Node


class ScalaMembers(ScalaControl):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.extension: Extension | None = None

    def add_member(self, holder: str, name: str, binding: Binding) -> None:
        super().add_member(holder, name, binding)
        if name.startswith("<"):
            # The resolver looks for such names without the dot, taking them for its own.
            self.bind(holder, name, binding)

    def declare(self, name: str, binding: Binding) -> None:
        """What the file itself defines comes before any import."""
        super().declare(name, binding)
        if self.scope in self.namespaces:
            self.bind(self.scope, name, binding)

    def annotations(self, node: Node) -> None:
        self.walk(each for each in node.named_children if each.type == "annotation")

    # Methods

    def visit_function_definition(self, node: Node) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name is None:
            return
        spelled, holder = self.name_of(name), self.scope
        extension = self.extension if self.extension and self.extension.body == holder else None
        self.locals.pop(spelled if spelled != THIS else "", None)
        scope = (
            self.unnamed_scope()
            if spelled == THIS
            else self.definition(SymbolKind.FUNCTION, name, node, body)
        )
        with self.inside(scope):
            self.annotations(node)
            self.type_parameters(child_of(node, "type_parameters"), extension and extension.type_parameters)
            if extension:
                self.bind(
                    scope,
                    RECEIVED,
                    Binding(BindingForm.DECLARED, self.parameter(extension.receiver).type, scope),
                )
            binding, last = self._parameter_lists(node)
            self.expected_result = declared = self.declared_type(node, "return_type")
            self._set_value(last, declared, self.value_for(body, declared))
        if spelled != THIS:
            self.declare(spelled, binding)
        if extension and extension.offered_in != holder:
            with self.inside(extension.offered_in):
                self.declare(spelled, binding)
        if (
            body is None
            and kind_of(holder) == SymbolKind.TRAIT
            and binding.expression
            and _is_only_declaration(node)
        ):
            # A lambda may be given for such a trait.
            for (owner, role), bound in list(self.facts.bindings.items()):
                if owner == scope and (role == RESULT or role.startswith("<parameter")):
                    self.facts.bindings[holder, role] = list(bound)

    visit_function_declaration = visit_function_definition

    def _parameter_lists(self, node: Node) -> tuple[Binding, str]:
        """The method's binding, and the scope of its last list. Each list returns a function of the next."""
        binding, last = Binding(BindingForm.PROPERTY, (), self.scope), self.scope
        for listed in (each for each in node.named_children if each.type == "parameters"):
            parameters = self.parameters(listed)
            if is_implicit(listed):
                continue
            if binding.how == BindingForm.PROPERTY:
                binding = Binding(BindingForm.DEFINITION, fit_of(parameters), self.scope)
            else:
                self.set_result(last, (HERE, last := self.unnamed_scope()))
            self.set_parameters(last, parameters)
        return binding, last

    def visit_extension_definition(self, node: Node) -> None:
        lists = [each for each in node.named_children if each.type == "parameters"]
        receiver = next(
            (each for listed in lists if not is_implicit(listed) for each in children_of(listed)), None
        )
        outer = self.extension
        self.extension = receiver and Extension(
            self.scope, self.scope, child_of(node, "type_parameters"), receiver
        )
        with self.inside(self.scope):
            for listed in filter(is_implicit, lists):
                self.parameters(listed)
            for each in node.children_by_field_name("body"):
                self.walk(each.named_children if each.type.endswith("block") else [each])
        self.extension = outer

    # Values

    def visit_val_definition(self, node: Node) -> None:
        pattern = node.child_by_field_name("pattern") or node.child_by_field_name("name")
        given = node.child_by_field_name("value")
        if pattern is None:
            return
        is_member = node.parent is not None and node.parent.type in _MEMBER_LISTS
        if is_member and pattern.type.endswith("identifier"):
            with self.inside(scope := self.definition(SymbolKind.VARIABLE, pattern, node)):
                self.annotations(node)
                declared = self.declared_type(node)
                self._set_value(scope, declared, self.value_for(given, declared))
            self.declare(self.name_of(pattern), Binding(BindingForm.DEFINITION, (), scope))
            return
        declared = self.declared_type(node)
        value = self.value_for(given, declared)

        def define(name: Node, written: Expression | None, part: Expression) -> None:
            self._set_value(scope := self.definition(SymbolKind.VARIABLE, name, node), written, part)
            self.declare(self.name_of(name), Binding(BindingForm.DEFINITION, (), scope))

        if pattern.type.endswith("identifier"):
            self.typed_local(self.name_of(pattern), declared, value)
        else:
            self.match(pattern, self.instance(declared) if declared else value, define if is_member else None)

    visit_var_definition = visit_val_declaration = visit_var_declaration = visit_val_definition

    def _set_value(self, scope: str, declared: Expression | None, value: Expression) -> None:
        if declared:
            self.set_result(scope, declared)
        elif value != UNKNOWN_VALUE:
            self.bind(scope, RESULT, Binding(BindingForm.ASSIGNED, value, self.scope))


def is_implicit(listed: Node) -> bool:
    return child_of(listed, "implicit", "using") is not None


def _is_only_declaration(node: Node) -> bool:
    body = node.parent
    return (
        body is not None
        and body.named_child_count < 4
        and sum(each.type == node.type for each in body.named_children) == 1
    )
