"""References to code that is gone, or that changed after the section was last edited."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

from m1nd_runtime.documents.binding import (
    FILE_STYLES,
    Binder,
    BoundReference,
    PathIndex,
    candidate_paths,
    last_name,
)
from m1nd_runtime.documents.definition_changes import DefinitionChange, change_since
from m1nd_runtime.documents.file_versions import FileVersion, FileVersions
from m1nd_runtime.documents.library import Document
from m1nd_runtime.documents.matching import match, spellings
from m1nd_runtime.documents.outline import Reference, ReferenceStyle
from m1nd_runtime.documents.removed_symbols import WORD, RemovedSymbol, WantedNames, removed_symbols
from m1nd_runtime.index.conversion import CONVERTED
from m1nd_runtime.index.resolver import Resolution
from m1nd_runtime.index.snapshot import Node, node_id_of
from m1nd_runtime.languages.catalog import code_title, extension_of, language_of, languages


class DriftKind(StrEnum):
    """The kinds are ordered from the most serious to the least."""

    GONE = "gone"
    MISSING = "missing"
    SIGNATURE_CHANGED = "signature_changed"
    CODE_CHANGED = "code_changed"
    AMBIGUOUS = "ambiguous"


@dataclass(frozen=True)
class DriftFinding:
    kind: DriftKind
    file_path: str
    line: int
    section: str
    reference: str
    reason: str
    target: str | None


class Drift:
    def __init__(self, binder: Binder, history: FileVersions, report: Callable[[int, int], None]) -> None:
        self._binder = binder
        self._snapshot = binder.snapshot
        self._history = history
        self._report = report
        self._change = cache(self._change_since)
        self._lines = cache(lambda path: binder.library.text(path).split("\n"))
        self._ages: dict[tuple[str, int, int], int] = {}
        self._normalized_texts: dict[FileVersion, str] = {}
        self._deleted = PathIndex(path for path in history.versions if not self._exists(path))

    def find(self, documents: list[Document]) -> list[DriftFinding]:
        """There is at most one finding for each section, kind and target."""
        bound = {each.path: list(self._binder.bind(each)) for each in documents}
        unsure = [each for rows in bound.values() for each in rows if not _is_certain(each)]
        names = {name for each in unsure for name in _names(each)}
        names |= {
            f"{base}.{name.rpartition('.')[2]}"
            for name in names
            for base in self._binder.names.ancestors(_owner(name))
        }
        # The owner may be what went: `Cart.total` after `Cart` was renamed.
        owners = {name.rpartition(".")[0] for name in names} - {""}
        wanted = WantedNames(names | owners, self._binder.names.is_own_package)
        gone = removed_symbols(self._snapshot, self._history, wanted)
        found: dict[tuple[str, str, DriftKind, str], DriftFinding] = {}
        for done, (path, rows) in enumerate(bound.items()):
            self._report(done, len(bound))
            self._normalized_texts.clear()
            self._history.forget()
            for each in rows:
                for kind, reason, target in self._check(each, gone):
                    name, line = each.reference.name, each.reference.line
                    finding = DriftFinding(
                        kind=kind,
                        file_path=path,
                        line=line,
                        section=each.section.anchor,
                        reference=name,
                        reason=reason,
                        target=target,
                    )
                    found.setdefault((path, each.section.anchor, kind, target or name), finding)
        order = list(DriftKind)
        return sorted(found.values(), key=lambda each: (order.index(each.kind), each.file_path, each.line))

    def _check(
        self, bound: BoundReference, gone: dict[str, list[RemovedSymbol]]
    ) -> Iterator[tuple[DriftKind, str, str | None]]:
        owner = self._binder.owner_of(bound)
        if removal := self._find_removal(bound, gone) or (owner and self._find_removal(owner, gone)):
            target, age = removal
            commit = self._history.commit_after(age)
            doubt = "; its module's __getattr__ may still serve it" if self._may_be_served(target) else ""
            yield DriftKind.GONE, f"removed or renamed in {commit or 'the working tree'}{doubt}", target
        elif not bound.nodes:
            if reason := self._why_missing(bound):
                yield DriftKind.MISSING, reason, None
        elif bound.node is None:
            if bound.reference.style != ReferenceStyle.EXAMPLE:
                some = ", ".join(node.node_id for node in bound.nodes[:2])
                yield DriftKind.AMBIGUOUS, f"{len(bound.nodes)} fit, such as {some}", None
        elif change := self._changed(bound, bound.node):
            # A passing mention says nothing of parameters.
            if self._shows_parameters(bound, change):
                yield DriftKind.SIGNATURE_CHANGED, change.summary, bound.node.node_id
            else:
                yield DriftKind.CODE_CHANGED, "changed after the section was last edited", bound.node.node_id

    def _find_removal(
        self, bound: BoundReference, gone: dict[str, list[RemovedSymbol]]
    ) -> tuple[str, int] | None:
        """What the reference meant when its line was written, if that is gone."""
        reference, document = bound.reference, bound.document
        if _is_certain(bound):
            return None
        if reference.style in FILE_STYLES:
            paths = [] if bound.nodes else self._deleted.resolve(reference, document.path)
            last = [(node_id_of(path), self._history.versions[path][0].age) for path in paths]
            return next((each for each in last if each[1] <= self._line_age(bound)), None)
        name = last_name(reference)
        candidates = [each for each in gone.get(name, ()) if each.age <= self._line_age(bound)]
        if not candidates:
            return None
        present = self._binder.names.symbols_named(name)
        then = match(
            reference, [*present, *(each.node for each in candidates)], self._binder.context(document)
        )
        lost = [each for each in candidates if each.node in then.nodes]
        if not (lost or bound.nodes):
            owners = self._binder.names.ancestors(_owner(reference.name))
            lost = [each for each in candidates if each.node.qualified.rpartition(".")[0] in owners]
            lost = lost or [each for each in candidates if self._was_reexported(reference, each)]
        # If it still fits something as well as it did, the code has only moved.
        was_better_match = then.resolution == Resolution.EXACT and not any(
            node.qualified == each.node.qualified for node in bound.nodes for each in lost
        )
        if not lost or (bound.nodes and not was_better_match):
            return None
        latest = min(lost, key=lambda each: each.age)
        return None if self._is_still_available(bound, latest.node) else (latest.node.node_id, latest.age)

    def _was_reexported(self, reference: Reference, gone: RemovedSymbol) -> bool:
        """`web.Route`, where the module `web` took `Route` from another, and no longer spells it."""
        name = gone.node.qualified
        owners = [each.rpartition(".")[0] for each in spellings(reference) if each.endswith(f".{name}")]
        return any(
            (then := self._history.version_at(path, gone.age))
            and name in WORD.findall(self._history.text(then) or "")
            and name not in WORD.findall(self._snapshot.text(path) or "")
            for path in self._binder.names.modules_named(owners)
            if path in self._history.versions
        )

    def _may_be_served(self, node_id: str) -> bool:
        """That is how a deprecated name is kept working."""
        path, name = node_id.split("::")[1], node_id.rpartition("::")[2]
        text = self._snapshot.text(path) or ""
        return "def __getattr__(name" in text and any(f"{mark}{name}{mark}" in text for mark in "'\"")

    def _is_still_available(self, bound: BoundReference, removed: Node) -> bool:
        """The name may live on: passed on from a library, as an export's alias, as the language's own, or
        as a member of what was only renamed."""
        names, reference = self._binder.names, bound.reference
        if any(names.look_up(name).is_there for name in spellings(reference)):
            return True
        before = reference.name.lstrip(".").rpartition(".")[0]
        if "." in removed.qualified:
            return not before and any(each.path == removed.path for each in names.symbols_named(removed.name))
        language = languages().get(language_of(removed.path, "", None) or "")
        if not before and language and removed.name in language.builtins:
            return True
        return (not before or names.is_published(before)) and names.is_exported(removed.name)

    def _why_missing(self, bound: BoundReference) -> str | None:
        reference = bound.reference
        if reference.style == ReferenceStyle.LINK and code_title(extension_of(reference.name)):
            places = candidate_paths(reference.name, bound.document.path)
            inside = [each for each in places if not each.startswith("..")]
            is_checkable = places[0] in inside and self._exists(places[0].rpartition("/")[0])
            return "no such file" if is_checkable and not any(map(self._exists, inside)) else None
        is_whole = "." in reference.name.lstrip(".") and reference.name[0] != "."
        # A role with a short name may mean another project's object, such as a built-in.
        if reference.style in (ReferenceStyle.IMPORT, ReferenceStyle.AUTODOC) or (
            reference.style == ReferenceStyle.ROLE and reference.is_callable and is_whole
        ):
            lookups = [self._binder.names.look_up(name) for name in spellings(reference)]
            is_missing = lookups and lookups[-1 if is_whole else 0].is_missing
            if is_missing and not any(each.is_there for each in lookups) and not self._is_protocol(reference):
                return "the module or class that it names has no such member"
        return None

    def _is_protocol(self, reference: Reference) -> bool:
        """Docs may describe a class or hook that only users define, and then refer to it."""
        library, name = self._binder.library, last_name(reference)
        return reference.style == ReferenceStyle.ROLE and any(
            each.style == ReferenceStyle.DESCRIPTION and last_name(each) == name
            for document in filter(None, map(library.get, library.mentioning([name])))
            for section in document.sections
            for each in section.references
        )

    def _changed(self, bound: BoundReference, node: Node) -> DefinitionChange | None:
        is_prose = self._binder.library.format_of(node.path) is not None
        if (
            bound.reference.style == ReferenceStyle.AUTODOC
            or is_prose
            or node.path not in self._history.versions
        ):
            return None
        section = bound.section
        first, last = (
            min(section.line_start, bound.reference.line),
            max(section.line_end, bound.reference.line),
        )
        version = self._history.version_at(node.path, self._age(bound.document, first, last))
        return self._change(node, version) if version else None

    def _change_since(self, node: Node, version: FileVersion) -> DefinitionChange | None:
        return change_since(self._snapshot, self._history, node, version)

    def _shows_parameters(self, bound: BoundReference, change: DefinitionChange) -> bool:
        lines = self._lines(bound.document.path)
        text = "\n".join(lines[bound.section.line_start - 1 : bound.section.line_end])
        return change.concerns(text, last_name(bound.reference))

    def _line_age(self, bound: BoundReference) -> int:
        return max(1, self._age(bound.document, bound.reference.line, bound.reference.line))

    def _age(self, document: Document, first: int, last: int) -> int:
        """Return the age of the oldest tree since which these lines have not changed."""
        key = (document.path, first, last)
        if key not in self._ages:
            versions = self._history.versions.get(document.path, [])
            differing = iter(versions)
            if document.format not in CONVERTED.values():
                self._history.load(versions)
                words = _normalized("\n".join(self._lines(document.path)[first - 1 : last]))
                differing = (each for each in versions if words not in self._words_of(each))
            self._ages[key] = next((each.age - 1 for each in differing), self._history.oldest)
        return self._ages[key]

    def _words_of(self, version: FileVersion) -> str:
        if version not in self._normalized_texts:
            self._normalized_texts[version] = _normalized(self._history.text(version) or "")
        return self._normalized_texts[version]

    def _exists(self, path: str) -> bool:
        return os.path.lexists(self._snapshot.workspace.root / path)


def _normalized(text: str) -> str:
    """Wrapping a paragraph anew is no edit."""
    return " ".join(text.split())


def _is_certain(bound: BoundReference) -> bool:
    return bool(bound.nodes) and bound.resolution == Resolution.EXACT


def _names(bound: BoundReference) -> list[str]:
    return [] if bound.reference.style in FILE_STYLES else [bound.reference.name, *spellings(bound.reference)]


def _owner(name: str) -> str:
    return name.rpartition(".")[0].rpartition(".")[2]
