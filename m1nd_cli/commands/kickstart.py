"""`m1nd kickstart`: index a project and say whether it is ready for questions."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from m1nd_cli.options import Json, RuntimeDir, exit_if_failed
from m1nd_cli.output import console, print_json, styled, wants_json
from m1nd_cli.running import run_on

if TYPE_CHECKING:
    from m1nd_runtime.diagnostics.ingest import IngestResult
    from m1nd_runtime.runtime.call import Call
    from m1nd_runtime.survey.audit import AuditReport


@dataclass(frozen=True)
class Ingested:
    performed: bool
    files_parsed: int


@dataclass(frozen=True)
class Kickstart:
    schema: str
    ok: bool
    trust_verdict: str
    node_count: int
    edge_count: int
    ingest: Ingested
    audit_summary: str
    next_action: str
    non_claims: list[str]
    timing_ms: dict[str, int]
    notices: list[str] | None = None
    error: str | None = None

    @property
    def failed(self) -> bool:
        return not self.ok


_SCHEMA = "m1nd-kickstart-v0"
_NON_CLAIMS = ["Nothing in the repository was run, so nothing is known of whether it works."]


def kickstart(
    repo: Annotated[
        str | None,
        typer.Option(
            "--repo", "--project", metavar="DIR", help="The project's folder. Default: this checkout."
        ),
    ] = None,
    audit_path: Annotated[str, typer.Option(metavar="DIR", help="A folder in it to summarise.")] = ".",
    binary: Annotated[
        str | None, typer.Option(metavar="PATH", help="Have this m1nd-mcp do the work, over MCP.")
    ] = None,
    runtime_dir: RuntimeDir = None,
    as_json: Json = False,
) -> None:
    """Index a project, summarise it, and say whether it is ready for questions.

    \b
    Examples:
      m1nd kickstart
    """
    from m1nd_cli.checkout import default_project

    folder = str(default_project()) if repo is None else repo
    report = run_on(folder, runtime_dir, lambda call: _kickstart(call, audit_path, binary, runtime_dir))
    if wants_json(as_json):
        print_json(report)
    else:
        _show(report)
    exit_if_failed(report)


def _show(report: Kickstart) -> None:
    verdict = (report.next_action.replace("_", " ").capitalize(), "bold green" if report.ok else "bold red")
    counts = (
        f": {report.node_count} nodes, {report.edge_count} edges, in {report.timing_ms['total'] / 1000:.1f} s"
    )
    console().print(
        styled(
            verdict, counts, "\n", "\n".join([report.error or report.audit_summary, *(report.notices or ())])
        )
    )


def _kickstart(call: "Call", audit_path: str, binary: str | None, runtime_dir: str | None) -> Kickstart:
    from m1nd_runtime.diagnostics.ingest import ingest
    from m1nd_runtime.diagnostics.trust import TrustMode
    from m1nd_runtime.reply.budget import Window
    from m1nd_runtime.survey.audit import audit

    timing = dict.fromkeys(("trust", "ingest", "audit", "total"), 0)
    began = time.monotonic()

    def lap(step: str) -> None:
        total = round((time.monotonic() - began) * 1000)
        timing[step], timing["total"] = total - timing["total"], total

    refusal = call.workspace.refusal
    was_indexed = not refusal and call.runtime.index.exists()
    lap("trust")
    if refusal:
        nothing = Ingested(False, 0)
        return Kickstart(
            schema=_SCHEMA,
            ok=False,
            trust_verdict=refusal.trust_mode,
            node_count=0,
            edge_count=0,
            ingest=nothing,
            audit_summary="",
            next_action="recovery_required",
            non_claims=_NON_CLAIMS,
            timing_ms=timing,
            error=str(refusal),
        )
    if binary:
        ingested, report = _examine_through(binary, call, runtime_dir, audit_path, lambda: lap("ingest"))
    else:
        ingested = ingest(call.snapshot, ".", Window(1))
        lap("ingest")
        report = audit(call.snapshot, audit_path, measure=False, include_git=False, top_k=1)
    lap("audit")
    return Kickstart(
        schema=_SCHEMA,
        ok=ingested.files_indexed > 0,
        trust_verdict=TrustMode.FULL,
        node_count=ingested.node_count,
        edge_count=ingested.edge_count,
        ingest=Ingested(not was_indexed or any(ingested.changes.values()), ingested.files_parsed),
        audit_summary=report.summary,
        next_action="ready_to_query" if ingested.files_indexed else "recovery_required",
        non_claims=_NON_CLAIMS,
        timing_ms=timing,
        notices=call.take_notices() or None,
        error=None if ingested.files_indexed else " ".join(report.recommendations),
    )


def _examine_through(
    binary: str, call: "Call", runtime_dir: str | None, audit_path: str, on_indexed: Callable[[], None]
) -> tuple["IngestResult", "AuditReport"]:
    from m1nd_cli.agent.records import typed_reply
    from m1nd_runtime.diagnostics.ingest import IngestResult
    from m1nd_runtime.serve.client import executable_tools, find_executable
    from m1nd_runtime.survey.audit import AuditReport

    with executable_tools(find_executable(binary), call.workspace, runtime_dir) as ask:
        ingested = typed_reply(IngestResult, ask("ingest", {"top_k": 1}))
        on_indexed()
        question = {"path": audit_path, "depth": "quick", "report_format": "json", "top_k": 1}
        return ingested, typed_reply(AuditReport, ask("audit", question))
