"""What PHP's names, types and expressions stand for. A class's full name follows from the file alone."""

import re

from tree_sitter import Node

from m1nd_runtime.languages.base.chains import ChainReader, instance_of, result_of, step, then
from m1nd_runtime.languages.base.choices import one_of
from m1nd_runtime.languages.base.reader import UNKNOWN_VALUE
from m1nd_runtime.languages.facts import (
    CALL,
    HERE,
    LIBRARY,
    NAMESPACE,
    Expression,
    as_is,
    first_known,
    generic,
    tagged,
)
from m1nd_runtime.languages.php.docblocks import name_and_arguments, split_outside_brackets
from m1nd_runtime.languages.syntax import child_of_type, children_of

CLASS_NAMES = ("name", "qualified_name", "relative_name", "relative_scope")
_OWN_CLASS = ("self", "static", "parent")
_LISTS = frozenset("array list iterable non-empty-array non-empty-list".split())
_KEYED = frozenset("Traversable Iterator IteratorAggregate Generator ArrayIterator ArrayObject".split())
_MEMBERLESS = re.compile(
    r"null|void|never|false|true|bool(?:ean)?|float|double|resource|scalar|numeric|array-key"
    r"|(?:[a-z-]+-)?(?:int(?:eger)?|string)",
    re.IGNORECASE,
)
_VAGUE = frozenset({"mixed", "object", "callable"})
_ITEM_FUNCTIONS = frozenset(
    "reset end current next prev array_pop array_shift array_first array_last".split()
)
_LIST_FUNCTIONS = frozenset(
    "array_values array_filter array_reverse array_slice array_unique array_merge iterator_to_array".split()
)
_MAKE_WHAT_THEY_NAME = frozenset(
    "createMock createStub createPartialMock createConfiguredMock getMockForAbstractClass mock spy"
    " get make app resolve".split()
)
_QUOTED_CLASS = re.compile(r"""['"]\\*[A-Z]\w*(?:\\+[A-Z]\w*)+['"]""")
_MAX_TYPE_DEPTH = 5


def property_name(name: str) -> str:
    """A property and a method may share a name."""
    return tagged(name.lstrip("$"), "$")


def item_of(collection: Expression) -> Expression:
    return then(collection, "current", CALL)


def array_of(item: Expression) -> Expression:
    return generic((LIBRARY, "ArrayIterator"), [UNKNOWN_VALUE, item])


def full_name(spelled: str) -> Expression:
    namespace, _, name = spelled.lstrip("\\").rpartition("\\")
    return (NAMESPACE, namespace.replace("\\", "."), name)


class PhpValues(ChainReader):
    FAMILY = "php"
    FUNCTIONS_SEE_OUTER_LOCALS = False
    # Scalars have no members, so they say nothing of the object that a variable may hold at other times.
    NULLS = frozenset(
        "null boolean integer float string encapsed_string heredoc nowdoc throw_expression".split()
    )

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.imported: dict[tuple[str, str], str] = {}
        """The full names of imports, by their kind (`function`, `const` or "" for a class) and lower-case
        alias."""

    # Names

    def class_named(self, spelled: str) -> Expression:
        if spelled.lower() in _OWN_CLASS:
            return (spelled.lower(),)
        first, slash, rest = spelled.partition("\\")
        if not first:
            return full_name(spelled)
        if first.lower() == "namespace" and slash:
            return full_name(f"{self.namespace}\\{rest}")
        imported = self.imported.get(("", first.lower()))
        return full_name(f"{imported}{slash}{rest}" if imported else f"{self.namespace}\\{spelled}")

    def global_named(self, kind: str, spelled: str) -> Expression:
        """A function or constant, which falls back on the global namespace."""
        if "\\" in spelled:
            return self.class_named(spelled)
        imported = self.imported.get((kind, spelled.lower()))
        if imported or not self.namespace:
            return full_name(imported or spelled)
        # What neither namespace has is PHP's own or a package's.
        return (spelled,) if kind == "const" else first_known([as_is((spelled,)), as_is(full_name(spelled))])

    def class_of(self, node: Node | None) -> Expression:
        """The meaning of a place where either a class's name or a value may stand."""
        return (
            self.class_named(self.text(node)) if node and node.type in CLASS_NAMES else self.expression(node)
        )

    # Types

    def annotation(self, node: Node | None) -> Expression:
        return (self.spelled_type(self.text(node)) if node else None) or UNKNOWN_VALUE

    def spelled_type(self, text: str, depth: int = 0) -> Expression | None:
        """Native and PHPDoc types are spelled alike. A type that has no members gives None."""
        if depth > _MAX_TYPE_DEPTH:
            return UNKNOWN_VALUE
        if len(options := split_outside_brackets(text.lstrip("?"), "|")) > 1:
            found = [each for option in options if (each := self.spelled_type(option, depth + 1))]
            if len(found) > 1:
                return as_is(one_of([instance_of(each) for each in found]))
            return found[0] if found else None
        text = options[0]
        if len(parts := split_outside_brackets(text, "&")) > 1:
            both = self.unnamed_scope()
            for part in parts:
                self.add_base(both, self.spelled_type(part, depth + 1) or UNKNOWN_VALUE)
            return as_is((HERE, both))
        if text.endswith("[]"):
            return array_of(self.spelled_type(text[:-2], depth + 1) or UNKNOWN_VALUE)
        if text.startswith("(") and text.endswith(")"):
            return self.spelled_type(text[1:-1], depth + 1)
        found_name = name_and_arguments(text)
        return self._named_type(*found_name, depth) if found_name else UNKNOWN_VALUE

    def _named_type(self, name: str, spelled: list[str], depth: int) -> Expression | None:
        if _MEMBERLESS.fullmatch(name):
            return None
        if name.lower() in _VAGUE:
            return UNKNOWN_VALUE
        arguments = [self.spelled_type(each, depth + 1) or UNKNOWN_VALUE for each in spelled]
        if name in _LISTS:
            return array_of(arguments[-1]) if arguments else UNKNOWN_VALUE
        if name == "$this":
            return ("static",)
        if self.declaring_scope(template := tagged(name, "template")) is not None:
            return (template,)
        if len(arguments) == 1 and name.lstrip("\\") in _KEYED:
            arguments.insert(0, UNKNOWN_VALUE)
        return generic(self.class_named(name), arguments)

    # Expressions

    def value_variable_name(self, node: Node) -> Expression:
        name = self.text(node)
        return ("this",) if name == "$this" else self.local(name, node) or UNKNOWN_VALUE

    def value_name(self, node: Node) -> Expression:
        spelled = self.text(node)
        return UNKNOWN_VALUE if spelled.startswith("__") else self.global_named("const", spelled)

    value_qualified_name = value_relative_name = value_name

    def value_member_access_expression(self, node: Node) -> Expression:
        name, is_static = node.child_by_field_name("name"), node.type.startswith("scoped")
        if name is None or name.type != ("variable_name" if is_static else "name"):
            return UNKNOWN_VALUE
        return step(self._receiver(node), property_name(self.text(name)))

    def _receiver(self, node: Node) -> Expression:
        holder = node.child_by_field_name("object")
        if holder is None:
            return self.class_of(node.child_by_field_name("scope"))
        # A property that `instanceof` has narrowed is kept like a variable.
        is_property = holder.type == "member_access_expression"
        return (is_property and self.local(self.text(holder), holder)) or self.expression(holder)

    value_nullsafe_member_access_expression = value_member_access_expression
    value_scoped_property_access_expression = value_member_access_expression

    def value_class_constant_access_expression(self, node: Node) -> Expression:
        holder, name = self.class_of(node.named_child(0)), self.text(node.named_children[-1])
        return holder if name == "class" else step(holder, tagged(name, "const"))

    def callee(self, call: Node) -> Expression:
        if (function := call.child_by_field_name("function")) is not None:
            is_named = function.type in CLASS_NAMES
            return (
                self.global_named("function", self.text(function)) if is_named else self.expression(function)
            )
        name = call.child_by_field_name("name")
        return step(self._receiver(call), self.text(name)) if name and name.type == "name" else UNKNOWN_VALUE

    def value_function_call_expression(self, node: Node) -> Expression:
        name = self.name_of(node, "function").lstrip("\\")
        arguments = children_of(node.child_by_field_name("arguments"))
        if arguments and arguments[0].type == "variadic_placeholder":
            return self.callee(node)
        if arguments and (name in _ITEM_FUNCTIONS or name in _LIST_FUNCTIONS):
            first = self.inner_value(arguments[0])
            return item_of(first) if name in _ITEM_FUNCTIONS else first
        return self._made_by_name(node, arguments) or result_of(self.callee(node))

    def _made_by_name(self, call: Node, arguments: list[Node]) -> Expression | None:
        """A test double, or a container's service: an object of the class that the call names."""
        name = self.name_of(call) or self.name_of(call, "function")
        if name in ("getMock", "getMockForAbstractClass") and not arguments:
            while (builder := call.child_by_field_name("object")) and self.name_of(call) != "getMockBuilder":
                call = builder
            arguments = children_of(call.child_by_field_name("arguments"))
        elif name not in _MAKE_WHAT_THEY_NAME:
            return None
        spelled = self.text(arguments[0]) if arguments else ""
        if spelled.endswith("::class"):
            named = self.inner_value(arguments[0])
        elif _QUOTED_CLASS.fullmatch(spelled):
            named = full_name(spelled[1:-1].replace("\\\\", "\\"))
        else:
            return None
        # `get` and `make` may be anyone's, so what they declare comes first.
        return (
            first_known([as_is(result_of(self.callee(call))), named])
            if name in ("get", "make")
            else instance_of(named)
        )

    value_member_call_expression = value_nullsafe_member_call_expression = value_function_call_expression
    value_scoped_call_expression = value_function_call_expression

    def value_object_creation_expression(self, node: Node) -> Expression:
        if unnamed := child_of_type(node, "anonymous_class"):
            return (HERE, self.scope_for(unnamed))
        return instance_of(self.class_of(node.named_child(0)))

    def value_subscript_expression(self, node: Node) -> Expression:
        return then(self.inner_value(node), "offsetGet", CALL)

    def value_array_creation_expression(self, node: Node) -> Expression:
        items = [each.named_children[-1] for each in children_of(node) if each.named_child_count]
        return instance_of(array_of(as_is(self.choice(items))))

    def value_binary_expression(self, node: Node) -> Expression:
        return self.choice(children_of(node)) if self.name_of(node, "operator") == "??" else UNKNOWN_VALUE

    def value_conditional_expression(self, node: Node) -> Expression:
        return self.choice(children_of(node)[-2:])

    def value_match_expression(self, node: Node) -> Expression:
        arms = children_of(node.child_by_field_name("body"))
        return self.choice(arm.child_by_field_name("return_expression") for arm in arms)

    def value_assignment_expression(self, node: Node) -> Expression:
        return self.field_value(node, "right")

    def value_augmented_assignment_expression(self, node: Node) -> Expression:
        return self.choice(children_of(node)) if self.name_of(node, "operator") == "??=" else UNKNOWN_VALUE

    value_parenthesized_expression = value_clone_expression = ChainReader.inner_value
    value_error_suppression_expression = ChainReader.inner_value
