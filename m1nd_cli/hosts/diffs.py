"""What a run changed in each file, with other servers' keys masked."""

import re
from difflib import unified_diff

import agent_packs
from m1nd_cli.hosts.disk import Disk, FileWrite
from m1nd_cli.hosts.records import HostFileChange
from m1nd_cli.hosts.saved_text import SavedText
from m1nd_runtime.redaction import redact

_CONTEXT = 2


def file_changes(disk: Disk) -> list[HostFileChange]:
    return [
        HostFileChange(
            change.file,
            "create" if change.before is None else "delete" if change.after is None else "edit",
            _diff(disk.machine.show(change.file), change),
            change.backup,
        )
        for change in disk.changes.values()
        if change.before != change.after
    ]


def _diff(name: str, change: FileWrite) -> str | None:
    before, after = (SavedText(data or b"").text for data in (change.before, change.after))
    # A whole skill that comes or goes would bury the rest.
    if not (before and after) and (before or after) in map(agent_packs.read, agent_packs.REQUIRED_FILES):
        return None
    old, new = before.split("\n")[:-1], after.split("\n")[:-1]
    # difflib takes seconds over a long file, nearly all of which is the same.
    head = _same_lines(old, new)
    tail = max(0, _same_lines(old[head:][::-1], new[head:][::-1]) - _CONTEXT)
    head = max(0, head - _CONTEXT)
    lines = unified_diff(
        old[head : len(old) - tail], new[head : len(new) - tail], name, name, n=_CONTEXT, lineterm=""
    )
    return "\n".join(
        re.sub(r"(?<=[-+])\d+", lambda number: str(int(number[0]) + head), line)
        if line[0] == "@"
        else redact(line)
        for line in lines
    )


def _same_lines(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((place for place, (mine, theirs) in pairs if mine != theirs), min(len(one), len(other)))
