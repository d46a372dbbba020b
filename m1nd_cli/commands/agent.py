"""`m1nd agent`: what an agent runs when it has no MCP connection."""

from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from m1nd_cli.agent.choices import DEFAULT_QUERY, DEFAULT_TOKENS, Mode, ToolChoice
from m1nd_cli.options import (
    AgentId,
    Json,
    Repo,
    RuntimeDir,
    exit_if_failed,
    query_text,
    read_stdin,
)
from m1nd_cli.output import print_json, wants_json
from m1nd_cli.running import run_on
from m1nd_cli.shared_flags import run_by
from m1nd_cli.update.choices import Channel
from m1nd_runtime.errors import InvalidInput

if TYPE_CHECKING:
    from m1nd_cli.agent.envelope import CommandOutcome, Envelope
    from m1nd_cli.agent.recovery import Observation
    from m1nd_cli.agent.session import AgentSession
    from m1nd_runtime.runtime.call import Call

app = typer.Typer(help="What an agent runs: orientation, context, trust and recovery. JSON when piped.")
DEFAULT_SUBCOMMAND = "scope"

_QUERY = typer.Option(
    "--query", metavar="TEXT", help="A task, a question or a bug report; - reads standard input."
)
_FROM = typer.Option(
    "--from", metavar="TEXT", help="An error or an earlier reply; stdin reads standard input."
)
ModeOption = Annotated[Mode, typer.Option("--mode", help="deep also follows the graph from the matches.")]
ToolOption = Annotated[ToolChoice, typer.Option("--tool", help="The tool to orient with.")]
TopK = Annotated[int, typer.Option("--top-k", min=1, max=50, help="How many files to name.")]
Tokens = Annotated[int, typer.Option("--tokens", min=1, max=250_000, help="The budget of a context capsule.")]
SkipIngest = Annotated[bool, typer.Option("--skip-ingest", help="Do not wait for a first index.")]


Binary = Annotated[
    str | None, typer.Option("--binary", metavar="PATH", help="Have this m1nd-mcp run the tools, over MCP.")
]
SharedRuntime = Annotated[
    bool, typer.Option("--shared-runtime", help="Have the project's running owner run the tools.")
]
Text = Annotated[
    bool, typer.Option("--text", help="Print text, also when piped. It is far shorter than JSON.")
]


def _answer(
    context: typer.Context,
    repo: Repo = ".",
    binary: Binary = None,
    shared_runtime: SharedRuntime = False,
    agent_id: AgentId = None,
    runtime_dir: RuntimeDir = None,
    as_json: Json = False,
    as_text: Text = False,
    *,
    work: Callable[["AgentSession"], "CommandOutcome"],
) -> None:
    from m1nd_cli.agent.connect import open_session
    from m1nd_cli.agent.envelope import build_envelope

    if as_json and as_text:
        raise InvalidInput("--text and --json were both given.", "Choose one.")
    command = {"short-audit": "orient"}.get(context.info_name or "", context.info_name or "")

    def answer(call: "Call") -> "Envelope":
        with closing(open_session(call, runtime_dir, binary, is_shared=shared_runtime)) as session:
            outcome = work(session)
        outcome = outcome.with_fields(resolved_command="auto") if command == "next" else outcome
        return build_envelope(session, command, agent_id, outcome)

    envelope = run_on(repo, runtime_dir, answer)
    if wants_json(as_json) and not as_text:
        print_json(envelope)
    else:
        from m1nd_cli.agent.view import show

        show(envelope)
    exit_if_failed(envelope)


_subcommand = run_by(_answer)


@app.command("first-minute")
@_subcommand
def first_minute(
    session: "AgentSession",
    query: Annotated[str, _QUERY] = DEFAULT_QUERY,
    top_k: TopK = 8,
    mode: ModeOption = Mode.short,
    tool: ToolOption = ToolChoice.auto,
) -> "CommandOutcome":
    """Index the project and name the files to start with. A broad query gets a map of the project.

    \b
    Examples:
      m1nd agent first-minute
      m1nd agent first-minute --query "totals are rounded before tax"
    """
    from m1nd_cli.agent import orientation

    request = orientation.OrientationRequest(query_text(query), mode, tool, top_k)
    outcome = orientation.first_minute(session, request)
    # The default query is nobody's words, so it calls for no deeper tool.
    return outcome if query == DEFAULT_QUERY else outcome.with_hints(request.query)


@app.command("short-audit", hidden=True)
@app.command()
@_subcommand
def orient(
    session: "AgentSession",
    query: Annotated[str, _QUERY],
    top_k: TopK = 5,
    mode: ModeOption = Mode.short,
    tool: ToolOption = ToolChoice.auto,
    skip_ingest: SkipIngest = False,
) -> "CommandOutcome":
    """Find the files for one question, with the tool that suits it.

    \b
    Examples:
      m1nd agent orient --query "where are receipts saved"
    """
    from m1nd_cli.agent import orientation

    request = orientation.OrientationRequest(query_text(query), mode, tool, top_k, may_build=not skip_ingest)
    return orientation.orient(session, request).with_hints(request.query)


@app.command("auto", short_help="The same as next.")
@app.command("next")
@_subcommand
def next_move(
    session: "AgentSession",
    query: Annotated[str | None, _QUERY] = None,
    observed: Annotated[str | None, _FROM] = None,
    mode: Annotated[Mode | None, typer.Option("--mode", help="By default, deep for a broad task.")] = None,
    tool: ToolOption = ToolChoice.auto,
    tokens: Tokens = DEFAULT_TOKENS,
) -> "CommandOutcome":
    """Say which command to run next, for a query or after a failure. Needs no index.

    \b
    Examples:
      m1nd agent next --query "Cart.total"
    """
    from m1nd_cli.agent import recovery, routing

    if observed is not None:
        return recovery.route_observation(session, _observation(observed))
    if query is None:
        raise InvalidInput("`agent next` needs --query or --from.", 'Try --query "understand this repo".')
    text = query_text(query)
    return routing.route_query(session, text, mode, tool, tokens).with_hints(text)


@app.command()
@_subcommand
def context(
    session: "AgentSession",
    query: Annotated[str, _QUERY],
    anchor: Annotated[
        str | None, typer.Option(metavar="PATH", help="The file, or path:line, to centre on.")
    ] = None,
    allow_discovery: Annotated[
        bool, typer.Option("--allow-discovery", help="Pick the file from plain words.")
    ] = False,
    tokens: Tokens = DEFAULT_TOKENS,
    skip_ingest: SkipIngest = False,
) -> "CommandOutcome":
    """Read one file or symbol, with excerpts of its callers, callees and tests, within a budget.

    \b
    Examples:
      m1nd agent context --query Cart.total --anchor shop/cart.py
    """
    from m1nd_cli.agent import capsule

    request = capsule.CapsuleRequest(
        query_text(query), anchor, allow_discovery, tokens, may_build=not skip_ingest
    )
    return capsule.context(session, request).with_hints(request.query)


@app.command()
@_subcommand
def scope(session: "AgentSession") -> "CommandOutcome":
    """Show what m1nd is bound to, and whether the environment points elsewhere.

    \b
    Examples:
      m1nd agent scope --repo ../shop
    """
    from m1nd_cli.agent import readiness

    return readiness.scope(session)


@app.command()
@_subcommand
def trust(
    session: "AgentSession",
    ensure_ingest: Annotated[
        bool, typer.Option("--ensure-ingest", help="Build the index if there is none.")
    ] = False,
) -> "CommandOutcome":
    """Say whether answers about this project can be relied on.

    \b
    Examples:
      m1nd agent trust --ensure-ingest
    """
    from m1nd_cli.agent import readiness

    return readiness.trust(session, may_build=ensure_ingest)


@app.command()
@_subcommand
def recover(session: "AgentSession", observed: Annotated[str, _FROM] = "") -> "CommandOutcome":
    """Turn an error or a blocked reply into the commands that get past it.

    \b
    Examples:
      m1nd agent recover --from "Transport closed"
    """
    from m1nd_cli.agent import recovery

    return recovery.recover(session, _observation(observed))


@app.command()
@_subcommand
def handoff(
    session: "AgentSession",
    source: Annotated[
        str,
        typer.Option(
            "--from", metavar="WHICH", help="last-run, mission (the latest open one), or a mission's id."
        ),
    ] = "last-run",
) -> "CommandOutcome":
    """Show where a mission stands: what is verified, what is open, and how to go on.

    \b
    Examples:
      m1nd agent handoff --from mission
    """
    from m1nd_cli.agent.handoff import handoff

    return handoff(session, source)


@app.command()
@_subcommand
def doctor(
    session: "AgentSession",
    host: Annotated[str, typer.Option(metavar="NAME", help="The host to check, or all.")] = "all",
    channel: Annotated[Channel, typer.Option(help="The releases to compare with.")] = Channel.beta,
) -> "CommandOutcome":
    """Check the install, the hosts' wiring, the skills and updates, all in one reply.

    \b
    Examples:
      m1nd agent doctor --host claude
    """
    from m1nd_cli.agent import readiness

    return readiness.doctor(session, host, channel)


def _observation(given: str) -> "Observation":
    from m1nd_cli.agent.recovery import Observation

    from_stdin = given in ("stdin", "-")
    return Observation(read_stdin() if from_stdin else given, from_stdin)
