"""Kotlin's declarations. A companion's members are named as those of its class."""

from tree_sitter import Node

from m1nd_runtime.languages.base.reader import UNKNOWN_VALUE
from m1nd_runtime.languages.facts import (
    COMPANION,
    HERE,
    PASSED_ON,
    Binding,
    BindingForm,
    Expression,
    Relation,
    SymbolKind,
    kind_of,
    without_arguments,
)
from m1nd_runtime.languages.jvm.declarations import NO_PACKAGE, JvmParameter, qualified
from m1nd_runtime.languages.jvm.walker import child_of, library_type
from m1nd_runtime.languages.kotlin.expressions import LABEL
from m1nd_runtime.languages.kotlin.members import KotlinMembers
from m1nd_runtime.languages.syntax import children_of

_BODIES = ("class_body", "enum_class_body")


class KotlinReader(KotlinMembers):
    # The file

    def visit_package_header(self, node: Node) -> None:
        if names := self._names(node):
            self.set_namespace(".".join(names))

    def visit_import_header(self, node: Node) -> None:
        if not (names := self._names(node)):
            return
        if child_of(node, "wildcard_import"):
            self.wildcards.append(qualified(names))
            self.use_import(qualified(names), node)
        else:
            alias = child_of(child_of(node, "import_alias"), "type_identifier")
            path = qualified(names if len(names) > 1 else [NO_PACKAGE, *names])
            self.import_name(path, node, alias and self.name_of(alias))

    def _names(self, header: Node) -> list[str]:
        dotted = child_of(header, "identifier")
        return [self.name_of(each) for each in children_of(dotted)] if dotted else []

    # Types

    def visit_class_declaration(self, node: Node) -> None:
        name, body = child_of(node, "type_identifier"), child_of(node, *_BODIES)
        if name is None:
            self.walk(node.named_children)
            return
        kind = SymbolKind.MODULE if node.type == "object_declaration" else SymbolKind.CLASS
        kind = (
            SymbolKind.INTERFACE
            if child_of(node, "interface")
            else SymbolKind.ENUM
            if child_of(node, "enum")
            else kind
        )
        scope = self.definition(kind, name, node, body)
        self.declare_visibly(node, self.name_of(name), Binding(BindingForm.DEFINITION, (), scope))
        with self.inside(scope):
            self.type_parameters(node)
            self.local(LABEL + self.name_of(name), BindingForm.INSTANCE, ())
            self.locals.pop("super", None)
            self._contents(node, is_data=self.has_modifier(node, "data"))
            if kind is SymbolKind.MODULE:
                self.add_alias("INSTANCE", (HERE, scope))
            elif kind is SymbolKind.ENUM:
                self.add_enum_methods()
                self.add_member(
                    scope,
                    "entries",
                    Binding(BindingForm.DECLARED, library_type("List", (HERE, scope)), scope),
                )

    visit_object_declaration = visit_class_declaration

    def visit_companion_object(self, node: Node) -> None:
        scope, name = self.unnamed_type(), child_of(node, "type_identifier")
        self.add_alias(self.name_of(name) if name else "Companion", (HERE, scope))
        for role in (COMPANION, PASSED_ON):
            self.bind(self.scope, role, Binding(BindingForm.ALIAS, (HERE, scope), self.scope))
        with self.inside(scope):
            self._contents(node)

    def visit_object_literal(self, node: Node) -> Expression:
        with self.inside(scope := self.unnamed_type()):
            self._contents(node, is_anonymous=True)
        return (HERE, scope)

    def visit_enum_entry(self, node: Node) -> None:
        name, body, own = (
            child_of(node, "simple_identifier"),
            child_of(node, "class_body"),
            (HERE, self.scope),
        )
        if name is None:
            return
        with self.inside(scope := self.definition(SymbolKind.VARIABLE, name, node, body)):
            self.set_result(scope, own)
            self.visit(child_of(node, "modifiers"))
            self.call(own, self.arguments_of(node), None)
            if body is not None:
                with self.inside(self.unnamed_type()):
                    self.add_base(self.scope, own)
                    self.typed_local("super", own)
                    self.visit(body)
        self.declare(self.name_of(name), Binding(BindingForm.DEFINITION, (), scope))

    def visit_type_alias(self, node: Node) -> None:
        if name := child_of(node, "type_identifier"):
            with self.inside(scope := self.definition(SymbolKind.TYPE, name, node)):
                self.type_parameters(node)
                self.set_result(scope, self.declared_type(node) or UNKNOWN_VALUE)
            self.declare_visibly(node, self.name_of(name), Binding(BindingForm.DEFINITION, (), scope))

    def visit_secondary_constructor(self, node: Node) -> None:
        with self.inside(self.unnamed_scope()):
            self.visit(child_of(node, "modifiers"))
            self.parameters(child_of(node, "function_value_parameters"))
            if call := child_of(node, "constructor_delegation_call"):
                self.walk(each.node for each in self.arguments_of(call))
            self.visit(child_of(node, "statements"))

    def _contents(self, node: Node, *, is_data: bool = False, is_anonymous: bool = False) -> None:
        self.visit(child_of(node, "modifiers"))
        outer, visible = self.constructor_parameters, dict(self.locals)
        self._primary_constructor(child_of(node, "primary_constructor"), is_data=is_data)
        self._bases(node, is_anonymous=is_anonymous)
        self.constructor_parameters = {
            name: own for name, own in self.locals.items() if visible.get(name) != own
        }
        self.locals = visible | {name: own for name, own in self.locals.items() if name == "super"}
        self.visit(child_of(node, *_BODIES))
        self.constructor_parameters = outer

    def _primary_constructor(self, node: Node | None, *, is_data: bool) -> None:
        holder, parameters = self.scope, list[JvmParameter]()
        for each in node.named_children if node else ():
            name = child_of(each, "simple_identifier")
            if each.type != "class_parameter" or name is None:
                self.visit(each)
                continue
            is_property = child_of(each, "binding_pattern_kind") is not None
            scope = self.definition(SymbolKind.VARIABLE, name, each) if is_property else holder
            self.scope = scope
            self.visit(child_of(each, "modifiers"))
            parameters.append(found := self.parameter(each, is_repeated=self.has_modifier(each, "vararg")))
            if found.is_optional:
                self.value_for(each.children[-1], found.type)
            self.scope = holder
            if is_property:
                self.set_result(scope, library_type("Array", found.type) if found.is_repeated else found.type)
                self.declare_property(each, found.name, scope)
            if is_data:
                self.add_alias(f"component{len(parameters)}", self.function_like((), found.type))
        self.set_parameters(holder, parameters)
        self.set_last_parameter(holder, parameters)
        if is_data:
            self.add_alias("copy", (HERE, holder))

    def _bases(self, node: Node, *, is_anonymous: bool) -> None:
        listed = [
            each.children[-1]
            for each in node.named_children
            if each.type == "delegation_specifier" and each.children
        ]
        # The class comes before the interfaces, for `super`.
        for position, each in enumerate(
            sorted(listed, key=lambda each: each.type != "constructor_invocation")
        ):
            is_class = each.type == "constructor_invocation"
            written = each.children[0] if is_class or each.type == "explicit_delegation" else each
            if is_anonymous:
                self.add_base(self.scope, base := (self.named_type if is_class else self.type_of)(written))
                if not position:
                    self.typed_local("super", base)
            else:
                inherits = is_class or kind_of(self.scope) == SymbolKind.INTERFACE
                self.derive(
                    Relation.INHERITS if inherits else Relation.IMPLEMENTS,
                    base := self.named_type(written),
                    written,
                )
            if is_class:
                self.call(without_arguments(base), self.arguments_of(each), written)
            elif each.type == "explicit_delegation":
                self.visit(each.children[-1])
