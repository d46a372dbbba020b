"""What C#'s types stand for.

A type's name is tagged with its number of type parameters. That tells `Rule` from `Rule<T>`, and both from a
property named `Rule`.
"""

from tree_sitter import Node

from m1nd_runtime.languages.base.chains import ChainReader, step
from m1nd_runtime.languages.base.reader import UNKNOWN_VALUE
from m1nd_runtime.languages.facts import (
    HERE,
    LIBRARY,
    NAMESPACE,
    Expression,
    as_is,
    generic,
    tagged,
)
from m1nd_runtime.languages.syntax import children_of

KEYWORD_TYPES = dict(
    pair.split("=")
    for pair in "bool=Boolean byte=Byte sbyte=SByte char=Char decimal=Decimal double=Double float=Single"
    " int=Int32 uint=UInt32 nint=IntPtr nuint=UIntPtr long=Int64 ulong=UInt64 short=Int16 ushort=UInt16"
    " object=Object string=String void=Void".split()
)
ARRAY: Expression = (LIBRARY, tagged("Array", 1))
_LONGEST_TYPE = 400
_SEE_THROUGH_TYPES = frozenset({"nullable_type", "ref_type", "scoped_type", "pointer_type"})


class CSharpTypes(ChainReader):
    FAMILY = "csharp"
    LITERALS = frozenset({"real_literal", "character_literal"})
    NULLS = frozenset({"null_literal", "throw_expression", "default_expression"})

    def value_predefined_type(self, node: Node) -> Expression:
        return (LIBRARY, tagged(KEYWORD_TYPES.get(self.text(node), "Object"), 0))

    def annotation(self, node: Node | None) -> Expression:
        while node is not None and node.type in _SEE_THROUGH_TYPES:
            node = node.child_by_field_name("type")
        if node is None or node.end_byte - node.start_byte > _LONGEST_TYPE:
            return UNKNOWN_VALUE
        if node.type in ("identifier", "generic_name"):
            return UNKNOWN_VALUE if self.text(node) == "dynamic" else self._type_step((), node)
        if node.type in ("qualified_name", "alias_qualified_name", "member_access_expression"):
            name = node.child_by_field_name("name")
            return self._type_step(self._qualifier(node), name) if name else UNKNOWN_VALUE
        if node.type == "predefined_type":
            return self.value_predefined_type(node)
        if node.type == "array_type":
            return generic(ARRAY, [self.annotation(node.child_by_field_name("type"))])
        return self._tuple_type(node) if node.type == "tuple_type" else UNKNOWN_VALUE

    def type_of(self, node: Node, field: str = "type") -> Expression:
        return self.annotation(node.child_by_field_name(field))

    def _qualifier(self, node: Node) -> Expression:
        if alias := node.child_by_field_name("alias"):
            return (NAMESPACE, "") if self.text(alias) == "global" else (self.text(alias),)
        return self.expression(
            node.child_by_field_name("qualifier") or node.child_by_field_name("expression")
        )

    def _type_step(self, before: Expression, name: Node) -> Expression:
        spelled, arguments = self._name_and_arguments(name)
        last = tagged(spelled, len(arguments))
        return generic(step(before, last) if before else (last,), arguments)

    def _name_and_arguments(self, name: Node) -> tuple[str, list[Expression]]:
        if name.type != "generic_name":
            return self.text(name).lstrip("@"), []
        first, listed = name.named_children[0], name.named_children[-1]
        arguments = [self.annotation(each) for each in children_of(listed)]
        # `typeof(Map<,>)` leaves them out.
        return self.text(first), arguments or [UNKNOWN_VALUE] * (self.text(listed).count(",") + 1)

    def _tuple_type(self, node: Node) -> Expression:
        scope = self.scope_for(node)
        for number, element in enumerate(children_of(node, "tuple_element"), 1):
            for name in filter(None, (f"Item{number}", self.name_of(element))):
                self.bind(scope, f".{name}", self.of_type(self.type_of(element)))
        return as_is((HERE, scope))
