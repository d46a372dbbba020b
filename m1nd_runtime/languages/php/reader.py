"""Reads PHP's namespaces and definitions into facts."""

import re

from tree_sitter import Node

from m1nd_runtime.languages.base.reader import UNKNOWN_VALUE, Parts, line_of
from m1nd_runtime.languages.facts import (
    BASES,
    CALL,
    HERE,
    MODULE,
    RESULT,
    SUPER,
    Binding,
    BindingForm,
    Relation,
    SymbolKind,
    Use,
    tagged,
    without_arguments,
)
from m1nd_runtime.languages.php.bodies import PhpBodies
from m1nd_runtime.languages.php.docblocks import tags_of
from m1nd_runtime.languages.php.imports import NAMESPACES
from m1nd_runtime.languages.php.values import CLASS_NAMES, full_name, property_name
from m1nd_runtime.languages.syntax import child_of_type, children_of, enclosing

Tags = list[tuple[str, str, str, str]]

_KINDS = {
    "interface_declaration": SymbolKind.INTERFACE,
    "trait_declaration": SymbolKind.TRAIT,
    "enum_declaration": SymbolKind.ENUM,
}
_BASE_TAGS = frozenset("extends implements use template-extends template-implements".split())
_DEFINE = re.compile(rb"""\\?define\(\s*['"](\w+)['"]""")
_INCLUDED = re.compile(
    r"""\(*(?:((?:dirname\()*)__(DIR|FILE)__(?:,(\d)\))?\)*\.(?:DIRECTORY_SEPARATOR\.)?)?(['"])([^'"$]+)\4\)*"""
)


class PhpReader(PhpBodies):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.open_namespace("")

    # Namespaces and files

    def on_namespace(self, node: Node, parts: Parts) -> None:
        dotted = self.name_of(node).replace("\\", ".")
        self.imported = {}
        has_body = node.child_by_field_name("body") is not None
        self.set_namespace(dotted, node if has_body else enclosing(node, frozenset()))
        self.open_namespace(dotted)
        self.bind("", NAMESPACES, Binding(BindingForm.ALIAS, (dotted,), ""))

    def on_use(self, node: Node, parts: Parts) -> None:
        group, prefix = node.child_by_field_name("body"), child_of_type(node, "namespace_name")
        kind = self.name_of(node, "type")
        for clause in children_of(group or node, "namespace_use_clause"):
            spelled = self.text(clause.named_children[0])
            spelled = f"{self.text(prefix)}\\{spelled}" if prefix else spelled
            alias = self.name_of(clause, "alias") or spelled.rpartition("\\")[2]
            own_kind = self.name_of(clause, "type") or kind
            kind = kind if group else own_kind
            self.imported[own_kind.lower(), alias.lower()] = spelled
            self.use_import(full_name(spelled), clause)

    def on_include(self, node: Node, parts: Parts) -> None:
        listed = children_of(node)
        if found := listed and _INCLUDED.fullmatch("".join(self.text(listed[0]).split())):
            calls, anchor, levels, _, path = found.groups()
            if anchor:
                climbed = calls.count("(") + int(levels or 1) - 1 - (anchor == "FILE")
                path = "./" + "../" * climbed + path.lstrip("/")
            self.use_import((MODULE, path), node)

    # Classes

    def on_class(self, node: Node, parts: Parts) -> None:
        if node.type == "anonymous_class":
            scope, tags = self.scope_for(node), []
        elif name := self.name_of(node):
            scope, tags = self._define(_KINDS.get(node.type, SymbolKind.CLASS), name, node), self._tags(node)
            self.publish(name, Binding(BindingForm.DEFINITION, (), scope))
        else:
            return
        self.enter(scope, node)
        self.bind(scope, "this", Binding(BindingForm.INSTANCE, (), scope))
        for own in ("self", "static"):
            self.bind(scope, own, Binding(BindingForm.OWN_CLASS, (), scope))
        self._declare_templates(tags)
        self._derive_all(node, tags)
        self._add_magic_members(tags)

    def _declare_templates(self, tags: Tags) -> None:
        templates = [
            (
                tagged(name, "template"),
                [self.spelled_type(rest[3:].strip()) or UNKNOWN_VALUE] if rest.startswith("of ") else [],
            )
            for tag, name, _, rest in tags
            if tag in ("template", "template-covariant", "template-contravariant")
        ]
        self.declare_type_parameters(self.scope, dict(templates).items())

    def _derive_all(self, node: Node, tags: Tags) -> None:
        """Add the bases in the order in which a method is looked for: traits, the parent, interfaces."""
        documented = [self.spelled_type(spelled) for tag, spelled, _, _ in tags if tag in _BASE_TAGS]
        filled = {without_arguments(each): each for each in documented if each}
        uses = children_of(node.child_by_field_name("body"), "use_declaration")
        for clause in (*uses, *children_of(node, "base_clause", "class_interface_clause")):
            relation = Relation.IMPLEMENTS if clause.type == "class_interface_clause" else Relation.INHERITS
            for name in children_of(clause, *CLASS_NAMES):
                base = self.class_named(self.text(name))
                self.add_base(self.scope, filled.get(base, base))
                self.facts.uses.append(Use(relation.value, base, self.scope, self.scope, line_of(name)))
                if clause.type == "base_clause":
                    self.bind(self.scope, "parent", Binding(BindingForm.DECLARED, base, self.scope))
        for clause in uses:
            self._adapt_traits(clause)
        for tag, spelled, _, _ in tags:
            if tag == "mixin":
                self.add_base(self.scope, self.spelled_type(spelled) or UNKNOWN_VALUE)

    def _adapt_traits(self, use: Node) -> None:
        """Apply rules such as `A::open insteadof B` and `open as unlock`."""
        for rule in children_of(child_of_type(use, "use_list")):
            first, last = rule.named_children[0], rule.named_children[-1]
            if first.type == "name":
                meant = (*self.class_of(use.named_child(0)), self.text(first))
            else:
                meant = (*self.class_of(first.named_child(0)), self.text(first.named_children[-1]))
                self.handled.add(first.id)
            if rule.type == "use_instead_of_clause":
                self.add_member(self.scope, meant[-1], Binding(BindingForm.ALIAS, meant, self.scope))
            elif last.type == "name":
                self.add_member(self.scope, self.text(last), Binding(BindingForm.ALIAS, meant, self.scope))

    def _add_magic_members(self, tags: Tags) -> None:
        """Members that a comment promises have no definition, but chains go on through them."""
        for tag, spelled, variable, rest in tags:
            if tag.startswith("property") and variable and (binding := self.typed(None, spelled)):
                self.add_member(self.scope, property_name(variable), binding)
            elif tag == "method" and (found := re.match(r"(?:(\S+) +)?(\w+)\(", rest)):
                method = self.unnamed_scope()
                self.bind(
                    method, RESULT, self.typed(None, found[1] or spelled) or self.assigned(UNKNOWN_VALUE)
                )
                self.add_member(self.scope, found[2], self.assigned((HERE, method)))

    # Members

    def on_function(self, node: Node, parts: Parts) -> None:
        if not (name := self.name_of(node)):
            return
        holder, tags = self.scope, self._tags(node)
        documented = {variable: spelled for tag, spelled, variable, _ in tags if tag == "param"}
        scope = self._define(SymbolKind.FUNCTION, name, node)
        if node.type == "method_declaration":
            self._replace_member(name, scope)
        else:
            self.publish(name, Binding(BindingForm.DEFINITION, (), scope))
        for each in children_of(node.child_by_field_name("parameters"), "property_promotion_parameter"):
            variable = self.name_of(each).lstrip("&$")
            self._add_property(variable, each, each.child_by_field_name("type"), documented.get(variable))
        self.enter(scope, node)
        self._declare_templates(tags)
        overrides = name != "__construct" and (holder, BASES) in self.facts.bindings
        self.add_parameters(node, documented, (SUPER, name) if overrides else UNKNOWN_VALUE)
        returned = next((spelled for tag, spelled, _, _ in reversed(tags) if tag == "return"), None)
        native = node.child_by_field_name("return_type")
        if "static" in (returned, self.name_of(node, "return_type")) or returned == "$this":
            self.bind(scope, RESULT, Binding(BindingForm.INSTANCE, (), holder))
        else:
            self._set_type(scope, self.typed(native, returned))
        if overrides and scope in self.untyped and "@inheritdoc" in self.comment_above(node).lower():
            self.bind(scope, RESULT, self.assigned((SUPER, name, CALL)))
        if overrides:
            self.note_override(name, node.child_by_field_name("name") or node)

    def on_property(self, node: Node, parts: Parts) -> None:
        documented = next(
            (spelled for tag, spelled, _, _ in reversed(self._tags(node)) if tag == "var"), None
        )
        scopes = [
            self._add_property(self.name_of(each)[1:], node, node.child_by_field_name("type"), documented)
            for each in children_of(node, "property_element")
        ]
        if len(scopes) == 1:
            self.enter(scopes[0], node)

    def _add_property(self, name: str, node: Node, native: Node | None, documented: str | None) -> str:
        scope = self._define(SymbolKind.VARIABLE, name, node)
        self._replace_member(property_name(name), scope)
        self._set_type(scope, self.typed(native, documented))
        return scope

    def on_constants(self, node: Node, parts: Parts) -> None:
        for each in children_of(node, "const_element"):
            name = self.text(each.named_children[0])
            scope = self._define(SymbolKind.VARIABLE, name, node)
            if self.scope in self.namespaces:
                self.publish(name, Binding(BindingForm.DEFINITION, (), scope))
            else:
                self._replace_member(tagged(name, "const"), scope)
            self.bind(scope, RESULT, self.assigned(self.expression(each.named_children[-1])))

    def on_case(self, node: Node, parts: Parts) -> None:
        scope = self._define(SymbolKind.VARIABLE, self.name_of(node), node)
        self._replace_member(tagged(self.name_of(node), "const"), scope)
        self.bind(scope, RESULT, self.of_type((HERE, self.scope)))

    def on_invocation(self, node: Node, parts: Parts) -> None:
        super().on_invocation(node, parts)
        if node.type == "function_call_expression" and (found := _DEFINE.match(self.source, node.start_byte)):
            name = found[1].decode()
            scope = self.define(SymbolKind.VARIABLE, name, node, owner="")
            self.publish(name, Binding(BindingForm.DEFINITION, (), scope), "")

    def _replace_member(self, name: str, scope: str) -> None:
        """A real member outranks one that a comment has promised."""
        self.facts.bindings[self.scope, f".{name}"] = [Binding(BindingForm.DEFINITION, (), scope)]

    def _set_type(self, scope: str, binding: Binding | None) -> None:
        if binding:
            self.bind(scope, RESULT, binding)
        else:
            self.untyped.add(scope)

    def _tags(self, node: Node) -> Tags:
        return list(tags_of(self.comment_above(node)))

    def _define(self, kind: SymbolKind, name: str, node: Node) -> str:
        scope = self.define(kind, name, node, summary=self.summary_of(node))
        first = next((each for each in node.children if each.type != "attribute_list"), node)
        self.set_signature(first, node.child_by_field_name("body"), node)
        return scope
