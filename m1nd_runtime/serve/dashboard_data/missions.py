"""The latest missions, as a person follows them."""

from dataclasses import dataclass

from m1nd_runtime.missions.lifecycle import store_of
from m1nd_runtime.missions.model import Mission
from m1nd_runtime.runtime.call import Call

_SHOWN = 20


@dataclass(frozen=True)
class ClaimRow:
    text: str
    verified: bool
    refs: tuple[str, ...]


@dataclass(frozen=True)
class MissionRow:
    id: str
    task: str
    mode: str
    agent: str | None
    outcome: str
    summary: str | None
    steps: int
    claims: list[ClaimRow]


def latest_missions(call: Call) -> dict[str, object]:
    missions, total = store_of(call).recent(_SHOWN)
    return {"missions": [_row(each) for each in missions], "total": total}


def _row(mission: Mission) -> MissionRow:
    charter, closure = mission.charter, mission.closure
    return MissionRow(
        id=charter.id,
        task=charter.task,
        mode=charter.mode,
        agent=charter.agent_id,
        outcome=closure.outcome if closure else "open",
        summary=closure.summary if closure else None,
        steps=len(mission.events),
        claims=[ClaimRow(each.text, each.is_verified, each.refs) for each in mission.claims],
    )
