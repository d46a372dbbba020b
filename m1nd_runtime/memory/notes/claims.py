"""L1GHT notes in the store. Each claim is a memory, addressed by its namespace, note and label."""

from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, Literal, get_args

from m1nd_runtime.memory.anchors.freshness import check_freshness
from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.drafts import NewMemory
from m1nd_runtime.memory.expiry import is_marked_to_expire, revived, with_expiry
from m1nd_runtime.memory.linking import link_new
from m1nd_runtime.memory.notes.light import Note, NoteClaim, one_line
from m1nd_runtime.memory.notes.matching import match_claims
from m1nd_runtime.memory.reanchoring import keeping_anchors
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
from m1nd_runtime.memory.repeats import is_repeat
from m1nd_runtime.memory.similarity import entities_in
from m1nd_runtime.memory.storage.store import Filter
from m1nd_runtime.memory.vocabulary import NoteState
from m1nd_runtime.redaction import redact_json

DEFAULT_NAMESPACE = "light"
_STATES = get_args(NoteState)
_OUTDATED = "outdated"
_KEPT_IN_DETAILS = ("ambiguity", "depends_on", "binds_to", "tests", "section")


@dataclass
class NoteWrite:
    claims: list[Memory] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    retired: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    """The stored claims that the note did not speak of."""
    same_label: list[str] = field(default_factory=list)
    """The kept claims that share their label with an added one."""
    refused: dict[str, str] = field(default_factory=dict)
    """The stored claims that stand against weaker ones, each with the reason."""


def address_of(note: Note) -> tuple[str, str]:
    """Give a note's namespace and label as they are stored."""
    return redact_json(note.namespace or DEFAULT_NAMESPACE), redact_json(one_line(note.label))


def claims_of(bank: Bank, namespace: str, label: str) -> list[Memory]:
    claims = bank.store.select(Filter(namespace=namespace, note=label))
    return sorted(claims, key=lambda claim: claim.details.get("place", 0))


def note_of(claims: list[Memory]) -> Note:
    """A note's claims may have come from several writes.

    It is only as well checked as the weakest of them.
    """
    in_order = sorted(claims, key=lambda claim: claim.updated_at)
    newest = in_order[-1]
    return Note(
        label=newest.note,
        claims=list(map(claim_of, claims)),
        state=min(map(_state_of, reversed(in_order)), key=_strength),
        author=newest.author,
        created_at=min(claim.created_at for claim in claims),
        namespace="" if newest.namespace == DEFAULT_NAMESPACE else newest.namespace,
        header={name: value for claim in in_order for name, value in claim.details.get("header", {}).items()},
    )


def _state_of(claim: Memory) -> str:
    return str(claim.details.get("note_state", "authored"))


def _strength(state: str) -> int:
    """A file may give a state of its own making."""
    return _STATES.index(state if state in _STATES else "authored")


def claim_of(memory: Memory) -> NoteClaim:
    kept: dict[str, Any] = {name: value for name, value in memory.details.items() if name in _KEPT_IN_DETAILS}
    kept |= {name: tuple(value) for name, value in kept.items() if isinstance(value, list)}
    cited = tuple(anchor.cited for anchor in memory.evidence)
    return NoteClaim(
        memory.label,
        memory.text,
        memory.details.get("marker", "entity"),
        memory.confidence,
        evidence=cited,
        **kept,
    )


def write_note(
    bank: Bank,
    note: Note,
    anchors: dict[str, Anchor],
    *,
    reanchor: bool,
    omitted: Literal["keep", "retire own", "retire"] = "keep",
    refuse_weaker: bool = False,
) -> NoteWrite:
    """Store the note's claims. Without `reanchor`, evidence that a claim cited before keeps its anchor.

    `omitted` is the fate of the stored claims that the note does not speak of. To `retire` them all is only
    right for a writer who had them all in view, as one who edits the note's file has.
    """
    rewrite, author = NoteWrite(), note.author or ANONYMOUS
    namespace, label = address_of(note)
    drafts = [_draft(bank, note, claim, place, anchors) for place, claim in enumerate(note.claims)]

    def is_replaced(old: Memory) -> bool:
        # An outdated note is a former text, which the next one takes the place of.
        is_own = omitted == "retire own" and old.author == author
        return omitted == "retire" or is_own or _state_of(old) == _OUTDATED

    with bank.store.writing():
        stored = bank.store.select(Filter(namespace=namespace, note=label, state=None))
        stored.sort(key=lambda claim: (claim.state != ACTIVE, claim.details.get("place", 0)))
        living = [claim for claim in stored if claim.state == ACTIVE]
        matches = match_claims(drafts, stored, is_replaced)
        spoken_of = {old.id for old in matches.values()}
        left_out = [old for old in living if old.id not in spoken_of]
        rewrite.kept = [old.id for old in left_out if not is_replaced(old)]
        rewrite.retired = [
            bank.revise(
                replace(old, state=ARCHIVED), "archived: its note was rewritten without it", author
            ).id
            for old in filter(is_replaced, left_out)
        ]
        # A file has one state for all of its claims, which says nothing new unless it was changed.
        keeps_states = omitted == "retire" and bool(living) and note.state == note_of(living).state
        positions = count(max((claim.details.get("place", 0) for claim in living), default=-1) + 1)
        for number, draft in enumerate(drafts):
            match = matches.get(number)
            draft = replace(draft, entities=tuple(dict.fromkeys([draft.label, *entities_in(draft.text)])))
            if rewrite.kept:
                place = match.details.get("place", 0) if match and match.state == ACTIVE else next(positions)
                draft = _with_details(draft, place=place)
            if match is None:
                memory = bank.create(replace(draft, key=free_key(bank, draft)))
                link_new(bank, memory)
                rewrite.added.append(memory.id)
                rewrite.same_label += [
                    old.id for old in living if old.label == draft.label and old.id in rewrite.kept
                ]
            elif refuse_weaker and (reason := _would_downgrade(bank, match, draft)):
                memory, rewrite.refused[match.id] = match, reason
            else:
                if keeps_states and draft.text == match.text:
                    draft = _with_details(draft, note_state=_state_of(match))
                elif (
                    omitted != "retire" and draft.author != match.author and is_repeat(draft.text, match.text)
                ):
                    draft = _merged_repeat(match, draft)
                memory = _rewrite(bank, match, draft, reanchor)
                if (claim_of(memory), memory.state, _digests(memory)) != (
                    claim_of(match),
                    match.state,
                    _digests(match),
                ):
                    rewrite.changed.append(match.id)
            rewrite.claims.append(memory)
        siblings = claims_of(bank, namespace, label)
        for memory in siblings:
            _link_dependencies(bank, memory, siblings)
    return rewrite


def free_key(bank: Bank, claim: Memory) -> str:
    keys = (digest_of(CLAIM, claim.namespace, claim.note, claim.label, str(each)) for each in count(1))
    return next(key for key in keys if bank.store.with_key(key) is None)


def _with_details(claim: Memory, **details: object) -> Memory:
    return replace(claim, details={name: value for name, value in (claim.details | details).items() if value})


def _merged_repeat(old: Memory, draft: Memory) -> Memory:
    """Another author who says the same takes nothing away from the claim."""
    evidence = {anchor.cited: anchor for anchor in (*old.evidence, *draft.evidence)}
    return replace(
        draft,
        text=old.text,
        label=old.label,
        evidence=tuple(evidence.values()),
        confidence=old.confidence if draft.confidence is None else draft.confidence,
        details=old.details | draft.details,
    )


def _would_downgrade(bank: Bank, old: Memory, draft: Memory) -> str | None:
    """A weaker claim does not replace a stronger one, unless that has gone stale."""
    if old.state != ACTIVE:
        return None
    if _state_of(old) in _STATES and _strength(_state_of(draft)) < _strength(_state_of(old)):
        reason = f"it is {_state_of(old)}, and this one only {_state_of(draft)}"
    elif old.confidence is not None and draft.confidence is not None and draft.confidence < old.confidence:
        reason = f"its confidence is {old.confidence}, and this one's {draft.confidence}"
    else:
        return None
    return None if check_freshness(bank.working_tree, [old])[old.id].is_stale else reason


def _draft(bank: Bank, note: Note, claim: NoteClaim, place: int, anchors: dict[str, Anchor]) -> Memory:
    details = {name: getattr(claim, name) for name in _KEPT_IN_DETAILS}
    details = {
        name: list(map(one_line, value)) if isinstance(value, tuple) else one_line(value)
        for name, value in details.items()
    }
    details |= {"marker": claim.kind, "place": place, "note_state": note.state, "header": note.header}
    new = NewMemory(
        text=claim.text.replace("\r\n", "\n"),
        kind=CLAIM,
        label=one_line(claim.label),
        note=one_line(note.label),
        confidence=claim.confidence,
        author=note.author or ANONYMOUS,
        evidence=claim.evidence,
        details={name: value for name, value in details.items() if value},
        created_at=note.created_at,
    )
    return bank.masked(new.to_record(anchors, now=bank.now, namespace=note.namespace or DEFAULT_NAMESPACE))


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
        for anchor in keeping_anchors(old, draft.evidence)
    )
    new = replace(old, text=draft.text, confidence=draft.confidence, details=draft.details, state=ACTIVE)
    if is_marked_to_expire(old):
        new = with_expiry(new, old.expires_at)
    if old.state != ACTIVE:
        new = revived(new, bank.now)
    if draft.label != old.label:
        new = replace(new, label=draft.label, key=free_key(bank, draft), entities=draft.entities)
    if _digests(replace(old, evidence=evidence)) != _digests(old) or is_reworded:
        commit, branch = bank.working_tree.history.head()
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
