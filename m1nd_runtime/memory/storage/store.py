"""What a memory store must do. It keeps and finds; every rule about memories lives above it."""

import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NamedTuple

from m1nd_runtime.errors import StateError
from m1nd_runtime.memory.masking import masked
from m1nd_runtime.memory.record import ACTIVE, AccessStats, Link, Memory, fingerprint_of, from_plain
from m1nd_runtime.memory.repeats import is_repeat


class Unreachable(StateError):
    """A shared store's server cannot be reached."""


@dataclass(frozen=True)
class Filter:
    """Says which memories are meant. What is None or empty does not narrow."""

    namespace: str | None = None
    workspace: str | None = None
    kinds: tuple[str, ...] = ()
    source: str | None = None
    author: str | None = None
    note: str | None = None
    tags: tuple[str, ...] = ()
    since: int | None = None
    until: int | None = None
    anchored: bool = False
    state: str | None = ACTIVE


EVERYTHING = Filter(state=None)
ONLY_ACTIVE = Filter()
PURGED = "purged:"
"""A setting for each memory that was erased, so that no copy from another store brings it back."""
MACHINE_SETTINGS = ("note-", "context:")
"""In a shared store, each machine has its own settings of these names."""


class RankingEntry(NamedTuple):
    """As much of an active memory as ranking needs, since whole records cost too much by the hundred."""

    id: str
    terms: str
    """They come from `words.index_terms`, with a space before and after each."""
    created_at: int


class MemoryStore(ABC):
    """Each method is atomic, and joins the transaction that its thread has open."""

    is_shared = False
    ids_with_secrets: Collection[str] | None = None
    """The memories that are masked when they are read. Until `secret_scan` has named them, all are."""

    @property
    @abstractmethod
    def place(self) -> str:
        """Say where the store is, in words that are safe to show."""

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def writing(self, *, essential: bool = True) -> AbstractContextManager[object]:
        """A write has the store to itself, is all or nothing, and is durable once it ends.

        Bookkeeping that is not `essential` soon gives up with `Busy`, and may be lost to a power cut.
        """

    @abstractmethod
    def reading(self) -> AbstractContextManager[object]: ...

    @abstractmethod
    def close(self) -> None: ...

    def optimize(self) -> None:  # noqa: B027
        """Call this after a great many writes."""

    # Memories

    @abstractmethod
    def put(self, memory: Memory) -> None:
        """Add this version and make it the current one. A change of wording drops the vector."""

    def put_all(self, versions: Sequence[Memory]) -> None:
        with self.writing():
            for each in versions:
                self.put(each)

    @abstractmethod
    def overwrite(self, version: Memory) -> None:
        """Replace a stored version with one that differs in nothing that a search goes by."""

    @abstractmethod
    def all_ids(self) -> list[str]:
        """Give the ids of the memories in any state, in the order in which they were first stored."""

    @abstractmethod
    def erase(self, ids: Collection[str]) -> None:
        """Delete every row of these memories, and their links. `compact` then removes the bytes."""

    @abstractmethod
    def compact(self) -> str | None:
        """Outside any transaction, rewrite what deleted rows linger in. Gives what is left to do, if any."""

    @abstractmethod
    def get(self, ids: Iterable[str]) -> dict[str, Memory]:
        """Give these memories, in any state."""

    @abstractmethod
    def ids_starting(self, prefix: str, limit: int) -> list[str]: ...

    @abstractmethod
    def with_key(self, key: str) -> Memory | None: ...

    @abstractmethod
    def with_fingerprint(self, fingerprint: str) -> list[Memory]:
        """Give the memories with this fingerprint, in any state, oldest first."""

    def with_text(self, text: str) -> list[Memory]:
        """Give the memories that this text repeats, in any state, oldest first."""
        return [each for each in self.with_fingerprint(fingerprint_of(text)) if is_repeat(each.text, text)]

    def versions(self, memory_id: str) -> list[Memory]:
        return self.histories([memory_id]).get(memory_id, [])

    def histories(self, ids: Iterable[str], *, unmasked: bool = False) -> dict[str, list[Memory]]:
        """Give each memory's versions, oldest first. `unmasked` text must reach no reply."""
        found: dict[str, list[Memory]] = {}
        for body in self._version_bodies(list(ids)):
            memory = from_plain(json.loads(body)) if unmasked else self._load(body)
            found.setdefault(memory.id, []).append(memory)
        return found

    @abstractmethod
    def _version_bodies(self, ids: list[str]) -> list[str]:
        """Give the stored JSON of these memories' versions, oldest first."""

    def _load(self, body: str) -> Memory:
        memory = from_plain(json.loads(body))
        is_clean = self.ids_with_secrets is not None and memory.id not in self.ids_with_secrets
        return memory if is_clean else masked(memory)

    @abstractmethod
    def changes(self, limit: int) -> list[Memory]:
        """Give the versions last written, of any memory, newest first."""

    @abstractmethod
    def select(self, wanted: Filter, limit: int | None = None, offset: int = 0) -> list[Memory]:
        """The newest comes first. Of two that were made at one moment, the one stored later does."""

    @abstractmethod
    def count(self, wanted: Filter) -> int: ...

    @abstractmethod
    def namespaces(self) -> dict[str, int]: ...

    @abstractmethod
    def usage(self, ids: Iterable[str]) -> dict[str, AccessStats]: ...

    @abstractmethod
    def set_usage(self, memory_id: str, usage: AccessStats) -> None: ...

    # Finding active memories

    @abstractmethod
    def size(self) -> int:
        """Estimate the number of memories, at no cost."""

    @abstractmethod
    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        """Count how many memories hold each term."""

    @abstractmethod
    def terms_like(self, term: str) -> list[str]:
        """Give the known terms that `term` could be a typo of. It may give too many."""

    @abstractmethod
    def search(self, terms: Collection[str], wanted: Filter, limit: int) -> list[RankingEntry]:
        """Give the memories that hold any of the terms, best first."""

    @abstractmethod
    def latest_with(self, term: str, wanted: Filter, limit: int) -> list[str]: ...

    @abstractmethod
    def entries(self, ids: Iterable[str], wanted: Filter) -> list[RankingEntry]: ...

    @abstractmethod
    def around(
        self, memory_id: str, wanted: Filter, reach: int
    ) -> tuple[list[RankingEntry], list[RankingEntry]]:
        """Give the memories made just before and after this one in its namespace, nearest first."""

    @abstractmethod
    def citing(self, paths: Iterable[str], names: Iterable[str], limit: int) -> list[str]:
        """Give the memories that cite one of the files, or a symbol with one of these last names."""

    @abstractmethod
    def cited_paths(self) -> list[str]: ...

    # Links. They outlive their memories, so that a restored memory has them back.

    @abstractmethod
    def put_link(self, link: Link) -> None:
        """There is at most one link for each source, target and type."""

    def put_links(self, links: Sequence[Link]) -> None:
        with self.writing():
            for each in links:
                self.put_link(each)

    @abstractmethod
    def remove_link(self, link: Link) -> None: ...

    @abstractmethod
    def links_of(self, ids: Iterable[str], link_type: str | None = None) -> list[Link]:
        """Give the links in either direction between these and other active memories."""

    @abstractmethod
    def all_links(self) -> Iterator[Link]: ...

    # Vectors, of unit length. A memory has one at most, and `model` names the model and the width.

    @abstractmethod
    def put_vector(self, memory_id: str, model: str, vector: Sequence[float]) -> None: ...

    @abstractmethod
    def stored_vectors(self, ids: Iterable[str]) -> Mapping[str, tuple[str, Sequence[float]]]:
        """Give each memory's vector with the name of its model."""

    def vectors(self, ids: Iterable[str], model: str) -> dict[str, Sequence[float]]:
        return {
            each: vector for each, (made_by, vector) in self.stored_vectors(ids).items() if made_by == model
        }

    @abstractmethod
    def nearest(self, model: str, vector: Sequence[float], wanted: Filter, limit: int) -> dict[str, float]:
        """Give the cosines of the nearest memories, highest first."""

    @abstractmethod
    def without_vector(self, model: str, limit: int) -> tuple[list[str], int]:
        """Give the first of the active memories that have none by this model, and how many there are."""

    # Settings

    @abstractmethod
    def settings(self, prefix: str) -> dict[str, str]:
        """Give the settings whose names start with the prefix, by the rest of their names."""

    @abstractmethod
    def set_setting(self, name: str, value: str | None) -> None: ...

    def set_for_other_machines(self, having: str, name: str, value: str) -> None:  # noqa: B027
        """Set one of `MACHINE_SETTINGS` for each other machine that has the setting `having`."""
