"""Bringing the index in line with a listing, inside the caller's transaction.

Its cost follows the number of files that changed, and of those that they affect, not the size of the tree.
"""

import sqlite3
from collections.abc import Mapping
from contextlib import closing
from functools import partial
from pathlib import Path

from m1nd_runtime.index.config import current_endings, indexed_endings, record_endings
from m1nd_runtime.index.declarations import ListedDeclarations, StoredDeclarations
from m1nd_runtime.index.examine import Examined, ExamineRequest, examine, parser_crashed
from m1nd_runtime.index.invalidation import Invalidation
from m1nd_runtime.index.layout import ListedLayout, StoredLayout
from m1nd_runtime.index.linking import LinkJob
from m1nd_runtime.index.pool import Pool
from m1nd_runtime.index.report import IndexChanges, OnProgress, Progress
from m1nd_runtime.index.roles import Roles
from m1nd_runtime.index.staleness import StoredFile, stored_files
from m1nd_runtime.index.storage.database import create_readers_indexes, read_meta, renew, write_meta
from m1nd_runtime.index.storage.extraction_cache import ExtractionCache
from m1nd_runtime.index.storage.packing import unpack_bindings
from m1nd_runtime.index.storage.unmasked import erase_unmasked
from m1nd_runtime.index.storage.writer import Writer
from m1nd_runtime.languages.catalog import languages, mapped_language, package_files
from m1nd_runtime.workspace.listing import Listing

# Starting a worker costs about as much as this many files do. A linking worker also needs all bindings.
_FILES_PER_READING_WORKER = 40
_FILES_PER_LINKING_WORKER = 300
# More workers would wait for the one process that writes, and only take memory.
_MOST_READING_WORKERS, _MOST_LINKING_WORKERS = 8, 4
_EDITS_BETWEEN_TRIMS = 50


class Update:
    def __init__(
        self, db: sqlite3.Connection, root: Path, listing: Listing, cache: ExtractionCache, report: OnProgress
    ) -> None:
        self._db = db
        self._root = root
        self._listing = listing
        self._cache = cache
        self._report = report
        self._meta = read_meta(db)
        self._generation = int(self._meta["generation"]) + 1
        self._writer = Writer(db, self._generation)
        self._pool = Pool()
        self._roles = Roles(listing.files)
        # In a first index nobody has looked anything up yet.
        self._invalidation = Invalidation(db) if self._meta["generation"] else None
        self._stored: dict[str, StoredFile] = {}
        self._changes = IndexChanges()
        self._rewritten: set[int] = set()
        self._has_new_layout = False

    def run(self, suspects: set[str]) -> IndexChanges:
        """`suspects` are the paths of all files that may have come, gone or changed."""
        if not self._invalidation:
            erase_unmasked(self._cache.file.parent)
        with closing(self._pool):
            endings, remapped = self._mapped_endings()
            suspects = suspects | remapped
            self._stored = stored_files(self._db, suspects)
            if self._invalidation:
                self._invalidation.record_folders(suspects)
            self._remove_missing()
            self._examine(sorted(suspects & self._listing.files.keys()), endings, remapped)
            self._reassign_roles(suspects)
            if self._changes.added or self._changes.modified or self._changes.removed:
                self._resolve()
                self._writer.flush()
                self._record_totals()
                self._trim_cache()
        if self._has_new_layout:
            renew(self._db, "layout")
        if self._has_new_layout or self._writer.has_relinked():
            renew(self._db, "links")
        if not self._invalidation:
            create_readers_indexes(self._db)
        return self._changes

    def _mapped_endings(self) -> tuple[Mapping[str, str], set[str]]:
        """The project's own languages for file endings, and the files for which those have changed."""
        former, endings = indexed_endings(self._db), current_endings(self._root, self._listing)
        if former == endings:
            return endings, set()
        record_endings(self._db, endings)
        paths = self._listing.files
        return endings, {
            path for path in paths if mapped_language(path, former) != mapped_language(path, endings)
        }

    def _remove_missing(self) -> None:
        for path, stored in self._stored.items():
            if path not in self._listing.files:
                self._replace_content(stored.id, stored, Examined(path))
                self._writer.delete_file(stored.id)
                self._has_new_layout = True

    def _examine(self, paths: list[str], endings: Mapping[str, str], remapped: set[str]) -> None:
        requests = []
        for path in paths:
            stored, forced = self._stored.get(path), self._listing.files[path].forced
            known = stored.digest if stored and stored.forced == forced and path not in remapped else None
            requests.append(
                ExamineRequest(path, forced, known, mapped_language(path, endings) if endings else None)
            )
        done = 0
        job = partial(examine, self._root, self._cache)
        workers = min(len(requests) // _FILES_PER_READING_WORKER, _MOST_READING_WORKERS)
        for batch in self._pool.map(
            job, requests, workers=workers, on_crash=partial(parser_crashed, self._root)
        ):
            for examined in batch:
                self._store(examined)
            # The cache is committed apart from the index, so that the work survives if this process is
            # killed.
            self._cache.put(
                (self._cache.key(each.digest, each.language), each.extraction)
                for each in batch
                if each.extraction and each.digest and not (each.was_cached or each.is_masked)
            )
            done += len(batch)
            self._report(Progress("Reading files", done, len(requests)))

    def _store(self, examined: Examined) -> None:
        path = examined.path
        stored, listed = self._stored.get(path), self._listing.files[path]
        if stored and examined.skipped is None and examined.extraction is None:
            if listed.stamp != stored.stamp:
                self._writer.restamp(stored.id, listed.stamp)
            return
        if not stored or (stored.skipped, stored.language) != (examined.skipped, examined.language):
            self._has_new_layout = True
        role = self._roles.of(path, examined.language)
        file_id = self._writer.put_file(stored.id if stored else None, examined, listed, role)
        self._replace_content(file_id, stored, examined)

    def _replace_content(self, file_id: int, stored: StoredFile | None, examined: Examined) -> None:
        was_indexed = stored is not None and stored.skipped is None
        path, extraction = examined.path, examined.extraction
        if self._invalidation:
            before = unpack_bindings(self._writer.packed_bindings(file_id)) if was_indexed else {}
            self._invalidation.record_bindings(
                path, before, unpack_bindings(extraction.bindings) if extraction else {}
            )
            if was_indexed != bool(extraction) or (stored and stored.language != examined.language):
                self._invalidation.record_layout_change(path)
        if was_indexed:
            self._writer.clear_content(file_id, path)
        if extraction:
            self._writer.put_content(file_id, path, extraction, is_new=not was_indexed)
            self._rewritten.add(file_id)
            self._changes.modified += was_indexed
            self._changes.added += not was_indexed
            self._changes.parsed += examined.language in languages() and not examined.was_cached
        elif was_indexed:
            self._writer.delete_nodes(file_id)
            self._changes.removed += 1

    def _reassign_roles(self, suspects: set[str]) -> None:
        """A role depends on which folders are packages, so a new or deleted file can change others'."""
        came_or_went = (path for path in suspects if (path in self._stored) != (path in self._listing.files))
        if self._invalidation and any(path.rpartition("/")[2] in package_files() for path in came_or_went):
            for path, stored in stored_files(self._db, self._listing.files).items():
                if (role := self._roles.of(path, stored.language)) != stored.role:
                    self._writer.set_role(stored.id, role)

    def _resolve(self) -> None:
        writer, declarations = self._writer, StoredDeclarations(self._db)
        dependents = writer.files_that_asked(self._invalidation.keys()) if self._invalidation else set()
        affected = writer.languages_of(dependents | self._rewritten)
        file_ids = {path: file_id for file_id, path, language in affected if language in languages()}
        for file_id in dependents.intersection(file_ids.values()):
            writer.clear_resolution(file_id)

        job = here = LinkJob(StoredLayout(self._db), writer.bindings_at, declarations)
        workers = min(len(file_ids) // _FILES_PER_LINKING_WORKER, _MOST_LINKING_WORKERS)
        if workers > 1:
            layout, packed = writer.everything_for_linking()
            job = LinkJob(ListedLayout(layout), packed.__getitem__, ListedDeclarations(declarations.rows()))
        files = ((path, writer.packed_uses(file_id)) for path, file_id in file_ids.items())
        for batch in self._pool.map(job, files, workers=workers if workers > 1 else 0, on_crash=here):
            for linked in batch:
                writer.put_resolution(file_ids[linked.path], linked)
            self._changes.resolved += len(batch)
            self._report(Progress("Linking uses", self._changes.resolved, len(file_ids)))

    def _record_totals(self) -> None:
        nodes, edges = self._writer.nodes_gained, self._writer.edges_gained
        self._changes.nodes_gained, self._changes.edges_gained = max(0, nodes), max(0, edges)
        write_meta(
            self._db,
            generation=self._generation,
            node_count=int(self._meta["node_count"]) + nodes,
            edge_count=int(self._meta["edge_count"]) + edges,
        )

    def _trim_cache(self) -> None:
        is_due = len(self._rewritten) > _EDITS_BETWEEN_TRIMS or self._generation % _EDITS_BETWEEN_TRIMS == 1
        if is_due and self._cache.is_overgrown(len(self._listing.files)):
            rows = self._db.execute("SELECT digest, language FROM files WHERE digest NOT NULL")
            self._cache.keep_only({self._cache.key(digest, language) for digest, language in rows})
