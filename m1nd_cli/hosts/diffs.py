"""What a run changed in each file, with other servers' keys masked."""

import re
from difflib import unified_diff

import agent_packs
from m1nd_cli.hosts.disk import Disk, FileWrite
from m1nd_cli.hosts.records import HostFileChange
from m1nd_cli.hosts.saved_text import SavedText
from m1nd_runtime.redaction import redact
from m1nd_runtime.workspace.line_ends import common_head_and_tail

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
    head, tail = (max(0, count - _CONTEXT) for count in common_head_and_tail(old, new))
    lines = unified_diff(
        old[head : len(old) - tail], new[head : len(new) - tail], name, name, n=_CONTEXT, lineterm=""
    )
    return "\n".join(
        re.sub(r"(?<=[-+])\d+", lambda number: str(int(number[0]) + head), line)
        if line[0] == "@"
        else redact(line)
        for line in lines
    )
