"""Resolution as a job: packed uses in, rows for the writer out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from m1nd_runtime.index.declarations import Declarations
from m1nd_runtime.index.layout import Layout
from m1nd_runtime.index.lookups import Key, Lookups, key_token
from m1nd_runtime.index.packing import unpack, unpack_bindings
from m1nd_runtime.index.resolver import Link, Resolver


class Linked(NamedTuple):
    path: str
    links: list[Link]
    possible_uses: list[tuple[str, str]]
    """Names with their lines."""
    looked_up: str


@dataclass
class LinkJob:
    layout: Layout
    packed_bindings: Callable[[str], bytes]
    declarations: Declarations

    def __call__(self, file: tuple[str, bytes]) -> Linked:
        path, packed_uses = file
        resolved = self._resolver.resolve(path, unpack(packed_uses))
        return Linked(
            path,
            resolved.links,
            [(name, ",".join(map(str, sorted(lines)))) for name, lines in resolved.possible_uses.items()],
            " ".join(map(self._key_token, resolved.looked_up)),
        )

    @cached_property
    def _resolver(self) -> Resolver:
        return Resolver(
            Lookups(self.layout, lambda path: unpack_bindings(self.packed_bindings(path)), self.declarations)
        )

    @cached_property
    def _key_token(self) -> Callable[[Key], str]:
        return cache(key_token)
