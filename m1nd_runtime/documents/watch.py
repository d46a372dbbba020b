"""Which documents `auto_ingest` reports on, and what they were at its last tick.

It holds nothing that cannot be made again by starting anew, so it lives with the cache.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from m1nd_runtime.workspace.atomic import write_atomically
from m1nd_runtime.workspace.state.folders import ensure_folder, unusable_state


@dataclass(frozen=True)
class Watch:
    roots: list[str]
    formats: list[str]
    digests: dict[str, str]
    ticks: int = 0


def load(file: Path) -> Watch | None:
    try:
        watch = Watch(**json.loads(file.read_bytes()))
        return Watch([*map(str, watch.roots)], [*watch.formats], {**watch.digests}, int(watch.ticks))
    except (OSError, ValueError, TypeError):
        return None


def save(file: Path, watch: Watch | None) -> None:
    try:
        if watch is None:
            file.unlink(missing_ok=True)
        else:
            ensure_folder(file.parent)
            write_atomically(file, json.dumps(asdict(watch)).encode())
    except OSError as error:
        raise unusable_state(file.parent, error) from error
