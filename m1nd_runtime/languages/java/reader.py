"""Java's declarations. A constructor is no node of its own: to construct is to call the class."""

import re

from tree_sitter import Node

from m1nd_runtime.languages.facts import (
    HERE,
    LIBRARY,
    RESULT,
    Binding,
    BindingForm,
    Expression,
    Relation,
    SymbolKind,
    fit,
    kind_of,
)
from m1nd_runtime.languages.java.expressions import BASE, THIS, constructor
from m1nd_runtime.languages.java.statements import JavaStatements
from m1nd_runtime.languages.jvm.declarations import JvmParameter, fit_of, qualified
from m1nd_runtime.languages.jvm.walker import child_of, library_type
from m1nd_runtime.languages.syntax import children_of

_KINDS = {
    "class_declaration": SymbolKind.CLASS,
    "record_declaration": SymbolKind.CLASS,
    "enum_declaration": SymbolKind.ENUM,
    "interface_declaration": SymbolKind.INTERFACE,
    "annotation_type_declaration": SymbolKind.INTERFACE,
}
_BASES = {
    "superclass": Relation.INHERITS,
    "extends_interfaces": Relation.INHERITS,
    "super_interfaces": Relation.IMPLEMENTS,
}
_FIELDS = ("field_declaration", "constant_declaration")
_NAME = re.compile(r"[\w$]+")
_HAS_ACCESSORS = re.compile(rb"@(?:lombok\.)?(?:Data|Value|Getter|Setter)\b")


class JavaReader(JavaStatements):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self._uses_lombok = b"lombok" in source and bool(_HAS_ACCESSORS.search(source))

    # The file

    def visit_package_declaration(self, node: Node) -> None:
        if (name := child_of(node, "identifier", "scoped_identifier")) and not self.scope:
            self.set_namespace(".".join(_NAME.findall(self.text(name))))

    def visit_import_declaration(self, node: Node) -> None:
        name = child_of(node, "identifier", "scoped_identifier")
        if name is None or not (names := _NAME.findall(self.text(name))):
            return
        if child_of(node, "asterisk"):
            self.wildcards.append(qualified(names))
            self.use_import(qualified(names), node)
        else:
            self.import_name(qualified(names), node)

    def visit_module_declaration(self, node: Node) -> None:
        for directive in children_of(node.children[-1]):
            if directive.type in ("provides_module_directive", "uses_module_directive"):
                for each in children_of(directive):
                    self.type_of(each)

    # Types

    def visit_class_declaration(self, node: Node) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name is None or body is None:
            return
        scope = self.definition(_KINDS[node.type], name, node, body)
        self.declare(self.text(name), Binding(BindingForm.DEFINITION, (), scope))
        with self.inside(scope):
            self._type_parameters(node)
            self.walk(each for each in node.named_children if each.type in ("modifiers", "permits"))
            for clause in (each for each in node.named_children if each.type in _BASES):
                for base in children_of(child_of(clause, "type_list") or clause):
                    self.derive(_BASES[clause.type], self.named_type(base), base)
            if node.type == "enum_declaration":
                self.add_enum_methods()
            if components := node.child_by_field_name("parameters"):
                self._components(components, body)
            self.locals.pop(BASE, None)
            if node.child_by_field_name("superclass") is None:
                self.typed_local(BASE, (LIBRARY, "Object"))
            self._body(body)

    visit_record_declaration = visit_enum_declaration = visit_class_declaration
    visit_interface_declaration = visit_annotation_type_declaration = visit_class_declaration

    def anonymous_class(self, base: Expression, body: Node) -> str:
        with self.inside(scope := self.unnamed_scope()):
            self.add_base(scope, base)
            self.locals[BASE] = self.instance(base)[0]
            self._body(body)
        return scope

    def _body(self, body: Node) -> None:
        self.local(THIS, BindingForm.INSTANCE, ())
        members = body.named_children
        for field in (each for each in members if each.type in _FIELDS):
            for declarator in field.children_by_field_name("declarator"):
                self.locals.pop(self.text(declarator.children[0]), None)
        self.walk(members)

    def _type_parameters(self, node: Node) -> None:
        listed = node.child_by_field_name("type_parameters")
        declared = []
        for each in children_of(listed) if listed else ():
            if name := child_of(each, "type_identifier"):
                bounds = child_of(each, "type_bound")
                declared.append(
                    (self.text(name), [self.type_of(bound) for bound in children_of(bounds or name)])
                )
        self.declare_type_parameters(self.scope, declared)

    def _components(self, listed: Node, body: Node) -> None:
        """Each component of a record is a field and, unless the record has its own, the method that reads
        it."""
        holder = self.scope
        written = {
            self.text(name)
            for each in body.named_children
            if (name := each.child_by_field_name("name")) and each.type == "method_declaration"
            if (own := each.child_by_field_name("parameters")) and not own.named_child_count
        }
        for node in children_of(listed):
            if (each := self._parameter(node)) is None:
                continue
            declared = library_type("Array", each.type) if each.is_repeated else each.type
            self.add_member(holder, each.name, Binding(BindingForm.DECLARED, declared, holder))
            if each.name not in written:
                scope = self.define(SymbolKind.FUNCTION, each.name, node)
                self.add_member(holder, each.name, Binding(BindingForm.DEFINITION, fit(0, 0), scope))
                self.set_result(scope, declared)

    # Members

    def visit_method_declaration(self, node: Node) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name is None:
            return
        holder, modifiers = self.scope, child_of(node, "modifiers")
        with self.inside(scope := self.definition(SymbolKind.FUNCTION, name, node, body)):
            self._type_parameters(node)
            self.expected_result = result = self.array_of(
                self.type_of(node.child_by_field_name("type")), node
            )
            self.set_result(scope, result)
            parameters = self._callable(node, scope)
            if body is None and kind_of(holder) == SymbolKind.INTERFACE and self.text(name) != "equals":
                self._bind_functional_method(holder, parameters, result)
        is_static = child_of(modifiers, "static") is not None
        self.declare_member(
            self.text(name), Binding(BindingForm.DEFINITION, fit_of(parameters, is_static=is_static), scope)
        )

    visit_annotation_type_element_declaration = visit_method_declaration

    def visit_constructor_declaration(self, node: Node) -> None:
        holder = self.scope
        with self.inside(scope := self.unnamed_scope()):
            self._type_parameters(node)
            count = len(self._callable(node, scope))
        self.bind(holder, constructor(count), Binding(BindingForm.ALIAS, (HERE, scope), holder))

    visit_compact_constructor_declaration = visit_constructor_declaration

    def visit_field_declaration(self, node: Node) -> None:
        declarators = node.children_by_field_name("declarator")
        for declarator in declarators:
            if name := declarator.child_by_field_name("name"):
                with self.inside(scope := self.definition(SymbolKind.VARIABLE, name, node)):
                    self.visit(child_of(node, "modifiers"))
                    declared = self.array_of(self.type_of(node.child_by_field_name("type")), declarator)
                    self.set_result(scope, declared)
                    self.value_for(declarator.child_by_field_name("value"), declared)
                self.declare(self.text(name), Binding(BindingForm.DEFINITION, (), scope))
                if self._uses_lombok:
                    self.add_accessors(self.text(name), scope)

    visit_constant_declaration = visit_field_declaration

    def visit_enum_constant(self, node: Node) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name is None:
            return
        own = (HERE, self.scope)
        with self.inside(scope := self.definition(SymbolKind.VARIABLE, name, node, body)):
            self.visit(child_of(node, "modifiers"))
            self.set_result(scope, own)
            self.construct(own, node, None)
            if body is not None:
                self.anonymous_class(own, body)
        self.declare(self.text(name), Binding(BindingForm.DEFINITION, (), scope))

    def declare_member(self, name: str, binding: Binding) -> None:
        """A method does not hide a variable of its name."""
        outer, self.locals = self.locals, {}
        self.declare(name, binding)
        self.locals = outer

    def _callable(self, node: Node, scope: str) -> list[JvmParameter]:
        listed = node.child_by_field_name("parameters")
        parameters = [each for each in map(self._parameter, children_of(listed) if listed else ()) if each]
        self.set_parameters(scope, parameters)
        for each in parameters:
            self.typed_local(each.name, library_type("Array", each.type) if each.is_repeated else each.type)
        self.returned = []
        self.walk(each for each in node.named_children if each.type in ("modifiers", "throws"))
        self.visit(node.child_by_field_name("body") or node.child_by_field_name("value"))
        return parameters

    def _parameter(self, node: Node) -> JvmParameter | None:
        self.visit(child_of(node, "modifiers"))
        if node.type == "spread_parameter":
            parts = [each for each in children_of(node) if each.type != "modifiers"]
            name = parts[-1].child_by_field_name("name") if parts else None
            return name and JvmParameter(self.text(name), self.type_of(parts[0]), is_repeated=True)
        name = node.child_by_field_name("name")
        return name and JvmParameter(
            self.text(name), self.array_of(self.type_of(node.child_by_field_name("type")), node)
        )

    def _bind_functional_method(
        self, interface: str, parameters: list[JvmParameter], result: Expression
    ) -> None:
        """A lambda can only be given for an interface with one abstract method, so the first will do."""
        if (interface, RESULT) not in self.facts.bindings:
            self.set_parameters(interface, parameters)
            self.set_result(interface, result)
