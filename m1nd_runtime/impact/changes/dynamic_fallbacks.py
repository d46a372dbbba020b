"""Reasons why a name that no longer resolves may still be there when the program runs."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from m1nd_runtime.impact.changes.overlay import Overlay, UseTarget
from m1nd_runtime.languages.catalog import languages, module_path
from m1nd_runtime.languages.conventions import MEMBER_HOOKS, MEMBERLESS_BASES
from m1nd_runtime.languages.facts import (
    BASES,
    STAR_IMPORTS,
    Bindings,
    Expression,
    Relation,
    SymbolKind,
    Use,
    parent_of,
    spelling,
    symbol_of,
)

_MAX_RELATIVES = 200


class RemovedNames(NamedTuple):
    bindings: Mapping[str, Bindings]
    files: Collection[str]
    already_faulty: Collection[str]


class _Type(NamedTuple):
    path: str
    scope: str


def names_in(expression: Expression) -> list[str]:
    return [spelling(step) for step in expression if not step.startswith(("<", "("))]


class DynamicFallbacks:
    def __init__(self, after: Overlay, removed: RemovedNames) -> None:
        self._after = after
        self._removed = removed
        self._removed_names = {
            path: {spelling(name.lstrip(".")) for _, name in lost} for path, lost in removed.bindings.items()
        }
        self._stems = {module_path(path): path for path in after.snapshot.skipped}

    def is_supplied(self, path: str, use: Use, target: UseTarget, is_unknown: bool) -> bool:
        """Whether the name is known to mean something else now."""
        language = languages().get(self._after.languages[path] or "")
        if (
            language
            and not is_unknown
            and use.relation != Relation.IMPORTS
            and spelling(use.expression[0]) in language.builtins
        ):
            return True
        owner = self._owner(target)
        return owner is not None and any(
            each and self._binds(each, target.symbol.name) for each in self._ancestors(owner)
        )

    def reason_for(self, path: str, use: Use, target: UseTarget) -> str | None:
        names = {*names_in(use.expression), target.symbol.name}
        former_homes = [
            each
            for each, lost in self._removed_names.items()
            if lost & {*names, STAR_IMPORTS} and each != path
        ]
        homes = list(
            dict.fromkeys(
                [
                    target.path,
                    *former_homes,
                    *([path] if self._removed_names.get(path, set()) & names else []),
                ]
            )
        )
        reasons = (reason for home in homes for reason in self._file_reasons(home, target))
        return (
            next(reasons, None)
            or next(self._member_reasons(path, target), None)
            or self._use_reason(path, use, target)
        )

    def _file_reasons(self, path: str, target: UseTarget) -> Iterator[str]:
        after = self._after
        if path in self._removed.files:
            if substitute := self._substitute_file(path):
                yield f"{substitute} may stand in for {path}."
            return
        if path not in self._removed.bindings:
            return
        if after.problem(path):
            yield f"{path} could not be parsed in full."
        if self._owner(target) is None:
            if any(("", hook) in after.bindings(path) for hook in MEMBER_HOOKS):
                yield f"{path} can answer to any name."
            stars = [
                Use(Relation.IMPORTS.value, each.expression, "", "", 0)
                for each in after.bindings(path).get(("", STAR_IMPORTS), ())
            ]
            if not all(outcome.targets for outcome in after.resolve(path, stars)):
                yield f"{path} takes all the names of a module that cannot be seen."
        name = re.escape(target.symbol.name)
        if name and re.search(
            rf"""\.{name}\s*=[^=>]|\[["']{name}["']\]\s*=[^=]|setattr\(.*["']{name}["']|globals\(\)[.\[]""",
            after.text(path) or "",
        ):
            yield f"{path} may set it while it runs."

    def _substitute_file(self, path: str) -> str | None:
        """Find a file that m1nd does not read, such as a compiled one, which may replace `path`."""
        after = self._after
        if substitute := self._stems.get(module_path(path)):
            return substitute
        folder, _, name = path.rpartition("/")
        siblings = {each.rpartition("/")[2] for each in after.contents if each.rpartition("/")[0] == folder}
        with suppress(OSError):
            siblings.update(os.listdir(after.snapshot.workspace.root / folder))
        stem = f"{name.partition('.')[0]}."
        for each in sorted(siblings):
            other = f"{folder}/{each}".lstrip("/")
            if other not in self._removed.files and re.fullmatch(
                rf"{re.escape(stem)}(?:pyx|json|vue|svelte|node|(?:[\w-]+\.)?(?:so|pyd)|\w+\.in)", each
            ):
                return other
        return None

    def _member_reasons(self, path: str, target: UseTarget) -> Iterator[str]:
        owner = self._owner(target)
        if owner is None:
            return
        language = languages().get(self._after.languages[path] or "")
        # A compiler goes by the declared type alone.
        subclasses = [] if language and language.is_static else self._subclasses(owner)
        if target.symbol.kind == SymbolKind.VARIABLE and not (language and language.is_static):
            yield "A field can be set from anywhere."
        for each in dict.fromkeys(
            relative for start in (owner, *subclasses) for relative in self._ancestors(start)
        ):
            if each is None:
                yield "A base class that cannot be seen may have it."
            elif self._binds(each, target.symbol.name):
                yield f"{symbol_of(each.scope).qualified} still has it."
            elif any(self._binds(each, hook) for hook in MEMBER_HOOKS):
                yield f"{symbol_of(each.scope).qualified} can answer to any name."

    def _use_reason(self, path: str, use: Use, target: UseTarget) -> str | None:
        after = self._after
        text, language = after.text(path) or "", after.languages[path]
        if target.symbol.name and re.search(rf"""hasattr\(.*["']{re.escape(target.symbol.name)}["']""", text):
            return "The file checks whether it is there."
        before_it = "\n".join(text.split("\n")[max(0, use.line - 3) : use.line])
        if re.search(
            r"@ts-(?:expect-error|ignore)|[rR]aises\((?:Import|Attribute|Name|ModuleNotFound)Error", before_it
        ):
            return "The use is expected to fail."
        if use.relation == Relation.IMPORTS and language and not after.is_plain_text(path):
            from m1nd_runtime.languages.syntax import parse_tree
            from m1nd_runtime.languages.syntax_context import is_tried

            if "try" in text and is_tried(parse_tree(language, text.encode()), use.line - 1):
                return "The import stands in a `try`."
        return None

    def _owner(self, target: UseTarget) -> _Type | None:
        """The type that lost this member and is itself still there."""
        owner = _Type(target.path, parent_of(target.scope))
        is_lost = (owner.scope, f".{target.symbol.name}") in self._removed.bindings.get(target.path, {})
        symbol = symbol_of(owner.scope)
        is_there = is_lost and any(
            (row.kind, row.qualified) == symbol for row in self._after.symbols(target.path)
        )
        return owner if is_there else None

    def _binds(self, holder: _Type, name: str) -> bool:
        return (holder.scope, f".{name}") in self._after.bindings(holder.path)

    def _ancestors(self, start: _Type) -> list[_Type | None]:
        """Return the type and its ancestors, with None for each base that cannot be seen."""
        found: list[_Type | None] = [start]
        for each in found:
            if each is None or len(found) > _MAX_RELATIVES:
                continue
            bases = self._after.bindings(each.path).get((each.scope, BASES), [])
            uses = [
                Use(Relation.INHERITS.value, base.expression, base.scope, each.scope, 0) for base in bases
            ]
            for base, outcome in zip(bases, self._after.resolve(each.path, uses), strict=True):
                seen = [_Type(target.path, target.scope) for target in outcome.targets]
                found += [new for new in seen if new not in found]
                if not seen and not MEMBERLESS_BASES.intersection(base.expression):
                    found.append(None)
        return found

    def _subclasses(self, owner: _Type) -> list[_Type]:
        snapshot, symbol = self._after.snapshot, symbol_of(owner.scope)
        frontier = {
            node.id
            for node in snapshot.nodes_named(symbol.name)
            if node.path == owner.path and node.qualified == symbol.qualified
        }
        seen: set[int] = set()
        while frontier and len(seen) < _MAX_RELATIVES:
            edges = snapshot.edges_to(frontier, Relation.INHERITS) + snapshot.edges_to(
                frontier, Relation.IMPLEMENTS
            )
            frontier = {edge.source for edge in edges} - seen
            seen |= frontier
        return [
            _Type(node.path, scope)
            for node in snapshot.nodes(seen).values()
            for scope, name in self._after.bindings(node.path)
            if name == BASES and symbol_of(scope) == (node.kind, node.qualified)
        ]
