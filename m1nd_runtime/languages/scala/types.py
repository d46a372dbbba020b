"""Scala's types, parameter lists and patterns."""

from collections.abc import Callable

from tree_sitter import Node

from m1nd_runtime.languages.base.reader import REFERENCES, UNKNOWN_VALUE
from m1nd_runtime.languages.facts import Expression, as_is, parameter
from m1nd_runtime.languages.jvm.declarations import JvmDeclarations, JvmParameter
from m1nd_runtime.languages.jvm.walker import applied, child_of, library_type
from m1nd_runtime.languages.syntax import children_of

Binder = Callable[[Node, Expression | None, Expression], None]
"""A binder takes a pattern's variable, the type that is written for it if any, and its value."""

_DOTTED = ("stable_type_identifier", "stable_identifier", "projected_type")
_CONTENTS = {
    "Some": ("get",),
    "Success": ("get",),
    "Right": ("toOption", "get"),
    "Left": ("swap", "toOption", "get"),
}
_SEQUENCES = ("List", "Seq", "Vector", "Array")


class ScalaTypes(JvmDeclarations):
    def declared_type(self, node: Node, field: str = "type") -> Expression | None:
        written = node.child_by_field_name(field)
        return written and self.type_of(written)

    visit_type_identifier = visit_generic_type = visit_stable_type_identifier = JvmDeclarations.type_of
    visit_stable_identifier = visit_function_type = visit_projected_type = JvmDeclarations.type_of

    def read_type(self, node: Node) -> Expression:
        kind, parts = node.type, children_of(node)
        if kind == "identifier":
            return self.visit(node)
        if kind == "type_identifier":
            self.record_use(REFERENCES, found := (self.name_of(node),), node)
            return found
        if not parts:
            return UNKNOWN_VALUE
        if kind in _DOTTED:
            self.record_use(
                REFERENCES, dotted := (*self.type_of(parts[0]), self.name_of(parts[-1])), parts[-1]
            )
            return dotted
        if kind == "generic_type":
            return applied(self.type_of(parts[0]), [self.type_of(each) for each in children_of(parts[-1])])
        if kind == "function_type":
            return self._function_type(node)
        inner = [self.type_of(each) for each in parts]
        if kind == "singleton_type":
            return as_is(inner[0])
        if kind == "tuple_type" and len(inner) > 1:
            return library_type(f"Tuple{len(inner)}", *inner)
        # Of a compound type, the first part stands for all.
        return UNKNOWN_VALUE if kind == "infix_type" and self.text(parts[1]) != "&" else inner[0]

    def _function_type(self, node: Node) -> Expression:
        listed = node.child_by_field_name("parameter_types")
        parameters = [JvmParameter("", self.type_of(each)) for each in children_of(listed)] if listed else []
        result = self.type_of(node.child_by_field_name("return_type"))
        # What is given for a context function is its body alone.
        return result if child_of(node, "?=>") else self.function_like(parameters, result)

    # Parameters

    def type_parameters(self, *lists: Node | None) -> None:
        declared: list[tuple[str, list[Expression]]] = []
        for listed in filter(None, lists):
            for child in listed.named_children:
                for part in (
                    child.named_children if child.type.endswith("variant_type_parameter") else [child]
                ):
                    if part.type in ("identifier", "wildcard"):
                        declared.append((self.text(part), []))
                    elif part.type.endswith("bound"):
                        bound = self.type_of(part.child_by_field_name("type"))
                        if part.type == "upper_bound" and declared:
                            declared[-1][1].append(bound)
        self.declare_type_parameters(self.scope, declared)

    def parameters(self, listed: Node) -> list[JvmParameter]:
        return [self.parameter(each) for each in children_of(listed)]

    def parameter(self, node: Node) -> JvmParameter:
        """The parameter becomes a local, and its default value is walked."""
        name, written = node.child_by_field_name("name"), node.child_by_field_name("type")
        if name is None or written is None:
            return JvmParameter("", self.type_of(node))
        self.walk(each for each in node.named_children if each.type == "annotation")
        declared, default = self.type_of(written), node.child_by_field_name("default_value")
        self.value_for(default, declared)
        is_repeated = written.type == "repeated_parameter_type"
        self.typed_local(self.name_of(name), library_type("Seq", declared) if is_repeated else declared)
        return JvmParameter(self.name_of(name), declared, default is not None, is_repeated)

    # Patterns

    def match(self, pattern: Node | None, value: Expression, binder: Binder | None = None) -> None:
        """Declare a pattern's variables, given the value that it is held against."""
        if pattern is not None:
            self.nested(self._pattern, pattern, value, binder or self._bind_local)

    def _bind_local(self, name: Node, declared: Expression | None, value: Expression) -> None:
        self.typed_local(self.name_of(name), declared, value)

    def _pattern(self, node: Node, value: Expression, binder: Binder) -> Expression:
        """Returns the value as the pattern narrows it."""
        kind, parts = node.type, children_of(node)
        if kind == "identifier" and self.text(node)[:1].islower():
            binder(node, None, value)
        elif kind == "typed_pattern" and len(parts) > 1:
            declared = self.type_of(parts[-1])
            if parts[0].type == "identifier":
                binder(parts[0], declared, value)
            else:
                self.match(parts[0], self.instance(declared), binder)
            return self.instance(declared)
        elif kind == "capture_pattern" and len(parts) > 1:
            binder(parts[0], None, self.nested(self._pattern, parts[-1], value, binder))
        elif kind == "case_class_pattern" and parts:
            extractor, name = self.type_of(parts[0]), self.text(parts[0])
            contents = ("head",) if name in _SEQUENCES else _CONTENTS.get(name)
            for position, each in enumerate(parts[1:]):
                self.match(
                    each,
                    self.link((*value, *contents) if contents else (*extractor, parameter(position))),
                    binder,
                )
            return value if contents else self.instance(extractor)
        elif kind == "tuple_pattern":
            for number, each in enumerate(parts, 1):
                self.match(each, self.link((*value, f"_{number}")) if len(parts) > 1 else value, binder)
        elif kind == "infix_pattern" and len(parts) == 3:
            is_list = self.text(parts[1]) in ("::", "+:")
            self.match(parts[0], self.link((*value, "head")) if is_list else UNKNOWN_VALUE, binder)
            self.visit(parts[1])
            self.match(parts[2], value if is_list else UNKNOWN_VALUE, binder)
        elif kind.endswith("_pattern") or kind == "identifiers":
            for each in parts:
                self.match(each, value, binder)
        else:
            self.visit(node)
        return value
