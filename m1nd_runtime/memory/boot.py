"""Boot memory: a few keyed values that every briefing starts with."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.memory.anchors.freshness import check_freshness
from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.reanchoring import keeping_anchors
from m1nd_runtime.memory.record import ACTIVE, BOOT, Memory, digest_of
from m1nd_runtime.memory.storage.store import Filter
from m1nd_runtime.memory.writing import UnresolvedEvidence, forget, unresolved
from m1nd_runtime.redaction import redact, redact_json
from m1nd_runtime.reply.budget import some
from m1nd_runtime.wire import Verbatim

ENTRIES = Filter(kinds=(BOOT,))
_MAX_VALUE_BYTES = 12_000


@dataclass(frozen=True)
class BootEntry:
    id: str
    key: str
    value: object
    tags: tuple[str, ...]
    source_refs: list[str]
    updated_at_ms: int
    updated_by_agent: str
    version: int
    stale: bool
    stale_reason: str | None


@dataclass(frozen=True)
class BootReply:
    status: str
    path: str
    entry: BootEntry | None = None
    entries: list[BootEntry] | None = None
    count: int | None = None
    unresolved_evidence: list[UnresolvedEvidence] | None = None
    undo: str | None = None

    @property
    def failed(self) -> bool:
        return self.status == "missing"


def boot_memory(
    bank: Bank,
    action: str,
    key: str | None,
    value: object,
    tags: Sequence[str],
    refs: Sequence[str],
    author: str,
) -> BootReply:
    path = str(bank.folder)
    if action in ("list", "status"):
        memories = sorted(bank.store.select(ENTRIES), key=lambda memory: memory.label)
        listed = (
            some([replace(each, value=None) for each in _entries(bank, memories)], 15_000)
            if action == "list"
            else None
        )
        return BootReply("ok", path, None, listed, len(memories))
    if not (key or "").strip() or key is None:
        raise InvalidInput(f"boot_memory {action} needs a `key`.", 'Give one, as in {"key": "test_command"}.')
    if action == "set":
        if value is None or len(json.dumps(value, ensure_ascii=False).encode()) > _MAX_VALUE_BYTES:
            raise InvalidInput(
                f"boot_memory set needs a `value`, of at most {_MAX_VALUE_BYTES} bytes.",
                "Every session reads it; `remember` takes longer texts.",
            )
        anchors = tuple(bank.anchor(refs).values())
        draft = replace(draft_entry(key, value), tags=tuple(tags), evidence=anchors, author=author)
        if (draft.label, draft.details.get("value", draft.text)) != (key.strip(), value):
            bank.say_masked()
        memory = set_entry(bank, bank.masked(draft))
        return BootReply("saved", path, _entries(bank, [memory])[0], unresolved_evidence=unresolved(anchors))
    found = bank.store.with_key(digest_of(BOOT, redact(key.strip())))
    if found is None or found.state != ACTIVE:
        return BootReply("missing", path)
    if action == "delete":
        return BootReply("deleted", path, undo=forget(bank, found.id, author).undo)
    return BootReply("ok", path, _entries(bank, [found])[0])


def draft_entry(key: str, value: object) -> Memory:
    # The key says what a value is: under `api_key`, any text is a secret.
    ((label, clean),) = redact_json({key.strip(): value}).items()
    is_text = isinstance(clean, str) and bool(clean.strip())
    text, details = (clean, {}) if is_text else (json.dumps(clean, ensure_ascii=False), {"value": clean})
    return Memory(text, kind=BOOT, label=label, key=digest_of(BOOT, label), details=details)


def set_entry(bank: Bank, draft: Memory) -> Memory:
    with bank.store.writing():
        old = bank.store.with_key(draft.key)
        if old is None:
            return bank.create(draft)
        new = replace(
            old,
            text=draft.text,
            details=draft.details,
            tags=draft.tags,
            evidence=keeping_anchors(old, draft.evidence),
            state=ACTIVE,
        )
        if new == old:
            return old
        commit, branch = bank.working_tree.history.head()
        new = replace(
            new, author=draft.author, commit=commit, branch=branch, created_at=draft.created_at or bank.now
        )
        if old.state == ACTIVE and old.text != new.text:
            bank.notify(f"{old.label} had another value; `history` of {old.id} keeps it.")
        return bank.revise(new, "rewritten", draft.author)


def _entries(bank: Bank, memories: list[Memory]) -> list[BootEntry]:
    statuses = check_freshness(bank.working_tree, memories)
    return [
        BootEntry(
            id=each.id,
            key=each.label,
            value=Verbatim(each.details.get("value", each.text)),
            tags=each.tags,
            source_refs=[anchor.cited for anchor in each.evidence],
            updated_at_ms=each.created_at,
            updated_by_agent=each.author,
            version=each.version,
            stale=statuses[each.id].is_stale,
            stale_reason=statuses[each.id].reason,
        )
        for each in memories
    ]
