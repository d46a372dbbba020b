"""`starting_files`: a task's leads as files, which is what `agent first-minute` and `agent orient` print."""

from dataclasses import dataclass, replace

from m1nd_runtime.answers.audit import JsonAudit
from m1nd_runtime.answers.leads import LeadRequest, Leads, briefing_memories, find_leads
from m1nd_runtime.answers.search_method import SearchMethod
from m1nd_runtime.answers.seek import ActivateReply, SeekReply
from m1nd_runtime.index.snapshot import SymbolSpan
from m1nd_runtime.memory.search.surfaced import SurfacedMemory
from m1nd_runtime.retrieval.files import GlobResult
from m1nd_runtime.retrieval.search import SearchResult
from m1nd_runtime.retrieval.seek import spans_of
from m1nd_runtime.retrieval.sufficiency import Sufficiency
from m1nd_runtime.runtime.call import Call

ToolReply = SeekReply | ActivateReply | SearchResult | GlobResult | JsonAudit


@dataclass(frozen=True)
class StartingFile:
    path: str
    symbols: list[SymbolSpan]
    why: str


@dataclass(frozen=True)
class StartingFiles:
    summary: str
    files: list[StartingFile]
    sufficiency: Sufficiency | None
    memory: list[SurfacedMemory] | None
    method: SearchMethod
    tool_reply: ToolReply
    """The reply of the tool that `method` names, without what `files` already says."""


def starting_files(call: Call, request: LeadRequest, *, with_memory: bool) -> StartingFiles:
    leads = find_leads(call, replace(request, by_file=True))
    reply = leads.tool_reply
    assert isinstance(reply, ToolReply)
    return StartingFiles(
        summary=_summary(leads, reply),
        files=[StartingFile(span.node.path, spans_of(span), span.why) for span in leads.spans],
        sufficiency=reply.sufficiency if isinstance(reply, SeekReply | ActivateReply) else None,
        memory=briefing_memories(call, request.task, paths=[span.node.path for span in leads.spans])
        if with_memory
        else None,
        method=leads.method,
        tool_reply=_without_file_details(reply),
    )


def _summary(leads: Leads, reply: ToolReply) -> str:
    if isinstance(reply, JsonAudit):
        advice = "" if leads.spans else " ".join(reply.report.recommendations)
        return advice or reply.report.summary
    if not leads.spans:
        return leads.why_empty or reply.filtering_reason or ""
    best = leads.spans[0].node
    sentences = [f"Start with {best.path if best.is_file else f'{best.label} in {best.path}'}."]
    if isinstance(reply, SeekReply):
        if reply.matched_only:
            sentences.append(f'Only "{reply.matched_only}" was matched.')
        if reply.missing_words:
            sentences.append(f"It lacks: {', '.join(reply.missing_words)}.")
        if reply.unknown_words:
            sentences.append(f"In no indexed file: {', '.join(reply.unknown_words)}.")
    return " ".join(sentences)


def _without_file_details(reply: ToolReply) -> ToolReply:
    """An agent should not pay twice for each file's symbols and reason."""
    if isinstance(reply, SeekReply):
        return replace(reply, results=[replace(hit, symbols=None, why=None) for hit in reply.results])
    if isinstance(reply, SearchResult):
        return replace(reply, results=[replace(row, symbols=None, why=None) for row in reply.results])
    if isinstance(reply, ActivateReply):
        return replace(reply, activated=[replace(row, symbols=None, why=None) for row in reply.activated])
    if isinstance(reply, JsonAudit):
        return JsonAudit(replace(reply.report, key_files=None))
    return reply
