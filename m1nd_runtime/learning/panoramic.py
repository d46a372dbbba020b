"""`panoramic`: source files ranked by the chance of a defect and by what one would reach."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from m1nd_runtime.graph.cycles import import_cycles
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import Snapshot, node_id_of
from m1nd_runtime.learning.trust import DAY, EventKind, TrustEvent, score_trust

_RECENT_DAYS = 365
_LARGE_LINES = 1_000
_WIDELY_USED = 5
_NOTABLE = 0.05
# A judgement of what matters, not a fitted model. Only the first has been tested against later fixes.
_WEIGHTS = {"history": 0.45, "reach": 0.3, "size": 0.1, "untested": 0.1, "cycle": 0.05}


@dataclass(frozen=True)
class RiskyModule:
    node_id: str
    file_path: str
    risk: float
    """The risk lies between 0 and 1. It orders the files of one project, and is no probability."""
    trust_band: str
    dependents: int
    reasons: list[str]


def rank_modules(
    snapshot: Snapshot,
    events: Mapping[str, Sequence[TrustEvent]],
    present: float,
    in_scope: Callable[[str], bool],
) -> list[RiskyModule]:
    files = snapshot.files
    users = snapshot.users()
    nodes = snapshot.nodes({target for target, _ in users})
    file_uses = {(nodes[target].file_id, user) for target, user in users}
    dependents = Counter(used for used, user in file_uses if files[user].role == Role.SOURCE)
    tested = {used for used, user in file_uses if files[user].role == Role.TEST}
    cycles = {path: len(group) for group in import_cycles(snapshot) for path in group}
    widest = math.log1p(max([_WIDELY_USED, *dependents.values()]))
    ranked = []
    for file in files.values():
        if file.role != Role.SOURCE or not file.lines or not in_scope(file.path):
            continue
        own = events.get(file.path, ())
        trust = score_trust(own, present)
        parts = {
            "history": 0.0 if trust.score is None else 1 - trust.score,
            "reach": math.log1p(dependents[file.id]) / widest,
            "size": min(1.0, file.lines / _LARGE_LINES),
            # Where the graph ties no test to any file, it says nothing about this one.
            "untested": bool(tested) and file.id not in tested,
            "cycle": file.path in cycles,
        }
        phrases = {
            "history": _recent_record(own, present),
            "reach": f"source files that use it: {dependents[file.id]}",
            "size": f"{file.lines} lines",
            "untested": "no test uses it directly",
            "cycle": f"in an import cycle of {cycles.get(file.path)} files",
        }
        shares = {name: _WEIGHTS[name] * part for name, part in parts.items() if part}
        ranked_parts = sorted(shares, key=lambda name: -shares[name])
        reasons = [
            phrases[name] for name in ranked_parts if shares[name] >= _NOTABLE or name == ranked_parts[0]
        ]
        risk = sum(shares.values())
        ranked.append(
            RiskyModule(node_id_of(file.path), file.path, risk, trust.band, dependents[file.id], reasons)
        )
    return sorted(ranked, key=lambda module: (-module.risk, module.file_path))


def _recent_record(events: Sequence[TrustEvent], present: float) -> str:
    ever = Counter(kind for _, kind in events)
    recent = Counter(kind for time, kind in events if time > present - _RECENT_DAYS * DAY)
    phrases = [
        f"{title}: {ever[kind]} ({recent[kind]} in the latest year)"
        for kind, title in (
            (EventKind.FIX, "fix commits"),
            (EventKind.CHANGE, "other commits"),
            (EventKind.DEFECT, "reported defects"),
        )
        if ever[kind]
    ]
    return ", ".join(phrases) or "suspected in feedback"
