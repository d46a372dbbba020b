"""Reads the definitions of JavaScript and TypeScript into facts."""

from tree_sitter import Node

from m1nd_runtime.languages.base.reader import UNKNOWN_VALUE, Parts
from m1nd_runtime.languages.facts import (
    ANY_MEMBER,
    LITERAL,
    RESULT,
    UNKNOWN,
    Binding,
    BindingForm,
    Expression,
    SymbolKind,
    as_is,
    either,
    enclosing_class,
    kind_of,
    parameter,
    parent_of,
    symbol_of,
)
from m1nd_runtime.languages.javascript.comments import documentation, overview
from m1nd_runtime.languages.javascript.modules import DEFAULT, FUNCTION_VALUES
from m1nd_runtime.languages.javascript.placement import Placement, place, place_member
from m1nd_runtime.languages.javascript.types import ITEM
from m1nd_runtime.languages.javascript.variables import ScriptVariableReader

_DECLARATIONS = {
    "interface_declaration": SymbolKind.INTERFACE,
    "type_alias_declaration": SymbolKind.TYPE,
    "enum_declaration": SymbolKind.ENUM,
    "internal_module": SymbolKind.MODULE,
    "module": SymbolKind.MODULE,
}
_HAVE_FIELDS = frozenset({SymbolKind.CLASS, SymbolKind.INTERFACE, SymbolKind.TYPE})
_REST_POSITIONS = 3
_SIGNATURES_KEPT = 3


class JavaScriptReader(ScriptVariableReader):
    CONSTRUCTORS = frozenset({"constructor"})

    def on_class(self, node: Node, parts: Parts) -> None:
        self._define(SymbolKind.CLASS, node, self._declared(node, parts))

    def on_declaration(self, node: Node, parts: Parts) -> None:
        self._define(_DECLARATIONS[node.type], node, self._declared(node, parts))
        if aliased := node.child_by_field_name("value"):
            self.assign(self.scope, RESULT, declared=aliased)

    def on_class_value(self, node: Node, parts: Parts) -> None:
        self._define(SymbolKind.CLASS, node, self._placed(node))

    def on_function(self, node: Node, parts: Parts) -> None:
        self._open_function(node, self._declared(node, parts))

    def on_function_value(self, node: Node, parts: Parts) -> None:
        self._open_function(node, self._placed(node))

    def on_method(self, node: Node, parts: Parts) -> None:
        self._open_function(node, place_member(self, node, parts["name"][0]))

    def on_function_type(self, node: Node, parts: Parts) -> None:
        self.on_scope(node, parts)
        self.bind_type_parameters(self.scope, node)
        self._bind_signature(node, self.scope, UNKNOWN_VALUE)

    def on_call_signature(self, node: Node, parts: Parts) -> None:
        holder = self.scope
        self.on_scope(node, parts)
        self.bind_type_parameters(self.scope, node)
        self._bind_signature(node, holder, UNKNOWN_VALUE)

    def on_index_signature(self, node: Node, parts: Parts) -> None:
        for name in (ITEM, ANY_MEMBER):
            self.assign(self.scope, f".{name}", declared=node.child_by_field_name("type"))

    def on_enum_member(self, node: Node, parts: Parts) -> None:
        name = self.string(node) if node.type == "string" else self.text(node)
        self.bind(
            self._define_field(self.scope, name, node), RESULT, Binding(BindingForm.ALIAS, (LITERAL,), "")
        )

    def on_field(self, node: Node, parts: Parts) -> None:
        value, declared = node.child_by_field_name("value"), node.child_by_field_name("type")
        if self.is_definition(value):
            return
        name = self.text(parts["name"][0])
        if kind_of(self.scope) == SymbolKind.CLASS:
            self.bind(self.scope, "this", Binding(BindingForm.INSTANCE, (), self.scope))
        if symbol_of(self.scope).kind in _HAVE_FIELDS and not parts["name"][0].child_count:
            self.enter(self._define_field(self.scope, name, node), node)
            self.assign(self.scope, RESULT, value=value, declared=declared)
        else:
            self.assign(self.scope, f".{name}", value=value, declared=declared)

    def on_returned(self, node: Node, parts: Parts) -> None:
        if function := self.function_scope:
            self.assign(function, RESULT, value=node)

    def file_summary(self, root: Node) -> str:
        first = root.named_children[0] if root.named_child_count else None
        return overview(self.text(first)) if first and first.type == "comment" else ""

    def _declared(self, node: Node, parts: Parts) -> Placement:
        self.handled_names.add(parts["name"][0].start_byte)
        return Placement(self.text(parts["name"][0]), node, None, is_variable=True)

    def _placed(self, node: Node) -> Placement | None:
        placement = place(self, node)
        own_name = node.child_by_field_name("name")
        return Placement(self.text(own_name), node, None) if own_name and not placement else placement

    def _define_field(self, holder: str, name: str, node: Node) -> str:
        scope = self.define(
            SymbolKind.VARIABLE, name, node, summary=documentation(self.source, node), owner=holder
        )
        self.facts.bindings[holder, f".{name}"] = [Binding(BindingForm.DEFINITION, (), scope)]
        return scope

    def _define(self, kind: SymbolKind, node: Node, placement: Placement | None) -> str | None:
        """Define, bind and enter a definition, and return the scope of what it is a member of."""
        if placement is None:
            self.on_scope(node, {})
            self.bind_type_parameters(self.scope, node)
            return None
        outside = self.scope
        own_name = node.child_by_field_name("name") if node.type != "method_definition" else None
        name = self.text(own_name) if own_name and placement.name == DEFAULT else placement.name
        # Inside a variable's own scope, its name is already a part of its members' names.
        path = placement.path[placement.path[:1] == (symbol_of(outside).name,) :]
        owner = None if placement.holder is None else self.scope_of(placement.holder)
        # Inside a definition's scope its owner's names are visible, so only a sibling can be the owner.
        home = owner if owner and parent_of(owner) == outside else None
        statement, body = placement.statement, node.child_by_field_name("body")
        summary = documentation(self.source, statement)
        scope = self.define(kind, ".".join((*path, name)), statement, body=body, summary=summary, owner=home)
        accessor = next((each.type for each in node.children[:4] if each.type in ("get", "set")), None)
        binding = Binding(BindingForm.PROPERTY if accessor else BindingForm.DEFINITION, (), scope)
        literal = statement.parent if statement.type in ("pair", "method_definition") else None
        kept = self.reserved_scope(literal) if literal else None
        if placement.is_variable:
            # Outside strict mode, and with `var`, a function in a block is seen from the whole function.
            is_hoisted = statement.parent is None or statement.parent.type != "lexical_declaration"
            self.bind(self.function_scope if is_hoisted else outside, name, binding)
        for holder in (each for each in (owner, kept) if each is not None):
            self._bind_member(holder, placement.name, binding, accessor)
        if own_name and not placement.is_variable and node.type in (*FUNCTION_VALUES, "class"):
            self.bind(scope, self.text(own_name), binding)
        self.bind_type_parameters(scope, node)
        self.enter(scope, node)
        return kept or owner

    def _bind_member(self, holder: str, name: str, binding: Binding, accessor: str | None) -> None:
        """Of a pair of accessors, the getter tells what the property holds."""
        if accessor == "get" or (accessor == "set" and (holder, f".{name}") not in self.facts.bindings):
            self.facts.bindings[holder, f".{name}"] = [binding]
        elif (
            accessor is None and (f"{holder}/{SymbolKind.VARIABLE}:{name}", RESULT) not in self.facts.bindings
        ):
            self.bind(holder, f".{name}", binding)

    def _open_function(self, node: Node, placement: Placement | None) -> None:
        outside = self.scope
        listed = node.child_by_field_name("parameters") or node.child_by_field_name("parameter")
        takes_any = listed is not None and (listed.named_child_count > 0 or listed.type == "identifier")
        is_value = node.type in FUNCTION_VALUES or (placement is not None and placement.holder != ())
        expected = self.expected(node) if takes_any and is_value else UNKNOWN_VALUE
        owner = self._define(SymbolKind.FUNCTION, node, placement)
        if owner and (node.type != "arrow_function" or owner == outside == enclosing_class(outside)):
            self.bind(self.scope, "this", Binding(BindingForm.INSTANCE, (), owner))
        elif node.type != "arrow_function":
            self.assign(self.scope, "this")
        is_constructor = placement is not None and placement.name in self.CONSTRUCTORS
        self._bind_signature(node, outside if is_constructor else self.scope, expected, outside)
        body = node.child_by_field_name("body")
        if body and body.type != "statement_block":
            self.on_returned(body, {})

    def _bind_signature(self, node: Node, holder: str, expected: Expression, outside: str = "") -> None:
        """`holder` is the scope in which callers look for the parameters' types and the result."""
        listed = node.child_by_field_name("parameters")
        position = 0
        for each in listed.named_children if listed else node.children_by_field_name("parameter"):
            pattern, declared = each.child_by_field_name("pattern") or each, each.child_by_field_name("type")
            if each.is_extra:
                continue
            if declared is not None:
                self._bind_typed_parameter(each, pattern, self.annotation(declared), holder, position)
            elif expected[0] != UNKNOWN and pattern.type in self.NAMES:
                self.bind(
                    self.scope,
                    self.text(pattern),
                    Binding(BindingForm.ASSIGNED, (*expected, parameter(position)), outside),
                )
            elif (default := each.child_by_field_name("value")) and pattern.type in self.NAMES:
                self.assign(self.scope, self.text(pattern), value=default)
            else:
                self.destructure(pattern, (*expected, parameter(position)))
            position += pattern.type != "this"
        if returns := node.child_by_field_name("return_type"):
            self._bind_overload_type(holder, RESULT, self.annotation(returns))

    def _bind_typed_parameter(
        self, node: Node, pattern: Node, declared: Expression, holder: str, position: int
    ) -> None:
        binding = Binding(BindingForm.DECLARED, declared, self.scope)
        if pattern.type == "rest_pattern":
            for offset in range(_REST_POSITIONS):
                self._bind_overload_type(
                    holder, parameter(position + offset), as_is((*either([declared]), ITEM))
                )
            pattern = pattern.children[-1]
        elif pattern.type != "this" and declared[0] not in (LITERAL, UNKNOWN):
            self._bind_overload_type(holder, parameter(position), declared)
        if pattern.type not in self.NAMES:
            self.destructure(pattern, either([declared]))
            return
        self.facts.bindings[self.scope, self.text(pattern)] = [binding]
        if any(child.type in ("accessibility_modifier", "readonly") for child in node.children):
            self.bind(self._define_field(holder, self.text(pattern), node), RESULT, binding)

    def _bind_overload_type(self, holder: str, name: str, declared: Expression) -> None:
        """Of many overloaded signatures, the first few tell enough."""
        if len(self.facts.bindings.get((holder, name), ())) < _SIGNATURES_KEPT:
            self.bind(holder, name, Binding(BindingForm.DECLARED, declared, self.scope))
