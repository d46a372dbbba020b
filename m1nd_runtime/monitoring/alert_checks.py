"""What there is to raise an alert about, as impact, structure, memory and the locks each judge it."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from m1nd_runtime.impact.changes.dangling_uses import DanglingUse, dangling_uses
from m1nd_runtime.impact.changes.overlay import Overlay
from m1nd_runtime.index.snapshot import Snapshot, node_id_of
from m1nd_runtime.investigations.lock_diff import changes_in
from m1nd_runtime.investigations.marks import MISSING, UNCHECKED
from m1nd_runtime.investigations.records import Lock
from m1nd_runtime.investigations.store import store_of
from m1nd_runtime.investigations.symbol_tracker import SymbolTracker
from m1nd_runtime.memory.anchors.freshness import check_freshness
from m1nd_runtime.memory.banks import open_bank
from m1nd_runtime.memory.storage.store import Filter
from m1nd_runtime.monitoring.alerts import ERROR, WARNING, AlertCondition, AlertDetails
from m1nd_runtime.monitoring.baseline import OldTexts
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.structure.dependencies import dependencies
from m1nd_runtime.structure.manifest import load_manifest
from m1nd_runtime.structure.violations import Violation, bound_by_rules, violations_among
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.worktrees import worktree_key

_MOST_EVIDENCE = 5


def dangling(snapshot: Snapshot, edits: Sequence[OldTexts]) -> tuple[list[AlertCondition], list[OldTexts]]:
    """Return a condition for each lost definition, and the edits that must be checked again next time."""
    now = Overlay(snapshot, {})
    found: dict[str, dict[tuple[str, int], DanglingUse]] = defaultdict(dict)
    kept, half_typed = [], set()
    for old_texts in edits:
        rows = dangling_uses(Overlay(snapshot, old_texts), now)
        if any((row.file_path, row.line) not in found[row.was] for row in rows):
            # After a switch of branches, only the files that lost something are worth parsing on every tick.
            defining_files = {_path_of(row.was) for row in rows}
            fewer = {path: text for path, text in old_texts.items() if path in defining_files}
            is_enough = fewer != old_texts and dangling_uses(Overlay(snapshot, fewer), now) == rows
            kept.append(fewer if is_enough else old_texts)
        is_unparsed = any(map(now.problem, old_texts))
        for row in rows:
            if row.doubt and is_unparsed:
                half_typed.add(row)
            found[row.was].setdefault((row.file_path, row.line), row)
    # A deleted file raises one alert, however much it defined.
    deleted = {was: node_id_of(_path_of(was)) for was in found if _path_of(was) not in now.languages}
    for was, file in deleted.items():
        found[file] |= found[was]
    conditions = [_dangling_condition(was, list(rows.values()), half_typed) for was, rows in found.items()]
    return [
        each if deleted.get(each.key, each.key) == each.key else replace(each, may_raise=False)
        for each in conditions
    ], kept


def _dangling_condition(was: str, rows: list[DanglingUse], half_typed: set[DanglingUse]) -> AlertCondition:
    """A file that does not parse while it is being typed neither raises an alert nor resolves one."""
    rows = sorted(rows, key=lambda row: (row.doubt is not None, row.file_path, row.line))
    uses = "1 use" if len(rows) == 1 else f"{len(rows)} uses"
    doubt = f" This is not certain: {rows[0].doubt}" if rows[0].doubt else ""
    details = AlertDetails(
        ERROR if any(row.resolution == "exact" for row in rows) else WARNING,
        f"{uses} of {was} can no longer reach it.{doubt}",
        rows[0].file_path,
        rows[0].line,
        [f"{row.file_path}:{row.line}" for row in rows[:_MOST_EVIDENCE]],
        "Update these uses, or put it back.",
    )
    return AlertCondition(
        was,
        details,
        (_path_of(was), *(row.file_path for row in rows)),
        may_raise=not half_typed.issuperset(rows),
    )


def violations(snapshot: Snapshot) -> list[AlertCondition]:
    """Return a condition for each file and module that it must not use. A broken manifest raises."""
    manifest = load_manifest(snapshot.workspace)
    if not manifest.modules:
        return []
    files = bound_by_rules(snapshot, manifest, snapshot.files.values())
    groups: dict[str, list[Violation]] = defaultdict(list)
    for each in violations_among(manifest, dependencies(snapshot, files)):
        groups[json.dumps([each.file_path, each.from_module, each.to_module])].append(each)
    return [
        AlertCondition(
            key,
            AlertDetails(
                ERROR if first.blocks else WARNING,
                f"{first.from_module} must not use {first.to_module} (rule `{first.rule}`).",
                first.file_path,
                first.line,
                [f"{each.file_path}:{each.line} uses {each.target_path}" for each in group[:_MOST_EVIDENCE]],
                "Remove the dependency, or change xray.manifest.json.",
            ),
            (first.file_path,),
        )
        for key, group in groups.items()
        for first in group[:1]
    ]


def violations_moved(keys: Sequence[str], origins: Mapping[str, str]) -> list[str]:
    """The same violations, for files that have new paths."""
    now = {old: new for new, old in origins.items()}
    return [json.dumps([now.get(path, path), *rule]) for path, *rule in map(json.loads, keys)]


def stale_memories(call: Call) -> Iterator[AlertCondition]:
    with open_bank(call) as bank:
        memories = bank.store.select(Filter(anchored=True)) if bank.store.exists() else []
        superseded = bank.successors(each.id for each in memories) if memories else {}
        memories = [each for each in memories if each.id not in superseded and each.status != "refuted"]
        statuses = check_freshness(bank.working_tree, memories)
    for memory in memories:
        status = statuses[memory.id]
        if stale := [each for each in status.findings if each.is_stale]:
            details = AlertDetails(
                WARNING,
                f"Memory {memory.id} is stale: {clip(memory.text, 200)}",
                stale[0].path,
                stale[0].line,
                [each.reason or "" for each in stale[:_MOST_EVIDENCE]],
                "If it still holds, `update_node` with its evidence; otherwise `forget` it.",
            )
            # A memory from another branch is about other code.
            yield AlertCondition(
                memory.id,
                details,
                tuple(each.path or "" for each in stale),
                may_raise=status.branch is None,
            )


def lock_changes(call: Call, strategy: str) -> Iterator[AlertCondition]:
    """Check this worktree's watched locks. Only those with this strategy raise a new alert."""
    tracker = SymbolTracker(call)
    for lock in store_of(call).all(Lock):
        if lock.strategy == "manual" or lock.worktree != worktree_key(call.workspace):
            continue
        changes = changes_in(tracker, lock)
        hint = f"See `lock_diff`; `lock_rebase` accepts the change. Its agent_id is {lock.agent_id}."
        details_by_subject = {
            each.was or each.node_id: AlertDetails(
                ERROR if each.status == MISSING else WARNING,
                f"In {lock.id}, {each.node_id} is {each.status}.",
                _path_of(each.node_id),
                each.line,
                [each.diff] if each.diff else [f"It was {each.was}."] if each.was else None,
                hint,
            )
            for each in changes.nodes
            if each.status != UNCHECKED
        }
        # An edge of a node that is reported says nothing more.
        reported = {each.node_id for each in changes.nodes}
        lost = {each.node_id for each in changes.nodes if each.status == MISSING}
        locked = {each.mark.node_id for each in lock.nodes}
        others = [
            f"{each.status}: {each.source} {each.relation} {each.target}"
            for each in changes.edges
            if each.source not in reported and each.target not in lost and each.source in locked
        ]
        if others:
            message = f"In {lock.id}, unchanged code now leads elsewhere."
            details_by_subject["edges"] = AlertDetails(
                WARNING, message, None, None, others[:_MOST_EVIDENCE], hint
            )
        for subject, details in details_by_subject.items():
            yield AlertCondition(
                f"{lock.id} {lock.baseline_at_ms} {subject}", details, may_raise=lock.strategy == strategy
            )


def _path_of(node_id: str) -> str:
    return node_id.split("::")[1]
