"""`m1nd memory`: what agents and people have learned here."""

from typing import Annotated

import typer

from m1nd_cli.memory import mine, stores, transfer, upkeep, view
from m1nd_cli.memory.session import Author, Id, MemorySession, Namespace, on_a_store
from m1nd_cli.options import query_text, read_stdin

DEFAULT_SUBCOMMAND = "list"
app = typer.Typer(
    help="""What agents and people have learned about this project, and whether the code still bears it out.

    \b
    Examples:
      m1nd memory remember "Totals are rounded once, after tax" --evidence Cart.total
      m1nd memory recall "how are totals rounded"
      m1nd memory verify"""
)

Kinds = Annotated[
    list[str] | None, typer.Option("--category", "--cat", "--kind", metavar="KIND", help="Only this kind.")
]
Tags = Annotated[
    list[str] | None, typer.Option("--tag", "--tags", metavar="TAG", help="A tag, or several with commas.")
]
Evidence = Annotated[
    list[str] | None,
    typer.Option("--evidence", "-e", metavar="REF", help="A path, path:line or symbol. Repeat for more."),
]
Expires = Annotated[
    str | None, typer.Option(metavar="TIME", help="When it should go: a date, a span such as 30d, or never.")
]
Offset = Annotated[int, typer.Option(min=0, help="Results to skip.")]


def _split(values: list[str] | None) -> list[str]:
    return [item.strip() for value in values or () for item in value.split(",") if item.strip()]


@app.command()
@on_a_store
def remember(
    memory: MemorySession,
    text: Annotated[str, typer.Argument(help="What to remember, or - to read it from standard input.")],
    evidence: Evidence = None,
    category: Annotated[
        str,
        typer.Option(
            "--category", "--cat", "--kind", metavar="KIND", help="Such as fact, decision or preference."
        ),
    ] = "general",
    importance: Annotated[
        int, typer.Option("--importance", "--imp", help="1 to 5. From 4 it is never collected.")
    ] = 3,
    tags: Tags = None,
    entities: Annotated[
        list[str] | None, typer.Option("--entities", metavar="NAMES", help="Names that it is about.")
    ] = None,
    source: Annotated[str, typer.Option(help="Who said it.")] = "user",
    confidence: Annotated[str | None, typer.Option(help="0 to 1, or low, medium, high, certain.")] = None,
    created_at: Annotated[str | None, typer.Option(metavar="TIME", help="When it was learned.")] = None,
    supersedes: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A memory that this corrects.")
    ] = None,
    expires: Expires = None,
    namespace: Namespace = None,
    author: Author = "user",
) -> None:
    """Store a memory. With evidence, it goes stale when that code changes.

    \b
    Examples:
      m1nd memory remember "Totals are rounded once, after tax" -e shop/cart.py:17 --cat decision
    """
    given = {
        "text": read_stdin() if text == "-" else text,
        "evidence": evidence,
        "category": category,
        "importance": importance,
    }
    given |= {
        "tags": _split(tags),
        "entities": _split(entities),
        "source": source,
        "confidence": confidence,
    }
    memory.ask(
        "remember",
        view.written,
        **given,
        created_at=created_at,
        expires_at=expires,
        supersedes=_split(supersedes),
        namespace=namespace,
        agent_id=author,
    )


@app.command()
@on_a_store
def recall(
    memory: MemorySession,
    query: Annotated[list[str], typer.Argument(help="A question, or plain words.")],
    limit: Annotated[int, typer.Option(help="Most results.")] = 10,
    intent: Annotated[
        str | None, typer.Option(help="why, when, who or general. Default: read from the query.")
    ] = None,
    kinds: Kinds = None,
    tags: Tags = None,
    source: Annotated[str | None, typer.Option(help="Only from this source.")] = None,
    offset: Offset = 0,
    namespace: Namespace = None,
) -> None:
    """Find the memories that answer a question.

    \b
    Examples:
      m1nd memory recall "why are totals rounded after tax"
    """
    filters = {"category": kinds, "tags": _split(tags), "source": source, "namespace": namespace}
    memory.ask(
        "recall",
        view.rows,
        query=query_text(" ".join(query)),
        limit=limit,
        intent=intent,
        offset=offset,
        **filters,
        agent_id="user",
    )


@app.command("list")
@on_a_store
def list_memories(
    memory: MemorySession,
    state: Annotated[str, typer.Option(help="active, forgotten, archived or all.")] = "active",
    limit: Annotated[int, typer.Option(min=1, max=10**6, help="Most results.")] = 50,
    kinds: Kinds = None,
    tags: Tags = None,
    offset: Offset = 0,
    namespace: Namespace = None,
) -> None:
    """List memories, newest first.

    \b
    Examples:
      m1nd memory list --state archived
    """
    from m1nd_runtime.memory import reading
    from m1nd_runtime.memory.storage.store import Filter

    scope = Filter(namespace, tags=tuple(_split(tags)))
    memory.run(
        lambda bank: reading.listing(bank, scope, limit, offset, kinds=kinds or (), state=state, whole=True),
        view.rows,
    )


@app.command()
@on_a_store
def show(memory: MemorySession, memory_id: Id) -> None:
    """Show one memory in full, with what changed in its evidence.

    \b
    Examples:
      m1nd memory show m3f9c2
    """
    from m1nd_runtime.memory import reading

    memory.run(lambda bank: reading.detail(bank, memory_id, None), view.detail)


@app.command()
@on_a_store
def history(memory: MemorySession, memory_id: Id, offset: Offset = 0) -> None:
    """Show every version of a memory.

    \b
    Examples:
      m1nd memory history m3f9c2
    """
    memory.ask("history", view.versions, node_id=memory_id, offset=offset)


@app.command()
@on_a_store
def edit(
    memory: MemorySession,
    memory_id: Id,
    text: Annotated[str | None, typer.Option(help="The new text.")] = None,
    evidence: Evidence = None,
    status: Annotated[
        str | None, typer.Option(help="open, supported, refuted, inconclusive or blocked.")
    ] = None,
    pinned: Annotated[bool | None, typer.Option("--pin/--unpin", help="Never expire or collect it.")] = None,
    expires: Expires = None,
    author: Author = "user",
) -> None:
    """Change a memory. Citing its evidence again makes a stale one fresh.

    \b
    Examples:
      m1nd memory edit m3f9c2 --evidence Cart.total
    """
    memory.ask(
        "update_node",
        view.written,
        node_id=memory_id,
        content=text,
        evidence=evidence or None,
        status=status,
        pinned=pinned,
        expires_at=expires,
        agent_id=author,
    )


@app.command()
@on_a_store
def link(
    memory: MemorySession,
    source: Annotated[str, typer.Argument(help="A memory's id: the cause, or the one that supersedes.")],
    target: Annotated[str, typer.Argument(help="Another memory's id.")],
    link_type: Annotated[
        str, typer.Option("--type", help="Such as causal, depends_on or supersedes.")
    ] = "semantic",
    weight: Annotated[float, typer.Option(help="0 to 1.")] = 1.0,
    remove: Annotated[bool, typer.Option("--remove", help="Remove this link instead.")] = False,
) -> None:
    """Link two memories.

    \b
    Examples:
      m1nd memory link m3f9c2 m80d1c --type causal
    """
    memory.ask(
        "link", view.fields, source=source, target=target, type=link_type, weight=weight, remove=remove
    )


@app.command()
@on_a_store
def related(
    memory: MemorySession,
    memory_id: Id,
    depth: Annotated[int, typer.Option(help="How many links to follow.")] = 1,
    link_type: Annotated[
        str | None, typer.Option("--type", "--edge", help="Only links of this type.")
    ] = None,
    offset: Offset = 0,
) -> None:
    """List the memories that are linked to one.

    \b
    Examples:
      m1nd memory related m3f9c2 --type causal --depth 2
    """
    memory.ask("neighbors", view.rows, node_id=memory_id, depth=depth, edge_type=link_type, offset=offset)


app.add_typer(upkeep.app)
app.add_typer(transfer.app)
app.add_typer(mine.app)
app.add_typer(stores.app, name="store")
