"""Reads Ruby's classes, modules and methods into facts.

A class or module is a namespace for its constants. Each place that opens it adds to its published name, and
the import rules pick the one place that stands for it.
"""

import re

from tree_sitter import Node

from m1nd_runtime.languages.base.reader import UNKNOWN_VALUE, Parts
from m1nd_runtime.languages.facts import (
    HERE,
    LIBRARY,
    NAMESPACE,
    PASSED_ON,
    RESULT,
    Binding,
    BindingForm,
    Expression,
    Relation,
    SymbolKind,
    kind_of,
    parent_of,
)
from m1nd_runtime.languages.ruby import CORE_CLASSES
from m1nd_runtime.languages.ruby.macros import YARD_RESULT, RubyMacros
from m1nd_runtime.languages.ruby.values import SUPERCLASS
from m1nd_runtime.languages.syntax import children_of

_YARD_PARAMETER = re.compile(r"@param +(?:(\w+) +\[([^\]\n]*)\]|\[([^\]\n]*)\] +(\w+))")
_CLASS_MAKERS = {
    "Class.new": SymbolKind.CLASS,
    "Struct.new": SymbolKind.CLASS,
    "Data.define": SymbolKind.CLASS,
    "Module.new": SymbolKind.MODULE,
}
_MINITEST_BASES = ("Minitest::Test", "Minitest::Spec", "ActiveSupport::TestCase")
_MAGIC_COMMENT = re.compile(
    r"\A(?:\s*(?:!|frozen_string_literal:|(?:en)?coding:|typed:|rubocop:|:nodoc:).*)+"
)


class RubyReader(RubyMacros):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.open_namespace("")

    def comment_above(self, node: Node) -> str:
        return _MAGIC_COMMENT.sub("", super().comment_above(node))

    def on_class(self, node: Node, parts: Parts) -> None:
        if (name := node.child_by_field_name("name")) is not None:
            parent = children_of(node.child_by_field_name("superclass"))
            self._open_class(
                SymbolKind.CLASS if node.type == "class" else SymbolKind.MODULE, name, node, parent
            )

    def _open_class(self, kind: SymbolKind, name: Node, node: Node, parent: list[Node]) -> None:
        self.handled.add(name.id)
        *outer, own = path = self._full_path(self.text(name))
        spelled = self.text(name).strip(":").replace("::", ".")
        meant: Expression = (NAMESPACE, ".".join(outer), own)
        if not outer and own in CORE_CLASSES and not parent:
            scope, meant = self.enter_extension(own, node), (LIBRARY, own)
        else:
            scope = self.define(kind, spelled, node, summary=self.summary_of(node))
            self.publish(own, Binding(BindingForm.DEFINITION, (), scope), ".".join(outer))
            self.enter(scope, node)
        self.set_namespace(".".join(path))
        self.extend(scope, meant)
        self.bind(scope, "self", Binding(BindingForm.OWN_CLASS, (), scope))
        self.bind(scope, PASSED_ON, Binding(BindingForm.ALIAS, (NAMESPACE, self.namespace), scope))
        self.open_namespace(self.namespace)
        self.open((HERE, scope))
        for each in parent:
            self._inherit(each)
        if own == "ClassMethods" and kind_of(parent_of(scope)) == SymbolKind.MODULE:
            self.add_ancestor(parent_of(scope), "extend", meant, "")

    def _full_path(self, spelled: str) -> list[str]:
        """`class A::B` goes on from the `A` around it, if there is one."""
        first, *rest = "".join(spelled.split()).split("::")
        outer = self.namespace.split(".") if self.namespace and first else []
        if rest and first in outer:
            outer = outer[: outer.index(first)]
        return [*outer, *filter(None, (first, *rest))] or [spelled]

    def _inherit(self, parent: Node) -> None:
        holder = self.scope
        self.scope = outside = parent_of(holder)
        is_constant = parent.type in ("constant", "scope_resolution")
        base = self.expression(parent) if is_constant else UNKNOWN_VALUE
        # In `class Error < Error` the parent is one further out.
        if base == (self.namespaces[holder].rpartition(".")[2],):
            outside = parent_of(outside)
        if is_constant:
            self.handled.add(parent.id)
            self.scope = outside
            self.use_from(Relation.INHERITS, base, parent, holder)
        self.scope = holder
        self.add_ancestor(holder, "superclass", base, outside)
        if self.text(parent).lstrip(":") in _MINITEST_BASES:
            # Projects add their own assertions by reopening this module.
            self.add_ancestor(holder, "include", (NAMESPACE, "Minitest", "Assertions"), "")
        self.bind(holder, SUPERCLASS, Binding(BindingForm.ALIAS, base, outside))
        self._add_struct_members(parent)

    def _add_struct_members(self, call: Node) -> None:
        if self._called(call) in ("Struct.new", "Data.define"):
            self.add_attributes(call, "attr_accessor")

    def _called(self, node: Node) -> str:
        receiver = node.child_by_field_name("receiver")
        is_constant = receiver is not None and receiver.type in ("constant", "scope_resolution")
        return (
            f"{self.name_of(node, 'receiver').lstrip(':')}.{self.name_of(node, 'method')}"
            if is_constant
            else ""
        )

    def on_singleton_class(self, node: Node, parts: Parts) -> None:
        self.singleton_until = node.end_byte if self.name_of(node, "value") == "self" else 0
        self.singleton_of = self.scope

    def on_assignment(self, node: Node, parts: Parts) -> None:
        target, value = node.child_by_field_name("left"), node.child_by_field_name("right")
        if target is None or value is None or target.type not in ("constant", "scope_resolution"):
            super().on_assignment(node, parts)
        elif kind := _CLASS_MAKERS.get(self._called(value)):
            is_derived = self._called(value) == "Class.new"
            self._open_class(kind, target, node, self.arguments(value)[:1] if is_derived else [])
            self._add_struct_members(value)
            self.class_blocks.update(each.id for each in value.children_by_field_name("block"))
        else:
            self.handled.add(target.id)
            *outer, name = self._full_path(self.text(target))
            scope = self.define(SymbolKind.VARIABLE, name, node, summary=self.summary_of(node))
            self.publish(name, Binding(BindingForm.DEFINITION, (), scope), ".".join(outer))
            self.enter(scope, node)
            self.defer(lambda: self.bind(scope, RESULT, self.assigned(self.expression(value))))

    def on_method(self, node: Node, parts: Parts) -> None:
        name, owner = node.child_by_field_name("name"), node.child_by_field_name("object")
        if name is None:
            return
        comment, listed = self.comment_above(node), node.child_by_field_name("parameters")
        is_own = owner is None or self.text(owner) in ("self", self.namespace.rpartition(".")[2])
        scope = self.add_method(self.text(name), node, is_static=owner is not None, is_reachable=is_own)
        self.set_signature(node, None, listed or name)
        self.enter(scope, node)
        documented = {each[0] or each[3]: each[1] or each[2] for each in _YARD_PARAMETER.findall(comment)}
        self.add_parameters(
            listed, node.end_byte, lambda _, each: self.documented_type(documented.get(each, "?"))
        )
        if (promised := YARD_RESULT.search(comment)) and (
            result := self.documented_type(promised[1])
        ) != UNKNOWN_VALUE:
            self.bind(scope, RESULT, self.assigned(result))
            self.typed_results.add(scope)
        self.add_results(node.children_by_field_name("body"))

    def on_alias(self, node: Node, parts: Parts) -> None:
        names = [self.text(each).lstrip(":") for each in children_of(node)]
        if len(names) == 2 and not names[0].startswith("$"):
            self.add_alias(names[0], names[1], node)
