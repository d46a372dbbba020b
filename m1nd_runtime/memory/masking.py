"""A memory without its secrets."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from m1nd_runtime.memory.record import Anchor, Link, Memory, from_plain, to_plain
from m1nd_runtime.redaction import MASK, redact, redact_json
from m1nd_runtime.workspace.text import mask_credentials


def masked(memory: Memory) -> Memory:
    """Give the very same record if there is nothing to mask."""
    clean = _without_named_secrets(memory)
    if quoting := list(filter(quotes_credentials, memory.evidence)):
        clean = without_excerpts(clean, quoting)
    plain = to_plain(clean)
    if (redacted := redact_json(plain)) != plain:
        clean = from_plain(redacted)
    if clean.wording != memory.wording:
        # Entities are cut from the text, and a secret is not recognised without the words around it.
        kept = (name for name in clean.entities if name in clean.wording or name not in memory.wording)
        clean = replace(clean, entities=tuple(kept))
    return clean


def masked_name(name: str) -> str:
    """Give a name as it is stored: trimmed and masked."""
    return str(redact_json(name.strip()))


def masked_link(link: Link) -> Link:
    return link._replace(note=redact(link.note)) if link.note else link


def is_named_secret(names: Iterable[str], value: str) -> bool:
    """Whether one of the names beside a value, such as `db_password`, shows it to be a secret."""
    from m1nd_runtime.redaction.announced import is_secret_field

    return any(is_secret_field(name, value.strip()) for name in names if name)


def _without_named_secrets(memory: Memory) -> Memory:
    given_entities = (name for name in memory.entities if name not in memory.wording)
    headings = (memory.note, memory.details.get("section", ""), *memory.tags, *given_entities)

    def is_secret(value: str) -> bool:
        # A heading stands over prose too, so only the label can make a passphrase of several words.
        names = (memory.label, *(headings if len(value.split()) == 1 else ()))
        return bool(value) and is_named_secret((name for name in names if name != value), value)

    if is_secret(memory.summary):
        memory = replace(memory, summary=MASK)
    if is_secret(memory.text):
        memory = replace(memory, text=MASK, label=MASK if memory.label == memory.text else memory.label)
    return memory


def holds_credentials(path: str, lines: Sequence[str]) -> bool:
    """Such a file is watched by its hash, and never quoted."""
    text = "\n".join(lines)
    return mask_credentials(path, text) != text


def quotes_credentials(anchor: Anchor) -> bool:
    return anchor.excerpt is not None and holds_credentials(anchor.path, anchor.excerpt.splitlines())


def without_excerpts(memory: Memory, anchors: Sequence[Anchor]) -> Memory:
    evidence = (replace(each, excerpt=None) if each in anchors else each for each in memory.evidence)
    return replace(memory, evidence=tuple(evidence))
