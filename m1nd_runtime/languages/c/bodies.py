"""The locals and the uses in the function bodies of C and C++."""

from tree_sitter import Node

from m1nd_runtime.languages.base.lexical import last_child
from m1nd_runtime.languages.base.reader import CALLS, REFERENCES, UNKNOWN_VALUE, Parts
from m1nd_runtime.languages.c.declarators import Declarator, parameters_of, parse_declarator
from m1nd_runtime.languages.c.expressions import CASTS, EACH, CExpressions
from m1nd_runtime.languages.facts import (
    HERE,
    RESULT,
    Binding,
    BindingForm,
    Expression,
    without_arguments,
)
from m1nd_runtime.languages.syntax import children_of

_NAMED = frozenset({"identifier", "field_expression", "qualified_identifier", "template_function"})
_WITH_A_LAST_NAME = frozenset("qualified_identifier dependent_name field_expression".split())
_FACTORIES = frozenset({"make_unique", "make_shared"})
_ARGUMENTS = frozenset({"argument_list", "initializer_list"})
_CALL_LIKE = frozenset({"abstract_function_declarator", "parenthesized_declarator"})


class CBodies(CExpressions):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.code_end = 0
        """The outermost braces that hold statements end at this byte."""
        self.initialized: tuple[Expression, int] = (UNKNOWN_VALUE, 0)
        """The variable whose initializer is being read, and where that ends."""

    def declared_type(self, declaration: Node, declarator: Declarator) -> Expression:
        written = self.annotation(declaration.child_by_field_name("type"))
        if declarator.signature is None:
            return written
        scope = self.unnamed_scope()
        self.bind(scope, RESULT, Binding(BindingForm.DECLARED, written, self.scope))
        return (HERE, scope)

    def declare_parameters(self, signature: Node | None, end: int) -> None:
        for each in parameters_of(signature):
            declarator = parse_declarator(each.child_by_field_name("declarator"))
            if declarator.name:
                self.declare_local(
                    declarator.name,
                    BindingForm.DECLARED,
                    self.declared_type(each, declarator),
                    each.end_byte,
                    end,
                )

    def declare_variable(self, declaration: Node, node: Node, declarator: Declarator) -> None:
        written, name = declaration.child_by_field_name("type"), declarator.name
        value = node.child_by_field_name("value") or declaration.child_by_field_name("value")
        if name is None or written is None:
            return
        if written.type == "placeholder_type_specifier":
            self._declare_deduced(
                name, self.expression(value), node.end_byte if value is None else value.end_byte
            )
            return
        if declarator.is_function:
            # `Lock lock(mutex);` looks like a prototype.
            self._arguments_as_parameters(declarator.signature)
            declarator = Declarator(name, None, False, False)
        self.declare_local(
            name, BindingForm.DECLARED, self.declared_type(declaration, declarator), name.end_byte
        )
        is_built = node.type == "function_declarator" or (
            value is not None and value.type in _ARGUMENTS and node.child_count == 2
        )
        if is_built and not declarator.is_indirect:
            self.construct(written)

    def construct(self, written: Node | None) -> None:
        made = self.annotation(written)
        if written and made[0] != HERE:
            self.mark_handled(written)
            self.use(CALLS, without_arguments(made), last_name(written))

    def mark_handled(self, name: Node | None) -> None:
        """Mark a name and its parts as handled, but not its template arguments."""
        pending = [name] if name else []
        while pending:
            node = pending.pop()
            self.handled.add(node.id)
            if node.type in ("qualified_identifier", "dependent_name", "type_descriptor"):
                pending += node.named_children
            elif node.type.startswith("template_") and node.child_count:
                pending.append(node.children[0])

    def on_code(self, node: Node, parts: Parts) -> None:
        self.open_block(*node.byte_range)
        self.code_end = max(self.code_end, node.end_byte)

    def on_closure(self, node: Node, parts: Parts) -> None:
        self.declare_parameters(node.child_by_field_name("declarator") or node, node.end_byte)

    def on_capture(self, node: Node, parts: Parts) -> None:
        if name := node.child_by_field_name("left"):
            self._declare_deduced(name, self.expression(node.child_by_field_name("right")), node.end_byte)

    def on_range(self, node: Node, parts: Parts) -> None:
        written, whole = node.child_by_field_name("type"), node.child_by_field_name("right")
        name = parse_declarator(node.child_by_field_name("declarator")).name
        if name and written and whole:
            if written.type == "placeholder_type_specifier":
                self._declare_deduced(name, self.through(self.expression(whole), EACH), whole.end_byte)
            else:
                self.declare_local(name, BindingForm.DECLARED, self.annotation(written), whole.end_byte)

    def on_call(self, node: Node, parts: Parts) -> None:
        function = node.child_by_field_name("function") or node.children[0]
        if function.type not in _NAMED:
            return
        self.mark_handled(function)
        name = last_name(function)
        if function.type in ("template_function", "qualified_identifier"):
            spelled, given = self.segments(function)[-1]
            if spelled in CASTS:
                return
            if spelled in _FACTORIES and given:
                self.construct(next(iter(children_of(given)), None))
        self.use(CALLS, self.callee(node), name)

    def on_construction(self, node: Node, parts: Parts) -> None:
        written = node.child_by_field_name("type")
        if (
            written
            and written.type != "type_descriptor"
            and not self.source.startswith((b"*", b" *"), written.end_byte)
        ):
            self.construct(written)

    def on_member_initializer(self, node: Node, parts: Parts) -> None:
        named = node.children[0]
        self.mark_handled(named)
        meant = self.path(named)
        # Only the name's look tells a base from a field.
        is_base = named.type != "field_identifier" or (meant[0][:1].isupper() and not meant[0].endswith("_"))
        self.use(CALLS if is_base else REFERENCES, meant, last_name(named))

    def on_field(self, node: Node, parts: Parts) -> None:
        if node.id not in self.handled:
            self.refer(self.expression(node), node)

    def on_qualified(self, node: Node, parts: Parts) -> None:
        if node.id not in self.handled:
            self.mark_handled(node)
            self.refer(without_arguments(self.path(node)), last_name(node))

    def on_designator(self, node: Node, parts: Parts) -> None:
        value, end = self.initialized
        self.refer(self.then(value if node.start_byte < end else UNKNOWN_VALUE, self.text(node)), node)

    def _declare_deduced(self, name: Node, value: Expression, start: int) -> None:
        if name.type != "structured_binding_declarator":
            self.declare_local(name, BindingForm.ASSIGNED, value, start)
            return
        names = children_of(name)
        for each, member in zip(
            names, ("first", "second") if len(names) == 2 else [""] * len(names), strict=True
        ):
            self.declare_local(
                each, BindingForm.ASSIGNED, self.then(value, member) if member else UNKNOWN_VALUE, start
            )

    def _arguments_as_parameters(self, signature: Node | None) -> None:
        for each in parameters_of(signature):
            inner = each.child_by_field_name("declarator")
            if inner and inner.type in _CALL_LIKE:
                self.construct(each.child_by_field_name("type"))


def last_name(node: Node) -> Node:
    """The node whose line is that of the name, in a chain or before template arguments."""
    while node.type in _WITH_A_LAST_NAME and (inner := last_child(node)):
        node = inner
    return node.children[0] if node.type.startswith("template_") and node.child_count else node
