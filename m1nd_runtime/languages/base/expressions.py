"""The base of readers whose query finds the uses, and whose `value_<node type>` rules give their values."""

from collections.abc import Callable, Iterable

from tree_sitter import Node

from m1nd_runtime.languages.base.choices import one_of
from m1nd_runtime.languages.base.dispatch import DispatchReader
from m1nd_runtime.languages.base.reader import UNKNOWN_VALUE
from m1nd_runtime.languages.base.variables import Versions
from m1nd_runtime.languages.facts import Binding, BindingForm, Expression, new_binding


class ExpressionReader(DispatchReader):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.handled: set[int] = set()
        """These nodes are no use by themselves: declared names, callees, and the start of a longer name."""
        self.values: dict[int, Expression] = {}
        """Each link of a chain is a use of its own, so the value of each node is remembered."""
        self.versions = Versions()
        self._deferred: list[tuple[str, Callable[[], None]]] = []

    def expression(self, node: Node | None) -> Expression:
        if node is None:
            return UNKNOWN_VALUE
        found = self.values.get(key := node.id)
        if found is None:
            found = self.values[key] = self.dispatch(node)
        return found

    def choice(self, branches: Iterable[Node | None]) -> Expression:
        # A branch may declare variables that have not been read yet, so nothing is remembered of it.
        remembered, self.values = self.values, {}
        found = one_of(
            map(self.expression, (each for each in branches if each and each.type not in self.NULLS))
        )
        self.values = remembered
        return found

    def assigned(self, value: Expression) -> Binding:
        return new_binding((BindingForm.ASSIGNED, value, self.scope))

    def of_type(self, declared: Expression) -> Binding:
        return new_binding((BindingForm.DECLARED, declared, self.scope))

    def defer(self, action: Callable[[], None]) -> None:
        """Do this in the current scope, once the variables and members that it may need are known."""
        self._deferred.append((self.scope, action))

    def deferred_local(self, name: str, value: Callable[[], Expression]) -> str:
        version = self.new_local(name, self.assigned(UNKNOWN_VALUE))
        self.defer(lambda: self.facts.bindings.update({(self.scope, version): [self.assigned(value())]}))
        return version

    def run_deferred(self) -> None:
        current = self.scope
        for scope, action in self._deferred:
            self.scope = scope
            action()
        self.scope = current
        self._deferred.clear()

    def finish(self) -> None:
        self.run_deferred()
