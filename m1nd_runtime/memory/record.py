"""The one memory record. Claims, boot entries and imported memories are all stored as this."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import MISSING, dataclass, field, fields
from typing import Any, NamedTuple, get_args

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.memory.vocabulary import Kind
from m1nd_runtime.wire import clip

ACTIVE = "active"
FORGOTTEN = "forgotten"
ARCHIVED = "archived"
ANONYMOUS = "default"
"""The author of what comes without an `agent_id`."""
SYSTEM = "m1nd"
"""The author of what m1nd does by itself."""
UPKEEP = "upkeep"
"""The author of an owner's daily chores."""
GLOBAL = "global"
DERIVED = "derived"
"""The namespace of the concepts that `dream` makes."""
CLAIM = "light"
BOOT = "boot_memory"
SUPERSEDES = "supersedes"

KINDS = (*get_args(Kind), CLAIM, BOOT)
CONFIDENCE_WORDS = {"low": 0.3, "medium": 0.6, "high": 0.9, "certain": 1.0}
IMPORTANCE_OF_LEVEL = {1: 0.15, 2: 0.3, 3: 0.5, 4: 0.8, 5: 1.0}


@dataclass(frozen=True)
class Anchor:
    """A piece of evidence as it was when the claim was made."""

    cited: str
    problem: str | None = None
    """Says why the evidence could not be resolved. The fields below are then empty."""
    path: str = ""
    """The path starts at the top of the checkout, so that it means the same in every worktree and subfolder.
    """
    symbol: str = ""
    line: int = 0
    """The line is 0 for a whole file."""
    length: int = 0
    digest: str = ""
    excerpt: str | None = None
    file_digest: str = ""
    file_lines: int = 0
    sketch: tuple[str, ...] = ()
    """Hashes of a sample of the file's lines, by which a renamed file is recognised."""
    rivals: tuple[str, ...] = ()
    """Hashes of the places that looked the same already, so that none is taken for a move."""


@dataclass(frozen=True)
class Memory:
    text: str
    id: str = ""
    kind: str = "general"
    label: str = ""
    summary: str = ""
    importance: float = 0.5
    confidence: float | None = None
    epistemic_label: str = "unknown"
    status: str = "open"
    author: str = ANONYMOUS
    source: str = "agent"
    namespace: str = GLOBAL
    workspace: str = ""
    tags: tuple[str, ...] = ()
    entities: tuple[str, ...] = ()
    evidence: tuple[Anchor, ...] = ()
    confirmed_by: tuple[str, ...] = ()
    """It lists one author for each confirmation."""
    pinned: bool = False
    note: str = ""
    """The label of the note that this is a claim of."""
    key: str = ""
    """For a claim or a boot entry, the address under which a later write makes a new version."""
    details: dict[str, Any] = field(default_factory=dict)
    commit: str = ""
    branch: str = ""
    created_at: int = 0
    """Times are milliseconds since 1970."""
    expires_at: int | None = None
    state: str = ACTIVE
    version: int = 1
    change: str = "created"
    changed_by: str = ""
    updated_at: int = 0

    @property
    def anchors(self) -> list[Anchor]:
        return [anchor for anchor in self.evidence if anchor.problem is None]

    @property
    def wording(self) -> str:
        """All the text of the memory: its note's label, its own label, its text and its summary."""
        return "\n".join(dict.fromkeys(filter(None, (self.note, self.label, self.text, self.summary))))


class Link(NamedTuple):
    source: str
    target: str
    type: str
    weight: float = 1.0
    origin: str = "manual"
    """It is `auto`, `repair` or `dream` for m1nd's own links.

    Upkeep never changes `manual` and `note` ones.
    """
    note: str = ""

    @property
    def is_deliberate(self) -> bool:
        return self.origin in ("manual", "note")

    def other(self, memory_id: str) -> str:
        return self.target if self.source == memory_id else self.source


class AccessStats(NamedTuple):
    """These are kept apart from the record, because being read is no change."""

    accesses: int = 0
    accessed_at: int = 0


_DEFAULTS: dict[type, dict[str, object]] = {
    kind: {each.name: {} if each.default_factory is not MISSING else each.default for each in fields(kind)}
    for kind in (Anchor, Memory)
}


def to_plain(record: Memory | Anchor) -> dict[str, Any]:
    """Give the stored and exported form. It omits defaults, so a default can never be changed."""
    defaults = _DEFAULTS[type(record)]
    plain = {name: value for name, value in vars(record).items() if value != defaults[name]}
    if "evidence" in plain:
        plain["evidence"] = [to_plain(anchor) for anchor in plain["evidence"]]
    return plain


def to_json(memory: Memory) -> str:
    return json.dumps(to_plain(memory), ensure_ascii=False)


def from_plain(plain: dict[str, Any]) -> Memory:
    values = _with_tuples(plain)
    if "evidence" in values:
        values["evidence"] = tuple(Anchor(**_with_tuples(anchor)) for anchor in values["evidence"])
    return Memory(**values)


def _with_tuples(plain: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if type(value) is list else value for name, value in plain.items()}


def digest_of(*parts: str, length: int = 24) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:length]


def fingerprint_of(text: str) -> str:
    """Give the hash by which a store looks a text up.

    It ignores case, so it only narrows the search for a repeat.
    """
    return digest_of(" ".join(text.casefold().split()).removesuffix("."))


def confidence_of(given: object) -> float:
    text = str(given).strip().lower()
    try:
        number = CONFIDENCE_WORDS.get(text) or float(text.removesuffix("%").replace(",", ".")) / (
            100 if text.endswith("%") else 1
        )
    except ValueError:
        number = -1
    if not 0 <= number <= 1:
        raise InvalidInput(
            f"{clip(text, 40)!r} is not a confidence.",
            f"Give 0 to 1, or one of {', '.join(CONFIDENCE_WORDS)}.",
        )
    return number


def kinds_from(given: Iterable[str]) -> tuple[str, ...]:
    """Each value may be a list with commas."""
    kinds = tuple(filter(None, (kind.strip().lower() for each in given for kind in each.split(","))))
    if unknown := [kind for kind in kinds if kind not in KINDS]:
        raise InvalidInput(
            f"{clip(unknown[0], 40)!r} is not a kind of memory.", f"The kinds are {', '.join(KINDS)}."
        )
    return kinds
