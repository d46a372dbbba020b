"""`hosts apply` and `hosts remove`: what each step did to which files, and what is left to do."""

from dataclasses import dataclass, field
from pathlib import Path

from m1nd_cli.hosts import wiring
from m1nd_cli.hosts.catalog import is_installed, named_hosts, select_hosts
from m1nd_cli.hosts.choices import ConfigScope
from m1nd_cli.hosts.connection import WORKING, Probes, start_problem
from m1nd_cli.hosts.diffs import file_changes
from m1nd_cli.hosts.host import Host
from m1nd_cli.hosts.ledger import LedgerEntry
from m1nd_cli.hosts.machine import Machine
from m1nd_cli.hosts.records import HostAction, HostFileChange, HostStatus, ReadinessSummary, ReportHeader
from m1nd_cli.hosts.run import HostsRequest, HostsRun, open_run
from m1nd_cli.hosts.status import NON_CLAIMS, heading, status
from m1nd_cli.hosts.trust import HostTrust
from m1nd_cli.hosts.wiring import StepOutcome
from m1nd_cli.runtimes import Runtimes
from m1nd_cli.shell import command_line
from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.wire import INLINE
from m1nd_runtime.workspace.binding import real_path


@dataclass(frozen=True)
class HostActions:
    planned_actions: list[HostAction]
    applied_actions: list[HostAction]
    blocked_actions: list[HostAction]
    changed_files: list[Path]
    warnings: list[str]


@dataclass(frozen=True)
class HostChanges:
    host: str
    readiness_before: str | None
    actions: HostActions = field(metadata=INLINE)
    status: HostStatus | None = None


@dataclass(frozen=True)
class KeptFiles:
    """The files of one checkout that `remove --everywhere` spared, because git tracks them."""

    checkout: Path
    files: list[Path]
    note: str


@dataclass(frozen=True)
class ChangeReport:
    heading: ReportHeader = field(metadata=INLINE)
    ok: bool
    dry_run: bool
    binary: Path
    status_before: ReadinessSummary | None
    status_after: ReadinessSummary | None
    hosts: list[HostChanges]
    actions: HostActions = field(metadata=INLINE)
    files: list[HostFileChange]
    next_actions: list[str]
    non_claims: list[str]
    requires_host_rebind: bool = True
    host_rebind_proven: bool = False
    kept: list[KeptFiles] | None = None

    @property
    def failed(self) -> bool:
        return not self.ok


def check_request(machine: Machine, request: HostsRequest) -> None:
    if request.pin and request.scope is ConfigScope.user:
        raise InvalidInput("A user-wide entry pins no project.", "Leave out --pin or --scope user.")
    if request.scope is ConfigScope.project and not machine.has_project:
        raise InvalidInput(
            f"{machine.project} is not a project's folder.",
            "Run this inside a project, name one with --project DIR, or pass --scope user.",
        )


def apply(
    machine: Machine,
    runtimes: Runtimes,
    request: HostsRequest,
    hosts: list[Host],
    selection: str,
    *,
    write: bool,
    probe: bool,
) -> ChangeReport:
    check_request(machine, request)
    if request.config:
        runtimes.require_selected()
    probes: Probes | None = {} if write and probe and request.config else None
    faulty: dict[str, str] = {}
    if probes is not None:
        # The entries are tried as a dry run leaves them, so that no host ever reads one that does not work.
        with open_run(machine, runtimes, request, dry_run=True) as trial:
            tried = _configured(_wire_all(trial, hosts, selection, {}))
        faulty = {host.id: problem for host in tried if (problem := start_problem(trial, host, probes))}
    with open_run(machine, runtimes, request, dry_run=not write) as run:
        before = status(run, hosts, selection)
        outcomes = _wire_all(run, hosts, selection, faulty)
    after = status(run, hosts, selection, probes) if write else None
    rows = [
        HostChanges(
            host.id,
            before.hosts[place].readiness,
            _actions(run, [each for each in outcomes if each.host is host]),
            after.hosts[place] if after else None,
        )
        for place, host in enumerate(hosts)
    ]
    steps = [step for host, row in zip(hosts, rows, strict=True) for step in _next_steps(host, row, outcomes)]
    steps += [command_line("doctor")] if faulty else []
    configured = {host.id for host in _configured(outcomes)}
    is_sound = all(row.status.state in WORKING for row in rows if row.status and row.host in configured)
    return ChangeReport(
        heading=heading("m1nd-host-apply-v0", run, selection),
        ok=is_sound and not any(each.has_failed for each in outcomes),
        dry_run=not write,
        binary=runtimes.selected,
        status_before=before.summary,
        status_after=after.summary if after else None,
        hosts=rows,
        actions=_actions(run, outcomes),
        files=file_changes(run.disk),
        next_actions=list(dict.fromkeys(steps)) if write else _after_a_dry_run(run),
        non_claims=NON_CLAIMS,
    )


def _wire_all(run: HostsRun, hosts: list[Host], selection: str, faulty: dict[str, str]) -> list[StepOutcome]:
    """`faulty` says, by host, why its server does not work."""
    made, named = {file for file, key in run.ledger.made if not key}, named_hosts(selection)
    # This is settled first, since wiring one host can make the folder that gives another away.
    present = named | {host.id for host in hosts if is_installed(host, run.machine, made)}
    outcomes = []
    for host in hosts:
        if host.id in faulty:
            outcomes.append(wiring.not_wired(host, faulty[host.id]))
        else:
            outcomes += wiring.wire(run, host, is_absent=host.id not in present)
    return outcomes


def _configured(outcomes: list[StepOutcome]) -> list[Host]:
    return [each.host for each in outcomes if each.step is wiring.CONFIG and each.files]


def remove(
    machine: Machine,
    request: HostsRequest,
    hosts: list[Host],
    selection: str,
    *,
    write: bool,
    everywhere: bool,
) -> ChangeReport:
    if not everywhere:
        check_request(machine, request)
    with open_run(machine, Runtimes.find(), request, dry_run=not write) as run:
        outcomes, tracked = (
            wiring.unwire_everywhere(run, hosts) if everywhere else (wiring.unwire(run, hosts), {})
        )
    rows = [
        HostChanges(host.id, None, _actions(run, own, removing=True))
        for host in hosts
        if (own := [each for each in outcomes if each.host is host])
    ]
    files = file_changes(run.disk)
    left = ["Restart the hosts that are open. Memory and indexes are kept."] if files else []
    # Without --project the checkout is meant, which leaves a folder below it that was wired by itself.
    below = [each for each in run.ledger.claims if each.project == real_path(".") != machine.project]
    staying = [*tracked, *(each for each in below if each.host in {host.id for host in hosts})]
    actions = _actions(run, outcomes, removing=True)
    kept = _kept_files(tracked)
    actions.warnings.extend(each.note for each in kept)
    return ChangeReport(
        heading=heading("m1nd-host-remove-v0", run, selection),
        ok=not any(each.has_failed for each in outcomes),
        dry_run=not write,
        binary=run.runtimes.selected,
        status_before=None,
        status_after=None,
        hosts=rows,
        actions=actions,
        files=files,
        next_actions=[*(left if write else _after_a_dry_run(run)), *_removal_commands(staying, selection)],
        non_claims=NON_CLAIMS,
        kept=kept or None,
    )


def _kept_files(tracked: dict[LedgerEntry, Path]) -> list[KeptFiles]:
    kept = []
    for checkout in dict.fromkeys(tracked.values()):
        files = sorted({claim.item.file for claim, place in tracked.items() if place == checkout})
        count = "1 file" if len(files) == 1 else f"{len(files)} files"
        kept.append(KeptFiles(checkout, files, f"m1nd stays in {count} that git tracks in {checkout}."))
    return kept


def _removal_commands(claims: list[LedgerEntry], selection: str) -> list[str]:
    places = [("--project", str(each.project)) if each.project else ("--scope", "user") for each in claims]
    return [
        f"To remove what stays too: {command_line('hosts', 'remove', selection, *place, '--yes')}"
        for place in dict.fromkeys(places)
    ]


def _actions(run: HostsRun, outcomes: list[StepOutcome], *, removing: bool = False) -> HostActions:
    found = HostActions([], [], [], [], list(dict.fromkeys(note for each in outcomes for note in each.notes)))
    for each in outcomes:
        step, host = each.step, each.host.id
        if each.blocked_id:
            name = each.blocked_id.replace(step.id, _removal_id(step)) if removing else each.blocked_id
            found.blocked_actions.append(
                HostAction(name, step.kind, host, each.problem, snippet=each.snippet)
            )
        elif each.files:
            name = _removal_id(step) if removing else step.id
            is_pack = step is wiring.PACK
            places = _skill_folders(each.files) if is_pack else each.files[:1]
            text = f"{step.what}: {', '.join(map(run.machine.show, places))}"
            file, installed = (None, None if removing else places) if is_pack else (places[0], None)
            found.planned_actions.append(
                HostAction(
                    id=name,
                    kind=step.kind,
                    host=host,
                    description=text,
                    ok=None,
                    changed=bool(each.changed),
                    file=file,
                )
            )
            if not run.disk.dry_run:
                found.applied_actions.append(
                    HostAction(
                        id=name,
                        kind=step.kind,
                        host=host,
                        description=text,
                        ok=True,
                        changed=bool(each.changed),
                        file=file,
                        installed=installed,
                    )
                )
        if not run.disk.dry_run:
            found.changed_files.extend(file for file in each.changed if file not in found.changed_files)
    return found


def _removal_id(step: wiring.WiringStep) -> str:
    return f"remove-{step.id.partition('-')[2]}"


def _skill_folders(files: list[Path]) -> list[Path]:
    return [file.parent for file in files if file.name == "SKILL.md"] or files


def _next_steps(host: Host, row: HostChanges, outcomes: list[StepOutcome]) -> list[str]:
    if row.status is None or row.status.state not in WORKING:
        return []
    steps = []
    if host.trust_step and row.status.trust in (HostTrust.AWAITED, HostTrust.UNKNOWN):
        steps.append(f"{host.trust_step}.")
    elif row.actions.changed_files:
        steps.append(f"{host.reload_step} in {host.title}.")
    has_new_hook = any(each.host is host and each.step is wiring.HOOK and each.changed for each in outcomes)
    if has_new_hook and host.hooks and host.hooks.trust_step:
        steps.append(f"{host.hooks.trust_step}.")
    return steps


def _after_a_dry_run(run: HostsRun) -> list[str]:
    return ["Nothing was written. Run this again with --yes."] if run.disk.changes else []


@dataclass(frozen=True)
class InstalledSkills:
    host: str
    installed: list[Path]
    changed: bool
    note: str | None
    error: str | None

    @property
    def failed(self) -> bool:
        return self.error is not None


def install_skills(machine: Machine, scope: ConfigScope, selection: str | None) -> list[InstalledSkills]:
    """With no selection, refreshes those that were installed before."""
    request = HostsRequest(scope, config=False, hooks=False)
    hosts = [] if selection is None else select_hosts(selection, machine)
    if hosts:
        check_request(machine, request)
    with open_run(machine, Runtimes.find(), request, dry_run=False) as run:
        if selection is None:
            outcomes = wiring.refresh_recorded(run)
        else:
            outcomes = [
                each for each in _wire_all(run, hosts, selection, {}) if each.step is not wiring.CONFIG
            ]
    rows = []
    for host in dict.fromkeys(each.host.id for each in outcomes):
        own = [each for each in outcomes if each.host.id == host]
        rows.append(
            InstalledSkills(
                host,
                [place for each in own for place in _skill_folders(each.files)],
                any(each.changed for each in own),
                " ".join(note for each in own for note in each.notes) or None,
                " ".join(each.problem for each in own if each.problem) or None,
            )
        )
    return rows
