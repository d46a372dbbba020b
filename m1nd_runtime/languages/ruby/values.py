"""What Ruby's expressions stand for. A name that is no local variable is a call."""

import re
from collections.abc import Mapping

from tree_sitter import Node

from m1nd_runtime.languages.base.chains import ChainReader, instance_of, result_of, step, then
from m1nd_runtime.languages.base.choices import one_of
from m1nd_runtime.languages.base.dispatch import Rule
from m1nd_runtime.languages.base.reader import UNKNOWN_VALUE
from m1nd_runtime.languages.facts import (
    CALL,
    CLASS_OF,
    LIBRARY,
    NAMESPACE,
    NEW,
    SUPER,
    BindingForm,
    Expression,
    SymbolKind,
    kind_of,
    parent_of,
    tagged,
)
from m1nd_runtime.languages.syntax import children_of

SUPERCLASS = "<superclass>"
SENDERS = frozenset({"send", "__send__", "public_send", "try", "try!"})

_CORE_LITERALS = {
    **dict.fromkeys(("string", "chained_string", "heredoc_beginning"), "String"),
    **dict.fromkeys(("array", "string_array", "symbol_array"), "Array"),
    **dict.fromkeys(("simple_symbol", "delimited_symbol"), "Symbol"),
    "hash": "Hash",
    "integer": "Integer",
    "float": "Float",
    "regex": "Regexp",
    "range": "Range",
}
_RETURN_THEIR_RECEIVER = frozenset({"dup", "clone", "freeze", "tap", "itself", "presence"})
_CONVERSIONS = {"to_s": "String", "to_sym": "Symbol", "to_i": "Integer", "to_f": "Float", "to_a": "Array"}
_NOT_THE_TAIL = frozenset({"rescue", "ensure", "heredoc_body", "empty_statement"})
_TOP_LEVEL_METHOD = re.compile(rb"^def (\w+[?!]?)(?![.\w])", re.MULTILINE)


def setter(name: str) -> str:
    return tagged(name, "=")


class RubyValues(ChainReader):
    FAMILY = "ruby"
    LINE_COMMENT = b"#"
    FUNCTIONS_SEE_OUTER_LOCALS = False
    LITERALS = frozenset({"true"})
    NULLS = frozenset({"nil", "false", "return", "next", "break"})

    @classmethod
    def listed_rules(cls) -> Mapping[str, Rule]:
        return {
            **super().listed_rules(),
            **dict.fromkeys(_CORE_LITERALS, lambda reader, node: (LIBRARY, _CORE_LITERALS[node.type], NEW)),
        }

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.method_names: dict[str, str] = {}
        """By a method's scope, the name that `super` looks for."""
        self._top_level_methods = {
            name.decode()
            for name in _TOP_LEVEL_METHOD.findall(source)[:100]
            if not re.search(rb"[ \t]def (?:self\.)?%s\b" % re.escape(name), source)
        }

    def is_on_class(self) -> bool:
        """Whether `self` is a class or module here."""
        scope = self.declaring_scope("self")
        return scope is not None and self.facts.bindings[scope, "self"][0].how == BindingForm.OWN_CLASS

    def own_method(self, name: str, node: Node) -> Expression:
        receiver = self.value_self(node)
        return (name,) if receiver == UNKNOWN_VALUE or name in self._top_level_methods else (*receiver, name)

    def symbol(self, node: Node) -> str | None:
        """The name that a symbol or a plain string spells."""
        if node.type == "simple_symbol":
            return self.text(node)[1:]
        is_plain = node.type in ("string", "delimited_symbol") and node.named_child_count == 1
        return self.text(node.named_children[0]) if is_plain and "#{" not in self.text(node) else None

    def arguments(self, call: Node) -> list[Node]:
        return children_of(call.child_by_field_name("arguments"))

    def constant_named(self, spelled: str) -> Expression:
        first, *rest = spelled.split("::")
        return (first, *rest) if first else (NAMESPACE, "", *rest)

    def documented_type(self, spelled: str) -> Expression:
        """A value of the type that a YARD tag has between its brackets."""
        options = [
            each.strip() for each in spelled.split(",") if each.strip() not in ("nil", "NilClass", "false")
        ]
        if (
            not all(re.fullmatch(r"(?:::)?[A-Z]\w*(?:::\w+)*", each) for each in options)
            or "Object" in options
        ):
            return UNKNOWN_VALUE
        return one_of([instance_of(self.constant_named(each)) for each in options])

    # Names

    def value_self(self, node: Node) -> Expression:
        return self.local("self", node) or (("self",) if self.declaring_scope("self") else UNKNOWN_VALUE)

    def value_identifier(self, node: Node) -> Expression:
        name = self.text(node)
        if found := self.local(name, node):
            return found
        return then(self.value_self(node), NEW) if name == "new" else result_of(self.own_method(name, node))

    def value_constant(self, node: Node) -> Expression:
        return (self.text(node),)

    def value_scope_resolution(self, node: Node) -> Expression:
        holder = node.child_by_field_name("scope")
        return step(self.expression(holder) if holder else (NAMESPACE, ""), self.name_of(node))

    def value_instance_variable(self, node: Node) -> Expression:
        return then(self.value_self(node), self.variable_name(self.text(node), node))

    value_class_variable = value_instance_variable

    def variable_name(self, name: str, node: Node) -> str:
        """A class has instance variables of its own."""
        is_own = not name.startswith("@@") and self.is_on_class() and not self.local("self", node)
        return tagged(name, "class") if is_own else name

    # Calls

    def callee(self, call: Node) -> Expression:
        """The method that a call runs, or for `new` the class."""
        receiver, method = call.child_by_field_name("receiver"), call.child_by_field_name("method")
        if method is not None and method.type == "super":
            return self.overridden()
        name = self.text(method) if method else "call"
        if name in SENDERS and (listed := self.arguments(call)):
            name = self.symbol(listed[0]) or name
        if name == "new":
            return self.expression(receiver) if receiver else self.value_self(call)
        return step(self.expression(receiver), name) if receiver else self.own_method(name, call)

    def overridden(self) -> Expression:
        scope = self.scope
        while scope and kind_of(scope) != SymbolKind.FUNCTION:
            scope = parent_of(scope)
        name = self.method_names.get(scope)
        return (SUPERCLASS if self.is_on_class() else SUPER, name) if name else UNKNOWN_VALUE

    def value_call(self, node: Node) -> Expression:
        name, has_receiver = self.name_of(node, "method"), node.child_by_field_name("receiver") is not None
        if name == "new":
            return then(self.callee(node), NEW)
        if has_receiver and name in _RETURN_THEIR_RECEIVER:
            return self.field_value(node, "receiver")
        if name in _CONVERSIONS:
            return (LIBRARY, _CONVERSIONS[name], NEW)
        if name == "class":
            return then(self.field_value(node, "receiver"), CLASS_OF)
        return result_of(self.callee(node))

    def value_super(self, node: Node) -> Expression:
        return result_of(self.overridden())

    def value_element_reference(self, node: Node) -> Expression:
        return then(self.field_value(node, "object"), "[]", CALL)

    # Values that are chosen

    def tails(self, node: Node | None, depth: int = 0) -> list[Node]:
        """The expressions whose value a body, or a choice among bodies, can have."""
        if node is None:
            return []
        branches = self._branches(node) if depth < 12 else None
        if branches is None:
            is_raise = node.type == "call" and self.name_of(node, "method") in ("raise", "fail")
            return [] if is_raise or node.type in self.NULLS else [node]
        return [tail for branch in branches for tail in self.tails(branch, depth + 1)]

    def _branches(self, node: Node) -> list[Node | None] | None:
        kind = node.type
        if kind in ("body_statement", "block_body", "begin", "then", "else", "parenthesized_statements"):
            listed = children_of(node)
            last = [each for each in listed if each.type not in _NOT_THE_TAIL][-1:]
            return [*last, *(each for each in listed if each.type == "rescue")]
        if kind in ("if", "unless", "elsif", "conditional"):
            return [node.child_by_field_name("consequence"), node.child_by_field_name("alternative")]
        if kind in ("if_modifier", "unless_modifier", "when", "in_clause", "rescue", "block", "do_block"):
            return [node.child_by_field_name("body")]
        if kind in ("case", "case_match"):
            return [*children_of(node, "when", "in_clause", "else")]
        operator = self.name_of(node, "operator") if kind == "binary" else ""
        if operator in ("||", "or", "&&", "and"):
            return [*children_of(node)[0 if operator in ("||", "or") else -1 :]]
        return None

    def value_if(self, node: Node) -> Expression:
        tails = self.tails(node)
        return UNKNOWN_VALUE if tails == [node] else self.choice(tails)

    value_unless = value_conditional = value_case = value_case_match = value_binary = value_if
    value_begin = value_parenthesized_statements = value_if_modifier = value_unless_modifier = value_if

    def value_assignment(self, node: Node) -> Expression:
        return self.field_value(node, "right")

    def value_operator_assignment(self, node: Node) -> Expression:
        return self.choice(children_of(node)) if self.name_of(node, "operator") == "||=" else UNKNOWN_VALUE
