"""A consistent, current view of the index: all that the packages above may ask of it."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from m1nd_runtime.index.config import indexed_endings
from m1nd_runtime.index.conversion import converted_format
from m1nd_runtime.index.declarations import StoredDeclarations
from m1nd_runtime.index.files import File as File
from m1nd_runtime.index.files import FileTable
from m1nd_runtime.index.layout import StoredLayout
from m1nd_runtime.index.lookups import Key, Lookups
from m1nd_runtime.index.notebooks import NOTEBOOK, unescaped
from m1nd_runtime.index.passages import Passage
from m1nd_runtime.index.report import IndexChanges
from m1nd_runtime.index.storage.database import SOURCE_LINKS, read_blob, read_meta, write_meta
from m1nd_runtime.index.storage.packing import unpack, unpack_bindings, unpack_uses
from m1nd_runtime.index.storage.postings import Postings, read_postings
from m1nd_runtime.languages.facts import MANIFEST_TEXT, Bindings, SymbolKind, Use
from m1nd_runtime.limits import MAX_READ_BYTES
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.listing import Listing
from m1nd_runtime.workspace.skip_rules import SEARCHABLE, Skip
from m1nd_runtime.workspace.text import decode_masked, read_bytes

T = TypeVar("T")

_NODES = (
    "SELECT n.id, n.file_id, f.path, n.kind, n.name, n.qualified, n.line_start, n.line_end, n.signature,"
    " n.summary FROM nodes n JOIN files f ON f.id = n.file_id"
)
_NODE_ORDER = "ORDER BY f.path, n.line_start, n.qualified, n.kind"
_EDGES = (
    "SELECT e.source, e.target, s.file_id, t.file_id, e.relation, e.resolution, e.line"
    " FROM edges e JOIN nodes s ON s.id = e.source JOIN nodes t ON t.id = e.target"
)
TYPE_NAMES: dict[str, str] = {kind.value: kind.name.lower() for kind in SymbolKind}
"""How replies spell each kind of node."""

_LISTED = "(SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class SymbolSpan:
    name: str
    type: str
    line_start: int
    line_end: int


class Node(NamedTuple):
    """A file or a symbol.

    `id` is a row number, which differs between indexes, so never show it or order by it.
    """

    id: int
    file_id: int
    path: str
    kind: str
    name: str
    qualified: str
    line_start: int
    line_end: int
    signature: str
    summary: str

    @property
    def node_id(self) -> str:
        return node_id_of(self.path, self.kind, self.qualified)

    @property
    def label(self) -> str:
        return self.qualified or self.name

    @property
    def type(self) -> str:
        return TYPE_NAMES[self.kind]

    @property
    def span(self) -> SymbolSpan:
        return SymbolSpan(self.label, self.type, self.line_start, self.line_end)

    @property
    def is_file(self) -> bool:
        return self.kind == SymbolKind.FILE


class Edge(NamedTuple):
    source: int
    target: int
    source_file: int
    target_file: int
    relation: str
    resolution: str
    line: int


class PossibleUse(NamedTuple):
    path: str
    lines: list[int]


# These are several times quicker than `_make`, which is Python code.
_node: Callable[[Any], Node] = partial(tuple.__new__, Node)
_edge: Callable[[Any], Edge] = partial(tuple.__new__, Edge)
_passage: Callable[[Any], Passage] = partial(tuple.__new__, Passage)


def node_id_of(path: str, kind: str = SymbolKind.FILE, qualified: str = "") -> str:
    return f"file::{path}::{kind}::{qualified}" if qualified else f"file::{path}"


class Snapshot:
    def __init__(
        self,
        db: sqlite3.Connection,
        workspace: Workspace,
        listing: Listing,
        changes: IndexChanges,
        write_aside: Callable[[Callable[[sqlite3.Connection], None]], None],
        table: FileTable,
    ) -> None:
        self._db = db
        self._meta = read_meta(db)
        self._table = table
        table.catch_up(db, self._meta, listing.skipped)
        self._listing = listing
        self._write_aside = write_aside
        self._postings: dict[str, Postings] = {}
        self._kept: dict[object, Any] = {}
        self.workspace = workspace
        self.changes = changes
        self.git_problem = listing.git_problem
        self.generation = int(self._meta["generation"])
        self.node_count = int(self._meta["node_count"])
        self.edge_count = int(self._meta["edge_count"])

    def keep(self, make: "Callable[[Snapshot], T]") -> T:
        """Cache `make`'s result for the life of this snapshot, which in a server is until a file changes."""
        if make not in self._kept:
            self._kept[make] = make(self)
        kept: T = self._kept[make]
        return kept

    def keep_across_edits(
        self, make: "Callable[[Snapshot], T]", invalidated_by: "Callable[[File], bool] | None" = None
    ) -> T:
        """Cache `make`'s result until a file is added, is removed, or changes its role or language.

        An edit of a file for which `invalidated_by` is true also drops the result. The result must not hold
        on to the snapshot.
        """
        derived = self._table.derived
        if make not in derived:
            derived[make] = (make(self), invalidated_by)
        kept: T = derived[make][0]
        return kept

    # Files

    @cached_property
    def files(self) -> dict[int, File]:
        """The indexed files, ordered by path."""
        return self._table.by_id(self._db)

    @cached_property
    def files_by_path(self) -> dict[str, File]:
        return self._table.by_path(self._db)

    @cached_property
    def skipped(self) -> dict[str, Skip]:
        """What was left out and why, ordered by path. Ignored files are not listed."""
        return self.keep_across_edits(Snapshot._read_skipped)

    def _read_skipped(self) -> dict[str, Skip]:
        rows = self._db.execute("SELECT path, skipped FROM files WHERE skipped NOT NULL")
        return dict(sorted([*self._listing.skipped.items(), *((path, Skip(why)) for path, why in rows)]))

    def problems(self) -> dict[str, str]:
        """Files that were parsed only in part, or not at all."""
        return dict(self._db.execute("SELECT path, problem FROM files WHERE problem NOT NULL ORDER BY path"))

    @cached_property
    def plain_text_paths(self) -> frozenset[str]:
        """The source files that could not be parsed at all, so that only their words are indexed."""
        # Each of them has a problem, and naming that column lets SQLite use its index.
        rows = self._db.execute("SELECT path FROM files WHERE problem NOT NULL AND is_plain_text")
        return frozenset(path for (path,) in rows)

    def mapped_endings(self) -> Mapping[str, str]:
        """The languages that the project's configuration gives to file endings."""
        return indexed_endings(self._db)

    def guessed_encodings(self) -> dict[str, str]:
        query = "SELECT path, guessed_encoding FROM files WHERE guessed_encoding NOT NULL ORDER BY path"
        return dict(self._db.execute(query))

    def has_read(self, path: str, data: bytes) -> bool:
        """Whether these are the bytes that the index holds the facts of."""
        from m1nd_runtime.index.examine import content_digest

        query = "SELECT 1 FROM files WHERE path = ? AND digest = ?"
        return self._db.execute(query, (path, content_digest(data))).fetchone() is not None

    def text(self, path: str) -> str | None:
        """The content of an indexed or set-aside file, if it can still be read."""
        file = self.files_by_path.get(path)
        if converted_format(path):
            return self.bindings(file.id)["", MANIFEST_TEXT][0].expression[0] if file else None
        if file is None and self.skipped.get(path) not in SEARCHABLE:
            return None
        try:
            text = decode_masked(path, read_bytes(f"{self.workspace.root}/{path}", MAX_READ_BYTES))
        except OSError:
            return None
        if text and file and file.language == NOTEBOOK:
            return unescaped(text.content)
        return text.content if text else None

    # Words

    def postings(self, term: str) -> Postings:
        if term not in self._postings:
            self._postings[term] = read_postings(self._db, term)
        return self._postings[term]

    @cached_property
    def text_statistics(self) -> tuple[int, float]:
        """How many files have terms, and how many those have on average."""
        lengths = list(filter(None, map(attrgetter("length"), self.files.values())))
        return len(lengths), sum(lengths) / len(lengths) if lengths else 1.0

    def passages(self, file_id: int) -> list[Passage]:
        return list(map(_passage, unpack(read_blob(self._db, file_id, "passages"))))

    # What resolution works from

    def bindings(self, file_id: int) -> Bindings:
        return unpack_bindings(read_blob(self._db, file_id, "bindings"))

    def uses(self, file_id: int) -> list[Use]:
        return unpack_uses(read_blob(self._db, file_id, "uses"))

    def declarations(self, replaced: Mapping[str, Bindings]) -> StoredDeclarations:
        """Return the declarations as they would be if the files in `replaced` had those bindings."""
        return StoredDeclarations(self._db, replaced)

    def lookups(self) -> Lookups:
        """Return lookups that read from the index, which suits resolving a few files."""
        files = self.files_by_path
        return Lookups(
            StoredLayout(self._db), lambda path: self.bindings(files[path].id), self.declarations({})
        )

    def files_that_asked(self, keys: Iterable[Key]) -> set[int]:
        """Return the ids of the files that may resolve differently if these lookups' answers change."""
        from m1nd_runtime.index.storage.writer import Writer

        return Writer(self._db).files_that_asked(keys)

    # Nodes, ordered by path and line

    def all_nodes(self) -> list[Node]:
        return self._nodes("")

    def nodes(self, ids: Iterable[int]) -> dict[int, Node]:
        return {node.id: node for node in self._nodes(f"WHERE n.id IN {_LISTED}", _listed(ids))}

    def nodes_in(self, *file_ids: int) -> list[Node]:
        return self._nodes(f"WHERE n.file_id IN {_LISTED}", _listed(file_ids))

    def nodes_over(self, file_id: int, first: int, last: int) -> list[Node]:
        """Return the file's own node, and the nodes that share a line with this range."""
        overlaps = "n.kind = 'file' OR n.line_start <= ? AND n.line_end >= ?"
        return self._nodes(f"WHERE n.file_id = ? AND ({overlaps})", file_id, last, first)

    def spans_in(self, file_id: int) -> list[tuple[int, int, str, str]]:
        """The first line, last line, kind and qualified name of each node: cheaper than `nodes_in`."""
        query = "SELECT line_start, line_end, kind, qualified FROM nodes WHERE file_id = ?"
        return self._db.execute(query, (file_id,)).fetchall()

    def outlines(self, ids: Iterable[int]) -> list[tuple[int, int, str, str]]:
        """The id, file, kind and qualified name of each node, in no order: cheaper than `nodes`."""
        query = f"SELECT id, file_id, kind, qualified FROM nodes WHERE id IN {_LISTED}"
        return self._db.execute(query, (_listed(ids),)).fetchall()

    def nodes_named(self, *names: str) -> list[Node]:
        return self._nodes(f"WHERE n.name IN {_LISTED}", _listed(names))

    def nodes_under(self, qualified: str) -> list[Node]:
        """Return the nodes of every file whose qualified name starts with this one and a dot."""
        return self._nodes("WHERE n.qualified > ? AND n.qualified < ?", f"{qualified}.", f"{qualified}/")

    def symbol_names(self) -> list[str]:
        return [name for (name,) in self._db.execute("SELECT DISTINCT name FROM nodes WHERE kind != 'file'")]

    def kind_counts(self) -> dict[str, int]:
        return dict(self._db.execute("SELECT kind, count(*) FROM nodes GROUP BY kind"))

    def _nodes(self, condition: str, *values: str | int) -> list[Node]:
        return list(map(_node, self._db.execute(f"{_NODES} {condition} {_NODE_ORDER}", values)))

    # Edges, in no order

    def all_edges(self) -> Iterator[Edge]:
        return map(_edge, self._db.execute(_EDGES))

    def edges_from(self, ids: Iterable[int], relation: str | None = None) -> list[Edge]:
        return self._edges("e.source", ids, relation)

    def edges_to(self, ids: Iterable[int], relation: str | None = None) -> list[Edge]:
        return self._edges("e.target", ids, relation)

    def users_of(self, ids: Iterable[int], *relations: str) -> set[int]:
        """The sources of the edges to these nodes that have one of the relations."""
        wanted = f"target IN {_LISTED} AND +relation IN {_LISTED}"
        query = f"SELECT group_concat(DISTINCT source) FROM edges WHERE {wanted}"
        (listed,) = self._db.execute(query, (_listed(ids), _listed(relations))).fetchone()
        return set(json.loads(f"[{listed or ''}]"))

    def edges_from_files(self, file_ids: Iterable[int], relation: str | None = None) -> list[Edge]:
        return self._edges("s.file_id", file_ids, relation)

    def _edges(self, column: str, ids: Iterable[int], relation: str | None = None) -> list[Edge]:
        query = f"{_EDGES} WHERE {column} IN {_LISTED} AND e.relation = coalesce(?, e.relation)"
        return list(map(_edge, self._db.execute(query, (_listed(ids), relation))))

    def file_links(self, file_ids: Iterable[int]) -> dict[tuple[int, int], int]:
        """Count the edges between each pair of these files."""
        listed = _listed(file_ids)
        rows = self._db.execute(
            "SELECT s.file_id, t.file_id, count(*) FROM nodes s CROSS JOIN edges e CROSS JOIN nodes t"
            f" WHERE s.file_id IN {_LISTED} AND e.source = s.id AND t.id = e.target"
            f" AND +t.file_id IN {_LISTED} AND t.file_id != s.file_id GROUP BY 1, 2",
            (listed, listed),
        )
        return {(source, target): count for source, target, count in rows}

    def connected_files(self, file_ids: Iterable[int]) -> set[int]:
        """Return those of the files that have an edge to or from another file."""
        crossing = "EXISTS (SELECT 1 FROM edges JOIN nodes o ON o.id = {} WHERE {} = n.id AND {})"
        elsewhere = "o.file_id != n.file_id"
        outgoing = crossing.format("target", "source", elsewhere)
        incoming = crossing.format("source", "target", elsewhere)
        rows = self._db.execute(
            f"SELECT DISTINCT n.file_id FROM nodes n WHERE n.file_id IN {_LISTED}"
            f" AND ({outgoing} OR {incoming})",
            (_listed(file_ids),),
        )
        return {file_id for (file_id,) in rows}

    def users(self) -> list[tuple[int, int]]:
        """Each node that another file has an edge to, with that file; once for each pair."""
        return self._db.execute(
            "SELECT DISTINCT e.target, s.file_id FROM edges e JOIN nodes s ON s.id = e.source"
            " JOIN nodes t ON t.id = e.target WHERE s.file_id != t.file_id AND e.resolution != 'ambiguous'"
        ).fetchall()

    def edge_counts(self) -> dict[tuple[str, str], int]:
        """Count the edges by relation and resolution."""
        rows = self._db.execute("SELECT relation, resolution, count(*) FROM edges GROUP BY 1, 2")
        return {(relation, resolution): count for relation, resolution, count in rows}

    def possible_uses(self, name: str) -> list[PossibleUse]:
        rows = self._db.execute(
            "SELECT f.path, p.lines FROM possible_uses p JOIN files f ON f.id = p.file_id"
            " WHERE p.name = ? ORDER BY f.path",
            (name,),
        )
        return [PossibleUse(path, [int(line) for line in lines.split(",")]) for path, lines in rows]

    def possible_uses_in(self, file_id: int) -> dict[str, list[int]]:
        rows = self._db.execute("SELECT name, lines FROM possible_uses WHERE file_id = ?", (file_id,))
        return {name: [int(line) for line in lines.split(",")] for name, lines in rows}

    def possible_use_count(self) -> int:
        """Count the unresolved uses of names that the project defines somewhere."""
        (count,) = self._db.execute(
            "SELECT total(1 + length(lines) - length(replace(lines, ',', ''))) FROM possible_uses"
            " WHERE name IN (SELECT name FROM nodes)"
        ).fetchone()
        return int(count)

    # PageRank, which is derived from the graph and kept until what the source links to changes

    def source_links(self) -> set[tuple[int, int]]:
        """Each node of a source file with each other node that it uses."""
        return set(self._db.execute(SOURCE_LINKS))

    def stored_ranks(self) -> dict[int, float] | None:
        links, kept = self._meta.get("links", ""), self.keep_across_edits(_ranks_by_links)
        if links not in kept and self._meta.get("ranked_links") == links:
            kept.clear()
            kept[links] = dict(self._db.execute("SELECT node_id, pagerank FROM ranks"))
        return kept.get(links)

    def store_ranks(self, ranks: dict[int, float]) -> None:
        def write(db: sqlite3.Connection) -> None:
            if read_meta(db).get("sweep") == self._meta["sweep"]:
                db.execute("DELETE FROM ranks")
                db.executemany("INSERT INTO ranks VALUES (?, ?)", ranks.items())
                write_meta(db, ranked_links=links)

        links, kept = self._meta.get("links", ""), self.keep_across_edits(_ranks_by_links)
        kept.clear()
        kept[links] = ranks
        self._write_aside(write)


def _ranks_by_links(snapshot: Snapshot) -> dict[str | int, dict[int, float]]:
    return {}


def _listed(values: Iterable[int | str]) -> str:
    return json.dumps(list(values))
