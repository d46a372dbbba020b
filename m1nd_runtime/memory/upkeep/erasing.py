"""Erasing memories from one store and its note files, with what m1nd derived from their words."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.memory.bank import Bank, mark_note_changed
from m1nd_runtime.memory.masking import masked
from m1nd_runtime.memory.notes import files
from m1nd_runtime.memory.notes.claims import address_of
from m1nd_runtime.memory.notes.light import parse, render
from m1nd_runtime.memory.record import ACTIVE, DERIVED, SYSTEM, Memory
from m1nd_runtime.memory.repeats import normal_form
from m1nd_runtime.memory.storage.named_stores import NOTES_FOLDER
from m1nd_runtime.memory.storage.store import EVERYTHING, PURGED, MemoryStore
from m1nd_runtime.memory.upkeep.repairs import MERGED_INTO
from m1nd_runtime.memory.views import MemoryMention, mention
from m1nd_runtime.memory.words import words_of
from m1nd_runtime.workspace.state.folders import unusable_state

MARK = "[PURGED]"
SHORTEST_SOUGHT = 12
"""A shorter text turns up anywhere by chance."""


@dataclass(frozen=True)
class Erasure:
    """What goes from one store."""

    memories: list[MemoryMention]
    versions: list[Memory]
    """The versions of the named memories and of their copies. A concept only lists words."""
    concepts: list[Memory]
    others: list[Memory]
    """Every version of the memories that stay."""
    links: int
    vectors: int

    @property
    def ids(self) -> list[str]:
        return [each.id for each in self.memories]


def plan_erasure(store: MemoryStore, named: Collection[str], texts: Collection[str]) -> Erasure:
    """`texts` are all that the named memories ever said, which another store may hold under other ids."""
    with store.reading():
        histories = store.histories((each.id for each in store.select(EVERYTHING)), unmasked=True)
        links = list(store.all_links())
    reasons: dict[str, str | None] = {each: None for each in named if each in histories}
    said = set(map(normal_form, texts))
    for memory_id, versions in histories.items():
        if versions[-1].state != ACTIVE and normal_form(versions[-1].text) in said:
            reasons.setdefault(memory_id, f"a copy that was {versions[-1].state}")
    merged = [link for link in links if link.type == MERGED_INTO and link.source in histories]
    while copies := [
        link
        for link in merged
        if link.target in reasons
        and link.source not in reasons
        and histories[link.source][-1].state != ACTIVE
    ]:
        reasons |= {link.source: f"merged into {link.target}" for link in copies}
    versions = [version for each in reasons for version in histories[each]]
    words = {word for each in versions for word in words_of(each.wording.lower())}
    concepts = [
        version
        for memory_id, history in histories.items()
        if memory_id not in reasons
        and (history[-1].namespace, history[-1].author) == (DERIVED, SYSTEM)
        and not words.isdisjoint(words_of(history[0].label))
        for version in history
    ]
    reasons |= {each.id: "a concept made of its words" for each in concepts}
    return Erasure(
        memories=[mention(masked(histories[each][-1]), reason) for each, reason in reasons.items()],
        versions=versions,
        concepts=concepts,
        others=[version for each, history in histories.items() if each not in reasons for version in history],
        links=sum(link.source in reasons or link.target in reasons for link in links),
        vectors=len(store.stored_vectors(reasons)) if reasons else 0,
    )


def erase(bank: Bank, erasure: Erasure) -> None:
    store = bank.store
    _erase_from_former_files(bank, erasure)
    with store.writing():
        store.erase(erasure.ids)
        for memory_id in erasure.ids:
            store.set_setting(PURGED + memory_id, "")
        # A Mind's slots are copies and blends of its namespace's vectors. It learns anew from later ones.
        namespaces = tuple({f":{each.namespace}" for each in (*erasure.versions, *erasure.concepts)})
        for name in store.settings("mind:"):
            if name.endswith(namespaces):
                store.set_setting(f"mind:{name}", None)
        for address in _notes_of(erasure):
            mark_note_changed(store, *address)
    files.write_files(bank)
    # Writing a note's file sets aside an edit that could not be taken in.
    _erase_from_former_files(bank, erasure)


def _erase_from_former_files(bank: Bank, erasure: Erasure) -> None:
    for path, left in former_note_files(bank, erasure):
        try:
            files.rewrite_file(path, left)
        except OSError as error:
            raise unusable_state(path.parent, error) from error


def _notes_of(erasure: Erasure) -> set[tuple[str, str]]:
    return {(each.namespace, each.note) for each in erasure.versions if each.note}


def note_files_of(bank: Bank, erasure: Erasure) -> set[Path]:
    """The files that mirror the claims' notes now. They are written again from the store."""
    return {files.path_of(bank, *address) for address in _notes_of(erasure)}


def former_note_files(bank: Bank, erasure: Erasure) -> Iterator[tuple[Path, str]]:
    """The history, edits that were set aside and stray copies, each with what is to be left of its text."""
    if not _notes_of(erasure):
        return
    mirrors = files.mirrored_paths(bank)
    for path in sorted((bank.folder / NOTES_FOLDER).rglob("*")):
        if path not in mirrors and path.is_file() and not path.is_symlink():
            with suppress(InvalidInput):
                text = files.read_note_text(path)
                if (left := _without_claims(text, erasure)) != text:
                    yield path, left


def _without_claims(text: str, erasure: Erasure) -> str:
    texts = {each.text for each in erasure.versions}
    try:
        note = parse(text, "")
    except InvalidInput:
        return _without_lines(text, erasure)
    address = address_of(note)
    if address not in _notes_of(erasure):
        return text
    gone, staying = (
        {each.label for each in claims if (each.namespace, each.note) == address}
        for claims in (erasure.versions, erasure.others)
    )
    claims = [
        claim
        for claim in note.claims
        if not (claim.label in gone and (claim.text in texts or claim.label not in staying))
    ]
    if claims == note.claims:
        return text
    return render(replace(note, claims=claims)) if claims else ""


def _without_lines(text: str, erasure: Erasure) -> str:
    """A file that a hand has left unreadable as a note is cleaned line by line.

    It may spell a claim's text with backslashes.
    """
    claims = [each for each in erasure.versions if each.note]
    erased = {line.replace("\\", "").strip() for each in claims for line in each.text.splitlines()} - {""}
    markers = tuple({f": {each.label}]" for each in claims})
    lines = ((line, line.replace("\\", "").strip()) for line in text.split("\n"))
    left = "\n".join(MARK if plain in erased or plain.endswith(markers) else line for line, plain in lines)
    return without(left, erased)


def without(text: str, erased: Iterable[str]) -> str:
    for each in sorted(erased, key=len, reverse=True):
        text = text.replace(each, MARK) if len(each) >= SHORTEST_SOUGHT or each == text else text
    return text
