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
from m1nd_cli.hosts.host import Host, Reach
from m1nd_cli.hosts.job import HostsRun
from m1nd_cli.hosts.servers import Slot, entry_in, every_slot, has_entry, slots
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
    slot: Slot | None = None
    launch: Launch | None = None
    trust: HostTrust | None = None
    probe: Probe | None = None
    warnings: list[str] = field(default_factory=list)
    apply_mends: bool = False


def examine(job: HostsRun, host: Host, probes: Probes | None = None) -> HostConnection:
    if not host.server_files:
        return HostConnection(ConnectionState.MANUAL, "m1nd cannot know where this host keeps its servers.")
    try:
        present = [slot for slot in slots(job, host) if entry_in(job, host, slot) is not None]
    except StepBlocked as error:
        return HostConnection(ConnectionState.UNREADABLE, error.cause.removesuffix(" It was left alone."))
    if not present:
        unread = _unread_entries(job, host)
        return HostConnection(
            ConnectionState.MISSING, "It has no m1nd entry.", warnings=unread, apply_mends=True
        )
    slot = present[0]
    launch = read_launch(host, entry_in(job, host, slot))
    trust = trust_in(job, host, slot.row.reach)
    name = job.machine.show(slot.file)
    found = HostConnection(
        ConnectionState.WRITTEN, name, slot, launch, trust, warnings=job.doubts(host, host.syntax, slot.file)
    )
    if is_switched_off(entry_in(job, host, slot)):
        return replace(found, state=ConnectionState.DISABLED, detail=f"The entry in {name} is switched off.")
    if trust is HostTrust.REFUSED:
        return replace(
            found,
            state=ConnectionState.DISABLED,
            detail=f"{host.title}'s settings refuse m1nd or this folder.",
        )
    if fault := _fault(job, host, present, launch):
        return replace(found, state=fault[0], detail=fault[1], apply_mends=True)
    if probes is not None and launch:
        found = _probed(job, found, slot, launch, probes)
    is_waiting = trust is HostTrust.AWAITED and found.state in WORKING
    return replace(found, state=ConnectionState.AWAITING_TRUST) if is_waiting else found


def start_problem(job: HostsRun, host: Host, probes: Probes) -> str | None:
    """Why the host's server does not work. If its entry is not one to run, the program is tried alone."""
    if not host.server_files:
        return None
    result = examine(job, host, probes).probe
    if result is None:
        command = (str(job.runtimes.selected), *server_arguments())
        result = _probe_once(job, command, job.machine.project, {}, probes)
    return result.problem


def program_of(job: HostsRun, launch: Launch) -> Path | None:
    command = _expanded(job, launch.command)
    is_bare = os.path.basename(command) == command
    found = shutil.which(command if is_bare else job.machine.project / os.path.expanduser(command))
    return Path(os.path.abspath(found)) if found else None


def pinned_root(job: HostsRun, launch: Launch) -> Path | None:
    return (
        real_path(job.machine.project / _expanded(job, launch.root).replace("\0", ""))
        if launch.root
        else None
    )


def _fault(
    job: HostsRun, host: Host, present: list[Slot], launch: Launch | None
) -> tuple[ConnectionState, str] | None:
    slot, name = present[0], job.machine.show(present[0].file)
    if host.rejects_byte_order_mark and job.disk.saved(slot.file).has_bom:
        return (
            ConnectionState.UNREADABLE,
            f"{name} begins with a byte order mark, which {host.title} rejects.",
        )
    if launch is None:
        is_remote = any(lookup(entry_in(job, host, slot), (key,)) for key in ("url", "httpUrl", "serverUrl"))
        return (
            None
            if is_remote
            else (ConnectionState.BROKEN, f"The entry in {name} is not in {host.title}'s form.")
        )
    program, root = program_of(job, launch), pinned_root(job, launch)
    if not job.runtimes.is_own(program):
        if hidden := next((each for each in present[1:] if _starts_this_m1nd(job, host, each)), None):
            beaten = job.machine.show(hidden.file)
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
    if root and job.machine.has_project and not job.machine.project.is_relative_to(root):
        return ConnectionState.BROKEN, f"{name} binds the server to another folder, {root}."
    return None


def _starts_this_m1nd(job: HostsRun, host: Host, slot: Slot) -> bool:
    launch = read_launch(host, entry_in(job, host, slot))
    return launch is not None and job.runtimes.is_own(program_of(job, launch))


def _probed(
    job: HostsRun, found: HostConnection, slot: Slot, launch: Launch, probes: Probes
) -> HostConnection:
    args, env = launch.args, {name: _expanded(job, value) for name, value in launch.env.items()}
    if slot.row.reach is Reach.SHARED:
        unsafe = [each for each in args if each not in (*_HARMLESS_FLAGS, *server_arguments())]
        unsafe += [name for name in env if name not in _HARMLESS_VARIABLES]
        if unsafe:
            warning = f"Not probed: {found.detail} also sets {', '.join(unsafe)}, and came with the project."
            return replace(found, warnings=[*found.warnings, warning])
    is_adrift = slot.row.starts_elsewhere or (slot.row.workspace_variable is not None and bool(launch.root))
    folder = job.machine.home if is_adrift else job.machine.project
    if launch.cwd:
        folder = job.machine.project / _expanded(job, launch.cwd)
    result = _probe_once(job, (str(program_of(job, launch)), *args), folder, env, probes)
    must_know = job.machine.has_project and (launch.root or not slot.row.starts_elsewhere)
    if result.ok and must_know and not job.machine.project.is_relative_to(result.workspace_root or "?"):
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
    job: HostsRun, command: tuple[str, ...], folder: Path, env: dict[str, str], probes: Probes
) -> Probe:
    key = (real_path(command[0]), command[1:], folder, tuple(env.items()))
    if key not in probes:
        probes[key] = probe(command, folder, {**job.machine.variables, **env})
    return probes[key]


def _expanded(job: HostsRun, value: str) -> str:
    known = {
        **job.machine.variables,
        "workspaceFolder": str(job.machine.project),
        "userHome": str(job.machine.home),
    }
    return re.sub(
        r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}", lambda match: known.get(match[1], match[2] or match[0]), value
    )


def _unread_entries(job: HostsRun, host: Host) -> list[str]:
    others = [
        Slot(host.server_files[0], job.machine.path(place), (host.servers_key, NAME)) for place in host.unread
    ]
    return [
        f"{job.machine.show(slot.file)} has an m1nd entry, but {host.title} does not read that file."
        for slot in (*every_slot(job, host), *others)
        if has_entry(job, host, slot)
    ]
