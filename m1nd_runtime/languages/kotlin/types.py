"""Kotlin's types, annotations and parameter lists."""

from tree_sitter import Node

from m1nd_runtime.languages.base.reader import REFERENCES, UNKNOWN_VALUE
from m1nd_runtime.languages.facts import RECEIVER, Binding, BindingForm, Expression
from m1nd_runtime.languages.jvm.declarations import JvmDeclarations, JvmParameter
from m1nd_runtime.languages.jvm.walker import applied, child_of, library_type
from m1nd_runtime.languages.syntax import children_of

TYPES = ("user_type", "nullable_type", "function_type", "parenthesized_type", "not_nullable_type")


class KotlinTypes(JvmDeclarations):
    def declared_type(self, holder: Node) -> Expression | None:
        """The type that is written in a declaration, if any."""
        written = child_of(holder, *TYPES)
        return written and self.type_of(written)

    visit_user_type = visit_nullable_type = visit_function_type = JvmDeclarations.type_of

    def visit_annotation(self, node: Node) -> None:
        for each in node.named_children:
            self.walk(each.named_children if each.type == "constructor_invocation" else [each])

    visit_file_annotation = visit_annotation

    def type_parameters(self, node: Node) -> None:
        listed, constraints = child_of(node, "type_parameters"), child_of(node, "type_constraints")
        bounds: dict[str, list[Expression]] = {}
        for each in (each for group in (listed, constraints) if group for each in group.named_children):
            if name := child_of(each, "type_identifier"):
                bound = self.declared_type(each)
                bounds.setdefault(self.text(name), []).extend([bound] if bound and bound != ("Any",) else [])
        self.declare_type_parameters(self.scope, bounds.items())

    def parameters(self, listed: Node | None) -> list[JvmParameter]:
        """The parameters become locals, and their default values are walked."""
        found: list[JvmParameter] = []
        is_repeated = False
        for child in listed.children if listed else ():
            if child.type == "parameter":
                found.append(self.parameter(child, is_repeated=is_repeated))
                is_repeated = False
            elif child.type == "=" and found:
                found[-1] = found[-1]._replace(is_optional=True)
            elif child.type == "parameter_modifiers":
                is_repeated = "vararg" in self.text(child)
                self.visit(child)
            elif child.is_named:
                self.value_for(child, found[-1].type if found else None)
        return found

    def parameter(self, node: Node, *, is_repeated: bool) -> JvmParameter:
        name, declared = child_of(node, "simple_identifier"), self.declared_type(node) or UNKNOWN_VALUE
        spelled = self.name_of(name) if name else ""
        self.typed_local(spelled, library_type("Array", declared) if is_repeated else declared)
        return JvmParameter(spelled, declared, child_of(node, "=") is not None, is_repeated)

    def read_type(self, node: Node) -> Expression:
        if node.type == "function_type":
            return self._function_type(node)
        if node.type != "user_type":
            return self.type_of(child_of(node, *TYPES))
        found: Expression = ()
        for part in node.named_children:
            if part.type == "type_identifier":
                self.record_use(REFERENCES, found := (*found, self.name_of(part)), part)
            elif part.type == "type_arguments" and found:
                found = applied(found, [self.type_of(each) for each in children_of(part)])
        return found or UNKNOWN_VALUE

    def _function_type(self, node: Node) -> Expression:
        listed = child_of(node, "function_type_parameters")
        written = [each for each in children_of(listed) if each.type != "type_modifiers"] if listed else []
        parameters = [JvmParameter("", self.type_of(each)) for each in written]
        found = self.function_like(parameters, self.type_of(node.named_children[-1] if listed else None))
        self.set_last_parameter(found[1], parameters)
        if receiver := node.child_by_field_name("receiver"):
            self.bind(found[1], RECEIVER, Binding(BindingForm.DECLARED, self.type_of(receiver), self.scope))
        return found
