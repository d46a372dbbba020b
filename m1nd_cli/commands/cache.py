"""`m1nd cache`: list the indexes on disk, and prune them."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from m1nd_cli.hosts.options import Yes
from m1nd_cli.options import Json
from m1nd_cli.output import print_json, say, say_next

if TYPE_CHECKING:
    from m1nd_runtime.diagnostics.stored_indexes import StoredIndex

app = typer.Typer(
    help="""List the indexes on disk, and prune them. An index is rebuilt when needed; memory is kept.

    \b
    Examples:
      m1nd cache
      m1nd cache prune --older-than 30 --yes
    """
)
DEFAULT_SUBCOMMAND = "list"
_DAY_SECONDS = 86_400


@app.command("list")
def list_indexes(as_json: Json = False) -> None:
    """Show each index with its folder, size and age."""
    from m1nd_runtime.diagnostics.stored_indexes import stored_indexes
    from m1nd_runtime.workspace.state.folders import StateFolders

    indexes, folder = stored_indexes(), StateFolders.for_user().cache
    total = sum(each.bytes for each in indexes)
    if as_json:
        print_json({"schema": "m1nd-cache-v0", "cache_folder": folder, "bytes": total, "indexes": indexes})
        return
    for index in indexes:
        _show(index)
    say((f"{_size(total):>9}  in {folder}", "bold"))


@app.command()
def prune(
    older_than: Annotated[
        int | None, typer.Option(metavar="DAYS", min=0, help="Also those not updated for this long.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every index.")] = False,
    repo: Annotated[
        str | None, typer.Option("--repo", "--project", metavar="DIR", help="Only this folder's index.")
    ] = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Delete the indexes of folders that are gone. One that is in use is skipped, and then it exits 1."""
    from m1nd_cli.runtimes import absolute
    from m1nd_runtime.diagnostics.stored_indexes import delete_index, stored_indexes
    from m1nd_runtime.serve.instances import live_instances
    from m1nd_runtime.workspace.binding import real_path

    def is_chosen(index: "StoredIndex") -> bool:
        if repo is not None:
            return index.root == real_path(absolute(repo))
        is_old = older_than is not None and time.time() - index.updated_at >= older_than * _DAY_SECONDS
        return everything or is_old or not index.root_exists

    served = {each.root for each in live_instances()}
    chosen = list(filter(is_chosen, stored_indexes()))
    pruned = [each for each in chosen if str(each.root) not in served and (not yes or delete_index(each))]
    in_use, freed = [each for each in chosen if each not in pruned], sum(each.bytes for each in pruned)
    if as_json:
        print_json(
            {
                "schema": "m1nd-cache-prune-v0",
                "dry_run": not yes,
                "bytes": freed,
                "pruned": pruned,
                "in_use": in_use,
            }
        )
    else:
        for index in chosen:
            _show(index, " (in use, so kept)" if index in in_use else "")
        total = f"{_size(freed):>9}  {'freed' if yes else 'to free'}"
        say((total if chosen else "Nothing to prune.", "bold"))
        say_next(["Nothing was deleted. Run this again with --yes."] if pruned and not yes else [])
    if yes and in_use:
        raise typer.Exit(1)


def _show(index: "StoredIndex", remark: str = "") -> None:
    day = time.strftime("%Y-%m-%d", time.localtime(index.updated_at))
    gone = "" if index.root_exists else " (folder is gone)"
    say(
        f"{_size(index.bytes):>9}  ",
        (f"{day}  ", "dim"),
        str(index.root or index.folder),
        (gone + remark, "yellow"),
    )


def _size(count: int) -> str:
    return f"{count / 1e6:.1f} MB"
