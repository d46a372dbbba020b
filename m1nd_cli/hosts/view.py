"""`m1nd hosts` for a person."""

from m1nd_cli.hosts.catalog import HOSTS
from m1nd_cli.hosts.changes import ChangeReport, HostChanges, InstalledSkills
from m1nd_cli.hosts.connection import WORKING, ConnectionState
from m1nd_cli.hosts.machine import Machine
from m1nd_cli.hosts.plan import PlanReport
from m1nd_cli.hosts.records import HostStatus
from m1nd_cli.hosts.status import ATTENTION, StatusReport
from m1nd_cli.output import say, say_next
from m1nd_runtime.workspace.binding import real_path

_STATE_STYLES = {
    ConnectionState.CONNECTS: "bold green",
    ConnectionState.WRITTEN: "green",
    ConnectionState.AWAITING_TRUST: "yellow",
    ConnectionState.MISSING: "dim",
    ConnectionState.MANUAL: "dim",
}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def show_status(report: StatusReport, machine: Machine) -> None:
    _say_where(machine)
    width = max(len(row.host) for row in report.hosts) + 2
    for row in report.hosts:
        say((f"{row.host:{width}}", "bold"), _state(row, 16), _detail(row), (_missing_note(row), "bold red"))
        for line in filter(None, [_probe_summary(row), *row.warnings]):
            say(" " * (width + 16), (line, "dim"))
    if report.workspace.status == "different":
        say((report.workspace.recommendation, "yellow"))
    if any(row.state in WORKING for row in report.hosts):
        unproven = "" if any(row.probe for row in report.hosts) else " --probe starts the server to prove it."
        say((f"A host that is open may not have reloaded.{unproven}", "dim"))
    say_next(report.next_actions)


def show_plan(report: PlanReport, machine: Machine) -> None:
    _say_where(machine)
    for each in report.plans:
        config, root = each.configure_mcp, each.install_agent_pack.target_root
        say((HOSTS[each.host].title, "bold"), f" ({config.status.replace('_', ' ')})")
        for note in config.notes:
            say(f"  {note}")
        steps = [f"Put this in {machine.show(config.file) if config.file else 'its MCP settings'}:"]
        steps[0] += "".join(f"\n       {line}".rstrip(" ") for line in config.snippet.rstrip().split("\n"))
        if root and each.install_agent_pack.needed:
            steps.append(f"Install the skills: {each.install_agent_pack.command}")
        for number, step in enumerate([*steps, *each.rebind_steps, f"Check: {each.verification[0]}"], 1):
            say(f"  {number}. {step}")
        say()
    say_next([f"m1nd can write these for you: {action}" for action in report.next_actions])


def show_changes(report: ChangeReport, machine: Machine, *, done: str, to_do: str) -> None:
    _say_where(machine)
    for change in report.files:
        # A new file's lines are news only while they can still be declined.
        if change.diff and (report.dry_run or change.action == "edit"):
            say((f"{machine.show(change.file)} ({change.action})", "bold"))
            for line in change.diff.split("\n")[2:]:
                say((line, _DIFF_STYLES.get(line[:1], "")))
            say()
    for row in report.hosts:
        _show_host(row, to_do if report.dry_run else done)
    for kept in report.kept or ():
        say((kept.note, "yellow"))
    if backups := [change.backup for change in report.files if change.backup]:
        say((f"Backups are in {machine.show(backups[0].parent)}", "dim"))
    if not report.files and report.ok:
        say("Nothing to change.")
    say_next(report.next_actions)


def show_installed(rows: list[InstalledSkills], machine: Machine) -> None:
    _say_where(machine)
    for row in rows:
        places = ", ".join(map(machine.show, row.installed)) or "nothing"
        say((f"{row.host}: ", "bold"), places, ("" if row.changed else " (unchanged)", "dim"))
        if row.note:
            say(f"  {row.note}")


def _say_where(machine: Machine) -> None:
    """Paths are shown from the project's folder, which need not be the reader's."""
    if machine.has_project and machine.project != real_path("."):
        say((f"In {machine.project}", "dim"))


def _show_host(row: HostChanges, verb: str) -> None:
    say((HOSTS[row.host].title, "bold"))
    width = max(len(verb), len("unchanged")) + 1
    for action in row.actions.planned_actions:
        label = (f"  {verb:{width}}", "green") if action.changed else (f"  {'unchanged':{width}}", "dim")
        say(label, action.description or "")
    for action in row.actions.blocked_actions:
        if not action.id.endswith("-disabled"):
            word, style = ("by hand", "yellow") if action.snippet else ("blocked", "bold red")
            say((f"  {word:{width}}", style), action.description or "")
    for note in row.actions.warnings:
        say((f"  {'note':{width}}", "yellow"), note)
    status = row.status
    if status and (proof := _probe_summary(status)):
        say((f"  {'checked':{width}}", "green"), proof)
    elif (
        status
        and status.state not in (*WORKING, ConnectionState.MANUAL, ConnectionState.MISSING)
        and not row.actions.blocked_actions
    ):
        say("  ", _state(status, width), status.detail)


def _state(row: HostStatus, width: int) -> tuple[str, str]:
    return f"{row.state.replace('_', ' '):{width - 1}} ", _STATE_STYLES.get(
        ConnectionState(row.state), "bold red"
    )


def _detail(row: HostStatus) -> str:
    if row.state == ConnectionState.MISSING:
        if row.readiness == ATTENTION and not row.found:
            return "no m1nd entry"
        return "found here, with no m1nd entry" if row.found else "not found here"
    if row.state not in WORKING:
        return row.detail
    pack = row.agent_pack
    extras = {"skills": pack.installed and pack.required, "rule": pack.rule_file, "hook": row.hooks}
    present = [name for name, is_there in extras.items() if is_there]
    return f"{row.detail}, with {', '.join(present)}" if present else row.detail


def _missing_note(row: HostStatus) -> str:
    is_lacking = (
        row.missing_parts and row.readiness == ATTENTION and row.state in (*WORKING, ConnectionState.MANUAL)
    )
    return f" (missing: {', '.join(row.missing_parts)})" if is_lacking else ""


def _probe_summary(row: HostStatus) -> str | None:
    if row.probe is None or not row.probe.ok:
        return None
    where = (
        f"for {row.probe.workspace_root}" if row.probe.workspace_root else "and waits to be given a project"
    )
    return f"m1nd {row.probe.version} answers with {row.probe.tool_count} tools {where}"
