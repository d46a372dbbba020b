"""The route of a mission, its budget, and the one move that should come next."""

from dataclasses import dataclass

from m1nd_runtime.missions.model import Charter, EvidenceClass, Mission, MissionEvent

_LATE_SHARE = 0.6
_STOP_SEARCHING = ("activate", "seek")


@dataclass(frozen=True)
class BudgetEnvelope:
    max_tool_calls: int
    max_files_read: int
    soft_deadline_ms: int


BUDGETS = {
    "short": BudgetEnvelope(8, 5, 90_000),
    "normal": BudgetEnvelope(16, 10, 240_000),
    "deep": BudgetEnvelope(32, 20, 600_000),
}


@dataclass(frozen=True)
class Move:
    type: str
    why: str
    tool: str | None = None
    target: str | None = None
    evidence_required: str | None = None


@dataclass(frozen=True)
class Advice:
    move: Move
    do_not: tuple[str, ...]
    soft_warning: str | None

    @property
    def phase(self) -> str:
        return {"graph_query": "locate", "close": "report", "closed": "report"}.get(self.move.type, "verify")


def route_of(charter: Charter) -> str:
    is_deep = charter.budget == "deep"
    audit = "short_audit" if charter.budget == "short" else "trained_audit"
    return {
        "refactor": "risk_first" if is_deep or charter.risk == "high" else "balanced",
        "docs_drift": "docs_binding",
        "architecture": "architecture_survey" if is_deep else "balanced",
        "release": "release_preflight",
    }.get(charter.mode, audit)


def budget_consumed(mission: Mission) -> float:
    return min(1.0, len(mission.events) / BUDGETS[mission.charter.budget].max_tool_calls)


def advise(mission: Mission, changed_files: list[str]) -> Advice:
    """`changed_files` are cited by verified claims, and have changed since."""
    move = _next_move(mission, changed_files)
    used = budget_consumed(mission)
    warning = f"{used:.0%} of the budget is used." if used > _LATE_SHARE and not mission.closure else None
    return Advice(move, () if move.type in ("claim", "graph_query") else _STOP_SEARCHING, warning)


def _next_move(mission: Mission, changed_files: list[str]) -> Move:
    if mission.closure:
        return Move("closed", f"This mission was closed as {mission.closure.outcome}.")
    classes = [each.evidence.evidence_class for each in mission.events]
    is_verified = any(claim.is_verified for claim in mission.claims)
    has_direct = is_verified or any(each.is_direct for each in classes)
    if changed_files:
        return _read("A file that a verified claim cites has changed. Verify it again.", changed_files[0])
    if (EvidenceClass.GRAPH in classes and not has_direct) or _ends_in_graph_queries(mission):
        return _read("The graph has given leads, which prove nothing yet.", _unread_lead(mission))
    if has_direct and not is_verified:
        return Move("claim", "There is direct evidence. State what it shows.", "mission_verify")
    if is_verified and mission.charter.mode == "bug_hunt" and not mission.has_sweep:
        why = "One bug rarely comes alone. Check the callers, boundaries and edge cases near it."
        return Move("direct_sweep", why, "mission_event", evidence_required="a coverage_sweep event")
    if is_verified:
        return Move("close", "A claim is verified.", "mission_close")
    if budget_consumed(mission) > _LATE_SHARE:
        return _read("Most of the budget is gone, and there is no direct evidence.", _unread_lead(mission))
    return Move("graph_query", "Find where to look.", "north", mission.charter.task[:200])


def _ends_in_graph_queries(mission: Mission) -> bool:
    last = mission.entries[-2:]
    return len(last) == 2 and all(
        isinstance(each, MissionEvent) and each.evidence.evidence_class is EvidenceClass.GRAPH
        for each in last
    )


def _read(why: str, target: str | None) -> Move:
    return Move("read_file", why, "view", target, "file_read:PATH:LINE")


def _unread_lead(mission: Mission) -> str | None:
    read = {artifact.path for event in mission.events for artifact in event.evidence.artifacts}
    paths = (lead.removeprefix("file::").partition("::")[0] for lead in mission.charter.leads)
    return next((path for path in paths if path not in read), None)
