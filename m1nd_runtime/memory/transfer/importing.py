"""Memories into the store, in one transaction. Importing the same thing again changes nothing."""

import json
import os
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from m1nd_runtime.errors import InvalidInput, NotFound
from m1nd_runtime.limits import MAX_IMPORT_BYTES
from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.garbage_collection import enforce_cap
from m1nd_runtime.memory.linking import closes_cycle
from m1nd_runtime.memory.masking import masked_name
from m1nd_runtime.memory.notes import light
from m1nd_runtime.memory.notes.claims import address_of, free_key, write_note
from m1nd_runtime.memory.notes.files import ENDING, read_note_text
from m1nd_runtime.memory.notes.matching import match_claims
from m1nd_runtime.memory.record import ANONYMOUS, SUPERSEDES, AccessStats, Anchor, Memory
from m1nd_runtime.memory.storage.named_stores import NOTES_FOLDER
from m1nd_runtime.memory.storage.store import Filter
from m1nd_runtime.memory.transfer import foreign_formats
from m1nd_runtime.memory.transfer.parsing import Incoming, read_lines
from m1nd_runtime.memory.views import MemoryMention
from m1nd_runtime.memory.writing import UnresolvedEvidence, add, unresolved
from m1nd_runtime.redaction import redact_json
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.skip_rules import TOOL_FOLDERS
from m1nd_runtime.workspace.text import decode

_BOOT_FILE = "boot_memory_state.json"
_MNEMON_FILES = ("mnemon.db", "data/default/mnemon.db")
_MARKDOWN = (".md", ".markdown")


@dataclass(frozen=True)
class Imported:
    dry_run: bool
    added: int
    updated: int
    unchanged: int
    links: int
    dangling_links: int
    """Counts the links that were left out because a memory at one end is gone."""
    files_parsed: int
    light_evidence_resolved: int
    light_evidence_unresolved: int
    unresolved_evidence: list[UnresolvedEvidence] | None
    archived: list[MemoryMention] | None


class _DryRun(Exception):
    pass


def import_path(bank: Bank, path: Path, author: str, *, dry_run: bool = False) -> Imported:
    """Import a file or a folder in any of the known formats."""
    if not path.exists():
        raise NotFound(f"{path} does not exist.", "Give an export, a note, or a folder of notes.")
    if path.is_dir():
        mnemon = next((path / name for name in _MNEMON_FILES if (path / name).is_file()), None)
        return store_incoming(
            bank, foreign_formats.read_mnemon(mnemon) if mnemon else _read_folder(path), author, dry_run
        )
    try:
        with path.open("rb") as file:
            is_database = file.peek().startswith(b"SQLite format 3\0")
            incoming = foreign_formats.read_mnemon(path) if is_database else read_stream(file, path.name)
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read ({error.strerror}).", "Check its permissions.") from error
    return store_incoming(bank, incoming, author, dry_run)


def import_notes(bank: Bank, path: Path, namespace: str | None, author: str) -> Imported:
    if not path.exists():
        raise NotFound(f"{path} does not exist.", f"Give a {ENDING} file, or a folder of them.")
    incoming = _read_folder(path) if path.is_dir() else Incoming(notes=_read_notes([path], required=True))
    incoming.notes = [replace(note, namespace=namespace or note.namespace) for note in incoming.notes]
    return store_incoming(bank, incoming, author, False)


def read_stream(stream: BinaryIO, name: str) -> Incoming:
    data, size = bytearray(), 0
    # A pipe tells its size only as it is read.
    with suppress(OSError):
        size = os.fstat(stream.fileno()).st_size
    while size <= MAX_IMPORT_BYTES and (chunk := stream.read(2**20)):
        data += chunk
        size = len(data)
    if size > MAX_IMPORT_BYTES:
        raise InvalidInput(
            f"{name} is over the limit of {MAX_IMPORT_BYTES // 2**20} MiB. Nothing was imported.",
            "Drop an export's first line, split the rest at line ends, and import the parts in order.",
        )
    return read_data(bytes(data), name)


def read_data(data: bytes, name: str) -> Incoming:
    decoded = decode(data)
    if decoded is None:
        raise InvalidInput(f"{name} is not text. Nothing was imported.", "Unpack it, or save it as UTF-8.")
    text = decoded.content
    if not text.strip():
        raise InvalidInput(f"{name} is empty. Nothing was imported.", "Export it again.")
    if name.lower().endswith(_MARKDOWN) or (
        not text.lstrip().startswith(("{", "[{")) and light.is_light(text[:2000])
    ):
        return Incoming(notes=[_note(text, name)])
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError):
        whole = None
    if isinstance(whole, dict) and "nodes" in whole:
        return foreign_formats.read_mindbank(whole, name)
    if isinstance(whole, dict) and isinstance(whole.get("entries"), dict):
        foreign_formats.read_boot_state(whole, name, incoming := Incoming())
        return incoming
    return read_lines(text, name)


def _read_folder(folder: Path) -> Incoming:
    """Read the notes below a folder, and the history and boot memory of a runtime folder of m1nd 1.2."""
    boot = folder / _BOOT_FILE
    incoming = Incoming()
    if boot.is_file() and not boot.is_symlink():
        with boot.open("rb") as file:
            incoming = read_stream(file, boot.name)
    folder = folder / NOTES_FOLDER if (folder / NOTES_FOLDER).is_dir() else folder
    files: list[Path] = []
    former: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - TOOL_FOLDERS - {"node_modules", ".venv"})
        found = [Path(parent, name) for name in sorted(names) if name.lower().endswith(_MARKDOWN)]
        (former if Path(parent).name == ".history" else files).extend(
            each for each in found if not each.is_symlink()
        )
    incoming.notes, incoming.former_notes = _read_notes(files), _read_notes(former)
    if not incoming.notes and not boot.is_file():
        raise NotFound(
            f"{folder} holds no L1GHT note, boot memory or mnemon database.", "Name the file to import."
        )
    return incoming


def _read_notes(files: list[Path], *, required: bool = False) -> list[light.Note]:
    notes = []
    for file in files:
        is_meant = required or file.name.endswith(ENDING)
        try:
            text = read_note_text(file)
        except InvalidInput as error:
            if is_meant:
                raise InvalidInput(
                    f"{file.name}: {error.cause} Nothing was imported.", error.way_out
                ) from None
        else:
            notes += [_note(text, file.name)] if is_meant or light.is_light(text) else []
    return notes


def _note(text: str, name: str) -> light.Note:
    try:
        note = light.parse(text, name.removesuffix(ENDING).removesuffix(".md"))
        if not note.claims:
            raise InvalidInput("it holds no claim.", "Write one, or remove the file.")
    except InvalidInput as error:
        raise InvalidInput(f"{name}, {error.cause} Nothing was imported.", error.way_out) from None
    return note


def store_incoming(bank: Bank, incoming: Incoming, author: str, dry_run: bool) -> Imported:
    _refuse_duplicate_notes(incoming.notes)
    cited = [
        each.cited
        for versions, _ in incoming.records
        for each in versions[-1].evidence
        if not (each.path or each.problem)
    ]
    cited += [each for note in incoming.notes for claim in note.claims for each in claim.evidence]
    anchors = bank.anchor(cited)
    tally: Counter[str] = Counter()
    archived = None
    try:
        with bank.store.writing():
            ids = {
                versions[-1].id: _store_record(bank, versions, usage, anchors, author, tally)
                for versions, usage in incoming.records
            }
            _store_notes(bank, incoming, anchors, author, tally)
            _store_links(bank, incoming, ids, tally)
            for name, value in incoming.settings.items():
                if "" not in bank.store.settings(name := masked_name(name)):
                    bank.store.set_setting(name, json.dumps(redact_json(json.loads(value))))
            archived = enforce_cap(bank, set(bank.written))
            if dry_run:
                raise _DryRun
    except _DryRun:
        bank.written.clear()
    if anchors and not dry_run:
        bank.notify("Evidence that came without a hash is anchored to the code as it is now.")
    problems = sum(each.problem is not None for each in anchors.values())
    shown = unresolved(
        Anchor(masked_name(each.cited), each.problem and masked_name(each.problem))
        for each in anchors.values()
    )
    return Imported(
        dry_run=dry_run,
        added=tally["added"],
        updated=tally["updated"],
        unchanged=tally["unchanged"],
        links=tally["links"],
        dangling_links=tally["dangling"],
        files_parsed=len(incoming.notes),
        light_evidence_resolved=len(anchors) - problems,
        light_evidence_unresolved=problems,
        unresolved_evidence=shown,
        archived=archived or None,
    )


def _refuse_duplicate_notes(notes: list[light.Note]) -> None:
    """Of two notes with one label, the later could overwrite the claims of the earlier."""
    first: dict[tuple[str, str], light.Note] = {}
    for note in notes:
        if first.setdefault(address := address_of(note), note).claims != note.claims:
            raise InvalidInput(
                f"Two different notes are called {clip(address[1], 80)!r}. Nothing was imported.",
                "Give one of them another `Node` in its header.",
            )


def _store_record(
    bank: Bank,
    versions: list[Memory],
    usage: AccessStats,
    anchors: dict[str, Anchor],
    author: str,
    tally: Counter[str],
) -> str:
    newest = versions[-1]
    evidence = tuple(
        each if each.path or each.problem else anchors[each.cited]
        for each in newest.evidence
        if each.cited.strip()
    )
    newest = bank.masked(replace(newest, evidence=evidence))
    old = bank.store.get([newest.id]).get(newest.id)
    if old is None and newest.key and (old := bank.store.with_key(newest.key)) and newest.note:
        # Two stores give one key to the first claim of a label, whatever each of them says.
        stored = bank.store.select(Filter(namespace=newest.namespace, note=newest.note, state=None))
        old = match_claims([newest], stored, lambda claim: False).get(0)
        newest = newest if old else replace(newest, key=free_key(bank, newest))
    if old is None and not newest.id:
        draft = replace(
            newest,
            version=1,
            author=author if newest.author == ANONYMOUS and not newest.key else newest.author,
        )
        memory, action = (bank.create(draft), "added") if draft.key else add(bank, draft)
        tally[{"added": "added", "skipped": "unchanged"}.get(action, "updated")] += 1
        return memory.id
    if old is None:
        for each in (*versions[:-1], newest):
            created_at = each.created_at or bank.now
            bank.save(
                replace(each, key=newest.key, created_at=created_at, updated_at=each.updated_at or created_at)
            )
        bank.store.set_usage(newest.id, usage)
        tally["added"] += 1
        return newest.id
    # Two copies that went their own ways: the later change stands, and the other stays in the history.
    known = {_content_key(each) for each in bank.store.versions(old.id)}
    fresh = [each for each in (*map(bank.masked, versions[:-1]), newest) if _content_key(each) not in known]
    is_later = (newest.updated_at or newest.created_at or bank.now) >= old.updated_at
    current = old
    for each in [*fresh, newest if is_later and (fresh or newest.updated_at > old.updated_at) else old]:
        if _content_key(each) != _content_key(current):
            kept = replace(
                each,
                id=old.id,
                key=old.key,
                version=current.version,
                created_at=each.created_at or old.created_at,
            )
            current = bank.revise(kept, "kept over an older import" if each is old else "imported", author)
    tally["unchanged" if current is old else "updated"] += 1
    return old.id


def _content_key(memory: Memory) -> str:
    """Give what a memory says, without when and by whom it was saved."""
    cited = tuple(
        Anchor(each.cited, digest=each.digest if memory.updated_at and not memory.key else "")
        for each in memory.evidence
    )
    return repr(
        (
            memory.wording,
            memory.kind,
            memory.importance,
            memory.confidence,
            memory.epistemic_label,
            memory.status,
            memory.namespace,
            memory.workspace,
            json.dumps(memory.details, sort_keys=True),
            memory.tags,
            memory.pinned,
            memory.confirmed_by,
            memory.state,
            cited,
        )
    )


def _store_notes(
    bank: Bank, incoming: Incoming, anchors: dict[str, Anchor], author: str, tally: Counter[str]
) -> None:
    for note in incoming.notes:
        namespace, label = address_of(note)
        is_new = not bank.store.count(Filter(namespace=namespace, note=label, state=None))
        for former in incoming.former_notes if is_new else ():
            if former.label == note.label:
                write_note(bank, replace(former, namespace=note.namespace), {}, reanchor=False)
        rewrite = write_note(bank, replace(note, author=note.author or author), anchors, reanchor=False)
        added, changed = (len(rewrite.claims), 0) if is_new else (len(rewrite.added), len(rewrite.changed))
        tally.update(
            added=added,
            updated=changed + (0 if is_new else len(rewrite.retired)),
            unchanged=len(rewrite.claims) - added - changed,
        )
        if rewrite.kept:
            bank.notify(f"The note {label[:80]} keeps its other claims: {', '.join(rewrite.kept[:10])}.")
        if not is_new and (replaced := rewrite.changed + rewrite.retired):
            bank.notify(
                f"The note {label[:80]} was rewritten;"
                f" `history` keeps the old text of {', '.join(replaced[:10])}."
            )


def _store_links(bank: Bank, incoming: Incoming, ids: dict[str, str], tally: Counter[str]) -> None:
    ends = {end for each in incoming.links for end in each.link[:2]}
    ids = {each: each for each in bank.store.usage(ends - ids.keys())} | ids
    known = {link[:3] for link in bank.store.all_links()} if ends else set()
    for where, link, is_exported in incoming.links:
        missing = [end for end in link[:2] if end not in ids]
        if missing and is_exported:
            tally["dangling"] += 1
            continue
        if missing:
            raise InvalidInput(
                f"{where}: there is no memory {missing[0][:60]!r} to link. Nothing was imported.",
                "Add that memory, or remove the link.",
            )
        link = link._replace(
            source=ids[link.source],
            target=ids[link.target],
            note=masked_name(link.note),
            origin=masked_name(link.origin),
        )
        if link[:3] in known or link.source == link.target:
            continue
        if link.type == SUPERSEDES and closes_cycle(bank.store, link):
            bank.notify(f"{where} was left out, since {link.target} already supersedes {link.source}.")
        else:
            bank.store.put_link(link)
            known.add(link[:3])
            tally["links"] += 1
