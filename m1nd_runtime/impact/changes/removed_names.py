"""The names that a file binds in one overlay and not in another."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from m1nd_runtime.impact.changes.dynamic_fallbacks import names_in
from m1nd_runtime.impact.changes.overlay import Overlay
from m1nd_runtime.languages.facts import (
    EXTENDED,
    STAR_IMPORTS,
    Binding,
    BindingForm,
    Bindings,
    SymbolKind,
    parent_of,
    spelling,
    symbol_of,
)


def removed_bindings(before: Overlay, after: Overlay, path: str) -> Bindings:
    """Return the file's removed bindings.

    A local variable is left out, as its uses are taken to have gone too.
    """
    old, new = before.bindings(path), after.bindings(path)
    if path not in after.languages:
        return old
    lost = {
        (scope, name): bindings
        for (scope, name), bindings in old.items()
        if (scope, name) not in new
        and (name == EXTENDED or not name.startswith("<"))
        and symbol_of(scope).kind != SymbolKind.FUNCTION
        and not scope.rpartition("/")[2].lstrip("{").isdigit()
    }
    stars = new.get(("", STAR_IMPORTS), [])
    if dropped := [each for each in old.get(("", STAR_IMPORTS), ()) if each not in stars]:
        lost["", STAR_IMPORTS] = [*dropped, *stars]
    left = {row[:2] for row in after.symbols(path)}
    undefined = {
        key: gone
        for key, bindings in old.items()
        if key not in lost and (gone := [each for each in bindings if _is_definition_of_none(each, left)])
    }
    return lost | _inner_definitions(undefined, new) | _object_members(undefined, old, new)


def _is_definition_of_none(binding: Binding, symbols: set[tuple[str, str]]) -> bool:
    return binding.how == BindingForm.DEFINITION and symbol_of(binding.scope) not in symbols


def _inner_definitions(undefined: Bindings, new: Bindings) -> Bindings:
    """Return the removed inner definitions in their function's scope, since an edit renumbers blocks."""
    holders: dict[str, set[str]] = defaultdict(set)
    for scope, name in new if undefined else ():
        holders[spelling(name)].add(symbol_of(scope).qualified)
    lost: Bindings = {}
    for (scope, name), bindings in undefined.items():
        owner, plain = symbol_of(scope), spelling(name)
        is_inner = owner.kind == SymbolKind.FUNCTION and not name.startswith(("<", "."))
        if is_inner and not any(_are_nested(owner.qualified, each) for each in holders.get(plain, ())):
            while ":" not in scope.rpartition("/")[2]:
                scope = parent_of(scope)
            lost[scope, plain] = bindings
    return lost


def _object_members(undefined: Bindings, old: Bindings, new: Bindings) -> Bindings:
    """Return the removed methods of objects and prototypes. An object is known by the members it kept."""
    members = {key: bindings for key, bindings in undefined.items() if key[1].startswith(".")}
    places = {}
    for scope in {scope for scope, _ in members}:
        sibling_names = {name for holder, name in old if holder == scope and name.startswith(".")}
        shared = Counter(
            holder for holder, name in new if name in sibling_names and symbol_of(holder) == symbol_of(scope)
        )
        places[scope] = max([scope, *shared], key=shared.__getitem__)
    moved = {(places[scope], name): bindings for (scope, name), bindings in members.items()}
    return {key: bindings for key, bindings in moved.items() if key not in new}


def _are_nested(one: str, other: str) -> bool:
    return not other or f"{one}.".startswith(f"{other}.") or other.startswith(f"{one}.")


def spellings_of(lost: Mapping[str, Bindings], after: Overlay) -> set[str]:
    """Return the removed names with their exported aliases.

    `export { gone as other }` is not a use, so it is the uses of `other` that dangle.
    """
    names = {spelling(name.lstrip(".")) for bindings in lost.values() for _, name in bindings}
    return names | {
        spelling(name[1:])
        for path in lost
        for (scope, name), listed in after.bindings(path).items()
        if not scope and name.startswith(".")
        if any(names.intersection(names_in(each.expression)) for each in listed)
    }
