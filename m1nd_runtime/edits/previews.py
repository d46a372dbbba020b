"""Edits that wait to be confirmed, and which files an agent has been shown. Both are caches.

An edit must be written exactly as it was given, so its secrets cannot be masked. It is stored encrypted
instead, and the key is the preview's id, which only the caller holds.
"""

import base64
import hashlib
import json
import os
import time
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from m1nd_runtime.edits.draft import Draft
from m1nd_runtime.errors import InvalidInput, NotFound
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.atomic import write_atomically
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.build_version import PROOF_GATE_VARIABLE
from m1nd_runtime.workspace.file_updates import current_bytes, digest, writable_path
from m1nd_runtime.workspace.state.folders import ensure_folder, unusable_state

KEPT_HOURS = 24
_NONCE = bytes(12)
"""Each key encrypts one message, so this need not vary."""


class PreviewStore:
    """The previews of one worktree."""

    def __init__(self, workspace: Workspace, folder: Path) -> None:
        self._workspace = workspace
        self._folder = folder

    def save(self, draft: Draft) -> str:
        preview_id = f"preview_{os.urandom(16).hex()}"
        plain = json.dumps([draft.path, digest(draft.old)]).encode() + b"\n" + draft.new
        encrypted = _cipher(preview_id).encrypt(_NONCE, plain, None)
        self._put(_preview_name(preview_id), base64.b64encode(encrypted).decode())
        return preview_id

    def load(self, preview_id: str) -> tuple[Draft, bool]:
        """The edit, and whether its file is still as it was."""
        try:
            encrypted = base64.b64decode(self._get(_preview_name(preview_id)))
            heading, _, new = _cipher(preview_id).decrypt(_NONCE, encrypted, None).partition(b"\n")
        except (ValueError, InvalidTag):
            raise NotFound(
                f"There is no preview {clip(preview_id, 60)!r} in this worktree.",
                f"One lasts {KEPT_HOURS} hours and is committed once. Call edit_preview again.",
            ) from None
        path, old_digest = json.loads(heading)
        old = current_bytes(self._workspace.root, writable_path(self._workspace, path))
        return Draft(path, old, new), digest(old) == old_digest

    def drop(self, preview_id: str) -> None:
        (self._folder / _preview_name(preview_id)).unlink(missing_ok=True)

    def note_shown(self, agent: str, path: str) -> None:
        with suppress(InvalidInput):
            self._put(_proof_name(agent, path), digest(current_bytes(self._workspace.root, path)) or "")

    def require_shown(self, agent: str, drafts: list[Draft]) -> None:
        unseen = [
            each.path
            for each in drafts
            if each.old is not None and self._get(_proof_name(agent, each.path)) != digest(each.old)
        ]
        if unseen:
            raise InvalidInput(
                f"{PROOF_GATE_VARIABLE} is on, and you have not seen {', '.join(unseen[:10])} as it is now.",
                "Nothing was changed. Call surgical_context_v2 on each first, with the same agent_id.",
            )

    def _get(self, name: str) -> str:
        with suppress(OSError, UnicodeError):
            if not _is_expired(self._folder / name):
                return (self._folder / name).read_text(encoding="ascii")
        return ""

    def _put(self, name: str, text: str) -> None:
        for each in ensure_folder(self._folder).iterdir():
            with suppress(OSError):
                if _is_expired(each):
                    each.unlink()
        try:
            write_atomically(self._folder / name, text.encode(), new_mode=0o600)
        except OSError as error:
            raise unusable_state(self._folder, error) from error


def _is_expired(file: Path) -> bool:
    return time.time() - file.stat().st_mtime > KEPT_HOURS * 3600


def _cipher(preview_id: str) -> AESGCM:
    return AESGCM(bytes.fromhex(preview_id.removeprefix("preview_")))


def _preview_name(preview_id: str) -> str:
    return "edit_" + hashlib.sha256(preview_id.encode()).hexdigest()[:32]


def _proof_name(agent: str, path: str) -> str:
    return "shown_" + hashlib.sha256(json.dumps([agent, path]).encode()).hexdigest()[:32]
