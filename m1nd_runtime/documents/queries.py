"""The answers about documents."""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from m1nd_runtime.documents.binding import Binder, BoundReference
from m1nd_runtime.documents.drift import Drift, DriftFinding, DriftKind
from m1nd_runtime.documents.file_versions import FileVersions
from m1nd_runtime.documents.json_graph import read_json_graph
from m1nd_runtime.documents.library import Document, Library, is_historical
from m1nd_runtime.documents.providers import Provider, providers, skipped_documents
from m1nd_runtime.documents.summary import DocumentSummary, SkippedDocument
from m1nd_runtime.documents.views import BindingRow, DocToUpdate, bindings_of, doc_to_update, sections_naming
from m1nd_runtime.errors import InvalidInput, M1ndError, NotFound, close_names, did_you_mean
from m1nd_runtime.graph.references import Ambiguous, find_file, find_one, members_of
from m1nd_runtime.graph.scopes import scope_filter
from m1nd_runtime.impact.changes.diff import diff_against
from m1nd_runtime.index.snapshot import Snapshot, node_id_of
from m1nd_runtime.reply.budget import Cut, Window, fit
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.wire import INLINE, clip
from m1nd_runtime.workspace.git import GitFailed

COMMITS = 200
SERIOUS_KINDS = (DriftKind.GONE, DriftKind.MISSING, DriftKind.SIGNATURE_CHANGED)
_SECTION = re.compile(r"(?:file::)?(?P<path>.+?)(?:::section::|#)(?P<anchor>.+)", re.DOTALL)
_SKIPPED_SHOWN = 10


@dataclass(frozen=True)
class SectionRow:
    node_id: str
    title: str
    level: int
    line_start: int
    line_end: int
    bindings: int


@dataclass(frozen=True)
class ResolvedDocument:
    file_path: str
    node_id: str
    format: str
    sections: list[SectionRow]
    total_sections: int
    total_bindings: int
    cut: Cut = field(metadata=INLINE)


@dataclass(frozen=True)
class Bindings:
    source: str
    bindings: list[BindingRow] | None
    documented_in: list[DocToUpdate] | None
    total: int
    filtering_reason: str | None
    cut: Cut = field(metadata=INLINE)


@dataclass(frozen=True)
class DriftReply:
    findings: list[DriftFinding]
    total_findings: int
    counts: dict[str, int]
    documents_checked: int
    commits_read: int
    not_checked: list[str] | None
    filtering_reason: str | None
    cut: Cut = field(metadata=INLINE)


@dataclass(frozen=True)
class ProviderHealth:
    providers: list[Provider]
    skipped: list[SkippedDocument]
    total_skipped: int
    cut: Cut = field(metadata=INLINE)


def _subject(path: str | None, node_id: str | None) -> str:
    if path and node_id:
        raise InvalidInput("Both `path` and `node_id` were given.", "Pass one of them.")
    if not (given := path or node_id):
        raise InvalidInput("No document was named.", 'Pass `path`, as in {"path": "README.md"}.')
    return given


def _find(snapshot: Snapshot, given: str) -> tuple[Document, str | None]:
    """The document, and the anchor if one of its sections was named."""
    parts = None if given.removeprefix("file::") in snapshot.files_by_path else _SECTION.fullmatch(given)
    library = snapshot.keep(Library)
    path = snapshot.workspace.relative(parts["path"] if parts else given)
    for each in skipped_documents(library, path.__eq__):
        raise InvalidInput(f"{path} was skipped ({each.reason}).", each.way_out)
    document = library.get(find_file(snapshot, path).path)
    if document is None and library.format_of(path) == "json":
        _check_graph(library, path)
    if document is None:
        raise InvalidInput(
            f"{path} is not a document.",
            "Documents are Markdown, reStructuredText, HTML other than templates, notebooks, PDF and DOCX.",
        )
    anchors = [each.anchor for each in document.sections]
    if parts and parts["anchor"] not in anchors:
        raise NotFound(
            f"{path} has no section {clip(parts['anchor'], 100)}.",
            did_you_mean(close_names(parts["anchor"], anchors), "`document_resolve` lists its sections."),
        )
    return document, parts["anchor"] if parts else None


def _bound(snapshot: Snapshot, document: Document, anchor: str | None) -> list[BoundReference]:
    return [each for each in snapshot.keep(Binder).bind(document) if anchor in (None, each.section.anchor)]


def resolve(snapshot: Snapshot, path: str | None, node_id: str | None, window: Window) -> ResolvedDocument:
    document, anchor = _find(snapshot, _subject(path, node_id))
    pairs = {(each.section.anchor, each.node) for each in _bound(snapshot, document, anchor) if each.node}
    counts = Counter(name for name, _ in pairs)
    rows = [
        SectionRow(document.id_of(each), *each[1:5], counts[each.anchor])
        for each in document.sections
        if anchor in (None, each.anchor)
    ]
    shown, cut = fit(rows[window.offset :], len(rows), window)
    targets = len({node for _, node in pairs})
    return ResolvedDocument(
        file_path=document.path,
        node_id=node_id_of(document.path),
        format=document.format,
        sections=shown,
        total_sections=len(rows),
        total_bindings=targets,
        cut=cut,
    )


def bindings(
    snapshot: Snapshot, path: str | None, node_id: str | None, window: Window
) -> Bindings | Ambiguous:
    given = _subject(path, node_id)
    parts = _SECTION.fullmatch(given)
    format_of = snapshot.keep(Library).format_of
    if not (format_of(given) or (parts and format_of(parts["path"]))):
        return _documented_in(snapshot, given, window)
    document, anchor = _find(snapshot, given)
    rows = bindings_of(_bound(snapshot, document, anchor))
    shown, cut = fit(rows[window.offset :], len(rows), window)
    reason = (
        None if rows else "Nothing that it marks as code is surely one of this project's files or symbols."
    )
    source = document.id_of(anchor) if anchor else node_id_of(document.path)
    return Bindings(source, shown, None, len(rows), reason, cut)


def _documented_in(snapshot: Snapshot, given: str, window: Window) -> Bindings | Ambiguous:
    node = find_one(snapshot, given, "node_id")
    if isinstance(node, Ambiguous):
        return node
    nodes = members_of(snapshot, node) if node.is_file else [node]
    rows = [doc_to_update(each) for each in sections_naming(snapshot, nodes)]
    shown, cut = fit(rows[window.offset :], len(rows), window)
    reason = None if rows else "No document names it as code. `search` finds the bare word."
    return Bindings(node.node_id, None, shown, len(rows), reason, cut)


def find_drift(
    call: Call, documents: list[Document], commits: int
) -> tuple[list[DriftFinding], int, list[str]]:
    """Return the findings, the number of commits that were read, and what could not be checked."""
    snapshot = call.snapshot

    def against(history: FileVersions) -> list[DriftFinding]:
        drift = Drift(
            snapshot.keep(Binder), history, lambda *how_far: call.report("Checking documents", *how_far)
        )
        return drift.find(documents)

    root = snapshot.workspace.root
    try:
        diff = diff_against(snapshot, None)
        uncommitted = dict.fromkeys(diff.not_analysed) | diff.former
        history = FileVersions(root, uncommitted, commits if diff.base.commit else 0)
        gaps = [f"Changes before the last {commits} commits; raise max_commits."]
        return against(history), len(history.commits), gaps if len(history.commits) == commits else []
    except (GitFailed, InvalidInput, NotFound) as error:
        cause = error.cause if isinstance(error, M1ndError) else f"git failed ({error})."
        gap = f"History: {cause} Only full names and links were checked, and nothing for changes."
        return against(FileVersions(root, {}, 0)), 0, [gap]


def drift(
    call: Call,
    named: tuple[str | None, str | None],
    scope: str | None,
    kinds: Collection[str],
    commits: int,
    window: Window,
) -> DriftReply:
    snapshot = call.snapshot
    if named[0] and not (named[1] or scope) and _is_folder(snapshot, named[0]):
        named, scope = (None, None), named[0]
    library, in_scope = snapshot.keep(Library), scope_filter(snapshot, scope)
    anchor, gaps = None, []
    if any(named):
        document, anchor = _find(snapshot, _subject(*named))
        documents = [document] if in_scope(document.path) else []
    else:
        documents = library.documents(lambda path: in_scope(path) and not is_historical(path))
        if records := sum(in_scope(path) and is_historical(path) for path in library.paths):
            gaps.append(f"{records} changelogs and the like, which are checked only when named as `path`.")
        if skipped := skipped_documents(library, in_scope):
            gaps.append(f"{len(skipped)} skipped documents, which `document_provider_health` names.")
    found, commits_read, unseen = find_drift(call, documents, commits)
    found = [each for each in found if anchor in (None, each.section)]
    listed = [
        each for each in found if each.kind in (kinds or (tuple(DriftKind) if any(named) else SERIOUS_KINDS))
    ]
    shown, cut = fit(listed[window.offset :], len(listed), window)
    reason = None
    if not listed:
        reason = "No drift was found." if documents else "There is no document in this scope."
        reason = "Only other kinds were found; pass them as `kinds`." if found else reason
    counts = {kind.value: sum(each.kind == kind for each in found) for kind in DriftKind}
    return DriftReply(
        findings=shown,
        total_findings=len(listed),
        counts=counts,
        documents_checked=len(documents),
        commits_read=commits_read,
        not_checked=unseen + gaps or None,
        filtering_reason=reason,
        cut=cut,
    )


def _is_folder(snapshot: Snapshot, given: str) -> bool:
    return os.path.isdir(snapshot.workspace.root / snapshot.workspace.relative(given))


def health(snapshot: Snapshot, window: Window) -> ProviderHealth:
    library = snapshot.keep(Library)
    skipped = skipped_documents(library)
    shown, cut = fit(skipped[window.offset :], len(skipped), window)
    return ProviderHealth(providers(library), shown, len(skipped), cut)


def summary(snapshot: Snapshot, is_wanted: Callable[[str], bool]) -> DocumentSummary:
    binder = snapshot.keep(Binder)
    documents, skipped = binder.library.documents(is_wanted), skipped_documents(binder.library, is_wanted)
    bound = sum(len({(b.section.anchor, b.node) for b in binder.bind(each) if b.node}) for each in documents)
    formats = dict(Counter(each.format for each in documents))
    sections = sum(len(each.sections) for each in documents)
    return DocumentSummary(len(documents), formats, sections, bound, skipped[:_SKIPPED_SHOWN], len(skipped))


def json_graphs(snapshot: Snapshot, given: str) -> DocumentSummary:
    """A file that is named must be a graph. In a folder, other JSON is passed over."""
    in_scope, library = scope_filter(snapshot, given), snapshot.keep(Library)
    path = snapshot.workspace.relative(given)
    if os.path.isfile(snapshot.workspace.root / path):
        _check_graph(library, find_file(snapshot, path).path)
    return summary(snapshot, lambda each: in_scope(each) and library.format_of(each) == "json")


def _check_graph(library: Library, path: str) -> None:
    try:
        read_json_graph(library.text(path))
        if path not in library.paths or library.format_of(path) != "json":
            raise ValueError("its name must end in .json, and it must lie outside the tests")
    except ValueError as error:
        raise InvalidInput(
            f"{path} does not describe a graph: {error}.",
            'The form is {"nodes": [{"id": "a"}], "edges": [{"source": "a", "target": "Cart.total"}]}.',
        ) from None
