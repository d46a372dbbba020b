"""Access to the facts of the whole tree, which records every lookup.

Resolving a file is a pure function of its own facts and of the answers that it got here. Each question
has a key, and each change to the tree yields the keys whose answers it alters. The files that asked one
of those are the ones to resolve again; this is why an updated index equals a fresh one.
"""

import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from typing import Any, TypeVar

from m1nd_runtime.index.declarations import DeclarationIndex, ListedDeclarations, Places, published
from m1nd_runtime.index.layout import Layout, ListedLayout, endings_of, folders_of
from m1nd_runtime.languages.facts import MANIFEST_TEXT, Binding, Bindings
from m1nd_runtime.languages.library import is_library, language_name, library_bindings

T = TypeVar("T")
Key = tuple[str, ...]


class SharedAnswer:
    """An answer that many files share, with the lookups and the other shared answers that it depends on."""

    __slots__ = ("asked", "height", "reused", "value")

    def __init__(self, value: Any, asked: tuple[Key, ...], reused: tuple["SharedAnswer", ...]) -> None:
        self.value = value
        self.asked = asked
        self.reused = reused
        self.height = 0


class Lookups:
    def __init__(
        self,
        layout: Layout | Mapping[str, str | None],
        load: Callable[[str], Bindings],
        declarations: DeclarationIndex | None = None,
    ) -> None:
        """If `layout` is a mapping, it gives the language of every indexed path."""
        self.asked: set[Key] = set()
        self.reused: set[SharedAnswer] = set()
        self._layout = ListedLayout(layout) if isinstance(layout, Mapping) else layout
        self._load = load
        self._declarations = declarations or ListedDeclarations()
        self._places: dict[str, Places] = {}
        self._members: dict[str, dict[str, list[str]]] = {}
        self._loaded: dict[str, Bindings] = {}
        self._shared: dict[Hashable, SharedAnswer] = {}

    def has_file(self, path: str) -> bool:
        self.asked.add(("file", path))
        return self._layout.has_file(path)

    def language(self, path: str) -> str | None:
        if is_library(path):
            return language_name(path)
        self.asked.add(("file", path))
        return self._layout.language(path)

    def has_folder(self, path: str) -> bool:
        self.asked.add(("folder", path))
        return self._layout.has_folder(path)

    def files_ending(self, ending: str) -> list[str]:
        self.asked.add(("ending", ending))
        return self._layout.files_ending(ending)

    def files_in(self, folder: str) -> list[str]:
        self.asked.add(("within", folder))
        return self._layout.files_in(folder)

    def declared(self, name: str) -> Places:
        self.asked.add(("declared", name))
        if name not in self._places:
            self._places[name] = self._declarations.named(name)
        return self._places[name]

    def has_namespace(self, place: str) -> bool:
        self.asked.add(("namespace", place))
        return self._declarations.has_namespace(place)

    def manifest(self, path: str) -> str | None:
        found = self.bindings(path, "", MANIFEST_TEXT)
        return found[0].expression[0] if found else None

    def bindings(self, path: str, scope: str, name: str) -> list[Binding] | None:
        # No path in a workspace starts with a slash, and a library's stubs never change.
        if path[:1] != "/":
            self.asked.add(("binding", path, scope, name))
        return (self._loaded.get(path) or self._facts_of(path)).get((scope, name))

    def member_names(self, path: str, scope: str) -> Collection[str]:
        self.asked.add(("members", path, scope))
        if path not in self._members:
            by_scope = self._members[path] = defaultdict(list)
            for holder, name in self._facts_of(path):
                if name.startswith("."):
                    by_scope[holder].append(name)
        return self._members[path].get(scope, ())

    def own_bindings(self, path: str) -> Bindings:
        """Return the bindings of the file being resolved.

        No key is recorded, since an edit of the file has it resolved again in any case.
        """
        # These bindings are not cached, since no other file asks for those of most files.
        return self._loaded.get(path) or self._read(path)

    def top_level_anywhere(self, path: str, name: str) -> list[Binding] | None:
        """Like `bindings`, under one key for all files: a star import tries hundreds for each name."""
        self.asked.add(("top", name))
        return self._facts_of(path).get(("", name))

    def shared(self, question: Hashable, answer: Callable[[], T]) -> T:
        """Compute an answer once for all files. Each of them still depends on what it looked up."""
        known = self._shared.get(question)
        if known is None:
            known = self._shared[question] = self.record(answer)
        self.reused.add(known)
        return known.value  # type: ignore[no-any-return]

    def record(self, answer: Callable[..., Any], *arguments: Any) -> SharedAnswer:
        """Compute an answer and record its lookups.

        They count for the caller only once it adds the answer to `reused`.
        """
        asked, reused = self.asked, self.reused
        self.asked, self.reused = set(), set()
        try:
            return SharedAnswer(answer(*arguments), tuple(self.asked), tuple(self.reused))
        except BaseException:
            # A caller that goes on without the answer depends on the lookups that led to the failure.
            asked |= self.asked
            reused |= self.reused
            raise
        finally:
            self.asked, self.reused = asked, reused

    def take_keys(self) -> set[Key]:
        """Return and clear the keys of all lookups since the last call, including those of shared answers."""
        keys, seen = self.asked, self.reused
        self.asked, self.reused = set(), set()
        newest = seen
        while newest := set().union(*[each.reused for each in newest]) - seen:
            seen |= newest
        keys.update(*[each.asked for each in seen])
        return keys

    def _facts_of(self, path: str) -> Bindings:
        facts = self._loaded.get(path)
        if facts is None:
            facts = self._loaded[path] = self._read(path)
        return facts

    def _read(self, path: str) -> Bindings:
        if is_library(path):
            return library_bindings(path)
        return self._load(path) if self._layout.language(path) else {}


def keys_of_binding_change(path: str, before: Bindings, after: Bindings) -> Iterator[Key]:
    for scope, name in before.keys() | after.keys():
        if before.get((scope, name)) != after.get((scope, name)):
            yield ("binding", path, scope, name)
            if not scope:
                yield ("top", name)
            if name.startswith(".") and ((scope, name) in before) != ((scope, name) in after):
                yield ("members", path, scope)
    yield from (("declared", name) for name, _ in set(published(before)) ^ set(published(after)))


def keys_of_namespace_change(before: frozenset[str], after: frozenset[str]) -> Iterator[Key]:
    return (("namespace", place) for place in before ^ after)


def keys_of_tree_change(before: Mapping[str, str | None], after: Mapping[str, str | None]) -> Iterator[Key]:
    changed = {path for path, _ in before.items() ^ after.items()}
    for path in changed:
        yield from keys_of_file(path)
    if changed:
        yield from (("folder", folder) for folder in folders_of(before) ^ folders_of(after))


def keys_of_file(path: str) -> Iterator[Key]:
    """Return the keys that change when a file is added, is removed or changes its language."""
    yield ("file", path)
    yield ("within", path.rpartition("/")[0])
    yield from (("ending", ending) for ending in endings_of(path))


def key_token(key: Key) -> str:
    """Hash a key for storage. A collision only causes one more file to be resolved again."""
    return format(zlib.crc32("\0".join(key).encode(errors="replace")), "x")
