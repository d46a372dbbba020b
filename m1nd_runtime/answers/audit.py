"""The reply of `audit`, and telling a question about the whole project from one about a topic."""

from dataclasses import dataclass, field

from m1nd_runtime.index.snapshot import Snapshot
from m1nd_runtime.limits import REPLY_CHARS
from m1nd_runtime.reply.budget import fit_lines
from m1nd_runtime.retrieval.overview_query import asks_for_a_map, topic_words
from m1nd_runtime.survey.audit import AuditReport
from m1nd_runtime.survey.identity import describe
from m1nd_runtime.survey.markdown import render_markdown
from m1nd_runtime.wire import INLINE, wire_size


@dataclass(frozen=True)
class JsonAudit:
    report: AuditReport = field(metadata=INLINE)
    report_format: str = "json"


@dataclass(frozen=True)
class MarkdownAudit:
    report_markdown: str
    truncated: bool
    report: AuditReport | None
    """Left out where it does not fit beside the text."""
    report_format: str = "markdown"


def present_audit(report: AuditReport, *, as_json: bool, chars: int | None) -> JsonAudit | MarkdownAudit:
    """JSON cannot be cut and stay valid, so a report that is over the caller's limit comes as text."""
    if as_json and (chars is None or wire_size(report) <= chars):
        return JsonAudit(report)
    chars = chars or REPLY_CHARS
    lines = render_markdown(report)
    shown = fit_lines(lines, chars)
    fits = wire_size([shown, report]) <= chars
    return MarkdownAudit("\n".join(shown), shown != lines or not fits, report if fits else None)


def wants_a_map(snapshot: Snapshot, query: str) -> bool:
    if asks_for_a_map(query):
        return True
    # Reading the manifests for the project's name is worth it only where one or two words stand in the way.
    return len(topic_words(query)) <= 2 and asks_for_a_map(
        query, (describe(snapshot).name or "", snapshot.workspace.root.name)
    )
