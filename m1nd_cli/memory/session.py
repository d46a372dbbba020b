"""What the memory commands share: their options, the chosen store, and how a result is printed."""

import os
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from m1nd_cli.options import Json, Repo, RuntimeDir
from m1nd_cli.output import escape_controls, print_error, print_json, wants_json
from m1nd_cli.running import run_on
from m1nd_cli.shared_flags import run_by
from m1nd_runtime.wire import Verbatim, has_failed, to_wire

if TYPE_CHECKING:
    from m1nd_runtime.memory.bank import Bank
    from m1nd_runtime.runtime.call import Call

Id = Annotated[str, typer.Argument(metavar="ID", help="A memory's id, or its start.")]
Store = Annotated[
    str | None, typer.Option("--store", metavar="NAME", help="A named store, in place of the one in use.")
]
Namespace = Annotated[
    str | None, typer.Option("--namespace", metavar="NAME", help="A namespace within the store.")
]
Author = Annotated[str, typer.Option("--author", "--agent-id", metavar="NAME", help="Whose change this is.")]
Apply = Annotated[bool, typer.Option("--apply/--dry-run", help="Make the changes, or only list them.")]

Render = Callable[[dict[str, Any]], None]


def typed_path(given: str) -> Path:
    """`Path.expanduser` would raise for a name such as `~notes`, where there is no such user."""
    return Path(os.path.expanduser(given))


class MemorySession:
    """What a command has to print is kept until its work is done, and any progress bar is gone."""

    def __init__(self, call: "Call") -> None:
        self.call = call
        self.outcome: tuple[dict[str, Any], Render] | None = None
        self.lines: list[str] = []
        """These lines are printed as they are, in place of an outcome."""
        self.exit_code = 0

    def ask(self, tool: str, render: Render, /, **arguments: object) -> dict[str, Any]:
        from m1nd_runtime.tools import dispatch

        if self.call.workspace.refusal:
            raise self.call.workspace.refusal
        reply = dispatch(self.call, tool, arguments)
        self.exit_code |= has_failed(reply)
        return self.show(reply.result, render, reply.notices)

    def run(
        self, work: Callable[["Bank"], object], render: Render, *, embeddings: bool = False
    ) -> dict[str, Any]:
        from m1nd_runtime.memory.banks import open_bank

        with open_bank(self.call, embeddings=embeddings) as bank:
            result = work(bank)
        return self.show(result, render, self.call.take_notices())

    def show(self, result: object, render: Render, notices: list[str] | None = None) -> dict[str, Any]:
        self.exit_code |= has_failed(result)
        self.outcome = (to_wire(result) | ({"notices": notices} if notices else {}), render)
        return self.outcome[0]


def _run(
    store: Store = None,
    repo: Repo = ".",
    runtime_dir: RuntimeDir = None,
    as_json: Json = False,
    *,
    work: Callable[[MemorySession], object],
) -> None:
    from m1nd_runtime.memory.banks import Banks

    def in_session(call: "Call") -> MemorySession:
        banks = call.runtime.keep(Banks)
        banks.chosen = store
        with closing(banks):
            work(session := MemorySession(call))
        return session

    session = run_on(repo, runtime_dir, in_session)
    sys.stdout.writelines(f"{escape_controls(line)}\n" for line in session.lines)
    if session.outcome:
        _print(*session.outcome, as_json=as_json)
    if session.exit_code:
        raise typer.Exit(session.exit_code)


def _run_on_no_store(
    repo: Repo = ".",
    runtime_dir: RuntimeDir = None,
    as_json: Json = False,
    *,
    work: Callable[[MemorySession], object],
) -> None:
    _run(None, repo, runtime_dir, as_json, work=work)


def _print(result: dict[str, Any], render: Render, *, as_json: bool) -> None:
    if wants_json(as_json):
        print_json(Verbatim(result))
        return
    notices = result.pop("notices", ())
    render(result)
    for notice in notices:
        print_error(notice)


on_a_store = run_by(_run)
on_the_project = run_by(_run_on_no_store)
