"""Reads Rust's items into facts."""

import re

from tree_sitter import Node

from m1nd_runtime.languages.base.comments import prose
from m1nd_runtime.languages.base.reader import Parts, line_of
from m1nd_runtime.languages.facts import (
    ANY_TYPE,
    BASES,
    EXTENSION,
    HERE,
    RESULT,
    Binding,
    BindingForm,
    Expression,
    Relation,
    SymbolKind,
    Use,
    generic,
    kind_of,
    parameter,
    parent_of,
    symbol_of,
    without_arguments,
)
from m1nd_runtime.languages.rust.imports import INHERENT
from m1nd_runtime.languages.rust.modules import RustModules
from m1nd_runtime.languages.rust.types import field
from m1nd_runtime.languages.syntax import children_of

_POINTERS = frozenset({"Arc", "Box", "Rc"})
_PATH = re.compile(r'(?:cfg_attr\(.*\b)?path\s*=\s*"([^"]+)"', re.DOTALL)
_DERIVE = re.compile(r"\bderive\(([^()]*)\)")
_FILE_DOC = re.compile(rb"^//!.*(?:\n//!.*){0,8}|^/\*![\s\S]{0,600}", re.MULTILINE)
# They add no method that leads back to the project.
_PLAIN_DERIVES = frozenset("Clone Copy Debug Eq Hash Ord PartialEq PartialOrd".split())


class RustReader(RustModules):
    BETWEEN_DOC_AND_DEFINITION = (b"#[",)

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self._inherent: set[str] = set()
        self._derived: list[tuple[list[str], int]] = []

    def file_summary(self, root: Node) -> str:
        found = _FILE_DOC.search(self.source, 0, 4000)
        return prose(found[0].partition(b"*/")[0].decode(errors="ignore")).lstrip("# ") if found else ""

    def on_attribute(self, node: Node, parts: Parts) -> None:
        text = self.text(node)
        if path := _PATH.match(text):
            self.module_path = path[1]
        self.is_exported = self.is_exported or text.startswith("macro_export")
        self.shares_macros = self.shares_macros or text.startswith("macro_use")
        for listed in _DERIVE.findall(text):
            names = [each.strip() for each in listed.split(",")]
            self._derived += [
                (each.split("::"), line_of(node)) for each in names if each and each not in _PLAIN_DERIVES
            ]

    def on_function(self, node: Node, parts: Parts) -> None:
        holder, body = self.scope, node.child_by_field_name("body")
        if not self._begin(SymbolKind.FUNCTION, node):
            return
        if holder in self._inherent:
            self.mark(INHERENT, symbol_of(self.scope).name)
        start, listed = (body or node).start_byte, children_of(node.child_by_field_name("parameters"))
        position = 0
        for each in listed:
            if each.type == "self_parameter":
                is_in_trait = kind_of(holder) == SymbolKind.TRAIT
                self.declare_local(each.children[-1], BindingForm.DECLARED, ("Self",), start, node.end_byte)
                if is_in_trait:
                    self.facts.bindings[self.scope, self.resolve_local("self", start)] = [
                        Binding(BindingForm.INSTANCE, (), holder)
                    ]
            elif each.type == "parameter":
                declared = self.declare_parameter(each, start, node.end_byte)
                if self._may_be_called(declared):
                    self.bind(
                        self.scope, parameter(position), Binding(BindingForm.DECLARED, declared, self.scope)
                    )
                position += not self.source.startswith(b"self:", each.start_byte)
        if returned := node.child_by_field_name("return_type"):
            declared = self.declared_type(returned)
            is_receiver = declared == ("Self",) and kind_of(holder) == SymbolKind.TRAIT
            result = (
                Binding(BindingForm.INSTANCE, (), holder)
                if is_receiver
                else Binding(BindingForm.DECLARED, declared, self.scope)
            )
            self.bind(self.scope, RESULT, result)

    def on_struct(self, node: Node, parts: Parts) -> None:
        if self._begin_type(SymbolKind.STRUCT, node):
            self._fields(node.child_by_field_name("body"))

    def on_enum(self, node: Node, parts: Parts) -> None:
        if self._begin_type(SymbolKind.ENUM, node):
            # A variant holds its enum, and calling that gives the enum again.
            self.bind(self.scope, RESULT, Binding(BindingForm.DECLARED, (HERE, self.scope), ""))

    def on_variant(self, node: Node, parts: Parts) -> None:
        if kind_of(enum := self.scope) == SymbolKind.ENUM and self._begin(SymbolKind.VARIABLE, node):
            self.bind(self.scope, RESULT, Binding(BindingForm.DECLARED, (HERE, enum), ""))
            self._fields(node.child_by_field_name("body"))

    def on_trait(self, node: Node, parts: Parts) -> None:
        if self._begin(SymbolKind.TRAIT, node):
            self.bind(self.scope, "Self", Binding(BindingForm.OWN_CLASS, (), self.scope))
            for each in children_of(node.child_by_field_name("bounds")):
                if self.is_informative(each):
                    self._derive(Relation.INHERITS, self.annotation(each), each)

    def on_impl(self, node: Node, parts: Parts) -> None:
        written, trait = node.child_by_field_name("type"), node.child_by_field_name("trait")
        extended = self.annotation(written)
        name, parameters = without_arguments(extended)[-1], self._type_parameters(node)
        own = [each for each, _ in parameters]
        if name in own and written and written.type == "type_identifier":
            name = ANY_TYPE
        name = self.renamed.get(name, name)
        holder = self.enter_extension(name if name.isidentifier() or name == ANY_TYPE else "_", node)
        self.declare_type_parameters(holder, parameters)
        # One for `&T` or `Box<T>` only forwards to what `T` has.
        if not (name in own or (name in _POINTERS and extended[-2:-1] and extended[-2] in own)):
            self.extend(holder, extended)
        if trait is None:
            self._inherent.add(holder)
        self.bind(holder, "Self", Binding(BindingForm.ALIAS, extended, self.head_of(holder)))
        if trait is None or self.source[trait.start_byte - 1] == ord("!"):
            return
        associated = self._associated_types(node)
        base = self.annotation(trait)
        self._derive(
            Relation.IMPLEMENTS, generic(base, associated.get("Item", []) * (base[-1] == "Iterator")), trait
        )
        for target in associated.get("Target", []) if base[-1] == "Deref" else ():
            self.add_base(holder, target)

    def on_type(self, node: Node, parts: Parts) -> None:
        if kind_of(self.scope) == EXTENSION:
            self.handled.add((node.child_by_field_name("name") or node).id)
        elif self._begin(SymbolKind.TYPE, node):
            if meant := node.child_by_field_name("type"):
                self.renamed[symbol_of(self.scope).name] = without_arguments(self.annotation(meant))[-1]
                self.bind(
                    self.scope, RESULT, Binding(BindingForm.DECLARED, self.declared_type(meant), self.scope)
                )
            for bound in self.bounds(node.child_by_field_name("bounds")):
                self.bind(self.scope, BASES, Binding(BindingForm.ALIAS, bound, parent_of(self.scope)))

    def on_constant(self, node: Node, parts: Parts) -> None:
        if self._begin(SymbolKind.VARIABLE, node):
            declared = self.declared_type(node.child_by_field_name("type"))
            self.bind(self.scope, RESULT, Binding(BindingForm.DECLARED, declared, self.scope))

    def _begin(self, kind: SymbolKind, node: Node) -> bool:
        """Define an item and enter it."""
        name = node.child_by_field_name("name")
        if name is None or not (spelled := self.text(name)).isidentifier() or spelled == "_":
            return False
        self.handled.add(name.id)
        body = None if kind is SymbolKind.VARIABLE else node.child_by_field_name("body")
        scope = self.define(kind, spelled, node, body=body, summary=self.comment_above(node))
        self.declare(spelled, Binding(BindingForm.DEFINITION, (), scope))
        self.enter(scope, node)
        self.declare_type_parameters(scope, self._type_parameters(node))
        return True

    def _begin_type(self, kind: SymbolKind, node: Node) -> bool:
        derived, self._derived = self._derived, []
        if not self._begin(kind, node):
            return False
        self.bind(self.scope, "Self", Binding(BindingForm.OWN_CLASS, (), self.scope))
        for names, line in derived:
            trait = self.rooted(names)
            self.add_base(self.scope, trait)
            self.facts.uses.append(
                Use(Relation.IMPLEMENTS.value, trait, parent_of(self.scope), self.scope, line)
            )
        return True

    def _derive(self, relation: Relation, base: Expression, node: Node) -> None:
        self.handled.add((node.child_by_field_name("type") or node).id)
        self.derive(relation, base, node)

    def _fields(self, body: Node | None) -> None:
        for position, each in enumerate(body.children_by_field_name("type") if body else ()):
            self.bind(
                self.scope,
                f".{field(position)}",
                Binding(BindingForm.DECLARED, self.declared_type(each), self.scope),
            )
        for each in children_of(body):
            if each.type == "field_declaration" and (name := each.child_by_field_name("name")):
                scope = self.define(
                    SymbolKind.VARIABLE, self.text(name), each, summary=self.comment_above(each)
                )
                declared = self.declared_type(each.child_by_field_name("type"))
                self.bind(scope, RESULT, Binding(BindingForm.DECLARED, declared, self.scope))
                self.bind(
                    self.scope, f".{field(self.text(name))}", Binding(BindingForm.DEFINITION, (), scope)
                )

    def _type_parameters(self, node: Node) -> list[tuple[str, list[Expression]]]:
        found: dict[str, list[Expression]] = {}
        for each in children_of(node.child_by_field_name("type_parameters")):
            if each.type == "type_parameter" and (name := each.child_by_field_name("name")):
                found[self.text(name)] = self.bounds(each.child_by_field_name("bounds"))
        for clause in node.named_children if found else ():
            for each in children_of(clause) if clause.type == "where_clause" else ():
                if (name := each.child_by_field_name("left")) and self.text(name) in found:
                    found[self.text(name)] += self.bounds(each.child_by_field_name("bounds"))
        return list(found.items())

    def _associated_types(self, node: Node) -> dict[str, list[Expression]]:
        found = {}
        for each in children_of(node.child_by_field_name("body")):
            if each.type == "type_item" and (name := each.child_by_field_name("name")):
                found[self.text(name)] = [meant := self.annotation(each.child_by_field_name("type"))]
                self.bind(
                    self.scope, f"Self::{self.text(name)}", Binding(BindingForm.ALIAS, meant, self.scope)
                )
        return found

    def _may_be_called(self, declared: Expression) -> bool:
        """Whether a parameter may take a closure, whose own parameters would then be known."""
        return HERE in declared or (self.scope, declared[0]) in self.facts.bindings
