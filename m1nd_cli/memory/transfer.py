"""`m1nd memory export` and `import`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from m1nd_cli.memory import view
from m1nd_cli.memory.session import Author, MemorySession, on_a_store, typed_path
from m1nd_runtime.errors import InvalidInput

if TYPE_CHECKING:
    from m1nd_runtime.memory.bank import Bank

app = typer.Typer()


@app.command()
@on_a_store
def export(
    memory: MemorySession,
    path: Annotated[
        str | None, typer.Argument(help="A file; for notes, a folder. Default: standard output.")
    ] = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="PATH", help="The same, as an option.")
    ] = None,
    form: Annotated[
        str,
        typer.Option("--format", help="jsonl, which loses nothing, or light: Markdown notes, for reading."),
    ] = "jsonl",
    force: Annotated[bool, typer.Option("--force", help="Replace files that are there.")] = False,
) -> None:
    """Write out every memory, with its history and links.

    \b
    Examples:
      m1nd memory export > memory.jsonl
      m1nd memory export notes/ --format light
    """
    from m1nd_runtime.memory.banks import open_bank
    from m1nd_runtime.memory.transfer import exporting

    target = path or output or "-"
    if form not in ("jsonl", "light"):
        raise InvalidInput(f"{form[:40]!r} is not a format.", "Give jsonl or light.")
    if target == "-" and form == "light":
        raise InvalidInput(
            "Notes are a file each.", "Name a folder: m1nd memory export notes/ --format light."
        )
    if target == "-":
        with open_bank(memory.call) as bank:
            memory.lines = exporting.json_lines(bank)
    else:
        memory.run(
            lambda bank: exporting.export_to(bank, typed_path(target), form, force=force),
            view.fields,
        )


@app.command("import")
@on_a_store
def import_memories(
    memory: MemorySession,
    path: Annotated[str, typer.Argument(help="A file or a folder, or - for standard input.")],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check it and count, but store nothing.")
    ] = False,
    author: Author = "user",
) -> None:
    """Import memories, all or none.

    It reads m1nd's own export, Markdown notes in the L1GHT format and a runtime folder of m1nd 1.2.
    It also reads two other memory programs' data: a mnemon database and a MindBank export.


    \b
    Examples:
      m1nd memory import memory.jsonl
      m1nd memory import ~/.mnemon --dry-run
    """
    from m1nd_runtime.memory.transfer import importing

    def take_in(bank: "Bank") -> object:
        if path == "-":
            return importing.store_incoming(
                bank, importing.read_stream(sys.stdin.buffer, "standard input"), author, dry_run
            )
        return importing.import_path(bank, typed_path(path), author, dry_run=dry_run)

    if not dry_run:
        memory.call.check_writable("An import")
    memory.run(take_in, view.imported, embeddings=not dry_run)


@app.command()
@on_a_store
def migrate(
    memory: MemorySession,
    to: Annotated[
        str | None, typer.Option("--to", metavar="STORE", help="postgres, or sqlite for this machine's own.")
    ] = None,
    schema: Annotated[
        bool, typer.Option("--schema", help="Bring the database's tables up to this release, for everyone.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count, but copy nothing.")] = False,
) -> None:
    """Copy memory between this machine and the database at M1ND_DATABASE_URL, and verify the copy.

    The source is kept. It exits with 1 if some memory was changed in both.

    \b
    Examples:
      m1nd memory migrate --to postgres
      m1nd memory migrate --schema
    """
    from m1nd_runtime.memory.storage import teams
    from m1nd_runtime.memory.transfer import migration

    if (to or dry_run) if schema else to not in ("postgres", "postgresql", "sqlite"):
        raise InvalidInput(
            "Say what to migrate.", "Give --to postgres or --to sqlite; or else --schema alone."
        )
    if not dry_run:
        memory.call.check_writable("A migration")
    if schema:
        result = memory.show(teams.upgrade_schema(), view.fields)
    else:
        copied = migration.migrate(memory.call, to_database=to != "sqlite", dry_run=dry_run)
        result = memory.show(copied, view.copied, memory.call.take_notices())
    if result.get("conflicts"):
        memory.exit_code = 1
