"""`m1nd review`: what your changes break, and which tests to run."""

from typing import Annotated

import typer

from m1nd_cli.options import Json, Repo, RuntimeDir
from m1nd_cli.output import print_json
from m1nd_cli.running import run_on
from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.limits import REPLY_CHARS

_ALL_CHARS = 10**9


def review(
    since: Annotated[
        str | None,
        typer.Option("--since", metavar="REF", help="Compare with the merge base of REF, not with HEAD."),
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Exit 1 on a finding, 2 if the review cannot run.")
    ] = False,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print Markdown, as for a pull request.")
    ] = False,
    everything: Annotated[bool, typer.Option("--all", help="Do not cut long lists.")] = False,
    repo: Repo = ".",
    runtime_dir: RuntimeDir = None,
    as_json: Json = False,
) -> None:
    """Review the working tree's changes: the symbols changed, who depends on them, the uses left dangling
    by a removal or rename, and the tests to run.

    \b
    Examples:
      m1nd review
      m1nd review --since origin/main --check
    """
    from m1nd_cli import review_view
    from m1nd_runtime.answers.review import review_changes
    from m1nd_runtime.reply.paging import Pages

    if markdown and as_json:
        raise InvalidInput("--markdown and --json were both given.", "Choose one.")
    if since is not None and not since.strip():
        raise InvalidInput("--since is empty.", "Name a branch, a tag or a commit.")
    chars = _ALL_CHARS if everything else REPLY_CHARS
    reply = run_on(
        repo, runtime_dir, lambda call: review_changes(call, since, Pages("changed_symbols", chars=chars))
    )
    if as_json:
        print_json(reply)
    elif markdown:
        review_view.print_markdown(reply)
    else:
        review_view.print_rich(reply)
    if check and not reply.ok:
        raise typer.Exit(1)
