"""Which of a host's files gets the server's entry, and which entry the host will really use."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from m1nd_cli.hosts.choices import ConfigScope
from m1nd_cli.hosts.disk import StepBlocked
from m1nd_cli.hosts.entry import (
    FOLLOWED_ROOT_VARIABLE,
    NAME,
    ROOT_VARIABLE,
    Launch,
    merged_entry,
)
from m1nd_cli.hosts.formats.tree import KeyPath, lookup
from m1nd_cli.hosts.host import ConfigLevel, Host, ServerFile
from m1nd_cli.hosts.ledger import Item, ItemKind
from m1nd_cli.hosts.run import HostsRun, InstalledItems
from m1nd_cli.runtimes import SERVER
from m1nd_runtime.serve.stdio_client import server_arguments


@dataclass(frozen=True)
class ConfigSlot:
    """A place where one host looks for our entry."""

    row: ServerFile
    file: Path
    key: KeyPath
    is_former: bool = False

    @property
    def item(self) -> Item:
        return Item(ItemKind.SERVER, self.file, self.key)


@dataclass(frozen=True)
class SlotChoice:
    slot: ConfigSlot
    launch: Launch
    notes: list[str]


def slots(run: HostsRun, host: Host) -> list[ConfigSlot]:
    """The slots that the host on this machine reads. An earlier one overrides a later one."""
    found = [_slot(run, host, row) for row in host.server_files]
    # A release that still reads the former user file is from before project files.
    reads_project = run.machine.has_project and not any(slot.is_former for slot in found)
    return [slot for slot in found if reads_project or slot.row.level is ConfigLevel.USER]


def every_slot(run: HostsRun, host: Host) -> list[ConfigSlot]:
    """This includes the slots that the host reads no longer."""
    return [
        ConfigSlot(row, run.machine.path(place), _key(run, host, row))
        for row in host.server_files
        for place in (*row.places, *filter(None, [row.former]))
    ]


def entry_in(run: HostsRun, host: Host, slot: ConfigSlot) -> Any:
    return lookup(run.disk.tree(slot.file, host.syntax), slot.key)


def has_entry(run: HostsRun, host: Host, slot: ConfigSlot) -> bool:
    try:
        return entry_in(run, host, slot) is not None
    except StepBlocked:
        return False


def choose(run: HostsRun, host: Host) -> SlotChoice:
    by_level = {slot.row.level: slot for slot in slots(run, host)}
    shared, local, user = (
        by_level.get(ConfigLevel.SHARED),
        by_level.get(ConfigLevel.LOCAL),
        by_level[ConfigLevel.USER],
    )
    program, args = str(run.runtimes.selected), server_arguments()
    pinned = Launch(program, args, {ROOT_VARIABLE: str(run.machine.project)})
    variable = user.row.workspace_variable
    user_wide = Launch(program, args, {FOLLOWED_ROOT_VARIABLE: variable} if variable else {})
    unbound = f"{host.title} starts servers outside the project, so the agent names the folder with ingest."
    user_notes = [unbound] if user.row.starts_elsewhere else []
    if run.request.scope is ConfigScope.user:
        return SlotChoice(user, user_wide, user_notes)
    if shared is None:
        why = f"This {host.title} reads no project file, so the entry is user-wide and pins no project."
        return SlotChoice(user, user_wide, [why, *user_notes])
    name = run.machine.show(shared.file)
    if run.request.pin:
        return SlotChoice(shared, pinned, [f"{name} holds paths of this machine. Do not commit it."])
    if shared.row.starts_elsewhere:
        why = f"The entry is user-wide. --pin would tie {name} to this folder instead."
        return SlotChoice(user, user_wide, [unbound, why])
    if run.runtimes.is_on_path:
        variable = shared.row.workspace_variable
        return SlotChoice(shared, Launch(SERVER, args, {ROOT_VARIABLE: variable} if variable else {}), [])
    why = (
        f"{_path_problem(run)}, so the entry has its full path and stays out of {name}, which gets committed."
    )
    if local:
        return SlotChoice(local, pinned, [why])
    # An entry in the project's file would beat the user's.
    if user.row.starts_elsewhere or entry_in(run, host, shared) is not None:
        raise StepBlocked(
            f"{_path_problem(run)}, and for {host.title} no user-wide entry can stand in for {name}.",
            f"Put {run.runtimes.selected.parent} first on PATH, or pass --pin to write full paths there.",
        )
    return SlotChoice(user, user_wide, [why])


def entry_file(run: HostsRun, host: Host) -> Path | None:
    """Where the entry would go, if anywhere."""
    with suppress(StepBlocked):
        return choose(run, host).slot.file if host.server_files else None
    return None


def install_server(run: HostsRun, host: Host) -> InstalledItems:
    choice = choose(run, host)
    slot, notes = choice.slot, list(choice.notes)
    tree = run.disk.tree(slot.file, host.syntax)
    # Copilot CLI also takes a file that is nothing but servers.
    is_bare_list = host.servers_key not in tree and any(
        lookup(each, ("command",)) or lookup(each, ("url",)) for each in tree.values()
    )
    if is_bare_list and slot.file.name in (".mcp.json", "mcp.json"):
        raise StepBlocked(
            f"{run.machine.show(slot.file)} lists servers at its top level, which a new "
            f"{host.servers_key} would hide. It was left alone.",
            f"Move them under {host.servers_key} and run this again.",
        )
    entry = merged_entry(host, choice.launch, run.request.tier, lookup(tree, slot.key), **slot.row.fields)
    notes += run.set_value(host, host.syntax, slot.file, slot.key, entry)
    if choice.launch.command == SERVER and _is_in_an_activated_environment(run):
        notes.append(
            f"{SERVER} is on PATH only while its virtual environment is active. Start the host from "
            "such a shell, or install m1nd with pipx or uv."
        )
    return InstalledItems([run.claim(host, slot.item)], notes)


def _slot(run: HostsRun, host: Host, row: ServerFile) -> ConfigSlot:
    key = _key(run, host, row)
    options = [ConfigSlot(row, run.machine.path(place), key) for place in row.places]
    if row.former and not os.path.isdir(options[0].file.parent):
        former = run.machine.path(row.former)
        if former != options[0].file and os.path.isdir(former.parent):
            return ConfigSlot(row, former, key, is_former=True)
    existing = [slot for slot in options if run.disk.is_file(slot.file)] or options
    if row.are_merged:
        return next((slot for slot in reversed(existing) if has_entry(run, host, slot)), existing[0])
    return existing[0]


def _key(run: HostsRun, host: Host, row: ServerFile) -> KeyPath:
    if row.level is not ConfigLevel.LOCAL:
        return (host.servers_key, NAME)
    return ("projects", run.machine.project.as_posix(), host.servers_key, NAME)


def _path_problem(run: HostsRun) -> str:
    other = run.runtimes.on_path
    return f"The {SERVER} on PATH is another one ({other})" if other else f"{SERVER} is not on PATH"


def _is_in_an_activated_environment(run: HostsRun) -> bool:
    active, found = run.machine.variables.get("VIRTUAL_ENV"), run.runtimes.on_path
    return bool(active and found and found.is_relative_to(active))


def remove_server(run: HostsRun, host: Host, item: Item) -> list[str]:
    if item.file.stem == NAME and run.disk.is_file(item.file):
        run.ledger.made.update({(item.target, ()), (item.target, item.key[:1])})
    run.delete_value(host.syntax, item.file, item.key)
    return []
