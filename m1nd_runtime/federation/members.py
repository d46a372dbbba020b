"""Which other repositories a project is federated with. The list is the user's data."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.redaction import redact
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.state.durable import DurableFile

FILE_NAME = "federation.db"
MOST_MEMBERS = 32
_SCHEMA = "CREATE TABLE members (name TEXT PRIMARY KEY, path BLOB, is_home INTEGER NOT NULL)"
_NAME = re.compile(r"\w[\w.-]{0,63}")


@dataclass(frozen=True)
class Member:
    name: str
    root: Path | None
    """This is None for the project itself, which is wherever the asking worktree is."""


class MemberList:
    def __init__(self, data_folder: Path) -> None:
        self._file = DurableFile(data_folder / FILE_NAME, "The list of federated repositories", [_SCHEMA])

    def read(self) -> list[Member]:
        if not self._file.exists():
            return []
        with self._file.read() as db:
            rows = db.execute("SELECT name, path, is_home FROM members ORDER BY name").fetchall()
        return [Member(name, None if is_home else Path(os.fsdecode(path))) for name, path, is_home in rows]

    def write(self, members: list[Member], *, keep_others: bool) -> None:
        """A member replaces any earlier one of its name or folder."""
        with self._file.write() as db:
            kept = [
                each
                for each in (self.read() if keep_others else ())
                if all(each.name != new.name and each.root != new.root for new in members)
            ]
            check(kept + members)
            # A name becomes a part of node ids, so a mask cannot take its place.
            if any(redact(each.name) != each.name for each in members):
                raise InvalidInput("A repository's name looks like a secret.", "Give it another name.")
            db.execute("DELETE FROM members")
            db.executemany(
                "INSERT INTO members VALUES (?, ?, ?)",
                [
                    (each.name, each.root and os.fsencode(each.root), each.root is None)
                    for each in kept + members
                ],
            )

    def close(self) -> None:
        self._file.close()


def check(members: list[Member]) -> None:
    if len(members) > MOST_MEMBERS:
        raise InvalidInput(f"A federation has at most {MOST_MEMBERS} repositories.", "Leave some out.")
    for place, member in enumerate(members):
        if not _NAME.fullmatch(member.name) or member.name == "file":
            raise InvalidInput(
                f"{clip(member.name, 70)!r} cannot be a repository's name, which becomes a part of node ids.",
                "Use up to 64 letters, digits, dots and hyphens, and not the word `file`.",
            )
        for other in members[:place]:
            if other.name == member.name or other.root == member.root:
                what = "name" if other.name == member.name else "folder"
                raise InvalidInput(
                    f"{other.name} and {member.name} have the same {what}.", "Give each its own."
                )


def usable_name(text: str) -> str:
    name = re.sub(r"[^\w.-]+", "-", text).strip("-.")[:64]
    return name if name not in ("", "file") else "repo"
