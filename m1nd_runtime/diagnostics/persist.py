"""`persist`. All state is on disk as soon as it changes, so this only reports, reloads or copies."""

import time
from dataclasses import dataclass
from pathlib import Path

from m1nd_runtime.documents.graph_export import export_all
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.workspace.atomic import write_atomically
from m1nd_runtime.workspace.state.folders import ensure_folder, unusable_state

CHECKPOINTS_KEPT = 10
_STATUSES = {"status": "ok", "load": "loaded", "checkpoint": "checkpointed"}


@dataclass(frozen=True)
class Persisted:
    status: str
    nodes: int
    edges: int
    graph_path: Path
    data_path: Path
    snapshot_path: Path | None
    note: str = "The index, memory and missions are written to disk as they change."


def persist(call: Call, action: str) -> Persisted:
    if action == "load":
        call.runtime.release()

    snapshot = call.snapshot
    copy = _checkpoint(call) if action == "checkpoint" else None
    counts = (snapshot.node_count, snapshot.edge_count)
    return Persisted(
        _STATUSES[action], *counts, call.runtime.index.file.path, call.runtime.folders.data, copy
    )


def _checkpoint(call: Call) -> Path:
    folder = ensure_folder(call.runtime.folders.data / "checkpoints")
    path = folder / f"graph-{time.time_ns()}.jsonl"
    export = "".join(f"{line}\n" for line in export_all(call.snapshot, "jsonl"))
    try:
        write_atomically(path, export.encode())
        for old in sorted(folder.glob("graph-*.jsonl"))[:-CHECKPOINTS_KEPT]:
            old.unlink(missing_ok=True)
    except OSError as error:
        raise unusable_state(folder, error) from error
    return path
