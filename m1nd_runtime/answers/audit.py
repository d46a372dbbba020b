"""The reply of `audit`, as JSON or as Markdown."""

from dataclasses import dataclass, field

from m1nd_runtime.limits import REPLY_CHARS
from m1nd_runtime.reply.budget import fit_lines
from m1nd_runtime.survey.audit import AuditReport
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
    """The report is left out where it does not fit beside the text."""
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
