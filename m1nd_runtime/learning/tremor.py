"""`tremor`: code whose rate of change is itself changing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from m1nd_runtime.learning.trust import EventKind, TrustEvent

_QUARTERS = 4
_STEADY = 1.0
_LEVELS = ((3.0, "Critical"), (2.0, "High"), (_STEADY, "Medium"))


@dataclass(frozen=True)
class Tremor:
    node_id: str
    label: str
    magnitude: float
    """How many standard deviations the window's later half lies from its earlier one, had both one rate."""
    direction: str
    risk_level: str
    observation_count: int
    fix_count: int
    trend_slope: float
    """The change in the number of observations from one quarter of the window to the next."""
    mean_acceleration: float
    history: list[int] | None
    """The observations in each quarter."""


def tremor_of(
    node_id: str,
    label: str,
    events: Sequence[TrustEvent],
    start: float,
    end: float,
    *,
    sensitivity: float = 1.0,
    with_history: bool = False,
) -> Tremor:
    """`events` are those from `start` on."""
    counts, weights = [0] * _QUARTERS, [0.0] * _QUARTERS
    fixes = 0
    for time, kind in events:
        quarter = min(_QUARTERS - 1, int((time - start) / max(1.0, end - start) * _QUARTERS))
        is_fix = kind in (EventKind.FIX, EventKind.DEFECT)
        counts[quarter] += 1
        weights[quarter] += 2 if is_fix else 1
        fixes += is_fix
    # A fix counts double, and so adds four times the variance.
    deviations = (sum(weights[2:]) - sum(weights[:2])) / math.sqrt(len(events) + 3 * fixes or 1)
    magnitude = abs(deviations) * sensitivity
    direction = "Stable" if magnitude <= _STEADY else "Accelerating" if deviations > 0 else "Decelerating"
    first, second, third, fourth = counts
    return Tremor(
        node_id=node_id,
        label=label,
        magnitude=magnitude,
        direction=direction,
        risk_level=next((level for above, level in _LEVELS if deviations * sensitivity > above), "Low"),
        observation_count=len(events),
        fix_count=fixes,
        trend_slope=(3 * (fourth - first) + third - second) / 10,
        mean_acceleration=(fourth - third - second + first) / 2,
        history=counts if with_history else None,
    )
