"""What a query asks: its terms, its intent, and the dates that it names."""

import calendar
import re
from dataclasses import dataclass
from functools import cached_property

from m1nd_runtime.memory.times import DAY_MS, moment
from m1nd_runtime.memory.words import terms_of, terms_of_word, words_of

_CUES = {
    "why": re.compile(r"\b(?:why|reasons?|because|caused?|motivation|rationale|how come)\b|为什么|原因|なぜ"),
    "when": re.compile(
        r"^\W*when\b|\b(?:when (?:did|was|were|will)|timeline"
        r"|what (?:time|date|day|month|year)|which (?:day|month|year)|how long"
        r"|sequence|history)\b|什么时候|何时|いつ"
    ),
    "entity": re.compile(
        # "What is Redis" asks about a thing, and "what is the rate limit" for one fact.
        r"\b(?:who|whom|whose|what is(?! (?:the|our) )|tell me about|describe)\b|是什么|是谁"
    ),
}
_FRAMING = re.compile(
    r"(?i)\b(?:tell me about|do (?:we|you|i) (?:know|remember)|what (?:kinds?|types?|sorts?) of"
    r"|how (?:many|long|come)|please)\b|为什么|什么时候|是什么"
)
_MONTHS = "january february march april may june july august september october november december".split()
_MONTH = "|".join(_MONTHS)
_DAY = r"(\d{1,2})(?:st|nd|rd|th)?"
_ISO_DATE = re.compile(r"\b((?:19|20)\d\d)-(\d\d)(?:-(\d\d))?\b")
# ASCII only, since a dotless i would match too, and spell no month.
_WRITTEN_DATE = re.compile(
    rf"(?ai)\b(?:{_DAY} (?:of )?)?({_MONTH})\b(?: {_DAY}\b)?(?:,? ?((?:19|20)\d\d)\b)?"
)
_MOST_WORDS = 300


@dataclass(frozen=True)
class DateRange:
    year: int | None
    month: int
    day: int | None

    words: frozenset[str]
    """The terms of the query that spell this date."""

    def span(self, year: int) -> tuple[int, int]:
        """The span has some days to spare, since things are noted after they happen."""
        start = calendar.timegm((self.year or year, self.month, self.day or 1, 0, 0, 0)) * 1000
        return start - DAY_MS, start + (8 if self.day else 35) * DAY_MS

    def holds(self, time: int) -> bool:
        start, end = self.span(moment(time).year)
        return start <= time < end


@dataclass(frozen=True)
class RecallQuery:
    words: dict[str, tuple[str, ...]]
    """Each word as typed, with its terms."""
    intent: str
    period: DateRange | None

    @cached_property
    def terms(self) -> list[str]:
        return list(dict.fromkeys(term for terms in self.words.values() for term in terms))


def parse(query: str, intent: str | None = None) -> RecallQuery:
    words: dict[str, tuple[str, ...]] = {}
    for typed in dict.fromkeys(_FRAMING.sub(" ", query).split()):
        terms = tuple(dict.fromkeys(term for word in words_of(typed) for term in terms_of_word(word)))
        if terms and terms not in words.values():
            words[typed.strip("\"'`.,;:!?()")] = terms[:_MOST_WORDS]
        if len(words) == _MOST_WORDS:
            break
    if intent is None:
        counts = {name: len(cue.findall(query.lower())) for name, cue in _CUES.items()}
        intent = max(counts, key=counts.__getitem__) if any(counts.values()) else "general"
    return RecallQuery(words, "entity" if intent == "who" else intent, _period(query))


def _period(query: str) -> DateRange | None:
    if (iso := _ISO_DATE.search(query)) and 1 <= int(iso[2]) <= len(_MONTHS):
        return DateRange(
            int(iso[1]), int(iso[2]), int(iso[3]) if iso[3] else None, frozenset(terms_of(iso[0]))
        )
    for date in _WRITTEN_DATE.finditer(query):
        day, month, year = date[1] or date[3], date[2], date[4]
        # "May" and "march" are verbs too.
        if day or year or query[: date.start()].lower().endswith(("in ", "of ", "during ")):
            return DateRange(
                int(year) if year else None,
                _MONTHS.index(month.lower()) + 1,
                int(day) if day else None,
                frozenset(terms_of(date[0])),
            )
    return None


def is_typo(typed: str, known: str) -> bool:
    """Whether one letter is missing, extra or swapped with the next; in a long word, also wrong."""
    if abs(len(typed) - len(known)) > 1 or typed == known or not known.isalpha():
        return False
    same = next(
        (at for at, (a, b) in enumerate(zip(typed, known, strict=False)) if a != b),
        min(len(typed), len(known)),
    )
    a, b = typed[same:], known[same:]
    if len(a) != len(b):
        return max(len(typed), len(known)) > 4 and (a[1:] == b or b[1:] == a)
    return (a[:2] == b[1::-1] and a[2:] == b[2:]) or (len(typed) > 5 and a[1:] == b[1:])
