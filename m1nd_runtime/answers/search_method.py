"""Which search finds the leads for each kind of query. `agent next` asks this without an index."""

from typing import Literal

from m1nd_runtime.retrieval.classification import QueryKind

SearchMethod = Literal["audit", "glob", "search", "seek", "activate"]
"""Each method is named after the tool that runs it alone."""

# One plain word is ranked, since it may be a name or a topic, and a text search serves only a name.
_EXACT_METHODS: dict[QueryKind, SearchMethod] = {
    QueryKind.OVERVIEW: "audit",
    QueryKind.GLOB: "glob",
    QueryKind.PATH: "glob",
    QueryKind.NAME: "search",
}


def method_for(kind: QueryKind, *, is_deep: bool) -> SearchMethod:
    return _EXACT_METHODS.get(kind, "activate" if is_deep else "seek")
