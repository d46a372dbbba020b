"""`m1nd memory store`: a project's named stores."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from m1nd_cli.memory import view
from m1nd_cli.memory.session import session
from m1nd_cli.options import Json, Repo, RuntimeDir

if TYPE_CHECKING:
    from m1nd_runtime.memory.stores import Stores

app = typer.Typer(
    help="""Keep sets of memories apart within one project.

    \b
    Examples:
      m1nd memory store create experiment
      m1nd memory store use experiment"""
)
Name = Annotated[str, typer.Argument(help="The store's name.")]


def _act(act: Callable[["Stores"], object] | None, repo: str, runtime_dir: str | None, as_json: bool) -> None:
    from m1nd_runtime.memory.stores import Stores

    with session(repo, runtime_dir, None, as_json) as memory:
        stores = Stores(memory.runtime.folders.data)
        if act:
            memory.runtime.check_writable("This command")
        moved = {"moved_to": place} if act and (place := act(stores)) else {}
        memory.show({"stores": stores.names(), "active": stores.active(), **moved}, view.stores)


@app.command("list")
def list_stores(repo: Repo = ".", runtime_dir: RuntimeDir = None, as_json: Json = False) -> None:
    """List the stores, and mark the one in use.

    \b
    Examples:
      m1nd memory store list
    """
    _act(None, repo, runtime_dir, as_json)


@app.command()
def create(name: Name, repo: Repo = ".", runtime_dir: RuntimeDir = None, as_json: Json = False) -> None:
    """Make an empty store.

    \b
    Examples:
      m1nd memory store create experiment
    """
    _act(lambda stores: stores.create(name), repo, runtime_dir, as_json)


@app.command()
@app.command("set", hidden=True)
def use(name: Name, repo: Repo = ".", runtime_dir: RuntimeDir = None, as_json: Json = False) -> None:
    """Use this store from now on, for commands and agents alike.

    \b
    Examples:
      m1nd memory store use default
    """
    _act(lambda stores: stores.use(name), repo, runtime_dir, as_json)


@app.command()
def remove(name: Name, repo: Repo = ".", runtime_dir: RuntimeDir = None, as_json: Json = False) -> None:
    """Take a store out of the list. Its files are moved aside, not deleted.

    \b
    Examples:
      m1nd memory store remove experiment
    """
    _act(lambda stores: stores.remove(name), repo, runtime_dir, as_json)
