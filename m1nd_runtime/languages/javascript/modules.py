"""The part of the JavaScript reader that understands imports and exports, ES and CommonJS."""

from tree_sitter import Node

from m1nd_runtime.languages.base.flow import FlowReader
from m1nd_runtime.languages.base.reader import Parts
from m1nd_runtime.languages.facts import MODULE, STAR_IMPORTS, Binding, BindingForm, Expression

DEFAULT = "default"
FUNCTION_VALUES = frozenset({"arrow_function", "function_expression", "generator_function"})


class ModuleReader(FlowReader):
    def on_import(self, node: Node, parts: Parts) -> None:
        clause = node.named_children[0] if node.named_child_count else node
        source = node.child_by_field_name("source") or clause.child_by_field_name("source")
        if source is None:
            return
        module = (MODULE, self.string(source))
        self.use_import(module, node)
        for item in clause.named_children:
            if item.type == "identifier":
                whole = clause.type == "import_require_clause"
                self.bind_import(self.text(item), module if whole else (*module, DEFAULT), item)
            elif item.type == "namespace_import":
                self.bind_import(self.text(item.children[-1]), module, item)
            elif item.type == "named_imports":
                for name, alias, specifier in self._specifiers(item):
                    self.bind_import(alias, (*module, name), specifier)

    def on_export(self, node: Node, parts: Parts) -> None:
        source = node.child_by_field_name("source")
        module = (MODULE, self.string(source)) if source else ()
        tokens = {child.type: child for child in node.children}
        if module:
            self.use_import(module, node)
        if declaration := node.child_by_field_name("declaration"):
            for name in self._declared_names(declaration):
                self.export(DEFAULT if DEFAULT in tokens else name, (name,))
        elif clause := tokens.get("export_clause"):
            for name, alias, specifier in self._specifiers(clause):
                self.export(alias, (*module, name))
                if module:
                    self.use_import((*module, name), specifier)
        elif namespace := tokens.get("namespace_export"):
            self.export(self.string(namespace.children[-1]), module or ("",))
        elif module:
            self.bind("", STAR_IMPORTS, Binding(BindingForm.ALIAS, module, ""))
        elif DEFAULT in tokens or "=" in tokens:
            value = node.child_by_field_name("value") or node.named_children[-1]
            if value.type == "object" and DEFAULT in tokens:
                # Unlike CommonJS, its keys are no exports of the module.
                self.export(DEFAULT, self.expression(value))
            else:
                self.export_value(DEFAULT, value)

    def required_module(self, call: Node, callee: Node) -> Expression | None:
        if callee.type != "import" and self.source[callee.start_byte : callee.end_byte] != b"require":
            return None
        arguments = call.child_by_field_name("arguments")
        first = arguments.named_children[0] if arguments and arguments.named_child_count else None
        return (MODULE, self.string(first)) if first and first.type == "string" else None

    def bind_import(self, name: str, imported: Expression, node: Node) -> None:
        self.bind(self.scope, name, Binding(BindingForm.ALIAS, imported, ""))
        if len(imported) > 2:
            self.use_import(imported, node)

    def export(self, name: str, expression: Expression) -> None:
        self.bind(self.scope, f".{name}", Binding(BindingForm.ALIAS, expression, self.scope))

    def export_value(self, name: str, value: Node) -> None:
        """Export an expression. A function or class in it is exported when it is defined."""
        if value.type == "object" and name == DEFAULT:
            for key, item in self.object_entries(value):
                self.export_value(key, item)
        elif value.type not in FUNCTION_VALUES and value.type != "class":
            exported = self.expression(value)
            self.bind("", f".{name}", Binding(BindingForm.ALIAS, exported, self.scope))

    def object_entries(self, literal: Node) -> list[tuple[str, Node]]:
        entries = []
        for entry in literal.named_children:
            key, value = entry.child_by_field_name("key"), entry.child_by_field_name("value")
            if entry.type == "shorthand_property_identifier":
                entries.append((self.text(entry), entry))
            elif key and value and key.type == "property_identifier":
                entries.append((self.text(key), value))
        return entries

    def string(self, node: Node) -> str:
        return self.text(node).strip("\"'`")

    def _specifiers(self, clause: Node) -> list[tuple[str, str, Node]]:
        return [
            (self.string(name), self.string(specifier.child_by_field_name("alias") or name), specifier)
            for specifier in clause.named_children
            if (name := specifier.child_by_field_name("name"))
        ]

    def _declared_names(self, declaration: Node) -> list[str]:
        if declaration.type == "ambient_declaration" and declaration.named_child_count:
            declaration = declaration.named_children[0]
        holders = [each for each in declaration.named_children if each.type == "variable_declarator"]
        patterns = [holder.child_by_field_name("name") for holder in holders or [declaration]]
        return [name for pattern in patterns if pattern for name in self.pattern_names(pattern)]
