"""Reading and writing hosts' files. A dry run goes through the same steps, and keeps the results here."""

import os
import re
import stat
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from m1nd_cli.hosts.formats.tree import Syntax, Tree, UnusableConfig
from m1nd_cli.hosts.machine import Machine
from m1nd_cli.hosts.saved_text import SavedText
from m1nd_runtime.errors import M1ndError
from m1nd_runtime.workspace.atomic import write_atomically
from m1nd_runtime.workspace.binding import real_path
from m1nd_runtime.workspace.state.folders import StateFolders, ensure_folder, path_key

T = TypeVar("T")
_MAX_BYTES = 64 * 2**20
# What comes along when a config is pasted from a web page, and is hard to see in an editor.
_PASTED = {"\u00a0": "a no-break space", "\u201c": "a curly quote", "```": "a Markdown fence"}


class StepBlocked(M1ndError):
    """One step for one host cannot be taken. The others go on."""


@dataclass
class FileWrite:
    file: Path
    before: bytes | None
    after: bytes | None
    backup: Path | None = None


@dataclass
class Disk:
    machine: Machine
    dry_run: bool = True
    changes: dict[Path, FileWrite] = field(default_factory=dict)
    """Changes are kept by real path, since CLAUDE.md is often a link to AGENTS.md."""
    made: list[Path] = field(default_factory=list)
    """The files and folders that were not there before."""
    _decoded: dict[bytes, SavedText] = field(default_factory=dict)
    _trees: dict[tuple[str, Syntax], Tree] = field(default_factory=dict)
    _seen: dict[Path, bytes | None] = field(default_factory=dict)

    def is_file(self, file: Path) -> bool:
        change = self.changes.get(real_path(file))
        return change.after is not None if change else os.path.isfile(file)

    def saved(self, file: Path) -> SavedText:
        data = self._bytes(file) or b""
        found = self._decoded.setdefault(data, SavedText(data))
        if found.wide_encoding:
            raise self._blocked(
                file, f"is saved as {found.wide_encoding}, which hosts do not read", "Save it as UTF-8"
            )
        return found

    def examine(self, file: Path, question: Callable[[str], T], problem: str = "cannot be edited") -> T:
        try:
            return question(self.saved(file).text)
        except (UnusableConfig, RecursionError) as error:
            reason = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)
            raise self._blocked(file, f"{problem} ({reason})", "Fix that") from error

    def tree(self, file: Path, syntax: Syntax) -> Tree:
        def parse(text: str) -> Tree:
            # JSON hosts read past a stray byte. The other formats forbid one.
            if syntax.name != "JSON" and (stray := re.search("[\udc80-\udcff]", text)):
                raise UnusableConfig("a byte is not UTF-8", text.count("\n", 0, stray.start()) + 1)
            try:
                if (text, syntax) not in self._trees:
                    self._trees[text, syntax] = syntax.parse(text)
                return self._trees[text, syntax]
            except UnusableConfig as error:
                line = "".join(text.split("\n")[error.line - 1 : error.line]) if error.line else ""
                pasted = next((what for mark, what in _PASTED.items() if mark in line), None)
                raise UnusableConfig(f"{error}; the line holds {pasted}") if pasted else error from None

        return self.examine(file, parse, f"is not valid {syntax.name}")

    def edit(self, file: Path, change: Callable[[str], str], *, keep_bom: bool = True) -> bool:
        """Returns whether the file had to change."""
        saved, text = self.saved(file), self.examine(file, change)
        if text == saved.text and (keep_bom or not saved.has_bom):
            return False
        try:
            data = saved.encode(text, keep_bom=keep_bom)
        except UnicodeError as error:
            raise self._blocked(file, "cannot hold a name that is not Unicode", "Fix that") from error
        self._store(file, data)
        return True

    def delete(self, file: Path) -> None:
        self._store(file, None)

    def _bytes(self, file: Path) -> bytes | None:
        target = real_path(file)
        if target in self.changes:
            return self.changes[target].after
        if target not in self._seen:
            self._refuse_committed_link(file, target)
            self._seen[target] = self._read(file)
        return self._seen[target]

    def _read(self, file: Path) -> bytes | None:
        try:
            status = os.stat(file)
            if not stat.S_ISREG(status.st_mode):
                raise self._blocked(file, "is not a file", "Move it away")
            if status.st_size > _MAX_BYTES:
                raise self._blocked(file, f"is larger than {_MAX_BYTES // 2**20} MiB", "Make it smaller")
            return file.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise self._blocked(file, f"cannot be read ({error.strerror})", "Fix that") from error

    def _refuse_committed_link(self, file: Path, target: Path) -> None:
        """The user's own link to a dotfiles folder is followed. One that came with the repository is not."""
        project = self.machine.project
        if not self.machine.has_project or not file.is_relative_to(project) or target.is_relative_to(project):
            return
        for step in (file, *file.parents):
            if step.is_relative_to(project) and step.is_symlink() and self.machine.is_tracked(step):
                raise self._blocked(
                    step, f"is a committed link that leaves the project, to {target}", "Replace the link"
                )

    def _store(self, file: Path, data: bytes | None) -> None:
        target, current = real_path(file), self._bytes(file)
        missing = [each for each in (target, *target.parents) if not os.path.lexists(each)]
        self._check_writable(file, target, missing)
        change = self.changes.get(target) or FileWrite(file, current, data)
        if not self.dry_run:
            try:
                # A running host may have saved the file since it was read.
                if self._read(file) != current:
                    raise self._blocked(file, "was changed by another program just now", "Close that")
                if change.before is not None and change.backup is None:
                    change.backup = self._back_up(target, change.before)
                if data is None:
                    target.unlink()
                else:
                    target.parent.mkdir(parents=True, exist_ok=True)
                    is_shared = self.machine.has_project and target.is_relative_to(self.machine.project)
                    write_atomically(target, data, new_mode=0o666 if is_shared else 0o600)
            except OSError as error:
                raise self._blocked(file, f"cannot be written ({error.strerror})", "Fix that") from error
        change.after = data
        self.changes[target] = change
        self.made += missing

    def _check_writable(self, file: Path, target: Path, missing: list[Path]) -> None:
        folder = (missing[-1] if missing else target).parent
        if not folder.is_dir():
            raise self._blocked(folder, "is not a folder", "Move it away")
        # The mode is heeded even where the user is root: it says what its owner wants.
        for each in (folder, *([] if missing else [target])):
            if not os.access(each, os.W_OK) or not each.stat().st_mode & 0o222:
                what = "is read-only" if each == target else f"is in a read-only folder, {folder}"
                raise self._blocked(file, what, "Make it writable")

    def _back_up(self, target: Path, data: bytes) -> Path:
        folder = ensure_folder(ensure_folder(StateFolders.for_user().data / "backups") / "hosts")
        backup = (
            folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}-{path_key(target)[:6]}-{target.name}"
        )
        while backup.exists():
            backup = backup.with_name(backup.name + "~")
        write_atomically(backup, data, new_mode=0o600)
        return backup

    def _blocked(self, file: Path, problem: str, mend: str) -> StepBlocked:
        return StepBlocked(
            f"{self.machine.show(file)} {problem}. It was left alone.", f"{mend} and run this again."
        )
