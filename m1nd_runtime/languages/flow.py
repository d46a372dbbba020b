"""Order within a function, for languages whose variables change type.

A name that is assigned again, or narrowed by a test, gets a version for the stretch of source where that
holds. After a branch it is either what the branch made it or what it was before. Loops are read as branches.
"""

from typing import ClassVar

from tree_sitter import Node

from m1nd_runtime.languages.facts import Binding, BindingForm, Expression, as_is, first_known, tagged
from m1nd_runtime.languages.reader import Reader

_MOST_VERSIONS = 200


class FlowReader(Reader):
    BLOCKS: ClassVar[frozenset[str]]
    EXITS: ClassVar[frozenset[str]]
    """Node types of statements after which a block does not go on."""
    FUNCTIONS: ClassVar[frozenset[str]]

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self._versions: dict[tuple[str, str], list[tuple[int, int, str]]] = {}

    def expression(self, node: Node | None) -> Expression:
        found = Reader.expression(self, node)
        if found[0] not in self.changing_names or node is None:
            return found
        return (self._version_at(self.declaring_scope(found[0]) or "", found[0], node.start_byte), *found[1:])

    def set_local(self, scope: str, name: str, binding: Binding, statement: Node, start: int) -> None:
        """`statement` gives the name this meaning from the byte `start` on."""
        earlier = self.facts.bindings.get((scope, name))
        block = self.block_of(statement) if earlier else None
        if not earlier or block is None or len(self._versions.get((scope, name), ())) > _MOST_VERSIONS:
            self.bind(scope, name, binding)
            return
        if earlier[0].how == BindingForm.DECLARED:
            binding = Binding(
                BindingForm.ASSIGNED, first_known([as_is(binding.expression), as_is((name,))]), scope
            )
        before = self._version_at(scope, name, block.end_byte)
        version = self._add_version(scope, name, [binding], start, block.end_byte)
        is_body = block.parent is None or block.parent.type in self.FUNCTIONS
        if not is_body and not self.exits(block):
            both = [Binding(BindingForm.ASSIGNED, (each,), scope) for each in (before, version)]
            self._add_version(scope, name, both, block.end_byte, len(self.source))

    def narrow(self, name: str, declared: Expression, start: int, end: int) -> None:
        """A test has shown the name to be of this type between these bytes."""
        if scope := self.declaring_scope(name):
            self._add_version(scope, name, [Binding(BindingForm.DECLARED, declared, self.scope)], start, end)

    def block_of(self, statement: Node) -> Node | None:
        block = statement.parent
        while block is not None and block.type not in self.BLOCKS:
            block = block.parent
        return block

    def exits(self, block: Node) -> bool:
        statements = block.named_children if block.type in self.BLOCKS else [block]
        return any(each.type in self.EXITS for each in statements[-2:])

    def _add_version(self, scope: str, name: str, bindings: list[Binding], start: int, end: int) -> str:
        versions = self._versions.setdefault((scope, name), [])
        version = tagged(name, len(versions))
        versions.append((start, end, version))
        self.facts.bindings[scope, version] = bindings
        self.note_changing(name)
        return version

    def _version_at(self, scope: str, name: str, position: int) -> str:
        for start, end, version in reversed(self._versions.get((scope, name), ())):
            if start <= position < end:
                return version
        return name
