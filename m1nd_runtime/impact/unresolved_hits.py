"""What a name means where the graph has no edge for it: a local, a library's, an export, or unknown."""

import re
from collections import defaultdict
from collections.abc import Collection
from enum import Enum, auto
from functools import cached_property

from m1nd_runtime.graph.references import innermost
from m1nd_runtime.impact.changes.overlay import Overlay, UseOutcome
from m1nd_runtime.impact.sources import Sources
from m1nd_runtime.index.snapshot import Node
from m1nd_runtime.languages.facts import (
    Binding,
    BindingForm,
    Relation,
    SymbolKind,
    Use,
    parent_of,
    spelling,
    symbol_of,
)

_AFTER_A_RECEIVER = re.compile(r"(?:(?<!\.\.)\.|->|::)\s*#?$")
_SIMPLE_RECEIVER = re.compile(r"(?<![\w.)\]>:])((?:\w+(?:\??\.|->|::))+)$")


class HitMeaning(Enum):
    DEFINITION = auto()
    RESOLVED = auto()
    OTHER_SYMBOL = auto()
    POSSIBLE = auto()
    MENTION = auto()


class UnresolvedHits:
    """Classifies the hits of one name in one file."""

    def __init__(
        self, overlay: Overlay, sources: Sources, path: str, name: str, own: Collection[str], is_member: bool
    ) -> None:
        self._overlay = overlay
        self._sources = sources
        self._path = path
        self._name = name
        self._own = own
        self._is_member = is_member

    def of_label(self, line: int, before: str) -> HitMeaning:
        """A key or a keyword argument can stand for a member, and never for anything else."""
        is_possible = (
            self._is_member and not self._is_local(line) and not re.search(r"\b(?:let|const|var)\s+$", before)
        )
        return HitMeaning.POSSIBLE if is_possible else HitMeaning.OTHER_SYMBOL

    def of_use(self, line: int, before: str, *, is_unresolved: bool) -> HitMeaning:
        is_bare = not (before[-1:] == "." != before[-2:-1] or _AFTER_A_RECEIVER.search(before))
        if is_bare and self._is_local(line):
            return HitMeaning.OTHER_SYMBOL
        if is_unresolved:
            return HitMeaning.POSSIBLE
        uses = self._uses_on(line) or self._spelt(line, before, is_bare)
        meanings = set(map(self._meaning, self._overlay.resolve(self._path, uses)))
        return meanings.pop() if len(meanings) == 1 else HitMeaning.POSSIBLE

    def _meaning(self, outcome: UseOutcome) -> HitMeaning:
        if outcome.is_unknown:
            return HitMeaning.POSSIBLE
        is_own = any(target.node_id in self._own for target in outcome.targets)
        return HitMeaning.RESOLVED if is_own else HitMeaning.OTHER_SYMBOL

    def _uses_on(self, line: int) -> list[Use]:
        """Return the line's uses that pass through the name, each cut off after it."""
        return [
            use._replace(
                relation=use.relation if use.relation == Relation.IMPORTS else Relation.REFERENCES.value,
                expression=use.expression[: position + 1],
            )
            for use in self._uses.get(line, ())
            for position, step in enumerate(use.expression)
            if spelling(step) == self._name
        ]

    def _spelt(self, line: int, before: str, is_bare: bool) -> list[Use]:
        """Make a use out of a hit that the language's reader skips, such as one in an export list."""
        receiver = _SIMPLE_RECEIVER.search(before)
        if not is_bare and receiver is None:
            return []
        expression = (*([] if is_bare or not receiver else re.findall(r"\w+", receiver[1])), self._name)
        holder = self._holder(line)
        # Namesakes in several callbacks are one node. The hit is known only if it means the same in each.
        scopes = sorted(self._scopes.get((holder.kind, holder.qualified), [""]))
        # The scope of a block or a lambda cannot be told from a line, and so neither can its variables.
        if any(
            not scope.startswith(each) for each, _ in self._locals(line, expression[0]) for scope in scopes
        ):
            return []
        return [Use(Relation.REFERENCES.value, expression, scope, scope, line) for scope in scopes]

    def _holder(self, line: int) -> Node:
        snapshot = self._sources.snapshot
        return innermost(snapshot.nodes_over(snapshot.files_by_path[self._path].id, line, line), line)

    def _is_local(self, line: int) -> bool:
        """Whether a function around the line has a variable or parameter of this name, with another value."""
        return any(
            all(
                each.how in (BindingForm.ASSIGNED, BindingForm.DECLARED) and self._name not in each.expression
                for each in bindings
            )
            for _, bindings in self._locals(line, self._name)
        )

    def _locals(self, line: int, name: str) -> list[tuple[str, list[Binding]]]:
        if name not in self._by_name:
            return []
        holder = self._holder(line)
        return [
            (scope, bindings)
            for scope, bindings in self._by_name[name]
            if symbol_of(scope).kind == SymbolKind.FUNCTION
            and f"{holder.qualified}.".startswith(f"{symbol_of(scope).qualified}.")
        ]

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[str, list[Binding]]]]:
        found = defaultdict(list)
        for (scope, name), bindings in self._overlay.bindings(self._path).items():
            found[name].append((scope, bindings))
        return found

    @cached_property
    def _uses(self) -> dict[int, list[Use]]:
        by_line = defaultdict(list)
        for use in self._overlay.uses(self._path):
            by_line[use.line].append(use)
        return by_line

    @cached_property
    def _scopes(self) -> dict[tuple[str, str], set[str]]:
        found: dict[tuple[str, str], set[str]] = {}
        for scope in {scope for scope, _ in self._overlay.bindings(self._path)}:
            while scope:
                if ":" in scope.rpartition("/")[2]:
                    found.setdefault(symbol_of(scope), set()).add(scope)
                scope = parent_of(scope)
        return found
