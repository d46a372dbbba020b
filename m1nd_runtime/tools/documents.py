"""Tools about documents, and the code that they name."""

from typing import TYPE_CHECKING, Annotated, Literal

from m1nd_runtime.tools.common import Offset, Scope, TopK
from m1nd_runtime.tools.parameters import About
from m1nd_runtime.tools.registry import Tier, tool

if TYPE_CHECKING:
    from m1nd_runtime.documents.auto_ingest import AutoIngestStatus
    from m1nd_runtime.documents.queries import Bindings, DriftReply, ProviderHealth, ResolvedDocument
    from m1nd_runtime.graph.references import Ambiguous
    from m1nd_runtime.runtime.call import Call

DocumentPath = Annotated[str | None, About("A document, or one section as path#anchor.")]
DocumentId = Annotated[str | None, About("The id of a document or section, instead of `path`.")]


@tool(tier=Tier.FULL, example={"path": "README.md"}, targets=("path", "node_id"))
def document_resolve(
    call: "Call",
    path: DocumentPath = None,
    node_id: DocumentId = None,
    top_k: TopK = 100,
    offset: Offset = 0,
) -> "ResolvedDocument":
    """A document's format and sections, with their ids and lines. `view` shows those lines, also of a PDF
    or DOCX."""
    from m1nd_runtime.documents import queries
    from m1nd_runtime.reply.budget import Window

    return queries.resolve(call.snapshot, path, node_id, Window(top_k, offset))


@tool(tier=Tier.FULL, example={"path": "README.md"}, targets=("path", "node_id"))
def document_bindings(
    call: "Call",
    path: DocumentPath = None,
    node_id: Annotated[str | None, About("A document, section or symbol, instead of `path`.")] = None,
    top_k: TopK = 10,
    offset: Offset = 0,
) -> "Bindings | Ambiguous":
    """The files and symbols that a document names. For code, the sections that name it."""
    from m1nd_runtime.documents import queries
    from m1nd_runtime.reply.budget import Window

    return queries.bindings(call.snapshot, path, node_id, Window(top_k, offset))


@tool(tier=Tier.FULL, example={"scope": "docs"}, targets=("path", "node_id"))
def document_drift(
    call: "Call",
    path: DocumentPath = None,
    node_id: DocumentId = None,
    scope: Scope = None,
    kinds: Annotated[
        tuple[Literal["gone", "missing", "signature_changed", "code_changed", "ambiguous"], ...],
        About("What to list. By default the first three, or all for one document."),
    ] = (),
    max_commits: Annotated[int, About("How far back to read history.", 0, 10_000)] = 200,
    top_k: TopK = 50,
    offset: Offset = 0,
) -> "DriftReply":
    """Where documents name code that is gone, or that changed after the section was last edited. With no
    document named, all are checked."""
    from m1nd_runtime.documents import queries
    from m1nd_runtime.reply.budget import Window

    return queries.drift(call, (path, node_id), scope, kinds, max_commits, Window(top_k, offset))


@tool(tier=Tier.FULL, example={})
def document_provider_health(call: "Call", top_k: TopK = 30, offset: Offset = 0) -> "ProviderHealth":
    """Which document formats can be read here, and which documents were skipped and why."""
    from m1nd_runtime.documents import queries
    from m1nd_runtime.reply.budget import Window

    return queries.health(call.snapshot, Window(top_k, offset))


@tool(tier=Tier.FULL, example={"roots": ["docs"]}, writes=True)
def auto_ingest_start(
    call: "Call",
    roots: Annotated[tuple[str, ...], About("Folders or documents in the workspace.")],
    formats: Annotated[
        tuple[Literal["universal", "light"], ...],
        About("universal: documents. light: .light.md notes, which are taken into memory."),
    ] = (),
) -> "AutoIngestStatus":
    """Watch documents, so that `auto_ingest_tick` says which changed and what has drifted. They are indexed
    and current without this."""
    from m1nd_runtime.documents import auto_ingest

    return auto_ingest.start(call, roots, formats)


@tool(tier=Tier.FULL, example={})
def auto_ingest_status(call: "Call") -> "AutoIngestStatus":
    """The watched documents, and those that changed since the last tick."""
    from m1nd_runtime.documents import auto_ingest

    return auto_ingest.status(call)


@tool(tier=Tier.FULL, example={}, writes=True)
def auto_ingest_tick(call: "Call") -> "AutoIngestStatus":
    """Report the watched documents that changed since the last tick, and the drift in all of them."""
    from m1nd_runtime.documents import auto_ingest

    return auto_ingest.tick(call)


@tool(tier=Tier.FULL, example={}, writes=True)
def auto_ingest_stop(call: "Call") -> "AutoIngestStatus":
    """Stop watching documents. They stay in the graph."""
    from m1nd_runtime.documents import auto_ingest

    return auto_ingest.stop(call)
