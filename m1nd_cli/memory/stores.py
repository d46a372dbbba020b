"""`m1nd memory store`: a project's named stores."""

from typing import TYPE_CHECKING, Annotated

import typer

from m1nd_cli.memory import view
from m1nd_cli.memory.session import MemorySession, on_the_project

if TYPE_CHECKING:
    from m1nd_runtime.memory.storage.named_stores import Stores

app = typer.Typer(
    help="""Keep sets of memories apart within one project.

    \b
    Examples:
      m1nd memory store create experiment
      m1nd memory store use experiment"""
)
Name = Annotated[str, typer.Argument(help="The store's name.")]


def _stores(memory: MemorySession, *, to_change: bool = True) -> "Stores":
    from m1nd_runtime.memory.storage.named_stores import Stores

    if to_change:
        memory.call.check_writable("This command")
    return Stores(memory.call.runtime.folders.data)


def _show(memory: MemorySession, **more: object) -> None:
    stores = _stores(memory, to_change=False)
    memory.show({"stores": stores.names(), "active": stores.active(), **more}, view.stores)


@app.command("list")
@on_the_project
def list_stores(memory: MemorySession) -> None:
    """List the stores, and mark the one in use.

    \b
    Examples:
      m1nd memory store list
    """
    _show(memory)


@app.command()
@on_the_project
def create(memory: MemorySession, name: Name) -> None:
    """Make an empty store.

    \b
    Examples:
      m1nd memory store create experiment
    """
    _stores(memory).create(name)
    _show(memory)


@app.command()
@app.command("set", hidden=True)
@on_the_project
def use(memory: MemorySession, name: Name) -> None:
    """Use this store from now on, for commands and agents alike.

    \b
    Examples:
      m1nd memory store use default
    """
    _stores(memory).use(name)
    _show(memory)


@app.command()
@on_the_project
def remove(memory: MemorySession, name: Name) -> None:
    """Take a store out of the list. Its files are moved aside, not deleted.

    \b
    Examples:
      m1nd memory store remove experiment
    """
    _show(memory, moved_to=_stores(memory).remove(name))
