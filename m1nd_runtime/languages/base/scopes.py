"""Which scope a reader is in, and what names mean there. Nothing here looks at a grammar."""

from collections.abc import Iterable
from itertools import chain
from operator import attrgetter

from tree_sitter import Node

from m1nd_runtime.languages.facts import (
    ADDED_TO,
    BASES,
    DECLARED_IN,
    EXTENSION,
    HEAD,
    SLASH,
    TAG,
    TYPE_PARAMETERS,
    VARIANT,
    Binding,
    BindingForm,
    Expression,
    Facts,
    SymbolKind,
    kind_of,
    parent_of,
    plain_name,
)

BLOCK = "{"
_NAME_CHARS = 200
_EXPRESSION_OF = attrgetter("expression")
_OVERLOADABLE = (SymbolKind.FUNCTION.value, EXTENSION)


class Scopes:
    def __init__(self) -> None:
        self.facts = Facts()
        self.scope = ""
        self._scope_ends: list[tuple[int, str]] = []
        self._unnamed: dict[str, int] = {}
        self._reserved: dict[int, str] = {}
        self._variants: dict[str, int] = {}

    def enter(self, scope: str, node: Node) -> None:
        self._scope_ends.append((node.end_byte, self.scope))
        self.scope = scope

    def new_scope(self, kind: str, name: str, owner: str | None = None) -> str:
        """Each overload has a scope of its own, so that their parameters do not mix."""
        scope = f"{self.scope if owner is None else owner}/{kind}:{name[:_NAME_CHARS].replace('/', SLASH)}"
        if kind not in _OVERLOADABLE:
            return scope
        count = self._variants[scope] = self._variants.get(scope, 0) + 1
        return scope if count == 1 else f"{scope}{VARIANT}{count}"

    def unnamed_scope(self, mark: str = "") -> str:
        number = self._unnamed[self.scope] = self._unnamed.get(self.scope, 0) + 1
        return f"{self.scope}/{mark}{number}"

    def scope_for(self, node: Node) -> str:
        """The scope that `on_scope` will enter for a lambda or an unnamed type, to refer to it with HERE."""
        if node.id not in self._reserved:
            self._reserved[node.id] = self.unnamed_scope()
        return self._reserved[node.id]

    def reserved_scope(self, node: Node) -> str | None:
        return self._reserved.get(node.id)

    def declare_type_parameters(self, scope: str, declared: Iterable[tuple[str, list[Expression]]]) -> None:
        """`declared` has each type parameter's name and bounds."""
        head = scope + HEAD
        for name, bounds in declared:
            binding = Binding(BindingForm.TYPE_PARAMETER, (), f"{head}/{name}")
            self.bind(scope, TYPE_PARAMETERS, binding)
            self.bind(scope, name, binding)
            self.bind(head, name, binding)
            for bound in bounds:
                self.bind(binding.scope, BASES, Binding(BindingForm.ALIAS, bound, head))

    def head_of(self, scope: str) -> str:
        """Where a definition's bases, and the types in its signature, are to be evaluated."""
        return scope + HEAD if (scope, TYPE_PARAMETERS) in self.facts.bindings else parent_of(scope)

    def add_base(self, holder: str, base: Expression) -> None:
        self.bind(holder, BASES, Binding(BindingForm.ALIAS, base, self.head_of(holder)))

    def declaring_scope(self, name: str) -> str | None:
        scope = self.scope
        while (scope, name) not in self.facts.bindings:
            if not scope:
                return None
            scope = parent_of(scope)
        return scope

    @property
    def function_scope(self) -> str:
        """The nearest scope that is not a block."""
        scope = self.scope
        while kind_of(scope).startswith(BLOCK):
            scope = parent_of(scope)
        return scope

    def bind(self, scope: str, name: str, binding: Binding) -> None:
        bindings = self.facts.bindings.setdefault((scope, name), [binding])
        # Only the latest few are compared, so that a name assigned thousands of times stays cheap.
        if not bindings or (bindings[-1] is not binding and binding not in bindings[-8:]):
            bindings.append(binding)

    def _may_name_a_definition(self, name: str) -> bool:
        bindings, scope = self.facts.bindings, self.scope
        while scope and (scope, name) not in bindings:
            scope = scope.rpartition("/")[0]
        if not scope:
            return TAG not in name
        found = bindings[scope, name]
        return bool(found) and found[-1][0] in (BindingForm.DEFINITION, BindingForm.ALIAS)

    def _drop_unread_locals(self) -> None:
        bindings = self.facts.bindings
        read: set[str] = set()
        read.update(*set(map(_EXPRESSION_OF, self.facts.uses)))
        read.update(*map(_EXPRESSION_OF, chain.from_iterable(bindings.values())))
        read.update([plain_name(step) for step in read if VARIANT in step])
        for scope, name in [key for key in bindings if key[1] not in read]:
            if scope and not name.startswith((".", "<")) and scope[0] not in (DECLARED_IN, ADDED_TO):
                del bindings[scope, name]
