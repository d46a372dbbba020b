"""The part of the JavaScript reader that understands TypeScript's types."""

from tree_sitter import Node

from m1nd_runtime.languages.base.reader import REFERENCES, UNKNOWN_VALUE, Parts
from m1nd_runtime.languages.facts import (
    BASES,
    CALL,
    HERE,
    LIBRARY,
    LITERAL,
    NEW,
    Binding,
    BindingForm,
    Expression,
    Relation,
    as_is,
    either,
    generic,
)
from m1nd_runtime.languages.javascript.modules import ModuleReader

ITEM = "__item"
"""The member by which the library's stubs give what a container holds."""
TUPLE_ITEMS = 3

# A promise is read as its value, since `await` is read as nothing.
_FIRST_ARGUMENT = frozenset(
    "Awaited Exclude NoInfer NonNullable Omit Partial Pick Promise PromiseLike Readonly Required".split()
)
_WRAPPERS = frozenset(
    {"type_annotation", "parenthesized_type", "readonly_type", "constraint", "default_type"}
)
_UNNAMED = frozenset({"object_type", "function_type", "intersection_type"})
_PRIMITIVE = frozenset({"predefined_type", "literal_type", "template_literal_type"})
_OPAQUE = frozenset({"any", "unknown", "object"})
_MAX_DEPTH = 6
_MAX_OPTIONS = 12


class TypeReader(ModuleReader):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.handled_names: set[int] = set()
        """The type names that start at these bytes are declared there, or their use is already recorded."""

    def on_type_name(self, node: Node, parts: Parts) -> None:
        if node.start_byte not in self.handled_names:
            self.handled_names.add(node.children[-1].start_byte if node.child_count else -1)
            self.use(REFERENCES, self.spelled(node), node)

    def on_type_parameter(self, node: Node, parts: Parts) -> None:
        self.handled_names.add(node.start_byte)

    def on_inherits(self, node: Node, parts: Parts) -> None:
        self._mark_handled(node)
        given = node.next_named_sibling
        base = self.annotation(node)
        if given and given.type == "type_arguments":
            base = self.applied(base, given)
        self.derive(Relation.INHERITS, base, node)

    def on_implements(self, node: Node, parts: Parts) -> None:
        self._mark_handled(node)
        super().on_implements(node, parts)

    def on_intersection(self, node: Node, parts: Parts) -> None:
        """An intersection is an unnamed type that has the members of both its parts."""
        for part in _inner(node):
            self.bind(
                self.scope_for(node), BASES, Binding(BindingForm.ALIAS, self.annotation(part), self.scope)
            )

    def annotation(self, node: Node, depth: int = 0) -> Expression:
        while node.type in _WRAPPERS and node.named_child_count:
            node = node.named_children[-1]
        kind = node.type
        if kind in _PRIMITIVE:
            return UNKNOWN_VALUE if self.text(node) in _OPAQUE else (LITERAL,)
        if kind in _UNNAMED:
            return (HERE, self.scope_for(node))
        if kind == "this_type":
            return as_is(("this",))
        if depth > _MAX_DEPTH:
            return UNKNOWN_VALUE
        return self._composed(kind, node, depth + 1) or self.expression(node)

    def applied(self, base: Expression, arguments: Node, depth: int = 0) -> Expression:
        return generic(base, [self.annotation(each, depth) for each in _inner(arguments)])

    def bind_type_parameters(self, scope: str, node: Node) -> None:
        if listed := node.child_by_field_name("type_parameters"):
            # An unnamed type in a bound lies within the definition, where the parameters are seen.
            outside, self.scope = self.scope, scope
            declared = [
                (self.text(name), [self.annotation(bound) for bound in _inner(each)[1:2]])
                for each in _inner(listed)
                if (name := each.child_by_field_name("name"))
            ]
            self.scope = outside
            self.declare_type_parameters(scope, declared)

    def _composed(self, kind: str, node: Node, depth: int) -> Expression | None:
        inner = _inner(node)
        if not inner:
            return None
        if kind == "generic_type":
            return self._generic(inner[0], inner[-1], depth)
        if kind == "union_type":
            return self._union(node, depth)
        if kind == "array_type":
            return generic((LIBRARY, "Array"), [self.annotation(inner[0], depth)])
        if kind == "tuple_type":
            items = [each.child_by_field_name("type") or each for each in inner[:TUPLE_ITEMS]]
            return generic((LIBRARY, "Tuple"), [self.annotation(each, depth) for each in items])
        if kind == "type_query":
            return as_is(self.expression(inner[0]))
        if kind == "lookup_type":
            key = self.string(inner[-1]) if inner[-1].type == "literal_type" else ITEM
            return as_is((*either([self.annotation(inner[0], depth)]), key))
        return None

    def _generic(self, name: Node, arguments: Node, depth: int) -> Expression:
        spelled, first = self.text(name), _inner(arguments)[:1]
        if first and spelled in _FIRST_ARGUMENT:
            return self.annotation(first[0], depth)
        if first and spelled in ("ReturnType", "InstanceType"):
            step = CALL if spelled == "ReturnType" else NEW
            return as_is((*either([self.annotation(first[0], depth)]), step))
        return self.applied(self.expression(name), arguments, depth)

    def _union(self, node: Node, depth: int) -> Expression:
        """Only a union's object types count, since a project's method is never called on the others."""
        pending = [node]
        options: list[Expression] = []
        while pending and len(options) <= _MAX_OPTIONS:
            part = pending.pop()
            if part.type == "union_type":
                pending += _inner(part)
            elif (option := self.annotation(part, depth)) != (LITERAL,) and self.text(part) != "undefined":
                options.append(option)
        options = list(dict.fromkeys(options))
        if len(options) > _MAX_OPTIONS:
            return UNKNOWN_VALUE
        return as_is(either(options)) if len(options) > 1 else options[0] if options else (LITERAL,)

    def _mark_handled(self, base: Node) -> None:
        name = base.child_by_field_name("name") if base.type == "generic_type" else base
        self.handled_names.update(each.start_byte for each in ([name, *name.children] if name else ()))


def _inner(node: Node) -> list[Node]:
    return [each for each in node.named_children if not each.is_extra]
