"""Telling a stored conversation from notes that merely follow each other.

A turn leans on those around it, and a note stands alone. `Ann:` and `Gotcha:` look the same, so a label
proves nothing by itself: the texts must talk to each other.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from m1nd_runtime.memory.record import Memory
from m1nd_runtime.memory.words import HEADINGS, label_of, terms_of

_ROLES = frozenset(terms_of("user human assistant agent ai bot"))
_I = re.compile(r"\bI\b(?!/)|\b(?i:me|my)\b")
_YOU = re.compile(r"(?i)\byour?\b")
_QUESTION = re.compile(r"[?？](?:\s|$)")
_LIVELY = re.compile(r"\w[?!](?:\s|$)")
_SIGNS_OF_SPEECH = (_I, _YOU, _LIVELY)
_LEAST_SPOKEN = 0.75


class SpeakerTurn(NamedTuple):
    speaker: str
    text: str


def turn_of(memory: Memory) -> SpeakerTurn | None:
    """A memory is no turn if it cites code, belongs to a note, or has no label that may be a name."""
    label = label_of(memory.text)
    if not label or label in HEADINGS or memory.evidence or memory.note:
        return None
    return SpeakerTurn(label, memory.text)


def is_conversation(turns: Sequence[SpeakerTurn]) -> bool:
    """Whether one asks another something, or the same few people take turns and speak as people do."""
    replied_to = [one for one, following in pairwise(turns) if one.speaker != following.speaker]
    speakers = {each.speaker for each in turns}
    if any(
        _QUESTION.search(each.text) and (speakers <= _ROLES or _YOU.search(each.text)) for each in replied_to
    ):
        return True
    signs = [{sign for sign in _SIGNS_OF_SPEECH if sign.search(each.text)} for each in turns]
    return (
        len(replied_to) > 1
        and len(speakers) < len(turns)
        and len(set().union(*signs)) == len(_SIGNS_OF_SPEECH)
        and sum(map(bool, signs)) >= _LEAST_SPOKEN * len(turns)
    )
