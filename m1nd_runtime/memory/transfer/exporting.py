"""Memories out of the store: as JSON Lines, which lose nothing, or as L1GHT notes, for reading."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.masking import masked, masked_link
from m1nd_runtime.memory.notes.claims import claim_of, note_of
from m1nd_runtime.memory.notes.files import ENDING, slug_of
from m1nd_runtime.memory.notes.light import Note, one_line, render
from m1nd_runtime.memory.record import AccessStats, digest_of, to_plain
from m1nd_runtime.memory.storage.store import EVERYTHING, ONLY_ACTIVE
from m1nd_runtime.workspace.atomic import write_atomically

FORMAT = "m1nd-memory"
FORMAT_VERSION = 1
EXPORTED_SETTINGS = ("context:", "dream:", "mined:")
"""The other settings, like the vectors, are derived from the memories."""


def json_lines(bank: Bank) -> list[str]:
    store = bank.store
    with store.reading():
        memories = store.select(EVERYTHING)[::-1]
        usage = store.usage(each.id for each in memories)
        rows: list[dict[str, object]] = []
        # An older release may still be writing to this store, and an export leaves the machine.
        for memory in map(masked, memories):
            row = {"type": "memory", "id": memory.id, **to_plain(memory)}
            if memory.version > 1:
                row["history"] = [to_plain(masked(each)) for each in store.versions(memory.id)[:-1]]
            rows.append(row | (usage[memory.id]._asdict() if usage[memory.id] != AccessStats() else {}))
        rows += [
            {
                "type": "link",
                "source": each.source,
                "target": each.target,
                "link_type": each.type,
                "weight": each.weight,
                "origin": each.origin,
                "note": each.note,
            }
            for each in map(masked_link, store.all_links())
        ]
        rows += [
            {"type": "setting", "name": prefix + name, "value": value}
            for prefix in EXPORTED_SETTINGS
            for name, value in store.settings(prefix).items()
        ]
    header = {"format": FORMAT, "version": FORMAT_VERSION, "lines": len(rows)}
    return [json.dumps(row, ensure_ascii=False) for row in (header, *rows)]


def light_files(bank: Bank) -> Iterator[tuple[str, str]]:
    """Give a name and a text for each note. Memories of no note are gathered by namespace and kind."""
    groups = defaultdict(list)
    memories = list(map(masked, bank.store.select(ONLY_ACTIVE)))[::-1]
    superseded = bank.successors(each.id for each in memories)
    for memory in memories:
        if memory.id not in superseded:
            groups[memory.namespace, memory.note, "" if memory.note else memory.kind].append(memory)
    taken = set()
    for (namespace, label, kind), group in groups.items():
        if label:
            note = note_of(sorted(group, key=lambda each: each.details.get("place", 0)))
        else:
            claims = [replace(claim_of(each), label=one_line(each.label) or each.id) for each in group]
            note = Note(f"{kind} memories", claims, created_at=group[0].created_at, namespace=namespace)
        slug = slug_of(note.label)
        name = f"{slug}-{digest_of(namespace, label, kind, length=8)}" if slug in taken else slug
        taken.add(slug)
        yield name + ENDING, render(note)


def export_to(bank: Bank, target: Path, form: str, *, force: bool) -> dict[str, object]:
    if form == "jsonl":
        files = {target: "".join(f"{line}\n" for line in json_lines(bank))}
    else:
        files = {target / name: text for name, text in light_files(bank)}
    if not force and (taken := [path for path in files if os.path.lexists(path)]):
        raise InvalidInput(
            f"{taken[0]} is there already. Nothing was written.", "Name another path, or pass --force."
        )
    for path, text in files.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.exists() and not path.is_file():
                # A pipe or a device, such as /dev/stdout, must not be replaced by a file.
                path.write_bytes(text.encode())
            else:
                write_atomically(path, text.encode())
        except OSError as error:
            raise InvalidInput(
                f"{path} cannot be written ({error.strerror}).", "Name another path."
            ) from error
    return {
        "path": target,
        "files": len(files),
        "memories": bank.store.count(EVERYTHING if form == "jsonl" else ONLY_ACTIVE),
    }
