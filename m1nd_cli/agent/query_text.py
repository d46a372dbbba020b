"""A query on the command line: the file that it names, and its form in a suggested command."""

import os
import re
import shlex

from m1nd_runtime.errors import M1ndError
from m1nd_runtime.wire import clip, wire_size
from m1nd_runtime.workspace.binding import Workspace

_LINE_SUFFIX = re.compile(r"(.+?)(:\d{1,9})?(?::\d+)?")
_WORDS_CHECKED = 300
_CARRIED_BYTES = 4_000
_ECHO_CHARS = 500


def echo(text: str) -> str:
    """Return as much of the user's input as an envelope repeats."""
    return clip(text, _ECHO_CHARS)


def named_file(workspace: Workspace, query: str) -> str | None:
    """Return the first file of the repository that the query names, with its `:line` if it has one."""
    for word in (query, *query.split()[:_WORDS_CHECKED]):
        parts = _LINE_SUFFIX.fullmatch(word[:500].strip("\"'`()[]{}<>,;").rstrip(".:?!\"'`)"))
        # A plain word that happens to name a file, such as "test" or "install", is only a word.
        if parts is None or (word != query and not re.search(r"[./\\]", parts[1])):
            continue
        try:
            path = workspace.relative(parts[1])
        except M1ndError:
            continue
        if os.path.isfile(workspace.root / path):
            return path + (parts[2] or "")
    return None


def as_argument(query: str) -> str:
    """Shorten a long query for a suggested command. The start and the end of a log say the most."""
    carried = whole = query.replace("\0", " ")
    kept = min(len(whole), _CARRIED_BYTES)
    while wire_size(shlex.quote(carried)) > _CARRIED_BYTES:
        kept = kept * 9 // 10
        carried = f"{whole[: kept * 5 // 8]}\n…\n{whole[-kept * 3 // 8 :]}"
    return "- " if carried == "-" else carried
