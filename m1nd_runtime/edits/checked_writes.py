"""Checked writes: drafting an edit, verifying it against the graph, and writing it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from m1nd_runtime.edits.draft import Draft, draft_file
from m1nd_runtime.edits.previews import PreviewStore
from m1nd_runtime.edits.splicing import with_symbols_replaced
from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.federation.membership import members
from m1nd_runtime.graph.references import find_file, find_nodes
from m1nd_runtime.impact.changes.verification import Verification, verify
from m1nd_runtime.index.snapshot import File, Node, Snapshot
from m1nd_runtime.reply.budget import Window, fit, fit_lines
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.workspace.build_version import PROOF_GATE_VARIABLE, is_on
from m1nd_runtime.workspace.file_updates import writable_path
from m1nd_runtime.workspace.journal import stale_edit, write_all
from m1nd_runtime.workspace.state.folders import path_key

_DIFF_CHARS = 9_000
_FILE_ROWS = Window(200, max_chars=7_000)


class Edit(NamedTuple):
    file_path: str
    new_content: str
    symbol: str | None = None


@dataclass(frozen=True)
class FileChange:
    file_path: str
    change: str
    lines_added: int
    lines_removed: int


@dataclass(frozen=True)
class Preview:
    preview_id: str
    verification: Verification
    file: FileChange
    diff: str
    truncated: bool


@dataclass(frozen=True)
class WriteReply:
    files_written: int
    verification: Verification | None
    files: list[FileChange]
    total_files: int

    @property
    def failed(self) -> bool:
        return self.verification is not None and self.verification.verdict == "BROKEN"


def preview(call: Call, edit: Edit) -> Preview:
    draft = _draft(call.snapshot, [edit])
    verification = _verify(call, {draft.path: draft.text})
    diff = draft.diff()
    shown = fit_lines(diff, _DIFF_CHARS)
    return Preview(_previews(call).save(draft), verification, _change(draft), "\n".join(shown), shown != diff)


def commit(call: Call, agent: str, preview_id: str, *, confirm: bool) -> WriteReply:
    if not confirm:
        raise InvalidInput(
            "edit_commit: `confirm` is false. Nothing was changed.", "Pass confirm:true to write."
        )
    call.check_binding()
    draft, is_current = _previews(call).load(preview_id)
    if not is_current:
        raise stale_edit(draft.path)
    written = _write(call, agent, [draft], with_verification=True)
    _previews(call).drop(preview_id)
    return written


def apply(call: Call, agent: str, edits: Sequence[Edit], *, with_verification: bool) -> WriteReply:
    call.check_binding()
    by_path: dict[str, list[Edit]] = {}
    for each in edits:
        by_path.setdefault(writable_path(call.workspace, each.file_path), []).append(each)
    for path, own in by_path.items():
        if len(own) > 1 and not all(each.symbol for each in own):
            raise InvalidInput(
                f"{path} is in the batch twice. Nothing was changed.",
                "Give it one edit, or a `symbol` in each of its edits.",
            )
        if any(other.startswith(f"{path}/") for other in by_path):
            raise InvalidInput(
                f"{path} is in the batch as a file and as a folder. Nothing was changed.", "Rename one."
            )
    drafts = [_draft(call.snapshot, own) for own in by_path.values()]
    return _write(call, agent, drafts, with_verification=with_verification)


def note_shown(call: Call, agent: str, path: str) -> None:
    _previews(call).note_shown(agent, path)


def _write(call: Call, agent: str, drafts: list[Draft], *, with_verification: bool) -> WriteReply:
    if is_on(PROOF_GATE_VARIABLE):
        _previews(call).require_shown(agent, drafts)
    contents = {each.path: each.text for each in drafts}
    verification = _verify(call, contents) if with_verification else None
    for notice in write_all(call.workspace, call.runtime.journal, drafts):
        call.notify(notice)
    rows, _ = fit(map(_change, drafts), len(drafts), _FILE_ROWS)
    return WriteReply(sum(each.new != each.old for each in drafts), verification, rows, len(drafts))


def _verify(call: Call, contents: dict[str, str]) -> Verification:
    if not any(each.root for each in members(call)):
        return verify(call.snapshot, contents)
    from m1nd_runtime.federation.federate import read_all
    from m1nd_runtime.federation.write_checks import check_other_members

    return verify(call.snapshot, contents, partial(check_other_members, read_all(call)))


def _draft(snapshot: Snapshot, edits: list[Edit]) -> Draft:
    """Draft the edits of one file, which replace its whole text or some of its symbols."""
    workspace, first = snapshot.workspace, edits[0]
    if first.symbol is None:
        return draft_file(workspace, first.file_path, first.new_content)
    file = find_file(snapshot, writable_path(workspace, first.file_path))
    whole = with_symbols_replaced(
        snapshot, [(_symbol_in(snapshot, file, each.symbol or ""), each.new_content) for each in edits]
    )
    draft = draft_file(workspace, file.path, whole)
    # The lines are those of the index's reading, and hold for no other.
    if not snapshot.has_read(file.path, draft.old or b""):
        raise stale_edit(file.path)
    return draft


def _symbol_in(snapshot: Snapshot, file: File, symbol: str) -> Node:
    nodes = [node for node in find_nodes(snapshot, symbol, file) if node.path == file.path]
    if len(nodes) != 1:
        raise InvalidInput(
            f"{len(nodes)} symbols in {file.path} are called {symbol}. Nothing was changed.",
            f"Pass one as `symbol`: {', '.join(node.node_id for node in nodes[:10])}.",
        )
    return nodes[0]


def _change(draft: Draft) -> FileChange:
    marks = [line[0] for line in draft.diff()[2:]]
    change = "created" if draft.old is None else "unchanged" if draft.old == draft.new else "modified"
    return FileChange(draft.path, change, marks.count("+"), marks.count("-"))


def _previews(call: Call) -> PreviewStore:
    return PreviewStore(
        call.workspace, call.runtime.folders.cache / "previews" / path_key(call.workspace.root)
    )
