"""What an unnamed function or class is called: JavaScript names them by where they stand."""

from typing import NamedTuple

from tree_sitter import Node

from m1nd_runtime.languages.base.reader import Reader
from m1nd_runtime.languages.facts import Expression
from m1nd_runtime.languages.javascript.modules import DEFAULT

EXPORTS: Expression = ("module", "exports")
_FIELDS = {"field_definition": "property", "public_field_definition": "name"}
_MAX_PATH_DEPTH = 3
_PLAIN_KEYS = frozenset({"property_identifier", "private_property_identifier"})


class Placement(NamedTuple):
    name: str
    statement: Node
    holder: Expression | None
    """The definition becomes a member of this. None is nothing, and () the enclosing definition."""
    is_variable: bool = False
    path: tuple[str, ...] = ()
    """These names tell the definition from its namesakes, where it is a member of nothing that has a node."""


def holder_of(reader: Reader, value: Node) -> Node | None:
    parent = value.parent
    while parent is not None and parent.type in (*reader.WRAPPERS, "as_expression"):
        parent = parent.parent
    return parent


def place(reader: Reader, value: Node, depth: int = 0) -> Placement | None:
    parent = holder_of(reader, value)
    if parent is None:
        return None
    if parent.type == "variable_declarator":
        name = parent.child_by_field_name("name")
        is_plain = name is not None and name.type == "identifier"
        return Placement(reader.text(name), parent, None, is_variable=True) if name and is_plain else None
    if parent.type == "export_statement":
        return Placement(DEFAULT, parent, EXPORTS)
    if parent.type == "assignment_expression":
        target = as_export(reader.expression(parent.child_by_field_name("left")))
        is_plain = all(step.replace("$", "_").isidentifier() for step in target)
        return Placement(target[-1], parent, target[:-1]) if is_plain and len(target) > 1 else None
    if parent.type == "pair":
        return place_member(reader, parent, parent.child_by_field_name("key"), depth)
    if parent.type in _FIELDS:
        return place_member(reader, parent, parent.child_by_field_name(_FIELDS[parent.type]))
    return None


def place_member(reader: Reader, member: Node, key: Node | None, depth: int = 0) -> Placement | None:
    """The place of a member of a class, an interface or an object literal."""
    if key is None or key.type not in _PLAIN_KEYS:
        return None
    body = member.parent
    if body is None or body.type != "object":
        return Placement(reader.text(key), member, ())
    holder = holder_of(reader, body)
    outer = place(reader, body, depth + 1) if depth < _MAX_PATH_DEPTH else None
    if holder and holder.type == "arguments" and holder.parent:
        callee = reader.expression(holder.parent.named_children[0])[-1]
        return Placement(
            reader.text(key), member, None, path=(callee if callee.isidentifier() else "object",)
        )
    if outer is None:
        return Placement(reader.text(key), member, None)
    # Through a variable of a declared type, one reaches that type's member and not this one.
    if holder and (holder.type == "pair" or holder.child_by_field_name("type")):
        return Placement(reader.text(key), member, None, path=(*outer.path, outer.name))
    owner = (
        EXPORTS if (outer.holder, outer.name) == (EXPORTS, DEFAULT) else (*(outer.holder or ()), outer.name)
    )
    return Placement(reader.text(key), member, owner)


def as_export(target: Expression) -> Expression:
    """One spelling for CommonJS targets: `exports.f` and `module.exports` both become members of EXPORTS."""
    if target == EXPORTS:
        return (*EXPORTS, DEFAULT)
    return (*EXPORTS, *target[1:]) if target[0] == "exports" and len(target) > 1 else target
