"""What Rust's paths and types stand for."""

from tree_sitter import Node

from m1nd_runtime.languages.base.lexical import LexicalReader, instance_of, stub_type
from m1nd_runtime.languages.base.reader import UNKNOWN_VALUE
from m1nd_runtime.languages.facts import (
    BASES,
    CLOSE,
    HERE,
    LIBRARY,
    MODULE,
    RESULT,
    THROUGH,
    Binding,
    BindingForm,
    Expression,
    SymbolKind,
    as_is,
    generic,
    kind_of,
    parameter,
    parent_of,
    tagged,
)
from m1nd_runtime.languages.rust.imports import CRATE, EXTERN, PARENT
from m1nd_runtime.languages.syntax import children_of

_PATHS = frozenset({"scoped_identifier", "scoped_type_identifier"})
_NO_TYPES = frozenset({"lifetime", "removed_trait_bound", "use_bounds", "block", "integer_literal"})
_WELL_KNOWN = frozenset({LIBRARY, "Arc", "Box", "Iterator", "Option", "Result", "Vec"})
_MARKERS = frozenset(b"Send Sync Sized Unpin Debug Clone Copy UnwindSafe RefUnwindSafe".split())


def field(name: str | int) -> str:
    """A field and a method may share a name."""
    return tagged(str(name), "field")


def macro(name: str) -> str:
    return tagged(name, "!")


class RustTypes(LexicalReader):
    FAMILY = "rust"

    def text(self, node: Node) -> str:
        return super().text(node).removeprefix("r#")

    @property
    def module(self) -> str:
        """The scope of the current module: an inline one, or the file."""
        return _module_around(self.scope)

    def segments(self, node: Node | None) -> tuple[list[str], Node | None]:
        """A path's names, and the type that they follow if it starts with one, as `<T>::new` does."""
        names: list[str] = []
        while node is not None and node.type in _PATHS:
            names.append(self.text(node.child_by_field_name("name") or node))
            node = node.child_by_field_name("path")
        if node is None or node.child_count == 0:
            # A leading `::` is an empty name.
            return [self.text(node) if node else "", *reversed(names)], None
        return names[::-1], node

    def path(self, node: Node | None) -> Expression:
        names, start = self.segments(node)
        return self.rooted(names) if start is None else (*self.annotation(start), *names)

    def rooted(self, names: list[str]) -> Expression:
        first, *rest = names
        if first in ("crate", "$crate"):
            return (MODULE, CRATE, *rest)
        if first in ("self", "super"):
            module, outside, rest = self.module, 0, rest if first == "self" else names
            while rest[:1] == ["super"]:
                module, outside, rest = _module_around(parent_of(module)), outside + (not module), rest[1:]
            return (MODULE, f"{PARENT}{outside}", *rest) if outside else (HERE, module, *rest)
        if not first:
            return (MODULE, EXTERN + rest[0], *rest[1:]) if rest else UNKNOWN_VALUE
        if first == "Self" and rest and self.declaring_scope(f"Self::{rest[0]}") is not None:
            return (f"Self::{rest[0]}", *rest[1:])
        return (*UNKNOWN_VALUE, *rest) if first.startswith("$") else tuple(names)

    def declared_type(self, node: Node | None) -> Expression:
        """The type of a value. A library's generic type without a stand-in is unknown, not the library's:
        it may dereference to one of the project's."""
        written = self.annotation(node)
        if written[-1] != CLOSE or written[0] in _WELL_KNOWN:
            return written
        return as_is((*instance_of(written), THROUGH + "<itself>"))

    def bounds(self, listed: Node | None) -> list[Expression]:
        return [self.annotation(each) for each in children_of(listed) if self.is_informative(each)]

    def given_types(self, node: Node) -> list[Expression]:
        listed = children_of(node.child_by_field_name("type_arguments"))
        return [self.declared_type(each) for each in listed if each.type not in _NO_TYPES]

    def is_informative(self, bound: Node) -> bool:
        return bound.type not in _NO_TYPES and self.source[bound.start_byte : bound.end_byte] not in _MARKERS

    # Types

    type_scoped_type_identifier = type_scoped_identifier = path
    type_reference_type = type_pointer_type = type_bracketed_type = LexicalReader.inner_type
    type_dynamic_type = type_abstract_type = type_higher_ranked_trait_bound = LexicalReader.inner_type

    def type_type_identifier(self, node: Node) -> Expression:
        name = self.text(node)
        return UNKNOWN_VALUE if name == "_" else (name,)

    type_identifier = type_type_identifier

    def type_primitive_type(self, node: Node) -> Expression:
        return (LIBRARY, self.text(node))

    def type_generic_type(self, node: Node) -> Expression:
        return generic(self.annotation(node.child_by_field_name("type")), self.given_types(node))

    type_generic_type_with_turbofish = type_generic_type

    def type_qualified_type(self, node: Node) -> Expression:
        return self.annotation(node.child_by_field_name("type"))

    type_type_binding = type_parameter = type_qualified_type

    def type_array_type(self, node: Node) -> Expression:
        return stub_type("_slice", self.annotation(node.child_by_field_name("element")))

    def type_tuple_type(self, node: Node) -> Expression:
        items = [self.annotation(each) for each in children_of(node)]
        return items[0] if len(items) == 1 else stub_type("_tuple", *items)

    def type_bounded_type(self, node: Node) -> Expression:
        found = self.bounds(node)
        if len(found) < 2:
            return found[0] if found else UNKNOWN_VALUE
        scope = self.unnamed_scope()
        for each in found:
            self.bind(scope, BASES, Binding(BindingForm.ALIAS, each, self.scope))
        return (HERE, scope)

    def type_function_type(self, node: Node) -> Expression:
        scope = self.unnamed_scope()
        for position, each in enumerate(children_of(node.child_by_field_name("parameters"))):
            self.bind(
                scope, parameter(position), Binding(BindingForm.DECLARED, self.annotation(each), self.scope)
            )
        if returned := node.child_by_field_name("return_type"):
            self.bind(scope, RESULT, Binding(BindingForm.DECLARED, self.annotation(returned), self.scope))
        return (HERE, scope)


def _module_around(scope: str) -> str:
    while scope and kind_of(scope) != SymbolKind.MODULE:
        scope = parent_of(scope)
    return scope
