"""The record of what m1nd has put into hosts' files, so that all of it, and no more, can be taken out."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from m1nd_cli.hosts.formats.tree import KeyPath
from m1nd_runtime.errors import Busy, StateError
from m1nd_runtime.workspace.atomic import write_atomically
from m1nd_runtime.workspace.binding import real_path
from m1nd_runtime.workspace.state.folders import StateFolders, ensure_folder, unusable_state

FORMAT_VERSION = 1
_LOCK_SECONDS = 60


class ItemKind(StrEnum):
    SERVER = "server"
    SKILL = "skill"
    RULE = "rule"
    HOOK = "hook"
    EXCLUDE = "exclude"


@dataclass(frozen=True)
class Item:
    kind: ItemKind
    file: Path = field(compare=False)
    key: KeyPath = ()
    written: str = field(default="", compare=False)
    """A skill's digest or a rule's text, which tells the user's later edits from ours."""
    target: Path = field(init=False)
    """Items are compared by real path, since one host's folder is often a link to another's."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "target", real_path(self.file))


@dataclass(frozen=True)
class LedgerEntry:
    """Several hosts and projects may claim one item. It goes when the last of them does."""

    host: str
    project: Path | None
    item: Item


@dataclass
class Ledger:
    claims: list[LedgerEntry] = field(default_factory=list)
    made: set[tuple[Path, KeyPath]] = field(default_factory=set)
    """Folders, files and keys that m1nd made to hold its items, and removes once they are empty."""
    blocked: set[tuple[str, Path | None, ItemKind]] = field(default_factory=set)
    """What a host was to get in a project and did not, as opposed to what the user chose to leave out."""
    problem: str | None = None
    """Why the record could not be read, for a question that is answered without it."""

    def written(self, item: Item) -> str | None:
        return next((claim.item.written for claim in self.claims if claim.item == item), None)

    def claim(self, host: str, project: Path | None, item: Item) -> None:
        self.claims = [
            LedgerEntry(each.host, each.project, item) if each.item == item else each for each in self.claims
        ]
        if LedgerEntry(host, project, item) not in self.claims:
            self.claims.append(LedgerEntry(host, project, item))


def ledger_file() -> Path:
    return StateFolders.for_user().data / "hosts.json"


def read_ledger() -> Ledger:
    file = ledger_file()
    try:
        stored = json.loads(file.read_bytes())
        if stored["version"] > FORMAT_VERSION:
            raise StateError(f"{file} was written by a newer m1nd; it was left as it is.", "Upgrade m1nd.")
        return Ledger(
            [
                LedgerEntry(
                    row["host"],
                    row["project"] and Path(row["project"]),
                    Item(ItemKind(row["kind"]), Path(row["file"]), tuple(row["key"]), row["written"]),
                )
                for row in stored["claims"]
            ],
            {(Path(row["file"]), tuple(row["key"])) for row in stored["made"]},
            {
                (row["host"], row["project"] and Path(row["project"]), ItemKind(row["kind"]))
                for row in stored.get("blocked", ())
            },
        )
    except FileNotFoundError:
        return Ledger()
    except OSError as error:
        raise unusable_state(file.parent, error) from error
    except (ValueError, KeyError, TypeError) as error:
        raise StateError(
            f"{file}, the record of what m1nd wrote into hosts, is damaged ({error}); it was left as it is.",
            "Move it away to start a new one. `m1nd hosts remove HOST` works without it.",
        ) from error


@contextmanager
def open_ledger(*, dry_run: bool) -> Iterator[Ledger]:
    """Writers take turns, which also keeps two of them out of one host's file."""
    if dry_run:
        yield read_ledger()
        return
    from filelock import FileLock, Timeout

    file = ledger_file()
    try:
        with FileLock(ensure_folder(file.parent) / "hosts.lock", timeout=_LOCK_SECONDS):
            ledger = read_ledger()
            before = _serialised(ledger)
            try:
                yield ledger
            finally:
                if (after := _serialised(ledger)) != before:
                    write_atomically(file, after, new_mode=0o600)
    except Timeout as error:
        raise Busy("Another m1nd is changing hosts' files.", "Try again when it has finished.") from error
    except OSError as error:
        raise unusable_state(file.parent, error) from error


def _serialised(ledger: Ledger) -> bytes:
    claims = [
        {"host": claim.host, "project": claim.project}
        | {name: getattr(claim.item, name) for name in ("kind", "file", "key", "written")}
        for claim in ledger.claims
    ]
    made = [{"file": file, "key": key} for file, key in sorted(ledger.made)]
    blocked = [
        {"host": host, "project": project, "kind": kind}
        for host, project, kind in sorted(ledger.blocked, key=str)
    ]
    stored = {"version": FORMAT_VERSION, "claims": claims, "made": made, "blocked": blocked}
    return json.dumps(stored, indent=1, default=str).encode()
