"""`m1nd memory mine`."""

from typing import TYPE_CHECKING, Annotated

import typer

from m1nd_cli.memory import view
from m1nd_cli.memory.session import Apply, MemorySession, on_a_store, typed_path

if TYPE_CHECKING:
    from m1nd_runtime.memory.bank import Bank

app = typer.Typer()


@app.command()
@on_a_store
def mine(
    memory: MemorySession,
    paths: Annotated[list[str], typer.Argument(help="Transcripts, or folders of them.")],
    apply: Apply = False,
    only: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Just this proposal. Repeat for more.")
    ] = None,
    dismiss: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Never propose this again. Repeat for more.")
    ] = None,
    also: Annotated[
        list[str] | None,
        typer.Option(
            metavar="DIR", help="Count sessions in this folder too, such as the project's old place."
        ),
    ] = None,
    unattributed: Annotated[
        bool, typer.Option("--unattributed", help="Count sessions that name no folder too.")
    ] = False,
    rules: Annotated[bool, typer.Option("--rules", help="Use no model, even if one is configured.")] = False,
) -> None:
    """Propose memories from this project's Claude Code, Codex and Hermes transcripts.

    \b
    Examples:
      m1nd memory mine ~/.claude/projects ~/.codex/sessions
      m1nd memory mine ~/.hermes/state.db --apply
    """
    from m1nd_runtime.memory.mining.attribution import Attribution
    from m1nd_runtime.memory.mining.chat_model import configured_model
    from m1nd_runtime.memory.mining.proposals import Miner
    from m1nd_runtime.memory.mining.transcripts import find_transcripts

    files = find_transcripts(typed_path(each) for each in paths)
    model = None if rules else configured_model()
    if apply or dismiss:
        memory.call.check_writable("--apply" if apply else "--dismiss")

    def work(bank: "Bank") -> object:
        run = Miner(bank, Attribution(memory.call.workspace, also or (), unattributed), model)
        run.read(files, memory.call.report)
        run.choose(only or (), dismiss or (), apply=apply)
        return run.result

    memory.run(work, view.mined, embeddings=apply)
