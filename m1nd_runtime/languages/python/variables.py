"""The part of the Python reader that knows what assignments, loops and imports bind."""

from tree_sitter import Node

from m1nd_runtime.languages.base.reader import UNKNOWN_VALUE, Parts
from m1nd_runtime.languages.base.variables import branch_end
from m1nd_runtime.languages.facts import (
    CALL,
    MODULE,
    RESULT,
    STAR_EXPORTS,
    STAR_IMPORTS,
    UNKNOWN,
    UNKNOWN_BINDING,
    Binding,
    BindingForm,
    Expression,
    SymbolKind,
    as_is,
    either,
    first_known,
    kind_of,
    new_binding,
    parent_of,
)
from m1nd_runtime.languages.python.annotations import TUPLE_ITEMS
from m1nd_runtime.languages.python.values import ITEM, PythonValueReader

_SEQUENCES = frozenset({"pattern_list", "tuple_pattern", "list_pattern", "tuple", "list"})
_TYPE_FORMS = frozenset({"Union", "Optional", "Annotated", "Callable", "List", "Dict", "list", "dict"})
_MAX_VERSIONS = 200
_WALRUS_BLOCKS = frozenset({"block", "conditional_expression", "elif_clause"})
_FORKS = frozenset({"boolean_operator"})
_LOOPS = frozenset({"for_statement", "while_statement"})
CLASS, FUNCTION = SymbolKind.CLASS.value, SymbolKind.FUNCTION.value
"""An enum's members are slow to reach."""


class PythonVariableReader(PythonValueReader):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.type_variables: dict[str, list[Expression]] = {}
        """The module's type variables, with their bounds."""
        self._declared_outside: dict[tuple[str, str], tuple[str, str]] = {}
        """For a scope and a `global` or `nonlocal` name, where assignments to it are kept."""

    def on_assignment(self, node: Node, parts: Parts) -> None:
        target, value = node.child_by_field_name("left"), node.child_by_field_name("right")
        is_chain = value is not None and value.type == "assignment"
        while value is not None and value.type == "assignment":
            value = value.child_by_field_name("right")
        if target is None or target.type == "subscript":
            return
        if not self.scope and self.text(target) == "__all__":
            self.bind("", STAR_EXPORTS, Binding(BindingForm.ALIAS, self._strings(value), ""))
            return
        variable = self._bind_target(target, self._meaning(node, target, value), node, node.end_byte)
        if variable and not is_chain:
            self.enter(variable, node)

    def on_walrus(self, node: Node, parts: Parts) -> None:
        if name := node.child_by_field_name("name"):
            self._bind_value(name, self.expression(node.child_by_field_name("value")), node, node.end_byte)

    def on_loop(self, node: Node, parts: Parts) -> None:
        target, source = node.child_by_field_name("left"), node.child_by_field_name("right")
        if target and source:
            start = source.end_byte if node.type == "for_statement" else 0
            self._bind_value(target, self.expression(source) + ITEM, node, start)

    def on_with(self, node: Node, parts: Parts) -> None:
        manager, target = node.children[0], node.children[-1]
        line = self.source[self.source.rfind(b"\n", 0, node.start_byte) + 1 : node.start_byte]
        enter = "__aenter__" if line.lstrip().startswith(b"async") else "__enter__"
        for each in target.named_children:
            self._bind_value(each, (*self.expression(manager), enter, CALL), node, node.end_byte)

    def on_except(self, node: Node, parts: Parts) -> None:
        caught = Binding(BindingForm.ASSIGNED, either([self.classes(node.children[0])]), self.scope)
        for each in node.children[-1].named_children:
            self._bind_target(each, caught, node, node.end_byte)

    def on_augmented(self, node: Node, parts: Parts) -> None:
        if self.text(node) == "__all__":
            self.bind("", STAR_EXPORTS, Binding(BindingForm.ALIAS, UNKNOWN_VALUE, ""))

    def on_call(self, node: Node, parts: Parts) -> None:
        self.use("calls", callee := self.spelled(node), node)
        if callee[0] == "__all__":
            self.bind("", STAR_EXPORTS, Binding(BindingForm.ALIAS, UNKNOWN_VALUE, ""))

    def on_global(self, node: Node, parts: Parts) -> None:
        for name in map(self.text, node.named_children):
            self._declared_outside[self.scope, name] = (f"/{SymbolKind.VARIABLE}:{name}", RESULT)

    def on_nonlocal(self, node: Node, parts: Parts) -> None:
        for name in map(self.text, node.named_children):
            owner = self.declaring_scope(name) or parent_of(self.scope)
            self._declared_outside[self.scope, name] = (owner, name)

    def on_import(self, node: Node, parts: Parts) -> None:
        module, alias = self._imported(node)
        self.use_import((MODULE, module), node)
        top = module.partition(".")[0]
        self.bind_name(alias or top, Binding(BindingForm.ALIAS, (MODULE, module if alias else top), ""))

    def on_import_from(self, node: Node, parts: Parts) -> None:
        module = (MODULE, "".join(self.text(parts["module"][0]).split()))
        self.use_import(module, node)
        if self.source[node.end_byte - 1] == ord("*") and any(
            each.type == "wildcard_import" for each in node.children
        ):
            self.bind("", STAR_IMPORTS, Binding(BindingForm.ALIAS, module, ""))
        for imported in node.children_by_field_name("name"):
            name, alias = self._imported(imported)
            self.use_import((*module, name), imported)
            self.bind_name(alias or name, new_binding((BindingForm.ALIAS, (*module, name), "")))

    def bind_name(self, name: str, binding: Binding) -> None:
        self.bind(self.scope, f".{name}" if kind_of(self.scope) == CLASS else name, binding)

    def _meaning(self, assignment: Node, target: Node, value: Node | None) -> Binding | None:
        """What an assignment binds, or None for a null, which says nothing of the type."""
        declared = assignment.child_by_field_name("type")
        hint = self.text(declared).rpartition(".")[2] if declared else ""
        if declared and hint not in ("Final", "ClassVar", "TypeAlias"):
            return Binding(BindingForm.DECLARED, self.annotation(declared), self.scope)
        if value is None or value.type == "none":
            return None
        if not self.scope and (aliased := self._aliased_type(target, value, hint == "TypeAlias")):
            return Binding(BindingForm.DECLARED, aliased, "")
        return new_binding((BindingForm.ASSIGNED, self._value(value), self.scope))

    def _value(self, node: Node) -> Expression:
        """Most values are plain calls, whose callee `spelled` is about to cache in any case."""
        callee = node.child(0) if node.type == "call" else None
        if callee is None or callee.type not in ("attribute", "identifier") or self.is_special(callee):
            return self.expression(node)
        found = self.spelled(callee)
        return UNKNOWN_VALUE if found[0] == UNKNOWN else (*found, CALL)

    def _aliased_type(self, target: Node, value: Node, is_alias: bool) -> Expression | None:
        """The type that a module's variable stands for, if it is a type variable or a compound alias."""
        head = self.text(value.children[0]).rpartition(".")[2] if value.child_count else ""
        if value.type == "call" and head == "TypeVar":
            given = [
                each for each in value.children[-1].named_children if self.text(each).startswith("bound")
            ]
            bounds = self.type_variables[self.text(target)] = [
                self.annotation(each.children[-1]) for each in given
            ]
            return bounds[0] if bounds else None
        is_compound = value.type == "subscript" and head in _TYPE_FORMS
        return self.annotation(value) if is_compound or (is_alias and value.type != "identifier") else None

    def _bind_value(self, target: Node, value: Expression, statement: Node, start: int) -> None:
        binding = (
            UNKNOWN_BINDING if value[0] == UNKNOWN else new_binding((BindingForm.ASSIGNED, value, self.scope))
        )
        self._bind_target(target, binding, statement, start)

    def _bind_target(self, target: Node, binding: Binding | None, statement: Node, start: int) -> str | None:
        """Returns the scope of the module's variable, if this defines one."""
        kind = target.type
        if kind == "identifier":
            return self._bind_variable(self.text(target), binding, statement, start)
        if kind == "attribute":
            self._bind_attribute(self.spelled(target), binding)
        elif kind in _SEQUENCES and binding:
            is_counted = True
            for place, item in enumerate(each for each in target.named_children if not each.is_extra):
                is_counted = is_counted and place < TUPLE_ITEMS and "splat" not in item.type
                value = (*binding.expression, f"_{place}") if is_counted else UNKNOWN_VALUE
                self._bind_value(item, value, statement, start)
        else:
            self.on_shadow(target, {})
        return None

    def _bind_variable(self, name: str, binding: Binding | None, statement: Node, start: int) -> str | None:
        scope, variable = self.scope, None
        if kind_of(scope) == CLASS:
            name = f".{name}"
        elif outside := self._declared_outside.get((scope, name)):
            scope, name = outside
        elif kind_of(scope) == FUNCTION and binding and binding.how != BindingForm.DECLARED:
            self._assign_local(name, binding, statement, start)
            return None
        elif not scope and statement.type == "assignment" and not self._is_defined_or_imported(name):
            variable = self.define(SymbolKind.VARIABLE, name, statement)
            self.bind("", name, Binding(BindingForm.DEFINITION, (), variable))
            scope, name = variable, RESULT
        self._put(scope, name, binding)
        return variable

    def _assign_local(self, name: str, binding: Binding, statement: Node, start: int) -> None:
        """`statement` gives the name this meaning from the byte `start` on."""
        scope = self.scope
        earlier = self.facts.bindings.get((scope, name))
        block = self.block_of(statement) if earlier else None
        if not earlier or block is None or len(self.versions.get((scope, name), ())) > _MAX_VERSIONS:
            self.bind(scope, name, binding)
            return
        if earlier[0].how == BindingForm.DECLARED:
            known = first_known([as_is(binding.expression), as_is((name,))])
            binding = Binding(BindingForm.ASSIGNED, known, scope)
        end = len(self.source)
        is_body = block.parent is None or block.parent.type == "function_definition"
        leaving = None if is_body else self.exit_of(block)
        sure_until = block.end_byte
        if statement.type == "named_expression":
            sure_until = branch_end(statement, _WALRUS_BLOCKS, _FORKS)
        elif statement.type == "for_statement":
            sure_until = statement.end_byte
        version = self.add_version(
            scope, name, binding, start, block.end_byte if leaving else end, sure_until
        )
        if leaving and (resumed := _resumes_at(leaving)):
            self.versions.add((scope, name), version, resumed, end, resumed)

    def _put(self, scope: str, name: str, binding: Binding | None) -> None:
        if binding:
            self.bind(scope, name, binding)
        else:
            self.facts.bindings.setdefault((scope, name), [])

    def _is_defined_or_imported(self, name: str) -> bool:
        """`f = wrap(f)`, and `f = None` after a failed import, do not make another `f`."""
        return any(
            binding.how != BindingForm.ASSIGNED and kind_of(binding.scope) != SymbolKind.VARIABLE
            for binding in self.facts.bindings.get(("", name), ())
        )

    def _bind_attribute(self, target: Expression, binding: Binding | None) -> None:
        if len(target) != 2:
            return
        for receiver in self.facts.bindings.get((self.scope, target[0]), ())[:1]:
            if receiver.how in (BindingForm.INSTANCE, BindingForm.OWN_CLASS):
                self._put(parent_of(self.scope), f".{target[1]}", binding)

    def _imported(self, node: Node) -> tuple[str, str | None]:
        alias = node.child_by_field_name("alias")
        return self.text(node.child_by_field_name("name") or node), self.text(alias) if alias else None

    def _strings(self, node: Node | None) -> Expression:
        if node is None or node.type not in ("list", "tuple"):
            return UNKNOWN_VALUE
        items = [item for item in node.named_children if not item.is_extra]
        if any(item.type != "string" for item in items):
            return UNKNOWN_VALUE
        return tuple(self.text(item).strip("\"'") for item in items)


def _resumes_at(leaving: Node) -> int | None:
    """Where the function may go on after this exit: in a handler, or past the loop that it continues."""
    node = leaving
    while (parent := node.parent) is not None and parent.type != "function_definition":
        if parent.type == "try_statement" and node == parent.child_by_field_name("body"):
            return node.end_byte
        if parent.type in _LOOPS and leaving.type == "continue_statement":
            return node.end_byte
        node = parent
    return None
