"""What a project, file or module brings in, however indirectly."""

from collections.abc import Callable, Iterable


def closure(starts: Iterable[str], brought_in: Callable[[str], Iterable[str]]) -> frozenset[str]:
    """The transitive closure, which includes the starts. A cycle is followed once."""
    found = set(starts)
    pending = list(found)
    while pending:
        fresh = set(brought_in(pending.pop())) - found
        found |= fresh
        pending += fresh
    return frozenset(found)
