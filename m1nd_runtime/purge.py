"""Erasing a memory from everything that m1nd keeps for a project, and checking that it is gone."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from m1nd_runtime.errors import NotFound, StateError
from m1nd_runtime.memory.bank import SHORTEST_PREFIX, Bank
from m1nd_runtime.memory.banks import Banks, open_bank
from m1nd_runtime.memory.jspace.store import JspaceStore
from m1nd_runtime.memory.masking import masked
from m1nd_runtime.memory.record import Memory
from m1nd_runtime.memory.storage.named_stores import DATABASE_VARIABLE, STORE_FILE, TEAM_MARK
from m1nd_runtime.memory.storage.store import PURGED
from m1nd_runtime.memory.upkeep import erasing
from m1nd_runtime.memory.views import MemoryMention, mention
from m1nd_runtime.memory.words import terms_of
from m1nd_runtime.missions.store import MissionStore
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.workspace.state.compaction import compact


@dataclass(frozen=True)
class Purged:
    dry_run: bool
    memories: list[MemoryMention]
    versions: int
    links: int
    vectors: int
    stores: list[str]
    files: list[str]
    also_in: list[MemoryMention]
    """Other memories that hold its text. They are somebody's own, so they stay."""
    still_in: list[str]
    """The files in which its text was found afterwards."""


def purge(call: Call, given: Sequence[str], *, dry_run: bool) -> Purged:
    """Purging an id again finishes what a failure or a kill left undone."""
    if not dry_run:
        call.check_writable("Purging")
    with open_bank(call) as chosen:
        banks = _every_bank(call, chosen)
        named = [_id_of(banks, each) for each in given]
        histories = (each for bank in banks for each in bank.store.histories(named, unmasked=True).values())
        texts = {version.text for history in histories for version in history}
        plans = [(bank, erasing.plan_erasure(bank.store, named, texts)) for bank in banks]
        versions = [version for _, erasure in plans for version in erasure.versions]
        texts = {text for each in versions for text in (each.text, each.summary) if text}
        sought = {text for text in texts if len(text) >= erasing.SHORTEST_SOUGHT}
        others = [version for _, erasure in plans for version in erasure.others]
        holders = [
            each for each in others if each.text in texts or any(text in each.wording for text in sought)
        ]
        plans = [(bank, erasure) for bank, erasure in plans if erasure.ids or _was_purged(bank, named)]
        files = {path for bank, erasure in plans for path in erasing.note_files_of(bank, erasure)}
        files |= {path for bank, erasure in plans for path, _ in erasing.former_note_files(bank, erasure)}
        result = Purged(
            dry_run=dry_run,
            memories=list({each.id: each for _, erasure in plans for each in erasure.memories}.values()),
            versions=sum(len(erasure.versions) + len(erasure.concepts) for _, erasure in plans),
            links=sum(erasure.links for _, erasure in plans),
            vectors=sum(erasure.vectors for _, erasure in plans),
            stores=[bank.store.place for bank, _ in plans],
            files=sorted(map(str, files)),
            also_in=list({each.id: mention(masked(each)) for each in holders}.values()),
            still_in=[],
        )
        if dry_run:
            return result
        _erase(call, plans, versions, texts)
    # Closing a file drops the locks that this process has on it, so no connection may be open meanwhile.
    call.runtime.release()
    unique = {text for text in sought if not any(text in each.wording for each in holders)}
    return replace(
        result,
        # What was erased is not printed once more, into a terminal's history or a log.
        memories=[replace(each, text="") for each in result.memories],
        also_in=[replace(each, text="") for each in result.also_in],
        still_in=sorted(map(str, _files_holding(call.runtime.folders.data, unique))),
    )


def _every_bank(call: Call, chosen: Bank) -> list[Bank]:
    """A migration leaves a copy in the machine's own store, and an import one in a named store."""
    banks = [chosen] if chosen.store.exists() else []
    for file in sorted(call.runtime.folders.data.rglob(STORE_FILE)):
        if file.parent != chosen.folder:
            store = call.runtime.keep(Banks).store(file.parent)
            banks.append(replace(chosen, store=store, folder=file.parent, written={}))
    if not chosen.store.is_shared and (chosen.folder / TEAM_MARK).exists():
        call.notify(f"The team's database may hold it too. To purge it there, set {DATABASE_VARIABLE}.")
    return banks or [chosen]


def _id_of(banks: list[Bank], given: str) -> str:
    for bank in banks:
        with suppress(NotFound):
            return bank.find(given, active=False).id
    erased = {given + rest for bank in banks for rest in bank.store.settings(PURGED + given)}
    return erased.pop() if len(erased) == 1 and len(given) >= SHORTEST_PREFIX else banks[0].find(given).id


def _was_purged(bank: Bank, ids: Collection[str]) -> bool:
    return not bank.store.settings(PURGED).keys().isdisjoint(ids)


def _erase(
    call: Call, plans: list[tuple[Bank, erasing.Erasure]], versions: list[Memory], texts: set[str]
) -> None:
    # The copies go first, since only the stored memory says what to look for in them.
    ids = {each for _, erasure in plans for each in erasure.ids}
    _erase_activity(call.runtime.keep(JspaceStore), ids, versions)
    notes = {each.note for each in versions if each.note}
    with closing(MissionStore(call.runtime.folders.data)) as missions:
        missions.erase(notes, lambda text: erasing.without(text, texts))
    for bank, erasure in plans:
        erasing.erase(bank, erasure)
    try:
        for bank, _ in plans:
            if left_to_do := bank.store.compact():
                call.notify(left_to_do)
    except StateError as error:
        cause = error.cause.replace(" Nothing was changed.", "")
        raise StateError(
            f"The memory is deleted, but its bytes may still be on the disk. {cause}",
            f"{error.way_out} To finish, run this command again.",
        ) from error


def _erase_activity(store: JspaceStore, ids: Collection[str], versions: list[Memory]) -> None:
    """The feed quotes the start of what agents stored and asked for, so a query can hold its words too."""
    if not store.file.exists():
        return
    said = " ".join(" ".join(each.wording for each in versions).split())
    terms = set(terms_of(said))
    with store.file.write() as db:
        quoting = [
            (number,)
            for number, subject in db.execute("SELECT number, subject FROM calls WHERE subject NOT NULL")
            if subject.rstrip("…") in said or not terms.isdisjoint(terms_of(subject))
        ]
        db.executemany("UPDATE calls SET subject = NULL WHERE number = ?", quoting)
        for table in ("leases", "events"):
            db.executemany(f"DELETE FROM {table} WHERE memory_id = ?", [(each,) for each in ids])
    compact(store.file.path)


def _files_holding(folder: Path, texts: Collection[str]) -> Iterator[Path]:
    spellings = {
        spelt.encode(errors="replace")
        for text in texts
        for spelt in (text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1])
    }
    for path in folder.rglob("*") if spellings else ():
        with suppress(FileNotFoundError):
            if path.is_file():
                data = path.read_bytes()
                if any(each in data for each in spellings):
                    yield path
