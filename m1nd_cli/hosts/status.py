"""`hosts status`: each host's entry, skills and hooks, as they are on disk."""

import os
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import agent_packs
from m1nd_cli.checkout import default_project
from m1nd_cli.hosts import hooks, rules, skills
from m1nd_cli.hosts.catalog import ALL, is_found, named_hosts, select_hosts
from m1nd_cli.hosts.choices import ConfigScope
from m1nd_cli.hosts.connection import (
    WORKING,
    ConnectionState,
    HostConnection,
    Probes,
    examine,
    pinned_root,
    program_of,
)
from m1nd_cli.hosts.disk import StepBlocked
from m1nd_cli.hosts.entry import ROOT_VARIABLE, read_launch
from m1nd_cli.hosts.host import ConfigLevel, Host
from m1nd_cli.hosts.machine import Machine
from m1nd_cli.hosts.readiness import claims_here, is_in_use, missing_parts
from m1nd_cli.hosts.records import (
    BinaryFacts,
    ConfigCandidate,
    ConfigFacts,
    HostRuntimeFacts,
    HostStatus,
    PackFacts,
    PathShadow,
    ReadinessSummary,
    ReportHeader,
    WorkspaceFacts,
)
from m1nd_cli.hosts.run import HostsRun, read_only_run_with_ledger
from m1nd_cli.hosts.servers import ConfigSlot, entry_in, has_entry, slots
from m1nd_cli.hosts.trust import HostTrust
from m1nd_cli.runtimes import SERVER, is_current, is_same_file, own_server, version_of
from m1nd_cli.shell import command_line
from m1nd_runtime import __version__
from m1nd_runtime.wire import INLINE
from m1nd_runtime.workspace.binding import real_path

READY, ATTENTION, UNUSED = "ready", "attention", "unused"
NON_CLAIMS = ["A host that is open now may not have reloaded its config. m1nd cannot see inside it."]


@dataclass(frozen=True)
class StatusReport:
    heading: ReportHeader = field(metadata=INLINE)
    ok: bool
    runtime: HostRuntimeFacts
    workspace: WorkspaceFacts
    hosts: list[HostStatus]
    summary: ReadinessSummary
    next_actions: list[str]
    non_claims: list[str]


def heading(schema: str, run: HostsRun, selection: str) -> ReportHeader:
    return ReportHeader(schema, "m1nd", __version__, run.machine.project, selection)


def hosts_command(run: HostsRun, verb: str, host: str, *more: str, for_user: bool = False) -> str:
    where = [] if run.machine.project == default_project() else ["--project", str(run.machine.project)]
    scope = ["--scope", "user"] if verb != "status" and (for_user or not run.machine.has_project) else []
    return command_line("hosts", verb, host, *where, *scope, *more)


def survey(
    machine: Machine, selection: str = ALL, binary: str | None = None, *, probe: bool = False
) -> StatusReport:
    run = read_only_run_with_ledger(machine, binary)
    hosts = select_hosts(selection, machine)
    # A host that was wired here is one of `all`, even if no other sign of it is left.
    hosts += [each for each in select_hosts(selection, None) if each not in hosts and claims_here(run, each)]
    return status(run, hosts, selection, {} if probe else None)


def status(run: HostsRun, hosts: list[Host], selection: str, probes: Probes | None = None) -> StatusReport:
    """With `probes`, each entry's server is started, unless its result is among them."""
    runtime, workspace, named = _runtime(run), _workspace(run), named_hosts(selection)
    connections = [examine(run, host, probes) for host in hosts]
    rows = [_host_status(run, *each, runtime, workspace) for each in zip(hosts, connections, strict=True)]
    complete = [each for each, row in zip(connections, rows, strict=True) if not row.missing_parts]
    # Among all hosts, one that nobody wired is no finding. One that was asked about is.
    rows = [
        row
        if host.id in named or is_in_use(run, host, connection, row.agent_pack, complete)
        else replace(row, readiness=UNUSED)
        for host, connection, row in zip(hosts, connections, rows, strict=True)
    ]
    counts = Counter(row.readiness for row in rows)
    judged = [row for row in rows if row.readiness != UNUSED]
    is_any_wired = bool(named) or any(row.state != ConnectionState.MANUAL for row in judged)
    ok = is_any_wired and not counts[ATTENTION] and not run.ledger.problem
    summary = ReadinessSummary(len(rows), counts[READY], counts[ATTENTION], READY if ok else ATTENTION)
    advised = [row for row in rows if row in judged or row.found]
    actions = list(dict.fromkeys(action for row in advised for action in row.next_actions))
    if not is_any_wired and not any(row.found for row in rows):
        actions.append(hosts_command(run, "apply", "HOST"))
    actions += filter(None, [run.ledger.problem])
    top = heading("m1nd-host-readiness-v0", run, selection)
    return StatusReport(
        heading=top,
        ok=ok,
        runtime=runtime,
        workspace=workspace,
        hosts=rows,
        summary=summary,
        next_actions=actions,
        non_claims=NON_CLAIMS,
    )


def _host_status(
    run: HostsRun,
    host: Host,
    connection: HostConnection,
    runtime: HostRuntimeFacts,
    workspace: WorkspaceFacts,
) -> HostStatus:
    pack, config, events = _pack(run, host), _config(run, host, connection), _hook_events(run, host)
    is_working, is_manual = connection.state in WORKING, connection.state is ConnectionState.MANUAL
    missing = missing_parts(run, host, connection, pack, events or [])
    warnings, actions = list(connection.warnings), []
    if (
        connection.state is ConnectionState.SHADOWED
        and connection.launch
        and connection.launch.command == SERVER
    ):
        actions.append(f"Put {run.runtimes.selected.parent} first on PATH.")
    elif connection.is_fixed_by_apply or (missing and (is_working or is_manual)):
        actions.append(hosts_command(run, "apply", host.id, "--yes", for_user=_is_user_wide(run, host)))
    elif not is_working and not is_manual:
        actions.append(f"Mend this, then run: {hosts_command(run, 'status', host.id, '--probe')}")
    if is_manual:
        actions.append(config.snippet_command)
    if is_working and connection.trust is HostTrust.AWAITED:
        warnings.append(f"{host.title} will not start m1nd until it is trusted.")
        actions.append(f"{host.trust_step}.")
    if is_working and pack.differing:
        warnings.append(f"{run.machine.show(pack.differing[0])} differs from the one in m1nd {__version__}.")
    if is_working and not runtime.current:
        warnings.append(f"{runtime.binary} does not say that it is m1nd {__version__}.")
    return HostStatus(
        host=host.id,
        state=connection.state,
        detail=connection.detail,
        readiness=READY if (is_working or is_manual) and not missing and runtime.current else ATTENTION,
        missing_parts=missing,
        found=is_found(host, run.machine),
        trust=connection.trust,
        probe=connection.probe,
        hooks=events,
        agent_pack=pack,
        config=config,
        workspace=workspace,
        path_shadow=_path_shadow(run, runtime, bool(config.selected_runtime_configured_current)),
        warnings=warnings,
        next_actions=actions,
    )


def _is_user_wide(run: HostsRun, host: Host) -> bool:
    """Whether the host was set up with `--scope user` alone."""
    return {claim.project for claim in claims_here(run, host)} == {None}


def _runtime(run: HostsRun) -> HostRuntimeFacts:
    selected, on_path = run.runtimes.selected, run.runtimes.on_path
    version = version_of(selected)
    distrusted = run.machine.project if run.machine.has_project else None
    path_version = version if run.runtimes.is_on_path else version_of(on_path, distrust=distrusted)
    return HostRuntimeFacts(
        package_version=__version__,
        binary=selected,
        version=version,
        current=is_current(version),
        default_install_path=own_server(),
        path_binary=on_path,
        path_version=path_version,
        path_runtime_current=is_current(path_version),
    )


def _workspace(run: HostsRun) -> WorkspaceFacts:
    root = run.machine.variables.get(ROOT_VARIABLE) or None
    matches = root is not None and real_path(root) == run.machine.project
    if root and not matches:
        advice = f"Unset {ROOT_VARIABLE}: a host that inherits it binds m1nd to that folder."
        return WorkspaceFacts(run.machine.project, root, False, "different", advice)
    return WorkspaceFacts(
        run.machine.project, root, matches, "aligned" if root else "unset", "Nothing to change."
    )


def _pack(run: HostsRun, host: Host) -> PackFacts:
    """The project's copy, unless only the user has one."""
    meant = ConfigScope.user if _is_user_wide(run, host) else ConfigScope.project
    scope = next((each for each in ConfigScope if _has_skills(run, host, each)), meant)
    files = skills.skill_files(run, host, scope)
    missing = [file for file in files if not run.disk.is_file(file) or _text(run, file) == ""]
    differing = [
        file
        for file, name in files.items()
        if file not in missing and _text(run, file) != agent_packs.read(name)
    ]
    root = skills.skill_root(run, host, scope)
    is_local = root is None or (run.machine.has_project and root.is_relative_to(run.machine.project))
    kind = "project-local-portable-pack" if is_local else f"{host.id}-skill-root"
    rule = skills.portable_rule(run, host, scope) or next(
        filter(None, (_rule_file(run, host, each) for each in ConfigScope)), None
    )
    return PackFacts(
        install_kind=kind,
        target_root=root,
        rule_file=rule,
        required=list(files),
        missing=missing,
        differing=differing,
        installed=not missing,
    )


def _has_skills(run: HostsRun, host: Host, scope: ConfigScope) -> bool:
    return bool(host.server_files) and any(map(run.disk.is_file, skills.skill_files(run, host, scope)))


def _rule_file(run: HostsRun, host: Host, scope: ConfigScope) -> Path | None:
    return next((file for file in rules.rule_files(run, host, scope)[:1] if rules.has_rule(run, file)), None)


def _text(run: HostsRun, file: Path) -> str | None:
    with suppress(StepBlocked):
        return run.disk.saved(file).text
    return None


def _hook_events(run: HostsRun, host: Host) -> list[str] | None:
    if host.hooks is None:
        return None
    items = (item for scope in ConfigScope for item in hooks.hook_items(run, host.hooks, scope))
    return list(dict.fromkeys(str(item.key[-1]) for item in items if hooks.has_hook(run, item)))


def _config(run: HostsRun, host: Host, connection: HostConnection) -> ConfigFacts:
    selected, slot, launch = run.runtimes.selected, connection.slot, connection.launch
    snippet = command_line("mcp-config", host.id, "--project", str(run.machine.project))
    if connection.state is ConnectionState.MANUAL:
        return ConfigFacts("manual", None, [], selected, snippet, connection.detail)
    candidates = [_candidate(run, host, each) for each in slots(run, host)]
    bindings = _candidate(run, host, slot).runtime_bindings if slot else []
    if slot:
        word = "configured (user-scope)" if slot.row.level is ConfigLevel.USER else "configured"
    else:
        word = "present_without_m1nd" if any(each.exists for each in candidates) else "missing"
    is_selected, is_fresh = (
        any(each.matches_selected for each in bindings),
        any(each.current for each in bindings),
    )
    root = pinned_root(run, launch) if launch else None
    finds_project = (
        run.machine.project.is_relative_to(root) if root else bool(slot and not slot.row.starts_elsewhere)
    )
    freshness = "current" if is_fresh else "stale_or_missing"
    return ConfigFacts(
        status=word,
        file=slot.file if slot else None,
        candidates=candidates,
        expected_command=selected,
        snippet_command=snippet,
        note=connection.detail,
        workspace_configured=finds_project,
        runtime_bindings=bindings,
        runtime_binding_status=freshness if bindings else "unknown" if slot else "unconfigured",
        selected_runtime_configured=is_selected,
        selected_runtime_configured_current=is_selected and is_fresh,
        current_runtime_configured=is_fresh,
    )


def _candidate(run: HostsRun, host: Host, slot: ConfigSlot) -> ConfigCandidate:
    is_there = has_entry(run, host, slot)
    launch = read_launch(host, entry_in(run, host, slot)) if is_there else None
    bindings = []
    if launch:
        program = program_of(run, launch)
        version = version_of(program) if run.runtimes.is_own(program) else None
        is_selected = is_same_file(program, run.runtimes.selected)
        bindings.append(
            BinaryFacts(launch.command, program is not None, version, is_current(version), is_selected)
        )
    root = pinned_root(run, launch) if launch else None
    exists = os.path.lexists(slot.file)
    return ConfigCandidate(
        file=slot.file,
        scope=slot.row.level,
        exists=exists,
        mentions_m1nd=is_there,
        mentions_workspace_root=root is not None,
        mentions_project_dir=root == run.machine.project,
        runtime_bindings=bindings,
    )


def _path_shadow(run: HostsRun, runtime: HostRuntimeFacts, is_configured: bool) -> PathShadow:
    if runtime.path_binary is None:
        word, message = "absent", f"{SERVER} is not on PATH."
    elif run.runtimes.is_own(runtime.path_binary):
        word, message = "current", f"The {SERVER} on PATH is this one."
    else:
        word = "shadow_warning" if is_configured else "actionable"
        message = f"The {SERVER} on PATH is another one."
    return PathShadow(
        word, word == "actionable", runtime.path_binary, runtime.path_version, is_configured, message
    )
