"""A memory store as one call uses it. Every operation on memories takes a `Bank`."""

import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from m1nd_runtime.errors import Busy, InvalidInput, NotFound, StateError, did_you_mean
from m1nd_runtime.memory.anchors.working_tree import WorkingTree
from m1nd_runtime.memory.context import context_of
from m1nd_runtime.memory.masking import masked, masked_name
from m1nd_runtime.memory.record import ACTIVE, SUPERSEDES, AccessStats, Anchor, Memory
from m1nd_runtime.memory.storage.store import Filter, MemoryStore
from m1nd_runtime.memory.times import now_ms
from m1nd_runtime.redaction import MASKED_NOTICE
from m1nd_runtime.wire import clip

if TYPE_CHECKING:
    from m1nd_runtime.memory.embeddings.semantic_index import SemanticIndex

PENDING_NOTE = "note-pending:"
BY_TEAMMATE = "elsewhere"
MIRRORS_NOTES = "note-mirror"
SHORTEST_PREFIX = 5


def pending_setting(namespace: str, label: str) -> str:
    """The name of the setting that is there while a note's file is behind the store."""
    return PENDING_NOTE + json.dumps([namespace, label])


def mark_note_changed(store: MemoryStore, namespace: str, label: str) -> None:
    """Record that the note's file is behind the store, on every machine that keeps one."""
    name = pending_setting(namespace, label)
    store.set_setting(name, "")
    store.set_for_other_machines(MIRRORS_NOTES, name, BY_TEAMMATE)


@dataclass
class Bank:
    """A store with the working tree and the clock that one call uses it against."""

    store: MemoryStore
    working_tree: WorkingTree
    folder: Path
    notify: Callable[[str], None]
    semantic_index: "SemanticIndex | None" = None
    read_only: bool = False
    now: int = field(default_factory=now_ms)
    written: dict[str, Memory] = field(default_factory=dict)
    has_masked: bool = False
    leased: frozenset[str] = frozenset()
    """The ids of the memories that hold a lease in the global workspace."""

    def masked(self, memory: Memory) -> Memory:
        clean = masked(memory)
        if clean is not memory:
            self.say_masked()
        return clean

    def scope(self, agent: str, *, workspace: str | None = None, namespace: str | None = None) -> Filter:
        """Give the namespace and workspace that the call names, or else those that the agent has pinned."""
        pinned = context_of(self.store, agent)
        return Filter(
            masked_name(namespace or "") or pinned.namespace, masked_name(workspace or "") or pinned.workspace
        )

    def say_masked(self) -> None:
        if not self.has_masked:
            self.notify(MASKED_NOTICE)
        self.has_masked = True

    def save(self, memory: Memory) -> Memory:
        """This is the only way into the store, so that no write path can skip the masking."""
        memory = self.masked(memory)
        with self.store.writing():
            self.store.put(memory)
            if memory.note:
                mark_note_changed(self.store, memory.namespace, memory.note)
        self.written[memory.id] = memory
        return memory

    def create(self, draft: Memory) -> Memory:
        commit, branch = self.working_tree.history.head()
        return self.save(
            replace(
                draft,
                id=draft.id or f"m{os.urandom(6).hex()}",
                commit=commit,
                branch=branch,
                created_at=draft.created_at or self.now,
                updated_at=self.now,
                changed_by=draft.author,
            )
        )

    def revise(self, changed: Memory, change: str, author: str) -> Memory:
        """Save `changed`, a copy of the current version, as the next one."""
        return self.save(
            replace(
                changed, version=changed.version + 1, change=change, changed_by=author, updated_at=self.now
            )
        )

    def find(self, given: str, *, active: bool = True) -> Memory:
        """Find a memory by its id, or by a start of it that no other id has."""
        given = given.strip()
        ids = self.store.ids_starting(given, 4) if len(given) >= SHORTEST_PREFIX else []
        memory_id = ids[0] if len(ids) == 1 else given
        memory = self.store.get([memory_id]).get(memory_id)
        if memory is None:
            raise NotFound(
                f"There is no memory {clip(given, 80)!r}.",
                did_you_mean(ids, "`recall` and `m1nd memory list` show the ids."),
            )
        if active and memory.state != ACTIVE:
            raise InvalidInput(
                f"Memory {memory.id} is {memory.state} ({memory.change}).",
                f"`m1nd memory restore {memory.id}` brings it back.",
            )
        return memory

    def anchor(self, cited: Iterable[str]) -> dict[str, Anchor]:
        """Anchor evidence before a write begins, since this may have to wait for the index."""
        asked = list(cited)
        if not asked:
            return {}
        from m1nd_runtime.memory.anchors.anchoring import anchor_all

        return anchor_all(self.working_tree, asked)

    def successors(self, ids: Iterable[str]) -> dict[str, str]:
        """Map each superseded memory to its successor. Forgetting that one undoes it."""
        asked = set(ids)
        return {
            link.target: link.source
            for link in self.store.links_of(asked, SUPERSEDES)
            if link.target in asked
        }

    def touch(self, ids: Iterable[str]) -> None:
        asked = list(ids)
        if self.read_only or not asked:
            return
        try:
            with self.store.writing(essential=False):
                for memory_id, usage in self.store.usage(asked).items():
                    self.store.set_usage(memory_id, AccessStats(usage.accesses + 1, self.now))
        except Busy:
            pass
        except StateError as error:
            self.notify(f"This recall was not counted. {error}")
