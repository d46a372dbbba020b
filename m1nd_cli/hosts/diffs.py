"""What a run changed in each file, with other servers' keys masked."""

import re
from difflib import unified_diff

import agent_packs
from m1nd_cli.hosts.disk import Disk, FileWrite
from m1nd_cli.hosts.records import HostFileChange
from m1nd_cli.hosts.saved_text import SavedText
from m1nd_runtime.redaction import redact, with_masks
from m1nd_runtime.workspace.line_ends import common_head_and_tail

_CONTEXT = 2
_CONFIG_SUFFIXES = (".json", ".jsonc", ".toml", ".yaml", ".yml")
_BEFORE_INLINE_KEY = re.compile(r'(?<=[{,])(?=\s*"?[\w-]+"?\s*[:=])')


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
        else _masked(line, is_config=change.file.suffix in _CONFIG_SUFFIXES)
        for line in lines
    )


def _masked(line: str, *, is_config: bool) -> str:
    """A config's secrets are told by their keys, since a password may look like any other word."""
    if not is_config or line.startswith(("---", "+++")):
        return redact(line)
    from m1nd_runtime.redaction.files import value_spans

    settings = _BEFORE_INLINE_KEY.split(redact(line[1:]))
    return line[0] + "".join(with_masks(each, value_spans("settings", each)) for each in settings)
