"""This install of m1nd, and the doctor's report on it."""

import os
import platform
import shlex
import shutil
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

import agent_packs
from m1nd_cli.handshake import Probe, probe
from m1nd_cli.hosts.connection import WORKING, ConnectionState
from m1nd_cli.hosts.machine import Machine
from m1nd_cli.hosts.run import read_only_run_with_ledger
from m1nd_cli.hosts.status import ATTENTION, StatusReport, survey
from m1nd_cli.packs import PackCheck, check_pack
from m1nd_cli.runtimes import SERVER, Runtimes, former_install, own_server
from m1nd_cli.shell import command_line, is_first_on_path, own_executable
from m1nd_runtime import __version__
from m1nd_runtime.diagnostics.install_checks import REINSTALL, Check, check_runtime
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.wire import KEEP_NULL
from m1nd_runtime.workspace.binding import real_path


@dataclass(frozen=True)
class Platform:
    platform: str
    arch: str
    python: str
    binary: Path
    version: str | None = field(metadata=KEEP_NULL)
    default_install_path: Path
    visible_on_path_or_env: bool
    hint: str = f"The CLI runs the engine in its own process. Hosts start {SERVER}."


@dataclass(frozen=True)
class CodexSkills:
    skill_root: Path | None
    skills_installed: bool


@dataclass(frozen=True)
class InstallDiagnosis:
    schema: str
    ok: bool
    package_version: str
    package_root: Path
    pack_ok: bool
    missing_pack_files: list[str]
    runtime: Platform
    codex: CodexSkills
    checks: list[Check]
    next_actions: list[str]


@dataclass(frozen=True)
class AgentDoctor:
    ok: bool
    package_doctor: InstallDiagnosis
    hosts: StatusReport
    update: object
    pack: PackCheck
    next_actions: list[str]


def diagnose(call: Call, binary: str | None = None) -> InstallDiagnosis:
    runtimes, pack = Runtimes.find(binary), check_pack()
    hosts = survey(_machine(call), binary=binary)
    handshake = probe([str(runtimes.selected), "--stdio"], call.workspace.root, os.environ)
    checks = [
        _server_check(runtimes, handshake),
        _path_check(runtimes),
        _pack_check(pack),
        *check_runtime(call),
        *_host_checks(hosts),
    ]
    checks = [replace(each, fix=_reinstall_command()) if each.fix == REINSTALL else each for each in checks]
    ok = all(check.status != "fail" for check in checks)
    actions = list(
        dict.fromkeys(check.fix for check in sorted(checks, key=lambda check: check.status) if check.fix)
    )
    if ok and not call.workspace.refusal:
        actions.append(command_line("agent", "first-minute", "--repo", str(call.workspace.root)))
    system = Platform(
        platform=sys.platform,
        arch=platform.machine(),
        python=platform.python_version(),
        binary=runtimes.selected,
        version=handshake.version and f"{SERVER} {handshake.version}",
        default_install_path=own_server(),
        visible_on_path_or_env=runtimes.is_on_path or runtimes.selected != own_server(),
    )
    codex = next(row.agent_pack for row in hosts.hosts if row.host == "codex")
    return InstallDiagnosis(
        schema="m1nd-npm-doctor-v0",
        ok=ok,
        package_version=__version__,
        package_root=Path(__file__).resolve().parent.parent,
        pack_ok=pack.ok,
        missing_pack_files=agent_packs.missing_files(),
        runtime=system,
        codex=CodexSkills(codex.target_root, codex.installed),
        checks=checks,
        next_actions=actions,
    )


def agent_doctor(
    call: Call, host: str = "all", channel: str = "beta", binary: str | None = None
) -> AgentDoctor:
    from m1nd_cli.update import flow
    from m1nd_cli.update.choices import Channel

    diagnosis = diagnose(call, binary)
    hosts = survey(_machine(call), host, binary)
    update = flow.with_status(flow.inspect_install("status", Channel(channel), None, binary), None)
    actions = list(dict.fromkeys([*diagnosis.next_actions, *hosts.next_actions, *update.next_actions]))
    return AgentDoctor(diagnosis.ok, diagnosis, hosts, update, check_pack(), actions)


def _machine(call: Call) -> Machine:
    """As for `m1nd hosts`, the working folder stands for its checkout, unless it was wired by itself."""
    machine = Machine(call.workspace)
    is_wired = any(
        claim.project == machine.project for claim in read_only_run_with_ledger(machine).ledger.claims
    )
    return machine if is_wired or machine.project != real_path(".") else Machine.at(None)


def _server_check(runtimes: Runtimes, handshake: Probe) -> Check:
    is_own = runtimes.selected == own_server()
    fix = REINSTALL if is_own else "Leave out --binary, and unset M1ND_MCP_BINARY and M1ND_MCP_BIN."
    if not handshake.ok:
        return Check("server", "fail", f"{runtimes.selected}: {handshake.problem}", fix)
    if handshake.version != __version__:
        return Check("server", "fail", f"{runtimes.selected} is version {handshake.version}", fix)
    return Check(
        "server",
        "ok",
        f"{SERVER} answers with {handshake.tool_count} tools, on Python {platform.python_version()}",
    )


def _path_check(runtimes: Runtimes) -> Check:
    own, found = own_executable(), shutil.which("m1nd")
    problems = []
    if not is_first_on_path():
        problems.append(f"the m1nd on PATH is another one, {found}" if found else "m1nd is not on PATH")
    if not runtimes.is_own(runtimes.on_path):
        other = runtimes.on_path
        problems.append(
            f"the {SERVER} on PATH is another one, {other}" if other else f"{SERVER} is not on PATH"
        )
    if problems:
        folder = os.path.dirname(own or own_server())
        command = (
            f'$env:Path = "{folder};$env:Path"'
            if os.name == "nt"
            else f'export PATH={shlex.quote(folder)}:"$PATH"'
        )
        return Check("path", "warn", "; ".join(problems), command)
    if former_install().exists() and not runtimes.is_own(former_install()):
        detail = f"{former_install()} is left from m1nd 1.2, and old host entries may start it"
        return Check("path", "warn", detail, shlex.join(["rm", str(former_install())]))
    return Check("path", "ok", f"m1nd is {own}")


def _pack_check(pack: PackCheck) -> Check:
    if pack.ok:
        return Check("packs", "ok", f"{len(pack.required)} files, all valid")
    return Check(
        "packs",
        "fail",
        "; ".join([*(f"{each} is missing" for each in pack.missing), *pack.problems]),
        REINSTALL,
    )


def _host_checks(report: StatusReport) -> list[Check]:
    checks = []
    for row in report.hosts:
        fix = next(iter(row.next_actions), None)
        if row.state == ConnectionState.MISSING and row.found:
            checks.append(Check(row.host, "warn", "found here, with no m1nd entry", fix))
        elif row.state == ConnectionState.MISSING and row.readiness == ATTENTION:
            checks.append(Check(row.host, "warn", "the m1nd entry that was written for it is gone", fix))
        elif row.state in WORKING and row.missing_parts:
            lack = f"wired in {row.detail}, but missing: {', '.join(row.missing_parts)}"
            checks.append(Check(row.host, "warn", lack, fix))
        elif row.state == ConnectionState.AWAITING_TRUST:
            checks.append(
                Check(row.host, "warn", f"{row.detail} awaits the host's trust prompt", row.next_actions[-1])
            )
        elif row.state in WORKING:
            checks.append(Check(row.host, "ok", f"wired in {row.detail}", fix))
        elif row.state not in (ConnectionState.MISSING, ConnectionState.MANUAL):
            checks.append(
                Check(row.host, "warn" if row.state == ConnectionState.DISABLED else "fail", row.detail, fix)
            )
    return checks or [Check("hosts", "ok", "none found; `m1nd hosts apply HOST` wires one all the same")]


def _reinstall_command() -> str:
    from m1nd_cli.update.installation import Installation

    installation = Installation.current()
    origin = installation.origin
    if installation.method != "pip":
        return "pipx reinstall m1nd" if installation.method == "pipx" else "uv tool upgrade --reinstall m1nd"
    sources = {"folder": [str(origin)], "editable": ["--editable", str(origin)], "git": [f"git+{origin}"]}
    if origin.kind not in sources:
        return REINSTALL
    return shlex.join([sys.executable, "-m", "pip", "install", "--force-reinstall", *sources[origin.kind]])
