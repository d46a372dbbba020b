"""The symbols that earlier versions of the code defined, and that are gone."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from m1nd_runtime.documents.file_versions import FileVersions
from m1nd_runtime.documents.names import is_local
from m1nd_runtime.index.passages import SymbolRow, merge_definitions
from m1nd_runtime.index.roles import Role, Roles
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.languages.catalog import language_of, languages, mapped_language

WORD = re.compile(r"[\w$]+")
_DECLARING = re.compile(
    r"(?m)^[ \t]*(?!(?:return|await|if|else|for|while|import|from|new|throw|raise|yield|assert)\b)"
    r"((?:(?:self|this|exports|\w+\.prototype)\.|func \([^()\n]*\)|[\w$]++|[ \t*&:<>,\[\]?])++)"
)
"""The start of a line, up to its first bracket or value. A definition's name is in it."""
_TEXTS_KEPT = 256


class RemovedSymbol(NamedTuple):
    node: Node
    age: int
    """The age of the last tree that had the symbol."""


@lru_cache(_TEXTS_KEPT)
def symbols_in(language: str, text: str) -> dict[str, SymbolRow]:
    from m1nd_runtime.languages.parsing import parse

    try:
        definitions = parse(languages()[language], text).definitions
    # As in the index, a file that trips a reader costs only itself.
    except Exception:
        return {}
    return {row.qualified: row for row in merge_definitions(definitions)}


class WantedNames:
    """The names whose definitions are looked for. A plain word counts only in a file with its owner."""

    def __init__(self, dotted: Iterable[str], is_own_package: Callable[[str], bool]) -> None:
        self._anywhere: set[str] = set()
        self._owners: dict[str, set[str]] = defaultdict(set)
        for owner, _, name in (each.rpartition(".") for each in dotted):
            owner = owner.rpartition(".")[2]
            if "_" in name or not name.islower() or is_own_package(owner):
                self._anywhere.add(name)
            elif owner:
                self._owners[name].add(owner)

    def is_in(self, word: str, path: str, text: str) -> bool:
        return word in self._anywhere or any(
            f"/{owner}" in f"/{path}" or f" {owner[0].upper()}{owner[1:]}" in text
            for owner in self._owners.get(word, ())
        )


def removed_symbols(
    snapshot: Snapshot, history: FileVersions, names: WantedNames
) -> dict[str, list[RemovedSymbol]]:
    """Find the symbols of these names that a source file once defined, and no longer does."""
    roles, endings = Roles(snapshot.files_by_path), snapshot.mapped_endings()
    found: dict[str, list[RemovedSymbol]] = defaultdict(list)
    problems = snapshot.problems()
    for path in sorted(history.versions):
        file = snapshot.files_by_path.get(path)
        language = file.language if file else language_of(path, "", mapped_language(path, endings))
        is_unknown = path in snapshot.skipped or path in problems
        if (
            language in languages()
            and language
            and roles.of(path, language) == Role.SOURCE
            and not is_unknown
        ):
            present = {node.qualified for node in snapshot.nodes_in(file.id)} if file else set()
            for row, age in _lost(history, path, language, snapshot.text(path) or "", present, names):
                name = row.qualified.rpartition(".")[2]
                found[name].append(RemovedSymbol(Node(0, 0, path, row.kind, name, *row[1:]), age))
            history.forget()
    return found


def _lost(
    history: FileVersions, path: str, language: str, newer: str, seen: set[str], names: WantedNames
) -> Iterator[tuple[SymbolRow, int]]:
    history.load(history.versions[path])
    newer_lines = Counter(newer.split("\n"))
    for version in history.versions[path]:
        text = history.text(version) or ""
        lines = Counter(text.split("\n"))
        # Parsing is slow, and a version can only have had more if it spelled a name more often.
        fewer = _words(lines - newer_lines) - _words(newer_lines - lines)
        newer_lines = lines
        if any(names.is_in(word, path, text) for word in fewer):
            rows = symbols_in(language, text)
            for qualified in rows.keys() - seen:
                if not is_local(qualified, rows):
                    yield rows[qualified], version.age
            seen |= rows.keys()


def _words(lines: Counter[str]) -> Counter[str]:
    return Counter(WORD.findall(" ".join(_DECLARING.findall("\n".join(lines.elements())))))
