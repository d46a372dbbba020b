"""Every statement that changes the index's rows."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Any

from m1nd_runtime.index.examine import Examined
from m1nd_runtime.index.extraction import Extraction
from m1nd_runtime.index.linking import LinkedFile
from m1nd_runtime.index.lookups import Key, key_token
from m1nd_runtime.index.resolver import Resolution
from m1nd_runtime.index.storage.database import SOURCE_LINKS, read_blob
from m1nd_runtime.index.storage.packing import unpack
from m1nd_runtime.index.storage.postings import path_tokens
from m1nd_runtime.languages.facts import FILE_SYMBOL, TYPE_KINDS, Relation, Symbol, symbol_of
from m1nd_runtime.workspace.listing import ListedFile

_KEYS_PER_QUERY = 200
_BUFFERED_ROWS = 1_000
_CONTAINS, _EXACT = Relation.CONTAINS.value, Resolution.EXACT.value
_INDEXED = "FROM files f JOIN contents c ON c.file_id = f.id"

NodeIds = dict[tuple[str, str], int]
"""The ids of one file's nodes, by kind and qualified name."""


class Writer:
    """Ids of files and nodes are kept through an edit, so that edges from other files stay valid."""

    def __init__(self, db: sqlite3.Connection, generation: int = 0) -> None:
        self.nodes_gained = self.edges_gained = 0
        self._db = db
        self._generation = generation
        self._node_ids: dict[str, NodeIds] = {}
        self._former_links: dict[int, set[tuple[int, int]]] = {}
        self._words: list[tuple[int, str]] = []
        self._lookups: list[tuple[int, str]] = []

    def flush(self) -> None:
        """Write the buffered rows.

        They are buffered because FTS5 starts a new segment whenever another table's write comes between two
        of its own, which triples its cost.
        """
        self._db.executemany("INSERT INTO words (rowid, tokens) VALUES (?, ?)", sorted(self._words))
        self._db.executemany("INSERT INTO lookups (rowid, keys) VALUES (?, ?)", sorted(self._lookups))
        self._words, self._lookups = [], []

    def _buffer(self, rows: list[tuple[int, str]], file_id: int, tokens: str) -> None:
        rows.append((file_id, tokens))
        if len(rows) >= _BUFFERED_ROWS:
            self.flush()

    def put_file(self, file_id: int | None, examined: Examined, listed: ListedFile, role: str) -> int:
        extraction = examined.extraction
        content = (
            (extraction.lines, extraction.length, extraction.problem, extraction.is_plain_text)
            if extraction
            else (0, 0, None, False)
        )
        # A file that could not be read gets no stamp, so that the next call tries again.
        stamp = listed.stamp if examined.digest else None
        row = (file_id, examined.path, stamp, listed.forced, examined.digest, examined.skipped, role)
        folder, _, name = examined.path.rpartition("/")
        cursor = self._db.execute(
            "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*row, examined.language, *content, examined.guessed_encoding, self._generation, folder, name),
        )
        assert cursor.lastrowid is not None
        return cursor.lastrowid

    def restamp(self, file_id: int, stamp: str | None) -> None:
        self._db.execute("UPDATE files SET stamp = ? WHERE id = ?", (stamp, file_id))

    def set_role(self, file_id: int, role: str) -> None:
        self._db.execute("UPDATE files SET role = ? WHERE id = ?", (role, file_id))

    def delete_file(self, file_id: int) -> None:
        self._db.execute("DELETE FROM files WHERE id = ?", (file_id,))

    def put_content(self, file_id: int, path: str, extraction: Extraction, *, is_new: bool) -> None:
        self._db.execute(
            "INSERT INTO contents VALUES (?, ?, ?, ?, ?)",
            (file_id, extraction.bindings, extraction.uses, extraction.passages, extraction.tokens),
        )
        if extraction.published:
            rows = [(*each, file_id) for each in extraction.published]
            self._db.executemany("INSERT INTO declarations VALUES (?, ?, ?)", rows)
        self._buffer(self._words, file_id, f"{unpack(extraction.tokens)} {path_tokens(path)}")
        whole = (*FILE_SYMBOL, 1, max(1, extraction.lines), "", extraction.summary)
        name = path.rpartition("/")[2]
        nodes = [
            (file_id, row[1].rpartition(".")[2] or name, *row) for row in (whole, *unpack(extraction.symbols))
        ]
        self._put_nodes(nodes, {} if is_new else self._read_ids(path))

    def clear_content(self, file_id: int, path: str) -> None:
        """Remove all but the nodes, which `put_content` or `delete_nodes` deals with next."""
        self.clear_resolution(file_id)
        tokens = f"{unpack(read_blob(self._db, file_id, 'tokens'))} {path_tokens(path)}"
        self._db.execute(
            "INSERT INTO words (words, rowid, tokens) VALUES ('delete', ?, ?)", (file_id, tokens)
        )
        self._db.execute("DELETE FROM contents WHERE file_id = ?", (file_id,))
        self._db.execute("DELETE FROM declarations WHERE file_id = ?", (file_id,))

    def delete_nodes(self, file_id: int) -> None:
        self.nodes_gained -= self._db.execute("DELETE FROM nodes WHERE file_id = ?", (file_id,)).rowcount

    def has_relinked(self) -> bool:
        """Whether any source file that was resolved again now links other nodes than it did."""
        return any(self._links_of(file_id) != former for file_id, former in self._former_links.items())

    def _links_of(self, file_id: int) -> set[tuple[int, int]]:
        return set(self._db.execute(f"{SOURCE_LINKS} AND f.id = ?", (file_id,)))

    def clear_resolution(self, file_id: int) -> None:
        if file_id not in self._former_links:
            self._former_links[file_id] = self._links_of(file_id)
        self.edges_gained -= self._db.execute(
            "DELETE FROM edges WHERE source IN (SELECT id FROM nodes WHERE file_id = ?)", (file_id,)
        ).rowcount
        self._db.execute("DELETE FROM possible_uses WHERE file_id = ?", (file_id,))
        self._db.execute("DELETE FROM lookups WHERE rowid = ?", (file_id,))

    def put_resolution(self, file_id: int, linked: LinkedFile) -> None:
        query = "SELECT kind, qualified, id, line_start FROM nodes WHERE file_id = ? ORDER BY kind DESC"
        nodes = self._db.execute(query, (file_id,)).fetchall()
        own = {row[:2]: row[2] for row in nodes}
        edges = list(_containment(nodes))
        known = self._node_ids
        latest_user, source = "", own[FILE_SYMBOL]
        for user, path, scope, relation, line, resolution in linked.links:
            ids = (
                own
                if path == linked.path
                else known.get(path) or known.setdefault(path, self._read_ids(path))
            )
            if target := ids.get(symbol_of(scope)):
                if user != latest_user:
                    latest_user, source = user, own.get(symbol_of(user)) or _extended(own, symbol_of(user))
                edges.append((source, target, relation, line, resolution))
        added = self._db.executemany("INSERT OR IGNORE INTO edges VALUES (?, ?, ?, ?, ?)", edges)
        self.edges_gained += max(0, added.rowcount)
        self._db.executemany(
            "INSERT INTO possible_uses VALUES (?, ?, ?)",
            [(file_id, *use) for use in linked.possible_uses],
        )
        self._buffer(self._lookups, file_id, linked.looked_up)

    def files_that_asked(self, keys: Iterable[Key]) -> set[int]:
        found: set[int] = set()
        tokens = map(key_token, keys)
        while chunk := list(islice(tokens, _KEYS_PER_QUERY)):
            rows = self._db.execute("SELECT rowid FROM lookups WHERE lookups MATCH ?", (" OR ".join(chunk),))
            found.update(file_id for (file_id,) in rows)
        return found

    def languages_of(self, file_ids: Collection[int]) -> list[tuple[int, str, str | None]]:
        """Return the id, path and language of those files that are indexed, ordered by path."""
        query = (
            "SELECT id, path, language FROM files WHERE id IN (SELECT value FROM json_each(?))"
            " AND +skipped IS NULL ORDER BY +path"
        )
        return self._db.execute(query, (json.dumps(list(file_ids)),)).fetchall()

    def everything_for_linking(self) -> tuple[dict[str, str | None], dict[str, bytes]]:
        """The languages and the packed bindings of all files, by path."""
        languages = dict(self._db.execute("SELECT path, language FROM files WHERE +skipped IS NULL"))
        return languages, dict(self._db.execute(f"SELECT path, bindings {_INDEXED} WHERE language NOT NULL"))

    def bindings_at(self, path: str) -> bytes:
        row = self._db.execute(f"SELECT bindings {_INDEXED} WHERE path = ?", (path,)).fetchone()
        return bytes(row[0]) if row else b""

    def packed_bindings(self, file_id: int) -> bytes:
        return read_blob(self._db, file_id, "bindings")

    def packed_uses(self, file_id: int) -> bytes:
        return read_blob(self._db, file_id, "uses")

    def _read_ids(self, path: str) -> NodeIds:
        query = "SELECT kind, qualified, n.id FROM nodes n JOIN files f ON f.id = n.file_id WHERE path = ?"
        return {row[:2]: row[2] for row in self._db.execute(query, (path,))}

    def _put_nodes(self, nodes: list[tuple[Any, ...]], former: NodeIds) -> None:
        columns = "file_id, name, kind, qualified, line_start, line_end, signature, summary"
        self.nodes_gained += len(nodes) - len(former)
        if former:
            kept = [(former.pop(row[2:4], None), *row) for row in nodes]
            nodes = [row[1:] for row in kept if row[0] is None]
            replace = f"INSERT OR REPLACE INTO nodes (id, {columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
            self._db.executemany(replace, [row for row in kept if row[0]])
        self._db.executemany(f"INSERT INTO nodes ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", nodes)
        if former:
            self._db.executemany("DELETE FROM nodes WHERE id = ?", [(each,) for each in former.values()])


def _containment(nodes: list[tuple[str, str, int, int]]) -> Iterator[tuple[int, int, str, int, str]]:
    by_name = {qualified: node_id for _, qualified, node_id, _ in nodes}
    for _, qualified, node_id, line in nodes:
        if qualified:
            outer = qualified.rpartition(".")[0]
            while outer not in by_name:
                outer = outer.rpartition(".")[0]
            yield (by_name[outer], node_id, _CONTAINS, line, _EXACT)


def _extended(ids: NodeIds, extension: Symbol) -> int:
    """An extension is no node. What it uses is used by its type, or by the file if the type is elsewhere."""
    types = (ids.get((kind, extension.qualified)) for kind in sorted(TYPE_KINDS))
    return next(filter(None, types), ids[FILE_SYMBOL])
