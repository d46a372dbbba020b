"""`m1nd restart`: reinstall from a checkout, and stop this install's servers so that hosts start new ones."""

from dataclasses import replace
from pathlib import Path

from m1nd_cli.runtimes import SERVER, absolute, is_same_file, own_server, version_of
from m1nd_cli.update.flow import refresh_skills
from m1nd_cli.update.installation import Installation, UpdateFailed
from m1nd_cli.update.processes import own_servers, stop_own_servers
from m1nd_cli.update.records import RestartActions, RestartReport
from m1nd_cli.update.releases import version_in
from m1nd_cli.update.swap import swap
from m1nd_runtime import __version__


def restart(source: str | None, *, write: bool, install: bool, kill: bool) -> RestartReport:
    installation, folder = Installation.current(), absolute(source) if source else None
    origin = installation.origin
    # An editable install already runs its checkout, and a reinstall would end that.
    is_live = origin.kind == "editable" and is_same_file(folder, Path(origin.location))
    install = install and folder is not None and not is_live
    report = RestartReport(
        schema="m1nd-npm-restart-v0",
        ok=True,
        package_version=__version__,
        source_dir=folder,
        source_buildable=False,
        source_version=None,
        target_binary=own_server(),
        before_version=version_of(own_server()),
        after_version=None,
        dry_run=not write,
        actions=RestartActions(install, install, kill),
        visible_runtime_processes=own_servers(),
    )
    problems: list[str | None] = []
    try:
        if folder:
            version = version_in(folder)
            report.source_buildable, report.source_version = True, str(version)
            if install and write:
                report.after_version = f"{SERVER} {swap(installation, str(folder), version).version}"
                report.actions.built = report.actions.installed = True
                if not (refreshed := refresh_skills()).ok:
                    problems.append(f"m1nd is installed, but its skills are not. {refreshed.description}")
    except UpdateFailed as failure:
        return replace(report, ok=False, error=str(failure))
    if not write:
        return replace(report, next_actions=["Nothing was changed. Run this again with --yes."])
    if kill:
        report.actions.stopped_processes, problem = stop_own_servers()
        problems.append(problem)
    report.ok, report.error = not any(problems), " ".join(filter(None, problems)) or None
    report.after_version = report.after_version or report.before_version
    report.next_actions.append("Restart m1nd in each host that is open, and any `m1nd-mcp --serve` by hand.")
    return report
