"""An envelope as text: for a person on a terminal, or for an agent that passes `--text`."""

import re
from collections.abc import Iterator

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.syntax import Syntax
from rich.table import Table

from m1nd_cli.agent.capsule import Capsule, CapsuleAnswer
from m1nd_cli.agent.envelope import Envelope
from m1nd_cli.agent.handoff import HandoffAnswer
from m1nd_cli.agent.orientation import OrientationAnswer
from m1nd_cli.agent.readiness import ScopeAnswer
from m1nd_cli.agent.recovery import RecoveryAnswer
from m1nd_cli.output import console, escape_controls, styled
from m1nd_runtime.answers.audit import JsonAudit
from m1nd_runtime.answers.starting_files import StartingFile
from m1nd_runtime.missions.packets import HandoffPacket
from m1nd_runtime.retrieval.context import Ambiguous, SurgicalContextV2
from m1nd_runtime.survey.audit import AuditReport

_PIPED_WIDTH = 1_000
_AGENT_COMMAND = re.compile(r"(?:'[^']*'|\S+)(?: -m \S+)? agent ")


def show(envelope: Envelope) -> None:
    screen = console()
    if screen.is_terminal:
        _print(screen, envelope, "")
        return
    # An agent reads this, and pays for wrapped lines and for the blanks that fill a table's cells.
    screen.width = _PIPED_WIDTH
    with screen.capture() as captured:
        _print(screen, envelope, " --text")
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def _print(screen: Console, envelope: Envelope, flag: str) -> None:
    for part in (*_heading(envelope), *_body(envelope), *_memories(envelope), *_trust_warnings(envelope)):
        screen.print(part)
    steps = (
        envelope.answer.recovery_plan
        if isinstance(envelope.answer, RecoveryAnswer)
        else [envelope.action.action]
    )
    for step in steps:
        screen.print(styled("\n", (step.summary, "bold")))
        # The command is not wrapped, so that it can be copied.
        command = step.command.removesuffix(" --json")
        takes_flag = command != step.command and _AGENT_COMMAND.match(command)
        screen.print(styled((command + (flag if takes_flag else ""), "cyan")), soft_wrap=True)


def _heading(envelope: Envelope) -> Iterator[RenderableType]:
    state, trust = envelope.graph_state, envelope.trust
    counts = (
        f"  {state.file_count:,} files, {state.node_count:,} nodes, {state.edge_count:,} edges"
        if state
        else ""
    )
    verdict = (f"  {trust.verdict.replace('_', ' ')}", "green" if state else "yellow") if trust else ""
    yield styled((str(envelope.repo), "bold"), verdict, (counts, "dim"))
    yield from (styled((notice, "yellow")) for notice in envelope.notices or ())


def _body(envelope: Envelope) -> Iterator[RenderableType]:
    answer = envelope.answer
    first = envelope.results[0] if envelope.results else None
    result = getattr(first.reply if isinstance(first, Capsule) else first, "result", None)
    if isinstance(result, JsonAudit) and result.report.inventory.files:
        yield from _project_map(result.report)
    elif isinstance(answer, OrientationAnswer | CapsuleAnswer):
        yield styled("\n", answer.summary)
    if isinstance(answer, OrientationAnswer) and answer.anchors:
        yield Padding(_anchors([each.file for each in answer.anchors]), (1, 0, 0, 0), expand=False)
    elif isinstance(result, SurgicalContextV2):
        yield from _capsule(result)
    elif isinstance(result, Ambiguous):
        yield from (styled(f"  {each.node_id}") for each in result.candidates)
    elif isinstance(answer, ScopeAnswer):
        alignment = envelope.scope_alignment
        ambient = f"{alignment.ambient_workspace_root} ({alignment.ambient_binding_kind.replace('_', ' ')})"
        yield _key_value_table(
            {
                "Git root": str(answer.git_root or "none"),
                "Environment": ambient if alignment.ambient_workspace_root else "names no workspace",
            }
        )
    elif isinstance(answer, RecoveryAnswer):
        yield styled(f"Diagnosis: {answer.recovery_type.replace('_', ' ')}")
    elif isinstance(answer, HandoffAnswer):
        yield from _handoff(answer)
    elif envelope.command == "doctor":
        yield from (styled(each) for each in envelope.next_actions)


def _memories(envelope: Envelope) -> Iterator[RenderableType]:
    if isinstance(envelope.answer, OrientationAnswer) and envelope.answer.memory:
        yield styled(("\nEarlier work noted", "bold"))
        for each in envelope.answer.memory:
            stale = ("STALE " * each.stale, "yellow")
            yield styled("  ", stale, each.claim, (f"  ({each.source_agent}, {each.id})", "dim"))


def _handoff(answer: HandoffAnswer) -> Iterator[RenderableType]:
    packet = answer.handoff.packet
    if isinstance(packet, HandoffPacket):
        yield styled("\n", (packet.identity.task, "bold"), (f"  {packet.identity.mission_id}", "dim"))
    yield styled(packet.summary)
    verified = [
        f"{'STALE ' * each.stale}{each.claim} ({', '.join(each.artifacts or each.evidence_refs)})"
        for each in packet.verified_claims
    ]
    lists = {"Verified": verified, "Open": list(packet.open_hypotheses), "Dead ends": list(packet.dead_paths)}
    yield _key_value_table({title: "\n".join(rows) for title, rows in lists.items()})


def _key_value_table(rows: dict[str, str]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", no_wrap=True)
    table.add_column(overflow="fold")
    for name, value in rows.items():
        if value:
            table.add_row(styled(name), styled(value))
    return table


def _project_map(report: AuditReport) -> Iterator[RenderableType]:
    layout = report.topology
    yield styled("\n", (report.identity.name or "", "bold"), f"  {report.identity.description or ''}\n")
    commands = "; ".join(each.command for each in layout.tests.commands) or "no test command found"
    yield _key_value_table(
        {
            "Languages": ", ".join(f"{each.language} ({each.lines:,} lines)" for each in layout.languages),
            "Entry points": "\n".join(
                f"{each.name}  ({each.kind}: {each.path or each.declared_in})" for each in layout.entry_points
            ),
            "Tests": f"{commands}  ({layout.tests.files:,} files in {', '.join(layout.tests.folders)})"
            if layout.tests.files
            else commands,
        }
    )
    yield ""
    yield _key_value_table(
        {
            each.path: ", ".join(symbol.name for symbol in each.central_symbols) or f"{each.files} files"
            for each in layout.packages
        }
    )


def _anchors(anchors: list[StartingFile]) -> Table:
    table = Table.grid(padding=(0, 1))
    table.add_column(justify="right", style="dim")
    table.add_column(overflow="fold")
    for number, anchor in enumerate(anchors, 1):
        places = [
            f"{'lines' if each.type == 'file' else each.name} {each.line_start}-{each.line_end}"
            for each in anchor.symbols
        ]
        spans = f"\n{', '.join(places)}" if places else ""
        table.add_row(str(number), styled((anchor.path, "bold"), spans, (f"\n{anchor.why}", "dim")))
    return table


def _capsule(result: SurgicalContextV2) -> Iterator[RenderableType]:
    source = result.source
    yield _code(source.file_path, source.file_contents, source.line_start)
    for each in (*(result.same_file or ()), *result.connected_files):
        yield styled("\n", (f"{each.relation_type} ", "dim"), (each.label, "bold"), f" in {each.file_path}")
        yield _code(each.file_path, each.source_excerpt, each.line_start)


def _code(path: str, code: str, line: int) -> Syntax:
    lexer = Syntax.guess_lexer(path)
    return Syntax(
        escape_controls(code), lexer, theme="ansi_dark", line_numbers=True, start_line=line, word_wrap=True
    )


def _trust_warnings(envelope: Envelope) -> Iterator[RenderableType]:
    gaps = envelope.trust.gaps if envelope.trust else None
    if gaps:
        yield styled(("\n" + "\n".join(gaps), "dim"))
    if (
        envelope.trust
        and envelope.trust.reason
        and not isinstance(envelope.answer, OrientationAnswer | CapsuleAnswer)
    ):
        yield styled(envelope.trust.reason)
