"""The registry of projects: which UUID a folder's durable state is kept under.

It is the user's data, and is never rebuilt.
"""

import os
import sqlite3
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from m1nd_runtime.errors import NotFound, StateError
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.inode import change_stamp
from m1nd_runtime.workspace.state.durable import DurableFile, copy_data_folder
from m1nd_runtime.workspace.state.folders import is_read_only, path_key, project_folder
from m1nd_runtime.workspace.state.project_locations import ObservedLocation, ProjectLocation, is_gone

_SCHEMA = """
CREATE TABLE anchors (
    id INTEGER PRIMARY KEY,
    project TEXT NOT NULL,
    path BLOB UNIQUE,  -- null once another folder has taken the path
    folder_mark TEXT,
    git_mark TEXT,
    root_commit TEXT,
    names BLOB NOT NULL  -- of the folder's entries, joined by slashes
)
"""
_ADD_REMOTES = """
ALTER TABLE anchors ADD last_path BLOB;
ALTER TABLE anchors ADD remote TEXT;
ALTER TABLE anchors ADD other_remotes TEXT NOT NULL DEFAULT '';
ALTER TABLE anchors ADD head TEXT;
ALTER TABLE anchors ADD stamp TEXT;
ALTER TABLE anchors ADD is_succeeded INTEGER NOT NULL DEFAULT 0;
ALTER TABLE anchors ADD notice TEXT;
UPDATE anchors SET last_path = path
"""
# A machine that clones anew for every job would otherwise gain a row each time.
_PREDECESSORS_KEPT = 8
UNREGISTERED = "unregistered-"


@dataclass(frozen=True)
class Project:
    id: str
    paths: list[Path]


class Identity(NamedTuple):
    project: str
    notice: str | None = None
    is_recorded: bool = True
    """This is False where the registry cannot be written. The answer then holds for this call only."""


@dataclass(frozen=True)
class Lookalike:
    project: str
    folder: Path | None
    is_gone: bool


class ProjectRegistry:
    def __init__(self, data_folder: Path) -> None:
        self._data = data_folder
        self.file = data_folder / "projects.db"
        self._store = DurableFile(
            self.file, "The project registry", [_SCHEMA, _ADD_REMOTES], write_ahead=False
        )

    def identify(self, workspace: Workspace) -> Identity:
        """The workspace's project, which is taken over or made if the folder is new."""
        place = ObservedLocation(workspace)
        with self._store.read() as db:
            for row in db.execute("SELECT * FROM anchors WHERE path = ?", (place.path,)).fetchall():
                if place.is_as_recorded(here := ProjectLocation(*row)):
                    return Identity(here.project, here.notice)
            locations = _locations(db)
        if self.is_read_only():
            if known := _own_location(place, locations):
                return Identity(known.project, known.notice, is_recorded=False)
            if gone := self._predecessor(place, locations):
                return Identity(gone.project, self._takeover_notice(gone), is_recorded=False)
            # Nothing may come to be stored under a temporary id, so a folder that could take it is an error.
            if is_read_only(project_folder(self._data, temporary_id := unregistered_id(workspace))):
                return Identity(temporary_id, is_recorded=False)
        with self._store.write() as db:
            location = self._register(db, place)
        return Identity(location.project, location.notice)

    def stamp(self, workspace: Workspace) -> list[str]:
        """While the stamp stays the same, so does all that `identify` finds. A server asks on every call."""
        common_dir = workspace.checkout.common_dir if workspace.checkout else None
        watched = (common_dir / "config", common_dir / "logs" / "HEAD") if common_dir else (workspace.root,)
        return [change_stamp(each) for each in (self.file, *watched)]

    def is_read_only(self) -> bool:
        return self._store.is_read_only()

    def mark_told(self, identity: Identity) -> None:
        with suppress(StateError), self._store.write(essential=False) as db:
            db.execute("UPDATE anchors SET notice = NULL WHERE project = ? AND notice = ?", identity[:2])

    def link(self, workspace: Workspace, project_id: str | None) -> None:
        """Make the workspace a part of another project, or of a new one. Its own project's state stays."""
        with self._store.write() as db:
            if project_id is not None and not any(each.project == project_id for each in _locations(db)):
                raise NotFound(
                    f"There is no project or folder {project_id}.", "`m1nd project list` shows the ids."
                )
            former = self._register(db, ObservedLocation(workspace))
            _save(db, former._replace(project=project_id or str(uuid.uuid4()), notice=None))
            left = [each for each in _locations(db) if each.project == former.project]
            if not left:
                # A location without a path keeps the former id listed, so the link can be undone.
                db.execute("INSERT INTO anchors (project, names) VALUES (?, x'')", (former.project,))
            elif all(each.is_succeeded for each in left):
                # The taking over is undone, so the right clone can still come.
                _save(db, left[-1]._replace(is_succeeded=False))

    def projects(self) -> list[Project]:
        found: dict[str, Project] = {}
        with self._store.read() as db:
            for location in _locations(db):
                project = found.setdefault(location.project, Project(location.project, []))
                if location.path is not None:
                    project.paths.append(location.folder)
        return list(found.values())

    def lookalikes(self, workspace: Workspace, own_id: str) -> list[Lookalike]:
        """The other projects with stored data that may be the workspace's, the likeliest first."""
        place = ObservedLocation(workspace)
        with self._store.read() as db:
            locations = [each for each in _locations(db) if each.project != own_id]
        alike = {each.project for each in locations if self._has_data(each) and place.resembles(each)}
        latest = {each.project: each for each in sorted(locations, key=lambda each: each.path is not None)}
        return [
            Lookalike(each.project, each.folder if each.last_path else None, is_gone(each))
            for each in sorted(latest.values(), key=place.distance_to)
            if each.project in alike
        ]

    def _register(self, db: sqlite3.Connection, place: ObservedLocation) -> ProjectLocation:
        _learn_remotes(db, place)
        locations = _locations(db)
        known = _own_location(place, locations)
        if known and known.is_succeeded:
            location = self._restore_returned(db, place, known, locations)
        elif known:
            location = place.as_record(known.project, known)
        elif gone := self._predecessor(place, locations):
            _succeed(db, gone.project)
            location = place.as_record(gone.project, None)._replace(notice=self._takeover_notice(gone))
        else:
            location = place.as_record(str(uuid.uuid4()), None)
        # Whatever stood at this path keeps its row, so that it is recognised if it turns up elsewhere.
        db.execute("UPDATE anchors SET path = NULL WHERE path = ?", (place.path,))
        return _save(db, location)

    def _predecessor(
        self, place: ObservedLocation, locations: list[ProjectLocation]
    ) -> ProjectLocation | None:
        """The location whose project a new folder takes over, if exactly one has a claim to that."""
        current = [each for each in locations if not each.is_succeeded]
        found = [
            each
            for each in current
            if place.may_succeed(each)
            and all(is_gone(other) for other in current if other.project == each.project)
        ]
        found = [each for each in found if self._has_data(each)] or found
        found = [each for each in found if each.last_path == place.path][-1:] or found
        return found[-1] if len({each.project for each in found}) == 1 else None

    def _restore_returned(
        self,
        db: sqlite3.Connection,
        place: ObservedLocation,
        known: ProjectLocation,
        locations: list[ProjectLocation],
    ) -> ProjectLocation:
        """A folder that was taken for gone is back, as from a drive that was not mounted."""
        successors = [each for each in locations if each.project == known.project and not each.is_succeeded]
        if any(each.remote != known.remote for each in successors):
            # Its successor has become another project since, whose memory must not come along.
            return place.as_record(str(uuid.uuid4()), known)._replace(notice=None)
        living = next((each for each in successors if not is_gone(each)), None)
        if living is None:
            _succeed(db, known.project)
            return place.as_record(known.project, known)
        location = place.as_record(str(uuid.uuid4()), known)
        if not self._has_data(known):
            return location
        copy_data_folder(*(project_folder(self._data, each.project) for each in (known, location)))
        return location._replace(
            notice=f"The clone at {living.folder} took over this checkout's memory while this one seemed"
            " to be gone. Each now has a copy of its own. To share one again, run"
            f" `m1nd project link {known.project}` here."
        )

    def _takeover_notice(self, gone: ProjectLocation) -> str | None:
        if not self._has_data(gone):
            return None
        evidence = "remote" if gone.remote else "history" if gone.head else "files"
        return (
            f"This folder took over the memory of the one that was at {gone.folder}, which is gone and had"
            f" the same {evidence}. If it is another project, run `m1nd project unlink` here."
        )

    def _has_data(self, location: ProjectLocation) -> bool:
        with suppress(OSError):
            return bool(os.listdir(project_folder(self._data, location.project)))
        return False


def unregistered_id(workspace: Workspace) -> str:
    """Names the cache of a folder that the registry cannot take in."""
    return UNREGISTERED + path_key(workspace.root)


def _locations(db: sqlite3.Connection) -> list[ProjectLocation]:
    return [ProjectLocation(*row) for row in db.execute("SELECT * FROM anchors ORDER BY id")]


def _own_location(place: ObservedLocation, locations: list[ProjectLocation]) -> ProjectLocation | None:
    return next((each for each in reversed(locations) if place.is_same_folder(each)), None)


def _save(db: sqlite3.Connection, location: ProjectLocation) -> ProjectLocation:
    row = db.execute(f"INSERT OR REPLACE INTO anchors VALUES ({', '.join('?' * len(location))})", location)
    return location._replace(id=row.lastrowid)


def _succeed(db: sqlite3.Connection, project: str) -> None:
    db.execute(
        "UPDATE anchors SET is_succeeded = 1, path = NULL, notice = NULL WHERE project = ?", (project,)
    )
    db.execute(
        "DELETE FROM anchors WHERE id IN"
        " (SELECT id FROM anchors WHERE project = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
        (project, _PREDECESSORS_KEPT),
    )


def _learn_remotes(db: sqlite3.Connection, asking: ObservedLocation) -> None:
    """The first format has no remotes. They are read at once, before more of the checkouts are deleted."""
    for location in _locations(db):
        if location.stamp is None and location.path not in (None, asking.path):
            _save(db, location._replace(stamp=""))
            with suppress(OSError):
                place = ObservedLocation(Workspace(location.folder))
                if place.path == location.path and place.is_same_folder(location):
                    _save(db, place.as_record(location.project, location))
