"""Following marked nodes as the code changes, with memory's anchors, and ranking nodes as `seek` does."""

import json
from collections.abc import Iterable

from m1nd_runtime.index.snapshot import Node
from m1nd_runtime.investigations import marks
from m1nd_runtime.investigations.marks import Mark, NodeLocation
from m1nd_runtime.learning.feedback import stored_feedback
from m1nd_runtime.memory.anchors import freshness
from m1nd_runtime.memory.anchors.anchoring import anchor_all
from m1nd_runtime.memory.anchors.working_tree import WorkingTree
from m1nd_runtime.memory.record import Anchor, Memory, from_plain, to_plain
from m1nd_runtime.retrieval.seek import SeekRequest, rank_matches
from m1nd_runtime.runtime.call import Call

_STATUSES = {
    freshness.UNCHANGED: marks.UNCHANGED,
    freshness.MOVED: marks.MOVED,
    freshness.CHANGED: marks.CHANGED,
    freshness.REMOVED: marks.MISSING,
    freshness.FILE_MISSING: marks.MISSING,
    freshness.UNRESOLVED: marks.UNCHECKED,
}


class SymbolTracker:
    def __init__(self, call: Call) -> None:
        self.snapshot = call.snapshot
        self._call = call
        self._working_tree = WorkingTree(call)
        self._found: dict[tuple[str, str | None], dict[Node, float]] = {}
        self._nodes: dict[str, dict[str, list[Node]]] = {}

    def mark(self, references: Iterable[str]) -> dict[str, Mark]:
        found = {}
        for reference, anchor in anchor_all(self._working_tree, references).items():
            path = None if anchor.problem else self._working_tree.local(anchor.path)
            node = self._node(path, anchor.symbol, anchor.line)
            found[reference] = Mark(node.node_id if node else anchor.cited, json.dumps(to_plain(anchor)))
        return found

    def locate(self, wanted: Iterable[Mark]) -> dict[Mark, NodeLocation]:
        asked = list(dict.fromkeys(wanted))
        probe = Memory("", evidence=tuple(map(_anchor_of, asked)))
        findings = freshness.check_freshness(self._working_tree, [probe])[probe.id].findings
        return {
            mark: NodeLocation(
                _STATUSES[found.status],
                None
                if _STATUSES[found.status] == marks.MISSING
                else self._node(found.path, found.symbol, found.line),
                found.reason,
                found.diff,
            )
            for mark, found in zip(asked, findings, strict=True)
        }

    def relevance(self, query: str, scope: str | None = None) -> dict[Node, float]:
        """The nodes that `seek` finds, best first."""
        if (query, scope) not in self._found:
            findings = rank_matches(
                self.snapshot, SeekRequest(query, scope), stored_feedback(self._call)
            ).findings
            found = self._found[query, scope] = {}
            for each in findings:
                found.setdefault(each.node, each.score)
        return self._found[query, scope]

    def _node(self, path: str | None, symbol: str | None, line: int | None) -> Node | None:
        file = self.snapshot.files_by_path.get(path or "")
        if file is None:
            return None
        if file.path not in self._nodes:
            named = self._nodes[file.path] = {}
            for node in self.snapshot.nodes_in(file.id):
                named.setdefault(node.qualified, []).append(node)
        same_name = self._nodes[file.path].get(symbol or "", [])
        return min(same_name, key=lambda node: abs(node.line_start - (line or 0)), default=None)


def _anchor_of(mark: Mark) -> Anchor:
    return from_plain({"text": "", "evidence": [json.loads(mark.anchor)]}).evidence[0]
