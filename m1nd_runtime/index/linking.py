"""Resolution as a job: packed uses in, rows for the writer out."""

import gc
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from m1nd_runtime.index.declarations import DeclarationIndex
from m1nd_runtime.index.layout import Layout
from m1nd_runtime.index.lookups import Key, Lookups, key_token
from m1nd_runtime.index.resolver import Link, Resolver
from m1nd_runtime.index.storage.packing import unpack, unpack_bindings

_BYTES_PER_RESOLVER = 5_000_000
"""What a resolver remembers takes about thirty times the packed uses that it has seen. Files come in the
order of their paths, so little of it would be asked for again."""


class LinkedFile(NamedTuple):
    path: str
    links: list[Link]
    possible_uses: list[tuple[str, str]]
    """Each unresolved name, with its line numbers joined by commas."""
    looked_up: str


@dataclass
class LinkJob:
    layout: Layout
    packed_bindings: Callable[[str], bytes]
    declarations: DeclarationIndex
    _bytes_read: int = 0

    def __call__(self, file: tuple[str, bytes]) -> LinkedFile:
        path, packed_uses = file
        if self._bytes_read > _BYTES_PER_RESOLVER:
            self._reset_resolver()
        self._bytes_read += len(packed_uses)
        resolved = self._resolver.resolve(path, unpack(packed_uses))
        return LinkedFile(
            path,
            resolved.links,
            [(name, ",".join(map(str, sorted(lines)))) for name, lines in resolved.possible_uses.items()],
            " ".join(map(self._key_token, resolved.looked_up)),
        )

    def _reset_resolver(self) -> None:
        del self._resolver, self._key_token
        self._bytes_read = 0
        gc.collect()

    @cached_property
    def _resolver(self) -> Resolver:
        return Resolver(
            Lookups(self.layout, lambda path: unpack_bindings(self.packed_bindings(path)), self.declarations)
        )

    @cached_property
    def _key_token(self) -> Callable[[Key], str]:
        return cache(key_token)
