"""Where in a long definition a query's words are most frequent."""

from collections import Counter
from collections.abc import Mapping, Sequence

from m1nd_runtime.index.words import terms_of

# Measured by tests/benchmarks/densest_lines.py.
LONG, WINDOW = 120, 60
_LINE_CHARS = 500


def densest_lines(lines: Sequence[str], weights: Mapping[str, float]) -> range | None:
    """Return the offsets of the window that holds most of the query. A word on every line counts little."""
    if len(lines) <= LONG:
        return None
    held = [sorted(weights.keys() & terms_of(line[:_LINE_CHARS]).split()) for line in lines]
    spread = Counter(term for terms in held for term in terms)
    worth = [sum(weights[term] / spread[term] for term in terms) for terms in held]
    sums = [round(sum(worth[start : start + WINDOW]), 6) for start in range(len(lines) - WINDOW + 1)]
    best = max(sums)
    if not best:
        return None
    # The middle one of equally good windows has the matches at its centre.
    starts = [start for start, total in enumerate(sums) if total == best]
    start = starts[len(starts) // 2]
    return range(start, start + WINDOW)
