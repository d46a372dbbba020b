"""The orientation engine: from a task to the places where work on it should start.

`north` and `orient` show these leads as symbols, and `m1nd agent` shows them as files. A search other than
ranking is imported only when it runs, because most tasks need none.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from m1nd_runtime.answers.search_method import SearchMethod, method_for
from m1nd_runtime.errors import BindingError, InvalidInput
from m1nd_runtime.graph.references import nodes_called
from m1nd_runtime.graph.scopes import scope_filter
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import Snapshot, SymbolSpan
from m1nd_runtime.learning.feedback import stored_feedback
from m1nd_runtime.limits import MAX_REPLY_CHARS
from m1nd_runtime.memory.search.surfaced import SurfacedMemory
from m1nd_runtime.memory.search.surfacing import memories_for
from m1nd_runtime.reply.budget import Window
from m1nd_runtime.retrieval.classification import ClassifiedQuery, QueryKind, classify
from m1nd_runtime.retrieval.classification.spelling import NAME_SEPARATOR
from m1nd_runtime.retrieval.findings import FURTHER_SYMBOL, RankedSpan, group_by_file
from m1nd_runtime.retrieval.mentions import PathFinder
from m1nd_runtime.retrieval.presence import Presence
from m1nd_runtime.retrieval.ranking import MOST_FILES, ROLE_WEIGHTS
from m1nd_runtime.retrieval.seek import SeekRequest, page_of, rank_matches
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.workspace.binding import Workspace

_MEMORIES = 5
_MENTION_SCORE = 0.4
"""The score of a file that only uses a name. It is under half, so such a file is no rival to a definition."""


@dataclass(frozen=True, kw_only=True)
class LeadRequest:
    task: str
    top_k: int
    scope: str | None = None
    by_file: bool = False
    """Give one lead for each of `top_k` files, however low they score, and the search's own reply."""
    method: SearchMethod | None = None
    """By default, the kind of the task decides."""
    is_deep: bool = False
    max_chars: int = MAX_REPLY_CHARS

    @property
    def window(self) -> Window:
        """Leads by symbol come from as many files as a ranking weighs, so that the rest can be counted."""
        return Window(self.top_k if self.by_file else MOST_FILES, max_chars=self.max_chars)


@dataclass(frozen=True)
class Leads:
    method: SearchMethod
    spans: list[RankedSpan]
    """The best comes first."""
    why_empty: str | None
    tool_reply: object = None
    """What the tool named by `method` would reply. Only a request by file is sure to get it."""
    presence: Presence | None = None
    term_weights: Mapping[str, float] = field(default_factory=dict)


class _FileRow(NamedTuple):
    path: str
    symbols: list[SymbolSpan] | None
    why: str | None
    score: float = 1.0


def find_leads(call: Call, request: LeadRequest) -> Leads:
    if request.method:
        return _SEARCHES[request.method](call, request)
    query = _classify(call.snapshot, request.task)
    method = method_for(query.kind, is_deep=request.is_deep)
    # A text search reads the whole tree and gives files. For a name's symbols, ranking is quicker and learns.
    if method == "search" and not request.by_file:
        return _by_ranking(call, request)
    if method not in ("glob", "search"):
        return _SEARCHES[method](call, request)
    # `read/write` is no path here, and a path from another machine is not either. Ranking can place both.
    with suppress(BindingError, InvalidInput):
        if not _names_a_module(call.snapshot, query):
            leads = _SEARCHES[method](call, request)
            if leads.spans or query.is_file_pattern:
                return leads
    return _by_ranking(call, request)


def briefing_memories(
    call: Call, task: str, *, node_ids: Iterable[str] = (), paths: Iterable[str] = ()
) -> list[SurfacedMemory]:
    """The memories to read before starting a task: boot memory, and those about the task or its leads."""
    return memories_for(call, task=task, node_ids=node_ids, paths=paths, limit=_MEMORIES, briefing=True)


def _classify(snapshot: Snapshot, task: str) -> ClassifiedQuery:
    query = classify(task)
    if not query.depends_on_project_name:
        return query
    from m1nd_runtime.survey.identity import describe

    return classify(task, (snapshot.keep(describe).name or "", snapshot.workspace.root.name))


def _names_a_module(snapshot: Snapshot, query: ClassifiedQuery) -> bool:
    """A text search for `shop.cart` finds the files that import the module, and not the module itself."""
    if query.kind is not QueryKind.NAME:
        return False
    finder = snapshot.keep_across_edits(PathFinder)
    return finder.find(NAME_SEPARATOR.sub("/", query.text), as_module=True)[1] > 1


def _by_ranking(call: Call, request: LeadRequest) -> Leads:
    seek_request = SeekRequest(request.task, request.scope)
    if request.by_file:
        seek_request = replace(seek_request, by_file=True, min_score=0)
    feedback = stored_feedback(call)
    found = rank_matches(call.snapshot, seek_request, feedback)
    leads = Leads(
        "seek", found.findings, found.why_empty, None, found.presence, found.ranking.lexicon.weights
    )
    if not request.by_file:
        return leads
    from m1nd_runtime.answers.seek import with_memories

    page = page_of(found, seek_request, request.window, feedback=feedback)
    reply = with_memories(call, seek_request, page)
    return replace(leads, spans=found.findings[: len(page.results)], tool_reply=reply)


def _by_activation(call: Call, request: LeadRequest) -> Leads:
    from m1nd_runtime.answers.seek import activate

    reply = activate(call, SeekRequest(request.task, request.scope, by_file=True), request.window)
    rows = (
        _FileRow(row.provenance.source_path, row.symbols, row.why, row.activation) for row in reply.activated
    )
    return Leads("activate", _spans(call.snapshot, rows, request), reply.filtering_reason, reply)


def _by_text(call: Call, request: LeadRequest) -> Leads:
    from m1nd_runtime.retrieval.search import TextQuery, search

    name = request.task.strip()
    reply = search(call, TextQuery(name, scope=request.scope, by_file=True), request.window)
    defining = {node.path for node in nodes_called(call.snapshot, name) if not node.is_file}
    rows, score = [], 1.0
    for row in reply.results:
        # A text search can list a vendored file, which is not indexed.
        if file := call.snapshot.files_by_path.get(row.file_path):
            own = ROLE_WEIGHTS[Role(file.role)] * (1.0 if file.path in defining else _MENTION_SCORE)
            # The search has chosen the order, so no file may score more than the one before it.
            score = min(score, own)
            rows.append(_FileRow(file.path, row.symbols, row.why, score))
    return Leads("search", _spans(call.snapshot, rows, request), reply.filtering_reason, reply)


def _by_path(call: Call, request: LeadRequest) -> Leads:
    from m1nd_runtime.retrieval.files import glob

    pattern = _as_glob(call.workspace, request.task.strip())
    reply = glob(call.snapshot, pattern, request.scope, request.window, by_rank=True)
    rows = (_FileRow(file.file_path, None, "its path matches") for file in reply.files)
    return Leads("glob", _spans(call.snapshot, rows, request), reply.filtering_reason, reply)


def _by_centrality(call: Call, request: LeadRequest) -> Leads:
    if not request.by_file:
        spans = _central_spans(call.snapshot, request)
        return Leads("audit", spans, None if spans else "There is no file to start with here.")
    from m1nd_runtime.answers.audit import JsonAudit
    from m1nd_runtime.survey.audit import audit

    report = audit(call.snapshot, request.scope, measure=False, include_git=True, top_k=request.top_k)
    rows = (_FileRow(file.path, file.symbols, file.why) for file in report.key_files or ())
    return Leads("audit", _spans(call.snapshot, rows, request), None, JsonAudit(report))


def _central_spans(snapshot: Snapshot, request: LeadRequest) -> list[RankedSpan]:
    """The symbols of the same key files that `audit` names, without the cost of the rest of its report."""
    from m1nd_runtime.survey.centrality import central_symbols
    from m1nd_runtime.survey.identity import describe
    from m1nd_runtime.survey.project_map import key_files

    central = central_symbols(snapshot)
    in_scope = scope_filter(snapshot, request.scope)
    files = key_files(snapshot, describe(snapshot), central, in_scope, request.top_k)
    spans = _spans(snapshot, (_FileRow(file.path, file.symbols, file.why) for file in files), request)
    users = {each.node: each.used_by_files for each in central}
    return [
        replace(span, why=f"used by {users[span.node]} files") if span.node in users else span
        for span in spans
    ]


_SEARCHES: dict[SearchMethod, Callable[[Call, LeadRequest], Leads]] = {
    "seek": _by_ranking,
    "activate": _by_activation,
    "search": _by_text,
    "glob": _by_path,
    "audit": _by_centrality,
}


def _spans(snapshot: Snapshot, rows: Iterable[_FileRow], request: LeadRequest) -> list[RankedSpan]:
    """Score each file's symbols as a ranking does, so that every search gives leads of one form."""
    spans = []
    for row in rows:
        nodes = snapshot.nodes_in(snapshot.files_by_path[row.path].id)
        whole = next(node for node in nodes if node.is_file)
        by_name = {(node.label, node.type): node for node in nodes}
        for place, symbol in enumerate(row.symbols or [whole.span]):
            node = by_name.get((symbol.name, symbol.type), whole)
            why = (row.why or "") if place == 0 else f"a further match in {whole.label}"
            score = row.score * FURTHER_SYMBOL**place
            spans.append(RankedSpan(node, symbol.line_start, symbol.line_end, score, why, {}))
    spans.sort(key=lambda span: -span.score)
    return group_by_file(spans) if request.by_file else spans


def _as_glob(workspace: Workspace, text: str) -> str:
    """Return a glob for a path that may be a folder, or only the end of a path."""
    path = re.sub(r"(?::\d+){1,2}$", "", text).replace("\\", "/")
    if classify(text).kind is QueryKind.GLOB and not os.path.exists(workspace.root / path):
        return text
    is_below_root = os.path.isabs(path) or path.startswith(".")
    escaped = re.sub(r"[*?\[\]{},]", r"\\\g<0>", path.rstrip("/"))
    return f"{'' if is_below_root else '**/'}{escaped}{{,/**}}"
