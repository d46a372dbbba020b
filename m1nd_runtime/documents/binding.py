"""Binding a document's references to the files and symbols that are there now."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from m1nd_runtime.documents.library import Document, Library
from m1nd_runtime.documents.matching import ReferenceContext, ReferenceMatch, match, settled, spellings
from m1nd_runtime.documents.names import DottedNames
from m1nd_runtime.documents.outline import Reference, Section, Way
from m1nd_runtime.index.resolver import Resolution
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import Node, Snapshot

TO_FILES = (Way.LINK, Way.PATH)


class BoundReference(NamedTuple):
    document: Document
    section: Section
    reference: Reference
    nodes: list[Node]
    resolution: Resolution

    @property
    def node(self) -> Node | None:
        return self.nodes[0] if len(self.nodes) == 1 else None


class Paths:
    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            self._by_name[path.rpartition("/")[2]].append(path)

    def meant(self, reference: Reference, document: str) -> list[str]:
        """A path is taken from the document's folder, then from the root, then as the end of a path."""
        known = self._by_name.get(reference.name.rpartition("/")[2], [])
        exact = [place for place in places_of(reference.name, document) if place in known]
        if exact or reference.way == Way.LINK or "/" not in reference.name:
            return exact[:1]
        return [path for path in known if path.endswith(f"/{reference.name}")]


def places_of(written: str, document: str) -> list[str]:
    beside = posixpath.join(posixpath.dirname(document), written)
    return [posixpath.normpath(each).lstrip("/") for each in (beside, written)]


class Binder:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.library = snapshot.keep(Library)
        self.names = DottedNames(snapshot)
        self._settings: dict[tuple[str, object], ReferenceContext] = {}

    def bind(self, document: Document, only: frozenset[str] | None = None) -> Iterator[BoundReference]:
        """Every reference, bound or not; or `only` those that end in one of these names."""
        for section in document.sections:
            for reference in section.references:
                if only is None or last_name(reference) in only:
                    yield BoundReference(document, section, reference, *self._match(reference, document))

    def owner_of(self, bound: BoundReference) -> BoundReference | None:
        """The type in `Cart.FULL`, where the whole name binds nothing."""
        reference, owner = bound.reference, bound.reference.name.rpartition(".")[0]
        if bound.nodes or reference.way in TO_FILES or not owner.rpartition(".")[2][:1].isupper():
            return None
        shorter = reference._replace(name=owner, is_callable=False)
        return BoundReference(bound.document, bound.section, shorter, *self._match(shorter, bound.document))

    def setting(self, document: Document) -> ReferenceContext:
        if (key := (document.path, document.sought)) not in self._settings:
            names = {each.name for section in document.sections for each in section.references}
            parts = {part for name in names for part in name.split(".")}
            self._settings[key] = ReferenceContext(parts, self.names.is_own_package, self.names.is_published)
        return self._settings[key]

    def _match(self, reference: Reference, document: Document) -> ReferenceMatch:
        if reference.way in TO_FILES:
            paths = self.snapshot.keep_across_edits(_paths_of).meant(reference, document.path)
            is_exact = bool(paths) and paths[0] in places_of(reference.name, document.path)
            # The end of a path, such as `polls/models.py`, is often a reader's own file.
            paths = [each for each in paths if is_exact or self._role(each) != Role.TEST]
            nodes = [self.names.in_file(path)[""] for path in paths[:20] if path != document.path]
            return settled(nodes, Resolution.EXACT if is_exact else Resolution.INFERRED)
        is_module = reference.way in (Way.IMPORT, Way.AUTODOC, Way.DESCRIPTION, Way.ROLE)
        for name in spellings(reference) + ([reference.name] if is_module else []):
            if nodes := self.names.walk(name).nodes:
                return ReferenceMatch(nodes, Resolution.EXACT)
        return match(reference, self.names.called(last_name(reference)), self.setting(document))

    def _role(self, path: str) -> str:
        return self.snapshot.files_by_path[path].role


def _paths_of(snapshot: Snapshot) -> Paths:
    return Paths(snapshot.files_by_path)


def last_name(reference: Reference) -> str:
    return reference.name.rpartition("/" if reference.way in TO_FILES else ".")[2]
