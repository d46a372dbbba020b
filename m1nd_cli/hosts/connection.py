"""How far a host is from talking to this m1nd, judged from the entry that it would really use."""

import os
import re
import shutil
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from m1nd_cli.handshake import Probe, probe
from m1nd_cli.hosts.disk import StepBlocked
from m1nd_cli.hosts.entry import (
    FOLLOWED_ROOT_VARIABLE,
    NAME,
    ROOT_VARIABLE,
    TIER_VARIABLE,
    Launch,
    is_switched_off,
    read_launch,
)
from m1nd_cli.hosts.formats.tree import lookup
from m1nd_cli.hosts.host import ConfigLevel, Host
from m1nd_cli.hosts.run import HostsRun
from m1nd_cli.hosts.servers import ConfigSlot, entry_in, every_slot, has_entry, slots
from m1nd_cli.hosts.trust import HostTrust, trust_in
from m1nd_cli.runtimes import SERVER
from m1nd_runtime.serve.stdio_client import server_arguments
from m1nd_runtime.workspace.binding import real_path

# A repository could make our own server load its code, or write where it likes, through anything else.
_HARMLESS_VARIABLES = (ROOT_VARIABLE, FOLLOWED_ROOT_VARIABLE, TIER_VARIABLE, "M1ND_READ_ONLY")
_HARMLESS_FLAGS = ("--stdio", "--no-gui", "--read-only")


class ConnectionState(StrEnum):
    CONNECTS = "connects"
    WRITTEN = "written"
    AWAITING_TRUST = "awaiting_trust"
    SHADOWED = "shadowed"
    DISABLED = "disabled"
    BROKEN = "broken"
    UNREADABLE = "unreadable"
    MISSING = "missing"
    MANUAL = "manual"


WORKING = (ConnectionState.CONNECTS, ConnectionState.WRITTEN, ConnectionState.AWAITING_TRUST)
Probes = dict[object, Probe]
"""Hosts that start the server in the same way share one probe."""


@dataclass(frozen=True)
class HostConnection:
    state: ConnectionState
    detail: str
    slot: ConfigSlot | None = None
    launch: Launch | None = None
    trust: HostTrust | None = None
    probe: Probe | None = None
    warnings: list[str] = field(default_factory=list)
    is_fixed_by_apply: bool = False


def examine(run: HostsRun, host: Host, probes: Probes | None = None) -> HostConnection:
    if not host.server_files:
        return HostConnection(ConnectionState.MANUAL, "m1nd cannot know where this host keeps its servers.")
    try:
        present = [slot for slot in slots(run, host) if entry_in(run, host, slot) is not None]
    except StepBlocked as error:
        return HostConnection(ConnectionState.UNREADABLE, error.cause.removesuffix(" It was left alone."))
    if not present:
        unread = _unread_entries(run, host)
        return HostConnection(
            ConnectionState.MISSING, "It has no m1nd entry.", warnings=unread, is_fixed_by_apply=True
        )
    slot = present[0]
    launch = read_launch(host, entry_in(run, host, slot))
    trust = trust_in(run, host, slot.row.level)
    name = run.machine.show(slot.file)
    found = HostConnection(
        ConnectionState.WRITTEN,
        name,
        slot,
        launch,
        trust,
        warnings=run.syntax_warnings(host, host.syntax, slot.file),
    )
    if is_switched_off(entry_in(run, host, slot)):
        return replace(found, state=ConnectionState.DISABLED, detail=f"The entry in {name} is switched off.")
    if trust is HostTrust.REFUSED:
        return replace(
            found,
            state=ConnectionState.DISABLED,
            detail=f"{host.title}'s settings refuse m1nd or this folder.",
        )
    if fault := _fault(run, host, present, launch):
        return replace(found, state=fault[0], detail=fault[1], is_fixed_by_apply=True)
    if probes is not None and launch:
        found = _probed(run, found, slot, launch, probes)
    is_waiting = trust is HostTrust.AWAITED and found.state in WORKING
    return replace(found, state=ConnectionState.AWAITING_TRUST) if is_waiting else found


def start_problem(run: HostsRun, host: Host, probes: Probes) -> str | None:
    """Why the host's server does not work. If its entry is not one to run, the program is tried alone."""
    if not host.server_files:
        return None
    result = examine(run, host, probes).probe
    if result is None:
        command = (str(run.runtimes.selected), *server_arguments())
        result = _probe_once(run, command, run.machine.project, {}, probes)
    return result.problem


def program_of(run: HostsRun, launch: Launch) -> Path | None:
    command = _expanded(run, launch.command)
    is_bare = os.path.basename(command) == command
    found = shutil.which(command if is_bare else run.machine.project / os.path.expanduser(command))
    return Path(os.path.abspath(found)) if found else None


def pinned_root(run: HostsRun, launch: Launch) -> Path | None:
    return (
        real_path(run.machine.project / _expanded(run, launch.root).replace("\0", ""))
        if launch.root
        else None
    )


def _fault(
    run: HostsRun, host: Host, present: list[ConfigSlot], launch: Launch | None
) -> tuple[ConnectionState, str] | None:
    slot, name = present[0], run.machine.show(present[0].file)
    if host.rejects_byte_order_mark and run.disk.saved(slot.file).has_bom:
        return (
            ConnectionState.UNREADABLE,
            f"{name} begins with a byte order mark, which {host.title} rejects.",
        )
    if launch is None:
        is_remote = any(lookup(entry_in(run, host, slot), (key,)) for key in ("url", "httpUrl", "serverUrl"))
        return (
            None
            if is_remote
            else (ConnectionState.BROKEN, f"The entry in {name} is not in {host.title}'s form.")
        )
    program, root = program_of(run, launch), pinned_root(run, launch)
    if not run.runtimes.is_own(program):
        if hidden := next((each for each in present[1:] if _starts_this_m1nd(run, host, each)), None):
            beaten = run.machine.show(hidden.file)
            return (
                ConnectionState.SHADOWED,
                f"The entry in {name} starts {launch.command}, and beats the one in {beaten}.",
            )
        if program and launch.command == SERVER:
            return (
                ConnectionState.SHADOWED,
                f"{name} names {SERVER}, and the first on PATH is another one, {program}.",
            )
        what = "is not this m1nd, and was not run" if program else "cannot be found"
        return ConnectionState.BROKEN, f"{name} starts {launch.command}, which {what}."
    if root and run.machine.has_project and not run.machine.project.is_relative_to(root):
        return ConnectionState.BROKEN, f"{name} binds the server to another folder, {root}."
    return None


def _starts_this_m1nd(run: HostsRun, host: Host, slot: ConfigSlot) -> bool:
    launch = read_launch(host, entry_in(run, host, slot))
    return launch is not None and run.runtimes.is_own(program_of(run, launch))


def _probed(
    run: HostsRun, found: HostConnection, slot: ConfigSlot, launch: Launch, probes: Probes
) -> HostConnection:
    args, env = launch.args, {name: _expanded(run, value) for name, value in launch.env.items()}
    if slot.row.level is ConfigLevel.SHARED:
        unsafe = [each for each in args if each not in (*_HARMLESS_FLAGS, *server_arguments())]
        unsafe += [name for name in env if name not in _HARMLESS_VARIABLES]
        if unsafe:
            warning = f"Not probed: {found.detail} also sets {', '.join(unsafe)}, and came with the project."
            return replace(found, warnings=[*found.warnings, warning])
    starts_outside = slot.row.starts_elsewhere or (
        slot.row.workspace_variable is not None and bool(launch.root)
    )
    folder = run.machine.home if starts_outside else run.machine.project
    if launch.cwd:
        folder = run.machine.project / _expanded(run, launch.cwd)
    result = _probe_once(run, (str(program_of(run, launch)), *args), folder, env, probes)
    must_know = run.machine.has_project and (launch.root or not slot.row.starts_elsewhere)
    if result.ok and must_know and not run.machine.project.is_relative_to(result.workspace_root or "?"):
        problem = f"The server is bound to {result.workspace_root or 'no folder'}, not to this project."
        result = replace(result, ok=False, problem=problem)
    if not result.ok:
        return replace(found, state=ConnectionState.BROKEN, detail=result.problem or "", probe=result)
    return replace(
        found,
        state=ConnectionState.CONNECTS,
        probe=result if must_know else replace(result, workspace_root=None),
    )


def _probe_once(
    run: HostsRun, command: tuple[str, ...], folder: Path, env: dict[str, str], probes: Probes
) -> Probe:
    key = (real_path(command[0]), command[1:], folder, tuple(env.items()))
    if key not in probes:
        probes[key] = probe(command, folder, {**run.machine.variables, **env})
    return probes[key]


def _expanded(run: HostsRun, value: str) -> str:
    known = {
        **run.machine.variables,
        "workspaceFolder": str(run.machine.project),
        "userHome": str(run.machine.home),
    }
    return re.sub(
        r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}", lambda match: known.get(match[1], match[2] or match[0]), value
    )


def _unread_entries(run: HostsRun, host: Host) -> list[str]:
    others = [
        ConfigSlot(host.server_files[0], run.machine.path(place), (host.servers_key, NAME))
        for place in host.unread
    ]
    return [
        f"{run.machine.show(slot.file)} has an m1nd entry, but {host.title} does not read that file."
        for slot in (*every_slot(run, host), *others)
        if has_entry(run, host, slot)
    ]
