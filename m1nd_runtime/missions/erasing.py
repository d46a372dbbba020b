"""Taking a purged memory's text out of the mission that it was learned in."""

import json
from collections.abc import Callable, Collection

from m1nd_runtime.missions.store import MissionStore
from m1nd_runtime.workspace.compaction import compact

_TEXTS = (
    ("missions", "charter", "id = :id"),
    ("entries", "body", "mission_id = :id"),
    ("receipts", "body", "instr(scope, :id || ':') = 1"),
)


class MissionEraser(MissionStore):
    def erase(self, mission_ids: Collection[str], scrub: Callable[[str], str]) -> None:
        """The mission keeps its course and its evidence. Ids of no mission are passed over."""
        if not (mission_ids and self._file.exists()):
            return
        with self._file.write() as db:
            for table, column, test in _TEXTS:
                for mission_id in mission_ids:
                    query = f"SELECT rowid, {column} FROM {table} WHERE {test}"
                    for row, body in db.execute(query, {"id": mission_id}).fetchall():
                        left = json.dumps(_scrubbed(json.loads(body), scrub))
                        db.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (left, row))
        compact(self._file.path)


def _scrubbed(value: object, scrub: Callable[[str], str]) -> object:
    if isinstance(value, dict):
        return {name: _scrubbed(each, scrub) for name, each in value.items()}
    if isinstance(value, list):
        return [_scrubbed(each, scrub) for each in value]
    return scrub(value) if isinstance(value, str) else value
