"""The symbols that differ between two overlays."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import StrEnum

from m1nd_runtime.impact.changes.overlay import Overlay
from m1nd_runtime.index.passages import SymbolRow
from m1nd_runtime.index.snapshot import node_id_of
from m1nd_runtime.languages.facts import FILE_SYMBOL, Relation, SymbolKind

_ALIKE = 0.75
_MAX_COMPARISONS = 2_000
_TOKEN = re.compile(r"\w+|[^\w\s]")
_NOT_CODE = re.compile(r"\s*+(?:#(?![a-z\[])|//|/\*|\*|[\])};,]*\s*$)")


class ChangeKind(StrEnum):
    """The kinds that can break other code come first."""

    REMOVED = "removed"
    RENAMED = "renamed"
    MOVED = "moved"
    MODIFIED = "modified"
    ADDED = "added"


@dataclass(frozen=True)
class SymbolVersion:
    """A symbol as one overlay has it."""

    path: str
    row: SymbolRow
    own_text: str
    """The symbol's text without the definitions inside it."""
    whole_text: str

    @property
    def node_id(self) -> str:
        return node_id_of(self.path, self.row.kind, self.row.qualified)

    @property
    def name(self) -> str:
        return self.row.qualified.rpartition(".")[2]

    @property
    def owner(self) -> str:
        return self.row.qualified.rpartition(".")[0]

    def tokens(self) -> list[str]:
        """Return the tokens with the symbol's own name blanked, so that a rename leaves them as they were."""
        return ["" if token == self.name else token for token in _TOKEN.findall(self.whole_text)]


@dataclass(frozen=True)
class SymbolChange:
    change: ChangeKind
    old: SymbolVersion | None
    new: SymbolVersion | None

    @property
    def latest(self) -> SymbolVersion:
        version = self.new or self.old
        assert version is not None
        return version

    @property
    def alters_signature(self) -> bool:
        if self.old is None or self.new is None or self.new.row.kind == SymbolKind.VARIABLE:
            return False
        return self.old.row.signature.replace(self.old.name, self.new.name, 1) != self.new.row.signature


def moved_files(before: Overlay, after: Overlay) -> dict[str, str]:
    """The former path of each file that has a new one: by equal text, or else by a name that is unique."""
    gone, new = before.files_missing_from(after), after.files_missing_from(before)
    found: dict[str, str] = {}
    keys: list[Callable[[Overlay, str], str | None]] = [Overlay.text, lambda _, path: path.rpartition("/")[2]]
    for key in keys:
        olds, news = defaultdict(list), defaultdict(list)
        for path in set(gone) - set(found.values()):
            olds[key(before, path)].append(path)
        for path in set(new) - found.keys():
            news[key(after, path)].append(path)
        found |= {
            paths[0]: olds[shared][0]
            for shared, paths in news.items()
            if shared and len(paths) == len(olds[shared]) == 1
        }
    return found


def changed_symbols(before: Overlay, after: Overlay) -> list[SymbolChange]:
    """A definition that comes, goes or moves as a whole stands for all that is inside it."""
    changes: list[SymbolChange] = []
    removed: list[SymbolVersion] = []
    added: list[SymbolVersion] = []
    for path in sorted({*before.contents, *after.contents}):
        old, new = _versions(before, path), _versions(after, path)
        removed += _outermost(old[key] for key in old if key not in new and key != FILE_SYMBOL)
        added += _outermost(new[key] for key in new if key not in old and key != FILE_SYMBOL)
        changes += [
            SymbolChange(ChangeKind.MODIFIED, old[key], new[key])
            for key in new
            if key in old and old[key].own_text != new[key].own_text
        ]
    changes += _paired(removed, added)
    order = list(ChangeKind)
    return sorted(
        changes,
        key=lambda each: (
            order.index(each.change),
            not each.alters_signature,
            each.latest.path,
            each.latest.row.line_start,
        ),
    )


def _versions(overlay: Overlay, path: str) -> dict[tuple[str, str], SymbolVersion]:
    rows, uses = overlay.symbols(path), overlay.uses(path)
    if not rows and not uses:
        return {}
    lines = (overlay.text(path) or "").split("\n")
    whole = SymbolRow(*FILE_SYMBOL, 1, len(lines), "", "")
    owners = [whole] * len(lines)
    for row in sorted(rows, key=lambda row: (row.line_start - row.line_end, len(row.qualified))):
        owners[row.line_start - 1 : row.line_end] = [row] * len(lines[row.line_start - 1 : row.line_end])
    # Imports and comments around definitions change with them, and are no change to the file's own code.
    imports = {use.line for use in uses if use.relation == Relation.IMPORTS}
    own: dict[SymbolRow, list[str]] = defaultdict(list)
    for number, (row, line) in enumerate(zip(owners, lines, strict=True), 1):
        if line.strip() and (row is not whole or not (number in imports or _NOT_CODE.match(line))):
            own[row].append(line.rstrip())
    texts = {row: "\n".join(lines[row.line_start - 1 : row.line_end]) for row in rows}
    return {
        (row.kind, row.qualified): SymbolVersion(path, row, "\n".join(own[row]), texts.get(row, ""))
        for row in [whole, *rows]
    }


def _outermost(versions: Iterable[SymbolVersion]) -> list[SymbolVersion]:
    listed = list(versions)
    names = {each.row.qualified for each in listed}
    return [each for each in listed if each.owner not in names]


def _paired(removed: list[SymbolVersion], added: list[SymbolVersion]) -> list[SymbolChange]:
    """A move keeps the name. A rename keeps the place and nearly all of the text."""
    pairs: dict[SymbolVersion, SymbolVersion] = {}
    by_name, by_place = defaultdict(list), defaultdict(list)
    for new in added:
        by_name[new.row.kind, new.name].append(new)
        by_place[new.row.kind, new.path, new.owner].append(new)
    taken: set[SymbolVersion] = set()
    comparisons = 0
    for is_move in (True, False):
        for old in [each for each in removed if each not in pairs]:
            candidates = (
                by_name[old.row.kind, old.name] if is_move else by_place[old.row.kind, old.path, old.owner]
            )
            candidates = [each for each in candidates if each not in taken]
            comparisons += len(candidates) * (len(candidates) > 1 or not is_move)
            if candidates and comparisons <= _MAX_COMPARISONS:
                likeness, best = max(
                    ((_likeness(old, new), new) for new in candidates), key=lambda pair: pair[0]
                )
                if likeness >= (_ALIKE / 2 if is_move else _ALIKE):
                    pairs[old] = best
                    taken.add(best)
    return [
        *(
            SymbolChange(ChangeKind.MOVED if old.name == new.name else ChangeKind.RENAMED, old, new)
            for old, new in pairs.items()
        ),
        *(SymbolChange(ChangeKind.REMOVED, old, None) for old in removed if old not in pairs),
        *(SymbolChange(ChangeKind.ADDED, None, new) for new in added if new not in taken),
    ]


def _likeness(old: SymbolVersion, new: SymbolVersion) -> float:
    ours, theirs = old.tokens(), new.tokens()
    if ours == theirs or old.name == new.name:
        return SequenceMatcher(None, ours, theirs).quick_ratio()
    # Short definitions are all alike but for their words.
    old_words, new_words = ([token for token in side if re.match(r"\w", token)] for side in (ours, theirs))
    return SequenceMatcher(None, old_words, new_words).quick_ratio() if len(ours) > 12 else 0.0
