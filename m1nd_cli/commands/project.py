"""`m1nd project`: which project a folder belongs to."""

import os
from typing import TYPE_CHECKING, Annotated

import typer

from m1nd_cli.options import Json, Repo, RuntimeDir
from m1nd_cli.output import console, print_error, print_json, styled, wants_json
from m1nd_cli.running import run_on

if TYPE_CHECKING:
    from m1nd_runtime.runtime.call import Call
    from m1nd_runtime.runtime.runtime import Runtime

app = typer.Typer(help="Which project a folder belongs to, and where its state is.")
DEFAULT_SUBCOMMAND = "show"


@app.command()
def show(repo: Repo = ".", runtime_dir: RuntimeDir = None, as_json: Json = False) -> None:
    """Print the folder's project id and state folders."""
    run_on(repo, runtime_dir, lambda call: _print_project(call.runtime, as_json))


@app.command(name="list")
def list_projects(as_json: Json = False) -> None:
    """List every project that m1nd has seen, with its folders."""
    projects = run_on(".", None, lambda call: call.runtime.registry.projects())
    if wants_json(as_json):
        print_json({"projects": projects})
        return
    for project in projects:
        console().print(
            styled((project.id, "bold"), "  ", ", ".join(map(str, project.paths)) or "(no folder)")
        )


@app.command()
def link(
    other: Annotated[str, typer.Argument(help="The other project's folder, or its id.")],
    repo: Repo = ".",
    as_json: Json = False,
) -> None:
    """Make this folder a part of another project, such as a second clone of it.

    Nothing is deleted: link to the former id to undo it.
    """
    _move(repo, other, as_json)


@app.command()
def unlink(repo: Repo = ".", as_json: Json = False) -> None:
    """Make this folder a project of its own, with an empty memory.

    Nothing is deleted: link to the former id to undo it.
    """
    _move(repo, None, as_json)


def _move(repo: str, other: str | None, as_json: bool) -> None:
    from m1nd_runtime.workspace.binding import Workspace

    def link(call: "Call") -> str:
        call.check_writable("Linking projects")
        former, joined = call.runtime.project_id, other
        if other and os.path.isdir(other):
            joined = call.runtime.beside(Workspace.at(other)).project_id
        call.runtime.registry.link(call.workspace, joined)
        return former

    former = run_on(repo, None, link)
    run_on(repo, None, lambda call: _print_project(call.runtime, as_json, former_project_id=former))


def _print_project(runtime: "Runtime", as_json: bool, **more: str) -> None:
    facts = {
        "project_id": runtime.project_id,
        "root": str(runtime.workspace.root),
        "index_folder": str(runtime.index.folder),
        "data_folder": str(runtime.folders.data),
        **more,
    }
    notices = runtime.take_notices()
    if wants_json(as_json):
        print_json(facts | ({"notices": notices} if notices else {}))
        return
    for name, value in facts.items():
        console().print(styled((f"{name.replace('_', ' '):18}", "dim"), value), soft_wrap=True)
    for notice in notices:
        print_error(notice)
