"""Whether a TypeScript call passes as many arguments as its function takes. JavaScript allows any number."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from tree_sitter import Node

from m1nd_runtime.languages.checks import Signature, SyntaxChecks, WrittenCall
from m1nd_runtime.languages.syntax import field_text, text_of

_FUNCTIONS = frozenset(
    "function_declaration generator_function_declaration function_signature method_definition"
    " method_signature abstract_method_signature arrow_function function_expression".split()
)
_HOLDERS = frozenset(
    "class_declaration abstract_class_declaration interface_declaration internal_module".split()
)
_NAMING = frozenset({"variable_declarator", "public_field_definition"})


class TypeScriptChecks(SyntaxChecks):
    LANGUAGES = ("typescript", "tsx")
    KNOWS_SIGNATURES = True
    CONSTRUCTOR = "constructor"
    GLOBAL_TYPES = frozenset(
        """ArrayLike Awaited Capitalize ConstructorParameters Exclude Extract InstanceType Lowercase NoInfer
        NonNullable Omit OmitThisParameter Parameters Partial Pick PromiseLike PropertyDescriptor PropertyKey
        Readonly Required ReturnType ThisParameterType ThisType Uncapitalize Uppercase""".split()
    )
    MEMBERS_OF_ALL = frozenset(
        "constructor hasOwnProperty isPrototypeOf propertyIsEnumerable toLocaleString toString"
        " valueOf".split()
    )

    def signatures(self) -> Mapping[str, list[Signature]]:
        found: dict[str, list[Signature]] = {}
        for node, holders in self._nodes():
            listed = node.child_by_field_name("parameters") if node.type in _FUNCTIONS else None
            if (
                listed
                and (name := _name_of(node))
                and not any(each.type in ("get", "set") for each in node.children)
            ):
                found.setdefault(".".join((*holders, name)), []).append(_signature(listed))
        return found

    def calls(self) -> list[WrittenCall]:
        found = []
        for node, _ in self._nodes():
            callee = node.child_by_field_name("function") or node.child_by_field_name("constructor")
            listed = node.child_by_field_name("arguments")
            if callee and listed and listed.type == "arguments":
                name = callee.child_by_field_name("property") or callee
                given = [each.type == "spread_element" for each in listed.named_children if not each.is_extra]
                call = WrittenCall(
                    name.end_point[0] + 1, text_of(name), given.count(False), is_spread=any(given)
                )
                found.append(replace(call, is_on_super=field_text(callee, "object") == "super"))
        return found

    def _nodes(self) -> Iterator[tuple[Node, tuple[str, ...]]]:
        """The nodes, each with the names of the definitions around it."""
        pending: list[tuple[Node, tuple[str, ...]]] = [(self.root, ())]
        while pending:
            node, holders = pending.pop()
            yield node, holders
            name = _name_of(node) if node.type in _FUNCTIONS or node.type in _HOLDERS else ""
            inner = (*holders, name) if name else holders
            pending += [(child, inner) for child in node.named_children]


def _name_of(node: Node) -> str:
    """A function in a variable of a declared type is called by that type's rules, and has no name here."""
    holder = node.parent
    if node.type in ("arrow_function", "function_expression"):
        is_named = holder and holder.type in _NAMING and not holder.child_by_field_name("type")
        return field_text(holder, "name") if holder and is_named else ""
    return "" if holder and holder.type == "object" else field_text(node, "name")


def _signature(listed: Node) -> Signature:
    taken = [
        each for each in listed.named_children if not each.is_extra and field_text(each, "pattern") != "this"
    ]
    plain = [each for each in taken if not field_text(each, "pattern").startswith("...")]
    needed = [
        place + 1
        for place, each in enumerate(plain)
        if each.type == "required_parameter"
        and not each.child_by_field_name("value")
        and "void" not in _union(each)
    ]
    return Signature(("",) * len(plain), max(needed, default=0), len(plain) < len(taken))


def _union(parameter: Node) -> list[str]:
    return [each.strip(": ") for each in field_text(parameter, "type").split("|")]


CHECKS = TypeScriptChecks
