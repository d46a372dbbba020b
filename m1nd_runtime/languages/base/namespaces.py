"""The base of readers for languages whose files publish their definitions in namespaces."""

from typing import ClassVar

from tree_sitter import Node

from m1nd_runtime.languages.base.reader import Reader
from m1nd_runtime.languages.facts import (
    ADDED_TO,
    BASES,
    DECLARED_IN,
    EXTENDED,
    EXTENSION,
    HOLDER_KINDS,
    NAMESPACE,
    OPENED,
    Binding,
    BindingForm,
    Expression,
    kind_of,
    parent_of,
    symbol_of,
)


class NamespaceReader(Reader):
    FAMILY: ClassVar[str]
    """This must equal the `family` of its Language."""

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.namespaces = {"": ""}
        """The scopes whose definitions are published, each with its namespace's dotted name."""

    @property
    def namespace(self) -> str:
        scope = self.scope
        while scope not in self.namespaces:
            scope = parent_of(scope)
        return self.namespaces[scope]

    def set_namespace(self, dotted: str, block: Node | None = None) -> None:
        """Set the namespace of a block, or of the current scope. Its names need a prefix until it is
        opened."""
        if block is not None:
            self.on_scope(block, {})
        self.namespaces[self.scope] = dotted
        if dotted:
            self.facts.bindings[f"{DECLARED_IN}{self.FAMILY}:{dotted}", ""] = []

    def open(self, holder: Expression) -> None:
        """Let this scope use the members of a namespace, module or type without a prefix."""
        self.bind(self.scope, OPENED, Binding(BindingForm.ALIAS, holder, self.scope))

    def open_namespace(self, dotted: str) -> None:
        self.open((NAMESPACE, dotted))

    def declare(self, name: str, binding: Binding) -> None:
        """Bind a name as the current scope has it: published, a member, or local."""
        if self.scope in self.namespaces:
            self.publish(name, binding)
        elif kind_of(self.scope) in HOLDER_KINDS:
            self.add_member(self.scope, name, binding)
        else:
            self.bind(self.scope, name, binding)

    def publish(self, name: str, binding: Binding, namespace: str | None = None) -> None:
        self.bind(
            f"{DECLARED_IN}{self.FAMILY}:{self.namespace if namespace is None else namespace}", name, binding
        )

    def add_member(self, holder: str, name: str, binding: Binding) -> None:
        self.bind(holder, f".{name}", binding)
        self._announce(holder, name)

    def add_base(self, holder: str, base: Expression) -> None:
        super().add_base(holder, base)
        self._announce(holder, BASES + symbol_of(holder).name)

    def enter_extension(self, type_name: str, node: Node) -> str:
        """Enter a scope that adds to a type: an `impl`, an `extension`, a method defined apart.

        Declare its type parameters, then call `extend`. `type_name` may be ANY_TYPE.
        """
        scope = self.new_scope(EXTENSION, type_name)
        self.enter(scope, node)
        return scope

    def extend(self, holder: str, extended: Expression) -> None:
        """What is declared in `holder` from now on belongs to that type. A partial or reopened class
        extends its own published name."""
        self.bind(holder, EXTENDED, Binding(BindingForm.ALIAS, extended, self.head_of(holder)))

    def _announce(self, holder: str, name: str) -> None:
        if (holder, EXTENDED) in self.facts.bindings:
            place = f"{ADDED_TO}{self.FAMILY}:{symbol_of(holder).name}"
            self.bind(place, name, Binding(BindingForm.DEFINITION, (), holder))
