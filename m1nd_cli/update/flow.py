"""The steps of `m1nd update`. Each begins with the same look at the install and its origin."""

import json
import os
import platform
import re
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.version import Version

import agent_packs
from m1nd_cli.runtimes import SERVER, Runtimes, is_current, own_server, version_of
from m1nd_cli.shell import command_line
from m1nd_cli.update.choices import Channel, Transport
from m1nd_cli.update.installation import PACKAGE, Installation, Origin, UpdateFailed
from m1nd_cli.update.processes import own_servers, stop_own_servers
from m1nd_cli.update.records import (
    InstallFacts,
    PackState,
    StatusSummary,
    UpdateAction,
    UpdateReport,
    UpdateSource,
    UpdateVerification,
)
from m1nd_cli.update.releases import INDEX_VARIABLE, Release, available_releases, fetch_wheel, newest
from m1nd_cli.update.swap import UpdateBlocked, roll_back, swap
from m1nd_cli.update.verify import run_cli, smoke
from m1nd_runtime import __version__
from m1nd_runtime.serve.stdio_client import NoAnswer

RESTART_HOSTS = "Restart m1nd in each host that is open. Until then, its server only asks for that."
_INSTALL, _REFRESH, _STOP = "runtime-install", "skills-refresh", "stop-runtime-processes"


@dataclass(frozen=True)
class UpdateSurvey:
    report: UpdateReport
    installation: Installation
    runtimes: Runtimes
    release: Release | None
    """The release on offer, if it is newer than this install."""


def inspect_install(
    command: str,
    channel: Channel,
    index_url: str | None = None,
    binary: str | None = None,
    *,
    ask_origin: bool = True,
) -> UpdateSurvey:
    installation, runtimes = Installation.current(), Runtimes.find(binary)
    if index := index_url or os.environ.get(INDEX_VARIABLE):
        installation = replace(installation, origin=Origin("index", index))
    registry, release = (
        _query_origin(installation.origin, channel) if ask_origin else (_registry(installation.origin), None)
    )
    version, missing = version_of(runtimes.selected), agent_packs.missing_files()
    parsed = re.search(r"\d+\.\d+[\w.+-]*", version or "")
    stale_parts = sum([release is not None, not is_current(version), bool(missing)])
    state = (
        "mixed" if stale_parts > 1 else "stale" if stale_parts else "current" if registry.ok else "unknown"
    )
    report = UpdateReport(
        schema="m1nd-self-update-v0",
        ok=registry.error is None,
        command=command,
        package_name=PACKAGE,
        package_version=__version__,
        runtime_version=version,
        runtime_parsed_version=parsed[0] if parsed else None,
        latest_version=registry.version,
        target_version=str(release.version) if release else __version__,
        channel=channel,
        install_state=state if runtimes.selected.exists() else "missing",
        registry=registry,
        runtime=_runtime_facts(installation, runtimes),
        agent_pack=PackState(not missing, missing),
    )
    if registry.error:
        report.blocked_actions.append(UpdateAction("registry-unknown", "runtime", registry.error))
    if runtimes.on_path and not runtimes.is_own(runtimes.on_path):
        other = (
            f"The {SERVER} on PATH is another one, {runtimes.on_path}. Updating this one leaves it as it is."
        )
        report.blocked_actions.append(UpdateAction("path-runtime-stale", "runtime", other))
    if release:
        what = (
            f"Install m1nd {release.version} from {installation.origin}, verify it, and go back if it fails."
        )
        report.planned_actions += [
            UpdateAction(_INSTALL, "runtime", what),
            UpdateAction(_REFRESH, "agent-pack", "Refresh the skills and rules that m1nd has installed."),
        ]
        report.requires_host_rebind = True
        flags = [
            *(["--channel", channel] if channel is Channel.beta else ()),
            *(["--index-url", str(installation.origin)] if index_url else ()),
        ]
        report.next_actions.append(command_line("update", "apply", *flags, "--yes"))
    return UpdateSurvey(report, installation, runtimes, release)


def with_status(survey: UpdateSurvey, doctor: object) -> UpdateReport:
    report, processes = survey.report, own_servers()
    is_up_to_date = report.install_state == "current"
    # An origin that is out of reach is one of the things that a status reports.
    report.ok = True
    report.doctor, report.live_runtime_processes = doctor, processes
    report.status_summary = StatusSummary(
        readiness="ready" if is_up_to_date and not report.blocked_actions else "attention",
        install_current=is_up_to_date,
        package_runtime_match=is_current(report.runtime_version),
        path_runtime_match=report.runtime.path_matches_selected,
        agent_pack_ok=report.agent_pack.ok,
        planned_action_count=len(report.planned_actions),
        blocked_action_count=len(report.blocked_actions),
        blocking_action_count=len(report.blocked_actions),
        active_runtime_process_count=len(processes),
        host_rebind_state="active_runtime_processes_present_rebind_not_proven"
        if processes
        else "no_visible_runtime_processes",
    )
    return report


def apply(survey: UpdateSurvey, *, runtime: bool, skills: bool, kill: bool) -> UpdateReport:
    report = survey.report
    report.dry_run, report.next_actions = False, []
    if survey.release is None:
        return report
    if not runtime:
        report.blocked_actions.append(UpdateAction("runtime-disabled", "runtime", "--no-runtime was given."))
        return report
    try:
        with tempfile.TemporaryDirectory(prefix="m1nd-update-") as downloads:
            source = survey.release.source
            if survey.installation.origin.kind == "index":
                source = fetch_wheel(survey.release, Path(downloads))
            swapped = swap(survey.installation, source, survey.release.version)
    except UpdateFailed as failure:
        return _failed(report, failure)
    report.runtime_version_after = f"{SERVER} {swapped.version}"
    done = f"m1nd {swapped.version} is installed and verified."
    report.applied_actions.append(UpdateAction(_INSTALL, "runtime", done, True, own_server(), swapped.backup))
    _after_install(report, skills=skills, kill=kill)
    return report


def rollback(survey: UpdateSurvey) -> UpdateReport:
    report = survey.report
    report.dry_run = False
    try:
        restored = roll_back(survey.installation)
    except UpdateFailed as failure:
        return _failed(report, failure)
    report.runtime_version_after, report.requires_host_rebind = f"{SERVER} {restored.version}", True
    done = f"m1nd {restored.version} is back."
    report.applied_actions.append(
        UpdateAction(
            id="runtime-rollback",
            kind="rollback",
            description=done,
            ok=True,
            target_binary=own_server(),
            backup_binary=restored.backup,
            restored_version=restored.version,
        )
    )
    _after_install(report, skills=True, kill=False)
    return report


def verify(survey: UpdateSurvey, repo: Path | None, transport: Transport, doctor: object) -> UpdateReport:
    report, result = survey.report, smoke(survey.runtimes.selected, repo, transport)
    report.verify, report.ok = UpdateVerification(repo, transport, doctor, result), result.ok
    if result.ok:
        done = f"m1nd {result.version} answers north over {transport}, in {repo or 'a sample project'}."
        report.applied_actions.append(UpdateAction("smoke", "verify", done, True))
    else:
        report.blocked_actions.append(
            UpdateAction("smoke-failed", "verify", f"m1nd does not work: {result.stderr}")
        )
        report.next_actions.append(command_line("doctor"))
    return report


def refresh_skills() -> UpdateAction:
    try:
        rows = json.loads(run_cli("install-skills", "--refresh", "--json", reports_failure=True))
        problems = [row["error"] for row in rows if row.get("error")]
        kept = "".join(f" {row['note']}" for row in rows if row.get("note"))
    except (NoAnswer, ValueError) as failure:
        problems = [str(failure)]
    if problems:
        return UpdateAction(f"{_REFRESH}-failed", "agent-pack", " ".join(problems))
    hosts = ", ".join(row["host"] for row in rows)
    return UpdateAction(
        _REFRESH,
        "agent-pack",
        f"The skills are current for {hosts}.{kept}" if rows else "No skills are installed.",
        True,
    )


def _after_install(report: UpdateReport, *, skills: bool, kill: bool) -> None:
    refreshed = (
        refresh_skills()
        if skills
        else UpdateAction("skills-disabled", "agent-pack", "--no-skills was given.")
    )
    (report.applied_actions if refreshed.ok else report.blocked_actions).append(refreshed)
    report.ok = bool(refreshed.ok) or not skills
    if kill:
        stopped, problem = stop_own_servers()
        done = f"Servers stopped: {', '.join(str(each.pid) for each in stopped) or 'none'}."
        report.applied_actions.append(UpdateAction(_STOP, "process", done, True))
        if problem:
            report.ok = False
            report.blocked_actions.append(UpdateAction(f"{_STOP}-failed", "process", problem))
    report.next_actions.append(RESTART_HOSTS)


def _failed(report: UpdateReport, failure: UpdateFailed) -> UpdateReport:
    name = failure.blocked_id if isinstance(failure, UpdateBlocked) else f"{_INSTALL}-failed"
    report.ok = False
    report.blocked_actions.append(
        UpdateAction(name, "rollback" if "rollback" in name else "runtime", str(failure))
    )
    if isinstance(failure, UpdateBlocked) and failure.rolled_back:
        undone = UpdateAction(
            "runtime-rollback", "rollback", "The update was undone.", True, restored_version=__version__
        )
        report.applied_actions.append(undone)
        report.runtime_version_after = report.runtime_version
        if own_servers():
            report.next_actions.append(RESTART_HOSTS)
    return report


def _query_origin(origin: Origin, channel: Channel) -> tuple[UpdateSource, Release | None]:
    try:
        releases = available_releases(origin)
    except UpdateFailed as failure:
        return replace(_registry(origin), error=str(failure)), None
    tags = {each.value: str(best.version) for each in Channel if (best := newest(releases, each))}
    if not tags:
        return replace(_registry(origin), error=f"{origin} offers no version of m1nd that runs here."), None
    registry = replace(
        _registry(origin),
        ok=True,
        dist_tags=tags,
        version=tags.get(channel),
        latest_version=tags.get("latest"),
    )
    best, own = newest(releases, channel), Version(__version__)
    is_newer = best is not None and (best.version > own or (best.version == own and best.is_changed))
    return registry, best if is_newer else None


def _registry(origin: Origin) -> UpdateSource:
    return UpdateSource(
        ok=False,
        package=PACKAGE,
        kind=origin.kind,
        source=str(origin) or None,
        dist_tags={},
        version=None,
        latest_version=None,
        error=None,
    )


def _runtime_facts(installation: Installation, runtimes: Runtimes) -> InstallFacts:
    here = None
    with suppress(OSError):
        here = Path.cwd() if Path.cwd() not in (Path.home(), *Path.home().parents) else None
    return InstallFacts(
        platform=sys.platform,
        arch=platform.machine(),
        installer=installation.method,
        binary=runtimes.selected,
        target_binary=own_server(),
        default_install_path=own_server(),
        path_binary=runtimes.on_path,
        path_version=version_of(runtimes.on_path, distrust=here),
        path_matches_selected=runtimes.is_on_path,
    )
