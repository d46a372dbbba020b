"""`trust`: how far code can be relied on, going by how often it has lately had to be fixed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

DAY = 86_400
HALF_LIFE_DAYS = 30.0
NO_EVIDENCE = "insufficient_evidence"

# Chosen with tests/benchmarks/trust.py.
_SLOW_DECAY_SHARE, _SLOW_DECAY_FACTOR = 0.3, 12
"""A part of each event fades this many times more slowly: code that was often fixed stays suspect."""
_HALF_TRUST = 1.5
"""The pressure at which trust is 0.5."""
_BANDS = ((0.4, "high", "HighRisk"), (0.7, "medium", "MediumRisk"), (2.0, "low", "LowRisk"))


class EventKind(StrEnum):
    FIX = "fix"
    CHANGE = "change"
    DEFECT = "defect"
    """`learn` confirmed a suspicion. The next two are its other verdicts."""
    FALSE_ALARM = "false_alarm"
    PARTIAL = "partial"


_RISK_WEIGHTS = {
    EventKind.FIX: 1.0,
    EventKind.DEFECT: 1.0,
    EventKind.PARTIAL: 0.4,
    EventKind.CHANGE: 0.25,
    EventKind.FALSE_ALARM: -0.25,
}


class TrustEvent(NamedTuple):
    time: float
    kind: EventKind


@dataclass(frozen=True)
class TrustScore:
    score: float | None
    band: str
    """The band names the risk, not the trust."""
    tier: str


@dataclass(frozen=True)
class TrustRow:
    node_id: str
    label: str
    trust_score: float | None
    trust_band: str
    tier: str
    defect_count: int
    """Fix commits, and defects that `learn` confirmed."""
    fix_commits: int
    commits: int
    false_alarm_count: int
    partial_count: int
    total_learn_events: int
    defect_density: float | None
    risk_multiplier: float | None
    recency_factor: float | None
    last_defect_age_hours: int | None


def score_trust(
    events: Sequence[TrustEvent], present: float, half_life_days: float = HALF_LIFE_DAYS
) -> TrustScore:
    """`present` is the project's latest activity. Code does not get safer while nobody works on it."""
    if not events:
        return TrustScore(None, NO_EVIDENCE, "Unknown")
    risk = sum(_RISK_WEIGHTS[kind] * _weight(present - time, half_life_days) for time, kind in events)
    score = _HALF_TRUST / (_HALF_TRUST + max(0.0, risk))
    return next(TrustScore(score, band, tier) for below, band, tier in _BANDS if score < below)


def trust_row(
    node_id: str,
    label: str,
    events: Sequence[TrustEvent],
    present: float,
    now: float,
    *,
    half_life_days: float,
    risk_cap: float,
) -> TrustRow:
    trust, counts = score_trust(events, present, half_life_days), Counter(event.kind for event in events)
    defects = [event.time for event in events if event.kind in (EventKind.FIX, EventKind.DEFECT)]
    commits = counts[EventKind.FIX] + counts[EventKind.CHANGE]
    return TrustRow(
        node_id=node_id,
        label=label,
        trust_score=trust.score,
        trust_band=trust.band,
        tier=trust.tier,
        defect_count=len(defects),
        fix_commits=counts[EventKind.FIX],
        commits=commits,
        false_alarm_count=counts[EventKind.FALSE_ALARM],
        partial_count=counts[EventKind.PARTIAL],
        total_learn_events=len(events) - commits,
        defect_density=len(defects) / len(events) if events else None,
        risk_multiplier=None if trust.score is None else min(risk_cap, 3 - 2 * trust.score),
        recency_factor=_weight(present - max(defects), half_life_days) if defects else None,
        last_defect_age_hours=max(0, round((now - max(defects)) / 3600)) if defects else None,
    )


def _weight(seconds: float, half_life_days: float) -> float:
    halvings = max(0.0, seconds) / DAY / half_life_days
    return float(
        (1 - _SLOW_DECAY_SHARE) * 0.5**halvings + _SLOW_DECAY_SHARE * 0.5 ** (halvings / _SLOW_DECAY_FACTOR)
    )
