"""Copying one store into another, which may have memories of its own, and checking the copy."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from m1nd_runtime.errors import StateError
from m1nd_runtime.memory.bank import mark_note_changed
from m1nd_runtime.memory.linking import closes_cycle
from m1nd_runtime.memory.masking import masked_link
from m1nd_runtime.memory.record import SUPERSEDES, Link, Memory
from m1nd_runtime.memory.storage.store import EVERYTHING, PURGED, MemoryStore
from m1nd_runtime.memory.views import MemoryMention, mention

T = TypeVar("T")
_BATCH = 500
_NOTE_SETTINGS = "note-"
"""These settings describe one folder of files, and each store has its own."""


@dataclass(frozen=True)
class Copied:
    source: str
    target: str
    dry_run: bool
    added: int
    updated: int
    unchanged: int
    """This includes the memories of which the target has a later version."""
    versions: int
    links: int
    vectors: int
    verified: bool
    conflicts: list[MemoryMention]
    """These were changed in both stores. Each keeps its own."""


def copy_store(
    source: MemoryStore,
    target: MemoryStore,
    report: Callable[[str, int, int], None],
    *,
    dry_run: bool = False,
) -> Copied:
    """The copy is all or nothing, and the source is only read. What is there already is not copied again."""
    copy = _Copy(source, target, dry_run)
    with source.reading():
        ids = [each.id for each in source.select(EVERYTHING)][::-1]
        with target.reading() if dry_run else target.writing():
            purged = target.settings(PURGED).keys()
            copy.left_out |= purged - target.usage(purged).keys()
            ids = [each for each in ids if each not in copy.left_out]
            for done, batch in enumerate(_batches(ids)):
                report("copying", done * _BATCH, len(ids))
                copy.memories(batch)
            copy.links()
            copy.settings()
            # Before the commit, so that a bad copy is undone and no teammate's change is taken for one.
            if not dry_run:
                copy.verify(ids, report)
    if copy.tally["versions"] > _BATCH and not dry_run:
        target.optimize()
    counts = {
        name: copy.tally[name] for name in ("added", "updated", "unchanged", "versions", "links", "vectors")
    }
    conflicts = list(copy.conflicts.values())
    return Copied(source.place, target.place, dry_run, **counts, verified=not dry_run, conflicts=conflicts)


class _Copy:
    def __init__(self, source: MemoryStore, target: MemoryStore, dry_run: bool) -> None:
        self._source, self._target, self._dry_run = source, target, dry_run
        self.tally: Counter[str] = Counter()
        self.conflicts: dict[str, MemoryMention] = {}
        self.left_out: set[str] = set()
        self._with_vector: set[str] = set()
        self._links: list[Link] = []

    def memories(self, ids: Sequence[str]) -> None:
        ours, theirs = self._source.histories(ids), self._target.histories(ids)
        new = [version for each in ids for version in self._lacking(ours[each], theirs.get(each, []))]
        self.tally["versions"] += len(new)
        same = [
            each
            for each in ids
            if each not in self.conflicts and len(theirs.get(each, ())) <= len(ours[each])
        ]
        if new and not self._dry_run:
            self._target.put_all(new)
            for namespace, note in {(each.namespace, each.note) for each in new if each.note}:
                mark_note_changed(self._target, namespace, note)
        embedded = self._target.stored_vectors(same)
        vectors = {
            each: found for each, found in self._source.stored_vectors(same).items() if each not in embedded
        }
        self.tally["vectors"] += len(vectors)
        if self._dry_run:
            return
        self._with_vector |= vectors.keys()
        for memory_id, (model, vector) in vectors.items():
            self._target.put_vector(memory_id, model, vector)
        known = self._target.usage(same)
        for memory_id, usage in self._source.usage(same).items():
            if usage > known[memory_id]:
                self._target.set_usage(memory_id, usage)

    def _lacking(self, ours: list[Memory], theirs: list[Memory]) -> list[Memory]:
        newest = ours[-1]
        if not theirs and newest.key and (holder := self._target.with_key(newest.key)):
            self.left_out.add(newest.id)
            if (holder.text, holder.state) == (newest.text, newest.state):
                self.tally["unchanged"] += 1
            else:
                self.conflicts[newest.id] = mention(newest, f"{holder.id} has its label there")
        elif ours[: len(theirs)] != theirs[: len(ours)]:
            self.conflicts[newest.id] = mention(newest, "changed in both stores")
        else:
            self.tally["added" if not theirs else "updated" if len(ours) > len(theirs) else "unchanged"] += 1
            return ours[len(theirs) :]
        return []

    def links(self) -> None:
        known = {link[:3] for link in self._target.all_links()}
        new = [
            masked_link(link)
            for link in self._source.all_links()
            if link[:3] not in known and self.left_out.isdisjoint(link[:2])
        ]
        self._links = [link for link in new if link.type != SUPERSEDES]
        for batch in () if self._dry_run else _batches(self._links):
            self._target.put_links(batch)
        # One at a time, since memories that superseded each other in a circle would all be hidden.
        for link in new:
            is_turned = (link.target, link.source, SUPERSEDES) in known
            if link.type == SUPERSEDES and not (is_turned or closes_cycle(self._target, link)):
                self._links.append(link)
                if not self._dry_run:
                    self._target.put_link(link)
        self.tally["links"] = len(self._links)

    def settings(self) -> None:
        known = self._target.settings("")
        for name, value in self._source.settings("").items():
            if not (self._dry_run or name in known or name.startswith(_NOTE_SETTINGS)):
                self._target.set_setting(name, value)

    def verify(self, ids: list[str], report: Callable[[str, int, int], None]) -> None:
        """Read it all back from the target."""
        expected = [each for each in ids if each not in self.conflicts and each not in self.left_out]
        for done, batch in enumerate(_batches(expected)):
            report("verifying", done * _BATCH, len(expected))
            copies, current = self._target.histories(batch), self._target.get(batch)
            for each, versions in self._source.histories(batch).items():
                if copies.get(each, [])[: len(versions)] != versions or current.get(each) != copies[each][-1]:
                    raise _differs(f"memory {each}")
            embedded = self._with_vector.intersection(batch)
            if self._source.stored_vectors(embedded) != self._target.stored_vectors(embedded):
                raise _differs("a vector")
        if not set(self._links) <= set(self._target.all_links()):
            raise _differs("a link")


def _differs(what: str) -> StateError:
    return StateError(
        f"The copy of {what} did not read back the same, so nothing was copied.",
        "The source is as it was. `m1nd doctor` checks both stores.",
    )


def _batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + _BATCH] for start in range(0, len(items), _BATCH))
