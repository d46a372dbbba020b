"""Which stored claim a new claim speaks of.

A label alone does not tell, because writers choose the same one, such as "gotcha", for unrelated things. A
correction that is missed leaves two claims, while a false one hides a fact, so in doubt both are kept.
"""

import re
from collections.abc import Callable, Sequence

from m1nd_runtime.memory.record import ACTIVE, Memory
from m1nd_runtime.memory.repeats import is_repeat
from m1nd_runtime.memory.similarity import overlap
from m1nd_runtime.memory.words import GENERIC_TERMS, HEADINGS, terms_of

_GENERIC_LABELS = HEADINGS.union(
    terms_of("constraint detail general info invariant item misc policy practice quirk requirement risk trap")
)
_VALUES = frozenset(
    terms_of(
        """zero one two three four five six seven eight nine ten twelve fifteen twenty thirty sixty hundred
        half third quarter fifth tenth ms second minute hour day week month year hourly nightly daily weekly
        monthly kb mb gb true false always never longer anymore now cannot"""
    )
)
"""A correction often changes only such a word, or a number."""
_REWORDED = 0.45
_REWORDED_UNDER_GENERIC_LABEL = 2 / 3
"""A generic label names no subject, so the texts alone must show that they have the same one."""


def match_claims(
    drafts: Sequence[Memory], stored: Sequence[Memory], is_replaced: Callable[[Memory], bool]
) -> dict[int, Memory]:
    """Give the stored claim that each draft speaks of, by the draft's position.

    A claim that `is_replaced` would be archived if no draft spoke of it, so an equal label is enough there.
    """

    def is_same(old: Memory, draft: Memory) -> bool:
        return old.label == draft.label and is_repeat(old.text, draft.text)

    def takes_its_label(old: Memory, draft: Memory) -> bool:
        return old.label == draft.label and is_replaced(old)

    matches: dict[int, Memory] = {}
    free = [claim for claim in stored if claim.key]
    for fits in (is_same, is_new_version, takes_its_label, _is_relabelled):
        for position, draft in enumerate(drafts):
            if position not in matches and (found := [old for old in free if fits(old, draft)]):
                matches[position] = _closest(found, draft)
                free.remove(matches[position])
    return matches


def is_new_version(old: Memory, draft: Memory) -> bool:
    """Whether the draft rewords or corrects the stored claim of its label."""
    if old.label != draft.label:
        return False
    if old.text in (old.label, draft.text):
        return True
    before, after = _topic(old.text), _topic(draft.text)
    # A single word turns up in a longer text by chance.
    keeps_topic = before == after or (before < after and len(before) > 1)
    if keeps_topic and set(terms_of(old.text)) & set(terms_of(draft.text)):
        return True
    if set(terms_of(old.label)) <= _GENERIC_LABELS:
        return overlap(before, after) >= _REWORDED_UNDER_GENERIC_LABEL
    subject = _subject(old.text)
    return (
        overlap(before, after) >= _REWORDED
        or (subject is not None and subject == _subject(draft.text))
        or (len(before & after) > 1 and bool(_cited(old) & _cited(draft)))
        or (_is_bare_value(old.text) and (_is_bare_value(draft.text) or draft.text.startswith(old.text)))
    )


def _subject(text: str) -> str | None:
    """Give what comes before the one-word value of a text such as "The rate is high"."""
    found = re.fullmatch(r"(.{1,200})(?: is| are|:| =) \S+", text)
    return found[1] if found else None


def _is_bare_value(text: str) -> bool:
    """Such a text, like `pytest` or `30 days`, has its label for a subject."""
    return len(text.split()) == 1 or all(term[0].isdigit() or term in _VALUES for term in terms_of(text))


def _topic(text: str) -> set[str]:
    return {term for term in terms_of(text) if not term[0].isdigit()} - GENERIC_TERMS - _VALUES


def _closest(claims: Sequence[Memory], draft: Memory) -> Memory:
    terms = set(terms_of(draft.text))
    return max(
        claims,
        key=lambda old: (
            old.state == ACTIVE,
            overlap(set(terms_of(old.text)), terms),
            old.author == draft.author,
        ),
    )


def _is_relabelled(old: Memory, draft: Memory) -> bool:
    is_sentence = " " in old.text and old.text != old.label
    cites_alike = _cited(old) <= _cited(draft) or _cited(draft) <= _cited(old)
    return old.state == ACTIVE and is_sentence and cites_alike and is_repeat(old.text, draft.text)


def _cited(claim: Memory) -> set[str]:
    return {anchor.cited for anchor in claim.evidence}
