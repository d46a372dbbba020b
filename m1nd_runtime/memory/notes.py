"""L1GHT notes in the store. Each claim is a memory, addressed by its namespace, note and label."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any, get_args

from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.freshness import judge
from m1nd_runtime.memory.light import Claim, Note, one_line
from m1nd_runtime.memory.likeness import entities_in
from m1nd_runtime.memory.linking import link_new
from m1nd_runtime.memory.record import (
    ACTIVE,
    ANONYMOUS,
    ARCHIVED,
    CLAIM,
    FORGOTTEN,
    Anchor,
    Link,
    Memory,
    digest_of,
)
from m1nd_runtime.memory.store import Filter
from m1nd_runtime.memory.vocabulary import NoteState
from m1nd_runtime.redaction import redact_json

DEFAULT_NAMESPACE = "light"
_STATES = get_args(NoteState)
_KEPT_IN_DETAILS = ("ambiguity", "depends_on", "binds_to", "tests", "section")


@dataclass
class Rewrite:
    claims: list[Memory] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    retired: list[str] = field(default_factory=list)


def address_of(note: Note) -> tuple[str, str]:
    """Its namespace and label, as they are stored."""
    return redact_json(note.namespace or DEFAULT_NAMESPACE), redact_json(one_line(note.label))


def claims_of(bank: Bank, namespace: str, label: str) -> list[Memory]:
    claims = bank.store.select(Filter(namespace=namespace, note=label))
    return sorted(claims, key=lambda claim: claim.details.get("place", 0))


def note_of(claims: list[Memory]) -> Note:
    newest = max(claims, key=lambda claim: claim.updated_at)
    return Note(
        newest.note,
        list(map(claim_of, claims)),
        newest.details.get("note_state", "authored"),
        newest.author,
        min(claim.created_at for claim in claims),
        "" if newest.namespace == DEFAULT_NAMESPACE else newest.namespace,
        newest.details.get("header", {}),
    )


def claim_of(memory: Memory) -> Claim:
    kept: dict[str, Any] = {name: value for name, value in memory.details.items() if name in _KEPT_IN_DETAILS}
    kept |= {name: tuple(value) for name, value in kept.items() if isinstance(value, list)}
    cited = tuple(anchor.cited for anchor in memory.evidence)
    return Claim(
        memory.label,
        memory.text,
        memory.details.get("marker", "entity"),
        memory.confidence,
        evidence=cited,
        **kept,
    )


def would_downgrade(bank: Bank, note: Note, old: list[Memory]) -> str | None:
    """A weaker note does not replace a stronger one, unless that has gone stale."""
    if not old:
        return None
    before = note_of(old)
    sure = [
        max([each.confidence for each in side.claims if each.confidence is not None], default=None)
        for side in (before, note)
    ]
    if before.state in _STATES and _STATES.index(note.state) < _STATES.index(before.state):
        reason = f"it is {before.state}, and this one only {note.state}"
    elif sure[0] is not None and sure[1] is not None and sure[1] < sure[0]:
        reason = f"its confidence is {sure[0]}, and this one's {sure[1]}"
    else:
        return None
    return None if any(each.is_stale for each in judge(bank.checkout, old).values()) else reason


def write_note(bank: Bank, note: Note, anchors: dict[str, Anchor], *, reanchor: bool) -> Rewrite:
    """Make the store's note this one. Without `reanchor`, evidence that it cited before keeps its anchor."""
    rewrite, seen = Rewrite(), Counter[str]()
    namespace = note.namespace or DEFAULT_NAMESPACE
    with bank.store.writing():
        for place, claim in enumerate(note.claims):
            draft = bank.masked(_draft(note, claim, place, anchors))
            seen[draft.label] += 1
            key = digest_of(CLAIM, namespace, draft.note, draft.label, str(seen[draft.label]))
            draft = replace(
                draft, key=key, entities=tuple(dict.fromkeys([draft.label, *entities_in(draft.text)]))
            )
            if old := bank.store.with_key(key):
                memory = _rewrite(bank, old, draft, reanchor)
                if (
                    claim_of(memory) != claim_of(old)
                    or memory.state != old.state
                    or _digests(memory) != _digests(old)
                ):
                    rewrite.changed.append(old.id)
            else:
                memory = bank.create(draft)
                link_new(bank, memory)
                rewrite.added.append(memory.id)
            rewrite.claims.append(memory)
        kept = {memory.id for memory in rewrite.claims}
        for old in claims_of(bank, namespace, rewrite.claims[0].note if kept else note.label):
            if old.id not in kept:
                bank.revise(
                    replace(old, state=ARCHIVED),
                    "archived: its note was rewritten without it",
                    note.author or ANONYMOUS,
                )
                rewrite.retired.append(old.id)
        for memory in rewrite.claims:
            _link_dependencies(bank, memory, rewrite.claims)
    return rewrite


def _draft(note: Note, claim: Claim, place: int, anchors: dict[str, Anchor]) -> Memory:
    details = {name: getattr(claim, name) for name in _KEPT_IN_DETAILS}
    details = {
        name: list(map(one_line, value)) if isinstance(value, tuple) else one_line(value)
        for name, value in details.items()
    }
    details |= {"marker": claim.kind, "place": place, "note_state": note.state, "header": note.header}
    return Memory(
        claim.text.replace("\r\n", "\n").strip() or one_line(claim.label),
        kind=CLAIM,
        label=one_line(claim.label),
        confidence=claim.confidence,
        author=note.author or ANONYMOUS,
        namespace=note.namespace or DEFAULT_NAMESPACE,
        evidence=tuple(anchors[each] for each in dict.fromkeys(claim.evidence) if each in anchors),
        note=one_line(note.label),
        details={name: value for name, value in details.items() if value},
        created_at=note.created_at,
    )


def _digests(memory: Memory) -> list[tuple[str, str]]:
    return [(anchor.cited, anchor.digest) for anchor in memory.evidence]


def _rewrite(bank: Bank, old: Memory, draft: Memory, reanchor: bool) -> Memory:
    is_reworded = draft.text != old.text
    if old.state == FORGOTTEN and not (reanchor or is_reworded):
        bank.notify(f"{old.id} was retracted, and stays so. `m1nd memory restore {old.id}` brings it back.")
        return old
    earlier = {anchor.cited: anchor for anchor in old.anchors}
    # Mending one claim of a file by hand vouches for that claim, not for the others.
    evidence = tuple(
        earlier.get(anchor.cited, anchor) if anchor.problem or not (reanchor or is_reworded) else anchor
        for anchor in draft.evidence
    )
    new = replace(old, text=draft.text, confidence=draft.confidence, details=draft.details, state=ACTIVE)
    if _digests(replace(old, evidence=evidence)) != _digests(old) or is_reworded:
        commit, branch = bank.checkout.head()
        new = replace(new, evidence=evidence, commit=commit, branch=branch)
    if is_reworded:
        new = replace(
            new,
            author=draft.author,
            entities=draft.entities,
            confirmed_by=(),
            created_at=max(bank.now, old.created_at),
        )
    return old if new == old else bank.revise(new, "rewritten", draft.author)


def _link_dependencies(bank: Bank, memory: Memory, siblings: list[Memory]) -> None:
    for link in bank.store.links_of([memory.id], "depends_on"):
        if link.source == memory.id and link.origin == "note":
            bank.store.remove_link(link)
    for name in memory.details.get("depends_on", ()):
        targets = [each for each in siblings if each.label == name] or claims_of(
            bank, memory.namespace, name
        )[:5]
        for target in targets:
            if target.id != memory.id:
                bank.store.put_link(Link(memory.id, target.id, "depends_on", 1.0, "note"))
