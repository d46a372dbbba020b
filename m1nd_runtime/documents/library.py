"""Which of a workspace's files are documents, and their sections."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from m1nd_runtime.documents.examples import references_in
from m1nd_runtime.documents.json_graph import read_json_graph
from m1nd_runtime.documents.markdown import read_converted, read_markdown, read_notebook
from m1nd_runtime.documents.outline import Outline, Section, cut_sections
from m1nd_runtime.documents.rst import read_rest
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import File, Snapshot
from m1nd_runtime.index.words import terms_of
from m1nd_runtime.languages.catalog import extension_of
from m1nd_runtime.limits import MAX_FILE_BYTES
from m1nd_runtime.workspace.text import decode_masked, read_bytes, split_lines

FORMATS = {
    "markdown": (".md", ".markdown", ".mdx"),
    "rst": (".rst", ".rest"),
    "html": (".html", ".htm"),
    "notebook": (".ipynb",),
    "pdf": (".pdf",),
    "docx": (".docx",),
    "json": (".json",),
}
_BY_EXTENSION = {extension: form for form, extensions in FORMATS.items() for extension in extensions}
_TEMPLATE = re.compile(r"\{%|\{\{|<%|<\?php")
_HISTORICAL = re.compile(
    r"(?i)(?:^|/)(?:change(?:s|logs?)|(?:version[-_]?)?history|news|releases|release[-_ ]?notes"
    r"|what'?s[-_]?new|deprecations?|migrat(?:ion|ing)|upgrad(?:e|ing)|blog|adrs?|rfcs|proposals|\.changeset"
    r"|[a-z][ei]p-?\d{3,4})(?:[-_.][^/]*)?(?:/|$)"
)
_OUTLINES_KEPT = 2_000


@dataclass(frozen=True)
class Document:
    path: str
    format: str
    sections: tuple[Section, ...]
    edges: list[tuple[str, str, str, int]] = field(default_factory=list)
    name_filter: re.Pattern[str] | None = None
    """If given, the sections may lack the references that hold no match."""

    def id_of(self, section: Section | str) -> str:
        return f"file::{self.path}::section::{section if isinstance(section, str) else section.anchor}"


def format_of(path: str) -> str | None:
    return _BY_EXTENSION.get(extension_of(path))


def is_historical(path: str) -> bool:
    """A changelog or a numbered proposal names what is gone on purpose, and is not to be updated."""
    return _HISTORICAL.search(path) is not None


class Library:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._documents: dict[str, Document | None] = {}

    @cached_property
    def paths(self) -> list[str]:
        """The paths of the files that may be documents."""
        return [file.path for file in self.snapshot.files.values() if self._may_be_document(file)]

    def format_of(self, path: str) -> str | None:
        if path.endswith(".txt") and path.startswith(self.snapshot.keep_across_edits(_sphinx_folders)):
            return None if "requirements" in path.rpartition("/")[2] else "rst"
        return format_of(path)

    def get(self, path: str) -> Document | None:
        if path not in self._documents:
            self._documents[path] = self._read(path)
        return self._documents[path]

    def get_for(self, path: str, name_filter: re.Pattern[str]) -> Document | None:
        """Read a document faster, by leaving out references that do not match `name_filter`."""
        if path in self._documents or self.format_of(path) != "rst":
            return self.get(path)
        return Document(path, "rst", _sections("rst", self.text(path), name_filter), name_filter=name_filter)

    def documents(self, is_wanted: Callable[[str], bool] = bool) -> list[Document]:
        return [each for each in map(self.get, filter(is_wanted, self.paths)) if each]

    def mentioning(self, names: Iterable[str]) -> list[str]:
        """The documents that may spell one of these names, by the word index."""
        holders: set[int] = set()
        for name in names:
            if not (terms := terms_of(name).split()):
                return self.paths
            holders.update(self.snapshot.postings(terms[-1]).text)
        files = [self.snapshot.files[each] for each in holders]
        return sorted(file.path for file in files if self._may_be_document(file))

    def text(self, path: str) -> str:
        """Return the text as it is stored, which for a notebook is not what `search` reads."""
        if format_of(path) != "notebook":
            return self.snapshot.text(path) or ""
        with suppress(OSError):
            if text := decode_masked(path, read_bytes(self.snapshot.workspace.root / path, MAX_FILE_BYTES)):
                return text.content
        return ""

    @cached_property
    def _graph_like(self) -> set[int]:
        nodes, edges = (self.snapshot.postings(terms_of(word)).text for word in ("nodes", "edges"))
        return nodes.keys() & edges.keys()

    def _may_be_document(self, file: File) -> bool:
        """A document among tests is a fixture, and does not count."""
        form = None if file.role == Role.TEST else self.format_of(file.path)
        return form is not None and (form != "json" or file.id in self._graph_like)

    def _read(self, path: str) -> Document | None:
        form = self.format_of(path)
        if form is None or path not in self.snapshot.files_by_path:
            return None
        text = self.text(path)
        if form == "json":
            try:
                graph = read_json_graph(text)
            except ValueError:
                return None
            return Document(path, form, graph.sections, graph.edges)
        if form == "html" and ("templates" in path.split("/") or _TEMPLATE.search(_without_code(text))):
            return None
        return Document(path, form, _sections(form, text))


def _sphinx_folders(snapshot: Snapshot) -> tuple[str, ...]:
    return tuple(
        file.path.removesuffix("conf.py")
        for file in snapshot.files.values()
        if file.path.endswith("/conf.py") and file.role == Role.DOCS
    )


def _without_code(page: str) -> str:
    return re.sub(r"(?s)<(pre|code|script)\b.{0,20000}?</\1>", "", page[:100_000])


@lru_cache(_OUTLINES_KEPT)
def _sections(form: str, text: str, name_filter: re.Pattern[str] | None = None) -> tuple[Section, ...]:
    """This is cached by content, so a server reads again only the documents that change."""
    outline = Outline(name_filter=name_filter)
    if form == "html":
        from m1nd_runtime.documents.html import read_html

        read_html(text, outline)
    else:
        readers = {"markdown": read_markdown, "rst": read_rest, "notebook": read_notebook}
        readers.get(form, read_converted)(text, outline)
    references = [*outline.references, *references_in(outline.examples, name_filter)]
    return cut_sections(outline.headings, references, len(split_lines(text)))
