"""The part of the JavaScript reader that knows what declarations, assignments and patterns bind."""

from tree_sitter import Node

from m1nd_runtime.languages.base.reader import UNKNOWN_VALUE, Parts
from m1nd_runtime.languages.facts import (
    CALL,
    MODULE,
    NEW,
    RESULT,
    UNKNOWN,
    Binding,
    BindingForm,
    Expression,
    SymbolKind,
    either,
    kind_of,
    spelling,
)
from m1nd_runtime.languages.javascript.comments import documentation
from m1nd_runtime.languages.javascript.modules import DEFAULT
from m1nd_runtime.languages.javascript.placement import EXPORTS, as_export
from m1nd_runtime.languages.javascript.types import ITEM, TUPLE_ITEMS
from m1nd_runtime.languages.javascript.values import ScriptValueReader

_TOP_LEVEL = frozenset({"program", "export_statement", "ambient_declaration"})
_MAX_PATTERN_DEPTH = 4


class ScriptVariableReader(ScriptValueReader):
    def on_variable(self, node: Node, parts: Parts) -> None:
        declaration, target = parts["declaration_of"][0], parts["target"][0]
        self._bind_variable(node, declaration, target, node.child_by_field_name("value"))
        if declaration.type == "variable_declaration":
            for name in self.pattern_names(target):
                self._hoist(name)

    def on_assignment(self, node: Node, parts: Parts) -> None:
        target, value = as_export(self.expression(parts["target"][0])), parts["value"][0]
        while value.type == "assignment_expression" and (inner := value.child_by_field_name("right")):
            value = inner
        if self.is_definition(value):
            return
        if target[:-1] == EXPORTS:
            self.export_value(target[-1], value)
        elif len(target) == 2 and target[0] == "this" and (owner := self.scope_of(("this",))):
            self._assign_member(owner, target[1], value)
        elif parts["target"][0].type in self.PATTERNS:
            for name in self.pattern_names(parts["target"][0]):
                self._reassign(name, None, node)
        elif len(target) == 1:
            self._reassign(spelling(target[0]), value, node)

    def _reassign(self, name: str, value: Node | None, assignment: Node) -> None:
        if (scope := self.declaring_scope(name)) is None:
            return
        if (scope, name) in self.versions:
            # What a test has shown of the earlier value no longer holds.
            self.versions.add((scope, name), name, assignment.end_byte, len(self.source))
        variable = f"{scope}/{SymbolKind.VARIABLE}:{name}"
        if (variable, RESULT) in self.facts.bindings:
            self.assign(variable, RESULT, value=value)
        else:
            self.assign(scope, name, value=value)

    def on_loop(self, node: Node, parts: Parts) -> None:
        self.on_block(node, parts)
        target, operator = node.child_by_field_name("left"), node.child_by_field_name("operator")
        source = self.expression(node.child_by_field_name("right"))
        if target:
            self.destructure(target, (*source, ITEM) if operator and operator.type == "of" else UNKNOWN_VALUE)

    def destructure(self, pattern: Node, value: Expression, depth: int = 0) -> None:
        if value[0] == UNKNOWN or depth > _MAX_PATTERN_DEPTH:
            self.on_shadow(pattern, {})
        elif pattern.type in self.NAMES:
            self.bind(self.scope, self.text(pattern), Binding(BindingForm.ASSIGNED, value, self.scope))
        elif pattern.type == "array_pattern":
            commas = 0
            for item in pattern.children[1:-1]:
                commas += item.type == ","
                self.destructure(
                    item, (*value, f"_{commas}") if commas < TUPLE_ITEMS else UNKNOWN_VALUE, depth + 1
                )
        elif pattern.type == "object_pattern":
            for entry in pattern.named_children:
                key = entry.child_by_field_name("key") or entry.child_by_field_name("left") or entry
                self.destructure(
                    entry.child_by_field_name("value") or key, (*value, self.text(key)), depth + 1
                )
                if key.child_count == 0:
                    self.use("references", (*value, self.text(key)), key)
        elif pattern.type == "assignment_pattern":
            self.destructure(pattern.children[0], value, depth + 1)
        else:
            self.on_shadow(pattern, {})

    def scope_of(self, holder: Expression) -> str | None:
        """The scope that holds the members of `holder`, if that is a definition of this file."""
        if holder == EXPORTS:
            return ""
        if not holder:
            return self.scope
        scope = self.declaring_scope(holder[0]) if holder[1:] in ((), ("prototype",)) else None
        if scope is None:
            # `function f` is hoisted, and `f.x = ...` may come first; it is then no member of it.
            return None
        owners = [each for each in self.facts.bindings[scope, holder[0]] if not each.expression]
        return owners[0].scope if owners and kind_of(owners[0].scope) != SymbolKind.TYPE else None

    def _assign_member(self, owner: str, name: str, value: Node) -> None:
        field = f"{owner}/{SymbolKind.VARIABLE}:{name}"
        if (field, RESULT) in self.facts.bindings:
            self.assign(field, RESULT, value=value)
        # `this.f = this.f.bind(this)` leaves `f` what it was.
        elif not self.text(value).startswith(f"this.{name}."):
            self.assign(owner, f".{name}", value=value)

    def _hoist(self, name: str) -> None:
        """A `var` belongs to its function, whichever block it stands in."""
        if self.scope != self.function_scope and kind_of(self.scope) != SymbolKind.VARIABLE:
            hoisted = self.facts.bindings.pop((self.scope, name), [])
            self.facts.bindings.setdefault((self.function_scope, name), []).extend(hoisted)

    def _bind_variable(self, node: Node, declaration: Node, target: Node, value: Node | None) -> None:
        if self.is_definition(value) and target.type == "identifier":
            return
        declared, expression = node.child_by_field_name("type"), self.expression(value)
        if expression[0] == MODULE and not {CALL, NEW} & set(expression):
            self._bind_required(target, expression, node)
            return
        is_outermost = not self.scope or kind_of(self.scope) == SymbolKind.MODULE
        statement = declaration.parent if is_outermost else None
        is_top_level = statement is not None and statement.type in _TOP_LEVEL
        if target.type != "identifier":
            self.destructure(target, either([self.annotation(declared)]) if declared else expression)
            for name in self.pattern_names(target) if is_top_level else ():
                self._define_variable(name, node, self.facts.bindings.pop((self.scope, name), []))
        elif is_top_level:
            self._declare_variable(self.text(target), node, value, declared)
        else:
            self.assign(self.scope, self.text(target), value=value, declared=declared)

    def _bind_required(self, target: Node, module: Expression, node: Node) -> None:
        if target.type == "identifier":
            self.bind_import(self.text(target), module, node)
            return
        for entry in target.named_children if target.type == "object_pattern" else [target]:
            key = entry.child_by_field_name("key") or entry
            local = entry.child_by_field_name("value") or entry
            if local.type in self.NAMES:
                self.bind_import(self.text(local), (*module, self.text(key)), entry)
            else:
                self.on_shadow(entry, {})

    def _define_variable(self, name: str, node: Node, held: list[Binding]) -> str:
        scope = self.define(SymbolKind.VARIABLE, name, node, summary=documentation(self.source, node))
        self.bind(self.scope, name, Binding(BindingForm.DEFINITION, (), scope))
        self.facts.bindings.setdefault((scope, RESULT), []).extend(held)
        return scope

    def _declare_variable(self, name: str, node: Node, value: Node | None, declared: Node | None) -> None:
        scope = self._define_variable(name, node, [])
        inner = value
        while inner is not None and inner.type == "assignment_expression":
            if self.expression(inner.child_by_field_name("left")) == EXPORTS:
                self.export(DEFAULT, (name,))
            inner = inner.child_by_field_name("right")
        self.enter(scope, node)
        self.assign(scope, RESULT, value=value, declared=declared)
