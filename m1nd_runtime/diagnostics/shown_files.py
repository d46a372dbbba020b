"""`am_i_stale`: the index is always current, but what an agent read an hour ago may not be."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, fields, is_dataclass

from m1nd_runtime.limits import MAX_READ_BYTES
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.workspace.text import read_bytes

_PATH_FIELDS = ("file_path", "path", "source_path")
_MOST_AGENTS = 64
_MOST_FILES = 2_000
_MOST_NAMED = 50


@dataclass(frozen=True)
class Stale:
    path: str
    reason: str


@dataclass(frozen=True)
class Staleness:
    stale: list[Stale]
    fresh: list[str]
    unknown: list[str]
    """These were neither shown to this agent nor indexed, so there is nothing to compare with."""
    checked: int
    total_stale: int
    truncated: bool
    source: str
    summary: str


def note_shown(call: Call, agent: str, result: object, *, was_read: bool) -> None:
    """A file that is only named keeps its older digest: naming it does not refresh what the agent read."""
    shown = call.caller.shown
    seen = shown[agent] = shown.pop(agent, {})
    prefix = os.path.join(call.workspace.root, "")
    # Excerpts of neighbours are not a reading of them.
    read = set(_paths_in(result, skip="connected_files")) if was_read else set()
    named = {path for path in _paths_in(result) if prefix + path not in seen}
    # `view` reads the disk and leaves the index as it was, so a file that was read is hashed here.
    digests = call.runtime.index.digests(named - read) | {path: _digest(prefix + path) for path in read}
    seen.update({prefix + path: digest for path, digest in digests.items() if digest})
    for table, most in ((seen, _MOST_FILES), (shown, _MOST_AGENTS)):
        for oldest in list(table)[:-most]:
            del table[oldest]


def staleness(call: Call, agent: str, files: tuple[str, ...], nodes: tuple[str, ...]) -> Staleness:
    call.check_binding()
    prefix = os.path.join(call.workspace.root, "")
    seen = call.caller.shown.get(agent, {})
    visited = {path.removeprefix(prefix): digest for path, digest in seen.items() if path.startswith(prefix)}
    given = [*files, *(node.removeprefix("file::").partition("::")[0] for node in nodes)]
    paths = list(dict.fromkeys(map(call.workspace.relative, given))) or sorted(visited)
    before = call.runtime.index.digests(set(paths) - visited.keys()) | visited
    stale, fresh = [], []
    for path in [path for path in paths if path in before]:
        if _digest(prefix + path) == before[path]:
            fresh.append(path)
        else:
            stale.append(Stale(path, "changed" if os.path.lexists(prefix + path) else "missing"))
    unknown = [path for path in paths if path not in before]
    summary = f"{len(stale)} of {len(paths)} files changed since m1nd showed them to you."
    if unseen := [path for path in paths if path in before and path not in visited]:
        summary += f" {len(unseen)} were never shown, and were compared with the index's last reading."
    return Staleness(
        stale[:_MOST_NAMED],
        fresh[:_MOST_NAMED],
        unknown[:_MOST_NAMED],
        checked=len(paths),
        total_stale=len(stale),
        truncated=max(len(stale), len(fresh), len(unknown)) > _MOST_NAMED,
        source="files" if files else "nodes" if nodes else "visited",
        summary=summary if paths else "No file has been shown on this connection. Name some as `files`.",
    )


def _digest(path: str) -> str | None:
    from m1nd_runtime.index.examine import content_digest

    try:
        return content_digest(read_bytes(path, MAX_READ_BYTES))
    except OSError:
        return None


def _paths_in(value: object, skip: str = "") -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _paths_in(item, skip)
    elif is_dataclass(value):
        for declared in fields(value):
            item = getattr(value, declared.name)
            if isinstance(item, str):
                if declared.name in _PATH_FIELDS:
                    yield item
            elif declared.name != skip and not isinstance(item, int | float | None):
                yield from _paths_in(item, skip)
