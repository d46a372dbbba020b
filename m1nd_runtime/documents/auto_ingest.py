"""`auto_ingest_*`. Documents are always current, so what is left to do is to say which have changed."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from m1nd_runtime.documents.drift import DriftFinding
from m1nd_runtime.documents.library import Library, is_historical
from m1nd_runtime.documents.providers import skipped_documents
from m1nd_runtime.documents.queries import COMMITS, SERIOUS_KINDS, find_drift, summary
from m1nd_runtime.documents.summary import DocumentSummary
from m1nd_runtime.documents.watch import Watch, load, save
from m1nd_runtime.errors import InvalidInput, NotFound
from m1nd_runtime.index.examine import content_digest
from m1nd_runtime.index.snapshot import Snapshot
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.state.folders import path_key

_NOTES = ".light.md"
_ROWS = 25


@dataclass(frozen=True)
class ChangedDocument:
    file_path: str
    change: str


@dataclass(frozen=True)
class AutoIngestStatus:
    running: bool
    roots: list[str] | None = None
    formats: list[str] | None = None
    ticks: int | None = None
    changes: list[ChangedDocument] | None = None
    total_changes: int | None = None
    drift: list[DriftFinding] | None = None
    total_drift: int | None = None
    notes_ingested: int | None = None
    watched: DocumentSummary | None = None
    note: str | None = None


def _file(call: Call) -> Path:
    call.check_binding()
    return call.runtime.folders.cache / f"watched-documents-{path_key(call.workspace.root)}.json"


def _filter(watch: Watch) -> Callable[[str], bool]:
    def is_watched(path: str) -> bool:
        is_inside = any(root in (".", path) or path.startswith(f"{root}/") for root in watch.roots)
        return is_inside and ("light" if path.endswith(_NOTES) else "universal") in watch.formats

    return is_watched


def _digests(snapshot: Snapshot, watch: Watch) -> dict[str, str]:
    library, is_watched = snapshot.keep(Library), _filter(watch)
    found = {each.file_path: f"skipped: {each.reason}" for each in skipped_documents(library, is_watched)}
    texts = ((each.path, library.text(each.path)) for each in library.documents(is_watched))
    return found | {path: content_digest(text.encode()) for path, text in texts}


def _changes(before: dict[str, str], now: dict[str, str]) -> list[ChangedDocument]:
    def change(path: str) -> str:
        if path not in now:
            return "removed"
        return now[path] if now[path].startswith("skipped") else "modified" if path in before else "added"

    paths = sorted(before.keys() | now.keys())
    return [ChangedDocument(path, change(path)) for path in paths if before.get(path) != now.get(path)]


def _import_notes(call: Call, paths: list[str], digests: dict[str, str]) -> int | None:
    from m1nd_runtime.memory.memorize import ingest_notes

    notes = [path for path in paths if path.endswith(_NOTES) and ":" not in digests.get(path, ":")]
    for path in notes:
        ingest_notes(call, path, None)
    return len(notes) or None


def _status(watch: Watch, changes: list[ChangedDocument]) -> AutoIngestStatus:
    return AutoIngestStatus(True, watch.roots, watch.formats, watch.ticks, changes[:_ROWS], len(changes))


def start(call: Call, roots: Sequence[str], formats: Sequence[str]) -> AutoIngestStatus:
    places = [call.workspace.relative(root) or "." for root in roots]
    if not places:
        raise InvalidInput("No roots were given.", 'Pass folders or files, as in {"roots": ["docs"]}.')
    for place in places:
        if not os.path.exists(call.workspace.root / place):
            raise NotFound(
                f"There is no {clip(place, 200)} in the workspace.", "Name a folder or a document."
            )
    watch = Watch(sorted(set(places)), sorted(set(formats or ["universal"])), {})
    digests, watched = _digests(call.snapshot, watch), summary(call.snapshot, _filter(watch))
    notes = _import_notes(call, list(digests), digests)
    save(_file(call), replace(watch, digests=digests))
    return replace(_status(watch, []), notes_ingested=notes, watched=watched)


def status(call: Call) -> AutoIngestStatus:
    if (watch := load(_file(call))) is None:
        return AutoIngestStatus(False, note="Nothing is watched. Documents are kept current all the same.")
    digests, watched = _digests(call.snapshot, watch), summary(call.snapshot, _filter(watch))
    return replace(_status(watch, _changes(watch.digests, digests)), watched=watched)


def tick(call: Call) -> AutoIngestStatus:
    if (watch := load(_file(call))) is None:
        raise InvalidInput("Nothing is watched.", "Call `auto_ingest_start` first.")
    snapshot, is_watched = call.snapshot, _filter(watch)
    documents = snapshot.keep(Library).documents(lambda path: is_watched(path) and not is_historical(path))
    drift = [each for each in find_drift(call, documents, COMMITS)[0] if each.kind in SERIOUS_KINDS]
    digests = _digests(snapshot, watch)
    changes = _changes(watch.digests, digests)
    notes = _import_notes(call, [each.file_path for each in changes], digests)
    later = replace(watch, digests=digests, ticks=watch.ticks + 1)
    save(_file(call), later)
    return replace(_status(later, changes), drift=drift[:_ROWS], total_drift=len(drift), notes_ingested=notes)


def stop(call: Call) -> AutoIngestStatus:
    was_running = load(_file(call)) is not None
    save(_file(call), None)
    return AutoIngestStatus(False, note=None if was_running else "Nothing was watched.")
