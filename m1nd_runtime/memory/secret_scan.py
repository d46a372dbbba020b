"""Looking once through a store that was written under weaker masking rules.

Text stays as it was stored, because a rule can be wrong, and the memories that hold secrets are masked
whenever they are read. Naming them spares every other read the cost of the rules. Excerpts of credential
files are nobody's words, so they leave the store.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache

from m1nd_runtime.errors import StateError
from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.masking import holds_credentials, masked, quotes_credentials, without_excerpts
from m1nd_runtime.memory.record import Memory

_RESULT = "secret-scan:1"
"""The setting that lists the ids. Give it a new number when the masking rules find more."""
_UNCOMPACTED = "secret-scan:uncompacted"
_BATCH = 500


@contextmanager
def scanned(bank: Bank) -> Iterator[None]:
    """Scan the store if it has not been scanned, before a call works on it."""
    store = bank.store
    is_empty = store.ids_with_secrets is None and not (store.exists() and store.size())
    if store.ids_with_secrets is None and not is_empty:
        _load_or_scan(bank)
    yield
    if is_empty and bank.written:
        # All that it holds has just been masked.
        with suppress(StateError), store.writing(essential=False):
            store.set_setting(_RESULT, "[]")


def _load_or_scan(bank: Bank) -> None:
    store = bank.store
    if result := store.settings(_RESULT).get(""):
        store.ids_with_secrets = frozenset(json.loads(result))
    elif not bank.read_only:
        # Until a scan succeeds every read is masked, so a failure costs only time.
        with suppress(StateError):
            _scan(bank)


def _scan(bank: Bank) -> None:
    store, ids = bank.store, bank.store.all_ids()

    @cache
    def is_credential_file(stored_path: str) -> bool:
        path = bank.working_tree.local(stored_path)
        content = bank.working_tree.content(path) if path else None
        return content is not None and holds_credentials(stored_path, content.lines)

    found: set[str] = set()
    for start in range(0, len(ids), _BATCH):
        for versions in store.histories(ids[start : start + _BATCH], unmasked=True).values():
            for version in versions:
                left = _drop_excerpts(bank, version, is_credential_file)
                if masked(left) is not left:
                    found.add(version.id)
    _drop_masked_entities_from_links(bank, found)
    if store.settings(_UNCOMPACTED) and (left_to_do := store.compact()):
        bank.notify(f"Excerpts of credential files were taken out of old memories. {left_to_do}")
    with store.writing(essential=False):
        store.set_setting(_UNCOMPACTED, None)
        store.set_setting(_RESULT, json.dumps(sorted(found)))
    store.ids_with_secrets = frozenset(found)


def _drop_excerpts(bank: Bank, version: Memory, is_credential_file: Callable[[str], bool]) -> Memory:
    """A few lines may not show what their file is, so the file as it is now is asked too."""
    quoting = [
        anchor
        for anchor in version.evidence
        if anchor.excerpt and (quotes_credentials(anchor) or is_credential_file(anchor.path))
    ]
    if quoting:
        version = without_excerpts(version, quoting)
        with bank.store.writing(essential=False):
            bank.store.overwrite(version)
            bank.store.set_setting(_UNCOMPACTED, "")
    return version


def _drop_masked_entities_from_links(bank: Bank, ids: set[str]) -> None:
    """An automatic link names the entity that two memories share, which may be their secret."""
    memories = bank.store.get(ids)
    for link in bank.store.all_links() if memories else ():
        source = memories.get(link.source)
        if source and (link.type, link.origin) == ("entity", "auto") and link.note not in source.entities:
            bank.store.put_link(link._replace(note=""))
