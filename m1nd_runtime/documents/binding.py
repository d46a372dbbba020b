"""Binding a document's references to the files and symbols that are there now."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from m1nd_runtime.documents.library import Document, Library
from m1nd_runtime.documents.matching import ReferenceContext, ReferenceMatch, distinct_match, match, spellings
from m1nd_runtime.documents.names import DottedNames
from m1nd_runtime.documents.outline import Reference, ReferenceStyle, Section
from m1nd_runtime.index.resolver import Resolution
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import Node, Snapshot

FILE_STYLES = (ReferenceStyle.LINK, ReferenceStyle.PATH)


class BoundReference(NamedTuple):
    document: Document
    section: Section
    reference: Reference
    nodes: list[Node]
    resolution: Resolution

    @property
    def node(self) -> Node | None:
        return self.nodes[0] if len(self.nodes) == 1 else None


class PathIndex:
    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            self._by_name[path.rpartition("/")[2]].append(path)

    def resolve(self, reference: Reference, document: str) -> list[str]:
        """A path is taken from the document's folder, then from the root, then as the end of a path."""
        known = self._by_name.get(reference.name.rpartition("/")[2], [])
        exact = [place for place in candidate_paths(reference.name, document) if place in known]
        if exact or reference.style == ReferenceStyle.LINK or "/" not in reference.name:
            return exact[:1]
        return [path for path in known if path.endswith(f"/{reference.name}")]


def candidate_paths(written: str, document: str) -> list[str]:
    beside = posixpath.join(posixpath.dirname(document), written)
    return [posixpath.normpath(each).lstrip("/") for each in (beside, written)]


class Binder:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.library = snapshot.keep(Library)
        self.names = DottedNames(snapshot)
        self._contexts: dict[tuple[str, object], ReferenceContext] = {}

    def bind(self, document: Document, only: frozenset[str] | None = None) -> Iterator[BoundReference]:
        """Yield every reference, bound or not, or `only` those that end in one of these names."""
        for section in document.sections:
            for reference in section.references:
                if only is None or last_name(reference) in only:
                    yield BoundReference(document, section, reference, *self._match(reference, document))

    def owner_of(self, bound: BoundReference) -> BoundReference | None:
        """The type in `Cart.FULL`, where the whole name binds nothing."""
        reference, owner = bound.reference, bound.reference.name.rpartition(".")[0]
        if bound.nodes or reference.style in FILE_STYLES or not owner.rpartition(".")[2][:1].isupper():
            return None
        shorter = reference._replace(name=owner, is_callable=False)
        return BoundReference(bound.document, bound.section, shorter, *self._match(shorter, bound.document))

    def context(self, document: Document) -> ReferenceContext:
        if (key := (document.path, document.name_filter)) not in self._contexts:
            names = {each.name for section in document.sections for each in section.references}
            parts = {part for name in names for part in name.split(".")}
            self._contexts[key] = ReferenceContext(parts, self.names.is_own_package, self.names.is_published)
        return self._contexts[key]

    def _match(self, reference: Reference, document: Document) -> ReferenceMatch:
        if reference.style in FILE_STYLES:
            paths = self.snapshot.keep_across_edits(_paths_of).resolve(reference, document.path)
            is_exact = bool(paths) and paths[0] in candidate_paths(reference.name, document.path)
            # The end of a path, such as `polls/models.py`, is often a reader's own file.
            paths = [each for each in paths if is_exact or self._role(each) != Role.TEST]
            nodes = [self.names.in_file(path)[""] for path in paths[:20] if path != document.path]
            return distinct_match(nodes, Resolution.EXACT if is_exact else Resolution.INFERRED)
        is_module = reference.style in (
            ReferenceStyle.IMPORT,
            ReferenceStyle.AUTODOC,
            ReferenceStyle.DESCRIPTION,
            ReferenceStyle.ROLE,
        )
        for name in spellings(reference) + ([reference.name] if is_module else []):
            if nodes := self.names.look_up(name).nodes:
                return ReferenceMatch(nodes, Resolution.EXACT)
        return match(reference, self.names.symbols_named(last_name(reference)), self.context(document))

    def _role(self, path: str) -> str:
        return self.snapshot.files_by_path[path].role


def _paths_of(snapshot: Snapshot) -> PathIndex:
    return PathIndex(snapshot.files_by_path)


def last_name(reference: Reference) -> str:
    return reference.name.rpartition("/" if reference.style in FILE_STYLES else ".")[2]
