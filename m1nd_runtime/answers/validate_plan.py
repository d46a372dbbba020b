"""A plan of edits, checked against the graph and against what history says changes together."""

from m1nd_runtime.graph.scopes import scope_filter
from m1nd_runtime.impact.plan import INFO, WARNING, PlanChecker, PlanGap, PlannedEdit, PlanVerdict
from m1nd_runtime.index.snapshot import node_id_of
from m1nd_runtime.learning.predictions import missed_cochanges
from m1nd_runtime.reply.paging import Pages
from m1nd_runtime.runtime.call import Call


def validate_plan(
    call: Call,
    actions: list[PlannedEdit],
    scope: str | None,
    offset: int,
    *,
    with_tests: bool,
    with_risk: bool,
) -> PlanVerdict:
    snapshot = call.snapshot
    plan = PlanChecker(snapshot, actions)
    missed_co_changes = [
        PlanGap(
            each.file_path,
            node_id_of(each.file_path),
            None,
            f"It usually changes with {each.changes_with}.",
            WARNING if each.verdict == "act" else INFO,
            each.confidence,
        )
        for each in missed_cochanges(call, plan.paths)
    ]
    pages = Pages("gaps", offset=offset)
    return plan.judge(
        missed_co_changes, scope_filter(snapshot, scope), pages, with_tests=with_tests, with_risk=with_risk
    )
