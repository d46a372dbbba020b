"""How memories relate by what they say: their entities, their overlap, and whether they disagree."""

import re
from itertools import accumulate
from typing import NamedTuple

from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.record import Memory
from m1nd_runtime.memory.storage.store import Filter
from m1nd_runtime.memory.words import terms_of

_ENTITY = re.compile(
    r"""https?://[^\s<>"')\]]{1,190}[\w/]
    |`([^`\n]{2,80})`|[《「]([^》」\n]{1,80})[》」]
    |(?<![\w./-])(?:[\w.-]{1,60}/){1,10}[\w.-]{1,60}\.\w{1,6}\b
    |(?<!\w)@[\w-]{2,40}
    |\b(?:[A-Z]?[a-z]{1,30}(?:[A-Z][a-z0-9]{0,30}){1,8}|[A-Z]{2,6}[a-z]{0,9}|[a-z]{1,30}(?:_[a-z0-9]{1,30}){1,8})\b
    |(?<=[a-z,]\ )[A-Z][a-z]{2,30}\b""",
    re.VERBOSE,
)
_NOT_ENTITIES = frozenset("REDACTED OK TODO NOTE FIXME NEVER ALWAYS MUST ALL".split())
_MOST_ENTITIES = 20
_NEGATION = re.compile(
    r"(?i)\b(?:not|no|never|cannot|without|instead of|rather than|switched from"
    r"|replaced|deprecated)\b|n['’]t\b|不再|不要"
)
_OPPOSITES = [
    [set(terms_of(side)) for side in pair.split("/")]
    for pair in "true/false confirmed/refuted success/failure active/deprecated enabled/disabled always/never"
    " allowed/forbidden required/optional passes/fails safe/unsafe sync/async".split()
]
_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_PROBES = 6
_POSTINGS = 500
SAME_TOPIC_COSINE = 0.8


class SimilarityMatch(NamedTuple):
    memory: Memory
    overlap: float
    cosine: float = 0.0

    @property
    def similarity(self) -> float:
        return max(self.overlap, self.cosine)


def entities_in(text: str) -> list[str]:
    found = (match[1] or match[2] or match[0] for match in _ENTITY.finditer(text))
    return [each for each in dict.fromkeys(found) if each not in _NOT_ENTITIES and terms_of(each)][
        :_MOST_ENTITIES
    ]


def overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / (len(one | other) or 1)


def find_similar(bank: Bank, memory: Memory, limit: int = 5) -> list[SimilarityMatch]:
    """Give the most similar other memories of the same namespace, best first."""
    wanted = Filter(namespace=memory.namespace)
    terms = set(terms_of(memory.wording))
    counts = bank.store.frequencies(sorted(terms, key=lambda term: (-len(term), term))[: 5 * _PROBES])
    rarest = sorted((term for term in counts if counts[term] > 1), key=counts.__getitem__)[:_PROBES]
    # In a large store the rarest few find a near repeat as surely as all would, for far less.
    spent = accumulate(counts[term] for term in rarest)
    rarest = [
        term
        for position, (term, total) in enumerate(zip(rarest, spent, strict=True))
        if position < 2 or total <= _POSTINGS
    ]
    cosines = bank.semantic_index.near(memory, wanted, limit) if bank.semantic_index else {}
    ids = {entry.id for entry in bank.store.search(rarest, wanted, limit + 1)}.union(cosines) - {memory.id}
    found = [
        SimilarityMatch(other, overlap(terms, set(terms_of(other.wording))), cosines.get(other.id, 0.0))
        for other in bank.store.get(ids).values()
        if other.workspace == memory.workspace
    ]
    return sorted(found, key=lambda each: (-each.similarity, -each.memory.created_at, each.memory.id))[:limit]


def disagreement(one: Memory, other: SimilarityMatch) -> str | None:
    """Say why two memories about the same thing may not both be true."""
    texts = (one.text, other.memory.text)
    words = [{term for term in terms_of(text) if not term[0].isdigit()} for text in texts]
    if overlap(*words) < 0.5 and other.cosine < SAME_TOPIC_COSINE:
        return None
    if {one.status, other.memory.status} == {"supported", "refuted"}:
        return "one is supported and the other refuted"
    numbers = [set(_NUMBER.findall(text)) for text in texts]
    if all(numbers) and numbers[0] != numbers[1]:
        return "their numbers differ"
    if bool(_NEGATION.search(texts[0])) != bool(_NEGATION.search(texts[1])):
        return "one denies or replaces what the other says"
    own = (words[0] - words[1], words[1] - words[0])
    if any((a & own[0] and b & own[1]) or (b & own[0] and a & own[1]) for a, b in _OPPOSITES):
        return "they use opposite words"
    if (
        None not in (one.confidence, other.memory.confidence)
        and abs((one.confidence or 0) - (other.memory.confidence or 0)) > 0.5
    ):
        return "their confidences are far apart"
    return None
