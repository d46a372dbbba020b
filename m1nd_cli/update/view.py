"""`m1nd update` and `m1nd restart` for a person."""

from m1nd_cli.output import say, say_next
from m1nd_cli.update.records import RestartReport, ServerProcess, UpdateReport


def show_update(report: UpdateReport) -> None:
    registry = report.registry
    if report.command in ("check", "status", "plan") or (
        report.command == "apply" and not report.applied_actions
    ):
        say((f"m1nd {report.package_version}: ", "bold"), _headline(report))
    if registry.kind == "editable" and registry.ok:
        say(f"It runs straight from {registry.source}. Update that checkout with git.")
    if report.dry_run and report.command != "check":
        for action in report.planned_actions:
            say(("to do    ", "yellow"), action.description)
    for action in report.blocked_actions:
        say(("blocked  ", "yellow" if report.ok else "bold red"), action.description)
    for action in report.applied_actions:
        say(("done     ", "green"), action.description)
    for process in report.live_runtime_processes or ():
        say(("running  ", "dim"), _process(process))
    say_next(report.next_actions)


def show_restart(report: RestartReport) -> None:
    actions = report.actions
    if report.error:
        say(("blocked  ", "bold red"), report.error)
    elif report.dry_run:
        if actions.install_requested:
            say(("to do    ", "yellow"), f"Install m1nd {report.source_version} from {report.source_dir}.")
        for process in report.visible_runtime_processes if actions.kill_requested else ():
            say(("to stop  ", "yellow"), _process(process))
    elif actions.installed:
        say(("done     ", "green"), f"m1nd {report.source_version} is installed and verified.")
    for process in actions.stopped_processes:
        say(("stopped  ", "green"), _process(process))
    if not report.error and not report.visible_runtime_processes:
        say("No server of this install is running.")
    say_next(report.next_actions)


def _headline(report: UpdateReport) -> str:
    if report.planned_actions:
        what = "changed code" if report.target_version == report.package_version else report.target_version
        return f"{what} is available from {report.registry.source}."
    if report.install_state == "current":
        return f"up to date with {report.registry.source} on the {report.channel} channel."
    if report.install_state == "unknown":
        return "whether there is a newer one is unknown."
    return "a part of this install is missing or outdated. `m1nd doctor` says which."


def _process(process: ServerProcess) -> str:
    return f"process {process.pid}: m1nd {process.version} ({process.mode}) for {process.root}"
