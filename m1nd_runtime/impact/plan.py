"""`validate_plan`: the files that a plan of edits leaves out, and how well tested its own files are."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from m1nd_runtime.errors import NotFound
from m1nd_runtime.graph.references import find_file, find_nodes
from m1nd_runtime.graph.users import AMBIGUOUS, parts_of, spelling_of
from m1nd_runtime.impact.caveats import problems_in
from m1nd_runtime.impact.reach import Reached, reach
from m1nd_runtime.impact.report import DECAY
from m1nd_runtime.impact.risk import risk_level, risk_of_spread
from m1nd_runtime.impact.sources import Sources
from m1nd_runtime.impact.test_selection.ranking import likeliest_tests
from m1nd_runtime.impact.test_selection.suite import SuggestedTest, Suite
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import Node, Snapshot, node_id_of
from m1nd_runtime.languages.facts import Relation
from m1nd_runtime.reply.budget import Cut
from m1nd_runtime.reply.paging import Pages
from m1nd_runtime.wire import INLINE, clip

CRITICAL, WARNING, INFO = _SEVERITIES = ("critical", "warning", "info")
_BREAKING = ("delete", "rename")
_BINDING = (Relation.INHERITS, Relation.IMPLEMENTS, Relation.OVERRIDES)
_HOPS = 3
_FILES_WITH_TESTS = 8
_ROWS = 20


class PlannedEdit(NamedTuple):
    action_type: str
    file_path: str
    symbol: str | None = None
    depends_on: Sequence[str] = ()


@dataclass(frozen=True)
class PlanGap:
    file_path: str
    node_id: str
    line: int | None
    reason: str
    severity: str
    signal_strength: float


@dataclass(frozen=True)
class SuggestedAddition:
    action_type: str
    file_path: str
    reason: str


@dataclass(frozen=True)
class InvalidAction:
    action: int
    """The action's number, counted from 1."""
    reason: str


@dataclass(frozen=True)
class PlanCoverage:
    """A file counts as tested if a test leads to it by resolved uses."""

    modified_files: int
    tested_files: int
    untested_files: list[str]
    coverage_ratio: float | None


@dataclass(frozen=True)
class PlanVerdict:
    proof_state: str
    """This is `blocked` if there is a critical gap or a fault, and otherwise `ready_to_edit`."""
    gaps: list[PlanGap] | None
    total_gaps: int
    risk_score: float | None
    risk_level: str | None
    actions_analyzed: int
    actions_resolved: int
    actions_unresolved: int
    plan_faults: list[InvalidAction] | None
    suggested_additions: list[SuggestedAddition] | None
    test_coverage: PlanCoverage | None
    tests: list[SuggestedTest] | None
    blast_radius_total: int
    problems: list[str] | None
    cut: Cut = field(metadata=INLINE)


class PlanChecker:
    def __init__(self, snapshot: Snapshot, actions: list[PlannedEdit]) -> None:
        self._snapshot = snapshot
        self._sources = snapshot.keep(Sources)
        self._actions = [
            each._replace(file_path=snapshot.workspace.relative(each.file_path)) for each in actions
        ]
        self.paths = {each.file_path for each in self._actions}
        self._faults: list[InvalidAction] = []
        self._unresolved = 0
        self._reached: list[tuple[PlannedEdit, Node, list[Reached]]] = []
        for number, action in enumerate(self._actions, 1):
            try:
                nodes = self._nodes_of(number, action)
            except NotFound as error:
                self._faults.append(InvalidAction(number, clip(str(error), 400)))
                self._unresolved += 1
                continue
            self._reached += [
                (action, node, reach(snapshot, parts_of(snapshot, node), _HOPS)) for node in nodes
            ]

    def _nodes_of(self, number: int, action: PlannedEdit) -> list[Node]:
        snapshot, path = self._snapshot, action.file_path
        earlier = {
            each.file_path: each.action_type for each in self._actions[: number - 1] if not each.symbol
        }
        for needed in map(snapshot.workspace.relative, action.depends_on):
            if needed not in earlier and any(each[:2] == ("create", needed) for each in self._actions):
                self._faults.append(
                    InvalidAction(number, f"It depends on {needed}, which is created only later.")
                )
            elif earlier.get(needed) == "delete":
                self._faults.append(
                    InvalidAction(number, f"It depends on {needed}, which is deleted before.")
                )
        if earlier.get(path) == "delete" and action.action_type != "create":
            self._faults.append(InvalidAction(number, f"{path} is deleted before."))
        if action.action_type == "create":
            if self._sources.exists(path) and not action.symbol and earlier.get(path) != "delete":
                self._faults.append(InvalidAction(number, f"{path} exists already."))
            return []
        if not self._sources.exists(path) and (action.action_type == "test" or earlier.get(path) == "create"):
            return []
        file = find_file(snapshot, path)
        return (
            find_nodes(snapshot, action.symbol, file)
            if action.symbol
            else [node for node in self._sources.nodes(path) if node.is_file]
        )

    def judge(
        self,
        further: Iterable[PlanGap],
        is_in_scope: Callable[[str], bool],
        pages: Pages,
        *,
        with_tests: bool,
        with_risk: bool,
    ) -> PlanVerdict:
        """Judge the plan. `further` holds gaps that something other than the graph has found."""
        worst: dict[str, PlanGap] = {}
        for gap in sorted(
            [*self._gaps(with_tests), *further],
            key=lambda gap: (_SEVERITIES.index(gap.severity), -gap.signal_strength),
        ):
            if is_in_scope(gap.file_path):
                worst.setdefault(gap.file_path, gap)
        gaps = list(worst.values())
        coverage = self._coverage()
        spread = len(
            {
                each.node.id
                for _, _, reached in self._reached
                for each in reached
                if each.node.path not in self.paths
            }
        )
        risk = _risk(gaps, spread, coverage) if self._unresolved < len(self._actions) else None
        additions = [
            SuggestedAddition("modify", gap.file_path, gap.reason) for gap in gaps if gap.severity != INFO
        ]
        additions += [
            SuggestedAddition("test", path, "No test is known to lead to it.")
            for path in coverage.untested_files
            if with_tests
        ]
        pages.spend(coverage)
        faults = pages.take("plan_faults", self._faults, lambda row: row, most=_ROWS, share=0.2)
        tests = (
            pages.take("tests", self._tests(), lambda row: row, most=_ROWS, share=0.2) if with_tests else None
        )
        suggested = pages.take("suggested_additions", additions, lambda row: row, most=_ROWS // 2, share=0.15)
        is_blocked = self._faults or any(gap.severity == CRITICAL for gap in gaps)
        return PlanVerdict(
            proof_state="blocked" if is_blocked else "ready_to_edit",
            gaps=pages.take(
                "gaps", gaps, lambda row: row, most=_ROWS + sum(gap.severity == CRITICAL for gap in gaps)
            ),
            total_gaps=len(gaps),
            risk_score=risk if with_risk else None,
            risk_level=risk_level(risk) if with_risk and risk is not None else None,
            actions_analyzed=len(self._actions),
            actions_resolved=len(self._actions) - self._unresolved,
            actions_unresolved=self._unresolved,
            plan_faults=faults or None,
            suggested_additions=suggested,
            test_coverage=coverage if with_tests else None,
            tests=tests,
            blast_radius_total=spread,
            problems=problems_in(self._sources, self.paths),
            cut=pages.cut,
        )

    def _gaps(self, with_tests: bool) -> Iterable[PlanGap]:
        for action, node, reached in self._reached:
            is_breaking = action.action_type in _BREAKING
            by_file: dict[str, list[Reached]] = defaultdict(list)
            for each in reached:
                if (
                    each.hops == 1
                    and each.node.path not in self.paths
                    and (with_tests or is_breaking or not each.is_test)
                ):
                    by_file[each.node.path].append(each)
            for path, users in by_file.items() if action.action_type != "test" else ():
                first = max(users, key=lambda each: (each.resolution != AMBIGUOUS, each.relation in _BINDING))
                if is_breaking:
                    severity = WARNING if first.resolution == AMBIGUOUS else CRITICAL
                else:
                    severity = INFO if first.is_test or first.is_import else WARNING
                reason = f"{first.node.label} {first.relation} {(first.named or first.previous).label}"
                reason += f", and the plan would {action.action_type} {node.label}."
                yield PlanGap(
                    path, first.node.node_id, first.lines[0], reason, severity, 1 - DECAY ** len(users)
                )
            for path, lines in (
                self._snapshot.possible_uses(spelling_of(self._snapshot, node)) if not node.is_file else ()
            ):
                if path not in self.paths:
                    reason = f"It has an unresolved use of {node.name}."
                    yield PlanGap(
                        path, node_id_of(path), lines[0], reason, WARNING if is_breaking else INFO, 0.1
                    )

    def _edited(self) -> list[tuple[Node, list[Reached]]]:
        return [
            (node, reached)
            for action, node, reached in self._reached
            if action.action_type in ("modify", "rename")
            and self._snapshot.files[node.file_id].role == Role.SOURCE
        ]

    def _coverage(self) -> PlanCoverage:
        suite, edited = self._snapshot.keep(Suite), self._edited()
        paths = {node.path for node, _ in edited}
        tested = {
            node.path
            for node, reached in edited
            if any(each.is_test for each in reached) or suite.tests_in(node.path)
        }
        return PlanCoverage(
            len(paths),
            len(tested),
            sorted(paths - tested)[:_ROWS],
            len(tested) / len(paths) if paths else None,
        )

    def _tests(self) -> list[SuggestedTest]:
        suite = self._snapshot.keep(Suite)
        nodes = [node for node, _ in self._edited()][:_FILES_WITH_TESTS]
        picks = {
            each.test: each.evidence
            for node in nodes
            for each in likeliest_tests(
                self._snapshot,
                node,
                3 if len(nodes) < 3 else 1,
            )
        }
        return [suite.suggest(*pair) for pair in picks.items()]


def _risk(gaps: list[PlanGap], spread: int, coverage: PlanCoverage) -> float:
    """A file that is sure to break makes the risk high by itself."""
    critical = sum(gap.severity == CRITICAL for gap in gaps)
    if critical:
        return 0.6 + 0.4 * critical / (critical + 3)
    untested = 1 - coverage.coverage_ratio if coverage.coverage_ratio is not None else 0.0
    return 0.55 * risk_of_spread(spread) + 0.2 * untested
