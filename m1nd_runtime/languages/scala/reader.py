"""Scala's classes, traits, objects and enums. A companion is part of its class's node."""

from tree_sitter import Node

from m1nd_runtime.languages.base.reader import CALLS, REFERENCES, UNKNOWN_VALUE
from m1nd_runtime.languages.facts import (
    BASES,
    COMPANION,
    HERE,
    NEW,
    PASSED_ON,
    Binding,
    BindingForm,
    Expression,
    Relation,
    SymbolKind,
    parent_of,
    without_arguments,
)
from m1nd_runtime.languages.jvm.declarations import JvmParameter
from m1nd_runtime.languages.jvm.walker import child_of, library_type
from m1nd_runtime.languages.scala.expressions import BASE, THIS
from m1nd_runtime.languages.scala.imports import ScalaImports
from m1nd_runtime.languages.scala.members import Extension, is_implicit
from m1nd_runtime.languages.syntax import children_of

_KINDS = {
    "class_definition": SymbolKind.CLASS,
    "full_enum_case": SymbolKind.CLASS,
    "trait_definition": SymbolKind.TRAIT,
    "enum_definition": SymbolKind.ENUM,
    "type_definition": SymbolKind.TYPE,
}
_MIXED = ("compound_type", "infix_type")
_BODIES = ("template_body", "with_template_body", "enum_body")


class ScalaReader(ScalaImports):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self._types_in: dict[int, dict[str, Node]] = {}

    def visit_class_definition(self, node: Node) -> None:
        name = node.child_by_field_name("name")
        if name is None:
            return
        holder, kind = self.scope, _KINDS.get(node.type, SymbolKind.MODULE)
        scope = self.definition(kind, name, node, node.child_by_field_name("body"))
        self.declare(self.name_of(name), Binding(BindingForm.DEFINITION, (), scope))
        outer = self.extension
        with self.inside(scope):
            self.type_parameters(child_of(node, "type_parameters"))
            self.locals.pop(BASE, None)
            self._constructor(node)
            self._bases(node.child_by_field_name("extend"), has_node=True)
            if node.type == "full_enum_case" and not node.child_by_field_name("extend"):
                self.add_base(scope, (HERE, holder))
            elif kind is SymbolKind.ENUM:
                self.add_enum_methods()
            receiver = child_of(child_of(node, "class_parameters"), "class_parameter")
            if receiver and child_of(child_of(node, "modifiers"), "implicit"):
                self.extension = Extension(scope, holder, child_of(node, "type_parameters"), receiver)
            self._body(node)
        self.extension = outer

    visit_trait_definition = visit_enum_definition = visit_full_enum_case = visit_class_definition

    def visit_object_definition(self, node: Node) -> None:
        name = node.child_by_field_name("name")
        own_class = name and self._type_beside(node, self.name_of(name))
        if name is None or own_class is None:
            self.visit_class_definition(node)
            return
        owner = self.definition(_KINDS[own_class.type], name, node)
        self.facts.definitions[-1] = self.facts.definitions[-1]._replace(
            signature=self.signature(own_class, own_class.child_by_field_name("body"))
        )
        with self.inside(owner):
            scope = self.unnamed_type()
            self.bind(owner, PASSED_ON, Binding(BindingForm.ALIAS, (HERE, scope), owner))
            self.scope = scope
            self._bases(node.child_by_field_name("extend"), has_node=False)
            self._body(node)

    def visit_simple_enum_case(self, node: Node) -> None:
        if name := node.child_by_field_name("name"):
            own = (HERE, self.scope)
            with self.inside(scope := self.definition(SymbolKind.VARIABLE, name, node)):
                self.set_result(scope, own)
                self.visit(node.child_by_field_name("extend"))
            self.declare(self.name_of(name), Binding(BindingForm.DEFINITION, (), scope))

    def visit_type_definition(self, node: Node) -> None:
        if name := node.child_by_field_name("name"):
            with self.inside(scope := self.definition(SymbolKind.TYPE, name, node)):
                self.type_parameters(child_of(node, "type_parameters"))
                meant = self.declared_type(child_of(node, "upper_bound") or node)
                # An opaque type is not what it is made of.
                if meant and not child_of(node, "opaque_modifier"):
                    self.set_result(scope, meant)
            self.declare(self.name_of(name), Binding(BindingForm.DEFINITION, (), scope))

    def visit_given_definition(self, node: Node) -> None:
        name, written, body = map(node.child_by_field_name, ("name", "return_type", "body"))
        spelled = (
            self.name_of(name)
            if name
            else "given_" + self.text(written or node).partition("[")[0].split(".")[-1][:40]
        )
        with self.inside(
            scope := self.define(SymbolKind.VARIABLE, spelled, node, summary=self.summary_of(node))
        ):
            self.type_parameters(child_of(node, "type_parameters"))
            for listed in (each for each in node.named_children if each.type == "parameters"):
                self.parameters(listed)
            declared = self.type_of(written)
            if body is not None and body.type in _BODIES:
                declared = self._anonymous([declared], node)
            else:
                self.value_for(body, declared)
            self.set_result(scope, declared)
        self.declare(spelled, Binding(BindingForm.DEFINITION, (), scope))

    def visit_instance_expression(self, node: Node) -> Expression:
        written = [each for each in children_of(node) if each.type not in ("arguments", *_BODIES)]
        if written and written[0].type == "compound_type":
            written = children_of(written[0])
        made = (
            self._construct(written[0], node.children_by_field_name("arguments"), True)
            if written
            else UNKNOWN_VALUE
        )
        if len(written) == 1 and not child_of(node, *_BODIES):
            return self.link((*made, NEW))
        return self._anonymous([made, *map(self.type_of, written[1:])] if written else [], node)

    def _anonymous(self, bases: list[Expression], node: Node) -> Expression:
        with self.inside(scope := self.unnamed_type()):
            for base in reversed(bases):
                self.add_base(scope, base)
            self.typed_local(BASE, bases[-1] if bases else None)
            self._body(node)
        return (HERE, scope)

    def _construct(self, written: Node, lists: list[Node], is_noted: bool) -> Expression:
        if written.type == "applied_constructor_type":
            written, lists = written.children[0], [written.children[-1], *lists]
        made = self.named_type(written)
        if is_noted:
            self.record_use(CALLS, without_arguments(made), written)
        for position, listed in enumerate(lists):
            self.call(UNKNOWN_VALUE if position else self.shortened(made, 0), self.arguments_of(listed), None)
        return made

    def _constructor(self, node: Node) -> None:
        holder = self.scope
        is_case = node.type == "full_enum_case" or child_of(node, "case") is not None
        for position, listed in enumerate(node.children_by_field_name("class_parameters")):
            parameters: list[JvmParameter] = []
            for each in children_of(listed):
                name = each.child_by_field_name("name")
                if name is None or not ((is_case and not position) or child_of(each, "val", "var")):
                    parameters.append(self.parameter(each))
                    continue
                with self.inside(scope := self.definition(SymbolKind.VARIABLE, name, each)):
                    parameters.append(found := self.parameter(each))
                    self.set_result(
                        scope, library_type("Seq", found.type) if found.is_repeated else found.type
                    )
                self.declare(found.name, Binding(BindingForm.DEFINITION, (), scope))
            if not position and not is_implicit(listed):
                self.set_parameters(holder, parameters)
        if is_case:
            self.add_alias("copy", self.function_like((), (HERE, holder)))

    def _bases(self, clause: Node | None, *, has_node: bool) -> None:
        parts = children_of(clause) if clause else []
        written = [each for each in parts if each.type not in ("arguments", *_BODIES)]
        written = [
            each
            for part in written
            for each in (children_of(part) if part.type == "compound_type" else [part])
        ]
        lists = [each for each in parts if each.type == "arguments"]
        # The last trait is the first to be asked for a member.
        for position, each in reversed(list(enumerate(written))):
            base = self._construct(each, [] if position else lists, bool(lists) and not position)
            if has_node:
                self.derive(Relation.IMPLEMENTS if position else Relation.INHERITS, base, each)
            else:
                self.add_base(self.scope, base)
                self.record_use(REFERENCES, base, each)

    def _body(self, node: Node) -> None:
        self.local(THIS, BindingForm.INSTANCE, ())
        self.annotations(node)
        self.visit(node.child_by_field_name("derive"))
        self.visit(child_of(node, *_BODIES))

    def visit_self_type(self, node: Node) -> None:
        """What a trait requires of `this` is in sight within it, but is none of its bases."""
        name, *written = children_of(node) or [node]
        parts = [part for each in written for part in (children_of(each) if each.type in _MIXED else [each])]
        required = [self.type_of(part) for part in parts if part.type != "operator_identifier"]
        if required and THIS in self.locals:
            holder = self.scope
            with self.inside(parent_of(holder)):
                whole = self.unnamed_type()
            for base in ((HERE, holder), *required):
                self.bind(whole, BASES, Binding(BindingForm.ALIAS, base, self.head_of(holder)))
            self.bind(holder, COMPANION, Binding(BindingForm.ALIAS, (HERE, whole), holder))
            self.local(THIS, BindingForm.ALIAS, (HERE, whole))
        if THIS in self.locals:
            self.locals[self.text(name)] = self.locals[THIS]

    def _type_beside(self, node: Node, name: str) -> Node | None:
        parent = node.parent
        if parent is None:
            return None
        if parent.id not in self._types_in:
            types = (
                (each.child_by_field_name("name"), each)
                for each in parent.named_children
                if each.type in _KINDS
            )
            self._types_in[parent.id] = {self.name_of(named): each for named, each in types if named}
        return self._types_in[parent.id].get(name)
