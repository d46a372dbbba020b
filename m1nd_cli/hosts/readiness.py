"""Which hosts are meant to work in this project, and which parts each of those lacks."""

from m1nd_cli.hosts import rules
from m1nd_cli.hosts.choices import ConfigScope
from m1nd_cli.hosts.connection import WORKING, ConnectionState, HostConnection
from m1nd_cli.hosts.host import ConfigLevel, Host
from m1nd_cli.hosts.ledger import ItemKind, LedgerEntry
from m1nd_cli.hosts.records import PackFacts
from m1nd_cli.hosts.run import HostsRun


def claims_here(run: HostsRun, host: Host) -> list[LedgerEntry]:
    """What `apply` wrote for the host in this project, or for all of the user's."""
    places = (run.machine.project, None)
    return [each for each in run.ledger.claims if each.host == host.id and each.project in places]


def missing_parts(
    run: HostsRun, host: Host, connection: HostConnection, pack: PackFacts, events: list[str]
) -> list[str]:
    """Which of the skills, the rule and the hook are missing. What the user left out of `apply` is not."""
    claims = claims_here(run, host)
    wanted = {claim.item.kind for claim in claims}
    wanted |= {
        kind
        for name, project, kind in run.ledger.blocked
        if name == host.id and project in (run.machine.project, None)
    }
    if ItemKind.SERVER not in wanted:
        # The entry came with a clone or was pasted. Neither brings a hook, which belongs to one machine.
        is_user_wide = connection.slot is not None and connection.slot.row.level is ConfigLevel.USER
        wanted.add(ItemKind.SKILL)
        if rules.takes_rule(run, host, ConfigScope.user if is_user_wide else ConfigScope.project):
            wanted.add(ItemKind.RULE)
    hooked = {claim.item.key[-1] for claim in claims if claim.item.kind is ItemKind.HOOK}
    parts = {
        "skills": (ItemKind.SKILL, pack.installed),
        "rule": (ItemKind.RULE, pack.rule_file is not None),
        "hook": (ItemKind.HOOK, bool(events) and hooked <= {*events}),
    }
    return [name for name, (kind, is_there) in parts.items() if kind in wanted and not is_there]


def is_in_use(
    run: HostsRun, host: Host, connection: HostConnection, pack: PackFacts, complete: list[HostConnection]
) -> bool:
    """Whether somebody set the host up here. `complete` holds the connections of hosts that lack no part."""
    kinds = {claim.item.kind for claim in claims_here(run, host)}
    if connection.state is ConnectionState.MANUAL:
        return bool(kinds) or len(pack.missing) < len(pack.required)
    if connection.state is ConnectionState.MISSING:
        return ItemKind.SERVER in kinds
    if kinds or connection.state not in WORKING or connection.slot is None or connection in complete:
        return True
    # Two hosts read .mcp.json, and a user-wide entry that was written for one project shows in all.
    owners = [
        *(claim.item for claim in run.ledger.claims),
        *(each.slot.item for each in complete if each.slot),
    ]
    return connection.slot.item not in owners
