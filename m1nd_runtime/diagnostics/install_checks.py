"""The checks behind `m1nd doctor`. Each one tries the real thing, and a failure says how to mend it."""

import os
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Literal

from m1nd_runtime.diagnostics.trust import check_trust
from m1nd_runtime.errors import InvalidInput, M1ndError, NotFound
from m1nd_runtime.index.storage.database import create_schema
from m1nd_runtime.languages.catalog import CONFIG_FILE, languages
from m1nd_runtime.limits import MAX_FILE_BYTES
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.git import GitFailed, run_git
from m1nd_runtime.workspace.state.folders import ensure_folder, unusable_state
from m1nd_runtime.workspace.text import decode, read_bytes

REINSTALL = "Reinstall m1nd from its checkout: python -m pip install --force-reinstall ."


@dataclass(frozen=True)
class Check:
    id: str
    status: Literal["ok", "warn", "fail"]
    detail: str
    fix: str | None = None


def check_runtime(call: Call) -> list[Check]:
    probes: dict[str, Callable[[], str | Check]] = {
        "libraries": _libraries,
        "grammars": _grammars,
        "workers": _workers,
        "sqlite": _sqlite,
        "git": lambda: _git(call),
        "cache_folder": lambda: _writable(call.runtime.user_folders.cache),
        "data_folder": lambda: _writable(call.runtime.user_folders.data),
        "project": lambda: _project(call),
        "config": lambda: _config(call),
        # Each is a call of its own, so that a damaged index is rebuilt before `_run` sees the error.
        "manifest": lambda: Call(call.runtime, on_progress=call.on_progress).run(_manifest),
        "index": lambda: Call(call.runtime, on_progress=call.on_progress).run(_index),
        "memory": lambda: _memory(call),
    }
    return [_run(name, probe) for name, probe in probes.items()]


def _run(name: str, probe: Callable[[], str | Check]) -> Check:
    try:
        found = probe()
    except M1ndError as error:
        return Check(name, "fail", error.cause, error.way_out)
    # A broken install can fail in any way, and reporting that is this command's job.
    except Exception as error:
        return Check(name, "fail", f"{type(error).__name__}: {error}", REINSTALL)
    return found if isinstance(found, Check) else Check(name, "ok", found)


def _libraries() -> str:
    names = ("filelock", "igraph", "regex", "Stemmer", "wcmatch", "zstandard")
    return ", ".join(import_module(name).__name__ for name in names) + " load"


def _grammars() -> str:
    from m1nd_runtime.languages.parsing import parse

    for language in languages().values():
        parse(language, "\n")
    return ", ".join(languages()) + " load with their queries"


def _workers() -> str:
    from m1nd_runtime.index.pool import Pool, usable_cores

    with closing(Pool()) as pool:
        list(pool.map(str.upper, ["ready"], workers=1, on_crash=str))
    return f"an indexing process starts; {usable_cores()} cores"


def _sqlite() -> str | Check:
    try:
        with closing(sqlite3.connect(":memory:")) as db:
            create_schema(db)
            db.execute("SELECT value FROM json_each('[]')")
    except sqlite3.Error as error:
        fix = "Install m1nd with a Python whose SQLite has FTS5 and JSON, such as python.org's."
        return Check("sqlite", "fail", f"SQLite {sqlite3.sqlite_version}: {error}", fix)
    return f"SQLite {sqlite3.sqlite_version} with FTS5 and JSON"


def _git(call: Call) -> str | Check:
    root = call.workspace.root
    try:
        version = run_git(root, "--version").decode(errors="replace").strip()
    except GitFailed as failure:
        return Check("git", "warn", f"{failure}; only .gitignore files are honoured", "Install git.")
    if problem := call.workspace.git_problem:
        return Check("git", "warn", problem, f"Run `git status` in {root} and follow its advice.")
    return version


def _writable(folder: Path) -> str:
    try:
        with tempfile.TemporaryFile(dir=ensure_folder(folder), buffering=0) as probe:
            probe.write(b"m1nd")
    except OSError as error:
        raise unusable_state(folder, error) from error
    return f"{folder} is writable"


def _project(call: Call) -> str | Check:
    if refusal := call.workspace.refusal:
        return Check("project", "warn", refusal.cause, refusal.way_out)
    from m1nd_runtime.memory.storage.related_stores import memory_kept_apart

    detail = f"{call.workspace.root} is project {call.runtime.project_id}"
    if apart := memory_kept_apart(call.runtime):
        return Check("project", "warn", f"{detail}. {apart.finding}", apart.advice)
    notices = call.take_notices()
    return f"{detail}. {' '.join(notices)}" if notices else detail


def _configured_folders(call: Call, name: str) -> list[Workspace]:
    """Return the project's folder and the top of its checkout, if they hold a file of this name."""
    workspace = call.workspace
    top = [Workspace(workspace.checkout.top)] if workspace.checkout else []
    folders = [] if workspace.refusal else dict.fromkeys([workspace, *top])
    return [each for each in folders if os.path.lexists(each.root / name)]


def _config(call: Call) -> str | Check:
    from m1nd_runtime.languages.mapping import read_mapping

    files = [each.root / CONFIG_FILE for each in _configured_folders(call, CONFIG_FILE)]
    for file in files:
        try:
            text = decode(read_bytes(file, MAX_FILE_BYTES))
            fault = read_mapping(text.content).fault if text else "not a text file"
        except OSError as error:
            fault = f"cannot be read ({error.strerror or error})"
        if fault:
            return Check("config", "fail", f"{file}: {fault}", f"Correct {file}, or delete it.")
    return f"{', '.join(map(str, files))}: valid" if files else f"no {CONFIG_FILE}"


def _manifest(call: Call) -> str | Check:
    from m1nd_runtime.structure.manifest import MANIFEST_NAME, load_manifest
    from m1nd_runtime.structure.unknown_modules import require_known_modules

    found = []
    for folder in _configured_folders(call, MANIFEST_NAME):
        file = folder.root / MANIFEST_NAME
        try:
            manifest = load_manifest(folder)
            if manifest.ratified and manifest.modules:
                require_known_modules(call.beside(folder).snapshot, manifest)
        except (InvalidInput, NotFound) as error:
            return Check("manifest", "fail", error.cause, f"{file}: {error.way_out}")
        found.append(f"{file}: valid, {'ratified' if manifest.ratified else 'not ratified'}")
    return "; ".join(found) or f"no {MANIFEST_NAME}"


def _memory(call: Call) -> str:
    from m1nd_runtime.memory.storage.named_stores import STORE_FILE, database_url
    from m1nd_runtime.memory.storage.sqlite_store import SqliteStore

    files = [] if call.workspace.refusal else sorted(call.runtime.folders.data.rglob(STORE_FILE))
    for file in files:
        with closing(SqliteStore(file)) as store:
            store.file.check()
    if database_url() and not call.workspace.refusal:
        from m1nd_runtime.memory.banks import Banks
        from m1nd_runtime.memory.storage.store import ONLY_ACTIVE

        banks = call.runtime.keep(Banks)
        shared = banks.team(banks.stores.folder()).store
        return f"{shared.place}: {shared.count(ONLY_ACTIVE)} memories"
    return f"{', '.join(map(str, files))}: intact" if files else "none yet"


def _index(call: Call) -> str | Check:
    state = check_trust(call, may_build=False).graph_state
    if state is None:
        return "none yet; the first question about a project builds it"
    detail = f"current: {state.file_count} files, {state.node_count} nodes, {state.edge_count} edges"
    notices = call.take_notices()
    return Check("index", "warn", f"{' '.join(notices)} Now {detail}") if notices else detail
