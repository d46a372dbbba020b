"""Taking the steps that wire a host or unwire it. A step that is blocked stops no other."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import agent_packs
from m1nd_cli.hosts import hooks, rules, servers, skills
from m1nd_cli.hosts.catalog import HOSTS
from m1nd_cli.hosts.choices import ConfigScope
from m1nd_cli.hosts.disk import StepBlocked
from m1nd_cli.hosts.entry import ROOT_VARIABLE, Launch, snippet
from m1nd_cli.hosts.formats.markdown import read_block
from m1nd_cli.hosts.host import ConfigLevel, Host
from m1nd_cli.hosts.ledger import Item, ItemKind, LedgerEntry
from m1nd_cli.hosts.machine import tracking_checkout
from m1nd_cli.hosts.run import HostsRun, InstalledItems
from m1nd_runtime.serve.stdio_client import server_arguments


@dataclass(frozen=True)
class WiringStep:
    id: str
    kind: str
    item_kinds: tuple[ItemKind, ...]
    what: str


CONFIG = WiringStep("write-mcp-config", "config", (ItemKind.SERVER,), "the server")
PACK = WiringStep("install-agent-pack", "agent-pack", (ItemKind.SKILL,), "the skills")
RULE = WiringStep("write-doctrine", "doctrine", (ItemKind.RULE,), "the rule")
HOOK = WiringStep("write-hook-config", "hook", (ItemKind.HOOK, ItemKind.EXCLUDE), "the hook")
_REMOVERS: dict[ItemKind, Callable[[HostsRun, Host, Item], list[str]]] = {
    ItemKind.SERVER: servers.remove_server,
    ItemKind.SKILL: skills.remove_skill,
    ItemKind.RULE: rules.remove_rule,
    ItemKind.HOOK: hooks.remove_hook,
    ItemKind.EXCLUDE: hooks.remove_exclusion,
}


@dataclass
class StepOutcome:
    host: Host
    step: WiringStep
    files: list[Path] = field(default_factory=list)
    changed: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    blocked_id: str | None = None
    problem: str | None = None
    snippet: str | None = None

    @property
    def has_failed(self) -> bool:
        return self.blocked_id == f"{self.step.id}-failed"


def wire(run: HostsRun, host: Host, *, is_absent: bool = False) -> list[StepOutcome]:
    """A host that is absent from this machine gets only what goes in the project, for those who clone it."""
    request, scope = run.request, run.request.scope

    def is_out_of_bounds(*files: Path) -> bool:
        return is_absent and not all(
            run.scope_project and file.is_relative_to(run.scope_project) for file in files
        )

    entry = servers.entry_file(run, host) if is_absent and request.config else None
    places = [*filter(None, [entry]), *(skills.skill_files(run, host, scope) if request.skills else ())]
    if (is_absent and scope is ConfigScope.user) or is_out_of_bounds(*places):
        return [_left_out(host, CONFIG if request.config else PACK, "It")]
    outcomes = [_configure(run, host)]
    if request.skills:
        outcomes.append(_run_step(run, host, PACK, lambda: skills.install_skill_files(run, host)))
        outcomes.append(_run_step(run, host, RULE, lambda: rules.install_rule(run, host)))
    else:
        outcomes.append(
            StepOutcome(host, PACK, blocked_id="agent-pack-disabled", problem="--no-skills was given.")
        )
        _forget_deleted(run, host, ItemKind.SKILL, lambda item: run.disk.is_file(item.file))
        _forget_deleted(run, host, ItemKind.RULE, lambda item: rules.has_rule(run, item.file))
    if (row := host.hooks) and outcomes[0].blocked_id is None:
        if not request.hooks:
            _forget_deleted(run, host, ItemKind.HOOK, lambda item: hooks.has_hook(run, item))
        elif is_out_of_bounds(hooks.hook_items(run, row, scope)[0].file):
            outcomes.append(_left_out(host, HOOK, "Its hook"))
        else:
            outcomes.append(_run_step(run, host, HOOK, lambda: hooks.install_hooks(run, host, row)))
    return [each for each in outcomes if each.files or each.changed or each.notes or each.blocked_id]


def not_wired(host: Host, problem: str) -> StepOutcome:
    return StepOutcome(
        host,
        CONFIG,
        blocked_id=f"{CONFIG.id}-failed",
        problem=f"{problem} Nothing was written for {host.title}.",
    )


def unwire(run: HostsRun, hosts: list[Host]) -> list[StepOutcome]:
    """Takes out what the record lists, and what a clone brought with it."""
    leaving = {host.id for host in hosts}
    recorded = [
        each for each in run.ledger.claims if each.host in leaving and each.project == run.scope_project
    ]
    found = [
        LedgerEntry(host.id, run.scope_project, item) for host in hosts for item in _possible_items(run, host)
    ]
    going = list(dict.fromkeys([*recorded, *found]))
    entries = {claim.item for claim in going}
    # A host that is wired by committed files has no record here, yet shares folders with the others.
    still_used = {
        item: host
        for host in HOSTS.values()
        if host.id not in leaving and _stays_wired(run, host, entries)
        for item in _shared_items(run, host)
    }
    run.ledger.blocked -= {(host, run.scope_project, kind) for host in leaving for kind in ItemKind}
    return _release(run, going, still_used)


def unwire_everywhere(run: HostsRun, hosts: list[Host]) -> tuple[list[StepOutcome], dict[LedgerEntry, Path]]:
    """Also returns the claims that stay, each with the checkout that tracks its file: that is a team's."""
    leaving = {host.id for host in hosts}
    claims = [claim for claim in run.ledger.claims if claim.host in leaving]
    tracker_of = cache(tracking_checkout)
    tracked = {
        claim: checkout
        for claim in claims
        if claim.item.kind is not ItemKind.EXCLUDE
        and run.disk.is_file(claim.item.file)
        and (checkout := tracker_of(claim.item.target) or tracker_of(claim.item.file))
    }
    run.ledger.blocked = {each for each in run.ledger.blocked if each[0] not in leaving}
    return _release(run, [claim for claim in claims if claim not in tracked], {}), tracked


def refresh_recorded(run: HostsRun) -> list[StepOutcome]:
    """Brings every recorded skill and rule that still exists up to this version."""
    outcomes: dict[tuple[str, WiringStep], StepOutcome] = {}
    for claim in [each for each in run.ledger.claims if each.item.kind in (ItemKind.SKILL, ItemKind.RULE)]:
        item, step = claim.item, PACK if claim.item.kind is ItemKind.SKILL else RULE
        if claim.host not in HOSTS or not run.disk.is_file(item.file):
            continue
        outcome = outcomes.setdefault((claim.host, step), StepOutcome(HOSTS[claim.host], step))
        with _recording_changes(run, outcome):
            if step is RULE and run.disk.examine(item.file, read_block) is None:
                continue
            if step is RULE:
                item = rules.write_rule(run, item.file)
            elif item.key[0] in agent_packs.REQUIRED_FILES:
                item = skills.write_skill(run, item.file, str(item.key[0]), outcome.notes)
            run.ledger.claim(claim.host, claim.project, item)
            outcome.files.append(item.file)
    return list(outcomes.values())


def pinned_snippet(run: HostsRun, host: Host) -> str:
    env = {ROOT_VARIABLE: str(run.machine.project)} if run.scope_project and run.machine.has_project else {}
    return snippet(host, Launch(str(run.runtimes.selected), server_arguments(), env), run.request.tier)


def _configure(run: HostsRun, host: Host) -> StepOutcome:
    if not run.request.config:
        return StepOutcome(host, CONFIG, blocked_id="config-disabled", problem="--no-config was given.")
    if not host.server_files:
        problem = "Paste the output of `m1nd mcp-config` into the host's MCP settings."
        return StepOutcome(
            host, CONFIG, blocked_id="config-manual", problem=problem, snippet=pinned_snippet(run, host)
        )
    return _run_step(run, host, CONFIG, lambda: servers.install_server(run, host))


def _run_step(
    run: HostsRun, host: Host, step: WiringStep, place: Callable[[], InstalledItems]
) -> StepOutcome:
    outcome = StepOutcome(host, step)
    with _recording_changes(run, outcome):
        placed = place()
        outcome.files = list(dict.fromkeys(item.file for item in placed.items))
        outcome.notes = list(dict.fromkeys(placed.notes))
        # What an earlier run put elsewhere would shadow this, or linger.
        for claim in list(run.ledger.claims):
            is_ours = (claim.host, claim.project) == (host.id, run.scope_project)
            if is_ours and claim.item.kind in step.item_kinds and claim.item not in placed.items:
                outcome.notes += _release_claim(run, claim, [claim])
    note = run.ledger.blocked.add if outcome.has_failed else run.ledger.blocked.discard
    note((host.id, run.scope_project, step.item_kinds[0]))
    return outcome


def _forget_deleted(run: HostsRun, host: Host, kind: ItemKind, is_there: Callable[[Item], bool]) -> None:
    """What the user deleted and now leaves out is struck from the record, so that it is no longer missed."""
    run.ledger.blocked.discard(place := (host.id, run.scope_project, kind))
    run.ledger.claims = [
        claim
        for claim in run.ledger.claims
        if (claim.host, claim.project, claim.item.kind) != place or is_there(claim.item)
    ]


def _left_out(host: Host, step: WiringStep, subject: str) -> StepOutcome:
    why = f"{host.title} is not installed" if host.server_files else f"{host.id} was not named"
    note = f"{subject} would need a user-wide file, and {why}. Name {host.id} to write that all the same."
    return StepOutcome(host, step, notes=[note])


@contextmanager
def _recording_changes(run: HostsRun, outcome: StepOutcome) -> Iterator[None]:
    before = {target: change.after for target, change in run.disk.changes.items()}
    try:
        yield
    except StepBlocked as error:
        outcome.blocked_id, outcome.problem = f"{outcome.step.id}-failed", str(error)
    outcome.changed += [
        change.file for target, change in run.disk.changes.items() if before.get(target, b"?") != change.after
    ]


def _release(run: HostsRun, going: list[LedgerEntry], still_used: dict[Item, Host]) -> list[StepOutcome]:
    outcomes: dict[tuple[str, WiringStep], StepOutcome] = {}
    for claim in going:
        step = next(each for each in (CONFIG, PACK, RULE, HOOK) if claim.item.kind in each.item_kinds)
        outcome = outcomes.setdefault((claim.host, step), StepOutcome(HOSTS[claim.host], step))
        with _recording_changes(run, outcome):
            if user := still_used.get(claim.item):
                run.ledger.claims = [each for each in run.ledger.claims if each != claim]
                outcome.notes += _still_used_note(run, claim, user.title)
            else:
                outcome.notes += _release_claim(run, claim, going)
        outcome.files = outcome.changed = list(dict.fromkeys(outcome.changed))
        outcome.notes = list(dict.fromkeys(outcome.notes))
    return [each for each in outcomes.values() if each.changed or each.notes or each.blocked_id]


def _release_claim(run: HostsRun, claim: LedgerEntry, going: list[LedgerEntry]) -> list[str]:
    """The record keeps a claim whose file cannot be edited, so that a later run can finish."""
    other = next((each for each in run.ledger.claims if each.item == claim.item and each not in going), None)
    if other is None:
        notes = _REMOVERS[claim.item.kind](run, HOSTS[claim.host], claim.item)
    else:
        notes = _still_used_note(
            run, claim, other.host if other.host != claim.host else str(other.project or "--scope user")
        )
    run.ledger.claims = [each for each in run.ledger.claims if each != claim]
    return notes


def _still_used_note(run: HostsRun, claim: LedgerEntry, user: str) -> list[str]:
    item = claim.item
    if item.kind is ItemKind.EXCLUDE or not run.disk.is_file(item.file):
        return []
    place = item.file.parents[str(item.key[0]).count("/")] if item.kind is ItemKind.SKILL else item.file
    return [f"m1nd stays in {run.machine.show(place)}, which {user} also uses."]


def _possible_items(run: HostsRun, host: Host) -> list[Item]:
    scope = run.request.scope
    items = [
        slot.item
        for slot in servers.every_slot(run, host)
        if (slot.row.level is ConfigLevel.USER) == (scope is ConfigScope.user)
    ]
    items += [
        Item(ItemKind.SKILL, file, (name,)) for file, name in skills.skill_files(run, host, scope).items()
    ]
    items += [Item(ItemKind.RULE, file) for file in rules.rule_files(run, host, scope)]
    items += hooks.hook_items(run, host.hooks, scope) if host.hooks else []
    own_folder = run.machine.project if scope is ConfigScope.project else None
    return [
        item
        for item in items
        if run.disk.is_file(item.file)
        and (own_folder is None or item.kind is ItemKind.SERVER or item.file.is_relative_to(own_folder))
    ]


def _stays_wired(run: HostsRun, host: Host, going: set[Item]) -> bool:
    return any(
        (slot.row.level is ConfigLevel.USER) == (run.request.scope is ConfigScope.user)
        and slot.item not in going
        and servers.has_entry(run, host, slot)
        and _is_own_entry(run, host, slot)
        for slot in servers.slots(run, host)
    )


def _is_own_entry(run: HostsRun, host: Host, slot: servers.ConfigSlot) -> bool:
    """Copilot CLI reads Claude Code's file too, which does not show that anyone uses it."""
    claimants = {claim.host for claim in run.ledger.claims if claim.item == slot.item}
    first_reader = next(
        each
        for each in HOSTS.values()
        if any(other.item == slot.item for other in servers.every_slot(run, each))
    )
    return host.id in claimants or host is first_reader


def _shared_items(run: HostsRun, host: Host) -> list[Item]:
    scope = run.request.scope
    files = skills.skill_files(run, host, scope)
    loaded = rules.rule_files(run, host, scope)[:1]
    return [
        *(Item(ItemKind.SKILL, file, (name,)) for file, name in files.items()),
        *(Item(ItemKind.RULE, file) for file in loaded),
    ]
