"""The memory commands that retract, check and tidy."""

from typing import Annotated

import typer

from m1nd_cli.memory import view
from m1nd_cli.memory.session import Apply, Author, Id, MemorySession, Namespace, on_a_store
from m1nd_runtime.errors import InvalidInput

app = typer.Typer()


@app.command()
@on_a_store
def forget(
    memory: MemorySession,
    memory_id: Id,
    reason: Annotated[str, typer.Option(help="Why it is wrong; kept in its history.")] = "",
    author: Author = "user",
) -> None:
    """Retract a memory. It can be restored.

    \b
    Examples:
      m1nd memory forget m3f9c2 --reason "the rate is per country now"
    """
    memory.ask("forget", view.written, id=memory_id, reason=reason, agent_id=author)


@app.command()
@on_a_store
def restore(
    memory: MemorySession,
    memory_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="A memory's id, or its start.")
    ] = None,
    version: Annotated[int | None, typer.Option("--to", metavar="N", help="Go back to this version.")] = None,
    upkeep: Annotated[
        bool, typer.Option("--upkeep", help="Bring back all that an owner's daily upkeep archived.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="With --upkeep, only list them.")] = False,
    author: Author = "user",
) -> None:
    """Bring back a forgotten or archived memory, or an earlier version.

    \b
    Examples:
      m1nd memory restore m3f9c2 --to 1
      m1nd memory restore --upkeep
    """
    if memory_id is not None and not (upkeep or dry_run):
        memory.ask("restore", view.written, id=memory_id, version=version, agent_id=author)
    elif upkeep and memory_id is None and version is None:
        from m1nd_runtime.memory.upkeep.unarchiving import undo_upkeep

        if not dry_run:
            memory.call.check_writable("Restoring")
        memory.run(lambda bank: undo_upkeep(bank, author, dry_run=dry_run), view.restored)
    else:
        raise InvalidInput(
            "restore takes either an id or --upkeep. Nothing was changed.",
            "Run `m1nd memory restore ID [--to N]`, or `m1nd memory restore --upkeep [--dry-run]`.",
        )


@app.command()
@on_a_store
def purge(
    memory: MemorySession,
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="A memory's id, or its start.")],
    yes: Annotated[
        bool, typer.Option("--yes", help="Erase it. Without this, only say what would go.")
    ] = False,
) -> None:
    """Erase a memory for good, with its versions and every copy that m1nd keeps.

    \b
    Examples:
      m1nd memory purge m3f9c2
      m1nd memory purge m3f9c2 --yes
    """
    from m1nd_runtime.purge import purge as erase

    result = erase(memory.call, ids, dry_run=not yes)
    memory.show(result, view.purged, memory.call.take_notices())
    if result.still_in:
        memory.exit_code = 1


@app.command()
@on_a_store
def verify(
    memory: MemorySession,
    check: Annotated[
        bool, typer.Option("--check", help="Exit 1 if any is stale, 2 if that cannot be told.")
    ] = False,
) -> None:
    """List the memories whose cited code has changed, with what changed.

    \b
    Examples:
      m1nd memory verify --check
    """
    from m1nd_runtime.memory.upkeep.evidence_report import check_evidence

    result = memory.run(check_evidence, view.verified)
    if check and result["stale_evidence"]:
        memory.exit_code = 1


@app.command()
@on_a_store
def gc(
    memory: MemorySession,
    apply: Apply = False,
    threshold: Annotated[
        float, typer.Option(help="The effective importance below which a memory goes.")
    ] = 0.1,
    rule: Annotated[
        str,
        typer.Option(
            help="expired: sessions, events and what was given an expiry. ttl: also what is past its kind's"
            " time to live. all: also the faded."
        ),
    ] = "all",
    author: Author = "user",
) -> None:
    """Archive the memories that have expired or faded.

    \b
    Examples:
      m1nd memory gc
      m1nd memory gc --rule expired --apply
    """
    memory.ask(
        "memory_gc", view.collected, rule=rule, threshold=threshold, dry_run=not apply, agent_id=author
    )


@app.command()
@on_a_store
def quality(memory: MemorySession, namespace: Namespace = None) -> None:
    """Grade the memories, and say what would mend them.

    \b
    Examples:
      m1nd memory quality
    """
    memory.ask("memory_quality", view.quality, namespace=namespace, agent_id="user")


@app.command()
@on_a_store
def conflicts(
    memory: MemorySession,
    detect: Annotated[bool, typer.Option("--detect", help="Look again through the newest memories.")] = False,
    namespace: Namespace = None,
) -> None:
    """List pairs of memories that may not both be true.

    \b
    Examples:
      m1nd memory conflicts --detect
    """
    memory.ask(
        "conflicts",
        view.conflicts,
        action="detect" if detect else "list",
        namespace=namespace,
        agent_id="user",
    )


@app.command()
@on_a_store
def repair(
    memory: MemorySession,
    repairs: Annotated[
        list[str] | None,
        typer.Argument(
            help="merge-duplicates, repair-orphan-edges, link-orphans or connect-components. Default: all."
        ),
    ] = None,
    apply: Apply = False,
    namespace: Namespace = None,
    author: Author = "user",
) -> None:
    """Merge memories that say the same, and mend or add links.

    \b
    Examples:
      m1nd memory repair merge-duplicates --apply
    """
    memory.ask(
        "memory_repair",
        view.changes,
        repairs=repairs,
        dry_run=not apply,
        namespace=namespace,
        agent_id=author,
    )


@app.command()
@on_a_store
def dream(memory: MemorySession, apply: Apply = False, author: Author = "user") -> None:
    """Consolidate: reweigh automatic links, link isolated memories and name clusters.

    \b
    Examples:
      m1nd memory dream --apply
    """
    memory.ask("dream", view.changes, dry_run=not apply, agent_id=author)


@app.command()
@on_a_store
def embed(memory: MemorySession) -> None:
    """Give every memory a vector by the model in M1ND_EMBED_MODEL.

    \b
    Examples:
      M1ND_EMBED_MODEL=Xenova/all-MiniLM-L6-v2 m1nd memory embed
    """
    from m1nd_runtime.memory.embeddings.semantic_index import embed_all

    memory.call.check_writable("Embedding")
    memory.run(lambda bank: embed_all(bank.semantic_index), view.fields, embeddings=True)


@app.command()
@on_a_store
def status(memory: MemorySession) -> None:
    """Say where the store is and what it holds.

    \b
    Examples:
      m1nd memory status
    """
    from m1nd_runtime.memory import reading

    memory.run(reading.status, view.fields, embeddings=True)


@app.command()
@on_a_store
def log(
    memory: MemorySession, limit: Annotated[int, typer.Option(min=1, max=10**6, help="Most changes.")] = 20
) -> None:
    """List the latest changes to any memory.

    \b
    Examples:
      m1nd memory log --limit 5
    """
    from m1nd_runtime.memory import reading

    memory.run(lambda bank: {"versions": reading.log(bank, limit)}, view.versions)
