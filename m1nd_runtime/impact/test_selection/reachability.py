"""How likely it is that running each line of the tests runs a given function, as far as the graph shows."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from m1nd_runtime.graph.references import innermost
from m1nd_runtime.graph.users import AMBIGUOUS, constructs, usages_of
from m1nd_runtime.impact.reach import is_own_class
from m1nd_runtime.impact.sources import Sources
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import Node
from m1nd_runtime.languages.conventions import is_called_implicitly
from m1nd_runtime.languages.facts import Relation, SymbolKind

# The chance that one step is taken. Chosen with tests/benchmarks/suggested_tests.py.
_CALL = 0.75
_REFERENCE = 0.55
_IMPORT = 0.1
_AMBIGUOUS_EDGE = 0.6
_DISPATCH = 0.6
_UNRESOLVED = 0.85
_IN_TESTS = 0.95
"""Test code seldom branches."""
_PER_CONDITION = 0.75
_BY_OPERATOR = 0.4
_THROUGH_CLASS = 0.15
_THROUGH_FUNCTION = 0.6

_CONDITION = re.compile(r"(?:\} *)?(?:if|elif|elsif|else|unless|case|when|except|catch|rescue)\b")
_HANDLER = re.compile(r"(?:\} *)?(?:except|catch|rescue)\b")

_FLOOR = 0.01
_MAX_ROUNDS = 7
_ENOUGH_LINES = 15
_MAX_FRONTIER = 60
_MAX_POSSIBLE_FILES = 150


class TestRoute(NamedTuple):
    chance: float
    hops: int
    is_resolved: bool
    """Every step is an edge of the graph."""


class _Step(NamedTuple):
    used: int
    user: Node
    line: int | None
    chance: float
    is_resolved: bool


class Reachability:
    def __init__(self, sources: Sources, targets: list[Node]) -> None:
        self._sources = sources
        self._snapshot = sources.snapshot
        self.nodes = {node.id: node for node in targets}
        self.of_node = {node.id: TestRoute(1.0, 0, True) for node in targets}
        self.of_line: dict[str, dict[int, TestRoute]] = defaultdict(dict)
        """The best route from each line to a target, by path and line."""
        frontier = targets
        for _ in range(_MAX_ROUNDS):
            if self._has_enough(frontier):
                break
            improved = {step.user.id: step.user for step in self._steps(frontier) if self._take(step)}
            onward = sorted(improved.values(), key=lambda node: (-self.of_node[node.id].chance, node.node_id))
            # Tests are many and lead nowhere, and must not crowd out the code that does.
            in_tests = [
                node for node in onward if self._is_test(node) and not node.name.lower().startswith("test")
            ]
            frontier = [node for node in onward if not self._is_test(node)][:_MAX_FRONTIER] + in_tests[
                :_MAX_FRONTIER
            ]

    def _has_enough(self, frontier: list[Node]) -> bool:
        """Whether enough lines of the tests are likelier than any that a further step could find."""
        best = max((self.of_node[node.id].chance for node in frontier), default=0.0)
        files = self._snapshot.files_by_path
        in_tests = (lines for path, lines in self.of_line.items() if files[path].role == Role.TEST)
        return (
            not frontier
            or sum(route.chance >= best for lines in in_tests for route in lines.values()) >= _ENOUGH_LINES
        )

    def _take(self, step: _Step) -> bool:
        so_far = self.of_node[step.used]
        route = TestRoute(
            so_far.chance * step.chance, so_far.hops + 1, so_far.is_resolved and step.is_resolved
        )
        if route.chance < _FLOOR:
            return False
        if step.line is not None:
            lines = self.of_line[step.user.path]
            lines[step.line] = max(route, lines.get(step.line, route))
        if step.user.is_file or (step.user.id in self.of_node and route <= self.of_node[step.user.id]):
            return False
        self.of_node[step.user.id], self.nodes[step.user.id] = route, step.user
        return True

    def _steps(self, frontier: list[Node]) -> list[_Step]:
        """Return the steps in a fixed order, since a step builds on those before it."""
        order = {node.id: place for place, node in enumerate(frontier)}
        steps = [*self._resolved(frontier), *self._unresolved(frontier), *self._outward(frontier)]
        return sorted(steps, key=lambda step: -order[step.used])

    def _resolved(self, frontier: list[Node]) -> Iterator[_Step]:
        snapshot = self._snapshot
        usages = [
            usage for usage in usages_of(snapshot, frontier) if usage.edge.relation != Relation.OVERRIDES
        ]
        users = snapshot.nodes({usage.edge.source for usage in usages})
        bases = {usage.edge.target for usage in usages if usage.is_dispatched}
        override_counts = Counter(edge.target for edge in snapshot.edges_to(bases, Relation.OVERRIDES))
        tables = [user.id for user in users.values() if user.kind == SymbolKind.VARIABLE]
        entries = Counter(edge.source for edge in snapshot.edges_from(tables, Relation.REFERENCES))
        for edge, used, resolution, is_dispatched in usages:
            user = users[edge.source]
            if edge.relation == Relation.IMPORTS:
                chance = _IMPORT
            elif is_own_class(user, self.nodes[used]):
                chance = _THROUGH_CLASS
            else:
                # Naming a property or a fixture runs it.
                named = self.nodes[used]
                is_run = (
                    edge.relation == Relation.CALLS or "(self)" in named.signature or self._is_test(named)
                )
                chance = self._chance_of_running(user, edge.line) * (1.0 if is_run else _REFERENCE)
            # Whoever reads a table of functions runs few of them.
            chance /= entries[user.id] or 1
            chance *= _AMBIGUOUS_EDGE if resolution == AMBIGUOUS else 1.0
            chance *= _DISPATCH / math.sqrt(override_counts[edge.target] or 1) if is_dispatched else 1.0
            yield _Step(used, user, edge.line, chance, not is_dispatched)

    def _unresolved(self, frontier: list[Node]) -> Iterator[_Step]:
        snapshot = self._snapshot
        named = [node for node in frontier if not constructs(snapshot, node) and not node.is_file]
        namesakes = Counter(
            node.name
            for node in snapshot.nodes_named(*{node.name for node in named})
            if not self._is_test(node)
        )
        for node in named:
            uses = snapshot.possible_uses(node.name)
            if self._is_test(node):
                uses = [use for use in uses if use.path == node.path]
            # A name that turns up all over is more likely a library's.
            share = _UNRESOLVED / (namesakes[node.name] or 1) ** 0.6 / (1 + len(uses) / 50)
            if self.of_node[node.id].chance * share > 3 * _FLOOR and len(uses) <= _MAX_POSSIBLE_FILES:
                for path, lines in uses:
                    first = lines[:30]
                    around = snapshot.nodes_over(snapshot.files_by_path[path].id, min(first), max(first))
                    for line in first:
                        user = innermost(around, line)
                        yield _Step(node.id, user, line, share * self._chance_of_running(user, line), False)

    def _outward(self, frontier: list[Node]) -> Iterator[_Step]:
        """Whoever uses a class may run its methods, and whoever calls a function may run those inside it."""
        snapshot = self._snapshot
        edges = snapshot.edges_to((node.id for node in frontier), Relation.CONTAINS)
        holders = snapshot.nodes(edge.source for edge in edges)
        for edge in edges:
            node, holder = self.nodes[edge.target], holders[edge.source]
            if holder.kind == SymbolKind.FUNCTION:
                yield _Step(node.id, holder, None, _THROUGH_FUNCTION, False)
            elif not holder.is_file and not self._is_test(node):
                is_implicit = is_called_implicitly(snapshot.files[node.file_id].language, node.qualified)
                chance = _BY_OPERATOR if is_implicit or node.kind == SymbolKind.VARIABLE else _THROUGH_CLASS
                yield _Step(node.id, holder, None, chance, False)

    def _chance_of_running(self, user: Node, line: int) -> float:
        """The chance that a line runs when the definition around it does."""
        if self._is_test(user):
            return _IN_TESTS
        lines = self._sources.lines(user.path)[max(user.line_start - 1, line - 200) : line]
        depth, least = 0, math.inf
        for text in reversed(lines):
            indent = len(text) - len(text.lstrip())
            if indent < least and indent < len(text):
                least = indent
                depth += bool(_CONDITION.match(text, indent)) * (2 if _HANDLER.match(text, indent) else 1)
        return _CALL * _PER_CONDITION**depth

    def _is_test(self, node: Node) -> bool:
        return self._snapshot.files[node.file_id].role == Role.TEST
