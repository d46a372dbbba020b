"""Scala's packages, imports and exports."""

from collections.abc import Iterator

from tree_sitter import Node

from m1nd_runtime.languages.base.reader import REFERENCES, line_of
from m1nd_runtime.languages.facts import (
    PASSED_ON,
    Binding,
    BindingForm,
    Expression,
    Relation,
    Use,
    package_name,
)
from m1nd_runtime.languages.jvm.declarations import NO_PACKAGE, qualified
from m1nd_runtime.languages.scala.members import ScalaMembers
from m1nd_runtime.languages.syntax import children_of

_NAMES = ("identifier", "operator_identifier")


class ScalaImports(ScalaMembers):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self._packages: list[str] = []
        """The packages of the file's package clauses, the innermost first."""

    def visit_package_clause(self, node: Node) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name is None:
            return
        dotted = ".".join(filter(None, [self.namespace, *map(self.name_of, children_of(name) or [name])]))
        if body is None and node.type == "package_clause":
            self.set_namespace(dotted)
            self._packages.insert(0, dotted)
            return
        with self.inside(self.unnamed_scope()):
            self.set_namespace(dotted)
            if clause := node.child_by_field_name("extend"):
                for base in clause.children_by_field_name("type"):
                    self.publish(PASSED_ON, Binding(BindingForm.DECLARED, self.type_of(base), self.scope))
            self.visit(body)
            self.open_namespace(dotted)

    visit_package_object = visit_package_clause

    def end_of_file(self) -> None:
        for dotted in [*(self._packages or [NO_PACKAGE]), ""]:
            self.open_namespace(dotted)

    def visit_import_declaration(self, node: Node) -> None:
        for path, alias, at in self._selected(node):
            if alias is None:
                self.open(path)
            else:
                self.bind(self.scope, alias, Binding(BindingForm.ALIAS, path, self.scope))
                self.locals.pop(alias, None)
            self.facts.uses.append(Use(Relation.IMPORTS.value, path, self.scope, "", line_of(at)))

    def visit_export_declaration(self, node: Node) -> None:
        for path, alias, at in self._selected(node):
            binding = Binding(BindingForm.ALIAS, path, self.scope)
            if alias is not None:
                self.declare(alias, binding)
            elif self.scope in self.namespaces:
                self.publish(PASSED_ON, binding)
            else:
                self.bind(self.scope, PASSED_ON, binding)
            self.record_use(REFERENCES, path, at)

    def _selected(self, node: Node) -> Iterator[tuple[Expression, str | None, Node]]:
        """Each path with the name that it gets, or None if all its members are meant."""
        clauses: list[list[Node]] = [[]]
        for child in node.children:
            if child.type == ",":
                clauses.append([])
            elif child.is_named and not child.is_extra:
                clauses[-1].append(child)
        for *lead, last in (clause for clause in clauses if len(clause) > 1):
            holder = self._holder([self.name_of(each) for each in lead])
            for each in children_of(last) if last.type == "namespace_selectors" else [last]:
                name, alias = (
                    each.child_by_field_name("name") or each,
                    each.child_by_field_name("alias") or each,
                )
                if each.type == "namespace_wildcard" and self.text(each) != "given":
                    yield holder, None, each
                elif name.type in _NAMES and alias.type in _NAMES:
                    yield (*holder, self.name_of(name)), self.name_of(alias), each

    def _holder(self, names: list[str]) -> Expression:
        first, *rest = names
        if first == "_root_":
            return qualified(rest)
        if first in self.locals:
            return (self.locals[first], *rest)
        return (package_name(first) if first[:1].islower() else first, *rest)
