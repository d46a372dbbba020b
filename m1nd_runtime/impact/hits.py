"""Accounting for every whole-word hit of a name, as `grep -ow` would count them.

A hit in code that nothing explains is a possible use. So every doubt errs towards showing it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from m1nd_runtime.impact.changes.overlay import Overlay
from m1nd_runtime.impact.memo import TextMemo
from m1nd_runtime.impact.sources import Sources
from m1nd_runtime.impact.unresolved_hits import HitMeaning, UnresolvedHits
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.index.words import terms_of
from m1nd_runtime.languages.catalog import CATALOG, code_title, extension_of
from m1nd_runtime.languages.facts import Relation, SymbolKind
from m1nd_runtime.workspace.skip_rules import SEARCHABLE, Skip
from m1nd_runtime.workspace.text_prefilter import TextPrefilter

if TYPE_CHECKING:
    from m1nd_runtime.impact.excerpt import HitSyntax, Position

_MAX_PARSED_BYTES = 12_000_000
"""The most text that is parsed for one name. Past it, an unexplained hit stays a possible use."""
_PARSES_KEPT = 5_000
_IN_MODULE_PATH = re.compile(r"(?m)^[ \t]*from [\w.]*\Z")
_IN_TEMPLATE = re.compile(r"\{[{%](?:(?![}%]\}).)*\.\Z")
_ROLE_ORDER = (Role.SOURCE, Role.TEST, Role.EXAMPLE, Role.OTHER, Role.DOCS, Role.TRANSLATION)
_ROLE_RANKS = {role.value: rank for rank, role in enumerate(_ROLE_ORDER)}


class MentionKind(StrEnum):
    """The kinds that can break a program come first."""

    STRING = "string"
    TEXT = "text"
    """A mention in a file that is not code, such as configuration, a template or data."""
    COMMENT = "comment"
    DOCS = "docs"


class HitSite(NamedTuple):
    path: str
    line: int


@dataclass(frozen=True)
class HitQuery:
    name: str
    own: Collection[int]
    """The nodes that count as this symbol. A removed symbol has none."""
    is_member: bool
    known_uses: Collection[HitSite] = ()
    """Uses that have no edge, such as dangling ones."""
    importers: Collection[str] = ()
    """The files in which the name means this module."""


@dataclass(frozen=True)
class HitCounts:
    """`total` is the sum of the five that follow it."""

    name: str
    total: int
    definition: int
    resolved: int
    other_symbol: int
    possible: int
    mention: int


@dataclass
class HitReport:
    name: str
    is_member: bool = False
    counts: Counter[HitMeaning] = field(default_factory=Counter)
    possible: set[HitSite] = field(default_factory=set)
    resolved: set[HitSite] = field(default_factory=set)
    mentions: dict[HitSite, MentionKind] = field(default_factory=dict)
    unread: list[str] = field(default_factory=list)

    @property
    def totals(self) -> HitCounts:
        return HitCounts(self.name, self.counts.total(), *(self.counts[each] for each in HitMeaning))

    def add(self, site: HitSite, meaning: HitMeaning | MentionKind) -> None:
        self.counts[HitMeaning.MENTION if isinstance(meaning, MentionKind) else meaning] += 1
        if isinstance(meaning, MentionKind):
            self.mentions.setdefault(site, meaning)
        elif meaning is HitMeaning.POSSIBLE:
            self.possible.add(site)
        elif meaning is HitMeaning.RESOLVED:
            self.resolved.add(site)


class _Hit(NamedTuple):
    line: int
    column: int
    before: str
    """The end of the text that precedes it."""


def classify_hits(sources: Sources, subject: HitQuery) -> HitReport:
    return _HitClassifier(sources, subject).run()


def one_per_file_first(sources: Sources, sites: Iterable[HitSite]) -> list[HitSite]:
    """Put one site of each file first, so that a cut list still names as many files as it can."""
    turns: Counter[str] = Counter()

    def place(site: HitSite) -> tuple[int, int]:
        turns[site.path] += 1
        return turns[site.path], _role_rank(sources, site.path)

    return sorted(sorted(sites), key=place)


def mentions_in_order(sources: Sources, mentions: dict[HitSite, MentionKind]) -> list[HitSite]:
    kinds = list(MentionKind)
    ranked = sorted(
        mentions, key=lambda site: (kinds.index(mentions[site]), _role_rank(sources, site.path), site)
    )
    turns: Counter[str] = Counter()

    def turn(site: HitSite) -> float:
        turns[site.path] += 1
        # A string in the source may be a call by reflection, so all come before any other file's second turn.
        is_risky = mentions[site] is MentionKind.STRING and _role_rank(sources, site.path) == 0
        return 2 - 1 / turns[site.path] if is_risky else turns[site.path]

    return sorted(ranked, key=turn)


def without_prose(sources: Sources, member: str, sites: list[HitSite]) -> list[HitSite]:
    """If a member's name is an ordinary word like `path`, keep only the mentions that are spelt as code."""
    if not (member.isalpha() and member.islower()):
        return sites
    as_code = re.compile(rf"""(?:[\w)\]]\??\.|::|->|#){member}\b|(["'`]){member}(?:\(\))?\1""")
    return [site for site in sites if as_code.search(sources.lines(site.path)[site.line - 1])]


def _role_rank(sources: Sources, path: str) -> int:
    file = sources.snapshot.files_by_path.get(path)
    return _ROLE_RANKS[file.role] if file else len(_ROLE_ORDER)


def _outside_word_index(snapshot: Snapshot) -> tuple[TextPrefilter, list[str]]:
    """The text files whose words are not indexed: catalogs, and what is set aside."""
    catalogs = [file.path for file in snapshot.files.values() if file.language == CATALOG]
    set_aside = [path for path, why in snapshot.skipped.items() if why in SEARCHABLE]
    return TextPrefilter(snapshot.workspace.root), catalogs + set_aside


def _unreadable(snapshot: Snapshot) -> list[str]:
    return [path for path, why in snapshot.skipped.items() if why in (Skip.UNREADABLE, Skip.BAD_NAME)]


def _syntax_memo(snapshot: Snapshot) -> "TextMemo[dict[Position, HitSyntax]]":
    return TextMemo(_PARSES_KEPT)


class _HitClassifier:
    def __init__(self, sources: Sources, subject: HitQuery) -> None:
        self._sources = sources
        self._snapshot = snapshot = sources.snapshot
        self._subject = subject
        self._word = re.compile(rf"{re.escape(subject.name)}(?!\w)")
        self._overlay = Overlay(snapshot, {})
        self._own_ids = {node.node_id for node in snapshot.nodes(subject.own).values()}
        self._parsed_bytes = 0
        self._namesakes: dict[str, list[Node]] = defaultdict(list)
        namesakes = snapshot.nodes_named(subject.name)
        for node in namesakes:
            self._namesakes[node.path].append(node)
        # This holds what the index says of each line, with the most cautious meaning first.
        self._claims: dict[tuple[str, int], list[HitMeaning]] = defaultdict(list)
        for use in snapshot.possible_uses(subject.name):
            for line in use.lines:
                if HitSite(use.path, line) not in subject.known_uses:
                    self._claims[HitSite(use.path, line)].append(HitMeaning.POSSIBLE)
        edges = snapshot.edges_to({*subject.own, *(node.id for node in namesakes)})
        claims = {
            (HitSite(snapshot.files[edge.source_file].path, edge.line), edge.target not in subject.own)
            for edge in edges
            if edge.relation not in (Relation.CONTAINS, Relation.OVERRIDES)
        }
        for site, is_other in sorted(claims | {(site, False) for site in subject.known_uses}):
            self._claims[site].append(HitMeaning.OTHER_SYMBOL if is_other else HitMeaning.RESOLVED)

    def run(self) -> HitReport:
        report = HitReport(self._subject.name, self._subject.is_member)
        for path in self._paths():
            text = self._sources.text(path)
            if text is None:
                report.unread.append(path)
            elif hits := list(self._hits_in(text)):
                for hit, meaning in zip(hits, self._meanings(path, text, hits), strict=True):
                    report.add(HitSite(path, hit.line), meaning)
        report.unread += self._snapshot.keep_across_edits(_unreadable)
        return report

    def _paths(self) -> list[str]:
        """Return the files that may hold the name. Source comes first, in case parsing has to stop."""
        name, snapshot = self._subject.name, self._snapshot
        terms = terms_of(name).split() if name.isascii() and name.isidentifier() else []
        files = [
            snapshot.files[each] for each in (snapshot.postings(terms[-1]).text if terms else snapshot.files)
        ]
        files.sort(key=lambda file: (_ROLE_RANKS[file.role], file.path))
        prefilter, unindexed = snapshot.keep_across_edits(_outside_word_index)
        return list(dict.fromkeys([*(file.path for file in files), *prefilter.may_hold(name, unindexed)]))

    def _hits_in(self, text: str) -> Iterator[_Hit]:
        line, position, line_start = 1, 0, 0
        for match in self._word.finditer(text):
            start = match.start()
            before = text[max(0, start - 80) : start]
            if not (before[-1:].isalnum() or before.endswith("_")):
                if breaks := text.count("\n", position, start):
                    line, line_start = line + breaks, text.rfind("\n", position, start) + 1
                position = start
                yield _Hit(line, start - line_start, before)

    def _meanings(self, path: str, text: str, hits: list[_Hit]) -> list[HitMeaning | MentionKind]:
        if (language := self._sources.language(path)) is None:
            meaning = self._of_unparsed(path)
            return [self._of_text(hit, meaning) if meaning is MentionKind.TEXT else meaning for hit in hits]
        on_line = Counter(hit.line for hit in hits)
        claims = {line: self._claims.get((path, line), [])[:] for line in on_line}
        to_parse = tuple(
            hit[:2]
            for hit in hits
            if on_line[hit.line] > 1 or not self._is_claimed(path, hit, claims[hit.line])
        )
        is_plain = not to_parse and all(left[0] is not HitMeaning.POSSIBLE for left in claims.values())
        if is_plain or (to_parse and self._parsed_bytes >= _MAX_PARSED_BYTES):
            return [(claims[hit.line] or [HitMeaning.POSSIBLE]).pop(0) for hit in hits]
        syntaxes = self._read(path, language, text, to_parse) if to_parse else {}
        return list(self._of_parsed(path, hits, syntaxes, claims))

    def _is_claimed(self, path: str, hit: _Hit, claims: list[HitMeaning]) -> bool:
        """Whether a line's only hit can be taken, unparsed, for the use that the index has there."""
        if not claims or any(
            node.line_start <= hit.line <= node.line_end for node in self._namesakes.get(path, ())
        ):
            return False
        may_be_a_variable = self._subject.is_member and not hit.before.endswith(".")
        return claims[0] is not HitMeaning.POSSIBLE or not may_be_a_variable

    def _read(
        self, path: str, language: str, text: str, positions: "tuple[Position, ...]"
    ) -> "dict[Position, HitSyntax]":
        from m1nd_runtime.impact.excerpt import syntax_at

        self._parsed_bytes += len(text)
        snapshot, name = self._snapshot, self._subject.name
        memo, key = snapshot.keep_across_edits(_syntax_memo), (path, name, positions)
        if known := memo.get(key, text):
            return known
        spans = [] if path in self._sources.problems else snapshot.spans_in(snapshot.files_by_path[path].id)
        definitions = [(first, last) for first, last, kind, _ in spans if kind != SymbolKind.FILE]
        syntaxes = syntax_at(language, text, name, positions, definitions)
        return memo.put(key, text, dict(zip(positions, syntaxes, strict=True)))

    def _of_text(self, hit: _Hit, mention: MentionKind) -> HitMeaning | MentionKind:
        """A template reaches members by their names."""
        return HitMeaning.POSSIBLE if self._subject.is_member and _IN_TEMPLATE.search(hit.before) else mention

    def _of_unparsed(self, path: str) -> HitMeaning | MentionKind:
        file, skip = self._snapshot.files_by_path.get(path), self._snapshot.skipped.get(path)
        is_code = code_title(extension_of(path)) or path in self._snapshot.plain_text_paths
        # A vendored library or a bundle does not call into the project that holds it.
        if is_code and skip not in (Skip.VENDORED, Skip.MINIFIED):
            return HitMeaning.POSSIBLE
        return (
            MentionKind.TEXT if file and file.role not in (Role.DOCS, Role.TRANSLATION) else MentionKind.DOCS
        )

    def _of_parsed(
        self,
        path: str,
        hits: list[_Hit],
        syntaxes: "dict[Position, HitSyntax]",
        claims: dict[int, list[HitMeaning]],
    ) -> Iterator[HitMeaning | MentionKind]:
        from m1nd_runtime.languages.syntax_context import SyntaxContext

        subject = self._subject
        unresolved = UnresolvedHits(
            self._overlay, self._sources, path, subject.name, self._own_ids, subject.is_member
        )
        read = [syntaxes.get(hit[:2], (SyntaxContext.CODE, False)) for hit in hits]
        lines_with_code = {
            hit.line for hit, (place, _) in zip(hits, read, strict=True) if place is SyntaxContext.CODE
        }
        undefined = self._namesakes.get(path, [])[:]
        for hit, (place, is_never_a_member) in zip(hits, read, strict=True):
            left = claims[hit.line]
            is_another = is_never_a_member and subject.is_member
            if place is SyntaxContext.COMMENT:
                yield MentionKind.COMMENT
            elif place is SyntaxContext.STRING:
                # A quoted annotation and an import's path are strings that the resolver reads.
                is_read = hit.line not in lines_with_code and HitMeaning.RESOLVED in left
                yield HitMeaning.RESOLVED if is_read else self._of_text(hit, MentionKind.STRING)
            elif defined := self._defined_at(path, hit, place is SyntaxContext.DEFINITION, undefined):
                yield HitMeaning.DEFINITION if defined.id in subject.own else HitMeaning.OTHER_SYMBOL
            elif not self._sources.finds_uses(path):
                yield HitMeaning.POSSIBLE
            elif place is not SyntaxContext.CODE and (hit.line in lines_with_code or not left):
                yield HitMeaning.OTHER_SYMBOL if is_another else unresolved.of_label(hit.line, hit.before)
            elif path in subject.importers or HitSite(path, hit.line) in subject.known_uses:
                yield HitMeaning.RESOLVED
            elif _IN_MODULE_PATH.search(hit.before):
                yield HitMeaning.OTHER_SYMBOL
            elif left and (claim := left.pop(0)) is not HitMeaning.POSSIBLE:
                yield claim
            elif is_another:
                yield HitMeaning.OTHER_SYMBOL
            else:
                is_claimed = HitMeaning.POSSIBLE in self._claims.get(HitSite(path, hit.line), ())
                yield unresolved.of_use(hit.line, hit.before, is_unresolved=is_claimed)

    def _defined_at(self, path: str, hit: _Hit, is_marked: bool, undefined: list[Node]) -> Node | None:
        """Not every grammar marks a definition's name, but it is the first hit after any decorators."""
        holders = [
            node for node in self._namesakes.get(path, ()) if node.line_start <= hit.line <= node.line_end
        ]
        if not holders or (not is_marked and re.search(r"@[\w.]*$", hit.before)):
            return None
        node = next((each for each in holders if each in undefined), None)
        if node:
            undefined.remove(node)
        return node or (holders[-1] if is_marked else None)
