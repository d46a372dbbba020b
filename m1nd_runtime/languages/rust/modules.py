"""Reads Rust's `mod`, `use` and `extern crate`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from m1nd_runtime.languages.base.lexical import last_child
from m1nd_runtime.languages.base.reader import Parts, line_of
from m1nd_runtime.languages.facts import (
    EXTENSION,
    HERE,
    MODULE,
    PASSED_ON,
    Binding,
    BindingForm,
    Expression,
    Relation,
    SymbolKind,
    Use,
    kind_of,
    symbol_of,
)
from m1nd_runtime.languages.rust.imports import (
    AT_PATH,
    CHILD,
    CRATE,
    EXTERN,
    ITEMS,
    MACRO_USE,
    PARENT_OF,
    module_name,
)
from m1nd_runtime.languages.rust.macros import RustMacros
from m1nd_runtime.languages.syntax import children_of

_GLOB = "*"
_CONDITION = re.compile(rb"#\[cfg\(([^\]]*)\)\]\s*(?:pub(?:\(\w+\))?\s+)?use\s+\Z")
_CONDITION_REACH = 200


class _Import(NamedTuple):
    names: list[str]
    known_as: str
    scope: str
    line: int


class RustModules(RustMacros):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.module_path: str | None = None
        """A `#[path]` waits here for its module."""
        self.shares_macros = False
        self.renamed: dict[str, str] = {}
        """The types that aliases stand for. An `impl` is published under its type's own name."""
        self._imports: list[_Import] = []
        self._conditional: dict[tuple[str, bytes], _Import] = {}

    def declare(self, name: str, binding: Binding) -> None:
        kind = kind_of(self.scope)
        if kind in (SymbolKind.TRAIT, SymbolKind.ENUM, EXTENSION):
            self.add_member(self.scope, name, binding)
            return
        self.bind(self.scope, name, binding)
        if kind == SymbolKind.MODULE:
            self.bind(self.scope, f".{name}", binding)
        if binding.how == BindingForm.DEFINITION:
            # So that a use which cannot be followed is not taken for a library's.
            self.mark(ITEMS, name)

    def on_module(self, node: Node, parts: Parts) -> None:
        path, shares_macros = self.module_path, self.shares_macros
        self.module_path, self.shares_macros = None, False
        name, body = self.text(node.child_by_field_name("name") or node), node.child_by_field_name("body")
        if body:
            scope = self.define(SymbolKind.MODULE, name, node, body=body, summary=self.comment_above(node))
            self.declare(name, Binding(BindingForm.DEFINITION, (), scope))
            self.declared_modules[self.scope, name] = (HERE, scope)
            self.enter(scope, node)
            return
        inline = symbol_of(self.module).qualified.split(".") if self.module else []
        specifier = f"{AT_PATH if path and not inline else CHILD}{'/'.join([*inline, path or name])}"
        module = self.declared_modules[self.scope, name] = (MODULE, specifier)
        self.declare(name, Binding(BindingForm.ALIAS, module, ""))
        self.publish(
            PARENT_OF + module_name(path or name),
            Binding(BindingForm.ALIAS, (*module, MACRO_USE) if shares_macros else module, ""),
        )
        self.use_import(module, node)

    def on_extern_crate(self, node: Node, parts: Parts) -> None:
        name, self.shares_macros = self.text(node.child_by_field_name("name") or node), False
        alias, crate = node.child_by_field_name("alias"), (MODULE, CRATE if name == "self" else EXTERN + name)
        self.declared_modules[self.scope, self.text(alias) if alias else name] = crate
        self.declare(self.text(alias) if alias else name, Binding(BindingForm.ALIAS, crate, ""))
        self.use_import(crate, node)

    def on_use(self, node: Node, parts: Parts) -> None:
        condition = _CONDITION.search(
            self.source, max(0, node.start_byte - _CONDITION_REACH), node.start_byte
        )
        for each in self._flatten_use(node):
            self._imports.append(each)
            if condition and each.known_as == _GLOB:
                self._conditional[self.scope, b"".join(condition[1].split())] = each
            if each.known_as.isidentifier() and each.known_as != "_":
                self.renamed[each.known_as] = each.names[-1]
            if len(each.names) > 1:
                self.imported_from[each.known_as] = each.names[0] or each.names[1]

    def finish(self) -> None:
        super().finish()
        brought = {(each.scope, each.known_as) for each in self._imports if each.names[0] != each.known_as}
        # Of `#[cfg(x)] use a::*` and `#[cfg(not(x))] use b::*`, neither can be said to be the one.
        rivals = [
            each
            for (scope, condition), first in self._conditional.items()
            if (second := self._conditional.get((scope, b"not(%s)" % condition)))
            for each in (first, second)
        ]
        for each in self._imports:
            self.scope = each.scope
            target = self._target(each, brought)
            if each.known_as == _GLOB and each not in rivals:
                self.open(target)
                # A module's children see even its private imports, by `use super::*`.
                if not (each.names[-1][:1].isupper() and self.scope != self.module):
                    self.bind(self.scope, PASSED_ON, Binding(BindingForm.ALIAS, target, self.scope))
            elif each.known_as not in ("_", _GLOB):
                self.declare(each.known_as, Binding(BindingForm.ALIAS, target, self.scope))
            if each.known_as in self.invoked:
                target = self.macro_named(each.names)
            self.facts.uses.append(Use(Relation.IMPORTS.value, target, self.scope, self.module, each.line))
        self.scope = ""
        self.open((MODULE, EXTERN))

    def _target(self, imported: _Import, brought: set[tuple[str, str]]) -> Expression:
        names, first = self.rooted(imported.names), imported.names[0]
        own = self.declared_modules.get((self.module, imported.known_as))
        if own and imported.known_as in imported.names[:-1]:
            return (*own, *imported.names[imported.names.index(imported.known_as) + 1 :])
        if names[0] != first or not first.islower():
            return names
        # Looked up as a plain name, these would depend on the very import that they are part of.
        is_circular = first == imported.known_as or (
            imported.known_as == _GLOB
            and self.declaring_scope(first) is None
            and not {(scope, first) for scope in (self.scope, self.module, "")} & brought
        )
        return (
            (*self.origin(first), *names[1:])
            if is_circular or (self.module, first) in self.declared_modules
            else names
        )

    def _flatten_use(self, whole: Node) -> Iterator[_Import]:
        pending: list[tuple[Node, list[str]]] = [(whole, [])]
        while pending:
            node, prefix = pending.pop()
            if node.type in ("use_list", "scoped_use_list"):
                path = node.child_by_field_name("path")
                prefix = prefix + self.segments(path)[0] if path else prefix
                pending += [
                    (each, prefix) for each in reversed(children_of(node.child_by_field_name("list") or node))
                ]
                continue
            alias = node.child_by_field_name("alias")
            path = (
                last_child(node)
                if node.type == "use_wildcard"
                else node.child_by_field_name("path")
                if alias
                else node
            )
            names = prefix + (self.segments(path)[0] if path else [])
            if names[1:] and names[-1] == "self":
                names.pop()
            if names:
                known_as = _GLOB if node.type == "use_wildcard" else self.text(alias) if alias else names[-1]
                yield _Import(names, known_as, self.scope, line_of(node))
