"""The whole graph: the code, and the sections of documents."""

from m1nd_runtime.documents.export import as_graph
from m1nd_runtime.graph.export import Format, export_graph
from m1nd_runtime.index.snapshot import Snapshot


def export_all(snapshot: Snapshot, form: Format) -> list[str]:
    return export_graph(snapshot, form, *as_graph(snapshot))
