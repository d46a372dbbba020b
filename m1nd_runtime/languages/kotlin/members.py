"""Kotlin's functions and properties, whether members, extensions, local or at the top level."""

from tree_sitter import Node

from m1nd_runtime.languages.base.reader import UNKNOWN_VALUE, last_line_of
from m1nd_runtime.languages.facts import (
    BASES,
    CALL,
    EXTENSION,
    HERE,
    HOLDER_KINDS,
    RECEIVED,
    RECEIVER,
    RESULT,
    Binding,
    BindingForm,
    Expression,
    SymbolKind,
    called,
    kind_of,
)
from m1nd_runtime.languages.jvm.declarations import JvmParameter, fit_of
from m1nd_runtime.languages.jvm.walker import child_of
from m1nd_runtime.languages.kotlin.expressions import LABEL
from m1nd_runtime.languages.kotlin.statements import KotlinStatements
from m1nd_runtime.languages.syntax import children_of


class KotlinMembers(KotlinStatements):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.constructor_parameters: dict[str, str] = {}
        """The primary constructor's plain parameters, which only initialisers see."""
        self._last_property: tuple[str, dict[str, str]] | None = None

    def has_modifier(self, node: Node, word: str) -> bool:
        modifiers = child_of(node, "modifiers")
        return modifiers is not None and any(self.text(each) == word for each in modifiers.children)

    def declare_visibly(self, node: Node, name: str, binding: Binding) -> None:
        """What is private at the top level belongs to its file alone."""
        if not self.scope and self.has_modifier(node, "private"):
            self.bind("", name, binding)
        else:
            self.declare(name, binding)

    def parameter(self, node: Node, *, is_repeated: bool) -> JvmParameter:
        found = super().parameter(node, is_repeated=is_repeated)
        self._note_if_callable(found.name, node, None)
        return found

    # Functions

    def visit_function_declaration(self, node: Node) -> None:
        name, body = child_of(node, "simple_identifier"), child_of(node, "function_body")
        if name is None:
            self.walk(node.named_children)
            return
        holder, spelled = self.scope, self.name_of(name)
        with self.inside(scope := self._define(SymbolKind.FUNCTION, name, node, body)):
            self._head(node, spelled)
            parameters = self.parameters(child_of(node, "function_value_parameters"))
            self.set_parameters(scope, parameters)
            self.set_last_parameter(scope, parameters)
            self.expected_result = declared = self.declared_type(node)
            self._set_value(scope, declared, self.function_body(body))
            if (
                body is None
                and kind_of(holder) == SymbolKind.INTERFACE
                and child_of(node.parent and node.parent.parent, "fun")
            ):
                self.set_parameters(holder, parameters)
                self.set_result(holder, declared or UNKNOWN_VALUE)
        outer, self.locals = self.locals, {}
        self.declare_visibly(node, spelled, Binding(BindingForm.DEFINITION, fit_of(parameters), scope))
        self.locals = outer

    def visit_anonymous_initializer(self, node: Node) -> None:
        with self.inside(self.unnamed_scope()):
            self.locals |= self.constructor_parameters
            self.walk(node.named_children)

    # Properties

    def visit_property_declaration(self, node: Node) -> None:
        variable = child_of(node, "variable_declaration", "multi_variable_declaration")
        name = child_of(variable, "simple_identifier")
        if variable is None:
            self.walk(node.named_children)
        elif name is None or (node.parent is not None and node.parent.type == "statements"):
            self._local_property(node, variable, name)
        else:
            with self.inside(scope := self._define(SymbolKind.VARIABLE, name, node, None)):
                self._head(node, self.name_of(name))
                self._last_property = scope, dict(self.locals)
                self.locals |= self.constructor_parameters
                declared = self.declared_type(variable)
                self._set_value(scope, declared, self._initial_value(node, declared))
            self.declare_property(node, self.name_of(name), scope)
            self.walk(each for each in node.named_children if each.type in ("getter", "setter"))

    def declare_property(self, node: Node, name: str, scope: str) -> None:
        self.declare_visibly(node, name, Binding(BindingForm.DEFINITION, (), scope))
        is_member = kind_of(self.scope) in HOLDER_KINDS or (self.scope, BASES) in self.facts.bindings
        if (
            is_member
            and not self.has_modifier(node, "private")
            and (scope, RECEIVED) not in self.facts.bindings
        ):
            self.add_accessors(name, scope)

    def visit_getter(self, node: Node) -> None:
        """An accessor on a line of its own follows its property, rather than lying within it."""
        scope, visible = self._last_property or (self.scope, self.locals)
        definitions = self.facts.definitions
        for at in range(len(definitions) - 1, -1, -1):
            if definitions[at].scope == scope:
                definitions[at] = definitions[at]._replace(
                    line_end=max(definitions[at].line_end, last_line_of(node))
                )
                break
        with self.inside(scope):
            self.locals = dict(visible)
            given = child_of(child_of(node, "parameter_with_optional_type"), "simple_identifier")
            for name in ("field", *([self.text(given)] if given else ())):
                self.typed_local(name, None, (HERE, scope))
            self.visit(child_of(node, "modifiers"))
            value = self.function_body(child_of(node, "function_body"))
            if node.type == "getter" and (scope, RESULT) not in self.facts.bindings and scope:
                self._set_value(scope, None, value)
        self._last_property = scope, visible

    visit_setter = visit_getter

    def _local_property(self, node: Node, variable: Node, name: Node | None) -> None:
        self.visit(child_of(node, "modifiers"))
        if name is None:
            self.declare_variables(variable, self._initial_value(node, None))
            return
        declared = self.declared_type(variable)
        self.typed_local(self.name_of(name), declared, self._initial_value(node, declared))
        self._note_if_callable(self.name_of(name), variable, node.children[-1])

    def _initial_value(self, node: Node, declared: Expression | None) -> Expression:
        if delegate := child_of(node, "property_delegate"):
            return (*self.walk(delegate.named_children), called("getValue", 2), CALL)
        sign = child_of(node, "=")
        given = (each for each in children_of(node) if sign and each.start_byte > sign.start_byte)
        return self.value_for(next(given, None), declared)

    def _note_if_callable(self, name: str, declaration: Node, value: Node | None) -> None:
        """A call of the name of a local that is not callable is meant for a function, as in `val size =
        size()`."""
        if "->" in self.text(declaration) or (value is not None and self.is_lambda(value)):
            self.callable_locals.add(self.locals[name])

    # What they share

    def _define(self, kind: SymbolKind, name: Node, node: Node, body: Node | None) -> str:
        """An extension at the top level is named after its receiver, as in `Door.paint`."""
        written = child_of(node, "receiver_type")
        receiver = self.text(written).partition("<")[0].rstrip("?").rpartition(".")[2] if written else ""
        variables = child_of(node, "type_parameters")
        is_variable = any(
            self.text(each).split(":")[0].split()[-1:] == [receiver]
            for each in children_of(variables or name)
        )
        is_named = receiver.isidentifier() and not (self.scope or is_variable)
        owner = f"/{EXTENSION}:{receiver}" if is_named else None
        return self.define(
            kind, self.name_of(name), node, body=body, summary=self.summary_of(node), owner=owner
        )

    def _head(self, node: Node, name: str) -> None:
        self.visit(child_of(node, "modifiers"))
        self.type_parameters(node)
        if written := child_of(node, "receiver_type"):
            # Where the receiver's own members are not yet in sight.
            scope, self.scope = self.scope, self.head_of(self.scope)
            first = len(self.facts.uses)
            receiver = Binding(BindingForm.DECLARED, self.type_of(written), self.scope)
            self.facts.uses[first:] = [each._replace(user=scope) for each in self.facts.uses[first:]]
            self.scope = scope
            self.bind(scope, RECEIVER, receiver)
            self.bind(scope, RECEIVED, receiver)
            self.local(LABEL + name, BindingForm.ALIAS, (RECEIVER,))

    def _set_value(self, scope: str, declared: Expression | None, value: Expression) -> None:
        if declared:
            self.bind(scope, RESULT, Binding(BindingForm.DECLARED, declared, scope))
        elif value != UNKNOWN_VALUE:
            self.bind(scope, RESULT, Binding(BindingForm.ASSIGNED, value, scope))
