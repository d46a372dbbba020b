"""The base of readers that have a method for each type of node, and give each local a name of its own."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from tree_sitter import Node

from m1nd_runtime.languages.base.choices import NO_VALUE
from m1nd_runtime.languages.base.namespaces import NamespaceReader
from m1nd_runtime.languages.base.reader import UNKNOWN_VALUE, methods_with_prefix
from m1nd_runtime.languages.facts import TAG, Binding, BindingForm, Expression, new_binding

Rule = Callable[[Any, Node], Expression | None]

UNSPELLED = "("
"""A local's name that starts with this is never reported as a possible use of a definition."""


class DispatchReader(NamespaceReader):
    RULE_PREFIX: ClassVar[str] = "value_"
    """With "value_", the method `value_call` is the rule for `call` nodes."""
    MAX_DEPTH: ClassVar[int]
    """Rules may nest this deeply within Python's stack. It depends on how many frames a level takes."""
    NULLS = frozenset()

    rules: ClassVar[Mapping[str, Rule]]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.rules = {
            **dict.fromkeys(cls.NULLS, cls.no_value),
            **cls.listed_rules(),
            **methods_with_prefix(cls, cls.RULE_PREFIX),
        }

    @classmethod
    def listed_rules(cls) -> Mapping[str, Rule]:
        """The rules for node types that a language lists in a table, and has no method for."""
        return {}

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.depth = 0
        self._local_count = 0

    # Dispatch

    def dispatch(self, node: Node | None) -> Expression:
        """Run the node's rule. This is `nested` written out, since a call more for each node would show."""
        if node is None:
            return UNKNOWN_VALUE
        if self.depth > self.MAX_DEPTH:
            return self.too_deep(node)
        rule = self.rules.get(node.type)
        self.depth += 1
        found = rule(self, node) if rule else self.without_rule(node)
        self.depth -= 1
        return found or UNKNOWN_VALUE

    def nested(self, read: Callable[..., Expression], *arguments: Any) -> Expression:
        """Guard the depth of what recurses without `dispatch`, such as types and patterns."""
        if self.depth > self.MAX_DEPTH:
            return UNKNOWN_VALUE
        self.depth += 1
        found = read(*arguments)
        self.depth -= 1
        return found

    def without_rule(self, node: Node) -> Expression | None:
        return None

    def too_deep(self, node: Node) -> Expression:
        return UNKNOWN_VALUE

    def no_value(self, node: Node) -> Expression:
        return NO_VALUE

    # Locals

    def new_local(self, name: str, binding: Binding) -> str:
        """Bind one version of a variable in the current scope, and return its unique name."""
        self._local_count += 1
        # The letter keeps it apart from a type's name, which C# tags with a number.
        version = f"{name}{TAG}v{self._local_count}"
        self.facts.bindings[self.scope, version] = [binding]
        return version

    def temporary(self, how: int, value: Expression, scope: str | None = None) -> Expression:
        """A name for a value that is evaluated in `scope`, or else in the current one."""
        return (self.new_local(UNSPELLED, new_binding((how, value, self.scope if scope is None else scope))),)

    def shortened(self, value: Expression, longest: int) -> Expression:
        """A long value gets a name, so that each link of a chain need not repeat all before it."""
        return value if len(value) <= longest else self.temporary(BindingForm.ALIAS, value)
