"""Installing the agent packs where a host loads them."""

import hashlib
from pathlib import Path

import agent_packs
from m1nd_cli.hosts.catalog import PORTABLE_PACK
from m1nd_cli.hosts.choices import ConfigScope
from m1nd_cli.hosts.host import Host
from m1nd_cli.hosts.ledger import Item, ItemKind
from m1nd_cli.hosts.run import HostsRun, InstalledItems

_PORTABLE_RULE = f"{PORTABLE_PACK}/m1nd-agent-rules.md"
# m1nd 1.2 could leave a project's graph among its skills.
_STRAY_STATE = ("graph_snapshot.json", "plasticity_state.json", "query_memory.json")


def skill_root(run: HostsRun, host: Host, scope: ConfigScope) -> Path | None:
    in_project, of_user = host.skills
    place = (in_project if scope is ConfigScope.project and run.machine.has_project else None) or of_user
    return run.machine.path(place) if place else None


def skill_files(run: HostsRun, host: Host, scope: ConfigScope) -> dict[Path, str]:
    """Each file's place, and its name in the pack."""
    root = skill_root(run, host, scope)
    if root is None:
        return {}
    files = {root / name: name for name in agent_packs.SKILL_FILES}
    if portable := portable_rule(run, host, scope):
        files |= dict.fromkeys((root / agent_packs.UNIVERSAL_PACK, portable), agent_packs.UNIVERSAL_PACK)
    return files


def portable_rule(run: HostsRun, host: Host, scope: ConfigScope) -> Path | None:
    is_portable = not host.server_files and scope is ConfigScope.project and run.machine.has_project
    return run.machine.path(_PORTABLE_RULE) if is_portable else None


def install_skill_files(run: HostsRun, host: Host) -> InstalledItems:
    files = skill_files(run, host, run.request.scope)
    placed = InstalledItems(notes=[] if files else [f"{host.title} has no skills folder for this scope."])
    for file, name in files.items():
        placed.items.append(run.claim(host, write_skill(run, file, name, placed.notes)))
    for folder in {file.parent for file in files if file.name == "SKILL.md"}:
        for stray in filter(run.disk.is_file, (folder / name for name in _STRAY_STATE)):
            run.disk.delete(stray)
    if portable := portable_rule(run, host, run.request.scope):
        placed.notes.append(f"Add {run.machine.show(portable)} to your host's instructions.")
    return placed


def write_skill(run: HostsRun, file: Path, name: str, notes: list[str]) -> Item:
    shipped, found = agent_packs.read(name), run.disk.saved(file).text
    item = Item(ItemKind.SKILL, file, (name,), _digest(shipped))
    recorded = run.ledger.written(item)
    if found and recorded and _digest(found) not in (recorded, item.written):
        notes.append(
            f"{run.machine.show(file)} was edited, so it is kept. Delete it to get m1nd's own again."
        )
        return Item(ItemKind.SKILL, file, (name,), recorded)
    run.disk.edit(file, lambda _: shipped, keep_bom=False)
    return item


def remove_skill(run: HostsRun, host: Host, item: Item) -> list[str]:
    if not run.disk.is_file(item.file):
        return []
    name = str(item.key[0])
    ours = [item.written, *([_digest(agent_packs.read(name))] if name in agent_packs.REQUIRED_FILES else [])]
    if _digest(run.disk.saved(item.file).text) not in ours:
        return [f"{run.machine.show(item.file)} is not as this m1nd wrote it, so it is kept."]
    run.disk.delete(item.file)
    return []


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:16]
