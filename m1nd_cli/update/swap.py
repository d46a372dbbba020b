"""Back up, install, verify, and go back if any of that fails."""

import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout
from packaging.version import Version

from m1nd_cli.runtimes import own_server
from m1nd_cli.update.installation import Installation, UpdateFailed
from m1nd_cli.update.restore import back_up, restore
from m1nd_cli.update.verify import run_cli, smoke
from m1nd_runtime import __version__
from m1nd_runtime.errors import Busy
from m1nd_runtime.serve.stdio_client import NoAnswer
from m1nd_runtime.workspace.atomic import write_atomically

_STATE_SCHEMA = "m1nd-self-update-rollback-state-v0"


class UpdateBlocked(UpdateFailed):
    """A failure that the report lists as a blocked action, under `blocked_id`."""

    def __init__(self, blocked_id: str, cause: str, way_out: str, *, rolled_back: bool = False) -> None:
        super().__init__(cause, way_out)
        self.blocked_id, self.rolled_back = blocked_id, rolled_back


@dataclass(frozen=True)
class InstalledVersion:
    version: str
    backup: Path


def swap(installation: Installation, source: str, expected: Version) -> InstalledVersion:
    program = own_server()
    with _update_lock(installation):
        backup = _make_backup(installation)
        former = _backup_of(program)
        try:
            _install_and_verify(installation, source, expected, program)
        except UpdateBlocked as failure:
            _restore_backup(installation, backup)
            shutil.rmtree(backup, ignore_errors=True)
            outcome = f"m1nd {__version__} is back in place."
            raise UpdateBlocked(failure.blocked_id, failure.cause, outcome, rolled_back=True) from failure
        except BaseException:
            _restore_backup(installation, backup)
            raise
        state = {
            "schema": _STATE_SCHEMA,
            "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "target_binary": str(program),
            "backup_binary": str(backup),
            "before_version": __version__,
            "after_version": str(expected),
        }
        for file in (backup / "state.json", _state_file()):
            with suppress(OSError):
                file.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(file, json.dumps(state, indent=2).encode())
        if former:
            shutil.rmtree(former, ignore_errors=True)
    return InstalledVersion(str(expected), backup)


def roll_back(installation: Installation) -> InstalledVersion:
    program = own_server()
    with _update_lock(installation):
        backup = _backup_of(program)
        if backup is None:
            state = _read_state(_state_file())
            if state.get("target_binary") == str(program):
                raise UpdateBlocked(
                    "rollback-backup-missing",
                    f"The backup {state.get('backup_binary')} is gone.",
                    "Reinstall that version.",
                )
            raise UpdateBlocked(
                "rollback-state-missing",
                "No update of this install is on record.",
                "There is nothing to undo.",
            )
        _restore_backup(installation, backup)
        try:
            version = run_cli("version")
        except NoAnswer as failure:
            raise UpdateBlocked(
                "runtime-rollback-failed", f"The restored m1nd does not start: {failure}.", "Reinstall it."
            ) from failure
        if _read_state(_state_file()).get("target_binary") == str(program):
            _state_file().unlink()
        shutil.rmtree(backup, ignore_errors=True)
    return InstalledVersion(version, backup)


def _install_and_verify(installation: Installation, source: str, expected: Version, program: Path) -> None:
    try:
        installation.install(source)
    except UpdateFailed as failure:
        raise UpdateBlocked("runtime-install-failed", failure.cause, failure.way_out) from failure
    result = smoke(program)
    if not result.ok:
        raise UpdateBlocked(
            "smoke-failed", f"m1nd {expected} does not work: {result.stderr.rstrip('.')}.", ""
        )
    with suppress(ValueError):
        if Version(result.version or "") == expected:
            return
    raise UpdateBlocked(
        "runtime-version-mismatch-after-install", f"{expected} was promised, and {result.version} came.", ""
    )


def _make_backup(installation: Installation) -> Path:
    backup = _backups() / f"m1nd-{__version__}-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
    try:
        back_up(installation.site, backup)
    except OSError as error:
        shutil.rmtree(backup, ignore_errors=True)
        cause = f"No backup could be made in {backup.parent} ({error.strerror}), so nothing was changed."
        raise UpdateBlocked(
            "runtime-install-failed", cause, "Set M1ND_UPDATE_BACKUP_DIR to another folder."
        ) from error
    return backup


def _restore_backup(installation: Installation, backup: Path) -> None:
    try:
        restore(backup)
    except (OSError, ValueError, KeyError) as error:
        cause = f"The backup {backup} could not be restored ({error})."
        raise UpdateBlocked("rollback-backup-missing", cause, "Reinstall m1nd.") from error
    # Offline, a dependency that the new version raised may stay as it is. `m1nd doctor` would tell.
    with suppress(UpdateFailed):
        installation.sync_requirements()


def _backup_of(program: Path) -> Path | None:
    """Each backup says whose it is, since several installs share the folder."""
    states = sorted(_backups().glob("m1nd-*/state.json"), key=lambda file: file.stat().st_mtime)
    return next(
        (file.parent for file in reversed(states) if _read_state(file).get("target_binary") == str(program)),
        None,
    )


def _read_state(file: Path) -> dict[str, str]:
    with suppress(OSError, ValueError):
        state = json.loads(file.read_bytes())
        if isinstance(state, dict) and state.get("schema") == _STATE_SCHEMA:
            return state
    return {}


def _state_file() -> Path:
    return Path(os.environ.get("M1ND_UPDATE_STATE_PATH") or Path.home() / ".m1nd" / "update-state.json")


def _backups() -> Path:
    return Path(os.environ.get("M1ND_UPDATE_BACKUP_DIR") or Path.home() / ".m1nd" / "backups").absolute()


@contextmanager
def _update_lock(installation: Installation) -> Iterator[None]:
    lock = FileLock(installation.site / ".m1nd-update.lock", timeout=0)
    try:
        lock.acquire()
    except Timeout as error:
        raise Busy("Another m1nd is updating this install.", "Let it finish.") from error
    except OSError as error:
        cause = f"{installation.site} cannot be written ({error.strerror})."
        raise UpdateBlocked(
            "runtime-install-failed", cause, "Run this as the user who installed m1nd."
        ) from error
    try:
        yield
    finally:
        lock.release()
