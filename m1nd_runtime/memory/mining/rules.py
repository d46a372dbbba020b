"""Telling a lasting statement by its wording. The rules are English, and would rather miss than clutter."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from m1nd_runtime.memory.mining.formats import USER, Turn
from m1nd_runtime.memory.words import terms_of


class Sentence(NamedTuple):
    text: str
    turn: Turn


class Statement(NamedTuple):
    sentence: Sentence
    kind: str
    text: str


def _cue(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_FILLER = _cue(
    r"^(?:(?:ok(?:ay)?|yes|yeah|also|and|but|so|oh|btw|fyi|please|actually|right|no(?=,))\b[,:]?\s+)+"
)
_ASKED_TO_KEEP = _cue(
    r"^(?:(?:remember|keep in mind|bear in mind)(?: that\b|[:,]| (?=we |our |the \S+ (?:is|are) ))"
    r"|for (?:future reference|the record)[:,]?|note for (?:later|the future)[:,])\s*"
)
# An order that follows another, as in "fix it, and never ...". "It loads, but never returns" is none.
_LAST_ORDER = _cue(r"(?:;|, (?:and|but)|, please) (?=(?:always|never) (?!\w+(?:[^su]s|ed)\b))")
_PASSING = _cue(
    r"\b(?:for now|this time|right now|just now|today|yet|at the moment|temporarily|in this (?:session|chat)"
    r"|for this (?:task|change|pr|one)|never ?mind|maybe|perhaps|probably|possibly|likely|might|not sure"
    r"|seems?|i (?:think|guess|suspect|wonder)|let me|i(?:'ll| will|'m going| need| want)|above|below)\b"
    r"|\?\W*$|:$"
)
_LEANS_ON_CONTEXT = _cue(
    r"^(?:it|that|they|these|those|there|here|if|this(?! (?:project|repo|repository|codebase|team)))\b"
    r"|\b(?:do|use|like|with|prefer) (?:it|that|this|them|option \w+)\W*$"
)
_BY_ANYONE = {
    "decision": _cue(
        r"\b(?:we(?:'ve| have)? (?:decided|agreed|settled on|chose|standardi[sz]ed on)"
        r"|the decision (?:is|was))\b"
        r"|^decision:|\b(?:let's|we'll|we're|i) (?:go|going|went|stick|use|using|chose)\b.*"
        r"\b(?:because|since|instead of|rather than)\b"
    ),
    "problem": _cue(
        r"\b(?:root cause(?: of .{3,80})? (?:is|was)|(?:is|was|were|are) caused by"
        r"|turn(?:s|ed) out (?:that|to be)"
        r"|the (?:bug|problem|issue|culprit) (?:is|was) that)\b|^root cause:"
        r"|\b(?:fails?|failed|breaks?|crash(?:es|ed)?|hangs?|flaky|deadlocks?)\b.*\bbecause\b"
    ),
    "advice": _cue(
        r"^(?:gotcha|pitfall|caveat|lesson(?: learned)?):|\b(?:must|ha(?:s|ve) to|needs? to)\b.*"
        r"\b(?:otherwise|or else|because|before (?:running|deploying|every|each|any))\b"
        r"|\bonly works (?:if|when|with)\b"
    ),
}
_BY_USER = {
    "preference": _cue(
        r"^(?:always|never|prefer|don't ever|do not ever)\b|\b(?:from now on|going forward"
        r"|(?:i|we) (?:always |generally )?prefer|we (?:always|never|don't use|do not use)"
        r"|(?:should|must) (?:always|never)|(?:our|the) (?:convention|policy|rule) is)\b"
    ),
    "fact": _cue(
        r"^(?:in this (?:project|repo|repository|codebase)\b|(?:we|this (?:project|repo|repository|codebase))"
        r" (?:only )?(?:uses?|deploys?|supports?|targets?|requires?)\b)"
    ),
}
_FEWEST_TERMS = 3


def by_rules(sentences: Sequence[Sentence]) -> Iterator[Statement]:
    for sentence in sentences:
        text = _FILLER.sub("", sentence.text)
        is_user = sentence.turn.role == USER
        asked = _ASKED_TO_KEEP.match(text) if is_user else None
        text = text[asked.end() :] if asked else text
        if is_user and not asked and not _BY_USER["preference"].search(text):
            text = _LAST_ORDER.split(text)[-1]
        plain = text.replace("’", "'")
        cues = _BY_ANYONE | _BY_USER if is_user else _BY_ANYONE
        kind = next((kind for kind, cue in cues.items() if cue.search(plain)), "fact" if asked else None)
        stands_alone = kind and (asked or not (_PASSING.search(plain) or _LEANS_ON_CONTEXT.search(plain)))
        if kind and stands_alone and len(set(terms_of(text))) >= _FEWEST_TERMS:
            # Only a plain word gets a capital, since a name such as `make_order` must keep its case.
            is_word = re.match(r"(?:the|we|our|always|never|from|in|this|let's)\s", text)
            yield Statement(sentence, kind, text[0].upper() + text[1:] if is_word else text)
