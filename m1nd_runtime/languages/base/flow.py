"""The base of readers for languages whose variables change type within a function.

A name that is assigned again, or narrowed by a test, gets a version for the stretch of source where that
holds. Loops are read as branches.
"""

from typing import ClassVar

from tree_sitter import Node

from m1nd_runtime.languages.base.reader import Reader
from m1nd_runtime.languages.base.variables import Versions
from m1nd_runtime.languages.facts import Binding, BindingForm, Expression, tagged


class FlowReader(Reader):
    BLOCKS: ClassVar[frozenset[str]]
    EXITS: ClassVar[frozenset[str]]
    """Node types of statements after which a block does not go on."""

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.versions = Versions()
        self._merged: dict[tuple[str, ...], str] = {}

    def expression(self, node: Node | None) -> Expression:
        found = Reader.expression(self, node)
        if found[0] not in self.changing_names or node is None:
            return found
        return (self._version_at(self.declaring_scope(found[0]) or "", found[0], node.start_byte), *found[1:])

    def add_version(
        self, scope: str, name: str, binding: Binding, start: int, until: int, sure_until: int | None = None
    ) -> str:
        if (scope, name) not in self.versions:
            # The name itself stands for what the variable held at first.
            self.versions.add((scope, name), name, 0, len(self.source))
            self.changing_names.add(name)
        version = tagged(name, len(self.versions[scope, name]))
        self.facts.bindings[scope, version] = [binding]
        self.versions.add((scope, name), version, start, until, sure_until)
        return version

    def narrow(self, name: str, declared: Expression, start: int, end: int) -> None:
        """A test has shown the name to be of this type between these bytes."""
        if scope := self.declaring_scope(name):
            self.add_version(scope, name, Binding(BindingForm.DECLARED, declared, self.scope), start, end)

    def block_of(self, statement: Node) -> Node | None:
        block = statement.parent
        while block is not None and block.type not in self.BLOCKS:
            block = block.parent
        return block

    def exit_of(self, block: Node) -> Node | None:
        """The statement by which the block always ends early, if it does."""
        statements = block.named_children if block.type in self.BLOCKS else [block]
        return next((each for each in statements[-2:] if each.type in self.EXITS), None)

    def _version_at(self, scope: str, name: str, position: int) -> str:
        found = self.versions.reaching((scope, name), position) if (scope, name) in self.versions else []
        if len(found) < 2:
            return found[0] if found else name
        # A name with several bindings has the value of any of them.
        key = (scope, *found)
        if key not in self._merged:
            merged = self._merged[key] = tagged(name, f"m{len(self._merged)}")
            self.facts.bindings[scope, merged] = [
                Binding(BindingForm.ASSIGNED, (each,), scope) for each in reversed(found)
            ]
        return self._merged[key]
