"""The sections of documents that a change concerns. `impact` and reviews ask, so this imports little."""

from functools import lru_cache, partial
from typing import TYPE_CHECKING

from m1nd_runtime.documents.binding import Binder
from m1nd_runtime.documents.library import is_historical
from m1nd_runtime.documents.views import DocToUpdate, doc_to_update, sections_naming
from m1nd_runtime.index.snapshot import Node, Snapshot

if TYPE_CHECKING:
    from m1nd_runtime.impact.changes.diff import Diff
    from m1nd_runtime.impact.changes.symbols import SymbolChange

_NODES_KEPT = 64


class DocSectionCache:
    """The sections that name a node, for the last few that were asked about."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.sections = lru_cache(_NODES_KEPT)(partial(_naming, snapshot))


def _naming(snapshot: Snapshot, node: Node) -> list[DocToUpdate]:
    return [doc_to_update(each) for each in sections_naming(snapshot, [node])]


def after_changes(snapshot: Snapshot, diff: "Diff", changes: "list[SymbolChange]") -> list[DocToUpdate]:
    """Find the sections that name removed code, or that name changed code and were not edited with it."""
    from m1nd_runtime.documents.drift import Drift, DriftKind
    from m1nd_runtime.documents.file_versions import FileVersions

    binder = snapshot.keep(Binder)
    names = {each.old.name for each in changes if each.old and each.old.name}
    paths = [
        path for path, old_text in diff.former.items() if old_text and path not in snapshot.files_by_path
    ]
    names |= {path.rpartition("/")[2].partition(".")[0] for path in paths} - {""}
    mentioning = set(binder.library.mentioning(names))
    documents = binder.library.documents(lambda path: path in mentioning and not is_historical(path))
    history = FileVersions(snapshot.workspace.root, dict.fromkeys(diff.not_analysed) | diff.former, 0)
    # A class changes with each of its methods, which says nothing of the sections that name the class.
    changed = {each.new.node_id for each in changes if each.old and each.new and each.new.name}
    return [
        DocToUpdate(each.file_path, each.line, each.section, each.reference, each.kind)
        for each in Drift(binder, history, lambda done, total: None).find(documents)
        if each.kind in (DriftKind.GONE, DriftKind.SIGNATURE_CHANGED)
        or (each.kind == DriftKind.CODE_CHANGED and each.target in changed)
    ]
