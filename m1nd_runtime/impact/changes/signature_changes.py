"""For a review: the calls that no longer fit a signature that the change gave their function."""

from collections.abc import Mapping

from m1nd_runtime.graph.users import usages_of
from m1nd_runtime.impact.changes.call_checks import FileInspection, new_diagnostics, signatures_differ
from m1nd_runtime.impact.changes.overlay import Overlay
from m1nd_runtime.impact.changes.symbols import ChangeKind, SymbolChange
from m1nd_runtime.impact.reach import Reached
from m1nd_runtime.index.snapshot import Node
from m1nd_runtime.languages.facts import Relation, SymbolKind

MAX_FILES = 150


class SignatureCheck:
    def __init__(self, before: Overlay, after: Overlay, changed: Mapping[SymbolChange, Node]) -> None:
        snapshot = after.snapshot
        self._was, self._now = FileInspection(before), FileInspection(after)
        with_new_signature = [node for each, node in changed.items() if self._has_new_signature(each, node)]
        paths = {
            snapshot.files[each.edge.source_file].path for each in usages_of(snapshot, with_new_signature)
        }
        # A call that was forgotten is likeliest in a file that the change left alone.
        self._read = sorted(paths, key=lambda path: (path in before.contents, path))[:MAX_FILES]
        self.files_not_read = len(paths) - len(self._read)
        self.call_errors = [
            fault
            for path in self._read
            for fault in new_diagnostics(self._now.call_errors(path, {}), self._was.call_errors(path, {}))
        ]
        self.call_errors.sort(key=lambda each: (each.file_path, each.line))
        self._faulty = {(each.file_path, each.line) for each in self.call_errors}

    def fit(self, call: Reached, callee: Node) -> bool:
        """Return whether each of a user's calls was checked against the signature, and passed."""
        path = call.node.path
        return (
            path in self._read
            and call.relation == Relation.CALLS
            and call.named is None
            and self._now.can_check_calls(path, callee)
            and self._now.spreading_lines(path).isdisjoint(call.lines)
            and self._faulty.isdisjoint((path, line) for line in call.lines)
        )

    def _has_new_signature(self, each: SymbolChange, node: Node) -> bool:
        if each.alters_signature:
            return True
        if each.change is not ChangeKind.MODIFIED or node.is_file or node.kind == SymbolKind.VARIABLE:
            return False
        return signatures_differ(self._was, self._now, node)
