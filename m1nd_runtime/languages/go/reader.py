"""Reads Go's definitions and imports into facts."""

import re

from tree_sitter import Node

from m1nd_runtime.languages.base.lexical import last_child
from m1nd_runtime.languages.base.reader import UNKNOWN_VALUE, Parts, line_of
from m1nd_runtime.languages.base.structural_types import add_shape, publish_interface
from m1nd_runtime.languages.facts import (
    BASES,
    HERE,
    MODULE,
    RESULT,
    SATISFIED,
    Binding,
    BindingForm,
    Expression,
    Relation,
    SymbolKind,
    Use,
    generic,
    kind_of,
    without_arguments,
)
from m1nd_runtime.languages.go.bodies import GoBodies
from m1nd_runtime.languages.go.expressions import listed_types
from m1nd_runtime.languages.go.imports import BY_ITS_NAME, PACKAGE, is_never_imported
from m1nd_runtime.languages.syntax import children_of

_KINDS = {"struct_type": SymbolKind.STRUCT, "interface_type": SymbolKind.INTERFACE}
_NAME_IN_PATH = re.compile(r"(?:^|/)(?:go-)?(\w+)(?:[.-]go)?(?:[./]v\d+)?$")
_QUALIFIER_OR_SPACE = re.compile(r"\b\w++\.(?!\.)|\s+")
_SAME_TYPES = {"interface{}": "any", "uint8": "byte", "int32": "rune"}
_OTHER_SPELLINGS = re.compile(r"interface\{\}|\buint8\b|\bint32\b")
_FUNCTION_TYPE = re.compile(r"func\(.*")


class GoReader(GoBodies):
    BETWEEN_DOC_AND_DEFINITION = (b"//go:", b"//nolint", b"//export")

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self._package = ""
        self._summary = ""
        self._imports: list[tuple[str, str | None, Node]] = []
        self._extensions: dict[tuple[str, ...], str] = {}
        self._named_bodies: set[int] = set()
        self._constant: tuple[Node | None, list[Node]] = (None, [])
        """The type and values that a constant without any repeats."""

    def file_summary(self, root: Node) -> str:
        return self._summary

    def on_package(self, node: Node, parts: Parts) -> None:
        self._package = self.text(node)
        summary = self.comment_above(node)
        self._summary = "" if summary.startswith("Copyright") else summary
        self.bind("", PACKAGE, Binding(BindingForm.ALIAS, (self._package,), ""))
        if is_never_imported(self._package):
            # It shares its folder with a package that must not see its names.
            self.set_namespace(self._package)
            self.open_namespace(self._package)

    def on_import(self, node: Node, parts: Parts) -> None:
        path, name = node.child_by_field_name("path"), node.child_by_field_name("name")
        if path:
            self._imports.append((self.text(path).strip('"`'), self.text(name) if name else None, node))

    def finish(self) -> None:
        super().finish()
        for path, alias, node in self._imports:
            guessed = _NAME_IN_PATH.search(path)
            name = alias or (guessed[1] if guessed else "")
            if alias == ".":
                self.open((MODULE, path))
            elif name in self.qualified:
                self.bind("", name, Binding(BindingForm.ALIAS, (MODULE, path), ""))
                for member in self.qualified[name]:
                    self.use_import((MODULE, path, member), node)
            elif not alias:
                # Go refuses an unused import, so this package has a name that its path does not show.
                self.open((MODULE, path + BY_ITS_NAME))

    def on_function(self, node: Node, parts: Parts) -> None:
        if name := node.child_by_field_name("name"):
            self._bind_top(name, self._function(node, name))
            self._enter_function(node)

    def on_method(self, node: Node, parts: Parts) -> None:
        name, receivers = node.child_by_field_name("name"), listed_types(node.child_by_field_name("receiver"))
        receiver = self.annotation(receivers[0]) if receivers else UNKNOWN_VALUE
        if name is None or not receiver[0].isidentifier():
            return
        if holder := self._extensions.get(receiver):
            self.enter(holder, node)
        else:
            holder = self._extensions[receiver] = self.enter_extension(receiver[0], node)
            names = [step for step in receiver[1:] if step.isidentifier()]
            self.declare_type_parameters(holder, [(each, []) for each in names])
            self.extend(holder, generic(receiver[:1], [(each,) for each in names]))
        scope = self._method(node, name)
        satisfied = (SATISFIED, self.text(name))
        self.facts.uses.append(Use(Relation.OVERRIDES.value, satisfied, holder, scope, line_of(node)))
        self._enter_function(node)

    def on_type(self, node: Node, parts: Parts) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("type")
        if name is None or body is None:
            return
        kind = _KINDS.get(body.type, SymbolKind.TYPE)
        scope = self.define(kind, self.text(name), node, summary=self.comment_above(node))
        self._bind_top(name, scope)
        self.enter(scope, node)
        self._declare_type_parameters(node)
        if kind is not SymbolKind.TYPE:
            self._named_bodies.add(body.id)
        elif node.type == "type_alias":
            self.bind(scope, RESULT, Binding(BindingForm.DECLARED, self.annotation(body), scope))
        else:
            self.bind(scope, BASES, Binding(BindingForm.ALIAS, self.annotation(body), scope))
        if kind is not SymbolKind.INTERFACE and node.type != "type_alias":
            self.facts.uses.append(Use(Relation.IMPLEMENTS.value, (SATISFIED,), scope, scope, line_of(node)))

    def on_members(self, node: Node, parts: Parts) -> None:
        is_named = node.id in self._named_bodies
        if not is_named:
            self.enter(self.scope_for(node), node)
        if node.type == "struct_type":
            for field in children_of(last_child(node)):
                self._field(field, is_named)
        else:
            self._interface(node, is_named)

    def on_variables(self, node: Node, parts: Parts) -> None:
        names = [each for each in node.children_by_field_name("name") if each.is_named]
        declared, values = node.child_by_field_name("type"), children_of(node.child_by_field_name("value"))
        if node.type == "const_spec":
            self._constant = declared, values = (declared, values) if values else self._constant
        scopes = []
        for position, name in enumerate(names):
            if declared:
                how, meaning = BindingForm.DECLARED, self.annotation(declared)
            else:
                how, meaning = BindingForm.ASSIGNED, self.nth_value(values, position, len(names))
            if self.scope or self.text(name) == "_":
                self.declare_local(name, how, meaning, node.end_byte)
                continue
            scopes.append(
                self.define(SymbolKind.VARIABLE, self.text(name), node, summary=self.comment_above(node))
            )
            self._bind_top(name, scopes[-1])
            self.bind(scopes[-1], RESULT, Binding(how, meaning, ""))
        if len(scopes) == 1:
            self.enter(scopes[0], node)

    def _bind_top(self, name: Node, scope: str) -> None:
        self.handled.add(name.id)
        spelled, binding = self.text(name), Binding(BindingForm.DEFINITION, (), scope)
        if spelled not in ("_", "init"):
            self.bind(self.scope, spelled, binding)
            if not self.scope:
                self.publish(spelled, binding)

    def _function(self, node: Node, name: Node) -> str:
        body, summary = node.child_by_field_name("body"), self.comment_above(node)
        return self.define(SymbolKind.FUNCTION, self.text(name), node, body=body, summary=summary)

    def _enter_function(self, node: Node) -> None:
        self.enter(self.facts.definitions[-1].scope, node)
        self._declare_type_parameters(node)
        self.bind_results(self.scope, node)
        self.declare_parameters(node)

    def _method(self, node: Node, name: Node) -> str:
        scope, spelled = self._function(node, name), self.text(name)
        self.add_member(self.scope, spelled, Binding(BindingForm.DEFINITION, (), scope))
        sides = [listed_types(node.child_by_field_name(field)) for field in ("parameters", "result")]
        types = [",".join([self._shape(each) for each in side if each]) for side in sides]
        # Another package's lower-case method is another method.
        known_as = spelled if spelled[:1].isupper() else f"{self._package}.{spelled}"
        add_shape(self, known_as, "/".join(str(len(side)) for side in sides), "/".join(types))
        return scope

    def _shape(self, declared: Node) -> str:
        """A type as any package would spell it."""
        plain = _FUNCTION_TYPE.sub("func", _QUALIFIER_OR_SPACE.sub("", self.text(declared)))
        return _OTHER_SPELLINGS.sub(lambda found: _SAME_TYPES[found[0]], plain)

    def _declare_type_parameters(self, node: Node) -> None:
        declared: list[tuple[str, list[Expression]]] = []
        for each in children_of(node.child_by_field_name("type_parameters")):
            bound = self.annotation(each.child_by_field_name("type"))
            for name in each.children_by_field_name("name"):
                if name.is_named:
                    self.handled.add(name.id)
                    declared.append((self.text(name), [bound]))
        self.declare_type_parameters(self.scope, declared)

    def _field(self, field: Node, is_named: bool) -> None:
        declared = field.child_by_field_name("type")
        if declared is None:
            return
        meaning = Binding(BindingForm.DECLARED, self.annotation(declared), self.scope)
        names = [self.text(each) for each in field.children_by_field_name("name") if each.is_named]
        if not names:
            self._embed(declared, is_named)
            self.bind(self.scope, f".{without_arguments(meaning.expression)[-1]}", meaning)
        for name in names:
            binding = meaning
            if is_named and name != "_":
                scope = self.define(SymbolKind.VARIABLE, name, field, summary=self.comment_above(field))
                self.bind(scope, RESULT, meaning)
                binding = Binding(BindingForm.DEFINITION, (), scope)
            self.bind(self.scope, f".{name}", binding)

    def _embed(self, declared: Node, is_named: bool) -> None:
        if is_named:
            self.handled.add(declared.id)
            self.derive(Relation.INHERITS, self.annotation(declared), declared)
        else:
            self.add_base(self.scope, self.annotation(declared))

    def _interface(self, node: Node, is_named: bool) -> None:
        is_constraint = False
        for element in children_of(node):
            if name := element.child_by_field_name("name"):
                if is_named:
                    self.bind_results(self._method(element, name), element)
                else:
                    scope = self.unnamed_scope()
                    self.bind_results(scope, element)
                    self.bind(
                        self.scope, f".{self.text(name)}", Binding(BindingForm.ALIAS, (HERE, scope), "")
                    )
            elif element.named_child_count == 1 and element.children[0].type != "negated_type":
                self._embed(element.children[0], is_named)
            else:
                is_constraint = True
        if kind_of(self.scope) == SymbolKind.INTERFACE and self.scope.count("/") == 1 and not is_constraint:
            publish_interface(self)
