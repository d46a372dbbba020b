"""The daemon: starting and stopping it, one tick, and its alerts. `serve/monitor.py` makes it tick."""

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from m1nd_runtime.errors import InvalidInput, M1ndError, NotFound
from m1nd_runtime.graph.scopes import scope_filter
from m1nd_runtime.index.snapshot import Snapshot
from m1nd_runtime.investigations.records import Lock
from m1nd_runtime.investigations.store import store_of
from m1nd_runtime.monitoring import alerts, baseline
from m1nd_runtime.monitoring.alerts import Alert, AlertChanges, AlertCondition, now_ms
from m1nd_runtime.monitoring.store import Daemon, monitor_file, read_daemon, write_daemon
from m1nd_runtime.monitoring.switch import DaemonSwitch
from m1nd_runtime.reply.budget import Cut, Window, fit
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.runtime.runtime import Runtime
from m1nd_runtime.wire import INLINE
from m1nd_runtime.workspace.state.durable import DurableFile
from m1nd_runtime.workspace.worktrees import worktree_key

if TYPE_CHECKING:
    from m1nd_runtime.investigations.locks import Locked

_ALERTS_SHOWN = Window(20, max_chars=6_000)
_NO_SERVER = (
    "No server is ticking it, so the files are checked only when you call daemon_tick or"
    " alerts_list. A server for this folder takes it up when it starts or gets a call."
)


@dataclass(frozen=True)
class DaemonStatus:
    active: bool
    ticks_by_itself: bool
    note: str | None
    watch_paths: list[str]
    poll_interval_ms: int
    started_at_ms: int | None
    last_tick_ms: int | None
    tick_count: int
    open_alerts: int
    unacked_alerts: int
    not_checked: dict[str, str] | None


@dataclass(frozen=True)
class Tick:
    raised: list[Alert]
    resolved: list[Alert]
    alerts_raised: int
    alerts_resolved: int
    changed_files: list[str]
    changed_files_detected: int
    not_checked: dict[str, str] | None

    @property
    def failed(self) -> bool:
        return bool(self.not_checked)


@dataclass(frozen=True)
class Alerts:
    alerts: list[Alert]
    total: int
    cut: Cut = field(metadata=INLINE)
    active: bool
    as_of_ms: int | None
    note: str | None
    not_checked: dict[str, str] | None


@dataclass(frozen=True)
class Acked:
    acked: int
    already_acked: int


def watch_lock(call: Call, lock_id: str, strategy: str) -> "Locked":
    from m1nd_runtime.investigations.locks import set_strategy

    lock = set_strategy(call, lock_id, strategy)
    if strategy == "on_ingest" and not is_started(call):
        call.notify("The daemon is stopped, so this lock raises no alert until daemon_start.")
    return lock


def is_started(call: Call) -> bool:
    return read_daemon(call.runtime.keep(_file)).active


def start(call: Call, watch_paths: Sequence[str], interval_ms: int) -> DaemonStatus:
    """Starting a daemon that runs changes its settings, and keeps its baseline."""
    file = call.runtime.keep(_file)
    call.catch_up()
    with file.write() as db:
        for each in watch_paths:
            scope_filter(call.snapshot, each)
        paths = list(dict.fromkeys(call.workspace.relative(each) or "." for each in watch_paths))
        daemon = read_daemon(file)
        if not daemon.active:
            daemon = Daemon(active=True, started_at_ms=now_ms())
        _tick(call, db, replace(daemon, watch_paths=paths, poll_interval_ms=interval_ms))
    _switch(call).set(interval_ms)
    return status(call)


def stop(call: Call) -> DaemonStatus:
    file = call.runtime.keep(_file)
    if file.exists():
        with file.write() as db:
            write_daemon(db, replace(read_daemon(file), active=False))
            baseline.clear(db)
    _switch(call).set(None)
    return status(call)


def status(call: Call) -> DaemonStatus:
    daemon, stored = read_daemon(call.runtime.keep(_file)), _stored(call, include_acked=True)
    switch = _switch(call)
    # A server that answers this call takes the daemon up right after it.
    is_served = bool(call.caller.server and not call.runtime.read_only and switch.interval_ms())
    ticks = daemon.active and (is_served or switch.is_claimed())
    return DaemonStatus(
        active=daemon.active,
        ticks_by_itself=ticks,
        note=_NO_SERVER if daemon.active and not ticks else None,
        watch_paths=daemon.watch_paths or ["."],
        poll_interval_ms=daemon.poll_interval_ms,
        started_at_ms=daemon.started_at_ms,
        last_tick_ms=daemon.last_tick_ms,
        tick_count=daemon.tick_count,
        open_alerts=sum(each.status == "open" for each in stored),
        unacked_alerts=sum(each.status == "open" and not each.acked for each in stored),
        not_checked=daemon.not_checked or None,
    )


def tick(call: Call, max_files: int = 0) -> Tick | None:
    """The result is None if the daemon is stopped."""
    file, done = call.runtime.keep(_file), None
    if is_started(call):
        # The index is updated outside the lock, and read inside it, so that ticks never go back in time.
        call.catch_up()
        with file.write() as db:
            if (daemon := read_daemon(file)).active:
                done = _tick(call, db, daemon)
    _switch(call).set(daemon.poll_interval_ms if done else None)
    if done is None:
        return None
    changed, _ = fit(done.changed_files, len(done.changed_files), Window(max_files, max_chars=4_000))
    return replace(done, changed_files=changed)


def tick_now(call: Call, max_files: int) -> Tick:
    if done := tick(call, max_files):
        return done
    raise InvalidInput("The daemon is stopped, so it has no baseline to compare with.", "Call daemon_start.")


def list_alerts(call: Call, window: Window, *, include_acked: bool, include_resolved: bool) -> Alerts:
    is_current = call.runtime.may_store and tick(call) is not None
    daemon, rows = read_daemon(call.runtime.keep(_file)), _stored(call, include_acked=include_acked)
    rows = [each for each in rows if include_resolved or each.status == "open"]
    kept, cut = fit(rows[window.offset :], len(rows), window)
    why = "This m1nd is read-only" if daemon.active else "The daemon is stopped (daemon_start starts it)"
    note = None if is_current else f"{why}, so the files were not checked for this reply."
    return Alerts(
        alerts=kept,
        total=len(rows),
        cut=cut,
        active=daemon.active,
        as_of_ms=daemon.last_tick_ms,
        note=note,
        not_checked=daemon.not_checked or None,
    )


def acknowledge(call: Call, alert_ids: Sequence[str], agent: str) -> Acked:
    with call.runtime.keep(_file).write() as db:
        count = alerts.acknowledge(db, alert_ids, agent)
    return Acked(count, len({each.strip() for each in alert_ids}) - count)


def remind(call: Call) -> None:
    """Tell an agent that is starting work of the alerts that nobody has seen."""
    with suppress(M1ndError):
        call.check_binding()
        if count := sum(each.status == "open" for each in _stored(call, include_acked=False)):
            call.notify(f"Open alerts at the daemon's last tick: {count}. `alerts_list` shows them.")


def check_locks_after_learning(call: Call) -> None:
    """Check the locks that are watched `on_learn`. Trouble here must not cost the feedback its reply."""
    try:
        if not any(lock.strategy == "on_learn" for lock in store_of(call).all(Lock)):
            return
        from m1nd_runtime.monitoring.alert_checks import lock_changes

        alert_changes = AlertChanges()
        # The index is read inside the lock, so that an older view cannot resolve a newer alert.
        call.release_snapshot()
        with call.runtime.keep(_file).write() as db:
            found = list(lock_changes(call, "on_learn"))
            alerts.reconcile(db, alerts.LOCK_CHANGED, found, alert_changes)
        if alert_changes.raised:
            call.notify("A watched lock has changed; `alerts_list` says how.")
    except M1ndError as error:
        call.notify(f"The watched locks were not checked. {error}")


def _tick(call: Call, db: sqlite3.Connection, daemon: Daemon) -> Tick:
    from m1nd_runtime.impact.changes.overlay import Overlay
    from m1nd_runtime.impact.changes.symbols import moved_files
    from m1nd_runtime.monitoring import alert_checks

    snapshot = call.snapshot
    edit = baseline.advance(db, snapshot, call.runtime.index.digests(snapshot.files_by_path))
    is_first, old = not daemon.tick_count, daemon.old_violations
    alert_changes, not_checked = AlertChanges(), {}
    is_watched = _watched(snapshot, daemon.watch_paths)

    def check(kind: str, find: Callable[[], Iterable[AlertCondition]]) -> None:
        try:
            found = list(find())
        except M1ndError as error:
            # Its alerts stay as they are: that nobody could look does not mean that all is well.
            not_checked[kind] = str(error)
        else:
            alerts.reconcile(db, kind, found, alert_changes)

    def within_paths(found: Iterable[AlertCondition]) -> list[AlertCondition]:
        return [
            each if any(map(is_watched, each.paths)) else replace(each, may_raise=False) for each in found
        ]

    def dangling() -> list[AlertCondition]:
        found, kept = alert_checks.dangling(
            snapshot, [*baseline.breaking_edits(db), *([] if is_first else [edit.old_texts])]
        )
        baseline.save_breaking_edits(db, kept)
        return within_paths(found)

    def violations() -> list[AlertCondition]:
        nonlocal old
        if old:
            old = alert_checks.violations_moved(
                old, moved_files(Overlay(snapshot, edit.old_texts), Overlay(snapshot, {}))
            )
        found = alert_checks.violations(snapshot)
        present = {each.key for each in found}
        # A violation that was fixed raises an alert if it comes back.
        preexisting = (
            present - alerts.open_keys(db, alerts.BOUNDARY_VIOLATION).keys()
            if old is None
            else present & set(old)
        )
        old = sorted(preexisting)
        return within_paths(each for each in found if each.key not in preexisting)

    if edit.changed or is_first or daemon.not_checked:
        check(alerts.DANGLING_USE, dangling)
        check(alerts.BOUNDARY_VIOLATION, violations)
    check(alerts.STALE_MEMORY, lambda: within_paths(alert_checks.stale_memories(call)))
    check(alerts.LOCK_CHANGED, lambda: alert_checks.lock_changes(call, "on_ingest"))
    counted = replace(daemon, last_tick_ms=now_ms(), tick_count=daemon.tick_count + 1)
    write_daemon(db, replace(counted, old_violations=old, not_checked=not_checked))
    raised, resolved = (
        fit(rows, len(rows), _ALERTS_SHOWN)[0] for rows in (alert_changes.raised, alert_changes.resolved)
    )
    counts = len(alert_changes.raised), len(alert_changes.resolved)
    return Tick(raised, resolved, *counts, edit.changed, len(edit.changed), not_checked or None)


def _watched(snapshot: Snapshot, watch_paths: Sequence[str]) -> Callable[[str], bool]:
    def test_for(given: str) -> Callable[[str], bool]:
        try:
            return scope_filter(snapshot, given)
        except NotFound:
            # What was in a watched folder matters most just after that folder is deleted.
            return lambda path: path == given or path.startswith(f"{given}/")

    tests = [test_for(each) for each in watch_paths]
    return lambda path: not tests or any(test(path) for test in tests)


def _stored(call: Call, *, include_acked: bool) -> list[Alert]:
    file = call.runtime.keep(_file)
    if not file.exists():
        return []
    with file.read() as db:
        return alerts.stored(db, include_acked=include_acked)


def _file(runtime: Runtime) -> DurableFile:
    return monitor_file(runtime.folders.data, worktree_key(runtime.workspace))


def _switch(call: Call) -> DaemonSwitch:
    """It is kept in the user's folder or the runtime folder, which a server finds without the registry."""
    users, own = call.runtime.user_folders.data, call.runtime.folders.data
    return DaemonSwitch(users if own.is_relative_to(users) else own, call.workspace.root)
