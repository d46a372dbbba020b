"""Sections as nodes of the exported graph, with their edges."""

from collections.abc import Iterator

from m1nd_runtime.documents.binding import Binder
from m1nd_runtime.documents.library import Document
from m1nd_runtime.graph.export import ExportedEdge, ExportedNode
from m1nd_runtime.index.resolver import Resolution
from m1nd_runtime.index.snapshot import Snapshot, node_id_of
from m1nd_runtime.languages.facts import Relation

DOCUMENTS = "documents"
"""The relation from a section to the code that it names."""


def as_graph(snapshot: Snapshot) -> tuple[list[ExportedNode], list[ExportedEdge]]:
    binder = snapshot.keep(Binder)
    documents = binder.library.documents()
    vertices = [
        ExportedNode(each.id_of(section), "section", title, each.path, *section[3:5], title)
        for each in documents
        for section in each.sections
        for title in [section.title]
    ]
    return vertices, sorted({link for each in documents for link in _links(binder, each)})


def _links(binder: Binder, document: Document) -> Iterator[ExportedEdge]:
    enclosing = [(-1, node_id_of(document.path))]
    for section in document.sections:
        while enclosing[-1][0] >= section.level:
            enclosing.pop()
        own = document.id_of(section)
        yield ExportedEdge(enclosing[-1][1], own, Relation.CONTAINS, Resolution.EXACT, section.line_start)
        if section.level:
            enclosing.append((section.level, own))
    for source, target, relation, line in document.edges:
        yield ExportedEdge(document.id_of(source), document.id_of(target), relation, Resolution.EXACT, line)
    for each in binder.bind(document):
        if each.node:
            source = document.id_of(each.section)
            yield ExportedEdge(source, each.node.node_id, DOCUMENTS, each.resolution, each.reference.line)
