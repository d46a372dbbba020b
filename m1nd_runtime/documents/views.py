"""A document's sections and bindings as rows, from the document's side and from the code's."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from m1nd_runtime.documents.binding import Binder, BoundReference
from m1nd_runtime.documents.library import is_historical
from m1nd_runtime.documents.outline import ReferenceStyle
from m1nd_runtime.index.resolver import Resolution
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.languages.catalog import module_path

_STYLES = list(ReferenceStyle)


@dataclass(frozen=True)
class BindingRow:
    target: str
    resolution: str
    way: str
    reference: str
    section: str
    line: int
    mentions: int


@dataclass(frozen=True)
class DocToUpdate:
    file_path: str
    line: int
    section: str
    names: str
    """What it names, as it spells that."""
    why: str | None = None


def mention_rank(bound: BoundReference) -> tuple[bool, bool, int]:
    """The sections that are about a symbol come before those that mention it."""
    is_subject = bound.reference.style in (ReferenceStyle.DESCRIPTION, ReferenceStyle.AUTODOC) or (
        bound.reference.name.rpartition(".")[2]
        in bound.section.title.replace("(", " ").replace(".", " ").split()
    )
    return not is_subject, bound.resolution != Resolution.EXACT, _STYLES.index(bound.reference.style)


def bindings_of(bound: Iterable[BoundReference]) -> list[BindingRow]:
    """Give one row for each target, at its best-ranked mention."""
    groups: dict[str, list[BoundReference]] = {}
    for each in sorted(bound, key=mention_rank):
        if each.node:
            groups.setdefault(each.node.node_id, []).append(each)
    ordered = sorted(groups.items(), key=lambda pair: (mention_rank(pair[1][0])[0], -len(pair[1])))
    return [
        BindingRow(
            target=target,
            resolution=best.resolution,
            way=style,
            reference=name,
            section=best.section.anchor,
            line=line,
            mentions=len(rest) + 1,
        )
        for target, (best, *rest) in ordered
        for name, line, style, *_ in [best.reference]
    ]


def sections_naming(snapshot: Snapshot, nodes: Iterable[Node]) -> list[BoundReference]:
    """Give one reference for each section and node. Changelogs and the like are left out."""
    binder = snapshot.keep(Binder)
    wanted = {node.node_id: node for node in nodes}
    names = {node.name for node in wanted.values()}
    names |= {module_path(node.path).rpartition("/")[2] for node in wanted.values() if node.is_file}
    words = {name.rpartition(".")[0] or name for name in names}
    # Which member a name means depends on which of its owners the document names.
    members = [
        each for name in names if not name.startswith("__") for each in binder.names.symbols_named(name)
    ]
    owners = {each.qualified.split(".")[-2] for each in members if "." in each.qualified}
    spelt, name_filter = _any_word(names), _any_word(names | owners)
    found: dict[tuple[str, str, str], BoundReference] = {}
    for path in binder.library.mentioning(words):
        text = "" if is_historical(path) else snapshot.text(path) or ""
        if spelt.search(text) and (document := binder.library.get_for(path, name_filter)):
            for each in sorted(binder.bind(document, frozenset(names)), key=mention_rank):
                if each.node and each.node.node_id in wanted:
                    found.setdefault((path, each.section.anchor, each.node.node_id), each)
    return sorted(
        found.values(), key=lambda each: (mention_rank(each), each.document.path, each.reference.line)
    )


def _any_word(words: Iterable[str]) -> re.Pattern[str]:
    # With the look back after the word, `re` can skip ahead to each word's first letter.
    return re.compile("|".join(rf"{word}(?<!\w{word})(?!\w)" for word in map(re.escape, sorted(words))))


def doc_to_update(bound: BoundReference, why: str | None = None) -> DocToUpdate:
    reference = bound.reference
    return DocToUpdate(bound.document.path, reference.line, bound.section.anchor, reference.name, why)
