"""`taint_trace`: call paths from entries to known sinks, and the validators on the way."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from m1nd_runtime.graph.references import Ambiguous
from m1nd_runtime.index.resolver import Resolution
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.languages.facts import TYPE_KINDS, Relation, SymbolKind
from m1nd_runtime.reply.budget import Cut, Window, page_of, some
from m1nd_runtime.structure.calls import NamedCall, calls_in
from m1nd_runtime.structure.entries import find_entries
from m1nd_runtime.structure.sinks import is_validator, sinks_for
from m1nd_runtime.wire import INLINE

LIMITATION = (
    "This is reachability in the call graph, not data flow. It does not show that input arrives at a sink, "
    "nor that a validator, which is known by its name alone, checks that input. Calls that m1nd cannot "
    "resolve are not followed, so finding no path does not prove that there is none."
)
_CONSTRUCTORS = frozenset(
    {"__init__", "__new__", "__post_init__", "constructor", "initialize", "init", "__construct"}
)
_SIDE_ROWS, _SIDE_CHARS = 15, 2_500


@dataclass(frozen=True)
class Search:
    taint_type: str
    validators: tuple[str, ...]
    sinks: tuple[str, ...]
    max_depth: int

    @classmethod
    def of(cls, taint_type: str, validators: Sequence[str], sinks: Sequence[str], max_depth: int) -> "Search":
        """Blank patterns are dropped, since they would match every name."""
        return cls(
            taint_type, tuple(filter(str.strip, validators)), tuple(filter(str.strip, sinks)), max_depth
        )


@dataclass(frozen=True)
class Flow:
    entry_node: str
    exit_node: str
    """The function that calls the sink."""
    sink: str
    sink_kind: str
    file_path: str
    line: int
    path: list[str]
    validators: list[str] | None
    rests_on_a_tie: bool | None
    """A call on the path has several possible targets."""


@dataclass(frozen=True)
class Boundary:
    node_id: str | None
    """The id is None for a library's function."""
    label: str
    called_from: str
    boundary_type: str = "validator"
    taint_reached: bool = True


@dataclass(frozen=True)
class Taint:
    summary: str
    leaks: list[Flow]
    """Sinks that some path reaches without a validator, nearest first."""
    total_leaks: int
    guarded: list[Flow]
    """Sinks to which every path found has a validator."""
    total_guarded: int
    boundary_hits: list[Boundary]
    total_boundary_hits: int
    risk_score: float | None
    """The share of the sinks reached that are leaks."""
    functions_reached: int
    limitation: str
    cut: Cut = field(metadata=INLINE)


class _Step(NamedTuple):
    route: tuple[Node, ...]
    validators: tuple[str, ...]
    is_ambiguous: bool


class _Tracer:
    """A breadth-first search that visits a function at most twice: once before any validator, once after."""

    def __init__(self, snapshot: Snapshot, search: Search) -> None:
        self._snapshot, self._search = snapshot, search
        self._calls: dict[str, dict[str, list[NamedCall]]] = {}
        self.flows: dict[tuple[str, int, str], Flow] = {}
        self.boundaries: dict[tuple[str | None, str], Boundary] = {}
        self.reached: set[int] = set()
        self.without_table: set[str] = set()
        self.was_cut_short = False

    def run(self, entries: Sequence[Node]) -> None:
        seen = {(entry.id, False) for entry in entries}
        frontier = [_Step((entry,), (), False) for entry in entries]
        for _ in range(self._search.max_depth + 1):
            onward = self._callees([step.route[-1] for step in frontier])
            following = []
            for step in frontier:
                for each in self._visit(step, onward[step.route[-1].id]):
                    state = (each.route[-1].id, bool(each.validators))
                    if state not in seen and (state[0], False) not in seen:
                        seen.add(state)
                        following.append(each)
            if not (frontier := following):
                return
        self.was_cut_short = True

    def _callees(self, nodes: list[Node]) -> dict[int, list[tuple[int, Node, bool]]]:
        """Return each caller's callees, with the line of the call and whether the call is ambiguous."""
        snapshot, callers = self._snapshot, {node.id: node for node in nodes}
        edges = snapshot.edges_from(callers)
        # A call to a method may run any override of it.
        overrides = [each for each in snapshot.edges_to(callers) if each.relation == Relation.OVERRIDES]
        known = snapshot.nodes([edge.target for edge in edges] + [edge.source for edge in overrides])
        found = defaultdict(list)
        for edge in edges:
            caller, target = callers[edge.source], known[edge.target]
            if edge.relation == Relation.CONTAINS:
                is_constructor = target.name in _CONSTRUCTORS or target.name == caller.name
                follows = caller.kind == SymbolKind.FUNCTION or (caller.kind in TYPE_KINDS and is_constructor)
            elif edge.relation == Relation.REFERENCES:
                follows = target.kind == SymbolKind.FUNCTION
            else:
                follows = edge.relation in (Relation.CALLS, Relation.INHERITS)
            if follows:
                found[edge.source].append((edge.line, target, edge.resolution == Resolution.AMBIGUOUS))
        for edge in overrides:
            found[edge.target].append((0, known[edge.source], True))
        for callees in found.values():
            callees.sort(key=lambda each: (each[2], each[0], each[1].node_id))
        return found

    def _visit(self, step: _Step, callees: list[tuple[int, Node, bool]]) -> list[_Step]:
        node, search = step.route[-1], self._search
        self.reached.add(node.id)
        calls = self._calls_in(node)
        own = {(line, target.name): target for line, target, _ in callees}
        checks = [call for call in calls if is_validator(call.name, search.taint_type, search.validators)]
        for line, name in checks:
            target = own.get((line, name.rpartition(".")[2]))
            boundary = Boundary(
                target.node_id if target else None, target.label if target else name, node.node_id
            )
            self.boundaries.setdefault((boundary.node_id, boundary.label), boundary)

        def validators(line: int, besides: str) -> tuple[str, ...]:
            # A validator that runs afterwards protects nothing, and none protects what it does itself.
            before = [name for at, name in checks if at <= line and name.rpartition(".")[2] != besides]
            return tuple(dict.fromkeys([*step.validators, *before]))

        language = self._snapshot.files[node.file_id].language or ""
        sinks = sinks_for(language, search.taint_type, search.sinks)
        if sinks is None and calls:
            self.without_table.add(language)
        for line, name in calls:
            kind = sinks and sinks.kind_of(name)
            # The project's own `execute` is followed instead, unless the caller named it as a sink.
            if kind and (kind == "custom" or (line, name.rpartition(".")[2]) not in own):
                self._note(step, NamedCall(line, name), kind, validators(line, ""))
        return [
            _Step((*step.route, target), validators(line, target.name), step.is_ambiguous or is_ambiguous)
            for line, target, is_ambiguous in callees
        ]

    def _note(self, step: _Step, call: NamedCall, kind: str, validators: tuple[str, ...]) -> None:
        node = step.route[-1]
        known = self.flows.get((node.path, *call))
        if known is None or (known.validators and not validators):
            self.flows[node.path, *call] = Flow(
                entry_node=step.route[0].node_id,
                exit_node=node.node_id,
                sink=call.name,
                sink_kind=kind,
                file_path=node.path,
                line=call.line,
                path=[each.label for each in step.route],
                validators=list(validators[:5]) or None,
                rests_on_a_tie=step.is_ambiguous or None,
            )

    def _calls_in(self, node: Node) -> list[NamedCall]:
        if node.path not in self._calls:
            self._calls[node.path] = calls_in(self._snapshot, self._snapshot.files[node.file_id])
        return self._calls[node.path].get(node.qualified, [])


def trace(snapshot: Snapshot, references: Sequence[str], search: Search, window: Window) -> Taint | Ambiguous:
    entries = find_entries(snapshot, references)
    if isinstance(entries, Ambiguous):
        return entries
    tracer = _Tracer(snapshot, search)
    tracer.run(entries)
    flows = sorted(
        tracer.flows.values(), key=lambda each: (len(each.path), each.file_path, each.line, each.sink)
    )
    leaks = [each for each in flows if not each.validators]
    guarded = [each for each in flows if each.validators]
    boundaries = list(tracer.boundaries.values())
    rows, cut = page_of(leaks, window)
    sentences = [
        f"{len(tracer.reached)} definitions are reachable, with {len(flows)} calls to sinks; "
        f"{len(leaks)} of those have a path with no validator.",
        tracer.was_cut_short and f"The search stopped at max_depth {search.max_depth}.",
        tracer.without_table
        and f"No sinks are known for {', '.join(sorted(tracer.without_table))}: pass sink_patterns.",
    ]
    return Taint(
        summary=" ".join(str(each) for each in sentences if each),
        leaks=rows,
        total_leaks=len(leaks),
        guarded=some(guarded, _SIDE_CHARS, _SIDE_ROWS),
        total_guarded=len(guarded),
        boundary_hits=some(boundaries, _SIDE_CHARS, _SIDE_ROWS),
        total_boundary_hits=len(boundaries),
        risk_score=len(leaks) / len(flows) if flows else None,
        functions_reached=len(tracer.reached),
        limitation=LIMITATION,
        cut=cut,
    )
