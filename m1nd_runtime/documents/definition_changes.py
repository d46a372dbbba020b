"""How a symbol that remains differs from an earlier version of it."""

import re
from typing import NamedTuple

from m1nd_runtime.documents.file_versions import FileVersion, FileVersions
from m1nd_runtime.documents.removed_symbols import WORD, symbols_in
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.languages.conventions import is_constructor
from m1nd_runtime.languages.facts import TYPE_KINDS, SymbolKind

_NOT_SYNTAX = re.compile(r""""[^"\n]*"|'[^'\n]*'(?!\w)|(?<!\S)(?:#|//)[^\n]*|=>|->""")


class DefinitionChange(NamedTuple):
    lost: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    """These parameters are new, and have no default."""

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


def change_since(
    snapshot: Snapshot, history: FileVersions, node: Node, version: FileVersion
) -> DefinitionChange | None:
    """The result is None if the symbol differs only in layout, or did not exist then."""
    language = snapshot.files[node.file_id].language
    texts = [history.text(version), snapshot.text(node.path)]
    if texts[0] is None or texts[1] is None:
        return None
    if node.is_file or language is None:
        return DefinitionChange() if texts[0].split() != texts[1].split() else None
    before, after = (_definition(language, text or "", node) for text in texts)
    if before is None or after is None or before[0].split() == after[0].split():
        return None
    if before[1] is None or after[1] is None:
        return DefinitionChange()
    lost = [name for name in before[1] if name not in after[1]]
    required = [name for name, is_optional in after[1].items() if not (is_optional or name in before[1])]
    return DefinitionChange(tuple(lost), tuple(required))


def _definition(language: str, text: str, node: Node) -> tuple[str, dict[str, bool] | None] | None:
    """Return the symbol's text, and its parameters or those of its constructor."""
    rows, lines = symbols_in(language, text), text.split("\n")
    if (row := rows.get(node.qualified)) is None:
        return None
    called = row if row.kind == SymbolKind.FUNCTION else None
    if row.kind in TYPE_KINDS:
        own = (each for name, each in rows.items() if name.rpartition(".")[0] == row.qualified)
        called = next((each for each in own if is_constructor(language, each.qualified)), None)
    whole = "\n".join(lines[row.line_start - 1 : row.line_end])
    if called is None:
        return whole, None
    name = called.qualified.rpartition(".")[2]
    return whole, _parameters_of(name, "\n".join(lines[called.line_start - 1 : called.line_end]))


def _parameters_of(name: str, definition: str) -> dict[str, bool] | None:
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
    words = WORD.findall(declared)
    if not words or declared.startswith(("*", "...")) or words[-1] in ("self", "cls", "this"):
        return None
    return " ".join(words), "=" in piece or declared.endswith("?")
