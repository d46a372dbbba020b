"""What the hook has already told a session, so that it never says it twice."""

import hashlib
import json
import time
from contextlib import suppress
from pathlib import Path

from m1nd_runtime.workspace.atomic import write_atomically
from m1nd_runtime.workspace.state.folders import ensure_folder

_KEPT_SECONDS = 30 * 86_400


class ShownItems:
    def __init__(self, cache: Path, session: str) -> None:
        self._file = cache / "hooks" / hashlib.sha256(session.encode(errors="replace")).hexdigest()[:24]

    def read(self) -> set[str]:
        with suppress(OSError, ValueError, TypeError):
            return set(json.loads(self._file.read_bytes()))
        return set()

    def write(self, known: set[str]) -> None:
        if not self._file.exists():
            for old in ensure_folder(self._file.parent).iterdir():
                with suppress(OSError):
                    if time.time() - old.stat().st_mtime > _KEPT_SECONDS:
                        old.unlink()
        write_atomically(self._file, json.dumps(sorted(known)).encode(), new_mode=0o600)
