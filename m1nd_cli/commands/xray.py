"""`m1nd xray`: draft and check the project's architecture rules."""

from typing import TYPE_CHECKING, Annotated, cast

import typer

from m1nd_cli.options import Json, Repo, RuntimeDir
from m1nd_cli.output import console, escape_controls, print_error, print_json, styled, wants_json
from m1nd_cli.running import run_on

if TYPE_CHECKING:
    from m1nd_runtime.runtime.call import Call
    from m1nd_runtime.structure.layers import DraftReply
    from m1nd_runtime.structure.xray import Conformance
    from m1nd_runtime.workspace.binding import Workspace

app = typer.Typer(help="Draft and check the rules in xray.manifest.json.")
DEFAULT_SUBCOMMAND = "check"

Scope = Annotated[
    str | None, typer.Option("--scope", metavar="PATH", help="Stay within this folder or glob.")
]
_STYLES = {"clear": "green", "caution": "yellow", "blocked": "bold red"}


@app.command()
def draft(
    repo: Repo = ".",
    scope: Scope = None,
    write: Annotated[bool, typer.Option("--write", help="Save it, unless there is one already.")] = False,
    runtime_dir: RuntimeDir = None,
) -> None:
    """Propose a manifest from the layers that the imports show. It only warns until you ratify it.

    \b
    Examples:
      m1nd xray draft
      m1nd xray draft --scope src --write
    """
    from m1nd_runtime.structure.manifest import save_manifest
    from m1nd_runtime.tools import dispatch
    from m1nd_runtime.wire import to_json

    def make_draft(call: "Call") -> tuple["DraftReply", "Workspace"]:
        if write:
            call.check_writable("--write")
        return cast("DraftReply", dispatch(call, "xray_draft", {"scope": scope}).result), call.workspace

    drafted, workspace = run_on(repo, runtime_dir, make_draft)
    text = escape_controls(to_json(drafted.manifest, indent=2))
    against = f"The code as it is has {drafted.total_violations} violations of it."
    if write:
        path = save_manifest(workspace, f"{text}\n")
        print(escape_controls(f'Wrote {path}. {against} Correct it, then set "ratified" to true.'))
    else:
        print(text)
        print_error(f"{against} --write saves it.")


@app.command()
def check(
    repo: Repo = ".", scope: Scope = None, runtime_dir: RuntimeDir = None, as_json: Json = False
) -> None:
    """List every violation. Exits 1 if the manifest is ratified and has one, 2 if it cannot be checked.

    \b
    Examples:
      m1nd xray check
    """
    from m1nd_runtime.tools import dispatch

    reply = run_on(repo, runtime_dir, lambda call: dispatch(call, "xray_orient", {"scope": scope}))
    found = cast("Conformance", reply.result)
    if wants_json(as_json):
        print_json(reply)
    else:
        _show(found)
    if found.manifest_source == "none":
        print_error(found.reasons[0])
        raise typer.Exit(2)
    if found.verdict == "blocked":
        raise typer.Exit(1)


def _show(found: "Conformance") -> None:
    lines = [styled((found.verdict, _STYLES[found.verdict])), *map(styled, found.reasons)]
    lines += [
        styled((f"{each.file_path}:{each.line}", "bold"), f" uses {each.target_path} ({each.rule})")
        for each in found.erosion_candidates
    ]
    if unlisted := found.total_violations - len(found.erosion_candidates):
        lines.append(styled(f"And {unlisted} more. --scope narrows the list."))
    lines += [
        styled(
            (f"Import cycle among {each.file_count} files: ", "dim"), " → ".join([*each.loop, each.loop[0]])
        )
        for each in found.import_cycles
    ]
    screen = console()
    for line in lines:
        screen.print(line, soft_wrap=True)
