"""Creating, comparing, rebasing and releasing locks."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.investigations import lock_diff
from m1nd_runtime.investigations.lock_diff import EdgeChange
from m1nd_runtime.investigations.marks import TrackedNode
from m1nd_runtime.investigations.records import Lock
from m1nd_runtime.investigations.store import new_id, store_of
from m1nd_runtime.investigations.symbol_tracker import SymbolTracker
from m1nd_runtime.limits import REPLY_CHARS
from m1nd_runtime.reply.budget import Window, fit
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.wire import wire_size
from m1nd_runtime.workspace.worktrees import worktree_key

_SHOWN_ROOTS = 20


@dataclass(frozen=True)
class Locked:
    lock_id: str
    scope: str
    root_nodes: list[str]
    baseline_nodes: int
    baseline_edges: int
    baseline_at_ms: int
    strategy: str


@dataclass(frozen=True)
class LockDiff:
    lock_id: str
    no_changes: bool
    counts: dict[str, int]
    nodes: list[TrackedNode]
    edges: list[EdgeChange]
    truncated: bool
    baseline_at_ms: int


@dataclass(frozen=True)
class Released:
    lock_id: str
    released: bool = True


def create(
    call: Call,
    agent: str,
    scope: str,
    roots: Sequence[str],
    *,
    radius: int | None,
    query: str | None,
    path: Sequence[str],
) -> Locked:
    for name, value, its_scope in (("query", query, "query_neighborhood"), ("path_nodes", path, "path")):
        if bool(value) != (scope == its_scope):
            raise InvalidInput(
                f"lock_create: `{name}` and the scope {its_scope} go together.", "Give both or neither."
            )
    if scope == "node" and radius:
        raise InvalidInput("lock_create: the scope node has no radius.", "Use the scope subgraph.")
    hops = int(scope == "subgraph") if radius is None else radius
    tracker = SymbolTracker(call)
    lock = Lock(new_id(Lock), agent, worktree_key(call.workspace), scope, hops, query)
    nodes = lock_diff.roots_for(tracker, lock, [*roots, *path])
    return _summary(store_of(call).put(lock_diff.with_baseline(tracker, lock, nodes)))


def diff(call: Call, lock_id: str, chars: int | None) -> LockDiff:
    lock = store_of(call).get(Lock, lock_id)
    found = lock_diff.changes_in(SymbolTracker(call), lock)
    budget = chars or REPLY_CHARS
    for_nodes = max(1, budget - min(wire_size(found.edges), budget // 3))
    nodes, cut = fit(found.nodes, len(found.nodes), Window(len(found.nodes), max_chars=for_nodes))
    for_edges = max(1, budget - wire_size(nodes))
    edges, edge_cut = fit(found.edges, len(found.edges), Window(len(found.edges), max_chars=for_edges))
    counts = Counter([f"nodes_{each.status}" for each in found.nodes])
    counts.update(f"edges_{each.status}" for each in found.edges)
    was_cut = cut.truncated or edge_cut.truncated
    return LockDiff(
        lock_id=lock.id,
        no_changes=not counts,
        counts=dict(counts),
        nodes=nodes,
        edges=edges,
        truncated=was_cut,
        baseline_at_ms=lock.baseline_at_ms,
    )


def rebase(call: Call, lock_id: str) -> Locked:
    tracker = SymbolTracker(call)

    def rebased(lock: Lock) -> Lock:
        roots = lock_diff.surviving_roots(tracker, lock)
        if not roots:
            raise InvalidInput(f"All the roots of {lock.id} are gone.", "Release it, and make another.")
        if lost := sum(locked.is_root for locked in lock.nodes) - len(roots):
            call.notify(f"Roots that are gone, and are no longer part of the lock: {lost}.")
        return lock_diff.with_baseline(tracker, lock, roots)

    return _summary(store_of(call).change(Lock, lock_id, rebased))


def set_strategy(call: Call, lock_id: str, strategy: str) -> Locked:
    return _summary(store_of(call).change(Lock, lock_id, lambda lock: replace(lock, strategy=strategy)))


def release(call: Call, lock_id: str) -> Released:
    return Released(store_of(call).remove(Lock, lock_id).id)


def _summary(lock: Lock) -> Locked:
    roots = [locked.mark.node_id for locked in lock.nodes if locked.is_root][:_SHOWN_ROOTS]
    sizes = len(lock.nodes), len(lock.edges)
    return Locked(lock.id, lock.scope, roots, *sizes, lock.baseline_at_ms, lock.strategy)
