"""Reads C#'s namespaces and definitions into facts."""

import html
import re

from tree_sitter import Node

from m1nd_runtime.languages.base.chains import instance_of
from m1nd_runtime.languages.base.reader import UNKNOWN_VALUE, Parts, first_sentence
from m1nd_runtime.languages.csharp.bodies import CSharpBodies
from m1nd_runtime.languages.csharp.imports import GLOBAL_USINGS, partial_mark
from m1nd_runtime.languages.csharp.values import CONSTRUCTOR, INDEXER, item_of
from m1nd_runtime.languages.facts import (
    ANY_TYPE,
    EXTENDED,
    EXTENSION,
    HERE,
    LIBRARY,
    NAMESPACE,
    RESULT,
    VARIANT,
    Binding,
    BindingForm,
    Expression,
    Relation,
    SymbolKind,
    as_is,
    called,
    fit,
    parameter,
    parent_of,
    spelling,
    tagged,
    without_arguments,
)
from m1nd_runtime.languages.syntax import child_of_type, children_of, enclosing

_KINDS = {
    "struct_declaration": SymbolKind.STRUCT,
    "interface_declaration": SymbolKind.INTERFACE,
    "enum_declaration": SymbolKind.ENUM,
}
_SUMMARY = re.compile(r"<summary>(.*?)(?:</summary>|\Z)", re.DOTALL)
_XML_TAG = re.compile(r"""<\w+ +\w+ *= *["'](?:\w:)?([^"']*)["'] */>|<[^<>]*>""")


class CSharpReader(CSharpBodies):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.open_namespace("")
        self._extension_block: tuple[Node, int] | None = None
        """The receiver of the last `extension(...) { }`, and the byte where that ends."""

    # Namespaces

    def on_namespace(self, node: Node, parts: Parts) -> None:
        outer, inner = self.namespace, "".join(self.name_of(node).split()).split(".")
        is_block = node.type == "namespace_declaration"
        names = [".".join(filter(None, (outer, *inner[:count]))) for count in range(len(inner), 0, -1)]
        self.set_namespace(names[0], node if is_block else enclosing(node, frozenset()))
        for name in names:
            self.open_namespace(name)

    def on_using(self, node: Node, parts: Parts) -> None:
        words, listed = {each.type for each in node.children}, children_of(node)
        if not listed:
            return
        target, alias = listed[-1], self.name_of(node)
        self.handled.add(target.id)
        if alias or "static" in words:
            self._use_symbol(target, alias, is_global="global" in words)
            return
        dotted = "".join(self.text(target).split()).removeprefix("global::")
        # Within a namespace, the name may go on from that one or from any around it.
        outer = self.namespace.split(".") if self.namespace else []
        for count in range(len(outer), -1, -1):
            self._open((NAMESPACE, ".".join([*outer[:count], dotted])), is_global="global" in words)

    def _use_symbol(self, target: Node, alias: str, *, is_global: bool) -> None:
        named = self.annotation(target)
        if not self.scope and named[0][0] != "<":
            named = (NAMESPACE, "", *named)
        self.use_from(Relation.IMPORTS, without_arguments(named), target, "")
        if not alias:
            self._open(named, is_global=is_global)
            return
        # Outside a type's place it may be a namespace's alias.
        plain = (*named[:-1], spelling(named[-1])) if named == without_arguments(named) else named
        holder = self.unnamed_scope()
        for name, meant in ((tagged(alias, 0), named), (alias, plain)):
            self.bind(holder, f".{name}", Binding(BindingForm.ALIAS, meant, self.scope))
            if alias not in map(spelling, named[:1]):
                self.bind(self.scope, name, Binding(BindingForm.ALIAS, meant, self.scope))
        if is_global:
            self._open((HERE, holder), is_global=True)

    def _open(self, holder: Expression, *, is_global: bool) -> None:
        if is_global:
            self.publish(GLOBAL_USINGS, Binding(BindingForm.ALIAS, holder, ""), "")
        else:
            self.open(holder)

    # Types

    def on_type_definition(self, node: Node, parts: Parts) -> None:
        is_struct = any(each.type == "struct" for each in node.children)
        kind = SymbolKind.STRUCT if is_struct else _KINDS.get(node.type, SymbolKind.CLASS)
        if not self._enter_type(kind, node):
            return
        self.bind(self.scope, "this", Binding(BindingForm.INSTANCE, (), self.scope))
        for each in children_of(child_of_type(node, "base_list")) if kind is not SymbolKind.ENUM else ():
            base = each.child_by_field_name("type") if each.type == "primary_constructor_base_type" else each
            if base is not None and base.type != "argument_list":
                self.handled.add(base.id)
                self.derive(Relation.INHERITS, self.annotation(base), base)
        listed = child_of_type(node, "parameter_list")
        if listed is not None:
            self._add_constructor(self.scope, self.new_scope(SymbolKind.FUNCTION, self.name_of(node)), listed)
        if node.type == "record_declaration":
            for each in children_of(listed, "parameter"):
                self._add_variable(self.name_of(each), each, self.type_of(each))
        else:
            for name, declared, _ in self.parameters_of(listed):
                self.bind(self.scope, f".{name}", self.of_type(self.annotation(declared)))

    def on_delegate(self, node: Node, parts: Parts) -> None:
        if not self._enter_type(SymbolKind.CLASS, node):
            return
        invoke = f"{self.scope}/1"
        self.bind(self.scope, ".Invoke", self.assigned((HERE, invoke)))
        for scope in (self.scope, invoke):
            self.bind(scope, RESULT, self.of_type(self.type_of(node)))
        for position, (_, declared, _) in enumerate(
            self.parameters_of(node.child_by_field_name("parameters"))
        ):
            self.bind(self.scope, parameter(position), self.of_type(self.annotation(declared)))

    def _enter_type(self, kind: SymbolKind, node: Node) -> bool:
        if not (name := self.name_of(node)):
            return False
        arity = len(children_of(child_of_type(node, "type_parameter_list"), "type_parameter"))
        scope = self._define(kind, f"{name}{VARIANT}{arity}" if arity else name, node)
        for each in (tagged(name, arity), *([] if arity else [name])):
            self.declare(each, Binding(BindingForm.DEFINITION, (), scope))
        is_published = self.scope in self.namespaces
        own = (NAMESPACE, self.namespace, tagged(name, arity))
        self.enter(scope, node)
        self._declare_type_parameters(node)
        if "partial" in self.modifiers(node):
            self.facts.bindings["", partial_mark(name)] = []
            self.extend(scope, own if is_published else (*self._outer_type(scope), own[-1]))
        return True

    def _outer_type(self, scope: str) -> Expression:
        outer = self.facts.bindings.get((parent_of(scope), EXTENDED))
        return outer[0].expression if outer else (HERE, parent_of(scope))

    def _declare_type_parameters(self, node: Node) -> None:
        listed = children_of(child_of_type(node, "type_parameter_list"), "type_parameter")
        if listed:
            bounds = self._bounds(node)
            names = [self.name_of(each) for each in listed]
            self.declare_type_parameters(self.scope, [(tagged(n, 0), bounds.get(n, [])) for n in names])

    def _bounds(self, node: Node) -> dict[str, list[Expression]]:
        return {
            self.text(clause.named_children[0]): [
                self.type_of(each) for each in clause.named_children[1:] if each.child_by_field_name("type")
            ]
            for clause in children_of(node, "type_parameter_constraints_clause")
        }

    # Members

    def on_method(self, node: Node, parts: Parts) -> None:
        if name := self.name_of(node).lstrip("@"):
            self._add_function(name, node, self.type_of(node, "returns" if "method" in node.type else "type"))

    def on_special_method(self, node: Node, parts: Parts) -> None:
        if node.type == "indexer_declaration":
            self._add_function(INDEXER, node, self.type_of(node))
            return
        name = self.name_of(node) or f"operator {self.name_of(node, 'operator') or self._converted_to(node)}"
        holder = self.scope
        self._enter_function(f"~{name}" if node.type == "destructor_declaration" else name, node)
        if node.type == "constructor_declaration":
            self._add_constructor(holder, self.scope, node.child_by_field_name("parameters"))

    def _add_constructor(self, holder: str, scope: str, parameters: Node | None) -> None:
        """Calls go to the class, so a constructor only tells what its arguments must be."""
        binding = Binding(BindingForm.DEFINITION, self._take_parameters(scope, parameters), scope)
        self.bind(holder, CONSTRUCTOR, binding)
        self._announce(holder, CONSTRUCTOR)

    def _take_parameters(self, scope: str, parameters: Node | None, skipped: int = 0) -> Expression:
        """Bind the parameters' types by position, and return the function's `fit`."""
        listed = self.parameters_of(parameters)[skipped:]
        types = [self.annotation(declared) for _, declared, _ in listed]
        is_open = bool(listed and parameters and self.name_of(parameters))
        if is_open:
            item = as_is(item_of(instance_of(types[-1])))
            types[-1:] = [item] * 4
        for position, declared in enumerate(types):
            self.bind(scope, parameter(position), self.of_type(declared))
        return fit(sum(not is_optional for _, _, is_optional in listed), None if is_open else len(listed))

    def _converted_to(self, node: Node) -> str:
        return self.name_of(node, "type").partition("<")[0].rpartition(".")[2]

    def _enter_function(self, name: str, node: Node) -> list[tuple[str, Node | None, bool]]:
        self.enter(self._define(SymbolKind.FUNCTION, name, node), node)
        self._declare_type_parameters(node)
        listed = self.parameters_of(node.child_by_field_name("parameters"))
        for own_name, declared, _ in listed:
            self.add_local(own_name.lstrip("@"), self.of_type(self.annotation(declared)), 0, node.end_byte)
        return listed

    def _add_function(self, name: str, node: Node, returns: Expression) -> None:
        holder, modifiers = self.scope, self.modifiers(node)
        listed = self._enter_function(name, node)
        scope, parameters = self.scope, node.child_by_field_name("parameters")
        first = child_of_type(parameters, "parameter") if parameters else None
        is_extension = first is not None and "this" in self.modifiers(first)
        # Positions are counted as in the usual call, with the receiver before the dot.
        binding = Binding(
            BindingForm.DEFINITION, self._take_parameters(scope, parameters, is_extension), scope
        )
        self.bind(scope, RESULT, self.of_type(returns))
        if first is not None and is_extension:
            self._extend(first, node, name, binding)
            least, most, _ = binding.expression
            binding = binding._replace(expression=fit(int(least) + 1, int(most) + 1 if most else None))
        elif self._extension_block and node.start_byte < self._extension_block[1]:
            self._extend(self._extension_block[0], node, name, binding)
        # What implements an interface explicitly is reached only through that interface.
        if not child_of_type(node, "explicit_interface_specifier"):
            self.scope = holder
            self.declare(name, binding)
            self.scope = scope
        self._note_override(node, called(name, len(listed)), modifiers)

    def on_extension_block(self, node: Node, parts: Parts) -> None:
        if receiver := child_of_type(node, "receiver_parameter"):
            self._extension_block = (receiver, node.end_byte)
            self.add_local(
                self.name_of(receiver), self.of_type(self.type_of(receiver)), node.start_byte, node.end_byte
            )

    def _extend(self, receiver: Node, node: Node, name: str, binding: Binding) -> None:
        """An extension method is its static class's, and the receiver's type's too."""
        scope, extended = self.scope, self.type_of(receiver)
        types, returns_its_receiver = [extended], False
        if (scope, extended[0]) in self.facts.bindings:
            types = self._bounds(node).get(spelling(extended[0]), [])[:1] or [(LIBRARY, tagged("Object", 0))]
            returns_its_receiver = self.facts.bindings[scope, RESULT][0].expression == extended
        for each in types:
            type_name = spelling(without_arguments(each)[-1])
            holder = self.new_scope(EXTENSION, ANY_TYPE if type_name == "Object" else type_name)
            self.extend(holder, each)
            self.add_member(holder, name, binding)
            if returns_its_receiver:
                self.facts.bindings[scope, RESULT] = [Binding(BindingForm.INSTANCE, (), holder)]

    def on_property(self, node: Node, parts: Parts) -> None:
        if not (name := self.name_of(node)):
            return
        declared = self.type_of(node)
        is_explicit = child_of_type(node, "explicit_interface_specifier") is not None
        self.enter(self._add_variable(name, node, declared, is_named=not is_explicit), node)
        for accessor in children_of(node.child_by_field_name("accessors"))[-2:]:
            if self.name_of(accessor) != "get":
                self.add_local("value", self.of_type(declared), accessor.start_byte, accessor.end_byte)
        if self._extension_block and node.start_byte < self._extension_block[1]:
            self._extend(
                self._extension_block[0], node, name, Binding(BindingForm.DEFINITION, (), self.scope)
            )
        self._note_override(node, name, self.modifiers(node))

    def on_fields(self, node: Node, parts: Parts) -> None:
        if (declaration := child_of_type(node, "variable_declaration")) is None:
            return
        self.handled.add(declaration.id)
        names = filter(None, map(self.name_of, children_of(declaration, "variable_declarator")))
        scopes = [self._add_variable(name, node, self.type_of(declaration)) for name in names]
        if len(scopes) == 1:
            self.enter(scopes[0], node)

    def on_enum_member(self, node: Node, parts: Parts) -> None:
        self._add_variable(self.name_of(node), node, (HERE, self.scope))

    def _add_variable(self, name: str, node: Node, declared: Expression, *, is_named: bool = True) -> str:
        scope = self._define(SymbolKind.VARIABLE, name.lstrip("@"), node)
        if is_named:
            self.declare(name.lstrip("@"), Binding(BindingForm.DEFINITION, (), scope))
        self.bind(scope, RESULT, self.of_type(declared or UNKNOWN_VALUE))
        return scope

    def _note_override(self, node: Node, name: str, modifiers: set[str]) -> None:
        may_implement = "public" in modifiers and not modifiers & {"static", "new"}
        if may_implement or "override" in modifiers or child_of_type(node, "explicit_interface_specifier"):
            self.note_override(name, node.child_by_field_name("name") or node.children[0])

    def _define(self, kind: SymbolKind, name: str, node: Node) -> str:
        body = node.child_by_field_name("body") or node.child_by_field_name("accessors")
        scope = self.define(kind, name, node, summary=self._summary(node))
        first = next((each for each in node.children if each.type != "attribute_list"), node)
        self.set_signature(first, body or node.child_by_field_name("value"), node)
        return scope

    def _summary(self, node: Node) -> str:
        if not (comment := self.comment_above(node)):
            return ""
        found = _SUMMARY.search(comment)
        return first_sentence(html.unescape(_XML_TAG.sub(r"\1", found[1] if found else comment)))
