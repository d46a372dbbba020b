"""`ghost_edges` and `timeline`, over a period that widens until it holds something."""

from typing import TYPE_CHECKING

from m1nd_runtime.graph.references import Ambiguous
from m1nd_runtime.graph.scopes import scope_filter
from m1nd_runtime.history import ghost_edges as ghosts
from m1nd_runtime.history import timeline as timelines
from m1nd_runtime.history.loading import history_of
from m1nd_runtime.history.period import widen
from m1nd_runtime.history.target import find_target
from m1nd_runtime.reply.budget import Window

if TYPE_CHECKING:
    from m1nd_runtime.runtime.call import Call

_ENOUGH = 5


def ghost_edges(
    call: "Call", depth: str | None, scope: str | None, window: Window, *, code_only: bool
) -> ghosts.GhostEdges:
    in_scope = scope_filter(call.snapshot, scope)
    return widen(
        depth,
        lambda period: ghosts.ghost_edges(
            call.snapshot, history_of(call, period), period, in_scope, window, code_only=code_only
        ),
        lambda found: found.ghost_edges_found >= _ENOUGH,
    )


def timeline(
    call: "Call",
    reference: str,
    depth: str | None,
    window: Window,
    *,
    with_companions: bool,
    with_churn: bool,
) -> timelines.Timeline | Ambiguous:
    snapshot = call.snapshot
    subject = find_target(snapshot, history_of(call), reference, "node")
    if isinstance(subject, Ambiguous):
        return subject
    only = timelines.commits_of_symbol(snapshot, subject.symbol) if subject.symbol else None
    return widen(
        depth,
        lambda period: timelines.timeline(
            snapshot,
            history_of(call, period),
            subject.path,
            period,
            window,
            symbol=subject.symbol,
            only=only,
            with_companions=with_companions,
            with_churn=with_churn,
        ),
        lambda found: found.commit_count >= _ENOUGH,
    )
