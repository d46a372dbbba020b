"""A review of the working tree's changes, joined with history, the architecture's rules and memories."""

from dataclasses import dataclass, field

from m1nd_runtime.answers.architecture_review import Violation, check_architecture
from m1nd_runtime.documents.docs_to_update import after_changes
from m1nd_runtime.documents.views import DocToUpdate
from m1nd_runtime.impact.changes.diff import diff_against
from m1nd_runtime.impact.changes.review import Review, Reviewer
from m1nd_runtime.learning.predictions import MissedCochange, missed_cochanges
from m1nd_runtime.memory.search.surfaced import SurfacedMemory
from m1nd_runtime.memory.search.surfacing import memories_for
from m1nd_runtime.reply.paging import Pages
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.wire import INLINE

_MEMORIES = 10
_ONLY_THE_BODY = "code_changed"


@dataclass(frozen=True)
class ReviewReply:
    ok: bool
    """What `--check` goes by."""
    review: Review = field(metadata=INLINE)
    architecture_violations: list[Violation] | None
    manifest_change: str | None
    docs_to_update: list[DocToUpdate] | None
    usually_changed_too: list[MissedCochange] | None
    memories: list[SurfacedMemory] | None


def review_changes(call: Call, since: str | None, pages: Pages) -> ReviewReply:
    snapshot = call.snapshot
    diff = diff_against(snapshot, since)
    reviewer = Reviewer(snapshot, diff)
    paths = [*diff.former, *diff.not_analysed]
    node_ids = [side.node_id for each in reviewer.changes for side in (each.old, each.new) if side]
    has_extras = bool(paths) and not pages.only
    memories = memories_for(call, node_ids=node_ids, paths=paths, limit=_MEMORIES) if has_extras else []
    habits = missed_cochanges(call, paths) if has_extras else []
    pages.spend([memories, habits])
    origins = {
        path: reviewer.moved.get(path, None if former is None else path)
        for path, former in diff.former.items()
        if path in snapshot.files_by_path
    }
    violations, manifest_change, hides_code = check_architecture(snapshot, diff.base, origins)
    listed = (
        pages.take("architecture_violations", violations, lambda row: row, most=pages.chars, share=0.15)
        if violations
        else None
    )
    sections = (
        after_changes(snapshot, diff, reviewer.changes) if paths and pages.wants("docs_to_update") else []
    )
    # A section is seldom wrong only because the body of what it names has changed.
    sections.sort(key=lambda each: each.why == _ONLY_THE_BODY)
    most = sum(each.why != _ONLY_THE_BODY for each in sections) + pages.chars // 5_000
    docs = (
        pages.take("docs_to_update", sections, lambda row: row, most=max(1, most), share=0.12)
        if sections or pages.only == "docs_to_update"
        else None
    )
    ok = not (reviewer.failures or hides_code or any(each.blocks for each in violations))
    return ReviewReply(
        ok=ok,
        review=reviewer.review(pages),
        architecture_violations=listed,
        manifest_change=manifest_change,
        docs_to_update=docs,
        usually_changed_too=habits or None,
        memories=memories or None,
    )
