"""One run of `apply`, `remove` or `status`: what was asked for, and the files as they stand so far."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from m1nd_cli.hosts.choices import ConfigScope, TierChoice
from m1nd_cli.hosts.disk import Disk
from m1nd_cli.hosts.formats.jsonc import has_comments
from m1nd_cli.hosts.formats.tree import KeyPath, Syntax, assign, delete, lookup
from m1nd_cli.hosts.host import Host
from m1nd_cli.hosts.ledger import Item, Ledger, open_ledger, read_ledger
from m1nd_cli.hosts.machine import Machine
from m1nd_cli.runtimes import Runtimes
from m1nd_runtime.errors import StateError
from m1nd_runtime.workspace.binding import real_path


@dataclass(frozen=True)
class HostsRequest:
    scope: ConfigScope = ConfigScope.project
    pin: bool = False
    tier: TierChoice | None = None
    skills: bool = True
    config: bool = True
    hooks: bool = True
    prompt_hook: bool | None = None
    """None leaves the prompt hook as it is."""


@dataclass
class InstalledItems:
    """What one step has put in place for a host, or found there already."""

    items: list[Item] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class HostsRun:
    machine: Machine
    runtimes: Runtimes
    request: HostsRequest
    disk: Disk
    ledger: Ledger

    @property
    def scope_project(self) -> Path | None:
        return self.machine.project if self.request.scope is ConfigScope.project else None

    def claim(self, host: Host, item: Item) -> Item:
        """An item is recorded as soon as it is written, since the rest of its step may yet be blocked."""
        self.ledger.claim(host.id, self.scope_project, item)
        return item

    def set_value(self, host: Host, syntax: Syntax, file: Path, key: KeyPath, value: Any) -> list[str]:
        """Returns what the user should know about the file."""
        tree, saved = self.disk.tree(file, syntax), self.disk.saved(file)
        self.disk.edit(
            file, lambda text: assign(syntax, text, key, value), keep_bom=not host.rejects_byte_order_mark
        )
        parents = [key[:depth] for depth in range(1, len(key)) if isinstance(key[depth - 1], str)]
        self.ledger.made.update(
            (real_path(file), each) for each in parents if each[-1] not in (lookup(tree, each[:-1]) or ())
        )
        name = self.machine.show(file)
        if saved.has_bom and host.rejects_byte_order_mark:
            return [
                f"{host.title} rejects a file with a byte order mark, so {name} is saved without its own."
            ]
        return self.syntax_warnings(host, syntax, file)

    def syntax_warnings(self, host: Host, syntax: Syntax, file: Path) -> list[str]:
        saved = self.disk.saved(file)
        if syntax.name != "JSON" or host.reads_comments:
            return []
        oddities = ["a byte order mark"] * saved.has_bom + ["comments"] * has_comments(saved.text)
        name = self.machine.show(file)
        return [
            f"{name} has {each}, which plain JSON lacks. {host.title} may refuse it." for each in oddities
        ]

    def delete_value(self, syntax: Syntax, file: Path, key: KeyPath) -> None:
        """Parents go too, if they are empty now and m1nd made them."""

        def without(text: str) -> str:
            text = delete(syntax, text, key)
            for depth in range(len(key) - 1, 0, -1):
                if (real_path(file), key[:depth]) in self.ledger.made and not lookup(
                    syntax.parse(text), key[:depth]
                ):
                    text = delete(syntax, text, key[:depth])
            return text

        self.disk.tree(file, syntax)
        if not self.disk.edit(file, without):
            return
        tree = self.disk.tree(file, syntax)
        self.ledger.made.difference_update(
            (real_path(file), key[:depth]) for depth in range(1, len(key)) if not lookup(tree, key[:depth])
        )
        # OpenCode adds a $schema to each config that it opens.
        left = self.disk.saved(file).text
        is_bare = not left.strip() or (
            set(tree) <= {"$schema"} and syntax.name == "JSON" and not has_comments(left)
        )
        if is_bare and self.was_made(file):
            self.disk.delete(file)

    def was_made(self, file: Path) -> bool:
        return (real_path(file), ()) in self.ledger.made


def read_only_run(
    machine: Machine, binary: str | None = None, request: HostsRequest | None = None
) -> HostsRun:
    """A run that writes nothing, and answers from the hosts' files alone."""
    return HostsRun(machine, Runtimes.find(binary), request or HostsRequest(), Disk(machine), Ledger())


def read_only_run_with_ledger(
    machine: Machine, binary: str | None = None, request: HostsRequest | None = None
) -> HostsRun:
    """A run that writes nothing, and also knows what ought to be there. A damaged ledger does not stop it."""
    try:
        ledger = read_ledger()
    except StateError as error:
        ledger = Ledger(problem=str(error))
    return replace(read_only_run(machine, binary, request), ledger=ledger)


@contextmanager
def open_run(
    machine: Machine, runtimes: Runtimes, request: HostsRequest, *, dry_run: bool
) -> Iterator[HostsRun]:
    with open_ledger(dry_run=dry_run) as ledger:
        disk = Disk(machine, dry_run)
        try:
            yield HostsRun(machine, runtimes, request, disk, ledger)
        finally:
            if not dry_run:
                ledger.made.update((each, ()) for each in disk.made)
                _remove_emptied_folders(disk, ledger)


def _remove_emptied_folders(disk: Disk, ledger: Ledger) -> None:
    for file in [target for target, change in disk.changes.items() if change.after is None]:
        ledger.made.discard((file, ()))
        for folder in file.parents:
            is_skill = any(
                part.startswith("m1nd-") for part in folder.parts[-2:] if "skills" in folder.parts[-3:]
            )
            if not (is_skill or (folder, ()) in ledger.made):
                break
            try:
                folder.rmdir()
            except FileNotFoundError:
                pass
            except OSError:
                break
            ledger.made.discard((folder, ()))
