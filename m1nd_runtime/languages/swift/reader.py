"""Reads Swift's types, extensions and members into facts.

Every file publishes in one namespace. The import rules tell modules apart.
"""

import re
from itertools import pairwise
from typing import NamedTuple

from tree_sitter import Node

from m1nd_runtime.languages.base.reader import Parts
from m1nd_runtime.languages.facts import (
    BASES,
    HERE,
    HOLDER_KINDS,
    NAMESPACE,
    RESULT,
    Binding,
    BindingForm,
    Expression,
    Relation,
    SymbolKind,
    called,
    fit,
    kind_of,
    parameter,
    tagged,
    without_arguments,
)
from m1nd_runtime.languages.swift.bodies import BLOCKS, SwiftBodies
from m1nd_runtime.languages.swift.imports import IMPORTED, PLATFORM_MODULES, REEXPORTED, TARGETS, private_mark
from m1nd_runtime.languages.swift.types import TYPES, array_of
from m1nd_runtime.languages.swift.values import AS_VALUE, TRAILING, initialiser, labelled
from m1nd_runtime.languages.syntax import child_of_type, children_of, enclosing

_KINDS = {"struct": SymbolKind.STRUCT, "enum": SymbolKind.ENUM, "protocol": SymbolKind.INTERFACE}
_CALLABLE = re.compile(r"->|(?:Handler|Closure|Block|Callback|Completion|Action|Factory|Builder)\b|^\{")
_PRIVATE = re.compile(r"\b(?:file)?private\b(?!\(set)")
_TARGET = re.compile(rb"\.(?:target|executableTarget|testTarget|macro)\(")
_STATIC = re.compile(r"\b(?:static|class)\b")


class _Parameter(NamedTuple):
    label: str
    declared: Expression
    is_optional: bool
    is_callable: bool


class SwiftReader(SwiftBodies):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.open_namespace("")
        self._modules = self.unnamed_scope()
        self.open((HERE, self._modules))
        self._private_holders: set[str] = set()
        self._stored: dict[str, list[_Parameter]] = {}
        """For each struct with no initialiser of its own, the parameters of the one that it is given."""

    def finish(self) -> None:
        for scope, listed in self._stored.items():
            self.scope = scope
            function = self.unnamed_scope()
            self._bind_parameters(function, listed)
            for label in _first_labels(listed):
                self.bind(self.scope, initialiser(label), self.assigned((HERE, function)))
        super().finish()

    def on_import(self, node: Node, parts: Parts) -> None:
        module, *rest = self.text(child_of_type(node, "identifier") or node).split(".")
        self.bind("", IMPORTED, Binding(BindingForm.ALIAS, (module,), ""))
        if "@_exported" in self.text(node):
            self.publish(REEXPORTED, Binding(BindingForm.ALIAS, (module,), ""), "")
        if module not in PLATFORM_MODULES:
            self.bind(self._modules, f".{module}", Binding(BindingForm.ALIAS, (NAMESPACE, ""), ""))
            if rest:
                self.use_import((NAMESPACE, "", *rest), node)

    def on_invocation(self, node: Node, parts: Parts) -> None:
        """In Package.swift, a target may have a path of its own."""
        super().on_invocation(node, parts)
        if _TARGET.match(self.source, node.start_byte):
            given = {label: self.name_of(each, "value").strip('"') for label, each in self.arguments(node)}
            if "name" in given and "path" in given:
                self.bind("", TARGETS, Binding(BindingForm.ALIAS, (given["name"], given["path"]), ""))

    # Types

    def on_type_definition(self, node: Node, parts: Parts) -> None:
        name, word = node.child_by_field_name("name"), self.name_of(node, "declaration_kind")
        if name is None:
            return
        if word == "extension":
            extended = self.annotation(name)
            spelled = ".".join(each for each in without_arguments(extended) if each.isidentifier())
            scope = self.enter_extension(spelled or "_", node)
            self.extend(scope, extended)
            if _PRIVATE.search(self._modifiers(node)):
                self._private_holders.add(scope)
        else:
            scope = self._define(_KINDS.get(word, SymbolKind.CLASS), self.text(name), node)
            self._declare(self.text(name), Binding(BindingForm.DEFINITION, (), scope), node)
            self.enter(scope, node)
            self._declare_type_parameters(node, are_members=True)
            if word == "struct":
                self._stored[scope] = []
        self.bind(scope, "self", Binding(BindingForm.INSTANCE, (), scope))
        self.bind(scope, "Self", Binding(BindingForm.OWN_CLASS, (), scope))
        for each in children_of(node, "inheritance_specifier"):
            for base in children_of(child_of_type(each, "protocol_composition_type") or each, "user_type"):
                self.handled.add(base.id)
                self.derive(
                    Relation.IMPLEMENTS if word == "extension" else Relation.INHERITS,
                    self.annotation(base),
                    base,
                )
        for bound in self._constraints(node).get("Self", ()):
            self.bind(scope, BASES, Binding(BindingForm.ALIAS, bound, self.head_of(scope)))

    def on_alias(self, node: Node, parts: Parts) -> None:
        if name := self.name_of(node):
            scope = self._define(SymbolKind.TYPE, name, node)
            self._declare(name, Binding(BindingForm.DEFINITION, (), scope), node)
            self.enter(scope, node)
            self._declare_type_parameters(node)
            self.bind(scope, RESULT, self.of_type(self.type_in(node)))

    def _declare_type_parameters(self, node: Node, *, are_members: bool = False) -> None:
        listed = children_of(child_of_type(node, "type_parameters"), "type_parameter")
        constraints = self._constraints(node) if listed else {}
        for each in listed:
            name = self.text(each.named_children[0])
            bounds = [*map(self.annotation, children_of(each, *TYPES)), *constraints.get(name, ())]
            self.declare_type_parameters(self.scope, [(name, bounds)])
            if are_members:
                # Extensions see them too.
                self.bind(self.scope, f".{name}", self.facts.bindings[self.scope, name][0])

    def _constraints(self, node: Node) -> dict[str, list[Expression]]:
        found: dict[str, list[Expression]] = {}
        for listed in children_of(child_of_type(node, "type_constraints"), "type_constraint"):
            for each in listed.named_children:
                found.setdefault(self.name_of(each, "constrained_type"), []).append(self.type_in(each))
        return found

    # Members

    def on_function(self, node: Node, parts: Parts) -> None:
        word = node.type.partition("_")[0]
        name = word if word in ("init", "subscript", "deinit") else self.name_of(node)
        if not name:
            return
        holder, scope = self.scope, self._define(SymbolKind.FUNCTION, name, node)
        self.enter(scope, node)
        self._declare_type_parameters(node)
        listed = self._parameters(node)
        self._bind_parameters(scope, listed)
        returned = self.results[scope] = self.annotation(child_of_type(node, *TYPES))
        is_own = returned == ("Self",) or name == "init"
        self.bind(
            scope, RESULT, Binding(BindingForm.INSTANCE, (), holder) if is_own else self.of_type(returned)
        )
        modifiers = self._modifiers(node)
        is_static = _STATIC.search(modifiers) is not None
        most = (
            None
            if any(each.children[-1].type == "..." for each in children_of(node, "parameter"))
            else len(listed)
        )
        least = sum(not each.is_optional for each in listed)
        binding = Binding(BindingForm.DEFINITION, fit(least, most, is_static=is_static), scope)
        self.scope = holder
        for label in _first_labels(listed):
            if name == "init":
                self.bind(holder, initialiser(label), binding)
                self._announce(holder, initialiser(label))
                self._stored.pop(holder, None)
            else:
                self._declare(tagged(name, label), binding, node)
        if name != "init":
            self._declare(tagged(name, AS_VALUE), binding, node)
        self.scope = scope
        if name != "init" and not _PRIVATE.search(modifiers):
            self.note_override(
                called(tagged(name, listed[0].label if listed else ""), len(listed)), _keyword(node)
            )

    def _parameters(self, node: Node) -> list[_Parameter]:
        found: list[_Parameter] = []
        for each in node.children:
            if each.type == "=" and found:
                found[-1] = found[-1]._replace(is_optional=True)
            elif each.type == "parameter" and (names := children_of(each, "simple_identifier")):
                is_unlabelled = node.type == "subscript_declaration" and len(names) == 1
                declared, is_variadic = self.type_in(each), each.children[-1].type == "..."
                label = "_" if is_unlabelled else self.text(names[0])
                found.append(
                    _Parameter(label, declared, is_variadic, bool(_CALLABLE.search(self.text(each))))
                )
                own = self.of_type(array_of(declared) if is_variadic else declared)
                self.add_local(self.text(names[-1]), own, each.end_byte, node.end_byte)
        return found

    def _bind_parameters(self, scope: str, listed: list[_Parameter]) -> None:
        unlabelled = 0
        for each in listed:
            name = parameter(unlabelled) if each.label == "_" else labelled(each.label)
            unlabelled += each.label == "_"
            self.bind(scope, name, self.of_type(each.declared))
        # A trailing closure is for the first parameter that needs one, or else for the last.
        needed = [each for each in listed if each.is_callable and not each.is_optional]
        for each in needed[:1] or listed[-1:]:
            self.bind(scope, labelled(TRAILING), self.of_type(each.declared))

    def on_property(self, node: Node, parts: Parts) -> None:
        groups: list[list[Node]] = []
        for each in node.children:
            if each.type == "pattern":
                groups.append([])
            if groups:
                groups[-1].append(each)
        is_local = node.parent is not None and node.parent.type == "statements"
        for pattern, *rest in groups:
            declared = next((each for each in rest if each.type == "type_annotation"), None)
            value = next((after for each, after in pairwise(rest) if each.type == "="), None)
            if is_local:
                self._add_local(node, pattern, declared, value)
            elif name := child_of_type(pattern, "simple_identifier"):
                scope = self._add_property(self.text(name), node, declared, value)
                if len(groups) == 1:
                    self.enter(scope, node)

    def _add_local(self, node: Node, pattern: Node, declared: Node | None, value: Node | None) -> None:
        reach = ((value or pattern).end_byte, enclosing(node, BLOCKS).end_byte)
        if declared is not None and (name := child_of_type(pattern, "simple_identifier")):
            self.add_local(self.text(name), self.of_type(self.annotation(declared)), *reach)
        else:
            self.bind_pattern(pattern.children, self.expression(value), reach, binds=True)

    def _add_property(self, name: str, node: Node, declared: Node | None, value: Node | None) -> str:
        scope, modifiers = self._define(SymbolKind.VARIABLE, name, node), self._modifiers(node)
        names = [name, tagged(name, AS_VALUE)]
        is_callable = bool((spelled := declared or value) and _CALLABLE.search(self.text(spelled)[:200]))
        if is_callable:
            names += [tagged(name, label) for label in ("", "_", TRAILING)]
        for each in names:
            self._declare(each, Binding(BindingForm.DEFINITION, (), scope), node)
        if declared is not None:
            self.results[scope] = self.annotation(declared)
            self.bind(scope, RESULT, self.of_type(self.results[scope]))
        else:
            self.bind(scope, RESULT, self.assigned(self.expression(value)))
        if (
            self.scope in self._stored
            and not _STATIC.search(modifiers)
            and not child_of_type(node, "computed_property")
        ):
            is_optional = value is not None or (declared is not None and self.text(declared).endswith("?"))
            self._stored[self.scope].append(
                _Parameter(name, self.annotation(declared), is_optional, is_callable)
            )
        if not _PRIVATE.search(modifiers):
            holder, self.scope = self.scope, scope
            self.note_override(name, _keyword(node))
            self.scope = holder
        return scope

    def on_cases(self, node: Node, parts: Parts) -> None:
        for name in children_of(node, "simple_identifier"):
            scope = self._define(SymbolKind.VARIABLE, self.text(name), node)
            names, value = (
                [self.text(name), tagged(self.text(name), AS_VALUE)],
                self.of_type((HERE, self.scope)),
            )
            payload = name.next_named_sibling
            if payload is not None and payload.type == "enum_type_parameters":
                function = self.unnamed_scope()
                self.bind(function, RESULT, value)
                value = self.assigned((HERE, function))
                names.append(tagged(self.text(name), self._bind_payload(function, payload)))
            self.bind(scope, RESULT, value)
            for each in names:
                self.add_member(self.scope, each, Binding(BindingForm.DEFINITION, (), scope))

    def _bind_payload(self, function: str, payload: Node) -> str:
        """Bind the payload of an enum's case, and return its first label."""
        labels: list[str] = []
        label = "_"
        for each in payload.named_children:
            if each.type == "simple_identifier":
                label = self.text(each)
            elif each.type in TYPES:
                for name in (parameter(len(labels)), labelled(label)):
                    self.bind(function, name, self.of_type(self.annotation(each)))
                labels.append(label)
                label = "_"
        return labels[0] if labels else ""

    def _declare(self, name: str, binding: Binding, node: Node) -> None:
        is_private = self.scope in self._private_holders or _PRIVATE.search(self._modifiers(node))
        if is_private and not self.scope:
            self.bind("", name, binding)
            return
        self.declare(name, binding)
        if is_private and kind_of(self.scope) in HOLDER_KINDS:
            self.facts.bindings["", private_mark(name)] = []

    def _modifiers(self, node: Node) -> str:
        listed = node.child(0)
        if listed is None or listed.type != "modifiers":
            return "class" if listed is not None and listed.type == "class" else ""
        return " ".join(self.text(each) for each in listed.named_children if each.type != "attribute")

    def _define(self, kind: SymbolKind, name: str, node: Node) -> str:
        scope = self.define(kind, name, node, summary=self.summary_of(node))
        listed = child_of_type(node, "modifiers")
        words = [each for each in listed.named_children if each.type != "attribute"] if listed else []
        body = node.child_by_field_name("body") or child_of_type(
            node, "computed_property", "willset_didset_block"
        )
        self.set_signature(
            words[0] if words else _keyword(node),
            body or node.child_by_field_name("value") if kind is not SymbolKind.TYPE else None,
            node,
        )
        return scope


def _keyword(node: Node) -> Node:
    return next((each for each in node.children if each.type != "modifiers"), node)


def _first_labels(listed: list[_Parameter]) -> list[str]:
    """The labels that a call can begin with, and "" if it can have no arguments."""
    found = []
    for each in listed:
        found += [each.label, TRAILING] if each.is_callable or each is listed[-1] else [each.label]
        if not each.is_optional:
            return list(dict.fromkeys(found))
    return list(dict.fromkeys([*found, ""]))
