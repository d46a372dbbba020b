"""The code as it was: the symbols that are gone, and how those that remain have changed."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from m1nd_runtime.documents.names import is_local
from m1nd_runtime.documents.past import Past, Version
from m1nd_runtime.index.passages import SymbolRow, merge_definitions
from m1nd_runtime.index.roles import Role, Roles
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.languages.catalog import language_of, languages, mapped_language
from m1nd_runtime.languages.conventions import is_constructor
from m1nd_runtime.languages.facts import TYPE_KINDS, Kind

_WORD = re.compile(r"[\w$]+")
_DECLARING = re.compile(
    r"(?m)^[ \t]*(?!(?:return|await|if|else|for|while|import|from|new|throw|raise|yield|assert)\b)"
    r"((?:(?:self|this|exports|\w+\.prototype)\.|func \([^()\n]*\)|[\w$]++|[ \t*&:<>,\[\]?])++)"
)
"""The start of a line, up to its first bracket or value. A definition's name is in it."""
_NOT_SYNTAX = re.compile(r""""[^"\n]*"|'[^'\n]*'(?!\w)|(?<!\S)(?:#|//)[^\n]*|=>|->""")
_TEXTS_KEPT = 256


class Gone(NamedTuple):
    node: Node
    age: int
    """Of the last tree that had it."""


class Change(NamedTuple):
    lost: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    """Parameters that are new, and have no default."""

    @property
    def summary(self) -> str:
        both = (("lost", self.lost), ("now requires", self.required))
        return "; ".join(f"{verb} {', '.join(names)}" for verb, names in both if names)

    def concerns(self, text: str, name: str) -> bool:
        """Whether the text shows a lost parameter, or a call that does not name a required one."""
        calls = re.findall(rf"\b{re.escape(name)}\(((?:[^()]|\([^()]*\)){{0,1000}})\)", text)
        for each in map(re.escape, self.lost):
            if f"`{each}`" in text or any(
                re.search(rf"(?:^|,)\s*{each}\s*(?:[=:,]|$)", call) for call in calls
            ):
                return True
        return any(each not in call for call in calls if call.strip(". ") for each in self.required)


@lru_cache(_TEXTS_KEPT)
def _symbols(language: str, text: str) -> dict[str, SymbolRow]:
    from m1nd_runtime.languages.parsing import parse

    try:
        definitions = parse(languages()[language], text).definitions
    # As in the index, a file that trips a reader costs only itself.
    except Exception:
        return {}
    return {row.qualified: row for row in merge_definitions(definitions)}


class Sought:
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


def gone_symbols(snapshot: Snapshot, past: Past, names: Sought) -> dict[str, list[Gone]]:
    """Those of these names that a source file defined, and no longer does."""
    roles, endings = Roles(snapshot.files_by_path), snapshot.mapped_endings()
    found: dict[str, list[Gone]] = defaultdict(list)
    problems = snapshot.problems()
    for path in sorted(past.versions):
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
            for row, age in _lost(past, path, language, snapshot.text(path) or "", present, names):
                name = row.qualified.rpartition(".")[2]
                found[name].append(Gone(Node(0, 0, path, row.kind, name, *row[1:]), age))
            past.forget()
    return found


def _lost(
    past: Past, path: str, language: str, newer: str, seen: set[str], names: Sought
) -> Iterator[tuple[SymbolRow, int]]:
    past.load(past.versions[path])
    newer_lines = Counter(newer.split("\n"))
    for version in past.versions[path]:
        text = past.text(version) or ""
        lines = Counter(text.split("\n"))
        # Parsing is dear, and a version can only have had more if it spelled a name more often.
        fewer = _words(lines - newer_lines) - _words(newer_lines - lines)
        newer_lines = lines
        if any(names.is_in(word, path, text) for word in fewer):
            rows = _symbols(language, text)
            for qualified in rows.keys() - seen:
                if not is_local(qualified, rows):
                    yield rows[qualified], version.age
            seen |= rows.keys()


def _words(lines: Counter[str]) -> Counter[str]:
    return Counter(_WORD.findall(" ".join(_DECLARING.findall("\n".join(lines.elements())))))


def change_since(snapshot: Snapshot, past: Past, node: Node, version: Version) -> Change | None:
    """None if the symbol is the same but for layout, or was not there."""
    language = snapshot.files[node.file_id].language
    texts = [past.text(version), snapshot.text(node.path)]
    if texts[0] is None or texts[1] is None:
        return None
    if node.is_file or language is None:
        return Change() if texts[0].split() != texts[1].split() else None
    before, after = (_definition(language, text or "", node) for text in texts)
    if before is None or after is None or before[0].split() == after[0].split():
        return None
    if before[1] is None or after[1] is None:
        return Change()
    lost = [name for name in before[1] if name not in after[1]]
    required = [name for name, is_optional in after[1].items() if not (is_optional or name in before[1])]
    return Change(tuple(lost), tuple(required))


def _definition(language: str, text: str, node: Node) -> tuple[str, dict[str, bool] | None] | None:
    """Its text, and its parameters or those of its constructor."""
    rows, lines = _symbols(language, text), text.split("\n")
    if (row := rows.get(node.qualified)) is None:
        return None
    called = row if row.kind == Kind.FUNCTION else None
    if row.kind in TYPE_KINDS:
        own = (each for name, each in rows.items() if name.rpartition(".")[0] == row.qualified)
        called = next((each for each in own if is_constructor(language, each.qualified)), None)
    whole = "\n".join(lines[row.line_start - 1 : row.line_end])
    if called is None:
        return whole, None
    name = called.qualified.rpartition(".")[2]
    return whole, parameters_of(name, "\n".join(lines[called.line_start - 1 : called.line_end]))


def parameters_of(name: str, definition: str) -> dict[str, bool] | None:
    """Whether each may be left out. None if they cannot be told, as with overloads."""
    code = _NOT_SYNTAX.sub(" ", definition)
    opening = re.search(
        rf"(?<![\w.@]){re.escape(name)}\s*(?:=\s*(?:async\s*)?)?(?:[<\[][^()]*[>\]])?\(", code
    )
    if opening is None or "overload" in code[: opening.start()]:
        return None
    head = code[: opening.start()].rpartition("\n")[2] + name
    if head.strip() != name and re.search(rf"\n{re.escape(head)}\b", code[opening.end() :]):
        return None
    pieces, depth = [""], 0
    for character in code[opening.end() :]:
        depth += (character in "([{<") - (character in ")]}>")
        if depth < 0:
            return dict(filter(None, map(_parameter, pieces)))
        if depth == 0 and character == ",":
            pieces.append("")
        elif depth == 0:
            pieces[-1] += character
    return None


def _parameter(piece: str) -> tuple[str, bool] | None:
    declared = re.split("[:=]", piece)[0].strip()
    words = _WORD.findall(declared)
    if not words or declared.startswith(("*", "...")) or words[-1] in ("self", "cls", "this"):
        return None
    return " ".join(words), "=" in piece or declared.endswith("?")
