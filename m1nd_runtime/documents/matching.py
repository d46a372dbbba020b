"""Which of the symbols of one name a reference means. A shared word alone means none.

These rules look only at spellings, so they serve for the symbols that are gone as well.
"""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from m1nd_runtime.documents.names import full_name
from m1nd_runtime.documents.outline import Reference, ReferenceStyle
from m1nd_runtime.index.resolver import Resolution
from m1nd_runtime.index.snapshot import Node
from m1nd_runtime.languages.facts import TYPE_KINDS, SymbolKind

MARKED_STYLES = (ReferenceStyle.DESCRIPTION, ReferenceStyle.AUTODOC, ReferenceStyle.ROLE)
"""The author said that this is a name of code."""
_COMPOUND = re.compile(r"[^\W_]_+[^\W_]|[a-z\d][A-Z]|[A-Z]{2}[a-z]")


class ReferenceMatch(NamedTuple):
    nodes: list[Node]
    resolution: Resolution = Resolution.INFERRED


class ReferenceContext(NamedTuple):
    named: Collection[str]
    """Every part of the names in the reference's document."""
    is_own_package: Callable[[str], bool]
    is_published: Callable[[str], bool]
    """Whether a manifest lists this package, whose entry points need not follow its folders."""


def spellings(reference: Reference) -> list[str]:
    """The full names that it may stand for, likeliest first."""
    name = reference.name.lstrip(".")
    is_loose = (
        reference.style not in MARKED_STYLES and not reference.is_callable and not _COMPOUND.search(name)
    )
    prefixes = () if is_loose and name.islower() else reference.within
    return [f"{prefix}.{name}" for prefix in prefixes] + ([name] if "." in name else [])


def by_full_name(name: str, candidates: list[Node]) -> list[Node]:
    return [node for node in candidates if full_name(node).endswith(f".{name}")]


def by_package(name: str, candidates: list[Node], context: ReferenceContext) -> list[Node]:
    """`shop.Cart` for a `Cart` that lies somewhere in `shop`."""
    found = [(node, name.removesuffix(f".{node.qualified}")) for node in candidates]
    found = [(node, package) for node, package in found if package != name]
    if inside := [node for node, package in found if f".{package}." in full_name(node)]:
        return inside
    return [
        node
        for node, package in found
        if context.is_published(package) or ("." not in package and context.is_own_package(package))
    ]


def by_context(reference: Reference, candidates: list[Node], context: ReferenceContext) -> list[Node]:
    """Match a name that does not say where it lives, by what else its document names."""
    *before, name = reference.name.split(".")
    if reference.style == ReferenceStyle.IMPORT or name.startswith("__"):
        return []
    members = [node for node in candidates if "." in node.qualified]
    of_named = [node for node in members if _owner(node) in context.named]
    is_marked, is_compound = reference.style in MARKED_STYLES, bool(_COMPOUND.search(name))
    if any(before):
        return _on_receiver(reference, members, of_named)
    outermost = [node for node in candidates if node.qualified == name]
    if reference.style == ReferenceStyle.EXAMPLE:
        # After a dot, the receiver is an expression. Without one, `Name(` may be any library's.
        return (of_named if before else outermost) if is_compound else []
    if is_marked:
        is_plain_word = not (before or is_compound or name[0].isupper())
        return [] if is_plain_word else outermost or of_named or (members if before else [])
    if before:
        return of_named if is_compound or reference.is_callable else []
    if not is_compound:
        types = [node for node in outermost if node.kind in TYPE_KINDS and name[0].isupper()]
        return types or (of_named if reference.is_callable else [])
    return outermost or of_named or [node for node in members if node.kind == SymbolKind.FUNCTION]


def _owner(node: Node) -> str:
    return node.qualified.split(".")[-2]


def _on_receiver(reference: Reference, members: list[Node], of_named: list[Node]) -> list[Node]:
    """`cart.total` is taken for `Cart.total`, and `app.add_route()` for the method of that name."""
    *before, name = reference.name.split(".")
    receiver = before[-1]
    if reference.style in MARKED_STYLES or not receiver.islower():
        return []
    if alike := [node for node in members if _owner(node).lower() == receiver.replace("_", "")]:
        return alike if len(before) == 1 or _COMPOUND.search(name) else []
    methods = [node for node in of_named or members if node.kind == SymbolKind.FUNCTION]
    return methods if len(before) == 1 and _COMPOUND.search(name) else []


def match(reference: Reference, candidates: list[Node], context: ReferenceContext) -> ReferenceMatch:
    for name in spellings(reference):
        if found := by_full_name(name, candidates):
            return distinct_match(found, Resolution.EXACT)
        if found := by_package(name, candidates, context):
            return distinct_match(found)
    return distinct_match(by_context(reference, candidates, context))


def distinct_match(nodes: list[Node], resolution: Resolution = Resolution.INFERRED) -> ReferenceMatch:
    """A stub beside its module, or a type and a value of one name, are one thing."""
    distinct = list({full_name(node): node for node in reversed(nodes)}.values())[::-1]
    return ReferenceMatch(distinct, resolution if len(distinct) < 2 else Resolution.AMBIGUOUS)
