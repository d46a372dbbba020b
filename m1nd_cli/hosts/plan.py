"""`hosts plan`: for each host, what `apply` would do and how to do it by hand."""

from dataclasses import dataclass, field
from pathlib import Path

from m1nd_cli.hosts import wiring
from m1nd_cli.hosts.changes import check_request
from m1nd_cli.hosts.disk import StepBlocked
from m1nd_cli.hosts.entry import ROOT_VARIABLE, snippet
from m1nd_cli.hosts.host import Host
from m1nd_cli.hosts.records import HostRuntimeFacts, HostStatus, PathShadow, ReadinessSummary, ReportHeader
from m1nd_cli.hosts.run import HostsRun
from m1nd_cli.hosts.servers import choose
from m1nd_cli.hosts.status import NON_CLAIMS, heading, hosts_command, status
from m1nd_cli.shell import command_line
from m1nd_runtime.wire import INLINE, KEEP_NULL


@dataclass(frozen=True)
class PackPlan:
    needed: bool
    command: str
    target_root: Path | None = field(metadata=KEEP_NULL)
    rule_file: Path | None


@dataclass(frozen=True)
class ConfigPlan:
    status: str
    command: str
    file: Path | None
    candidate_paths: list[Path]
    snippet: str
    notes: list[str]


@dataclass(frozen=True)
class BindingPlan:
    status: str
    env: dict[str, Path]
    reason: str


@dataclass(frozen=True)
class RuntimePlan:
    facts: HostRuntimeFacts = field(metadata=INLINE)
    path_shadow: PathShadow


@dataclass(frozen=True)
class HostPlan:
    host: str
    readiness: str
    install_agent_pack: PackPlan
    configure_mcp: ConfigPlan
    workspace_binding: BindingPlan
    runtime: RuntimePlan
    rebind_steps: list[str]
    verification: list[str]
    read_only: bool = True
    host_rebind_proven: bool = False


@dataclass(frozen=True)
class PlanReport:
    heading: ReportHeader = field(metadata=INLINE)
    status_summary: ReadinessSummary
    plans: list[HostPlan]
    next_actions: list[str]
    non_claims: list[str]
    read_only: bool = True


def plan(run: HostsRun, hosts: list[Host], selection: str) -> PlanReport:
    check_request(run.machine, run.request)
    now = status(run, hosts, selection)
    plans = [_host_plan(run, host, row, now.runtime) for host, row in zip(hosts, now.hosts, strict=True)]
    top = heading("m1nd-host-rebind-plan-v0", run, selection)
    return PlanReport(top, now.summary, plans, [_apply_command(run, selection)], NON_CLAIMS)


def _host_plan(run: HostsRun, host: Host, row: HostStatus, runtime: HostRuntimeFacts) -> HostPlan:
    file, text, notes = None, wiring.pinned_snippet(run, host), []
    try:
        if host.server_files:
            choice = choose(run, host)
            file, notes = choice.slot.file, choice.notes
            text = snippet(host, choice.launch, run.request.tier, choice.slot.key, **choice.slot.row.fields)
    except StepBlocked as error:
        notes = [str(error)]
    pack, project = row.agent_pack, run.machine.project
    install = command_line("install-skills", host.id, "--project", str(project), "--scope", run.request.scope)
    paths = list(dict.fromkeys(each.file for each in row.config.candidates))
    return HostPlan(
        host=host.id,
        readiness=row.readiness,
        install_agent_pack=PackPlan(not pack.installed, install, pack.target_root, pack.rule_file),
        configure_mcp=ConfigPlan(row.config.status, _apply_command(run, host.id), file, paths, text, notes),
        workspace_binding=BindingPlan(
            row.workspace.status,
            {ROOT_VARIABLE: project},
            "Needed only where the host neither starts the server in the project nor says where that is.",
        ),
        runtime=RuntimePlan(runtime, row.path_shadow),
        rebind_steps=[f"{step}." for step in (host.trust_step, host.reload_step) if step],
        verification=[hosts_command(run, "status", host.id, "--probe"), "Ask the agent to call north."],
    )


def _apply_command(run: HostsRun, selection: str) -> str:
    request = run.request
    flags = ["--pin"] * request.pin + (["--tier", request.tier] if request.tier else [])
    return hosts_command(run, "apply", selection, *flags, "--yes", for_user=run.scope_project is None)
