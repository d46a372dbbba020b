"""Reads the types, namespaces and templates of C and C++."""

import re

from tree_sitter import Node

from m1nd_runtime.languages.base.lexical import last_child
from m1nd_runtime.languages.base.reader import Parts
from m1nd_runtime.languages.c.bodies import CBodies
from m1nd_runtime.languages.c.declarators import parse_declarator
from m1nd_runtime.languages.c.imports import LINKED_TYPE, USING
from m1nd_runtime.languages.facts import (
    HOLDER_KINDS,
    NAMESPACE,
    RESULT,
    Binding,
    BindingForm,
    Expression,
    Relation,
    SymbolKind,
    generic,
    kind_of,
    parent_of,
)
from m1nd_runtime.languages.syntax import children_of

Segments = list[tuple[str, Node | None]]

_NAMESPACE_MACRO = re.compile(rb"([A-Za-z0-9]+)_\w*NAMESPACE")
_MAX_NAMESPACES = 8


class CRecords(CBodies):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.templates: dict[int, tuple[Node, list[list[str]]]] = {}
        """Each templated declaration has its outermost `template`, and the names in each list of
        parameters."""
        self._associated: dict[str, None] = {}
        self._named_by_typedef: dict[int, tuple[str, Node]] = {}

    def declare(self, name: str, binding: Binding) -> None:
        if kind_of(self.scope).isdigit() and self.scope not in self.namespaces:
            self.bind(self.scope, f".{name}", binding)
        else:
            super().declare(name, binding)

    def define_templated(self, kind: SymbolKind, name: str, node: Node, body: Node | None = None) -> str:
        """Record a definition, which starts at its `template` if it has one."""
        whole = self.templates.get(node.id, (node,))[0]
        return self.define(kind, name, whole, body=body, summary=self.comment_above(whole))

    def enter_template(self, scope: str, node: Node, skipped: int = 0) -> None:
        lists = self.templates.get(node.id, (node, []))[1][skipped:]
        self.enter(scope, node)
        self.declare_type_parameters(scope, [(name, []) for names in lists[-1:] for name in names])

    def enter_qualifiers(self, qualifiers: Segments, node: Node) -> int:
        """Enter the classes in `void shop::Door::open()`. Returns how many template lists they took."""
        lists, taken = self.templates.get(node.id, (node, []))[1], 0
        names = [name for name, _ in qualifiers]
        root: Expression = () if names[0] else (NAMESPACE, "")
        for position, (name, given) in enumerate(qualifiers):
            # A lower-case name before the last is taken for a namespace.
            if name and (position == len(names) - 1 or name[0].isupper()):
                holder = self.enter_extension(name, node)
                own = lists[taken] if given and taken < len(lists) else []
                taken += bool(given)
                self.declare_type_parameters(holder, [(each, []) for each in own])
                whole = (*root, *filter(None, names[: position + 1]))
                self.extend(holder, generic(whole, [(each,) for each in own]))
                self.bind(holder, "this", Binding(BindingForm.INSTANCE, (), holder))
        for end in range(len(names), 0, -1):
            self._open_everywhere(".".join(filter(None, names[:end])))
        return taken

    # Namespaces

    def on_namespace(self, node: Node, parts: Parts) -> None:
        named, outer = node.child_by_field_name("name"), self.namespace
        names = (
            [name for name, _ in self.segments(named)] if named and node.children[0].type != "inline" else []
        )
        if (macro := _NAMESPACE_MACRO.match(self.source, node.start_byte)) and not outer:
            names = [macro[1].decode().lower()]
        listed = [".".join(filter(None, [outer, *names[:end]])) for end in range(len(names), 0, -1)]
        self.set_namespace(listed[0] if listed else outer, node)
        for each in listed:
            self.open_namespace(each)

    def on_namespace_alias(self, node: Node, parts: Parts) -> None:
        if name := node.child_by_field_name("name"):
            self.declare(self.text(name), Binding(BindingForm.ALIAS, self.path(last_child(node)), self.scope))

    def on_using(self, node: Node, parts: Parts) -> None:
        named = last_child(node)
        names = [name for name, _ in self.segments(named)]
        self.mark_handled(named)
        if any(each.type == "namespace" for each in node.children):
            self._open_everywhere(".".join(filter(None, names)))
            if not self.scope:
                self.mark(USING, USING)
        elif named and len(names) > 1:
            self.refer(self.path(named), named)
            if kind_of(self.scope) not in HOLDER_KINDS:
                self.declare(names[-1], Binding(BindingForm.ALIAS, self.path(named), self.scope))
                self._associated[".".join(filter(None, names[:-1]))] = None

    def finish(self) -> None:
        super().finish()
        # A function is also found in the namespace of its arguments' types, which is likely one of these.
        for each in self._associated:
            if each != "std":
                self.open_namespace(each)

    def _open_everywhere(self, dotted: str) -> None:
        """Open the name within each enclosing namespace, since it may be relative to any of them."""
        around = self.namespace.split(".")[:_MAX_NAMESPACES] if self.namespace else []
        for end in range(len(around), -1, -1) if dotted and dotted != "std" else ():
            self.open_namespace(".".join([*around[:end], dotted]))

    # Types

    def on_template(self, node: Node, parts: Parts) -> None:
        whole, lists = self.templates.pop(node.id, (node, []))
        names = []
        for each in children_of(node.child_by_field_name("parameters")):
            name = (
                each.child_by_field_name("name")
                or parse_declarator(each.child_by_field_name("declarator")).name
                or last_child(each)
            )
            if name:
                self.handled.add(name.id)
            names.append(self.text(name) if name and name.child_count == 0 else "_")
        if inner := last_child(node):
            self.templates[inner.id] = (whole, [*lists, names])

    def on_record(self, node: Node, parts: Parts) -> None:
        named, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if body is None:
            if named and named.type == "type_identifier":
                self.announce(self.text(named))
            return
        scope = self._define_type(
            SymbolKind.CLASS if node.type == "class_specifier" else SymbolKind.STRUCT, node
        )
        if scope is None:
            self.enter(self.scope_for(node), node)
            return
        self.bind(scope, "this", Binding(BindingForm.INSTANCE, (), scope))
        for clause in node.named_children:
            for base in children_of(clause) if clause.type == "base_class_clause" else ():
                if base.type in ("type_identifier", "qualified_identifier", "template_type"):
                    self.mark_handled(base)
                    self.derive(Relation.INHERITS, self.annotation(base), base)

    def on_enum(self, node: Node, parts: Parts) -> None:
        body = node.child_by_field_name("body")
        enum = self._define_type(SymbolKind.ENUM, node) if body else None
        is_scoped = any(each.type in ("class", "struct") for each in node.children)
        here, outer = self.scope, parent_of(enum) if enum else self._owner_scope()
        for each in children_of(body):
            if name := each.child_by_field_name("name"):
                self.scope = enum or outer
                binding = Binding(
                    BindingForm.DEFINITION,
                    (),
                    self.define_templated(SymbolKind.VARIABLE, self.text(name), each),
                )
                self.declare(self.text(name), binding)
                if enum and not is_scoped:
                    self.scope = outer
                    self.declare(self.text(name), binding)
        self.scope = here

    def on_typedef(self, node: Node, parts: Parts) -> None:
        written = node.child_by_field_name("type") or node
        tag = written.child_by_field_name("name") if written.type.endswith("_specifier") else None
        meant: Expression | None = None
        for each in node.children_by_field_name("declarator"):
            declarator = parse_declarator(each)
            if declarator.name is None:
                continue
            self.handled.add(declarator.name.id)
            name = self.text(declarator.name)
            if tag is None and meant is None and written.child_by_field_name("body"):
                self._named_by_typedef[written.id], meant = (name, node), (name,)
            elif tag is None or self.text(tag) != name:
                self._alias(name, node, meant or self.declared_type(node, declarator))

    def on_alias(self, node: Node, parts: Parts) -> None:
        if name := node.child_by_field_name("name"):
            self.handled.add(name.id)
            self._alias(self.text(name), node, self.annotation(node.child_by_field_name("type")))

    def _alias(self, name: str, node: Node, meant: Expression) -> None:
        scope = self.define_templated(SymbolKind.TYPE, name, node)
        self.declare(name, Binding(BindingForm.DEFINITION, (), scope))
        lists = self.templates.get(node.id, (node, []))[1]
        self.declare_type_parameters(scope, [(each, []) for names in lists[-1:] for each in names])
        self.bind(scope, RESULT, Binding(BindingForm.DECLARED, meant, self.head_of(scope)))
        if (
            len(node.children_by_field_name("declarator")) < 2
            and b"{" not in self.source[node.start_byte : node.end_byte]
        ):
            self.enter(scope, node)

    def _owner_scope(self) -> str:
        """Where a type that is defined here belongs: in C, not to the struct around it."""
        scope = self.scope
        while (
            scope not in self.namespaces
            and (kind_of(scope).isdigit() or not self.IS_CPP)
            and kind_of(scope) != SymbolKind.FUNCTION
        ):
            scope = parent_of(scope)
        return scope

    def _define_type(self, kind: SymbolKind, node: Node) -> str | None:
        """Define the type and enter it, if it has a name."""
        named, whole = node.child_by_field_name("name"), node
        if named:
            *qualifiers, (name, given) = self.segments(named)
            self.mark_handled(named)
        elif node.id in self._named_by_typedef:
            (name, whole), qualifiers, given = self._named_by_typedef[node.id], [], None
        else:
            return None
        if not name:
            return None
        self.enter(self._owner_scope(), node)
        skipped = self.enter_qualifiers(qualifiers, node) if qualifiers else 0
        scope = self.define_templated(kind, name, whole, node.child_by_field_name("body"))
        # Uses of a template go to the template, not to one of its special cases.
        if given is None:
            self.declare(name, Binding(BindingForm.DEFINITION, (), scope))
            self.mark(LINKED_TYPE, name)
        self.enter_template(scope, node, skipped)
        return scope
