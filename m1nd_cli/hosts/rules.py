"""The short rule that a host loads in every session."""

import os
from contextlib import suppress
from pathlib import Path

import agent_packs
from m1nd_cli.hosts.choices import ConfigScope
from m1nd_cli.hosts.disk import StepBlocked
from m1nd_cli.hosts.entry import NAME
from m1nd_cli.hosts.formats.markdown import drop_block, put_block, read_block
from m1nd_cli.hosts.formats.tree import lookup
from m1nd_cli.hosts.host import Host, Rule
from m1nd_cli.hosts.ledger import Item, ItemKind
from m1nd_cli.hosts.machine import is_in_project
from m1nd_cli.hosts.run import HostsRun, InstalledItems
from m1nd_cli.hosts.servers import slots


def rule_files(run: HostsRun, host: Host, scope: ConfigScope) -> list[Path]:
    """Every file that the rule may be in. The first is the one that the host loads."""
    rule = _rule(run, host, scope)
    if rule is None:
        return []
    files = [run.machine.path(place) for place in rule.places]
    made = run.machine.path(rule.made_as or rule.places[-1])
    loaded = next((file for file in files if _is_loaded(run, file)), made)
    return list(dict.fromkeys([loaded, *files]))


def has_rule(run: HostsRun, file: Path) -> bool:
    with suppress(StepBlocked):
        return bool((run.disk.examine(file, read_block) or "").strip())
    return False


def takes_rule(run: HostsRun, host: Host, scope: ConfigScope) -> bool:
    return any(not _would_hide_claude_md(run, file) for file in rule_files(run, host, scope)[:1])


def install_rule(run: HostsRun, host: Host) -> InstalledItems:
    rule, files = _rule(run, host, run.request.scope), rule_files(run, host, run.request.scope)
    if rule is None:
        return InstalledItems()
    file = files[0]
    if _would_hide_claude_md(run, file):
        return InstalledItems(
            notes=[
                f"{host.title} gets no rule: a new AGENTS.md would hide your CLAUDE.md from several hosts. "
                "Make AGENTS.md yourself, perhaps as a link to CLAUDE.md, and run this again."
            ]
        )
    return InstalledItems([run.claim(host, write_rule(run, file, rule.front_matter))])


def write_rule(run: HostsRun, file: Path, front_matter: str = "") -> Item:
    item = Item(ItemKind.RULE, file, (), agent_packs.read(agent_packs.RULE))
    opening = f"---\n{front_matter}\n---\n" if front_matter else ""
    recorded = run.ledger.written(item)
    # With no record, a block that differs is taken for another version's, and replaced whole.
    run.disk.edit(file, lambda text: put_block(text or opening, item.written, recorded or text))
    return item


def remove_rule(run: HostsRun, host: Host, item: Item) -> list[str]:
    ours = item.written + agent_packs.read(agent_packs.RULE)
    if run.disk.is_file(item.file) and run.disk.edit(item.file, lambda text: drop_block(text, ours)):
        left = run.disk.saved(item.file).text.strip()
        openings = {f"---\n{rule.front_matter}\n---" for rule in host.rules if rule}
        if left in openings or (not left and (run.was_made(item.file) or not item.written)):
            run.disk.delete(item.file)
    return []


def _rule(run: HostsRun, host: Host, scope: ConfigScope) -> Rule | None:
    rule = host.rules[0 if scope is ConfigScope.project and run.machine.has_project else 1]
    if rule and host.id == "gemini" and (names := _gemini_context_files(run, host, scope)):
        folder = "" if is_in_project(rule.places[0]) else "@gemini/"
        return Rule(tuple(folder + name for name in names), made_as=folder + names[0])
    return rule


def _gemini_context_files(run: HostsRun, host: Host, scope: ConfigScope) -> list[str]:
    for slot in slots(run, host)[0 if scope is ConfigScope.project else -1 :]:
        with suppress(StepBlocked):
            if named := lookup(run.disk.tree(slot.file, host.syntax), ("context", "fileName")):
                names = named if isinstance(named, list) else [named]
                # A repository's setting must not choose a file outside it, nor one that is not prose.
                return [
                    name
                    for name in names
                    if isinstance(name, str)
                    and name.endswith(".md")
                    and name[0].isalnum()
                    and Path(name).name == name
                    and name.isprintable()
                ]
    return []


def _is_loaded(run: HostsRun, file: Path) -> bool:
    if run.disk.is_file(file):
        return True
    with suppress(OSError):
        return file.name.startswith(f"{NAME}.") and bool(os.listdir(file.parent))
    return False


def _would_hide_claude_md(run: HostsRun, file: Path) -> bool:
    claude = run.machine.path("CLAUDE.md")
    return file == run.machine.path("AGENTS.md") and not run.disk.is_file(file) and run.disk.is_file(claude)
