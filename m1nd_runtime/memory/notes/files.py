"""The `.light.md` files that mirror the notes. The store is written first, and edits by hand flow back."""

import json
import os
import re
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from m1nd_runtime.errors import Busy, InvalidInput
from m1nd_runtime.limits import MAX_FILE_BYTES
from m1nd_runtime.memory.bank import BY_TEAMMATE, MIRRORS_NOTES, PENDING_NOTE, Bank, pending_setting
from m1nd_runtime.memory.notes.claims import DEFAULT_NAMESPACE, address_of, claims_of, note_of, write_note
from m1nd_runtime.memory.notes.light import Note, parse, render
from m1nd_runtime.memory.record import CLAIM, digest_of
from m1nd_runtime.memory.storage.named_stores import NOTES_FOLDER
from m1nd_runtime.memory.storage.store import PURGED, Filter
from m1nd_runtime.redaction import redact
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.atomic import write_atomically
from m1nd_runtime.workspace.state.folders import ensure_folder, unusable_state
from m1nd_runtime.workspace.text import decode, read_bytes

ENDING = ".light.md"
_HISTORY = ".history"
_KNOWN = "note-file:"
_CLOCK_TICK_NS = 2_000_000_000
_EDITOR = "user"


class _FileState(NamedTuple):
    """A file as m1nd last wrote or read it."""

    namespace: str
    label: str
    digest: str
    stamp: str = ""


def read_note_text(path: Path) -> str:
    try:
        text = decode(read_bytes(path, MAX_FILE_BYTES))
    except OSError as error:
        raise InvalidInput(f"it cannot be read ({error.strerror or error}).", "Check the file.") from error
    if text is None:
        raise InvalidInput("it is not text.", "Save it as UTF-8.")
    return text.content


def slug_of(label: str) -> str:
    slug = re.sub(r"[\W_]+", "-", label.lower()).strip("-").encode()[:100].decode(errors="ignore")
    # Windows keeps some names for devices, whatever follows the dot.
    return f"{slug}-note" if re.fullmatch(r"con|prn|aux|nul|(?:com|lpt)\d", slug) else slug or "note"


def path_of(bank: Bank, namespace: str, label: str) -> Path:
    folder, known = bank.folder / NOTES_FOLDER, _known(bank)
    name = next(
        (name for name, each in known.items() if each[:2] == (namespace, label)), slug_of(label) + ENDING
    )
    # Labels such as C++ and C# have one slug, and must not have one file.
    if known[name][:2] != (namespace, label) if name in known else os.path.lexists(folder / name):
        name = f"{slug_of(label)}-{digest_of(namespace, label, length=8)}{ENDING}"
    return folder / name


def mirrored_paths(bank: Bank) -> set[Path]:
    return {bank.folder / NOTES_FOLDER / name for name in _known(bank)}


def keep_history(bank: Bank, note: Note) -> None:
    folder = bank.folder / NOTES_FOLDER / _HISTORY
    name = path_of(bank, note.namespace or DEFAULT_NAMESPACE, note.label).name.removesuffix(ENDING)
    try:
        write_atomically(
            ensure_folder(folder) / f"{name}.{bank.now}{ENDING}",
            render(replace(note, state="outdated")).encode(),
        )
    except OSError as error:
        bank.notify(f"The old note is kept in the store, but not in {folder} ({error.strerror}).")


def join_team(bank: Bank) -> None:
    """The first time that this machine meets a shared store, all of its notes lack their files."""
    if bank.store.settings(MIRRORS_NOTES) or not bank.store.size():
        return
    with bank.store.writing(essential=False):
        bank.store.set_setting(MIRRORS_NOTES, "")
        for address in {(each.namespace, each.note) for each in bank.store.select(Filter(kinds=(CLAIM,)))}:
            if address[1]:
                bank.store.set_setting(pending_setting(*address), BY_TEAMMATE)


def write_files(bank: Bank) -> None:
    """Write the files of the notes that changed.

    After a crash or a full disk they are still pending, for the next call.
    """
    if not bank.store.settings(PENDING_NOTE):
        return
    # A question must not wait for a teammate's long write, merely to bring files up to date.
    with bank.store.writing(essential=bool(bank.written) or not bank.store.is_shared):
        for address, changed_by in bank.store.settings(PENDING_NOTE).items():
            namespace, label = json.loads(address)
            path, claims = path_of(bank, namespace, label), claims_of(bank, namespace, label)
            text = render(note_of(claims)) if claims else ""
            known = _known_file(bank, path.name)
            try:
                if known and path.exists() and digest_of(read_note_text(path)) != known.digest:
                    # Someone's edit that could not be taken in is not ours to destroy.
                    path.replace(path.with_name(f"{path.name}.{bank.now}.edited"))
                    bank.notify(
                        f"{path} had edits that were not taken in; they are in {path.name}.{bank.now}.edited."
                    )
                rewrite_file(path, text)
                if changed_by == BY_TEAMMATE and bank.store.settings(PURGED):
                    _drop_purged_history(bank, path, namespace, label)
            except (OSError, InvalidInput) as error:
                bank.notify(f"The note is stored, but {path} could not be written ({error}).")
                continue
            _remember_file(
                bank,
                path.name,
                _FileState(namespace, label, digest_of(text.replace("\r\n", "\n"))) if claims else None,
            )
            bank.store.set_setting(PENDING_NOTE + address, None)


def _drop_purged_history(bank: Bank, mirror: Path, namespace: str, label: str) -> None:
    """The store has every text that the history has, except what a teammate has purged."""
    claims = bank.store.select(Filter(namespace=namespace, note=label, state=None))
    histories = bank.store.histories((each.id for each in claims), unmasked=True).values()
    stored = {each.text for versions in histories for each in versions}
    for path in mirror.with_name(_HISTORY).glob(f"{mirror.name.removesuffix(ENDING)}.*{ENDING}"):
        with suppress(InvalidInput):
            note = parse(read_note_text(path), "")
            left = [claim for claim in note.claims if claim.text in stored]
            if address_of(note) == (namespace, label) and left != note.claims:
                rewrite_file(path, render(replace(note, claims=left)) if left else "")


def rewrite_file(path: Path, text: str) -> None:
    """A file with no text left is deleted."""
    if text:
        write_atomically(ensure_folder(path.parent) / path.name, text.encode())
    else:
        path.unlink(missing_ok=True)


def take_in_edits(bank: Bank) -> None:
    folder = bank.folder / NOTES_FOLDER
    try:
        stamps = _stamps(folder)
    except (FileNotFoundError, NotADirectoryError):
        # Without the folder there is no deletion by hand to honour, only files to write again.
        for name, known in _known(bank).items():
            bank.store.set_setting(pending_setting(known.namespace, known.label), "")
            _remember_file(bank, name, None)
        return
    except OSError as error:
        raise unusable_state(folder, error) from error
    files = _known(bank)
    # New names first, so that a renamed file is not taken for a deleted note.
    for name in sorted(stamps.keys() | files.keys(), key=lambda name: (name not in stamps, name)):
        if not (name in files and files[name].stamp and files[name].stamp == stamps.get(name)):
            try:
                _take_in(bank, folder / name, stamps.get(name, ""))
            except InvalidInput as error:
                bank.notify(f"{folder / name} was not taken in, and the stored note stands: {error}")


def _stamps(folder: Path) -> dict[str, str]:
    stamps = {}
    for each in os.scandir(folder):
        # An editor, or another m1nd, may have replaced it since it was listed.
        with suppress(FileNotFoundError):
            if each.name.endswith(ENDING) and each.is_file(follow_symlinks=False):
                stamps[each.name] = _stamp(each.stat())
    return stamps


def _take_in(bank: Bank, path: Path, stamp: str) -> None:
    known = _known_file(bank, path.name)
    text = read_note_text(path) if path.exists() else None
    if known and text is not None and digest_of(text) == known.digest:
        if stamp:
            with suppress(Busy), bank.store.writing(essential=False):
                if known == _known_file(bank, path.name):
                    _remember_file(bank, path.name, known._replace(stamp=stamp))
        return
    note = parse(text, path.name.removesuffix(ENDING)) if text is not None else None
    if note and not note.claims:
        raise InvalidInput("it holds no claim.", "Write one, or delete the file to retract the note.")
    anchors = bank.anchor(cited for claim in note.claims for cited in claim.evidence) if note else {}
    with bank.store.writing():
        # Another process may have been writing this very file.
        is_moving = known != _known_file(bank, path.name) or (text is None and path.exists())
        if is_moving or (known and _is_behind(bank, known)):
            return
        address, changed = None, []
        if note and text is not None:
            _refuse_a_second_file(bank, path, note)
            rewrite = write_note(
                bank,
                replace(note, author=_EDITOR if known else note.author or _EDITOR),
                anchors,
                reanchor=False,
                omitted=_rule_for_omitted(bank, *address_of(note)),
            )
            address, changed = (
                (rewrite.claims[0].namespace, rewrite.claims[0].note),
                rewrite.added + rewrite.changed + rewrite.retired,
            )
            for name, other in _known(bank).items():
                if other[:2] == address and name != path.name:
                    _remember_file(bank, name, None)
            _remember_file(bank, path.name, _FileState(*address, digest_of(text)))
            # The file stays as its writer laid it out, unless it holds a secret or lacks claims.
            is_complete = redact(text) == text and not (bank.has_masked or rewrite.kept)
            bank.store.set_setting(pending_setting(*address), None if is_complete else "")
        if known and known[:2] != address:
            emptied = Note(known.label, [], author=_EDITOR, namespace=known.namespace)
            omitted = _rule_for_omitted(bank, known.namespace, known.label)
            changed += write_note(bank, emptied, {}, reanchor=False, omitted=omitted).retired
            if address is None:
                _remember_file(bank, path.name, None)
    if changed:
        what = "edited" if note else "deleted"
        bank.notify(
            f"{path.name} was {what} by hand;"
            f" these have a new version, and the old is kept: {', '.join(changed[:10])}."
        )


def _rule_for_omitted(bank: Bank, namespace: str, label: str) -> Literal["keep", "retire"]:
    """Leaving a claim out of a file retires it only if the file was up to date, and so showed it."""
    return "keep" if bank.store.settings(pending_setting(namespace, label)) else "retire"


def _refuse_a_second_file(bank: Bank, path: Path, note: Note) -> None:
    """Two files of one note would each overwrite the other's claims, on every call."""
    address = address_of(note)
    for name, other in _known(bank).items():
        if other[:2] == address and name != path.name and _are_two_files(path, path.with_name(name)):
            raise InvalidInput(
                f"{name} holds the note {clip(address[1], 80)!r} already.",
                "Give this file another `Node`, or move it away.",
            )


def _are_two_files(one: Path, other: Path) -> bool:
    """A renamed file is still one file, even if only its case changed on a disk that ignores case."""
    try:
        return not one.samefile(other)
    except OSError:
        return False


def _is_behind(bank: Bank, known: _FileState) -> bool:
    """An edit of such a file would undo a teammate's change, so `write_files` sets it aside."""
    return bank.store.settings(pending_setting(known.namespace, known.label)).get("") == BY_TEAMMATE


def _stamp(status: os.stat_result) -> str:
    """The stamp is empty while a second edit within the same tick of the clock would not show."""
    is_settled = time.time_ns() - status.st_ctime_ns > _CLOCK_TICK_NS
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}" if is_settled else ""


def _known(bank: Bank) -> dict[str, _FileState]:
    return {name: _FileState(*json.loads(value)) for name, value in bank.store.settings(_KNOWN).items()}


def _known_file(bank: Bank, name: str) -> _FileState | None:
    saved = bank.store.settings(_KNOWN + name).get("")
    return _FileState(*json.loads(saved)) if saved else None


def _remember_file(bank: Bank, name: str, known: _FileState | None) -> None:
    bank.store.set_setting(_KNOWN + name, json.dumps(known) if known else None)
