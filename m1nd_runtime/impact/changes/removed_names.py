"""The names that a file bound in one variant of the tree, and does not in another."""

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


def lost_bindings(before: Overlay, after: Overlay, path: str) -> Bindings:
    """A local variable that went is taken to have taken its uses along."""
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
    return lost | _inner_definitions(undefined, new) | _loose_members(undefined, old, new)


def _is_definition_of_none(binding: Binding, symbols: set[tuple[str, str]]) -> bool:
    return binding.how == BindingForm.DEFINITION and symbol_of(binding.scope) not in symbols


def _inner_definitions(undefined: Bindings, new: Bindings) -> Bindings:
    """Each in the scope of the function that held it, since an edit numbers the blocks anew."""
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


def _loose_members(undefined: Bindings, old: Bindings, new: Bindings) -> Bindings:
    """The methods of an object or a prototype. An object is known again by the members that it kept."""
    members = {key: bindings for key, bindings in undefined.items() if key[1].startswith(".")}
    places = {}
    for scope in {scope for scope, _ in members}:
        fellows = {name for holder, name in old if holder == scope and name.startswith(".")}
        shared = Counter(
            holder for holder, name in new if name in fellows and symbol_of(holder) == symbol_of(scope)
        )
        places[scope] = max([scope, *shared], key=shared.__getitem__)
    moved = {(places[scope], name): bindings for (scope, name), bindings in members.items()}
    return {key: bindings for key, bindings in moved.items() if key not in new}


def _are_nested(one: str, other: str) -> bool:
    return not other or f"{one}.".startswith(f"{other}.") or other.startswith(f"{one}.")


def spellings_of(lost: Mapping[str, Bindings], after: Overlay) -> set[str]:
    """With their exported names: `export { gone as other }` is no use, so those of `other` dangle."""
    names = {spelling(name.lstrip(".")) for bindings in lost.values() for _, name in bindings}
    return names | {
        spelling(name[1:])
        for path in lost
        for (scope, name), listed in after.bindings(path).items()
        if not scope and name.startswith(".")
        if any(names.intersection(names_in(each.expression)) for each in listed)
    }
