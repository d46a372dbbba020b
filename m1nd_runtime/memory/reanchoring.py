"""Anchoring a memory again, without ever losing what it was anchored to."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.memory.anchors.freshness import FILE_MISSING, AnchorSearch
from m1nd_runtime.memory.anchors.locating import CodeLocator
from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.record import Anchor, Memory
from m1nd_runtime.wire import clip


def lost_evidence(old: Memory, new: Sequence[Anchor]) -> Anchor | None:
    """Find new evidence that was not found, and would take the place of code that is being watched."""
    if not old.anchors:
        return None
    unresolved = [each for each in new if each.problem]
    if len(unresolved) < len(new):
        # An address is never read, and what was unresolved before is no loss.
        known = {each.cited for each in old.evidence if each.problem}
        unresolved = [each for each in unresolved if "://" not in each.cited and each.cited not in known]
    return next(iter(unresolved), None)


def refuse_lost_evidence(old: Memory, new: Sequence[Anchor]) -> None:
    if wrong := lost_evidence(old, new):
        raise _not_found(wrong)


def keeping_anchors(old: Memory, new: Sequence[Anchor]) -> tuple[Anchor, ...]:
    """A write that stores more than evidence is not refused, so the old anchors stay beside the new."""
    cited = {each.cited for each in new if not each.problem}
    kept = [each for each in old.anchors if each.cited not in cited] if lost_evidence(old, new) else []
    return (*kept, *(each for each in new if all(each.cited != other.cited for other in kept)))


def still_holds(bank: Bank, memory_id: str, author: str, moved: Mapping[str, str] | None = None) -> Memory:
    """Anchor each piece of evidence to what it has become. `moved` cites anew those that cannot be followed.

    What was cited is not looked up again: its line numbers and names may have come to mean other code.
    """
    old = bank.find(memory_id)
    moved = {cited: now for cited, now in (moved or {}).items() if now.strip()}
    given = bank.anchor(moved.values())
    if wrong := next((each for each in given.values() if each.problem), None):
        raise _not_found(wrong)
    locator = CodeLocator(bank.working_tree, bank.working_tree.snapshot)
    evidence = tuple(
        given[moved[each.cited]] if each.cited in moved else _followed(locator, each, old.commit)
        for each in old.evidence
    )
    with bank.store.writing():
        current = bank.find(old.id)
        if (current.text, current.evidence) != (old.text, old.evidence):
            raise InvalidInput(f"Memory {old.id} has just been changed.", "Look at it again.")
        if evidence == current.evidence:
            return current
        commit, branch = bank.working_tree.history.head()
        return bank.revise(
            replace(current, evidence=evidence, commit=commit, branch=branch), "reanchored", author
        )


def _followed(locator: CodeLocator, anchor: Anchor, commit: str) -> Anchor:
    from m1nd_runtime.memory.anchors.anchoring import on_file, on_passage, on_symbol

    path = None if anchor.problem else locator.tree.local(anchor.path)
    if path is None:
        return anchor
    search = AnchorSearch(locator, anchor, path, commit)
    finding = search.find()
    now = None
    if search.node:
        now = on_symbol(locator, anchor.cited, search.node)
    elif search.span:
        now = on_passage(locator, anchor.cited, finding.path or path, *search.span)
    elif not anchor.line and finding.status != FILE_MISSING:
        now = on_file(locator, anchor.cited, finding.path or path)
    if now is None and finding.is_stale:
        raise InvalidInput(
            f"m1nd cannot tell what became of {clip(anchor.cited, 200)}. {finding.reason}",
            "Nothing was changed. Cite it as it is now: a path, path:line or a symbol.",
        )
    return now or anchor


def _not_found(anchor: Anchor) -> InvalidInput:
    return InvalidInput(
        f"The evidence {clip(anchor.cited, 200)!r} cannot be anchored. {anchor.problem}",
        "Nothing was changed: the memory keeps the evidence that it had.",
    )
