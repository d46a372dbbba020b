"""The one write path: adding, reinforcing, changing, forgetting and restoring."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from m1nd_runtime.errors import InvalidInput, NotFound
from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.drafts import NewMemory
from m1nd_runtime.memory.expiry import (
    expiry_for,
    is_marked_to_expire,
    is_transient,
    parse_expiry,
    renewed,
    revived,
    with_expiry,
)
from m1nd_runtime.memory.garbage_collection import enforce_cap
from m1nd_runtime.memory.linking import SimilarMemory, link, link_new
from m1nd_runtime.memory.reanchoring import refuse_lost_evidence
from m1nd_runtime.memory.record import (
    ACTIVE,
    ANONYMOUS,
    FORGOTTEN,
    IMPORTANCE_OF_LEVEL,
    SUPERSEDES,
    Anchor,
    Memory,
)
from m1nd_runtime.memory.repeats import is_repeat
from m1nd_runtime.memory.similarity import entities_in
from m1nd_runtime.memory.storage.store import Filter
from m1nd_runtime.memory.views import MemoryMention
from m1nd_runtime.reply.budget import some
from m1nd_runtime.wire import clip

_CONFIRMATION_BONUS = 0.03
_CONFIRMATIONS_TO_OBSERVE = 3


@dataclass(frozen=True)
class UnresolvedEvidence:
    cited: str
    reason: str


@dataclass(frozen=True)
class MemoryWrite:
    id: str
    action: str
    version: int
    candidates: list[SimilarMemory] | None = None
    unresolved_evidence: list[UnresolvedEvidence] | None = None
    superseded: list[str] | None = None
    redacted: bool | None = None
    archived: list[MemoryMention] | None = None
    """These were archived to stay under the user's cap."""
    undo: str | None = None


def unresolved(anchors: Iterable[Anchor]) -> list[UnresolvedEvidence] | None:
    return (
        some(
            [UnresolvedEvidence(clip(each.cited, 200), each.problem) for each in anchors if each.problem],
            3_000,
        )
        or None
    )


def remember(bank: Bank, new: NewMemory, scope: Filter, supersedes: Sequence[str] = ()) -> MemoryWrite:
    """Store one memory. Without a namespace, the same text in any namespace is the same memory."""
    return store_all(bank, [new], scope, supersedes, anywhere=scope.namespace is None)[0]


def store_all(
    bank: Bank,
    given: Sequence[NewMemory],
    scope: Filter,
    supersedes: Sequence[str] = (),
    *,
    anywhere: bool = False,
) -> list[MemoryWrite]:
    """Store all or none. With `anywhere`, the same text in any namespace or kind is the same memory."""
    anchors = bank.anchor(cited for each in given for cited in each.evidence)
    drafts = [
        each.to_record(anchors, now=bank.now, namespace=scope.namespace, workspace=scope.workspace)
        for each in given
    ]
    clean = [bank.masked(draft) for draft in drafts]
    embeddings = bank.semantic_index.embed(*(draft.wording for draft in clean)) if bank.semantic_index else []
    results = []
    with bank.store.writing():
        for position, draft in enumerate(clean):
            memory, action = add(bank, draft, anywhere=anywhere)
            if bank.semantic_index and embeddings and action == "added":
                bank.semantic_index.keep([(memory, embeddings[position])])
            candidates = link_new(bank, memory) if action == "added" else []
            # The new one is in the store before any old one steps back.
            replaced = [
                each for each in dict.fromkeys(bank.find(each).id for each in supersedes) if each != memory.id
            ]
            for each in replaced:
                _supersede(bank, memory.id, each)
            candidates = [each for each in candidates if each.id not in replaced]
            problems, was_masked = unresolved(draft.evidence), draft is not drafts[position] or None
            results.append(
                MemoryWrite(
                    id=memory.id,
                    action=action,
                    version=memory.version,
                    candidates=candidates,
                    unresolved_evidence=problems,
                    superseded=replaced or None,
                    redacted=was_masked,
                )
            )
        archived = enforce_cap(bank, {each.id for each in results})
    return [*results[:-1], replace(results[-1], archived=archived or None)]


def store_batch(bank: Bank, given: Sequence[NewMemory], scope: Filter) -> list[MemoryWrite]:
    """Store all or none, and shorten the results so that they fit in one reply."""
    results = store_all(bank, given, scope)
    room = 10_000 // len(results)
    return [
        replace(
            each,
            candidates=some([each for each in each.candidates or () if each.relation != "similar"], room // 2)
            or None,
            unresolved_evidence=each.unresolved_evidence
            and (
                some(each.unresolved_evidence, room)
                or [UnresolvedEvidence(clip(each.unresolved_evidence[0].cited, 40), "See `get_node`.")]
            ),
        )
        for each in results
    ]


def _supersede(bank: Bank, new: str, old: str) -> None:
    # Going back to an earlier belief turns the old link round.
    for each in bank.store.links_of([new], SUPERSEDES):
        if each.target == new:
            bank.store.remove_link(each)
    link(bank, new, old, SUPERSEDES)


def add(bank: Bank, draft: Memory, *, anywhere: bool = False) -> tuple[Memory, str]:
    """Call this within a write, with a draft that is already masked."""
    if not draft.text.strip():
        raise InvalidInput("A memory cannot be empty.", "Say what should be remembered.")
    repeats = [each for each in bank.store.with_text(draft.text) if _is_same(each, draft, anywhere)]
    if living := [each for each in repeats if each.state == ACTIVE]:
        if successor := bank.successors([living[0].id]).get(living[0].id):
            bank.notify(
                f"{living[0].id} has this text and was superseded by {successor}."
                " To go back to it, pass that id as `supersedes`."
            )
        if draft.importance >= IMPORTANCE_OF_LEVEL[4] > living[0].importance and not living[0].pinned:
            bank.notify(
                "A repeat does not raise a memory's importance."
                f" `m1nd memory edit {living[0].id} --pin` keeps it from being collected."
            )
        return _reinforce(bank, living[0], draft)
    if retracted := [each for each in repeats if each.state == FORGOTTEN]:
        bank.notify(f"The same text was retracted before as {retracted[-1].id} ({retracted[-1].change}).")
    entities = _merged(draft.entities, entities_in(draft.wording))
    if draft.expires_at is None:
        draft = replace(draft, expires_at=expiry_for(draft.kind, draft.created_at or bank.now))
    else:
        draft = with_expiry(draft, draft.expires_at)
    return bank.create(replace(draft, entities=entities, tags=_merged(draft.tags))), "added"


def _is_same(old: Memory, new: Memory, anywhere: bool) -> bool:
    if anywhere:
        return True
    if (old.namespace, old.workspace) != (new.namespace, new.workspace):
        return False
    same_label = is_repeat(f"{old.label or old.text} {old.text}", f"{new.label} {old.text}")
    return not new.label or (
        same_label and old.kind in (new.kind, "general") and new.summary in ("", old.summary)
    )


def _merged(*lists: Iterable[str]) -> tuple[str, ...]:
    first: dict[str, str] = {}
    for name in (name.strip() for names in lists for name in names):
        first.setdefault(name.casefold(), name)
    return tuple(filter(None, first.values()))


def _reinforce(bank: Bank, old: Memory, new: Memory) -> tuple[Memory, str]:
    """Saying a thing again proves nothing, unless someone else says it or there is new evidence."""
    evidence = {_location(anchor): anchor for anchor in old.evidence}
    digests = {anchor.digest for anchor in old.anchors}
    has_new_evidence = reanchored = False
    for anchor in new.evidence:
        earlier = [
            location
            for location, each in evidence.items()
            if location == _location(anchor) or each.cited == anchor.cited
        ]
        if anchor.digest in digests or (anchor.problem and earlier):
            continue
        reanchored |= any(evidence.pop(location).problem is None for location in earlier)
        has_new_evidence |= anchor.problem is None and not reanchored
        evidence[_location(anchor)] = anchor
    memory = replace(
        _with_longer_expiry(bank, old, new),
        evidence=tuple(evidence.values()),
        tags=_merged(old.tags, new.tags),
        entities=_merged(old.entities, new.entities),
    )
    if reanchored or has_new_evidence:
        commit, branch = bank.working_tree.history.head()
        memory = replace(memory, commit=commit, branch=branch)
    if has_new_evidence or new.author not in (ANONYMOUS, old.author, *old.confirmed_by):
        confirmed_by = (*old.confirmed_by, new.author)
        label = "inferred" if old.epistemic_label == "unknown" else old.epistemic_label
        if len(confirmed_by) >= _CONFIRMATIONS_TO_OBSERVE and label in ("inferred", "assumed"):
            label = "observed"
        importance = min(1.0, round(old.importance + _CONFIRMATION_BONUS, 3))
        memory = replace(memory, confirmed_by=confirmed_by, epistemic_label=label, importance=importance)
        return bank.revise(renewed(memory, bank.now), "confirmed", new.author), "reinforced"
    if memory == old:
        return old, "skipped"
    action = "reanchored" if reanchored else "updated"
    return bank.revise(memory, action, new.author), action


def _with_longer_expiry(bank: Bank, old: Memory, new: Memory) -> Memory:
    """A repeat is not stored, so the memory that stands for it must last as long as it would have."""
    if not (is_transient(old) or is_marked_to_expire(old)):
        if new.expires_at is not None and new.expires_at != old.expires_at:
            bank.notify(f"A repeat gives no expiry. `m1nd memory edit {old.id} --expires TIME` does.")
        return old
    if new.expires_at is not None:
        return with_expiry(old, new.expires_at) if new.expires_at > (old.expires_at or 0) else old
    if is_transient(new):
        return old
    bank.notify(f"{old.id} was to expire. It has been stored again without an expiry, so it stays.")
    return with_expiry(replace(old, kind=new.kind) if is_transient(old) else old, None)


def _location(anchor: Anchor) -> tuple[str, str, int]:
    return (anchor.path or anchor.cited, anchor.symbol, 0 if anchor.symbol else anchor.line)


def update(
    bank: Bank,
    memory_id: str,
    author: str,
    changes: dict[str, Any],
    evidence: Sequence[str] | None = None,
    expires: str | None = None,
) -> MemoryWrite:
    """`changes` are fields of the record, of which those that are None stay as they are.

    New `evidence` replaces the old, and is anchored as it is now.
    """
    changes = {
        name: value.strip() if isinstance(value, str) else value
        for name, value in changes.items()
        if value is not None
    }
    anchors = tuple(bank.anchor(evidence or ()).values())
    with bank.store.writing():
        old = bank.find(memory_id)
        if "label" in changes and old.key:
            raise InvalidInput(
                f"The label of {old.id} is its address, and cannot change.",
                "Write it again under the new label, and forget this one.",
            )
        if "label" in changes and old.text == old.label:
            changes = {"text": changes["label"], **changes}
        new = replace(old, **changes)
        if expires:
            new = with_expiry(new, parse_expiry(expires, bank.now))
            if new.expires_at is None and is_transient(new):
                # Its kind would still make it expire.
                new = replace(new, pinned=True)
        if not new.text.strip():
            raise InvalidInput("A memory cannot be empty.", "`forget` retracts one.")
        if evidence is not None:
            refuse_lost_evidence(old, anchors)
            commit, branch = bank.working_tree.history.head()
            new = replace(new, evidence=anchors, commit=commit, branch=branch)
        new = bank.masked(new)
        if new == old:
            return MemoryWrite(old.id, "unchanged", old.version)
        if new.text != old.text:
            # Those who confirmed the old words have not seen these.
            kept = set(old.entities) - set(entities_in(old.wording))
            entities = _merged([each for each in old.entities if each in kept], entities_in(new.wording))
            details = {name: value for name, value in new.details.items() if name != "value"}
            new = replace(new, confirmed_by=(), entities=entities, author=author, details=details)
            new = renewed(new, bank.now)
        memory = bank.revise(new, "updated", author)
    return MemoryWrite(
        id=memory.id,
        action="updated",
        version=memory.version,
        unresolved_evidence=unresolved(anchors),
        redacted=bank.has_masked or None,
    )


def forget(bank: Bank, memory_id: str, author: str, reason: str = "") -> MemoryWrite:
    with bank.store.writing():
        memory = bank.find(memory_id, active=False)
        if memory.state == FORGOTTEN:
            return MemoryWrite(memory.id, "unchanged", memory.version)
        memory = bank.revise(
            replace(memory, state=FORGOTTEN), f"forgotten: {reason}" if reason else "forgotten", author
        )
    return MemoryWrite(memory.id, "forgotten", memory.version, undo=f"m1nd memory restore {memory.id}")


def restore(bank: Bank, memory_id: str, author: str, version: int | None = None) -> MemoryWrite:
    """Bring back a forgotten or archived memory, or an earlier version, as the newest version."""
    with bank.store.writing():
        current = bank.find(memory_id, active=False)
        if version is None and current.state == ACTIVE:
            return MemoryWrite(current.id, "unchanged", current.version)
        wanted = next(
            (
                each
                for each in bank.store.versions(current.id)
                if each.version == (version or current.version)
            ),
            None,
        )
        if wanted is None:
            raise NotFound(
                f"Memory {current.id} has no version {version}.", f"It has versions 1 to {current.version}."
            )
        back = replace(revived(wanted, bank.now), state=ACTIVE, version=current.version)
        memory = bank.revise(back, f"restored version {version}" if version else "restored", author)
    return MemoryWrite(memory.id, "restored", memory.version)
