"""From the text of memories and queries to search terms.

The code index has its own rules, and is free to change them. These are part of the store's format, and
suit prose: numbers count, "went" is "go", and C++ is not C#.
"""

import re
import unicodedata
from functools import lru_cache

import Stemmer

from m1nd_runtime.memory.record import ANONYMOUS, Memory, digest_of

ASKS = ":asks"
DATED = ":dated"
EXPLAINS = ":explains"
SPEAKER = ":by:"
"""Marks among a memory's terms. No word has a colon, so no query can spell one.

After `SPEAKER` comes the text's label or else its author. `conversation.py` decides whether it is a speaker.
"""

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_UNSPACED}]+|(?:(?![{_UNSPACED}])[\w\u0900-\u0963\u0966-\u0dff])+(?:\+\+|#(?!\w))?")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_CLITIC = re.compile(r"(?<=\w)(?:n['’]t|['’](?:s|m|d|re|ve|ll))\b", re.IGNORECASE)
_ACCENTS = re.compile("[\u0300-\u036f]")
_SPEAKER = re.compile(r"(?:[\[(][^\])\n]{1,60}[\])] *)?([A-Z][\w-]{1,30})(?: [A-Z][\w-]{1,30})?(?::| said\b)")
_TIME = re.compile(
    r"""\b(?:yesterday|today|tonight|tomorrow|ago|recently|since|(?:19|20)\d\d|days|weeks|months|years
    |(?:mon|tues|wednes|thurs|fri|satur|sun)day
    |(?:last|next|this|past)\ (?:\w+\ )?(?:night|week|weekend|month|year|spring|summer|autumn|fall|winter)
    |january|february|april|june|july|august|september|october|november|december)\b""",
    re.IGNORECASE | re.VERBOSE,
)
CAUSE = re.compile(
    r"\b(?:because|therefore|due to|caused by|as a result|decided to|so that|in order to|leads? to|led to"
    r"|results? in|the reason)\b|因为|所以|由于|导致|因此",
    re.IGNORECASE,
)
_STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by ca can
    could did do does doing during each for from had has have having he her here hers him his how i if in into
    is it its just me might more most much my no nor not of on once only or other our over own s shall she
    should so some such t than that the their them then there these they this those through to too up us
    very was we were what when where which while who whom whose why will with wo would you your""".split()
)
_FORMS = """
    go/went/gone make/made take/took/taken get/got/gotten give/gave/given run/ran see/saw/seen come/came
    become/became begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught
    choose/chose/chosen draw/drew/drawn drive/drove/driven eat/ate/eaten feel/felt find/found fly/flew/flown
    forget/forgot/forgotten freeze/froze/frozen grow/grew/grown hear/heard hide/hid/hidden hold/held
    keep/kept know/knew/known lead/led lose/lost mean/meant meet/met pay/paid say/said sell/sold send/sent
    sing/sang/sung sleep/slept speak/spoke/spoken spend/spent teach/taught tell/told think/thought
    throw/threw/thrown understand/understood wear/wore/worn win/won write/wrote/written child/children
    person/people man/men woman/women index/indices"""
_IRREGULAR = {form: group.partition("/")[0] for group in _FORMS.split() for form in group.split("/")}
_LONGEST_WORD = 80
_MUCH_OF_A_TEXT = 0.2
_GENERIC_AUTHORS = frozenset({ANONYMOUS, "user", "agent", "external"})


def words_of(text: str) -> list[str]:
    return _WORD.findall(_CLITIC.sub("", text if text.isascii() else unicodedata.normalize("NFKC", text)))


@lru_cache(100_000)
def terms_of_word(word: str, *, keep_all: bool = False) -> tuple[str, ...]:
    """Scripts without spaces give overlapping pairs; an identifier gives its parts and itself."""
    if _IS_UNSPACED.match(word):
        return tuple(word[start : start + 2] for start in range(max(1, len(word) - 1)))
    if not word.isascii():
        word = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", word)))
    parts = _PART.findall(word) if word.isascii() and word[-1:].isalnum() else word.split("_")
    parts = [part.casefold() for part in parts if part]
    kept = [part for part in parts if keep_all or part not in _STOP_WORDS]
    if len(parts) > 1:
        kept.append("".join(parts))
    # A stemmer is not safe to share between threads, and costs next to nothing to make.
    stems = Stemmer.Stemmer("english", 0).stemWords([_IRREGULAR.get(part, part) for part in kept])
    return tuple(stem[:_LONGEST_WORD] for stem in stems)


def terms_of(text: str) -> list[str]:
    return [term for word in words_of(text) for term in terms_of_word(word)]


HEADINGS = frozenset(
    terms_of(
        """advice answer background bug caution caveat context convention correction decided decision error
        example fact finding fix fixed fixme gotcha hint idea important insight issue learned learning lesson
        note observation pitfall plan preference problem question reminder root rule solution status summary
        tip todo update warning workaround"""
    )
)
"""Notes are often headed with these words. They tell a note's sort, and neither its topic nor who speaks."""
GENERIC_TERMS = HEADINGS.union(
    terms_of("add change create get go implement make move need new remove run set upgrade use work write")
)
"""These words could stand in a note or a task on any topic."""


def label_of(text: str) -> str:
    """The term for the word in a text that starts `Word:`."""
    found = _SPEAKER.match(text)
    return "".join(terms_of(found[1])[-1:]) if found and found[0].endswith(":") else ""


def share_a_topic(one: str, other: str) -> bool:
    """Whether two texts have much of their telling words in common."""
    ours, theirs = (set(terms_of(text)) - GENERIC_TERMS for text in (one, other))
    return len(ours & theirs) / max(len(ours), len(theirs), 1) >= _MUCH_OF_A_TEXT


def entity_term(entity: str) -> str:
    return f":is:{digest_of(entity.casefold(), length=10)}"


def index_terms(memory: Memory) -> str:
    cited = [part for anchor in memory.anchors for part in (anchor.path, anchor.symbol)]
    authors = [name for name in (memory.author, memory.source) if name not in _GENERIC_AUTHORS]
    wording = memory.wording
    terms = terms_of(wording)
    known = set(terms)
    terms += [
        term
        for term in dict.fromkeys(terms_of(" ".join([*memory.tags, *memory.entities, *cited, *authors])))
        if term not in known
    ]
    if not wording.isascii():
        terms += [char for char in dict.fromkeys(_IS_UNSPACED.findall(wording)) if char not in known]
    terms += map(entity_term, memory.entities)
    speaker = _SPEAKER.match(memory.text)
    names = terms_of(speaker[1] if speaker else " ".join(authors[-1:]))
    terms += [f"{SPEAKER}{name}" for name in names[-1:]]
    found = {
        ASKS: "?" in wording or "？" in wording,
        DATED: _TIME.search(wording),
        EXPLAINS: CAUSE.search(wording),
    }
    return f" {' '.join([*terms, *(mark for mark, is_found in found.items() if is_found)])} "
