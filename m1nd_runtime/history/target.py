"""What a question about history is about: a symbol, or any file that git tracks or once tracked."""

import os
import re
from typing import NamedTuple

from m1nd_runtime.graph.references import Ambiguous, find_one, no_such_file
from m1nd_runtime.history.commits import History
from m1nd_runtime.index.snapshot import Node, Snapshot

_ESCAPED_BYTE = re.compile(rb"\\x([89a-f][0-9a-f])")


class HistoryTarget(NamedTuple):
    path: str
    symbol: Node | None = None


def find_target(
    snapshot: Snapshot, history: History, reference: str, parameter: str
) -> HistoryTarget | Ambiguous:
    spelt = reference.removeprefix("file::")
    # A name that is not UTF-8 is spelt with backslashes, which must not be taken for separators.
    path = spelt if spelt in history.commit_indexes else snapshot.workspace.relative(reference)
    place = snapshot.workspace.root / path
    if os.path.lexists(place) and not os.path.isdir(place):
        return HistoryTarget(path)
    path = history.renames.get(path, path)
    if path in history.commit_indexes or path in history.deleted or path in history.renames.values():
        return HistoryTarget(path)
    if "/" in path and ":" not in path and not os.path.isdir(place):
        raise no_such_file(path, {*snapshot.files_by_path, *history.commit_indexes} - history.deleted.keys())
    node = find_one(snapshot, reference, parameter)
    return node if isinstance(node, Ambiguous) else HistoryTarget(node.path, None if node.is_file else node)


def is_on_disk(snapshot: Snapshot, path: str) -> bool:
    if path in snapshot.files_by_path:
        return True
    root, spelt = os.fsencode(snapshot.workspace.root), path.encode(errors="replace")
    unescaped = _ESCAPED_BYTE.sub(lambda match: bytes.fromhex(match[1].decode()), spelt)
    return any(os.path.lexists(os.path.join(root, name)) for name in {spelt, unescaped})
