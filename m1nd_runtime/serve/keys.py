"""The key that an owner generates when it is given none, and how the same user's programs find it.

A key lasts as long as its owner, which holds a lock beside it. So a key that is found belongs to the server
that has the port now, and a key that is left in an old browser tab opens nothing.
"""

import html
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlsplit

from filelock import BaseFileLock, FileLock, Timeout

from m1nd_runtime.errors import StateError
from m1nd_runtime.serve.instances import is_own_file, registry_folder, write_privately
from m1nd_runtime.serve.socket_users import is_own_listener
from m1nd_runtime.workspace.state.folders import ensure_folder, unusable_state

UNLOCK_PATH = "/static/unlock.html"
_LOCK_SECONDS = 6.0
"""The port's previous owner may still be stopping."""


class KeyFiles:
    def __init__(self, url: str, registry_dir: str | None = None) -> None:
        self._url = url
        parts = urlsplit(url)
        self._address = (parts.hostname or "", parts.port or 80)
        name = "{}-{}.key".format(*self._address).replace(":", "_")
        self.key = registry_folder(registry_dir) / name
        self._page = self.key.with_suffix(".html")

    @contextmanager
    def published(self, key: str) -> Iterator[bool]:
        """Yield whether the key could be stored. An owner that can tell its own user needs no file."""
        target = html.escape(f"{self._url}{UNLOCK_PATH}#{key}")
        page = f'<!doctype html><meta http-equiv="refresh" content="0;url={target}"><title>m1nd</title>\n'
        with ExitStack() as stack:
            is_stored = False
            try:
                ensure_folder(self.key.parent)
                stack.enter_context(self._lock(_LOCK_SECONDS))
                stack.callback(self._remove)
                write_privately(self.key, f"{key}\n")
                write_privately(self._page, page)
                is_stored = True
            except (OSError, StateError) as error:
                if not is_own_listener(self._address):
                    raise (
                        unusable_state(self.key.parent, error) if isinstance(error, OSError) else error
                    ) from None
            yield is_stored

    def read(self) -> str | None:
        """The key of this user's running owner at that address. The files of one that died are removed."""
        with suppress(OSError, ValueError):
            if is_own_file(self.key):
                try:
                    with self._lock(0):
                        self._remove()
                except Timeout:
                    return self.key.read_text().strip()
        return None

    def dashboard(self) -> str:
        """What a browser should open. A key in its arguments would show in the list of processes."""
        needs_key = not is_own_listener(self._address) and self.read()
        return self._page.as_uri() if needs_key else f"{self._url}/"

    def _lock(self, seconds: float) -> BaseFileLock:
        """A new one each time, since a lock lets its own holder in again."""
        return FileLock(self.key.with_suffix(".lock"), timeout=seconds, mode=0o600, thread_local=False)

    def _remove(self) -> None:
        for file in (self.key, self._page):
            with suppress(OSError):
                file.unlink()
