"""What an edit does to the users of the definitions that it renames, removes or gives a new signature."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from functools import cached_property

from m1nd_runtime.graph.users import (
    AMBIGUOUS,
    EXACT,
    constructs,
    overridden_by,
    owner_of,
    spelling_of,
    usages_of,
)
from m1nd_runtime.impact.changes.call_checks import (
    Diagnostic,
    FileInspection,
    Overrides,
    new_diagnostics,
    signatures_differ,
)
from m1nd_runtime.impact.changes.symbols import ChangeKind, SymbolChange
from m1nd_runtime.index.snapshot import Edge, Node
from m1nd_runtime.languages.conventions import is_called_implicitly
from m1nd_runtime.languages.facts import TYPE_KINDS, Relation, SymbolKind, spelling, symbol_of

_TOKEN = re.compile(r"\w+|[^\w\s,'\"]")
_GONE = (ChangeKind.REMOVED, ChangeKind.RENAMED)


class Interfaces:
    def __init__(
        self, was: FileInspection, now: FileInspection, changed: Mapping[SymbolChange, Node]
    ) -> None:
        """`changed` has the index's node for each change to something that was there."""
        self._was, self._now, self._changed = was, now, changed
        self._after = now.overlay
        self._snapshot = now.overlay.snapshot

    @cached_property
    def with_new_signature(self) -> list[Node]:
        """The functions, and the classes with a generated constructor, whose signature has changed."""
        files = self._snapshot.files_by_path
        nodes = self._snapshot.nodes_in(*(files[path].id for path in self._after.contents if path in files))
        reworded = {node for each, node in self._changed.items() if _has_new_signature_text(each)}
        return [
            node
            for node in nodes
            if (node.kind == SymbolKind.FUNCTION and node in reworded)
            or (signatures_differ(self._was, self._now, node) and self._line_now(node))
        ]

    def broken(self) -> Iterator[Diagnostic]:
        yield from self._call_errors()
        for change, node, bases in self._lost_overrides:
            yield from self._redirected(node)
            if change.change is ChangeKind.RENAMED or all(map(self._now.is_stub, bases)):
                for each in usages_of(self._snapshot, [node]):
                    if each.is_dispatched and each.edge.resolution != AMBIGUOUS:
                        message = f"this reached {node.node_id} through its base, and that override is gone"
                        yield from self._at(each.edge, "dangling_use", message)

    def risks(self) -> Iterator[Diagnostic]:
        for _, node, _ in self._lost_overrides:
            message = f"callers of its base reached {node.label}"
            yield Diagnostic("possible_caller", node.path, node.line_start, message)
        gone = {node: f"is {each.change}" for each, node in self._changed.items() if not _stays(each)}
        for node, what in (gone | dict.fromkeys(self.with_new_signature, "has another signature")).items():
            for path, lines in self._unresolved(spelling_of(self._snapshot, node)):
                yield Diagnostic(
                    "possible_caller", path, lines[0], f"this may use {node.label}, which {what}"
                )
        for node in self.with_new_signature:
            yield from self._indirect_users(node)
            yield from self._unproven_callers(node)

    def _call_errors(self) -> Iterator[Diagnostic]:
        snapshot = self._snapshot
        # A signature's text is clipped. Where only that text is known, any change has the callers looked at.
        suspects = self.with_new_signature + [
            node
            for node in self._changed.values()
            if not node.is_file
            and (node.kind != SymbolKind.FUNCTION or not self._now.knows_signatures(node.path))
        ]
        overrides: Overrides = defaultdict(list)
        methods = {node.id: node for node in self.with_new_signature if not constructs(snapshot, node)}
        below = overridden_by(snapshot, methods)
        for base in snapshot.nodes(below).values():
            overrides[base.path, base.qualified] += sorted(
                (methods[each].path, methods[each].qualified) for each in below[base.id]
            )
        users = {snapshot.files[each.edge.source_file].path for each in usages_of(snapshot, suspects)}
        for path in sorted(users.union(self._after.contents)):
            found = new_diagnostics(
                self._now.call_errors(path, overrides), self._was.call_errors(path, overrides)
            )
            yield from sorted(found, key=lambda each: each.line)

    @cached_property
    def _lost_overrides(self) -> list[tuple[SymbolChange, Node, list[Node]]]:
        """The removed or renamed overrides, each with those of the methods it overrode that still exist."""
        found = []
        for change, node in self._changed.items():
            edges = self._snapshot.edges_from([node.id], Relation.OVERRIDES) if change.change in _GONE else []
            bases = self._snapshot.nodes(edge.target for edge in edges).values()
            kept = [base for base in bases if self._line_now(base)]
            if kept and not constructs(self._snapshot, node):
                found.append((change, node, kept))
        return found

    def _redirected(self, node: Node) -> Iterator[Diagnostic]:
        """Yield the calls of an override that is gone. They still resolve, but to the base's method."""
        edges = self._snapshot.edges_to([node.id], Relation.CALLS)
        users = self._snapshot.nodes(each.source for each in edges if each.resolution != AMBIGUOUS)
        for user in users.values():
            for use in self._after.uses(user.path):
                if symbol_of(use.user).qualified == user.qualified and node.name in map(
                    spelling, use.expression
                ):
                    message = f"`{node.name}` meant {node.node_id}, which is gone; now it means the base's"
                    yield Diagnostic("dangling_use", user.path, use.line, message)
                    break

    def _indirect_users(self, node: Node) -> Iterator[Diagnostic]:
        """Yield the uses that reach a function without a call that can be checked against its signature."""
        snapshot, message = self._snapshot, f"this relies on the former signature of {node.label}"
        owner = owner_of(snapshot, node) if constructs(snapshot, node) else None
        owner = node if node.kind in TYPE_KINDS else owner
        # A class in a variable is constructed out of sight, but one in an annotation is only named.
        passed = snapshot.edges_to([owner.id], Relation.REFERENCES) if owner else []
        edges = [each for each in passed if each.resolution != EXACT or (owner and self._passes(each, owner))]
        edges += [
            each.edge
            for each in usages_of(snapshot, [node] if node.kind == SymbolKind.FUNCTION else [])
            if each.is_dispatched or each.edge.relation in (Relation.REFERENCES, Relation.OVERRIDES)
        ]
        faults = {fault for edge in edges for fault in self._at(edge, "possible_caller", message)}
        is_implicit = is_called_implicitly(snapshot.files[node.file_id].language, node.qualified)
        if is_implicit or snapshot.edges_from([node.id], Relation.OVERRIDES):
            line = self._line_now(node) or node.line_start
            faults.add(Diagnostic("possible_caller", node.path, line, message))
        yield from sorted(faults, key=lambda each: (each.file_path, each.line))

    def _passes(self, edge: Edge, named: Node) -> bool:
        return (edge.line, named.name) in self._was.passed_on(self._snapshot.files[edge.source_file].path)

    def _unproven_callers(self, node: Node) -> Iterator[Diagnostic]:
        """Yield the unchanged calls for which counting the arguments does not prove that they still fit."""
        change = next((each for each, changed in self._changed.items() if changed == node), None)
        is_extended = not (change and change.old and change.new) or _only_grows(
            change.old.row.signature, change.new.row.signature
        )
        message = f"this call was not held against the new signature of {node.label}"
        edges = [
            each.edge
            for each in usages_of(self._snapshot, [node])
            if each.edge.relation == Relation.CALLS and not each.is_dispatched
        ]
        for edge in sorted(edges, key=lambda edge: (self._snapshot.files[edge.source_file].path, edge.line)):
            path = self._snapshot.files[edge.source_file].path
            is_plain = edge.resolution != AMBIGUOUS and edge.line not in self._was.spreading_lines(path)
            if not (is_extended and is_plain and self._now.can_check_calls(path, node)):
                yield from self._at(edge, "possible_caller", message)

    def _unresolved(self, name: str) -> Iterator[tuple[str, list[int]]]:
        altered = self._after.contents
        yield from (each for each in self._snapshot.possible_uses(name) if each.path not in altered)
        for path in altered:
            uses = [use for use in self._after.uses(path) if spelling(use.expression[-1]) == name]
            outcomes = zip(uses, self._after.resolve(path, uses), strict=True)
            if lines := [use.line for use, outcome in outcomes if outcome.is_unknown]:
                yield path, lines

    def _at(self, edge: Edge, kind: str, message: str) -> Iterator[Diagnostic]:
        """Report a use at its new line. A use that the edit rewrote or removed is taken to be dealt with."""
        path, line = self._snapshot.files[edge.source_file].path, edge.line
        if path in self._after.contents:
            line = self._kept_lines[path].get(line, 0)
        if line:
            yield Diagnostic(kind, path, line, message)

    def _line_now(self, node: Node) -> int | None:
        """Return the definition's new first line, or None if it no longer exists."""
        if node.path not in self._after.contents:
            return node.line_start
        rows = (row for row in self._after.symbols(node.path) if row[:2] == (node.kind, node.qualified))
        return next((row.line_start for row in rows), None)

    @cached_property
    def _kept_lines(self) -> dict[str, dict[int, int]]:
        return {
            path: _kept_lines(self._snapshot.text(path) or "", text or "")
            for path, text in self._after.contents.items()
        }


def _kept_lines(old: str, new: str) -> dict[int, int]:
    """The new number of each line that stays as it is."""
    blocks = SequenceMatcher(None, old.split("\n"), new.split("\n")).get_matching_blocks()
    return {was + step: now + step for was, now, size in blocks for step in range(1, size + 1)}


def _stays(change: SymbolChange) -> bool:
    return change.change is ChangeKind.MODIFIED


def _has_new_signature_text(change: SymbolChange) -> bool:
    if not (change.old and change.new and _stays(change)):
        return False
    return _TOKEN.findall(change.old.row.signature) != _TOKEN.findall(change.new.row.signature)


def _only_grows(old: str, new: str) -> bool:
    """Whether parameters or types were added and no more, so that a call which fits still means the same."""
    (old_head, _, old_result), (new_head, _, new_result) = old.rpartition(")"), new.rpartition(")")
    was, now = _TOKEN.findall(old_head), _TOKEN.findall(new_head)
    result = _TOKEN.findall(old_result.rstrip(": {"))
    remaining = iter(now)
    return (
        all(token in remaining for token in was)
        and ("async" in was) == ("async" in now)
        and result in ([], _TOKEN.findall(new_result.rstrip(": {")))
    )
