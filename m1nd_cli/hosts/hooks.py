"""Registering `m1nd hook` with a host. A hook names this install, so it never goes in a committed file."""

import os
import re
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

from m1nd_cli.hook.events import SESSION_START
from m1nd_cli.hosts.choices import ConfigScope
from m1nd_cli.hosts.disk import StepBlocked
from m1nd_cli.hosts.formats.jsonc import Json
from m1nd_cli.hosts.formats.tree import KeyPath, lookup
from m1nd_cli.hosts.host import Hooks, Host
from m1nd_cli.hosts.ledger import Item, ItemKind
from m1nd_cli.hosts.run import HostsRun, InstalledItems
from m1nd_cli.shell import own_program

_JSON = Json()
_OURS = re.compile(
    r"""(?:^|[\\/'"\s])m1nd(?:_cli|\.exe)?['"]? hook [\w-]+ \w+(?: --[\w-]+)*$""", re.IGNORECASE
)


def hook_items(run: HostsRun, hooks: Hooks, scope: ConfigScope) -> list[Item]:
    """The items of the session hook and the prompt hook, in that order."""
    local = run.machine.path(hooks.local) if hooks.local and run.machine.has_project else None
    is_local = local is not None and scope is ConfigScope.project and not run.machine.is_tracked(local)
    file = local if local and is_local else run.machine.path(hooks.user)
    return [Item(ItemKind.HOOK, file, ("hooks", event)) for event in (SESSION_START, hooks.prompt_event)]


def find_handlers(run: HostsRun, item: Item) -> list[KeyPath]:
    tree = run.disk.tree(item.file, _JSON)
    groups = lookup(tree, item.key)
    found: list[KeyPath] = []
    for place, group in enumerate(groups if isinstance(groups, list) else []):
        handlers = lookup(group, ("hooks",))
        for order, handler in enumerate(handlers if isinstance(handlers, list) else []):
            if _OURS.search(str(lookup(handler, ("command",)))):
                found.append((*item.key, place, "hooks", order))
    return found


def has_hook(run: HostsRun, item: Item) -> bool:
    """Whether there is a hook that can run. The install that it names may have been moved or deleted."""
    with suppress(StepBlocked, ValueError):
        tree = run.disk.tree(item.file, _JSON)
        commands = [lookup(tree, (*handler, "command")) for handler in find_handlers(run, item)]
        return any(shutil.which(os.path.expanduser(shlex.split(each)[0])) for each in commands)
    return False


def install_hooks(run: HostsRun, host: Host, hooks: Hooks) -> InstalledItems:
    session, prompt = hook_items(run, hooks, run.request.scope)
    wanted = run.request.prompt_hook
    items = [session, *([prompt] if wanted or (wanted is None and find_handlers(run, prompt)) else [])]
    is_user_wide = session.file == run.machine.path(hooks.user)
    placed = InstalledItems(items)
    for item in items:
        # A user-wide hook fires in every folder, also where m1nd was never asked for.
        command = _command("hook", host.id, str(item.key[-1]), *["--if-wired"] * is_user_wide)
        if handlers := find_handlers(run, item):
            placed.notes += run.set_value(host, _JSON, item.file, (*handlers[0], "command"), command)
        else:
            groups = lookup(run.disk.tree(item.file, _JSON), item.key)
            group = {"hooks": [{"type": "command", "command": command, "timeout": hooks.timeout}]}
            last = len(groups) if isinstance(groups, list) else 0
            placed.notes += run.set_value(host, _JSON, item.file, (*item.key, last), group)
        run.claim(host, item)
    if wanted is False:
        remove_hook(run, host, prompt)
        run.ledger.claims = [claim for claim in run.ledger.claims if claim.item != prompt]
    if not is_user_wide and (exclusion := _keep_out_of_git(run, session.file)):
        placed.items = [*items, run.claim(host, exclusion)]
    return placed


def remove_hook(run: HostsRun, host: Host, item: Item) -> list[str]:
    for handler in reversed(find_handlers(run, item)):
        is_alone = len(lookup(run.disk.tree(item.file, _JSON), handler[:-1])) == 1
        run.delete_value(_JSON, item.file, handler[:-2] if is_alone else handler)
    return []


def remove_exclusion(run: HostsRun, host: Host, item: Item) -> list[str]:
    if run.disk.is_file(item.file):
        run.disk.edit(item.file, lambda text: re.sub(rf"(?m)^{re.escape(str(item.key[0]))}\n", "", text))
        if not run.disk.saved(item.file).text and run.was_made(item.file):
            run.disk.delete(item.file)
    return []


def _keep_out_of_git(run: HostsRun, file: Path) -> Item | None:
    checkout = run.machine.workspace.checkout
    if checkout is None:
        return None
    pattern = f"**/{run.machine.show(file)}"
    item = Item(ItemKind.EXCLUDE, checkout.common_dir / "info" / "exclude", (pattern,))
    if run.machine.is_ignored(file):
        return None if run.ledger.written(item) is None else item
    run.disk.edit(item.file, lambda text: text if pattern in text.split("\n") else f"{text}{pattern}\n")
    return item


def _command(*arguments: str) -> str:
    program = own_program()
    if os.name == "nt":
        # Forward slashes mean the same to cmd, PowerShell and Git Bash, and hosts use all three.
        first = program[0].replace("\\", "/")
        return " ".join([f'"{first}"' if " " in first else first, *program[1:], *arguments])
    return shlex.join([*program, *arguments])
