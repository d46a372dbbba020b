"""Tools about the project as a whole."""

from typing import TYPE_CHECKING, Annotated, Literal

from m1nd_runtime.tools.common import MaxChars, Offset
from m1nd_runtime.tools.parameters import About
from m1nd_runtime.tools.registry import IndexWait, Tier, tool

if TYPE_CHECKING:
    from m1nd_runtime.answers.audit import JsonAudit, MarkdownAudit
    from m1nd_runtime.diagnostics.ingest import IngestResult
    from m1nd_runtime.memory.transfer.importing import Imported
    from m1nd_runtime.runtime.call import Call

Place = Annotated[str, About("The repository, or a folder in it to report on.")]


def _is_notes(path: str, adapter: str) -> bool:
    return adapter in ("light", "memory") or path.endswith(".light.md")


@tool(
    tier=Tier.ESSENTIAL,
    writes=True,
    example={"path": "."},
    writes_when=lambda given: _is_notes(str(given.get("path")), str(given.get("adapter"))),
    index_wait=IndexWait.UNTIL_BUILT,
    binds_by="path",
    targets=("path",),
)
def ingest(
    call: "Call",
    path: Place = ".",
    adapter: Annotated[
        Literal["code", "auto", "light", "memory", "universal", "json"],
        About("light imports .light.md notes into memory; universal reports on documents."),
    ] = "code",
    namespace: Annotated[str | None, About("The namespace for those notes.", listed=False)] = None,
    top_k: Annotated[int, About("Most omitted files to name.", 1, 500, listed=False)] = 30,
    offset: Offset = 0,
    agent_id: str | None = None,
) -> "IngestResult | Imported":
    """Wait until the index is current, and name the files that were skipped or only partly understood.
    Every other tool keeps the index current by itself."""
    from m1nd_runtime.diagnostics.ingest import ingest_with_adapter
    from m1nd_runtime.reply.budget import Window

    return ingest_with_adapter(
        call,
        path,
        adapter,
        Window(top_k, offset),
        as_notes=_is_notes(path, adapter),
        namespace=namespace,
        agent=agent_id,
    )


@tool(tier=Tier.ESSENTIAL, example={"report_format": "json"}, targets=("path",))
def audit(
    call: "Call",
    path: Place = ".",
    depth: Annotated[
        Literal["full", "quick", "surface"], About("full adds import cycles and index grades.")
    ] = "full",
    top_k: Annotated[int, About("Most key files to name.", 1, 50, listed=False)] = 8,
    include_git: Annotated[bool, About("Add the branch and commit.", listed=False)] = True,
    report_format: Annotated[
        Literal["markdown", "json"], About("markdown adds a readable text.")
    ] = "markdown",
    max_output_chars: MaxChars = None,
) -> "JsonAudit | MarkdownAudit":
    """A map of the project: what it is, its languages, entry points, main packages and their central
    symbols, how its tests run, and what the index does not cover."""
    from m1nd_runtime.answers.audit import present_audit
    from m1nd_runtime.survey import audit as engine

    report = engine.audit(call.snapshot, path, measure=depth == "full", include_git=include_git, top_k=top_k)
    return present_audit(report, as_json=report_format == "json", chars=max_output_chars)
