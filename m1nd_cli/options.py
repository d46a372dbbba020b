"""Options that several commands share."""

import sys
from typing import Annotated

import typer

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.limits import MAX_QUERY_CHARS
from m1nd_runtime.wire import has_failed

Repo = Annotated[str, typer.Option("--repo", "--project", metavar="DIR", help="The project's folder.")]
RuntimeDir = Annotated[
    str | None, typer.Option("--runtime-dir", metavar="DIR", help="Keep this project's state in this folder.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, also on a terminal.")]
AgentId = Annotated[
    str | None, typer.Option("--agent-id", metavar="NAME", help="A name for the calling agent.")
]

_MAX_STDIN_BYTES = 20 * MAX_QUERY_CHARS


def exit_if_failed(*results: object) -> None:
    """A command's last step, after it has printed them."""
    if any(map(has_failed, results)):
        raise typer.Exit(1)


def read_stdin() -> str:
    from m1nd_runtime.workspace.text import text_of

    data = sys.stdin.buffer.read(_MAX_STDIN_BYTES + 1) if sys.stdin else b""
    if len(data) > _MAX_STDIN_BYTES:
        raise InvalidInput(
            f"Standard input is over {_MAX_STDIN_BYTES} bytes.", "Pass only the part that matters."
        )
    return text_of(data)


def query_text(given: str) -> str:
    """The value of --query, where "-" stands for standard input."""
    text = (read_stdin() if given == "-" else given).encode(errors="replace").decode().strip()
    if not text:
        raise InvalidInput(
            "The query is empty.", 'Say what you are after, as in --query "where are totals rounded".'
        )
    if len(text) > MAX_QUERY_CHARS:
        raise InvalidInput(
            f"The query has {len(text)} characters, and the limit is {MAX_QUERY_CHARS}.",
            "Pass the description and the end of the log.",
        )
    return text
