"""The m1nd servers that are running. Each holds a lock on its record, which shows that it is alive."""

import json
import os
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from m1nd_runtime.errors import NotFound, StateError
from m1nd_runtime.workspace.binding import Workspace, real_path
from m1nd_runtime.workspace.state.folders import StateFolders, ensure_folder


@dataclass(frozen=True)
class Instance:
    pid: int
    version: str
    executable: str
    mode: str
    """`stdio`, `owner`, `socket` or `bridge`."""
    root: str
    started_at: float
    url: str | None = None
    socket: str | None = None
    runtime_dir: str | None = None
    has_dashboard: bool = False
    key_file: str | None = None


def registry_folder(given: str | None = None) -> Path:
    given = given or os.environ.get("M1ND_REGISTRY_DIR")
    return real_path(os.path.expanduser(given)) if given else StateFolders.for_user().cache / "instances"


def is_own_file(file: Path) -> bool:
    """The registry may be a folder in which other users can write too."""
    status = file.lstat()
    return sys.platform == "win32" or status.st_uid == os.geteuid()


def write_privately(file: Path, text: str) -> None:
    """`write_atomically` would keep the mode and owner of whatever had been put there."""
    descriptor, draft = tempfile.mkstemp(dir=file.parent)
    try:
        with open(descriptor, "w", encoding="utf-8") as stream:
            stream.write(text)
        os.replace(draft, file)
    finally:
        Path(draft).unlink(missing_ok=True)


@contextmanager
def registered(instance: Instance, registry_dir: str | None = None) -> Iterator[None]:
    """A server that cannot register still serves; it only cannot be found."""
    from filelock import FileLock

    record = registry_folder(registry_dir) / f"{instance.pid}-{time.time_ns()}.json"
    lock = FileLock(record.with_suffix(".lock"), mode=0o600, thread_local=False)
    with suppress(OSError, StateError):
        ensure_folder(record.parent)
        lock.acquire(timeout=0)
        write_privately(record, json.dumps(asdict(instance)))
    try:
        yield
    finally:
        with suppress(OSError):
            record.unlink()
            lock.release()
            record.with_suffix(".lock").unlink()


def live_instances(registry_dir: str | None = None) -> list[Instance]:
    """List this user's servers, newest first. The records of processes that died are removed."""
    from filelock import FileLock, Timeout

    known = {each.name for each in fields(Instance)}
    found = []
    for record in registry_folder(registry_dir).glob("[0-9]*-[0-9]*.json"):
        with suppress(OSError, ValueError, TypeError, AttributeError):
            if not is_own_file(record):
                continue
            try:
                with FileLock(record.with_suffix(".lock"), timeout=0, mode=0o600):
                    record.unlink()
                record.with_suffix(".lock").unlink()
            except Timeout:
                written = json.loads(record.read_text())
                found.append(Instance(**{name: value for name, value in written.items() if name in known}))
    return sorted(found, key=lambda each: -each.started_at)


def stop_instance(instance: Instance, registry_dir: str | None = None, *, wait: float = 10.0) -> bool:
    """Ask it to exit, and say whether it has. A pid is signalled only while its lock is held."""
    if instance in live_instances(registry_dir):
        with suppress(OSError):
            os.kill(instance.pid, signal.SIGTERM)
    deadline = time.monotonic() + wait
    while instance in live_instances(registry_dir):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def find_owner(workspace: Workspace, runtime_dir: str | None, registry_dir: str | None = None) -> str:
    """The address of the owner of that runtime folder, or else of that workspace's repository."""
    owners = [each for each in live_instances(registry_dir) if each.url]
    if runtime_dir:
        matches = [
            each for each in owners if each.runtime_dir == str(real_path(os.path.expanduser(runtime_dir)))
        ]
    else:
        matches = [each for each in owners if each.root == str(workspace.root)]
        matches = matches or [
            each for each in owners if _shares_project(Workspace(Path(each.root)), workspace)
        ]
    if not matches:
        others = "".join(f" The one at {each.url} serves {each.root}." for each in owners[:3])
        raise NotFound(
            f"No m1nd owner is running for {runtime_dir or workspace.root}.{others}",
            "Start one there with `m1nd-mcp --serve`.",
        )
    return str(matches[0].url)


def _shares_project(served: Workspace, asked: Workspace) -> bool:
    if served.checkout and asked.checkout:
        return served.checkout.common_dir == asked.checkout.common_dir
    return not asked.checkout and asked.root.is_relative_to(served.root)
